"""The best reply to any agent, worked out on a grid of strengths and amounts and then tried in the real game."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple, cast

import numpy as np

from ....engine.agent import Agent
from ....engine.betting import CALL, FOLD
from ....engine.compiled.jit import Record, inlined, kernel, new_record, record_type
from ....engine.compiled.pointers import SPAN, span_of, spanned, spanned_rows
from ....engine.compiled.policy import Policy
from ....engine.env.batch_env import BatchEnv
from ....engine.errors import InputError
from ....engine.game import Game
from ....engine.games.unit_war.game import UnitWar
from ....engine.games.unit_war.rules import BETTING, FOLLOWING
from ...algorithms.cfr.metrics import METRICS
from ...learning.context import TrainContext
from ...learning.interface import Tensors
from ...learning.metrics import Measurement
from ...learning.playing import alone_against, mean_return
from ...learning.trained import TrainedAgent
from .probe import HAND_COLUMNS, LEAST_RAISE, STRENGTH, Probe, probing

_TABLES = ("amounts", "bets", "calls_from", "replies")
"""These are a reply's weights. A strength is a cell of the grid, and a bet or raise is a place in `amounts`.

- `bets[strength]` is the leader's bet.
- `calls_from[bet, raise]` is the least strength with which the leader calls.
- `replies[bet, strength]` is the follower's move.
"""
_LEAST_SMALL_AMOUNT = 1e-4
_AMOUNTS_PER_SMALL_AMOUNT = 5
_AMOUNT_DECIMALS = 9
_MEMORY = record_type(**dict.fromkeys(_TABLES, SPAN))


class Resolution(NamedTuple):
    """How finely an agent is probed, and on how many real deals the reply is then measured."""

    strengths: int
    amounts: int
    leads: int
    """The agent leads so many hands of each strength."""
    follows: int
    """It follows with so many hands of each strength, against each bet."""
    deals: int


FINE = Resolution(strengths=256, amounts=200, leads=4096, follows=256, deals=20_000_000)
BLACK_BOX = Resolution(strengths=32, amounts=20, leads=128, follows=32, deals=40_000)
"""An agent without a compiled policy is asked one move at a time, so it gets a coarse grid."""


@inlined
def _place(amounts: np.ndarray, amount: float) -> int:
    """Return the place of the first of the grid's amounts that is not below this one, or else of the last.

    With `np.searchsorted`, which also looks out for NaN, a match takes about a tenth longer.
    """
    low = 0
    high = len(amounts) - 1
    while low < high:
        middle = (low + high) >> 1
        if amounts[middle] < amount:
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def _play_reply(state: Record, memory: Record, stream: Record) -> float:
    amounts = spanned(memory.amounts, np.float64)
    bets = spanned(memory.bets, np.float64)
    strength = int(state.strength[state.to_move] * len(bets))
    if state.stage == BETTING:
        return float(max(state.ante, bets[strength]))
    faced = _place(amounts, state.bet)
    if state.stage == FOLLOWING:
        move = spanned_rows(memory.replies, np.float64, len(bets))[faced, strength]
        if move < 0:  # a fold or a call
            return float(move)
        if state.bet == 1:  # no raise is possible
            return CALL
        return float(min(1.0, max(move, state.bet + LEAST_RAISE)))
    calls_from = spanned_rows(memory.calls_from, np.float64, len(amounts))
    return CALL if strength >= calls_from[_place(amounts, state.stake), faced] else FOLD


class GridReply(TrainedAgent):
    """Plays the best reply to one agent, from tables on a grid of strengths and amounts."""

    name: ClassVar[str] = "grid_reply"

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        amounts, bets, calls_from, replies = (weights.get(name, np.zeros(0)) for name in _TABLES)
        size = len(amounts)
        if not len(bets) or calls_from.shape != (size, size) or replies.shape != (size, len(bets)):
            raise InputError("its weights are not those of a best reply")
        return {name: weights[name].astype(float) for name in _TABLES}

    def new_policy(self, game: Game) -> Policy:
        memory = new_record(_MEMORY, **{name: span_of(table) for name, table in self.weights.items()})
        return Policy(_play_reply, memory, list(self.weights.values()))

    def move_cost(self, game: Game) -> float:
        return 40e-9


def _showdowns(stakes: np.ndarray) -> np.ndarray:
    """Turn the stakes by the opponent's strength, on the last axis, into what each own strength wins.

    It wins the stakes of all weaker strengths, and loses those of all stronger ones.
    """
    return np.asarray(2 * stakes.cumsum(axis=-1) - stakes - stakes.sum(axis=-1, keepdims=True))


def _grid_amounts(ante: float, count: int) -> np.ndarray:
    """List amounts from the ante to 1: about so many in equal steps, and more in equal ratios for the small ones."""
    even = np.linspace(0, 1, count + 1).round(_AMOUNT_DECIMALS)
    small = np.geomspace(max(ante, _LEAST_SMALL_AMOUNT), 1, count // _AMOUNTS_PER_SMALL_AMOUNT).round(_AMOUNT_DECIMALS)
    return np.asarray(np.unique(np.clip([ante, *even, *small], ante, 1)))


def _even_hands(strengths: int, each: int, seed: int) -> np.ndarray:
    """Return hands[strength, hand, column] from a Sobol sequence, which is far more even than random ones are."""
    from scipy.stats import qmc  # slow to import

    hands = qmc.Sobol(HAND_COLUMNS, rng=seed).random(strengths * each)
    return np.asarray(hands[np.argsort(hands[:, STRENGTH])].reshape(strengths, each, HAND_COLUMNS))


def _best_lead(
    probe: Probe, ante: float, amounts: np.ndarray, hands: np.ndarray, check: Callable[[], None]
) -> tuple[float, Tensors]:
    """Find how to lead against an agent that follows with these hands. Return the mean winnings and the tables."""
    strengths, each, _ = hands.shape
    size = len(amounts)
    all_hands = hands.reshape(-1, HAND_COLUMNS)
    cells = np.repeat(np.arange(strengths), each)
    values = np.zeros((size, strengths))  # by bet and own strength
    calls_from = np.zeros((size, size))
    for place, bet in enumerate(amounts):
        check()
        moves = probe.replies(all_hands, np.full((len(all_hands), 1), bet))[:, 0]
        after_fold = ante * (moves == FOLD).sum()
        after_call = _showdowns(bet * np.bincount(cells[moves == CALL], minlength=strengths))

        # The number and the sum of the agent's raises are by their amount and its strength.
        is_raise = moves >= 0
        spots = np.searchsorted(amounts, moves[is_raise]) * strengths + cells[is_raise]
        counts = np.bincount(spots, minlength=size * strengths).reshape(size, strengths)
        stakes = np.bincount(spots, moves[is_raise], minlength=size * strengths).reshape(size, strengths)
        calling = _showdowns(stakes)
        folding = -bet * counts.sum(axis=1, keepdims=True)
        after_raise = np.maximum(calling, folding).sum(axis=0)

        # A raise that never came up is called with the better half of the strengths.
        calls_from[place] = np.where(counts.any(axis=1), (calling < folding).sum(axis=1), strengths / 2)
        values[place] = after_fold + after_call + after_raise
    bets = amounts[values.argmax(axis=0)]
    return values.max(axis=0).mean() / len(all_hands), {"bets": bets, "calls_from": calls_from}


def _best_follow(
    probe: Probe, ante: float, amounts: np.ndarray, hands: np.ndarray, check: Callable[[], None]
) -> tuple[float, Tensors]:
    """Find how to follow against an agent that leads with these hands. Return the mean winnings and the table."""
    from scipy.sparse import csr_array  # slow to import

    strengths, each, _ = hands.shape
    size = len(amounts)
    counts = np.zeros((size, strengths))  # the number of the agent's bets, by their amount and its strength
    stakes = np.zeros((size, strengths))  # their sum
    called = np.zeros((strengths, size, size))  # the number of its calls, by its strength, its bet and our raise
    raises = np.tile(amounts, (each, 1))
    for cell, alike in enumerate(hands):
        check()
        bets = probe.bets(alike)
        sum_by_bet = csr_array((np.ones(each), (np.searchsorted(amounts, bets), np.arange(each))), (size, each))
        counts[:, cell] = sum_by_bet.sum(axis=1)
        stakes[:, cell] = sum_by_bet @ bets
        called[cell] = sum_by_bet @ probe.calls(alike, raises)

    moves = np.array([CALL, FOLD, *amounts])
    replies = np.zeros((size, strengths))
    total = 0.0
    for place in range(size):
        mean_bets = stakes[place] / np.maximum(counts[place], 1)
        calls = called[:, place].T  # by our raise and its strength
        won_at_showdown = _showdowns(calls * np.maximum(amounts[:, None], mean_bets))
        won_at_once = (counts[place] - calls) @ mean_bets
        calling = _showdowns(stakes[place])
        folding = np.full(strengths, -ante * counts[place].sum())
        raising = won_at_showdown + won_at_once[:, None]
        values = np.vstack([calling, folding, raising])  # by move and own strength
        replies[place] = moves[values.argmax(axis=0)]
        total += values.max(axis=0).mean()
    return total / (strengths * each), {"replies": replies}


class BestReply:
    """Works out the pure strategy on a grid that wins the most from one agent, and measures it in real deals."""

    name: ClassVar = "best_reply"
    metrics: ClassVar = METRICS
    takes: ClassVar = ("against",)
    tests: ClassVar = ()
    uses_encoding: ClassVar = False
    finished = True

    def agent(self, env: BatchEnv) -> GridReply:
        return GridReply()

    def start(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        self._game = cast(UnitWar, env.game)
        (self._opponent,) = context.opponents.values()
        self._resolution = FINE if self._opponent.new_policy(self._game) else BLACK_BOX

    def _reply(self, resolution: Resolution, context: TrainContext) -> list[float]:
        """Work out the reply's tables, and return what it expects to win in each seat."""
        ante = self._game.ante
        amounts = _grid_amounts(ante, resolution.amounts)

        def solve_seat(task: tuple[Callable[..., tuple[float, Tensors]], int]) -> tuple[float, Tensors]:
            best_play, hands_a_strength = task
            with probing(self._game, self._opponent, context.seed, context.check) as probe:
                hands = _even_hands(resolution.strengths, hands_a_strength, context.seed)
                context.add_samples(resolution.strengths * hands_a_strength * len(amounts))
                return best_play(probe, ante, amounts, hands, context.check)

        tasks = [(_best_lead, resolution.follows), (_best_follow, resolution.leads)]
        (leading, lead_tables), (following, follow_tables) = context.parallel(solve_seat, tasks)
        self._tables = {"amounts": amounts} | lead_tables | follow_tables
        return [leading, following]

    def _player(self) -> Agent:
        return GridReply().with_weights(self._game, self._tables)

    def warm_up(self, context: TrainContext) -> None:
        self._reply(Resolution(strengths=1, amounts=1, leads=1, follows=1, deals=0), context)
        alone_against(self._game, self._player(), self._opponent, 0).warm_up()

    def step(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, float]:
        by_seat = {f"seat/{seat}": value for seat, value in enumerate(self._reply(self._resolution, context))}
        return by_seat | {"black_box": self._resolution is BLACK_BOX}

    def evaluate(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, Measurement]:
        won = mean_return(
            self._game, self._player(), self._opponent, self._resolution.deals, context.seed, context.check
        )
        return {"exploitability": Measurement.of(won)}

    def weights(self) -> Tensors:
        return self._tables

    def state(self) -> Tensors:
        return {}

    def load(self, state: Tensors) -> None:
        """Load nothing, since the one step depends on nothing before it."""
