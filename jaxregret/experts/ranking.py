"""Ranks of the experts, with the largest regret first and ties going to the lower index."""

import functools

import jax.numpy as jnp
from jax import Array, lax

from jaxregret.core.compiler import jitted, once
from jaxregret.core.lanes import UNROLL_LIMIT


@jitted
def experts_ahead(x: Array) -> Array:
    """How many experts rank before each one, in x's dtype: [N, *lanes] to [N, *lanes]."""
    x = lax.stop_gradient(x)
    if len(x) > UNROLL_LIMIT:
        return jnp.argsort(jnp.argsort(-x, axis=0), axis=0).astype(x.dtype)
    # Comparing all pairs vectorises across the lanes, which sorting does not.
    # The least of margins breaks ties, in one comparison.
    index, margin = lax.broadcasted_iota(x.dtype, x.shape, 0), float(jnp.finfo(x.dtype).tiny)
    wins = (x[rival : rival + 1] - x > (rival - index) * margin for rival in range(len(x)))
    return once(functools.reduce(jnp.add, (jnp.where(win, jnp.ones_like(x), 0) for win in wins)))
