"""Where a command's results go."""

import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rich.console import RenderableType

    from jaxregret.studies.curves import Curves


def check_writable(path: Path) -> None:
    """Refuse a place that cannot be written to, before the work whose result would go there."""
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ValueError(f"cannot write {path}: it is a folder, or permission is denied")


def check_plot(path: Path | None) -> None:
    """Refuse a figure that could not be saved."""
    if path is not None:
        from jaxregret.report.figures import FORMATS

        if path.suffix.lower() not in FORMATS:
            raise ValueError(f"--plot {path}: the file's name must end in {', '.join(FORMATS)}")
        check_writable(path)


def save_plot(curves: "Curves", path: Path) -> None:
    """Matplotlib is slow to import, so only a command that draws pays for it."""
    from jaxregret.report.figures import save_figure

    save_figure(curves, path)


def print_json(result: dict[str, Any]) -> None:
    """Print one JSON object, with arrays as lists."""
    print(json.dumps(result, default=lambda array: array.tolist(), allow_nan=False))


def print_tables(*tables: "RenderableType") -> None:
    """Print tables, a line apart. In a pipe or a file, rows are not wrapped."""
    from rich.console import Console

    console = Console(highlight=False, width=None if sys.stdout.isatty() else 200)
    for index, table in enumerate(tables):
        console.line(index > 0)
        console.print(table)
