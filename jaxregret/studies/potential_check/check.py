"""The `check` driver."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from jaxregret.core.checks import instance_of, real_array, whole_number
from jaxregret.core.progress import progress_bar
from jaxregret.core.simulation import checked_rounds
from jaxregret.experts import diffusion
from jaxregret.experts.adversaries import Adversary
from jaxregret.experts.balanced import HeatAdversary
from jaxregret.experts.bounds import RegretBound
from jaxregret.experts.heat_potential import HeatPotential
from jaxregret.experts.max_potential import MaxPotential
from jaxregret.experts.potentials import Potential, PotentialFunction, as_potential
from jaxregret.studies.potential_check import conditions, error_terms
from jaxregret.studies.potential_check.conditions import Condition, Excess
from jaxregret.studies.potential_check.error_terms import ErrorTerm
from jaxregret.studies.potential_check.moves import Moves
from jaxregret.studies.potential_check.probe import Probe
from jaxregret.studies.potential_check.search import TIME_GROUPS, Floats, Points, Search
from jaxregret.studies.potential_check.smoothness import find_jumps

MAX_CHECKED_EXPERTS = 256


@dataclass(frozen=True)
class Finding:
    """The worst point found for one condition."""

    name: str
    statement: str
    violated: bool
    excess: float
    """By how much the condition fails there. Below the tolerance, that is no violation."""
    x: Floats
    t: float
    q: Floats | None

    @property
    def verdict(self) -> str:
        return "counterexample" if self.violated else "none found"


@dataclass(frozen=True)
class CheckResult:
    """What a search found. It can refute a potential, and cannot prove one."""

    upper: bool
    findings: tuple[Finding, ...]
    leading: float
    """The potential at the start."""
    error_terms: tuple[ErrorTerm, ...]
    """One for each of the paper's results that applies: none, if there is a counterexample."""

    @property
    def counterexamples(self) -> tuple[Finding, ...]:
        return tuple(finding for finding in self.findings if finding.violated)

    @property
    def verdict(self) -> str:
        return "counterexample" if self.counterexamples else "none found"

    @property
    def bound(self) -> RegretBound | None:
        """An estimate of the best bound that the potential gives, if it gives any."""
        errors = [term.total() for term in self.error_terms]
        return RegretBound(self.leading, min(errors), self.upper) if errors else None


def check(
    potential: Potential | PotentialFunction,
    experts: int = 3,
    rounds: int = 1000,
    *,
    adversary: Adversary | None = None,
    start: Any = None,
    seed: int = 0,
    progress: bool = True,
) -> CheckResult:
    """Search for counterexamples to a potential's conditions, and estimate the bound that it gives.

    Args:
        potential: Any function of (x, t). A default kappa is the paper's for the side checked.
        experts: How many experts there are.
        rounds: The horizon T. The search covers -T <= t <= -1, and t = 0.
        adversary: With one, check a lower-bound potential for it. Without, an upper-bound one.
        start: The regret vector x at time -T. By default, 0.
        seed: Seeds the search.
        progress: Show a bar in a terminal or a notebook once the run has taken a second.

    >>> import jaxregret as jr
    >>> (worst,) = jr.check(jr.MaxPotential(kappa=1.9), experts=3).counterexamples
    >>> worst.name, abs(worst.x).round(3).tolist()
    ('4a', [0.0, 0.0, 0.0])
    """
    experts = whole_number("experts", experts, 2, MAX_CHECKED_EXPERTS)
    rounds, x = checked_rounds(rounds), _checked_start(start, experts)
    if adversary is not None:
        instance_of("adversary", adversary, Adversary, "MaxAdversary()")
    potential = _with_papers_kappa(as_potential(potential), adversary, experts)
    probe = Probe(potential, adversary, experts, rounds)
    search = probe.search(2 * rounds + float(np.ptp(x)), seed)
    leading = float(probe.value(x[None], np.array([-float(rounds)]))[0])

    moves = None if adversary is None else Moves(probe, search)
    listed = (
        conditions.lower_conditions(probe, moves) if moves else conditions.upper_conditions(probe)
    )
    findings, terms = [], []
    with np.errstate(all="ignore"), progress_bar("check", 2 * len(listed), progress) as show:
        for condition in listed:
            findings.append(_try_condition(condition, search, rounds))
            show(len(findings))
        findings += _try_smoothness(probe, search)
        show(len(findings))
        if not any(finding.violated for finding in findings):
            terms = _lower_terms(probe, search, moves) if moves else _upper_terms(probe, search)
    if probe.not_finite is not None:
        statement = "it and three derivatives can be evaluated (logsumexp avoids most overflows)"
        findings.append(Finding("finite", statement, True, np.inf, *probe.not_finite, None))
        terms = []
    return CheckResult(probe.upper, tuple(findings), leading, tuple(terms))


