"""The policy network in compiled code. One decision takes microseconds here, and a hundred times as long in torch."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ...engine.compiled.bits import count_bits, lowest_bit
from ...engine.compiled.jit import Record, inlined, kernel, record_type
from ...engine.compiled.pointers import SPAN, scratch, spanned
from ...engine.compiled.policy import Choose
from ...engine.compiled.streams import uniform
from ...engine.env.compiled_backend import write_legal
from ...engine.env.compiled_encoding import EncodingKernels
from .policy_shape import PolicyShape

MEMORY = record_type(weights=SPAN, memo=SPAN, temperature=np.float64)
_NO_FLOOR = -np.inf
_RELU = 0.0
"""These two are the floors at which a layer can clip its inputs."""
_TINY = 1e-300
"""This keeps a uniform draw of zero out of a logarithm."""

Scorer = Callable[[np.ndarray, np.ndarray, np.ndarray, int, np.ndarray], None]
"""A scorer takes (weights, observation, legal, seat, logits), and fills in the logits of the legal actions."""


@kernel
def _dense(weights: np.ndarray, inputs: np.ndarray, outputs: np.ndarray, floor: float) -> None:
    """Apply one layer, whose weights are a row for each input and then the biases.

    The inputs are clipped at `floor` first, so a floor of zero is the ReLU of the layer before. Inputs of zero are
    skipped.
    """
    width = np.uint64(len(outputs))
    for unit in range(width):
        outputs[unit] = weights[np.uint64(len(inputs)) * width + unit]
    for number in range(np.uint64(len(inputs))):
        value = np.float32(max(floor, inputs[number]))
        if value != 0:
            for unit in range(width):
                outputs[unit] += value * weights[number * width + unit]


def _table_scorer(shape: PolicyShape) -> Scorer:
    """Make the scorer for a game that describes each legal action in a row of a table."""
    inputs = shape.inputs
    width = shape.width
    columns = shape.columns
    half, quarter = shape.layers["mix"]
    _, second_at, context_at, option_at, mix_at, score_at = shape.starts.values()

    @inlined
    def score_rows(
        weights: np.ndarray, observation: np.ndarray, legal: np.ndarray, seat: int, logits: np.ndarray
    ) -> None:
        hidden = scratch(width, np.float32)
        trunk = scratch(width, np.float32)
        context = scratch(half, np.float32)
        option = scratch(half, np.float32)
        mixed = scratch(quarter, np.float32)
        _dense(weights, observation[:inputs], hidden, _NO_FLOOR)
        _dense(weights[second_at:], hidden, trunk, _RELU)
        _dense(weights[context_at:], trunk, context, _RELU)
        row = inputs
        for action in range(len(legal)):
            if legal[action]:
                _dense(weights[option_at:], observation[row : row + columns], option, _NO_FLOOR)
                for unit in range(half):
                    option[unit] += context[unit]
                _dense(weights[mix_at:], option, mixed, _RELU)
                _dense(weights[score_at:], mixed, logits[action : action + 1], _RELU)
                row += columns

    return score_rows


def _layer_scorer(shape: PolicyShape) -> Scorer:
    """Make the scorer whose last layer has an output for each action."""
    inputs = shape.inputs
    width = shape.width
    seats = shape.seats
    _, second_at, seat_at, policy_at = shape.starts.values()

    @inlined
    def score_all(
        weights: np.ndarray, observation: np.ndarray, legal: np.ndarray, seat: int, logits: np.ndarray
    ) -> None:
        hidden = scratch(width, np.float32)
        trunk = scratch(width, np.float32)
        _dense(weights, observation[:inputs], hidden, _NO_FLOOR)
        for unit in range(width):  # the seat's layer has a one-hot input, so it adds one row and its biases
            hidden[unit] += weights[seat_at + seat * width + unit] + weights[seat_at + seats * width + unit]
        _dense(weights[second_at:], hidden, trunk, _RELU)
        _dense(weights[policy_at:], trunk, logits, _RELU)

    return score_all


@cache
def _scorer(shape: PolicyShape) -> Scorer:
    return _table_scorer(shape) if shape.columns else _layer_scorer(shape)


@cache
def batch_kernel(shape: PolicyShape) -> Callable[..., None]:
    """Make the kernel that scores a batch of observations, for networks of this shape."""
    score = _scorer(shape)

    @kernel
    def score_batch(
        networks: np.ndarray,
        owners: np.ndarray,
        observation: np.ndarray,
        legal: np.ndarray,
        seat: np.ndarray,
        logits: np.ndarray,
    ) -> None:
        """Score each row of the batch with the network that `owners` names for it."""
        for row in range(len(owners)):
            score(networks[owners[row]], observation[row], legal[row], seat[row], logits[row])

    return score_batch


@cache
def policy_kernel(shape: PolicyShape, kernels: EncodingKernels) -> Choose:
    """Make the kernel that chooses a move. It draws from the softmax by adding Gumbel noise to the logits."""
    score = _scorer(shape)
    legal_actions = kernels.legal
    encode = kernels.encode
    move_for = kernels.move_for
    actions = shape.actions
    size = shape.inputs + shape.rows * shape.columns

    @kernel
    def play_policy(state: Record, memory: Record, stream: Record) -> float:
        mask = legal_actions(state)
        best = lowest_bit(mask)
        if count_bits(mask) > 1:
            observation = scratch(size, np.float32)
            legal = scratch(actions, np.bool_)
            logits = scratch(actions, np.float32)
            observation.fill(0)
            encode(state, spanned(memory.memo, np.int64), observation)
            write_legal(mask, legal)
            score(spanned(memory.weights, np.float32), observation, legal, state.to_move, logits)
            best_score = -np.inf
            while mask:
                action = lowest_bit(mask)
                mask &= mask - 1
                gumbel_noise = -np.log(-np.log(uniform(stream) + _TINY))
                noisy = logits[action] + memory.temperature * gumbel_noise
                if noisy > best_score:
                    best = action
                    best_score = noisy
        return float(move_for(state, best))

    return play_policy
