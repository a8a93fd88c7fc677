"""Progress that outlives its process.

A program is a fixed sequence of stages, each a loop that hands over its state now and then. To
resume, the program runs again from the top, and each stage starts from the state that it left.
"""

import json
import math
import os
import time
import warnings
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TypeVar

import jax
import numpy as np
from numpy.typing import NDArray

from jaxregret.core import cluster
from jaxregret.core.checks import positive_number
from jaxregret.core.files import remove_drafts
from jaxregret.core.fingerprint import fingerprint
from jaxregret.core.leaves import plain_array, restored_like
from jaxregret.core.store import read_archive, write_archive

State = TypeVar("State")

_active: ContextVar["Checkpoint | None"] = ContextVar("checkpoint", default=None)


@dataclass
class _Entry:
    fingerprint: str
    work: int = 0
    leaves: list[NDArray[Any]] | None = None


class Checkpoint:
    """Within this block, the drivers save their progress to a file and resume from it.

    A file that is damaged, or that was written with other settings, raises a ValueError and is
    left alone.

    Args:
        path: The file. It is written as soon as there is progress, and at the end.
        every: The seconds between saves.
        settings: Anything else, as JSON, that must be the same on resuming.

    >>> import tempfile, jaxregret as jr
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for _ in range(2):
    ...         with jr.Checkpoint(f"{folder}/run.npz") as checkpoint:
    ...             run = jr.selfplay(jr.Family("uniform", 10), jr.Hedge(), rounds=100)
    ...         print(checkpoint.resumed)
    0
    1000
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        every: float = 60.0,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.path, self.every = Path(path), positive_number("the seconds between saves", every)
        self.settings: dict[str, Any] = json.loads(json.dumps(dict(settings or {})))
        self.resumed = 0
        """The work taken from the file: rounds of games or rollouts, and steps of other loops."""

    def __enter__(self) -> Self:
        if _active.get() is not None:
            raise ValueError("one checkpoint cannot be used within another")
        self._entries, earlier = self._read()
        self._cursor, self.resumed, self._unsaved = 0, 0, False
        self._zero, self._attempted = time.perf_counter() - earlier, -math.inf
        self._token = _active.set(self)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        _active.reset(self._token)
        if self._unsaved and kind in (None, KeyboardInterrupt):
            self._save()

    def _read(self) -> tuple[list[_Entry], float]:
        """Only process 0 needs to see the file."""
        message, failure = [], None
        if cluster.rank() == 0 and self.path.exists():
            try:
                message = self._read_file()
            except ValueError as error:
                failure = error
        if not (message := cluster.gather(message, failure)[0]):
            return [], 0.0
        (stages, seconds), leaves = json.loads(message[0].item()), iter(message[1:])
        entries = [
            _Entry(digest, work, None if count is None else [next(leaves) for _ in range(count)])
            for digest, work, count in stages
        ]
        return entries, seconds

    def _read_file(self) -> list[NDArray[Any]]:
        description, arrays = read_archive(self.path, "checkpoint")
        try:
            settings, stages = dict(description["settings"]), description["stages"]
            count = sum(leaves or 0 for _, _, leaves in stages)
            index = np.array(json.dumps([stages, float(description["seconds"])]))
            message = [index, *(arrays[f"array{number}"] for number in range(count))]
        except (KeyError, TypeError, ValueError):
            raise ValueError(f"{self.path}: the checkpoint is damaged") from None
        differences = []
        for name in settings | self.settings:
            if (then := settings.get(name)) != (now := self.settings.get(name)):
                then, now = ("unset" if one is None else one for one in (then, now))
                differences.append(f"{name} was {then}, and is now {now}")
        if differences:
            raise self._refusal("; ".join(differences))
        return message

    def _refusal(self, difference: str) -> ValueError:
        return ValueError(
            f"{self.path}: the checkpoint is of a run with other settings ({difference})."
            " Restore those, or name another file"
        )

    def _save(self) -> None:
        """If the first save fails, so does the run. Later, that would throw away its work."""
        first, self._attempted = self._attempted == -math.inf, time.perf_counter()
        if cluster.rank():
            return
        stages = [
            (entry.fingerprint, entry.work, None if entry.leaves is None else len(entry.leaves))
            for entry in self._entries
        ]
        leaves = (leaf for entry in self._entries for leaf in entry.leaves or ())
        description = {"settings": self.settings, "stages": stages, "seconds": self._seconds()}
        try:
            if first:
                remove_drafts(self.path)
            arrays = {f"array{number}": leaf for number, leaf in enumerate(leaves)}
            write_archive(self.path, "checkpoint", description, arrays)
            self._unsaved = False
        except OSError as error:
            cause = f"cannot save the checkpoint {self.path}: {error.strerror or error}"
            if first:
                raise OSError(cause) from None
            warnings.warn(f"{cause}. The previous one stands, and the run goes on", stacklevel=1)
        self._attempted = time.perf_counter()

    def _seconds(self) -> float:
        return time.perf_counter() - self._zero


class Stage:
    """One loop's place in the checkpoint. With none in use, it does nothing.

    `settings` gives whatever decides the loop's result. All processes must give the same.
    """

    def __init__(self, name: str, settings: Callable[[], Any]) -> None:
        self._owner = owner = _active.get()
        if owner is None and cluster.size() == 1:
            return
        digest = fingerprint((name, settings()))
        if any(other.item() != digest for (other,) in cluster.gather([np.array(digest)])):
            raise ValueError(f"the processes differ in the inputs, settings or code of {name}")
        if owner is None:
            return
        self._index, owner._cursor = owner._cursor, owner._cursor + 1
        if self._index == len(owner._entries):
            owner._entries.append(_Entry(digest))
        self._entry = owner._entries[self._index]
        if self._entry.fingerprint != digest:
            raise owner._refusal(f"the inputs, parameters, code or device of {name} differ")
        owner.resumed += self._entry.work

    @property
    def active(self) -> bool:
        """Whether there is a checkpoint."""
        return self._owner is not None

    @property
    def due(self) -> bool:
        """Whether a state that is kept now would be saved."""
        owner = self._owner
        return owner is not None and time.perf_counter() - owner._attempted >= owner.every

    def restore(self, start: State) -> State:
        """The pytree last kept, or else `start`, which has its structure."""
        if self._owner is None or self._entry.leaves is None:
            return start
        blanks, structure = jax.tree.flatten(start)
        if len(blanks) != len(self._entry.leaves):
            raise self._owner._refusal("its state has another form")
        leaves = map(restored_like, map(np.copy, self._entry.leaves), blanks)
        restored: State = jax.tree.unflatten(structure, leaves)
        return restored

    def keep(self, state: Any, work: int = 0) -> None:
        """Hand over a copy of the state, which then stands for the stages begun since this one."""
        if (owner := self._owner) is None:
            return
        self._entry.leaves = [plain_array(leaf).copy() for leaf in jax.tree.leaves(state)]
        del owner._entries[self._index + 1 : owner._cursor]
        self._entry.work, owner._cursor, owner._unsaved = work, self._index + 1, True
        if self.due:
            owner._save()


def clock() -> float:
    """Seconds of work, counted on through a resumption. All processes and reruns read the same."""
    owner, stage = _active.get(), Stage("the clock", tuple)
    if math.isnan(now := stage.restore(math.nan)):
        now = float(cluster.gather([owner._seconds() if owner else time.perf_counter()])[0][0])
        stage.keep(now)
    return now


def random_state(random: np.random.Generator) -> str:
    """As a stage can keep it."""
    return json.dumps(random.bit_generator.state)


def set_random_state(random: np.random.Generator, state: str) -> None:
    """Undo `random_state`."""
    random.bit_generator.state = json.loads(state)
