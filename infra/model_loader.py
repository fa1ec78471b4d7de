"""What `mlflow.pyfunc.load_model` gives for a saved agent. Logged models name this module, so it can never move."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..agents.learning.trained import EncodedAgent, TrainedAgent
from ..engine.capabilities import StatesProbabilities
from ..engine.env.encoding import Batch
from ..engine.errors import InputError
from ..engine.game import Action, Game
from .packed_agents import PackedAgent
from .workspace import Workspace

SAMPLED_MOVES = 200
"""An agent that does not state its probabilities is asked for this many moves, whose shares then stand for them."""

_WAY_OUT = "give views, or positions with the keys seed, deal and moves"


class AgentModel:
    """A saved agent as one of MLflow's Python function models, which predicts the probabilities of actions."""

    def __init__(self, game: Game, agent: TrainedAgent) -> None:
        self._game = game
        self._agent = agent

    def get_raw_model(self) -> TrainedAgent:
        return self._agent

    def predict(self, data: Any, params: Mapping[str, Any] | None = None) -> Any:
        """Give an array for a batch of the environment, and a dict of actions for each view or position."""
        if isinstance(data, Batch):
            data = data._asdict()
        if isinstance(data, Mapping | pd.DataFrame) and "observation" in data:
            return self._for_batch(data)
        if isinstance(data, pd.DataFrame):
            data = data.to_dict("records")
        items = data if isinstance(data, list) else [data]
        return [self._for_view(self._view_at(item) if isinstance(item, Mapping) else item) for item in items]

    def _for_batch(self, data: Any) -> np.ndarray:
        def no_states() -> np.ndarray:
            raise InputError(f"this agent searches, so observations are not enough: {_WAY_OUT}")

        if not isinstance(self._agent, EncodedAgent):
            raise InputError(f"a {self._agent.name} does not play from observations: {_WAY_OUT}")
        if "legal" not in data:
            raise InputError("a batch needs `legal` beside `observation`, as the environment gives them")
        observation = np.array(list(data["observation"]), np.float32)
        legal = np.array(list(data["legal"]), bool)
        count = len(observation)
        seat = np.array(data["seat"], np.int64) if "seat" in data else np.zeros(count, np.int64)
        batch = Batch(observation, legal, seat, np.zeros(count, bool), np.zeros((count, self._game.seats)))
        return self._agent.batch_policy(self._game)(batch, no_states)

    def _view_at(self, position: Mapping[str, Any]) -> Any:
        if "seed" not in position:
            raise InputError(f"cannot read {dict(position)}: {_WAY_OUT}")
        state = self._game.new_state(int(position["seed"]), int(position.get("deal", 0)))
        for move in position.get("moves", ()):
            state.apply(move)
        if state.to_move is None:
            raise InputError("that game is over, so nobody has a move")
        return state.view(state.to_move)

    def _for_view(self, view: Any) -> dict[Action, float]:
        player = self._agent.new_player(self._game)
        if isinstance(player, StatesProbabilities):
            return player.action_probabilities(view)
        rng = np.random.default_rng(0)
        counts = Counter(player.act(view, rng) for _ in range(SAMPLED_MOVES))
        return {action: count / SAMPLED_MOVES for action, count in counts.items()}


def _load_pyfunc(path: str, model_config: Mapping[str, Any] | None = None) -> AgentModel:
    """Load a model from its folder. MLflow calls this function by its name."""
    trust = bool(model_config and model_config.get("trust"))
    return AgentModel(*PackedAgent.read(Path(path)).on_own_game(Workspace.open(), trust=trust))
