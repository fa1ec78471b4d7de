"""A post-flop spot as numbers: the whole information state, and what the hand has made and may yet make."""

import numpy as np

from ...cards.deck import DECK_SIZE, RANK_COUNT, SUIT_COUNT
from ...cards.evaluator import key_of
from ...cards.score_tables import (
    CATEGORIES,
    CATEGORY_SHIFT,
    FLUSH,
    HIGH_CODE,
    HIGH_SHIFT,
    LOW_CODE,
    LOW_PLACE,
    MAX_CARDS,
    ONE_SUIT,
    PLAIN_TABLES,
    STRAIGHTS,
)
from ...compiled.bits import count_bits
from ...compiled.jit import Record, inlined, kernel
from ...compiled.pointers import spanned, spanned_rows
from ...env.compiled_encoding import CompiledEncoding
from ...env.encoding import Features, starts_of
from ...trees.holdings import HOLDING
from ...trees.nodes import NODE
from ...trees.public_tree import PublicTree
from ..small_poker.encoding import STRENGTH_FEATURES, action_kernels, action_names, move_bits, write_strength
from .rules import board_on, hole_cards
from .view import STREETS

_FLUSH_CARDS = 5
_HIGH_START_5, _PLAIN_5 = PLAIN_TABLES[5]
_HIGH_START_6, _PLAIN_6 = PLAIN_TABLES[6]
_HIGH_START_7, _PLAIN_7 = PLAIN_TABLES[MAX_CARDS]

_FEATURES: Features = {
    **STRENGTH_FEATURES,
    "category": (len(CATEGORIES),),
    "flush_draw": (),
    "straight_draws": (),  # half the number of ranks that would make a straight
    "seat": (2,),
    "street": (len(STREETS),),
    "pot_odds": (),
    "ante_share": (),
    "hand": (DECK_SIZE,),
    "turned": (len(STREETS) - 1, DECK_SIZE),  # the cards beyond the given board, in order
}
"""The feature `betting` follows these. Its shape depends on the tree."""
_AT = starts_of({**_FEATURES, "betting": ()})
_NO_BIT = -1


@inlined
def _score(key: int, cards: int) -> int:
    """Score the best five of five, six or seven cards."""
    for suit in range(SUIT_COUNT):
        ranks = cards >> RANK_COUNT * suit & ONE_SUIT
        if count_bits(ranks) >= _FLUSH_CARDS:
            return int(FLUSH[ranks])
    low = LOW_PLACE[key & LOW_CODE]
    high = key >> HIGH_SHIFT & HIGH_CODE
    if count_bits(cards) == 5:
        return int(_PLAIN_5[low + _HIGH_START_5[high]])
    if count_bits(cards) == 6:
        return int(_PLAIN_6[low + _HIGH_START_6[high]])
    return int(_PLAIN_7[low + _HIGH_START_7[high]])


@inlined
def _share_beaten(state: Record, hole: int, board: int, own_score: int) -> float:
    """Find the share of the opponent's range that the hand beats as the board stands, with a tie as a half."""
    weights = spanned_rows(state.weights, np.float64, state.size)[1 - state.to_move]
    board_key = key_of(board)
    beaten = 0.0
    total = 0.0
    for hand in range(state.size):
        other = hole_cards(state, hand)
        if weights[hand] > 0 and not other & (hole | board):
            other_score = _score(board_key + key_of(other), board | other)
            beaten += weights[hand] * (0.5 * (own_score >= other_score) + 0.5 * (own_score > other_score))
            total += weights[hand]
    return beaten / total if total else 0.5


@inlined
def _ranks_in(cards: int) -> int:
    """Return the mask of the ranks among these cards."""
    return (cards | cards >> RANK_COUNT | cards >> 2 * RANK_COUNT | cards >> 3 * RANK_COUNT) & ONE_SUIT


@inlined
def _encode_draws(hole: int, board: int, observation: np.ndarray) -> None:
    """A draw counts only if it needs one of the hand's own cards."""
    for suit in range(SUIT_COUNT):
        suited = ONE_SUIT << RANK_COUNT * suit
        if hole & suited and count_bits((hole | board) & suited) == _FLUSH_CARDS - 1:
            observation[_AT.flush_draw] = 1
    ranks = _ranks_in(hole | board)
    if not STRAIGHTS[ranks]:
        for rank in range(RANK_COUNT):
            if STRAIGHTS[ranks | 1 << rank] > STRAIGHTS[_ranks_in(board) | 1 << rank]:
                observation[_AT.straight_draws] += 0.5


@kernel
def _encode(state: Record, memo: np.ndarray, observation: np.ndarray) -> None:
    """The memo has, for each node, the place of the bit of the move that leads to it."""
    nodes = spanned(state.nodes, NODE)
    node = nodes[state.node]
    seat = state.to_move
    hole = hole_cards(state, state.hands[seat])
    board = board_on(state, node.street)
    own_score = _score(key_of(hole | board), hole | board)
    write_strength(_share_beaten(state, hole, board, own_score), observation)
    observation[_AT.category + (own_score >> CATEGORY_SHIFT)] = 1
    cards_to_come = state.streets - 1 - node.street
    if cards_to_come:
        _encode_draws(hole, board, observation)

    observation[_AT.seat + seat] = 1
    observation[_AT.street + len(STREETS) - 1 - cards_to_come] = 1
    observation[_AT.pot_odds] = (node.stakes[1 - seat] - node.stakes[seat]) / (2 * node.stakes[1 - seat])
    observation[_AT.ante_share] = nodes[0].stakes[0] / node.stakes[seat]
    for card in spanned(state.boards, HOLDING)[state.hands[seat]].slots:
        observation[_AT.hand + np.int64(card)] = 1
    for turned in range(node.street):
        observation[_AT.turned + turned * DECK_SIZE + state.cards[turned]] = 1
    step = state.node
    while step:
        if memo[step] != _NO_BIT:
            observation[memo[step]] = 1
        step = nodes[step].parent


_KERNELS = action_kernels(_encode)


def postflop_encoding(tree: PublicTree) -> CompiledEncoding:
    """Describe the decisions of a tree. Two of them look alike only if the player cannot tell them apart."""
    shape, bits, is_move = move_bits(tree.nodes, tree.nodes["street"])
    return CompiledEncoding(
        features={**_FEATURES, "betting": shape},
        actions=action_names(shape),
        kernels=_KERNELS,
        memo=np.where(is_move, _AT.betting + bits, _NO_BIT).astype(np.int64),
    )
