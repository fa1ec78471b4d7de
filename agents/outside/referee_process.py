"""A referee in a process of its own, which plays the matches that it is sent.

The bots stay loaded in the job's process, which starts and ends their instances when the referee asks. The two talk
over a socket, and the referee ends when that closes.
"""

import pickle
import sys
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from multiprocessing.connection import Connection
from multiprocessing.reduction import send_handle
from typing import Any, NamedTuple

from ...engine.agent import Agent
from ...engine.game import Game
from ...engine.match import Match, TableResult
from ...engine.referee import Limits, Seat
from .seat import RemoteSeat, greeting_for

_PROGRESS_SECONDS = 0.1


class BotStandIn(NamedTuple):
    """What a referee is told of a user's bot, whose files stay in the job's process."""

    identity: str
    arguments: dict[str, Any]


class Order(NamedTuple):
    """A match, and the deals of it to play."""

    pickled_game: bytes
    agents: list[Agent | BotStandIn]
    settings: dict[str, Any]
    """These are the other fields of the match."""
    first: int
    last: int


@dataclass(frozen=True)
class _JobsBot(Agent):
    """A user's bot that is loaded in the job's process. It is its own `Launcher`, and passes each request on."""

    job: Connection
    slot: int
    stand_in: BotStandIn

    @property
    def identity(self) -> str:
        return self.stand_in.identity

    def new_player(self, game: Game) -> Any:
        raise NotImplementedError("a user's bot plays only in processes of its own")

    def new_seat(self, game: Game, seed: int, limits: Limits) -> Seat:
        return RemoteSeat(lambda: self, greeting_for(game, seed, self.stand_in.arguments), limits)

    def launch(self, files: tuple[int, int, int]) -> int:
        self.job.send(("launch", self.slot))
        for file in files:
            send_handle(self.job, file, None)
        return int(self._answer())

    def end(self, instance: int) -> None:
        self.job.send(("end", instance))

    def reap(self, instance: int) -> str:
        self.job.send(("reap", instance))
        return str(self._answer())

    def _answer(self) -> Any:
        answer = self.job.recv()
        if isinstance(answer, Exception):
            raise answer
        return answer


class _Progress:
    """Tells the job of the deals that were played, a few times a second."""

    def __init__(self, job: Connection) -> None:
        self._job = job
        self._deals = 0.0
        self._told = time.monotonic()

    def add(self, deals: float) -> None:
        self._deals += deals
        if time.monotonic() - self._told > _PROGRESS_SECONDS:
            self.tell()

    def tell(self) -> None:
        self._job.send(("progress", self._deals))
        self._deals = 0.0
        self._told = time.monotonic()


@lru_cache(maxsize=1)
def _game_of(pickled: bytes) -> Game:
    """Unpickle a game. It builds its tables when first played, so the same one is kept from order to order."""
    game: Game = pickle.loads(pickled)  # noqa: S301 - the job has just sent it, and it is never stored
    return game


def _play(job: Connection, order: Order) -> TableResult:
    agents = [
        _JobsBot(job, slot, each) if isinstance(each, BotStandIn) else each for slot, each in enumerate(order.agents)
    ]
    match = Match(_game_of(order.pickled_game), agents, **order.settings)
    progress = _Progress(job)
    result = match.play(order.first, order.last, progress.add)
    progress.tell()
    return result


def main() -> None:
    """Play the job's orders until its socket closes."""
    job = Connection(int(sys.argv[1]))
    with suppress(EOFError, ConnectionError):
        while True:
            order = job.recv()
            try:
                job.send(("done", _play(job, order)))
            except Exception as error:
                error.add_note(f"In a referee's process:\n{traceback.format_exc()}")
                job.send(("failed", error))
