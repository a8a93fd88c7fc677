import json
import os
import pty
import re
import signal
import subprocess
import sys

import numpy as np
import pytest
from oracles import DATA

import jaxregret as jr
from jaxregret.core.verdicts import Bound
from jaxregret.studies.claims import Claim

GAME = str(DATA / "two_by_three.nfg")
# A background job inherits an ignored SIGINT, and the tests may be one.
FOREGROUND = """
import runpy, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
runpy.run_module("jaxregret", run_name="__main__")
"""


def test_selfplay_of_a_file(run):
    expected = jr.selfplay(jr.load(GAME), jr.Echo(0.5, 3, 0.1), 100, swap=True)
    line = "selfplay GAME --learner ECHO --eta 0.5 --depth 3 --rho 0.1 --rounds 1e2 --swap"
    result = json.loads(run(f"{line} --json").out)
    assert result["regret"] == expected.regret[-1].tolist()
    assert result["swap_regret"] == expected.swap_regret[-1].tolist()
    assert result["last_strategies"][1] == expected.last_strategies[1].tolist()
    assert re.search(rf"Row +{expected.regret[-1, 0]:.5g} .* 1.000 0.000", run(line).out)
    assert re.search(rf"\n 10 +{expected.regret[7, 0]:.5g} ", run(line).out)


def test_selfplay_of_a_family_or_a_batch(run):
    family = jr.Family("zero-sum", 4, actions=(2, 3), seed=0)
    expected = jr.selfplay(family, [jr.Hedge(2), jr.OptimisticHedge(2)], 50).regret[:, -1].tolist()
    np.save("games.npy", family.select(0, 4).payoffs)
    common = "--learner hedge,optimistic_hedge --eta 2 --rounds 50"
    for game in "zero-sum --games 4 --actions 2,3 --seed 0", "games.npy --batch --payoff-range 0 1":
        assert json.loads(run(f"selfplay {game} {common} --json").out)["regret"] == expected
        assert f"{np.max(expected, 0)[1]:.5g}" in run(f"selfplay {game} {common}").out


def test_selfplay_at_the_proven_rate_with_many_players(run):
    line = (
        "selfplay zero-sum-polymatrix --players 9 --actions 2 --games 2 --rounds 9 --learner hood"
    )
    result = json.loads(run(f"{line} --eta Theory --joint --json").out)
    assert (result["verdict"], np.shape(result["joint"])) == ("vacuous", (2, *[2] * 9))
    assert re.search(r"worst player.*needs: eta <= 1.667e-05", run(line).out, re.DOTALL)


def test_selfplay_of_trees_and_routes(run):
    line = f"selfplay {DATA / 'inner_outcomes.efg'} --learner cfr --rounds 1"
    result = json.loads(run(f"{line} --json").out)
    assert (result["regret"], result["nash_conv"]) == (
        pytest.approx([0.75, 2.25]),
        pytest.approx(3),
    )
    assert result["behaviour"] == [{"1 (a)": [0.5, 0.5]}, {"1 (b)": [0.5, 0.5]}]
    assert re.search(
        r"Jb +pass 1.000, bet 0.000", run("selfplay kuhn --learner cfr-plus --rounds 200").out
    )
    routes = json.loads(
        run("selfplay routing --games 2 --actions 2 --learner hedge --rounds 1 --json").out
    )
    assert routes["flows"][4][1] == pytest.approx([0.5] * 2 + [0.25] * 8 + [0.5] * 2)


def test_horizon(run, tmp_path):
    learners = "optimistic-hedge:schedule=chen-peng,regret-matching"
    rows = json.loads(
        run(f"horizon zero-sum --games 9 --learners {learners} --rounds 1e3 --json").out
    )["rows"]
    expected = jr.selfplay(jr.Family("zero-sum", 9), jr.OptimisticHedge(schedule="chen-peng"), 1000)
    assert (rows[0]["worst"], rows[1]["trend"]) == (expected.summed_regret[:, -1].max(), "growing")
    table = run("horizon GAME --learner hedge --eta 1e-9,1 --rounds 1e3 --plot growth.svg").out
    assert re.search(r"1e-09 .* not moved \n hedge +1 .* flat", table)
    assert "<svg" in (tmp_path / "growth.svg").read_text()


