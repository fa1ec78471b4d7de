"""A table that runs in a thread, and a client that speaks its protocol, for the tests of tables."""

import json
import queue
import socket
from contextlib import suppress
from pathlib import Path

import numpy as np

from sparring.flows.jobs.registry import make_job
from sparring.flows.jobs.runner import Runner, Watcher

BLUFF = str(Path(__file__).parents[2] / "examples" / "games" / "bluff.py")
PATIENCE = 180
"""No test waits this long unless it fails."""
TOKEN = "0123456789abcdef" * 2


class Hosted(Watcher):
    """A table in a thread, which keeps the rows that it would store."""

    def __init__(self, pool, game, spec):
        self.job = make_job("table", {"game": game, "move_seconds": PATIENCE} | spec)
        self.job.warm_up()
        self.notes = []
        self.parts = {}
        self._invitations = queue.Queue()
        self.runner = Runner(1, self)
        self.runner.journal.store = lambda table, rows, part: self.parts.update(
            {(table, part): [{"game": self.job.game.identity} | row for row in rows]}
        )
        self._outcome = pool.submit(self.job.run, self.runner)
        self.seats = [invitation.address for invitation in self._invitations.get(timeout=PATIENCE)]

    def invite(self, invitations):
        self._invitations.put(invitations)

    def note(self, text):
        self.notes.append(text)

    @property
    def outcome(self):
        return self._outcome.result(PATIENCE)

    @property
    def report(self):
        return self.outcome.report

    def rows(self, table):
        assert self.report
        return [row for (name, _), rows in self.parts.items() if name == table for row in rows]


class Wire:
    """A client as someone would write it from the docs."""

    def __init__(self, seat, greeting=None, first_line=None):
        self.link = socket.create_connection((seat.host, seat.port), PATIENCE)
        self.lines = self.link.makefile("rb")
        self.received = []
        self.link.sendall(first_line or f"{seat.token}\r\n".encode())
        if greeting is not None:
            self.start = self.read()["start"]
            self.send(greeting)

    def read(self):
        with suppress(ConnectionResetError):
            if line := self.lines.readline():
                self.received.append(line)
                return json.loads(line)
        return None

    def question(self):
        while "id" not in (message := self.read()):
            pass
        return message

    def send(self, reply):
        self.link.sendall(json.dumps(reply).encode() + b"\n")

    def play(self, choose=lambda view: view["legal_actions"][-1]):
        while message := self.read():
            if "view" in message:
                self.send({} if "returns" in message else {"action": choose(message["view"])})
        self.close()
        return self

    def close(self):
        self.lines.close()
        self.link.close()


def at_random(seed):
    rng = np.random.default_rng(seed)
    return lambda view: view["legal_actions"][rng.integers(len(view["legal_actions"]))]
