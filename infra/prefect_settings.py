"""Importing Prefect, and pointing it at a server. The user's own settings are read by Prefect itself."""

import importlib
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import platformdirs

from .privacy import keep_private

if TYPE_CHECKING:
    from prefect.settings import Settings

_MAX_RETRIES = 2
"""Each further try of a request doubles the wait for a server that has gone."""


def import_prefect() -> None:
    """Import Prefect with Sparring's settings. If another thread is importing it, wait until that is done."""
    keep_private()
    if "prefect" not in sys.modules:
        _prepare_environment()
    importlib.import_module("prefect")


def _prepare_environment() -> None:
    if "PREFECT_HOME" not in os.environ and not Path("~/.prefect").expanduser().exists():
        # The user has no profile, and Prefect would make that folder only to leave it empty.
        home = Path(os.environ.get("SPARRING_CACHE") or platformdirs.user_cache_dir("sparring")) / "prefect"
        with suppress(OSError):
            home.mkdir(parents=True, exist_ok=True)
            os.environ["PREFECT_HOME"] = str(home)
    for logs in ("HANDLERS_CONSOLE", "INTERNAL"):  # logs still reach Prefect's UI; the terminal has the progress bar
        os.environ.setdefault(f"PREFECT_LOGGING_{logs}_LEVEL", "CRITICAL")


def is_in_flow() -> bool:
    """Tell whether the caller is a flow or one of its tasks. Its server is then the one to use."""
    import_prefect()
    from prefect.context import FlowRunContext

    return FlowRunContext.get() is not None


def prefect_settings() -> "Settings":
    """Give the settings of the caller's flow, or else those of the environment, `prefect.toml` and the profile."""
    if is_in_flow():
        from prefect.settings import get_current_settings

        return get_current_settings()
    place = str(Path.cwd()), *sorted(item for item in os.environ.items() if item[0].startswith("PREFECT_"))
    profiles = _read_settings(place, None).profiles_path
    return _read_settings(place, profiles.stat().st_mtime_ns if profiles and profiles.exists() else None)


@lru_cache(maxsize=4)
def _read_settings(place: object, profile_version: int | None) -> "Settings":
    """Read Prefect's settings. That takes a tenth of a second, so they are cached until an argument changes."""
    from prefect.settings import Settings

    return Settings()


def pass_settings_on() -> None:
    """Put the settings into the environment, for servers that start in another folder than `prefect.toml` is in."""
    os.environ.update(prefect_settings().to_environment_variables(exclude_unset=True))


@contextmanager
def talking_to(connection: Mapping[str, str]) -> Iterator[None]:
    """Use the user's settings, with those that `use_prefect` gives in place of theirs."""
    users = prefect_settings()
    from prefect import settings
    from prefect.context import SettingsContext, get_settings_context
    from prefect.events.clients import PrefectEventsClient
    from prefect.events.worker import EventsWorker, emit_events_to_cloud

    updates: dict[Any, Any] = {getattr(settings, name): value for name, value in connection.items()}
    used = users.copy_with_update(updates, set_defaults={settings.PREFECT_CLIENT_MAX_RETRIES: _MAX_RETRIES})
    with SettingsContext(profile=get_settings_context().profile, settings=used):
        if is_in_flow() or emit_events_to_cloud():
            yield
            return
        # By default each event waits seconds for a server that has gone, even at exit. It is sent again anyway.
        EventsWorker.set_client_override(PrefectEventsClient, api_url=used.api.url, reconnection_attempts=_MAX_RETRIES)
        try:
            yield
        finally:
            EventsWorker.set_client_override(None)
