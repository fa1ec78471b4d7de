"""Telling what the subjects of `stats` and `decisions` name: files of records, a run, or something else."""

import os
from collections.abc import Sequence

from ..engine.files import user_path
from ..engine.games.record_files import RecordFiles
from ..engine.games.registry import READERS
from ..infra.runs import is_run_id


def are_records(subjects: Sequence[str]) -> bool:
    """Tell files and folders of records from a run, an agent or a game, which may have a path too."""
    names = [subject.strip().lower() for subject in subjects]
    if any(name.endswith(tuple(READERS)) for name in names):
        return True
    if any(name.endswith(".py") for name in names):
        return False
    return all(os.path.exists(user_path(subject)) for subject in subjects)  # noqa: PTH110 - it takes any length


def is_run(subjects: Sequence[str]) -> bool:
    return len(subjects) == 1 and is_run_id(subjects[0].strip())


def record_files(subjects: Sequence[str]) -> RecordFiles:
    return RecordFiles.at([user_path(subject) for subject in subjects])
