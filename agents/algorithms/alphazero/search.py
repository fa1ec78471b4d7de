"""Searching many positions at once with a network."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ....engine.env.encoding import Batch
from ....engine.env.simulator import Simulator
from .forest import EDGE, LEAF, NODE, TREE, Forest, add_leaves, find_leaves, halving_schedule, improved_logits

Root = Literal["puct", "gumbel"]
Evaluate = Callable[[Batch], tuple[np.ndarray, np.ndarray]]
"""It gives a logit for each action and the mover's value, as float32. Its answers for finished games are not used."""

DIRICHLET_ALPHA = 0.5
MOST_GAMES = 2048
_MOST_NODES = 80_000
_MOST_EDGES = 5_000_000
_VISITS_FIRST = 1e3
"""Scores are visits times this plus a logit, so that the logit only decides between moves with equal visits."""


class Found(NamedTuple):
    """What a search found, by position and then by action."""

    roots: Batch
    chosen: np.ndarray
    policy: np.ndarray
    """This is what the network should learn."""
    values: np.ndarray
    """They are NaN where a move was not tried."""
    best_value: np.ndarray
    proven: np.ndarray


@dataclass(frozen=True)
class Searcher:
    simulator: Simulator
    evaluate: Evaluate
    simulations: int
    root: Root = "puct"
    return_scale: float = 1.0
    """A lead of this much is a value of 1."""
    check: Callable[[], None] = lambda: None

    @property
    def games_at_once(self) -> int:
        """They are many, so that the network gets full batches, but fewer where their trees would be large."""
        nodes = min(_MOST_NODES, _MOST_EDGES // len(self.simulator.encoding.actions))
        return max(1, min(MOST_GAMES, nodes // (self.simulations + 1)))

    def first_seats_value(self, returns: np.ndarray) -> np.ndarray:
        """Give the value of endings to the first seat, which is half its lead."""
        return np.asarray(np.clip((returns[:, 0] - returns[:, 1]) / (2 * self.return_scale), -1, 1))

    def best_actions(self, states: np.ndarray) -> np.ndarray:
        size = self.games_at_once
        return np.concatenate(
            [self.search(states[first : first + size]).chosen for first in range(0, len(states), size)]
        )

    def search(self, states: np.ndarray, rng: np.random.Generator | None = None) -> Found:
        """With `rng` it explores, as in self-play: noise is drawn once, for the root. No tree is kept."""
        forest, roots = self.grow(states, rng)
        edges = forest.edges[:, 0]
        legal = roots.legal
        visits = edges["visits"]
        values = np.where(visits > 0, edges["value"], np.nan)
        allowed = _sensible_actions(legal, edges)
        if self.root == "gumbel":
            logits = np.zeros(legal.shape)
            improved_logits(forest, logits)
            preference = _VISITS_FIRST * visits + logits + forest.noise
        else:
            logits = np.log(visits + edges["prior"].clip(1e-9, 1), where=legal, out=np.zeros(legal.shape))
            preference = logits + (rng.gumbel(size=legal.shape) if rng else 0)  # Gumbel noise samples by the visits
        logits = np.where(allowed, logits, -np.inf)
        policy = np.exp(logits - logits.max(axis=1, keepdims=True))
        best_value = values[np.arange(len(states)), (_VISITS_FIRST * visits + logits).argmax(axis=1)]
        return Found(
            roots=roots,
            chosen=np.where(allowed, preference, -np.inf).argmax(axis=1),
            policy=(policy / policy.sum(axis=1, keepdims=True)).astype(np.float32),
            values=values,
            best_value=np.where(np.isnan(best_value), forest.nodes[:, 0]["value"], best_value),
            proven=forest.trees["proven"],
        )

    def grow(self, states: np.ndarray, rng: np.random.Generator | None) -> tuple[Forest, Batch]:
        """Grow a tree from each state, and give the trees and what their roots show."""
        games = len(states)
        forest = self._plant(games, rng)
        known = np.empty(games * (self.simulations + 1), states.dtype)
        leaves = np.zeros(games, LEAF)
        leaves["game"] = np.arange(games)
        leaves["parent"] = -1
        roots = self._add(forest, leaves, states, known, 0)
        used = games
        chance = rng or np.random.default_rng(0)
        while count := find_leaves(forest, leaves):
            self.check()
            waiting = leaves[:count]
            children = self.simulator.apply(known.take(waiting["parent_state"]), waiting["action"], chance)
            self._add(forest, waiting, children, known, used)
            used += count
        return forest, roots

    def _plant(self, games: int, rng: np.random.Generator | None) -> Forest:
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
        )

    def _add(self, forest: Forest, leaves: np.ndarray, states: np.ndarray, known: np.ndarray, first: int) -> Batch:
        known[first : first + len(states)] = states
        batch = self.simulator.observe(states)
        logits, values = self.evaluate(batch)
        values[batch.done] = self.first_seats_value(batch.returns[batch.done])
        add_leaves(forest, leaves, first, batch, logits, values)
        return batch


def _sensible_actions(legal: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """These are the proven wins if there are any, and otherwise all but the proven losses if any others are left."""
    wins = edges["proven"] & (edges["value"] == 1)
    hopeful = legal & ~(edges["proven"] & (edges["value"] == -1))
    without_wins = np.where(hopeful.any(axis=1, keepdims=True), hopeful, legal)
    return np.where(wins.any(axis=1, keepdims=True), wins, without_wins)
