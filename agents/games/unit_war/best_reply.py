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
from .probe import STRENGTH, Probe, probing

_TABLES = ("amounts", "bets", "calls_from", "replies")
_MEMORY = record_type(**dict.fromkeys(_TABLES, SPAN))


class Fineness(NamedTuple):
    strengths: int
    amounts: int
    leads: int
    """Hands for each strength, and likewise for each strength and bet."""
    follows: int
    deals: int
    """Of real play."""


FINE, BLACK_BOX = Fineness(256, 200, 4096, 256, 20_000_000), Fineness(32, 20, 128, 32, 40_000)


@inlined
def _place(amounts: np.ndarray, amount: float) -> int:
    """Of the first that is not below it."""
    low, high = 0, len(amounts) - 1
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if amounts[middle] < amount else (low, middle)
    return low


@kernel
def _play_reply(state: Record, memory: Record, stream: Record) -> float:
    amounts, bets = spanned(memory.amounts, np.float64), spanned(memory.bets, np.float64)
    strength, faced = int(state.strength[state.to_move] * len(bets)), _place(amounts, state.bet)
    if state.stage == BETTING:
        return float(max(state.ante, bets[strength]))
    if state.stage == FOLLOWING:
        move = spanned_rows(memory.replies, np.float64, len(bets))[faced, strength]
        return float(move if move < 0 else CALL if state.bet == 1 else min(1.0, max(move, state.bet + 1e-12)))
    least = spanned_rows(memory.calls_from, np.float64, len(amounts))[_place(amounts, state.stake), faced]
    return CALL if strength >= least else FOLD


class GridReply(TrainedAgent):
    """Tables: a bet by strength, the least strength to call by bet and raise, and a move by bet and strength."""

    name: ClassVar[str] = "grid_reply"

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        amounts, bets, calls_from, replies = (weights.get(name, np.zeros(0)) for name in _TABLES)
        if not len(bets) or (calls_from.shape, replies.shape) != ((len(amounts),) * 2, (len(amounts), len(bets))):
            raise InputError("its weights are not those of a best reply")
        return {name: weights[name].astype(float) for name in _TABLES}

    def new_policy(self, game: Game) -> Policy:
        memory = new_record(_MEMORY, **{name: span_of(table) for name, table in self.weights.items()})
        return Policy(_play_reply, memory, list(self.weights.values()))

    def move_cost(self, game: Game) -> float:
        return 40e-9


def _showdowns(stakes: np.ndarray) -> np.ndarray:
    """What each own strength wins, from the stakes by the opponent's strength on the last axis."""
    return np.asarray(2 * stakes.cumsum(axis=-1) - stakes - stakes.sum(axis=-1, keepdims=True))


def _even_hands(strengths: int, each: int, seed: int) -> np.ndarray:
    """By strength's cell. A Sobol sequence covers strength and noise far more evenly than chance does."""
    from scipy.stats import qmc  # slow to import

    hands = qmc.Sobol(3, rng=seed).random(strengths * each)
    return np.asarray(hands[np.argsort(hands[:, STRENGTH])].reshape(strengths, each, 3))


def best_lead(
    probe: Probe, ante: float, amounts: np.ndarray, hands: np.ndarray, check: Callable[[], None]
) -> tuple[float, Tensors]:
    strengths, flat = len(hands), hands.reshape(-1, 3)
    cells = np.repeat(np.arange(strengths), hands.shape[1])
    values, calls_from = np.zeros((len(amounts), strengths)), np.zeros((len(amounts),) * 2)
    for place, bet in enumerate(amounts):
        check()
        moves = probe.replies(flat, np.full((len(flat), 1), bet))[:, 0]
        raised = moves >= 0
        spots = np.searchsorted(amounts, moves[raised]) * strengths + cells[raised]
        counts, stakes = (
            np.bincount(spots, weights, len(amounts) * strengths).reshape(-1, strengths)
            for weights in (None, moves[raised])
        )
        calling, folding = _showdowns(stakes), -bet * counts.sum(axis=1, keepdims=True)
        calls_from[place] = np.where(counts.any(axis=1), (calling < folding).sum(axis=1), strengths / 2)
        called = _showdowns(bet * np.bincount(cells[moves == CALL], minlength=strengths))
        values[place] = ante * (moves == FOLD).sum() + called + np.maximum(calling, folding).sum(axis=0)
    return values.max(axis=0).mean() / len(flat), {"bets": amounts[values.argmax(axis=0)], "calls_from": calls_from}


