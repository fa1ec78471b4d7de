"""The player that stands between Sparring and an ACPC bot.

It is hosted as any user's Python bot is. So it sees only its own seat's views, and the bot that it starts is held to
the same limits and the same sandbox.
"""

import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import numpy as np

from .....engine.games.holdem.view import HoldemView
from .messages import match_states, read_action
from .program import Program

MATCH_OVER = ()
"""When `observe` is given these returns, no more hands will come."""
_MAX_QUOTED = 200
_SIGNALLED = 128
"""Shells add this to the number of the signal that ended a process, to make its status."""


class Relay:
    """The ACPC dealer for one bot in one match. `stack` and `big_blind` are what the bot assumes."""

    def __init__(self, file: str, stack: int, big_blind: int) -> None:
        self._stack = stack
        self._big_blind = big_blind
        self._hand_number = 0
        self._sent: list[str] = []
        self._warnings: set[str] = set()
        self._program = Program(Path(file))

    def act(self, view: HoldemView, rng: np.random.Generator) -> str | int:
        scale = self._scale(view)
        try:
            self._catch_up(view, scale)
            state = self._sent[-1]
            answer = self._answer_to(state)
        except ConnectionError:
            self._end_as_the_bot_did()
        reading = read_action(answer.removeprefix(state), view, scale=scale)
        if reading.correction:
            self._warn_once(reading.correction, state, answer)
        return reading.action

    def observe(self, view: HoldemView, returns: Sequence[float]) -> None:
        if returns == MATCH_OVER:
            self._program.hang_up()
            return
        try:
            self._catch_up(view, self._scale(view))
        except ConnectionError:
            self._end_as_the_bot_did()
        self._next_hand()

    def _answer_to(self, state: str) -> str:
        """Wait for the bot's line that starts with this state, or raise ConnectionError."""
        while True:
            answer = self._program.receive()
            if answer.startswith(state):
                return answer
            self._warn_once("a line that does not echo the state to act in is ignored", state, answer)

    def _scale(self, view: HoldemView) -> int:
        """Tell how many of the bot's chips make one of the game's."""
        scale = self._big_blind // view.blinds[1]
        if any(stack * scale != self._stack for stack in view.starting_stacks):
            stacks = list(view.starting_stacks)
            raise ValueError(
                f"an ACPC bot needs the stacks to be reset for each hand, but this one began with {stacks}"
            )
        return scale

    def _catch_up(self, view: HoldemView, scale: int) -> None:
        """Send each state of this hand that the bot has not had yet."""
        states = match_states(view, hand_number=self._hand_number, scale=scale)
        known = len(self._sent)
        if len(states) <= known or states[:known] != self._sent:
            # The last hand's end was never told, as when the connection to a networked table dropped.
            self._next_hand()
            states = match_states(view, hand_number=self._hand_number, scale=scale)
        self._program.send(states[len(self._sent) :])
        self._sent = states

    def _next_hand(self) -> None:
        self._hand_number += 1
        self._sent = []

    def _warn_once(self, warning: str, state: str, answer: str) -> None:
        if warning not in self._warnings:
            self._warnings.add(warning)
            _tell(f"{warning}. The first such line:\n  sent      {state!r}\n  answered  {answer[:_MAX_QUOTED]!r}")

    def _end_as_the_bot_did(self) -> NoReturn:
        """End this process with the bot's status. The seat then counts an `exit` fault, and starts a new instance."""
        status = self._program.hang_up()
        if status is None:
            _tell("the bot closed its connection in the middle of a match, and is stopped.")
            os._exit(1)
        if status < 0:
            _tell(f"the bot was ended: {signal.strsignal(-status)}.")
            os._exit(_SIGNALLED - status)
        os._exit(status)


def _tell(text: str) -> None:
    """Add a message for the bot's author to its printing."""
    print(f"ACPC dealer: {text}", file=sys.stderr, flush=True)
