import os
import signal
import subprocess
import sys
import threading
import tracemalloc
import typing

import chex
import jax
import numpy as np
import pytest

import jaxregret as jr
from jaxregret.experts.dynamics import Match
from jaxregret.experts.rollout import rollout_job
from jaxregret.games.selfplay import selfplay_job

COMB, MAX_PLAYER = jr.CombAdversary(), jr.PotentialPlayer()
# At this rate many games are chaotic, so one differently rounded bit would show.
CHAOTIC = jr.Echo(8.0)


def selfplay(games=150, learner=CHAOTIC, rounds=400, **engine):
    run = jr.selfplay(jr.Family("uniform", games), learner, rounds, engine=jr.Engine(**engine))
    return np.c_[run.regret.reshape(games, -1), *run.last_strategies, *run.average_strategies]


def rollout(rollouts=150, **engine):
    run = jr.rollout(MAX_PLAYER, COMB, 4, 100, rollouts, per_decade=5, engine=jr.Engine(**engine))
    return np.c_[run.regret, run.samples]


@pytest.mark.parametrize("driver", [selfplay, rollout])
def test_chunks_threads_and_batch_size_change_no_bit(driver):
    expected = driver()
    for engine in {"chunk": 1}, {"chunk": 37, "threads": 3}, {"threads": 1}:
        np.testing.assert_array_equal(driver(**engine), expected)
    for few in 2, 50:
        np.testing.assert_array_equal(driver(few), expected[:few])
    np.testing.assert_array_equal(driver(5000)[:150], expected)


def test_the_slabs_of_a_huge_batch_change_no_bit():
    np.testing.assert_array_equal(selfplay(2**17 + 1, rounds=3)[:150], selfplay(rounds=3))


@pytest.mark.parametrize("tile", [1, 7, 256])
def test_tiling_changes_only_rounding(tile):
    calm = {"learner": jr.Echo(), "rounds": 100}
    np.testing.assert_allclose(selfplay(**calm, tile=tile), selfplay(**calm), atol=1e-11)
    np.testing.assert_allclose(rollout(tile=tile), rollout(), atol=1e-12)


@pytest.fixture
def compiles():
    """Grows by one for each program that XLA compiles."""
    events = []

    def listen(event, duration, **details):
        if event.endswith("backend_compile_duration"):
            events.append(details)

    jax.monitoring.register_event_duration_secs_listener(listen)
    yield events
    jax.monitoring.unregister_event_duration_listener(listen)


def test_a_sweep_over_eta_traces_once(monkeypatch):
    chex.clear_trace_counter()
    monkeypatch.setattr(jr.Echo, "update", chex.assert_max_traces(jr.Echo.update, n=1))
    sweep = [(1, 10, 99), (0.5, 2000, 700), (np.float32(2), 3, 65), (jax.numpy.array(3.0), 7, 128)]
    for seed, (eta, rounds, games) in enumerate(sweep):
        family = jr.Family("zero-sum", games, actions=4, seed=seed)
        assert len(jr.selfplay(family, jr.Echo(eta), rounds).regret) == games


class UsersPotential(jr.Potential):
    kappa: float

    def __call__(self, x, t):
        return jax.nn.logsumexp(x / self.kappa) * self.kappa


@pytest.mark.parametrize("potential", [jr.MaxPotential, UsersPotential])
def test_a_sweep_over_kappa_compiles_once(compiles, potential):
    for kappa, rounds, rollouts, seed in (2.0, 10, 100, 0), (2.5, 99, 3000, 2**40):
        jr.rollout(jr.PotentialPlayer(potential(kappa)), COMB, 7, rounds, rollouts, seed)
        assert len(compiles) == 1


def test_a_function_is_run_as_it_is_now():
    rates = np.zeros(1)

    def potential(x, t):
        return jax.nn.logsumexp(rates * x) / rates[0]

    player = jr.PotentialPlayer(potential)
    for rates[0] in 0.1, 5.0:
        mine, hedge = (jr.rollout(p, COMB, 3, 30, 8) for p in (player, jr.Hedge(rates[0])))
        np.testing.assert_allclose(mine.regret, hedge.regret)


