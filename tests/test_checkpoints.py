import errno
import itertools
import json
import shutil

import jax
import numpy as np
import pytest
from oracles import DATA
from processes import finish, start, wait_for

import jaxregret as jr
from jaxregret.core import checkpoint, engine

STEPWISE = jr.Engine(chunk=7)
LOSSES = np.random.default_rng(0).random((50_000, 3))


class KilledError(Exception):
    pass


def selfplay(eta=8.0, games=150, seed=0, rounds=400, **options):
    # At this rate many games are chaotic, so one differently rounded bit would show.
    family = jr.Family("uniform", games, seed=seed)
    run = jr.selfplay(family, jr.Echo(eta), rounds, engine=jr.Engine(**{"chunk": 7} | options))
    return run.regret, run.last_strategies, run.average_strategies


def rollout():
    sides = jr.PotentialPlayer(), jr.CombAdversary()
    run = jr.rollout(*sides, 4, 100, precision=0.005, engine=STEPWISE)
    return run.samples, run.regret


def horizon():
    games = jr.Family("uniform", 70)
    return [row.regret for row in jr.horizon(games, jr.Echo(), [2, 8], 300, engine=STEPWISE).rows]


def minimax_rollouts():
    return jr.rollout(jr.MinimaxPlayer(), jr.CombAdversary(), 3, 12, 64).regret


def tune():
    tuned = jr.tune(3, 4, "shift", steps=12)
    return tuned.after, tuned.scores, jax.tree.leaves(tuned.player)


def search():
    found = jr.search(jr.Hedge(2.0), actions=2, rounds=16, starts=8, steps=12, baseline=False)
    return [(find.game.payoffs, find.long_regret) for find in found.finds], found.gradient_free


def check():
    found = jr.check(jr.MaxPotential(kappa=1.9), experts=2, rounds=10)
    return [(finding.excess, finding.x) for finding in found.findings]


# Each driver, and the save after which it is killed.
DRIVERS = {
    "selfplay": (selfplay, 2),
    "rollout": (rollout, 3),
    "horizon": (horizon, 3),
    "value": (lambda: jr.value(3, 30).value, 9),
    "minimax-player": (minimax_rollouts, 5),
    "replay": (lambda: jr.replay(LOSSES).weights, 1),
    "tune": (tune, 9),
    "search": (search, 8),
    "check": (check, 2),
}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "progress.npz"


@pytest.fixture
def interrupt(monkeypatch, path):
    """Run a driver that saves at every chance, and stop it dead after some saves."""

    def interrupt(driver, saves=2):
        count, write = itertools.count(1), checkpoint.write_archive

        def write_and_die(*arguments):
            write(*arguments)
            if next(count) == saves:
                raise KilledError

        with monkeypatch.context() as patch:
            patch.setattr(checkpoint, "write_archive", write_and_die)
            patch.setattr(engine, "_POLL_SECONDS", 1e-4)
            with pytest.raises(KilledError), jr.Checkpoint(path, every=1e-9):
                driver()

    return interrupt


@pytest.mark.parametrize("name", DRIVERS)
def test_a_resumed_run_is_identical(name, interrupt, path):
    driver, saves = DRIVERS[name]
    expected, resumed = driver(), []
    interrupt(driver, saves)
    for _ in range(2):
        with jr.Checkpoint(path) as saving:
            np.testing.assert_equal(driver(), expected)
        resumed.append(saving.resumed)
    assert 0 < resumed[0] < resumed[1]


def test_resuming_needs_neither_the_same_threads_nor_the_same_chunks(interrupt, path):
    interrupt(lambda: selfplay(games=700, threads=3))
    with jr.Checkpoint(path):
        resumed = selfplay(games=700, threads=1, chunk=None)
    np.testing.assert_equal(resumed, selfplay(games=700))


