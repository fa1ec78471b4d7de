"""Repeating the jobs of a bundle, each in a scratch workspace that holds only what it read."""

import json
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from ...engine.errors import InputError, located
from ...infra.tracking.tracker import versions
from ...infra.workspace import Workspace
from ..jobs.inputs import ResolvedInputs
from ..jobs.job import Report
from ..jobs.learning import LearningJob
from ..jobs.registry import AnyJob, make_job
from ..jobs.runner import Watcher
from ..launch import run_without_servers
from .comparing import Difference, differences
from .manifest import FORMAT_VERSION, MANIFEST, MAX_BYTES, STORED_FILE, BundledJob, Format, Manifest

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, NotImplementedError, ValidationError)
_MAX_MANIFEST_BYTES = 200_000_000


@dataclass(frozen=True)
class Repeat:
    """The reports of a bundle's repeated jobs, and how they differ from the originals."""

    reports: list[Report]
    differences: list[Difference]
    other_versions: dict[str, str]
    """This has the bundle's version of each package that is another one here."""

    @property
    def matches(self) -> bool:
        return not self.differences

    def verdict(self) -> dict[str, Any]:
        """Give the keys that a repeat adds to what a job prints as JSON."""
        found = [difference.model_dump() for difference in self.differences]
        return {"matches": self.matches, "differences": found, "other_versions": self.other_versions}


def is_bundle(path: Path) -> bool:
    return path.suffix.lower() == ".zip"


def repeat_bundle(path: Path, watcher: Watcher, *, trust: bool, workers: int | None = None) -> Repeat:
    """Run a bundle's jobs again, and compare their reports with the originals.

    Every job starts from the bundle's files, so a difference in one job does not spread to the next.
    """
    with _opened(path) as (archive, manifest):
        code = sorted({name for job in manifest.jobs for name in job.reads if _is_code(name)})
        if code and not trust:
            raise InputError(
                f"{path} carries code that would run with all your rights: {', '.join(code)}."
                " Unpack it to read that, and add --trust if you trust its author"
            )
        reports = []
        found: list[Difference] = []
        for number, bundled in enumerate(manifest.jobs, start=1):
            with tempfile.TemporaryDirectory() as folder, located(f"{path}, job {number}"):
                workspace = Workspace(Path(folder).resolve())
                for name in bundled.reads:
                    (workspace.root / name).parent.mkdir(parents=True, exist_ok=True)
                    (workspace.root / name).write_bytes(archive.read(name))
                job = _job(bundled, workspace, trust, workers)
                report, weights = _run(job, bundled, watcher)
            repeated = json.loads(report.model_dump_json()) | {"weights": weights}
            found += differences(number, bundled.report | {"weights": bundled.weights}, repeated)
            reports.append(report)
    own = versions()
    return Repeat(reports, found, {name: its for name, its in manifest.versions.items() if own.get(name) != its})


def _is_code(name: str) -> bool:
    """Tell whether a bundle's file is a bot, a game or a learner. A model's code is refused when it is opened."""
    return name.startswith("bots/") or name.endswith(".py")


@contextmanager
def _opened(path: Path) -> Iterator[tuple[zipfile.ZipFile, Manifest]]:
    """Open a bundle, or raise InputError if it is too large, damaged or has a file that it must not have."""
    damaged = InputError(f"{path} is damaged, or is no bundle; make one with: sparring export bundle.zip --run ID")
    try:
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except _DAMAGE:
        raise damaged from None
    with archive:
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES + _MAX_MANIFEST_BYTES:
            raise InputError(f"{path} holds more than the limit of {MAX_BYTES // 10**9} GB")
        try:
            manifest = _manifest(path, archive)
            names = [name for job in manifest.jobs for name in job.reads]
            is_sound = all(STORED_FILE.fullmatch(name) and archive.getinfo(name) for name in names)
            is_sound = is_sound and archive.testzip() is None
        except (*_DAMAGE, RuntimeError):
            is_sound = False
        if not is_sound:
            raise damaged
        yield archive, manifest


def _manifest(path: Path, archive: zipfile.ZipFile) -> Manifest:
    content = archive.read(MANIFEST)
    stated = Format.model_validate_json(content).format
    if stated > FORMAT_VERSION:
        raise InputError(f"{path} has format {stated}, which needs a newer Sparring")
    return Manifest.model_validate_json(content)


def _job(bundled: BundledJob, workspace: Workspace, trust: bool, workers: int | None) -> AnyJob:
    """Build a bundled job on its unpacked files. The bundle has no say in whether it is trusted, or where it runs."""
    try:
        inputs = ResolvedInputs.model_validate(bundled.inputs)
        trained = bundled.report.get("trials", []) if bundled.kind != "tune" else []
        unsaved = f"run_{bundled.run_id}"
        steps = {trial["name"] or unsaved: trial["steps"] for trial in trained}
        inputs.steps_taken = {name: count - inputs.steps_before.get(name, 0) for name, count in steps.items()}
    except (ValidationError, KeyError, TypeError):
        raise InputError("it is damaged; ask its author to export it again") from None
    inputs.root = workspace.root
    inputs.is_sealed = True
    return make_job(bundled.kind, bundled.spec | {"trust": trust, "cluster": None, "workers": workers}, inputs)


def _run(job: AnyJob, bundled: BundledJob, watcher: Watcher) -> tuple[Report, dict[str, str]]:
    """Give the report, and the checksums of what was trained."""
    if not isinstance(job, LearningJob):
        return run_without_servers(job, watcher), {}
    report = run_without_servers(job, watcher, bundled.run_id)  # so that it can continue an agent, under its name
    saved = job.stores if job.saves else []
    return report, {store.name: store.describe(store.steps).sha256["weights"] for store in saved}
