"""Making an environment from a game's spec."""

import secrets
from collections.abc import Sequence
from numbers import Integral
from typing import Any

from ..compiled.streams import MAX_SEED
from ..errors import InputError
from ..game import Game
from ..games.registry import make_game
from .backend import Setup
from .batch_env import BatchEnv, read_lineups


def make_env(
    spec: str | Game,
    size: int = 1,
    seed: int | None = None,
    *,
    players: Sequence[Any] | None = None,
    auto_reset: bool = True,
    skip_forced: bool = False,
    history: bool = False,
    encoding_version: int | None = None,
) -> BatchEnv:
    """Make an environment of `size` games, which are stepped together.

    `players` lists an agent for each seat, with None for the seats that you play; or it is a list of such line-ups,
    which the games take in turn. Without `auto_reset` a finished game stays finished. With `skip_forced` a lone legal
    action is played at once. `history` adds the latest moves to the observation, and `encoding_version` picks
    another description of the game than its default.
    """
    game = make_game(spec) if isinstance(spec, str) else spec
    seed = secrets.randbelow(MAX_SEED) if seed is None else seed
    if not isinstance(seed, Integral) or not 0 <= int(seed) <= MAX_SEED:
        raise InputError(f"the seed must be a whole number from 0 to {MAX_SEED}, not {seed!r}")
    setup = Setup(
        game,
        size,
        int(seed),
        read_lineups(players, game.seats),
        version=encoding_version,
        history=bool(history),
        auto_reset=bool(auto_reset),
        skip_forced=bool(skip_forced),
    )
    env = BatchEnv(setup)
    assert env.backend  # so that whatever is wrong is said now
    return env
