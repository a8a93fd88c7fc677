"""A pytree's leaves as plain NumPy arrays, and back."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from numpy.typing import NDArray


def plain_array(leaf: Any) -> NDArray[Any]:
    """An array in a type that NumPy can store, and a random key as its data."""
    array = np.asarray(jax.random.key_data(leaf) if _is_key(leaf) else leaf)
    return array.astype(np.float32) if _is_foreign(array) else array


def restored_like(array: NDArray[Any], like: Any) -> Any:
    """Undo `plain_array`."""
    if _is_key(like):
        return jax.random.wrap_key_data(jnp.asarray(array), impl=jax.random.key_impl(like))
    if _is_foreign(like):
        return array.astype(like.dtype)
    return array.item() if isinstance(like, int | float | str) else array


def _is_foreign(leaf: Any) -> bool:
    """Whether its type is one that JAX adds to NumPy's, such as bfloat16. All fit in float32."""
    dtype = getattr(leaf, "dtype", None)
    return isinstance(dtype, np.dtype) and dtype.isbuiltin == 2


def _is_key(leaf: Any) -> bool:
    return isinstance(leaf, jax.Array) and jnp.issubdtype(leaf.dtype, jax.dtypes.prng_key)
