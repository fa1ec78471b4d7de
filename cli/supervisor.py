"""The process behind `sparring up`, which starts each server again when it dies. `python -m` runs it."""

import math
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from ..dashboards.server import Audience, use_dashboard
from ..flows.scheduling.scheduler import use_scheduler
from ..infra.servers.control import Server
from ..infra.servers.hosting import Host
from ..infra.servers.mlflow_ui import use_mlflow_ui
from ..infra.servers.prefect_api import use_prefect
from ..infra.workspace import Workspace

_LOOK_SECONDS = 1
_RETRY_SECONDS = 10


def supervisor(workspace: Workspace) -> Server:
    return Server(workspace, "supervisor", is_client=True)


def _supervise(workspace: Workspace, dashboard_port: int, audience: Audience) -> None:
    """Keep every server running until this process is stopped. A port of zero means no dashboard."""
    host = Host(supervisor(workspace), idle_seconds=math.inf)
    with ExitStack() as stack:
        waits: list[Callable[[], object]] = [stack.enter_context(use_prefect(workspace))]
        waits += [stack.enter_context(use(workspace)) for use in (use_scheduler, use_mlflow_ui)]
        if dashboard_port:
            waits.append(stack.enter_context(use_dashboard(workspace, dashboard_port, audience)))
        for wait in waits:
            wait()
        host.announce("running")
        while True:
            for wait in waits:
                try:
                    wait()
                except OSError:
                    traceback.print_exc(limit=0)
                    time.sleep(_RETRY_SECONDS)
            time.sleep(_LOOK_SECONDS)


if __name__ == "__main__":
    _supervise(Workspace(Path(sys.argv[1])), int(sys.argv[2]), Audience.of_arguments(*sys.argv[3:]))
