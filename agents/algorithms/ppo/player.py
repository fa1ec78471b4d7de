"""The trained agent. An `mlp` plays in compiled code, and the others through torch."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np
from pydantic import Field

from ....engine.agent import Player
from ....engine.compiled.jit import Record, kernel, new_record, record_type
from ....engine.compiled.options import OPTION, OptionEncoding
from ....engine.compiled.pointers import SPAN, scratch, span_of, spanned
from ....engine.compiled.policy import Choose, Policy
from ....engine.compiled.rules import CompiledGame
from ....engine.compiled.streams import uniform
from ....engine.errors import InputError
from ....engine.game import Action, Game
from ...learning.interface import Device, Tensors, TrainedAgent
from .environment import RECALL, options_of, retraced

if TYPE_CHECKING:
    from torch import nn

Architecture = Literal["mlp", "lstm", "transformer"]
_LAYERS = ("first", "second", "context", "option", "mix", "score")
_MEMORY = record_type(**dict.fromkeys(_LAYERS, SPAN), memo=SPAN, temperature=np.float64)


@kernel
def _dense(layer: Record, inputs: np.ndarray, outputs: np.ndarray, floor: float) -> None:
    """The inputs are clipped at `floor` first: zero makes that a ReLU. The weights are a row an input, then biases."""
    weights, width = spanned(layer, np.float32), np.uint64(len(outputs))
    for unit in range(width):
        outputs[unit] = weights[np.uint64(len(inputs)) * width + unit]
    for number in range(np.uint64(len(inputs))):
        value = np.float32(max(floor, inputs[number]))
        if value != 0:
            for unit in range(width):
                outputs[unit] += value * weights[number * width + unit]


@cache
def _policy_kernel(encoding: OptionEncoding, width: int) -> Choose:
    encode, size, each, most = encoding.encode, encoding.inputs, encoding.features, encoding.most
    described, half, quarter = most * each, width // 2, width // 4

    @kernel
    def play_mlp(state: Record, memory: Record, stream: Record) -> float:
        inputs, features, options = scratch(size, np.float32), scratch(described, np.float32), scratch(most, OPTION)
        first, trunk, context = scratch(width, np.float32), scratch(width, np.float32), scratch(half, np.float32)
        option, mixed, score = scratch(half, np.float32), scratch(quarter, np.float32), scratch(1, np.float32)
        inputs.fill(0)
        features.fill(0)
        count, best, best_score = encode(state, spanned(memory.memo, np.int64), inputs, features, options), 0, -np.inf
        if count > 1:
            _dense(memory.first, inputs, first, -np.inf)
            _dense(memory.second, first, trunk, 0.0)
            _dense(memory.context, trunk, context, 0.0)
            for number in range(count):
                _dense(memory.option, features[number * each : (number + 1) * each], option, -np.inf)
                for unit in range(half):
                    option[unit] += context[unit]
                _dense(memory.mix, option, mixed, 0.0)
                _dense(memory.score, mixed, score, 0.0)
                noisy = score[0] - memory.temperature * np.log(-np.log(uniform(stream) + 1e-300))  # Gumbel's trick
                best, best_score = (number, noisy) if noisy > best_score else (best, best_score)
        return float(options[best].move)

    return play_mlp


@dataclass(frozen=True)
class TorchPlayer:
    game: CompiledGame
    network: "nn.Module"
    temperature: float

    def action_probabilities(self, view: Any) -> dict[Action, float]:
        from .networks import consult

        encoding, state, moves = options_of(self.game), self.game.opening(view, np.random.default_rng(0)), []
        for seat, action in view.history:
            move = float(state.read_action(action))
            moves.append((seat, encoding.action(state.record, move)))
            state.apply_move(move)
        decision, options = retraced(encoding, moves, state.record, self.game.seats)
        logits = consult(self.network, decision)[0][0].astype(float)
        chances = np.exp((logits - logits.max()) / max(self.temperature, 1e-12))
        return {
            state.move_text(move): chance for move, chance in zip(options["move"], chances / chances.sum(), strict=True)
        }

    def act(self, view: Any, rng: np.random.Generator) -> Action:
        chances = self.action_probabilities(view)
        return str(rng.choice(list(chances), p=list(chances.values())))


class PolicyAgent(TrainedAgent):
    """A policy network, with no search."""

    name: ClassVar[str] = "policy"
    fixed_keys = ("network", "width")

    network: Architecture
    width: int
    temperature: float = Field(ge=0, description="1 plays its probabilities, and 0 its favourite")

    @classmethod
    def encoding_version(cls, game: Game) -> int:
        return options_of(game).version

    def build(self, game: Game, weights: Tensors | None = None, device: Device = "cpu") -> "nn.Module":
        from ...learning.torch_tools import find_device, load_weights
        from .networks import PolicyNetwork

        network = PolicyNetwork(options_of(game), self.network, self.width)
        if weights is not None:
            load_weights(network, weights)
        return network.to(find_device(device))

    def fitted(self, game: Game, weights: Tensors) -> Tensors:
        encoding, width = options_of(game), self.width
        inputs = encoding.inputs + RECALL * (self.network != "mlp")
        shapes = (
            (width, inputs),
            (width, width),
            (width // 2, width),
            (width // 2, encoding.features),
            (width // 4, width // 2),
            (1, width // 4),
        )
        if [np.shape(weights.get(f"{layer}.weight", 0)) for layer in _LAYERS] != list(shapes):
            raise InputError(f"its weights are not those of {self.spec} for {game.spec}")
        return weights

    def new_policy(self, game: Game) -> Policy | None:
        if self.network != "mlp":
            return None
        layers = {name: np.append(self.weights[f"{name}.weight"].T, self.weights[f"{name}.bias"]) for name in _LAYERS}
        spans = {name: span_of(array) for name, array in (layers | {"memo": options_of(game).memo}).items()}
        memory = new_record(_MEMORY, **spans, temperature=self.temperature)
        return Policy(_policy_kernel(options_of(game), self.width), memory, list(layers.values()))

    def new_player(self, game: Game) -> Player:
        assert isinstance(game, CompiledGame)
        return TorchPlayer(game, self.build(game, self.weights), self.temperature)

    def move_cost(self, game: Game) -> float:
        return 3e-10 * self.width**2 if self.network == "mlp" else 1e-3
