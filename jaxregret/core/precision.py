"""The precision in which a driver runs."""

import contextlib
from typing import Any, TypeVar

import jax
import jax.numpy as jnp
import numpy as np
from jax.typing import DTypeLike

from jaxregret.core.checks import not_traced

Tree = TypeVar("Tree")


def checked_dtype(dtype: DTypeLike) -> np.dtype[Any]:
    """float64 or float32, or a ValueError."""
    with contextlib.suppress(TypeError):
        if np.dtype(dtype) in (np.float64, np.float32):
            return np.dtype(dtype)
    raise ValueError(f"dtype must be float64 or float32, got {dtype!r}")


def with_dtype(tree: Tree, dtype: np.dtype[Any]) -> Tree:
    """Floating parameters as NumPy arrays of one dtype, so that all spellings share a program."""

    def convert(leaf: Any) -> Any:
        not_traced(leaf)
        if not isinstance(leaf, float) and not jnp.issubdtype(
            getattr(leaf, "dtype", int), np.floating
        ):
            return leaf
        wide, limit = np.array(leaf, np.float64), np.finfo(dtype).max
        return np.asarray(np.where(np.isinf(wide), wide, np.clip(wide, -limit, limit)), dtype)

    converted: Tree = jax.tree.map(convert, tree)
    return converted
