"""A league's rounds, and the tables that it has played."""

from contextlib import AbstractContextManager
from typing import Any

from ..engine.errors import unknown
from .locks import claim
from .results import select
from .rounds import Round, StoredTable
from .workspace import Workspace, folder_name, write_atomically


class LeagueFolder:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self.name = folder_name(name, "a league")
        self._folder = workspace.leagues / self.name

    def rounds(self) -> list[Round]:
        return [Round.model_validate_json(path.read_bytes()) for path in sorted(self._folder.glob("round-*.json"))]

    def add(self, played: Round) -> None:
        write_atomically(self._folder / f"round-{played.number:06}.json", played.model_dump_json())

    def table(self, key: str) -> StoredTable | None:
        path = self._folder / "tables" / f"{key}.json"
        return StoredTable.model_validate_json(path.read_bytes()) if path.exists() else None

    def keep(self, key: str, table: StoredTable) -> None:
        write_atomically(self._folder / "tables" / f"{key}.json", table.model_dump_json())

    def claimed(self) -> AbstractContextManager[object]:
        return claim(self._folder / "lock", f"another run is playing the league {self.name}")


def league_names(workspace: Workspace) -> list[str]:
    return sorted({path.parent.name for path in workspace.leagues.glob("*/round-*.json")})


def rounds_of(workspace: Workspace, name: str) -> list[Round]:
    if not (rounds := LeagueFolder(workspace, name).rounds()):
        raise unknown("league", name, league_names(workspace))
    return rounds


def league_history(workspace: Workspace, name: str) -> list[dict[str, Any]]:
    """Each entrant in each round."""
    sql = """
        SELECT round, agent, version, status, rank, rating, rating_ci95_low, rating_ci95_high, fault_rate, reason
        FROM entries LEFT JOIN standings USING (run_id, agent) WHERE league = ? ORDER BY round, rank, agent
    """
    rows: list[dict[str, Any]] = select(workspace, sql, [name]).to_pylist()
    return rows
