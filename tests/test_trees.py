import itertools
import json
import os
import re

import hypothesis
import jax
import numpy as np
import pyspiel
import pytest
from hypothesis import strategies
from open_spiel.python.policy import TabularPolicy
from oracles import DATA, GAMES, PUBLIC, self_play

import jaxregret as jr
from jaxregret.core.sparse import Links

KUHN = jr.kuhn()
FILES = sorted(PUBLIC.glob("efg/*.efg"))
TOLLS = (DATA / "inner_outcomes.efg").read_text()


def load_text(folder, text):
    (folder / "game.efg").write_text(text)
    return jr.load(folder / "game.efg")


@pytest.mark.parametrize("case", GAMES["trees"], ids=lambda case: case["learner"])
def test_reference_runs_on_kuhn_poker(case):
    learner = getattr(jr, case["learner"].title().replace("-", ""))(case["eta"])
    np.testing.assert_allclose(
        jr.selfplay(KUHN, learner, case["rounds"]).regret[-1], case["regret"], atol=1e-8, rtol=0
    )


def test_cfr_plus_finds_kuhn_pokers_equilibrium():
    run = jr.selfplay(KUHN, jr.CfrPlus(), 5000)
    first, second = KUHN.behaviour(run.average_strategies)
    assert run.average_payoffs == pytest.approx([-1 / 18, 1 / 18], abs=1e-6)
    assert 0 < run.nash_conv < 2e-4
    assert (second["Jp"][1], second["Qb"][1], second["Kb"][1]) == pytest.approx(
        (1 / 3, 1 / 3, 1), abs=1e-3
    )
    assert first["K"][1] == pytest.approx(3 * first["J"][1], abs=1e-3)


def test_cfr_keeps_its_bound_and_its_regret_is_nash_conv():
    run = jr.selfplay(KUHN, jr.Cfr(), 5000)
    assert run.verdict == "holds"
    assert run.nash_conv == pytest.approx(run.regret[-1].sum() / 5000)


def test_cfr_on_a_simplex_is_regret_matching():
    games = jr.Family("uniform", 3)
    np.testing.assert_allclose(
        *(jr.selfplay(games, one, 30).regret for one in (jr.Cfr(), jr.RegretMatching())), atol=1e-13
    )


def test_a_batch_shares_a_tree():
    payoffs = np.random.default_rng(0).normal(size=(3, *KUHN.payoffs.shape))
    batch = jr.selfplay(KUHN.batch(payoffs), jr.DlrcOmwu(2), 30)
    alone = jr.selfplay(KUHN.with_payoffs(payoffs[2]), jr.DlrcOmwu(2), 30)
    np.testing.assert_allclose(batch.regret[2], alone.regret, atol=1e-12)
    assert (batch.nash_conv[2], batch.last_nash_conv[2]) == pytest.approx(
        (alone.nash_conv, alone.last_nash_conv)
    )
    rows = jr.horizon(KUHN.batch(payoffs), jr.DlrcOmwu(), [1, 2], 30).rows
    np.testing.assert_allclose(rows[1].regret, batch.summed_regret, atol=1e-12)


def out_or_in():
    """The first player's three plans tie against uniform play. As a tree, and as a table."""
    table = np.array([[[1, 1], [2, 0], [0, 2]], [[0, 0], [0, 1], [0, 0.5]]])
    builder = jr.TreeBuilder(np.int64(2))
    builder.decision(0, "a", ["out", "in"])
    builder.leaf(table[:, 0, 0])
    builder.decision(0, "b", ["x", "y"], name="a")
    for row in 1, 2:
        builder.decision(1, "c", ["l", "r"])
        for column in 0, 1:
            builder.leaf(table[:, row, column])
    return builder.build(), jr.NormalForm(table)


def test_adahedge_splits_ties_over_plans():
    tree, table = (jr.selfplay(game, jr.AdaHedge(), 100).regret for game in out_or_in())
    np.testing.assert_allclose(tree, table, atol=1e-12)


def test_adahedge_survives_its_huge_first_rate():
    assert jr.selfplay(KUHN, jr.AdaHedge(), 1000).verdict == "holds"


def test_information_sets_with_one_name_stay_apart():
    assert [one.name for one in out_or_in()[0].information_sets[0]] == ["a", "a (2)"]


def test_float32_does_not_make_flat_regret_grow():
    exact = jr.selfplay(KUHN, jr.Echo(), 10**5).regret[-1]
    np.testing.assert_allclose(jr.play(KUHN, jr.Echo(), 10**5).regret, exact, atol=0.05)


def test_float32_gradients_agree_with_float64():
    def slope(eta):
        return jax.grad(lambda eta: jr.play(KUHN, jr.Hedge(eta), 5).regret.sum())(eta)

    with jax.enable_x64(True):
        exact = float(slope(2.0))
    assert float(slope(2.0)) == pytest.approx(exact, rel=1e-4)


