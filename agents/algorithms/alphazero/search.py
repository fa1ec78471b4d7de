"""Searching many positions at once with a network."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ....engine.env.encoding import Batch
from ....engine.env.simulator import Simulator
from .forest import (
    EDGE,
    LEAF,
    LEAST_PRIOR,
    NODE,
    TREE,
    Answers,
    Forest,
    add_leaves,
    find_leaves,
    halving_schedule,
    improved_logits,
)
from .proofs import keys_of, new_memory, recall

Root = Literal["puct", "gumbel"]
Evaluate = Callable[[Batch], tuple[np.ndarray, np.ndarray]]
"""Given a batch, it returns float32 logits [row, action] and the movers' values [row], ignored where a game is over."""

DIRICHLET_ALPHA = 0.5
MOST_GAMES = 2048
_MOST_NODES = 80_000
_MOST_EDGES = 5_000_000
"""The trees that grow at once have at most MOST_GAMES roots, _MOST_NODES nodes and this many edges."""
_MOVES_AT_ONCE = 1024  # more would not stay in the processor's cache
_NO_CHANCE = np.random.default_rng(0)
"""A game with a memory of proofs has no chance, so nothing is ever drawn from this."""
_VISITS_FIRST = 1e3
"""Scores are visits times this plus a logit, so that the logit only decides between moves with equal visits."""


class Found(NamedTuple):
    """What a search found. Every array has a row for each root."""

    roots: Batch
    chosen: np.ndarray
    policy: np.ndarray
    """This is the policy that the network should learn, as [root, action]."""
    values: np.ndarray
    """These are the moves' values as [root, action], with NaN for those that were not tried."""
    best_value: np.ndarray
    proven: np.ndarray
    """This tells whether `best_value` is exact."""


class Grown(NamedTuple):
    """The trees of a finished search."""

    forest: Forest
    roots: Batch
    states: np.ndarray
    """A node's `state` is its place here."""


