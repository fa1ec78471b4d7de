"""Downloading the agent that an address such as `models:/NAME@champion` stands for."""

import re
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from ...engine.errors import InputError, located
from ..packed_agents import PackedAgent
from ..workspace import Workspace
from .models import AGENT_FOLDER
from .store import cause_of, check_shared_mlflow, database_file, open_client, shared_mlflow, tracking_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient

_REGISTERED = re.compile(r"models:/(?P<name>[^/@]+)(?:@(?P<alias>[\w-]+)|/(?P<version>\d+))")
_LOGGED = re.compile(r"models:/(m-[0-9a-f]+)")


def fetch_model(workspace: Workspace, address: str) -> PackedAgent:
    """Download a model's agent. Only its files are read, so whatever code it names as its loader never runs."""
    with located(address):
        if not (_REGISTERED.fullmatch(address) or _LOGGED.fullmatch(address)):
            raise InputError("write a model as models:/NAME@champion, models:/NAME/VERSION or models:/MODEL_ID")
        if not (shared_mlflow(workspace) or database_file(workspace).exists()):
            raise InputError("this workspace has no models; set MLFLOW_TRACKING_URI to the server that has it")
        check_shared_mlflow(workspace)
        client = open_client(workspace)
        from mlflow.artifacts import download_artifacts

        with tempfile.TemporaryDirectory() as folder:
            try:
                location = _location(client, address)
                path = download_artifacts(location, dst_path=folder, tracking_uri=tracking_uri(workspace))
            except Exception as error:  # each artifact store has errors of its own
                raise InputError(f"MLflow cannot give it ({cause_of(error)})") from None
            return PackedAgent.read(Path(path, AGENT_FOLDER))


def _location(client: "MlflowClient", address: str) -> str:
    """Return where the artifacts of a registered or a logged model are stored."""
    if registered := _REGISTERED.fullmatch(address):
        name = registered["name"]
        number = registered["version"] or client.get_model_version_by_alias(name, registered["alias"]).version
        address = client.get_model_version_download_uri(name, number)
    logged = _LOGGED.fullmatch(address)
    return str(client.get_logged_model(logged[1]).artifact_location) if logged else address
