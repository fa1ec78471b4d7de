"""Playing a post-flop spot. The betting follows the tree as in the small pokers, and the state holds the cards."""

import numpy as np

from ...cards.deck import DECK
from ...cards.evaluator import key_of, score
from ...compiled.discrete import Discrete
from ...compiled.jit import Record, inlined, kernel, record_type
from ...compiled.pointers import SPAN, spanned, spanned_rows
from ...compiled.rules import OVER, Rules
from ...compiled.streams import random_bit, uniform
from ...trees.holdings import HOLDING
from ...trees.nodes import CHANCE, FOLDED, NODE
from ...trees.public_tree import draw_hands
from ..small_poker.rules import is_legal, legal_moves, random_move

STATE = record_type(
    to_move=np.int64,
    node=np.int64,
    hands=(np.int64, 2),
    cards=(np.int64, 2),  # to be turned, in order; a node on street s has seen the first s, and any spare one is 0
    # The game
    board=np.int64,  # the mask of the given cards
    streets=np.int64,
    size=np.int64,  # how many hands its tree has
    nodes=SPAN,
    boards=SPAN,
    weights=SPAN,
    dealing=SPAN,
)


@inlined
def hole_cards(state: Record, hand: int) -> int:
    """Give the mask of a hand's two cards."""
    slots = spanned(state.boards, HOLDING)[hand].slots
    return int(1 << np.int64(slots[0]) | 1 << np.int64(slots[1]))


@inlined
def board_on(state: Record, street: int) -> int:
    """Give the mask of the cards that are on the table on a street."""
    board = int(state.board)
    for turned in range(street):
        board |= 1 << state.cards[turned]
    return board


@inlined
def _draw_cards(state: Record, street: int, stream: Record) -> None:
    """Draw the cards that are turned after this street."""
    deck = DECK ^ board_on(state, street) ^ hole_cards(state, state.hands[0]) ^ hole_cards(state, state.hands[1])
    for place in range(street, state.streets - 1):
        state.cards[place] = random_bit(stream, deck)
        deck ^= 1 << state.cards[place]


@kernel
def deal(state: Record, stream: Record) -> None:
    weights = spanned_rows(state.weights, np.float64, state.size)
    dealing = spanned_rows(state.dealing, np.float64, state.size)
    state.hands[0], state.hands[1] = draw_hands(spanned(state.boards, HOLDING), weights, dealing, stream)
    _draw_cards(state, 0, stream)


@inlined
def _draw_hand(state: Record, weights: np.ndarray, seen: int, stream: Record) -> int:
    """Draw one of a range's hands that hold none of the cards that were seen."""
    total = 0.0
    for hand in range(state.size):
        if not hole_cards(state, hand) & seen:
            total += weights[hand]
    point = uniform(stream) * total
    chosen = 0
    for hand in range(state.size):
        if weights[hand] > 0 and not hole_cards(state, hand) & seen:
            chosen = hand
            point -= weights[hand]
            if point < 0:
                break
    return chosen


@kernel
def redeal(state: Record, seat: int, stream: Record) -> None:
    """Draw again what `seat` has not seen."""
    street = spanned(state.nodes, NODE)[state.node].street
    weights = spanned_rows(state.weights, np.float64, state.size)[1 - seat]
    seen = board_on(state, street) | hole_cards(state, state.hands[seat])
    state.hands[1 - seat] = _draw_hand(state, weights, seen, stream)
    _draw_cards(state, street, stream)


@inlined
def apply(state: Record, move: float) -> None:
    nodes = spanned(state.nodes, NODE)
    node = nodes[state.node].first_child + int(move)
    while nodes[node].kind == CHANCE:
        node = nodes[node].first_child
    state.node = node
    state.to_move = nodes[node].kind if nodes[node].kind < CHANCE else OVER


@inlined
def _first_players_edge(state: Record) -> int:
    """Compare the hands on the whole board. The result is above zero if the first player's is better."""
    board = board_on(state, state.streets - 1)
    first = board | hole_cards(state, state.hands[0])
    second = board | hole_cards(state, state.hands[1])
    return score(key_of(first), first) - score(key_of(second), second)


@inlined
def payoff(state: Record, returns: np.ndarray) -> None:
    """Pay the winner of a fold or a showdown, less the rake."""
    node = spanned(state.nodes, NODE)[state.node]
    edge = node.won if node.kind == FOLDED else _first_players_edge(state)
    if edge == 0:
        returns[0] = 0.0 - node.rake / 2
        returns[1] = returns[0]
    else:
        winner = 0 if edge > 0 else 1
        returns[winner] = abs(node.won) - node.rake
        returns[1 - winner] = -abs(node.won)


@inlined
def revealed(state: Record) -> int:
    """Return 1 + the card that the last move turned up, or zero if it turned none."""
    nodes = spanned(state.nodes, NODE)
    node = nodes[state.node]
    if node.street == 0 or nodes[node.parent].kind != CHANCE:
        return 0
    return int(1 + state.cards[node.street - 1])


DISCRETE = Discrete(legal_moves, redeal, revealed=revealed)
RULES = Rules(STATE, deal, is_legal, apply, payoff, random_move, seats=2)