def test_random_keys_and_bfloat16_in_a_users_state_are_resumed(interrupt, path):
    class Shaky(jr.Learner):
        def init(self, context):
            return jax.random.key(3), context.zeros().astype("bfloat16")

        def strategy(self, state, context):
            key, sums = state
            return jax.nn.softmax(jax.random.normal(key, sums.shape) + sums.astype(float))

        def update(self, state, feedback, context):
            key, sums = state
            return jax.random.split(key)[0], sums + feedback.regrets.astype(sums.dtype)

    def driver():
        return jr.selfplay(jr.Family("uniform", 3), Shaky(), 2000, engine=STEPWISE).regret

    interrupt(driver)
    with jr.Checkpoint(path):
        resumed = driver()
    np.testing.assert_array_equal(resumed, driver())


def test_the_search_counts_its_time_across_a_resumption(path):
    def driver():
        return jr.search(jr.Hedge(2.0), actions=2, rounds=16, starts=8, steps=12)

    runs = []
    for _ in range(2):
        with jr.Checkpoint(path):
            runs.append(driver())
    first, again = ((run.seconds, run.random_games, run.random_worst.regret) for run in runs)
    assert first == again


@pytest.mark.parametrize(
    "change", [{"eta": 8.1}, {"games": 151}, {"seed": 1}, {"rounds": 401}, {"tile": 7}], ids=str
)
def test_other_settings_are_refused(change, interrupt, path):
    interrupt(selfplay)
    before = path.read_bytes()
    with pytest.raises(ValueError, match="other settings"), jr.Checkpoint(path, every=1e-9):
        selfplay(**change)
    assert path.read_bytes() == before


USERS_CODE = {
    "rollout": lambda w: jr.rollout(jr.PotentialPlayer(w), jr.CombAdversary(), 2, 5, 4),
    "value": lambda w: jr.value(2, 3, player=jr.PotentialPlayer(w)),
    "replay": lambda w: jr.replay(LOSSES[:5], jr.PotentialPlayer(w)),
}


@pytest.mark.parametrize("name", USERS_CODE)
def test_a_change_in_a_users_code_is_refused(name, path):
    def driver(rate):
        with jr.Checkpoint(path) as saving:
            USERS_CODE[name](lambda x, t: jax.nn.logsumexp(rate * x) / rate)
        return saving.resumed

    assert driver(0.5) == 0 < driver(0.5)
    with pytest.raises(ValueError, match="code"):
        driver(0.6)


def test_a_change_in_a_long_constant_is_refused(path):
    def driver(rate):
        rates = np.r_[np.ones(5000), np.full(6, rate)]
        with jr.Checkpoint(path):
            USERS_CODE["rollout"](
                lambda x, t: jax.nn.logsumexp(x + jax.numpy.asarray(rates)[t.astype(int)])
            )

    driver(0.5)
    with pytest.raises(ValueError, match="code"):
        driver(0.6)


def test_a_change_in_a_potentials_own_gradient_is_refused(path):
    def driver(rate):
        class Mine(jr.Potential):
            def __call__(self, x, t):
                return jax.nn.logsumexp(x) - t

            def gradient(self, x, t):
                return jax.nn.softmax(rate * x)

        with jr.Checkpoint(path):
            jr.check(Mine(), experts=2, rounds=2)

    driver(1.0)
    with pytest.raises(ValueError, match="code"):
        driver(2.0)


CALLING_BACK = """
import jax, jaxregret as jr
class learner(jr.Learner):
    def init(self, context):
        return context.zeros()
    def strategy(self, sums, context):
        scaled = jax.pure_callback(lambda x: RATE * x, sums, sums, vmap_method="expand_dims")
        return jax.nn.softmax(scaled)
    def update(self, sums, feedback, context):
        return sums + feedback.regrets
"""


def test_a_change_in_a_callback_is_refused(run, tmp_path):
    line = "selfplay GAME --learner mine.py --rounds 3 --checkpoint c.npz --json"
    (tmp_path / "mine.py").write_text(CALLING_BACK.replace("RATE", "2"))
    assert [json.loads(run(line).out)["resumed"] for _ in range(2)] == [0, 3]
    (tmp_path / "mine.py").write_text(CALLING_BACK.replace("RATE", "3"))
    assert "code" in run(line, 2).err


