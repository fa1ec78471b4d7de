"""The Parquet files that hold a result table, and which of them can be read."""

import os
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from .damage import damaged, known_damage, warn_of
from .workspace import Workspace

_MAGIC = b"PAR1"
"""Every whole Parquet file ends in these bytes."""


def run_of(part: Path) -> str:
    return part.name.partition("-")[0]


def _is_whole(part: Path) -> bool:
    """This is quick enough to do before every query, and finds a file that was cut short."""
    try:
        with part.open("rb", buffering=0) as file:
            file.seek(-len(_MAGIC), os.SEEK_END)
            return file.read() == _MAGIC
    except OSError:
        return False


def is_readable(part: Path) -> bool:
    """Read all of a part, which also finds damage inside it."""
    try:
        with part.open("rb") as file:
            pyarrow.parquet.ParquetFile(file, page_checksum_verification=True).read().validate(full=True)
    except (OSError, ValueError, pa.ArrowException):
        return False
    return True


def _pass_over(part: Path) -> None:
    if part.exists():  # or else its run has just been deleted
        warn_of(damaged(part, f"its rows are left out. `sparring resume {run_of(part)}` writes them again"))


def sound_parts(workspace: Workspace, table: str) -> list[Path]:
    """List a table's files, and warn of those that are left out."""
    known = known_damage()
    sound = []
    for part in sorted((workspace.results / table).glob("*.parquet")):
        if _is_whole(part) and part not in known:
            sound.append(part)
        else:
            _pass_over(part)
    return sound


def find_hidden_damage(workspace: Workspace) -> bool:
    """Read every part, and tell whether any is damaged that `sound_parts` has not left out yet. Now it will."""
    known = known_damage()
    found = [part for part in workspace.results.glob("*/*.parquet") if part not in known and not is_readable(part)]
    for part in found:
        _pass_over(part)
    return bool(found)


def parts_of_run(workspace: Workspace, run_id: str) -> list[Path]:
    return sorted(workspace.results.glob(f"*/{run_id}-*.parquet"))
