"""What a scheme is given for one epoch, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from ....engine.agent import Agent
from ....engine.capabilities import HasTrainingTables
from ....engine.compiled.streams import MAX_SEED
from ....engine.game import Game
from ...learning.interface import Tensors
from .arena import Arena
from .breeding import Hall, Networks, Nursery

TRAINING_BOTS = ("check_call", "random", "all_in")
"""Networks train against those of these bots that a game has. The scheme `original` seats only the first two."""


@dataclass(frozen=True)
class Epoch:
    """All that a scheme works with in one epoch."""

    number: int
    game: Game
    arena: Arena
    hall: Hall
    nursery: Nursery
    bots: dict[str, Agent]
    rng: np.random.Generator

    def seated_bots(self, names: tuple[str, ...]) -> list[Agent]:
        """Return those of the named bots that the game has."""
        return [self.bots[name] for name in names if name in self.bots]

    def seed(self) -> int:
        """Draw a seed for fresh deals."""
        return int(self.rng.integers(MAX_SEED))

    @cached_property
    def _variants(self) -> Sequence[tuple[Game, float]]:
        return _variants_of(self.game)

    @property
    def own_table(self) -> Game:
        """Return the variant of the game on which titles are decided, as `own_table_of` does."""
        return self._variants[0][0]

    def training_games(self, count: int) -> list[Game]:
        """Draw a variant of the game for each of `count` tables."""
        games, shares = zip(*self._variants, strict=True)
        return [games[choice] for choice in self.rng.choice(len(games), count, p=shares)]


def _variants_of(game: Game) -> Sequence[tuple[Game, float]]:
    """List the variants of a game that networks train on, with their shares. The first is most like the game."""
    return game.training_tables() if isinstance(game, HasTrainingTables) else [(game, 1.0)]


def own_table_of(game: Game) -> Game:
    """Return the variant that is most like the game itself. In hold'em it has single hands, and all-in equity."""
    return _variants_of(game)[0][0]


class Outcome(NamedTuple):
    """What an epoch leaves."""

    champion: np.ndarray
    inductees: Networks
    """These enter the hall."""
    rows: dict[str, list[dict[str, Any]]]
    """These are added to the result tables, by table."""


class Scheme(Protocol):
    """A way to get from one epoch's champion to the next."""

    def step(self, epoch: Epoch) -> Outcome: ...

    def state(self) -> Tensors: ...

    def load(self, state: Tensors) -> None: ...


def hall_row(member: Networks, place: int, score: float, games: int) -> dict[str, Any]:
    """Describe one inductee as a row of the table `hall`."""
    return {
        "network": int(member.ids[0]),
        "family": int(member.families[0]),
        "parents": sorted(set(member.parents[0].tolist()) - {0}),
        "place": place,
        "score": float(score),
        "games": int(games),
    }
