"""Users' Python code: a class in a file, or in an installed package."""

import ast
import hashlib
import inspect
import linecache
import os
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, lru_cache
from importlib.metadata import entry_points
from importlib.util import decode_source
from types import CodeType, ModuleType
from typing import Any, TypeVar

from .errors import InputError, unknown
from .specs import plain_name

_loading = threading.RLock()
_Adapted = TypeVar("_Adapted")


@contextmanager
def users_errors(file: str) -> Iterator[None]:
    """Turn whatever the user's code raises into one message, with the line of their file."""
    try:
        yield
    except InputError:
        raise
    except SyntaxError as error:
        line = f", line {error.lineno}" if error.lineno else ""
        raise InputError(f"{error.filename or file}{line}: {error.msg}") from None
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
        line = f", line {lines[-1]}" if lines else ""
        raise InputError(f"{file}{line}: {type(error).__name__}: {error}") from None


@lru_cache(maxsize=8)
def compile_source(source: bytes, file: str) -> tuple[CodeType, list[str]]:
    """Give a file's code, and its lines for tracebacks. Nothing of it is run."""
    code = compile(source, file, "exec", dont_inherit=True)
    return code, decode_source(source).splitlines(keepends=True)


def _run_as_module(source: bytes, file: str, prefix: str, folder: str | None) -> ModuleType:
    """Run a file as a module, whose name is the same in every process so that its objects can be sent to another."""
    module = ModuleType(f"{prefix}_{hashlib.sha256(os.fsencode(file) + source).hexdigest()[:16]}")
    module.__file__ = file
    with users_errors(file), _loading:
        if folder is not None:
            _make_package(module, folder)
        code, lines = compile_source(source, file)
        linecache.cache[file] = (len(source), None, lines, file)
        sys.modules[module.__name__] = module  # dataclasses and pickle look their module up
        exec(code, vars(module))  # noqa: S102 - this is how Python imports a file
    return module


def _make_package(module: ModuleType, folder: str) -> None:
    """Let a module import the files of a folder relatively, and afresh."""
    module.__package__ = module.__name__
    module.__path__ = [folder]
    if module.__name__ in sys.modules:
        for name in list(sys.modules):
            if name.startswith(f"{module.__name__}."):
                del sys.modules[name]


_run_once = cache(_run_as_module)


def load_class(
    source: bytes, file: str, name: str | None, method: str, fresh: bool = True, folder: str | None = None
) -> Any:
    """Load a class from a file's text. Without a name it is the file's one class that has the method.

    A bot gets a `fresh` module each time, so that it remembers nothing. A game's is run once, as an import is.
    Relative imports are looked for in `folder`.
    """
    if fresh:
        module = _run_as_module(source, file, "sparring_user", folder)
    else:
        module = _run_once(source, file, "sparring_game", folder)
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    able = {key: value for key, value in classes.items() if callable(getattr(value, method, None))}
    if name is None:
        name = _only_class(able, file, method)
    if name not in classes:
        raise unknown(f"class in {file}", name, able)
    if name not in able:
        raise InputError(f"{file}: {name} needs a method {method}")
    return classes[name]


def _only_class(able: dict[str, type], file: str, method: str) -> str:
    """Name the one class with the method that is not a base of another, or say why there is none."""
    bases = {base for kind in able.values() for base in kind.__mro__[1:]}
    leaves = [name for name, kind in able.items() if kind not in bases]
    if len({able[name] for name in leaves}) > 1:
        raise InputError(f"{file} has the classes {', '.join(leaves)}: name one, as in {file}:{leaves[0]}")
    if not leaves:
        raise InputError(f"{file} needs a class with a method {method}")
    return leaves[0]


def defined_methods(source: bytes, name: str | None) -> set[str]:
    """Name the methods that a file gives a class, or without a name any of its classes. The file is not run."""
    classes: dict[str, set[str]] = {}
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
        for node in ast.parse(source).body:
            if isinstance(node, ast.ClassDef):
                inherited = [classes.get(base.id, set()) for base in node.bases if isinstance(base, ast.Name)]
                classes[node.name] = {getattr(member, "name", "") for member in node.body}.union(*inherited)
    return classes.get(name, set()) if name else set[str]().union(*classes.values())


def constructor_fields(kind: type) -> dict[str, Any]:
    """Return the parameters of a class's constructor, as fields for Pydantic's `create_model`."""
    return {
        key: (Any, ... if about.default is about.empty else about.default)
        for key, about in inspect.signature(kind).parameters.items()
        if about.kind not in (about.VAR_KEYWORD, about.VAR_POSITIONAL)
    }


def installed_classes(group: str, adapt: Callable[[type, str], _Adapted]) -> dict[str, _Adapted]:
    """Load what packages register by entry point, and adapt each class with its name.

    One that is broken in any way gets a warning, and does not take the others with it.
    """
    adapted = {}
    for entry in entry_points(group=group):
        name = plain_name(entry.name)
        try:
            kind = entry.load()
            if not isinstance(kind, type):
                raise InputError("it is not a class")
            adapted[name] = adapt(kind, name)
        except (Exception, SystemExit) as error:
            cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            package = entry.dist.name if entry.dist else "that has it"
            problem = f"the entry point {entry.name} = {entry.value} does not load ({cause})"
            warnings.warn(f"{problem}; mend or uninstall the package {package}", stacklevel=1)
    return adapted


def stated_as_text(player: Any, view: Any) -> dict[str, float]:
    """Ask a bot for its `action_probabilities`, in the form in which the line protocol carries them."""
    chances: dict[str, float] = {}
    for action, chance in player.action_probabilities(view).items():
        chances[str(action)] = chances.get(str(action), 0.0) + float(chance)
    return chances
