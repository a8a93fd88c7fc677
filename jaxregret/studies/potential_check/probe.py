"""A potential's derivatives and an adversary's moves at batches of points, from NumPy to NumPy."""

import functools
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from jaxregret.core.checkpoint import Stage
from jaxregret.core.checks import MAX_SEED, whole_number
from jaxregret.core.precision import with_dtype
from jaxregret.core.pytree import Module
from jaxregret.core.tracing import fresh_jit, users_code
from jaxregret.experts.adversaries import Adversary, Turn, checked_vector
from jaxregret.experts.dynamics import experts_context
from jaxregret.experts.potentials import Potential, last_moment
from jaxregret.learners.protocol import Context
from jaxregret.studies.potential_check.search import Floats, Points, Search

# Many formulas differentiate wrongly at an exact tie. A smooth potential hardly notices this step.
_TIE_BREAK = 1e-11
# So near 0 that only a formula that divides by t can tell.
_ALMOST_NOW = -1e-30


class _Subject(Module):
    potential: Potential
    adversary: Adversary | None
    context: Context

    def value(self, x: Array, t: Array) -> Array:
        return jnp.asarray(self.potential.for_game(self.context)(x, t), float)

    def gradient(self, x: Array, t: Array) -> Array:
        return self.potential.for_game(self.context).gradient(x, t)

    def hessian(self, x: Array, t: Array) -> tuple[Array, Array]:
        return jax.hessian(self.value)(x, t), jax.jacfwd(self.value, 1)(x, t)

    def along(self, x: Array, t: Array, dx: Array, dt: Array) -> Array:
        def jet(step: Array, order: int) -> list[Array]:
            if order == 0:
                return [self.value(x + step * dx, t + step * dt)]
            lower, slopes = jax.jvp(lambda step: jet(step, order - 1), (step,), (1.0,))
            return [*lower, slopes[-1]]

        return jnp.stack(jet(jnp.zeros(()), 4))

    def losses(self, x: Array, t: Array, p: Array, draw: Array) -> Array:
        adversary, turn = self._turn(x, t, p, draw)
        return checked_vector(adversary, "losses", adversary.losses(turn), turn)

    def second_moment(self, x: Array, t: Array, p: Array, draw: Array) -> Array | None:
        adversary, turn = self._turn(x, t, p, draw)
        return adversary.second_moment(turn)

    def everything(self, x: Array, t: Array, draw: Array) -> Any:
        """All the code that is probed, once through."""
        own = self.value(x, t), self.gradient(x, t), self.hessian(x, t)
        if self.adversary is None:
            return own
        return own, self.losses(x, t, x, draw), self.second_moment(x, t, x, draw)

    def _turn(self, x: Array, t: Array, p: Array, draw: Array) -> tuple[Adversary, Turn]:
        """The lowest bit of `draw` is the coin, and the others pick the random stream."""
        assert self.adversary is not None
        t = jnp.maximum(jnp.floor(t), -jnp.asarray(self.context.horizon, float))
        coin, stream = 1 - 2 * (draw & 1).astype(float), jnp.stack([0 * draw, draw >> 1])
        played = t.astype(int) + self.context.horizon
        return self.adversary.for_game(self.context), Turn(-x, 0 * t, p, t, coin, stream, played)


