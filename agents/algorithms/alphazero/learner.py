"""AlphaZero (Silver et al., 2018).

It keeps two networks. The *alpha* plays the games of self-play. The *apprentice* learns from them, and becomes the
alpha after each step, or with `gate` only when it has won a match against it.
"""

import copy
import math
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field
from torch import nn

from ....engine.capabilities import HasFlatTree, HasOutcomes, HasSizes, OutcomeTest
from ....engine.env.batch_env import BatchEnv
from ....engine.env.simulator import Simulator, simulator_for
from ...learning.context import TrainContext
from ...learning.interface import Device, Tensors, in_parts, part_of
from ...learning.metrics import Measurement
from ...learning.playing import random_games
from ...learning.torch_tools import SHARDS, Optimiser, find_device, load_weights, mean_terms, randomise, weights_of
from .accuracy import commonest_rate, confusions, error_rate, mistakes, predict, smaller_tests
from .games import openings, play_match, self_play
from .losses import draw_pool, draw_shards, losses_of
from .metrics import MAX_TEST_POSITIONS, METRICS, TESTED_SIMULATIONS, by_size
from .muon import Muon
from .needs import check_memory, check_teaching, largest_lead, positions_a_game, suitable_settings
from .networks import evaluate
from .player import MAX_PRIOR_TEMPERATURE, MAX_SIMULATIONS, MIN_PRIOR_TEMPERATURE, Architecture, Zero
from .proofs import add_entries, new_memory
from .samples import Samples, without_most_small_graphs
from .search import Root, Searcher

PROMOTION_SHARE = 0.55
"""With `gate`, the apprentice must win more than this share of the match's decided pairs."""
GATE_SIMULATIONS = 4
"""The match has this few simulations, so that the networks decide it and not the search."""
WARM_UP_UPDATES = 10
RATE_FALL_IN_A_STEP = 0.95
"""In each step the learning rate rises to its peak over WARM_UP_UPDATES, and then falls by this share of it."""
RATE_SLOWING_STEPS = 8
"""The peak is `learning_rate` divided by the square root of 1 + step / this."""
_WARM_UP_GAMES = 16
_MOST_SEARCHED_STATES = 1000
"""Exact exploitability takes a search at every decision of the game, so only a tiny game has it."""


