"""A plain game's whole tree in sequence form: each player's own moves, and what each ending pays."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydantic_core import to_json

from ..compiled.jit import record_type
from ..errors import InputError
from ..game import as_plain

CHANCE = "chance"
MAX_STATES = 3_000_000
SURELY_TOO_MANY = 3 * MAX_STATES
_PROBES = 100
MAX_OUTCOMES = 100_000

DECISION = record_type(kind=np.int64, parent=np.int64, first_child=np.int64, children=np.int64)
"""An information set: its player, the row of that player's last move, and the rows of its own moves."""


def hides(rules: Any) -> bool:
    return bool(getattr(rules, "hides", hasattr(rules, "observe")))


def information_set(seat: int, observation: Any, known_moves: Sequence[str]) -> int:
    """A hash that is the same in every process."""
    text = to_json([seat, observation, known_moves], fallback=as_plain)
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)


@dataclass(frozen=True)
class FlatTree:
    """Row p stands for player p before any move. Each further row is a move at an information set."""

    decisions: np.ndarray
    """Parents first."""
    keys: np.ndarray
    endings: np.ndarray
    """By ending and player: the row of their last move."""
    payoffs: np.ndarray
    """Likewise: their return, times chance's share in getting there."""

    @property
    def players(self) -> int:
        return int(self.endings.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        """Of a strategy, which has one column so that it fits the solver's updates."""
        return self.players + int(self.decisions["children"].sum()), 1

    def normalised(self, weights: np.ndarray) -> np.ndarray:
        """A strategy in proportion to these weights. Where a set has none, it is uniform."""
        counts, strategy = self.decisions["children"], np.ones(self.shape)
        totals = np.repeat(np.add.reduceat(weights, self.decisions["first_child"], dtype=float), counts, axis=0)
        strategy[self.players :] /= np.repeat(counts, counts)[:, None]
        np.divide(weights[self.players :], totals, out=strategy[self.players :], where=totals > 0)
        return strategy


def _listed_chances(rules: Any, state: Any) -> Any:
    if not hasattr(rules, "chances"):
        raise InputError("it only draws its chance outcomes; to be solved it must list them, with `chances`")
    return rules.chances(state)


def settled(rules: Any, state: Any) -> list[tuple[Any, float]]:
    """Follow chance from a state to every decision or ending that it can reach, and give the probability of each."""
    found = []
    waiting = [(state, 1.0)]
    for state, chance in waiting:
        if rules.to_move(state) != CHANCE:
            found.append((state, chance))
            continue
        waiting += [(rules.apply(state, outcome), chance * p) for outcome, p in _listed_chances(rules, state) if p]
        if len(waiting) > MAX_OUTCOMES:
            raise InputError(f"chance has more than the limit of {MAX_OUTCOMES:,} outcomes here; sample them instead")
    return found


def estimated_states(rules: Any, most: float) -> float:
    """Estimate the size of the tree, and stop early once that is past `most`.

    This is Knuth's estimate: along a random path, the products of the numbers of choices add up to about the size.
    """
    rng, total = random.Random(0), 0.0
    for _ in range(_PROBES):
        state, width = rules.start(), 1.0
        while (mover := rules.to_move(state)) is not None:
            if mover == CHANCE:
                moves = [move for move, _ in _listed_chances(rules, state)]
            else:
                moves = list(rules.legal_actions(state))
            state, width = rules.apply(state, rng.choice(moves)), width * len(moves)
            total += width / _PROBES
            if total > most:
                return total
    return total


def flatten(
    rules: Any, members: dict[int, list[tuple[Any, float]]] | None = None, views: dict[int, Any] | None = None
) -> FlatTree:
    """`members` is filled with each information set's states, and `views` with one of them and the moves to it."""
    if estimated_states(rules, SURELY_TOO_MANY) > SURELY_TOO_MANY:
        raise InputError(f"its tree has over {SURELY_TOO_MANY:,} states by a sample, and the limit is {MAX_STATES:,}")
    seats, observe = int(rules.seats), getattr(rules, "observe", lambda state, seat: state)
    sets: dict[int, tuple[int, int, int, list[str]]] = {}
    endings, payoffs, rows, states, is_open = [], [], seats, 0, not hides(rules)
    stack: list[tuple[Any, float, tuple[int, ...], tuple[tuple[int, str], ...]]] = [
        (rules.start(), 1.0, tuple(range(seats)), ())
    ]
    while stack:
        state, chance, last, moves = stack.pop()
        if (states := states + 1) > MAX_STATES:
            raise InputError(f"its tree has more than the limit of {MAX_STATES:,} states")
        if (mover := rules.to_move(state)) is None:
            endings.append(last)
            payoffs.append([chance * won for won in rules.returns(state)])
        elif mover == CHANCE:
            stack += [
                (rules.apply(state, outcome), chance * p, last, moves) for outcome, p in rules.chances(state) if p
            ]
        else:
            actions = list(rules.legal_actions(state))
            key, names = (
                information_set(mover, observe(state, mover), [a for s, a in moves if s == mover or is_open]),
                list(map(str, actions)),
            )
            if key not in sets:
                sets[key], rows = (mover, last[mover], rows, names), rows + len(actions)
                if views is not None:
                    views[key] = state, moves
            _, parent, first, known = sets[key]
            if parent != last[mover] or known != names:
                rule = (
                    "have the same legal actions"
                    if known != names
                    else "have the same past: what it sees must forget nothing"
                )
                raise InputError(
                    f"states that look alike to a seat must {rule}, after {[action for _, action in moves]}"
                )
            if members is not None:
                members.setdefault(key, []).append((state, chance))
            for row, (action, name) in enumerate(zip(actions, names, strict=True), start=first):
                stack.append(
                    (
                        rules.apply(state, action),
                        chance,
                        (*last[:mover], row, *last[mover + 1 :]),
                        (*moves, (mover, name)),
                    )
                )
    decisions = np.array([(*about, len(names)) for *about, names in sets.values()], DECISION)
    return FlatTree(decisions, np.array(list(sets), np.int64), np.array(endings, np.uint32), np.array(payoffs, float))
