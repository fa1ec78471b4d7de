"""Starting, finding and stopping a workspace's servers.

Everything is told by held locks in the workspace, never by process ids, so nothing is stale after a crash and a
copy of the workspace cannot mistake the original's servers for its own.
"""

import os
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from ..locks import is_held, lock, try_lock
from ..privacy import private_settings
from ..workspace import Workspace

START_SECONDS = 300
STOP_SECONDS = 60
ALIVE_LOCK = "SPARRING_ALIVE_LOCK"
"""This environment variable gives a server the descriptor of its lock."""

_START_POLL_SECONDS = 0.1
_STOP_POLL_SECONDS = 0.05
_MAX_LOG_BYTES = 10_000_000
_STOPPED_FIRST = ("supervisor", "scheduler", "worker", "job")
"""Each of these can start those after it, so they are stopped in this order."""


class ServerError(OSError):
    """A server did not start or did not stop."""


@dataclass(frozen=True)
class Server:
    """A handle on one of a workspace's background processes, which need not be running."""

    workspace: Workspace
    name: str
    is_client: bool = False
    """This tells whether it gets the user's Prefect and MLflow settings, which could mislead those servers."""

    def file(self, suffix: str) -> Path:
        """Return the path of the server's `log`, or of one of its locks.

        The server holds `alive` and `ready`, its users hold `used`, and whoever wants it gone holds `stop`.
        """
        return self.workspace.servers / f"{self.name}.{suffix}"

    @property
    def is_alive(self) -> bool:
        return is_held(self.file("alive"))

    @property
    def address(self) -> str | None:
        """This is the server's URL, or None if it is not answering."""
        return self.file("ready").read_text() if is_held(self.file("ready")) else None

    def likely_address(self, usual_port: int) -> str:
        """Give its URL, or else the one that it had last or usually gets. This is for links that are followed later."""
        with suppress(OSError):
            if found := re.fullmatch(r"http://[\d.]+:\d{4,5}", self.file("ready").read_text(errors="replace")):
                return found[0]
        return f"http://127.0.0.1:{usual_port}"

    def open_log(self) -> BinaryIO:
        """Open the log for appending. One that has grown large is emptied first."""
        log = self.file("log")
        return log.open("wb") if log.exists() and log.stat().st_size > _MAX_LOG_BYTES else log.open("ab")

    def launch(self, module: str, *arguments: str) -> subprocess.Popen[bytes] | None:
        """Run `module` as this server, unless it is running.

        The process is handed its lock, so it counts as alive from its first moment and `stop` cannot miss it.
        """
        alive = None if self.is_alive else try_lock(self.file("alive"))
        if alive is None:
            return None
        kept = {k: v for k, v in os.environ.items() if self.is_client or not k.startswith(("PREFECT_", "MLFLOW_"))}
        own = {"SPARRING_WORKSPACE": str(self.workspace.root), ALIVE_LOCK: str(alive.fileno())}
        with alive, self.open_log() as file:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", module, str(self.workspace.root), *arguments],
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                cwd=self.workspace.servers,
                env=kept | private_settings() | own,
                pass_fds=[alive.fileno()],
                start_new_session=True,
            )

    @contextmanager
    def in_use(self, module: str, *arguments: str) -> Iterator[Callable[[], str]]:
        """Keep the server up within a block.

        Yield a function that waits for its address, and restarts it if need be.
        """
        process: subprocess.Popen[bytes] | None = None

        def wait() -> str:
            nonlocal process
            deadline = time.monotonic() + START_SECONDS
            while (address := self.address) is None:
                status = process.poll() if process else 0
                if process and status:
                    with suppress(OSError):
                        os.killpg(process.pid, signal.SIGKILL)  # whatever it left behind
                has_failed = status is not None and status > 0
                if has_failed or time.monotonic() > deadline:
                    process = None
                    raise ServerError(f"the {self.name} server did not start; see {self.file('log')}")
                if status is not None:  # it was killed, or another that was starting has gone
                    process = self.launch(module, *arguments)
                time.sleep(_START_POLL_SECONDS)
            return address

        with lock(self.file("used"), shared=True):
            process = self.launch(module, *arguments)
            yield wait

    def stop(self) -> bool:
        """Ask the server to stop and wait until it has. Tell whether it was running."""
        if not self.is_alive:
            return False
        deadline = time.monotonic() + STOP_SECONDS
        with lock(self.file("stop")):
            while self.is_alive:
                if time.monotonic() > deadline:
                    raise ServerError(f"the {self.name} server did not stop; see {self.file('log')}")
                time.sleep(_STOP_POLL_SECONDS)
        return True


def is_going_down(workspace: Workspace) -> bool:
    """Tell whether `stop_all` is at work, as in `sparring down`."""
    return is_held(workspace.servers / "down")


def stop_servers(workspace: Workspace, prefix: str) -> list[str]:
    """Stop the servers whose names have this prefix, and name those that were running."""
    names = [path.stem for path in sorted(workspace.servers.glob(f"{prefix}*.alive"))]
    return [name for name in names if Server(workspace, name).stop()]


def stop_all(workspace: Workspace) -> list[str]:
    """Stop every server and job of the workspace, and name those that were running."""
    if not workspace.servers.is_dir():
        return []
    with lock(workspace.servers / "down"):
        return [name for prefix in (*_STOPPED_FIRST, "") for name in stop_servers(workspace, prefix)]
