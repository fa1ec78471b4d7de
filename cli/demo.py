"""Run the demo's jobs, with a line on what each one found."""

from pathlib import Path

from ..charts.spec_text import with_brief_specs
from ..flows.jobs.runner import Watcher
from ..flows.jobs.spec_files import read_spec_file
from ..flows.launch import run_recorded
from ..infra.workspace import Workspace
from .running import watched

DEMO_FILE = Path(__file__).parents[1] / "examples" / "demo.toml"
"""The examples are installed beside the code, so this holds in a clone and in a package."""


def run_demo(seed: int | None) -> None:
    """Run every job of the demo. A league keeps its own seed, which cannot change from round to round."""
    chain, _ = read_spec_file(DEMO_FILE)

    def run_jobs(watcher: Watcher) -> None:
        for number, values in enumerate(chain.jobs):
            job_seed = None if values["kind"] == "league" else seed
            job = chain.changed({"seed": job_seed}).build(number)
            watcher.note(f"{number + 1} of {len(chain.jobs)}: {job.kind} {with_brief_specs(job.game.spec)}")
            report = run_recorded(job, Workspace.open(), watcher)
            watcher.note(f"  {report.finding()}")

    watched(run_jobs, quiet=True)
