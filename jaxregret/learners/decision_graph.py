"""Strategy sets made of decision points: a tree's sequence form, or the paths of an acyclic graph.

Each choice leads on to some points: in a tree to all those that it may reach next, and in a graph
to the head of its edge. A vertex makes one choice at every point that it reaches, and a strategy
gives each choice's chance of being made. Coordinate 0 is the root's one choice, and is always 1.
"""

import itertools
from collections.abc import Callable, Sequence
from typing import Any, Self

import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from jaxregret.core import elementary
from jaxregret.core.compiler import once
from jaxregret.core.lanes import largest, total
from jaxregret.core.pytree import Module, static
from jaxregret.core.sparse import Indices, Links
from jaxregret.learners.strategy_sets import Cumulants, StrategySet

# Each level is compiled, at a few hundredths of a second.
MAX_LEVELS = 200

Channels = tuple[Array, ...]
Settle = Callable[[int, Channels], tuple[Channels, Any]]
"""From a block's number and its choices' values, [choices, points, *lanes], to its points' values
and anything else worth keeping."""


class _Level(Module):
    """The points at one distance from the root, in blocks of those with equally many choices."""

    below: Links | None
    """From the points of the next `deeper` levels to this one's choices."""
    above: Links | None
    """From the choices of the last `higher` levels to this one's points."""
    blocks: tuple[tuple[int, int], ...] = static()
    """Each block's numbers of choices and of points."""
    deeper: int = static()
    higher: int = static()


class DecisionGraph(StrategySet):
    """Every method takes one or two passes over the levels, in time linear in the choices."""

    levels: tuple[_Level, ...]
    log_count: float = static()

    @classmethod
    def of(
        cls, counts: Indices, depths: Indices, links: tuple[Indices, Indices]
    ) -> tuple[Self, Indices]:
        """Lay out points with `counts` choices each, of which the first is the root and has one.

        Choices are numbered point by point. `links` pairs choices with the points that they lead
        to, whose `depths` must be greater. Also gives each choice's coordinate.
        """
        if depths.max() > MAX_LEVELS:
            raise ValueError(
                f"a player may decide at most {MAX_LEVELS} times in one play, and here"
                f" {depths.max():,} times"
            )
        order = np.lexsort((counts, depths))
        kinds, sizes = np.unique(np.c_[depths, counts][order], axis=0, return_counts=True)
        place, block = np.argsort(order), np.repeat(np.arange(len(sizes)), sizes)[np.argsort(order)]
        first_point, first_choice = _starts(sizes), _starts(sizes * kinds[:, 1])
        owner = np.repeat(np.arange(len(counts)), counts)
        turn = np.arange(len(owner)) - _starts(counts)[owner]
        coordinates = (first_choice[block] + place - first_point[block])[owner] + turn * sizes[
            block
        ][owner]

        edges = np.searchsorted(kinds[:, 0], np.arange(depths.max() + 2))
        points, choices = first_point[edges], first_choice[edges]
        tails, heads = coordinates[links[0]], place[links[1]]
        starts, ends = depths[owner[links[0]]], depths[links[1]]
        levels = []
        for depth, (first, stop) in enumerate(itertools.pairwise(edges)):
            out, into = starts == depth, ends == depth
            deeper, higher = (
                int(ends[out].max(initial=depth)) - depth,
                depth - int(starts[into].min(initial=depth)),
            )
            below = _links(
                heads[out],
                points[[depth + 1, depth + 1 + deeper]],
                tails[out],
                choices[depth : depth + 2],
            )
            above = _links(
                tails[into],
                choices[[depth - higher, depth]],
                heads[into],
                points[depth : depth + 2],
            )
            blocks = tuple(
                zip(kinds[first:stop, 1].tolist(), sizes[first:stop].tolist(), strict=True)
            )
            levels.append(_Level(below, above, blocks, deeper, higher))
        return cls(tuple(levels), _log_vertices(counts, depths, links)), coordinates

    @property
    def blocks(self) -> list[tuple[int, int]]:
        """Each block's numbers of choices and of points, from the root down."""
        return [block for level in self.levels for block in level.blocks]

    @property
    def size(self) -> int:
        return sum(choices * points for choices, points in self.blocks)

    @property
    def log_vertices(self) -> float:
        return self.log_count

    def upwards(self, scores: Sequence[Array | None], settle: Settle) -> tuple[Channels, list[Any]]:
        """From the deepest points to the root, whose values it gives, with what each block kept.

        In each channel, a choice's value is its score, if any, plus the values of its next points.
        """
        like = next(one for one in scores if one is not None)
        values: list[Channels] = []
        kept: list[Any] = []
        stop, number = self.size, len(self.blocks)
        for level in reversed(self.levels):
            first = stop - sum(choices * points for choices, points in level.blocks)
            channels = [
                jnp.zeros_like(like[first:stop]) if one is None else one[first:stop]
                for one in scores
            ]
            if level.below is not None:
                deeper = zip(*values[: level.deeper], strict=True)
                channels = [
                    once(own + level.below(*parts))
                    for own, parts in zip(channels, deeper, strict=True)
                ]
            number, stop = number - len(level.blocks), first
            blocks = zip(*(_in_blocks(channel, level.blocks) for channel in channels), strict=True)
            settled, extras = zip(
                *itertools.starmap(settle, enumerate(blocks, number)), strict=True
            )
            values.insert(0, tuple(map(jnp.concatenate, zip(*settled, strict=True))))
            kept[:0] = extras
        return tuple(channel[0] for channel in values[0]), kept

    def downwards(self, behaviour: Sequence[Array]) -> Array:
        """The strategy, from each block's chances of its choices: [choices, points, *lanes]."""
        made: list[Array] = []
        waiting = iter(behaviour)
        for level in self.levels:
            chances = [next(waiting) for _ in level.blocks]
            if level.above is not None:
                reached = jnp.split(
                    level.above(*made[-level.higher :]), _starts([n for _, n in level.blocks])[1:-1]
                )
                chances = [own * mass[None] for own, mass in zip(chances, reached, strict=True)]
            made.append(once(jnp.concatenate([own.reshape(-1, *own.shape[2:]) for own in chances])))
        return jnp.concatenate(made)

    def log_partition(self, scores: Array) -> Array:
        return self.upwards([scores], _soft_choice)[0][0]

    def best(self, scores: Array) -> Array:
        return self.upwards([scores], lambda _, values: ((largest(values[0]),), None))[0][0]

    def lowered(self, scores: Array, amount: Array) -> Array:
        return jnp.concatenate([scores[:1] - amount[None], scores[1:]])

    def centred(self, scores: Array, strategy: Array | None = None) -> Array:
        """Each point's value moves from its own choices to those that lead to it."""
        masses = None if strategy is None else _in_blocks(strategy, self.blocks)

        def centre(block: int, values: Channels) -> tuple[Channels, Array]:
            (own,) = values
            if masses is None:
                value = largest(own)
            else:
                reach = total(masses[block])
                value = jnp.where(reach > 0, total(own, masses[block]) / reach, largest(own))
            # No vertex's worth depends on it.
            value = once(lax.stop_gradient(value))
            return (value,), (own - value[None] if block else own).reshape(-1, *own.shape[2:])

        return jnp.concatenate(self.upwards([scores], centre)[1])

    def softmax(self, gaps: Array) -> Array:
        return self.downwards(self.upwards([gaps], _soft_choice)[1])

    def cumulants(self, gaps: Array) -> Cumulants:
        """Cumulants add over the points that follow a choice, and mix over a point's choices."""

        def mix(block: int, values: Channels) -> tuple[Channels, None]:
            scores, means, variances, thirds = values
            (log_partition,), chances = _soft_choice(block, (scores,))
            mean = total(chances, means)
            away = once(means - mean[None])
            variance = total(chances, variances + away * away)
            third = total(chances, thirds + away * (3 * variances + away * away))
            return (log_partition, mean, variance, third), None

        return Cumulants(*self.upwards([gaps, gaps, None, None], mix)[0])


