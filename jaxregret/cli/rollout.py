"""`jaxregret rollout`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

import jaxregret as jr
from jaxregret.cli import options, output, pieces
from jaxregret.cli.session import Session, long_running

if TYPE_CHECKING:
    from jaxregret import RolloutResult


@long_running
def rollout(
    session: Session,
    player: Annotated[str, typer.Option(help=pieces.LEARNER_HELP)] = "max",
    adversary: Annotated[str, typer.Option(help=pieces.ADVERSARY_HELP)] = "comb",
    experts: options.Experts = 3,
    rounds: options.Rounds = 1000,
    rollouts: Annotated[
        int | None, options.count_option("How many independent games to play. Default: 10,000.")
    ] = None,
    precision: Annotated[
        float | None, typer.Option(help="Play until the standard error is at most this.")
    ] = None,
    seed: options.Seed = 0,
    eta: options.Eta = None,
    kappa: options.Kappa = None,
    depth: options.Depth = None,
    rho: options.Rho = None,
    alpha: options.Alpha = None,
    control_variate: Annotated[
        bool, typer.Option(help="Cut the mean's variance, without bias.")
    ] = True,
    sample_expert: Annotated[
        bool,
        typer.Option("--sample-expert", help="The literal game: follow one expert drawn from p."),
    ] = False,
    per_decade: options.PerDecade = None,
    plot: options.Plot = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Estimate a player's expected regret against an adversary, for losses in [-1, 1]."""
    from jaxregret.report.expert_tables import rollout_table
    from jaxregret.studies.curves import rollout_curves

    output.check_outputs(out, plot)
    (learner,) = pieces.make_learners(
        [player], eta=eta, kappa=kappa, depth=depth, rho=rho, alpha=alpha
    )
    opponent = pieces.make_adversary(adversary)
    if per_decade is None:
        per_decade = session.default_per_decade(plot, 0)
    run = session.run(
        jr.rollout, learner, opponent, experts, rounds, rollouts, seed, precision=precision,
        control_variate=control_variate, sample_expert=sample_expert, per_decade=per_decade,
    )  # fmt: skip

    session.save(out, run)
    title = f"{player} against {adversary}: {experts:,} experts, {rounds:,} rounds"
    if as_json:
        session.print_json(_as_json(run))
    else:
        output.print_tables(rollout_table(title, run))
    if plot:
        from jaxregret.report.regret_figures import regret_figure

        output.save_plot(regret_figure(rollout_curves(title, run, player, {})), plot)


def _as_json(run: "RolloutResult") -> dict[str, Any]:
    import numpy as np

    from jaxregret.studies.curves import QUANTILES

    final = run.regret[:, -1]
    return {
        "mean": run.mean,
        "stderr": run.stderr,
        "interval": run.interval(),
        "rollouts": len(final),
        "control_variate": run.control_variate,
        "deterministic": run.deterministic,
        "quantiles": dict(zip(QUANTILES, np.quantile(final, QUANTILES), strict=True)),
        "worst": final.max(),
    }