def best_follow(
    probe: Probe, ante: float, amounts: np.ndarray, hands: np.ndarray, check: Callable[[], None]
) -> tuple[float, Tensors]:
    from scipy.sparse import csr_array

    size, (strengths, each, _) = len(amounts), hands.shape
    counts, stakes, called = np.zeros((size, strengths)), np.zeros((size, strengths)), np.zeros((strengths, size, size))
    raises = np.tile(amounts, (each, 1))
    for cell, alike in enumerate(hands):
        check()
        bets = probe.bets(alike)
        faced = csr_array((np.ones(each), (np.searchsorted(amounts, bets), np.arange(each))), (size, each))
        counts[:, cell], stakes[:, cell] = faced.sum(axis=1), faced @ bets
        called[cell] = faced @ probe.calls(alike, raises)
    total, replies, moves = 0.0, np.zeros((size, strengths)), np.array([CALL, FOLD, *amounts])
    for place in range(size):
        bets, calls = stakes[place] / np.maximum(counts[place], 1), called[:, place].T
        raising = _showdowns(calls * np.maximum(amounts[:, None], bets)) + ((counts[place] - calls) @ bets)[:, None]
        values = np.vstack([_showdowns(stakes[place]), np.full(strengths, -ante * counts[place].sum()), raising])
        total, replies[place] = total + values.max(axis=0).mean(), moves[values.argmax(axis=0)]
    return total / (strengths * each), {"replies": replies}


class BestReply:
    """The pure strategy on a grid that wins the most from one agent."""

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
        self._fineness = FINE if self._opponent.new_policy(self._game) else BLACK_BOX

    def _reply(self, fineness: Fineness, context: TrainContext) -> list[float]:
        """Work out the reply's tables, and give what it expects to win in each seat."""
        ante = self._game.ante
        even = np.linspace(0, 1, fineness.amounts + 1)
        small = np.geomspace(max(ante, 1e-4), 1, fineness.amounts // 5)
        amounts = np.unique(np.clip([ante, *even.round(9), *small.round(9)], ante, 1))

        def side(task: tuple[Callable[..., tuple[float, Tensors]], int]) -> tuple[float, Tensors]:
            best_play, hands_a_strength = task
            with probing(self._game, self._opponent, context.seed, context.check) as probe:
                hands = _even_hands(fineness.strengths, hands_a_strength, context.seed)
                context.add_samples(fineness.strengths * hands_a_strength * len(amounts))
                return best_play(probe, ante, amounts, hands, context.check)

        tasks = [(best_lead, fineness.follows), (best_follow, fineness.leads)]
        (leading, lead_tables), (following, follow_tables) = context.parallel(side, tasks)
        self._tables = {"amounts": amounts} | lead_tables | follow_tables
        return [leading, following]

    def _player(self) -> Agent:
        return GridReply().with_weights(self._game, self._tables)

    def warm_up(self, context: TrainContext) -> None:
        self._reply(Fineness(strengths=1, amounts=1, leads=1, follows=1, deals=0), context)
        alone_against(self._game, self._player(), self._opponent, 0).warm_up()

    def step(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, float]:
        by_seat = {f"seat/{seat}": value for seat, value in enumerate(self._reply(self._fineness, context))}
        return by_seat | {"black_box": self._fineness is BLACK_BOX}

    def evaluate(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, Measurement]:
        won = mean_return(self._game, self._player(), self._opponent, self._fineness.deals, context.seed, context.check)
        return {"exploitability": Measurement.of(won)}

    def weights(self) -> Tensors:
        return self._tables

    def state(self) -> Tensors:
        return {}

    def load(self, state: Tensors) -> None:
        """Its one step depends on nothing before it."""
