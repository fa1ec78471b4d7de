"""The demo's jobs, with a line for each."""

from collections.abc import Iterator
from pathlib import Path

from ..charts.headlines import leader_sentence
from ..flows.jobs.job import Report
from ..flows.jobs.ranking import RankingReport
from ..flows.jobs.runner import Watcher
from ..flows.jobs.spec_files import read_spec_file
from ..flows.launch import run_recorded
from ..infra.workspace import Workspace
from .running import watched


def run_demo(seed: int | None) -> None:
    chain, _ = read_spec_file(Path(__file__).with_suffix(".toml"))

    def reports(watcher: Watcher) -> Iterator[Report]:
        for number, values in enumerate(chain.jobs):
            job = chain.changed({"seed": None if values["kind"] == "league" else seed}).build(number)
            watcher.note(f"{number + 1} of {len(chain.jobs)}: {job.kind} {job.game.spec}, {job.title}")
            yield (report := run_recorded(job, Workspace.open(), watcher))
            if isinstance(report, RankingReport):
                watcher.note(f"  {leader_sentence(report, report.units)}")

    watched(lambda watcher: list(reports(watcher)), quiet=True)
