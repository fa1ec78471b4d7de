"""Every kind of job, and the ways to ask for one."""

from collections.abc import Mapping
from keyword import iskeyword
from pathlib import Path
from typing import Any

from ...engine.errors import InputError, located, unknown
from ...engine.files import read_toml
from ...engine.specs import plain_name, validate
from .evolve import Evolve
from .exploit import Exploit
from .job import Job
from .pins import Pins
from .solve import Solve
from .sweep import Sweep
from .tournament import Tournament
from .train import Train

AnyJob = Job[Any, Any]
JOBS: dict[str, type[AnyJob]] = {job.kind: job for job in (Tournament, Evolve, Solve, Exploit, Sweep, Train)}


def make_job(kind: str, values: Mapping[str, Any], pins: Pins | None = None) -> AnyJob:
    """A value of None means that the key was not given."""
    if plain_name(kind) not in JOBS:
        raise unknown("kind of job", kind, JOBS)
    job = JOBS[plain_name(kind)]
    given = {key + "_" * iskeyword(key): value for key, value in values.items() if value is not None}  # `continue`
    spec = validate(job.spec_model, given)
    return job(spec, pins or Pins())


def job_from_file(path: Path, overrides: Mapping[str, Any], workspace: Path | None = None) -> AnyJob:
    """The job in a TOML spec file. Bot files are relative to the file."""
    values = read_toml(path)
    with located(str(path)):
        values = {plain_name(key): value for key, value in values.items()}
        kind = values.pop("kind", None)
        if not isinstance(kind, str):
            raise InputError(f'say which job this is, as in kind = "tournament". Choose from: {", ".join(JOBS)}.')
        given = {key: value for key, value in overrides.items() if value is not None}
        return make_job(kind, values | given, Pins(folder=path.resolve().parent, root=workspace))
