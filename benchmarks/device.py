"""Throughput against batch size, and a horizon study, on whatever device JAX finds.

python benchmarks/device.py [--out DIR] [--rounds T]    (about five minutes on two cores)

It writes device.png, horizon.png and device.json, each with the hardware's name. Answers that
disagree with plain.py's are an error.
"""

import argparse
import functools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from timing import ETA, LEARNERS, check_agreement, machine, random_payoffs, seconds, selfplay_run
from yardsticks import plain

import jaxregret as jr
from jaxregret.report.game_figures import horizon_figure

BATCHES = [4**power for power in range(11)]
HORIZON_GAMES = 4096
# Each timing lasts at least this long, so that the rounds outweigh the cost of a call.
LEAST_SECONDS = 0.5


def rate(make_run: Callable[[int], Callable[[], Any]], games: int) -> float:
    """Game-rounds a second, warm, at a horizon that is long enough to time."""
    rounds = 2
    while True:
        (run := make_run(rounds))()
        if (taken := seconds(run)) > LEAST_SECONDS:
            return games * rounds / min(taken, seconds(run))
        rounds *= int(np.clip(2 * LEAST_SECONDS / taken, 2, 1000))


def throughput(name: str, games: int) -> dict[str, float]:
    """In two-player, three-action games."""
    payoffs, learner = random_payoffs(games, 2, 3), LEARNERS[name](ETA)
    check_agreement(
        np.asarray(plain.selfplay(name, ETA, 20)(payoffs[:256])),
        selfplay_run(learner, payoffs, 20, per_decade=0)()[:256],
    )
    rates = {}
    for dtype in "float64", "float32":
        ours = functools.partial(selfplay_run, learner, payoffs, per_decade=0, dtype=dtype)
        rates[dtype] = rate(ours, games)
        with jax.enable_x64(dtype == "float64"):
            theirs = functools.partial(plain_run, name, jax.device_put(payoffs))
            rates[f"plain {dtype}"] = rate(theirs, games)
    return rates


def plain_run(name: str, payoffs: jax.Array, rounds: int) -> Callable[[], Any]:
    return functools.partial(plain.selfplay(name, ETA, rounds), payoffs)


def throughput_figure(rates: dict[str, list[dict[str, float]]]) -> Figure:
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    panels = figure.subplots(1, len(rates), sharey=True)
    for axes, (name, rows) in zip(panels, rates.items(), strict=True):
        for label in rows[0]:
            colour, line = "C1" if "plain" in label else "C0", "o-" if "64" in label else "o:"
            shown = (
                label.replace("plain", "plain JAX,") if "plain" in label else f"jaxregret, {label}"
            )
            axes.loglog(BATCHES, [row[label] for row in rows], line, c=colour, ms=3, label=shown)
        axes.set(title=f"{name}, 2 players with 3 actions", xlabel="games in the batch")
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.yaxis.set_major_formatter(EngFormatter())
        axes.grid(alpha=0.3)
    panels[0].set_ylabel("game-rounds a second")
    panels[-1].legend()
    figure.suptitle(machine(), fontsize="small")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description="Time this device, and draw the figures.")
    parser.add_argument("--out", type=Path, default=Path("jaxregret-report"))
    parser.add_argument("--rounds", type=float, help="Default: 1e7, or 1e5 on a CPU.")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    jax.config.update("jax_enable_x64", True)
    print(machine())

    rates: dict[str, list[dict[str, float]]] = {name: [] for name in LEARNERS}
    for name, rows in rates.items():
        for games in BATCHES:
            rows.append(throughput(name, games))
            shown = (f"{label} {value / 1e6:8.2f}" for label, value in rows[-1].items())
            print(f"{name:17}{games:10,} games, millions a second:", *shown, sep="  ", flush=True)
    throughput_figure(rates).savefig(options.out / "device.png", dpi=120)

    rounds = int(options.rounds or (1e5 if jax.default_backend() == "cpu" else 1e7))
    study = functools.cache(
        lambda rounds: jr.horizon(jr.Family("uniform", HORIZON_GAMES), jr.Echo(ETA), rounds=rounds)
    )
    study(10)
    taken, (row,) = seconds(lambda: study(rounds)), study(rounds).rows
    title = f"{HORIZON_GAMES:,} games in {taken:.1f} s ({machine()})"
    horizon_figure(title, study(rounds)).savefig(options.out / "horizon.png", dpi=120)
    found = {"rounds": rounds, "seconds": taken, "exponent": row.exponent, "trend": row.trend}
    print(f"horizon: {found}, {taken / rounds * 1e6:.1f} microseconds a round")
    figures = {"machine": machine(), "batches": BATCHES, "rates": rates, "horizon": found}
    (options.out / "device.json").write_text(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
