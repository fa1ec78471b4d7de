"""A betting tree with its private hands, and dealing from them."""

import math
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..betting import FOLD
from ..cards.deck import DECK_SIZE, card_name, read_cards
from ..compiled.jit import Record, inlined, kernel
from ..compiled.streams import uniform
from ..errors import InputError, unknown
from ..game import Move
from .holdings import Holdings
from .nodes import ANY_CARD_STEP, CHANCE, SHOWDOWN, BuildsNodes
from .sizes import ALL_IN, ALL_IN_PATTERN

START = "start"
ANY_CARD = -1
"""This stands for every card that could be turned."""
MAX_CACHED = 2**14
"""A tree keeps at most this many spots, and as many views."""
_TRIES = 8
_CARD_STEP = re.compile(r"(?:board|turn|river)\s+(?P<named>\S+)|(?P<bare>any|(?:10|[2-9tjqka])[cdhs])")
_Key = TypeVar("_Key")
_Value = TypeVar("_Value")


def remember(cache: dict[_Key, _Value], key: _Key, value: _Value) -> _Value:
    """Store a value and return it. A full cache starts afresh, so that a huge tree cannot fill the memory."""
    if len(cache) >= MAX_CACHED:
        cache.clear()
    cache[key] = value
    return value


def card_step(card: int) -> str:
    """Write the step of a line at which a card is turned."""
    return ANY_CARD_STEP if card == ANY_CARD else f"board {card_name(card)}"


class Place(NamedTuple):
    """A place is a node, with the cards that have been turned on the way to it beyond the given board."""

    node: int
    cards: tuple[int, ...] = ()


class Arrays(NamedTuple):
    """These are a tree's arrays, as kernels take them."""

    nodes: np.ndarray
    boards: np.ndarray
    orders: np.ndarray
    """For each board, this lists the hands from the weakest up."""
    weights: np.ndarray
    dealing: np.ndarray
    """By player, these are the cumulative weights to draw a hand from. The first player's allow for card removal."""


class Spot(NamedTuple):
    """A spot is what both players know at a node, in Python's own types."""

    kind: int
    board: int
    street: int
    stakes: tuple[float, ...]
    bets: tuple[float, ...]
    """This is each player's total for the round."""
    actions: tuple[str, ...]
    """This has the text of the move to each child."""
    moves: dict[str, float]
    """This has each action's place among the children."""
    sizes: tuple[float, ...]
    """These are the totals that a bet may go to."""
    history: tuple[Move, ...]
    line: str

    @property
    def is_showdown(self) -> bool:
        return self.kind == SHOWDOWN


