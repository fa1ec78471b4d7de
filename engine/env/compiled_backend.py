"""Stepping many games in compiled code, with compiled agents in the other seats."""

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..compiled.bits import count_bits, lowest_bit
from ..compiled.jit import Record, inlined, kernel, record_type
from ..compiled.pointers import SPAN, copy_record
from ..compiled.policy import HANDLE, call_any
from ..compiled.rules import OVER, CompiledGame, Rules
from ..compiled.streams import CARDS_LANE, FIRST_SEAT_LANE, STREAM, open_stream
from .backend import MAX_EMPTY_GAMES, Setup
from .compiled_encoding import CompiledEncoding, EncodingKernels
from .encoding import HISTORY, HISTORY_MOVES, Batch

_FREE = -1
"""This marks a seat that the caller plays."""

_LOG = record_type(
    deal=np.int64,
    stream=STREAM,  # the seated agents draw from it
    hand=np.int64,
    moves=np.int64,  # how many this hand has had; the latest are kept in a ring
    seats=(np.int8, HISTORY_MOVES),
    actions=(np.int8, HISTORY_MOVES),
)


class _Games(NamedTuple):
    """These are an environment's arrays and options, as its kernel takes them."""

    states: np.ndarray
    logs: np.ndarray
    blank: np.ndarray
    players: np.ndarray
    """By game and seat, this is a place in `handles`, or _FREE."""
    handles: np.ndarray
    memo: np.ndarray
    seed: int
    history_start: int
    """This is where the history starts in an observation, or zero if it has none."""
    auto_reset: bool
    skip_forced: bool


@inlined
def write_legal(mask: int, legal: np.ndarray) -> None:
    """Spread a mask of legal actions over a row of booleans."""
    for action in range(len(legal)):
        legal[action] = mask >> action & 1


@inlined
def _write_history(log: Record, seat: int, seats: int, history: np.ndarray) -> None:
    first = max(0, log.moves - HISTORY_MOVES)
    for move in range(first, log.moves):
        ahead = log.seats[move % HISTORY_MOVES] - seat
        place = ahead + seats if ahead < 0 else ahead
        history[2 * (move - first)] = 1 + place
        history[2 * (move - first) + 1] = log.actions[move % HISTORY_MOVES]


@cache
def _step_kernel(rules: Rules, kernels: EncodingKernels) -> Callable[[_Games, np.ndarray, bool, Batch], bool]:
    """Make the kernel that steps a batch of games with these rules and this encoding."""
    deal_cards = rules.deal
    apply = rules.apply
    payoff = rules.payoff
    legal_actions = kernels.legal
    encode = kernels.encode
    hand_of = kernels.hand
    move_for = kernels.move_for
    action_for = kernels.action_for

    @inlined
    def start(games: _Games, state: Record, log: Record) -> None:
        copy_record(state, games.blank[0])
        open_stream(log.stream, games.seed, log.deal, CARDS_LANE)
        deal_cards(state, log.stream)
        open_stream(log.stream, games.seed, log.deal, FIRST_SEAT_LANE)
        log.hand = hand_of(state)
        log.moves = 0

    @inlined
    def play(games: _Games, state: Record, log: Record, move: float) -> None:
        if games.history_start:
            log.seats[log.moves % HISTORY_MOVES] = state.to_move
            log.actions[log.moves % HISTORY_MOVES] = action_for(state, move)
            log.moves += 1
        apply(state, move)
        if hand_of(state) != log.hand:
            log.hand = hand_of(state)
            log.moves = 0

    @inlined
    def play_to_decision(games: _Games, players: np.ndarray, state: Record, log: Record) -> int:
        """Give the legal actions of the caller's next decision, or none if the game ends first."""
        while state.to_move != OVER:
            if players[state.to_move] != _FREE:
                move = call_any(games.handles[players[state.to_move]], state, log.stream)
            else:
                mask = legal_actions(state)
                if count_bits(mask) > 1 or not games.skip_forced:
                    return mask
                move = move_for(state, lowest_bit(mask))
            play(games, state, log, move)
        return 0

    @kernel
    def step_games(games: _Games, actions: np.ndarray, is_start: bool, batch: Batch) -> bool:
        """Fill an empty batch. The answer is False if some game never reached a decision."""
        for row in range(len(actions)):
            state = games.states[row]
            log = games.logs[row]
            must_deal = is_start
            if not is_start and state.to_move != OVER:
                play(games, state, log, move_for(state, actions[row]))
            for _ in range(MAX_EMPTY_GAMES):
                if must_deal:
                    start(games, state, log)
                mask = play_to_decision(games, games.players[row], state, log)
                if mask:
                    break
                if not must_deal or not games.auto_reset:
                    batch.done[row] = True
                    payoff(state, batch.returns[row])
                if not games.auto_reset:
                    break
                log.deal += len(actions)
                must_deal = True
            batch.seat[row] = state.to_move
            if mask:
                write_legal(mask, batch.legal[row])
                encode(state, games.memo, batch.observation[row])
                if games.history_start:
                    history = batch.observation[row, games.history_start :]
                    _write_history(log, state.to_move, games.players.shape[1], history)
            elif games.auto_reset:
                return False
        return True

    return step_games