def _soft_choice(_: int, values: Channels) -> tuple[Channels, Array]:
    (scores,) = values
    if len(scores) == 1:
        return (scores[0],), jnp.ones_like(scores)
    top = lax.stop_gradient(largest(scores))
    weights = elementary.exp(scores - top[None])
    mass = total(weights)
    return (top + elementary.log(mass),), once(weights * (1 / mass)[None])


def _in_blocks(values: Array, blocks: Sequence[tuple[int, int]]) -> list[Array]:
    edges = _starts([choices * points for choices, points in blocks])
    pieces = zip(itertools.pairwise(edges), blocks, strict=True)
    return [
        values[first:stop].reshape(*block, *values.shape[1:]) for (first, stop), block in pieces
    ]


def _starts(sizes: Any) -> Indices:
    """Where each of some runs starts, and then where the last one ends."""
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def _links(sources: Indices, inputs: Indices, targets: Indices, outputs: Indices) -> Links | None:
    """`inputs` and `outputs` are the ranges in which the sources and the targets lie."""
    if not len(sources):
        return None
    return Links.of(
        sources - inputs[0], targets - outputs[0], int(np.ptp(inputs)), int(np.ptp(outputs))
    )


def _log_vertices(counts: Indices, depths: Indices, links: tuple[Indices, Indices]) -> float:
    owner, firsts = np.repeat(np.arange(len(counts)), counts), _starts(counts)[:-1]
    values = np.zeros(len(counts))
    # Each sweep settles one more level, from the deepest up.
    for _ in range(depths.max() + 1):
        below = np.bincount(links[0], values[links[1]], len(owner))
        values = np.logaddexp.reduceat(below, firsts)
    return float(values[0])
