"""The lines that a table sends. docs/table.md describes them for those who write a client."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

MAX_SECONDS = 86_400
MAX_NAME = 40

NewsKind = Literal["game", "move", "view", "result", "fault", "own_fault", "presence"]


class Greeting(BaseModel):
    """The first line that a client is sent. Its first three fields are those that any program is greeted with."""

    game: str
    seed: int = Field(ge=0)
    arguments: dict[str, Any] = {}
    identity: str
    """This is the game with the version of its rules."""
    deals: int
    move_seconds: float = Field(gt=0, le=MAX_SECONDS)
    wait_seconds: float = Field(ge=0, le=MAX_SECONDS)


class News(BaseModel):
    """A line for a client that watches. It needs no answer."""

    kind: str
    text: str


class Total(BaseModel):
    """What one player won over all of the games."""

    model_config = ConfigDict(allow_inf_nan=False)

    agent: str
    total: float
    mean: float
    ci95: tuple[float, float] | None
    """There is none after too few deals."""
    faults: int


class Totals(BaseModel):
    """How a table ended. Every client that watches is sent this, so it has no seed and no fault's text."""

    deals: int
    standings: list[Total]
    is_decided: bool
    """This tells whether the leader is significantly ahead of all the others."""
    unit: str
    shown_unit: str
    shown_scale: float = Field(gt=0, allow_inf_nan=False)


class Message(BaseModel):
    """Any line, as a client reads it. One with an `id` wants an answer."""

    id: int | None = None
    start: Greeting | None = None
    view: dict[str, Any] | None = None
    returns: tuple[float, ...] | None = None
    text: str = ""
    help: str = ""
    again: str = ""
    """This says why a person's last answer was no move."""
    news: News | None = None
    end: Totals | None = None
    goodbye: str | None = None


def line_of(message: dict[str, Any]) -> bytes:
    return to_json(message) + b"\n"
