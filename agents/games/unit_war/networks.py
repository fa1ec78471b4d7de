"""The network agents. Each is a pair: (strength, noise) -> (bet, call limit), and (strength, bet, noise) -> amount."""

from functools import cache
from typing import ClassVar, Literal, NamedTuple, TypeVar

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
from ....engine.specs import Settings
from ...built_in import BuiltIn
from ...learning.interface import Tensors
from ...learning.trained import TrainedAgent
from .fixed import move_for

Activation = Literal["relu", "sigmoid"]
MAX_HIDDEN = 64
SIDES = {"leader": (2, 2), "follower": (3, 1)}
"""Each network's inputs and outputs."""
_MEMORY = record_type(leader=SPAN, follower=SPAN, centred=np.float64, limit=np.float64)
_Kind = TypeVar("_Kind", bound=Settings)


class Variant(NamedTuple):
    """What sets one of the named network agents apart."""

    description: str
    centred: bool
    activation: Activation
    in_turn: bool
    """Whether training updates one network at a time, and chooses the worst opponent anew in between."""

    def pair(self, hidden: int) -> "NetworkPair":
        return NetworkPair(hidden=hidden, centred=self.centred, activation=self.activation)


VARIANTS = {
    "artichoke": Variant(
        "Two ReLU networks that are trained in turn. By this name they are untrained.",
        centred=False,
        activation="relu",
        in_turn=True,
    ),
    "fig": Variant(
        "Like artichoke, but both networks are updated from the same point.",
        centred=False,
        activation="relu",
        in_turn=False,
    ),
    "grape": Variant("Like fig, with its inputs centred.", centred=True, activation="relu", in_turn=False),
    "habanero": Variant("Like grape, with a sigmoid hidden layer.", centred=True, activation="sigmoid", in_turn=False),
}


def named(kind: type[_Kind], name: str) -> type[_Kind]:
    """Give a class a variant's name and description, since registries hold one class for each name.

    For pickle to find the result, assign it in the module of `kind` to the capitalised name.
    """
    description = VARIANTS[name].description
    variant = create_model(name.capitalize(), __base__=kind, __module__=kind.__module__, __doc__=description)
    variant.name = name
    return variant


@cache
def _policy_kernel(hidden: int, activation: Activation) -> Choose:
    hidden_layer = relu_layer if activation == "relu" else sigmoid_layer

    @inlined
    def play_pair(state: Record, memory: Record, stream: Record) -> float:
        if state.stage > FOLLOWING:
            return move_for(state, memory.limit)
        inputs, middle, outputs = scratch(3, np.float32), scratch(hidden, np.float32), scratch(2, np.float32)
        stretch, shift = 1 + memory.centred, memory.centred
        inputs[0] = stretch * state.strength[state.to_move] - shift
        if state.stage == BETTING:
            weights, inputs[1] = spanned(memory.leader, np.float32), stretch * uniform(stream) - shift
            hidden_layer(weights, inputs, 2, middle, hidden)
            sigmoid_layer(weights[3 * hidden :], middle, hidden, outputs, 2)
            memory.limit = outputs[1]
        else:
            weights = spanned(memory.follower, np.float32)
            inputs[1], inputs[2] = stretch * state.bet - shift, stretch * uniform(stream) - shift
            hidden_layer(weights, inputs, 3, middle, hidden)
            sigmoid_layer(weights[4 * hidden :], middle, hidden, outputs, 1)
        return move_for(state, np.float64(outputs[0]))

    return play_pair


class NetworkPair(TrainedAgent):
    """A leader's and a follower's network. Each is flat: a layer's rows, then its biases."""

    name: ClassVar[str] = "network_pair"
    fixed_keys = ("hidden", "centred", "activation")
    hidden: int
    centred: bool
    activation: Activation

    def fresh_weights(self, rng: np.random.Generator) -> Tensors:
        return {
            side: np.concatenate(
                [
                    rng.normal(0, 1 if self.activation == "relu" else 3, (inputs + 1) * self.hidden),
                    rng.normal(0, 0.3 / np.sqrt(self.hidden), (self.hidden + 1) * outputs),
                ]
            ).astype(np.float32)
            for side, (inputs, outputs) in SIDES.items()
        }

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
    """The variant of its name, with fresh weights."""

    game_class = UnitWar
    is_yardstick = False

    hidden: int = Field(16, ge=1, le=MAX_HIDDEN, description="Units in each hidden layer")
    seed: int = Field(0, ge=0, description="Of the untrained weights")

    @property
    def pair(self) -> NetworkPair:
        return VARIANTS[self.name].pair(self.hidden)

    def new_policy(self, game: Game) -> Policy:
        return self.pair.with_weights(game, self.pair.fresh_weights(np.random.default_rng(self.seed))).new_policy(game)

    def move_cost(self, game: Game) -> float:
        return self.pair.move_cost(game)


Artichoke = named(UntrainedPair, "artichoke")
Fig = named(UntrainedPair, "fig")
Grape = named(UntrainedPair, "grape")
Habanero = named(UntrainedPair, "habanero")
