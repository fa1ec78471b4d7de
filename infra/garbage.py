"""Python's garbage collector, set for processes that import large libraries."""

import atexit
import gc

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def collect_less_often() -> None:
    """Make the garbage collector run rarely, and not at exit.

    Imports make millions of objects that never die, and searching them again and again costs seconds.
    """
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
