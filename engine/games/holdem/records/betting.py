"""The betting of a recorded hand, done by the game's own kernels.

They deal cards of their own, which are ignored. Each call here crosses into compiled code once, since that crossing
costs more than the rules do.
"""

from collections.abc import Sequence
from operator import add
from typing import NamedTuple

import numpy as np

from ....compiled.jit import Cell, Record, field_reader, inlined, kernel
from ....compiled.rules import OVER
from ..pots import award
from ..rules import apply, clear_table, open_betting, pay, post, raise_bounds
from ..table import STATE, to_call

_Situation = tuple[int, int, int, int, int, int, int, int, int, int]
_BY_HIGHEST_BLIND = -1
_read_stacks = field_reader(STATE, "stack")
_read_paid = field_reader(STATE, "paid")


class Situation(NamedTuple):
    """This is how the betting stands, in chips. Sets of seats are bit masks."""

    to_move: int
    street: int
    live: int
    able: int
    pot: int
    high: int
    stack: int
    """This and the rest are the mover's, and are zero once the betting is over."""
    owed: int
    least_raise: int
    most_raise: int


@inlined
def _situation(state: Record) -> _Situation:
    stack = 0
    owed = 0
    least = 0
    most = 0
    if state.to_move != OVER:
        stack = state.stack[state.to_move]
        owed = to_call(state)
        least, most = raise_bounds(state)
    return state.to_move, state.street, state.live, state.able, state.pot, state.high, stack, owed, least, most


@kernel
def _begin(
    cell: Cell, table: np.ndarray, min_bet: int, opening_bet: int, are_antes_dead: bool, last_blind: int
) -> _Situation:
    """Post the antes and blinds. The table has every seat's stack, then the antes, and then the blinds."""
    state = cell[()]
    seats = len(table) // 3
    state.seats = seats
    stacks = table[:seats]
    antes = table[seats : 2 * seats]
    blinds = table[2 * seats :]
    state.button = state.seats - 1
    state.big_blind = min_bet
    for seat in range(state.seats):
        state.stack[seat] = stacks[seat]
    clear_table(state)
    highest = 0
    highest_seat = 0
    for seat in range(state.seats):
        ante = pay(state, seat, antes[seat])
        if are_antes_dead:
            state.paid[seat] -= ante
            state.dead += ante
        post(state, seat, abs(blinds[seat]))
        blind = state.bet[seat] if blinds[seat] > 0 else 0
        if blind >= highest:
            highest = blind
            highest_seat = seat
    state.high = max(state.high, opening_bet)
    open_betting(state, highest_seat if last_blind == _BY_HIGHEST_BLIND else last_blind)
    return _situation(state)


@kernel
def _play(cell: Cell, move: float) -> _Situation:
    state = cell[()]
    apply(state, move)
    return _situation(state)


@kernel
def _award(cell: Cell, scores: np.ndarray) -> None:
    """Leave each seat with nothing but what it takes from the pots."""
    state = cell[()]
    for seat in range(state.seats):
        state.stack[seat] = 0
    award(state, scores)


class RecordedBetting:
    """This is the betting of a table whose antes and blinds are posted. The last seat has the button."""

    def __init__(
        self,
        *,
        stacks: Sequence[int],
        antes: Sequence[int],
        blinds: Sequence[int],
        min_bet: int,
        opening_bet: int,
        trim_antes: bool,
        last_blind: int | None,
    ) -> None:
        antes = list(map(min, antes, stacks))
        if trim_antes and any(antes):  # the part that nobody matches comes back only once the blinds are posted
            blinds = [min(blind, stack - ante) for blind, stack, ante in zip(blinds, stacks, antes, strict=True)]
            matched = sorted(antes)[-2]
            antes = [min(ante, matched) for ante in antes]
        self._dead = [0] * len(antes) if trim_antes else antes
        self._memory = bytearray(STATE.itemsize)  # this is quicker to make and to read than an array of NumPy's own
        self._cell = np.ndarray((), STATE, self._memory)
        self.record: Record = self._cell[()]
        table = np.array([*stacks, *antes, *blinds], np.int64)
        last_blind = _BY_HIGHEST_BLIND if last_blind is None else last_blind
        self.now = Situation(*_begin(self._cell, table, min_bet, opening_bet, not trim_antes, last_blind))

    def play(self, move: float) -> None:
        """Play a move that the caller has checked."""
        self.now = Situation._make(_play(self._cell, move))

    def reach(self, seat: int) -> int:
        """Give the most that a seat can have in front of it on this street."""
        return int(self.record["bet"][seat] + self.record["stack"][seat])

    def stakes(self) -> Sequence[int]:
        """List what each seat has put in, without the antes that belong to the main pot."""
        return _read_paid(self._memory)[: len(self._dead)]

    def paid(self) -> list[int]:
        """List all that each seat has put in, with its antes."""
        return list(map(add, self.stakes(), self._dead))

    def takings(self, scores: Sequence[int]) -> tuple[int, ...]:
        """Work out what each seat takes from the pots if the hands rank by these scores. The betting must be over."""
        _award(self._cell, np.array(scores, np.int64))
        return _read_stacks(self._memory)[: len(self._dead)]
