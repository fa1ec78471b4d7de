"""A saved blueprint's tensors, and the playbook that kernels read from them."""

from functools import lru_cache
from typing import Any, Self

import numpy as np

from .....engine.betting import CALL, FOLD
from .....engine.cards.ranges import HANDS
from .....engine.compiled.jit import new_record
from .....engine.compiled.pointers import span_of
from .....engine.errors import InputError
from .....engine.games.holdem.state import HoldemState
from .....engine.trees.nodes import CHANCE
from ....algorithms.blueprint.abstract_tree import MAX_STREETS, STEP, AbstractTree
from ....learning.interface import Tensors
from ..stated_ranges import RangeStrategy, possible_hands
from .abstraction import CENTRES, CardAbstraction
from .buckets import FEATURES, FLOP, MAX_BUCKETS
from .menu import MAX_SIZES, Betting
from .translation import CERTAIN, MAX_MOVES, MAX_READINGS, PLAYBOOK, state_moves

_TREE_FIELDS = ("kind", "street", "children", "first_child")
_LEAST_PROBABILITY = 0.02
"""Rarer moves are dropped. Most of them are what is left of early iterations."""
_KEPT_BOARDS = 64
_LARGEST_CENTRE = 2
"""Features lie from 0 to 1, so no sound centre comes near this."""
_MOST_BETS = MAX_SIZES + 1
"""A decision has at most so many bets, with the all-in. It may also have a call and a fold."""


def _in_bytes(tree: AbstractTree, weights: np.ndarray) -> np.ndarray:
    """Round a table's probabilities so that those of each decision and bucket add up to CERTAIN."""
    weights = weights.astype(float)
    weights[weights < _LEAST_PROBABILITY * tree.row_sums(weights)] = 0
    running = np.rint(np.cumsum(CERTAIN * weights / tree.row_sums(weights)))
    return np.asarray(np.diff(running, prepend=0), np.uint8)


def blueprint_weights(betting: Betting, cards: CardAbstraction, weights: np.ndarray) -> Tensors:
    """Make the tensors of a saved blueprint from a table that is in proportion to its strategy."""
    tree = {field: np.ascontiguousarray(betting.steps[field]) for field in _TREE_FIELDS}
    strategy = _in_bytes(AbstractTree(betting.steps, cards.counts), weights)
    return tree | cards.centres | {"sizes": betting.sizes, "depths": betting.depths, "strategy": strategy}


def _require(is_sound: object) -> None:
    """Refuse weights that are not sound. Kernels check no index, so all that they rely on must pass here."""
    if not is_sound:
        raise InputError("its weights are not those of a blueprint")


def _has(weights: Tensors, name: str, kind: Any, dimensions: int = 1) -> bool:
    """Tell whether there is a tensor of this name, type and number of dimensions."""
    return name in weights and weights[name].dtype == kind and weights[name].ndim == dimensions


def _read_cards(weights: Tensors) -> CardAbstraction:
    """Make the card abstraction from saved centres, with the flops' buckets if those were saved too."""
    for street, name in CENTRES.items():
        _require(_has(weights, name, np.float32, dimensions=2) and weights[name].shape[1] == FEATURES[street])
        _require(1 <= len(weights[name]) <= MAX_BUCKETS and np.all(np.abs(weights[name]) <= _LARGEST_CENTRE))
    cards = CardAbstraction(weights)
    if "flop_table" in weights:
        table = weights["flop_table"]
        _require(_has(weights, "flop_table", np.uint8, dimensions=2) and table.shape == cards.flop_table.shape)
        _require(table.max() <= cards.counts[FLOP])
        np.maximum(cards.flop_table, table, out=cards.flop_table)
    return cards


def _read_steps(weights: Tensors) -> np.ndarray:
    """Put the saved tree together, and check it."""
    _require(_has(weights, "sizes", np.float32) and _has(weights, "depths", np.float64))
    sizes = weights["sizes"]
    steps = np.zeros(len(sizes), STEP)
    for field in _TREE_FIELDS:
        _require(_has(weights, field, STEP[field]) and len(weights[field]) == len(steps))
        steps[field] = weights[field]
    _check_nodes(steps, sizes)
    _check_root(steps, len(weights["depths"]))
    _check_decisions(steps, sizes)
    return steps