def test_a_change_deep_in_a_users_code_or_in_a_long_constant_is_noticed():
    table, settings = np.zeros(5000), {"steps": 1, "scale": 1.0}

    def potential(x, t):
        x = jax.lax.fori_loop(0, settings["steps"], lambda _, x: x / 2, x)
        x = jax.lax.cond(t < 0, lambda: settings["scale"] * x, lambda: x)
        return jax.nn.logsumexp(x + jax.numpy.asarray(table)[2500:2503]) * 2 ** settings["steps"]

    def regret():
        normalised = jr.PotentialPlayer(lambda x, t: potential(x, t) / settings["scale"])
        return jr.rollout(normalised, COMB, 3, 30, 2).regret[0, 0]

    seen = [regret()]
    for place, key, value in (table, 2501, 1.0), (settings, "steps", 2), (settings, "scale", 3.0):
        place[key] = value
        seen.append(regret())
    assert len(set(seen)) == 4


def test_a_change_inside_a_linear_solve_is_noticed():
    scale = {}

    class Solver(jr.Learner):
        def init(self, context):
            return context.zeros()

        def strategy(self, sums, context):
            return jax.nn.softmax(jax.scipy.sparse.linalg.cg(lambda v: scale[0] * v, sums)[0])

        def update(self, sums, feedback, context):
            return sums + feedback.regrets

    for scale[0] in 1.0, 8.0:
        mine, hedge = (jr.rollout(p, COMB, 3, 9, 2) for p in (Solver(), jr.Hedge(1 / scale[0])))
        np.testing.assert_allclose(mine.regret, hedge.regret)


def test_a_state_class_may_be_defined_again_as_in_a_notebook():
    def cell(rollouts):
        class State(typing.NamedTuple):
            sums: jax.Array

        class Mine(jr.Learner):
            def init(self, context):
                return State(context.zeros())

            def strategy(self, state, context):
                return jax.nn.softmax(state.sums)

            def update(self, state, feedback, context):
                return State(state.sums + feedback.regrets)

        return jr.rollout(Mine(), COMB, 3, 4, rollouts).regret[:100]

    np.testing.assert_array_equal(cell(100), cell(140_000))


def test_an_array_serves_both_the_drivers_and_the_users_float32_code():
    head_start = np.array([0.1, 0.2, 0.3])
    player = jr.PotentialPlayer(lambda x, t: jax.nn.logsumexp(x + head_start))
    first = jr.rollout(player, COMB, 3, 30, 2).regret[0, 0]
    key = jax.random.fold_in(jax.random.key(0), 0)
    assert float(jr.roll(player, COMB, key, experts=3, rounds=30)) == pytest.approx(first, rel=1e-5)
    assert jr.rollout(player, COMB, 3, 30, 2).regret[0, 0] == first


def test_drivers_leave_the_configuration_alone():
    before = dict(jax.config.values)
    assert selfplay(3).dtype == np.float64
    assert jax.config.values == before
    assert jax.numpy.zeros(1).dtype == np.float32


def test_memory_does_not_grow_with_the_horizon_or_hold_a_whole_family():
    games = jr.Family("uniform", 20_000, actions=10)
    jr.selfplay(games, jr.Hedge(), 1)
    tracemalloc.start()
    jr.selfplay(games, jr.Hedge(), 300, per_decade=0, engine=jr.Engine(threads=2))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < games.count * 200 * 8 / 2


def test_built_in_rounds_run_as_one_cpu_kernel():
    heat = jr.HeatPotential()
    match = Match.of(jr.PotentialPlayer(heat), jr.HeatAdversary(), 3, 9, float)
    jobs = (
        selfplay_job(jr.Family("jordan"), jr.Echo(), 9),
        rollout_job(Match.of(MAX_PLAYER, COMB, 3, 9, float), range(9)),
        rollout_job(match.replace(control=heat, sample_expert=True), range(9)),
    )
    for job in jobs:
        assert "xla_cpu_small_call" in jr.Engine().export(job, "cpu").mlir_module()


def test_ctrl_c_stops_the_threads():
    selfplay(3)
    threads = threading.active_count()
    alarm = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    alarm.start()
    with pytest.raises(KeyboardInterrupt):
        selfplay(rounds=10**11)
    signal.signal(signal.SIGINT, previous)
    alarm.join()
    assert threading.active_count() == threads


def test_importing_is_lazy():
    check = "import sys, jaxregret.cli.main; sys.exit('jax' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
    assert "selfplay" in dir(jr)
    with pytest.raises(AttributeError, match="attribute nothing"):
        jr.nothing  # noqa: B018
