"""The sandbox, as a job sees it. docs/sandbox.md says what it gives, and hosting/confinement.py how."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path

from .hosting.bubblewrap import is_shown_by_chance
from .hosting.confinement import MOST_PROCESSES
from .hosting.processes import Zygote
from .hosting.scratch import SCRATCH_MB

SANDBOX_IN_FORCE = (
    "Each bot played in a sandbox: it saw only its own files and installed software, had no network and no sight of "
    f"other processes, and was held to {MOST_PROCESSES} processes and {SCRATCH_MB} MB of scratch files, none of which "
    "outlived a match."
)

_private: set[Path] = set()
"""These are the folders that `hide_from_bots` has found to be in a sandbox's sight."""


@cache
def check_sandbox() -> None:
    """Raise InputError, with what to install or set, unless this machine can give bots a sandbox."""
    Zygote.for_sandbox(hidden_folders())


def hide_from_bots(folder: Path) -> None:
    """Keep a folder from sandboxed bots even if it lies among installed software, which they can otherwise read."""
    folder = folder.resolve()
    if is_shown_by_chance(folder):
        _private.add(folder)


def hidden_folders() -> frozenset[Path]:
    """List the private folders that a sandbox must cover. On most machines there is none."""
    workspace = os.environ.get("SPARRING_WORKSPACE") or "~/.sparring"
    for folder in ("~", ".", workspace):
        with suppress(OSError, RuntimeError):  # there is no home, or the current folder has been removed
            hide_from_bots(Path(folder).expanduser())
    return frozenset(folder for folder in _private.copy() if folder.is_dir())
