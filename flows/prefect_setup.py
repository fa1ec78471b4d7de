"""Settings that Prefect reads when it is first imported."""

import importlib
import os
import sys
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Any

from ..infra.privacy import private_settings
from ..infra.workspace import Workspace


def import_prefect(workspace: Workspace) -> None:
    if "prefect" in sys.modules:
        return
    os.environ.update(private_settings(), PREFECT_HOME=str(workspace.prefect))
    # Logs still reach Prefect's UI. The terminal has the progress bar.
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    importlib.import_module("prefect")


def talking_to(connection: Mapping[str, str]) -> AbstractContextManager[Any]:
    """With the settings that `use_prefect` gives."""
    from prefect import settings

    given = {**connection, "PREFECT_CLIENT_MAX_RETRIES": 3}
    return settings.temporary_settings({getattr(settings, name): value for name, value in given.items()})


def drop_unsent_events() -> None:
    """For a server that has gone. At exit Prefect would retry each for ten seconds, and it has no switch for that."""
    from prefect.events.worker import EventsWorker

    for service in list(EventsWorker._instances.values()):  # type: ignore[misc]
        with service._queue.mutex:
            service._queue.queue.clear()
