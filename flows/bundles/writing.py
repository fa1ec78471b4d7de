"""Packing a run, or the chain that it is part of, into a bundle."""

import io
import json
import zipfile
from collections.abc import Iterator
from pathlib import Path

from ...engine.errors import InputError
from ...engine.specs import parse_spec, split_path
from ...infra.checkpoints import CheckpointStore
from ...infra.damage import read_stored
from ...infra.leagues import LeagueFolder
from ...infra.runs import KINDS_WITHOUT_JOB, Run, RunRecord, TableSeeds, list_runs
from ...infra.workspace import Workspace, spec_of
from ..jobs.inputs import ResolvedInputs
from ..jobs.league import LeagueReport
from ..jobs.learning_reports import LearningReport
from ..jobs.spec_files import spec_file_text, spec_file_values
from ..jobs.stored_runs import stored_report
from .manifest import MANIFEST, MAX_BYTES, BundledJob, Manifest

_LOCAL_KEYS = ("workers", "cluster", "experiment", "tags", "trust", "upload_large")
"""These keys of a spec change no figure, and may name what a reviewer should not see."""


def bundle_of(workspace: Workspace, run: Run) -> bytes:
    """Return the content of a bundle with this run, or with all finished runs of its chain."""
    packer = _Packer(workspace)
    records = _chain_of(workspace, run)
    jobs = [packer.add(record) for record in records]
    readable = {"jobs": [spec_file_values(job.kind, job.spec) for job in jobs]}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(MANIFEST, Manifest(versions=records[0].versions, jobs=jobs).model_dump_json(indent=1))
        archive.writestr("spec.toml", spec_file_text(readable))
        for name, path in packer.files().items():
            archive.writestr(name, path.read_bytes())
    return content.getvalue()


def _chain_of(workspace: Workspace, run: Run) -> list[RunRecord]:
    """List the finished runs of its chain, in order."""
    record = run.stored()
    if record.status != "completed":
        raise run.not_finished()
    if record.chain is None:
        return [record]
    return [each for each in list_runs(workspace)[::-1] if each.chain == record.chain and each.status == "completed"]


class _Packer:
    """The files that a bundle needs, collected job by job."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._files: dict[str, Path] = {}

    def files(self) -> dict[str, Path]:
        """Give each file of the bundle by its name there."""
        if missing := [path for path in self._files.values() if not path.is_file()]:
            raise InputError(f"the run needs {missing[0]}, which is gone; restore it, or start the job again")
        if sum(path.stat().st_size for path in self._files.values()) > MAX_BYTES:
            raise InputError(f"the run's files take more than the limit of {MAX_BYTES // 10**9} GB for a bundle")
        return self._files

    def add(self, record: RunRecord) -> BundledJob:
        """Describe a run's job for the manifest, and collect the files that it read and the agents that it trained."""
        if record.kind == "table":
            raise InputError(f"run {record.run_id} is a table, whose players were elsewhere, so it cannot be repeated")
        if record.kind in KINDS_WITHOUT_JOB:
            raise InputError(f"run {record.run_id} only holds games, so there is no job to repeat")
        if record.kind == "tune" and record.spec.get("minutes"):
            raise InputError(f"run {record.run_id} tuned by the clock, so it cannot be repeated; tune with --steps")
        run = Run(self._workspace.runs / record.run_id)
        inputs = read_stored(run.inputs, ResolvedInputs, "what the run's names stood for is lost. Restore it")
        if inputs.deal_secret:
            inputs.table_seeds = read_stored(run.table_seeds, TableSeeds, "restore it, or start the job again").seeds
        report = stored_report(run)
        reads = dict(self._users_files(record, inputs)) | dict(self._agents(run, inputs))
        if isinstance(report, LeagueReport):
            reads |= dict(map(self._named, LeagueFolder(self._workspace, report.name).files_before(report.round)))
        self._files |= reads
        weights = {}
        trials = report.trials if isinstance(report, LearningReport) else []
        for trial in trials:
            if not trial.name:  # it was not saved
                continue
            store = CheckpointStore(self._workspace, trial.name)
            last = store.describe(trial.steps)
            weights[trial.name] = last.sha256["weights"]
            self._files |= dict(map(self._named, store.paths_of(last.best)))
        return BundledJob(
            run_id=record.run_id,
            kind=record.kind,
            spec={key: value for key, value in record.spec.items() if key not in _LOCAL_KEYS},
            inputs=inputs.model_dump(mode="json", exclude={"deal_secret"}),
            reads=sorted(reads),
            report=json.loads(report.model_dump_json()),
            weights=weights,
        )

    def _named(self, path: Path) -> tuple[str, Path]:
        """Pair a file of the workspace with its name in the bundle."""
        return path.relative_to(self._workspace.root).as_posix(), path

    def _users_files(self, record: RunRecord, inputs: ResolvedInputs) -> Iterator[tuple[str, Path]]:
        workspace = self._workspace
        paths = [workspace.bots / f"{digest}.zip" for digest in inputs.bots.values()]
        paths += [workspace.models / f"{digest}.zip" for digest in inputs.models.values()]
        paths += [workspace.files / name for name in inputs.files.values()]
        if game_file := split_path(spec_of(record.game)):
            paths.append(workspace.games / game_file[0])
        if record.spec.get("histories") and not inputs.files:
            raise InputError(f"run {record.run_id} kept no copy of its histories; start the job again to bundle it")
        return map(self._named, paths)

    def _agents(self, run: Run, inputs: ResolvedInputs) -> Iterator[tuple[str, Path]]:
        """List the files of the saved agents that a run read.

        An agent that is continued needs all of its earlier checkpoints, since a learner may play them.
        """
        for spec in inputs.checkpoints.values():
            name, _, step = parse_spec(spec)[0].partition(":")
            store = CheckpointStore(self._workspace, name)
            if not store.is_shipped:
                yield from map(self._named, store.paths_of(int(step)))
        for name, steps in inputs.steps_before.items():
            store = CheckpointStore(self._workspace, name)
            for earlier in range(1, steps + 1):
                yield from map(self._named, store.paths_of(earlier))
            if steps:
                place, own = self._named(store.state_path(steps))
                if store.describe(steps).is_large and not (own.exists() or run.starting_state(name).exists()):
                    raise InputError(f"run {run.run_id} continued @{name} from a state that was too large to keep")
                yield place, own if own.exists() else run.starting_state(name)
