"""A betting tree with its private hands, and dealing from them."""

from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..compiled.jit import Record, inlined, kernel
from ..compiled.streams import uniform
from ..errors import InputError, unknown
from ..game import Move
from .holdings import Holdings
from .nodes import CHANCE, SHOWDOWN, Betting

START = "start"
MAX_CACHED = 2**14
"""A tree keeps at most this many spots, and as many views."""
_TRIES = 8
_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


def remember(cache: dict[_Key, _Value], key: _Key, value: _Value) -> _Value:
    """Store a value and return it. A full cache starts afresh, so that a huge tree cannot fill the memory."""
    if len(cache) >= MAX_CACHED:
        cache.clear()
    cache[key] = value
    return value


class Arrays(NamedTuple):
    """A tree, for kernels."""

    nodes: np.ndarray
    boards: np.ndarray
    orders: np.ndarray
    """By board: the hands, weakest first."""
    weights: np.ndarray
    dealing: np.ndarray
    """By player: cumulative weights to draw a hand from. The first player's allow for card removal."""


class Spot(NamedTuple):
    """What both players know at a node, in Python's own types."""

    kind: int
    board: int
    stakes: tuple[float, ...]
    actions: tuple[str, ...]
    """The text of the move to each child."""
    moves: dict[str, float]
    """Each action's place among the children."""
    sizes: tuple[float, ...]
    """The totals that a bet may go to."""
    history: tuple[Move, ...]
    line: str

    @property
    def is_showdown(self) -> bool:
        return self.kind == SHOWDOWN


class PublicTree:
    def __init__(self, betting: Betting, holdings: Holdings) -> None:
        self.holdings = holdings
        self.nodes, self.actions = betting.build()
        """And the text of the move that leads to each node."""
        self.pot = 2 * betting.ante
        orders = np.argsort(holdings.boards["strength"], axis=1, kind="stable").astype(np.uint32)
        dealing = np.cumsum([holdings.deal_weights, holdings.weights[1] * holdings.boards["count"][0]], axis=1)
        self.arrays = Arrays(self.nodes, holdings.boards, orders, holdings.weights, dealing)
        self._spots: dict[int, Spot] = {}
        self.views: dict[tuple[int | None, ...], Any] = {}
        """The views that the tree's game has built, for it to fill with `remember`."""

    @property
    def shape(self) -> tuple[int, int]:
        """Of a strategy: for each node and hand, the chance of the move that leads to the node."""
        return len(self.nodes), len(self.holdings.names)

    @cached_property
    def decisions(self) -> list[int]:
        return [int(node) for node in np.flatnonzero(self.nodes["kind"] < CHANCE)]

    def children(self, node: int) -> range:
        first = int(self.nodes["first_child"][node])
        return range(first, first + int(self.nodes["children"][node]))

    def player(self, node: int) -> int:
        return int(self.nodes["kind"][node])

    def path(self, node: int) -> list[int]:
        """The nodes after the root, up to this one."""
        path: list[int] = []
        while node:
            path.insert(0, node)
            node = int(self.nodes["parent"][node])
        return path

    def line(self, node: int) -> str:
        return ", ".join(self.actions[step] for step in self.path(node)) or START

    def spot(self, node: int) -> Spot:
        """Describe a node. The answer is cached."""
        return self._spots.get(node) or remember(self._spots, node, self._new_spot(node))

    def _new_spot(self, node: int) -> Spot:
        children = self.children(node)
        actions = tuple(self.actions[child] for child in children)
        path = self.path(node)
        movers = self.nodes["kind"][self.nodes["parent"][path]].tolist()
        steps = [Move(mover, self.actions[step]) for mover, step in zip(movers, path, strict=True)]
        return Spot(
            kind=self.player(node),
            board=int(self.nodes["board"][node]),
            stakes=tuple(self.nodes["stakes"][node].tolist()),
            actions=actions,
            moves={action: float(place) for place, action in enumerate(actions)},
            sizes=tuple(size for size in self.nodes["move"][children].tolist() if size > 0),
            history=tuple(step for step in steps if step.seat != CHANCE),
            line=self.line(node),
        )

    def child(self, node: int, action: str) -> int:
        """The size may be left out where there is only one."""
        typed, names = action.lower().replace(" to ", " ").split(), {self.actions[c]: c for c in self.children(node)}
        found = [child for name, child in names.items() if typed and name.lower().split()[: len(typed)] == typed]
        if len(found) != 1:
            raise unknown(f"action at '{self.line(node)}':", action.strip(), names)
        return found[0]

    def find(self, line: str) -> int:
        """The decision that a line such as `check, bet 2` leads to."""
        node = 0
        for action in line.split(",") if line.strip().lower() not in ("", START) else ():
            node = self.child(node, action)
        if self.player(node) >= CHANCE:
            raise InputError(f"nobody is to move after '{self.line(node)}'")
        return node

    def normalised(self, weights: np.ndarray) -> np.ndarray:
        """A strategy in proportion to these weights. Where a hand has none, it is uniform."""
        parents = np.flatnonzero(self.nodes["children"])
        counts = self.nodes["children"][parents]
        totals = np.repeat(np.add.reduceat(weights, self.nodes["first_child"][parents], dtype=float), counts, axis=0)
        strategy = np.ones(self.shape)
        strategy[1:] /= np.repeat(counts, counts)[:, None]
        np.divide(weights[1:], totals, out=strategy[1:], where=totals > 0)
        return strategy


@inlined
def unblocked(held: np.ndarray, own: int, other: int) -> float:
    """How many combinations of the other hand are left."""
    mine, theirs = held[own].slots, held[other].slots
    matches = (
        int(mine[0] == theirs[0]) + int(mine[0] == theirs[1]) + int(mine[1] == theirs[0]) + int(mine[1] == theirs[1])
    )
    return float(held[other].count - held[other].share * matches + (own == other))


@inlined
def _draw(cumulative: np.ndarray, stream: Record) -> int:
    low, high, point = 0, len(cumulative) - 1, uniform(stream) * cumulative[-1]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if cumulative[middle] <= point else (low, middle)
    return low


@kernel
def draw_opponent(held: np.ndarray, weights: np.ndarray, own: int, stream: Record) -> int:
    total, chosen = 0.0, 0
    for other in range(len(held)):
        total += weights[other] * unblocked(held, own, other)
    point = uniform(stream) * total
    for other in range(len(held)):
        weight = weights[other] * unblocked(held, own, other)
        if weight > 0:
            chosen, point = other, point - weight
            if point < 0:
                break
    return chosen


@kernel
def draw_board(boards: np.ndarray, first: int, second: int, stream: Record) -> int:
    point, chosen = uniform(stream) * unblocked(boards[0], first, second), 0
    for board in range(1, len(boards)):
        weight = boards[board, first].scale * unblocked(boards[board], first, second)
        if weight > 0 and point >= 0:
            chosen, point = board, point - weight
    return chosen


@kernel
def draw_hands(held: np.ndarray, weights: np.ndarray, dealing: np.ndarray, stream: Record) -> tuple[int, int]:
    first = _draw(dealing[0], stream)
    for _ in range(_TRIES):  # quick, unless the ranges nearly block each other
        second = _draw(dealing[1], stream)
        if uniform(stream) * held[second].count < unblocked(held, first, second):
            return first, second
    return first, draw_opponent(held, weights[1], first, stream)