class PublicTree:
    """A public tree has the betting that both players see, and the hands that they may hold.

    A tree with a `board` holds the betting only. Where a card is due, a chance node has one child for all cards.
    """

    def __init__(self, betting: BuildsNodes, holdings: Holdings, board: Sequence[int] = ()) -> None:
        self.holdings = holdings
        self.board = tuple(board)
        """These cards are on the table at the root."""
        self.nodes, self.actions = betting.build()
        """`actions` has the text of the move that leads to each node."""
        self.pot = 2 * betting.ante
        self.stack = betting.stack
        self.streets = 1 + int(self.nodes["street"].max())
        orders = np.argsort(holdings.boards["strength"], axis=1, kind="stable").astype(np.uint32)
        dealing = np.cumsum([holdings.deal_weights, holdings.weights[1] * holdings.boards["count"][0]], axis=1)
        self.arrays = Arrays(self.nodes, holdings.boards, orders, holdings.weights, dealing)
        self._spots: dict[int, Spot] = {}
        self.views: dict[tuple[int | None, ...], Any] = {}
        """This caches the views that the tree's game has built, which fills it through `remember`."""

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of a strategy, which has for each node and hand the chance of the move that leads to the node."""
        return len(self.nodes), len(self.holdings.names)

    @cached_property
    def decisions(self) -> list[int]:
        """The nodes at which a player is to move."""
        return [int(node) for node in np.flatnonzero(self.nodes["kind"] < CHANCE)]

    def children(self, node: int) -> range:
        first = int(self.nodes["first_child"][node])
        return range(first, first + int(self.nodes["children"][node]))

    def player(self, node: int) -> int:
        """Return the player to move at a node, or the node's kind if it is no decision."""
        return int(self.nodes["kind"][node])

    def path(self, node: int) -> list[int]:
        """List the nodes on the way to this one, without the root and with itself."""
        path: list[int] = []
        while node:
            path.insert(0, node)
            node = int(self.nodes["parent"][node])
        return path

    def line(self, node: int, cards: Sequence[int] = ()) -> str:
        """Write the steps that lead to a node. A card that is not given is written as `board any`."""
        turned = iter(cards)
        actions = (self.actions[step] for step in self.path(node))
        steps = [card_step(next(turned, ANY_CARD)) if action == ANY_CARD_STEP else action for action in actions]
        return ", ".join(steps) or START

    def spot(self, node: int) -> Spot:
        """Describe a node. The answer is cached."""
        return self._spots.get(node) or remember(self._spots, node, self._new_spot(node))

    def _new_spot(self, node: int) -> Spot:
        children = self.children(node)
        actions = tuple(self.actions[child] for child in children)
        path = self.path(node)
        movers = self.nodes["kind"][self.nodes["parent"][path]].tolist()
        steps = [Move(mover, self.actions[step]) for mover, step in zip(movers, path, strict=True)]
        bets = [0.0, 0.0]
        for mover, move in zip(movers, self.nodes["move"][path].tolist(), strict=True):
            if mover == CHANCE:
                bets = [0.0, 0.0]
            elif move != FOLD:
                bets[mover] = max(move, *bets)
        return Spot(
            kind=self.player(node),
            board=int(self.nodes["board"][node]),
            street=int(self.nodes["street"][node]),
            stakes=tuple(self.nodes["stakes"][node].tolist()),
            bets=tuple(bets),
            actions=actions,
            moves={action: float(place) for place, action in enumerate(actions)},
            sizes=tuple(size for size in self.nodes["move"][children].tolist() if size > 0),
            history=tuple(step for step in steps if step.seat != CHANCE),
            line=self.line(node),
        )

    def child(self, node: int, action: str) -> int:
        """Find the child that an action leads to. A size may be left out where there is only one, or is `allin`."""
        if self.is_card_due(node):
            self._read_card(Place(node), action, any_card=True)
            return self.children(node)[0]
        names = {self.actions[child]: child for child in self.children(node)}
        typed = re.sub(ALL_IN_PATTERN, ALL_IN, action.lower()).replace(" to ", " ").split()
        found = []
        for name, child in names.items():
            words = name.lower().split()
            if typed[:1] == [ALL_IN]:
                fits = self.is_all_in(child) and typed[1:] in ([], words[1:])
            else:
                fits = bool(typed) and words[: len(typed)] == typed
            if fits:
                found.append(child)
        if len(found) != 1:
            raise unknown(f"action at '{self.line(node)}':", action.strip(), names)
        return found[0]

    def is_all_in(self, node: int) -> bool:
        """Tell whether the move that leads to a node is a bet or raise of all that the player has."""
        staked = float(self.nodes["stakes"][node].max())
        return bool(self.nodes["move"][node] > 0) and math.isclose(staked, self.pot / 2 + self.stack, rel_tol=1e-13)

    def is_card_due(self, node: int) -> bool:
        """Tell whether any card of the deck is turned here, on the way to the node's only child."""
        return self.streets > 1 and self.player(node) == CHANCE

    def place(self, line: str, *, any_card: bool = False) -> Place:
        """Find the decision that a line such as `check, bet 100, call, board Kh` leads to.

        With `any_card`, the step `board any` is allowed, and gives ANY_CARD.
        """
        place = Place(0)
        steps = line.split(",") if line.strip().lower() not in ("", START) else []
        for step in steps:
            if self.is_card_due(place.node):
                card = self._read_card(place, step, any_card)
                place = Place(self.children(place.node)[0], (*place.cards, card))
            else:
                place = Place(self._child_at(place, step), place.cards)
        if self.is_card_due(place.node) and self.player(self.children(place.node)[0]) < CHANCE:
            raise self._card_is_due(place, any_card)
        if self.player(place.node) >= CHANCE:
            raise InputError(f"nobody is to move after '{self.line(*place)}'")
        return place

    def _child_at(self, place: Place, action: str) -> int:
        """Find a child, and name the place's cards in any message."""
        try:
            return self.child(place.node, action)
        except InputError as error:
            raise InputError(str(error).replace(self.line(place.node), self.line(*place), 1)) from None

    def _read_card(self, place: Place, step: str, any_card: bool) -> int:
        found = _CARD_STEP.fullmatch(step.strip().lower())
        if not found:
            raise self._card_is_due(place, any_card)
        name = found["named"] or found["bare"]
        if name == "any":
            if not any_card:
                raise self._card_is_due(place, any_card)
            return ANY_CARD
        cards = read_cards(name)
        if len(cards) != 1:
            raise self._card_is_due(place, any_card)
        if cards[0] in (*self.board, *place.cards):
            raise InputError(f"{card_name(cards[0])} is already on the board after '{self.line(*place)}'; turn another")
        return cards[0]

    def _card_is_due(self, place: Place, any_card: bool) -> InputError:
        example = next(card for card in reversed(range(DECK_SIZE)) if card not in (*self.board, *place.cards))
        ways = f"'{card_step(example)}'"
        if any_card:
            ways += f" or '{card_step(ANY_CARD)}'"
        return InputError(f"one card is turned after '{self.line(*place)}'; name it next, as in {ways}")

    def find(self, line: str) -> int:
        """Find the node of the decision that a line such as `check, bet 2` leads to, whatever its cards."""
        return self.place(line, any_card=True).node

    def normalised(self, weights: np.ndarray) -> np.ndarray:
        """Make a strategy in proportion to these weights. Where a hand has none, it is uniform."""
        parents = np.flatnonzero(self.nodes["children"])
        parents = parents[np.argsort(self.nodes["first_child"][parents])]
        counts = self.nodes["children"][parents]
        totals = np.repeat(np.add.reduceat(weights, self.nodes["first_child"][parents], dtype=float), counts, axis=0)
        strategy = np.ones(self.shape)
        strategy[1:] /= np.repeat(counts, counts)[:, None]
        np.divide(weights[1:], totals, out=strategy[1:], where=totals > 0)
        return strategy


