"""Bots that installed packages register. They are trusted, and play in Sparring's own process."""

from functools import cache
from typing import Any, ClassVar

from pydantic import create_model

from ...engine.agent import Player
from ...engine.game import Game
from ...engine.user_code import constructor_fields, installed_classes
from ..built_in import BuiltIn


class InstalledBot(BuiltIn):
    """Its fields are the parameters of the class's `__init__`."""

    bot_class: ClassVar[Any]
    is_yardstick = False

    @classmethod
    def plays(cls, game: type[Game]) -> bool:
        return game.name in getattr(cls.bot_class, "games", [game.name])

    def new_policy(self, game: Game) -> None:
        return None

    def new_player(self, game: Game) -> Player:
        player: Player = self.bot_class(**dict(self))
        return player

    def move_cost(self, game: Game) -> float:
        return 30e-6


@cache
def installed_agents() -> dict[str, type[BuiltIn]]:
    agents: dict[str, type[BuiltIn]] = {}
    for name, bot in installed_classes("sparring.agents").items():
        agents[name] = kind = create_model(
            bot.__name__, __base__=InstalledBot, __doc__=bot.__doc__, **constructor_fields(bot)
        )
        kind.name, kind.bot_class, kind.version = name, bot, getattr(bot, "version", 1)
    return agents
