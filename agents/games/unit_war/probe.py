"""Asking any agent what it would do, for many hands at once.

A hand is a row: the agent's strength, and the noise for its first and its second decision.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np

from ....engine.agent import Agent
from ....engine.betting import CALL
from ....engine.compiled.jit import Record, kernel
from ....engine.compiled.pointers import copy_record, scratch
from ....engine.compiled.policy import HANDLE, Policy, call_any
from ....engine.compiled.rules import CompiledState
from ....engine.compiled.streams import STREAM, load_dice
from ....engine.games.unit_war.game import UnitWar
from ....engine.games.unit_war.rules import BETTING, FACING_RAISE, FOLLOWER, FOLLOWING, LEADER, STATE, apply
from ....engine.referee import Seat, take_seat

STRENGTH, NOISE, LATER_NOISE = range(3)


class Probe(ABC):
    @abstractmethod
    def _ask(self, stage: int, hands: np.ndarray, amounts: np.ndarray) -> np.ndarray: ...

    def bets(self, hands: np.ndarray) -> np.ndarray:
        return self._ask(BETTING, hands, np.zeros((len(hands), 1)))[:, 0]

    def replies(self, hands: np.ndarray, bets: np.ndarray) -> np.ndarray:
        """The follower's move, by hand and each of its bets."""
        return self._ask(FOLLOWING, hands, np.ascontiguousarray(bets, float))

    def calls(self, hands: np.ndarray, raises: np.ndarray) -> np.ndarray:
        """Whether the leader calls, by hand and each of its raises. One that is too small means the least raise."""
        return np.asarray(self._ask(FACING_RAISE, hands, np.ascontiguousarray(raises, float)) == CALL)


@kernel
def _ask_policy(
    blank: Record, player: np.ndarray, stage: int, hands: np.ndarray, amounts: np.ndarray, moves: np.ndarray
) -> None:
    led, state, stream = scratch(1, STATE)[0], scratch(1, STATE)[0], scratch(1, STREAM)[0]
    for hand in range(len(hands)):
        copy_record(led, blank)
        led.strength[LEADER] = led.strength[FOLLOWER] = hands[hand, STRENGTH]
        if stage != FOLLOWING:
            load_dice(stream, hands[hand, NOISE])
            moves[hand, 0] = call_any(player[0], led, stream)
            apply(led, moves[hand, 0])
        for column in range(amounts.shape[1] * (stage != BETTING)):
            copy_record(state, led)
            apply(state, max(amounts[hand, column], led.bet))
            load_dice(stream, hands[hand, NOISE if stage == FOLLOWING else LATER_NOISE])
            if stage == FACING_RAISE and state.bet == led.bet:
                state.bet = min(1.0, led.bet + 1e-12)
            moves[hand, column] = CALL if stage == FACING_RAISE and led.bet == 1 else call_any(player[0], state, stream)


class PolicyProbe(Probe):
    """A compiled agent's first draw at each decision is set to the noise."""

    def __init__(self, game: UnitWar, policy: Policy) -> None:
        self._start, self._policy = game.new_state(0).record, policy
        self._player = np.array([policy.handle(STATE)], HANDLE)

    def _ask(self, stage: int, hands: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        moves = np.empty(amounts.shape)
        _ask_policy(self._start, self._player, stage, np.ascontiguousarray(hands), amounts, moves)
        return moves


class BlackBoxProbe(Probe):
    """A user's bot makes its own noise. After a fault its move is the referee's, as in a game."""

    def __init__(self, game: UnitWar, seat: Seat, check: Callable[[], None]) -> None:
        self._start, self._seat, self._check = game.new_state(0), seat, check
        self._leads: dict[float, CompiledState] = {}

    def _move(self, state: CompiledState) -> float:
        assert state.to_move is not None
        before = state.copy()
        self._seat.begin(0, 0, state.to_move)
        self._seat.move(state)
        return before.read_action(state.history[-1].action)

    def _answer(self, stage: int, led: CompiledState, amount: float) -> float:
        bet, state = float(led.record["bet"]), led.copy()
        if stage == FACING_RAISE and bet == 1:
            return CALL
        state.apply_move(max(amount, bet if stage == FOLLOWING else math.nextafter(bet, 1)))
        return self._move(state)

    def _ask(self, stage: int, hands: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Raises follow the bets that it last made with these strengths."""
        moves = np.empty(amounts.shape)
        if stage == BETTING:
            self._leads.clear()
        for row, strength in enumerate(hands[:, STRENGTH].tolist()):
            self._check()
            state = self._leads[strength] if stage == FACING_RAISE else self._start.copy()
            state.record["strength"] = strength
            if stage == BETTING:
                moves[row], self._leads[strength] = self._move(state), state
            else:
                asked, columns = np.unique(np.maximum(amounts[row], state.record["bet"]), return_inverse=True)
                moves[row] = np.array([self._answer(stage, state, amount) for amount in asked.tolist()])[columns]
        return moves


@contextmanager
def probing(game: UnitWar, agent: Agent, seed: int, check: Callable[[], None] = lambda: None) -> Iterator[Probe]:
    if policy := agent.new_policy(game):
        yield PolicyProbe(game, policy)
    else:
        with take_seat(game, agent, (seed,)) as seat:
            yield BlackBoxProbe(game, seat, check)