@dataclass(frozen=True)
class Searcher:
    """A search that a network guides, from many states at once."""

    simulator: Simulator
    evaluate: Evaluate
    simulations: int
    root: Root = "puct"
    return_scale: float = 1.0
    """A lead of this much is a value of 1."""
    check: Callable[[], None] = lambda: None
    """This is called between batches, and raises if the job is stopping."""
    memory: np.ndarray = field(default_factory=lambda: new_memory(0))
    """Unless it is empty, searches look positions up in this memory of proofs, and add their own to it."""
    prior_temperature: float = 1.0
    """The network's logits are divided by this. Above 1, moves that it doubts are tried sooner."""

    @property
    def games_at_once(self) -> int:
        """Return how many trees to grow at once: many, for full batches, but fewer where each is large."""
        nodes = min(_MOST_NODES, _MOST_EDGES // len(self.simulator.encoding.actions))
        return max(1, min(MOST_GAMES, nodes // (self.simulations + 1)))

    def first_seats_value(self, returns: np.ndarray) -> np.ndarray:
        """Return the value of endings to the first seat, which is half its lead."""
        return np.asarray(np.clip((returns[:, 0] - returns[:, 1]) / (2 * self.return_scale), -1, 1))

    def best_actions(self, states: np.ndarray) -> np.ndarray:
        """Search any number of states without noise, and return the action that is chosen in each."""
        size = self.games_at_once
        return np.concatenate(
            [self.search(states[first : first + size]).chosen for first in range(0, len(states), size)]
        )

    def search(self, states: np.ndarray, rng: np.random.Generator | None = None) -> Found:
        """Search each state with a new tree. With `rng` it explores, as in self-play, by noise at the root."""
        return self.conclude(self.grow(states, rng), rng)

    def conclude(self, grown: Grown, rng: np.random.Generator | None) -> Found:
        """Choose a move at each root of a finished search, and work out the targets for training."""
        forest, roots, _ = grown
        edges = forest.edges[:, 0]
        legal = roots.legal
        visits = edges["visits"]
        values = np.where((visits > 0) | edges["proven"], edges["value"], np.nan)
        allowed = _sensible_actions(legal, edges)
        if self.root == "gumbel":
            logits = np.zeros(legal.shape)
            improved_logits(forest, logits)
            preference = _VISITS_FIRST * visits + logits + forest.noise
        else:
            logits = np.log(visits + edges["prior"].clip(LEAST_PRIOR, 1), where=legal, out=np.zeros(legal.shape))
            preference = logits
            if rng:  # with Gumbel noise, the highest logit is a draw in proportion to the visits
                preference = logits + rng.gumbel(size=legal.shape)
        logits = np.where(allowed, logits, -np.inf)
        policy = np.exp(logits - logits.max(axis=1, keepdims=True))
        most_visited = (_VISITS_FIRST * visits + logits).argmax(axis=1)
        best_value = values[np.arange(len(legal)), most_visited]
        return Found(
            roots=roots,
            chosen=np.where(allowed, preference, -np.inf).argmax(axis=1),
            policy=(policy / policy.sum(axis=1, keepdims=True)).astype(np.float32),
            values=values,
            best_value=np.where(np.isnan(best_value), forest.nodes[:, 0]["value"], best_value),
            proven=forest.trees["proven"],
        )

    def grow(self, states: np.ndarray, rng: np.random.Generator | None) -> Grown:
        """Grow a tree from each state."""
        games = len(states)
        forest = self._plant(games, rng)
        known = np.empty(games * (self.simulations + 1), states.dtype)
        leaves = np.zeros(games, LEAF)
        leaves["game"] = np.arange(games)
        leaves["parent"] = -1
        roots = self._add(forest, leaves, states, known, first=0)
        used = games
        chance = rng or np.random.default_rng(0)
        count = find_leaves(forest, leaves)
        while count:
            self.check()
            waiting = leaves[:count]
            children = self.simulator.apply(known.take(waiting["parent_state"]), waiting["action"], chance)
            self._add(forest, waiting, children, known, used)
            used += count
            count = find_leaves(forest, leaves)
        return Grown(forest, roots, known)

    def _plant(self, games: int, rng: np.random.Generator | None) -> Forest:
        """Make the empty trees, and draw their roots' noise if there is an `rng`."""
        actions = len(self.simulator.encoding.actions)
        is_gumbel = self.root == "gumbel"
        noise = np.zeros((games, actions))
        if rng:
            noise = rng.gumbel(size=noise.shape) if is_gumbel else rng.gamma(DIRICHLET_ALPHA, size=noise.shape)
        return Forest(
            trees=np.zeros(games, TREE),
            nodes=np.zeros((games, self.simulations + 1), NODE),
            edges=np.zeros((games, self.simulations + 1, actions), EDGE),
            noise=noise,
            halving=halving_schedule(self.simulations) if is_gumbel else np.zeros((0, 0), np.int32),
            simulations=self.simulations,
            has_chance=not self.simulator.is_deterministic,
            memory=self.memory,
        )

    def _add(self, forest: Forest, leaves: np.ndarray, states: np.ndarray, known: np.ndarray, first: int) -> Batch:
        """Evaluate the states that `leaves` waited for, and add them to the trees, and to `known` from `first` on."""
        known[first : first + len(states)] = states
        batch = self.simulator.observe(states)
        if len(self.memory):
            answers = self._recall_or_evaluate(states, batch, are_roots=first == 0)
        else:
            answers = Answers(
                *self.evaluate(batch),
                certain=batch.done & (not forest.has_chance),
                move_values=np.zeros((0, 0), np.float32),
                keys=np.zeros(len(states), np.int64),
            )
        answers.logits[:] /= self.prior_temperature
        answers.values[batch.done] = self.first_seats_value(batch.returns[batch.done])
        add_leaves(forest, leaves, first, batch, answers)
        return batch

    def _recall_or_evaluate(self, states: np.ndarray, batch: Batch, are_roots: bool) -> Answers:
        """Look up each state, and then each of its moves. The network is asked only where that leaves a doubt."""
        keys = keys_of(batch)
        values = recall(self.memory, keys).astype(np.float32)
        certain = batch.done | (~np.isnan(values) & (not are_roots))  # a root needs a move, not only a value
        move_values = np.full(batch.legal.shape, np.nan, np.float32)
        rows, actions = np.nonzero(batch.legal & ~certain[:, None])
        for first in range(0, len(rows), _MOVES_AT_ONCE):
            part = slice(first, first + _MOVES_AT_ONCE)
            movers = batch.seat[rows[part]]
            move_values[rows[part], actions[part]] = self._recall_moves(states.take(rows[part]), actions[part], movers)
        has_open_move = (batch.legal & np.isnan(move_values)).any(axis=1)
        in_doubt = ~certain & has_open_move & ~(move_values == 1).any(axis=1)
        logits = np.zeros(batch.legal.shape, np.float32)
        logits[in_doubt], values[in_doubt] = self.evaluate(batch.pick(in_doubt))
        return Answers(logits, values, certain, move_values, keys)

    def _recall_moves(self, states: np.ndarray, actions: np.ndarray, movers: np.ndarray) -> np.ndarray:
        """Return each move's value to its mover where it ends the game or leads to a proof, and otherwise NaN."""
        after = self.simulator.observe(self.simulator.apply(states, actions, _NO_CHANCE))
        values = np.where(after.done, self.first_seats_value(after.returns), recall(self.memory, keys_of(after)))
        return np.where(after.seat.clip(min=0) == movers, values, -values)


def _sensible_actions(legal: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Mark the actions worth playing: the proven wins if there are any, and else all that are not proven losses.

    Where every action is a proven loss, all of them are marked.
    """
    wins = edges["proven"] & (edges["value"] == 1)
    hopeful = legal & ~(edges["proven"] & (edges["value"] == -1))
    without_wins = np.where(hopeful.any(axis=1, keepdims=True), hopeful, legal)
    return np.where(wins.any(axis=1, keepdims=True), wins, without_wins)
