"""Every kind of job, and the ways to ask for one."""

from collections.abc import Mapping
from keyword import iskeyword
from typing import Any

from ...engine.errors import InputError, unknown
from ...engine.specs import plain_name, validate
from ...infra.runs import KINDS_WITHOUT_JOB
from .evolve import Evolve
from .exploit import Exploit
from .exploit_lbr import LbrExploit
from .gate import Gate
from .history import History
from .inputs import ResolvedInputs
from .job import GamesReport, Job, JobSpec, Report, with_tags_read
from .league import League
from .solve import Solve
from .sweep import Sweep
from .table import Table
from .tournament import Tournament
from .train import Train
from .tuning.job import Tune

AnyJob = Job[Any, Any]
_KINDS: tuple[type[AnyJob], ...] = (
    Tournament,
    Evolve,
    Solve,
    Exploit,
    Sweep,
    Train,
    League,
    Gate,
    History,
    Table,
    Tune,
)
JOBS = {job.kind: job for job in _KINDS}


def make_spec(kind: object, values: Mapping[str, Any]) -> tuple[type[AnyJob], JobSpec]:
    """Check a user's values, and return the job's class with its spec. A value of None counts as not given."""
    if not isinstance(kind, str):
        raise InputError(f'say which job this is, as in kind = "tournament". Choose from: {", ".join(JOBS)}.')
    if plain_name(kind) not in JOBS:
        raise unknown("kind of job", kind, JOBS)
    job = JOBS[plain_name(kind)]
    given = {_field_name(key): value for key, value in values.items() if value is not None}
    spec = validate(job.spec_model, with_tags_read(given))
    if LbrExploit.is_asked_for(spec):
        return LbrExploit, spec
    return job, spec


def _field_name(key: str) -> str:
    """Add an underscore to a key that is one of Python's keywords, as `continue` is."""
    return f"{key}_" if iskeyword(plain_name(key)) else key


def make_job(kind: object, values: Mapping[str, Any], inputs: ResolvedInputs | None = None) -> AnyJob:
    """Build a job from a user's values, or raise InputError."""
    job, spec = make_spec(kind, values)
    return job(spec, inputs or ResolvedInputs())


def report_model_of(kind: str) -> type[Report]:
    return GamesReport if kind in KINDS_WITHOUT_JOB else JOBS[kind].report_model
