"""What one seat sees of a plain game."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import Field

from ...game import Move


@dataclass(frozen=True, slots=True, weakref_slot=True)
class PlainView:
    """This is all that one seat knows of a game with plain rules."""

    seat: int
    observation: Any
    """This is what the rules' `observe` gives, or else the whole state."""
    legal_actions: tuple[Any, ...]
    history: tuple[Move, ...]
    """Where the game hides anything, the history has only this seat's own moves."""
    describe: Annotated[Any, Field(exclude=True)] = field(default=str, compare=False, repr=False)
    open_state: Annotated[Any, Field(exclude=True)] = field(default=None, compare=False, repr=False)
    """This is the rules' state, for search, in a game that hides nothing. In any other game it is None."""

    def __str__(self) -> str:
        lines = [self.describe(self.observation)]
        if self.legal_actions:
            lines.append(f"You may: {', '.join(map(str, self.legal_actions))}")
        return "\n".join(lines)
