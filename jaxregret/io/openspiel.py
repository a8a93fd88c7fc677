"""Games from OpenSpiel, which the `openspiel` extra installs."""

import importlib
from typing import Any

from jaxregret.games.tree import GameTree
from jaxregret.games.tree_builder import TreeBuilder

MAX_NODES = 10**7
# Chess would fill the memory with long histories well before it reached the limit on nodes.
_MAX_MOVES = 2000


def from_openspiel(game: Any, max_nodes: int = MAX_NODES) -> GameTree:
    """Walk a `pyspiel` game, or the one with that name, into a tree.

    Simultaneous moves are taken in turn. Information sets keep OpenSpiel's names.
    """
    try:
        pyspiel = importlib.import_module("pyspiel")
    except ModuleNotFoundError:
        raise ValueError('OpenSpiel is not installed: pip install "jaxregret[openspiel]"') from None
    try:
        if isinstance(game, str):
            if game.partition("(")[0] not in pyspiel.registered_names():
                raise ValueError(f"OpenSpiel has no game {game!r}")
            try:
                game = pyspiel.load_game(game)
            except IndexError:
                raise ValueError(f"OpenSpiel's {game} lacks a parameter that it needs") from None
        if game.get_type().dynamics == pyspiel.GameType.Dynamics.SIMULTANEOUS:
            game = pyspiel.convert_to_turn_based(game)
        kind = game.get_type()
        sampled = kind.chance_mode == pyspiel.GameType.ChanceMode.SAMPLED_STOCHASTIC
        if sampled or kind.dynamics != pyspiel.GameType.Dynamics.SEQUENTIAL:
            raise ValueError(f"{game} does not list its chance outcomes, and so has no tree")
        return _walk(
            game, max_nodes, kind.information == pyspiel.GameType.Information.PERFECT_INFORMATION
        )
    except pyspiel.SpielError as error:
        raise ValueError(f"OpenSpiel: {error}") from None


def _walk(game: Any, max_nodes: int, sees_all: bool) -> GameTree:
    builder, waiting = TreeBuilder(game.num_players()), [game.new_initial_state()]
    named = game.get_type().provides_information_state_string or not sees_all
    nodes = 1
    while waiting:
        state = waiting.pop()
        if state.is_terminal():
            builder.leaf(state.returns())
            continue
        if state.is_chance_node():
            actions, chances = zip(*state.chance_outcomes(), strict=True)
            builder.chance(chances)
        else:
            actions = state.legal_actions()
            seen = state.information_state_string() if named else state.history_str()
            builder.decision(
                state.current_player(), seen, [state.action_to_string(one) for one in actions]
            )
        nodes += len(actions)
        if nodes > max_nodes or state.move_number() > _MAX_MOVES:
            raise ValueError(
                f"{game} has more than {max_nodes:,} nodes, or {_MAX_MOVES:,} moves in a row"
            )
        waiting += map(state.child, reversed(actions))
    return builder.build()
