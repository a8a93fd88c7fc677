"""What every long command shares: a checkpoint, a cluster, and a saved result."""

import contextlib
import functools
import inspect
import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import typer

import jaxregret as jr
from jaxregret.cli import output
from jaxregret.cli.cache import use_compilation_cache

Result = TypeVar("Result")

# These say where results go, and change none.
_OUTPUTS = "out", "plot", "weights"
_NOT_SETTINGS = "as_json", *_OUTPUTS


@dataclass
class Session:
    """One run of a command. Its first fields are options."""

    checkpoint: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Save progress here, and resume from it.")
    ] = None
    checkpoint_every: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="Between saves. Default: 60.")
    ] = None
    cluster: Annotated[
        bool, typer.Option("--cluster", help="Share the work among srun's or mpirun's processes.")
    ] = False
    coordinator: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Where process 0 of a cluster listens.")
    ] = None
    processes: Annotated[
        int | None, typer.Option(help="How many share the work, if no launcher says.")
    ] = None
    process_id: Annotated[int | None, typer.Option(help="This one's number, from 0.")] = None

    def begin(self, settings: dict[str, Any]) -> None:
        """Join any cluster. It must come before JAX is used."""
        self.settings: dict[str, Any] = json.loads(json.dumps(settings, default=str))
        self.resumed = 0
        self._inputs, self._outputs = _named_files(self.settings.values()), set[Path]()
        self.reserve(self.checkpoint)
        if self.checkpoint is None and self.checkpoint_every is not None:
            raise ValueError("--checkpoint-every needs a --checkpoint")
        use_compilation_cache()
        placement = self.coordinator, self.processes, self.process_id
        if self.cluster or any(part is not None for part in placement):
            jr.join_cluster(*placement)
        if len({saves.item() for (saves,) in _gather(self.checkpoint is None)}) > 1:
            raise ValueError("give --checkpoint to all the processes or to none")

    def reserve(self, *outputs: Path | None) -> None:
        """Refuse an output that would overwrite an input or another output."""
        for path in filter(None, outputs):
            if path.resolve() in self._outputs:
                raise ValueError("two outputs have the same path: give each its own")
            output.check_not_an_input(path, self._inputs)
            self._outputs.add(path.resolve())

    def default_per_decade(self, plot: Path | None, without_plot: int) -> int:
        """A plot needs more records, which makes it a setting."""
        count = 10 if plot else without_plot
        self.settings |= {"per_decade": count} | ({"plot": True} if plot else {})
        return count

    def run(self, driver: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
        """Call the driver. In a cluster, only process 0 goes on from here."""
        with contextlib.ExitStack() as stack:
            if self.checkpoint:
                output.check_writable(self.checkpoint)
                if self.checkpoint.exists() and not self.checkpoint.is_file():
                    raise ValueError(f"--checkpoint {self.checkpoint}: it is not a plain file")
                every = {} if self.checkpoint_every is None else {"every": self.checkpoint_every}
                saving = jr.Checkpoint(self.checkpoint, **every, settings=self.settings)
                stack.enter_context(saving)
            result = driver(*arguments, **options)
            self.resumed = saving.resumed if self.checkpoint else 0
        if not output.leads():
            raise typer.Exit
        return result

    def save(self, path: Path | None, result: Any, names: Sequence[str] = ()) -> None:
        """Store the result with its settings, if there is a place for it."""
        if path:
            jr.save_result(path, result, self.settings, names=names)

    def print_json(self, result: dict[str, Any]) -> None:
        """Print the result, and how much of the work came from the checkpoint."""
        output.print_json(result | {"resumed": self.resumed})


def _named_files(values: Iterable[Any]) -> list[str]:
    """Those that options name, alone or as in mine.py:Learner:tuned=saved.npz,other.npz."""
    texts = [value for value in values if isinstance(value, str)]
    parts = [part.strip() for text in texts for part in re.split(r",|:(?:\w+=)?", text)]
    return list(filter(os.path.isfile, texts + parts))


def _gather(*values: bool) -> list[list[Any]]:
    from jaxregret.core import cluster

    return cluster.gather(values)


def long_running(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command, whose first parameter is a `Session`, that class's options in its place."""
    _, *own = inspect.signature(command).parameters.values()
    shared = inspect.signature(Session).parameters

    @functools.wraps(command)
    def wrapped(**options: Any) -> None:
        session = Session(**{name: options.pop(name) for name in shared})
        settings = {name: value for name, value in options.items() if name not in _NOT_SETTINGS}
        session.begin({"command": command.__name__} | settings)
        session.reserve(*map(options.get, _OUTPUTS))
        status = 0
        try:
            command(session, **options)
        except typer.Exit as stop:
            status = stop.exit_code
        # Left to wait at exit, the others would give up on a process 0 that is slow to write.
        _gather()
        raise typer.Exit(status)

    parameters = [*own, *shared.values()]
    vars(wrapped)["__signature__"] = inspect.Signature(parameters)
    wrapped.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapped
