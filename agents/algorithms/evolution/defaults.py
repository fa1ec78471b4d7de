"""The settings that a new run of evolution gets, by its scheme and by what its games cost."""

from collections.abc import Mapping
from typing import Any

from ....engine.compiled.rules import CompiledGame
from ....engine.env.batch_env import BatchEnv
from ....engine.env.encoding import newest_version
from .network import has_controls

_LEAST_DEALS = 160
_MOST_DEALS = 1500
_GAMES_AN_EPOCH = 3_000_000
"""A smaller population than usual plays more deals, so that an epoch still has about this many games."""
_LARGE_NETWORK: dict[str, Any] = {"mutation": 0.5, "step_size": 2}
"""A policy network has thousands of weights, of which few matter, so it takes larger steps."""


def new_settings(env: BatchEnv, given: Mapping[str, Any]) -> dict[str, Any]:
    """Return a new run's defaults. Its scheme is `challenge`, unless the user names another or sets `parents`."""
    scheme = given.get("scheme", "trials" if "parents" in given else "challenge")
    if scheme == "challenge":
        return {"scheme": scheme} | _for_challenge(env, given.get("population"))
    return _for_selection(env)


def _for_challenge(env: BatchEnv, population: object) -> dict[str, Any]:
    """Return the defaults of `challenge`. They are smaller in the environment, and smallest in a plain game."""
    if has_controls(env.encoding):
        deals = _LEAST_DEALS
        if isinstance(population, int) and population > 0:
            deals = min(_MOST_DEALS, max(deals, _GAMES_AN_EPOCH // population))
        network = {"encoding_version": newest_version(env.game), "hidden": 16}
        return network | {"population": 80_000, "deals": deals, "mutation": 0.15, "bot_weight": 0.1}
    if isinstance(env.game, CompiledGame):
        return _LARGE_NETWORK | {"population": 500, "deals": 60, "bot_weight": 1}
    return _LARGE_NETWORK | {"population": 512, "deals": 16, "bot_weight": 8, "test_deals": 100}


def _for_selection(env: BatchEnv) -> dict[str, Any]:
    """Return the defaults of `trials` and `original`. In a game with controls they are the learner's own."""
    if has_controls(env.encoding):
        return {}
    if isinstance(env.game, CompiledGame):
        return {"population": 200, "deals": 200, "bot_weight": 1}
    return {"population": 64, "deals": 16, "bot_weight": 4, "test_deals": 100}