@pytest.mark.parametrize("length", [1, 8])
def test_a_long_route_does_not_make_play_look_moved(length):
    routes = [["s", *((route, stop) for stop in range(1, length)), "t"] for route in (0, 1)]
    edges = [edge for route in routes for edge in itertools.pairwise(route)]
    costs = np.repeat([[0, 0.1], [1, 0.1]], length, 0) / length
    game = jr.Routing.of(edges, costs, [("s", "t")] * 2)
    assert jr.horizon(game, jr.Hedge(), 1e-4, 1000).rows[0].trend == "not moved"


def test_many_rounded_chances_are_accepted():
    builder = jr.TreeBuilder(1)
    builder.chance([0.019231] * 52)
    for card in range(52):
        builder.leaf([card])
    assert jr.selfplay(builder.build(), jr.Hedge(), 1).last_payoffs == pytest.approx([25.5])


def test_gradients_flow_to_the_leaves(float64):
    regret = jax.jit(
        lambda payoffs: jr.play(KUHN.with_payoffs(payoffs, (-3, 3)), jr.Hedge(1), 4).regret[0]
    )
    payoffs = KUHN.payoffs + np.random.default_rng(0).random(KUHN.payoffs.shape)
    step = 1e-6 * np.random.default_rng(1).normal(size=payoffs.shape)
    change = float(regret(payoffs + step) - regret(payoffs - step)) / 2
    assert float((jax.grad(regret)(payoffs) * step).sum()) == pytest.approx(change, rel=1e-6)


@pytest.mark.parametrize("largest", [3, 60], ids=["table", "scatter"])
def test_links_in_both_layouts(float64, largest):
    targets = np.r_[np.zeros(largest, int), 2, 4, 4]
    sources, values = np.arange(len(targets)) % 5, np.random.default_rng(0).random((5, 2))
    expected = np.zeros((6, 2))
    np.add.at(expected, targets, values[sources])
    np.testing.assert_allclose(Links.of(sources, targets, 5, 6)(values[:2], values[2:]), expected)


def test_routing_plays_as_its_enumerated_game():
    """Braess's network, with a dead end, a second road from a to t, and a player from a."""
    edges = [*map(tuple, ["sa", "sb", "ab", "at", "bt", "at", "ax"])]
    routes = {"s": [[0, 3], [0, 5], [0, 2, 4], [1, 4]], "a": [[3], [5], [2, 4]]}
    costs, origins = np.random.default_rng(0).random((7, 2)), "ssa"
    table = np.zeros((3, 4, 4, 3))
    for profile in np.ndindex(4, 4, 3):
        paths = [routes[origin][choice] for origin, choice in zip(origins, profile, strict=True)]
        prices = costs[:, 0] + costs[:, 1] * np.bincount([*itertools.chain(*paths)], minlength=7)
        table[:, *profile] = [-prices[path].sum() for path in paths]

    game = jr.Routing.of(edges, costs, [(origin, "t") for origin in origins])
    run = jr.selfplay(game, jr.Echo(9), 25)
    assert np.all(run.units >= np.ptp(table.reshape(3, -1), axis=1))
    regret, profiles = self_play(
        table / run.units[:, None, None, None], [(9.0, 3, 2 / 3, True)] * 3, 25
    )
    np.testing.assert_allclose(run.regret[-1], regret * run.units, atol=1e-11)
    assert game.flows(run.last_strategies)[0][2] == pytest.approx(profiles[-1][0][2])
    assert run.last_payoffs == pytest.approx(np.einsum("iabc,a,b,c->i", table, *profiles[-1]))


def test_the_routing_family():
    family = jr.Family("routing", 8, players=4, actions=2)
    run = jr.selfplay(family, jr.OptimisticHedge(), 3000)
    assert run.last_nash_conv.max() < 0.01 * run.units.min()
    np.testing.assert_array_equal(family.select(5, 6).costs, family.select(0, 8).costs[5:6])


def test_outcomes_on_inner_nodes_add_up():
    game = jr.load(DATA / "inner_outcomes.efg")
    assert (game.payoffs[:, 0].min(), game.payoffs[:, 0].max()) == (-5, 4)
    run = jr.selfplay(game, jr.Cfr(), 5000)
    assert run.regret[0] == pytest.approx([0.75, 2.25])
    assert run.average_payoffs[0] == pytest.approx(-2, abs=0.01)


def test_labels_identify_nothing():
    run = jr.selfplay(jr.load(DATA / "same_action_label.efg"), jr.Echo(), 1)
    assert (run.last_payoffs, run.regret[0]) == (pytest.approx([4, -4]), pytest.approx([2, 0]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ((DATA / "chance_sum.efg").read_text(), "line 2: chance .* sum to 0.9"),
        (
            (DATA / "forgetful.efg").read_text(),
            r"line 4: player 1's information set 1 \(a\) breaks perfect recall",
        ),
        ('EFG 2 R "" { "A" } c "" 1 "" { "" -1/2 "" 3/2 } 0', "one is -0.5"),
        ('EFG 2 R "" { "A" } c "" 1 "" { "" 1e308 "" 1e308 } 0', "must lie in"),
        (TOLLS + 't "" 0', "line 7: expected the end of the file"),
        (TOLLS.removesuffix('t "" 0\n'), "expected a node.*the end of the file"),
        (TOLLS.replace("{ 9 -9 }", "{ 9 }"), "line 4: an outcome needs 2 payoffs"),
        (TOLLS.replace('3 "win"', '2 "win"'), "line 4: outcome 2 had other payoffs"),
        (TOLLS.replace('"win" { 9 -9 }', ""), "line 4: outcome 3 is new"),
        (TOLLS.replace('2 1 "b"', '3 1 "b"'), "line 3: expected a player's number"),
        (TOLLS.replace('{ "x" "y" }', ""), "line 3: expected the actions of information set 1"),
    ],
)
def test_malformed_files(tmp_path, text, cause):
    with pytest.raises(ValueError, match=cause):
        load_text(tmp_path, text)


