"""Adversaries: who chooses the experts' losses."""

from abc import ABC, abstractmethod

import jax.numpy as jnp
from jax import Array

from jaxregret.core.compiler import once
from jaxregret.core.pytree import Module, Piece, disinherit
from jaxregret.experts.potentials import MaxPotential, Potential
from jaxregret.experts.randomness import round_key
from jaxregret.experts.ranking import experts_ahead


class Turn(Module):
    """What an adversary knows when it moves. Vectors are [N, *lanes]."""

    expert_losses: Array
    """Each expert's total loss so far."""
    player_loss: Array
    p: Array
    """The player's weights in this round."""
    t: Array
    """The time, from -T to -1."""
    coin: Array
    """A fair coin, +1 or -1: the cheapest source of chance."""
    stream: Array
    played: Array

    @property
    def x(self) -> Array:
        """The regret to each expert so far."""
        return self.player_loss[None] - self.expert_losses

    @property
    def key(self) -> Array:
        """A JAX random key for this round, independent of the coin."""
        return round_key(self.stream, self.played)


class Adversary(Piece, ABC):
    """Chooses each round's losses, which the paper takes in [-1, 1]."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # Other losses may not have mean zero, and the control variate would then be biased.
        disinherit(cls, Adversary, "control_potential", source="losses")

    @abstractmethod
    def losses(self, turn: Turn) -> Array:
        """This round's loss of each expert: [N, *lanes]."""

    def control_potential(self) -> Potential | None:
        """A potential near this adversary's value, to cut the variance of estimates.

        Only an adversary whose losses have mean zero, given the past, may offer one.
        """
        return None


class CombAdversary(Adversary):
    """Plays q or -q by a fair coin, where q is +1 at odd ranks and -1 at even ranks."""

    broadcasts = True

    def losses(self, turn: Turn) -> Array:
        half = experts_ahead(-turn.expert_losses) / 2
        return _signed(jnp.floor(half) == half, turn.coin)

    def control_potential(self) -> Potential:
        return MaxPotential(kappa=2.0)


class MaxAdversary(Adversary):
    """Plays q or -q by a fair coin, where q is +1 for the leading expert and -1 for the others."""

    broadcasts = True

    def losses(self, turn: Turn) -> Array:
        return _signed(experts_ahead(-turn.expert_losses) == 0, turn.coin)

    def control_potential(self) -> Potential:
        return MaxPotential(kappa=2.0)


def _signed(positive: Array, coin: Array) -> Array:
    return once(jnp.where(positive, coin[None], -coin[None]))
