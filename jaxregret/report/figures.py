"""Figures of regret curves. They use no global Matplotlib state, and need no screen."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from jaxregret.report.text import printable
from jaxregret.studies.curves import Band, Curves

FORMATS = (".png", ".svg", ".pdf")
# Okabe and Ito's palette, which colour-blind readers can tell apart.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
_KEY = "Line: median. Bands: 25-75% and 5-95%. Dotted: worst."


def regret_figure(curves: Curves) -> Figure:
    """Regret against the rounds, with quantile bands where there are many instances."""
    figure = Figure(figsize=(7.5, 4.4), layout="constrained")
    axes = figure.add_subplot()
    for index, band in enumerate(curves.bands):
        _draw(axes, curves, band, _COLOURS[index % len(_COLOURS)])
    handles = [line for line in axes.get_lines() if line.get_linestyle() == "-"]
    for value in curves.bounds.values():
        handles.append(axes.axhline(value, color="black", linestyle="--", linewidth=1))

    axes.set_xscale("log")
    _scale_regret(axes, curves)
    axes.set_ylabel(curves.quantity)
    banded = any(band.instances > 1 for band in curves.bands)
    axes.set_xlabel(f"round\n{_KEY}" if banded else "round")
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    # Titles and labels come from users' files, where "$" is not mathematics.
    axes.set_title(printable(curves.title, 90), fontsize=10, parse_math=False)
    labels = [*(band.label for band in curves.bands), *curves.bounds]
    for text in axes.legend(handles, labels, frameon=False).get_texts():
        text.set_parse_math(False)
    return figure


def _draw(axes: Axes, curves: Curves, band: Band, colour: str) -> None:
    low, lower, median, upper, high, worst = band.quantiles
    axes.plot(curves.rounds, median, color=colour, marker="o" if len(median) == 1 else "")
    if band.instances > 1:
        for bottom, top in (low, high), (lower, upper):
            axes.fill_between(curves.rounds, bottom, top, color=colour, alpha=0.16, linewidth=0)
        axes.plot(curves.rounds, worst, color=colour, linestyle=":")


def _scale_regret(axes: Axes, curves: Curves) -> None:
    """Go logarithmic, on both sides of 0, when the extremes would flatten the typical curve."""
    typical = min(float(np.abs(band.quantiles[2]).max()) for band in curves.bands)
    extreme = max(float(np.abs(band.quantiles).max()) for band in curves.bands)
    if extreme > 10 * typical > 0:
        axes.set_yscale("symlog", linthresh=10 ** np.floor(np.log10(typical)))
        axes.set_ylim(bottom=min(0, *(1.1 * band.quantiles.min() for band in curves.bands)))


def save_figure(curves: Curves, path: Path) -> None:
    """Write the figure, in the format that the suffix names."""
    regret_figure(curves).savefig(path, dpi=150)
