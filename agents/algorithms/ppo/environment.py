"""Many games at once in compiled code. Each runs until a network has a choice to make."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ....engine.capabilities import SuppliesOptions
from ....engine.compiled.jit import Record, inlined, kernel, record_type
from ....engine.compiled.options import OPTION, OptionEncoding
from ....engine.compiled.pointers import copy_record
from ....engine.compiled.policy import HANDLE, Policy, call_any
from ....engine.compiled.rules import OVER, CompiledGame, Rules
from ....engine.compiled.streams import CARDS_LANE, FIRST_SEAT_LANE, STREAM, open_stream
from ....engine.errors import InputError
from ....engine.game import Game

MEMORY = 32
"""How many of the last moves a network can be shown."""
RECALL = 32
"""How many numbers it makes of them."""
_LOG = record_type(stream=STREAM, moves=np.int64, seats=(np.int8, MEMORY), actions=(np.int8, MEMORY))


def options_of(game: Game) -> OptionEncoding:
    if not isinstance(game, SuppliesOptions):
        raise InputError(f"{game.name} does not describe its moves to a policy network")
    return game.options


class Decisions(NamedTuple):
    """A row for each."""

    inputs: np.ndarray
    features: np.ndarray
    """Flat, by option."""
    counts: np.ndarray
    """Of the legal options, which come first."""
    history: np.ndarray
    """The last moves, oldest first: 1 + the mover's place from this seat, and the action. Then zeros."""

    @classmethod
    def empty(cls, encoding: OptionEncoding, rows: int) -> "Decisions":
        inputs, features = (
            np.zeros((rows, n), np.float32) for n in (encoding.inputs, encoding.most * encoding.features)
        )
        return cls(inputs, features, np.zeros(rows, np.int64), np.zeros((rows, MEMORY, 2), np.int8))

    def pick(self, rows: np.ndarray | slice) -> "Decisions":
        return Decisions(*(column[rows] for column in self))

    @classmethod
    def join(cls, groups: Sequence["Decisions"]) -> "Decisions":
        return cls(*(np.concatenate(columns) for columns in zip(*groups, strict=True)))


def retraced(
    encoding: OptionEncoding, moves: Sequence[tuple[int, int]], record: Record, seats: int
) -> tuple[Decisions, np.ndarray]:
    """One decision with its options, from a state and the seats and actions that led to it."""
    decision, options = Decisions.empty(encoding, 1), np.zeros(encoding.most, OPTION)
    decision.counts[0] = encoding.encode(record, encoding.memo, decision.inputs[0], decision.features[0], options)
    for place, (seat, action) in enumerate(moves[-MEMORY:]):
        decision.history[0, place] = 1 + (seat - record["to_move"]) % seats, action
    return decision, options[: decision.counts[0]]


class _Tables(NamedTuple):
    states: np.ndarray
    logs: np.ndarray
    players: np.ndarray
    """By game and seat: a network's number, or -1 - a bot's."""
    bots: np.ndarray
    returns: np.ndarray
    waiting: np.ndarray
    """The game of each decision."""
    seats: np.ndarray
    options: np.ndarray
    memo: np.ndarray


@cache
def _kernels(rules: Rules, encoding: OptionEncoding) -> tuple[Callable[..., None], Callable[..., int]]:
    deal, apply, payoff, encode, action_of = rules.deal, rules.apply, rules.payoff, encoding.encode, encoding.action

    @kernel
    def start(tables: _Tables, blank: Record, seed: int) -> None:
        for game in range(len(tables.states)):
            copy_record(tables.states[game], blank)
            open_stream(tables.logs[game].stream, seed, game, CARDS_LANE)
            deal(tables.states[game], tables.logs[game].stream)
            open_stream(tables.logs[game].stream, seed, game, FIRST_SEAT_LANE)

    @inlined
    def play(state: Record, log: Record, move: float, action: int) -> None:
        log.seats[log.moves % MEMORY], log.actions[log.moves % MEMORY] = state.to_move, action
        log.moves += 1
        apply(state, move)

    @inlined
    def recall(log: Record, seat: int, seats: int, history: np.ndarray) -> None:
        first = max(0, log.moves - MEMORY)
        history.fill(0)
        for move in range(first, log.moves):
            place = log.seats[move % MEMORY] - seat
            history[move - first, 0], history[move - first, 1] = (
                1 + place + seats * (place < 0),
                log.actions[move % MEMORY],
            )

    @kernel
    def advance(tables: _Tables, choices: np.ndarray, decisions: Decisions) -> int:
        """Play each waiting game's choice, unless it is -1."""
        count = 0
        for row in range(len(choices)):
            game, choice, options = tables.waiting[row], choices[row], tables.options[count]
            state, log = tables.states[game], tables.logs[game]
            if choice >= 0:
                play(state, log, tables.options[row, choice].move, tables.options[row, choice].action)
            while state.to_move != OVER:
                player = tables.players[game, state.to_move]
                if player < 0:
                    move = call_any(tables.bots[-1 - player], state, log.stream)
                    play(state, log, move, action_of(state, move))
                    continue
                inputs, described = decisions.inputs[count], decisions.features[count]
                inputs.fill(0)
                described.fill(0)
                decisions.counts[count] = encode(state, tables.memo, inputs, described, options)
                if decisions.counts[count] > 1:
                    recall(log, state.to_move, tables.players.shape[1], decisions.history[count])
                    tables.waiting[count], tables.seats[count], count = game, state.to_move, count + 1
                    break
                play(state, log, options[0].move, options[0].action)
            if state.to_move == OVER:
                payoff(state, tables.returns[game])
        return count

    return start, advance


class Wave:
    """Games that start together. Forced moves and bots' moves are played at once."""

    def __init__(self, game: CompiledGame, players: np.ndarray, bots: Sequence[Policy], seed: int) -> None:
        self._encoding, self._bots, size = options_of(game), bots, len(players)
        start, self._advance = _kernels(game.rules, self._encoding)
        self.returns, self._room = np.zeros(players.shape), Decisions.empty(self._encoding, size)
        self._tables = _Tables(
            np.zeros(size, game.rules.state),
            np.zeros(size, _LOG),
            players,
            np.array([bot.handle(game.rules.state) for bot in bots], HANDLE),
            self.returns,
            np.arange(size),
            np.zeros(size, np.int64),
            np.zeros((size, self._encoding.most), OPTION),
            self._encoding.memo,
        )
        start(self._tables, game.blank_record(), seed)
        self.step(np.full(size, -1))

    def step(self, choices: np.ndarray) -> None:
        """For each of `decisions`, the place of an option. `games` and `seats` say whose. All three are overwritten."""
        count = self._advance(self._tables, choices, self._room)
        self.decisions = self._room.pick(slice(count))
        self.games, self.seats = self._tables.waiting[:count], self._tables.seats[:count]