class Probe:
    """Every method takes and gives arrays whose first axis counts points."""

    def __init__(
        self, potential: Potential, adversary: Adversary | None, experts: int, rounds: int
    ) -> None:
        context = experts_context(experts, np.int64(rounds), np.float64)
        self._subject = with_dtype(_Subject(potential, adversary, context), np.dtype(np.float64))
        self._programs: dict[Any, Any] = {}
        self.experts, self.rounds, self.upper = experts, rounds, adversary is None
        self.not_finite: tuple[Floats, float] | None = None
        """The first (x, t) met at which the potential or a derivative was not finite."""

    def search(self, reach: float, seed: int) -> Search:
        """A search of this potential, which a checkpoint of any other cannot resume."""
        Stage("the potential and the adversary", self._settings)
        random = np.random.default_rng(whole_number("seed", seed, 0, MAX_SEED))
        return Search(self.experts, reach, random, lambda: self.not_finite is not None)

    def _settings(self) -> Any:
        subject, x, t = self._subject, np.zeros(self.experts), np.float64(-1)
        with jax.enable_x64(True):
            return subject, users_code(_Subject.everything, subject, x, t, np.uint32(0))

    def replace_potential(self, potential: Potential) -> None:
        """Change its parameters, and keep the compiled programs."""
        self._subject = self._subject.replace(potential=with_dtype(potential, np.dtype(np.float64)))

    def value(self, x: Floats, t: Floats) -> Floats:
        return self._watched(self._map(_Subject.value, x, t), x, t)

    def final_value(self, x: Floats) -> Floats:
        """The limit of w(x, t) as t rises to 0, where many formulas divide by 0.

        Translation is checked apart, and starting from max x = 0 spares them an overflow.
        """
        top = x.max(1)
        limit: Floats = top + self.value(x - top[:, None], np.full(len(x), _ALMOST_NOW))
        return limit

    def gradient(self, x: Floats, t: Floats) -> Floats:
        """What the potential's player would play."""
        return self._watched(self._map(_Subject.gradient, x, t), x, t)

    def last_weights(self, x: Floats) -> Floats:
        return self.gradient(x - x.max(1, keepdims=True), np.full(len(x), last_moment(np.float64)))

    def hessian(self, x: Floats, t: Floats) -> tuple[Floats, Floats]:
        """D^2 w, [B, N, N], and w_t."""
        hessian, rate = self._map(_Subject.hessian, untied(x, t), t)
        return self._watched(hessian, x, t), self._watched(rate, x, t)

    def along(self, x: Floats, t: Floats, dx: Floats, dt: Floats) -> Floats:
        """[B, 5]: w and its first four derivatives in the direction (dx, dt)."""
        jet: Floats = self._map(_Subject.along, untied(x, t), t, dx, dt)
        self._watched(jet[:, :4], x, t)
        return jet

    def losses(self, points: Points, t: Floats, draws: Any) -> Floats:
        """[B, S, N]: the adversary's move at time `t` for each of `draws`, [B, S]."""
        count = draws.shape[1]
        repeated = (np.repeat(field, count, 0) for field in (points.x, t, _any_weights(points)))
        moves: Floats = self._map(_Subject.losses, *repeated, draws.ravel().astype(np.uint32))
        return moves.reshape(len(t), count, self.experts)

    def second_moment(self, points: Points, t: Floats) -> Floats | None:
        """[B, N, N], if the adversary knows it."""
        known: Floats | None = self._map(
            _Subject.second_moment, points.x, t, _any_weights(points), points.draw
        )
        return known

    def _map(self, method: Callable[..., Any], *arrays: Any) -> Any:
        """In batches of one size, so that each method is compiled once."""
        if method not in self._programs:
            self._programs[method] = fresh_jit(_over_points(method), self._subject)
        costly = method in (_Subject.hessian, _Subject.along)
        count, size = len(arrays[0]), max((192 if costly else 1536) // self.experts, 4)
        padded = [np.resize(array, (-(-count // size), size, *array.shape[1:])) for array in arrays]
        with jax.enable_x64(True):
            parts = [
                self._programs[method](self._subject, *batch) for batch in zip(*padded, strict=True)
            ]
        return jax.tree.map(lambda *leaves: np.concatenate(leaves)[:count], *parts)

    def _watched(self, values: Floats, x: Floats, t: Floats) -> Floats:
        finite = np.isfinite(values).reshape(len(t), -1).all(1)
        if self.not_finite is None and not finite.all():
            self.not_finite = x[finite.argmin()], float(t[finite.argmin()])
        return values


@functools.cache
def _over_points(method: Callable[..., Any]) -> Callable[..., Any]:
    return lambda subject, *arrays: jax.vmap(functools.partial(method, subject))(*arrays)


def untied(x: Floats, t: Floats) -> Floats:
    """As for ranks, a tie goes to the lower index."""
    return x - _TIE_BREAK * np.sqrt(-t)[:, None] * np.linspace(0, 1, x.shape[1])


def _any_weights(points: Points) -> Floats:
    """A lower bound must hold against every player."""
    weights: Floats = (1.01 + points.q) / (1.01 + points.q).sum(1, keepdims=True)
    return weights
