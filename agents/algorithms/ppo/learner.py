"""PPO's loop."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from ....engine.agent import Agent
from ....engine.compiled.rules import CompiledGame
from ....engine.compiled.streams import MAX_SEED
from ....engine.errors import InputError
from ....engine.game import Game
from ....engine.ratings.estimate import Estimate
from ...learning.interface import Bench, Learner, Measurement, Progress, Tensors, in_parts, part_of
from ...learning.torch_tools import SHARDS, Optimiser, load_weights, randomise, weights_of
from ...registry import yardsticks
from .environment import Wave
from .rollouts import Experience, play_out, with_advantages
from .settings import PolicyMethod, Ppo

_WAVE = 1024
_GIVEN_SHARE = 0.5
"""Of games, against the user's opponents where there are any."""


def first_network(method: PolicyMethod, game: Game, seed: int, state: Mapping[str, np.ndarray] | None) -> nn.Module:
    network = method.player(game).build(game, part_of(state, "network") or None, method.device)
    if state is None and (start := method.materials.start):
        load_weights(network, start.weights)
    elif state is None:
        randomise(network, np.random.default_rng([seed, 0]))
    return network


class PpoLearner(Learner):
    def __init__(
        self, method: Ppo, game: Game, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None
    ) -> None:
        assert isinstance(game, CompiledGame)
        self._method, self._game, self._seed, self._bench = method, game, seed, bench
        self._network = first_network(method, game, seed, state)
        self._optimiser = Optimiser(self._network, bench, part_of(state, "optimiser"), decay=0.0)
        self._best, self._scale = (int(state["best"][0]), float(state["scale"][0])) if state else (0, 0.0)
        self._tested = yardsticks(game) | dict(method.materials.against)

    def warm_up(self) -> None:
        for bot in self._tested.values():
            self._match(bot, np.random.default_rng(0), games=2)

    def _earlier(self, step: int) -> nn.Module:
        return self._method.player(self._game).build(self._game, self._bench.weights(step), self._method.device)

    def _wave(self, others: np.ndarray, bots: Sequence[Agent], rng: np.random.Generator) -> tuple[Wave, np.ndarray]:
        """In each game the learner has one seat, in turn, and `others` names who has the rest."""
        players = np.repeat(others[:, None], self._game.seats, axis=1)
        players[np.arange(len(others)), np.arange(len(others)) % self._game.seats] = 0
        policies = [policy for bot in bots if (policy := bot.new_policy(self._game))]
        return Wave(self._game, players, policies, int(rng.integers(MAX_SEED))), players

    def _match(self, opponent: Agent | nn.Module, rng: np.random.Generator, games: int | None = None) -> Estimate:
        games, temperature = games or self._method.test_games, self._method.player(self._game).temperature
        bots, networks = ([], [opponent]) if isinstance(opponent, nn.Module) else ([opponent], [])
        wave, players = self._wave(np.full(games, -1 if bots else 1), bots, rng)
        play_out(wave, players, [self._network, *networks], temperature, rng, self._bench.check)
        return Estimate.of_ratio(wave.returns[players == 0], np.ones(games))

    def _gather(self, earlier: nn.Module | None, rng: np.random.Generator) -> list[Experience]:
        method, bots, gathered = self._method, list(self._method.materials.against.values()), list[Experience]()
        while sum(len(part.choices) for part in gathered) < method.decisions / SHARDS:
            size = min(_WAVE, method.decisions // 8)
            others = (rng.random(size) < method.pool * (earlier is not None)).astype(np.int64)
            if bots:
                others = np.where(rng.random(size) < _GIVEN_SHARE, -1 - rng.integers(len(bots), size=size), others)
            wave, players = self._wave(others, bots, rng)
            plies = play_out(wave, players, [self._network, earlier or self._network], 1.0, rng, self._bench.check)
            if not plies:
                raise InputError(f"{self._game.spec} leaves its players no choice, so there is nothing to learn")
            gathered.append(with_advantages(plies, wave.returns / self._scale, method.trace))
        return gathered

    def _losses(self, gathered: Experience, spread: float, rows: np.ndarray) -> list[Tensor]:
        played = gathered.pick(rows)
        logits, values = self._network(played.decisions)
        choices, before, expected, advantages = (torch.from_numpy(column).to(values.device) for column in played[1:])
        ratios, gains = (logits.gather(1, choices[:, None]).squeeze(1) - before).exp(), advantages / spread
        clipped = ratios.clamp(1 - self._method.clip, 1 + self._method.clip)
        entropy = -(logits.exp() * logits).sum(1).mean()
        value_loss = ((values - expected - advantages) / spread).square().mean()
        loss = 0.5 * value_loss - torch.minimum(ratios * gains, clipped * gains).mean() - self._method.entropy * entropy
        return [loss, value_loss * spread**2, entropy]

    def step(self, number: int) -> Progress:
        method, rng, losses = self._method, np.random.default_rng([self._seed, number]), []
        if not self._scale:  # values are learnt in units of a typical return
            wave, players = self._wave(np.zeros(_WAVE, np.int64), [], rng)
            play_out(wave, players, [self._network], 1.0, rng, self._bench.check)
            self._scale = float(wave.returns.std()) or 1.0
        for done in range(method.rounds):
            earlier = self._earlier(int(rng.integers(1, number))) if number > 1 else None
            shards = self._bench.parallel(partial(self._gather, earlier), rng.spawn(SHARDS))
            played = Experience.join([part for shard in shards for part in shard])
            rate = method.learning_rate / (1 + (number - 1 + done / method.rounds) / 8)
            spread, size = float(played.advantages.std()) + 1e-8, len(played.choices)
            for _ in range(method.epochs):
                for rows in np.array_split(rng.permutation(size), max(1, size // method.batch)):
                    halves = np.array_split(rows, SHARDS)
                    losses.append(self._optimiser.descend(partial(self._losses, played, spread), halves, rate))
        figures = dict(
            zip(("value_loss", "entropy"), (Measurement(value=v) for v in np.mean(losses, axis=0)), strict=True)
        )
        return Progress(
            weights_of(self._network), self._judged(number, rng), self._test(number, rng) | figures, self._best
        )

    def _judged(self, number: int, rng: np.random.Generator) -> Tensors:
        """The newest is the best, unless it loses significantly to the best so far."""
        if not self._best or self._match(self._earlier(self._best), rng).ci95[1] >= 0:
            self._best = number
        state = in_parts(network=weights_of(self._network), optimiser=self._optimiser.moments())
        return state | {"best": np.array([self._best]), "scale": np.array([self._scale])}

    def _test(self, number: int, rng: np.random.Generator) -> dict[str, Measurement]:
        opponents: dict[str, Agent | nn.Module] = {f"bot/{label}": bot for label, bot in self._tested.items()}
        if number > 1:
            opponents["champion/halfway"] = self._earlier(number // 2)
        matches = list(zip(opponents.values(), rng.spawn(len(opponents)), strict=True))
        return dict(
            zip(opponents, self._bench.parallel(lambda pair: Measurement.of(self._match(*pair)), matches), strict=True)
        )
