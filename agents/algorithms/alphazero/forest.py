"""The kernels of many searches at once.

Each tree grows until it needs a new state. The caller then makes and evaluates the states of all trees as one batch, so
the kernels know nothing of any game. In a game without chance they also back up proofs: a move that ends in a win is
certain, and so is a position whose moves all are. With chance, a move has a child for each outcome that was sampled.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from ....engine.compiled.jit import Record, inlined, kernel, record_type
from ....engine.env.encoding import Batch
from .proofs import remember

EXPLORATION = 1.5
"""This is PUCT's constant (Silver et al., 2018)."""
UNVISITED_PENALTY = 0.2
"""A move without a visit is taken to be this much worse than its position."""
NOISE_SHARE = 0.25
"""This share of the root's priors is Dirichlet noise, in self-play with PUCT."""
VALUE_SCALE = 0.12
VISITS_OFFSET = 50
"""This and VALUE_SCALE are c_visit and c_scale of Gumbel search (Danihelka et al., 2022)."""
MAX_CONSIDERED = 8
"""Gumbel search starts with at most this many of the root's moves."""
_NEVER = 1e6
"""A move whose score is lowered by this is chosen only if all are."""
LEAST_PRIOR = 1e-9
"""This keeps a prior of zero out of a logarithm."""

EDGE = record_type(
    child=np.int32,  # the newest, or zero for none, since the root is nobody's child
    visits=np.int32,
    prior=np.float32,
    value=np.float32,
    outcomes=np.int16,  # how many children it has
    legal=np.bool_,
    proven=np.bool_,
)
NODE = record_type(
    state=np.int64,  # its place in the search's list of states
    key=np.int64,  # its key in the memory of proofs
    size=np.int32,  # its last legal action + 1, or zero if the game is over
    mover=np.int32,
    parent=np.int32,
    action=np.int32,
    sibling=np.int32,  # an earlier outcome of the same move
    visits=np.int32,
    value=np.float32,
    proven=np.bool_,
)
TREE = record_type(nodes=np.int32, simulations=np.int32, proven=np.bool_)
LEAF = record_type(game=np.int64, parent=np.int64, action=np.int64, parent_state=np.int64)
"""A leaf is a move whose state a tree waits for. A root is a leaf whose parent is -1."""


class Forest(NamedTuple):
    """The trees of many searches, with one for each game. Values are the mover's, from -1 to 1."""

    trees: np.ndarray
    nodes: np.ndarray
    """These are NODE records, as [game, node]. Node 0 is the root."""
    edges: np.ndarray
    """These are EDGE records, as [game, node, action]."""
    noise: np.ndarray
    """This is the root's noise as [game, action]: Gumbel draws, gamma draws for Dirichlet noise, or zeros."""
    halving: np.ndarray
    """This is `halving_schedule` for Gumbel search, and empty for PUCT."""
    simulations: int
    has_chance: bool
    memory: np.ndarray
    """This is the memory of proofs.py. Every proof is written to it, unless it is empty."""


class Answers(NamedTuple):
    """What is known of the states that the trees waited for. Every array has a row for each state."""

    logits: np.ndarray
    values: np.ndarray
    """A value is the mover's, or the first seat's where the game is over."""
    certain: np.ndarray
    """This tells whether the value is exact, so that the state needs no node."""
    move_values: np.ndarray
    """These are the exact values of moves as [state, action], with NaN for a move that is not known."""
    keys: np.ndarray
    """These are the states' keys in the memory of proofs."""


@inlined
def _improved_logit(forest: Forest, game: int, action: int, most_visits: int) -> float:
    """Return a root move's logit in Gumbel search's improved policy: its prior's logit plus its scaled value."""
    edge = forest.edges[game, 0, action]
    value = edge.value if edge.visits or edge.proven else forest.nodes[game, 0].value
    return float(np.log(edge.prior + LEAST_PRIOR) + VALUE_SCALE * (VISITS_OFFSET + most_visits) * value)


@inlined
def _gumbel_choice(forest: Forest, game: int) -> int:
    """Choose the root's move by sequential halving: the best of those that have the visits that are due."""
    edges = forest.edges[game, 0]
    size = forest.nodes[game, 0].size
    legal = 0
    most_visits = 0
    for action in range(size):
        legal += edges[action].legal
        most_visits = max(most_visits, edges[action].visits)
    wanted = forest.halving[min(legal, MAX_CONSIDERED), forest.trees[game].simulations]
    best = 0
    best_score = -np.inf
    for action in range(size):
        if edges[action].legal and edges[action].visits == wanted:
            score = forest.noise[game, action] + _improved_logit(forest, game, action, most_visits)
            if score > best_score:
                best = action
                best_score = score
    return best


