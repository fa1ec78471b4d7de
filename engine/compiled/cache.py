"""A disk cache for kernels that cannot go stale.

numba's own cache misses changes to a callee in another file, and never hits for a closure. Here an entry is named
after a hash of the kernel's code and of everything that it refers to, so each entry is written once and is right.
"""

import hashlib
import os
import shutil
import sys
import time
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import sigutils
from numba.core.caching import IndexDataCacheFile, NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys

UNUSED_DAYS = 30
"""An entry that has not been loaded for this many days is deleted."""


def cache_folder() -> Path:
    """Return the folder of compiled kernels, which is under SPARRING_CACHE if that is set."""
    return Path(os.environ.get("SPARRING_CACHE") or platformdirs.user_cache_dir("sparring")) / "kernels"


def fingerprint(value: Any) -> str:
    """Hash all that numba would freeze into compiled code."""
    if isinstance(value, numba.core.dispatcher.Dispatcher):
        parts = [_function_fingerprint(value.py_func), repr(sorted(value.targetoptions.items()))]
    elif isinstance(value, numba.core.extending._Intrinsic):
        parts = [_function_fingerprint(value._defn)]
    elif isinstance(value, FunctionType) and value.__module__.startswith("sparring."):
        parts = [_function_fingerprint(value)]
    elif isinstance(value, CodeType):
        parts = [value.co_code.hex(), repr((value.co_names, value.co_varnames)), fingerprint(value.co_consts)]
    elif isinstance(value, np.ndarray):
        parts = [repr((value.dtype, value.shape)), hashlib.sha256(value.tobytes()).hexdigest()]
    elif isinstance(value, tuple):
        parts = [repr(getattr(value, "_fields", ())), *map(fingerprint, value)]
    elif isinstance(value, frozenset):
        parts = sorted(map(fingerprint, value))
    elif isinstance(value, numba.types.BaseTuple):  # its text leaves out a named tuple's fields and module
        parts = [str(value), fingerprint(getattr(value, "instance_class", None)), *map(fingerprint, value.types)]
    elif isinstance(value, int | float | complex | str | bytes | np.generic | np.dtype | numba.types.Type | None):
        parts = [repr(value)]
    elif hasattr(value, "_fields") and hasattr(value, "_field_defaults"):  # a named tuple's class
        parts = [value.__module__, value.__name__, repr((value._fields, value._field_defaults))]
    else:  # a module, class or function of a library
        parts = [getattr(value, "__name__", type(value).__name__)]
    return hashlib.sha256("|".join(parts).encode()).hexdigest()


_function_fingerprints: dict[FunctionType, str] = {}


def _function_fingerprint(function: FunctionType) -> str:
    if function not in _function_fingerprints:
        _function_fingerprints[function] = function.__qualname__  # what a recursive call sees
        names = _names(function.__code__)
        used = [function.__globals__[name] for name in names if name in function.__globals__]
        used += [cell.cell_contents for cell in function.__closure__ or ()]
        used += [vars(m)[name] for m in used if isinstance(m, ModuleType) for name in names if name in vars(m)]
        _function_fingerprints[function] = fingerprint((function.__code__, function.__defaults__, *used))
    return _function_fingerprints[function]


def _names(code: CodeType) -> list[str]:
    """List the globals and attributes that a function and its nested functions read."""
    nested = [name for inner in code.co_consts if isinstance(inner, CodeType) for name in _names(inner)]
    return sorted({*code.co_names, *nested})


class KernelCache(NullCache):  # type: ignore[misc]
    """This keeps a folder for each kernel, signature and processor. A cache that cannot be written is only slower."""

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    @cached_property
    def _fingerprint(self) -> str:
        return fingerprint((self._dispatcher, numba.__version__, sys.version, numba.config.BOUNDSCHECK))

    def _entry(self, signature: Any, codegen: Any) -> tuple[Path, Any]:
        arguments, _ = sigutils.normalize_signature(signature)
        key = fingerprint((self._fingerprint, str(signature), tuple(arguments), str(codegen.magic_tuple())))
        folder = cache_folder() / f"{self._dispatcher.py_func.__name__}-{key[:24]}"
        return folder, IndexDataCacheFile(str(folder), "kernel", source_stamp=key)

    def load_overload(self, signature: Any, context: Any) -> Any:
        """Load a kernel without `context.refresh()`, which imports the whole compiler and takes a quarter of a second.

        Compiling refreshes the context itself. Code that is already compiled only needs the runtime's symbols.
        """
        rtsys.initialize(context)
        folder, entry = self._entry(signature, context.codegen())
        try:
            saved = entry.load("kernel")
        except Exception:  # a damaged entry: compile again
            shutil.rmtree(folder, ignore_errors=True)
            return None
        if saved is None:
            return None
        with suppress(OSError):
            os.utime(folder)
        return CompileResult._rebuild(context, *saved)

    def save_overload(self, signature: Any, result: Any) -> None:
        if result.library.has_dynamic_globals:
            raise RuntimeError(f"{result.fndesc.qualname} holds an address or a huge array, so it cannot be cached")
        folder, entry = self._entry(signature, result.codegen)
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            entry.save("kernel", result._reduce())
            _prune(folder.parent)


@cache
def _prune(folder: Path) -> None:
    oldest = time.time() - UNUSED_DAYS * 86_400
    for entry in folder.iterdir():
        if entry.stat().st_mtime < oldest:
            shutil.rmtree(entry, ignore_errors=True)
