"""Bots that installed packages register. They are trusted, and play in Sparring's own process."""

from collections.abc import Callable, Container
from functools import cache
from typing import Any, ClassVar

from pydantic import create_model

from ...engine.agent import Player
from ...engine.errors import InputError
from ...engine.game import Game
from ...engine.user_code import constructor_fields, installed_classes
from ..built_in import BuiltIn


class InstalledBot(BuiltIn):
    """The base of the agents that wrap an installed class. Their fields are the parameters of its `__init__`."""

    bot_class: ClassVar[Any]
    is_yardstick = False

    @classmethod
    def plays(cls, game: type[Game]) -> bool:
        return game.name in getattr(cls.bot_class, "games", [game.name])

    def __reduce__(self) -> tuple[Callable[..., BuiltIn], tuple[Any, ...]]:
        """Have another process make this agent's class again, since it was made at run time."""
        return _rebuilt, (self.bot_class, self.name, dict(self))

    def new_policy(self, game: Game) -> None:
        return None

    def new_player(self, game: Game) -> Player:
        player: Player = self.bot_class(**dict(self))
        return player

    def move_cost(self, game: Game) -> float:
        return 30e-6


def _rebuilt(bot: type, name: str, arguments: dict[str, Any]) -> BuiltIn:
    return _agent_class_for(bot, name)(**arguments)


@cache
def _agent_class_for(bot: type, name: str) -> type[BuiltIn]:
    """Wrap an installed bot's class as a built-in agent of this name."""
    if not callable(getattr(bot, "act", None)):
        raise InputError(f"{bot.__name__} needs a method act")
    if not isinstance(getattr(bot, "games", []), Container):
        raise InputError(f"{bot.__name__}.games must list the names of games")
    kind = create_model(bot.__name__, __base__=InstalledBot, __doc__=bot.__doc__, **constructor_fields(bot))
    kind.name = name
    kind.bot_class = bot
    kind.version = getattr(bot, "version", 1)
    return kind


@cache
def installed_agents() -> dict[str, type[BuiltIn]]:
    """Load the agents that packages register under the entry point `sparring.agents`, by name."""
    return installed_classes("sparring.agents", _agent_class_for)
