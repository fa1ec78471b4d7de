"""The comparison of a sweep's settings, each of which played the same deals against the same opponents."""

from typing import Any

from pydantic import BaseModel


class Cell(BaseModel):
    """A cell is one setting of a sweep's grid, with its result."""

    agent: str
    parameters: dict[str, Any]
    mean: float
    ci95: tuple[float, float]
    behind: float
    """This is the paired difference from the highest mean."""
    behind_ci95: tuple[float, float]
    could_be_best: bool
    seconds_per_move: float
    faults: int
    peeks: bool
    distinct_games: int | None = None
