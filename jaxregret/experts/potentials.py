"""Potentials w(x, t): functions of the regret vector x and the time t <= 0 that is left."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxregret.core import elementary
from jaxregret.core.checks import real_parameter, single_number
from jaxregret.core.compiler import jitted, once, stored
from jaxregret.core.lanes import at_least
from jaxregret.core.pytree import Piece, disinherit
from jaxregret.experts.ranking import PAIRWISE_LIMIT, experts_ahead, sum_over_rivals
from jaxregret.learners.strategy_sets import Simplex

PotentialFunction = Callable[[Array, Array], Array]


class Potential(Piece, ABC):
    """A potential with parameters that can be traced. A plain function of (x, t) serves too."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        # A closed-form gradient belongs to the function that it was derived from.
        disinherit(cls, Potential, "gradient", source="__call__")

    @abstractmethod
    def __call__(self, x: ArrayLike, t: ArrayLike) -> Array:
        """w(x, t), for x of shape [N]."""

    def gradient(self, x: ArrayLike, t: ArrayLike) -> Array:
        """The gradient in x, by autodiff unless a subclass knows a faster way."""
        slope: Array = jax.grad(lambda x: self(x, t).sum())(_as_floats(x))
        return slope

    def for_game(self, experts: int, horizon: Array) -> Self:
        """This potential with any default that depends on the game filled in."""
        return self


class _FunctionPotential(Potential):
    function: PotentialFunction

    def __call__(self, x: ArrayLike, t: ArrayLike) -> Array:
        value = jnp.asarray(self.function(jnp.asarray(x), jnp.asarray(t)))
        if value.ndim:
            raise ValueError(f"a potential must return one number, got shape {value.shape}")
        return value


def as_potential(potential: Potential | PotentialFunction) -> Potential:
    """Wrap any function of (x, t). One that is itself a pytree keeps its parameters traceable."""
    if isinstance(potential, Potential):
        return potential
    if isinstance(potential, type) or not callable(potential):
        raise ValueError(
            f"a potential must be a function of (x, t) such as MaxPotential(), got {potential!r}"
        )
    if jax.tree_util.all_leaves([potential]):
        # A bound method compares by identity, even if its object cannot be hashed.
        potential = jax.tree_util.Partial(potential.__call__)  # type: ignore[operator]
    return _FunctionPotential(potential)


def max_player_kappa(experts: int) -> float:
    """kappa_m of equation (12), the diffusion factor at which the max potential bounds above."""
    return (experts + 1) / 2 if experts % 2 else experts**2 / (2 * (experts - 1))


class MaxPotential(Potential):
    """The solution of w_t + kappa max_i w_ii = 0 with w(x, 0) = max x.

    With x in falling order, sigma^2 = -2 kappa t and z_l = sum_(n <= l) (x_n - x_(l+1)) / sigma,

        w = mean(x) + sigma sum_(l < N) f(z_l) / (l (l + 1)),    f(z) = E |z + a standard normal|.

    `kappa` defaults to the max player's kappa_m. Kobzar, Kohn and Wang (2020), equation (11).

    >>> print(f"{MaxPotential(kappa=2.0)(jnp.zeros(3), -1.0):.5f}")
    1.06385
    """

    broadcasts = True

    kappa: ArrayLike | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "kappa", real_parameter("kappa", self.kappa))

    def _sigma(self, x: Array, t: ArrayLike) -> Array:
        kappa = single_number(
            "kappa", max_player_kappa(len(x)) if self.kappa is None else self.kappa, x.dtype
        )
        if not isinstance(t, jax.core.Tracer) and np.any(np.asarray(t) > 0):
            raise ValueError(f"time runs from -T up to 0, got t = {t}")
        # A floor gives the limit at t = 0, with finite derivatives.
        floor = float(jnp.finfo(x.dtype).tiny) ** 0.25
        return jnp.sqrt(at_least(-2 * kappa * single_number("t", t, x.dtype), floor))

    def __call__(self, x: ArrayLike, t: ArrayLike) -> Array:
        x = _as_floats(x)
        ranked, sigma = -jnp.sort(-x, axis=0), self._sigma(x, t)
        level = jnp.arange(1, len(x), dtype=x.dtype).reshape(-1, *[1] * (x.ndim - 1))
        # Summing the gaps between neighbours keeps z exactly 0 at ties.
        z = jnp.cumsum(level * (ranked[:-1] - ranked[1:]), axis=0) / sigma
        # f(z) - z, as the z terms add up to max x - mean x. Beyond 40 it underflows.
        z = jnp.where(z > 40, 40, z)
        excess = math.sqrt(2 / math.pi) * jnp.exp(-z * z / 2) - z * jax.lax.erfc(z * math.sqrt(0.5))
        return ranked[0] + sigma * (excess / (level * (level + 1))).sum(0)

    def gradient(self, x: ArrayLike, t: ArrayLike) -> Array:
        """Appendix J.1, from all pairs of experts in place of a sort, if they are few."""
        x = _as_floats(x)
        if len(x) > PAIRWISE_LIMIT:
            return super().gradient(x, t)
        return _max_gradient(x, 1 / self._sigma(x, t))


@jitted
def _max_gradient(x: Array, inverse_sigma: Array) -> Array:
    ahead = experts_ahead(x)
    behind_by = stored(
        sum_over_rivals(lambda of: jnp.where(of(ahead) < ahead, of(x) - x, 0), len(x))
    )
    # Each expert gives an equal share of weight to every expert ahead of it.
    share = elementary.central_mass(behind_by * inverse_sigma) / at_least(ahead * (ahead + 1), 1)
    share = once(share)
    received = sum_over_rivals(lambda of: jnp.where(of(ahead) > ahead, of(share), 0), len(x))
    return once(at_least(1 / len(x) - ahead * share + received, 0))


class ExpPotential(Potential):
    """The exponential weights potential, w = ln(sum_i exp(eta x_i)) / eta - eta t / 2.

    In a game of T rounds, `eta` defaults to sqrt(2 ln N / T). Kobzar, Kohn and Wang (2020),
    Example 4.3.

    >>> print(f"{ExpPotential(eta=1.0)(jnp.zeros(2), -1.0):.5f}")
    1.19315
    """

    broadcasts = True

    eta: ArrayLike | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "eta", real_parameter("eta", self.eta))

    def for_game(self, experts: int, horizon: Array) -> Self:
        return (
            self
            if self.eta is not None
            else self.replace(eta=jnp.sqrt(2 * math.log(experts) / horizon))
        )

    def _scaled_gaps(self, x: Array) -> tuple[Array, Array, Array]:
        if self.eta is None:
            raise ValueError(
                "the default eta depends on the horizon: outside a game, give ExpPotential an eta"
            )
        eta, top = (
            single_number("eta", self.eta, x.dtype),
            jax.lax.stop_gradient(Simplex(len(x)).best(x)),
        )
        return eta, top, eta * (x - top[None])

    def __call__(self, x: ArrayLike, t: ArrayLike) -> Array:
        eta, top, gaps = self._scaled_gaps(_as_floats(x))
        return (
            top
            + Simplex(len(gaps)).log_partition(gaps) / eta
            - eta * single_number("t", t, eta.dtype) / 2
        )

    def gradient(self, x: ArrayLike, t: ArrayLike) -> Array:
        _, _, gaps = self._scaled_gaps(_as_floats(x))
        return Simplex(len(gaps)).softmax(gaps)


def _as_floats(x: ArrayLike) -> Array:
    return jnp.asarray(x) * 1.0
