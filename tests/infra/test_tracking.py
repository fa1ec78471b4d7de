"""The tracker and its outbox, on MLflow's real SQLite store."""

import json
import shutil
import socket
import sys

import pytest

from sparring.infra.identity import identity_of
from sparring.infra.runs import RunRecord
from sparring.infra.tracking.store import import_mlflow, own_uri, shared_mlflow
from sparring.infra.tracking.tracker import MlflowOptions, Tracker
from sparring.infra.workspace import Workspace

pytestmark = pytest.mark.slow


@pytest.fixture
def start(workspace, empty_databases):
    """Open a run as a new job would, and give its tracker and its id."""
    workspace.create()
    shutil.copy(empty_databases / "mlflow.db", workspace.mlflow)

    def begin(run_id, where=workspace, **options):
        where.create()
        record = RunRecord(run_id=run_id, kind="solve", game="kuhn_poker", title="cfr", seed=1, spec={})
        tracker = Tracker(where)
        tracker.start(record, "kuhn_poker", {"seed": 1}, MlflowOptions(**options))
        tracker.record = record
        return tracker, record.mlflow_run_id

    return begin


def test_an_artifact_that_cannot_be_written_holds_up_nothing_and_follows_later(start, workspace):
    (workspace.mlflow / "artifacts").write_text("a file where the folder should be")
    tracker, run = start("a")
    tracker.log_text(run, "report.json", "{}")
    tracker.log_metrics(run, {"value": 1})
    tracker.set_status(run, "completed")
    logged = tracker._client.get_run(run)
    assert (logged.info.status, logged.data.metrics) == ("FINISHED", {"value": 1})
    assert "did not take artifacts (NotADirectoryError" in tracker.notes()[0]
    assert "did not answer" not in str(tracker.notes())
    (workspace.mlflow / "artifacts").unlink()
    later, _ = start("b")
    assert ([file.path for file in later._client.list_artifacts(run)], later.notes()) == (["report.json"], [])


def test_a_403_costs_only_its_own_update(start, monkeypatch):
    from mlflow.exceptions import RestException

    def forbid(*_):
        raise RestException({"error_code": "PERMISSION_DENIED", "message": "not yours"})

    tracker, run = start("a")
    monkeypatch.setattr(tracker._client, "set_tag", forbid)
    tracker.set_tag(run, "a", "b")
    tracker.log_metrics(run, {"value": 1})
    assert tracker._client.get_run(run).data.metrics == {"value": 1}
    assert ("PERMISSION_DENIED" in tracker.notes()[0], tracker.is_behind) == (True, False)


def test_a_store_whose_library_is_missing_is_named_and_given_up_on_in_the_end(start, workspace, monkeypatch):
    monkeypatch.setitem(sys.modules, "boto3", None)
    Tracker(workspace)._client.create_experiment("far", "s3://bucket/runs")
    tracker, run = start("a", experiment="far")
    tracker.log_text(run, "report.json", "{}")
    assert "boto3" in tracker.notes()[0]
    waiting = []
    for later in "bcde":
        start(later)
        waiting.append(len(list(workspace.mlflow.glob("outbox/*/refused/*.json"))))
    assert waiting == [1, 1, 1, 0]


def test_what_the_first_release_left_in_the_outbox_is_delivered(start):
    tracker, run = start("a")
    tracker._outbox.folder.mkdir(parents=True)
    for number, message in enumerate([["metrics", run, {"value": 2.0}, 3], ["status", run, "completed"]]):
        (tracker._outbox.folder / f"{number}-1.json").write_text(json.dumps(message))
    start("b")
    logged = tracker._client.get_run(run)
    assert (logged.info.status, logged.data.metrics) == ("FINISHED", {"value": 2.0})


def test_a_killed_runs_children_end_with_it(start):
    tracker, run = start("a")
    done, cut = (tracker.start_child(tracker.record, name, {}) for name in ("done", "cut"))
    tracker.set_status(done, "completed")
    tracker.set_status(run, "interrupted")
    assert [tracker._client.get_run(each).info.status for each in (run, done, cut)] == ["KILLED", "FINISHED", "KILLED"]


def test_a_deleted_experiments_runs_stay_deleted(start):
    tracker, _ = start("a")
    client = tracker._client
    client.delete_experiment(tracker.record.mlflow_experiment_id)
    _, new = start("b")
    experiments = {each.experiment_id: each.name for each in client.search_experiments()}
    assert sorted(experiments.values()) == ["Default", "kuhn_poker-solve"]
    assert [run.info.run_id for run in client.search_runs(list(experiments))] == [new]


def test_with_a_bare_database_artifacts_go_to_nobodys_workspace(start, empty_databases, tmp_path, monkeypatch):
    (tmp_path / "lab").mkdir()
    database = shutil.copy(empty_databases / "mlflow.db", tmp_path / "lab")
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{database}")
    for user in "ab":
        tracker, run = start(user, Workspace(tmp_path / user))
        tracker.log_text(run, "report.json", "{}")
    assert [path.relative_to(tmp_path).parts[:2] for path in tmp_path.rglob("report.json")] == [
        ("lab", "mlartifacts")
    ] * 2


def test_a_run_nests_under_the_callers_and_takes_its_tags(start, workspace):
    import_mlflow()
    import mlflow

    mlflow.set_tracking_uri(own_uri(workspace))
    try:
        assert shared_mlflow(workspace) is None
        with mlflow.start_run(experiment_id=mlflow.create_experiment("study")) as parent:
            tracker, run = start("a", tags={"paper": "one"})
    finally:
        mlflow.set_tracking_uri(None)
    logged = tracker._client.get_run(run)
    assert logged.info.experiment_id == parent.info.experiment_id
    assert {"mlflow.parentRunId": parent.info.run_id, "paper": "one"}.items() <= logged.data.tags.items()


def test_a_workspace_stays_itself_when_it_moves_or_its_host_is_renamed_but_a_copy_is_another(
    workspace, tmp_path, monkeypatch
):
    workspace.create()
    first = identity_of(workspace).id
    monkeypatch.setattr(socket, "gethostname", lambda: "renamed")
    moved = Workspace(workspace.root.rename(tmp_path / "moved 100%"))
    assert identity_of(moved).id == first
    copy = identity_of(Workspace(shutil.copytree(moved.root, tmp_path / "copy")))
    assert (copy.id == first, copy.copied_from, identity_of(moved).id) == (False, [first], first)


def test_a_failed_run_that_is_resumed_loses_its_error_and_gets_its_title(start):
    tracker, run = start("a")
    tracker.fail(tracker.record.model_copy(update={"error": "no such bot"}))
    assert tracker._client.get_run(run).data.tags["sparring.error"] == "no such bot"
    tracker.start(tracker.record.model_copy(update={"title": "mended"}), "kuhn_poker", {}, MlflowOptions())
    logged = tracker._client.get_run(run)
    assert (logged.info.status, logged.info.run_name, logged.data.tags["sparring.error"]) == (
        "RUNNING",
        "mended (a)",
        "",
    )
