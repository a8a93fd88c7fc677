"""`jaxregret rollout`."""

from typing import Annotated

import typer

import jaxregret as jr
from jaxregret.cli import options, output
from jaxregret.cli.cache import use_compilation_cache


def rollout(
    player: Annotated[str, typer.Option(help=f"One of {', '.join(options.LEARNERS)}.")] = "max",
    adversary: Annotated[
        str, typer.Option(help=f"One of {', '.join(options.ADVERSARIES)}.")
    ] = "comb",
    experts: Annotated[int, options.count_option("How many experts there are.")] = 3,
    rounds: options.Rounds = 1000,
    rollouts: Annotated[int, options.count_option("How many independent games to play.")] = 10_000,
    seed: options.Seed = 0,
    eta: options.Eta = None,
    kappa: options.Kappa = None,
    depth: options.Depth = None,
    rho: options.Rho = None,
    control_variate: Annotated[
        bool, typer.Option(help="Cut the mean's variance, without bias.")
    ] = True,
    plot: options.Plot = None,
    as_json: options.Json = False,
) -> None:
    """Estimate a player's expected regret against an adversary, for losses in [-1, 1]."""
    from jaxregret.core.checks import named
    from jaxregret.report.tables import rollout_table
    from jaxregret.studies.curves import rollout_curves

    output.check_plot(plot)
    (learner,) = options.make_learners([player], eta=eta, kappa=kappa, depth=depth, rho=rho)
    opponent = named("adversary", adversary, options.ADVERSARIES)()
    use_compilation_cache()
    run = jr.rollout(
        learner, opponent, experts, rounds, rollouts, seed,
        control_variate=control_variate, per_decade=10 if plot else 0,
    )  # fmt: skip

    size = f"{experts:,} experts, {rounds:,} rounds, {rollouts:,} rollouts"
    title = f"{player} against {adversary}: {size}"
    if as_json:
        estimate = {"mean": run.mean, "stderr": run.stderr, "interval": run.interval()}
        output.print_json(
            estimate | {"worst": run.regret[:, -1].max(), "control_variate": run.control_variate}
        )
    else:
        output.print_tables(rollout_table(title, run))
    if plot:
        output.save_plot(rollout_curves(title, run, player, {}), plot)
