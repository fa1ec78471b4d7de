"""The memory and the disk that large trials need, which the user is told before the work starts."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...agents.learning.memory import bytes_text
from ...engine.errors import InputError
from .training import Trial

_USUAL_CHECKPOINTS = 4
"""How many a large trial takes is not known beforehand, but each one's interim weights are small."""


class Disk(NamedTuple):
    """The bytes that a job's checkpoints add to the workspace."""

    at_most: int
    at_the_end: int


def disk_needed(trials: Sequence[Trial], *, on_cluster: bool) -> Disk:
    """Estimate the disk for the trials' checkpoints.

    Trials are saved one at a time, and a state is only dropped once the next one is safe. On a cluster, no state is
    saved between a trial's first and its last.
    """
    kept = 0
    temporary = 0
    for trial in trials:
        if trial.footprint is None:
            continue
        state = trial.footprint.state
        states_before = 1 if trial.steps_before else 0
        states_after = 0 if trial.ends_small else 1
        most_states = states_before + states_after if on_cluster else 2
        states_added = max(0, states_after - states_before)
        kept += _USUAL_CHECKPOINTS * trial.footprint.interim_weights + states_added * state
        if not trial.ends_small:
            kept += trial.footprint.weights
        temporary = max(temporary, (most_states - states_before - states_added) * state)
    return Disk(at_most=kept + temporary, at_the_end=kept)


def check_disk(trials: Sequence[Trial], folder: Path, ways_to_save: Sequence[str], *, on_cluster: bool) -> None:
    """Raise InputError if the checkpoints would not fit the disk of a folder, which need not exist yet."""
    needed = disk_needed(trials, on_cluster=on_cluster).at_most
    if not needed:
        return
    free = shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free
    if needed <= free:
        return
    ways_out = [*ways_to_save, "set SPARRING_WORKSPACE to a larger disk", "store nothing with --no-record"]
    raise InputError(
        f"the checkpoints need about {bytes_text(needed)} of disk, but {folder} has {bytes_text(free)} free."
        f" Make room, or {', or '.join(ways_out)}"
    )


def resources_notice(trials: Sequence[Trial], *, is_recorded: bool, on_cluster: bool) -> str | None:
    """Say what a job's large trials need, if it has any."""
    memories = [trial.footprint.memory for trial in trials if trial.footprint]
    if not memories:
        return None
    tree = "The tree" if len(memories) == 1 else f"The largest of the {len(memories)} trees"
    notice = f"{tree} needs {bytes_text(max(memories))} of memory."
    if is_recorded:
        disk = disk_needed(trials, on_cluster=on_cluster)
        notice += f" Checkpoints need up to {bytes_text(disk.at_most)} of disk, and {bytes_text(disk.at_the_end)} stay."
    return notice