class CompiledBackend:
    """This back end serves a compiled game in which all seated agents are compiled too."""

    def __init__(self, setup: Setup) -> None:
        game = setup.game
        encoding = setup.encoding
        assert isinstance(game, CompiledGame)
        assert isinstance(encoding, CompiledEncoding)
        self._setup = setup
        self._encoding = encoding
        self._kernel = _step_kernel(game.rules, encoding.kernels)
        places = {id(agent): place for place, agent in enumerate(setup.agents)}
        lineups = np.array([[places.get(id(agent), _FREE) for agent in lineup] for lineup in setup.lineups], np.int64)
        self._policies = [policy for agent in setup.agents if (policy := agent.new_policy(game))]
        self._games = _Games(
            states=np.zeros(setup.size, game.rules.state),
            logs=np.zeros(setup.size, _LOG),
            blank=np.array([game.blank_record()]),
            players=lineups[np.arange(setup.size) % len(lineups)],
            handles=np.array([policy.handle(game.rules.state) for policy in self._policies], HANDLE),
            memo=encoding.memo,
            seed=setup.seed,
            history_start=encoding.slices[HISTORY].start if setup.history else 0,
            auto_reset=setup.auto_reset,
            skip_forced=setup.skip_forced,
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return CompiledBackend, (self._setup,), (self._games.states, self._games.logs)

    def __setstate__(self, saved: tuple[np.ndarray, np.ndarray]) -> None:
        """A state's spans are addresses within its game, so a copy takes them from the game that it now has."""
        states = self._games.states
        blank = self._games.blank
        states[:], self._games.logs[:] = saved
        for name in blank.dtype.names or ():
            if blank.dtype[name] == SPAN:
                states[name] = blank[name]

    @property
    def deals(self) -> np.ndarray:
        return np.asarray(self._games.logs["deal"])

    def start(self, deals: np.ndarray) -> Batch:
        self._games.logs["deal"] = deals
        return self._advance(np.zeros(len(deals), np.int64), is_start=True)

    def step(self, actions: np.ndarray) -> Batch:
        return self._advance(actions, is_start=False)

    def _advance(self, actions: np.ndarray, is_start: bool) -> Batch:
        batch = self._encoding.empty_batch(len(actions), self._setup.game.seats)
        if not self._kernel(self._games, actions, is_start, batch):
            raise self._setup.nothing_to_decide()
        return batch

    def states(self) -> np.ndarray:
        return self._games.states.copy()

    def close(self) -> None:
        """Compiled agents hold nothing."""
