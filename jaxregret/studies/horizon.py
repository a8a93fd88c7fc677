"""The `horizon` driver: does regret stop growing, for which learners, and at which rates?"""

import collections
import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from jaxregret.core.checks import instance_of, positive_number, whole_number
from jaxregret.core.engine import Engine
from jaxregret.core.plan import Job, log_spaced
from jaxregret.core.simulation import MAX_ROUNDS
from jaxregret.experts.player import PotentialPlayer
from jaxregret.games.lineup import contexts_of
from jaxregret.games.protocol import GameSource
from jaxregret.games.selfplay import selfplay_job, summed_positive
from jaxregret.games.sweep import swept
from jaxregret.learners.introspection import reads
from jaxregret.learners.protocol import Learner
from jaxregret.learners.rates import RatedLearner
from jaxregret.learners.strategy_sets import Simplex
from jaxregret.studies.growth import Floats, Growth, Trend, measure_growth

Eta = float | str | None

_PER_DECADE = 10
# A learner that is tuned to its horizon needs a run of its own for each.
_RERUNS_PER_DECADE = 2


@dataclass(frozen=True)
class HorizonResult:
    """A row for each learner and rate, in the order given."""

    rows: tuple[Growth, ...]

    def largest_eta(self, learner: str, trends: Sequence[Trend] = (Trend.FLAT,)) -> float | None:
        """The largest rate tried at which the learner's regret has one of those trends."""
        if learner not in (names := dict.fromkeys(row.learner for row in self.rows)):
            raise ValueError(f"there is no learner {learner!r}: choose from {', '.join(names)}")
        rows = (row for row in self.rows if row.learner == learner and row.trend in trends)
        return max((row.eta for row in rows if isinstance(row.eta, float)), default=None)


def horizon(
    games: GameSource,
    learners: Learner | Sequence[Learner] | Mapping[str, Learner],
    etas: Eta | Sequence[Eta] = None,
    rounds: int = 100_000,
    *,
    engine: Engine = Engine(),
) -> HorizonResult:
    """Measure how the summed positive regret grows with T, for each learner at each rate.

    A learner's rates run as one batch. One whose parameters depend on the horizon is run afresh for
    each T that is reported.

    Args:
        games: A batch or a family. One game will do, but gives no interval.
        learners: Each plays against itself. A mapping gives them names.
        etas: Numbers, "theory", or None for the learner's own. One that has no rate, or a
            schedule, gets a single row.
        rounds: The last horizon, at least 10.
        engine: Tiling, threads and the progress bar.

    >>> import jaxregret as jr
    >>> result = jr.horizon(jr.Family("zero-sum", 64), jr.Echo(), ["theory", 1], rounds=100_000)
    >>> [str(row.trend) for row in result.rows]
    ['not moved', 'flat']
    """
    instance_of("games", games, GameSource, 'Family("uniform")')
    instance_of("engine", engine, Engine, "Engine()")
    rounds, rates = whole_number("rounds", rounds, 10, MAX_ROUNDS), _checked_rates(etas)
    studies = [
        (name, batch)
        for name, learner in _by_name(learners).items()
        for batch in _batches(learner, rates)
    ]
    for _, batch in studies:
        selfplay_job(games, batch.learner, rounds)
    rows = [row for name, batch in studies for row in _study(name, batch, games, rounds, engine)]
    names = list(dict.fromkeys(row.learner for row in rows))
    order = {eta: index for index, eta in enumerate(rates)}
    rows.sort(key=lambda row: (names.index(row.learner), order.get(row.eta, 0)))
    return HorizonResult(tuple(rows))


@dataclass(frozen=True)
class _Batch:
    """A learner at one rate, or at eta = 1 with several to multiply that by."""

    learner: Learner
    etas: Sequence[Eta]
    swept: bool = False


def _batches(learner: Learner, rates: Sequence[Eta]) -> Iterator[_Batch]:
    if not _has_eta(learner):
        yield _Batch(learner, [None])
        return
    numbers = [eta for eta in rates if isinstance(eta, float)]
    together = numbers if isinstance(learner, RatedLearner) and len(numbers) > 1 else []
    if together:
        yield _Batch(_with_eta(learner, eta=1.0), together, swept=True)
    for eta in rates:
        if eta not in together:
            yield _Batch(learner if eta is None else _with_eta(learner, eta=eta), [eta])


