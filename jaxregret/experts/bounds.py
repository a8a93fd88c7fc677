"""Regret bounds of Kobzar, Kohn and Wang (2020), for losses in [-1, 1]."""

import math
from typing import NamedTuple

from jaxregret.core.verdicts import Bound
from jaxregret.experts.potentials import max_player_kappa

# The largest third derivative of the one-dimensional profile f.
_STEEPEST = math.sqrt(2 / (math.e * math.pi))


class RegretBound(NamedTuple):
    """A leading term and an explicit error term, which widens it."""

    leading: float
    error: float
    upper: bool

    def at(self, rounds: int) -> Bound:
        """Regret never exceeds 2T, and against a balanced adversary its mean is never negative."""
        if self.upper:
            return Bound(self.leading + self.error, extreme=2 * rounds)
        return Bound(self.leading - self.error, extreme=0, upper=False)


def exp_upper(experts: int, rounds: int) -> RegretBound:
    """Example 4.3: the exponential weights player, against any losses."""
    return RegretBound(math.sqrt(2 * rounds * math.log(experts)), 0.0, upper=True)


def max_lower(experts: int, rounds: int) -> RegretBound:
    """Example 6.1 with Appendix M.1: any player's expected regret against the max adversary."""
    kappa = 2.0
    scale = _scale(experts, kappa)
    third = 4 / kappa * (experts - 1) ** 2 / experts * _STEEPEST
    error = 2 + 2 * scale + _taylor_error(scale / 2, third, rounds)
    return RegretBound(2 * scale * math.sqrt(rounds), error, upper=False)


def max_upper(experts: int, rounds: int) -> RegretBound:
    """Example 6.1 with Appendix M.2, corrected: the max player, against any losses.

    The paper has the wrong sign of psi_tt, so K2 is too small, and its K3 fails for two experts.
    """
    kappa = max_player_kappa(experts)
    scale = _scale(experts, kappa)
    third = _STEEPEST / (2 * kappa) * sum(8 * level**2 / (level + 1) for level in range(1, experts))
    return RegretBound(
        2 * scale * math.sqrt(rounds), 2 + _taylor_error(scale / 2, third, rounds), upper=True
    )


def _scale(experts: int, kappa: float) -> float:
    return (experts - 1) / experts * math.sqrt(kappa / math.pi)


def _taylor_error(second: float, third: float, rounds: int) -> float:
    """The sum over all rounds but the last of K2 / (2 t^1.5) + K3 / (6 t), bounded by integrals."""
    if rounds == 1:
        return 0.0
    return second / 2 * (3 - 2 / math.sqrt(rounds - 1)) + third / 6 * (1 + math.log(rounds - 1))