def test_search_saves_games_that_reproduce_its_figures(run, tmp_path):
    (tmp_path / "hard-1.nfg").write_text("mine")
    line = "search --learner hedge --eta 1 --actions 2,3 --rounds 4 --steps 2 --keep 1 --out ."
    (find,) = json.loads(run(f"{line} --json").out)["finds"]
    assert (find["file"], (tmp_path / "hard-1.nfg").read_text()) == ("hard-2.nfg", "mine")
    again = jr.selfplay(jr.load(find["file"]), jr.Hedge(1), 400).summed_regret[-1]
    assert find["long_regret"] == pytest.approx(again)
    assert "hard-3.nfg" in run(f"{line} --no-baseline").out


def test_conform(run, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import jaxregret\nclass Idle(jaxregret.Hedge):\n    update = lambda self, state, *_: state"
    )
    assert (
        "learns: its weight went from 0.333 to 0.333" in run("conform mine.py:Idle", status=1).out
    )


def test_rollout(run):
    line = "rollout --player exp --adversary max --experts 4 --rounds 30 --rollouts 500 --seed 3"
    player = jr.PotentialPlayer(jr.ExpPotential())
    for flag, on in ("", True), ("--no-control-variate", False):
        expected = jr.rollout(player, jr.MaxAdversary(), 4, 30, 500, 3, control_variate=on)
        result = json.loads(run(f"{line} {flag} --json").out)
        assert (result["mean"], result["stderr"]) == (expected.mean, expected.stderr)
        assert ("uses a control variate" in run(f"{line} {flag}").out) == on


def test_plots(run, tmp_path):
    run("selfplay jordan --games 8 --rounds 50 --learner hedge --plot games.png")
    json.loads(run("rollout --rounds 1 --rollouts 8 --plot rollouts.SVG --json").out)
    assert (tmp_path / "games.png").read_bytes().startswith(b"\x89PNG")
    assert "<svg" in (tmp_path / "rollouts.SVG").read_text()


def test_names_from_a_file_stay_text(run, tmp_path):
    (tmp_path / "odd.nfg").write_text('NFG 1 R "" { "[/b]\x1b[2J" "_$\\x{$" } { 1 1 } 0 0')
    table = run("selfplay odd.nfg --learner hedge --rounds 3 --plot odd.png").out
    assert "[/b]" in table
    assert "\x1b" not in table


def test_rollout_options(run):
    ranks = json.loads(
        run("rollout --adversary ranks:1,4 --experts 4 --rounds 9 --precision 0.01 --json").out
    )
    expected = jr.rollout(jr.PotentialPlayer(), jr.RanksAdversary([1, 4]), 4, 9, precision=0.01)
    assert (ranks["mean"], ranks["rollouts"]) == (expected.mean, len(expected.samples))
    literal = json.loads(run("rollout --player heat --rounds 9 --sample-expert --json").out)
    assert literal["quantiles"]["0.25"] % 2 == 0
    assert "14.62141" in run("rollout --adversary greedy --kappa 8 --rounds 60 --rollouts 1").out


def test_value(run):
    def value(options):
        return json.loads(run(f"value --experts 3 --rounds 10 {options} --json").out)["value"]

    assert (value(""), value("--adversary best-pair")) == pytest.approx(
        (3.4453125, 3.3457), abs=1e-4
    )
    assert value("--player max --kappa 3 --levels 3") > value("--player max --kappa 3")
    assert "losses of +1 and -1" in run("value --rounds 10").out


