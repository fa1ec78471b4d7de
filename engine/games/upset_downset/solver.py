"""Exact outcomes."""

from typing import Literal

import numpy as np

from ...compiled.jit import Record, new_record
from ...compiled.pointers import span_of
from ...errors import InputError
from .position import Outcome, Position, outcome_from
from .rules import DOWN, UP
from .search import ENTRY, SEARCH, UNKNOWN, WON, advance, begin
from .state import record_of

BUDGET = 10**8
"""At most this many positions are searched for each starting player, which takes about a minute."""
MAX_TABLE_BITS = 24  # 268 MB
_SLICE = 100_000


def new_search(nodes: int) -> tuple[Record, np.ndarray]:
    """Make a search and the table that it points to. The table never grows: a full one forgets small positions."""
    table = np.zeros(1 << min(MAX_TABLE_BITS, 4 + 2 * nodes // 3), ENTRY)
    return new_record(SEARCH, table=span_of(table), generation=1), table


def outcome(position: Position, budget: int = BUDGET) -> Outcome:
    """Solve a position, and name who wins it with perfect play: `up`, `down`, `next` or `previous`."""
    state = record_of(position)
    search, _table = new_search(len(position.colors))  # the table must live as long as the search does

    def wins_starting(player: int) -> bool:
        begin(search, int(state["alive"]), player)
        for done in range(0, budget, _SLICE):
            result = advance(state, search, min(_SLICE, budget - done))
            if result != UNKNOWN:
                return result == WON
        raise InputError(f"this position is not solved within the budget of {budget:,} positions")

    return outcome_from(wins_starting(UP), wins_starting(DOWN))


def compare(first: Position, second: Position) -> Literal[">", "<", "=", "||"]:
    """Compare two positions from Up's side, by the outcome of their difference.

    The answer `||` means that neither is at least as good as the other.
    """
    signs: dict[Outcome, Literal[">", "<", "=", "||"]] = {"up": ">", "down": "<", "previous": "=", "next": "||"}
    return signs[outcome(first - second)]
