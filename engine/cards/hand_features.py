"""A hand on a board as a few small whole numbers, which are the inputs of the equity network."""

import numpy as np

from ..compiled.bits import count_bits, highest_bit, lowest_bit
from ..compiled.jit import inlined
from ..env.encoding import starts_of
from .deck import FLOP_SIZE, RANK_COUNT, SUIT_COUNT
from .score_tables import ONE_SUIT, STRAIGHTS

_STREETS = 3
_HAND_CARDS = 5
_HIGH_CARD, _PAIR, _TWO_PAIR, _TRIPS, _STRAIGHT, _FLUSH, _FULL_HOUSE, _QUADS = range(8)
_CATEGORIES = 8
_ROLES = 3 * 6 * 2 * 2
"""A hole card's role is its matches on the board, the board's ranks above it, a pocket pair, and a paired board."""
_MOST_BETTER = 9
_STRAIGHT_STATES = 6

FEATURES = {
    "categories": _STREETS * _CATEGORIES * _CATEGORIES,  # of the hand, and of the board alone
    "high_role": _ROLES,
    "low_role": _ROLES,
    "high_rank": RANK_COUNT * 2,  # with whether it is on the board
    "low_rank": RANK_COUNT * 2,
    "own_suit": _STREETS * 6 * 3,  # how many cards of the hand's longest suit are on the board, and in the hole
    "board_suit": _STREETS * 6 * 3,  # the same for the board's longest suit
    "flush_height": (_MOST_BETTER + 2) * 6,  # better cards of that suit that are not in sight, and its length
    "straight": _STREETS * _STRAIGHT_STATES * 6,  # what the hand has or draws to, and how connected the board is
    "straight_chances": 7 * 2,  # how many straights two cards could make, and whether the hand has one
    "board_top": RANK_COUNT,
    "board_bottom": RANK_COUNT,
    "board_pair": 1 + 4 * 3,  # the board's ranks above its pair, and the hole cards above it
}
"""These are how many values each feature can take."""
_AT = starts_of(dict.fromkeys(FEATURES, ()))

_MASKS = np.arange(1 << RANK_COUNT)
_RANK_BITS = 1 << np.arange(RANK_COUNT)
_WINDOWS = np.array([0b1_0000_0000_1111, *(0b11111 << low for low in range(9))])
"""These are the ranks of each straight, from the lowest."""
_IN_WINDOWS = np.bitwise_count(_MASKS[:, None] & _WINDOWS)
_CONNECTEDNESS = _IN_WINDOWS.max(axis=1).astype(np.int8)
_OPEN_STRAIGHTS = ((_IN_WINDOWS >= 3) @ (1 << np.arange(len(_WINDOWS)))).astype(np.int16)
"""For a board's ranks, this has a bit for each straight that two more cards could make."""
_BEST_STRAIGHT = STRAIGHTS.astype(np.int16)
_COMPLETING_RANKS = ((STRAIGHTS[_MASKS[:, None] | _RANK_BITS] > 0) @ _RANK_BITS).astype(np.int16)
"""For some ranks, this has a bit for each further rank with which there is a straight."""


@inlined
def _suit(cards: int, suit: int) -> int:
    """Return the mask of the ranks that the cards have in one suit."""
    return cards >> RANK_COUNT * suit & ONE_SUIT


@inlined
def _rank_masks(cards: int) -> tuple[int, int, int, int]:
    """Give the ranks that are held at least once, twice, three times and four times."""
    once = twice = thrice = four_times = 0
    for suit in range(SUIT_COUNT):
        ranks = _suit(cards, suit)
        four_times |= thrice & ranks
        thrice |= twice & ranks
        twice |= once & ranks
        once |= ranks
    return once, twice, thrice, four_times


@inlined
def _longest_suit(cards: int, hole: int) -> int:
    """Among suits of equal length, take the one with the highest hole card."""
    best = 0
    for suit in range(SUIT_COUNT):
        best = max(best, (count_bits(_suit(cards, suit)) << RANK_COUNT | _suit(hole, suit)) * SUIT_COUNT + suit)
    return best % SUIT_COUNT


@inlined
def _category(cards: int, longest_suit: int) -> int:
    """Find the category of the best hand. A straight flush counts as a flush."""
    once, twice, thrice, four_times = _rank_masks(cards)
    pairs = min(count_bits(twice), 2)
    category = max(pairs, _TRIPS * (thrice != 0), _STRAIGHT * (_BEST_STRAIGHT[once] != 0))
    category = max(category, _FLUSH * (count_bits(_suit(cards, longest_suit)) >= _HAND_CARDS))
    return int(max(category, _FULL_HOUSE * ((thrice != 0) & (pairs == 2)), _QUADS * (four_times != 0)))


