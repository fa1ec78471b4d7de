"""A Prefect flow for each kind of job, to call from a flow of your own, to serve, or to deploy to a work pool.

Each flow has its kind's name, as in `deployable.tournament`, and is made from the registry of jobs. Its `spec` has the
keys of a spec file, whose paths start at `folder`, or else at the current folder. `workspace` stands in for
SPARRING_WORKSPACE. Each flow returns a `sparring.flows.Result`.

Prefect may load this file as a script, so its imports are absolute.
"""

from sparring.infra.privacy import keep_private

keep_private()  # before Prefect is imported

from collections.abc import Mapping
from typing import Any

from prefect import Flow, flow

from sparring.flows.flow_bodies import run_job, run_jobs
from sparring.flows.jobs.registry import JOBS, AnyJob

# The job checks its own spec, so that a mistake gets the message that the command would give.
_job_flow = flow(validate_parameters=False, persist_result=False)


def _flow_of(job: type[AnyJob]) -> Flow[..., Any]:
    """Make a kind's flow. Prefect takes its name, its description and its form from the function."""

    def run(spec: Mapping[str, Any], folder: str | None = None, workspace: str | None = None) -> Any:
        return run_job(job.kind, spec, folder, workspace)

    run.__name__ = job.kind
    run.__qualname__ = job.kind
    run.__doc__ = job.summary
    run.__annotations__["spec"] = job.spec_model
    return _job_flow(run)


FLOWS = {kind: _flow_of(job) for kind, job in JOBS.items()}


@_job_flow
def chain(spec: dict[str, Any], folder: str | None = None, workspace: str | None = None) -> Any:
    """Run the jobs of a spec file in order, each as a subflow, and give the last one's result."""
    return run_jobs(spec, folder, workspace)


def __getattr__(kind: str) -> Flow[..., Any]:
    if kind not in FLOWS:
        raise AttributeError(f"there is no flow {kind!r}; choose from: {', '.join(FLOWS)}, chain")
    return FLOWS[kind]


def __dir__() -> list[str]:
    return [*globals(), *FLOWS]
