"""The workspace's Prefect server. `python -m` runs it."""

import math
import os
import secrets
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import unquote

from ...engine.errors import InputError
from ..databases import database_url, open_database, set_aside_if_damaged
from ..locks import lock
from ..shared import shared_prefect
from ..workspace import Workspace, write_atomically
from .asgi import own_pages_only, retried_while_busy
from .control import Server
from .hosting import LOOPBACK, Host


def prefect_server(workspace: Workspace) -> Server:
    return Server(workspace, "prefect")


@contextmanager
def use_prefect(workspace: Workspace) -> Iterator[Callable[[], dict[str, str]]]:
    """Yields a function that waits for the server, and gives the settings that reach it."""
    if shared := shared_prefect():
        yield lambda: shared
        return
    with lock(workspace.prefect / "lock"):
        if not prefect_server(workspace).is_alive:
            _fetch_stray_database(workspace)
            set_aside_if_damaged(_database(workspace), "Prefect")
    with prefect_server(workspace).in_use(__name__, str(idle_seconds())) as wait:
        yield lambda: {
            "PREFECT_API_URL": f"{wait()}/api",
            "PREFECT_API_AUTH_STRING": password_file(workspace).read_text(),
        }


def _database(workspace: Workspace) -> Path:
    return workspace.prefect / "prefect.db"


def _fetch_stray_database(workspace: Workspace) -> None:
    """Copy in the database that format 1 left outside a workspace whose path has a `?` or a `%`.

    Prefect's default puts the path into a URL unquoted, and SQLAlchemy then reads another path out of that.
    """
    own = _database(workspace)
    stray = Path(unquote(str(own).partition("?")[0]))
    if own.exists() or not stray.is_file():
        return
    copy = own.with_suffix(".tmp")
    with suppress(sqlite3.DatabaseError), open_database(stray) as source:
        source.execute("SELECT id FROM flow_run LIMIT 1")  # any other file of that name is not Prefect's
        with open_database(copy) as target:
            source.backup(target)
        copy.replace(own)


def _has_own_password(workspace: Workspace, owner: Path) -> bool:
    """A password that was cut short would be easy to guess, so it counts as none."""
    password = password_file(workspace)
    if not (password.exists() and owner.exists()):
        return False
    return owner.read_bytes() == bytes(workspace.root) and len(password.read_bytes()) >= len(_new_password())


def _new_password() -> str:
    return f"sparring:{secrets.token_urlsafe(24)}"


def prefect_address(workspace: Workspace) -> str | None:
    """Of the UI."""
    shared = shared_prefect().get("PREFECT_API_URL", "").rstrip("/").removesuffix("/api")
    return os.environ.get("SPARRING_PREFECT_UI") or shared or prefect_server(workspace).address


def password_file(workspace: Workspace) -> Path:
    return workspace.prefect / "password"


def idle_seconds() -> float:
    text = os.environ.get("SPARRING_IDLE_MINUTES") or "30"
    try:
        minutes = float(text)
    except ValueError:
        minutes = math.nan
    if not minutes >= 0:
        raise InputError(f"SPARRING_IDLE_MINUTES must be a number of minutes, not {text!r}")
    return 60 * minutes


def _serve(workspace: Workspace, idle: float) -> None:
    host = Host(prefect_server(workspace), idle, grace_seconds=3)
    # The password and the port outlast a restart, so that running jobs find the server again. A copy gets its own.
    owner = workspace.prefect / "password-of"
    if not _has_own_password(workspace, owner):
        write_atomically(password_file(workspace), _new_password())
        write_atomically(owner, bytes(workspace.root))
    host.keep(password_file(workspace))
    listener = host.bind(4200)
    port = listener.getsockname()[1]
    os.environ.update(
        PREFECT_HOME=str(workspace.prefect),
        PREFECT_SERVER_DATABASE_CONNECTION_URL=database_url(_database(workspace), "sqlite+aiosqlite"),
        PREFECT_API_URL=f"http://{LOOPBACK}:{port}/api",
        PREFECT_SERVER_API_AUTH_STRING=password_file(workspace).read_text(),
        PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS=f"http://{LOOPBACK}:{port}",
        PREFECT_SERVER_UI_API_URL="/api",
        PREFECT_SERVER_UI_STATIC_DIRECTORY=str(workspace.prefect / "ui"),
        PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE="100",
        # Prefect rounds this down to whole seconds, and at zero it spins on a whole core.
        PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL="1",
    )
    import uvicorn
    from prefect.server.api.server import create_app

    app = own_pages_only(retried_while_busy(create_app(final=True)), port, host.note_use)
    host.announce_when_up(port, "/api/health")
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)).run([listener])


if __name__ == "__main__":
    _serve(Workspace(Path(sys.argv[1])), float(sys.argv[2]))
