"""Dealing and betting in no-limit hold'em, as kernels."""

import numpy as np

from ...betting import CALL, FOLD
from ...cards.dealing import draw_card, random_fraction
from ...cards.deck import DECK, FLOP_SIZE, HOLE_SIZE
from ...compiled.bits import count_bits, lowest_bit
from ...compiled.jit import Record, inlined, kernel
from ...compiled.rules import OVER, Rules
from ...compiled.streams import below
from .pots import settle
from .table import (
    BET,
    CALLED,
    CALLED_RAISE,
    CHECKED,
    NOT_ACTED,
    PREFLOP,
    REMEMBERED_MOVES,
    RERAISED,
    RIVER,
    SILENT,
    STATE,
    STREET_COUNT,
    next_seat,
    to_call,
)


@inlined
def _take_cards(state: Record, deck: int, count: int) -> int:
    """Draw so many cards from a deck, and return their mask."""
    fraction = random_fraction(state.chance)
    cards = 0
    for drawn in range(count):
        card, fraction = draw_card(fraction, deck ^ cards, count_bits(deck) - drawn)
        cards |= 1 << card
    return cards


@kernel
def deal_cards(state: Record, known_seat: int, known_street: int) -> None:
    """Deal all but one seat's hole cards (-1 for none) and the board up to a street."""
    deck = DECK ^ state.boards[known_street] ^ (state.hole[known_seat] if known_seat >= 0 else 0)
    for seat in range(state.seats):
        if seat != known_seat:
            state.hole[seat] = _take_cards(state, deck, HOLE_SIZE)
            deck ^= state.hole[seat]
    deck |= state.boards[known_street]
    state.deck = deck
    for street in range(known_street, RIVER):
        seen = state.boards[street]
        state.boards[street + 1] = seen | _take_cards(state, deck ^ seen, FLOP_SIZE if street == PREFLOP else 1)


@inlined
def _start_street(state: Record, street: int) -> None:
    state.street = street
    state.high = 0
    state.largest_raise = 0
    state.pending = state.able
    state.raises = 0
    for seat in range(state.seats):
        state.bet[seat] = 0
        state.acted_at[seat] = NOT_ACTED


@inlined
def pay(state: Record, seat: int, amount: int) -> int:
    """Move up to `amount` from a stack into the pot, and say how much that was."""
    amount = min(amount, state.stack[seat])
    state.stack[seat] -= amount
    state.paid[seat] += amount
    state.pot += amount
    state.able &= ~(int(state.stack[seat] == 0) << seat)
    return amount


@inlined
def post(state: Record, seat: int, amount: int) -> None:
    """Pay up to `amount` as part of a seat's bet on this street."""
    state.bet[seat] += pay(state, seat, amount)
    state.high = max(state.high, state.bet[seat])


@kernel
def clear_table(state: Record) -> None:
    """Deal a new hand to every seat that has chips. Nothing is posted yet."""
    state.live = 0
    state.pot = 0
    state.move_count = 0
    for seat in range(state.seats):
        state.live |= int(state.stack[seat] > 0) << seat
        state.paid[seat] = 0
        for street in range(STREET_COUNT):
            state.lines[seat, street] = SILENT
    state.able = state.live
    _start_street(state, PREFLOP)
    deal_cards(state, -1, PREFLOP)


@inlined
def _can_be_outbid(state: Record, seat: int, amount: int) -> bool:
    """Tell whether any other seat that is still in can put in more than this total."""
    others = state.live & ~(1 << seat)
    while others:
        other = lowest_bit(others)
        others &= others - 1
        if state.bet[other] + state.stack[other] > amount:
            return True
    return False


@kernel
def _pass_turn(state: Record, after: int) -> None:
    """Pass the turn to whoever acts next, on this street or the next, or else end the hand."""
    if not state.pending and state.street < RIVER and count_bits(state.able) > 1:
        _start_street(state, state.street + 1)
        after = state.button
    if state.pending and count_bits(state.live) > 1:
        state.to_move = next_seat(state.pending, after)
    else:
        settle(state)
        state.to_move = OVER


@kernel
def open_betting(state: Record, last_blind: int) -> None:
    """Give the first turn to the seat after the last blind."""
    state.pending = state.able
    for seat in range(state.seats):
        if not _can_be_outbid(state, seat, state.bet[seat]):  # its blind already covers everyone
            state.pending &= ~(1 << seat)
    _pass_turn(state, last_blind)


