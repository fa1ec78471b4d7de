"""A word on why a command without a progress bar is slow the first time."""

from contextlib import AbstractContextManager
from functools import cache

from ..engine.compiled.jit import on_compiling
from .terminal import say


@cache
def _tell() -> None:
    say("Compiling (only the first time)", style="dim", stderr=True)


def renew_notice() -> None:
    """Have the next wait explained too. A person who has just typed something does not expect another."""
    _tell.cache_clear()


def compiling_notice() -> AbstractContextManager[None]:
    renew_notice()
    return on_compiling(_tell)
