"""Finding or making an experiment."""

import time
from typing import TYPE_CHECKING

from ..locks import lock
from ..workspace import Workspace
from .store import artifact_location

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment

_TAGS = {"mlflow.experimentKind": "custom_model_development"}  # the UI then opens on runs, not traces


def experiment_named(workspace: Workspace, client: "MlflowClient", name: str) -> "Experiment":
    """Return the active experiment of this name, and create it if there is none."""
    from mlflow.exceptions import MlflowException

    with lock(workspace.mlflow / "lock"):
        experiment = client.get_experiment_by_name(name)
        if experiment and experiment.lifecycle_stage == "active":
            return experiment
        if experiment:
            _free_name(client, experiment)
        try:
            client.create_experiment(name, artifact_location(workspace, client, name), _TAGS)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # a colleague may have made it just now
                raise
        made = client.get_experiment_by_name(name)
        assert made
        return made


def _free_name(client: "MlflowClient", deleted: "Experiment") -> None:
    """Rename a deleted experiment. It would keep its name, and restoring it would bring back all of its runs."""
    client.restore_experiment(deleted.experiment_id)
    try:
        client.rename_experiment(deleted.experiment_id, f"{deleted.name} (deleted, {time.time_ns()})")
    finally:
        client.delete_experiment(deleted.experiment_id)
