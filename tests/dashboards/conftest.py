import numpy as np
import pytest

from sparring.agents.learning.metrics import Measurement, Metric, declaration_of
from sparring.engine import make_game
from sparring.flows.jobs.training import curve_rows
from sparring.infra.library import Checkpoint, CheckpointStore
from sparring.infra.results import write_table
from sparring.infra.runs import Run, RunRecord

USERS_METHOD = "q_learning.0a1b2c3d4e.py:QLearning(learning_rate=0.3)"


@pytest.fixture
def learned(workspace):
    """Store a learner's checkpoints and curves without training. Each point gives its metrics and its `seconds`."""

    def write(name, points, declared=None, method=USERS_METHOD, game="kuhn_poker"):
        workspace.create()
        run = Run.new(workspace)
        identity = make_game(game).identity
        record = RunRecord(run_id=run.run_id, kind="train", game=identity, title=method, seed=1, spec={})
        run.write(record.model_copy(update={"status": "completed"}))
        metrics = {metric: Metric(**fields) for metric, fields in (declared or {}).items()}
        store = CheckpointStore(workspace, name)
        rows = []
        for step, point in enumerate(points, start=1):
            figures = {
                metric: Measurement(value=value).declared_as(declaration_of(metric, metrics))
                for metric, value in point.items()
                if metric != "seconds"
            }
            checkpoint = Checkpoint(
                name=name,
                step=step,
                best=step,
                game=game,
                encoding_version=1,
                player=method,
                method=method,
                seed=1,
                run_id=run.run_id,
                mlflow_run_id=None,
                seconds=point.get("seconds", step),
                finished=False,
                figures=figures,
                rows={},
            )
            store.save(checkpoint, {"weights": np.zeros(1)}, {"state": np.zeros(1)})
            rows += curve_rows(checkpoint)
        write_table(workspace, record, "curves", rows)

    return write
