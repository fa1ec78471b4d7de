"""A plain game's whole tree in sequence form: each player's own moves, and what each ending pays."""

import hashlib
import random
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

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
"""This is an information set: its player, the row of that player's last move, and the rows of its own moves."""


def hides(rules: Any) -> bool:
    """Tell whether plain rules hide anything. They do if they have `observe`, unless they say otherwise."""
    return bool(getattr(rules, "hides", hasattr(rules, "observe")))


def observed_by(rules: Any, state: Any, seat: int) -> Any:
    """Return what a seat sees of a state of plain rules. Without `observe`, that is all of it."""
    return rules.observe(state, seat) if hasattr(rules, "observe") else state


def information_set(seat: int, observation: Any, known_moves: Sequence[str]) -> int:
    """Return the key of an information set, which is a hash that is the same in every process."""
    text = to_json([seat, observation, known_moves], fallback=as_plain)
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), signed=True)


@dataclass(frozen=True)
class FlatTree:
    """A tree in sequence form. Row p stands for player p before any move, and each further row is one move of a set."""

    decisions: np.ndarray
    """These are the information sets, each after its parent."""
    keys: np.ndarray
    """This has the `information_set` of each decision."""
    endings: np.ndarray
    """By ending and player, this is the row of that player's last move."""
    payoffs: np.ndarray
    """By ending and player, this is the return, times chance's share in getting there."""

    @property
    def players(self) -> int:
        return int(self.endings.shape[1])

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of a strategy, which has one column so that it fits the solver's updates."""
        return self.players + int(self.decisions["children"].sum()), 1

    def normalised(self, weights: np.ndarray) -> np.ndarray:
        """Make a strategy in proportion to these weights. Where a set has none, it is uniform."""
        counts = self.decisions["children"]
        strategy = np.ones(self.shape)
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
    rng = random.Random(0)
    total = 0.0
    for _ in range(_PROBES):
        state = rules.start()
        width = 1.0
        while (mover := rules.to_move(state)) is not None:
            if mover == CHANCE:
                moves = [move for move, _ in _listed_chances(rules, state)]
            else:
                moves = list(rules.legal_actions(state))
            state = rules.apply(state, rng.choice(moves))
            width = width * len(moves)
            total += width / _PROBES
            if total > most:
                return total
    return total


class _Visit(NamedTuple):
    """This is a state that the walk over a tree has reached."""

    state: Any
    chance: float
    """This is chance's share in getting here."""
    last_rows: tuple[int, ...]
    """By player, this is the row of that player's last move."""
    moves: tuple[tuple[int, str], ...]


class _InformationSet(NamedTuple):
    mover: int
    parent: int
    first_row: int
    actions: list[str]

    def check(self, visit: _Visit, actions: list[str]) -> None:
        """Raise InputError unless a state that looks like the set's others can belong with them."""
        if actions != self.actions:
            rule = "have the same legal actions"
        elif visit.last_rows[self.mover] != self.parent:
            rule = "have the same past: what it sees must forget nothing"
        else:
            return
        moves = [action for _, action in visit.moves]
        raise InputError(f"states that look alike to a seat must {rule}, after {moves}")


def flatten(
    rules: Any, members: dict[int, list[tuple[Any, float]]] | None = None, views: dict[int, Any] | None = None
) -> FlatTree:
    """Walk the whole tree of plain rules, or raise InputError if it is too large or a player forgets.

    Where they are given, `members` is filled with each information set's states and their chances, and `views` with
    one of its states and the moves that lead there.
    """
    if estimated_states(rules, SURELY_TOO_MANY) > SURELY_TOO_MANY:
        raise InputError(f"its tree has over {SURELY_TOO_MANY:,} states by a sample, and the limit is {MAX_STATES:,}")
    seats = int(rules.seats)
    are_moves_open = not hides(rules)
    sets: dict[int, _InformationSet] = {}
    endings = []
    payoffs = []
    rows = seats
    states = 0
    stack = [_Visit(rules.start(), 1.0, tuple(range(seats)), ())]
    while stack:
        visit = stack.pop()
        state, chance, last_rows, moves = visit
        states += 1
        if states > MAX_STATES:
            raise InputError(f"its tree has more than the limit of {MAX_STATES:,} states")
        mover = rules.to_move(state)
        if mover is None:
            endings.append(last_rows)
            payoffs.append([chance * won for won in rules.returns(state)])
            continue
        if mover == CHANCE:
            for outcome, probability in rules.chances(state):
                if probability:
                    stack.append(_Visit(rules.apply(state, outcome), chance * probability, last_rows, moves))
            continue

        actions = list(rules.legal_actions(state))
        names = list(map(str, actions))
        known_moves = [name for seat, name in moves if seat == mover or are_moves_open]
        key = information_set(mover, observed_by(rules, state, mover), known_moves)
        if key not in sets:
            sets[key] = _InformationSet(mover, last_rows[mover], rows, names)
            rows += len(actions)
            if views is not None:
                views[key] = state, moves
        sets[key].check(visit, names)
        if members is not None:
            members.setdefault(key, []).append((state, chance))
        for row, (action, name) in enumerate(zip(actions, names, strict=True), start=sets[key].first_row):
            rows_after = (*last_rows[:mover], row, *last_rows[mover + 1 :])
            stack.append(_Visit(rules.apply(state, action), chance, rows_after, (*moves, (mover, name))))

    decisions = [(each.mover, each.parent, each.first_row, len(each.actions)) for each in sets.values()]
    return FlatTree(
        decisions=np.array(decisions, DECISION),
        keys=np.array(list(sets), np.int64),
        endings=np.array(endings, np.uint32),
        payoffs=np.array(payoffs, float),
    )
