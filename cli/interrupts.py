"""Ctrl-C and SIGTERM: wind down, but not for long. A run resumes however it ends, and a bot may never return."""

import os
import signal
import sys
import threading
from typing import NoReturn

_WIND_DOWN_SECONDS = 3.0
_last_words: list[str] = []
_deadlines: list[threading.Timer] = []


def handle_interrupts() -> None:
    _last_words.clear()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, _interrupt)


def when_interrupted_say(text: str) -> None:
    _last_words[:] = [text]


def say_last_words() -> None:
    if _last_words:
        print(_last_words.pop(), file=sys.__stderr__, flush=True)


def wind_down_within(seconds: float) -> None:
    while _deadlines:
        _deadlines.pop().cancel()
    _deadlines.append(threading.Timer(seconds, _leave))
    _deadlines[0].daemon = True
    _deadlines[0].start()


def _interrupt(number: int, frame: object) -> NoReturn:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: _leave())
    wind_down_within(_WIND_DOWN_SECONDS)
    raise KeyboardInterrupt


def _leave() -> NoReturn:
    if os.isatty(2):
        os.write(2, b"\x1b[?25h\n")  # the progress bar hides the cursor
    say_last_words()
    os._exit(130)
