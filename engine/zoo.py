"""Sparring's games as PettingZoo environments."""

from typing import Any, ClassVar

import numpy as np

from .capabilities import SuppliesOptions, SuppliesTokens
from .compiled.options import OPTION
from .compiled.rules import CompiledGame, CompiledState
from .compiled.tokens import ILLEGAL
from .errors import IllegalActionError, InputError, needs_extra
from .games.registry import make_game

with needs_extra("pettingzoo", "PettingZoo"):
    from gymnasium import spaces
    from pettingzoo import AECEnv


def _decision(game: CompiledGame, state: CompiledState) -> tuple[np.ndarray, dict[int, float], int]:
    """The mover's observation, the move for each legal action, and how many actions the game has."""
    if isinstance(game, SuppliesOptions):
        encoding = game.options
        inputs, options = np.zeros(encoding.inputs, np.float32), np.zeros(encoding.most, OPTION)
        count = encoding.encode(
            state.record, encoding.memo, inputs, np.zeros(encoding.most * encoding.features, np.float32), options
        )
        return inputs, {action: move for move, action in options[:count].tolist()}, encoding.actions
    assert isinstance(game, SuppliesTokens)
    width = game.most_tokens
    kinds, relation, moves = np.zeros(width, np.uint8), np.zeros((width, width), np.uint8), np.zeros(width, np.int32)
    count = game.tokens.encode(state.record, kinds, relation, moves)
    legal = {token: float(move) for token, move in enumerate(moves[:count]) if move != ILLEGAL}
    return np.append(kinds, relation).astype(np.float32), legal, width


class Environment(AECEnv):  # type: ignore[misc]
    metadata: ClassVar[dict[str, Any]] = {"name": "sparring_v0", "render_modes": ["ansi"], "is_parallelizable": False}

    def __init__(self, game: CompiledGame) -> None:
        super().__init__()
        self._game, self._seed, self._deal, self.render_mode = (
            game,
            int(np.random.default_rng().integers(2**62)),
            0,
            "ansi",
        )
        self.possible_agents = [f"player_{seat}" for seat in range(game.seats)]
        observation, _, self._actions = _decision(game, self._next_game())
        self._blank = np.zeros_like(observation)
        parts = {
            "observation": (-np.inf, np.inf, observation.shape, np.float32),
            "action_mask": (0, 1, (self._actions,), np.int8),
        }
        self.observation_spaces = {
            a: spaces.Dict({k: spaces.Box(*v) for k, v in parts.items()}) for a in self.possible_agents
        }
        self.action_spaces = {agent: spaces.Discrete(self._actions) for agent in self.possible_agents}

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[agent]

    def _next_game(self) -> CompiledState:
        """One in which somebody has a move."""
        for _ in range(1000):
            state, self._deal = self._game.new_state(self._seed, self._deal), self._deal + 1
            if state.to_move is not None:
                return state
        raise InputError(f"in {self._game.spec} nobody ever moves")

    def reset(self, seed: int | None = None, options: Any = None) -> None:
        if seed is not None:
            self._seed, self._deal = seed, 0
        self._state, self.agents = self._next_game(), list(self.possible_agents)
        self._seen = dict.fromkeys(self.agents, self._blank)
        self.rewards, self._cumulative_rewards = dict.fromkeys(self.agents, 0.0), dict.fromkeys(self.agents, 0.0)
        self.terminations, self.truncations = dict.fromkeys(self.agents, False), dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._turn()

    def _turn(self) -> None:
        self._moves: dict[int, float] = {}
        if self._state.to_move is None:
            self.rewards = dict(zip(self.agents, self._state.returns(), strict=True))
            self.terminations = dict.fromkeys(self.agents, True)
            self._accumulate_rewards()
        else:
            self.agent_selection = self.possible_agents[self._state.to_move]
            self._seen[self.agent_selection], self._moves, _ = _decision(self._game, self._state)

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        """Between its turns, what it saw at its last one."""
        mask = np.zeros(self._actions, np.int8)
        mask[list(self._moves)] = agent == self.agent_selection
        return {"observation": self._seen[agent].copy(), "action_mask": mask}

    def step(self, action: int | None) -> None:
        if self.terminations[self.agent_selection]:
            self._was_dead_step(action)
        elif action is None or int(action) not in self._moves:
            raise IllegalActionError(f"{action} is not legal here; choose from {sorted(self._moves)}")
        else:
            self._state.apply_move(self._moves[int(action)])
            self._turn()

    def render(self) -> str:
        return str(self._state.view(self.possible_agents.index(self.agent_selection)))

    def close(self) -> None:
        """It holds nothing."""


def pettingzoo_env(spec: str) -> Any:
    """An AEC environment whose observations have an `action_mask`. Rewards are the returns, at the end."""
    if not isinstance(game := make_game(spec), CompiledGame):
        raise InputError(f"{game.name} has no numeric encoding, which PettingZoo needs")
    return Environment(game)
