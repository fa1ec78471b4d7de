"""Training the network agents.

Folding makes a hand's return a step function of the outputs, so it has no useful gradient. Each hand is therefore
played twice, with the outputs nudged one way and the other. That is an evolution strategy on shared hands in the
two or three outputs, and backpropagation carries its estimate on to the weights.
"""

from collections.abc import Mapping
from contextlib import ExitStack
from functools import partial

import numpy as np
from pydantic import Field
from scipy.special import expit, logit

from ....engine.agent import Agent
from ....engine.betting import CALL, FOLD
from ....engine.compiled.streams import MAX_SEED
from ....engine.errors import InputError
from ....engine.game import Game
from ....engine.games.unit_war.game import UnitWar
from ...learning.interface import (
    Bench,
    Learner,
    Measurement,
    Method,
    Progress,
    Tensors,
    alone_against,
    first_slots_return,
    in_parts,
    part_of,
)
from .fixed import Broccoli, Carrot, Daikon, Eggplant, Ilama
from .networks import MAX_HIDDEN, SIDES, VARIANTS, NetworkPair, named
from .probe import STRENGTH, Probe, probing

_BLACK_BOX_SHARE = 64  # a user's bot gets one hand for this many of a compiled agent's
_VALIDATION_DEALS = 200_000
_DRAWS = 5  # for each hand: our strength and noise, and the opponent's three
_SPREAD_DECAY = 0.6
_RATE_DECAY = 0.5
_MAX_LOGIT = 7.0
_STRAY_PULL = 0.02


class Deal:
    """Hands against one opponent, from one seat."""

    def __init__(self, side: str, opponent: Probe, ante: float, draws: np.ndarray) -> None:
        self._side, self._opponent, self._ante, self._theirs = side, opponent, ante, draws[:, 2:]
        self._least_logit = float(logit(max(ante, 1e-4) / 2))
        strength, noise = draws[:, :1], draws[:, 1:2]
        self._showdown = np.sign(strength - self._theirs[:, STRENGTH, None])
        self._bets = None if side == "leader" else opponent.bets(self._theirs)[:, None]
        self.inputs = np.hstack([strength, noise] if self._bets is None else [strength, self._bets, noise])

    def returns(self, numbers: np.ndarray) -> np.ndarray:
        """By hand and try, for numbers[hand, try, output]."""
        amounts = np.maximum(self._ante, numbers[:, :, 0])
        if self._bets is None:
            replies = self._opponent.replies(self._theirs, amounts)
            raised = np.where(replies <= numbers[:, :, 1], replies * self._showdown, -amounts)
            return np.where(replies == FOLD, self._ante, np.where(replies == CALL, amounts * self._showdown, raised))
        called = self._opponent.calls(self._theirs, amounts) | (amounts == self._bets)
        return np.where(amounts < self._bets, -self._ante, np.where(called, amounts * self._showdown, self._bets))

    def slopes(self, logits: np.ndarray, spread: float, rng: np.random.Generator) -> np.ndarray:
        """Estimate how each hand's return changes with logits[hand, output], from a nudge either way."""
        nudges = rng.standard_normal(logits.shape, np.float32)
        tries = np.stack([logits + spread * nudges, logits - spread * nudges], axis=1)
        returns = self.returns(expit(tries))
        slopes = nudges * (returns[:, :1] - returns[:, 1:]) / (2 * spread)
        # Far beyond the amounts that differ, nudges change nothing, and an output would be stuck for good.
        strayed = logits - logits.clip(self._least_logit, _MAX_LOGIT)
        return np.asarray(slopes - _STRAY_PULL * strayed, np.float32)


class TrainPair(Method):
    """Trains the variant of its name. Each cycle steps against the opponent that the agent does worst against."""

    fixed_keys = ("hidden",)
    takes = ("against", "start")

    hidden: int = Field(16, ge=1, le=MAX_HIDDEN, description="Units in each hidden layer")
    cycles: int = Field(500, ge=1, le=10**6, description="In each step")
    hands: int = Field(2048, ge=64, le=10**6, description="For each update, and for each opponent's score")
    learning_rate: float = Field(0.03, gt=0, le=1, description="Adam's at first; it falls over the steps")
    spread: float = Field(1.5, gt=0, le=10, description="Of the nudges to the logits at first; it falls too")
    test_deals: int = Field(200_000, ge=2, le=10**8, description="For each point of each learning curve")

    def player(self, game: Game) -> NetworkPair:
        return VARIANTS[self.name].pair(self.hidden)

    def check(self, game: Game) -> None:
        if not isinstance(game, UnitWar):
            raise InputError(f"{self.name} plays unit_war, not {game.name}")

    def learner(self, game: Game, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None) -> Learner:
        assert isinstance(game, UnitWar)
        return PairLearner(self, game, seed, bench, state)


