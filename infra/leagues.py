"""A league's rounds, and the tables that it has played."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ..engine.errors import unknown
from .damage import DamagedFileError, passing_over_damage, read_stored, warn_of
from .locks import claim
from .results import select
from .rounds import Round, Secret, StoredTable
from .runs import list_runs
from .workspace import Workspace, folder_name, spec_of, write_atomically


class LeagueFolder:
    """A league's files: one for each round, one for each table that was played, and the secret of its fresh deals."""

    def __init__(self, workspace: Workspace, name: str) -> None:
        self.name = folder_name(name, "a league")
        self._workspace = workspace
        self._folder = workspace.leagues / self.name
        self._secret_path = self._folder / "secret.json"

    def _round_paths(self) -> dict[int, Path]:
        paths = sorted(self._folder.glob("round-" + "[0-9]" * 6 + ".json"))
        return {int(path.stem.removeprefix("round-")): path for path in paths}

    def files_before(self, number: int) -> list[Path]:
        """List the files of the rounds before this one."""
        return [path for earlier, path in self._round_paths().items() if earlier < number]

    @property
    def last_number(self) -> int:
        return max(self._round_paths(), default=0)

    def title(self, number: int) -> str:
        """Give the title of the run that plays a round."""
        return f"{self.name}, round {number}"

    def rounds(self) -> list[Round]:
        """List the rounds in order. A damaged one is pieced together from its run, if that is still there."""
        rounds = []
        for number, path in self._round_paths().items():
            try:
                rounds.append(read_stored(path, Round, "the league goes on without it; restore it to end this warning"))
            except DamagedFileError as error:
                warn_of(error)
                rounds += self._from_its_run(number)
        return rounds

    def _from_its_run(self, number: int) -> list[Round]:
        """Rebuild a round from its run's rows, or return nothing if the run is gone.

        Only the lineups are stored nowhere else. Without them the next round plans its tables afresh.
        """
        for record in list_runs(self._workspace):
            if (record.kind, record.status, record.title) == ("league", "completed", self.title(number)):
                rows = select(self._workspace, "FROM entries WHERE run_id = ?", [record.run_id]).to_pylist()
                about = {"number": number, "run_id": record.run_id, "game": spec_of(record.game), "tables": []}
                return [Round.model_validate(about | {"settings": record.spec, "entries": rows})]
        return []

    def add(self, played: Round) -> None:
        write_atomically(self._folder / f"round-{played.number:06}.json", played.model_dump_json())

    def secret(self) -> str | None:
        """Return the secret that the league's fresh deals are drawn from, if it has had any."""
        if self._secret_path.exists():
            with passing_over_damage():
                return read_stored(self._secret_path, Secret, "every table is played again, on new deals").secret
        return None

    def keep_secret(self, secret: str) -> None:
        """Store the secret, unless the league has one already."""
        if self.secret() is None:
            write_atomically(self._secret_path, Secret(secret=secret).model_dump_json())

    def table(self, key: str) -> StoredTable | None:
        """Read the result of a table that was played before, or return None if it must be played."""
        path = self._folder / "tables" / f"{key}.json"
        if path.exists():
            with passing_over_damage():
                return read_stored(path, StoredTable, "its table is played again")
        return None

    def keep(self, key: str, table: StoredTable) -> None:
        write_atomically(self._folder / "tables" / f"{key}.json", table.model_dump_json())

    def claimed(self) -> AbstractContextManager[object]:
        """Lock the league for a round, or raise InputError if another run has done so."""
        return claim(self._folder / "lock", f"another run is playing the league {self.name}")


def league_names(workspace: Workspace) -> list[str]:
    return sorted({path.parent.name for path in workspace.leagues.glob("*/round-*.json")})


def rounds_of(workspace: Workspace, name: str) -> list[Round]:
    """List a league's rounds, or raise InputError if there is no such league."""
    rounds = LeagueFolder(workspace, name).rounds()
    if not rounds:
        raise unknown("league", name, league_names(workspace))
    return rounds


def league_history(workspace: Workspace, name: str) -> list[dict[str, Any]]:
    """Return a row for each entrant in each round, with its status and its rank."""
    sql = """
        SELECT round, agent, version, status, rank, rating, rating_ci95_low, rating_ci95_high, fault_rate, reason
        FROM entries LEFT JOIN standings USING (run_id, agent) WHERE league = ? ORDER BY round, rank, agent
    """
    rows: list[dict[str, Any]] = select(workspace, sql, [name]).to_pylist()
    return rows
