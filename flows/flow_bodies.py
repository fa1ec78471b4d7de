"""What the flows of `deployable` do."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from prefect.runtime import deployment
from pydantic import BaseModel

from ..engine.errors import InputError
from ..engine.files import user_path
from ..engine.specs import plain_name
from ..infra.crashes import crashes_reported
from ..infra.workspace import Workspace
from .api import Result
from .jobs.runner import Watcher
from .jobs.spec_files import Chain
from .launch import Start, run_chain, run_in_this_flow, run_recorded
from .prebuilt_jobs import cancelled, prebuilt_job
from .unattended import run_unattended


def _chain_of(spec: BaseModel | Mapping[str, Any], folder: str | None, workspace: str | None) -> Chain:
    values = spec.model_dump(exclude_unset=True) if isinstance(spec, BaseModel) else spec
    if not isinstance(values, Mapping):
        raise InputError("spec must be a mapping with the keys of a spec file")
    values = {key: value for key, value in values.items() if plain_name(key) != "schedule"}
    return Chain.of("spec", values, user_path(folder or Path.cwd()).absolute(), Workspace.open(workspace).root)


def run_job(kind: str, spec: BaseModel | Mapping[str, Any], folder: str | None, workspace: str | None) -> Any:
    """Run one job in the current flow run. A command has built the job already; otherwise it is built from `spec`."""
    if run_prebuilt := prebuilt_job.get():
        return run_prebuilt()
    chain = _chain_of(spec, folder, workspace)
    if len(chain.jobs) > 1 or plain_name(str(chain.jobs[0].get("kind") or kind)) != kind:
        raise InputError(f"this flow runs one {kind}; the flow `chain` takes any spec file's keys")
    return _run(chain.changed({"kind": kind}), run_in_this_flow)


def run_jobs(spec: Mapping[str, Any], folder: str | None, workspace: str | None) -> Any:
    """Run each job of a spec as a subflow of the current flow run."""
    return _run(_chain_of(spec, folder, workspace), run_recorded)


@crashes_reported()
def _run(chain: Chain, start: Start) -> Any:
    """Run the jobs, and return the last one's result.

    Bad input stores nothing, unless a deployment was given it. Then it becomes a failed run, since nobody is there to
    read the message.
    """
    run = run_unattended if deployment.id else run_chain
    try:
        return Result(run(chain, Watcher(), start)[-1])
    except KeyboardInterrupt:
        if not deployment.id:
            raise
        return cancelled()
