"""Saved agents as MLflow's logged and registered models."""

import json
import tempfile
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import TYPE_CHECKING

from ...engine.formatting import markdown_text
from ..identity import identity_of
from ..workspace import Workspace
from .names import fitting_text
from .store import shared_mlflow

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import LoggedModel
    from mlflow.entities.model_registry import ModelVersion

    from ..checkpoints import Checkpoint, CheckpointStore

CHAMPION = "champion"
AGENT_FOLDER = "agent"
LOADER = "sparring.infra.model_loader"
"""Every logged model names this module, so it can never move."""

MAX_WEIGHT_BYTES = 100_000_000
"""Larger weights are uploaded only on request."""

_OWNER = "sparring.workspace"
_CHECKPOINT = "sparring.checkpoint"
_WEIGHTS = "sparring.weights"


class ModelLog:
    """A writer of checkpoints to MLflow, as logged models and as versions of registered ones.

    Its methods import the checkpoints' modules late, since MLflow's UI imports this package too and needs no compiler.
    """

    def __init__(self, workspace: Workspace, client: "MlflowClient", note: Callable[[str], None]) -> None:
        self._workspace = workspace
        self._client = client
        self._note = note

    def _store(self, name: str) -> "CheckpointStore":
        from ..checkpoints import CheckpointStore

        return CheckpointStore(self._workspace, name)

    def log(self, run_id: str, name: str, step: int, *, register: bool, upload_large: bool) -> None:
        """Log a checkpoint as an output of a run, and perhaps as a version of the registered model of its name."""
        store = self._store(name)
        checkpoint = store.describe(step)
        model = self._logged(run_id, store, checkpoint, upload_large)
        if model and register and self._is_ours(checkpoint) and not self._version_of(checkpoint):
            self._register(model, checkpoint)

    def move_champion(self, run_id: str, name: str, *, upload_large: bool) -> None:
        """Point the alias at an agent's champion. If that has no version yet, it gets one from this run."""
        from ..promotions import champion_of

        store = self._store(name)
        champion = champion_of(store)
        found = self._version_of(champion)
        if found is None:
            model = self._logged(run_id, store, champion, upload_large)
            if model and self._is_ours(champion):
                found = self._register(model, champion)
        if found and self._is_ours(champion):
            self._client.set_registered_model_alias(name, CHAMPION, found.version)

    def _logged(
        self, run_id: str, store: "CheckpointStore", checkpoint: "Checkpoint", upload_large: bool
    ) -> "LoggedModel | None":
        """Find or create a run's logged model of a checkpoint. Return None if its weights are too large."""
        from mlflow.entities import LoggedModelOutput

        size = store.size_of(checkpoint.step)
        if size > MAX_WEIGHT_BYTES and not upload_large:
            self._note(
                f"The weights of @{store.name}:{checkpoint.step} take {size / 1e6:,.0f} MB, so MLflow has no model of"
                f" them. Those over {MAX_WEIGHT_BYTES // 10**6} MB are uploaded only with --upload-large."
            )
            return None
        run = self._client.get_run(run_id)
        experiment = run.info.experiment_id
        tags = _tags_of(checkpoint)
        wanted = f"source_run_id = '{run_id}' AND tags.`{_CHECKPOINT}` = '{tags[_CHECKPOINT]}'"
        found = self._client.search_logged_models([experiment], wanted)
        about = {"game": checkpoint.game, "method": checkpoint.method, "step": str(checkpoint.step)}
        about = {key: fitting_text(value) for key, value in about.items()}
        name = store.name.replace(".", "_")
        model = found[0] if found else self._client.create_logged_model(experiment, name, run_id, tags, about)
        if model.status != "READY":
            self._upload(model, store, checkpoint)
            self._client.finalize_logged_model(model.model_id, "READY")
        outputs = run.outputs.model_outputs if run.outputs else []
        if model.model_id not in [output.model_id for output in outputs]:
            self._client.log_outputs(run_id, [LoggedModelOutput(model.model_id, checkpoint.step)])
        return model

    def _upload(self, model: "LoggedModel", store: "CheckpointStore", checkpoint: "Checkpoint") -> None:
        """Upload the checkpoint's own files and the name of a loader, so that nothing in the model is pickled."""
        from mlflow.models import Model
        from mlflow.pyfunc import add_to_model

        from ..packed_agents import PackedAgent

        # `save_model` would write the same files, after a second spent on listing every installed package.
        description = Model(run_id=model.source_run_id, model_id=model.model_id)
        add_to_model(description, LOADER, AGENT_FOLDER, python_env="python_env.yaml", model_config={"trust": False})
        environment = {"python": python_version(), "dependencies": ["-r requirements.txt"]}
        with tempfile.TemporaryDirectory() as folder:
            PackedAgent.of(self._workspace, store, checkpoint).write(Path(folder, AGENT_FOLDER))
            description.save(Path(folder, "MLmodel"))
            Path(folder, "python_env.yaml").write_text(json.dumps(environment))
            Path(folder, "requirements.txt").write_text(f"sparring=={version('sparring')}\n")
            self._client.log_model_artifacts(model.model_id, folder)

    def _is_ours(self, checkpoint: "Checkpoint") -> bool:
        """Make the registered model of this name if there is none, and tell whether this workspace made it."""
        from mlflow.exceptions import MlflowException

        identity = identity_of(self._workspace)
        try:
            owner = self._client.get_registered_model(checkpoint.name).tags.get(_OWNER)
        except MlflowException as error:
            if error.error_code != "RESOURCE_DOES_NOT_EXIST":
                raise
            description = fitting_text(f"This is an agent of Sparring's. It plays {markdown_text(checkpoint.game)}.")
            self._client.create_registered_model(checkpoint.name, {_OWNER: identity.id}, description)
            return True
        was_copied_along = owner in identity.copied_from and not shared_mlflow(self._workspace)
        if owner == identity.id or was_copied_along:
            return True
        self._note(
            f"MLflow's registered model {checkpoint.name} is another workspace's, so it was left as it is."
            " The run still has its model; to register yours, train it under another name."
        )
        return False

    def _version_of(self, checkpoint: "Checkpoint") -> "ModelVersion | None":
        conditions = [f"tags.`{key}` = '{value}'" for key, value in _tags_of(checkpoint).items()]
        found = self._client.search_model_versions(" AND ".join([f"name = '{checkpoint.name}'", *conditions]))
        return found[0] if found else None

    def _register(self, model: "LoggedModel", checkpoint: "Checkpoint") -> "ModelVersion":
        return self._client.create_model_version(
            checkpoint.name,
            model.artifact_location,  # a database would look its address up in the process's default store
            model.source_run_id,
            _tags_of(checkpoint),
            description=f"Checkpoint {checkpoint.step}",
            model_id=model.model_id,
        )


def _tags_of(checkpoint: "Checkpoint") -> dict[str, str]:
    return {_CHECKPOINT: f"@{checkpoint.name}:{checkpoint.step}", _WEIGHTS: checkpoint.sha256["weights"][:16]}
