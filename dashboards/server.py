"""The dashboard's server. `python -m` runs it."""

import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

from ..infra.servers.control import Server
from ..infra.servers.hosting import LOOPBACK, Host
from ..infra.workspace import Workspace

ENTRY_SCRIPT = Path(__file__).with_name("entry.py")


def dashboard_server(workspace: Workspace) -> Server:
    return Server(workspace, "dashboard", is_client=True)


def use_dashboard(workspace: Workspace, port: int) -> AbstractContextManager[Callable[[], str]]:
    return dashboard_server(workspace).in_use(__name__, str(port))


def _serve(workspace: Workspace, preferred_port: int) -> None:
    host = Host(dashboard_server(workspace))
    from streamlit.web.cli import main

    port = host.free_port(preferred_port, keep_last=False)
    host.announce_when_up(port, "/_stcore/health")
    options = {
        "server.address": LOOPBACK,
        "server.port": port,
        "server.headless": "true",
        "server.fileWatcherType": "none",
        "runner.postScriptGC": "false",  # a full collection after every redraw costs more than the redraw
        "client.toolbarMode": "viewer",
        "theme.light.primaryColor": "#0072B2",
        "theme.dark.primaryColor": "#56B4E9",
    }
    # Its form starts jobs, so a site whose name leads to loopback must not reach it.
    hosts = [f"--server.allowedHosts={name}" for name in (LOOPBACK, "localhost")]
    main(["run", str(ENTRY_SCRIPT), *hosts, *(f"--{name}={value}" for name, value in options.items())])


if __name__ == "__main__":
    _serve(Workspace(Path(sys.argv[1])), int(sys.argv[2]))
