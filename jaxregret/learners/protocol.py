"""The one protocol that self-play and rollouts both speak. Learners maximise payoffs."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, NamedTuple, Self

import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike, DTypeLike

from jaxregret.core.compiler import once
from jaxregret.core.lanes import total
from jaxregret.core.pytree import Module, Piece, disinherit, static
from jaxregret.learners.guarantees import Guarantee, Seating
from jaxregret.learners.strategy_sets import StrategySet


class Context(Module):
    """What a learner may know besides its payoffs."""

    strategies: StrategySet
    horizon: ArrayLike
    round: ArrayLike = 0
    """How many rounds came before this one."""
    players: int = static(default=2)
    payoff_span: ArrayLike = 1.0
    """The width of the payoffs' range: 1 in self-play, 2 in rollouts, and a table's in replay."""
    dtype: DTypeLike = static(default=float)
    lanes: tuple[int, ...] = static(default=())
    """The trailing axes of every array. Always () for a learner that does not broadcast."""
    log_rival_vertices: float = static(default=0.0)
    """ln of the most actions that another player has."""

    @property
    def log_most_vertices(self) -> float:
        """ln m_max."""
        return max(self.strategies.log_vertices, self.log_rival_vertices)

    @property
    def rounds(self) -> int:
        """The horizon as an int, which it can be only outside a trace."""
        return int(np.asarray(self.horizon))

    def zeros(self) -> Array:
        """One zero for each action: [m, *lanes]."""
        return jnp.zeros((self.strategies.size, *self.lanes), self.dtype)


class Feedback(NamedTuple):
    """One round as a learner saw it. Each array is [m, *lanes]."""

    strategy: Array
    payoffs: Array
    regrets: Array
    """The papers' g: each action's payoff less the strategy's."""

    @classmethod
    def of(cls, strategy: Array, payoffs: Array, strategies: StrategySet) -> "Feedback":
        """The feedback from playing `strategy` when the actions pay `payoffs`."""
        regrets = strategies.lowered(payoffs, total(payoffs, strategy))
        # It costs a pass over a tree, and sums in float64 have digits enough without it.
        if regrets.dtype.itemsize < 8:
            regrets = strategies.centred(regrets, strategy)
        return cls(strategy, payoffs, once(regrets))


class Learner(Piece, ABC):
    """An online learner: three pure functions of a state, which is any pytree of arrays."""

    alternates: ClassVar[bool] = False
    """Whether, in self-play, players update in turn and see the earlier ones' new strategies."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # A theorem is about the algorithm that it was proved for.
        for method in "init", "strategy", "update", "parts":
            if hasattr(cls, method):
                disinherit(cls, Learner, "guarantee", source=method)

    @abstractmethod
    def init(self, context: Context) -> Any:
        """The state before the first round."""

    @abstractmethod
    def strategy(self, state: Any, context: Context) -> Array:
        """What to play now: [m, *lanes]."""

    @abstractmethod
    def update(self, state: Any, feedback: Feedback, context: Context) -> Any:
        """The state after this round."""

    def check(self, strategies: StrategySet) -> None:
        """Raise a ValueError if the learner, with its parameters, cannot choose from that set."""

    def prepared(self, actions: int, rounds: int) -> Self:
        """This learner with any tables that it needs, worked out before a rollout starts."""
        return self

    def guarantee(self, context: Context, seating: Seating) -> Guarantee | None:
        """What is proved about its regret in self-play. It is never traced."""
        return None

    def average_weight(self, context: Context) -> ArrayLike:
        """This round's weight in the player's average strategy."""
        return 1.0

    def in_subsequence(self, context: Context) -> ArrayLike:
        """Whether this round counts, if the guarantee covers only some."""
        return True
