"""The fixtures `fork`, for a job in a process of its own that a test can kill, and `host`, for a networked table."""

import json
import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from .table_clients import Hosted

FORK_SERVER = Path(__file__).with_name("fork_server.py")
FIRST_ENVIRONMENT = {
    name: value for name, value in os.environ.items() if name not in ("PREFECT_API_URL", "MLFLOW_TRACKING_URI")
}


class Forked:
    """A command that the fork server runs. It has the part of `Popen` that the tests use."""

    def __init__(self, requests, arguments, environment):
        out, out_end = os.pipe()
        err, err_end = os.pipe()
        channel, channel_end = socket.socketpair()
        with channel_end:
            socket.send_fds(requests, [b"."], [out_end, err_end, channel_end.fileno()])
        os.close(out_end)
        os.close(err_end)
        self.stdout = os.fdopen(out)
        self.stderr = os.fdopen(err)
        self.returncode = None
        self._channel = channel
        command = {"arguments": arguments, "environment": environment, "folder": str(Path.cwd())}
        channel.sendall(json.dumps(command).encode() + b"\n")
        self.pid = self._read_number(timeout=None)

    def _read_number(self, timeout):
        self._channel.settimeout(timeout)
        line = self._channel.recv(1)
        self._channel.settimeout(None)
        while not line.endswith(b"\n"):
            byte = self._channel.recv(1)
            assert byte, "the fork server has gone"
            line += byte
        return int(line)

    def wait(self, timeout=None):
        if self.returncode is None:
            self.returncode = self._read_number(timeout)
        return self.returncode

    def poll(self):
        with suppress(BlockingIOError):
            self.wait(timeout=0)
        return self.returncode

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)

    def communicate(self, timeout=None):
        readers = ThreadPoolExecutor(2)
        texts = [readers.submit(stream.read) for stream in (self.stdout, self.stderr)]
        readers.shutdown(wait=False)
        self.wait(timeout)
        return tuple(text.result(timeout) for text in texts)

    def close(self):
        self.kill()
        self.communicate()
        for each in (self.stdout, self.stderr, self._channel):
            each.close()


@pytest.fixture(scope="session")
def fork_server(tmp_path_factory):
    """Its environment is that from before any test, to which each command adds its own."""
    environment = FIRST_ENVIRONMENT | {"PREFECT_PROFILES_PATH": str(tmp_path_factory.mktemp("fork") / "profiles.toml")}
    requests, servers_end = socket.socketpair()
    command = [sys.executable, "-P", FORK_SERVER]
    with servers_end:  # Python notes at its start whether its output can seek, and that of the commands cannot
        server = subprocess.Popen(command, stdin=servers_end, stdout=subprocess.PIPE, env=environment)
    with server, requests:
        yield requests


@pytest.fixture
def fork(request, spawn):
    """Start a command as `spawn` does, but with its imports made, which saves 4 s for a recorded job.

    A test of how a command starts, or of a setting that is read on import, needs `spawn`.
    """
    if sys.platform != "linux":  # elsewhere, the system's libraries do not survive a fork
        yield spawn
        return
    processes = []

    def start(*arguments, **environment):
        requests = request.getfixturevalue("fork_server")
        processes.append(Forked(requests, list(map(str, arguments)), os.environ | environment))
        return processes[-1]

    yield start
    for process in processes:
        process.close()


@pytest.fixture
def pool():
    with ThreadPoolExecutor(8) as pool:
        yield pool


@pytest.fixture
def host(pool):
    """Start tables in threads, and stop them when the test ends."""
    tables = []

    def start(game, **spec):
        tables.append(Hosted(pool, game, spec))
        return tables[-1]

    yield start
    for table in tables:
        table.runner.stop()
