"""What AlphaZero needs of a game and of the machine, and the settings that suit a game."""

import math
from typing import Any

import numpy as np

from ....engine.capabilities import has_perfect_information
from ....engine.env.batch_env import BatchEnv
from ....engine.env.encoding import Encoding
from ....engine.errors import InputError
from ...learning.memory import require_memory
from ...learning.playing import RandomGames, random_games

# These are measured from the peak memory of a step on a CPU.
_BYTES_A_WEIGHT = 80
"""This covers the apprentice, the alpha, gradients, Adam's moments and a checkpoint that is being written."""
_BYTES_A_CNN_UNIT = 10
_BYTES_A_GRAPH_UNIT = 36
_BYTES_AN_ACTION = 9
_COPIES = 3
"""Positions are held in the buffer, in its successor and in a checkpoint at once."""

_DECISIONS_A_STEP = 16_000
"""In a plain game, a step has about so many decisions of self-play."""
_DECISIONS_A_STEP_WITH_CHANCE = 4000
"""With chance nothing is proven, so values spread back only a few moves in each step, and more steps learn sooner."""


def require_fit(env: BatchEnv) -> None:
    game = env.game
    if not has_perfect_information(game):
        raise InputError(f"alphazero needs a game of perfect information, and {game.name} hides something; try ppo")
    if game.seats != 2:
        raise InputError(f"alphazero needs a game for two, and {game.name} has {game.seats} seats; try ppo")


def suitable_settings(env: BatchEnv) -> dict[str, Any]:
    """The defaults suit a compiled game whose observation is a graph."""
    require_fit(env)
    if env.encoding.node_kinds:
        return {}
    sample = random_games(env.game, env.encoding.version)
    decisions = _DECISIONS_A_STEP_WITH_CHANCE if env.game.has_chance else _DECISIONS_A_STEP
    return {
        "network": "cnn" if env.encoding.board else "mlp",
        "layers": 3,
        "games": max(16, 2 ** round(math.log2(decisions / max(1.0, sample.mean_decisions)))),
        "gate": False,
        "learning_rate": 0.002,
        "opening_moves": 0 if env.game.has_chance else min(8, round(sample.mean_decisions / 3)),
    }


def largest_lead(sample: RandomGames) -> float:
    """Give half the widest gap between the two seats' returns, which the search takes for a sure win."""
    return float(np.abs(sample.returns[:, 0] - sample.returns[:, 1]).max() / 2) or 1.0


def check_memory(encoding: Encoding, network: str, width: int, layers: int, batch: int, positions: float) -> None:
    """Add up the three parts that grow with the settings, and name the way to shrink the largest."""
    actions = len(encoding.actions)
    if network == "cnn":
        cells = math.prod(encoding.board[1:]) if encoding.board else actions**2
        weights = 2 * layers * 9 * width**2  # its kernels are 3 × 3
        activations = _BYTES_A_CNN_UNIT * (2 * layers + 1) * cells * width
    elif network == "graph":
        weights = 5 * width**2 * layers  # a layer's three matrices have five times the width in rows
        activations = _BYTES_A_GRAPH_UNIT * layers * actions * width
    else:
        weights = 4 * width * (encoding.size + 4 * width * layers + actions)
        activations = _BYTES_A_GRAPH_UNIT * layers * 4 * width
    position = encoding.size * (1 if encoding.node_kinds else 4) + _BYTES_AN_ACTION * actions
    needs = {
        "Use a smaller width or fewer layers.": _BYTES_A_WEIGHT * weights,
        "Use a smaller batch, a smaller width or fewer layers.": activations * batch,
        "Use a smaller buffer or fewer games.": _COPIES * position * positions,
    }
    require_memory(sum(needs.values()), "these settings need", max(needs, key=needs.__getitem__))