@inlined
def _puct_choice(node: Record, edges: np.ndarray) -> int:
    """Choose a node's move by PUCT: its value, plus a bonus that grows with its prior and falls with its visits."""
    best = 0
    best_score = -np.inf
    exploration = EXPLORATION * np.sqrt(node.visits + 1)
    for action in range(node.size):
        edge = edges[action]
        if edge.legal:
            value = edge.value if edge.visits else node.value - UNVISITED_PENALTY
            score = value + exploration * edge.prior / (1 + edge.visits)
            if edge.proven:  # there is nothing more to learn about it
                score -= _NEVER
            if score > best_score:
                best = action
                best_score = score
    return best


@inlined
def _next_node(forest: Forest, game: int, edge: Record) -> int:
    """Return the child to go on to, or zero where a new one is due.

    With chance, a move's outcomes grow as the square root of its visits, and take turns (progressive widening).
    """
    if not forest.has_chance:
        return int(edge.child)
    if edge.visits >= np.int64(edge.outcomes) ** 2:
        return 0
    nodes = forest.nodes[game]
    child = edge.child
    least_visited = child
    while child:
        if nodes[child].visits < nodes[least_visited].visits:
            least_visited = child
        child = nodes[child].sibling
    return int(least_visited)


@inlined
def _proof(node: Record, edges: np.ndarray) -> tuple[bool, float]:
    """Tell whether a position's value is certain, and return the value of its best proven move."""
    best = -1.0
    all_proven = True
    for action in range(node.size):
        if edges[action].proven:
            best = max(best, edges[action].value)
        elif edges[action].legal:
            all_proven = False
    return all_proven or best == 1, best


@inlined
def _try_proof(forest: Forest, game: int, number: int) -> tuple[bool, float]:
    """Return what `_proof` does, and mark and remember the position if it is proved."""
    node = forest.nodes[game, number]
    proven, best = _proof(node, forest.edges[game, number])
    if proven:
        node.proven = True
        remember(forest.memory, node.key, best)
    return proven, best


@kernel
def _back_up(forest: Forest, game: int, parent: int, action: int, value: float, seat: int, proven: bool) -> None:
    """Add a simulation's result to each edge from (`parent`, `action`) up to the root, and prove what follows.

    `value` is that of `seat`, and the other seat's is its negative. `proven` says whether it is exact.
    """
    forest.trees[game].simulations += 1
    while parent >= 0:
        node = forest.nodes[game, parent]
        edge = forest.edges[game, parent, action]
        own = value if node.mover == seat else -value
        node.visits += 1
        edge.visits += 1
        edge.value = own if proven else edge.value + (own - edge.value) / edge.visits
        if proven:
            edge.proven = True
            proven, best = _try_proof(forest, game, parent)
            if proven:
                value = best
                seat = node.mover
        parent = node.parent
        action = node.action
    forest.trees[game].proven = proven


@inlined
def _descend(forest: Forest, game: int, leaf: Record) -> bool:
    """Run one simulation. If it needs a new state, describe that in `leaf` and return True."""
    parent = 0
    while True:
        node = forest.nodes[game, parent]
        if node.size == 0:  # the game is over
            node.visits += 1
            _back_up(forest, game, node.parent, node.action, node.value, node.mover, False)
            return False
        if parent == 0 and len(forest.halving):
            action = _gumbel_choice(forest, game)
        else:
            action = _puct_choice(node, forest.edges[game, parent])
        edge = forest.edges[game, parent, action]
        if edge.proven:
            _back_up(forest, game, parent, action, edge.value, node.mover, True)
            return False
        child = _next_node(forest, game, edge)
        if not child:
            leaf.game = game
            leaf.parent = parent
            leaf.action = action
            leaf.parent_state = node.state
            return True
        parent = child


@kernel
def find_leaves(forest: Forest, leaves: np.ndarray) -> int:
    """Write to `leaves` the next state that each unfinished tree needs, and return how many there are."""
    count = 0
    for game in range(len(forest.trees)):
        tree = forest.trees[game]
        while tree.simulations < forest.simulations and not tree.proven:
            if _descend(forest, game, leaves[count]):
                count += 1
                break
    return count


