"""The SQLite databases that MLflow and Prefect keep in a workspace."""

import sqlite3
import time
from contextlib import closing
from pathlib import Path

from ..engine.errors import InputError
from .damage import damaged, warn_of

_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
_PRIMARY_CODE_MASK = 0xFF
"""The lowest byte of SQLite's extended error code is the primary code."""
_WAIT_SECONDS = 30


def database_url(path: Path, driver: str = "sqlite") -> str:
    """Write a path as the installed SQLAlchemy reads it. Releases differ in what they unquote."""
    from sqlalchemy import URL, make_url

    url = URL.create(driver, database=str(path)).render_as_string()
    if make_url(url).database != str(path):
        raise InputError(f"this SQLAlchemy cannot open {path}; upgrade it to 2.1, or use a path without a ?")
    return url


def open_database(path: Path) -> closing[sqlite3.Connection]:
    return closing(sqlite3.connect(path, timeout=_WAIT_SECONDS))


def _is_sound(path: Path) -> bool:
    """Tell whether a database is whole. Its header counts the pages, so reading the schema finds one cut short."""
    try:
        with open_database(path) as database:
            database.execute("BEGIN")  # so that no writer is growing the file while it is measured
            database.execute("SELECT count(*) FROM sqlite_master")
            (page_size,) = database.execute("PRAGMA page_size").fetchone()
            return bool(path.stat().st_size % page_size == 0)
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode & _PRIMARY_CODE_MASK not in _DAMAGE_CODES


def set_aside_if_damaged(path: Path, owner: str) -> None:
    """Move a damaged database out of the way, so that its owner starts a new one. The caller holds a lock on it."""
    if not path.exists() or _is_sound(path):
        return
    aside = path.with_name(f"{path.name}.damaged-{time.strftime('%Y%m%dT%H%M%S')}")
    warn_of(damaged(path, f"it is kept as {aside.name}, and {owner} starts afresh. Results and agents are not in it"))
    for ending in ("-wal", "-shm", "-journal", ""):
        file = Path(f"{path}{ending}")
        if file.exists():
            file.rename(f"{aside}{ending}")
