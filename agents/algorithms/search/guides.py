"""Knowledge that a game lends to search. A game without a guide is searched with random play-outs."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ....engine.compiled.jit import Record
from ....engine.game import Game
from .tree import RolloutMove


class Guide(NamedTuple):
    """The kernels with which a game improves search. Each is optional."""

    rules: RolloutMove | None = None
    """This plays games out with `rollouts=rules`."""
    random: RolloutMove | None = None
    """This takes the place of the game's own random move."""
    considered: Callable[[Record], int] | None = None
    """This gives the legal moves that are worth searching, as a bit mask."""


_guides: dict[type[Game], Guide] = {}


def register_guides(guides: Mapping[type[Game], Guide]) -> None:
    """Add guides by their games' classes. agents/registry.py calls this, since algorithms import no game."""
    _guides.update(guides)


def guide_for(game: Game) -> Guide:
    return _guides.get(type(game), Guide())
