"""Importing Prefect, and pointing it at a server."""

import importlib
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from ..infra.privacy import private_settings
from ..infra.workspace import Workspace


def import_prefect(workspace: Workspace) -> None:
    if "prefect" in sys.modules:
        return
    os.environ.update(private_settings(), PREFECT_HOME=str(workspace.prefect))
    # Logs still reach Prefect's UI. The terminal has the progress bar.
    for logs in ("HANDLERS_CONSOLE", "INTERNAL"):
        os.environ.setdefault(f"PREFECT_LOGGING_{logs}_LEVEL", "CRITICAL")
    importlib.import_module("prefect")


@contextmanager
def talking_to(connection: Mapping[str, str]) -> Iterator[None]:
    """With the settings that `use_prefect` gives."""
    from prefect import settings
    from prefect.events.clients import PrefectEventsClient
    from prefect.events.worker import EventsWorker, emit_events_to_cloud

    given = {**connection, "PREFECT_CLIENT_MAX_RETRIES": 2}  # each doubles the wait for a server that has gone
    with settings.temporary_settings({getattr(settings, name): value for name, value in given.items()}):
        if not emit_events_to_cloud():
            # By default each event waits seconds for a server that has gone, even at exit. It is sent again anyway.
            address = connection["PREFECT_API_URL"]
            EventsWorker.set_client_override(PrefectEventsClient, api_url=address, reconnection_attempts=2)
        try:
            yield
        finally:
            EventsWorker.set_client_override(None)
