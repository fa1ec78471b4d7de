"""Schafkopf as numbers. Seats count from the mover, and each legal card or bid is described by its prospects."""

import numpy as np

from ...compiled.bits import count_bits, lowest_bit
from ...compiled.jit import Record, inlined, kernel
from ...env.compiled_encoding import CompiledEncoding, EncodingKernels
from ...env.encoding import ACTION_TABLE, Features, starts_of
from .cards import CARD_COUNT, CARDS, POINTS, TRICKS
from .contracts import (
    ACES,
    BEATERS,
    CALLED_ACE,
    CONTRACTS,
    GROUP_COUNT,
    GROUPS,
    HAS_TRUMP_SUIT,
    IS_TOUT,
    KIND,
    KINDS,
    OBERS,
    PASS,
    RAMSCH,
    STANDARD,
    SUITS,
    TRUMP_ORDER,
    UNTERS,
    WITHOUT_OPTIONS,
)
from .full_rules import legal_moves, top_cards
from .rules import SEAT_MASK, SEATS, legal_cards, unseen_cards
from .state import MOVES

_RAMSCH_FEATURES: Features = {
    "hand": (CARD_COUNT,),
    "unseen": (CARD_COUNT,),
    "points": (SEATS,),
    "has_no_points": (SEATS,),
    "points_behind": (SEATS,),
    "place_in_trick": (SEATS,),
    "trick_winner": (SEATS,),
    "progress": (),
    "trick_points": (),
    "own_lengths": (GROUP_COUNT,),
    "unseen_lengths": (GROUP_COUNT,),
    "voids": (SEATS - 1, GROUP_COUNT),
}
_FULL_FEATURES: Features = {
    **_RAMSCH_FEATURES,
    "contract": (len(STANDARD),),
    "declarer": (SEATS,),
    "partner": (SEATS,),
    "bids_left": (),
    "ace_is_bound": (),
}
_OPTIONAL_FEATURES: Features = {
    **_FULL_FEATURES,
    "trump_suit": (GROUP_COUNT - 1,),
    "is_tout": (),
    "tout_is_lost": (),
}
"""With optional contracts, `contract` has the standard one that is varied, and these features say how."""
_AT = starts_of({**_OPTIONAL_FEATURES, ACTION_TABLE: ()})

_CARD_COLUMNS = (
    "points is_trump standing is_highest is_lowest higher_unseen lower_unseen own_higher own_lower is_alone leads"
    " overtakes discards wins_surely voids_behind threats points_at_stake wins_last"
)
_CARD = starts_of(dict.fromkeys(_CARD_COLUMNS.split(), ()))
_BID_COLUMNS = "trumps top_run obers unters side_aces weak_cards called_suit has_trump_suit is_tout top_cards"
_BID = starts_of({"rank": (len(KINDS),), **dict.fromkeys(_BID_COLUMNS.split(), ())})
_CARD_ROW = len(_CARD)
_FULL_ROW = _CARD_ROW + _BID.called_suit + 1
_OPTIONAL_ROW = _CARD_ROW + _BID.top_cards + 1


@inlined
def _describe_table(state: Record, contract: int, observation: np.ndarray) -> None:
    """Fill in the features that a Ramsch and the full game share."""
    seat = state.to_move
    hand = state.hands[seat]
    unseen = unseen_cards(state, seat)
    most_points = max(state.points[0], state.points[1], state.points[2], state.points[3])
    for card in range(CARD_COUNT):
        observation[_AT.hand + card] = hand >> card & 1
        observation[_AT.unseen + card] = 0.5 * (unseen >> card & 1)
    for place in range(SEATS):
        points = state.points[seat + place & SEAT_MASK]
        observation[_AT.points + place] = points / 30
        observation[_AT.has_no_points + place] = points == 0
        observation[_AT.points_behind + place] = (points - most_points) / 30
    observation[_AT.place_in_trick + (state.played & SEAT_MASK)] = 1
    observation[_AT.progress] = state.played / 16 - 1
    if state.led:
        observation[_AT.trick_winner + (state.winner - seat & SEAT_MASK)] = 1
        observation[_AT.trick_points] = state.trick_points / 10
    for group in range(GROUP_COUNT):
        cards = GROUPS[contract, group]
        observation[_AT.own_lengths + group] = count_bits(hand & cards) / 2
        observation[_AT.unseen_lengths + group] = count_bits(unseen & cards) / 5
        for place in range(1, SEATS):
            is_void = unseen & cards & ~state.voids[seat + place & SEAT_MASK] == 0
            observation[_AT.voids + GROUP_COUNT * (place - 1) + group] = is_void


@inlined
def _describe_card(state: Record, contract: int, card: int, row: np.ndarray) -> None:
    """Fill a legal card's row of the table of actions."""
    seat = state.to_move
    suit = SUITS[contract, card]
    above = BEATERS[contract, card]
    own = state.hands[seat] & suit
    unseen = unseen_cards(state, seat)
    higher = count_bits(unseen & suit & above)
    lower = count_bits(unseen & suit & ~above)
    leads = state.led == 0
    led = suit if leads else state.led
    ahead = leads or BEATERS[contract, state.best] >> card & 1 == 1
    threats = 0
    voids = 0
    for place in range(1, SEATS - (state.played & SEAT_MASK)):  # those who have yet to play
        possible = unseen & ~state.voids[seat + place & SEAT_MASK]
        threats |= possible & above
        voids += possible & led == 0
    row[_CARD.points] = POINTS[card] / 6
    row[_CARD.is_trump] = GROUPS[contract, 0] >> card & 1
    row[_CARD.standing] = (lower + 0.5) / (lower + higher + 1)
    row[_CARD.is_highest] = higher == 0
    row[_CARD.is_lowest] = lower == 0
    row[_CARD.higher_unseen] = higher / 4
    row[_CARD.lower_unseen] = lower / 4
    row[_CARD.own_higher] = count_bits(own & above) / 2
    row[_CARD.own_lower] = count_bits(own & ~above) / 2
    row[_CARD.is_alone] = own == 1 << card
    row[_CARD.leads] = leads
    row[_CARD.overtakes] = ahead and not leads
    row[_CARD.discards] = led >> card & 1 == 0
    row[_CARD.wins_surely] = ahead and threats == 0
    row[_CARD.voids_behind] = ahead * voids
    row[_CARD.threats] = ahead * count_bits(threats & led) / 4
    row[_CARD.points_at_stake] = ahead * (POINTS[card] + state.trick_points * (not leads)) / 10
    row[_CARD.wins_last] = ahead and state.played & SEAT_MASK == SEATS - 1


