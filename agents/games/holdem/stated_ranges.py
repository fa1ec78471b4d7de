"""An agent's probabilities for all 1,326 hands at one public state of hold'em.

Local best response, AIVAT and re-solving all follow an agent's range through a hand, and so all ask it this way.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from ....engine.agent import Agent
from ....engine.betting import CALL, FOLD
from ....engine.capabilities import StatesProbabilities
from ....engine.cards.deck import card_names
from ....engine.cards.ranges import HANDS
from ....engine.compiled.jit import Cell, field_reader, kernel
from ....engine.compiled.pointers import copy_record, scratch
from ....engine.compiled.policy import HANDLE, Policy, call_any
from ....engine.compiled.streams import STREAM
from ....engine.env.compiled_encoding import CompiledEncoding, EncodingKernels
from ....engine.env.encoding import ACTION_TABLE, Encoding
from ....engine.errors import InputError, NoExactAnswerError
from ....engine.game import Game, Move
from ....engine.games.holdem.game import Holdem
from ....engine.games.holdem.state import HoldemState
from ....engine.games.holdem.table import PREFLOP, STATE
from ....engine.games.holdem.view import HoldemView
from ...algorithms.cfr.game_tree import checked_chances, stating_player
from ...built_in import CompiledAgent
from ...learning.trained import BatchPolicy, EncodedAgent
from ...uniform import Random

ANY_SIZE = 0.0
"""As a move, this stands for a bet or raise whose legal sizes are all equally likely."""
_read_street = field_reader(STATE, "street")


class RangeStrategy(NamedTuple):
    """How the seat to move plays each hand."""

    moves: np.ndarray
    """These are distinct and legal: CALL, FOLD, ANY_SIZE, or a total to raise to."""
    chances: np.ndarray
    """They are by move and by hand, in the order of HANDS. A hand with a card of the board has only zeros."""

    def chance_of(self, move: float, view: HoldemView) -> np.ndarray:
        """Return each hand's chance of one move, given the mover's view."""
        chances = self.chances[self.moves == move].sum(axis=0)
        if move > 0 and view.min_bet is not None and view.max_bet is not None:
            chances += self.chances[self.moves == ANY_SIZE].sum(axis=0) / (1 + view.max_bet - view.min_bet)
        return np.asarray(chances)


RangePolicy = Callable[[HoldemState], RangeStrategy]
"""A range policy reads only what is public in a state, and so neither player's cards. Each one serves one thread."""


@runtime_checkable
class StatesRanges(Protocol):
    """An agent that can work out its probabilities for all hands together."""

    def new_range_policy(self, game: Game) -> RangePolicy: ...


def range_policy(game: Game, agent: Agent) -> RangePolicy:
    """Find the quickest way to ask an agent, or raise NoExactAnswerError if it cannot state its probabilities."""
    if isinstance(agent, StatesRanges):
        return agent.new_range_policy(game)
    if isinstance(agent, Random):
        return _at_random
    if isinstance(agent, CompiledAgent) and agent.is_deterministic:
        policy = agent.new_policy(game)
        if policy:
            return partial(_by_playing, policy)
    if isinstance(agent, EncodedAgent):
        return partial(_in_one_batch, agent.encoding(game), agent.batch_policy(game))
    return partial(_hand_by_hand, stating_player(game, agent))


class PreflopCache:
    """A range policy that keeps another's answers before the flop, where the same lines come up in deal after deal."""

    def __init__(self, policy: RangePolicy, most_lines: int) -> None:
        self._policy = policy
        self._most_lines = most_lines
        self._by_line: dict[tuple[Move, ...], RangeStrategy] = {}

    def __call__(self, state: HoldemState) -> RangeStrategy:
        (street,) = _read_street(state.record)
        if street != PREFLOP:
            return self._policy(state)
        line = tuple(state.history)
        if line in self._by_line:
            return self._by_line[line]
        strategy = self._policy(state)
        if len(self._by_line) < self._most_lines:  # the commonest lines are met early
            self._by_line[line] = strategy
        return strategy


def board_of(state: HoldemState) -> int:
    """Return the cards in sight as a mask."""
    return int(state.record["boards"][state.record["street"]])


def possible_hands(state: HoldemState) -> np.ndarray:
    """List the numbers of the hands that the board leaves."""
    return np.flatnonzero(HANDS & board_of(state) == 0)


def movers_view(state: HoldemState) -> HoldemView:
    """Return the view of the seat to move."""
    assert state.to_move is not None
    return state.view(state.to_move)


def _at_random(state: HoldemState) -> RangeStrategy:
    """State how `random` plays: each kind of action is equally likely, whatever the hand."""
    codes = {"fold": FOLD, "check": CALL, "call": CALL, "bet": ANY_SIZE, "raise": ANY_SIZE}
    moves = np.array([codes[kind] for kind in movers_view(state).legal_actions])
    chances = np.zeros((len(moves), len(HANDS)))
    chances[:, possible_hands(state)] = 1 / len(moves)
    return RangeStrategy(moves, chances)


