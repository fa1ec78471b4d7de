"""Reading what a run has stored of its job."""

from ...infra.damage import read_stored
from ...infra.runs import Run
from ...infra.workspace import Workspace
from .inputs import ResolvedInputs
from .job import Report
from .registry import report_model_of


def stored_inputs(workspace: Workspace, run: Run) -> ResolvedInputs:
    """Read what a run's names stood for when it started, so that its job can be built again."""
    seed = run.stored().seed
    way_out = f"what the run's names stood for is lost. Restore it, or start the job again with --seed {seed}"
    inputs = read_stored(run.inputs, ResolvedInputs, way_out)
    inputs.root = workspace.root
    return inputs


def stored_report(run: Run) -> Report:
    """Read a finished run's report, as the model of its kind."""
    return run.read_report(report_model_of(run.summary().kind))
