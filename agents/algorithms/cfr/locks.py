"""Locks: decisions that are held to a given strategy while the rest is solved."""

from collections.abc import Sequence

import numpy as np

from ....engine.errors import InputError, located
from ....engine.formatting import number_text
from ....engine.trees.public_tree import PublicTree


def read_locks(tree: PublicTree, locks: Sequence[str]) -> dict[int, np.ndarray]:
    """For each locked node, the chances by move and hand. A lock reads `check, bet: call=QQ+, AKs:0.5; fold`."""
    chances: dict[int, np.ndarray] = {}
    for lock in locks:
        with located(f"the lock {lock!r}"):
            line, colon, clauses = lock.partition(":")
            if not colon or "=" in line:
                raise InputError("write it as LINE: ACTION=RANGE; ACTION, such as 'bet: call=any; fold'")
            node = tree.find(line)
            if node in chances:
                raise InputError("this line is locked twice")
            chances[node] = _read_clauses(tree, node, [clause for clause in clauses.split(";") if clause.strip()])
    return chances


def _read_clauses(tree: PublicTree, node: int, clauses: Sequence[str]) -> np.ndarray:
    children = tree.children(node)
    chances, rest = np.zeros((len(children), tree.shape[1])), []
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
    wrong = np.flatnonzero(np.abs(chances.sum(axis=0) - 1) > 1e-9)
    if len(wrong):
        total, hand = chances[:, wrong[-1]].sum(), tree.holdings.names[wrong[-1]]
        way_out = "; end with an action for the rest" if total < 1 else ""
        raise InputError(f"the chances for {hand} add up to {number_text(total, 10)}, not 1{way_out}")
    return chances
