"""Views and moves from Python, which every user's bot pays for."""

import itertools
import random
from collections.abc import Callable

import pyspiel

from sparring.engine import make_game
from sparring.engine.game import Game

from .measure import race
from .peers import openspiel_holdem

GAMES_A_CALL = 200
TARGET = 0.25


def our_games(game: Game) -> Callable[[], int]:
    """Make a function that plays new random games, with a view for each move, and counts the moves."""
    choice = random.Random(1).choice
    deals = itertools.count()

    def play() -> int:
        moves = 0
        for deal in itertools.islice(deals, GAMES_A_CALL):
            state = game.new_state(1, deal)
            while (seat := state.to_move) is not None:
                view = state.view(seat)
                state.apply(choice(view.legal_actions))
                moves += 1
            state.returns()
        return moves

    return play


def their_games(game: pyspiel.Game, observes: bool) -> Callable[[], int]:
    """Make the same function for OpenSpiel. Only the players' moves count.

    Every card is equally likely in these games, so chance picks among its legal actions, which is quicker than
    weighing `chance_outcomes`.
    """
    choice = random.Random(1).choice
    terminal = int(pyspiel.PlayerId.TERMINAL)

    def play() -> int:
        moves = 0
        for _ in range(GAMES_A_CALL):
            state = game.new_initial_state()
            while (player := state.current_player()) != terminal:
                if player >= 0:
                    moves += 1
                    if observes:
                        state.information_state_string(player)
                state.apply_action(choice(state.legal_actions()))
            state.returns()
        return moves

    return play


def _race_games(spec: str, peer: pyspiel.Game) -> None:
    ours = our_games(make_game(spec))
    theirs = their_games(peer, observes=True)
    lengths = f"{ours() / GAMES_A_CALL:.1f} moves a game against {theirs() / GAMES_A_CALL:.1f}"
    race(f"Moves of {spec}, with {lengths}", ours, theirs, TARGET)
    race("The same, where OpenSpiel observes nothing", ours, their_games(peer, observes=False), target=None)


def python_moves() -> None:
    """Whole random games through `view` and `apply`, against pyspiel with an information state for each move."""
    _race_games("leduc_poker", pyspiel.load_game("leduc_poker"))
    _race_games("holdem", openspiel_holdem(2, first_players="1 2 2 2"))


BENCHMARKS = [python_moves]
