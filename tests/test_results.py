import csv
import json
from pathlib import Path

import jax
import numpy as np
import pytest
from oracles import DATA

import jaxregret as jr
from jaxregret.core.store import write_archive


def rows(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_selfplay_is_saved_with_what_produced_it(run):
    run("selfplay uniform --games 3 --actions 2,4 --rounds 100 --seed 7 --swap --out run.npz")
    games = jr.Family("uniform", 3, actions=(2, 4), seed=7)
    expected = jr.selfplay(games, jr.Echo(), 100, swap=True, per_decade=1)
    saved = jr.load_result("run.npz")
    assert (saved.about["format"], saved.about["seed"]) == (1, 7)
    assert saved.about["settings"].items() >= {"actions": "2,4", "rounds": 100}.items()
    assert saved.about["versions"]["jax"] == jax.__version__
    assert saved.about["device"]["kind"] == jax.devices()[0].device_kind
    assert saved.axes["regret"] == ("game", "round", "player")
    with np.load("run.npz", allow_pickle=False) as archive:
        np.testing.assert_array_equal(archive["regret"], expected.regret)

    run("export run.npz --out regret.csv")
    table = rows("regret.csv")
    assert list(table[0]) == ["game", "round", "player", "regret", "swap_regret"]
    assert len(table) == expected.regret.size
    for row in table:
        place = int(row["game"]), [1, 10, 100].index(int(row["round"])), int(row["player"]) - 1
        assert float(row["regret"]) == expected.regret[place]
        assert float(row["swap_regret"]) == expected.swap_regret[place]

    run("export run.npz --table last_strategies --out play.csv")
    table = rows("play.csv")
    assert len(table) == 3 * (2 + 4)
    for row in table:
        strategy = expected.last_strategies[int(row["player"]) - 1][int(row["game"])]
        assert float(row["last_strategies"]) == strategy[int(row["action"])]


@pytest.mark.parametrize(
    ("line", "file", "figure"),
    [
        ("selfplay GAME --rounds 10 --joint --out r.npz", "r.npz", "cce_gap"),
        ("rollout --rounds 10 --rollouts 8 --out r.npz", "r.npz", "mean"),
        ("value --rounds 4 --out r.npz", "r.npz", "value"),
        (f"replay {DATA / 'forecasts.csv'} --out r.npz", "r.npz", "regret"),
        ("check max --experts 2 --rounds 10 --out r.npz", "r.npz", "bound"),
        ("tune --potential max --adversary max --experts 2 --out r.npz", "r.npz", "kappa"),
        (
            "search --learner hedge --eta 2 --actions 2 --rounds 16 --starts 8 --steps 2 --out r",
            "r/search-1.npz",
            "random_games",
        ),
    ],
    ids=lambda word: word.split()[0],
)
def test_each_commands_result_is_saved_and_exported_whole(run, line, file, figure):
    printed = json.loads(run(f"{line} --json --checkpoint progress").out)
    saved = jr.load_result(file)
    assert (saved[figure], printed["resumed"]) == (printed[figure], 0)
    for table, names in saved.tables.items():
        saved.to_csv("table.csv", table)
        for name in names:
            cells = [row[name] for row in rows("table.csv") if row[name]]
            assert cells == [str(value) for value in saved[name].ravel().tolist() if value == value]
    again = json.loads(run(f"{line} --json --checkpoint progress").out)
    assert again[figure] == printed[figure]
    assert again["resumed"] > 0


def test_horizon_and_bounds_go_straight_to_csv(run):
    line = "horizon uniform --games 2 --learners echo,hedge --rounds 100 --json --out growth.csv"
    printed, table = json.loads(run(line).out)["rows"], rows("growth.csv")
    for study in printed:
        own = [row for row in table if row["study"] == f"{study['learner']} default"]
        assert [int(row["round"]) for row in own] == 2 * study["rounds"]
        assert max(float(row["regret"]) for row in own if row["round"] == "100") == study["worst"]
    run("bounds --out bounds.csv")
    values = {row["bound"]: float(row["value"]) for row in rows("bounds.csv")}
    assert values == {name: bound.value for name, bound in jr.bounds(3, 1000).items()}


def test_users_text_stays_text(run, tmp_path):
    names = ["=1+1", '@a,"b"']
    jr.save_result("r.csv", jr.replay(jr.Table([[-1, 0]], experts=names)))
    assert [row["expert"] for row in rows("r.csv")] == [f"'{name}" for name in names]
    (tmp_path / "g.nfg").write_text('NFG 1 R "" { "=cmd()" "<b>" } { 1 1 }\n-1 2\n')
    run("selfplay g.nfg --rounds 1 --out g.npz")
    run("export g.npz --out g.csv")
    assert [row["player"] for row in rows("g.csv")] == ["'=cmd()", "<b>"]
    assert jr.load_result("g.npz")["player"].tolist() == ["=cmd()", "<b>"]


def test_a_private_file_stays_private_when_it_is_replaced(run, tmp_path):
    (tmp_path / "b.npz").touch(0o600)
    run("bounds --out b.npz")
    assert (tmp_path / "b.npz").stat().st_mode & 0o777 == 0o600


def test_a_result_of_format_1_opens():
    saved = jr.load_result(DATA / "result_format_1.npz")
    run = jr.selfplay(jr.load(DATA / "two_by_three.nfg"), jr.Echo(1.0), 100, per_decade=1)
    np.testing.assert_allclose(saved["regret"], run.regret, atol=1e-11)
    assert saved.about["settings"]["command"] == "selfplay"
    assert list(saved.tables) == ["regret", "average_strategies", "units", "cce_gap"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("value --out r.txt", "must end in .npz, .csv"),
        ("value --out missing/r.npz", "no folder"),
        ("value --out r.npz --checkpoint r.npz", "the same path"),
        ("verify --out . --checkpoint verify.npz", "the same path"),
        ("value --player bounds.npz --out ./bounds.npz", "it is an input"),
        ("horizon uniform --learners hedge,echo:tuned=bounds.npz --out bounds.npz", "an input"),
        ("replay t.csv --learner mine.py:Mine --weights mine.py", "it is an input"),
        ("value --checkpoint-every 5", "needs a --checkpoint"),
        ("value --checkpoint c --checkpoint-every 0", "must be positive"),
        ("value --checkpoint bounds.npz", "holds a result, and not a checkpoint"),
        ("value --player bounds.npz", "no learner"),
        ("export bounds.npz --table x --out x.csv", "no table 'x': choose from value"),
        ("export bounds.npz --out bounds.npz", "must end in .csv"),
        ("export bounds.npz --out link.csv", "it is an input"),
        ("export GAME", "not a whole .npz"),
        ("export uneven.npz", "damaged"),
    ],
)
def test_bad_input_is_refused_and_loses_nothing(run, tmp_path, line, cause):
    run("bounds --out bounds.npz")
    (tmp_path / "link.csv").symlink_to("bounds.npz")
    (tmp_path / "mine.py").write_text("# A user's learner.")
    arrays = {"a": np.zeros(2), "b": np.zeros(3)}
    write_archive(tmp_path / "uneven.npz", "result", {"axes": {"a": ["x"], "b": ["x"]}}, arrays)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert cause in run(line, 2).err
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before
