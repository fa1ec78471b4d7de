"""What search needs of a compiled game."""

from collections.abc import Callable
from dataclasses import dataclass

from .jit import Record, inlined


@inlined
def _nothing(state: Record) -> int:
    return 0


@inlined
def _hide_nothing(state: Record, seat: int, stream: Record) -> None:
    pass


@dataclass(frozen=True)
class Discrete:
    """These are the kernels that search needs of a game whose moves are small whole numbers."""

    legal_moves: Callable[[Record], int]
    """(state): return the legal moves as a bit mask."""
    redeal: Callable[[Record, int, Record], None] = _hide_nothing
    """(state, seat, stream): draw again all that the seat has not seen, consistently with all that it has."""
    forget: Callable[[Record], int | None] = _nothing
    """(state): drop what the moves so far show about the hidden cards, so that `redeal` is blind."""
    revealed: Callable[[Record], int] = _nothing
    """(state): return a number above zero for the public card that the last move turned up, or else zero."""
    moves: int = 32
    """Every move is below this number, which is at most 64."""
    longest: int = 128
    """No game has more moves and turned cards than this."""
