"""Any agent's policy in a small game, as a policy of OpenSpiel's."""

from typing import Any

import numpy as np

from ....engine.agent import Agent
from ....engine.errors import InputError
from ....engine.game import Game
from ....engine.games.plain.game import PlainState
from ....engine.games.plain.open_spiel import OpenSpiel, import_pyspiel
from ....engine.games.small_poker.games import KuhnPoker, LeducPoker, SmallPoker
from ....engine.trees.nodes import CHANCE
from ...algorithms.cfr.stated import StatedPolicy, stated_policy

_SUITS = {KuhnPoker: 1, LeducPoker: 2}
"""OpenSpiel has these pokers under the same names. It numbers the cards by rank, and within a rank by suit."""
_RANKS = "JQK"
_SAME_PROBABILITY = 1e-6


def openspiel_policy(game: Game, agent: Agent) -> Any:
    """Return an agent's stated probabilities as an `open_spiel.python.policy.TabularPolicy`.

    The policy's attribute `game` is OpenSpiel's game: `kuhn_poker` or `leduc_poker` with its default parameters, or
    the one that `openspiel(name=...)` names.
    """
    spiel_game = _spiel_game(game)
    stated = stated_policy(game, agent)

    from open_spiel.python.policy import TabularPolicy

    policy = TabularPolicy(spiel_game)
    if isinstance(game, SmallPoker):
        _fill_from_poker(policy, game, stated.strategy)
    else:
        _fill_from_own_states(policy, stated)
    return policy


def _spiel_game(game: Game) -> Any:
    """Return OpenSpiel's game with the same rules, or raise InputError if it has none."""
    if isinstance(game, OpenSpiel):
        return game.rules.game
    if type(game) not in _SUITS:
        raise InputError(
            f"OpenSpiel has no game with the rules of {game.spec}. A policy loads there from kuhn_poker, leduc_poker"
            " and openspiel(name=...)"
        )
    return import_pyspiel().load_game(game.name)


def _fill_from_poker(policy: Any, game: SmallPoker, strategy: np.ndarray) -> None:
    """Fill the table from a small poker's. Both programs list the legal actions as fold, call, and raise."""
    for state, probabilities in zip(policy.states, policy.action_probability_array, strict=True):
        node, hand = _node_and_hand(game, state)
        probabilities[state.legal_actions()] = strategy[game.public_tree.children(node), hand]


def _node_and_hand(game: SmallPoker, spiel_state: Any) -> tuple[int, int]:
    """Follow the history of a state of OpenSpiel's down the public tree. Suits make no difference."""
    tree = game.public_tree
    suits = _SUITS[type(game)]
    replay = spiel_state.get_game().new_initial_state()
    history = spiel_state.history()
    hole_cards = history[: game.seats]
    for card in hole_cards:
        replay.apply_action(card)
    node = 0
    for move in history[game.seats :]:
        if tree.player(node) == CHANCE:
            node = tree.child(node, f"board {_RANKS[move // suits]}")
        else:
            node = tree.children(node)[replay.legal_actions().index(move)]
        replay.apply_action(move)
    rank = _RANKS[hole_cards[spiel_state.current_player()] // suits]
    return node, tree.holdings.names.index(rank)


def _fill_from_own_states(policy: Any, stated: StatedPolicy) -> None:
    """Fill the table for one of OpenSpiel's own games.

    Where a game has no information states, OpenSpiel keys its table by observations, which may forget moves. An agent
    that does not forget them cannot be written there.
    """
    cells = stated.strategy.ravel()
    filled = set()
    for state, places in stated.tree.decision_states():
        assert isinstance(state, PlainState)
        row = policy.state_index(state.position)
        probabilities = np.zeros_like(policy.action_probability_array[row])
        for action in state.legal_actions():
            probabilities[action.number] = cells[places[str(action)]]
        if row in filled and np.abs(policy.action_probability_array[row] - probabilities).max() > _SAME_PROBABILITY:
            raise InputError(
                f"OpenSpiel's table for {policy.game} has one row for positions that look alike, and this agent plays"
                " them differently after different moves. Export Sparring's own table instead"
            )
        policy.action_probability_array[row] = probabilities
        filled.add(row)
