"""The dashboard's server. `python -m` runs it."""

import ipaddress
import os
import socket
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from ..engine.errors import InputError
from ..infra.servers.control import Server
from ..infra.servers.hosting import EVERY_ADDRESS, LOOPBACK, Host
from ..infra.workspace import Workspace
from .access import READ_ONLY_VARIABLE

ENTRY_SCRIPT = Path(__file__).with_name("entry.py")
_READ_ONLY = "read-only"


class Audience(NamedTuple):
    """Who a dashboard is for."""

    read_only: bool = False
    address: str = LOOPBACK

    @classmethod
    def checked(cls, read_only: bool, address: str) -> "Audience":
        """Refuse an address that this dashboard may not have, or that the machine does not have."""
        try:
            address = str(ipaddress.IPv4Address(LOOPBACK if address == "localhost" else address.strip()))
        except ValueError:
            raise InputError(f"--address takes an IPv4 address such as {EVERY_ADDRESS}, not {address!r}") from None
        if address != LOOPBACK and not read_only:
            raise InputError(
                f"whoever reaches the dashboard can start jobs, so it stays on {LOOPBACK}."
                f" Add --read-only to serve it on {address}"
            )
        try:
            socket.create_server((address, 0)).close()
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            way_out = f"give an address of this machine, or {EVERY_ADDRESS}"
            raise InputError(f"cannot serve on {address} ({cause}); {way_out}") from None
        return cls(read_only, address)

    @classmethod
    def of_arguments(cls, mode: str, address: str) -> "Audience":
        return cls(mode == _READ_ONLY, address)

    @property
    def arguments(self) -> tuple[str, str]:
        """These hand it to another process."""
        return _READ_ONLY if self.read_only else "full", self.address


OWNER = Audience()


def dashboard_server(workspace: Workspace, audience: Audience = OWNER) -> Server:
    """Each audience has a server of its own, so that a running one is never handed to another."""
    name = f"dashboard-{_READ_ONLY}-{audience.address}" if audience.read_only else "dashboard"
    return Server(workspace, name, is_client=True)


def use_dashboard(
    workspace: Workspace, port: int, audience: Audience = OWNER
) -> AbstractContextManager[Callable[[], str]]:
    return dashboard_server(workspace, audience).in_use(__name__, str(port), *audience.arguments)


def _stop_address_lookups() -> None:
    """Streamlit asks the internet for this machine's address when another site's page calls. No setting stops that."""
    from streamlit import net_util

    net_util.get_external_ip = lambda: None  # type: ignore[assignment]
    net_util.get_internal_ip = lambda: None


def _serve(workspace: Workspace, preferred_port: int, audience: Audience) -> None:
    host = Host(dashboard_server(workspace, audience), address=audience.address)
    from streamlit.web.cli import main

    _stop_address_lookups()
    port = host.free_port(preferred_port, keep_last=False)
    host.announce_when_up(port, "/_stcore/health")
    options = {
        "server.address": audience.address,
        "server.port": port,
        "server.headless": "true",
        "server.fileWatcherType": "none",
        "runner.postScriptGC": "false",  # a full collection after every redraw costs more than the redraw
        "client.toolbarMode": "viewer",
        "theme.light.primaryColor": "#0072B2",
        "theme.dark.primaryColor": "#56B4E9",
    }
    if audience.read_only:
        os.environ[READ_ONLY_VARIABLE] = "1"
        options["server.maxUploadSize"] = 0  # Streamlit takes a file even where no page asks for one
    flags = [f"--{name}={value}" for name, value in options.items()]
    if audience.address == LOOPBACK:  # a site whose name leads to loopback must not reach it
        flags += [f"--server.allowedHosts={name}" for name in (LOOPBACK, "localhost")]
    main(["run", str(ENTRY_SCRIPT), *flags])


if __name__ == "__main__":
    _serve(Workspace(Path(sys.argv[1])), int(sys.argv[2]), Audience.of_arguments(*sys.argv[3:]))
