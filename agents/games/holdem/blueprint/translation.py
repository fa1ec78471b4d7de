"""The kernels that play a blueprint at a real table.

A real bet that lies between two of the tree's sizes is read as one or the other at random, by the pseudo-harmonic rule
(Ganzfried and Sandholm, 2013). No coin is tossed here. Each *reading* of the hand so far is kept with its probability,
times that of the player's own moves in it, and the player's move is drawn from their mixture. That plays just as the
coin would, needs no memory, and can be stated for any hand.
"""

import numpy as np

from .....engine.betting import CALL, FOLD
from .....engine.cards.suits import HAND_NUMBERS
from .....engine.compiled.bits import highest_bit, lowest_bit
from .....engine.compiled.jit import Cell, Record, inlined, inner, kernel, merged, record_type
from .....engine.compiled.pointers import SPAN, copy_record, scratch, spanned
from .....engine.compiled.streams import uniform
from .....engine.games.holdem.rules import apply, raise_bounds, start_hand
from .....engine.games.holdem.table import REMEMBERED_MOVES, RIVER, STATE, to_call
from .....engine.trees.nodes import CHANCE, SHOWDOWN
from ....algorithms.blueprint.abstract_tree import MAX_STREETS, SECTION, STEP, first_cell, section_of
from ....algorithms.pseudo_harmonic import lower_share
from .buckets import CARDS, find_buckets
from .menu import MAX_SIZES

CERTAIN = 255
"""In a saved strategy, the cells of a decision and bucket add up to this."""
MAX_READINGS = 8
"""Past so many, a bet is read in the likelier way alone."""
MAX_MOVES = 2 + MAX_READINGS * (MAX_SIZES + 1)
_NEGLIGIBLE = 1e-4
"""A real bet within this share of one of the tree's sizes is read as that size."""
_STRAY = 1e-3
"""An own move that the blueprint never makes, as when it gives hints, counts as this many 255ths."""
_NOWHERE = -1
"""This stands for a node that the tree lacks."""

PLAYBOOK = record_type(cards=CARDS, steps=SPAN, sections=SPAN, sizes=SPAN, depths=SPAN, strategy=SPAN)


@inlined
def _effective_stack(state: Record) -> int:
    """Return the shorter of the two starting stacks."""
    return int(min(state.stack[0] + state.paid[0], state.stack[1] + state.paid[1]))


@inlined
def _root_for(book: Record, state: Record) -> int:
    """Find the tree whose depth is nearest to the table's, by their ratio."""
    depths = spanned(book.depths, np.float64)
    depth = _effective_stack(state) / state.big_blind
    tree = 0
    while tree + 1 < len(depths) and depth * depth < depths[tree] * depths[tree + 1]:
        tree += 1
    steps = spanned(book.steps, STEP)
    return int(steps[steps[0].first_child + tree].first_child)


@inlined
def _decision_for(book: Record, node: int, state: Record) -> int:
    """Find a reading's decision for the seat to move, or _NOWHERE if its betting is ahead of the table's."""
    steps = spanned(book.steps, STEP)
    if steps[node].kind == CHANCE and steps[node].street < state.street:
        node = steps[node].first_child
    player = int(state.to_move == state.button)  # a decision's kind is the number of its player
    is_in_step = steps[node].street == state.street and steps[node].kind == player
    return node if is_in_step else _NOWHERE


@inner
def _real_move(book: Record, step: Record, child: int, state: Record) -> float:
    """Turn a move of the tree into a legal one. A call that the tree takes for an all-in is made one."""
    size = spanned(book.sizes, np.float32)[child]
    least, most = raise_bounds(state)
    if size == FOLD:
        return FOLD if to_call(state) else CALL
    is_committed = state.street < RIVER and spanned(book.steps, STEP)[child].kind == SHOWDOWN
    if not most or (size == CALL and not is_committed):
        return CALL
    if size == CALL or child == step.first_child + step.children - 1:
        return float(most)
    total = state.high + np.rint(size * (state.pot + to_call(state)))
    return float(max(least, min(most, total)))


@inlined
def _neighbours(book: Record, step: Record, move: float, state: Record) -> tuple[int, float]:
    """Return the child that a real move is at least as large as, and the chance of it against that of the next."""
    sizes = spanned(book.sizes, np.float32)
    child = step.first_child + (sizes[step.first_child] == FOLD)  # the call comes after any fold
    last = step.first_child + step.children - 1
    most = _effective_stack(state) - state.paid[state.to_move] + state.bet[state.to_move]
    size = max(0.0, min(move, most) - state.high) / (state.pot + to_call(state))
    while child < last and sizes[child + 1] <= size * (1 + _NEGLIGIBLE):
        child += 1
    if child == last:
        return child, 1.0
    return child, lower_share(max(0.0, sizes[child]), size, float(sizes[child + 1]), 1.0)


@inlined
def _chance(book: Record, step: Record, bucket: int, action: int) -> int:
    """Return how often a bucket takes an action of a decision, out of CERTAIN."""
    section = spanned(book.sections, SECTION)[section_of(step.kind, step.street)]
    return int(spanned(book.strategy, np.uint8)[first_cell(section, bucket) + step.cell + action])


@inlined
def _own_child(book: Record, step: Record, move: float, state: Record) -> int:
    """Find the child that the player would have made this move for."""
    for child in range(step.first_child, step.first_child + step.children):
        if _real_move(book, step, child, state) == move:
            return child
    return _NOWHERE


