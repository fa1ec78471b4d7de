"""Referees in processes of their own.

A referee is Python code, and threads run that one at a time. So a job with many tables of users' bots gives each of
its threads a process to play them in.
"""

import itertools
import os
import pickle
from contextlib import suppress
from multiprocessing.reduction import recv_handle

from ...engine.errors import InputError
from ...engine.match import Match, OnProgress, TableResult
from ...engine.referee import PlayerError
from ..built_in import BuiltIn
from . import referee_process
from .bot import UserBot
from .instance import Launcher
from .python_processes import WAIT_SECONDS, ProcessPool, PythonProcess
from .referee_process import BotStandIn, Order

_COMMAND = f"from {referee_process.__name__} import main; main()"
"""With `-m` the module would be `__main__`, and have other classes than those of the orders that it is sent."""


def can_be_sent(match: Match) -> bool:
    """Tell whether a match has a user's bot, and no agent that another process would be slow to load."""
    has_bot = any(isinstance(agent, UserBot) for agent in match.agents)
    is_light = all(isinstance(agent, UserBot | BuiltIn) for agent in match.agents)
    return has_bot and is_light and not match.limits.debug


class _Referee(PythonProcess):
    """The job's end of one referee's process."""

    def __init__(self) -> None:
        super().__init__(_COMMAND)
        self._instances: dict[int, tuple[Launcher, int]] = {}
        """By the number that the referee knows, these are each running instance's launcher and its number there."""
        self._numbers = itertools.count(1)

    def play(self, match: Match, first: int, last: int, on_progress: OnProgress) -> TableResult:
        agents = [
            BotStandIn(each.identity, each.arguments) if isinstance(each, UserBot) else each for each in match.agents
        ]
        settings = {name: value for name, value in vars(match).items() if name not in ("game", "agents")}
        order = Order(pickle.dumps(match.game), agents, settings, first, last)
        with self.talking("referee"):
            self.connection.send(order)
            return self._attend(match, on_progress)

    def _attend(self, match: Match, on_progress: OnProgress) -> TableResult:
        """Do what the referee asks, until it has the result."""
        while True:
            if not self.connection.poll(WAIT_SECONDS):
                on_progress(0)
                continue
            match self.connection.recv():
                case "progress", deals:
                    on_progress(deals)
                case "launch", slot:
                    self.connection.send(self._launch(match, slot))
                case "end", number:
                    self._end(number)
                case "reap", number:
                    self.connection.send(self._reap(number))
                case "done", TableResult() as result:
                    return result
                case "failed", error:
                    raise error

    def _launch(self, match: Match, slot: int) -> int | Exception:
        """Start an instance on the three files that the referee sends next. An error is its answer, to raise there."""
        bot = match.agents[slot]
        assert isinstance(bot, UserBot)
        files = recv_handle(self.connection), recv_handle(self.connection), recv_handle(self.connection)
        try:
            launcher = bot.launcher(match.game, match.limits)
            number = next(self._numbers)
            self._instances[number] = launcher, launcher.launch(files)
            return number
        except (InputError, PlayerError) as error:
            return error
        finally:
            for file in files:
                os.close(file)

    def _end(self, number: int) -> None:
        launcher, instance = self._instances.pop(number)
        with suppress(PlayerError):
            launcher.end(instance)

    def _reap(self, number: int) -> str | Exception:
        launcher, instance = self._instances.pop(number)
        try:
            return launcher.reap(instance)
        except PlayerError as error:
            return error

    def close(self) -> None:
        super().close()
        for number in list(self._instances):
            self._end(number)


class Referees(ProcessPool[_Referee]):
    """A pool of referees' processes."""

    def __init__(self) -> None:
        super().__init__(_Referee)

    def play(self, match: Match, first: int, last: int, on_progress: OnProgress) -> TableResult:
        """Return what `match.play` would, from a referee's process if the match can be sent to one."""
        if not can_be_sent(match):
            return match.play(first, last, on_progress)
        with self.borrowed() as referee:
            return referee.play(match, first, last, on_progress)
