"""The network agents, each of which is a pair of networks with one hidden layer.

The leader's maps (strength, noise) to (bet, call limit). The follower's maps (strength, bet, noise) to the most that it
would put in.
"""

from functools import cache
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field, create_model

from ....engine.compiled.jit import Record, inlined, new_record, record_type
from ....engine.compiled.layers import relu_layer, sigmoid_layer
from ....engine.compiled.pointers import SPAN, scratch, span_of, spanned
from ....engine.compiled.policy import Choose, Policy
from ....engine.compiled.streams import uniform
from ....engine.errors import InputError
from ....engine.game import Game
from ....engine.games.unit_war.game import UnitWar
from ....engine.games.unit_war.rules import BETTING, FOLLOWING
from ...built_in import BuiltIn
from ...learning.interface import Tensors
from ...learning.trained import TrainedAgent
from .fixed import move_for

Activation = Literal["relu", "sigmoid"]
MAX_HIDDEN = 64
SIDES = {"leader": (2, 2), "follower": (3, 1)}
"""These are the numbers of each network's inputs and outputs."""
_LEADER_INPUTS, _LEADER_OUTPUTS = SIDES["leader"]
_FOLLOWER_INPUTS, _FOLLOWER_OUTPUTS = SIDES["follower"]
_HIDDEN_SPREADS = {"relu": 1, "sigmoid": 3}
"""By activation, this is the standard deviation of a hidden layer's fresh weights."""
_OUTPUT_SPREAD = 0.3
"""That of an output layer's is this, over the square root of the hidden layer's size."""
_MEMORY = record_type(
    leader=SPAN,
    follower=SPAN,
    centred=np.float64,  # 1 if the inputs run from -1 to 1, and 0 if from 0 to 1
    call_limit=np.float64,  # the leader keeps this from its bet until it is raised
)


class Variant(NamedTuple):
    """What sets one of the named network agents apart."""

    description: str
    """This completes "a pair of ...", for both the agent and the learner of this name."""
    centred: bool
    activation: Activation
    in_turn: bool
    """This tells whether training updates one network at a time, and chooses the worst opponent anew in between."""

    def pair(self, hidden: int) -> "NetworkPair":
        return NetworkPair(hidden=hidden, centred=self.centred, activation=self.activation)


VARIANTS = {
    "artichoke": Variant("ReLU networks that learn in turn", centred=False, activation="relu", in_turn=True),
    "fig": Variant("ReLU networks that learn together", centred=False, activation="relu", in_turn=False),
    "grape": Variant("ReLU networks with centred inputs", centred=True, activation="relu", in_turn=False),
    "habanero": Variant("sigmoid networks with centred inputs", centred=True, activation="sigmoid", in_turn=False),
}


@cache
def _policy_kernel(hidden: int, activation: Activation) -> Choose:
    """Make the policy of all pairs of one shape."""
    hidden_layer = relu_layer if activation == "relu" else sigmoid_layer

    @inlined
    def play_pair(state: Record, memory: Record, stream: Record) -> float:
        if state.stage > FOLLOWING:
            return move_for(state, memory.call_limit)
        inputs = scratch(_FOLLOWER_INPUTS, np.float32)
        middle = scratch(hidden, np.float32)
        outputs = scratch(_LEADER_OUTPUTS, np.float32)
        stretch = 1 + memory.centred
        shift = memory.centred
        inputs[0] = stretch * state.strength[state.to_move] - shift
        if state.stage == BETTING:
            weights = spanned(memory.leader, np.float32)
            inputs[1] = stretch * uniform(stream) - shift
            hidden_layer(weights, inputs, _LEADER_INPUTS, middle, hidden)
            sigmoid_layer(weights[(_LEADER_INPUTS + 1) * hidden :], middle, hidden, outputs, _LEADER_OUTPUTS)
            memory.call_limit = outputs[1]
        else:
            weights = spanned(memory.follower, np.float32)
            inputs[1] = stretch * state.bet - shift
            inputs[2] = stretch * uniform(stream) - shift
            hidden_layer(weights, inputs, _FOLLOWER_INPUTS, middle, hidden)
            sigmoid_layer(weights[(_FOLLOWER_INPUTS + 1) * hidden :], middle, hidden, outputs, _FOLLOWER_OUTPUTS)
        return move_for(state, np.float64(outputs[0]))

    return play_pair


class NetworkPair(TrainedAgent):
    """Plays by a leader's and a follower's network.

    Each network's weights are one flat array: for each layer, a row for each input and then the biases.
    """

    name: ClassVar[str] = "network_pair"
    fixed_keys = ("hidden", "centred", "activation")
    hidden: int = Field(description="The number of units in each network's hidden layer")
    centred: bool = Field(description="Whether the inputs are scaled to run from -1 to 1")
    activation: Activation = Field(description="The hidden layer's activation")

    def fresh_weights(self, rng: np.random.Generator) -> Tensors:
        """Draw untrained weights for both networks."""
        weights = {}
        for side, (inputs, outputs) in SIDES.items():
            hidden_layer = rng.normal(0, _HIDDEN_SPREADS[self.activation], (inputs + 1) * self.hidden)
            output_layer = rng.normal(0, _OUTPUT_SPREAD / np.sqrt(self.hidden), (self.hidden + 1) * outputs)
            weights[side] = np.concatenate([hidden_layer, output_layer]).astype(np.float32)
        return weights

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        for side, fresh in self.fresh_weights(np.random.default_rng(0)).items():
            if side not in weights or (weights[side].shape, weights[side].dtype) != (fresh.shape, fresh.dtype):
                raise InputError(f"its weights are not those of {self.spec}")
        return {side: weights[side] for side in SIDES}

    def new_policy(self, game: Game) -> Policy:
        memory = new_record(_MEMORY, centred=self.centred, **{side: span_of(self.weights[side]) for side in SIDES})
        return Policy(_policy_kernel(self.hidden, self.activation), memory, list(self.weights.values()))

    def move_cost(self, game: Game) -> float:
        return 1.5e-9 * self.hidden


class UntrainedPair(BuiltIn):
    """The base of the built-in network agents. Each plays the variant of its name, with fresh weights."""

    game_class = UnitWar
    is_yardstick = False

    hidden: int = Field(16, ge=1, le=MAX_HIDDEN, description="The number of units in each network's hidden layer")
    seed: int = Field(0, ge=0, description="The seed from which its untrained weights are drawn")

    @property
    def pair(self) -> NetworkPair:
        return VARIANTS[self.name].pair(self.hidden)

    def new_policy(self, game: Game) -> Policy:
        weights = self.pair.fresh_weights(np.random.default_rng(self.seed))
        return self.pair.with_weights(game, weights).new_policy(game)

    def move_cost(self, game: Game) -> float:
        return self.pair.move_cost(game)


def _agent_of(name: str) -> type[UntrainedPair]:
    """Make the agent of a variant. For pickle to find the class, it must be assigned here to the capitalised name."""
    description = f"Plays by an untrained pair of {VARIANTS[name].description}. The learner {name} trains it."
    kind = create_model(name.capitalize(), __base__=UntrainedPair, __module__=__name__, __doc__=description)
    kind.name = name
    return kind


Artichoke = _agent_of("artichoke")
Fig = _agent_of("fig")
Grape = _agent_of("grape")
Habanero = _agent_of("habanero")
