"""`jaxregret export`."""

from pathlib import Path
from typing import Annotated

import typer

import jaxregret as jr
from jaxregret.cli import options, output

_OUT_HELP = "The CSV file to write. Without it, the tables are listed."


def export(
    result: Annotated[Path, typer.Argument(metavar="RESULT", help="An .npz file from --out.")],
    table: Annotated[
        str | None, typer.Option(metavar="NAME", help="One of its arrays. Default: the first.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help=_OUT_HELP)] = None,
    as_json: options.Json = False,
) -> None:
    """List what a saved result holds, or write one of its tables as tidy CSV."""
    if table and not out:
        raise ValueError("--table needs --out, the CSV file to write")
    output.check_file("--out", out, (".csv",))
    saved = jr.load_result(result)
    output.check_not_an_input(out, [result])
    if out:
        saved.to_csv(out, table)
    columns = {name: [*saved.axes[name], *arrays] for name, arrays in saved.tables.items()}
    if as_json:
        output.print_json({**saved.about, "tables": columns, "file": out and str(out)})
    elif not out:
        print(*(f"{name}: {', '.join(names)}" for name, names in columns.items()), sep="\n")
