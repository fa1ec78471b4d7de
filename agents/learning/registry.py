"""Every learner, by name: the built-in ones, those that packages add, and those in users' files."""

import importlib
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from ...engine.errors import InputError, unknown
from ...engine.game import Game
from ...engine.specs import plain_name
from ...engine.user_code import installed_classes
from .fitting import fitting_settings
from .method import Method, method_class_for
from .trained import TrainedAgent


class _BuiltIn(NamedTuple):
    """The entry of a built-in learner, which is all that has to be added to register one.

    A class is named as `module:Class`, from `agents/` on, so that a learner and torch are only imported when needed.
    """

    learner: str
    title: str = ""
    """Charts call the learner this. Without a title it goes by its name."""
    agents: tuple[str, ...] = ()
    """These are the kinds of `TrainedAgent` that it brings. A learner that saves a kind that exists lists none."""


_GENERAL = {
    "coevolution": _BuiltIn(
        "algorithms.evolution.learner:Coevolution", "Coevolution", agents=("algorithms.evolution.network:Network",)
    ),
    "alphazero": _BuiltIn(
        "algorithms.alphazero.learner:AlphaZero", "AlphaZero", agents=("algorithms.alphazero.player:Zero",)
    ),
    "ppo": _BuiltIn("algorithms.ppo.learner:Ppo", "PPO"),
    "imitation": _BuiltIn("algorithms.ppo.imitation:Imitation", "Imitation"),
    "dqn": _BuiltIn("algorithms.dqn:Dqn", "DQN"),
    "nfsp": _BuiltIn("algorithms.nfsp:Nfsp", "NFSP"),
    "deep_cfr": _BuiltIn("algorithms.deep_cfr:DeepCfr", "Deep CFR"),
    "mmd": _BuiltIn("algorithms.mmd:Mmd", "MMD"),
    "psro": _BuiltIn("algorithms.psro:Psro", "PSRO"),
    "blueprint": _BuiltIn("algorithms.blueprint.learner:Blueprint"),
    "cfr": _BuiltIn(
        "algorithms.cfr.solver:Cfr",
        agents=(
            "algorithms.cfr.strategy:Strategy",
            "algorithms.cfr.flat_strategy:FlatStrategy",
            "algorithms.cfr.postflop_strategy:PostflopStrategy",
        ),
    ),
    "best_response": _BuiltIn("algorithms.cfr.best_response:BestResponse"),
    "learned": _BuiltIn("algorithms.ppo.exploiter:Exploiter"),
}
_BY_GAME: Mapping[str, Mapping[str, _BuiltIn]] = {
    "holdem": {
        "blueprint": _BuiltIn(
            "games.holdem.blueprint.learner:HoldemBlueprint", agents=("games.holdem.blueprint.agent:BlueprintAgent",)
        ),
    },
    "unit_war": {
        "cfr": _BuiltIn("games.unit_war.professional:GridCfr", agents=("games.unit_war.professional:Professional",)),
        "best_response": _BuiltIn(
            "games.unit_war.best_reply:BestReply", agents=("games.unit_war.best_reply:GridReply",)
        ),
        "artichoke": _BuiltIn("games.unit_war.training:Artichoke", agents=("games.unit_war.networks:NetworkPair",)),
        "fig": _BuiltIn("games.unit_war.training:Fig"),
        "grape": _BuiltIn("games.unit_war.training:Grape"),
        "habanero": _BuiltIn("games.unit_war.training:Habanero"),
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
"""These learners are run by a command of their own. All others are run by `train`."""


LEARNER_TITLES = {name: entry.title for name, entry in _GENERAL.items() if entry.title}
"""These are the learners' names in the literature."""


def command_for(name: str) -> str:
    """Return the command that runs a learner."""
    return _COMMANDS.get(name, "train")


def _import_class(path: str) -> Any:
    module, _, class_name = path.partition(":")
    return getattr(importlib.import_module(f"..{module}", __package__), class_name)


def own_agent_kinds() -> list[type[TrainedAgent]]:
    """Import the kinds of trained agent that the built-in learners bring."""
    tables = [_GENERAL, *_BY_GAME.values()]
    return [_import_class(path) for table in tables for entry in table.values() for path in entry.agents]


def _built_ins_for(game: Game) -> Mapping[str, _BuiltIn]:
    """Return the entries for a game. A user's game gets only the general ones, even if it has a built-in's name."""
    is_users_game = hasattr(game, "rules_class")
    if is_users_game:
        return _GENERAL
    return {**_GENERAL, **_BY_GAME.get(game.name, {})}


@cache
def installed_learners() -> dict[str, type[Method]]:
    """Return the learners that installed packages register as entry points, by name."""
    return installed_classes("sparring.learners", method_class_for)


def learner_names(game: Game) -> list[str]:
    """List the names of the built-in and installed learners, whether or not they fit this game."""
    return list(dict.fromkeys([*_built_ins_for(game), *installed_learners()]))


def trainable_names(game: Game) -> list[str]:
    """List the learners that `train` accepts, which leaves out solvers and exploiters."""
    return [name for name in learner_names(game) if command_for(name) in ("train", "evolve")]


def method_class(name: str, game: Game) -> type[Method]:
    """Find a built-in or installed learner by its name."""
    name = plain_name(name)
    built_ins = _built_ins_for(game)
    if name in built_ins:
        learner = _import_class(built_ins[name].learner)
        return method_class_for(learner, getattr(learner, "name", name), is_built_in=True)
    if name in installed_learners():
        return installed_learners()[name]
    for game_name, learners in _BY_GAME.items():
        if name in learners:
            raise InputError(f"{name} plays {game_name}, not {game.name}")
    raise unknown("learner", name, trainable_names(game))


def learners_for(game: Game) -> dict[str, tuple[type[Method], dict[str, Any]] | InputError]:
    """Return each learner's class with the settings that suit this game, or else the reason why it does not fit."""
    found: dict[str, tuple[type[Method], dict[str, Any]] | InputError] = {}
    for name in learner_names(game):
        if command_for(name) == "exploit":
            continue
        kind = method_class(name, game)
        try:
            found[name] = kind, fitting_settings(kind, game)
        except InputError as error:
            found[name] = error
    return found
