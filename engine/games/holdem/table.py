"""The state of a hold'em table. Sets of seats are bit masks, and amounts are whole chips."""

import numpy as np

from ...compiled.bits import lowest_bit
from ...compiled.jit import Record, inlined, record_type
from ...compiled.rules import MAX_SEATS
from ...compiled.streams import STREAM

PREFLOP, RIVER = 0, 3
STREET_COUNT = 4
BOARD_SIZES = (0, 3, 4, 5)
"""The board has this many cards on each street."""
NOT_ACTED = -1
SILENT, CHECKED, CALLED, CALLED_RAISE, BET, RAISED, RERAISED = range(7)
"""These are a seat's lines on a street. Before the flop, the first raise counts as the bet."""
REMEMBERED_MOVES = 32
MOST_PLAYERS = MAX_SEATS + 1
"""The game seats nine, but recorded hands come from tables of ten too."""
_BY_SEAT = (np.int64, MOST_PLAYERS)

STATE = record_type(
    to_move=np.int64,
    # The table
    seats=np.int64,
    button=np.int64,
    small_blind=np.int64,
    big_blind=np.int64,  # also the least bet
    ante=np.int64,
    least_reopening=np.int64,  # a smaller all-in does not reopen the betting, even as a street's first bet
    level_hands=np.int64,  # in a freeze-out, how long the blinds stay the same; else zero
    runouts=np.int64,  # how many boards score an early all-in; zero for the real board alone
    hand=np.int64,
    chance=STREAM,
    bought=_BY_SEAT,  # the stacks when the game began
    # The hand
    hole=_BY_SEAT,
    boards=(np.int64, STREET_COUNT),  # the cards in sight on each street
    deck=np.int64,  # all but the hole cards
    street=np.int64,
    live=np.int64,  # who has not folded
    able=np.int64,  # and has chips left
    stack=_BY_SEAT,
    paid=_BY_SEAT,
    pot=np.int64,
    dead=np.int64,  # antes that belong to the main pot, whoever paid them
    luck=(np.float64, MOST_PLAYERS),  # what the real board paid beyond each seat's equity
    move_count=np.int64,
    moves=(np.int32, REMEMBERED_MOVES),  # the first of them, for agents that follow the betting
    lines=(np.uint8, (MOST_PLAYERS, STREET_COUNT)),  # the boldest thing that each seat did on each street
    # The street
    raises=np.int64,  # with the first bet, but without the blinds
    pending=np.int64,  # who still has to act
    bet=_BY_SEAT,
    acted_at=_BY_SEAT,  # the highest bet when the seat last acted
    high=np.int64,
    largest_raise=np.int64,
)


@inlined
def next_seat(seats: int, after: int) -> int:
    """Return the first of `seats` to the left of seat `after`."""
    later = seats & -(2 << after)
    return int(lowest_bit(later if later else seats))


@inlined
def to_call(state: Record) -> int:
    """Return what a call costs the seat to move, which is at most its stack."""
    return int(min(state.high - state.bet[state.to_move], state.stack[state.to_move]))
