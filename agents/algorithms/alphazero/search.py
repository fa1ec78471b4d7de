"""Searching many positions at once with a network."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from ....engine.capabilities import SuppliesTokens
from ....engine.compiled.rules import CompiledGame
from ....engine.compiled.tokens import ILLEGAL
from .forest import EDGE, NODE, TREE, Forest, Leaves, absorb, halving_schedule, improved_logits, leaf_finder

Root = Literal["puct", "gumbel"]
Evaluate = Callable[[Leaves], tuple[np.ndarray, np.ndarray]]
"""A logit for each token, and the mover's value, for each leaf."""
_DIRICHLET = 0.5


class Found(NamedTuple):
    """By position, and then by token."""

    roots: Leaves
    moves: np.ndarray
    """Each token's."""
    chosen: np.ndarray
    """The token to play."""
    policy: np.ndarray
    """What the network should learn."""
    values: np.ndarray
    """NaN where a move was not tried."""
    best_value: np.ndarray
    proven: np.ndarray

    @property
    def played(self) -> np.ndarray:
        return np.asarray(self.moves[np.arange(len(self.chosen)), self.chosen])


@dataclass(frozen=True)
class Searcher:
    game: CompiledGame
    evaluate: Evaluate
    simulations: int
    root: Root = "puct"
    check: Callable[[], None] = lambda: None

    def search(self, states: np.ndarray, rng: np.random.Generator | None = None) -> Found:
        """With `rng` it explores, as in self-play: noise is drawn once, for the root. No tree is kept."""
        forest, roots = self._grow(states, rng)
        rows, edges = np.arange(len(states)), forest.edges[:, 0]
        legal = (np.arange(edges.shape[1]) < roots.sizes[:, None]) & (edges["move"] != ILLEGAL)
        visits, values = edges["visits"] * legal, np.where(legal & (edges["visits"] > 0), edges["value"], np.nan)
        wins, losses = (legal & edges["proven"] & (edges["value"] == value) for value in (1, -1))
        hopeful = legal & ~losses
        allowed = np.where(wins.any(axis=1)[:, None], wins, np.where(hopeful.any(axis=1)[:, None], hopeful, legal))
        if self.root == "gumbel":
            logits = np.zeros(legal.shape)
            improved_logits(forest, logits)
            choice = 1e3 * visits + logits + forest.noise
        else:
            logits = np.log(visits + edges["prior"].clip(1e-9, 1), where=legal, out=np.zeros(legal.shape))
            choice = logits + (rng.gumbel(size=legal.shape) if rng else 0)  # Gumbel noise samples by the visits
        logits = np.where(allowed, logits, -np.inf)
        policy = np.exp(logits - logits.max(axis=1, keepdims=True))
        best = values[rows, np.where(allowed, 1e3 * visits + logits, -np.inf).argmax(axis=1)]
        return Found(
            roots=roots,
            moves=np.where(legal, edges["move"], ILLEGAL),
            chosen=np.where(allowed, choice, -np.inf).argmax(axis=1),
            policy=(policy / policy.sum(axis=1, keepdims=True)).astype(np.float32),
            values=values,
            best_value=np.where(np.isnan(best), forest.nodes[:, 0]["value"], best),
            proven=forest.trees["proven"],
        )

    def _grow(self, states: np.ndarray, rng: np.random.Generator | None) -> tuple[Forest, Leaves]:
        assert isinstance(self.game, SuppliesTokens)
        games, width, gumbel = len(states), self.game.most_tokens, self.root == "gumbel"
        noise = np.zeros((games, width))
        if rng:
            noise = rng.gumbel(size=noise.shape) if gumbel else rng.gamma(_DIRICHLET, size=noise.shape)
        forest = Forest(
            np.zeros(games, TREE),
            np.zeros((games, self.simulations + 1), NODE),
            np.zeros((games, self.simulations + 1, width), EDGE),
            noise,
            halving_schedule(self.simulations) if gumbel else np.zeros((0, 0), np.int32),
            self.simulations,
        )
        leaves = Leaves.empty(games, width)
        find_leaves, moves, roots = leaf_finder(self.game.rules, self.game.tokens), np.zeros(width, np.int32), None
        while count := find_leaves(forest, states, leaves, moves):
            self.check()
            waiting = Leaves(*(column[:count] for column in leaves))
            roots = roots or Leaves(*(column.copy() for column in waiting))
            absorb(forest, waiting.games, *self.evaluate(waiting))
        assert roots
        return forest, roots
