"""Any game as a PettingZoo environment."""

import secrets
from typing import Any, ClassVar

import numpy as np

from ..compiled.streams import MAX_SEED
from ..errors import IllegalActionError, needs_extra, unknown
from ..game import Game
from ..games.registry import make_game
from .backend import MAX_EMPTY_GAMES, Setup
from .batch_env import BatchEnv, read_lineups
from .encoding import Batch
from .plain_backend import PlainBackend

with needs_extra("pettingzoo", "PettingZoo"):
    from gymnasium import spaces
    from pettingzoo import AECEnv

RENDER_MODES = ["ansi", "human"]


class PettingZooEnv(AECEnv):  # type: ignore[misc]
    """This is PettingZoo's AEC interface over a batch of one game, whose seats take turns."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": "sparring_v0",
        "render_modes": RENDER_MODES,
        "is_parallelizable": False,
    }

    def __init__(self, game: Game, render_mode: str | None, encoding_version: int) -> None:
        super().__init__()
        self.render_mode = render_mode
        self.possible_agents = [f"player_{seat}" for seat in range(game.seats)]
        self._game = game
        self._version = encoding_version
        self._open(secrets.randbelow(MAX_SEED))
        self._size = self._env.encoding.situation_size
        self.observation_spaces = {agent: self._new_observation_space() for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(self._env.action_count) for agent in self.possible_agents}

    def _open(self, seed: int) -> None:
        lineups = read_lineups(None, self._game.seats)
        self._setup = Setup(
            self._game, 1, int(seed), lineups, version=self._version, auto_reset=False, exact_history=True
        )
        self._env = BatchEnv(self._setup)

    def _new_observation_space(self) -> Any:
        observation = spaces.Box(-np.inf, np.inf, (self._size,), np.float32)
        return spaces.Dict(observation=observation, action_mask=spaces.Box(0, 1, (self._env.action_count,), np.int8))

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        if seed is not None:
            self._open(seed)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._seen = dict.fromkeys(self.agents, np.zeros(self._size, np.float32))
        self._take(self._game_with_a_move())

    def _game_with_a_move(self) -> Batch:
        for _ in range(MAX_EMPTY_GAMES):
            batch = self._env.reset()
            if not batch.done[0]:
                return batch
        raise self._setup.nothing_to_decide()

    def _take(self, batch: Batch) -> None:
        self._legal = batch.legal[0]
        if batch.done[0]:
            self.rewards = dict(zip(self.agents, batch.returns[0].tolist(), strict=True))
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()
        else:
            self.agent_selection = self.possible_agents[batch.seat[0]]
            self._seen[self.agent_selection] = batch.observation[0, : self._size]
        if self.render_mode == "human":
            self.render()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        """Between its turns, an agent is shown what it saw at its last one."""
        mask = self._legal & (agent == self.agent_selection)
        return {"observation": self._seen[agent].copy(), "action_mask": mask.astype(np.int8)}

    def step(self, action: int | None) -> None:
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
        elif action is None:
            raise IllegalActionError(f"None is not legal here; choose from {np.flatnonzero(self._legal).tolist()}")
        else:
            self._take(self._env.step([int(action)]))

    def render(self) -> str | None:
        """Describe what the selected agent sees. In the mode `human` that is printed instead."""
        backend = self._env.backend
        assert isinstance(backend, PlainBackend)
        text = str(backend.games[0].view(self.possible_agents.index(self.agent_selection)))
        if self.render_mode != "human":
            return text
        print(text)
        return None

    def close(self) -> None:
        self._env.close()


def pettingzoo_env(spec: str, render_mode: str | None = "ansi", encoding_version: int = 1) -> Any:
    """Make an AEC environment whose observations have an `action_mask`. Rewards are the returns, at the end."""
    if render_mode is not None and render_mode not in RENDER_MODES:
        raise unknown("render mode", str(render_mode), RENDER_MODES)
    return PettingZooEnv(make_game(spec), render_mode, encoding_version)
