"""The settings of PPO and of imitation."""

from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from pydantic import Field

from ....engine.errors import InputError
from ....engine.game import Game
from ...learning.interface import Bench, Device, Learner, Method, check_device
from ...learning.memory import require_memory
from .environment import Decisions, options_of
from .lessons import lessons_from
from .player import Architecture, PolicyAgent

# These are measured from the peak memory of a step on a CPU, for each decision.
_COPIES = 2.2
_BYTES_A_TRUNK_UNIT = 18
_BYTES_AN_OPTION_UNIT = 4
_BYTES_OF_RECALL = 45_000
_USUAL_OPTIONS = 8


class PolicyMethod(Method):
    fixed_keys = ("network", "width")

    network: Architecture = Field("mlp", description="mlp; or lstm or transformer, which also read the moves so far")
    width: int = Field(128, ge=4, le=1024, description="Of the trunk")
    device: Device = Field("auto", description="auto uses a GPU where there is one")

    def player(self, game: Game) -> PolicyAgent:
        return PolicyAgent(network=self.network, width=self.width, temperature=float(options_of(game).mixes))

    def check(self, game: Game) -> None:
        options_of(game)
        check_device(self.device)

    def _check_memory(self, game: Game, decisions: int, batch: int) -> None:
        """Refuse to hold this many decisions and update on batches of this size, if that cannot fit."""
        encoding = options_of(game)
        held = _COPIES * sum(column.nbytes for column in Decisions.empty(encoding, 1))
        activations = self.width * (_BYTES_A_TRUNK_UNIT + _BYTES_AN_OPTION_UNIT * min(encoding.most, _USUAL_OPTIONS))
        if self.network != "mlp":
            activations += _BYTES_OF_RECALL
        needs = {
            "Use fewer decisions.": held * decisions,
            "Use a smaller batch or a smaller width.": activations * min(batch, decisions),
        }
        require_memory(sum(needs.values()), f"{self.spec} needs", max(needs, key=needs.__getitem__))


class Ppo(PolicyMethod):
    """Proximal policy optimisation, by self-play and against its own earlier checkpoints."""

    name: ClassVar[str] = "ppo"
    takes = ("against", "start")

    rounds: int = Field(10, ge=1, le=10**4, description="Of playing and updating, in each step")
    decisions: int = Field(32_768, ge=64, le=10**7, description="At least so many are played in each round")
    epochs: int = Field(2, ge=1, le=100, description="Passes over a round's decisions")
    batch: int = Field(2048, ge=8, le=10**6, description="Decisions in each update")
    learning_rate: float = Field(0.002, gt=0, le=1, description="Adam's at first; it falls over the steps")
    clip: float = Field(0.2, gt=0, le=1, description="How far a probability may move, as a share")
    entropy: float = Field(0.02, ge=0, le=10, description="The bonus for keeping options open")
    trace: float = Field(0.8, ge=0, le=1, description="The lambda of generalised advantages")
    pool: float = Field(0.25, ge=0, le=1, description="The share of games against an earlier checkpoint")
    test_games: int = Field(4096, ge=2, le=10**6, description="For each point of each learning curve")

    def check(self, game: Game) -> None:
        super().check(game)
        self._check_memory(game, self.decisions, self.batch)
        for label, opponent in self.materials.against.items():
            if not opponent.new_policy(game):
                raise InputError(f"ppo plays in compiled code, so it cannot train against {label}")

    def learner(self, game: Game, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None) -> Learner:
        from .learner import PpoLearner

        return PpoLearner(self, game, seed, bench, state)


class Imitation(PolicyMethod):
    """Learns to predict the moves of recorded games. A step is one pass over them."""

    name: ClassVar[str] = "imitation"
    takes = ("histories", "start")

    batch: int = Field(128, ge=8, le=10**6, description="Decisions in each update")
    learning_rate: float = Field(0.003, gt=0, le=1, description="Adam's at first; it falls over the steps")

    def check(self, game: Game) -> None:
        super().check(game)
        lessons = lessons_from(game, self.materials.histories)
        self._check_memory(game, len(lessons.choices), self.batch)

    def learner(self, game: Game, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None) -> Learner:
        from .imitation import Imitator

        return Imitator(self, game, seed, bench, state)
