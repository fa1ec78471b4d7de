"""The environment: many games that are stepped together."""

import copy
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..agent import Agent, Player
from ..compiled.rules import CompiledGame
from ..errors import InputError
from ..game import Game
from ..referee import SitsApart
from .backend import Backend, Lineup, Setup
from .compiled_backend import CompiledBackend
from .encoding import Batch, Encoding
from .plain_backend import PlainBackend
from .simulator import Simulator, action_array, require_legal, simulator_for

MAX_OBSERVED_NUMBERS = 2**28
"""A batch may hold this many numbers, which is a gigabyte."""
MAX_PROCESSES = 128
"""A bot from a file has a process for each seat of each game, and an environment starts at most so many."""


@dataclass(frozen=True, eq=False)
class _PlayerObject(Agent):
    """This makes an agent of any object with a method `act`. Each seat gets a copy of the object."""

    player: Player

    @property
    def identity(self) -> str:
        return type(self.player).__name__

    def new_player(self, game: Game) -> Player:
        return copy.deepcopy(self.player)


def _as_agent(player: Any) -> Agent | None:
    if player is None or isinstance(player, Agent):
        return player
    if isinstance(player, type) or not callable(getattr(player, "act", None)):
        way_out = "give None, an object with a method act, or an agent from sparring.agents.make_agent"
        raise InputError(f"{player!r} cannot take a seat: {way_out}")
    return _PlayerObject(player)


def read_lineups(players: Sequence[Any] | None, seats: int) -> list[Lineup]:
    """Take a caller's `players`, which is one line-up or a list of them."""
    if players is None:
        return [[None] * seats]
    lineups = players if len(players) and isinstance(players[0], list | tuple) else [players]
    if any(not isinstance(lineup, list | tuple) or len(lineup) != seats for lineup in lineups):
        raise InputError(f"players must list each of the {seats} seats, with None for those that you play")
    return [[_as_agent(player) for player in lineup] for lineup in lineups]


def largest_size(lineups: Sequence[Lineup], wanted: int) -> int:
    """Count how many of the wanted games can be played at once without too many processes."""
    kinds = {type(agent) for lineup in lineups for agent in lineup}
    apart = {kind for kind in kinds if issubclass(kind, SitsApart)}
    if not apart:
        return wanted
    each = (sum(type(agent) in apart for agent in lineup) for lineup in itertools.cycle(lineups))
    totals = itertools.accumulate(itertools.islice(each, wanted))
    return sum(1 for _ in itertools.takewhile(lambda total: total <= MAX_PROCESSES, totals))


class BatchEnv:
    """An environment steps many games of one kind together. docs/environment.md describes it for users."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self.game = setup.game
        self.size = setup.size
        self.seats = setup.game.seats
        self.samples = 0
        """This counts the actions that it has been given."""
        self._legal: np.ndarray | None = None

    @cached_property
    def backend(self) -> Backend:
        """The back end is made on first use, since a solver has an environment too, and may need no encoding."""
        self._check_size()
        agents = self._setup.agents
        is_compiled = self.is_compiled and all(agent.new_policy(self.game) for agent in agents)
        kind = CompiledBackend if is_compiled and not self._setup.exact_history else PlainBackend
        return kind(self._setup)

    def _check_size(self) -> None:
        if not isinstance(self.size, int | np.integer) or self.size < 1:
            raise InputError(f"an environment's size must be a whole number from 1, not {self.size!r}")
        most = MAX_OBSERVED_NUMBERS // (self.observation_size + self.action_count)
        if self.size > most:
            raise InputError(f"the size can be at most {most:,} in {self.game.spec}, not {self.size:,}")
        most = largest_size(self._setup.lineups, self.size)
        if self.size > most:
            raise InputError(
                f"a bot from a file needs a process for each game, so the size can be at most {most}, not"
                f" {self.size:,}; or give the bot as an object, which then plays in this process"
            )

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is cached, which another process finds for itself."""
        return {name: value for name, value in vars(self).items() if name not in ("encoding", "simulator")}

    @cached_property
    def encoding(self) -> Encoding:
        return self._setup.encoding

    @cached_property
    def simulator(self) -> Simulator:
        return simulator_for(self.game, self._setup.version)

    @property
    def is_compiled(self) -> bool:
        """Whether the game's rules are compiled code. Those in plain Python are about a hundred times slower."""
        return isinstance(self.game, CompiledGame)

    @property
    def observation_size(self) -> int:
        return self.encoding.size

    @property
    def action_count(self) -> int:
        return len(self.encoding.actions)

    @property
    def features(self) -> dict[str, tuple[int, ...]]:
        """The shape of each named part of an observation, in order."""
        return dict(self.encoding.features)

    @property
    def actions(self) -> Sequence[str]:
        """The name of each action, by its number."""
        return self.encoding.actions

    def split(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        """Cut one observation, or a batch of them, into its named features."""
        return self.encoding.split(observation)

    def reset(self, deals: Any = None) -> Batch:
        """Start new games, by default on fresh deals. Games that are given the same deal get the same cards."""
        if deals is None:
            first = 0 if self._legal is None else int(self.backend.deals.max()) + 1
            deals = first + np.arange(self.size)
        deals = np.asarray(deals)
        if deals.shape != (self.size,) or deals.dtype.kind not in "iu" or deals.min() < 0:
            raise InputError(f"deals must be {self.size:,} whole numbers from zero, one for each game")
        return self._shown(self.backend.start(deals.astype(np.int64)))

    def step(self, actions: Any) -> Batch:
        """Play an action in each game. If any is not legal, IllegalActionError is raised and nothing changes."""
        if self._legal is None:
            raise InputError("call reset() before step(); a learner gets a new environment for each of its steps")
        actions = action_array(actions, self.size)
        require_legal(self._legal, actions, self._is_over)
        self.samples += self.size - int(np.count_nonzero(self._is_over))
        return self._shown(self.backend.step(actions))

    def _shown(self, batch: Batch) -> Batch:
        """Note what the next actions must be checked against. The batch itself is the caller's, who may change it."""
        self._legal = batch.legal.copy()
        self._is_over = batch.seat < 0
        return batch

    def states(self) -> np.ndarray:
        """Copy each game's state, for the simulator."""
        if self._legal is None:
            raise InputError("call reset() before states()")
        return self.backend.states()

    def close(self) -> None:
        """End the processes of any seated bots."""
        if self._legal is not None:
            self.backend.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
