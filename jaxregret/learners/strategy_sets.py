"""What a learner chooses from: the convex hull of some 0/1 vectors, called its vertices."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jax import Array

from jaxregret.core import elementary
from jaxregret.core.compiler import once
from jaxregret.core.lanes import largest, total
from jaxregret.core.pytree import Module, static


class Cumulants(NamedTuple):
    """ln sum_v exp <z, v>, and the first three cumulants of <z, v> under the softmax of z."""

    log_partition: Array
    mean: Array
    variance: Array
    third: Array


class StrategySet(Module, ABC):
    """A strategy set, given by its log-partition function.

    Softmax learners touch their scores only through these methods. Scores are [size, *lanes], and
    every method must broadcast over the lanes.
    """

    @property
    @abstractmethod
    def size(self) -> int:
        """The length of a strategy."""

    @property
    @abstractmethod
    def log_vertices(self) -> float:
        """The logarithm of the number of vertices, which itself may overflow."""

    @abstractmethod
    def log_partition(self, scores: Array) -> Array:
        """ln sum_v exp <scores, v>."""

    @abstractmethod
    def best(self, scores: Array) -> Array:
        """max_v <scores, v>."""

    @abstractmethod
    def lowered(self, scores: Array, amount: Array) -> Array:
        """Scores under which every vertex is worth `amount` less."""

    def centred(self, scores: Array, strategy: Array | None = None) -> Array:
        """Scores that give each vertex the same worth, with no large parts that cancel.

        That is, in the vertices that `strategy` plays, or else in the best ones.
        """
        return scores

    def mass(self, strategy: Array) -> Array:
        """1 for a strategy, and k for k times one."""
        return -total(self.lowered(jnp.zeros_like(strategy), jnp.ones_like(strategy[0])), strategy)

    def softmax(self, gaps: Array) -> Array:
        """The mean vertex, under weights exp <gaps, v>. The best vertex's gap must be 0."""
        strategy: Array = jax.grad(lambda scores: self.log_partition(scores).sum())(gaps)
        return strategy

    def cumulants(self, gaps: Array) -> Cumulants:
        """Derivatives of the log-partition function along `gaps`, whose best must be 0."""
        derivatives: list[Callable[[Array], Array]] = [
            lambda scale: self.log_partition(scale * gaps)
        ]
        for _ in range(3):
            derivatives.append(jax.jacfwd(derivatives[-1]))
        return Cumulants(*(derivative(jnp.ones((), gaps.dtype)) for derivative in derivatives))


class Simplex(StrategySet):
    """Distributions over a number of actions."""

    actions: int = static()

    @property
    def size(self) -> int:
        return self.actions

    @property
    def log_vertices(self) -> float:
        return math.log(self.actions)

    def log_partition(self, scores: Array) -> Array:
        top = jax.lax.stop_gradient(self.best(scores))
        return top + elementary.log(total(elementary.exp(self.lowered(scores, top))))

    def best(self, scores: Array) -> Array:
        return largest(scores)

    def lowered(self, scores: Array, amount: Array) -> Array:
        return scores - amount[None]

    def softmax(self, gaps: Array) -> Array:
        weights = elementary.exp(gaps)
        return once(weights * (1 / total(weights))[None])

    def cumulants(self, gaps: Array) -> Cumulants:
        weights = elementary.exp(gaps)
        partition = total(weights)
        scale = 1 / partition
        mean, square, cube = (scale * total(weights, *[gaps] * power) for power in (1, 2, 3))
        variance = square - mean * mean
        third = cube - mean * (3 * variance + mean * mean)
        return Cumulants(elementary.log(partition), mean, variance, third)


def require_simplex(strategies: StrategySet, learner: str) -> None:
    """Refuse any other strategy set, on behalf of a learner that looks at single actions."""
    if not isinstance(strategies, Simplex):
        raise ValueError(
            f"{learner} chooses from a simplex, not from a {type(strategies).__name__}"
        )
