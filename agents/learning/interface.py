"""What every learner and every trained agent looks like from outside."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Protocol, Self, TypeVar

import numpy as np
from pydantic import PrivateAttr

from ...engine.agent import Agent
from ...engine.errors import InputError
from ...engine.files import TextFile
from ...engine.game import Game
from ...engine.match import Match
from ...engine.ratings.estimate import Estimate, bucket_sizes
from ...engine.specs import Settings
from ..built_in import CompiledAgent
from .metrics import Measurement as Measurement

Tensors = dict[str, np.ndarray]
Device = Literal["auto", "cpu", "cuda"]
_Item = TypeVar("_Item")
_Done = TypeVar("_Done")


@dataclass(frozen=True)
class Progress:
    """What one step of learning leaves."""

    weights: Tensors
    """Kept for ever."""
    state: Tensors
    """All else that the next step needs. Only the last two are kept."""
    figures: dict[str, Measurement]
    best: int
    """The best step so far, by the learner's validation measure."""
    rows: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """For the result tables."""
    finished: bool = False


class Bench(Protocol):
    """What a learner is lent."""

    def parallel(self, work: Callable[[_Item], _Done], items: Sequence[_Item], name: str | None = None) -> list[_Done]:
        """The results, in order. With a name, each piece is a task of its own in the record."""

    def check(self) -> None:
        """Raises if the job is stopping. Call it between short pieces of work."""

    def weights(self, step: int) -> Tensors:
        """An earlier step's."""


def check_device(device: Device) -> None:
    if device == "cuda":
        from .torch_tools import find_device

        find_device(device)


def alone_against(game: Game, agent: Agent, opponent: Agent, seed: int) -> Match:
    return Match(game, [agent, *[opponent] * (game.seats - 1)], seed, kept_deals=0)


def first_slots_return(match: Match, deals: int, bench: Bench) -> Measurement:
    played = match.play(0, deals, lambda _: bench.check())
    return Measurement.of(
        Estimate.of_ratio(np.array(played.totals[0]), bucket_sizes(0, deals) * match.game.seats), True
    )


def part_of(tensors: Mapping[str, np.ndarray] | None, name: str) -> Tensors:
    """The inverse of `in_parts`, for one part."""
    return {key.partition("/")[2]: value for key, value in (tensors or {}).items() if key.startswith(f"{name}/")}


def in_parts(**parts: Mapping[str, np.ndarray]) -> Tensors:
    return {f"{part}/{name}": tensor for part, named in parts.items() for name, tensor in named.items()}


class Learner(ABC):
    @abstractmethod
    def step(self, number: int) -> Progress:
        """Steps count from 1. The result depends only on the seed, the number and the steps before."""

    @abstractmethod
    def warm_up(self) -> None:
        """Compile what a step needs."""


class TrainedAgent(Settings, CompiledAgent):
    """An agent that plays from weights. Its fields say how, and `@name(key=value)` can change those not fixed."""

    fixed_keys: ClassVar[tuple[str, ...]] = ()
    _weights: Tensors = PrivateAttr()

    @classmethod
    @abstractmethod
    def encoding_version(cls, game: Game) -> int:
        """Weights only fit the version that they were trained with."""

    @abstractmethod
    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        """The tensors that it plays from, or an InputError if they do not fit the game."""

    def with_weights(self, game: Game, weights: Tensors) -> Self:
        agent = self.model_copy()
        agent._weights = self.fitted(game, weights)
        return agent

    @property
    def shape(self) -> dict[str, Any]:
        return self.model_dump(include=set(self.fixed_keys))

    @property
    def weights(self) -> Tensors:
        return self._weights

    @property
    def identity(self) -> str:
        digest = hashlib.sha256(b"".join(tensor.tobytes() for _, tensor in sorted(self._weights.items())))
        return f"{self.spec}#{digest.hexdigest()[:16]}"


@dataclass(frozen=True)
class Materials:
    """What a user gives a learner beside its settings."""

    against: Mapping[str, Agent] = field(default_factory=dict)
    """By label."""
    start: TrainedAgent | None = None
    histories: TextFile | None = None


class Method(Settings, ABC):
    """A way of learning. Its fields are its settings."""

    fixed_keys: ClassVar[tuple[str, ...]] = ()
    """The settings that cannot change when training is continued."""
    takes: ClassVar[tuple[str, ...]] = ()
    """Which of the materials it can use."""
    _materials: Materials = PrivateAttr(Materials())

    def given(self, materials: Materials) -> Self:
        if unused := [name for name, value in vars(materials).items() if value and name not in self.takes]:
            raise InputError(f"{self.name} takes no --{unused[0]}")
        method = self.model_copy()
        method._materials = materials
        return method

    @property
    def materials(self) -> Materials:
        return self._materials

    @abstractmethod
    def player(self, game: Game) -> TrainedAgent:
        """What plays from the learner's weights."""

    @abstractmethod
    def check(self, game: Game) -> None:
        """Raise InputError if it cannot learn this game."""

    @abstractmethod
    def learner(self, game: Game, seed: int, bench: Bench, state: Mapping[str, np.ndarray] | None) -> Learner:
        """A new learner, or one that goes on from a step's state."""