def test_a_tuned_player_is_saved_for_value_and_rollout(run):
    tuned = json.loads(run("tune --rounds 10 --family shift --steps 20 --json").out)
    assert (tuned["file"], tuned["after"] < tuned["before"]) == ("tuned-1.npz", True)
    for command, key in ("value", "value"), ("rollout --adversary best-response", "mean"):
        found = json.loads(run(f"{command} --rounds 10 --player tuned-1.npz --json").out)
        assert found[key] == pytest.approx(tuned["after"], abs=1e-12)


def test_tune_a_factor_and_a_learner(run):
    assert re.search(
        r"\n 2 +2.666667", run("tune --potential max --experts 4 --kappa 9 --out k.npz").out
    )
    assert jr.load_learner("k.npz").potential.kappa == pytest.approx(8 / 3)
    line = "tune --learner optimistic-hedge:schedule=daskalakis --games 8 --rounds 9 --steps 2"
    assert "4 games not tuned on" in run(line).out
    assert jr.load_learner("tuned-1.npz").eta > 1 / (2 * np.log(9) ** 4)


def test_bounds(run, tmp_path):
    rows = json.loads(run("bounds --experts 4 --rounds 100 --json --plot one.svg").out)["bounds"]
    found = jr.bounds(4, 100)
    assert {row["name"]: (row["leading"], row["error"], row["value"]) for row in rows} == {
        name: (bound.leading, bound.error, bound.value) for name, bound in found.items()
    }
    assert re.search(r"heat-lower .* vacuous", run("bounds --rounds 10").out)
    assert (tmp_path / "one.svg").read_text().count('id="axes_') == 2


def test_check_of_a_users_file(run, tmp_path):
    (tmp_path / "mine.py").write_text(
        "import jax\n"
        "potential = lambda x, t: jax.nn.logsumexp(x) - t / 2\n"
        "hasty = lambda x, t: jax.nn.logsumexp(x) - t / 3\n"
    )
    result = json.loads(run("check mine.py --rounds 10 --start 1,1,1 --json").out)
    assert (result["verdict"], result["bound"]) == ("none found", pytest.approx(6 + np.log(3)))
    assert re.search(r"4a: .*counterexample", run("check mine.py:hasty", status=1).out)
    (tmp_path / "wrong.py").write_text("import numpy\npotential = lambda x, t: numpy.exp(x).sum()")
    assert re.search(r"wrong.py, line 2: .* use jax.numpy", run("check wrong.py", status=2).err)
    assert "not a proof" in run("check max --adversary max --experts 2").out
    own = json.loads(run("rollout --player mine.py:potential --rounds 5 --json").out)
    assert own["worst"] == pytest.approx(
        jr.rollout(jr.Hedge(1), jr.CombAdversary(), 3, 5).regret.max()
    )


def test_replay(run, tmp_path):
    (tmp_path / "t.csv").write_text(
        "date;y;=A1;[b]$x\n1.1.24;0;1;0\n2.1.24;0;0;1\n3.1.24;0;1;0\n4.1.24;0;0;1"
    )
    line = f"replay t.csv --target Y --learner hedge --eta {np.log(2)}"
    result = json.loads(run(f"{line} --json --weights w.csv --plot w.png").out)
    assert (result["regret"], result["loss_range"]) == (pytest.approx(1 / 3), None)
    assert (tmp_path / "w.csv").read_text().startswith("round,regret,'=A1,[b]$x\n1,0.5,0.5,0.5\n")
    np.testing.assert_array_equal(
        np.loadtxt("w.csv", delimiter=",", skiprows=1)[:, 2:], result["weights"]
    )
    assert "[0, 1]: the table's own" in run("replay t.csv --target y --learner hedge").out
    assert "[0, 9]: as declared" in run("replay t.csv --learner max --loss-range 0 9").out
    assert "it is an input" in run("replay t.csv --weights ./t.csv", status=2).err


