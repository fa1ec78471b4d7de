"""Commands that start and stop servers."""

import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from .interrupts import wind_down_within
from .options import Seed

if TYPE_CHECKING:
    from ..dashboards.server import Audience

commands = Typer()
Port = Annotated[
    int, Option(min=1, max=65535, metavar="N", help="The dashboard's port. If it is taken, a free one is used.")
]
NoBrowser = Annotated[bool, Option("--no-browser", help="Print the dashboard's address, and open no browser.")]
ReadOnly = Annotated[
    bool,
    Option("--read-only", help="Let others browse it, with no jobs, Play, uploads, tracebacks, seeds or league deals."),
]
Address = Annotated[
    str, Option("--address", "--host", metavar="IP", help="With --read-only, serve here: 0.0.0.0 is every address.")
]
_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 8501
_WATCH_SECONDS = 0.3
_STOP_SECONDS = 60


def _dashboard_line(url: str, audience: "Audience") -> str:
    from ..infra.servers.hosting import EVERY_ADDRESS

    if audience.address == EVERY_ADDRESS:
        return f"Dashboard: {url} (read-only, and on this port at every address of this machine)"
    return f"Dashboard: {url} (read-only)" if audience.read_only else f"Dashboard: {url}"


def _serve_dashboard(port: int, no_browser: bool, audience: "Audience", work: Callable[[], None] | None = None) -> None:
    """Open the dashboard, do any work that is to fill it, and then serve it and MLflow's UI until Ctrl-C."""
    import webbrowser

    from ..dashboards.server import dashboard_server, use_dashboard
    from ..infra.prefect_settings import pass_settings_on
    from ..infra.servers.mlflow_ui import use_mlflow_ui
    from ..infra.workspace import Workspace
    from .terminal import say

    workspace = Workspace.open()
    workspace.create()
    pass_settings_on()
    say("Starting the dashboard. Ctrl-C stops it.", style="dim", stderr=True)
    with use_dashboard(workspace, port, audience) as wait_for_dashboard:
        url = wait_for_dashboard()
        say(_dashboard_line(url, audience))
        if sys.stdout.isatty() and not no_browser:
            webbrowser.open(url)
        if work:
            work()
            say(f"All done. The dashboard stays at {url} until Ctrl-C.")
        with use_mlflow_ui(workspace) as wait_for_mlflow:
            say(f"MLflow:    {wait_for_mlflow()}")
            while dashboard_server(workspace, audience).is_alive:
                time.sleep(_WATCH_SECONDS)


@commands.command()
def demo(
    no_dashboard: Annotated[bool, Option("--no-dashboard", help="Only run the jobs.")] = False,
    seed: Seed = None,
    port: Port = _USUAL_PORT,
    no_browser: NoBrowser = False,
) -> None:
    """Open the dashboard, and fill it with small studies."""
    from ..dashboards.server import OWNER

    def fill_workspace() -> None:
        from .demo import run_demo  # imported late, so that the dashboard does not wait for it

        run_demo(seed)

    if no_dashboard:
        fill_workspace()
    else:
        _serve_dashboard(port, no_browser, OWNER, work=fill_workspace)


@commands.command()
def dashboard(
    port: Port = _USUAL_PORT, no_browser: NoBrowser = False, read_only: ReadOnly = False, address: Address = _LOOPBACK
) -> None:
    """Open the dashboard and MLflow's UI, until Ctrl-C."""
    from ..dashboards.server import Audience

    _serve_dashboard(port, no_browser, Audience.checked(read_only, address))


@commands.command()
def up(
    port: Port = _USUAL_PORT,
    no_dashboard: Annotated[bool, Option("--no-dashboard", help="Leave the dashboard out.")] = False,
    foreground: Annotated[bool, Option("--foreground", help="Stay, and stop all on Ctrl-C or SIGTERM.")] = False,
    read_only: ReadOnly = False,
    address: Address = _LOOPBACK,
) -> None:
    """Keep Prefect, MLflow, the dashboard and the schedules running."""
    from ..dashboards.server import Audience, dashboard_server
    from ..flows.launch import check_shared_servers
    from ..infra.prefect_settings import pass_settings_on
    from ..infra.schedules import schedule_rows
    from ..infra.servers.control import stop_all
    from ..infra.servers.mlflow_ui import mlflow_address
    from ..infra.servers.prefect_api import idle_seconds, password_file, prefect_address, prefect_server
    from ..infra.workspace import Workspace
    from . import supervisor
    from .terminal import say

    audience = Audience.checked(read_only, address)
    workspace = Workspace.open()
    idle_seconds()
    check_shared_servers(workspace)
    pass_settings_on()
    workspace.create()
    say("Starting the servers.", style="dim", stderr=True)
    try:
        dashboard_port = "0" if no_dashboard else str(port)
        with supervisor.supervisor(workspace).in_use(supervisor.__name__, dashboard_port, *audience.arguments) as wait:
            wait()
        is_own_server = prefect_server(workspace).is_alive
        password = f" (the password is in {password_file(workspace)})" if is_own_server else ""
        if url := dashboard_server(workspace, audience).address:
            say(_dashboard_line(url, audience))
        elif no_dashboard:
            say("Dashboard: not running")
        else:
            say("Dashboard: not as asked, since the servers were up with other options. Run `sparring down` first.")
        say(f"MLflow:    {mlflow_address(workspace) or 'no UI'}")
        say(f"Prefect:   {prefect_address(workspace)}{password}")
        for row in schedule_rows(workspace):
            if row["problem"]:
                say(f"Warning: the schedule {row['name']} is not running: {row['problem']}.", stderr=True)
        say("Schedules are running. `sparring down` stops it all.")
        while foreground and supervisor.supervisor(workspace).is_alive:
            time.sleep(_WATCH_SECONDS)
    except KeyboardInterrupt:
        wind_down_within(_STOP_SECONDS)
        stop_all(workspace)
        raise


@commands.command()
def down() -> None:
    """Stop the workspace's servers."""
    from ..infra.servers.control import stop_all
    from ..infra.workspace import Workspace

    stopped = stop_all(Workspace.open())
    print(f"Stopped: {', '.join(stopped)}." if stopped else "No server was running.")
