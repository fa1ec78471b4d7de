"""A message for a crash in native code, which kills the process before any of its Python can speak.

Python's fault handler writes the stack into a pipe. A small witness process at the other end turns that into one
message, and leaves it with the run. Running this file starts the witness, so it imports only the standard library.
"""

import faulthandler
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

CRASH_FILE = "crash.txt"
"""This file in a run's folder has the cause on its first line, and then the stack."""

_IN_BACKGROUND = 'exec 3<&0; "$@" <&3 &'
"""The shell leaves the witness running by itself, so nobody has to wait for it. It ends when its pipe is closed."""

_SHOW_CURSOR = "\x1b[?25h"
"""The progress bar hides the cursor, and a crash leaves it hidden."""

_pipes: list[int] = []
"""This has the writing end of the pipe to each running witness."""


@contextmanager
def crashes_reported() -> Iterator[None]:
    """Report a crash within this block. A fault handler that is already on is left to speak for itself."""
    if faulthandler.is_enabled():
        yield
        return
    reader, writer = os.pipe()
    command = ["/bin/sh", "-c", _IN_BACKGROUND, "sh", sys.executable, "-I", "-S", __file__]
    subprocess.run(command, stdin=reader, stdout=subprocess.DEVNULL, start_new_session=True, check=False)
    os.close(reader)
    _pipes.append(writer)
    faulthandler.enable(writer, all_threads=False)
    try:
        yield
    finally:
        faulthandler.disable()
        os.close(_pipes.pop())


@contextmanager
def crash_kept_in(run_folder: Path) -> Iterator[None]:
    """If the process crashes within this block, have the witness write the cause into this run's folder too."""
    (run_folder / CRASH_FILE).unlink(missing_ok=True)
    _tell_witness(str(run_folder))
    try:
        yield
    finally:
        _tell_witness(None)


def _tell_witness(run_folder: str | None) -> None:
    for pipe in _pipes:
        with suppress(OSError):
            os.write(pipe, json.dumps(run_folder).encode() + b"\n")


def _cause(stack: str) -> str:
    """Sum up the fault handler's report in one line, with the innermost Python call."""
    cause = f"native code crashed ({stack.partition(':')[2].splitlines()[0].strip()})"
    if caller := re.search(r'File "(.*)", line (\d+) in (\S+)', stack):
        cause += f", called from {caller[3]} in {caller[1]}, line {caller[2]}"
    return cause


def _witness() -> None:
    """Read the pipe until it closes, and report a crash if the fault handler wrote one.

    Before the fault handler's report, the pipe has a line of JSON for each change of the current run's folder.
    """
    folder_lines, start, rest = sys.stdin.buffer.read().decode(errors="replace").partition("Fatal Python error")
    if not start:
        return
    stack = start + rest
    message = f"Error: {_cause(stack)}."
    run_folder = json.loads(folder_lines.splitlines()[-1]) if folder_lines else None
    if run_folder:
        with suppress(OSError):
            Path(run_folder, CRASH_FILE).write_text(f"{_cause(stack)}\n\n{stack}")
        message += f"\nWhat was finished is kept. To go on: sparring resume {Path(run_folder).name}"
    if sys.stderr.isatty():
        message = f"{_SHOW_CURSOR}\n{message}"
    print(message, file=sys.stderr)


if __name__ == "__main__":
    _witness()
