"""The kernels of many searches at once. Each grows until it needs a leaf evaluated, so the network sees a batch.

A search also backs up proofs: a move that ends in a win is certain, and so is a position whose moves all are.
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from ....engine.compiled.jit import Record, inlined, kernel, record_type
from ....engine.compiled.pointers import copy_record, scratch
from ....engine.compiled.rules import OVER, Rules
from ....engine.compiled.tokens import ILLEGAL, TokenEncoding

EXPLORATION = 1.5
_UNVISITED_PENALTY = 0.2
NOISE_SHARE = 0.25
MAX_CONSIDERED = 8

EDGE = record_type(move=np.int32, child=np.int32, visits=np.int32, prior=np.float32, value=np.float32, proven=np.bool_)
NODE = record_type(size=np.int32, mover=np.int32, parent=np.int32, token=np.int32, visits=np.int32, value=np.float32)
TREE = record_type(nodes=np.int32, simulations=np.int32, proven=np.bool_)


class Forest(NamedTuple):
    """Everything is by game first. Values are the mover's."""

    trees: np.ndarray
    nodes: np.ndarray
    edges: np.ndarray
    """By node and token."""
    noise: np.ndarray
    """By token, for the root: Gumbel draws, or gamma draws that make Dirichlet noise; zeros for none."""
    halving: np.ndarray
    """Empty for PUCT. For Gumbel search, [moves considered, simulation]: how many visits the next move must have."""
    simulations: int


class Leaves(NamedTuple):
    """The positions that wait for the network."""

    games: np.ndarray
    sizes: np.ndarray
    seats: np.ndarray
    kinds: np.ndarray
    relations: np.ndarray

    @classmethod
    def empty(cls, count: int, width: int) -> "Leaves":
        games, sizes, seats = np.zeros((3, count), np.int64)
        return cls(games, sizes, seats, np.zeros((count, width), np.uint8), np.zeros((count, width, width), np.uint8))


@inlined
def gumbel_score(forest: Forest, game: int, token: int, most_visits: int) -> float:
    """Without its noise, this is the logit of the improved policy."""
    edge = forest.edges[game, 0, token]
    value = edge.value if edge.visits else forest.nodes[game, 0].value
    return float(np.log(edge.prior + 1e-9) + 0.12 * (50 + most_visits) * value)


@inlined
def _gumbel_choice(forest: Forest, game: int) -> int:
    edges, legal, most = forest.edges[game, 0], 0, 0
    for token in range(forest.nodes[game, 0].size):
        legal += edges[token].move != ILLEGAL
        most = max(most, edges[token].visits)
    wanted = forest.halving[min(legal, MAX_CONSIDERED), forest.trees[game].simulations]
    best, best_score = 0, -np.inf
    for token in range(forest.nodes[game, 0].size):
        if edges[token].move != ILLEGAL and edges[token].visits == wanted:
            score = forest.noise[game, token] + gumbel_score(forest, game, token, most)
            if score > best_score:
                best, best_score = token, score
    return best


@inlined
def _puct_choice(node: Record, edges: np.ndarray) -> int:
    best, best_score, urge = 0, -np.inf, EXPLORATION * np.sqrt(node.visits + 1)
    for token in range(node.size):
        edge = edges[token]
        if edge.move != ILLEGAL:
            score = (edge.value if edge.visits else node.value - _UNVISITED_PENALTY) + urge * edge.prior / (
                1 + edge.visits
            )
            score -= 1e6 * edge.proven  # there is nothing more to learn about it
            if score > best_score:
                best, best_score = token, score
    return best


@inlined
def _proof(node: Record, edges: np.ndarray) -> tuple[bool, float]:
    best, all_proven = -1.0, True
    for token in range(node.size):
        if edges[token].proven:
            best = max(best, edges[token].value)
        elif edges[token].move != ILLEGAL:
            all_proven = False
    return all_proven or best == 1, best


@kernel
def _back_up(forest: Forest, game: int, parent: int, token: int, returns: np.ndarray, proven: bool) -> None:
    """`returns` is by seat."""
    forest.trees[game].simulations += 1
    while parent >= 0:
        node, edge = forest.nodes[game, parent], forest.edges[game, parent, token]
        node.visits += 1
        edge.visits += 1
        edge.value = returns[node.mover] if proven else edge.value + (returns[node.mover] - edge.value) / edge.visits
        if proven:
            edge.proven = True
            proven, best = _proof(node, forest.edges[game, parent])
            if proven:
                returns[node.mover], returns[1 - node.mover] = best, -best
        parent, token = node.parent, node.token
    forest.trees[game].proven = proven


