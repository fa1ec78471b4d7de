"""The kinds of hand that players sort a range into: sets, top pair, draws, air and so on."""

from enum import StrEnum

from ..masks import bits_of
from .bot_tools import HandValue, hand_value
from .deck import FULL_BOARD, RANK_COUNT, RANKS, SUIT_COUNT, card_names
from .score_tables import ONE_SUIT, STRAIGHTS

_ACE = RANKS.index("A")
_FLUSH_DRAW_CARDS = 4


class HandKind(StrEnum):
    """A hand is of the first kind that fits it, so a pair with a draw is a pair."""

    STRAIGHT_FLUSH = "straight flush"
    QUADS = "quads"
    FULL_HOUSE = "full house"
    FLUSH = "flush"
    STRAIGHT = "straight"
    ON_THE_BOARD = "plays the board"
    SET = "set"
    TRIPS = "trips"
    TWO_PAIR = "two pair"
    OVERPAIR = "overpair"
    TOP_PAIR = "top pair"
    MIDDLE_PAIR = "middle pair"
    WEAK_PAIR = "weak pair"
    COMBO_DRAW = "combo draw"
    FLUSH_DRAW = "flush draw"
    STRAIGHT_DRAW = "straight draw"
    GUTSHOT = "gutshot"
    ACE_HIGH = "ace high"
    AIR = "air"


_BIG_HANDS = {
    "straight_flush": HandKind.STRAIGHT_FLUSH,
    "quads": HandKind.QUADS,
    "full_house": HandKind.FULL_HOUSE,
    "flush": HandKind.FLUSH,
    "straight": HandKind.STRAIGHT,
}


def hand_kind(hole: int, board: int) -> HandKind:
    """Classify two cards on a board of three to five. Both are masks. What the board holds alone is nobody's hand."""
    value = hand_value(card_names(hole | board))
    if value.category in _BIG_HANDS:
        return _big_hand(value, hand_value(card_names(board)))
    kind = _pair(hole, board, value) or _draw(hole, board)
    if kind:
        return kind
    return HandKind.ACE_HIGH if _ranks_of(hole) >> _ACE else HandKind.AIR


def _ranks_of(cards: int) -> int:
    """Give the mask of the ranks among these cards."""
    ranks = 0
    for suit in range(SUIT_COUNT):
        ranks |= cards >> RANK_COUNT * suit & ONE_SUIT
    return ranks


def _making_ranks(value: HandValue) -> int:
    """Give the mask of the ranks that make a hand, without its kickers."""
    return value >> RANK_COUNT & ONE_SUIT


def _big_hand(value: HandValue, of_board: HandValue) -> HandKind:
    if value == of_board or of_board.category == value.category == "quads":
        return HandKind.ON_THE_BOARD
    return _BIG_HANDS[value.category]


def _pair(hole: int, board: int, value: HandValue) -> HandKind | None:
    """Find what the hand's own cards pair, if anything. A pocket pair ranks by where it falls among the board's."""
    own = _ranks_of(hole)
    shared = _ranks_of(board)
    is_pocket_pair = own.bit_count() == 1
    paired = own if is_pocket_pair else own & shared
    if not paired:
        return None
    if value.category == "trips":
        return HandKind.SET if is_pocket_pair else HandKind.TRIPS
    if value.category == "two_pair" and _making_ranks(value) == own:
        return HandKind.TWO_PAIR
    higher_cards = (shared >> paired.bit_length()).bit_count()
    if higher_cards == 0:
        return HandKind.OVERPAIR if is_pocket_pair else HandKind.TOP_PAIR
    return HandKind.MIDDLE_PAIR if higher_cards == 1 else HandKind.WEAK_PAIR


def _draw(hole: int, board: int) -> HandKind | None:
    """Find a draw that one card completes. Two ranks that fill a straight make a straight draw, and one a gutshot."""
    if board.bit_count() == FULL_BOARD:
        return None
    suits = [ONE_SUIT << RANK_COUNT * (card // RANK_COUNT) for card in bits_of(hole)]
    has_flush_draw = any(((hole | board) & suit).bit_count() == _FLUSH_DRAW_CARDS for suit in suits)
    ranks = _ranks_of(hole | board)
    shared = _ranks_of(board)
    filling_ranks = sum(STRAIGHTS[ranks | 1 << rank] > STRAIGHTS[shared | 1 << rank] for rank in range(RANK_COUNT))
    if has_flush_draw:
        return HandKind.COMBO_DRAW if filling_ranks else HandKind.FLUSH_DRAW
    if filling_ranks:
        return HandKind.STRAIGHT_DRAW if filling_ranks > 1 else HandKind.GUTSHOT
    return None
