"""Asking any agent what it would do, for many hands at once.

A hand is a row of HAND_COLUMNS numbers: the agent's strength, and the noise for its first and its second decision.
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

HAND_COLUMNS = 3
STRENGTH, NOISE, LATER_NOISE = range(HAND_COLUMNS)
LEAST_RAISE = 1e-12
"""The rules allow a raise by any amount. Compiled code takes this for the least."""


class Probe(ABC):
    """Asks one agent for its moves."""

    @abstractmethod
    def _ask(self, stage: int, hands: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Return moves[hand, column] at one stage, where the agent faces amounts[hand, column]."""

    def bets(self, hands: np.ndarray) -> np.ndarray:
        """Return the leader's bet with each hand."""
        return self._ask(BETTING, hands, np.zeros((len(hands), 1)))[:, 0]

    def replies(self, hands: np.ndarray, bets: np.ndarray) -> np.ndarray:
        """Return the follower's moves[hand, column] against bets[hand, column]."""
        return self._ask(FOLLOWING, hands, np.ascontiguousarray(bets, float))

    def calls(self, hands: np.ndarray, raises: np.ndarray) -> np.ndarray:
        """Tell whether the leader calls each of raises[hand, column]. One that is too small means the least raise."""
        return np.asarray(self._ask(FACING_RAISE, hands, np.ascontiguousarray(raises, float)) == CALL)


@kernel
def _ask_policy(
    blank: Record, player: np.ndarray, stage: int, hands: np.ndarray, amounts: np.ndarray, moves: np.ndarray
) -> None:
    """Do `Probe._ask` for a compiled policy, and write the answers to `moves`."""
    before = scratch(1, STATE)[0]  # the state before the opponent's bet or raise
    state = scratch(1, STATE)[0]
    stream = scratch(1, STREAM)[0]
    for hand in range(len(hands)):
        copy_record(before, blank)
        before.strength[LEADER] = hands[hand, STRENGTH]
        before.strength[FOLLOWER] = hands[hand, STRENGTH]
        if stage != FOLLOWING:  # the agent leads
            load_dice(stream, hands[hand, NOISE])
            moves[hand, 0] = call_any(player[0], before, stream)
            apply(before, moves[hand, 0])
        if stage == BETTING:
            continue
        for column in range(amounts.shape[1]):
            if stage == FACING_RAISE and before.bet == 1:  # no raise is possible
                moves[hand, column] = CALL
                continue
            copy_record(state, before)
            apply(state, max(amounts[hand, column], before.bet))
            if stage == FACING_RAISE and state.bet == before.bet:
                state.bet = min(1.0, before.bet + LEAST_RAISE)
            load_dice(stream, hands[hand, NOISE if stage == FOLLOWING else LATER_NOISE])
            moves[hand, column] = call_any(player[0], state, stream)


class PolicyProbe(Probe):
    """The probe of a compiled agent. Its first random draw at each decision is set to the hand's noise."""

    def __init__(self, game: UnitWar, policy: Policy) -> None:
        self._start = game.new_state(0).record
        self._policy = policy  # its memory must stay alive
        self._player = np.array([policy.handle(STATE)], HANDLE)

    def _ask(self, stage: int, hands: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        moves = np.empty(amounts.shape)
        _ask_policy(self._start, self._player, stage, np.ascontiguousarray(hands), amounts, moves)
        return moves


class BlackBoxProbe(Probe):
    """The probe of an agent that makes its own noise, such as a user's bot. After a fault the referee moves for it."""

    def __init__(self, game: UnitWar, seat: Seat, check: Callable[[], None]) -> None:
        self._start = game.new_state(0)
        self._seat = seat
        self._check = check
        self._leads: dict[float, CompiledState] = {}
        """By strength, this is the state after the bet that the agent last made."""

    def _move(self, state: CompiledState) -> float:
        """Let the agent make its move in a state, and return that move."""
        assert state.to_move is not None
        before = state.copy()
        self._seat.begin(0, 0, state.to_move)
        self._seat.move(state)
        return before.read_action(state.history[-1].action)

    def _answer(self, stage: int, before: CompiledState, amount: float) -> float:
        """Return the agent's move after a bet or a raise to this amount, or to the least that is legal."""
        standing = float(before.record["bet"])
        if stage == FACING_RAISE and standing == 1:  # no raise is possible
            return CALL
        least = standing if stage == FOLLOWING else math.nextafter(standing, 1)
        state = before.copy()
        state.apply_move(max(amount, least))
        return self._move(state)

    def _ask(self, stage: int, hands: np.ndarray, amounts: np.ndarray) -> np.ndarray:
        """Ask about raises only after asking for the bets with the same strengths, since they follow those bets."""
        moves = np.empty(amounts.shape)
        if stage == BETTING:
            self._leads.clear()
        for row, strength in enumerate(hands[:, STRENGTH].tolist()):
            self._check()
            state = self._leads[strength] if stage == FACING_RAISE else self._start.copy()
            state.record["strength"] = strength
            if stage == BETTING:
                moves[row] = self._move(state)
                self._leads[strength] = state
            else:
                asked, columns = np.unique(np.maximum(amounts[row], state.record["bet"]), return_inverse=True)
                answers = [self._answer(stage, state, amount) for amount in asked.tolist()]
                moves[row] = np.array(answers)[columns]
        return moves


@contextmanager
def probing(game: UnitWar, agent: Agent, seed: int, check: Callable[[], None] = lambda: None) -> Iterator[Probe]:
    """Open the probe that fits an agent. A slow one calls `check` often, which raises to stop the job."""
    if policy := agent.new_policy(game):
        yield PolicyProbe(game, policy)
    else:
        with take_seat(game, agent, (seed,)) as seat:
            yield BlackBoxProbe(game, seat, check)