def test_a_plot_is_named_when_it_changes_the_records(run):
    run("selfplay GAME --rounds 3 --checkpoint c.npz")
    assert (
        "plot was unset" in run("selfplay GAME --rounds 3 --checkpoint c.npz --plot p.png", 2).err
    )


def test_a_checkpoint_may_lie_in_the_folder_of_results(run, tmp_path):
    line = "search --learner hedge --actions 2 --rounds 16 --starts 8 --steps 2 --no-baseline"
    run(f"{line} --out new --checkpoint new/search-1.npz")
    assert jr.load_result(tmp_path / "new" / "search-2.npz").about["driver"] == "search"


def test_a_change_in_one_payoff_is_refused(path):
    payoffs = np.zeros((2, 2, 2))
    with jr.Checkpoint(path):
        jr.selfplay(jr.NormalForm(payoffs), jr.Hedge(), 5)
    payoffs[1, 1, 1] = 1e-9
    with pytest.raises(ValueError, match="inputs"), jr.Checkpoint(path):
        jr.selfplay(jr.NormalForm(payoffs), jr.Hedge(), 5)


def test_a_damaged_file_is_refused_or_harmless(interrupt, path):
    interrupt(lambda: selfplay(games=2))
    whole, expected, random = path.read_bytes(), selfplay(games=2), np.random.default_rng(0)
    cut = [b"", b"notes", whole[: len(whole) // 2], whole[:-1]]
    places = [*random.integers(len(whole), size=40), *range(30, 200, 3), *range(-300, -1, 3)]
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
    refused = []
    for damaged in cut + flipped:
        path.write_bytes(damaged)
        try:
            with jr.Checkpoint(path):
                np.testing.assert_equal(selfplay(games=2, chunk=None), expected)
        except ValueError as error:
            refused.append(str(error).startswith(str(path)) and path.read_bytes() == damaged)
        else:
            assert damaged not in cut
    assert all(refused)
    assert len(refused) > len(flipped) / 2


def test_a_full_disk_leaves_the_previous_checkpoint_and_the_run(monkeypatch, path):
    def fill_up(file, **arrays):
        if path.exists():
            file.write(b"half")
            raise OSError(errno.ENOSPC, "No space left on device")
        savez(file, **arrays)

    expected, savez = horizon(), np.savez
    with monkeypatch.context() as patch:
        patch.setattr(np, "savez", fill_up)
        with pytest.warns(UserWarning, match="No space"), jr.Checkpoint(path):
            np.testing.assert_equal(horizon(), expected)
        with pytest.raises(OSError, match="cannot save"), jr.Checkpoint(path):
            horizon()
    assert list(path.parent.iterdir()) == [path]
    with jr.Checkpoint(path) as saving:
        np.testing.assert_equal(horizon(), expected)
    assert saving.resumed > 0


def test_a_checkpoint_of_format_1_resumes(path):
    shutil.copy(DATA / "checkpoint_format_1.npz", path)
    with jr.Checkpoint(path) as saving:
        resumed = selfplay(eta=1.0, games=3)[0]
    assert 0 < saving.resumed < 3 * 400
    np.testing.assert_allclose(resumed, selfplay(eta=1.0, games=3)[0], atol=1e-11)


def test_the_command_resumes_after_kill_9(path, tmp_path):
    line = "selfplay uniform --games 256 --eta 8 --rounds 1e5 --json"
    saving = f"{line} --checkpoint {path.name}"
    victim = start(saving, tmp_path)
    wait_for(path, victim)
    victim.kill()
    finish(victim, -9)

    before = path.read_bytes()
    assert "seed was 0, and is now 1" in finish(start(f"{saving} --seed 1", tmp_path), 2)
    assert path.read_bytes() == before
    resumed = json.loads(finish(start(f"{saving} --checkpoint-every 0.2", tmp_path)))
    assert 0 < resumed.pop("resumed") < 256 * 10**5
    assert resumed | {"resumed": 0} == json.loads(finish(start(line, tmp_path)))
    assert list(tmp_path.iterdir()) == [path]
