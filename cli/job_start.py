"""Turning a command's flags into a job, and running it."""

from typing import Any


def start_job(kind: str, no_record: bool, as_json: bool, **values: Any) -> None:
    """Run a job of this kind. `values` are the command's other parameters, whose names are the keys of its spec."""
    from ..flows.jobs.grid import read_grid
    from ..flows.jobs.registry import make_job
    from ..flows.jobs.tuning.space import read_space_flags
    from .running import run_jobs

    if values.get("grid"):
        values["grid"] = read_grid(values["grid"])
    if values.get("space"):
        values["space"] = read_space_flags(values["space"])
    if values.get("debug"):
        no_record = True
    run_jobs(lambda: [make_job(kind, values)], no_record, as_json)
