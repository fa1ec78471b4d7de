"""Starting, finding and stopping a workspace's servers.

Everything is told by held locks in the workspace, never by process ids, so nothing is stale after a crash and a
copy of the workspace cannot mistake the original's servers for its own.
"""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from ..locks import is_held, lock
from ..privacy import private_settings
from ..workspace import Workspace

START_SECONDS = 300
STOP_SECONDS = 60


class ServerError(OSError):
    pass


@dataclass(frozen=True)
class Server:
    workspace: Workspace
    name: str

    def file(self, suffix: str) -> Path:
        """`alive` and `ready` are held by the server, `used` by its users and `stop` by whoever wants it gone."""
        return self.workspace.servers / f"{self.name}.{suffix}"

    @property
    def is_alive(self) -> bool:
        return is_held(self.file("alive"))

    @property
    def address(self) -> str | None:
        """Its URL, if it is answering."""
        return self.file("ready").read_text() if is_held(self.file("ready")) else None

    @contextmanager
    def in_use(self, module: str, *arguments: str) -> Iterator[Callable[[], str]]:
        """Keep the server up, starting `module` as it if need be. Yields a function that waits for its address."""

        process: subprocess.Popen[bytes] | None = None

        def launch() -> subprocess.Popen[bytes] | None:
            if self.is_alive:
                return None
            # The user's own settings for these tools could point a server at another database.
            environment = {k: v for k, v in os.environ.items() if not k.startswith(("PREFECT_", "MLFLOW_"))}
            with self.file("log").open("ab") as log:
                return subprocess.Popen(
                    [sys.executable, "-P", "-m", module, str(self.workspace.root), *arguments],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    cwd=self.workspace.servers,
                    env=environment | private_settings(),
                    start_new_session=True,
                )

        def wait() -> str:
            nonlocal process
            deadline = time.monotonic() + START_SECONDS
            while (address := self.address) is None:
                if (process and (process.poll() or 0) > 0) or time.monotonic() > deadline:
                    raise ServerError(f"the {self.name} server did not start; see {self.file('log')}")
                if not process or process.poll() is not None:  # another that was starting has gone
                    process = launch()
                time.sleep(0.1)
            return address

        with lock(self.file("used"), shared=True):
            process = launch()
            yield wait

    def stop(self) -> bool:
        """Whether there was a server to stop."""
        if not self.is_alive:
            return False
        deadline = time.monotonic() + STOP_SECONDS
        with lock(self.file("stop")):
            while self.is_alive:
                if time.monotonic() > deadline:
                    raise ServerError(f"the {self.name} server did not stop; see {self.file('log')}")
                time.sleep(0.05)
        return True


def stop_all(workspace: Workspace) -> list[str]:
    """The names of the servers that were running."""
    servers = [Server(workspace, path.stem) for path in sorted(workspace.servers.glob("*.alive"))]
    running = [server for server in servers if server.is_alive]
    for server in running:
        server.stop()
    return [server.name for server in running]
