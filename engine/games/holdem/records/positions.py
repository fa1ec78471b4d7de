"""The names of the positions at a hold'em table."""

from functools import cache

POSITIONS = ("UTG", "UTG+1", "UTG+2", "UTG+3", "LJ", "HJ", "CO", "BTN", "SB", "BB")
"""The positions are in the order of play before the flop."""
_EARLY = POSITIONS[:4]
_LATE = POSITIONS[4:8]
_FULL_LATE = 2
"""A table has this many late positions before it has an early one."""


@cache
def positions_at(players: int) -> tuple[str, ...]:
    """Name the positions from the button's left. Heads-up, the button posts the small blind."""
    if players == 2:
        return ("BB", "BTN")
    others = players - 2
    early = 0 if others <= _FULL_LATE else max(1, others - len(_LATE))
    return ("SB", "BB", *_EARLY[:early], *_LATE[early - others :])