@kernel
def _play_each(cell: Cell, handles: np.ndarray, holes: np.ndarray, moves: np.ndarray) -> None:
    """Write the move that a deterministic policy makes with each of these hole cards."""
    state = scratch(1, STATE)[0]
    copy_record(state, cell[()])
    unused_stream = scratch(1, STREAM)[0]
    for number in range(len(holes)):
        state.hole[state.to_move] = holes[number]
        moves[number] = call_any(handles[0], state, unused_stream)


def _by_playing(policy: Policy, state: HoldemState) -> RangeStrategy:
    """Ask a deterministic policy for its move with each hand."""
    hands = possible_hands(state)
    played = np.empty(len(hands))
    _play_each(np.asarray(state.record), np.array([policy.handle(STATE)], HANDLE), HANDS[hands], played)
    moves, places = np.unique(played, return_inverse=True)
    chances = np.zeros((len(moves), len(HANDS)))
    chances[places, hands] = 1
    return RangeStrategy(moves, chances)


@cache
def _batch_encoder(kernels: EncodingKernels) -> Callable[[np.ndarray, np.ndarray, np.ndarray], None]:
    """Make the kernel that encodes an array of states."""
    encode = kernels.encode

    @kernel
    def encode_each(records: np.ndarray, memo: np.ndarray, observations: np.ndarray) -> None:
        for number in range(len(records)):
            encode(records[number], memo, observations[number])

    return encode_each


def _in_one_batch(encoding: Encoding, policy: BatchPolicy, state: HoldemState) -> RangeStrategy:
    """Ask a trained agent about all hands in one batch of observations."""
    assert isinstance(encoding, CompiledEncoding)
    hands = possible_hands(state)
    records = np.frombuffer(bytearray(state.record.tobytes() * len(hands)), STATE)
    records["hole"][:, state.to_move] = HANDS[hands]
    batch = encoding.batch_of([state], state.game.seats).pick(np.zeros(len(hands), np.int64))
    batch.observation[:, : encoding.slices[ACTION_TABLE].stop] = 0  # any history that follows is public
    _batch_encoder(encoding.kernels)(records, encoding.memo, batch.observation)
    legal = np.flatnonzero(batch.legal[0])
    chances = np.zeros((len(legal), len(HANDS)))
    chances[:, hands] = policy(batch, lambda: records)[:, legal].T
    moves = [encoding.kernels.move_for(state.record, int(action)) for action in legal]
    return RangeStrategy(np.array(moves), chances)


def _hand_by_hand(player: StatesProbabilities, state: HoldemState) -> RangeStrategy:
    """Ask a player for its probabilities with one hand after another. This is the slowest way."""
    view = movers_view(state)
    line = ", ".join(move.action for move in view.history) or "start"
    moves_by_text: dict[str, float] = {}

    def read_move(action: str) -> float:
        if action not in moves_by_text:
            moves_by_text[action] = float(state.read_action(action))
        return moves_by_text[action]

    rows: dict[float, np.ndarray] = {}
    for hand in possible_hands(state).tolist():
        hole = card_names(int(HANDS[hand]))
        where = f"with {''.join(hole)} at '{line}'"
        for move, chance in checked_chances(player, replace(view, hole=hole), read_move, where).items():
            if move not in rows:
                rows[move] = np.zeros(len(HANDS))
            rows[move][hand] = chance
    return RangeStrategy(np.array(list(rows)), np.array(list(rows.values())))


class RangeProbabilities(NamedTuple):
    """What `range_probabilities` returns."""

    hands: tuple[str, ...]
    """These are all 1,326, such as `AsKd`."""
    actions: tuple[str, ...]
    """A bare `bet` or `raise` stands for all of its sizes, equally."""
    probabilities: np.ndarray
    """They are by hand and action. A hand with a card of the board has only zeros."""


def range_probabilities(game: Game, agent: Agent, view: HoldemView) -> RangeProbabilities:
    """Ask an agent how it would play each hand in the place of the view's seat, whose own cards are ignored."""
    if not isinstance(game, Holdem):
        raise NoExactAnswerError(f"range_probabilities is for holdem, not {game.name}")
    if not view.legal_actions:
        raise InputError("range_probabilities needs the view of the seat to move, which is state.view(state.to_move)")
    state = game.sample_state(view, np.random.default_rng(0))
    assert isinstance(state, HoldemState)
    moves, chances = range_policy(game, agent)(state)
    actions = [view.legal_actions[-1] if move == ANY_SIZE else state.move_text(move) for move in moves.tolist()]
    hands = ["".join(card_names(hand)) for hand in HANDS.tolist()]
    return RangeProbabilities(tuple(hands), tuple(actions), chances.T)
