"""Schafkopf for a policy network. Seats count from the mover, and each card is described by its prospects."""

import numpy as np

from ...compiled.bits import count_bits, lowest_bit
from ...compiled.jit import Record, inlined, kernel
from ...compiled.options import OptionEncoding
from .cards import POINTS
from .contracts import (
    ACES,
    BEATERS,
    CALLED_ACE,
    CONTRACTS,
    GROUPS,
    OBERS,
    PASS,
    RAMSCH,
    RANK,
    SUITS,
    TRUMP_ORDER,
    UNTERS,
)
from .full_rules import legal_moves
from .rules import SEATS, legal_cards, unseen_cards

# Where each group of inputs starts
_HAND, _UNSEEN, _POINTS, _PLACE, _WINNER, _PROGRESS, _LENGTHS, _VOIDS, _TABLE = 0, 32, 64, 76, 80, 84, 86, 96, 111
_CONTRACT, _DECLARER, _PARTNER, _PHASE, _FULL_TABLE = _TABLE, _TABLE + 10, _TABLE + 14, _TABLE + 18, _TABLE + 20
_CARD, _BID = 18, 12


@inlined
def _describe_table(state: Record, contract: int, inputs: np.ndarray) -> None:
    seat, top = state.to_move, max(state.points[0], state.points[1], state.points[2], state.points[3])
    hand, unseen = state.hands[seat], unseen_cards(state, seat)
    for card in range(32):
        inputs[_HAND + card], inputs[_UNSEEN + card] = hand >> card & 1, 0.5 * (unseen >> card & 1)
    for place in range(SEATS):
        points = state.points[seat + place & 3]
        inputs[_POINTS + place], inputs[_POINTS + 4 + place] = points / 30, points == 0
        inputs[_POINTS + 8 + place] = (points - top) / 30
    inputs[_PLACE + (state.played & 3)], inputs[_PROGRESS] = 1, state.played / 16 - 1
    if state.led:
        inputs[_WINNER + (state.winner - seat & 3)], inputs[_PROGRESS + 1] = 1, state.trick_points / 10
    for group in range(5):
        cards = GROUPS[contract, group]
        inputs[_LENGTHS + group], inputs[_LENGTHS + 5 + group] = (
            count_bits(hand & cards) / 2,
            count_bits(unseen & cards) / 5,
        )
        for place in range(1, SEATS):
            inputs[_VOIDS + 5 * (place - 1) + group] = unseen & cards & ~state.voids[seat + place & 3] == 0


@inlined
def _describe_card(state: Record, contract: int, card: int, row: np.ndarray) -> None:
    seat, suit, above = state.to_move, SUITS[contract, card], BEATERS[contract, card]
    own, unseen, leads = state.hands[seat] & suit, unseen_cards(state, seat), state.led == 0
    higher, lower = count_bits(unseen & suit & above), count_bits(unseen & suit & ~above)
    ahead, led = leads or BEATERS[contract, state.best] >> card & 1 == 1, suit if leads else state.led
    threats, voids = 0, 0
    for place in range(1, SEATS - (state.played & 3)):  # those who have yet to play
        possible = unseen & ~state.voids[seat + place & 3]
        threats, voids = threats | possible & above, voids + (possible & led == 0)
    row[0], row[1], row[2] = POINTS[card] / 6, GROUPS[contract, 0] >> card & 1, (lower + 0.5) / (lower + higher + 1)
    row[3], row[4], row[5], row[6] = higher == 0, lower == 0, higher / 4, lower / 4
    row[7], row[8], row[9] = count_bits(own & above) / 2, count_bits(own & ~above) / 2, own == 1 << card
    row[10], row[11], row[12] = leads, ahead and not leads, led >> card & 1 == 0
    row[13], row[14], row[15] = ahead and threats == 0, ahead * voids, ahead * count_bits(threats & led) / 4
    row[16], row[17] = ahead * (POINTS[card] + state.trick_points * (not leads)) / 10, ahead and state.played & 3 == 3


@inlined
def _describe_bid(hand: int, contract: int, row: np.ndarray) -> None:
    trumps, run = GROUPS[contract, 0], 0
    while hand & TRUMP_ORDER[contract, run]:
        run += 1
    row[RANK[contract]], row[5], row[6] = 1, count_bits(hand & trumps) / 3, run / 2
    row[7], row[8] = count_bits(hand & trumps & OBERS) / 2, count_bits(hand & trumps & UNTERS) / 2
    row[9] = count_bits(hand & ACES & ~trumps) / 2
    for group in range(1, 5):
        cards = GROUPS[contract, group]
        row[10] += count_bits(hand & cards) * (hand & cards & ACES == 0) / 3
        row[11] += count_bits(hand & cards) * (cards & CALLED_ACE[contract] != 0) / 2


@inlined
def _list_moves(state: Record, contract: int, moves: int, features: np.ndarray, width: int, options: np.ndarray) -> int:
    count = count_bits(moves)
    for number in range(count):
        move = lowest_bit(moves)
        moves &= moves - 1
        options[number].move = options[number].action = move
        if move < PASS:
            _describe_card(state, contract, move, features[number * width :])
        else:
            _describe_bid(state.hands[state.to_move], move - PASS, features[number * width + _CARD :])
    return int(count)


@kernel
def _encode_ramsch(
    state: Record, memo: np.ndarray, inputs: np.ndarray, features: np.ndarray, options: np.ndarray
) -> int:
    _describe_table(state, RAMSCH, inputs)
    return _list_moves(state, RAMSCH, legal_cards(state), features, _CARD, options)


@kernel
def _encode_full(state: Record, memo: np.ndarray, inputs: np.ndarray, features: np.ndarray, options: np.ndarray) -> int:
    seat = state.to_move
    _describe_table(state, state.contract, inputs)
    inputs[_CONTRACT + state.contract], inputs[_DECLARER + (state.declarer - seat & 3)] = 1, state.contract != RAMSCH
    for place in range(SEATS):
        seen = state.gone[seat + place & 3] | state.hands[seat] * (place == 0)
        inputs[_PARTNER + place] = seen & CALLED_ACE[state.contract] != 0
    inputs[_PHASE], inputs[_PHASE + 1] = (SEATS - state.bids) / 2, state.bound != 0
    return _list_moves(state, state.contract, legal_moves(state), features, _CARD + _BID, options)


@inlined
def _action(state: Record, move: float) -> int:
    return int(move)


RAMSCH_OPTIONS = OptionEncoding(1, _TABLE, _CARD, 8, PASS, _encode_ramsch, _action, mixes=False)
FULL_OPTIONS = OptionEncoding(
    1, _FULL_TABLE, _CARD + _BID, 10, PASS + len(CONTRACTS), _encode_full, _action, mixes=False
)
