"""A word on why a command without a progress bar is slow the first time."""

from contextlib import AbstractContextManager
from functools import cache

from ..engine.compiled.jit import on_compiling
from .terminal import say


def compiling_notice() -> AbstractContextManager[None]:
    return on_compiling(cache(lambda: say("Compiling (only the first time)", style="dim", stderr=True)))