@inlined
def unblocked(held: np.ndarray, own: int, other: int) -> float:
    """Count the combinations of the other hand that are left beside one's own."""
    mine = held[own].slots
    theirs = held[other].slots
    matches = (
        int(mine[0] == theirs[0]) + int(mine[0] == theirs[1]) + int(mine[1] == theirs[0]) + int(mine[1] == theirs[1])
    )
    return float(held[other].count - held[other].share * matches + (own == other))


@inlined
def _draw(cumulative: np.ndarray, stream: Record) -> int:
    """Draw a place from cumulative weights, by binary search."""
    low = 0
    high = len(cumulative) - 1
    point = uniform(stream) * cumulative[-1]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if cumulative[middle] <= point else (low, middle)
    return low


@kernel
def draw_opponent(held: np.ndarray, weights: np.ndarray, own: int, stream: Record) -> int:
    """Draw the opponent's hand by these weights, among the combinations that one's own hand leaves."""
    total = 0.0
    chosen = 0
    for other in range(len(held)):
        total += weights[other] * unblocked(held, own, other)
    point = uniform(stream) * total
    for other in range(len(held)):
        weight = weights[other] * unblocked(held, own, other)
        if weight > 0:
            chosen = other
            point -= weight
            if point < 0:
                break
    return chosen


@kernel
def draw_board(boards: np.ndarray, first: int, second: int, stream: Record) -> int:
    """Draw the board that is turned beside both hands. In a game without one, that is 0."""
    point = uniform(stream) * unblocked(boards[0], first, second)
    chosen = 0
    for board in range(1, len(boards)):
        weight = boards[board, first].scale * unblocked(boards[board], first, second)
        if weight > 0 and point >= 0:
            chosen = board
            point -= weight
    return chosen


@kernel
def draw_hands(held: np.ndarray, weights: np.ndarray, dealing: np.ndarray, stream: Record) -> tuple[int, int]:
    """Deal both players' hands from their ranges, with card removal."""
    first = _draw(dealing[0], stream)
    for _ in range(_TRIES):  # quick, unless the ranges nearly block each other
        second = _draw(dealing[1], stream)
        if uniform(stream) * held[second].count < unblocked(held, first, second):
            return first, second
    return first, draw_opponent(held, weights[1], first, stream)