@inlined
def _describe_bid(hand: int, contract: int, row: np.ndarray) -> None:
    """Fill a legal bid's row of the table of actions, with how the hand looks under that contract."""
    trumps = GROUPS[contract, 0]
    run = 0
    while hand & TRUMP_ORDER[contract, run]:
        run += 1
    row[_BID.rank + KIND[contract]] = 1
    row[_BID.trumps] = count_bits(hand & trumps) / 3
    row[_BID.top_run] = run / 2
    row[_BID.obers] = count_bits(hand & trumps & OBERS) / 2
    row[_BID.unters] = count_bits(hand & trumps & UNTERS) / 2
    row[_BID.side_aces] = count_bits(hand & ACES & ~trumps) / 2
    for group in range(1, GROUP_COUNT):
        cards = GROUPS[contract, group]
        row[_BID.weak_cards] += count_bits(hand & cards) * (hand & cards & ACES == 0) / 3
        row[_BID.called_suit] += count_bits(hand & cards) * (cards & CALLED_ACE[contract] != 0) / 2


@inlined
def _describe_options(hand: int, contract: int, row: np.ndarray) -> None:
    """Fill in the columns that a bid has only in a game with optional contracts."""
    row[_BID.has_trump_suit] = HAS_TRUMP_SUIT[contract]
    row[_BID.is_tout] = IS_TOUT[contract]
    row[_BID.top_cards] = count_bits(top_cards(hand, contract)) / 4


@inlined
def _describe_moves(state: Record, contract: int, moves: int, table: np.ndarray, width: int) -> None:
    """Fill the table of actions, with a row of this width for each move in the mask."""
    for number in range(count_bits(moves)):
        move = lowest_bit(moves)
        moves &= moves - 1
        if move < PASS:
            _describe_card(state, contract, move, table[number * width :])
            continue
        row = table[number * width + _CARD_ROW :]
        _describe_bid(state.hands[state.to_move], move - PASS, row)
        if width == _OPTIONAL_ROW:
            _describe_options(state.hands[state.to_move], move - PASS, row)


@kernel
def _encode_ramsch(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
    """Encode a Ramsch, whose table of actions starts where the full game has its contract."""
    _describe_table(state, RAMSCH, observation)
    _describe_moves(state, RAMSCH, legal_cards(state), observation[_AT.contract :], _CARD_ROW)


@kernel
def _encode_full(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
    seat = state.to_move
    _describe_table(state, state.contract, observation)
    observation[_AT.contract + WITHOUT_OPTIONS[state.contract]] = 1
    observation[_AT.declarer + (state.declarer - seat & SEAT_MASK)] = state.contract != RAMSCH
    for place in range(SEATS):
        seen = state.gone[seat + place & SEAT_MASK] | state.hands[seat] * (place == 0)
        observation[_AT.partner + place] = seen & CALLED_ACE[state.contract] != 0
    observation[_AT.bids_left] = (SEATS - state.bids) / 2
    observation[_AT.ace_is_bound] = state.bound != 0
    table_start = _AT.trump_suit  # without options, the table comes in place of their features
    width = _FULL_ROW
    if state.optional:
        table_start = _AT.legal_actions
        width = _OPTIONAL_ROW
        for group in range(1, GROUP_COUNT):
            observation[_AT.trump_suit + group - 1] = GROUPS[state.contract, group] == 0
        if IS_TOUT[state.contract]:
            observation[_AT.is_tout] = 1
            observation[_AT.tout_is_lost] = state.tricks[state.declarer] < state.played // SEATS
    _describe_moves(state, state.contract, legal_moves(state), observation[table_start:], width)


RAMSCH_ENCODING = CompiledEncoding(
    features={**_RAMSCH_FEATURES, ACTION_TABLE: (TRICKS, _CARD_ROW)},
    actions=CARDS,
    needs_mixing=False,
    kernels=EncodingKernels(legal_cards, _encode_ramsch),
)
FULL_ENCODING = CompiledEncoding(
    features={**_FULL_FEATURES, ACTION_TABLE: (len(STANDARD), _FULL_ROW)},
    actions=MOVES[: PASS + len(STANDARD)],
    needs_mixing=False,
    kernels=EncodingKernels(legal_moves, _encode_full),
)
OPTIONAL_ENCODING = CompiledEncoding(
    features={**_OPTIONAL_FEATURES, ACTION_TABLE: (len(CONTRACTS), _OPTIONAL_ROW)},
    actions=MOVES,
    needs_mixing=False,
    kernels=FULL_ENCODING.kernels,
)
"""All games with optional contracts share this, so an agent that was trained on one of them can play the others."""
