"""Agents that play from the weights of a checkpoint."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from pydantic import PrivateAttr

from ...engine.agent import Player
from ...engine.compiled.policy import Policy
from ...engine.env.compiled_encoding import CompiledEncoding
from ...engine.env.encoding import Batch, Encoding, encoding_of
from ...engine.env.simulator import simulator_for
from ...engine.errors import InputError
from ...engine.game import Action, Game
from ...engine.specs import Settings
from ..built_in import CompiledAgent
from .interface import Tensors, bytes_of

if TYPE_CHECKING:
    from torch import nn

BatchPolicy = Callable[[Batch, Callable[[], np.ndarray]], np.ndarray]
"""A batch policy takes a batch and returns each action's probability, as [row, action].

Its second argument makes the states behind the batch. Only an agent that searches calls it.
"""


_IDENTITY_DIGITS = 16
_ENCODED_MOVE_SECONDS = 100e-6


class TrainedAgent(Settings, CompiledAgent):
    """An agent that plays from the weights of a checkpoint, which it gets through `with_weights`.

    Its fields say how it plays, and `@name(key=value)` can change those that are not fixed.
    """

    fixed_keys: ClassVar[tuple[str, ...]] = ()
    """Training has fixed these fields, since the weights depend on them."""
    encoding_version: int = 1
    _weights: Tensors = PrivateAttr()
    _weights_digest: str | None = PrivateAttr(None)

    @abstractmethod
    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        """Return the tensors that it plays from, or raise InputError if they do not fit the game."""

    def with_weights(self, game: Game, weights: Tensors) -> Self:
        """Return a copy of this agent that plays from these weights."""
        agent = self.model_copy()
        agent._weights = self.fitted(game, weights)
        agent._weights_digest = None
        return agent

    @classmethod
    def all_fixed_keys(cls) -> set[str]:
        return {*cls.fixed_keys, "encoding_version", "digest"}

    @property
    def shape(self) -> dict[str, Any]:
        """Return the fields that training has fixed. Agents of one kind and shape can take each other's weights."""
        return self.model_dump(include=self.all_fixed_keys())

    @property
    def fixed_settings(self) -> dict[str, Any]:
        """Return the settings that a learner inherits if it starts from this agent, and has them too."""
        return self.shape

    @property
    def weights(self) -> Tensors:
        return self._weights

    @property
    def identity(self) -> str:
        if self._weights_digest is None:  # it is kept, since hashing a large solve takes a second
            digest = hashlib.sha256()
            for _, tensor in sorted(self._weights.items()):
                digest.update(bytes_of(tensor))
            self._weights_digest = digest.hexdigest()
        return f"{self.spec}#{self._weights_digest[:_IDENTITY_DIGITS]}"

    @property
    def reads_history(self) -> bool:
        return False

    def torch_module(self, game: Game) -> "nn.Module":
        """Build the agent's network in torch, with a copy of its weights."""
        raise InputError(f"a {self.name} has no torch module")

    def torch_inputs(self, game: Game, batch: Batch) -> tuple[np.ndarray, ...]:
        """Return the arguments with which that network is called for a batch."""
        return batch.observation, batch.legal, batch.seat


def draw_action(chances: dict[Action, float], rng: np.random.Generator) -> Action:
    """Draw one action by the probabilities that a player has stated."""
    return list(chances)[rng.choice(len(chances), p=list(chances.values()))]


@dataclass(frozen=True)
class EncodedPlayer:
    """A player that answers one view at a time, by asking a batch policy about a batch of one."""

    game: Game
    agent: "EncodedAgent"
    encoding: Encoding
    policy: BatchPolicy

    def __reduce__(self) -> tuple[Callable[[Game], Player], tuple[Game]]:
        """Copy it by making a new player, which is exact because it remembers nothing between moves."""
        return self.agent.new_player, (self.game,)

    def action_probabilities(self, view: Any) -> dict[Action, float]:
        state = self.encoding.state_for(self.game, view)
        batch = self.encoding.batch_of([state], self.game.seats)

        def states() -> np.ndarray:
            return simulator_for(self.game, self.encoding.version).from_states([state])

        chances = self.policy(batch, states)[0]
        legal = np.flatnonzero(batch.legal[0]).tolist()
        return {self.encoding.action_for(state, number): float(chances[number]) for number in legal}

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        return draw_action(self.action_probabilities(view), rng)


class EncodedAgent(TrainedAgent):
    """An agent that sees the game through its encoding, and so can play many games at once."""

    digest: str = ""
    """This is a hash of the encoding, in a game whose parameters or file could change the features."""

    @staticmethod
    def fields_for(encoding: Encoding) -> dict[str, Any]:
        """Return the fields that tie an agent to an encoding."""
        digest = "" if isinstance(encoding, CompiledEncoding) else encoding.digest
        return {"encoding_version": encoding.version, "digest": digest}

    def encoding(self, game: Game) -> Encoding:
        """Return the encoding that the agent was trained on, or raise InputError if the game's has changed."""
        encoding = encoding_of(game, self.encoding_version, self.reads_history)
        if self.digest and self.digest != encoding.digest:
            raise InputError(f"{game.spec} has other features or actions than the game that it was trained on")
        return encoding

    @abstractmethod
    def batch_policy(self, game: Game) -> BatchPolicy:
        """Return the agent's policy for batches. Its probabilities are float64, and add up to one in each row."""

    def new_policy(self, game: Game) -> Policy | None:
        return None

    def new_player(self, game: Game) -> Player:
        return EncodedPlayer(game, self, self.encoding(game), self.batch_policy(game))

    def move_cost(self, game: Game) -> float:
        return _ENCODED_MOVE_SECONDS
