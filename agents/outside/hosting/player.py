"""An instance's end of the line protocol: it plays a Python class, or becomes the bot's program."""

import errno
import importlib
import os
import random
import signal
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from ....engine.errors import InputError
from ....engine.user_code import compile_source, load_class, stated_as_text
from .scratch import FILES_EXCEEDED

_MOST_ERROR_TEXT = 8000

CreatePlayer = Callable[[], Any]


@cache
def view_reader(module: str, name: str) -> Callable[[Any], Any]:
    """Return the function that makes a view of this class from its JSON."""
    return TypeAdapter(getattr(importlib.import_module(module), name)).validator.validate_python


def _seed_globals(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed % 2**32)


def load_bot(entry: str, class_name: str | None, arguments: dict[str, Any]) -> CreatePlayer:
    """Run the bot's file, which is in the working folder, and return what makes a player."""
    folder = os.path.dirname(os.path.abspath(entry))  # noqa: PTH100, PTH120 - pathlib is slow in a new fork
    sys.path.insert(0, folder)
    with open(entry, "rb") as file:  # noqa: PTH123
        source = file.read()
    _seed_globals(0)  # so that what it draws at import is the same in every run
    return partial(load_class(source, entry, class_name, "act", folder=folder), **arguments)


def compile_bot(entry: str) -> None:
    """Compile the bot's file without running it, so that no fork of this process has to."""
    with suppress(Exception):  # an instance will meet the same error, and report it
        compile_source(Path(entry).read_bytes(), entry)


def play_python(load: Callable[[], CreatePlayer], read_view: Callable[[Any], Any]) -> None:
    """Speak the line protocol for a Python class. Whatever it prints or reads stays clear of that.

    One request is Sparring's own: `load` only loads the bot, and is answered with the installed modules that it used.
    """
    requests = os.fdopen(os.dup(0), "rb")
    replies = os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for line in requests:
        request = from_json(line)
        try:
            if "start" in request:
                seed = request["start"]["seed"]
                create = load()
                _seed_globals(seed)
                player = create()
                rng = np.random.default_rng(seed)
                states_probabilities = request["start"].get("draws") and hasattr(player, "action_probabilities")
                reply = to_json({"observes": hasattr(player, "observe")})
            elif "load" in request:
                reply = to_json(_trial_load(load))
            elif "returns" in request:
                player.observe(read_view(request["view"]), tuple(request["returns"]))
                reply = b"{}"
            elif states_probabilities:
                reply = to_json({"probabilities": stated_as_text(player, read_view(request["view"]))})
            else:
                reply = to_json({"action": player.act(read_view(request["view"]), rng)}, fallback=_plain)
        except (Exception, SystemExit) as error:
            reply = to_json(_crash_report(error))
        os.write(replies, reply + b"\n")


def _plain(value: Any) -> Any:
    """Turn an action that JSON cannot hold into a number if it is NumPy's, and otherwise into text."""
    return value.item() if isinstance(value, np.generic) else repr(value)


def _trial_load(load: Callable[[], CreatePlayer]) -> dict[str, Any]:
    """Load the bot, and answer with its error or with the installed modules that it imported."""
    folder = Path.cwd()
    before = set(sys.modules)
    try:
        load()
    except InputError as error:
        return {"error": _sendable(str(error))}
    files = {name: getattr(module, "__file__", None) for name, module in list(sys.modules.items())}
    imported = {name: Path(file) for name, file in files.items() if name not in before and isinstance(file, str)}
    return {"modules": [name for name, file in imported.items() if not (folder / file).is_relative_to(folder)]}


def _crash_report(error: BaseException) -> dict[str, str]:
    """Make the answer that tells the referee of a bot's exception."""
    message = f"{type(error).__name__}: {error}"
    if isinstance(error, OSError) and error.errno == errno.ENOSPC:
        message += f"; it may have {FILES_EXCEEDED}"
    if isinstance(error, OSError) and error.errno == errno.ENOMEM:
        message += "; it may have passed its limit of memory"
    frames = error.__traceback__.tb_next if error.__traceback__ else None  # without Sparring's own
    text = "".join(traceback.format_exception(type(error), error, frames)).replace(f"{Path.cwd()}/", "")
    return {"error": _sendable(message), "traceback": _sendable(text)}


def _sendable(text: str) -> str:
    """Keep the end of a text, with escapes for whatever is not valid Unicode."""
    return text[-_MOST_ERROR_TEXT:].encode(errors="backslashreplace").decode()


def run_program(entry: str) -> None:
    """Become the bot's program. If that fails, answer the greeting with the reason, and wait to be ended."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execv(Path(entry).resolve(), [entry])
    except OSError as error:
        cause = f"cannot run {entry} ({error.strerror}); a script needs a #! line, and Unix line endings"
        os.write(1, to_json({"error": cause}) + b"\n")
        signal.pause()