def test_deep_trees_need_no_recursion(tmp_path):
    def chain(node):
        return (
            'EFG 2 R "" { "A" }\n'
            + "".join(f'{node(k)} 0\nt "" 0\n' for k in range(1, 10_001))
            + 't "" 1 "" { 1 }'
        )

    assert (
        load_text(tmp_path, chain(lambda k: f'c "" {k} "" {{ "" 1/2 "" 1/2 }}')).payoffs.sum() == 1
    )
    with pytest.raises(ValueError, match="at most 200 times in one play, and here 10,000"):
        load_text(tmp_path, chain(lambda k: f'p "" 1 {k} "" {{ "" "" }}'))


@hypothesis.given(
    strategies.lists(
        strategies.tuples(
            strategies.integers(0, 999),
            strategies.sampled_from(
                ["", "0", "1", "2", "-1", "1/0", "{", "}", '"', '""', "p", "c", "t", "1e999"]
            ),
        ),
        min_size=1,
        max_size=3,
    )
)
@hypothesis.settings(max_examples=600)
def test_a_damaged_file_gives_a_tree_or_a_refusal(tmp_path_factory, damage):
    words = (TOLLS.removesuffix('t "" 0\n') + 'c "" 1 "" { "u" .5 "v" .5 } 2 t "" 0 t "" 3').split()
    for place, word in damage:
        words[place % len(words)] = word
    try:
        tree = load_text(tmp_path_factory.getbasetemp(), " ".join(words))
    except ValueError as error:
        outcome = re.search(r"game\.efg, line 1: \w", str(error))
    else:
        outcome = (
            np.isfinite(tree.payoffs).all() and len(tree.strategy_sets) == tree.payoffs.shape[1]
        )
    assert outcome


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_public_files(path):
    """All are read. Each takes a second to compile, so only with ALL_FILES=1 are all played."""
    expected = json.loads((PUBLIC / "expected.json").read_text())[f"efg/{path.name}"]
    if not expected["perfect_recall"]:
        with pytest.raises(ValueError, match=r"information set \d+.* breaks perfect recall"):
            jr.load(path)
        return
    game = jr.load(path)
    assert list(map(len, game.information_sets)) == expected["infosets"]
    if FILES.index(path) % 16 == 0 or os.environ.get("ALL_FILES"):
        run = jr.selfplay(game, jr.Cfr(), 1)
        np.testing.assert_allclose(run.regret[0], expected["first_round_regret"], atol=1e-9)


def test_leduc_poker_against_openspiel():
    game = pyspiel.load_game("leduc_poker")
    tree = jr.from_openspiel(game)
    run = jr.selfplay(tree, jr.CfrPlus(), 1000)
    chances = {
        name: one
        for player in tree.behaviour(run.average_strategies)
        for name, one in player.items()
    }
    table = TabularPolicy(game)
    policy = {
        name: list(zip(table.states[row].legal_actions(), chances[name], strict=True))
        for name, row in table.state_lookup.items()
    }
    assert run.nash_conv / 2 == pytest.approx(pyspiel.exploitability(game, policy), abs=1e-12)
    assert run.nash_conv / 2 == pytest.approx(2.5e-4, rel=0.1)
    for name, cause in ("chess", "more than"), ("pokr", "has no game"):
        with pytest.raises(ValueError, match=cause):
            jr.from_openspiel(name, max_nodes=1000)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: jr.selfplay(KUHN, jr.LrlOftrl()), "chooses from a simplex"),
        (lambda: jr.selfplay(KUHN, swap=True), "swap regret needs"),
        (lambda: KUHN.batch(KUHN.payoffs), r"shape \[games, 30, 2\]"),
        (lambda: KUHN.with_payoffs(KUHN.payoffs, (0, 1)), r"lie in \[0, 1\]"),
        (lambda: jr.Routing.of(["ab", "ba", "bc"], np.ones((3, 2)), ["ac"]), "acyclic"),
        (lambda: jr.Routing.of(["ab"], np.ones((1, 2)), ["ba"]), "no path leads from 'b' to 'a'"),
        (lambda: jr.Routing.of(["ab"], -np.ones((1, 2)), ["ab"]), "cheaper with its load"),
    ],
)
def test_bad_arguments(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