@dataclass(kw_only=True)
class AlphaZero:
    """A network that learns from the searches of its own self-play."""

    metrics: ClassVar = METRICS
    fixed_settings: ClassVar = ("network", "width", "layers", "optimiser", "test_positions")
    takes: ClassVar = ("start",)

    network: Annotated[
        Architecture,
        Field(
            description="The kind of network: census or graph for a graph, cnn for a board or a graph, mlp for anything"
        ),
    ] = "graph"
    width: Annotated[
        int,
        Field(
            ge=2,
            le=1024,
            description="Features of each node, or channels of a cnn; an mlp has four times as many units",
        ),
    ] = 32
    layers: Annotated[
        int, Field(ge=1, le=64, description="Rounds of messages in a graph network, or residual blocks in the others")
    ] = 4
    root: Annotated[
        Root,
        Field(description="How self-play searches at the root: puct with noise, or gumbel for small budgets"),
    ] = "gumbel"
    simulations: Annotated[
        int,
        Field(
            ge=1,
            le=MAX_SIMULATIONS,
            description="Simulations for each move of self-play; a search ends early once its root is proved",
        ),
    ] = 24
    games: Annotated[int, Field(ge=16, le=10**6, description="Games of self-play in each step")] = 4096
    opening_moves: Annotated[
        int, Field(ge=0, le=100, description="The most random moves that a game of self-play starts with")
    ] = 0
    curriculum: Annotated[
        int,
        Field(
            ge=0,
            le=10**4,
            description="How many first steps play smaller positions, which grow evenly towards the game's size",
        ),
    ] = 0
    learn_proofs: Annotated[
        bool, Field(description="Whether it also trains on every position that a search proves on its way")
    ] = False
    proof_memory: Annotated[
        int,
        Field(
            ge=0,
            le=10**9,
            description="Places for the proofs that self-play remembers between searches, 8 bytes each; 0 turns it off",
        ),
    ] = 0
    prior_temperature: Annotated[
        float,
        Field(
            ge=MIN_PRIOR_TEMPERATURE,
            le=MAX_PRIOR_TEMPERATURE,
            description="The saved agent divides the policy's logits by this; above 1 it tries more moves",
        ),
    ] = 1.0
    buffer: Annotated[
        int, Field(ge=256, le=10**7, description="How many of the latest positions are kept to train on")
    ] = 100_000
    reuse: Annotated[float, Field(gt=0, le=1000, description="How often each position is trained on, on average")] = 4
    lost_weight: Annotated[
        int,
        Field(ge=1, le=16, description="How many times as often a lost position is drawn for training as a won one"),
    ] = 1
    optimiser: Annotated[
        Literal["adamw", "muon"],
        Field(description="The optimiser: adamw for all weights, or muon for the hidden layers and AdamW for the rest"),
    ] = "adamw"
    batch: Annotated[int, Field(ge=8, le=65_536, description="Positions in each update")] = 128
    learning_rate: Annotated[
        float,
        Field(
            gt=0, le=1, description="The learning rate at first; it falls within each step, and slowly over the steps"
        ),
    ] = 0.004
    gate: Annotated[
        bool, Field(description="Whether the network in training must win a match before it takes over self-play")
    ] = True
    gate_starts: Annotated[
        int,
        Field(ge=8, le=10**5, description="Starting positions in the gate's match, each played from both sides"),
    ] = 512
    overlap: Annotated[
        bool,
        Field(description="Whether self-play, training and the match run at once; runs then no longer replay exactly"),
    ] = False
    test_positions: Annotated[
        int,
        Field(
            ge=1,
            le=MAX_TEST_POSITIONS,
            description="Positions whose outcomes each checkpoint predicts, in a game that has such a test",
        ),
    ] = 200
    test_deals: Annotated[
        int,
        Field(
            ge=2,
            le=10**5,
            description="Deals against each bot in the test of a checkpoint, in a game without an outcome test",
        ),
    ] = 16
    device: Annotated[
        Device,
        Field(description="Where to train: cpu, cuda, or auto for a GPU if there is one"),
    ] = "auto"

    settings_for = staticmethod(suitable_settings)

    def check(self, env: BatchEnv) -> None:
        find_device(self.device)
        check_teaching(env, curriculum=self.curriculum, learn_proofs=self.learn_proofs, proof_memory=self.proof_memory)
        positions = self.buffer + self.games * positions_a_game(env.game, self.simulations, self.learn_proofs)
        check_memory(
            env.encoding,
            network=self.network,
            width=self.width,
            layers=self.layers,
            batch=self.batch,
            positions=positions,
            proofs=self.proof_memory,
        )
        self.agent(env).new_network(env.game)  # which refuses a kind of network that does not fit the game

    def agent(self, env: BatchEnv) -> Zero:
        game = env.game
        return Zero(
            network=self.network,
            width=self.width,
            layers=self.layers,
            return_scale=1.0 if game.win_lose else largest_lead(random_games(game, env.encoding.version)),
            prior_temperature=self.prior_temperature,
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
        optimiser_class = Muon if self.optimiser == "muon" else Optimiser
        self.descent = optimiser_class(self.apprentice, context)
        self.proofs = new_memory(self.proof_memory)
        self.positions = Samples.none(env.encoding)
        self.best_step = 0
        """This is the step whose apprentice is now the alpha, or zero before the first."""
        self.promotions = 0
        self.games_played = 0
        self.fresh_positions = 0
        """This is how many positions the latest self-play made."""
        self.untrained: dict[str, Measurement] = {}
        """These are the outcome test's results for `first_network`, which every checkpoint shows beside its own."""
        self.first_network = self.alpha
        self.adding = threading.Lock()

    @property
    def tests(self) -> tuple[str, ...]:
        """Name the standard tests to run. A game with an outcome test needs none, since that says more."""
        game = self.simulator.game
        if isinstance(game, HasOutcomes):
            return ()
        is_tiny = isinstance(game, HasFlatTree) and not game.has_chance and game.has_at_most(_MOST_SEARCHED_STATES)
        return ("bots", "exploitability") if is_tiny else ("bots",)

    def warm_up(self, context: TrainContext) -> None:
        rng = np.random.default_rng(0)
        searcher = self._searcher(self.alpha, simulations=2, root=self.root)
        searcher = replace(searcher, memory=new_memory(min(1, self.proof_memory)))
        self_play(searcher, self.simulator.deal(_WARM_UP_GAMES, rng), rng)
        add_entries(searcher.memory, new_memory(0))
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
            self.simulator,
            partial(evaluate, network),
            simulations,
            root=root,
            return_scale=self.recipe.return_scale,
            check=self.context.check,
        )

    def _as_saved(self, network: nn.Module, simulations: int) -> Searcher:
        """Return a search like the saved agent's, which has the prior temperature. Self-play has noise instead."""
        return replace(self._searcher(network, simulations), prior_temperature=self.prior_temperature)

    def _self_play(self, rng: np.random.Generator, add_at_once: bool) -> None:
        """Let the alpha play a step's games. With `add_at_once`, each chunk joins the buffer as soon as it ends."""
        dealer = self._dealer()

        def play(chunk: tuple[int, np.random.Generator]) -> tuple[Samples, np.ndarray]:
            """Play one chunk, and return its positions and its new proofs.

            Each chunk adds to its own copy of the proofs, so that the number of workers changes nothing.
            """
            games, own_rng = chunk
            starts = openings(dealer, games, self.opening_moves, own_rng)
            searcher = replace(self._searcher(self.alpha, self.simulations, self.root), memory=self.proofs.copy())
            samples = self_play(searcher, starts, own_rng, with_proved=self.learn_proofs)
            self.context.add_samples(len(samples.value))
            if self.simulator.encoding.node_kinds:
                samples = without_most_small_graphs(samples, own_rng)
            if add_at_once:
                self._add(samples)
            return samples, searcher.memory[searcher.memory != self.proofs]

        games_at_once = self._searcher(self.alpha, self.simulations).games_at_once
        count = max(SHARDS, math.ceil(self.games / games_at_once))
        sizes = [len(games) for games in np.array_split(np.arange(self.games), count)]
        chunks = zip(sizes, rng.spawn(count), strict=True)
        played = self.context.parallel(play, chunks, name=f"self-play-{self.context.step}")
        for _, new_proofs in played:
            add_entries(self.proofs, new_proofs)
        fresh = Samples.join([samples for samples, _ in played])
        if not add_at_once:
            self._add(fresh)
        self.games_played += self.games
        self.fresh_positions = len(fresh.value)

    def _dealer(self) -> Simulator:
        """Return what deals this step's games. A curriculum of 4 steps plays 2, 3, 4 and 5 sixths of the full size."""
        game = self.simulator.game
        if self.context.step > self.curriculum or not isinstance(game, HasSizes):
            return self.simulator
        size = round(game.size * (self.context.step + 1) / (self.curriculum + 2))
        return simulator_for(game.smaller(size), self.simulator.encoding.version)

    def _add(self, samples: Samples) -> None:
        """Add positions to the buffer, and drop the oldest that no longer fit."""
        with self.adding:
            self.positions = Samples.join([self.positions, samples]).pick(slice(-self.buffer, None))

    def _train(self, rng: np.random.Generator, alone: bool) -> dict[str, float]:
        """Update the apprentice on the buffer, in this thread only if `alone`, and return the mean losses."""
        if not len(self.positions.value):  # every game so far was over before its first move
            return {}
        updates = max(1, round(self.reuse * self.fresh_positions / self.batch))
        peak_rate = self.learning_rate / (1 + self.context.step / RATE_SLOWING_STEPS) ** 0.5
        is_graph = self.simulator.encoding.node_kinds > 0 and self.network != "mlp"
        logged = []
        positions = None
        for update in range(updates):
            if positions is not self.positions:  # with overlap, self-play adds to them meanwhile
                positions = self.positions
                pool = draw_pool(positions, self.lost_weight)
            rate = peak_rate * min((update + 1) / WARM_UP_UPDATES, 1 - RATE_FALL_IN_A_STEP * update / updates)
            shards = draw_shards(positions, pool, self.batch, is_graph, rng)
            logged.append(self.descent.descend(partial(losses_of, self.apprentice), shards, rate, alone))
        return mean_terms(logged)

    def _match(self, challenger: nn.Module, step: int, rng: np.random.Generator) -> dict[str, float]:
        """Promote the apprentice of `step` to alpha, unless it has to win a match for that and does not.

        Each start is played from both sides. A pair with one win each only shows a lopsided start, so it is not
        counted.
        """
        if step == self.best_step:
            return {}
        results = {}
        if self.gate and self.best_step:
            starts = openings(self.simulator, self.gate_starts, self.opening_moves, rng)
            players = [self._as_saved(network, GATE_SIMULATIONS) for network in (challenger, self.alpha)]
            first, second = self.context.parallel(lambda seats: play_match(seats, starts), [players, players[::-1]])
            leads = first - second
            decided = leads[leads != 0]
            results["match_share"] = float(np.mean(decided > 0)) if len(decided) else 0.5
        if results.get("match_share", 1) > PROMOTION_SHARE:
            self.alpha = copy.deepcopy(challenger)
            self.best_step = step
            self.promotions += 1
        return results

    def _outcome_test(self) -> OutcomeTest | None:
        game = self.simulator.game
        return game.outcome_test(self.test_positions) if isinstance(game, HasOutcomes) else None

    def evaluate(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> dict[str, Measurement]:
        """Take the outcome test, where the game has one. Nothing that is learnt or chosen depends on it."""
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
        return errors | self.untrained | {"commonest": commonest_rate(test)} | self._errors_by_size(errors)

    def _errors_by_size(self, own_errors: dict[str, Measurement]) -> dict[str, Measurement]:
        """Test the apprentice on smaller positions too, and list its errors at the game's own size with those."""
        game = self.simulator.game
        tests = smaller_tests(game, self.test_positions)
        if not tests or not isinstance(game, HasSizes):
            return {}
        errors = {}
        for simulations in TESTED_SIMULATIONS:
            searcher = self._as_saved(self.apprentice, simulations)
            for size, test in tests.items():
                predictions = predict(searcher, test, self.context.parallel)
                errors[f"{by_size(simulations)}/{size}"] = error_rate(test.truths, predictions)
            errors[f"{by_size(simulations)}/{game.size}"] = own_errors[f"errors/{simulations}"]
        return errors

    def _predictions(self, test: OutcomeTest, network: nn.Module) -> dict[int, list[str]]:
        """Predict the test's outcomes with each number of simulations."""
        return {
            simulations: predict(self._as_saved(network, simulations), test, self.context.parallel)
            for simulations in TESTED_SIMULATIONS
        }

    def weights(self) -> Tensors:
        return weights_of(self.apprentice)

    def load_weights(self, weights: Tensors) -> None:
        load_weights(self.apprentice, weights)
        load_weights(self.alpha, weights)

    def state(self) -> Tensors:
        counters = [self.best_step, self.promotions, self.games_played, self.fresh_positions]
        baseline = {name: np.array([figure.value, *(figure.ci95 or ())]) for name, figure in self.untrained.items()}
        parts = in_parts(
            apprentice=self.weights(),
            optimiser=self.descent.state(),
            buffer=self.positions._asdict(),
            baseline=baseline,
        )
        return {"counters": np.array(counters), "proofs": self.proofs[self.proofs != 0]} | parts

    def load(self, state: Tensors) -> None:
        self.best_step, self.promotions, self.games_played, self.fresh_positions = state["counters"].tolist()
        load_weights(self.apprentice, part_of(state, "apprentice"))
        load_weights(self.alpha, self.context.weights(self.best_step))
        self.descent.load(part_of(state, "optimiser"))
        self.positions = Samples.from_tensors(part_of(state, "buffer"))
        if "proofs" in state:  # the first release had none
            add_entries(self.proofs, state["proofs"])
        self.untrained = {
            name: Measurement(value=value, ci95=(low, high))
            for name, (value, low, high) in part_of(state, "baseline").items()
        }
