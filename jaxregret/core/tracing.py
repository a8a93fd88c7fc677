"""Telling whether a user's code has changed.

`jit` caches a function by its identity, and so misses a change in a global or an attribute that it
reads. Users' code is therefore traced afresh by every driver, and known by its trace.
"""

import functools
from collections.abc import Callable, Hashable, Iterator, Sequence
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.extend import core, source_info_util
from numpy.typing import NDArray

from jaxregret.core.fingerprint import fingerprint
from jaxregret.core.pytree import is_built_in

_CALLS_WITH_RULES = "custom_jvp_call", "custom_vjp_call"


def fresh_jit(function: Callable[..., Any], pieces: Any) -> Any:
    """`jit`, with a cache of its own if `pieces`, among its arguments, hold any user's code."""
    return jax.jit(function if is_built_in(pieces) else functools.partial(function))


def is_read(function: Callable[..., Any], arguments: tuple[Any, ...], position: int) -> bool:
    """Whether the function computes with the array at that position. It may err towards yes."""
    program = jax.make_jaxpr(function)(*arguments).jaxpr
    read = [*program.outvars, *(value for step in program.eqns for value in step.invars)]
    return any(value is program.invars[position] for value in read)


def call_identity(function: Callable[..., Any], *arguments: Any) -> Hashable:
    """Equal, within this process, only for calls that run the same code on the same shapes."""
    leaves, structure = jax.tree.flatten(arguments)
    if is_built_in(arguments):
        return function, structure, *map(jax.api_util.shaped_abstractify, leaves)
    trace = traced(function, arguments)
    return trace.out_tree, fingerprint(list(_described(trace.jaxpr)))


def users_code(function: Callable[..., Any], *arguments: Any) -> str:
    """If the arguments hold any user's code, a digest of the call that every process would give."""
    if is_built_in(arguments):
        return ""
    trace = traced(function, arguments)
    # The lowered text may leave out large constants, and our own holds this process's addresses.
    data = [part for part in _described(trace.jaxpr) if not isinstance(part, str)]
    return fingerprint([trace.lower().as_text(), *data])


def traced(function: Callable[..., Any], arguments: Sequence[Any]) -> Any:
    """Do not keep it: while a trace lives, JAX ties the NumPy arrays it read to its precision."""
    try:
        return jax.jit(functools.partial(function)).trace(*arguments)
    except ValueError:
        # One of the user's own float32 traces may hold such an array.
        jax.clear_caches()
        return jax.jit(functools.partial(function)).trace(*arguments)


def _described(part: Any) -> Iterator[Any]:
    """A traced program as text and data. Its printed form would leave out large constants."""
    if isinstance(part, core.ClosedJaxpr):
        yield from part.consts
        yield from _steps(part.jaxpr)
    elif isinstance(part, core.Jaxpr):
        yield from _steps(part)
    elif isinstance(part, tuple):
        yield f"({len(part)}"
        for one in part:
            yield from _described(one)
    else:
        yield part if hasattr(part, "__array__") else repr(part)


def _steps(program: Any) -> Iterator[Any]:
    numbers: dict[Any, int] = {}

    def named(values: Sequence[Any]) -> Iterator[Any]:
        for value in values:
            if isinstance(value, core.Literal):
                yield from (value.aval.str_short(), np.asarray(value.val))
            else:
                yield numbers.setdefault(value, len(numbers))

    inputs = *program.constvars, *program.invars
    yield from (str([value.aval for value in inputs]), *named(inputs))
    for step in program.eqns:
        yield from (step.primitive.name, *named(step.invars), "->", *named(step.outvars))
        for name, parameter in step.params.items():
            # Rules for derivatives are new objects in every trace, and are no longer needed.
            if name == "call_jaxpr" or step.primitive.name not in _CALLS_WITH_RULES:
                yield from _described(parameter)
        if step.primitive.name.endswith("_callback"):
            yield _calling_file(step)
    yield from ("return", *named(program.outvars))


def _calling_file(step: Any) -> NDArray[np.uint8]:
    """A callback runs outside the trace, so the file that calls it stands for its code."""
    file = Path(source_info_util.summarize(step.source_info).rsplit(":", 2)[0])
    return np.frombuffer(file.read_bytes() if file.is_file() else b"", np.uint8)