@cache
def leaf_finder(rules: Rules, encoding: TokenEncoding) -> Callable[[Forest, np.ndarray, Leaves, np.ndarray], int]:
    layout, apply, payoff, encode = rules.state, rules.apply, rules.payoff, encoding.encode

    @kernel
    def find_leaves(forest: Forest, roots: np.ndarray, leaves: Leaves, moves: np.ndarray) -> int:
        """Add a node to each unfinished tree, and say how many there are. Endings on the way need no network."""
        state, returns, count = scratch(1, layout)[0], scratch(2, np.float64), 0
        for game in range(len(roots)):
            tree = forest.trees[game]
            while not tree.nodes or (tree.simulations < forest.simulations and not tree.proven):
                copy_record(state, roots[game])
                parent, token, child, known = -1, 0, 0, False
                while child < tree.nodes and not known:
                    parent = child
                    if parent == 0 and len(forest.halving):
                        token = _gumbel_choice(forest, game)
                    else:
                        token = _puct_choice(forest.nodes[game, parent], forest.edges[game, parent])
                    edge = forest.edges[game, parent, token]
                    apply(state, float(edge.move))
                    known, child = edge.proven or state.to_move == OVER, edge.child if edge.child else tree.nodes
                if known:
                    mover, value = forest.nodes[game, parent].mover, forest.edges[game, parent, token].value
                    returns[mover], returns[1 - mover] = value, -value
                    if state.to_move == OVER:
                        payoff(state, returns)
                    _back_up(forest, game, parent, token, returns, True)
                    continue
                node = forest.nodes[game, child]
                node.mover, node.parent, node.token, node.visits = state.to_move, parent, token, 0
                node.size = encode(state, leaves.kinds[count], leaves.relations[count], moves)
                for own in range(node.size):
                    fresh = forest.edges[game, child, own]
                    fresh.move, fresh.child, fresh.visits, fresh.value, fresh.proven = moves[own], 0, 0, 0.0, False
                for empty in range(node.size, len(moves)):
                    leaves.kinds[count, empty] = 0
                if parent >= 0:
                    forest.edges[game, parent, token].child = child
                leaves.games[count], leaves.sizes[count], leaves.seats[count] = game, node.size, state.to_move
                tree.nodes += 1
                count += 1
                break
        return count

    return find_leaves


@kernel
def absorb(forest: Forest, games: np.ndarray, logits: np.ndarray, values: np.ndarray) -> None:
    """Take the network's answers for each game's newest node. Priors are over the legal moves alone."""
    returns = scratch(2, np.float64)
    for row in range(len(games)):
        game = games[row]
        newest = forest.trees[game].nodes - 1
        node, edges = forest.nodes[game, newest], forest.edges[game, newest]
        top, total, noise = -np.inf, 0.0, 0.0
        for token in range(node.size):
            if edges[token].move != ILLEGAL:
                top, noise = max(top, logits[row, token]), noise + forest.noise[game, token]
        for token in range(node.size):
            edges[token].prior = np.exp(logits[row, token] - top) if edges[token].move != ILLEGAL else 0.0
            total += edges[token].prior
        for token in range(node.size):
            edges[token].prior /= total
            if newest == 0 and not len(forest.halving) and noise > 0 and edges[token].move != ILLEGAL:
                edges[token].prior += NOISE_SHARE * (forest.noise[game, token] / noise - edges[token].prior)
        node.value = values[row]
        if newest:
            returns[node.mover], returns[1 - node.mover] = node.value, -node.value
            _back_up(forest, game, node.parent, node.token, returns, False)


@kernel
def improved_logits(forest: Forest, logits: np.ndarray) -> None:
    for game in range(len(logits)):
        most = 0
        for token in range(forest.nodes[game, 0].size):
            most = max(most, forest.edges[game, 0, token].visits)
        for token in range(forest.nodes[game, 0].size):
            logits[game, token] = gumbel_score(forest, game, token, most)


@cache
def halving_schedule(simulations: int) -> np.ndarray:
    """Sequential halving: each phase visits the moves still considered equally, and then keeps the better half."""
    schedule = np.zeros((MAX_CONSIDERED + 1, max(1, simulations)), np.int32)
    for moves in range(1, MAX_CONSIDERED + 1):
        phases, considered, level, wanted = max(1, int(np.ceil(np.log2(moves)))), moves, 0, list[int]()
        while len(wanted) < simulations:
            for _ in range(max(1, simulations // (phases * considered))):
                wanted, level = wanted + [level] * considered, level + 1
            considered = max(min(2, moves), considered // 2)
        schedule[moves, :simulations] = wanted[:simulations]
    return schedule