def _has_eta(piece: Any) -> bool:
    if getattr(piece, "schedule", None):
        return False
    own = any(field.init and field.name == "eta" for field in dataclasses.fields(piece))
    return own or (isinstance(piece, PotentialPlayer) and _has_eta(piece.potential))


def _with_eta(piece: Any, eta: Eta) -> Any:
    if isinstance(piece, PotentialPlayer):
        # The exponential potential's default is its proven rate.
        return PotentialPlayer(_with_eta(piece.potential, None if eta == "theory" else eta))
    return dataclasses.replace(piece, eta=eta)


def _study(
    name: str, batch: _Batch, games: GameSource, rounds: int, engine: Engine
) -> Iterator[Growth]:
    def job(horizon: int, per_decade: int = 0) -> Job:
        plain = selfplay_job(games, batch.learner, horizon, per_decade=per_decade)
        gains: Any = batch.etas
        return dataclasses.replace(swept(plain, gains) if batch.swept else plain, name=name)

    contexts = contexts_of(games.strategy_sets, np.int64(rounds), np.float64)
    if reads(batch.learner, contexts[0], "horizon"):
        marks = _rerun_marks(rounds)
        runs = [engine.run(job(int(mark))) for mark in marks]
    else:
        marks = log_spaced(rounds, _PER_DECADE)
        runs = [engine.run(job(1)), engine.run(job(rounds, _PER_DECADE))]
    curves = [summed_positive(record.regret, summary.units) for record, summary in runs]
    regret = np.hstack(curves)[:, -len(marks) :]
    simplices = all(isinstance(one, Simplex) for one in games.strategy_sets)
    moved = _distance(runs[0][1].last, runs[-1][1].last, simplices)
    parts = (np.split(array, len(batch.etas)) for array in (regret, moved))
    for eta, *measured in zip(batch.etas, *parts, strict=True):
        yield measure_growth(name, eta, marks, *measured)


def _rerun_marks(rounds: int) -> NDArray[np.int64]:
    steps = np.arange(_RERUNS_PER_DECADE * len(str(rounds)) + 1)
    return np.unique(np.maximum(rounds / 10 ** (steps / _RERUNS_PER_DECADE), 1).astype(np.int64))


def _distance(first: Sequence[Floats], last: Sequence[Floats], simplices: bool) -> Floats:
    """The furthest that any player has moved. Each cohort's strategies are [B, m, players].

    A sum over a tree's choices would grow with the tree, so there the largest change counts.
    """
    changes = (abs(end - start) for start, end in zip(first, last, strict=True))
    moves = [(one.sum(1) / 2 if simplices else one.max(1)).max(1) for one in changes]
    furthest: Floats = np.max(moves, 0)
    return furthest


def _checked_rates(etas: Any) -> list[Eta]:
    listed = [etas] if etas is None or np.ndim(etas) == 0 else list(etas)
    if not listed:
        raise ValueError("etas must list at least one rate")
    checked = (
        eta
        if eta is None or (isinstance(eta, str) and eta == "theory")
        else positive_number("eta", eta)
        for eta in listed
    )
    return list(dict.fromkeys(checked))


def _by_name(learners: Any) -> dict[str, Learner]:
    listed = list(learners) if isinstance(learners, list | tuple) else [learners]
    listed = list(learners.values()) if isinstance(learners, Mapping) else listed
    if not listed:
        raise ValueError("learners must list at least one learner")
    for learner in listed:
        instance_of("a learner", learner, Learner, "Echo()")
    if isinstance(learners, Mapping):
        return dict(zip(map(str, learners), listed, strict=True))
    kinds = [re.sub(r"(?<!^)(?=[A-Z])", "-", type(one).__name__).lower() for one in listed]
    counts = collections.Counter(kinds)
    return {
        kind if counts[kind] == 1 else repr(one): one
        for kind, one in zip(kinds, listed, strict=True)
    }
