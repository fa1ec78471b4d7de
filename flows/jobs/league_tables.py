"""A league's tables: those that it has played before are read, and the others played."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...engine.match import Match
from ...engine.ratings.sequential import is_decided, looks
from ...infra.leagues import LeagueFolder
from ...infra.rounds import StoredTable
from .runner import Runner
from .tables_in_play import PlayedTable, play_deals, tally_of


class FinishedTable(NamedTuple):
    """A table's result, with the number of deals at which it ended."""

    played: PlayedTable
    deals: int


def table_key(match: Match, deals: int, until_decided: bool) -> str:
    """Give the name under which a league stores a table."""
    return match.key(deals, until_decided)


@dataclass
class TableCache:
    """The results of a league's tables. It reads those that were played before, and plays and stores the rest."""

    runner: Runner
    folder: LeagueFolder | None
    deals: int
    until_decided: bool = False

    def __post_init__(self) -> None:
        self._finished: dict[str, FinishedTable] = {}
        self.played_by_run = 0
        """This counts the tables that this run has played, with those from before an interruption."""

    def _key(self, match: Match) -> str:
        return table_key(match, self.deals, self.until_decided)

    def unplayed(self, matches: Sequence[Match]) -> dict[str, int]:
        """Give the number of each match that has yet to be played, by its key. Twins' tables are played once."""
        keyed = {self._key(match): number for number, match in enumerate(matches)}
        for key, number in keyed.items():
            match = matches[number]
            if key not in self._finished and self.folder and (stored := self.folder.table(key)):
                self._finished[key] = FinishedTable(PlayedTable.empty(match.game.seats), stored.deals)
                self._finished[key].played.add(stored.result, match.kept_deals)
                if stored.run_id == self.runner.journal.run_id:
                    self.played_by_run += 1
        return {key: number for key, number in keyed.items() if key not in self._finished}

    def results(self, matches: Sequence[Match], share: float) -> list[FinishedTable]:
        """Return each match's result, and play those that have none. `share` is that work's part of the job.

        With `until_decided`, a table is looked at whenever its deals have doubled, and ends once its result is clear.
        """
        waiting = {key: matches[number] for key, number in self.unplayed(matches).items()}
        tables = {key: PlayedTable.empty(match.game.seats) for key, match in waiting.items()}
        share_of_deal = share / max(1, len(waiting) * self.deals)
        stages = looks(self.deals) if self.until_decided else [range(self.deals)]
        for deals in stages:
            if not waiting:
                break
            playing = [tables[key] for key in waiting]
            play_deals(self.runner, list(waiting.values()), playing, deals, share_of_deal * len(waiting) * len(deals))
            for key, match in list(waiting.items()):
                if deals.stop == self.deals or _is_decided(match, tables[key], deals.stop):
                    self.runner.advance(share_of_deal * (self.deals - deals.stop))
                    self._keep(key, FinishedTable(tables[key], deals.stop))
                    del waiting[key]
        return [self._finished[self._key(match)] for match in matches]

    def _keep(self, key: str, table: FinishedTable) -> None:
        self._finished[key] = table
        self.played_by_run += 1
        if self.folder:
            stored = StoredTable(deals=table.deals, result=table.played.result(), run_id=self.runner.journal.run_id)
            self.folder.keep(key, stored)


def _is_decided(match: Match, played: PlayedTable, deals: int) -> bool:
    """Tell whether a table's result is clear after so many deals. Twins count as one entrant."""
    identities = [agent.identity for agent in match.agents]
    entrants = tuple(identities.index(identity) for identity in identities)
    return is_decided(tally_of(entrants, played, deals), deals)
