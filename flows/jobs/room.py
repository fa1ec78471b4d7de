"""The memory and the disk that large trials need, which is told before the work starts."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...agents.learning.memory import size_text
from ...engine.errors import InputError
from .training import Trial

_USUAL_CHECKPOINTS = 4
"""How many a large trial takes is not known beforehand, but each one's interim weights are small."""


class Disk(NamedTuple):
    """The bytes that a job's checkpoints add to the workspace."""

    at_most: int
    at_the_end: int


def disk_needed(trials: Sequence[Trial], *, is_afar: bool) -> Disk:
    """Trials are saved one at a time, and a state is only dropped once the next one is safe."""
    kept = 0
    passing = 0
    for trial in trials:
        if trial.footprint is None:
            continue
        state = trial.footprint.state
        states_before = 1 if trial.steps_before else 0
        states_after = 0 if trial.ends_small else 1
        most_states = states_before + states_after if is_afar else 2
        states_added = max(0, states_after - states_before)
        kept += _USUAL_CHECKPOINTS * trial.footprint.interim_weights + states_added * state
        if not trial.ends_small:
            kept += trial.footprint.weights
        passing = max(passing, (most_states - states_before - states_added) * state)
    return Disk(at_most=kept + passing, at_the_end=kept)


def check_disk(trials: Sequence[Trial], folder: Path, *, is_afar: bool) -> None:
    """Raise InputError if the checkpoints would not fit the disk of a folder, which need not exist yet."""
    needed = disk_needed(trials, is_afar=is_afar).at_most
    if not needed:
        return
    free = shutil.disk_usage(next(path for path in (folder, *folder.parents) if path.exists())).free
    if needed <= free:
        return
    ways_out = ["set SPARRING_WORKSPACE to a larger disk", "store nothing with --no-record"]
    bits = trials[0].plan.method.settings.get("bits")  # only a solve has this, and rivers to leave out
    if bits == 32 and not any(trial.steps_before for trial in trials):
        ways_out.insert(0, "halve the tables with --bits 16")
    if bits and not trials[0].ends_small:
        ways_out.insert(0, "save less with --no-rivers")
    raise InputError(
        f"the checkpoints need about {size_text(needed)} of disk, but {folder} has {size_text(free)} free."
        f" Make room, or {', or '.join(ways_out)}"
    )


def room_notice(trials: Sequence[Trial], *, is_recorded: bool, is_afar: bool) -> str | None:
    """Say what a job's large trials need, if it has any."""
    memories = [trial.footprint.memory for trial in trials if trial.footprint]
    if not memories:
        return None
    tree = "The tree" if len(memories) == 1 else f"The largest of the {len(memories)} trees"
    notice = f"{tree} needs {size_text(max(memories))} of memory."
    if is_recorded:
        disk = disk_needed(trials, is_afar=is_afar)
        notice += f" Checkpoints need up to {size_text(disk.at_most)} of disk, and {size_text(disk.at_the_end)} stay."
    return notice
