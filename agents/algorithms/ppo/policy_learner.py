"""What PPO and imitation share: the network with its settings, its optimiser and its checkpoints."""

from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from ....engine.env.batch_env import BatchEnv
from ...learning.context import TrainContext
from ...learning.interface import Device, Tensors, in_parts, part_of
from ...learning.memory import require_memory_for_settings
from ...learning.policy_agent import PolicyAgent, network_agent
from ...learning.policy_network import new_network
from ...learning.policy_shape import Architecture
from ...learning.torch_tools import Optimiser

# These size one decision's part in the peak memory of a step on a CPU, as it was measured.
_COPIES = 2.2
_BYTES_A_TRUNK_UNIT = 18
_BYTES_AN_OPTION_UNIT = 4
_BYTES_AN_ACTION = 20
_BYTES_OF_HISTORY = 45_000
_USUAL_OPTIONS = 8


@dataclass(kw_only=True)
class PolicyLearner:
    """The base of a learner that trains one policy network."""

    fixed_settings: ClassVar = ("network", "width")
    weight_decay: ClassVar[float]
    merges_repeats: ClassVar[bool] = False
    """Whether rows that show one situation are merged. That rounds differently, and so gives other weights."""

    network: Annotated[
        Architecture,
        Field(description="The kind of network: mlp, or the slower lstm or transformer, which also read past moves"),
    ] = "mlp"
    width: Annotated[int, Field(ge=4, le=1024, description="Units in each of the network's two hidden layers")] = 128
    device: Annotated[
        Device,
        Field(description="Where to train: cpu, cuda, or auto for a GPU if there is one"),
    ] = "auto"

    @property
    def reads_history(self) -> bool:
        return self.network != "mlp"

    def agent(self, env: BatchEnv) -> PolicyAgent:
        temperature = 1.0 if env.encoding.needs_mixing else 0.0
        return network_agent(env, self.width, temperature, self.network)

    def check_memory(self, env: BatchEnv, decisions: int, batch: int) -> None:
        """Refuse to hold this many decisions and update on batches of this size, if that cannot fit."""
        held = _COPIES * sum(column.nbytes for column in env.encoding.empty_batch(1, env.seats))
        options = min(self.agent(env).network_shape(env.game).rows, _USUAL_OPTIONS)
        activations = self.width * (_BYTES_A_TRUNK_UNIT + _BYTES_AN_OPTION_UNIT * options)
        activations += _BYTES_AN_ACTION * env.action_count
        if self.reads_history:
            activations += _BYTES_OF_HISTORY
        needs = {
            "Use fewer decisions.": held * decisions,
            "Use a smaller batch or a smaller width.": activations * min(batch, decisions),
        }
        require_memory_for_settings(needs)

    def start(self, env: BatchEnv, rng: np.random.Generator, context: TrainContext) -> None:
        self.model = new_network(env, self.width, rng, self.device, self.network, self.merges_repeats)
        self.optimiser = Optimiser(self.model, context, self.weight_decay)
        self.best_step = 0

    def weights(self) -> Tensors:
        return self.model.weights()

    def load_weights(self, weights: Tensors) -> None:
        self.model.load_weights(weights)

    def state(self) -> Tensors:
        return in_parts(network=self.weights(), optimiser=self.optimiser.state()) | {"best": np.array([self.best_step])}

    def load(self, state: Tensors) -> None:
        self.load_weights(part_of(state, "network"))
        self.optimiser.load(part_of(state, "optimiser"))
        self.best_step = int(state["best"][0])
