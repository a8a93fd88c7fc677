"""What a check of one of the papers' claims finds."""

from dataclasses import dataclass

from jaxregret.core.verdicts import Bound, Verdict
from jaxregret.studies.curves import Curves


@dataclass(frozen=True)
class Trial:
    """How hard to try the claims."""

    rounds: int
    instances: int
    seed: int
    confidence: float
    """For each estimate, already corrected for the number of claims."""


@dataclass(frozen=True)
class Claim:
    """A statement, a measurement, and the bound that the statement puts on it, if any."""

    name: str
    statement: str
    method: str
    measured: float
    bound: Bound | None = None
    margin: float = 0.0
    """Half the width of the confidence interval, if the measurement is an estimate."""
    curves: Curves | None = None

    @property
    def verdict(self) -> Verdict:
        if self.bound is None:
            return Verdict.OBSERVED
        return self.bound.judge(self.measured - self.margin, self.measured + self.margin)
