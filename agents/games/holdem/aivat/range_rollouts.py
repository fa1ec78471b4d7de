"""The value of a move between two ranges, by playing the hand out with both agents' compiled policies."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .....engine.cards.deck import DECK
from .....engine.compiled.jit import Cell, Record, inlined, kernel
from .....engine.compiled.pointers import copy_record, scratch
from .....engine.compiled.policy import HANDLE, Policy, call_any
from .....engine.compiled.rules import MAX_SEATS, OVER
from .....engine.compiled.streams import STREAM, open_stream, random_bit, random_word, uniform
from .....engine.estimator import FinishedGame
from .....engine.games.holdem.rules import apply, payoff
from .....engine.games.holdem.state import HoldemState
from .....engine.games.holdem.table import PREFLOP, RIVER, STATE
from .sampled_showdowns import FIRST_FREE_LANE

_GOLDEN_RATIO = (5**0.5 - 1) / 2
"""Its multiples spread the opponent's hands evenly beside the mover's, which are taken in equal steps."""
_FLOP_CARDS = 3


@inlined
def _hand_at(hands: np.ndarray, cumulative: np.ndarray, share: float) -> int:
    """Find the hand at which the cumulative weights pass this share of their total."""
    return int(hands[np.searchsorted(cumulative[:-1], share * cumulative[-1], side="right")])


@inlined
def _redeal_board(state: Record, stream: Record) -> None:
    """Replace all that the state knows of the cards to come."""
    state.chance.position = random_word(stream)
    state.deck = DECK ^ state.hole[0] ^ state.hole[1]
    for street in range(state.street, RIVER):
        board = state.boards[street]
        for _ in range(_FLOP_CARDS if street == PREFLOP else 1):
            board |= 1 << random_bit(stream, state.deck ^ board)
        state.boards[street + 1] = board


@kernel
def _play_out(
    cell: Cell,
    players: np.ndarray,
    move: float,
    hands: np.ndarray,
    own: np.ndarray,
    opponent: np.ndarray,
    rollouts: int,
    seed: int,
    deal: int,
) -> tuple[float, int]:
    """Return the sum of the mover's returns, and their number. `own` and `opponent` are cumulative weights."""
    start = cell[()]
    seat = start.to_move
    state = scratch(1, STATE)[0]
    stream = scratch(1, STREAM)[0]
    returns = scratch(MAX_SEATS, np.float64)
    open_stream(stream, seed, deal, FIRST_FREE_LANE)
    own_offset = uniform(stream)
    opponent_offset = uniform(stream)
    total = 0.0
    played = 0
    for rollout in range(rollouts):
        copy_record(state, start)
        state.hole[seat] = _hand_at(hands, own, (rollout + own_offset) / rollouts)
        state.hole[1 - seat] = _hand_at(hands, opponent, (rollout * _GOLDEN_RATIO + opponent_offset) % 1)
        if state.hole[0] & state.hole[1]:
            continue
        _redeal_board(state, stream)
        apply(state, move)
        while state.to_move != OVER:
            apply(state, call_any(players[state.to_move], state, stream))
        payoff(state, returns)
        total += returns[seat]
        played += 1
    return total, played


class MoveRanges(NamedTuple):
    """The range with which a move is made, and the opponent's."""

    hands: np.ndarray
    """These are masks, and both ranges have a weight for each."""
    own: np.ndarray
    opponent: np.ndarray
    pairs: float
    """This is the weight of all pairs of hands that share no card."""


class RangeRollouts:
    """Plays hands out between two policies, which are given by seat. It reads only what is public in a state."""

    def __init__(self, policies: Sequence[Policy]) -> None:
        self._policies = policies  # their memories must stay alive
        self._players = np.array([policy.handle(STATE) for policy in policies], HANDLE)

    def error_of(
        self, guess: float, state: HoldemState, move: float, ranges: MoveRanges, rollouts: int, game: FinishedGame
    ) -> float:
        """Estimate how much more than `guess` the mover makes by a move. Of `game` only the seed and the deal count.

        The estimate has the same mean for any number of rollouts, since it divides by the expected number of those
        whose hands share no card, and not by the actual one.
        """
        own = ranges.own.cumsum()
        opponent = ranges.opponent.cumsum()
        cell = np.asarray(state.record)
        total, played = _play_out(
            cell, self._players, move, ranges.hands, own, opponent, rollouts, game.seed, game.deal
        )
        expected = rollouts * ranges.pairs / (own[-1] * opponent[-1])
        return float((total - played * guess) / expected)
