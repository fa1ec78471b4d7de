"""What is stored of a league: its rounds with their entries, and the tables that it has played."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from ..engine.match import TableResult


class Entry(BaseModel):
    agent: str
    identity: str | None = None
    version: int = 0
    """How many different submissions have loaded under this name."""
    status: Literal["entered", "not entered", "disqualified"] = "entered"
    reason: str = ""
    fault_rate: float | None = None


class Round(BaseModel):
    number: int
    run_id: str
    game: str
    settings: dict[str, Any]
    entries: list[Entry]
    tables: list[list[str]]


class Secret(BaseModel):
    secret: str = Field(pattern="^[0-9a-f]{32}$")


class StoredTable(BaseModel):
    deals: int
    result: TableResult
    run_id: str | None = None
    """The run that played it."""
