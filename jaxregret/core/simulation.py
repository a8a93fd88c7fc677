"""What the engine runs: any process that advances round by round in independent lanes."""

from abc import ABC, abstractmethod
from typing import Any

import jax.numpy as jnp
from jax import Array, lax

from jaxregret.core.checks import whole_number
from jaxregret.core.pytree import Module

MAX_ROUNDS = 10**11


class Simulation(Module, ABC):
    """One instance, or a tile of them. Every array returned has the lanes on its last axes.

    The state is a pytree of plain arrays, so it can be saved, resumed and sharded.
    """

    @abstractmethod
    def start(self) -> Any:
        """The state before the first round."""

    @abstractmethod
    def step(self, state: Any, played: Array) -> Any:
        """The state one round later, when `played` rounds have gone before."""

    @abstractmethod
    def record(self, state: Any) -> Any:
        """The few numbers worth keeping at each recorded round."""

    def summary(self, state: Any) -> Any:
        """What is worth keeping only at the horizon."""
        return None


def simulate(simulation: Simulation, rounds: int) -> Any:
    """The state after `rounds` rounds, by a scan that composes with `jit`, `vmap` and `grad`."""

    def one_round(carry: tuple[Any, Array], _: None) -> tuple[tuple[Any, Array], None]:
        state, played = carry
        return (simulation.step(state, played), played + 1), None

    begin = simulation.start(), jnp.zeros((), int)
    return lax.scan(one_round, begin, length=checked_rounds(rounds))[0][0]


def checked_rounds(rounds: Any) -> int:
    """A horizon as an int, or a ValueError."""
    return whole_number("rounds", rounds, 1, MAX_ROUNDS)
