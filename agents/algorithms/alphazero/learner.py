"""AlphaZero (Silver et al., 2018). The alpha makes the games, and the apprentice learns and takes over when better."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field
from torch import nn

from ....engine.capabilities import HasFlatTree, HasOutcomes, OutcomeTest
from ....engine.env.batch_env import BatchEnv
from ...learning.context import TrainContext
from ...learning.interface import Device, Tensors, in_parts, part_of
from ...learning.metrics import Measurement
from ...learning.playing import random_games
from ...learning.torch_tools import SHARDS, Optimiser, find_device, load_weights, mean_terms, randomise, weights_of
from .accuracy import commonest_rate, confusions, error_rate, mistakes, predict
from .games import openings, play_match, self_play
from .losses import draw_shards, losses_of
from .metrics import MAX_TEST_POSITIONS, METRICS, TESTED_SIMULATIONS
from .needs import check_memory, largest_lead, suitable_settings
from .networks import evaluate
from .player import MAX_SIMULATIONS, Architecture, Zero
from .samples import Samples, without_most_small_graphs
from .search import Root, Searcher

PROMOTION_SHARE = 0.55
GATE_SIMULATIONS = 4
"""They are few, so that the networks decide the match and not the search."""
WARM_UP_UPDATES = 10
RATE_HALVING_STEPS = 8
_MOST_SEARCHED_STATES = 1000
"""Exact exploitability takes a search at every decision of the game, so only a tiny game has it."""


@dataclass(kw_only=True)
class AlphaZero:
    """A network that learns from the searches of its own self-play."""

    metrics: ClassVar = METRICS
    fixed_settings: ClassVar = ("network", "width", "layers", "test_positions")
    takes: ClassVar = ("start",)

    network: Annotated[Architecture, Field(description="graph for a graph, cnn for a board or a graph, or mlp")] = (
        "graph"
    )
    width: Annotated[int, Field(ge=2, le=1024, description="Numbers for each node, or channels")] = 32
    layers: Annotated[int, Field(ge=1, le=64, description="Rounds of messages, or residual blocks")] = 4
    root: Annotated[Root, Field(description="Self-play's search at the root: gumbel, or puct with Dirichlet noise")] = (
        "gumbel"
    )
    simulations: Annotated[int, Field(ge=1, le=MAX_SIMULATIONS, description="For each move of self-play")] = 24
    games: Annotated[int, Field(ge=16, le=10**6, description="Of self-play in each step")] = 4096
    opening_moves: Annotated[int, Field(ge=0, le=100, description="A game starts with up to so many random moves")] = 0
    buffer: Annotated[int, Field(ge=256, le=10**7, description="How many of the latest positions are kept")] = 100_000
    reuse: Annotated[float, Field(gt=0, le=1000, description="How often a position is trained on, on average")] = 4
    batch: Annotated[int, Field(ge=8, le=65_536, description="Positions in each update")] = 128
    learning_rate: Annotated[
        float, Field(gt=0, le=1, description="Adam's at first; it falls within each step, and over them")
    ] = 0.004
    gate: Annotated[bool, Field(description="Whether the apprentice must beat the alpha to replace it")] = True
    gate_starts: Annotated[int, Field(ge=8, le=10**5, description="Each is played from both sides")] = 512
    overlap: Annotated[bool, Field(description="Self-play, train and match at once, at the price of exact replay")] = (
        False
    )
    test_positions: Annotated[int, Field(ge=1, le=MAX_TEST_POSITIONS, description="For outcome accuracy")] = 200
    test_deals: Annotated[
        int, Field(ge=2, le=10**5, description="Against each bot, in a game with no outcome test")
    ] = 16
    device: Annotated[Device, Field(description="auto uses a GPU where there is one")] = "auto"

    settings_for = staticmethod(suitable_settings)

    def check(self, env: BatchEnv) -> None:
        find_device(self.device)
        positions = self.buffer + self.games * env.game.typical_moves
        check_memory(env.encoding, self.network, self.width, self.layers, self.batch, positions)
        self.agent(env).new_network(env.game)

    def agent(self, env: BatchEnv) -> Zero:
        game = env.game
        return Zero(
            network=self.network,
            width=self.width,
            layers=self.layers,
            return_scale=1.0 if game.win_lose else largest_lead(random_games(game, env.encoding.version)),
            **Zero.fields_for(env.encoding),
        )

    def start(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        self.context = context
        self.simulator = env.simulator
        self.recipe = self.agent(env)
        self.apprentice = self.recipe.new_network(env.game)
        randomise(self.apprentice, rng)
        self.apprentice.to(find_device(self.device))
        self.alpha = copy.deepcopy(self.apprentice)
        self.optimiser = Optimiser(self.apprentice, context)
        self.positions = Samples.none(env.encoding)
        self.best_step = 0
        self.promotions = 0
        self.games_played = 0
        self.fresh_positions = 0
        """This is how many the latest self-play made."""
        self.untrained: dict[str, Measurement] = {}
        self.first_network = self.alpha
        self.adding = threading.Lock()

    @property
    def tests(self) -> tuple[str, ...]:
        """A game's own test of outcomes says more than games against bots do."""
        game = self.simulator.game
        if isinstance(game, HasOutcomes):
            return ()
        is_tiny = isinstance(game, HasFlatTree) and not game.has_chance and game.has_at_most(_MOST_SEARCHED_STATES)
        return ("bots", "exploitability") if is_tiny else ("bots",)

    def warm_up(self, context: TrainContext) -> None:
        rng = np.random.default_rng(0)
        self_play(self._searcher(self.alpha, 2, self.root), self.simulator.deal(16, rng), rng)
        self._outcome_test()

    def step(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, float]:
        playing, training, matching = rng.spawn(3)
        if self.overlap and context.step > 1:
            # Self-play's games reach the apprentice, and a promotion reaches self-play, whenever they happen to be
            # ready. The match is of the last step's apprentice.
            with ThreadPoolExecutor(2) as pool:
                match = pool.submit(self._match, copy.deepcopy(self.apprentice), context.step - 1, matching)
                fit = pool.submit(self._train, training, alone=True)
                self._self_play(playing, add_at_once=True)
                results = fit.result() | match.result()
        else:
            self._self_play(playing, add_at_once=False)
            results = self._train(training, alone=False)
            results |= self._match(self.apprentice, context.step, matching)
        return results | {"promotions": self.promotions, "games": self.games_played}

    def _searcher(self, network: nn.Module, simulations: int, root: Root = "puct") -> Searcher:
        return Searcher(
            self.simulator, partial(evaluate, network), simulations, root, self.recipe.return_scale, self.context.check
        )

    def _self_play(self, rng: np.random.Generator, add_at_once: bool) -> None:
        def play(chunk: tuple[int, np.random.Generator]) -> Samples:
            games, own_rng = chunk
            starts = openings(self.simulator, games, self.opening_moves, own_rng)
            samples = self_play(self._searcher(self.alpha, self.simulations, self.root), starts, own_rng)
            self.context.add_samples(len(samples.value))
            if self.simulator.encoding.node_kinds:
                samples = without_most_small_graphs(samples, own_rng)
            if add_at_once:
                self._add(samples)
            return samples

        count = max(SHARDS, -(-self.games // self._searcher(self.alpha, self.simulations).games_at_once))
        sizes = [len(games) for games in np.array_split(np.arange(self.games), count)]
        chunks = zip(sizes, rng.spawn(count), strict=True)
        fresh = Samples.join(self.context.parallel(play, chunks, name=f"self-play-{self.context.step}"))
        if not add_at_once:
            self._add(fresh)
        self.games_played += self.games
        self.fresh_positions = len(fresh.value)

    def _add(self, samples: Samples) -> None:
        with self.adding:
            self.positions = Samples.join([self.positions, samples]).pick(slice(-self.buffer, None))

    def _train(self, rng: np.random.Generator, alone: bool) -> dict[str, float]:
        if not len(self.positions.value):  # every game so far was over before its first move
            return {}
        updates = max(1, round(self.reuse * self.fresh_positions / self.batch))
        peak_rate = self.learning_rate / (1 + self.context.step / RATE_HALVING_STEPS) ** 0.5
        is_graph = self.simulator.encoding.node_kinds > 0 and self.network != "mlp"
        logged = []
        for update in range(updates):
            rate = peak_rate * min((update + 1) / WARM_UP_UPDATES, 1 - 0.95 * update / updates)
            shards = draw_shards(self.positions, self.batch, is_graph, rng)
            logged.append(self.optimiser.descend(partial(losses_of, self.apprentice), shards, rate, alone))
        return mean_terms(logged)

    def _match(self, challenger: nn.Module, step: int, rng: np.random.Generator) -> dict[str, float]:
        """Each start is played from both sides. A split pair only shows a lopsided start, so it is a draw."""
        if step == self.best_step:
            return {}
        results = {}
        if self.gate and self.best_step:
            starts = openings(self.simulator, self.gate_starts, self.opening_moves, rng)
            players = [self._searcher(network, GATE_SIMULATIONS) for network in (challenger, self.alpha)]
            first, second = self.context.parallel(lambda seats: play_match(seats, starts), [players, players[::-1]])
            leads = first - second
            results["match_share"] = float((leads > 0).sum() / (leads != 0).sum()) if leads.any() else 0.5
        if results.get("match_share", 1) > PROMOTION_SHARE:
            self.alpha = copy.deepcopy(challenger)
            self.best_step = step
            self.promotions += 1
        return results

    def _outcome_test(self) -> OutcomeTest | None:
        game = self.simulator.game
        return game.outcome_test(self.test_positions) if isinstance(game, HasOutcomes) else None

    def evaluate(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, Measurement]:
        """This is for the record only: nothing that is learnt or chosen depends on it."""
        test = self._outcome_test()
        if test is None:
            return {}
        if not self.untrained:
            for simulations, predictions in self._predictions(test, self.first_network).items():
                self.untrained[f"untrained/{simulations}"] = error_rate(test.truths, predictions)
        errors = {}
        context.rows["confusions"] = []
        context.rows["mistakes"] = []
        for simulations, predictions in self._predictions(test, self.apprentice).items():
            errors[f"errors/{simulations}"] = error_rate(test.truths, predictions)
            context.rows["confusions"] += confusions(simulations, test.truths, predictions)
            context.rows["mistakes"] += mistakes(simulations, test.truths, predictions)
        return errors | self.untrained | {"commonest": commonest_rate(test)}

    def _predictions(self, test: OutcomeTest, network: nn.Module) -> dict[int, list[str]]:
        """Predict the test's outcomes with each number of simulations."""
        return {
            simulations: predict(self._searcher(network, simulations), test, self.context.parallel)
            for simulations in TESTED_SIMULATIONS
        }

    def weights(self) -> Tensors:
        return weights_of(self.apprentice)

    def load_weights(self, weights: Tensors) -> None:
        load_weights(self.apprentice, weights)
        load_weights(self.alpha, weights)

    def state(self) -> Tensors:
        counters = [self.best_step, self.promotions, self.games_played, self.fresh_positions]
        return {"counters": np.array(counters)} | in_parts(
            apprentice=self.weights(),
            optimiser=self.optimiser.state(),
            buffer=self.positions._asdict(),
            baseline={name: np.array([figure.value, *(figure.ci95 or ())]) for name, figure in self.untrained.items()},
        )

    def load(self, state: Tensors) -> None:
        self.best_step, self.promotions, self.games_played, self.fresh_positions = state["counters"].tolist()
        load_weights(self.apprentice, part_of(state, "apprentice"))
        load_weights(self.alpha, self.context.weights(self.best_step))
        self.optimiser.load(part_of(state, "optimiser"))
        self.positions = Samples.from_tensors(part_of(state, "buffer"))
        self.untrained = {
            name: Measurement(value=value, ci95=(low, high))
            for name, (value, low, high) in part_of(state, "baseline").items()
        }
