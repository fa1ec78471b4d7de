"""The compiled match loop: policies at one table, every deal in every rotation."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from ..ratings.estimate import BUCKETS
from .jit import Record, inlined, kernel
from .pointers import copy_record, scratch
from .policy import HANDLE, Choose, Policy, caller_for
from .rules import MAX_SEATS, OVER, CompiledGame, Rules
from .streams import CARDS_LANE, FIRST_SEAT_LANE, SEATING_LANE, STREAM, open_stream, shuffle

_FEW_MOVES = 5
"""A game with fewer moves is dealt again for each rotation. That is as cheap as a copy, and optimises better."""


@inlined
def draw_order(stream: Record, seed: int, deal: int, order: np.ndarray) -> None:
    """Draw the cyclic order of a table's slots for one deal. In rotation r, seat s has slot order[(s + r) % n]."""
    for slot in range(len(order)):
        order[slot] = slot
    if len(order) > 2:
        open_stream(stream, seed, deal, SEATING_LANE)
        shuffle(stream, order)


@cache
def _match_kernel(rules: Rules, call: Choose) -> Callable[..., None]:
    """Make the match loop for a game's rules. `call` asks a player for its move."""
    layout = rules.state
    deal_cards = rules.deal
    is_legal = rules.is_legal
    apply = rules.apply
    payoff = rules.payoff
    fixed_seats = rules.seats
    most_moves = rules.most_moves
    deal_again = most_moves < _FEW_MOVES

    @kernel
    def play_deals(
        blank: Record, players: np.ndarray, seed: int, first: int, last: int, rotations: int, totals: np.ndarray
    ) -> None:
        dealt = scratch(1, layout)[0]
        state = scratch(1, layout)[0]
        chance = scratch(1, STREAM)[0]
        streams = scratch(MAX_SEATS, STREAM)
        order = scratch(MAX_SEATS, np.int64)
        returns = scratch(MAX_SEATS, np.float64)
        slots = scratch(MAX_SEATS, np.uint64)
        seats = fixed_seats if fixed_seats else len(players)
        for deal in range(first, last):
            draw_order(chance, seed, deal, order[:seats])
            for rotation in range(seats):
                if rotation == rotations:
                    break
                if rotation == 0 or deal_again:
                    copy_record(state, blank)
                    open_stream(chance, seed, deal, CARDS_LANE)
                    deal_cards(state, chance)
                    copy_record(dealt, state)
                else:
                    copy_record(state, dealt)
                for seat in range(seats):
                    open_stream(streams[seat], seed, deal, FIRST_SEAT_LANE + seat)
                    wraps = seat + rotation >= seats  # a division would cost more than this
                    slots[seat] = order[seat + rotation - seats * wraps]
                for _ in range(most_moves):
                    if state.to_move == OVER:
                        break
                    move = call(players[slots[state.to_move]], state, streams[state.to_move])
                    if not is_legal(state, move):
                        raise RuntimeError("a built-in agent made an illegal move")
                    apply(state, move)
                payoff(state, returns)
                for seat in range(seats):
                    totals[slots[seat], deal % BUCKETS] += returns[seat]

    return play_deals


class CompiledMatch:
    """This is one table of policies, with one in each slot."""

    def __init__(self, game: CompiledGame, policies: Sequence[Policy], seed: int) -> None:
        self._policies = policies  # their memories must stay alive
        players = np.array([policy.handle(game.rules.state) for policy in policies], HANDLE)
        self._table = game.blank_record(), players, seed
        self._kernel = _match_kernel(game.rules, caller_for(policies))

    def play(self, first: int, last: int, totals: np.ndarray, rotations: int = MAX_SEATS) -> None:
        """Add the returns of deals [first, last) to totals[slot, bucket].

        Copies of one agent play the same game in every rotation, so a count of distinct games asks for only one.
        """
        self._kernel(*self._table, first, last, rotations, totals)
