"""Locks: decisions that are held to a given strategy while the rest is solved."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ....engine.errors import InputError, located
from ....engine.formatting import number_text
from ....engine.trees.public_tree import ANY_CARD, Place, PublicTree

_TOLERANCE = 1e-9
_SHOWN_DIGITS = 10


class Lock(NamedTuple):
    """A decision that is held to a strategy."""

    place: Place
    """This is the decision. Any of its cards may be ANY_CARD."""
    chances: np.ndarray
    """This is the strategy, as [move, hand]."""

    @property
    def named_cards(self) -> list[int]:
        return [card for card in self.place.cards if card != ANY_CARD]

    def holds_on(self, cards: Sequence[int]) -> bool:
        """Tell whether the lock is for the board on which these cards have been turned."""
        if len(cards) != len(self.place.cards):
            return False
        return all(wanted in (card, ANY_CARD) for wanted, card in zip(self.place.cards, cards, strict=True))


def read_locks(tree: PublicTree, locks: Sequence[str]) -> list[Lock]:
    """Read locks such as `check, bet: call=QQ+, AKs:0.5; fold`."""
    chances: dict[Place, np.ndarray] = {}
    for lock in locks:
        with located(f"the lock {lock!r}"):
            line, colon, clauses = lock.partition(":")
            if not colon or "=" in line:
                raise InputError("write it as LINE: ACTION=RANGE; ACTION, such as 'bet: call=any; fold'")
            place = tree.place(line, any_card=True)
            if place in chances:
                raise InputError("this line is locked twice")
            given = [clause for clause in clauses.split(";") if clause.strip()]
            chances[place] = _read_clauses(tree, place.node, given)
    return [Lock(*pair) for pair in chances.items()]


def lock_doubts(tree: PublicTree, locks: Sequence[str]) -> list[str]:
    """Return the warnings about the ranges in these locks, which `read_locks` must have accepted."""
    ranges = [clause.partition("=")[2] for lock in locks for clause in lock.split(";")]
    return [doubt for text in ranges for doubt in tree.holdings.doubts(text)]


def _read_clauses(tree: PublicTree, node: int, clauses: Sequence[str]) -> np.ndarray:
    """Read a lock's clauses, each `ACTION=RANGE` or one bare action for the rest, into chances [move, hand]."""
    children = tree.children(node)
    chances = np.zeros((len(children), tree.shape[1]))
    rest = []
    for clause in clauses:
        action, equals, hands = clause.partition("=")
        move = tree.child(node, action) - children.start
        if equals:
            chances[move] += tree.holdings.read(hands)
        else:
            rest.append(move)
    if len(rest) > 1:
        raise InputError("only one action, with no range, can take the rest")
    if rest:
        chances[rest[0]] += np.maximum(0, 1 - chances.sum(axis=0))
    is_wrong = np.abs(chances.sum(axis=0) - 1) > _TOLERANCE
    if tree.board:  # a post-flop spot only has the hands of the range
        is_wrong &= tree.holdings.weights[tree.player(node)] > 0
    wrong = np.flatnonzero(is_wrong)
    if len(wrong):
        total = chances[:, wrong[-1]].sum()
        hand = tree.holdings.names[wrong[-1]]
        way_out = "; end with an action for the rest" if total < 1 else ""
        raise InputError(f"the chances for {hand} add up to {number_text(total, _SHOWN_DIGITS)}, not 1{way_out}")
    return chances
