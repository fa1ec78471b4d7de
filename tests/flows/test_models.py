"""Agents as MLflow's models."""

import shutil
import time

import numpy as np
import pytest

from sparring import flows
from sparring.engine import InputError, make_env, make_game
from sparring.infra import load_agent
from sparring.infra.checkpoints import CheckpointStore
from sparring.infra.runs import Run
from sparring.infra.tracking import Tracker, models
from sparring.infra.tracking.store import own_uri
from sparring.infra.workspace import Workspace


@pytest.fixture
def client(served):
    served.create()
    return Tracker(served)._client


@pytest.fixture
def load_model(served, client):
    """Load a model as a notebook would."""
    import mlflow

    def load(address, **options):
        mlflow.set_tracking_uri(own_uri(served))
        try:
            return mlflow.pyfunc.load_model(address, **options)
        finally:
            mlflow.set_tracking_uri(None)

    return load


def logged_run(client, workspace, result):
    return client.get_run(Run.find(workspace, result.run_id).read().mlflow_run_id)


def test_the_alias_follows_the_name_until_the_first_gate_and_then_only_gates(served, client):
    def train(iterations):
        return flows.solve("kuhn_poker", name="followed", continue_=True, iterations=iterations)

    def champion():
        return client.get_model_version_by_alias("followed", "champion").tags["sparring.checkpoint"]

    before = time.time()
    train(1)
    assert champion() == "@followed:1"
    train(1)
    assert champion() == "@followed:2"
    assert flows.gate("@followed", seed=1).verdict == "first"
    last = train(500)
    steps = CheckpointStore(served, "followed").steps
    assert champion() == "@followed:2"
    gated = flows.gate("@followed", seed=1)
    assert (gated.verdict, champion()) == ("promoted", f"@followed:{steps}")
    assert len(client.search_model_versions("name = 'followed'")) == 3

    run = logged_run(client, served, last)
    curve = sorted(client.get_metric_history(run.info.run_id, "exploitability"), key=lambda point: point.step)
    assert [point.step for point in curve] == list(range(1, steps + 1))
    times = [point.timestamp for point in curve]
    assert 1000 * before < times[0] < times[1] < run.info.start_time < times[2] <= times[-1] <= run.info.end_time
    assert "system/cpu_utilization_percentage" in run.data.metrics
    history = client.get_metric_history(logged_run(client, served, gated).info.run_id, "history/mean")
    assert {point.step: point.value for point in history} == dict(
        zip(*gated.history[["step", "mean"]].values.T, strict=True)
    )


def test_a_model_gives_its_agents_probabilities_and_holds_no_pickle(served, client, load_model):
    run = logged_run(client, served, flows.solve("kuhn_poker", iterations=50, experiment="own", tags={"paper": 1}))
    assert (client.get_experiment(run.info.experiment_id).name, run.data.tags["paper"]) == ("own", "1")
    (output,) = run.outputs.model_outputs
    assert client.search_model_versions(f"run_id = '{run.info.run_id}'") == []  # it has no name
    files = [path for path in served.mlflow.rglob("*") if output.model_id in path.parts and path.is_file()]
    assert {path.suffix for path in files} == {"", ".json", ".safetensors", ".txt", ".yaml"}

    game = make_game("kuhn_poker")
    state = game.new_state(4, 2)
    state.apply("check")
    expected = load_agent(game, run.data.tags["sparring.agent"]).new_player(game).action_probabilities(state.view(1))
    model = load_model(f"models:/{output.model_id}")
    assert model.predict([{"seed": 4, "deal": 2, "moves": ["check"]}, state.view(1)]) == [expected] * 2


def test_a_colleague_runs_a_models_code_only_with_trust(
    served, client, load_model, repository, tmp_path, monkeypatch, sparring
):
    game, learner = repository / "examples" / "games" / "pig.py", repository / "examples" / "learners" / "q_learning.py"
    run = logged_run(client, served, flows.train(str(game), f"{learner}(moves=5)", steps=1, name="coded"))
    inputs = {file.path for file in client.list_artifacts(run.info.run_id, "inputs")}
    assert {"inputs/q_learning.py", "inputs/spec.toml"} < inputs
    assert len(run.inputs.dataset_inputs) == 2
    field = ["random", "--deals", 20, "--seed", 1, "--no-record", "--json"]
    at_home = sparring("tournament", game, "a=@coded", *field).json["standings"]
    batch = make_env(str(game), size=5, seed=1).reset()
    chances = load_model("models:/coded@champion").predict(batch)
    assert np.allclose((chances * batch.legal).sum(axis=1), 1)

    monkeypatch.setenv("SPARRING_WORKSPACE", str(tmp_path / "colleague"))
    with pytest.raises(InputError, match="code from elsewhere"):
        load_model("models:/coded@champion")
    assert (load_model("models:/coded@champion", model_config={"trust": True}).predict(batch) == chances).all()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", own_uri(served))
    assert "add --trust" in sparring("tournament", game, "a=models:/coded@champion", *field).err
    assert sparring("tournament", game, "a=models:/coded@champion", *field, "--trust").json["standings"] == at_home
    assert "MLflow cannot give it" in sparring("tournament", game, "models:/coded@other", *field).err
    assert not (tmp_path / "colleague").exists()


def test_another_workspaces_model_is_left_alone_but_a_copy_keeps_its_own(served, client, tmp_path, monkeypatch):
    flows.solve("kuhn_poker", iterations=1, name="taken")
    run = logged_run(client, served, flows.solve("kuhn_poker", iterations=1, name="taken", continue_=True))
    copy = Workspace(
        shutil.copytree(served.root, tmp_path / "copy", ignore=shutil.ignore_patterns("prefect.db*", "ui"))
    )

    def register_the_first_step():
        tracker = Tracker(copy)
        tracker._client.delete_registered_model_alias("taken", "champion")
        tracker.move_champion(run.info.run_id, "taken", upload_large=False)
        return tracker.notes(), tracker._client.get_registered_model("taken").aliases

    assert register_the_first_step() == ([], {"champion": 2})
    assert Tracker(copy)._client.get_model_version_download_uri("taken", 2).startswith(copy.root.as_uri())
    monkeypatch.setenv("MLFLOW_TRACKING_URI", own_uri(served))
    (note,), aliases = register_the_first_step()
    assert ("another workspace's" in note, aliases) == (True, {})


def test_large_weights_are_uploaded_only_on_request(served, client, sparring, monkeypatch):
    monkeypatch.setattr(models, "MAX_WEIGHT_BYTES", 10)
    command = ["solve", "kuhn_poker", "--iterations", 1, "--name", "large", "--continue"]
    assert "only with --upload-large" in sparring(*command).err
    assert client.search_model_versions("name = 'large'") == []
    assert sparring(*command, "--upload-large").status == 0
    assert client.get_model_version_by_alias("large", "champion").tags["sparring.checkpoint"] == "@large:2"


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--tag", "paper"], "KEY=VALUE"),
        (["--tag", "a(b)=1"], "cannot be a tag's key"),
        (["--tag", "sparring.key=1"], "sets the tag"),
        (["models:/nobody@champion"], "this workspace has no models"),
        (["models:/nobody"], "write a model as"),
    ],
)
def test_bad_input_is_refused(refused, flags, words):
    refused(["tournament", "kuhn_poker", "random", "random", *flags], words)
