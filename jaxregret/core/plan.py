"""How a job is cut into tiles and slabs, and whether it fits in memory."""

import functools
import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, NamedTuple

import jax
import numpy as np
from numpy.typing import NDArray

from jaxregret.core import cluster
from jaxregret.core.checks import fits_in_memory, whole_number
from jaxregret.core.devices import default_device, local_devices
from jaxregret.core.launch import outline
from jaxregret.core.program import STOPS_PER_CHUNK, Builder, Slab, first_round
from jaxregret.core.tracing import call_identity

CPU_LANES = 64
# LLVM unrolls a narrower tile and rounds it differently, so results would depend on the batch.
_FEWEST_LANES = 16
_FEW, _MANY = 32, 2**17
_CACHE_BYTES, _HUGE_INSTANCE_BYTES, _CPU_SLAB_BYTES = 2**18, 2**17, 2**22
_ACCELERATOR_TILE_BYTES = 2**30
# A tile's inputs and state exist on the host, on the device, rearranged, and as temporaries.
_COPIES = 6


@dataclass(frozen=True)
class Job:
    """Independent instances of one simulation."""

    name: str
    build: Builder
    inputs: Callable[[int, int], Any]
    """Gives instances `start` to `stop` as a pytree of NumPy arrays, each [stop - start, ...]."""
    instances: int
    marks: NDArray[np.int64]
    """The increasing rounds at which to record. The last is the horizon."""
    single: bool = False
    """Whether this is one instance by itself, and not a batch of one."""
    crowded: bool = False
    """Whether one instance has lanes enough of its own, such as players, to fill the vectors."""
    recipe: str | None = None
    """Text that determines all the inputs, if they are generated."""

    @functools.cached_property
    def blank_inputs(self) -> Any:
        """The inputs of no instances, which have the shapes of any."""
        return self.inputs(0, 0)

    @functools.cached_property
    def identity(self) -> Hashable:
        """Jobs that have the same can share their programs."""
        return call_identity(first_round, self.build, tile_inputs(self, 1), np.int64(0))


class Cut(NamedTuple):
    """A tile is simulated as one array of lanes. A slab of tiles is one call of the program."""

    lanes: int
    slab_instances: int
    """Fewer than fit into a slab, if that keeps every thread busy."""


@dataclass(frozen=True)
class Plan:
    """How one process runs a job."""

    cut: Cut
    slab_tiles: int
    """How many the program has room for."""
    threads: int
    platform: str
    shapes: Slab


def log_spaced(rounds: int, per_decade: int) -> NDArray[np.int64]:
    """Distinct rounds near 10^(k / per_decade), then the horizon. With 0, the horizon alone."""
    per_decade = whole_number("per_decade", per_decade, 0, 10_000)
    steps = np.arange(math.ceil(per_decade * math.log10(rounds)))
    marks = np.rint(10.0 ** (steps / max(per_decade, 1))).astype(np.int64)
    return np.unique(np.append(marks, rounds))


def make_plan(job: Job, workers: list[Any], fixed: Cut | int | None) -> Plan:
    """Suit the threads' devices, but keep a `fixed` cut or tile. Refuse a job that cannot fit."""
    device, everyone = workers[0], len(workers) * cluster.size()
    lanes = fixed.lanes if isinstance(fixed, Cut) else fixed
    input_bytes = _bytes(tile_inputs(job, 1))
    fits_in_memory(job.name, _COPIES * input_bytes)
    one = outline(job.identity, job.build, tile_inputs(job, 1))
    instance_bytes = input_bytes + _bytes(one.state)
    on_cpu = device.platform == "cpu"
    if on_cpu:
        lanes = lanes or _cpu_lanes(job, instance_bytes)
        slab_tiles = min(max(_CPU_SLAB_BYTES // (lanes * instance_bytes), 1), _cpu_slab_tiles(job))
    else:
        # Powers of two keep the programs few.
        share = 2 ** math.ceil(math.log2(math.ceil(job.instances / everyone)))
        lanes = lanes or min(share, max(_ACCELERATOR_TILE_BYTES // instance_bytes, 1))
        slab_tiles = 1

    tiles = math.ceil(job.instances / lanes)
    threads = min(len(workers), tiles)
    filled_tiles = min(slab_tiles, math.ceil(tiles / (2 * everyone)))
    cut = fixed if isinstance(fixed, Cut) else Cut(lanes, filled_tiles * lanes)
    slab_tiles = max(slab_tiles, cut.slab_instances // lanes)
    slab_bytes = (
        slab_tiles * lanes * (_COPIES * instance_bytes + STOPS_PER_CHUNK * _bytes(one.records))
    )
    result_bytes = job.instances * (len(job.marks) * _bytes(one.records) + _bytes(one.summary))
    fits_in_memory(job.name, result_bytes + threads * slab_bytes)
    if not on_cpu:
        limit = (device.memory_stats() or {}).get("bytes_limit")
        fits_in_memory(job.name, workers[:threads].count(device) * slab_bytes, limit)
    shapes = outline(job.identity, job.build, tile_inputs(job, lanes))
    return Plan(cut, slab_tiles, threads, device.platform, shapes)


def _cpu_lanes(job: Job, instance_bytes: int) -> int:
    if job.single or job.crowded or instance_bytes > _HUGE_INSTANCE_BYTES:
        return 1
    if job.instances <= _FEW:
        return _FEWEST_LANES
    # One tile would leave every core but one idle.
    wide = job.instances > CPU_LANES and CPU_LANES * instance_bytes <= _CACHE_BYTES
    return CPU_LANES if wide else CPU_LANES // 2


def _cpu_slab_tiles(job: Job) -> int:
    """Only a few sizes, because each is compiled."""
    return 1 if job.instances <= _FEW else 16 if job.instances <= _MANY else 128


def tile_width(instances: int) -> int:
    """How many small instances run side by side: on accelerators, each one's whole share."""
    if default_device().platform == "cpu":
        return CPU_LANES
    return math.ceil(instances / (len(local_devices()) * cluster.size()))


def tile_inputs(job: Job, *lanes: int) -> Any:
    """The shapes of the inputs of so many instances."""
    return jax.tree.map(
        lambda leaf: jax.ShapeDtypeStruct((*lanes, *leaf.shape[1:]), leaf.dtype),
        job.blank_inputs,
    )


def _bytes(shapes: Any) -> int:
    return sum(math.prod(leaf.shape) * leaf.dtype.itemsize for leaf in jax.tree.leaves(shapes))
