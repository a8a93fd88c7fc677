"""The self-play driver."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.typing import ArrayLike, DTypeLike
from numpy.typing import NDArray

from jaxregret.core.checks import instance_of
from jaxregret.core.engine import Engine
from jaxregret.core.plan import Job, log_spaced
from jaxregret.core.precision import checked_dtype, with_dtype
from jaxregret.core.pytree import Module, static
from jaxregret.core.simulation import checked_rounds
from jaxregret.games.dynamics import Lineup, SelfPlay, by_player
from jaxregret.games.protocol import Game, GameSource
from jaxregret.learners.echo import Echo
from jaxregret.learners.protocol import Learner


@dataclass(frozen=True)
class SelfPlayResult:
    """What happened in self-play. For a batch, all but `rounds` gain a first axis of games."""

    rounds: NDArray[np.int64]
    """[K]: the recorded rounds, log-spaced. The last is the horizon."""
    regret: NDArray[np.float64]
    """[K, N]: each player's external regret, signed and in the game's units."""
    swap_regret: NDArray[np.float64] | None
    """[K, N], if it was asked for."""
    last_strategies: tuple[NDArray[np.floating[Any]], ...]
    """What each player played in the last round: one [m_i] array each."""
    average_strategies: tuple[NDArray[np.float64], ...]

    @property
    def cce_gap(self) -> NDArray[np.float64]:
        """The most that a player would gain per round by leaving the joint play for one action.

        It is 0 exactly when the whole run's joint play is a coarse correlated equilibrium.
        """
        gap: NDArray[np.float64] = np.maximum(self.regret[..., -1, :].max(-1), 0) / self.rounds[-1]
        return gap


class _Setup(Module):
    lineup: Lineup
    horizon: ArrayLike
    swap: bool = static()
    dtype: DTypeLike = static()

    def __call__(self, games: Game) -> SelfPlay:
        return SelfPlay.of(games, self.lineup, self.horizon, self.swap, self.dtype)


def selfplay_job(
    game: GameSource,
    learner: Learner | Sequence[Learner],
    rounds: int,
    *,
    swap: bool = False,
    per_decade: int = 10,
    dtype: DTypeLike = np.float64,
) -> Job:
    """Check `selfplay`'s arguments, and describe its work to the engine."""
    instance_of("game", game, GameSource, "NormalForm(payoffs)")
    rounds, dtype = checked_rounds(rounds), checked_dtype(dtype)
    setup = _Setup(with_dtype(Lineup.of(learner), dtype), np.int64(rounds), bool(swap), dtype)
    marks = log_spaced(rounds, per_decade)
    return Job("self-play", setup, game.select, game.count or 1, marks, single=game.count is None)


def selfplay(
    game: GameSource,
    learner: Learner | Sequence[Learner] = Echo(),
    rounds: int = 10_000,
    *,
    swap: bool = False,
    per_decade: int = 10,
    dtype: DTypeLike = np.float64,
    engine: Engine = Engine(),
) -> SelfPlayResult:
    """Let learners play a game, a batch or a family against one another.

    Args:
        game: A `NormalForm`, a `NormalForm.batch` or a `Family`.
        learner: One learner for all players, or a list with one for each.
        rounds: The horizon.
        swap: Also measure swap regret.
        per_decade: Records for each tenfold increase in the rounds. With 0, only the horizon.
        dtype: The learners' precision. Regret is summed in float64 regardless.
        engine: Tiling, threads and the progress bar.

    >>> import jaxregret as jr
    >>> run = jr.selfplay(jr.Family("zero-sum", games=100), jr.Echo(), rounds=1000, per_decade=1)
    >>> run.rounds.tolist(), run.regret.shape
    ([1, 10, 100, 1000], (100, 4, 2))
    """
    instance_of("engine", engine, Engine, "Engine()")
    job = selfplay_job(game, learner, rounds, swap=swap, per_decade=per_decade, dtype=dtype)
    results = engine.run(job)
    if job.single:
        results = jax.tree.map(lambda array: array[0], results)
    (regret, swap_regret), (last, average) = results
    return SelfPlayResult(job.marks, regret, swap_regret, by_player(last), by_player(average))
