"""What AlphaZero needs of a game and of the machine, and the settings that suit a game."""

import math
from typing import Any

import numpy as np

from ....engine.capabilities import HasSizes, has_perfect_information
from ....engine.env.batch_env import BatchEnv
from ....engine.env.encoding import Encoding
from ....engine.errors import InputError
from ....engine.game import Game
from ...learning.memory import require_memory_for_settings
from ...learning.playing import RandomGames, random_games
from .networks import MLP_UNITS_A_CHANNEL

# These are measured from the peak memory of a step on a CPU.
_BYTES_A_WEIGHT = 80
"""This covers the apprentice, the alpha, gradients, Adam's moments and a checkpoint that is being written."""
_BYTES_A_CNN_UNIT = 10
_BYTES_A_GRAPH_UNIT = 36
_BYTES_AN_ACTION = 9
_COPIES = 3
"""Positions are held in the buffer, in its successor and in a checkpoint at once."""
_BYTES_A_PROOF = 32
"""A proof is a word, in the learner's memory, in two chunks' copies of that, and in a checkpoint."""
_PROOFS_A_SIMULATION = 0.1
"""A search proves about this many positions for each simulation that it is allowed, since most end early."""

_MOST_GRAPHS = 200_000
_MOST_GRAPH_BYTES = 105_000_000
"""A new run's buffer has no more graphs and bytes than these, since every checkpoint's state holds it."""
_GRAPHS_A_GAME = 100
"""With one game of self-play for this many places in the buffer, a step fills about half of it."""
_DECISIONS_A_STEP = 16_000
"""Outside games on a graph, a step has about this many decisions of self-play."""
_DECISIONS_A_STEP_WITH_CHANCE = 4000
"""With chance nothing is proven, so values spread back only a few moves in each step, and more steps learn sooner."""

_LEAST_GAMES = 16
_MOST_OPENING_MOVES = 8


def _nearest_power_of_two(number: float) -> int:
    return int(2 ** round(math.log2(number)))


def require_fit(env: BatchEnv) -> None:
    """Raise InputError unless the game is for two players, with perfect information."""
    game = env.game
    if not has_perfect_information(game):
        raise InputError(f"alphazero needs a game of perfect information, and {game.name} hides something; try ppo")
    if game.seats != 2:
        raise InputError(f"alphazero needs a game for two, and {game.name} has {game.seats} seats; try ppo")


def suitable_settings(env: BatchEnv) -> dict[str, Any]:
    """Return the defaults of a new run in this game.

    The defaults in the learner's class stay those of the first release, since stored specs leave them out.
    """
    require_fit(env)
    if env.encoding.node_kinds:
        return _graph_settings(env.encoding)
    sample = random_games(env.game, env.encoding.version)
    decisions = _DECISIONS_A_STEP_WITH_CHANCE if env.game.has_chance else _DECISIONS_A_STEP
    return {
        "network": "cnn" if env.encoding.board else "mlp",
        "layers": 3,
        "games": max(_LEAST_GAMES, _nearest_power_of_two(decisions / max(1.0, sample.mean_decisions))),
        "gate": False,
        "learning_rate": 0.002,
        "opening_moves": 0 if env.game.has_chance else min(_MOST_OPENING_MOVES, round(sample.mean_decisions / 3)),
    }


def _graph_settings(encoding: Encoding) -> dict[str, Any]:
    """Return the defaults for a game on a graph, which learns mostly from proofs."""
    buffer = min(_MOST_GRAPHS, round(_MOST_GRAPH_BYTES // _position_bytes(encoding), -3))
    return {
        "network": "census",
        "width": 64,
        "layers": 3,
        "root": "puct",
        "simulations": 200,
        "games": _nearest_power_of_two(buffer / _GRAPHS_A_GAME),
        "learn_proofs": True,
        "proof_memory": 4_000_000,
        "prior_temperature": 2,
        "buffer": buffer,
        "reuse": 3,
        "lost_weight": 2,
        "optimiser": "muon",
        "batch": 256,
        "learning_rate": 0.01,
        "gate": False,
    }


def check_teaching(env: BatchEnv, *, curriculum: int, learn_proofs: bool, proof_memory: int) -> None:
    """Raise InputError for a way of teaching that would do nothing in this game, or something wrong."""
    game = env.game
    if curriculum and not isinstance(game, HasSizes):
        raise InputError(f"a curriculum needs positions of several sizes, which {game.name} lacks; use curriculum=0")
    if learn_proofs and not env.simulator.is_deterministic:
        raise InputError(f"{game.name} has chance, so a search proves nothing in it; use learn_proofs=false")
    if proof_memory and not (env.encoding.node_kinds and env.simulator.is_deterministic):
        raise InputError(
            f"proofs are remembered only in a game on a graph without chance, which {game.name} is not;"
            " use proof_memory=0"
        )


def positions_a_game(game: Game, simulations: int, learn_proofs: bool) -> float:
    """Estimate how many positions one game of self-play gives to train on."""
    proved = _PROOFS_A_SIMULATION * simulations if learn_proofs else 0
    return game.typical_moves * (1 + proved)


def largest_lead(sample: RandomGames) -> float:
    """Return half the widest gap between the two seats' returns, which the search takes for a sure win."""
    return float(np.abs(sample.returns[:, 0] - sample.returns[:, 1]).max() / 2) or 1.0


def _position_bytes(encoding: Encoding) -> int:
    bytes_a_feature = 1 if encoding.node_kinds else 4  # a graph is kept as bytes, and anything else may need float32
    return encoding.size * bytes_a_feature + _BYTES_AN_ACTION * len(encoding.actions)


def check_memory(
    encoding: Encoding, *, network: str, width: int, layers: int, batch: int, positions: float, proofs: int
) -> None:
    """Raise InputError if the networks, a batch, the kept positions and the proofs would not fit into memory."""
    actions = len(encoding.actions)
    if network == "cnn":
        cells = math.prod(encoding.board[1:]) if encoding.board else actions**2
        weights = 2 * layers * 9 * width**2  # its kernels are 3 × 3
        activations = _BYTES_A_CNN_UNIT * (2 * layers + 1) * cells * width
    elif network in ("census", "graph"):
        weights = 5 * width**2 * layers  # a layer's three matrices have five times the width in rows
        activations = _BYTES_A_GRAPH_UNIT * layers * actions * width
    else:
        units = MLP_UNITS_A_CHANNEL * width
        weights = units * (encoding.size + units * layers + actions)
        activations = _BYTES_A_GRAPH_UNIT * layers * units
    needs = {
        "Use a smaller width or fewer layers.": _BYTES_A_WEIGHT * weights,
        "Use a smaller batch, a smaller width or fewer layers.": activations * batch,
        "Use a smaller buffer or fewer games.": _COPIES * _position_bytes(encoding) * positions,
        "Use a smaller proof_memory.": _BYTES_A_PROOF * proofs,
    }
    require_memory_for_settings(needs)
