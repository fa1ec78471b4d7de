"""Monte Carlo tree search with UCT, in compiled code.

A game's returns are a vector by seat, and each node keeps the mean for the seat that moved into it.
"""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from ....engine.compiled.bits import count_bits, lowest_bit
from ....engine.compiled.discrete import Discrete
from ....engine.compiled.jit import Record, inlined, kernel, new_record, record_type
from ....engine.compiled.pointers import SPAN, copy_record, scratch, span_of, spanned
from ....engine.compiled.policy import Choose, Policy
from ....engine.compiled.rules import MAX_SEATS, OVER, Rules
from ....engine.compiled.streams import random_bit

NODE = record_type(
    move=np.int32,  # or CHANCE + the card that was turned
    mover=np.int32,
    visits=np.int32,
    offered=np.int32,  # in how many simulations its move was legal
    child=np.int32,  # the newest; zero for none, since the root is nobody's child
    sibling=np.int32,
    tried=np.int64,  # the moves that have a child
    links=np.int64,  # where its children are listed by move, so that a visit touches only the legal ones
    total=np.float64,
    mean=np.float64,
)
CHANCE = 64
"""Moves are the bits of a word, so they are all below this. From here on a node's `move` is a turned card."""
VOTE = 1 << 40
"""A tree's vote counts this much. That is more than all visits together, so those only break ties."""
_SQUARE_ROOTS = record_type(of_log=np.float64, inverse=np.float64)
_MEMORY = record_type(
    trees=np.int64,
    simulations=np.int64,  # for each tree
    c=np.float64,
    redeals_each_tree=np.bool_,
    redeals_each_simulation=np.bool_,
    blind=np.bool_,
    width=np.int64,  # how many moves the game has
    used=np.int64,  # how many of the nodes the present tree has taken
    linked=np.int64,  # and how many of the links
    links=SPAN,
    nodes=SPAN,
    roots=SPAN,
)

RolloutMove = Callable[[Record, Record], float]
"""A rollout move is a kernel that takes a state and a random stream, and returns the move to play."""


class Budget(NamedTuple):
    """How much a search does for one move, and how it treats the cards that it cannot see."""

    trees: int
    simulations: int
    """Each tree has this many."""
    c: float
    """This is UCT's exploration constant."""
    redeals_each_tree: bool
    redeals_each_simulation: bool
    blind: bool
    """If this is set, new deals ignore what the play so far has shown about the unseen cards."""


@lru_cache(maxsize=4)
def _square_roots(simulations: int) -> np.ndarray:
    """Tabulate sqrt(2 ln n) and 1 / sqrt(n), so that scoring a child takes two look-ups."""
    counts = np.arange(1, simulations + 1)
    roots = np.zeros(simulations + 1, _SQUARE_ROOTS)
    roots["of_log"][1:] = np.sqrt(2 * np.log(counts))
    roots["inverse"][1:] = 1 / np.sqrt(counts)
    return roots


@inlined
def _new_node(memory: Record, nodes: np.ndarray, parent: int, move: int, mover: int) -> int:
    """Take the next free node, make it the parent's newest child, and return its number."""
    number = memory.used
    memory.used += 1
    node = nodes[number]
    node.move = move
    node.mover = mover
    node.visits = 0
    node.offered = 0
    node.child = 0
    node.tried = 0
    node.total = 0.0
    node.sibling = nodes[parent].child
    nodes[parent].child = number
    return int(number)


@inlined
def _descend(memory: Record, nodes: np.ndarray, parent: int, legal: int, mover: int, stream: Record) -> int:
    """Return the child to go on to.

    That is a new child for a random untried move, if there is one. Otherwise it is the child with the highest upper
    confidence bound, and of several such the newest.
    """
    roots = spanned(memory.roots, _SQUARE_ROOTS)
    links = spanned(memory.links, np.uint32)
    above = nodes[parent]
    tried = legal & above.tried
    untried = legal & ~above.tried
    best = 0
    best_score = -np.inf
    while tried:
        child = links[np.uint64(above.links + lowest_bit(tried))]
        tried &= tried - 1
        node = nodes[child]
        node.offered += 1
        # Over information sets a move is not always on offer, so its own count stands for the parent's.
        chances = node.offered if memory.redeals_each_simulation else above.visits
        score = node.mean + memory.c * roots[np.uint32(chances)].of_log * roots[np.uint32(node.visits)].inverse
        better = (score > best_score) | ((score == best_score) & (child > best))
        best = best + better * (child - best)  # arithmetic in place of a branch that could not be predicted
        best_score = max(score, best_score)
    if untried:
        if not above.tried:
            above.links = memory.linked
            memory.linked += memory.width
        move = random_bit(stream, untried)
        best = _new_node(memory, nodes, parent, move, mover)
        links[above.links + move] = best
        nodes[best].offered = 1
        above.tried |= 1 << move
    return int(best)