def test_a_violated_claim_sets_the_status(run, monkeypatch):
    broken = [lambda trial: Claim("broken", "", "", 3.0, Bound(2, extreme=9))]
    monkeypatch.setattr("jaxregret.studies.verify.CHECKS", broken)
    assert re.search(r"broken +3 +≤ 2 +1.5 +violated", run("verify", status=1).out)
    broken[0] = lambda trial: Claim("broken", "", "", np.nan, Bound(2, extreme=9))
    assert re.search(r"broken +nan .*violated", run("verify", status=1).out)
    assert json.loads(run("verify --json", status=1).out)["claims"][0]["measured"] is None


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("selfplay GAME --eta 0", "eta must be positive"),
        ("selfplay GAME --eta nan", "eta must be positive"),
        ("selfplay GAME --eta fast", "Invalid value for '--eta'"),
        ("selfplay GAME --learner ecco", "unknown learner 'ecco': choose from exp,"),
        ("selfplay GAME --learner hedge --rho 0.5", "--rho does not apply to hedge"),
        ("selfplay GAME --learner regret-matching --eta 1", "--eta does not apply"),
        ("selfplay GAME --learner hedge:depth=2", "depth does not apply to hedge"),
        ("selfplay GAME --learner dlrc-omwu --alpha 2", "alpha must be at least"),
        ("horizon GAME --etas 1,fast", "neither a number nor 'theory'"),
        ("selfplay GAME --players 3", "--players applies to a family"),
        ("selfplay GAME --payoff-range 0 1", "declared range"),
        ("selfplay GAME --rounds 1.5", "not a whole number"),
        ("selfplay GAME --rounds 1e11 --plot absent/plot.png", "there is no folder absent"),
        ("selfplay GAME --rounds 1e11 --plot plot.doc", "must end in .png"),
        ("selfplay absent.nfg", "No such file"),
        ("selfplay unknown", "unknown family"),
        ("selfplay uniform --actions 2,x", "not a whole number"),
        ("selfplay uniform --batch", "--batch applies to a file"),
        ("selfplay uniform --actions 1e6", "GiB of memory"),
        ("selfplay", "Missing argument"),
        ("rollout --adversary kind", "unknown adversary"),
        ("rollout --experts 1", "experts must be at least 2"),
        ("rollout --adversary ranks:0", "a rank must be at least 1"),
        ("rollout --player absent.py:w", "no such file"),
        ("value --player echo", "depends on the order of past rounds"),
        ("value --experts 9 --rounds 1000", "too large"),
        ("value --kappa 2", "apply to a --player"),
        ("tune --potential max --family shift", "--family does not apply"),
        ("tune --out tuned.json", "must end in .npz"),
        ("rollout --player absent.npz", "No such file"),
        ("bounds --rounds 0", "rounds must be at least 1"),
        ("check heat --eta 1", "--eta does not apply to heat"),
        ("check max --start 1,x", "numbers with commas"),
        ("replay absent.csv", "No such file"),
        ("replay book.xlsx", "must be text"),
        ("rollout --what", "No such option"),
        ("verify --out GAME", "exists"),
    ],
)
def test_bad_input_gets_one_line(run, line, cause):
    printed = run(f"{line} --json", status=2)
    assert printed.out == ""
    assert len(printed.err.splitlines()) == 1
    assert cause in printed.err


def test_a_long_run_shows_progress_and_stops_cleanly_on_ctrl_c():
    terminal, child_end = pty.openpty()
    command = subprocess.Popen(
        [sys.executable, "-c", FOREGROUND, "selfplay", "uniform", "--rounds", "1e10", "--json"],
        stdout=subprocess.PIPE,
        stderr=child_end,
        env=os.environ | {"TERM": "xterm"},
    )
    os.close(child_end)
    try:
        shown = b""
        while b"0%" not in shown:
            shown += os.read(terminal, 4096)
        command.send_signal(signal.SIGINT)
        while b"jaxregret: interrupted" not in shown:
            shown += os.read(terminal, 4096)
        assert command.communicate(timeout=60) == (b"", None)
    finally:
        command.kill()
        os.close(terminal)
    assert command.returncode == 130
    assert b"Traceback" not in shown
