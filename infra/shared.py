"""A lab's own Prefect or MLflow server, where the user's settings name one."""

import os

import httpx

from ..engine.errors import InputError
from ..engine.files import read_toml, user_path

_PREFECT_KEYS = ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING", "PREFECT_API_KEY")


def shared_prefect() -> dict[str, str]:
    """From the environment, else from Prefect's active profile. Empty unless one of them has a URL."""
    path = user_path(os.environ.get("PREFECT_PROFILES_PATH") or "~/.prefect/profiles.toml")
    profiles = read_toml(path) if path.exists() else {}
    profile = profiles.get("profiles", {}).get(os.environ.get("PREFECT_PROFILE") or profiles.get("active"), {})
    found = {key: value for key in _PREFECT_KEYS if (value := os.environ.get(key) or profile.get(key))}
    return found if "PREFECT_API_URL" in found else {}


def shared_mlflow() -> str | None:
    return os.environ.get("MLFLOW_TRACKING_URI") or None


def check_shared_servers() -> None:
    for setting, url in (
        ("PREFECT_API_URL", shared_prefect().get("PREFECT_API_URL")),
        ("MLFLOW_TRACKING_URI", shared_mlflow()),
    ):
        if url and url.startswith("http"):
            try:
                httpx.get(f"{url.rstrip('/')}/health", timeout=10)
            except (httpx.TransportError, httpx.InvalidURL) as error:
                raise InputError(
                    f"{setting} names {url}, which does not answer ({error}); start it, or unset that"
                ) from None
