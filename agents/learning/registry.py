"""Every learner, by name: the built-in ones, those that packages add, and those in users' files."""

import importlib
from collections.abc import Mapping
from functools import cache
from typing import Any

from ...engine.errors import InputError, unknown
from ...engine.game import Game
from ...engine.specs import plain_name
from ...engine.user_code import installed_classes
from .fitting import fitting_settings
from .method import Method, method_class_for

# A learner is named as an entry point would name it, so that it and torch are only imported when they are needed.
_GENERAL = {
    "coevolution": "algorithms.evolution.learner:Coevolution",
    "alphazero": "algorithms.alphazero.learner:AlphaZero",
    "ppo": "algorithms.ppo.learner:Ppo",
    "imitation": "algorithms.ppo.imitation:Imitation",
    "dqn": "algorithms.dqn:Dqn",
    "nfsp": "algorithms.nfsp:Nfsp",
    "deep_cfr": "algorithms.deep_cfr:DeepCfr",
    "mmd": "algorithms.mmd:Mmd",
    "psro": "algorithms.psro:Psro",
    "blueprint": "algorithms.blueprint.learner:Blueprint",
    "cfr": "algorithms.cfr.solver:Cfr",
    "best_response": "algorithms.cfr.best_response:BestResponse",
    "learned": "algorithms.ppo.exploiter:Exploiter",
}
_BY_GAME: Mapping[str, Mapping[str, str]] = {
    "holdem": {"blueprint": "games.holdem.blueprint.learner:HoldemBlueprint"},
    "unit_war": {
        "cfr": "games.unit_war.professional:GridCfr",
        "best_response": "games.unit_war.best_reply:BestReply",
        "artichoke": "games.unit_war.training:Artichoke",
        "fig": "games.unit_war.training:Fig",
        "grape": "games.unit_war.training:Grape",
        "habanero": "games.unit_war.training:Habanero",
    },
}
"""These are a game's own learners. One with a general learner's name takes its place."""

_COMMANDS = {
    "coevolution": "evolve",
    "cfr": "solve",
    "best_response": "exploit",
    "best_reply": "exploit",
    "learned": "exploit",
}


def command_for(name: str) -> str:
    """Name the command that is made for a learner."""
    return _COMMANDS.get(name, "train")


def _built_in_paths(game: Game) -> dict[str, str]:
    is_built_in_game = not hasattr(game, "rules_class")
    return _GENERAL | dict(_BY_GAME.get(game.name, {}) if is_built_in_game else {})


@cache
def installed_learners() -> dict[str, type[Method]]:
    return installed_classes("sparring.learners", method_class_for)


def learner_names(game: Game) -> list[str]:
    return list(dict.fromkeys([*_built_in_paths(game), *installed_learners()]))


def trainable_names(game: Game) -> list[str]:
    """List those that `train` takes."""
    return [name for name in learner_names(game) if command_for(name) in ("train", "evolve")]


def method_class(name: str, game: Game) -> type[Method]:
    """Find a built-in or installed learner by its name."""
    name = plain_name(name)
    if path := _built_in_paths(game).get(name):
        module, _, class_name = path.partition(":")
        learner = getattr(importlib.import_module(f"..{module}", __package__), class_name)
        return method_class_for(learner, getattr(learner, "name", name), is_built_in=True)
    if name in installed_learners():
        return installed_learners()[name]
    for game_name, learners in _BY_GAME.items():
        if name in learners:
            raise InputError(f"{name} plays {game_name}, not {game.name}")
    raise unknown("learner", name, trainable_names(game))


def learners_for(game: Game) -> dict[str, tuple[type[Method], dict[str, Any]] | InputError]:
    """For each learner, give its class and the settings that it gets for this game, or else why it does not fit."""
    found: dict[str, tuple[type[Method], dict[str, Any]] | InputError] = {}
    for name in learner_names(game):
        if command_for(name) != "exploit":
            kind = method_class(name, game)
            try:
                found[name] = kind, fitting_settings(kind, game)
            except InputError as error:
                found[name] = error
    return found