@inlined
def _rewind(past: Record, state: Record) -> None:
    """Make `past` the start of the state's hand. Its cards are dealt anew, and mean nothing."""
    copy_record(past, state)
    for seat in range(2):
        past.stack[seat] += past.paid[seat]
    start_hand(past)


@inlined
def _weigh_own_move(book: Record, step: Record, child: int, buckets: np.ndarray, weights: np.ndarray) -> None:
    """Multiply a reading's weights by each hand's chance of a move, which is _NOWHERE if the tree lacks it."""
    for hand in range(len(weights)):
        chance = 0 if child == _NOWHERE else _chance(book, step, buckets[hand], child - step.first_child)
        weights[hand] *= max(_STRAY, chance) / CERTAIN


@inlined
def _split(weights: np.ndarray, share: float, rest: np.ndarray) -> None:
    """Leave a share of each weight where it is, and write the remainder to `rest`."""
    for hand in range(len(weights)):
        rest[hand] = weights[hand] * (1 - share)
        weights[hand] *= share


@merged
def _follow(book: Record, state: Record, buckets: np.ndarray, nodes: np.ndarray, weights: np.ndarray) -> int:
    """Play the hand again, and leave each reading's node and its weight for each hand. Tell how many there are."""
    hands = len(buckets) // MAX_STREETS
    past = scratch(1, STATE)[0]
    _rewind(past, state)
    nodes[0] = _root_for(book, past)
    weights[:hands].fill(1)
    count = 1
    for number in range(state.move_count):
        move = float(state.moves[number])
        for reading in range(count):
            node = _decision_for(book, nodes[reading], past)
            if node == _NOWHERE:
                continue
            step = spanned(book.steps, STEP)[node]
            own_weights = weights[reading * hands : (reading + 1) * hands]
            child = _NOWHERE
            if past.to_move == state.to_move:
                child = _own_child(book, step, move, past)
                _weigh_own_move(book, step, child, buckets[past.street * hands :], own_weights)
            if child == _NOWHERE:
                child, share = _neighbours(book, step, move, past)
                if share <= 1 - _NEGLIGIBLE and count < MAX_READINGS:
                    nodes[count] = child + 1
                    _split(own_weights, share, weights[count * hands :])
                    count += 1
                elif share < 0.5:
                    child += 1
            nodes[reading] = child
        apply(past, move)
    return count


@inlined
def _place_of(move: float, moves: np.ndarray, count: int, chances: np.ndarray, hands: int) -> int:
    """Find a move among the first `count`, or put it after them with no chance yet."""
    for place in range(count):
        if moves[place] == move:
            return place
    moves[count] = move
    chances[count * hands : (count + 1) * hands].fill(0)
    return count


@inner
def _mix_moves(
    book: Record, state: Record, buckets: np.ndarray, weights: np.ndarray, moves: np.ndarray, chances: np.ndarray
) -> int:
    """List the moves, with chances in proportion to their probabilities by move and hand. Tell how many there are.

    The buckets are by street and hand. A reading that has no decision here checks or calls.
    """
    hands = len(buckets) // MAX_STREETS
    nodes = scratch(MAX_READINGS, np.int64)
    if state.move_count > REMEMBERED_MOVES:
        moves[0] = CALL
        chances[:hands].fill(1)
        return 1
    count = 0
    for reading in range(_follow(book, state, buckets, nodes, weights)):
        node = _decision_for(book, nodes[reading], state)
        step = spanned(book.steps, STEP)[max(0, node)]
        for action in range(1 if node == _NOWHERE else step.children):
            move = CALL if node == _NOWHERE else _real_move(book, step, step.first_child + action, state)
            place = _place_of(move, moves, count, chances, hands)
            count = max(count, place + 1)
            for hand in range(hands):
                bucket = buckets[state.street * hands + hand]
                chance = CERTAIN if node == _NOWHERE else _chance(book, step, bucket, action)
                chances[place * hands + hand] += weights[reading * hands + hand] * chance
    return count


@kernel
def state_moves(
    book: Cell, state: Cell, buckets: np.ndarray, weights: np.ndarray, moves: np.ndarray, chances: np.ndarray
) -> int:
    """Run `_mix_moves` on cells, so that Python can call it."""
    return _mix_moves(book[()], state[()], buckets, weights, moves, chances)


@kernel
def play_blueprint(state: Record, book: Record, stream: Record) -> float:
    """Draw a move for the hand that the seat holds. This is the blueprint's policy."""
    hand = scratch(1, np.int64)
    buckets = scratch(MAX_STREETS, np.int64)
    moves = scratch(MAX_MOVES, np.float64)
    chances = scratch(MAX_MOVES, np.float64)
    hole = state.hole[state.to_move]
    hand[0] = HAND_NUMBERS[lowest_bit(hole), highest_bit(hole)]
    for street in range(state.street + 1):
        find_buckets(book.cards, street, state.boards[street], hand, buckets[street:])
    count = _mix_moves(book, state, buckets, scratch(MAX_READINGS, np.float64), moves, chances)
    point = uniform(stream) * chances[:count].sum()
    move = CALL
    for place in range(count):
        if chances[place] > 0 and point >= 0:
            move = moves[place]
            point -= chances[place]
    return move
