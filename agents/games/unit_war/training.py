"""Training the network agents.

Folding makes a hand's return a step function of the outputs, so it has no useful gradient. Each hand is therefore
played twice, with the outputs nudged one way and the other. That is an evolution strategy on shared hands in the
two or three outputs, and backpropagation carries its estimate on to the weights.
"""

from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar, cast

import numpy as np
from pydantic import Field
from scipy.special import expit, logit

from ....engine.agent import Agent
from ....engine.betting import CALL, FOLD
from ....engine.compiled.streams import MAX_SEED
from ....engine.env.batch_env import BatchEnv
from ....engine.games.unit_war.game import UnitWar
from ...learning.context import TrainContext
from ...learning.interface import Tensors, in_parts, part_of
from ...learning.metrics import Measurement
from ...learning.playing import alone_against
from .fixed import Broccoli, Carrot, Daikon, Eggplant, Ilama
from .networks import MAX_HIDDEN, SIDES, VARIANTS, NetworkPair
from .probe import HAND_COLUMNS, STRENGTH, Probe, probing
from .side_network import SideNetwork

_BLACK_BOX_SHARE = 64
"""A user's bot is slow, so it gets one hand for this many of a compiled agent's."""
_LEAST_BLACK_BOX_HANDS = 32
_VALIDATION_DEALS = 200_000
_OWN_DRAWS = 2
_DRAWS = _OWN_DRAWS + HAND_COLUMNS
"""A hand takes so many uniform draws: our strength and noise, and then the opponent's hand for its probe."""
_SPREAD_DECAY = 0.6
_RATE_DECAY = 0.5
"""The nudges and the learning rate fall with these powers of the time."""
_LEAST_AMOUNT = 1e-4
_MAX_LOGIT = 7.0
_STRAY_PULL = 0.02
"""An output is pulled back so hard if it falls below half of the ante or of _LEAST_AMOUNT, or passes _MAX_LOGIT."""


class TrainingHands:
    """A batch of hands against one opponent, from one seat, which can be played with any outputs of our network."""

    def __init__(self, side: str, opponent: Probe, ante: float, draws: np.ndarray) -> None:
        """`side` is "leader" or "follower", and `draws` has a row of _DRAWS uniform numbers for each hand."""
        self._opponent = opponent
        self._ante = ante
        self._least_logit = float(logit(max(ante, _LEAST_AMOUNT) / 2))
        strength, noise, self._their_hands = np.hsplit(draws, [1, _OWN_DRAWS])
        self._showdown = np.sign(strength - self._their_hands[:, STRENGTH, None])
        self._their_bets: np.ndarray | None = None
        if side == "leader":
            self.inputs = np.hstack([strength, noise])
        else:
            self._their_bets = opponent.bets(self._their_hands)[:, None]
            self.inputs = np.hstack([strength, self._their_bets, noise])

    def returns(self, numbers: np.ndarray) -> np.ndarray:
        """Play each hand several times, with numbers[hand, try, output], and return what it wins by hand and try."""
        amounts = np.maximum(self._ante, numbers[:, :, 0])
        if self._their_bets is None:
            return self._leaders_returns(amounts, call_limits=numbers[:, :, 1])
        return self._followers_returns(amounts, self._their_bets)

    def _leaders_returns(self, bets: np.ndarray, call_limits: np.ndarray) -> np.ndarray:
        replies = self._opponent.replies(self._their_hands, bets)
        after_raise = np.where(replies <= call_limits, replies * self._showdown, -bets)
        unless_folded = np.where(replies == CALL, bets * self._showdown, after_raise)
        return np.where(replies == FOLD, self._ante, unless_folded)

    def _followers_returns(self, amounts: np.ndarray, their_bets: np.ndarray) -> np.ndarray:
        is_showdown = self._opponent.calls(self._their_hands, amounts) | (amounts == their_bets)
        unless_folded = np.where(is_showdown, amounts * self._showdown, their_bets)
        return np.where(amounts < their_bets, -self._ante, unless_folded)

    def slopes(self, logits: np.ndarray, spread: float, rng: np.random.Generator) -> np.ndarray:
        """Estimate how each hand's return changes with logits[hand, output], from a nudge either way."""
        nudges = rng.standard_normal(logits.shape, np.float32)
        tries = np.stack([logits + spread * nudges, logits - spread * nudges], axis=1)
        returns = self.returns(expit(tries))
        slopes = nudges * (returns[:, :1] - returns[:, 1:]) / (2 * spread)
        # Far beyond the amounts that differ, nudges change nothing, and an output would be stuck for good.
        strayed = logits - logits.clip(self._least_logit, _MAX_LOGIT)
        return np.asarray(slopes - _STRAY_PULL * strayed, np.float32)