@inlined
def _role(rank: int, on_board: int, board_pairs: int, is_pocket_pair: bool) -> int:
    """Number a hole card's role, which is one of _ROLES."""
    matches = (on_board >> rank & 1) + (board_pairs >> rank & 1)
    above = count_bits(on_board >> rank + 1)
    return int(((matches * 6 + above) * 2 + is_pocket_pair) * 2 + (board_pairs != 0))


@inlined
def _suit_counts(street: int, hole: int, board: int, suit: int) -> int:
    """Number the street together with how many cards of a suit are on the board and in the hole."""
    return int((street * 6 + count_bits(_suit(board, suit))) * 3 + count_bits(_suit(hole, suit)))


@inlined
def _flush_height(hole: int, board: int, suit: int) -> int:
    """Number how many unseen cards of a suit beat the hand's best, together with the board's count of that suit."""
    own = _suit(hole, suit)
    shared = _suit(board, suit)
    better = min(count_bits((ONE_SUIT ^ shared) >> highest_bit(own | 1) + 1), _MOST_BETTER)
    matters = (own != 0) & (count_bits(own | shared) >= _HAND_CARDS - 1)
    return int((better + 1) * matters * 6 + count_bits(shared))


@inlined
def _straight_state(held: int, on_board: int) -> int:
    """Count up to two ranks that would give the hand a straight of its own, or else up to two better straights."""
    best = _BEST_STRAIGHT[held]
    if best:
        return int(3 + min(count_bits(_OPEN_STRAIGHTS[on_board] >> lowest_bit(best) + 1), 2))
    return int(min(count_bits(_COMPLETING_RANKS[held] & ~_COMPLETING_RANKS[on_board]), 2))


@inlined
def _board_pair(high: int, low: int, on_board: int, board_pairs: int) -> int:
    """Number how the board's highest pair stands to its other cards and to the hole cards. Zero is for no pair."""
    if not board_pairs:
        return 0
    rank = highest_bit(board_pairs)
    return int(1 + count_bits(on_board >> rank + 1) * 3 + (high > rank) + (low > rank))


@inlined
def hole_ranks(hole: int) -> tuple[int, int]:
    """Give the higher and the lower rank of two cards."""
    ranks = _rank_masks(hole)[0]
    return highest_bit(ranks), lowest_bit(ranks)


@inlined
def is_suited(hole: int) -> bool:
    return bool(lowest_bit(hole) // RANK_COUNT == highest_bit(hole) // RANK_COUNT)


@inlined
def top_rank(cards: int) -> int:
    return int(highest_bit(_rank_masks(cards)[0]))


@inlined
def drawing_outs(hole: int, board: int) -> int:
    """Count the cards that would give the hand a straight or a flush of its own, where a card is still to come."""
    if not 0 < count_bits(board) < _HAND_CARDS:
        return 0
    held = _rank_masks(hole | board)[0]
    ranks = 0 if _BEST_STRAIGHT[held] else _COMPLETING_RANKS[held] & ~_COMPLETING_RANKS[_rank_masks(board)[0]]
    outs = 0
    for suit in range(SUIT_COUNT):
        suited = _suit(hole | board, suit)
        is_flush_draw = count_bits(suited) == _HAND_CARDS - 1 and _suit(hole, suit) != 0
        outs += count_bits(ONE_SUIT ^ suited if is_flush_draw else ranks)
    return outs


@inlined
def describe_hand(hole: int, board: int, values: np.ndarray) -> None:
    """Fill in the FEATURES of two cards on a board of three, four or five."""
    street = count_bits(board) - FLOP_SIZE
    high, low = hole_ranks(hole)
    on_board, board_pairs, _, _ = _rank_masks(board)
    held = on_board | 1 << high | 1 << low
    own_suit = _longest_suit(hole | board, hole)
    board_suit = _longest_suit(board, hole)
    category = _category(hole | board, own_suit)
    straights = min(count_bits(_OPEN_STRAIGHTS[on_board]), 6)
    values[_AT.categories] = (street * _CATEGORIES + category) * _CATEGORIES + _category(board, board_suit)
    values[_AT.high_role] = _role(high, on_board, board_pairs, high == low)
    values[_AT.low_role] = _role(low, on_board, board_pairs, high == low)
    values[_AT.high_rank] = high * 2 + (on_board >> high & 1)
    values[_AT.low_rank] = low * 2 + (on_board >> low & 1)
    values[_AT.own_suit] = _suit_counts(street, hole, board, own_suit)
    values[_AT.board_suit] = _suit_counts(street, hole, board, board_suit)
    values[_AT.flush_height] = _flush_height(hole, board, own_suit)
    values[_AT.straight] = (street * _STRAIGHT_STATES + _straight_state(held, on_board)) * 6 + _CONNECTEDNESS[on_board]
    values[_AT.straight_chances] = straights * 2 + (_BEST_STRAIGHT[held] != 0)
    values[_AT.board_top] = highest_bit(on_board)
    values[_AT.board_bottom] = lowest_bit(on_board)
    values[_AT.board_pair] = _board_pair(high, low, on_board, board_pairs)
