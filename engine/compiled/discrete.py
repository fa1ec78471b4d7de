"""What search needs of a compiled game."""

from collections.abc import Callable
from dataclasses import dataclass

from .jit import Record, inlined


@inlined
def _nothing(state: Record) -> int:
    return 0


@dataclass(frozen=True)
class Discrete:
    """For a game whose moves are small whole numbers."""

    legal_moves: Callable[[Record], int]
    """As a bit mask."""
    redeal: Callable[[Record, int, Record], None]
    """(state, seat, stream): draw again all that the seat has not seen, consistently with all that it has."""
    forget: Callable[[Record], int | None] = _nothing
    """Drop what the moves so far show about the hidden cards, so that `redeal` is blind."""
    revealed: Callable[[Record], int] = _nothing
    """Above zero if the last move turned up a public card: which one."""
    moves: int = 32
    """Every move is below this number, which is at most 64."""
    longest: int = 128
    """No game has more moves and turned cards than this."""
