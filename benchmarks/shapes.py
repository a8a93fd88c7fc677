"""Jobs that nothing was tuned for, as ratios to plain.py, and the time that compiling adds.

python benchmarks/shapes.py
"""

from collections.abc import Callable
from typing import Any

import jax
from timing import LEARNERS, machine, race, random_payoffs, rollout_pair, seconds, selfplay_pair

# Games, players, actions, rounds.
SELFPLAY = [
    (1, 2, 3, 100_000),
    (4, 2, 3, 20_000),
    (777, 2, 4, 500),
    (10**6, 2, 2, 10),
    (300, 4, 4, 300),
    (100, 6, 3, 200),
    (256, 2, 50, 200),
    (1, 2, 1000, 200),
]
# Experts, rollouts, rounds.
ROLLOUTS = [(2, 4096, 500), (20, 1024, 200), (100, 256, 100), (1000, 128, 50)]


def compare(runs: list[Callable[[], Any]]) -> str:
    """The warm ratio, and the seconds that each side's first call takes beyond a warm one."""
    jax.clear_caches()
    first, plain_first = map(seconds, runs)
    (ours, plain), _ = race(runs, repeats=2)
    return (
        f"{plain / ours:6.1f}x, compiling {first - ours:.1f} s (plain {plain_first - plain:4.1f} s)"
    )


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    print(machine())
    for games, players, actions, rounds in SELFPLAY:
        payoffs = random_payoffs(games, players, actions)
        for name in LEARNERS:
            job = f"{name}, {games:,} of {players} x {actions}, {rounds:,} rounds"
            print(f"{job:52}", compare(selfplay_pair(name, payoffs, rounds)), flush=True)
    for experts, rollouts, rounds in ROLLOUTS:
        job = f"{rollouts:,} rollouts, {experts:,} experts, {rounds} rounds"
        print(f"{job:52}", compare(rollout_pair(experts, rollouts, rounds)), flush=True)


if __name__ == "__main__":
    main()
