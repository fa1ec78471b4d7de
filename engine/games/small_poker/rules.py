"""Playing along a public tree. A move is the number of a node's child."""

import numpy as np

from ...compiled.discrete import Discrete
from ...compiled.jit import Record, inlined, kernel, record_type
from ...compiled.pointers import SPAN, spanned, spanned_rows
from ...compiled.rules import OVER, Rules
from ...compiled.streams import below
from ...trees.holdings import HOLDING
from ...trees.nodes import CHANCE, FOLDED, NODE, first_players_return
from ...trees.public_tree import draw_board, draw_hands, draw_opponent

STATE = record_type(
    to_move=np.int64,
    node=np.int64,
    hands=(np.int64, 2),
    board=np.int64,  # which one will be turned
    # The game's tree
    size=np.int64,  # how many hands it has
    nodes=SPAN,
    boards=SPAN,
    weights=SPAN,
    dealing=SPAN,
)


@kernel
def deal(state: Record, stream: Record) -> None:
    boards = spanned_rows(state.boards, HOLDING, state.size)
    weights = spanned_rows(state.weights, np.float64, state.size)
    dealing = spanned_rows(state.dealing, np.float64, state.size)
    state.hands[0], state.hands[1] = draw_hands(boards[0], weights, dealing, stream)
    state.board = draw_board(boards, state.hands[0], state.hands[1], stream)


@kernel
def redeal(state: Record, seat: int, stream: Record) -> None:
    """Draw again what `seat` has not seen."""
    boards = spanned_rows(state.boards, HOLDING, state.size)
    seen = spanned(state.nodes, NODE)[state.node].board
    weights = spanned_rows(state.weights, np.float64, state.size)[1 - seat]
    state.hands[1 - seat] = draw_opponent(boards[seen], weights, state.hands[seat], stream)
    state.board = seen if seen else draw_board(boards, state.hands[0], state.hands[1], stream)


@inlined
def is_legal(state: Record, move: float) -> bool:
    return bool(0 <= move < spanned(state.nodes, NODE)[state.node].children)


@inlined
def apply(state: Record, move: float) -> None:
    nodes = spanned(state.nodes, NODE)
    node = nodes[state.node].first_child + int(move)
    if nodes[node].kind == CHANCE:
        node = nodes[node].first_child + state.board - 1
    state.node = node
    state.to_move = nodes[node].kind if nodes[node].kind < CHANCE else OVER


@inlined
def payoff(state: Record, returns: np.ndarray) -> None:
    node = spanned(state.nodes, NODE)[state.node]
    held = spanned_rows(state.boards, HOLDING, state.size)[node.board]
    returns[0] = first_players_return(node, held, state.hands[0], state.hands[1])
    returns[1] = 0.0 - returns[0]


@inlined
def random_move(state: Record, stream: Record) -> float:
    """Pick uniformly among the kinds of move, and then among a bet's sizes."""
    nodes = spanned(state.nodes, NODE)
    node = nodes[state.node]
    passive = 1 + int(nodes[node.first_child].kind == FOLDED)  # check, or fold and call
    kind = below(stream, passive + int(node.children > passive))
    if kind < passive:
        return float(kind)
    return float(passive + below(stream, node.children - passive))


@inlined
def legal_moves(state: Record) -> int:
    return int((1 << spanned(state.nodes, NODE)[state.node].children) - 1)


@inlined
def revealed(state: Record) -> int:
    """Return the board that the last move turned up, or zero if it turned none."""
    nodes = spanned(state.nodes, NODE)
    parent = nodes[nodes[state.node].parent]
    return int(state.board if parent.kind == CHANCE else 0)


DISCRETE = Discrete(legal_moves, redeal, revealed=revealed)
RULES = Rules(STATE, deal, is_legal, apply, payoff, random_move, seats=2)
