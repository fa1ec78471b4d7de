"""What a user asks of `tune`."""

from typing import Any, Literal

from pydantic import Field

from ....engine.errors import InputError
from ..grid import MAX_CELLS
from ..job import BotsSpec
from ..learning import MAX_SEEDS, MAX_STEPS
from ..tables_in_play import MAX_DEALS

MAX_AT_ONCE = 64


class TuneSpec(BotsSpec):
    agent: str
    space: dict[str, Any] = Field(default_factory=dict)
    trials: int = Field(20, ge=1, le=MAX_CELLS)
    at_once: int = Field(4, ge=1, le=MAX_AT_ONCE)
    prune: bool | None = None
    fresh_seeds: int = Field(5, ge=2, le=MAX_SEEDS)
    against: list[str] | str = Field([])
    metric: str | None = Field(None, pattern=r"\S")
    better: Literal["lower", "higher"] | None = None
    steps: int | None = Field(None, ge=1, le=MAX_STEPS)
    minutes: float | None = Field(None, gt=0)
    deals: int | None = Field(None, ge=2, le=MAX_DEALS // MAX_SEEDS)
    histories: str | None = None
    name: str | None = None
    upload_large: bool = False

    @property
    def opponents(self) -> list[str]:
        return [self.against] if isinstance(self.against, str) else self.against

    def refuse(self, keys: tuple[str, ...], why: str) -> None:
        """Raise InputError if any of these keys was given."""
        for key in keys:
            if getattr(self, key):
                raise InputError(f"--{key} cannot be used here: {why}")
