"""Building a game tree node by node, without recursion."""

import math
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from jaxregret.core.checks import whole_number
from jaxregret.games.tree import GameTree, InformationSet, TreeLayout, TreeNames
from jaxregret.learners.decision_graph import DecisionGraph

MAX_TREE_PLAYERS = 64
# Files give chances to as few as six places.
_CHANCE_ROUNDING, _ROUNDING_OF_EACH = 1e-5, 5e-7


class _Path(NamedTuple):
    """What led to a node."""

    chance: float
    last: tuple[int, ...]
    """Each player's last choice, or 0."""
    collected: tuple[float, ...]


class _Player:
    """One player's information sets, as decision points after a root with one choice."""

    def __init__(self) -> None:
        self.points: dict[Hashable, int] = {}
        self.names: list[str] = [""]
        self.actions: list[tuple[str, ...]] = [("",)]
        self.parents, self.depths, self.firsts = [0], [0], [0]
        self.choice_depths = [0]
        self._taken: set[str] = set()

    def add(self, key: Hashable, name: str, actions: tuple[str, ...], parent: int) -> None:
        depth = self.choice_depths[parent] + 1
        self.points[key] = len(self.names)
        # Results are listed by name.
        while name in self._taken:
            name = f"{name} ({len(self.names)})"
        self._taken.add(name)
        self.names.append(name)
        self.actions.append(actions)
        self.parents.append(parent)
        self.depths.append(depth)
        self.firsts.append(len(self.choice_depths))
        self.choice_depths += [depth] * len(actions)


class TreeBuilder:
    """Takes the nodes in depth-first order: each one, then all that follows each branch.

    Any node may carry `payoffs`, which add up along the path.

    >>> builder = TreeBuilder(players=1)
    >>> builder.chance([0.5, 0.5])
    >>> for prize in 1, -3:
    ...     builder.decision(0, "blind", ["take", "leave"])
    ...     builder.leaf([prize])
    ...     builder.leaf([0])
    >>> builder.build().payoffs.ravel().tolist()
    [1.0, 0.0, -3.0, 0.0]
    """

    def __init__(self, players: int | Sequence[str]) -> None:
        self._names = tuple(players) if isinstance(players, Iterable) else ()
        count = len(self._names) if isinstance(players, Iterable) else players
        count = whole_number("players", count, 1, MAX_TREE_PLAYERS)
        self._players = [_Player() for _ in range(count)]
        self._waiting = [_Path(1.0, (0,) * count, (0.0,) * count)]
        self._leaves: list[_Path] = []

    @property
    def complete(self) -> bool:
        """Whether every branch has ended in a leaf."""
        return not self._waiting

    def chance(
        self, probabilities: Sequence[float], payoffs: Sequence[float] | None = None
    ) -> None:
        for one in probabilities:
            if not 0 <= one <= 1 + _CHANCE_ROUNDING:
                raise ValueError(f"chance probabilities must lie in [0, 1], but one is {one:.7g}")
        mass = math.fsum(probabilities)
        if abs(mass - 1) > max(_CHANCE_ROUNDING, _ROUNDING_OF_EACH * len(probabilities)):
            raise ValueError(f"chance probabilities must sum to 1, but they sum to {mass:.7g}")
        chance, last, collected = self._arrive(payoffs)
        self._waiting += [
            _Path(chance * one / mass, last, collected) for one in reversed(probabilities)
        ]

    def decision(
        self,
        player: int,
        information_set: Hashable,
        actions: Sequence[str],
        payoffs: Sequence[float] | None = None,
        name: str | None = None,
    ) -> None:
        """`player` counts from 0. Equal values of `information_set` mark one set, and name it."""
        if not (0 <= player < len(self._players) and len(actions)):
            raise ValueError(
                f"a decision needs a player from 0 to {len(self._players) - 1}, and an action"
            )
        own, (chance, last, collected) = self._players[player], self._arrive(payoffs)
        if information_set not in own.points:
            own.add(
                information_set,
                str(information_set) if name is None else name,
                tuple(actions),
                last[player],
            )
        point = own.points[information_set]
        if len(actions) != len(own.actions[point]) or last[player] != own.parents[point]:
            fault = (
                f"has {len(actions)} actions here, and {len(own.actions[point])} before"
                if len(actions) != len(own.actions[point])
                else "breaks perfect recall: their own earlier choices differ within it"
            )
            raise ValueError(f"player {player + 1}'s information set {own.names[point]} {fault}")
        before, after = last[:player], last[player + 1 :]
        choices = reversed(range(own.firsts[point], own.firsts[point] + len(actions)))
        self._waiting += [_Path(chance, (*before, choice, *after), collected) for choice in choices]

    def leaf(self, payoffs: Sequence[float] | None = None) -> None:
        self._leaves.append(self._arrive(payoffs))

    def build(self) -> GameTree:
        if not self.complete:
            raise ValueError(
                f"the tree is not complete: {len(self._waiting):,} branches have no node"
            )
        chance, last, payoffs = (np.array(field) for field in zip(*self._leaves, strict=True))
        graphs, sets = [], []
        for player, own in enumerate(self._players):
            links = np.array(own.parents[1:], int), np.arange(1, len(own.parents))
            graph, coordinates = DecisionGraph.of(
                np.array(list(map(len, own.actions))), np.array(own.depths), links
            )
            last[:, player] = coordinates[last[:, player]]
            listed = zip(own.names[1:], own.actions[1:], own.firsts[1:], strict=True)
            sets.append(
                [
                    InformationSet(name, actions, coordinates[first : first + len(actions)])
                    for name, actions, first in listed
                ]
            )
            graphs.append(graph)
        tree = GameTree(
            payoffs, TreeLayout.of(graphs, chance, last), None, TreeNames(self._names, tuple(sets))
        )
        return tree.with_payoffs(payoffs)

    def _arrive(self, payoffs: Sequence[float] | None) -> _Path:
        if self.complete:
            raise ValueError("the tree is already complete")
        if payoffs is not None and len(payoffs) != len(self._players):
            raise ValueError(f"an outcome needs {len(self._players)} payoffs, found {len(payoffs)}")
        path = self._waiting.pop()
        if payoffs is None:
            return path
        return _Path(
            path.chance,
            path.last,
            tuple(so_far + now for so_far, now in zip(path.collected, payoffs, strict=True)),
        )
