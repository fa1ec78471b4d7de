"""The rules of Schafkopf's Ramsch, as kernels."""

import numpy as np

from ...compiled.bits import count_bits
from ...compiled.discrete import Discrete
from ...compiled.jit import Record, inlined, kernel, record_type
from ...compiled.rules import OVER, Rules
from ...compiled.streams import random_bit
from .cards import CARD_COUNT, DECK, POINTS, SUIT, TRICKS, TRUMPS
from .view import SEATS as SEATS

SEAT_MASK = SEATS - 1
"""`& SEAT_MASK` is `% SEATS`, without the extra steps that a number below zero would need."""

_RAMSCH_STAKE = 5.0
"""The loser pays each other seat this, once more if that has under _FEW_POINTS, and again if it has none."""
_FEW_POINTS = 30
_DURCHMARSCH_STAKE = 15.0

STATE = record_type(
    to_move=np.int64,
    played=np.int64,  # how many cards
    hands=(np.int64, SEATS),
    voids=(np.int64, SEATS),  # the cards of every suit that a seat has failed to follow
    points=(np.int64, SEATS),
    led=np.int64,  # the cards that follow the trick's first; none between tricks
    best=np.int64,  # the card that is winning the trick
    winner=np.int64,  # and its seat
    trick_points=np.int64,
    durchmarsch=np.int64,
)


@inlined
def deal(state: Record, stream: Record) -> None:
    deck = DECK
    for seat in range(SEATS - 1):
        before = deck
        for _ in range(TRICKS):
            deck ^= 1 << random_bit(stream, deck)
        state.hands[seat] = before ^ deck
    state.hands[SEATS - 1] = deck


@inlined
def legal_cards(state: Record) -> int:
    """Return the mask of the cards that the mover may play: those that follow suit, or else all."""
    hand = state.hands[state.to_move]
    return int(hand & state.led if hand & state.led else hand)


@inlined
def is_legal(state: Record, move: float) -> bool:
    return bool(0 <= move < CARD_COUNT and legal_cards(state) >> int(move) & 1)


@inlined
def beating_cards(state: Record) -> int:
    """Return the mask of the cards that would take over the trick in progress."""
    return int((state.led | TRUMPS) & -(2 << state.best))  # -(2 << n) has every bit above n


@inlined
def apply(state: Record, move: float) -> None:
    card = int(move)
    seat = state.to_move
    state.hands[seat] ^= 1 << card
    if state.played & SEAT_MASK == 0:
        state.led = SUIT[card]
        state.best = card
        state.winner = seat
        state.trick_points = 0
    else:
        # Multiplying by 0 or 1 instead of branching: these outcomes are too random for the processor to predict.
        state.voids[seat] |= state.led * (1 - (state.led >> card & 1))
        takes = beating_cards(state) >> card & 1
        state.best += takes * (card - state.best)
        state.winner += takes * (seat - state.winner)
    state.trick_points += POINTS[card]
    state.played += 1
    state.to_move = (seat + 1) & SEAT_MASK
    if state.played & SEAT_MASK == 0:
        state.points[state.winner] += state.trick_points
        state.led = 0
        state.to_move = OVER if state.played == CARD_COUNT else state.winner


@inlined
def payoff(state: Record, returns: np.ndarray) -> None:
    """Let those with the most points share the bill, unless one has enough for a Durchmarsch."""
    points = state.points
    top = max(points[0], points[1], points[2], points[3])
    losers = 0
    bill = 0.0
    for seat in range(SEATS):
        stakes = 1 + int(points[seat] < _FEW_POINTS) + int(points[seat] == 0)
        prize = (points[seat] < top) * stakes * _RAMSCH_STAKE
        returns[seat] = prize
        bill += prize
        losers += points[seat] == top
    share = bill / losers
    for seat in range(SEATS):
        returns[seat] -= (points[seat] == top) * share
    if top >= state.durchmarsch:
        for seat in range(SEATS):
            returns[seat] = (SEATS - 1) * _DURCHMARSCH_STAKE if points[seat] == top else -_DURCHMARSCH_STAKE


@inlined
def random_move(state: Record, stream: Record) -> float:
    return float(random_bit(stream, legal_cards(state)))


@inlined
def unseen_cards(state: Record, seat: int) -> int:
    """Return the mask of the cards that the other seats hold."""
    return int((state.hands[0] | state.hands[1] | state.hands[2] | state.hands[3]) ^ state.hands[seat])


@kernel
def redeal(state: Record, seat: int, stream: Record) -> None:
    """Deal the cards that `seat` has not seen again, uniformly among the deals that respect every known void."""
    unseen = unseen_cards(state, seat)
    first = (seat + 1) & SEAT_MASK
    second = (seat + 2) & SEAT_MASK
    third = (seat + 3) & SEAT_MASK
    first_size = count_bits(state.hands[first])
    second_size = count_bits(state.hands[second])
    while True:
        # The first hand's allowed cards are the same in every try, so drawing from them alone keeps it uniform.
        allowed = unseen & ~state.voids[first]
        first_hand = 0
        for _ in range(first_size):
            first_hand |= 1 << random_bit(stream, allowed ^ first_hand)
        rest = unseen ^ first_hand
        for _ in range(second_size):
            rest ^= 1 << random_bit(stream, rest)
        second_hand = unseen ^ first_hand ^ rest
        if not (second_hand & state.voids[second] or rest & state.voids[third]):
            state.hands[first] = first_hand
            state.hands[second] = second_hand
            state.hands[third] = rest
            return


@inlined
def forget_voids(state: Record) -> None:
    for seat in range(SEATS):
        state.voids[seat] = 0


DISCRETE = Discrete(legal_cards, redeal, forget_voids, longest=CARD_COUNT)
RULES = Rules(STATE, deal, is_legal, apply, payoff, random_move, seats=SEATS)
