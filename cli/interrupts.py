"""Ctrl-C and SIGTERM: wind down, but not for long. A run resumes however it ends, and a bot may never return."""

import os
import signal
import sys
import threading
from typing import NoReturn

_WIND_DOWN_SECONDS = 3.0
INTERRUPTED_STATUS = 130
_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_STDERR = 2
_SHOW_CURSOR = b"\x1b[?25h"

# Each of these holds at most one item. Popping it is one step, so two threads never both get it.
_last_words: list[str] = []
_deadlines: list[threading.Timer] = []


def handle_interrupts() -> None:
    """From now on, turn the first signal into a KeyboardInterrupt, and leave at once on the second."""
    _last_words.clear()
    for number in _SIGNALS:
        signal.signal(number, _interrupt)


def when_interrupted_say(text: str) -> None:
    """Set the line that is printed if the command is interrupted."""
    _last_words[:] = [text]


def say_last_words() -> None:
    """Print the line from `when_interrupted_say`, unless that has been done."""
    if _last_words:
        print(_last_words.pop(), file=sys.__stderr__, flush=True)


def wind_down_within(seconds: float) -> None:
    """End the process after this long if it is still there. This replaces any earlier deadline."""
    while _deadlines:
        _deadlines.pop().cancel()
    deadline = threading.Timer(seconds, _leave)
    deadline.daemon = True
    _deadlines.append(deadline)
    deadline.start()


def _interrupt(number: int, frame: object) -> NoReturn:
    for later_signal in _SIGNALS:
        signal.signal(later_signal, lambda *_: _leave())
    wind_down_within(_WIND_DOWN_SECONDS)
    raise KeyboardInterrupt


def _leave() -> NoReturn:
    """End the process at once, without waiting for its threads."""
    if os.isatty(_STDERR):
        os.write(_STDERR, _SHOW_CURSOR + b"\n")  # the progress bar hides the cursor
    say_last_words()
    os._exit(INTERRUPTED_STATUS)
