"""Small pieces of wording that tables, sentences and charts of every kind share."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..infra.runs import RunRecord


def counted(count: int, thing: str) -> str:
    """Write a count with its noun, as in `1 game` or `1,200 games`."""
    return f"1 {thing}" if count == 1 else f"{count:,} {thing}s"


def listed(names: Sequence[str], conjunction: str) -> str:
    """Write one or more names as in `a, b and c`."""
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} {conjunction} {names[-1]}"


def minute_text(time: datetime) -> str:
    """Write a time to the minute, in the machine's own zone."""
    return f"{time.astimezone():%Y-%m-%d %H:%M}"


def setting_text(parameters: Mapping[str, object]) -> str:
    """Write the values of some parameters, as in `c=2, simulations=30`."""
    return ", ".join(f"{key}={value}" for key, value in parameters.items())


def status_text(record: "RunRecord") -> str:
    """Write a run's status, with how far it got unless it is completed."""
    return record.status if record.status == "completed" else f"{record.status} at {record.progress:.0%}"


def one_line(text: str) -> str:
    """Replace the line breaks and control characters of a user's text, which a picture cannot hold."""
    printable = "".join(letter if letter.isprintable() else " " for letter in text)
    return " ".join(printable.split())
