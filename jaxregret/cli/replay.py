"""`jaxregret replay`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import jaxregret as jr
from jaxregret.cli import options, output, pieces
from jaxregret.cli.session import Session, long_running

if TYPE_CHECKING:
    from jaxregret import ReplayResult

_JSON_ROWS = 2000


@long_running
def replay(
    session: Session,
    table: Annotated[
        Path, typer.Argument(metavar="TABLE", help="CSV or .npy, a row for each round.")
    ],
    learner: Annotated[str, typer.Option(help=pieces.LEARNER_HELP)] = "adahedge",
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="What the other columns forecast.")
    ] = None,
    loss: Annotated[
        str | None, typer.Option(help="For forecasts: squared (the default) or absolute.")
    ] = None,
    columns: Annotated[
        str | None, typer.Option(help="The experts, by name or number, with commas.")
    ] = None,
    loss_range: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="Set defaults by this, not by the table's range."),
    ] = None,
    header: Annotated[
        bool | None, typer.Option(help="Whether the file has one. Default: its cells decide.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar=".|,", help="The decimal mark. Default: its cells decide.")
    ] = None,
    eta: options.Eta = None,
    kappa: options.Kappa = None,
    depth: options.Depth = None,
    rho: options.Rho = None,
    alpha: options.Alpha = None,
    weights: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save each round's regret and weights as CSV."),
    ] = None,
    plot: options.Plot = None,
    out: options.Out = None,
    as_json: options.Json = False,
) -> None:
    """Run a learner on your own table of losses, or of forecasts with --target."""
    from jaxregret.io.export import write_csv
    from jaxregret.report.expert_tables import replay_tables

    output.check_outputs(out, plot)
    if weights:
        output.check_writable(weights)
    (player,) = pieces.make_learners(
        [learner], eta=eta, kappa=kappa, depth=depth, rho=rho, alpha=alpha
    )
    data = jr.load_table(
        table, target=target, loss=loss, columns=columns, header=header, decimal=decimal
    )
    run = session.run(jr.replay, data, player, loss_range=loss_range)

    session.save(out, run)
    title = f"{learner} on {table.name}: {len(data.losses):,} rounds, {len(data.experts):,} experts"
    if as_json:
        session.print_json(_as_json(run))
    else:
        output.print_tables(*replay_tables(title, run))
    if weights:
        rows = enumerate(zip(run.regret_curve.tolist(), run.weights, strict=True), 1)
        cells = ([number, regret, *played.tolist()] for number, (regret, played) in rows)
        write_csv(weights, ["round", "regret", *data.experts], cells)
    if plot:
        from jaxregret.report.expert_figures import replay_figure

        output.save_plot(replay_figure(title, run), plot)


def _as_json(run: "ReplayResult") -> dict[str, Any]:
    import numpy as np

    rows = (
        np.linspace(0, len(run.weights) - 1, min(len(run.weights), _JSON_ROWS)).round().astype(int)
    )
    totals = "regret", "loss", "forecast_loss", "best_expert", "expert_losses", "next_weights"
    return {name: getattr(run, name) for name in totals} | {
        "regret_of": "the weighted mean of the experts' losses",
        "experts": run.table.experts,
        "left_out": run.table.left_out,
        "skipped_rows": run.table.skipped_rows,
        "loss_range": run.loss_range and run.loss_range._asdict(),
        "rounds": rows + 1,
        "weights": run.weights[rows],
    }
