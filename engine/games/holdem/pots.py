"""The end of a hand: side pots, split pots, and scoring an all-in by its equity."""

import numpy as np

from ...cards.deck import FULL_BOARD
from ...cards.evaluator import card_key, draw_cards, key_of, score
from ...compiled.bits import count_bits, lowest_bit, nth_bit
from ...compiled.jit import Record, inlined, kernel
from ...compiled.pointers import scratch
from .table import MOST_PLAYERS, RIVER, next_seat

_BEYOND_ALL = 1 << 62
"""This is larger than any stake or score."""


@inlined
def _list_pots(state: Record, amounts: np.ndarray, contenders: np.ndarray) -> int:
    """Write each pot's amount and contenders, the main pot first, and return how many pots there are.

    Only live players' stakes divide pots, so pots with the same contenders are one.
    """
    pots = 0
    rest = state.live
    floor = 0
    left = state.pot
    while rest:
        level = _BEYOND_ALL
        seats = rest
        while seats:
            level = min(level, state.paid[lowest_bit(seats)])
            seats &= seats - 1
        contenders[pots] = rest
        amounts[pots] = state.dead if pots == 0 else 0
        for seat in range(state.seats):
            amounts[pots] += max(0, min(state.paid[seat], level) - floor)
            rest &= ~(int(state.paid[seat] <= level) << seat)
        left -= amounts[pots]
        pots += 1
        floor = level
    amounts[pots - 1] += left  # what a folder paid beyond every live player
    return pots


@inlined
def _winners(contenders: int, scores: np.ndarray) -> int:
    """Return the mask of the contenders with the best score."""
    best = -_BEYOND_ALL
    winners = 0
    while contenders:
        seat = lowest_bit(contenders)
        contenders &= contenders - 1
        # Arithmetic stands in for branches here, since the processor could not predict them.
        winners = winners * (scores[seat] <= best) | int(scores[seat] >= best) << seat
        best = max(best, scores[seat])
    return winners


@inlined
def _score_hands(state: Record, keys: np.ndarray, board: int, board_key: int, scores: np.ndarray) -> None:
    seats = state.live
    while seats:
        seat = lowest_bit(seats)
        seats &= seats - 1
        scores[seat] = score(board_key + keys[seat], board | state.hole[seat])


@kernel
def award(state: Record, scores: np.ndarray) -> None:
    """Pay each pot to its best scores. Odd chips go one each to the winners nearest the button's left."""
    amounts = scratch(MOST_PLAYERS, np.int64)
    contenders = scratch(MOST_PLAYERS, np.int64)
    for pot in range(_list_pots(state, amounts, contenders)):
        winners = _winners(contenders[pot], scores)
        seat = state.button
        share, odd = divmod(amounts[pot], count_bits(winners))
        for place in range(count_bits(winners)):
            seat = next_seat(winners, seat)
            state.stack[seat] += share + (place < odd)


@kernel
def _subtract_equities(state: Record, keys: np.ndarray) -> None:
    """Take each seat's expected winnings off its luck: over every river on the turn, else over seeded boards."""
    amounts = scratch(MOST_PLAYERS, np.int64)
    contenders = scratch(MOST_PLAYERS, np.int64)
    scores = scratch(MOST_PLAYERS, np.int64)
    pots = _list_pots(state, amounts, contenders)
    seen = state.boards[state.street]
    deck = state.deck ^ seen
    seen_key = key_of(seen)
    missing = FULL_BOARD - count_bits(seen)
    boards = count_bits(deck) if missing == 1 else state.runouts
    for board in range(boards):
        if missing == 1:
            river = nth_bit(deck, board)
            cards = 1 << river
            key = card_key(river)
        else:
            cards, key = draw_cards(state.chance, deck, count_bits(deck), missing)
        _score_hands(state, keys, seen | cards, seen_key + key, scores)
        for pot in range(pots):
            winners = _winners(contenders[pot], scores)
            share = amounts[pot] / (boards * count_bits(winners))
            while winners:
                state.luck[lowest_bit(winners)] -= share
                winners &= winners - 1


@kernel
def settle(state: Record) -> None:
    """Pay out the pots. After an early all-in, also note each seat's luck: what it won beyond its equity."""
    if count_bits(state.live) == 1:
        state.stack[lowest_bit(state.live)] += state.pot
        return
    keys = scratch(MOST_PLAYERS, np.int64)
    scores = scratch(MOST_PLAYERS, np.int64)
    by_equity = state.runouts > 0 and state.street < RIVER
    for seat in range(state.seats):
        keys[seat] = key_of(state.hole[seat])
        state.luck[seat] = -state.stack[seat] * by_equity
    _score_hands(state, keys, state.boards[RIVER], key_of(state.boards[RIVER]), scores)
    award(state, scores)
    if by_equity:
        for seat in range(state.seats):
            state.luck[seat] += state.stack[seat]
        _subtract_equities(state, keys)
