"""Errors that are the user's to fix, and wording for them."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

MAX_MESSAGE = 4000
_MAX_WORD = 400


def _cut(text: str, most: int) -> str:
    """Leave out the middle, since the start says where and the end says why."""
    kept = most // 2 - 10
    return text if len(text) <= most else f"{text[:kept]}[...]{text[-kept:]}"


def shortened(message: str) -> str:
    """Keep a message short however much of the user's input it quotes."""
    return re.sub(r"\S+", lambda word: _cut(word[0], _MAX_WORD), _cut(message, MAX_MESSAGE))


class InputError(ValueError):
    """This is raised for bad input. The message names the cause, and is all that a command prints."""

    def __init__(self, message: object = "") -> None:
        super().__init__(shortened(str(message)))


class NoExactAnswerError(InputError):
    """A game has no tree to work on, or an agent cannot state its probabilities. Nothing is wrong with either."""


class IllegalActionError(InputError):
    """This is raised for an action that the rules forbid. The message names the rule."""


class CannotPlayError(InputError):
    """A built-in agent cannot play this game after all. That is no fault of the player's, so it ends the job."""


class StoppedError(Exception):
    """This is raised in a worker, to end its work when the job is stopping."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> InputError:
    """Make the error for a name that is not among the valid ones. It suggests the nearest."""
    choices = sorted(valid)
    nearest = difflib.get_close_matches(name[:_MAX_WORD], choices, n=2)
    hint = f" Did you mean {' or '.join(nearest)}?" if nearest else ""
    listing = f" Choose from: {', '.join(choices)}." if choices else " There are none to choose from."
    return InputError(f"unknown {kind} {name!r}.{hint}{listing}")


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put a place, such as a file and line, before the message of any InputError."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{place}: {error}") from None


@contextmanager
def needs_extra(extra: str, what: str) -> Iterator[None]:
    """Wrap the import of an optional package, so that its absence becomes advice on installing the extra."""
    try:
        yield
    except ImportError:
        raise InputError(f"{what} needs an extra: run pip install '.[{extra}]' in Sparring's folder") from None
