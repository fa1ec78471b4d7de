"""The notice that explains why a command without a progress bar is slow the first time."""

from contextlib import AbstractContextManager
from functools import cache

from ..engine.compiled.jit import on_compiling
from .terminal import say


@cache
def _show_notice() -> None:
    """Print the notice. The cache keeps it from being printed again until `renew_notice` is called."""
    say("Compiling (only the first time)", style="dim", stderr=True)


def renew_notice() -> None:
    """Have the next wait explained too. A person who has just typed something does not expect another."""
    _show_notice.cache_clear()


def compiling_notice() -> AbstractContextManager[None]:
    """Return a context in which the first compilation of a kernel is announced."""
    renew_notice()
    return on_compiling(_show_notice)
