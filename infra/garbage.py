"""Python's garbage collector, set for processes that import large libraries."""

import atexit
import gc


def collect_less_often() -> None:
    """Imports make millions of objects that never die. Searching them again and again, and at exit, costs seconds."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
