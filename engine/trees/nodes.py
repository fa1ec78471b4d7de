"""The betting tree that both players see."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf
from typing import NamedTuple, Protocol

import numpy as np

from ..betting import CALL, FOLD, bet_text
from ..compiled.jit import Record, inlined, record_type
from ..errors import InputError
from ..formatting import chips_text

CHANCE, FOLDED, SHOWDOWN = 2, 3, 4
"""A node is of one of these kinds, unless its kind is the player to move."""
MAX_NODES = 300_000
MAX_SIZES = 30
ANY_CARD_STEP = "board any"
"""This is the text of the step from a chance node whose one child stands for every card."""

NODE = record_type(
    kind=np.int64,
    parent=np.int64,
    first_child=np.int64,
    children=np.int64,
    board=np.int64,  # 0 until a board card is turned; always 0 in a tree whose nodes are not multiplied by cards
    street=np.int64,  # in such a tree, how many cards have been turned beyond the given board
    move=np.float64,  # that led here: FOLD, CALL, or the total bet in this round
    stakes=(np.float64, 2),
    won=np.float64,  # by the first player after a fold, or by the better hand at a showdown
    rake=np.float64,  # taken at this ending: from the winner's winnings, or half from each player in a tie
    last=(np.int64, 2),  # the node that each player's last move led to; before any, the size of the tree + the player
)

Bets = Sequence[Sequence[float]]


@inlined
def first_players_return(node: Record, held: np.ndarray, first: int, second: int) -> float:
    """Work out what an ending pays the first player, for both players' hands."""
    edge = held[first].strength - held[second].strength
    return float(node.won if node.kind == FOLDED else node.won * (int(edge > 0) - int(edge < 0)))


class BuildsNodes(Protocol):
    """These are the rules of betting that a public tree is made from."""

    @property
    def ante(self) -> float:
        """The amount that each player has in the pot at the root."""

    @property
    def stack(self) -> float:
        """The most that each player can add to that."""

    def build(self) -> tuple[np.ndarray, list[str]]:
        """Give the nodes, and the text of the move that leads to each."""


def linked_nodes(drafts: Sequence[object], fields: Sequence[str]) -> np.ndarray:
    """Copy these fields of the drafts into nodes, and work out each node's children and winnings from them.

    The first draft is the root, and siblings lie side by side.
    """
    nodes = np.zeros(len(drafts), NODE)
    for field in fields:
        nodes[field] = [getattr(draft, field) for draft in drafts]
    parents, first_places, counts = np.unique(nodes["parent"][1:], return_index=True, return_counts=True)
    nodes["first_child"][parents] = 1 + first_places
    nodes["children"][parents] = counts
    first_folded = (nodes["kind"] == FOLDED) & (nodes["kind"][nodes["parent"]] == 0)
    nodes["won"] = nodes["stakes"].min(axis=1) * np.where(first_folded, -1, 1)
    return nodes


class _Spot(NamedTuple):
    """This is how the betting stands within a round."""

    player: int = 0
    level: int = 0
    """This counts the bets that have been made."""
    high: float = 0.0


class _Draft(NamedTuple):
    """A draft is a node while the tree is being built."""

    kind: int
    parent: int
    board: int
    move: float
    stakes: tuple[float, float]
    last: tuple[float, float]
    text: str
    stage: int
    spot: _Spot | None


def check_bets(bets: Bets) -> None:
    """Raise InputError unless every bet has some sizes, and each raise goes above the bet before it."""
    for sizes in bets:
        if not 1 <= len(sizes) <= MAX_SIZES or min(sizes) <= 0:
            raise InputError(f"each bet needs from 1 to {MAX_SIZES} sizes, all above zero")
        if len(set(sizes)) < len(sizes):
            raise InputError(f"bets must rise, but a size is repeated in {list(sizes)}")
    for before, sizes in itertools.pairwise(bets):
        if min(sizes) <= min(before):
            total = chips_text(min(sizes))
            bet = chips_text(min(before))
            raise InputError(f"bets must rise, but a raise to {total} follows a bet of {bet}; sizes are totals")


