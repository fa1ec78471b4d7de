"""The decorators that make a function a kernel: compiled on first use, cached on disk, and free of the GIL.

Kernels cannot allocate: their scratch space is passed in. In return they never count references.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from .cache import KernelCache, fingerprint

Record = Any
"""One element of a NumPy structured array. Kernels take it by reference and name its fields: `state.pot`."""

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compile_later(function: _Function, **options: bool) -> _Function:
    if function.__closure__:
        # Closures of one function must not share a symbol, or two loaded from disk would run each other's code.
        function.__qualname__ += "_" + fingerprint(tuple(cell.cell_contents for cell in function.__closure__))[:12]
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options)(function)
    dispatcher._cache = KernelCache(dispatcher)
    return cast(_Function, dispatcher)


def kernel(function: _Function) -> _Function:
    return _compile_later(function)


def inlined(function: _Function) -> _Function:
    """A small kernel that is always folded into its callers."""
    return _compile_later(function, forceinline=True)


def record_type(**fields: Any) -> np.dtype[np.void]:
    """A record's layout. A field is a type, or (type, length) for a small array."""
    return np.dtype(list(fields.items()), align=True)


def new_record(layout: np.dtype[np.void], **values: Any) -> Record:
    record = np.zeros(1, layout)[0]
    for name, value in values.items():
        record[name] = value
    return record


@contextmanager
def on_compiling(notify: Callable[[], None]) -> Iterator[None]:
    """Call `notify` whenever a kernel is not in the cache and has to be compiled."""

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            notify()

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Listener()):
        yield
