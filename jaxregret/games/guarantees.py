"""What is proved about self-play, for payoffs in [0, 1]."""

import math
from collections.abc import Sequence

from jaxregret.core.verdicts import Bound
from jaxregret.learners.sqrt_entropy import entropy_variance_bound


def hedge_bound(actions: int, eta: float, rounds: int) -> Bound:
    """On one Hedge player's regret, whatever the others do."""
    return Bound(math.log(actions) / eta + eta * rounds / 8, extreme=rounds)


def echo_proven_eta(actions: Sequence[int]) -> float:
    """The learning rate of Theorem 3.3: 2^-94 / (N^20 Xi_max)."""
    xi = 1e4 * (1 + entropy_variance_bound(math.log(max(actions))))
    return 2.0**-94 / (len(actions) ** 20 * xi)


def echo_bound(actions: Sequence[int], eta: float, rounds: int) -> Bound:
    """Theorem 3.3, on the sum of the positive regrets when all play the paper's ECHO-OFTRL."""
    players, proven, unmet = len(actions), echo_proven_eta(actions), ""
    if players < 2 or min(actions) < 2:
        unmet = "it needs at least 2 players, with at least 2 actions each"
    elif not math.isclose(eta, proven):
        unmet = f"it needs eta = {proven:.3g}"
    value = 2.0**112 * players**21 * (1 + math.log(max(actions) + 1)) ** 4
    return Bound(value, extreme=players * rounds, unmet_hypothesis=unmet)
