"""Every other learner that has a root to find, beside plain bisection, for 2,000 rounds.

python benchmarks/learners.py [LEARNER ...]    (about five minutes)

The exit status is 1 if the floor is missed. Answers that disagree are an error.
"""

import collections
import sys

import jax
from timing import ETA, QUIET, check_agreement, machine, race, random_payoffs
from yardsticks import plain_learners

import jaxregret as jr

ROUNDS, FLOOR = 2000, 20
# Fewer where the plain version is slowest. That counts against ours, which pays for each call.
GAMES = collections.defaultdict(lambda: 1024, dict.fromkeys(["hood", "dlrc-omwu", "bm-oftrl"], 256))
LEARNERS = {
    "hood": jr.Hood(ETA),
    "lrl-oftrl": jr.LrlOftrl(ETA),
    "dlrc-omwu": jr.DlrcOmwu(ETA),
    "cautious-optimism": jr.CautiousOptimism(ETA),
    "bm-oftrl": jr.BmOftrl(ETA),
    "normalhedge": jr.NormalHedge(),
}


def speed_up(name: str, players: int, actions: int) -> float:
    """Print one row."""
    payoffs = random_payoffs(GAMES[name], players, actions)
    yardstick, on_device = plain_learners.selfplay(name, ETA, ROUNDS), jax.device_put(payoffs)
    games = jr.NormalForm.batch(payoffs, (0, 1))
    runs = [
        lambda: jr.selfplay(games, LEARNERS[name], ROUNDS, engine=QUIET).regret[:, -1],
        lambda: yardstick(on_device),
    ]
    (ours, plain), answers = race(runs, 2)
    check_agreement(*answers)
    print(
        f"{name:18} {players} x {actions:2}: {GAMES[name] * ROUNDS / ours / 1e6:5.1f} million"
        f" rounds a second, {plain / ours:5.1f} x plain (floor {FLOOR})",
        flush=True,
    )
    return plain / ours


def main() -> None:
    jax.config.update("jax_enable_x64", True)
    print(machine())
    names = sys.argv[1:] or LEARNERS
    ratios = [speed_up(name, *shape) for name in names for shape in ((2, 10), (3, 5))]
    sys.exit(min(ratios) < FLOOR)


if __name__ == "__main__":
    main()
