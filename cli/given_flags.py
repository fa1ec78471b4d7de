"""Checking the flags of a command that runs no job by the same models as a job's."""

from typing import TypeVar

from ..engine.specs import validate
from ..flows.jobs.job import JobSpec

_Spec = TypeVar("_Spec", bound=JobSpec)


def spec_from_flags(model: type[_Spec], **flags: object) -> _Spec:
    """Build a spec from a command's flags. One that is None was left out, and gets the model's default."""
    return validate(model, {key: value for key, value in flags.items() if value is not None})