TrainArtichoke = named(TrainPair, "artichoke", prefix="Train")
TrainFig = named(TrainPair, "fig", prefix="Train")
TrainGrape = named(TrainPair, "grape", prefix="Train")
TrainHabanero = named(TrainPair, "habanero", prefix="Train")


class PairLearner(Learner):
    def __init__(
        self, method: TrainPair, game: UnitWar, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None
    ) -> None:
        from .side_network import SideNetwork

        self._method = method
        self._game = game
        self._seed = seed
        self._bench = bench
        fixed: dict[str, Agent] = {bot.name: bot() for bot in (Broccoli, Carrot, Daikon, Eggplant, Ilama)}
        self._opponents = method.materials.against or fixed
        shape = method.player(game)
        start = method.materials.start
        fresh = start.weights if start else shape.fresh_weights(np.random.default_rng([seed, 0]))
        self._networks = {s: SideNetwork(shape, s, part_of(state, s) or {"weights": fresh[s]}) for s in SIDES}
        self._best = int(state["best"][0]) if state else 0

    def _player(self, weights: Tensors) -> Agent:
        return self._method.player(self._game).with_weights(self._game, weights)

    def _weights(self) -> Tensors:
        return {side: network.weights() for side, network in self._networks.items()}

    def _share(self, opponent: Agent, count: int) -> int:
        return count if opponent.new_policy(self._game) else max(min(count, 32), count // _BLACK_BOX_SHARE)

    def warm_up(self) -> None:
        for opponent in (*self._opponents.values(), Carrot()):
            alone_against(self._game, self._player(self._weights()), opponent, 0).warm_up()
        with probing(self._game, Carrot(), 0) as probe:
            probe.bets(np.zeros((1, 3)))

    def step(self, number: int) -> Progress:
        rng = np.random.default_rng([self._seed, number])
        test_seed, validation_seed = rng.integers(MAX_SEED, size=2).tolist()
        with ExitStack() as stack:
            probes = {
                stack.enter_context(probing(self._game, opponent, test_seed ^ 1, self._bench.check)): opponent
                for opponent in self._opponents.values()
            }
            self._train(number, {probe: self._share(o, self._method.hands) for probe, o in probes.items()}, rng)
        weights = self._weights()

        def worst(candidate: Tensors) -> float:
            return min(f.value for f in self._test(candidate, validation_seed, _VALIDATION_DEALS).values())

        if not self._best or worst(weights) >= worst(self._bench.weights(self._best)):
            self._best = number
        state = in_parts(**{side: network.tensors() for side, network in self._networks.items()})
        figures = self._test(weights, test_seed, self._method.test_deals)
        return Progress(weights, state | {"best": np.array([self._best])}, figures, self._best)

    def _train(self, number: int, hands: Mapping[Probe, int], rng: np.random.Generator) -> None:
        method = self._method
        turns = [[side] for side in SIDES] if VARIANTS[method.name].in_turn else [list(SIDES)]
        for cycle in range(method.cycles):
            self._bench.check()
            cooling = 1 + (number - 1 + cycle / method.cycles) / 2
            spread = method.spread / cooling**_SPREAD_DECAY
            rate = method.learning_rate / cooling**_RATE_DECAY
            for turn in turns:
                opponent = self._worst_opponent(hands, rng)
                for side in turn:
                    deal = Deal(side, opponent, self._game.ante, rng.random((hands[opponent], _DRAWS)))
                    slopes_at = partial(deal.slopes, spread=spread, rng=rng)
                    self._networks[side].improve(deal.inputs, slopes_at, rate)

    def _worst_opponent(self, hands: Mapping[Probe, int], rng: np.random.Generator) -> Probe:
        """Find the opponent that the networks win least from, with the same hands against each."""
        if len(hands) == 1:
            return next(iter(hands))
        draws = rng.random((self._method.hands, _DRAWS))
        bets = self._networks["leader"].outputs(draws[:, :2])  # a leader's inputs are the same against everyone

        def winnings(opponent: Probe) -> float:
            count = hands[opponent]
            leading = Deal("leader", opponent, self._game.ante, draws[:count])
            following = Deal("follower", opponent, self._game.ante, draws[:count])
            replies = self._networks["follower"].outputs(following.inputs)
            return float(leading.returns(bets[:count, None]).mean() + following.returns(replies[:, None]).mean())

        return min(hands, key=winnings)

    def _test(self, weights: Tensors, seed: int, deals: int) -> dict[str, Measurement]:
        def test(opponent: Agent) -> Measurement:
            match = alone_against(self._game, self._player(weights), opponent, seed)
            return first_slots_return(match, self._share(opponent, deals), self._bench)

        figures = self._bench.parallel(test, list(self._opponents.values()))
        return {f"bot/{label}": figure for label, figure in zip(self._opponents, figures, strict=True)}