@dataclass(kw_only=True)
class TrainPair:
    """The base of the network agents' learners. Each trains the variant of its name."""

    name: ClassVar[str]
    fixed_settings: ClassVar = ("hidden",)
    tests: ClassVar = ()
    uses_encoding: ClassVar = False

    hidden: Annotated[int, Field(ge=1, le=MAX_HIDDEN, description="The number of units in each hidden layer")] = 16
    cycles: Annotated[int, Field(ge=1, le=10**6, description="How often both networks are updated in a step")] = 500
    hands: Annotated[
        int, Field(ge=64, le=10**6, description="How many hands an update plays, and how many score each opponent")
    ] = 2048
    learning_rate: Annotated[
        float, Field(gt=0, le=1, description="Adam's learning rate at first; it falls over the steps")
    ] = 0.03
    spread: Annotated[
        float, Field(gt=0, le=10, description="The size of the random nudges to the outputs' logits at first; it falls")
    ] = 1.5
    test_deals: Annotated[
        int, Field(ge=2, le=10**8, description="How many deals test it against each opponent after a step")
    ] = 200_000

    def agent(self, env: BatchEnv) -> NetworkPair:
        return VARIANTS[self.name].pair(self.hidden)

    def start(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        self._game = cast(UnitWar, env.game)
        self._context = context
        self._pair = self.agent(env)
        fixed: dict[str, Agent] = {bot.name: bot() for bot in (Broccoli, Carrot, Daikon, Eggplant, Ilama)}
        self._opponents = context.opponents or fixed
        self.load_weights(self._pair.fresh_weights(rng))
        self.best_step = 0

    def weights(self) -> Tensors:
        return {side: network.weights() for side, network in self._networks.items()}

    def load_weights(self, weights: Tensors) -> None:
        self._networks = {side: SideNetwork(self._pair, side, {"weights": weights[side]}) for side in SIDES}

    def state(self) -> Tensors:
        sides = {side: network.tensors() for side, network in self._networks.items()}
        return in_parts(**sides) | {"best": np.array([self.best_step])}

    def load(self, state: Tensors) -> None:
        self._networks = {side: SideNetwork(self._pair, side, part_of(state, side)) for side in SIDES}
        self.best_step = int(state["best"][0])

    def _newest(self) -> Agent:
        return self._pair.with_weights(self._game, self.weights())

    def _affordable(self, opponent: Agent, count: int) -> int:
        """Return how many hands to play against an opponent, where a compiled one would get `count`."""
        if opponent.new_policy(self._game):
            return count
        return max(min(count, _LEAST_BLACK_BOX_HANDS), count // _BLACK_BOX_SHARE)

    def warm_up(self, context: TrainContext) -> None:
        for opponent in (*self._opponents.values(), Carrot()):
            alone_against(self._game, self._newest(), opponent, 0).warm_up()
        with probing(self._game, Carrot(), 0) as probe:
            probe.bets(np.zeros((1, HAND_COLUMNS)))

    def step(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        """Run the cycles. This becomes the best step unless the best so far does better against its worst opponent."""
        probe_seed, validation_seed = rng.integers(MAX_SEED, size=2).tolist()
        with ExitStack() as stack:
            hands = {}
            for opponent in self._opponents.values():
                probe = stack.enter_context(probing(self._game, opponent, probe_seed, context.check))
                hands[probe] = self._affordable(opponent, self.hands)
            self._train(context.step, hands, rng)

        def worst_result(agent: Agent) -> float:
            return min(figure.value for figure in self._test(agent, validation_seed, _VALIDATION_DEALS).values())

        if not self.best_step or worst_result(self._newest()) >= worst_result(context.checkpoint(self.best_step)):
            self.best_step = context.step

    def evaluate(self, env: BatchEnv, rng: np.random.Generator) -> dict[str, Measurement]:
        return self._test(self._newest(), int(rng.integers(MAX_SEED)), self.test_deals)

    def _train(self, step: int, hands: Mapping[Probe, int], rng: np.random.Generator) -> None:
        """Run one step's cycles. `hands` has the number of hands to play against each opponent."""
        turns = [[side] for side in SIDES] if VARIANTS[self.name].in_turn else [list(SIDES)]
        for cycle in range(self.cycles):
            self._context.check()
            steps_done = step - 1 + cycle / self.cycles
            cooling = 1 + steps_done / 2
            spread = self.spread / cooling**_SPREAD_DECAY
            rate = self.learning_rate / cooling**_RATE_DECAY
            for turn in turns:
                opponent = self._worst_opponent(hands, rng)
                for side in turn:
                    batch = TrainingHands(side, opponent, self._game.ante, rng.random((hands[opponent], _DRAWS)))
                    slopes_at = partial(batch.slopes, spread=spread, rng=rng)
                    self._networks[side].improve(batch.inputs, slopes_at, rate)
                    self._context.add_samples(2 * hands[opponent])  # each hand is played twice

    def _worst_opponent(self, hands: Mapping[Probe, int], rng: np.random.Generator) -> Probe:
        """Find the opponent that the networks win least from, with the same hands against each."""
        if len(hands) == 1:
            return next(iter(hands))
        draws = rng.random((self.hands, _DRAWS))
        bets = self._networks["leader"].outputs(draws[:, :_OWN_DRAWS])  # these are the same against everyone

        def winnings(opponent: Probe) -> float:
            count = hands[opponent]
            leading = TrainingHands("leader", opponent, self._game.ante, draws[:count])
            following = TrainingHands("follower", opponent, self._game.ante, draws[:count])
            replies = self._networks["follower"].outputs(following.inputs)
            return float(leading.returns(bets[:count, None]).mean() + following.returns(replies[:, None]).mean())

        return min(hands, key=winnings)

    def _test(self, agent: Agent, seed: int, deals: int) -> dict[str, Measurement]:
        """Measure what an agent wins from each opponent, on the same deals."""

        def test(opponent: Agent) -> Measurement:
            rng = np.random.default_rng(seed)
            return Measurement.of(self._context.mean_return(agent, opponent, self._affordable(opponent, deals), rng))

        figures = self._context.parallel(test, self._opponents.values())
        return {f"bot/{label}": figure for label, figure in zip(self._opponents, figures, strict=True)}


def _learner_of(name: str) -> type[TrainPair]:
    """Make the learner of a variant, which differs from the others only in its name and its row of VARIANTS."""
    description = f"Trains a pair of {VARIANTS[name].description}, against whichever opponent it does worst against."
    return type(name.capitalize(), (TrainPair,), {"name": name, "__doc__": description, "__module__": __name__})


Artichoke, Fig, Grape, Habanero = map(_learner_of, VARIANTS)
