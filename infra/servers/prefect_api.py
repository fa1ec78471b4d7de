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

import httpx

from ...engine.errors import InputError
from ..databases import database_url, open_database, set_aside_if_damaged
from ..locks import lock
from ..prefect_settings import is_in_flow, prefect_settings, talking_to
from ..workspace import Workspace, write_atomically
from .asgi import own_pages_only, retried_while_busy
from .control import Server
from .hosting import LOOPBACK, Host

USUAL_PORT = 4200
_USUAL_IDLE_MINUTES = 30
_SHUTDOWN_SECONDS = 3


def prefect_server(workspace: Workspace) -> Server:
    return Server(workspace, "prefect")


def is_prefect_shared(workspace: Workspace) -> bool:
    """Tell whether the user's settings, or the flow that calls, lead to another server than the workspace's own."""
    api = prefect_settings().api
    is_own = bool(api.auth_string and api.auth_string.get_secret_value() == _own_password(workspace))
    return not is_own and (bool(api.url) or is_in_flow())


def check_shared_prefect(workspace: Workspace) -> None:
    """Refuse a lab's server that cannot be used. Prefect's client asks, so that its certificate and login count."""
    if is_in_flow() or not is_prefect_shared(workspace):
        return
    from prefect import get_client

    try:
        with talking_to({}), get_client(sync_client=True) as client:
            client.hello()
    except (httpx.HTTPError, httpx.InvalidURL, OSError) as error:
        url = httpx.URL(prefect_settings().api.url or "").copy_with(userinfo=b"")
        cause = error.response.reason_phrase if isinstance(error, httpx.HTTPStatusError) else error
        raise InputError(
            f"PREFECT_API_URL names {url}, which cannot be used ({cause})."
            " Start it, give its login or its certificate in Prefect's own settings, or unset that"
        ) from None


@contextmanager
def use_prefect(workspace: Workspace) -> Iterator[Callable[[], dict[str, str]]]:
    """Keep the workspace's server up within a block, unless a shared one is used.

    Yield a function that waits for the server and returns the settings that reach it. A shared server needs none.
    """
    if is_prefect_shared(workspace):
        yield dict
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


def _owner_file(workspace: Workspace) -> Path:
    """This file names the workspace that the password was made for."""
    return workspace.prefect / "password-of"


def _own_password(workspace: Workspace) -> str | None:
    """Read the server's password, or return None if it needs a new one.

    A password that was cut short would be easy to guess, so it does not count. Nor does one that was copied along with
    the workspace.
    """
    with suppress(OSError):
        password = password_file(workspace).read_text(errors="replace")
        if _owner_file(workspace).read_bytes() == bytes(workspace.root) and len(password) >= len(_new_password()):
            return password
    return None


def _new_password() -> str:
    return f"sparring:{secrets.token_urlsafe(24)}"


def prefect_address(workspace: Workspace) -> str | None:
    """Return the address of Prefect's UI, or None if there is none now."""
    if given := os.environ.get("SPARRING_PREFECT_UI"):
        return given
    return prefect_settings().ui_url if is_prefect_shared(workspace) else prefect_server(workspace).address


def password_file(workspace: Workspace) -> Path:
    return workspace.prefect / "password"


def idle_seconds() -> float:
    """Read how long the server stays up without a user, or raise InputError if the setting is no such time."""
    text = os.environ.get("SPARRING_IDLE_MINUTES") or str(_USUAL_IDLE_MINUTES)
    try:
        minutes = float(text)
    except ValueError:
        minutes = math.nan
    if not minutes >= 0:
        raise InputError(f"SPARRING_IDLE_MINUTES must be a number of minutes, not {text!r}")
    return 60 * minutes


def _serve(workspace: Workspace, idle: float) -> None:
    """Make this process the workspace's Prefect server, until it has been idle for so many seconds."""
    host = Host(prefect_server(workspace), idle, grace_seconds=_SHUTDOWN_SECONDS)
    # The password and the port outlast a restart, so that running jobs find the server again. A copy gets its own.
    if not _own_password(workspace):
        write_atomically(password_file(workspace), _new_password())
        write_atomically(_owner_file(workspace), bytes(workspace.root))
    host.keep(password_file(workspace))
    listener = host.bind(USUAL_PORT)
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