def _with_papers_kappa(
    potential: Potential, adversary: Adversary | None, experts: int
) -> Potential:
    """A potential's own default is its player's kappa, which is too large for a lower bound."""
    if adversary is None or getattr(potential, "kappa", 0) is not None:
        return potential
    if isinstance(potential, HeatPotential):
        heat = isinstance(adversary, HeatAdversary)
        kappa = (
            diffusion.heat_adversary_kappa(experts) if heat else diffusion.RANDOM_ADVERSARY_KAPPA
        )
        return potential.replace(kappa=kappa)
    if isinstance(potential, MaxPotential):
        return potential.replace(kappa=diffusion.MAX_ADVERSARY_KAPPA)
    return potential


def _checked_start(start: Any, experts: int) -> Floats:
    x = np.zeros(experts) if start is None else real_array("start", start).astype(np.float64)
    if x.shape != (experts,) or not np.all(abs(x) <= 1e12):
        raise ValueError(f"start must be {experts} numbers of size at most 1e12, got {start!r}")
    return x


def _try_condition(condition: Condition, search: Search, rounds: int) -> Finding:
    edges = np.geomspace(1, rounds, TIME_GROUPS + 1)
    points = search.climb(
        lambda points: condition.excess(points, False).score, edges[:-1], edges[1:]
    )
    excess = condition.excess(points, True)
    shown = points._replace(t=0 * edges[1:]) if condition.at_horizon else points
    return _worst(condition.name, condition.statement, shown, excess)


def _try_smoothness(probe: Probe, search: Search) -> list[Finding]:
    in_space, in_time = (
        find_jumps(probe, search, range(3)),
        find_jumps(probe, search, range(2), True),
    )
    return [
        _worst("smooth-in-x", "it and its first two derivatives in x have no jump", *in_space),
        _worst(
            "smooth-in-t",
            "it and its derivative in t have no jump",
            in_time[0],
            in_time[1]._replace(q=None),
        ),
    ]


def _worst(name: str, statement: str, points: Points, excess: Excess) -> Finding:
    scores = np.nan_to_num(excess.score, nan=-np.inf)
    at = int(scores.argmax())
    q = None if excess.q is None else excess.q[at]
    amount = float(excess.amount[at])
    return Finding(
        name, statement, bool(scores[at] > 0), amount, points.x[at], float(points.t[at]), q
    )


def _upper_terms(probe: Probe, search: Search) -> list[ErrorTerm]:
    times = error_terms.time_grid(probe.rounds)
    rise = error_terms.last_round_rise(probe, search)
    in_time = error_terms.time_curvature(probe, search, times, -1) / 2
    third = error_terms.space_derivative(probe, search, times, 3, -1) / 6
    terms = [ErrorTerm("Theorem 4.1", rise, times, in_time, third)]
    if error_terms.is_linear_in_time(probe, search):
        terms.append(ErrorTerm("Proposition 4.2", 0.0, times, 0 * times, 0 * times))
    return terms


def _lower_terms(probe: Probe, search: Search, moves: Moves) -> list[ErrorTerm]:
    times = error_terms.time_grid(probe.rounds)
    fall = error_terms.last_round_fall(probe, search, moves)
    in_time = error_terms.time_curvature(probe, search, times, 1) / 2
    third = error_terms.space_derivative(probe, search, times, 3, 1) / 6
    terms = [ErrorTerm("Theorem 3.1", fall, times, in_time, third)]
    if moves.symmetric and find_jumps(probe, search, range(3, 4))[1].score.max() <= 0:
        fourth = error_terms.space_derivative(probe, search, times, 4, -1) / 24
        if np.isfinite(fourth).all():
            terms.append(ErrorTerm("Proposition 3.2", fall, times, in_time, fourth))
    return terms
