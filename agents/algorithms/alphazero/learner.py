"""AlphaZero's loop. The alpha makes the games, the apprentice learns from them, and takes over when it is better."""

import copy
import threading
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from torch import nn

from ....engine.capabilities import HasOutcomes
from ....engine.compiled.rules import CompiledGame
from ....engine.game import Game
from ...learning.interface import Bench, Learner, Measurement, Progress, Tensors, in_parts, part_of
from ...learning.torch_tools import SHARDS, load_weights, randomise, weights_of
from .accuracy import commonest_rate, confusions, error_rate, starters_win
from .apprentice import Apprentice
from .games import Samples, fresh_games, games_at_once, play_out, self_play
from .metrics import TESTED_SIMULATIONS
from .player import searcher_for
from .search import Root, Searcher
from .settings import AlphaZero

PROMOTION_SHARE = 0.55
GATE_SIMULATIONS = 4  # few, so that the networks decide the match and not the search
_COUNTERS = ("best", "promotions", "games", "fresh")  # the last: how many positions the latest self-play made


class ZeroLearner(Learner):
    def __init__(
        self, settings: AlphaZero, game: Game, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None
    ) -> None:
        assert isinstance(game, CompiledGame)
        self._settings, self._game, self._seed, self._bench = settings, game, seed, bench
        network = settings.player(game).build(game, part_of(state, "apprentice") or None, settings.device)
        if state is None and (start := settings.materials.start):
            load_weights(network, start.weights)
        elif state is None:
            randomise(network, np.random.default_rng([seed, 0]))
        self._apprentice = Apprentice(network, bench, part_of(state, "optimiser"))
        self._counts = dict(zip(_COUNTERS, state["counters"].tolist() if state else [0] * len(_COUNTERS), strict=True))
        alpha = bench.weights(self._counts["best"]) if state else weights_of(network)
        self._alpha = settings.player(game).build(game, alpha, settings.device)
        self._buffer = Samples.from_tensors(part_of(state, "buffer")) if state else None
        self._baselines = {
            name: Measurement(value=v[0], ci95=(v[1], v[2])) for name, v in part_of(state, "baseline").items()
        }
        self._adding = threading.Lock()

    def warm_up(self) -> None:
        rng = np.random.default_rng(0)
        self_play(self._searcher(self._alpha, 2, self._settings.root), 16, rng)
        if isinstance(self._game, HasOutcomes):
            self._game.outcome_test(self._settings.test_positions)

    def _searcher(self, network: nn.Module, simulations: int, root: Root = "puct") -> Searcher:
        return searcher_for(self._game, network, simulations, root, self._bench.check)

    def step(self, number: int) -> Progress:
        self._baselines = self._baselines or self._test(self._alpha, "untrained")[0]
        playing, training, matching = np.random.default_rng([self._seed, number]).spawn(3)
        if self._settings.overlap and number > 1:
            # Self-play's games reach the apprentice, and a promotion reaches self-play, whenever they happen to be
            # ready. The match is of the last step's apprentice.
            with ThreadPoolExecutor(2) as pool:
                match = pool.submit(self._match, copy.deepcopy(self._apprentice.network), number - 1, matching)
                fit = pool.submit(self._train, number, training, alone=True)
                self._self_play(number, playing, add_at_once=True)
                results = fit.result() | match.result()
        else:
            self._self_play(number, playing, add_at_once=False)
            results = self._train(number, training, alone=False) | self._match(
                self._apprentice.network, number, matching
            )
        results |= {name: self._counts[name] for name in ("promotions", "games")}
        tested, rows = self._test(self._apprentice.network, "errors")
        return Progress(
            weights=weights_of(self._apprentice.network),
            state=self._state(),
            figures=tested | self._baselines | {name: Measurement(value=value) for name, value in results.items()},
            best=self._counts["best"],
            rows={"confusions": rows},
        )

    def _self_play(self, number: int, rng: np.random.Generator, add_at_once: bool) -> None:
        settings = self._settings
        count = max(SHARDS, -(-settings.games // games_at_once(settings.simulations)))
        sizes = [len(games) for games in np.array_split(np.arange(settings.games), count)]

        def play(chunk: tuple[int, np.random.Generator]) -> Samples:
            samples = self_play(self._searcher(self._alpha, settings.simulations, settings.root), *chunk)
            if add_at_once:
                self._add(samples)
            return samples

        chunks = list(zip(sizes, rng.spawn(len(sizes)), strict=True))
        fresh = Samples.join(self._bench.parallel(play, chunks, name=f"self-play-{number}"))
        if not add_at_once:
            self._add(fresh)
        self._counts["games"] += settings.games
        self._counts["fresh"] = len(fresh.value)

    def _add(self, samples: Samples) -> None:
        with self._adding:
            joined = Samples.join([self._buffer, samples] if self._buffer else [samples])
            self._buffer = joined.pick(slice(-self._settings.buffer, None))

    def _train(self, number: int, rng: np.random.Generator, alone: bool) -> dict[str, float]:
        settings, losses = self._settings, []
        updates = max(1, round(settings.reuse * self._counts["fresh"] / settings.batch))
        for update in range(updates):
            assert self._buffer
            rate = (
                settings.learning_rate / (1 + number / 8) ** 0.5 * min((update + 1) / 10, 1 - 0.95 * update / updates)
            )
            losses.append(self._apprentice.update(self._buffer, settings.batch, rate, rng, alone))
        return dict(zip(("policy_loss", "value_loss"), np.mean(losses, axis=0).tolist(), strict=True))

    def _match(self, challenger: nn.Module, step: int, rng: np.random.Generator) -> dict[str, float]:
        """Each start is played from both sides. A split pair only shows a lopsided start, so it is a draw."""
        if step == self._counts["best"]:
            return {}
        results = {}
        if self._settings.gate and self._counts["best"]:
            starts = fresh_games(self._game, self._settings.gate_starts, rng)
            players = [self._searcher(network, GATE_SIMULATIONS) for network in (challenger, self._alpha)]
            first, second = self._bench.parallel(lambda seats: play_out(seats, starts), [players, players[::-1]])
            pairs = first[:, 0] + second[:, 1]
            results["match_share"] = float((pairs > 0).sum() / (pairs != 0).sum()) if pairs.any() else 0.5
        if results.get("match_share", 1) > PROMOTION_SHARE:
            self._alpha = copy.deepcopy(challenger)
            self._counts["best"] = step
            self._counts["promotions"] += 1
        return results

    def _test(self, network: nn.Module, prefix: str) -> tuple[dict[str, Measurement], list[dict[str, Any]]]:
        """For the record only: nothing that is learnt or chosen depends on it."""
        game = self._game
        if not isinstance(game, HasOutcomes) or not (test := game.outcome_test(self._settings.test_positions)):
            return {}, []
        halves = [starts for starts in np.array_split(test.starts, 2) if len(starts)]
        figures, rows = {}, []
        for simulations in TESTED_SIMULATIONS:
            parts = self._bench.parallel(partial(starters_win, self._searcher(network, simulations)), halves)
            predictions = [test.name(*wins) for part in parts for wins in part]
            figures[f"{prefix}/{simulations}"] = error_rate(test.truths, predictions)
            rows += confusions(simulations, test.truths, predictions)
        return figures | {"commonest": commonest_rate(test)}, rows

    def _state(self) -> Tensors:
        assert self._buffer
        parts = {
            "apprentice": weights_of(self._apprentice.network),
            "optimiser": self._apprentice.optimiser.moments(),
            "buffer": self._buffer._asdict(),
            "baseline": {name: np.array([f.value, *(f.ci95 or ())]) for name, f in self._baselines.items()},
        }
        return in_parts(**parts) | {"counters": np.array(list(self._counts.values()))}