@dataclass(frozen=True)
class Betting:
    """This is the betting of a small poker, in which each bet has a fixed list of sizes."""

    ante: float
    rounds: tuple[Bets, ...]
    """For each round, these are the totals that its k-th bet may go to."""
    stack: float = inf
    """A larger size becomes an all-in. Only a game of one round may set this."""
    boards: tuple[str, ...] = ()
    """One of these cards is turned after the first of two rounds."""
    check_raises: bool = True

    def _raises(self, stage: int, spot: _Spot) -> list[float]:
        sizes = self.rounds[stage][spot.level] if spot.level < len(self.rounds[stage]) else ()
        return sorted({min(size, self.stack) for size in sizes if min(size, self.stack) > spot.high})

    def _options(self, stage: int, spot: _Spot) -> Iterator[tuple[float, _Spot | None]]:
        """Yield each move, with the spot that follows it, or with None if it ends the round."""
        if spot.high:
            yield FOLD, None
        is_first_move = spot == _Spot()
        yield CALL, _Spot(player=1) if is_first_move else None
        forbids_raise = spot == _Spot(player=1) and not self.check_raises
        level = len(self.rounds[stage]) if forbids_raise else spot.level + 1
        for size in self._raises(stage, spot):
            yield size, _Spot(1 - spot.player, level, size)

    def _ending_of(self, stage: int) -> int:
        """Return the kind of node that ends a round in which nobody folds."""
        return CHANCE if stage + 1 < len(self.rounds) else SHOWDOWN

    def size(self) -> int:
        """Count the nodes without building them."""

        @cache
        def size_from(stage: int, spot: _Spot) -> int:
            count = 1
            for move, then in self._options(stage, spot):
                if then:
                    count += size_from(stage, then)
                elif move != FOLD and self._ending_of(stage) == CHANCE:
                    count += 1 + len(self.boards) * size_from(stage + 1, _Spot())
                else:
                    count += 1
            return count

        return size_from(0, _Spot())

    def build(self) -> tuple[np.ndarray, list[str]]:
        """Return the nodes, breadth first, and the text of the move that leads to each."""
        size = self.size()
        if size > MAX_NODES:
            raise InputError(
                f"the betting tree has {size:,} nodes, more than the limit of {MAX_NODES:,}; use fewer bet sizes"
            )
        root = _Draft(
            kind=0,
            parent=-1,
            board=0,
            move=CALL,
            stakes=(self.ante, self.ante),
            last=(size, size + 1),
            text="",
            stage=0,
            spot=_Spot(),
        )
        drafts = [root]
        for node in range(size):
            drafts.extend(self._children(node, drafts[node], len(drafts)))
        nodes = linked_nodes(drafts, ("kind", "parent", "board", "move", "stakes", "last"))
        return nodes, [draft.text for draft in drafts]

    def _children(self, node: int, at: _Draft, first: int) -> Iterator[_Draft]:
        if at.kind == CHANCE:
            for board, card in enumerate(self.boards, start=1):
                yield _Draft(0, node, board, CALL, at.stakes, at.last, f"board {card}", at.stage + 1, _Spot())
        elif spot := at.spot:
            for child, (move, then) in enumerate(self._options(at.stage, spot), start=first):
                stake = at.stakes[1 - spot.player]
                kind = then.player if then else self._ending_of(at.stage)
                if move == FOLD:
                    stake = at.stakes[spot.player]
                    kind = FOLDED
                elif move != CALL:
                    stake = stake + move - spot.high
                stakes = replaced(at.stakes, spot.player, stake)
                last = replaced(at.last, spot.player, child)
                text = bet_text(move, facing_bet=spot.high > 0, opened=spot.high > 0)
                yield _Draft(kind, node, at.board, move, stakes, last, text, at.stage, then)


def replaced(pair: tuple[float, float], place: int, value: float) -> tuple[float, float]:
    """Give the pair with one player's value changed."""
    return (pair[0], value) if place else (value, pair[1])
