"""The process that loads one bot, and forks a fresh copy of it for each match. `python -m` runs it.

It never plays, so no copy knows of an earlier deal. Its standard input is a socket to Sparring. When that closes,
however Sparring ended, it ends every copy and removes the bot's folder.
"""

import importlib
import json
import os
import random
import resource
import shutil
import signal
import socket
import sys
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

import numpy as np
from pydantic import TypeAdapter
from pydantic_core import from_json, to_json

from ...engine.errors import InputError
from ...engine.user_code import load_class

REQUEST_BYTES = 16
LOAD_SECONDS = 60


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else repr(value)


def _play_python(create: Callable[[], Any], read_view: Callable[[Any], Any]) -> None:
    """Speak the line protocol for a Python class. Whatever it prints or reads stays clear of that."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.dup(1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    for line in requests:
        request = from_json(line)
        try:
            if "start" in request:
                seed = request["start"]["seed"]
                random.seed(seed)
                np.random.seed(seed % 2**32)
                player, rng = create(), np.random.default_rng(seed)
                reply = to_json({"observes": hasattr(player, "observe")})
            elif "returns" in request:
                player.observe(read_view(request["view"]), tuple(request["returns"]))
                reply = b"{}"
            else:
                reply = to_json({"action": player.act(read_view(request["view"]), rng)}, fallback=_plain)
        except (Exception, SystemExit) as error:
            frames = error.__traceback__.tb_next if error.__traceback__ else None  # without this one
            text = "".join(traceback.format_exception(type(error), error, frames)).replace(f"{Path.cwd()}/", "")
            told = {"error": f"{type(error).__name__}: {error}", "traceback": text}
            reply = to_json(
                {key: part[-8000:].encode(errors="backslashreplace").decode() for key, part in told.items()}
            )
        os.write(replies, reply + b"\n")


def _run_program(entry: str) -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execv(Path(entry).resolve(), [entry])
    except OSError as error:
        cause = f"cannot run {entry} ({error.strerror}); a script needs a #! line, and Unix line endings"
        os.write(1, to_json({"error": cause}) + b"\n")
        signal.pause()


def _load(bot: dict[str, Any]) -> Callable[[], None]:
    if bot["view"] is None:
        return partial(_run_program, bot["entry"])
    module, name = bot["view"]
    read_view = TypeAdapter(getattr(importlib.import_module(module), name)).validator.validate_python
    np.random.default_rng(0).random()  # so that no copy has to import it
    sys.path.insert(0, str(Path.cwd()))
    kind = load_class(Path(bot["entry"]).read_bytes(), bot["entry"], bot["class"], "act")
    return partial(_play_python, partial(kind, **bot["arguments"]), read_view)


def _become_copy(play: Callable[[], None], control: socket.socket, files: list[int]) -> NoReturn:
    try:
        os.setpgid(0, 0)
        control.close()
        for number, file in enumerate(files):
            os.dup2(file, number)
            os.close(file)
        play()
    finally:
        os._exit(0)


def _end(copy: int) -> int:
    """A copy is only reaped here, so its id cannot have passed to another process."""
    for kill in (os.killpg, os.kill):
        with suppress(OSError):
            kill(copy, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(copy, 0)[1])


def _serve(bot: dict[str, Any], control: socket.socket, copies: set[int]) -> None:
    limit = bot["memory_mb"] << 20
    with suppress(ValueError):  # the system's own limit is lower
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    signal.alarm(LOAD_SECONDS)
    try:
        play = _load(bot)
    except InputError as error:
        return control.sendall(to_json(str(error)) + b"\n")
    signal.alarm(0)
    control.sendall(b"null\n")
    while (received := socket.recv_fds(control, REQUEST_BYTES, 3))[0]:
        request, files, *_ = received
        match request.split():
            case [b"fork"]:
                copy = os.fork() or _become_copy(play, control, files)
                copies.add(copy)
                for file in files:
                    os.close(file)
                control.sendall(b"%d\n" % copy)
            case [verb, number]:
                copies.remove(int(number))
                status = _end(int(number))
                control.sendall(b"%d\n" % status * (verb == b"ask"))


def main(bot: dict[str, Any]) -> None:
    control, copies = socket.socket(fileno=os.dup(0)), set[int]()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    try:
        _serve(bot, control, copies)
    finally:
        for copy in copies:
            _end(copy)
        shutil.rmtree(bot["folder"], ignore_errors=True)
        os._exit(0)


if __name__ == "__main__":
    main(json.loads(sys.argv[1]))
