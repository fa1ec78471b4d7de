"""Spec files: one job or a chain of them, and perhaps a schedule."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomli_w

from ...engine.errors import InputError, located
from ...engine.files import read_toml
from ...engine.specs import plain_name
from ...infra.runs import new_run_id
from .inputs import ResolvedInputs
from .job import read_tags, with_tags_read
from .registry import AnyJob, make_job, make_spec


def _plain_keys(values: Mapping[str, Any]) -> dict[str, Any]:
    plain = {plain_name(key): value for key, value in values.items()}
    if len(plain) < len(values):
        raise InputError("a key is given twice")
    return plain


@dataclass(frozen=True)
class Chain:
    """Jobs that run in order. Each is built only when its turn comes, since it may use what an earlier one saved."""

    title: str
    jobs: list[dict[str, Any]]
    folder: Path
    workspace: Path | None = None
    fits_settings: bool = True
    """Whether new learners get today's settings for their game, and not those of the first release."""

    @classmethod
    def of(cls, title: str, values: Mapping[str, Any], folder: Path, workspace: Path | None = None) -> "Chain":
        """Make a chain from a spec file's values. Keys beside `jobs` hold for every job that does not set them."""
        with located(title):
            shared = _plain_keys(values)
            jobs = shared.pop("jobs", [{}])
            if not jobs or not isinstance(jobs, list) or not all(isinstance(job, dict) for job in jobs):
                raise InputError("start each job of a chain with a line [[jobs]]")
            return cls(title, [shared | _plain_keys(job) for job in jobs], folder, workspace)

    def changed(self, overrides: Mapping[str, Any]) -> "Chain":
        """Return the chain with these values in every job. A value of None changes nothing."""
        given = {key: value for key, value in overrides.items() if value is not None}
        return replace(self, jobs=[job | given for job in self.jobs])

    def tagged(self, flags: Sequence[str]) -> "Chain":
        """Add `KEY=VALUE` tags to those that each job has."""
        if not flags:
            return self
        jobs = []
        for job in self.jobs:
            own = with_tags_read(job)
            jobs.append(own | {"tags": {**own.get("tags", {}), **read_tags(flags)}})
        return replace(self, jobs=jobs)

    def place_of(self, number: int) -> str:
        """Name a job for messages. `number` counts from 0."""
        return f"{self.title}, job {number + 1}" if len(self.jobs) > 1 else self.title

    def build(self, number: int) -> AnyJob:
        values = dict(self.jobs[number])
        inputs = ResolvedInputs(folder=self.folder, root=self.workspace, fits_settings=self.fits_settings)
        with located(self.place_of(number)):
            return make_job(values.pop("kind", None), values, inputs)

    def check(self, first: int = 0) -> None:
        for number in range(first, len(self.jobs)):
            self.check_job(number)

    def check_job(self, number: int) -> None:
        """Check a job before any has run. Of one that uses an agent from an earlier job, only the keys are checked."""
        values = dict(self.jobs[number])
        saved = {plain_name(str(job.get("name", "")).removeprefix("@")) for job in self.jobs[:number]}
        used = set(map(plain_name, re.findall(r"(?:@|models:/)([\w.-]+)", repr(values))))
        used |= {re.sub(r"_\d+$", "", name) for name in used}  # a grid numbers its trials
        if saved & used:
            with located(self.place_of(number)):
                make_spec(values.pop("kind", None), values)
        else:
            self.build(number)

    def new_id(self) -> str | None:
        """Make the id that the runs of one pass through the chain share. A single job needs none."""
        return new_run_id() if len(self.jobs) > 1 else None

    def __iter__(self) -> Iterator[AnyJob]:
        self.check(first=1)
        return map(self.build, range(len(self.jobs)))


def as_json_values(values: Mapping[str, Any]) -> dict[str, Any]:
    """Copy a job's values so that they can be stored. What JSON lacks, such as TOML's dates, becomes text."""
    copy: dict[str, Any] = json.loads(json.dumps(values, default=str))
    return copy


def spec_file_values(kind: str, spec: Mapping[str, Any]) -> dict[str, Any]:
    """Give a stored spec the keys that a spec file has for it."""
    return {"kind": kind} | {key.rstrip("_"): value for key, value in spec.items() if value is not None}


def spec_file_text(values: Mapping[str, Any]) -> str:
    """Write values as a spec file. TOML has no null, so one in a grid is written as `none`."""

    def without_nulls(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {key: without_nulls(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(without_nulls, value))
        return "none" if value is None else value

    return tomli_w.dumps(without_nulls(values))


def read_spec_file(path: Path, workspace: Path | None = None) -> tuple[Chain, Any]:
    """Read a file's jobs, and its `schedule` table if it has one. Paths in it are relative to the file."""
    values = read_toml(path)
    with located(str(path)):
        values = _plain_keys(values)
    timing = values.pop("schedule", None)
    return Chain.of(str(path), values, path.resolve().parent, workspace), timing