@inlined
def _chance_child(memory: Record, nodes: np.ndarray, parent: int, card: int) -> int:
    """Return the child for a card that was turned, and add it if this is the card's first time."""
    child = nodes[parent].child
    while child and nodes[child].move != CHANCE + card:
        child = nodes[child].sibling
    return int(child) if child else _new_node(memory, nodes, parent, CHANCE + card, nodes[parent].mover)


@inlined
def _most_visited(nodes: np.ndarray) -> int:
    """Return the root's most visited child. Ties go to the higher mean, and then to the newer child."""
    child = nodes[0].child
    best = child
    while child:
        if (nodes[child].visits, nodes[child].mean) > (nodes[best].visits, nodes[best].mean):
            best = child
        child = nodes[child].sibling
    return int(best)


@cache
def _kernels(rules: Rules, discrete: Discrete, rollout_move: RolloutMove) -> tuple[Callable[..., None], Choose]:
    """Make a game's two kernels: one that grows a tree, and one that chooses a move from several trees."""
    layout = rules.state
    apply = rules.apply
    payoff = rules.payoff
    longest = discrete.longest + 1
    legal_moves = discrete.legal_moves
    redeal = discrete.redeal
    forget = discrete.forget
    revealed = discrete.revealed

    @kernel
    def grow_tree(position: Record, memory: Record, stream: Record) -> None:
        """Run the simulations of one tree, in the nodes of `memory`."""
        world = scratch(1, layout)[0]
        state = scratch(1, layout)[0]
        nodes = spanned(memory.nodes, NODE)
        path = scratch(longest, np.int64)
        returns = scratch(MAX_SEATS, np.float64)
        copy_record(world, position)
        if memory.blind:
            forget(world)
        if memory.redeals_each_tree:
            redeal(world, world.to_move, stream)
        memory.used = 1
        memory.linked = 0
        nodes[0].visits = 0
        nodes[0].child = 0
        nodes[0].tried = 0
        for _ in range(memory.simulations):
            copy_record(state, world)
            if memory.redeals_each_simulation:
                redeal(state, state.to_move, stream)

            # Go down the tree until a new node has been added.
            node = 0
            depth = 0
            while state.to_move != OVER and (node == 0 or nodes[node].visits):
                node = _descend(memory, nodes, node, legal_moves(state), state.to_move, stream)
                apply(state, float(nodes[node].move))
                path[depth] = node
                depth += 1
                card = revealed(state)
                if card:
                    node = _chance_child(memory, nodes, node, card)
                    path[depth] = node
                    depth += 1

            # Play the game out, and add its returns to the nodes on the way.
            while state.to_move != OVER:
                apply(state, rollout_move(state, stream))
            payoff(state, returns)
            nodes[0].visits += 1
            for step in range(depth):
                visited = nodes[path[step]]
                visited.visits += 1
                visited.total += returns[visited.mover]
                visited.mean = visited.total / visited.visits

    @kernel
    def search(state: Record, memory: Record, stream: Record) -> float:
        """Return the move that most trees visited most. Their visits break ties."""
        moves = legal_moves(state)
        if count_bits(moves) == 1:
            return float(lowest_bit(moves))
        nodes = spanned(memory.nodes, NODE)
        votes = scratch(CHANCE, np.int64)
        for move in range(CHANCE):
            votes[move] = 0
        for _ in range(memory.trees):
            grow_tree(state, memory, stream)
            winner = nodes[_most_visited(nodes)]
            votes[winner.move] += VOTE + winner.visits
        best = 0
        for move in range(CHANCE):
            if votes[move] > votes[best]:
                best = move
        return float(best)

    return grow_tree, search


def search_policy(rules: Rules, discrete: Discrete, rollout_move: RolloutMove, budget: Budget) -> Policy:
    """Make the policy of a search, with memory that each of its trees uses in turn."""
    nodes = np.empty(2 * budget.simulations + 1, NODE)  # a simulation adds at most a move and a turned card
    roots = _square_roots(budget.simulations)
    links = np.empty(budget.simulations * discrete.moves, np.uint32)
    spans = {"nodes": span_of(nodes), "roots": span_of(roots), "links": span_of(links)}
    memory = new_record(_MEMORY, **budget._asdict(), **spans, width=discrete.moves)
    _, search = _kernels(rules, discrete, rollout_move)
    return Policy(search, memory, [nodes, roots, links])


def grown_tree(
    rules: Rules, discrete: Discrete, rollout_move: RolloutMove, budget: Budget, position: Record, stream: Record
) -> np.ndarray:
    """Grow one tree from a position, and return its nodes, with the root first."""
    policy = search_policy(rules, discrete, rollout_move, budget)
    grow_tree, _ = _kernels(rules, discrete, rollout_move)
    grow_tree(position, policy.memory, stream)
    nodes = policy.arrays[0]
    return nodes[: policy.memory["used"]]


def children_of(nodes: np.ndarray, parent: int) -> list[int]:
    """List a node's children in a grown tree, the newest first."""
    children = []
    child = int(nodes["child"][parent])
    while child:
        children.append(child)
        child = int(nodes["sibling"][child])
    return children
