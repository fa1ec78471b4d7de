"""What is stored of a league: its rounds with their entries, and the tables that it has played."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from ..engine.match import TableResult


class Entry(BaseModel):
    """One entrant in one round, whether it was ranked or not."""

    agent: str
    identity: str | None = None
    version: int = 0
    """This counts the different submissions that have loaded under this name."""
    status: Literal["entered", "not entered", "disqualified"] = "entered"
    reason: str = ""
    fault_rate: float | None = None


class Round(BaseModel):
    """One round of a league, with the settings that the next round inherits."""

    number: int
    run_id: str
    game: str
    settings: dict[str, Any]
    entries: list[Entry]
    tables: list[list[str]]
    """This has the entrants' names at each table."""


class Secret(BaseModel):
    """What a league's fresh deals are drawn from."""

    secret: str = Field(pattern="^[0-9a-f]{32}$")


class StoredTable(BaseModel):
    """The result of one table, which later rounds use again while its lineup is unchanged."""

    deals: int
    result: TableResult
    run_id: str | None = None
    """This is the run that played it."""
