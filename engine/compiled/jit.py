"""The decorators that make a function a kernel: compiled on first use, cached on disk, and free of the GIL.

Kernels cannot allocate: their scratch space is passed in. In return they never count references.
"""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event

from .cache import KernelCache, fingerprint

Record = Any
"""A record is one element of a NumPy structured array. Kernels take it by reference, and write `state.pot`."""
Cell = Any
"""A cell is a record as an array without dimensions, `np.asarray(record)`. It shares the record's memory.

A kernel gets the record back with `cell[()]`. Python calls a kernel five to ten times faster with a cell, because NumPy
describes all of a record's fields in text each time that numba asks for its memory.
"""

_STRUCT_CODES = {np.dtype(np.int64): "q", np.dtype(np.uint64): "Q", np.dtype(np.float64): "d"}
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _compile_later(function: _Function, **options: bool | str) -> _Function:
    if function.__closure__:
        # Closures of one function must not share a symbol, or two loaded from disk would run each other's code.
        function.__qualname__ += "_" + fingerprint(tuple(cell.cell_contents for cell in function.__closure__))[:12]
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False, **options)(function)
    dispatcher._cache = KernelCache(dispatcher)
    return cast(_Function, dispatcher)


def kernel(function: _Function) -> _Function:
    """Make a function a kernel, which both Python and other kernels can call."""
    return _compile_later(function)


def inlined(function: _Function) -> _Function:
    """Make a small kernel that is always folded into its callers."""
    return _compile_later(function, forceinline=True)


def inner(function: _Function) -> _Function:
    """Make a kernel that only other kernels call. Without code to take Python's arguments, it compiles sooner."""
    return _compile_later(function, no_cpython_wrapper=True)


def merged(function: _Function) -> _Function:
    """Make a kernel that is pasted into its caller before either is compiled.

    The compiler goes over a kernel's callees again at each level of calls, so this saves time above large ones.
    """
    return _compile_later(function, inline="always")


def record_type(**fields: Any) -> np.dtype[np.void]:
    """Make a record's layout. Each field is a type, or (type, length) for a small array."""
    return np.dtype(list(fields.items()), align=True)


def new_record(layout: np.dtype[np.void], **values: Any) -> Record:
    """Make a record with these values, and with zeros in its other fields."""
    record = np.zeros(1, layout)[0]
    for name, value in values.items():
        record[name] = value
    return record


def record_from(layout: np.dtype[np.void], data: bytes) -> Record:
    """Make a record from another's `tobytes()`. This is ten times faster than `copy()`, which goes field by field."""
    return np.ndarray((), layout, bytearray(data))[()]


def field_reader(layout: np.dtype[np.void], *names: str) -> Callable[[Record], tuple[Any, ...]]:
    """Make a function that reads these fields of a record as Python's numbers, faster than NumPy reads one.

    Name the fields in the layout's order. The result is flat: an array's items stand in its place.
    """
    assert layout.fields is not None
    codes = "="
    for name in names:
        kind, offset = layout.fields[name][:2]
        gap = offset - struct.calcsize(codes)
        if gap < 0:
            raise ValueError(f"the field {name} is out of the layout's order")
        codes += f"{gap}x{kind.itemsize // kind.base.itemsize}{_STRUCT_CODES[kind.base]}"
    return struct.Struct(codes).unpack_from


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