def _check_nodes(steps: np.ndarray, sizes: np.ndarray) -> None:
    """Require that each node's numbers are in range, and that its children lie within the tree."""
    _require(np.isfinite(sizes).all())
    _require((steps["kind"] >= 0).all())
    _require(np.isin(steps["street"], range(MAX_STREETS)).all())
    parents = steps[steps["kind"] <= CHANCE]
    _require(len(parents))
    _require(((parents["children"] >= 1) & (parents["children"] <= _MOST_BETS + 2)).all())
    firsts = parents["first_child"].astype(np.int64)
    _require((firsts > 0).all())
    _require((firsts + parents["children"] <= len(steps)).all())


def _check_root(steps: np.ndarray, depth_count: int) -> None:
    """Require that the tree begins as `menu.joined` makes it: with the root, and then a chance node for each depth."""
    head = steps[: 1 + depth_count]
    _require((head["kind"] == CHANCE).all())
    _require(head[0]["first_child"] == 1)
    _require(head[0]["children"] == len(head) - 1)


def _check_decisions(steps: np.ndarray, sizes: np.ndarray) -> None:
    """Require that each decision is a choice: perhaps a fold, then a call, and then not too many bets."""
    decisions = steps[steps["kind"] < CHANCE]
    _require((decisions["children"] > 1).all())
    calls = decisions["first_child"] + (sizes[decisions["first_child"]] == FOLD)
    _require((sizes[calls] == CALL).all())
    _require((decisions["first_child"] + decisions["children"] - calls <= _MOST_BETS + 1).all())


class Playbook:
    """A saved blueprint, checked and laid out for the kernels. It never changes, so threads can share it."""

    def __init__(self, weights: Tensors) -> None:
        self._weights = weights
        self.cards = _read_cards(weights)
        self.tree = AbstractTree(_read_steps(weights), self.cards.counts)
        _require(_has(weights, "strategy", np.uint8) and len(weights["strategy"]) == self.tree.cells)
        own = {"steps": self.tree.steps, "sections": self.tree.sections}
        own |= {name: np.ascontiguousarray(weights[name]) for name in ("sizes", "depths", "strategy")}
        self.record = new_record(PLAYBOOK, cards=self.cards.record, **{name: span_of(own[name]) for name in own})
        self.arrays = [*own.values(), *self.cards.arrays.values()]
        """The record holds the addresses of these, so they must live as long as it does."""
        self._buckets = lru_cache(maxsize=_KEPT_BOARDS)(self._find_buckets)

    def __reduce__(self) -> tuple[type[Self], tuple[Any, ...]]:
        return type(self), (self._weights,)

    def _find_buckets(self, street: int, board: int) -> np.ndarray:
        """Return the buckets of all hands on a board. A hand that the board blocks gets the first."""
        hands = np.flatnonzero(HANDS & board == 0)
        buckets = np.zeros(len(HANDS), np.int64)
        buckets[hands] = self.cards.buckets(street, board, hands)
        return buckets

    def range_strategy(self, state: HoldemState) -> RangeStrategy:
        """State how the blueprint plays each hand. The moves include those that it never makes."""
        buckets = np.zeros((MAX_STREETS, len(HANDS)), np.int64)
        for street, board in enumerate(state.record["boards"][: state.record["street"] + 1].tolist()):
            buckets[street] = self._buckets(street, board)
        moves = np.empty(MAX_MOVES)
        chances = np.empty((MAX_MOVES, len(HANDS)))
        weights = np.empty(MAX_READINGS * len(HANDS))
        book = np.asarray(self.record)
        count = state_moves(book, np.asarray(state.record), buckets.ravel(), weights, moves, chances.ravel())
        scales = np.zeros(len(HANDS))
        hands = possible_hands(state)
        scales[hands] = 1 / chances[:count].sum(axis=0)[hands]
        return RangeStrategy(moves[:count], chances[:count] * scales)