@kernel
def start_hand(state: Record) -> None:
    """Deal a hand, post the antes and the blinds, and open the betting."""
    clear_table(state)
    small = state.button if count_bits(state.live) == 2 else next_seat(state.live, state.button)
    big = next_seat(state.live, small)
    if state.ante:
        for seat in range(state.seats):
            pay(state, seat, state.ante)
    post(state, small, state.small_blind)
    post(state, big, state.big_blind)
    open_betting(state, big)


@kernel
def next_hand(state: Record, level_hands: int) -> bool:
    """Start a freeze-out's next hand, unless one player has all the chips."""
    left = 0
    before = 0
    chips = 0
    for seat in range(state.seats):
        left |= int(state.stack[seat] > 0) << seat
        before |= int(state.paid[seat] > 0 or state.stack[seat] > 0) << seat
        chips += state.stack[seat]
    if count_bits(left) == 1:
        return False
    if count_bits(left) == 2 and count_bits(before) > 2:
        # Going heads-up, the button is placed so that nobody posts the big blind twice running.
        big = next_seat(left, next_seat(before, next_seat(before, state.button)))
        state.button = next_seat(left, big)
    else:
        state.button = next_seat(left, state.button)
    state.hand += 1
    if state.hand % level_hands == 0 and state.big_blind < chips:
        state.small_blind *= 2
        state.big_blind *= 2
        state.ante *= 2
        state.least_reopening = state.big_blind
    start_hand(state)
    return True


@inlined
def _play_on(state: Record) -> None:
    """In a freeze-out, start the next hand whenever one is over."""
    while state.level_hands and state.to_move == OVER and next_hand(state, state.level_hands):
        pass


@kernel
def deal(state: Record, stream: Record) -> None:
    state.chance.position = stream.position
    start_hand(state)
    _play_on(state)


@inlined
def is_reopened(state: Record) -> bool:
    """Tell whether the seat to move has not yet acted, or now faces a full raise. Short all-ins add up."""
    acted_at = state.acted_at[state.to_move]
    return bool(acted_at == NOT_ACTED or state.high - acted_at >= max(state.largest_raise, state.least_reopening))


@inlined
def raise_bounds(state: Record) -> tuple[int, int]:
    """Return the least and the most to raise to, or zeros. All-in for less than a full raise is allowed."""
    seat = state.to_move
    most = state.bet[seat] + state.stack[seat]
    if most <= state.high or not is_reopened(state) or not _can_be_outbid(state, seat, state.high):
        return 0, 0
    return min(most, state.high + max(state.largest_raise, state.big_blind)), most


@inlined
def is_legal(state: Record, move: float) -> bool:
    if move < 0:
        return bool(move == CALL or (move == FOLD and to_call(state) > 0))
    least, most = raise_bounds(state)
    return bool(most > 0 and least <= move <= most and move == int(move))


@inlined
def _note_line(state: Record, is_raise: bool) -> None:
    """Remember the boldest thing that the seat to move has done on this street. A limp is a call."""
    seat = state.to_move
    if is_raise:
        line = min(BET + state.raises, RERAISED)
        state.raises += 1
    elif state.high == state.bet[seat]:
        line = CHECKED
    else:
        line = CALLED_RAISE if state.raises > int(state.street != PREFLOP) else CALLED
    state.lines[seat, state.street] = max(line, state.lines[seat, state.street])


@kernel
def apply(state: Record, move: float) -> None:
    seat = state.to_move
    if state.move_count < REMEMBERED_MOVES:
        state.moves[state.move_count] = move
    state.move_count += 1
    if move == FOLD:
        state.live &= ~(1 << seat)
        state.able &= ~(1 << seat)
    else:
        _note_line(state, move > state.high)
        if move > state.high:
            state.largest_raise = max(state.largest_raise, int(move) - state.high)
            state.high = int(move)
            state.pending = state.able
        post(state, seat, state.high - state.bet[seat])
        state.acted_at[seat] = state.high
    state.pending &= ~(1 << seat)
    _pass_turn(state, seat)
    _play_on(state)


@inlined
def payoff(state: Record, returns: np.ndarray) -> None:
    for seat in range(state.seats):
        returns[seat] = state.stack[seat] - state.bought[seat] - state.luck[seat]


@inlined
def random_move(state: Record, stream: Record) -> float:
    """Pick uniformly among calling, folding and raising where they are legal, and then among a raise's sizes."""
    least, most = raise_bounds(state)
    can_fold = int(to_call(state) > 0)
    kind = below(stream, 1 + can_fold + int(most > 0))
    if kind > can_fold:
        return float(least + below(stream, most - least + 1))
    return FOLD if kind else CALL


RULES = Rules(STATE, deal, is_legal, apply, payoff, random_move)
