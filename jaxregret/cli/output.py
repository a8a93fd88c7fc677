"""Where a command's results go."""

import itertools
import json
import math
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.figure import Figure
    from rich.console import RenderableType

VIOLATED = 1


def leads() -> bool:
    """Whether this is the one process that prints and writes."""
    from jaxregret.core import cluster

    return cluster.rank() == 0


def check_writable(path: Path) -> None:
    """Refuse a place that cannot be written to, before any long work."""
    if not leads():
        return
    if not path.parent.is_dir():
        raise ValueError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise ValueError(f"cannot write {path}: it is a folder, or permission is denied")


def check_not_an_input(path: Path | None, inputs: Iterable[str | Path]) -> None:
    """Refuse to overwrite a file that the command reads."""
    if path and path.is_file() and any(map(path.samefile, inputs)):
        raise ValueError(f"cannot write {path}: it is an input")


def check_file(option: str, path: Path | None, suffixes: Sequence[str]) -> None:
    """Refuse a file that could not be saved."""
    if path is not None:
        if path.suffix.lower() not in suffixes:
            raise ValueError(f"{option} {path}: the file's name must end in {', '.join(suffixes)}")
        check_writable(path)


def check_outputs(out: Path | None, plot: Path | None = None) -> None:
    """Refuse a result or a figure that could not be saved."""
    check_file("--out", out, (".npz", ".csv"))
    check_file("--plot", plot, (".png", ".svg", ".pdf"))


def make_folder(folder: Path, file: str) -> None:
    """Make it if need be, and refuse one in which that file could not be saved."""
    if leads():
        folder.mkdir(parents=True, exist_ok=True)
    check_writable(folder / file)


def free_names(folder: Path, stem: str, suffix: str) -> Iterator[Path]:
    """Those of stem-1, stem-2, ... that would overwrite nothing."""
    names = (folder / f"{stem}-{number}{suffix}" for number in itertools.count(1))
    return (name for name in names if not (name.exists() or name.is_symlink()))


def save_plot(figure: "Figure", path: Path) -> None:
    """Write the figure, in the format that the suffix names."""
    figure.savefig(path, dpi=150)


def finite_or_none(value: float) -> float | None:
    """JSON has no NaN or infinity."""
    return value if math.isfinite(value) else None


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
