"""`jaxregret selfplay`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import jaxregret as jr
from jaxregret.cli import games as sources
from jaxregret.cli import options, output, pieces
from jaxregret.cli.session import Session, long_running

if TYPE_CHECKING:
    from jaxregret import Judgement, SelfPlayResult

_LEARNER_HELP = f"{pieces.LEARNER_HELP} Or one for each player, with commas."


@long_running
def selfplay(
    session: Session,
    game: sources.Source,
    learner: Annotated[str, typer.Option(help=_LEARNER_HELP)] = "echo",
    rounds: options.Rounds = 10_000,
    eta: options.Eta = None,
    depth: options.Depth = None,
    rho: options.Rho = None,
    alpha: options.Alpha = None,
    kappa: options.Kappa = None,
    games: sources.Games = None,
    players: sources.Players = None,
    actions: sources.Actions = None,
    seed: options.Seed = 0,
    batch: sources.Batch = False,
    payoff_range: sources.PayoffRange = None,
    swap: Annotated[bool, typer.Option("--swap", help="Also measure swap regret.")] = False,
    joint: Annotated[
        bool, typer.Option("--joint", help="Also keep the empirical joint distribution.")
    ] = False,
    per_decade: options.PerDecade = None,
    plot: options.Plot = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Let learners play a game, or a family of games, and report their regret."""
    from jaxregret.core.verdicts import Verdict
    from jaxregret.report import game_tables, text
    from jaxregret.studies.curves import player_curves

    output.check_outputs(out, plot)
    learners = pieces.make_learners(
        learner.split(","), eta=eta, depth=depth, rho=rho, alpha=alpha, kappa=kappa
    )
    source = sources.open_games(
        game, seed, batch, payoff_range, games=games, players=players, actions=actions
    )
    lineup = learners[0] if len(learners) == 1 else learners
    if per_decade is None:
        per_decade = session.default_per_decade(plot, 1)
    run = session.run(
        jr.selfplay, source, lineup, rounds, swap=swap, joint=joint, per_decade=per_decade
    )

    names = text.player_labels(getattr(source, "player_names", ()), run.regret.shape[-1])
    session.save(out, run, names if getattr(source, "player_names", ()) else ())
    title = f"{learner} on {sources.describe(game, source)}, {rounds:,} rounds"
    if as_json:
        session.print_json(_as_json(run, rounds) | _by_decision(source, run))
    else:
        tables = game_tables.selfplay_tables(title, run, names)
        if isinstance(source, jr.GameTree):
            tables.insert(1, game_tables.behaviour_table(source, run, names))
        output.print_tables(*tables)
    if plot:
        from jaxregret.report.regret_figures import regret_figure

        output.save_plot(regret_figure(player_curves(title, run, names)), plot)
    if run.verdict is Verdict.VIOLATED:
        raise typer.Exit(output.VIOLATED)


def _as_json(run: "SelfPlayResult", rounds: int) -> dict[str, Any]:
    curves = {name: getattr(run, name) for name in ("regret", "swap_regret", "subsequence_regret")}
    others: tuple[str, ...] = (
        "cce_gap",
        "ce_gap",
        "joint",
        "last_strategies",
        "average_strategies",
        "verdict",
    )
    others += "nash_conv", "last_nash_conv", "average_payoffs", "last_payoffs"
    return (
        {"rounds": rounds}
        | {name: curve[..., -1, :] for name, curve in curves.items() if curve is not None}
        | {name: getattr(run, name) for name in others if getattr(run, name) is not None}
        | {"guarantees": list(map(_judgement, run.guarantees))}
    )


def _by_decision(source: Any, run: "SelfPlayResult") -> dict[str, Any]:
    """The strategies by information set or by edge, where the game has those."""
    game = source.select(0, 1) if isinstance(source, jr.Family) else source
    return {
        f"{prefix}{view}": getattr(game, view)(strategies)
        for view in ("behaviour", "flows")
        if hasattr(game, view)
        for prefix, strategies in (("", run.average_strategies), ("last_", run.last_strategies))
    }


def _judgement(judgement: "Judgement") -> dict[str, Any]:
    found = "players", "measure", "measured", "verdict", "reason"
    stated = "formula", "source", "hypotheses"
    return (
        {name: getattr(judgement, name) for name in found}
        | {name: getattr(judgement.guarantee, name, None) for name in stated}
        | {"bound": judgement.bound and output.finite_or_none(judgement.bound)}
    )