@inlined
def _set_priors(edges: np.ndarray, legal: np.ndarray, logits: np.ndarray) -> int:
    """Set a node's priors to the softmax over its legal actions, and return its last legal action + 1."""
    size = 0
    top = -np.inf
    for action in range(len(legal)):
        if legal[action]:
            size = action + 1
            top = max(top, logits[action])
    total = 0.0
    for action in range(size):
        edges[action].legal = legal[action]
        edges[action].prior = np.exp(logits[action] - top) if legal[action] else 0.0
        total += edges[action].prior
    for action in range(size):
        edges[action].prior /= total
    return size


@inlined
def _add_dirichlet_noise(edges: np.ndarray, noise: np.ndarray) -> None:
    total = 0.0
    for action in range(len(edges)):
        total += noise[action] * edges[action].legal
    for action in range(len(edges)):
        if edges[action].legal and total > 0:
            edges[action].prior += NOISE_SHARE * (noise[action] / total - edges[action].prior)


@inlined
def _set_known_moves(forest: Forest, game: int, number: int, move_values: np.ndarray) -> None:
    """Mark a new node's moves whose values are remembered as proven, which may prove the node at once."""
    node = forest.nodes[game, number]
    for action in range(node.size):
        if not np.isnan(move_values[action]):
            forest.edges[game, number, action].value = move_values[action]
            forest.edges[game, number, action].proven = True
    proven, best = _try_proof(forest, game, number)
    if proven:
        node.value = best


@kernel
def add_leaves(forest: Forest, leaves: np.ndarray, first_state: int, batch: Batch, answers: Answers) -> None:
    """Add a node for each state that a tree waited for, and back its value up.

    `batch` and `answers` have a row for each leaf. The states are in the search's list from `first_state` on.
    """
    for row in range(len(leaves)):
        leaf = leaves[row]
        game = leaf.game
        mover = max(0, batch.seat[row])
        if answers.certain[row]:
            _back_up(forest, game, leaf.parent, leaf.action, answers.values[row], mover, True)
            continue
        number = forest.trees[game].nodes
        forest.trees[game].nodes += 1
        node = forest.nodes[game, number]
        node.state = first_state + row
        node.key = answers.keys[row]
        node.size = _set_priors(forest.edges[game, number], batch.legal[row], answers.logits[row])
        node.mover = mover
        node.parent = leaf.parent
        node.action = leaf.action
        node.value = answers.values[row]
        if len(forest.memory):
            _set_known_moves(forest, game, number, answers.move_values[row])
        if number:
            edge = forest.edges[game, leaf.parent, leaf.action]
            node.sibling = edge.child
            edge.child = number
            edge.outcomes += 1
            _back_up(forest, game, leaf.parent, leaf.action, node.value, node.mover, node.proven)
        else:
            forest.trees[game].proven = node.proven
            if not len(forest.halving):
                _add_dirichlet_noise(forest.edges[game, 0], forest.noise[game])


@kernel
def improved_logits(forest: Forest, logits: np.ndarray) -> None:
    """Fill in the logits of Gumbel search's improved policy, by game and action."""
    for game in range(len(logits)):
        most_visits = 0
        for action in range(forest.nodes[game, 0].size):
            most_visits = max(most_visits, forest.edges[game, 0, action].visits)
        for action in range(forest.nodes[game, 0].size):
            logits[game, action] = _improved_logit(forest, game, action, most_visits)


@cache
def halving_schedule(simulations: int) -> np.ndarray:
    """Return how many visits the move that is chosen next must have, as [moves considered, simulation].

    This is sequential halving: each phase visits the moves still considered equally, and then keeps the better half.
    """
    schedule = np.zeros((MAX_CONSIDERED + 1, max(1, simulations)), np.int32)
    for moves in range(1, MAX_CONSIDERED + 1):
        phases = max(1, int(np.ceil(np.log2(moves))))
        considered = moves
        wanted: list[int] = []
        visits = 0
        while len(wanted) < simulations:
            for _ in range(max(1, simulations // (phases * considered))):
                wanted += [visits] * considered
                visits += 1
            considered = max(min(2, moves), considered // 2)
        schedule[moves, :simulations] = wanted[:simulations]
    return schedule
