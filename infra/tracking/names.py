"""Names that MLflow accepts."""

import hashlib
import re

from ...engine.errors import InputError

_MAX_NAME = 100
_MAX_TAG_KEY = 250
_MAX_TAG_VALUE = 5000
_OWN_TAGS = ("sparring.", "prefect.", "mlflow.parentRunId")


def safe_name(text: str) -> str:
    """Replace the characters that MLflow refuses with `_`. A name that changes gets a short hash, to stay distinct."""
    safe = re.sub(r"[^\w-]+", "_", text).strip("_")[:_MAX_NAME]
    return safe if safe and safe == text else f"{safe}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def fitting_text(text: str) -> str:
    """Cut a value to what any of MLflow's columns holds. A game's spec can be longer, if it lists its ranges."""
    return text[:_MAX_TAG_VALUE]


def metric_name(measure: str, label: str) -> str:
    return f"{safe_name(measure)}/{safe_name(label)}"


def interval_metrics(ci95: tuple[float, float] | None, prefix: str = "") -> dict[str, float]:
    """Return the ends of an interval as the metrics `ci95_low` and `ci95_high`, or none if there is no interval."""
    if ci95 is None:
        return {}
    low, high = ci95
    return {f"{prefix}ci95_low": low, f"{prefix}ci95_high": high}


def check_tag(key: str, value: str) -> None:
    """Refuse a user's tag before the job starts, if MLflow would refuse it afterwards."""
    if not re.fullmatch(r"\w[\w. :-]*(/\w[\w. :-]*)*", key) or len(key) > _MAX_TAG_KEY:
        raise InputError(f"{key!r} cannot be a tag's key: use up to {_MAX_TAG_KEY} letters, digits, spaces and _-./")
    if key.startswith(_OWN_TAGS):
        raise InputError(f"Sparring sets the tag {key} itself; choose another key")
    if len(value) > _MAX_TAG_VALUE:
        raise InputError(f"the tag {key} is longer than the limit of {_MAX_TAG_VALUE:,} characters")
