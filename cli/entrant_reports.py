"""What each entrant is told of a tournament or a round: its status, history, results, faults, printing and hands."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import NamedTuple

from ..charts.cells import Number, count_cell, return_cell
from ..charts.headlines import seen_by
from ..engine.errors import InputError
from ..engine.game import Game, view_json
from ..engine.ratings.standings import Pair
from ..flows.jobs.league import LeagueReport
from ..flows.jobs.ranking import RankingReport
from ..infra.game_rows import replayed
from ..infra.leagues import league_history
from ..infra.results import select
from ..infra.rounds import Entry
from ..infra.stored_games import stored_games
from ..infra.workspace import Workspace
from .own_seat import Hand, Row, choose_hands, hand_of, moves_in, picture_of, place_of
from .redaction import public_names, renamed, without_file_names, without_folders
from .saved_views import view_file_text
from .terminal import printable

ABSENT = "absent"
"""This is the status of one who entered an earlier round, but not this one."""
_FAULTS_EACH = 5
_FAULTS = """
    SELECT * FROM faults JOIN games USING (run_id, table_id, deal, rotation) WHERE run_id = ?
    QUALIFY row_number() OVER (PARTITION BY agent, kind, message ORDER BY table_id, deal, rotation, move) = 1
    ORDER BY table_id, deal, rotation, move
"""
_FAULTY_GAMES = "SELECT DISTINCT table_id, deal, rotation FROM faults WHERE run_id = ?"
_VERSIONS = "SELECT DISTINCT agent, identity FROM entries WHERE league = ? AND identity IS NOT NULL"
_game_key = itemgetter("table_id", "deal", "rotation")


class Meeting(NamedTuple):
    """An entrant's result against one opponent."""

    opponent: str
    lead: Number
    verdict: str
    games: Number
    bar: float
    """This is the lead as a share of the entrant's widest, from -1 to 1."""


@dataclass
class ShownFault:
    """A fault as its entrant reads it. Only a private report has the view and its picture."""

    kind: str
    message: str
    traceback: str
    place: str
    moves: list[tuple[str, str]] = field(default_factory=list)
    view_file: str = ""
    picture: str = ""


@dataclass
class EntrantReport:
    """All that one entrant's section of a page shows."""

    agent: str
    status: str
    reason: str
    figures: dict[str, str]
    history: list[dict[str, str]]
    meetings: list[Meeting]
    fault_count: int
    faults: list[ShownFault]
    printed: str
    hands: list[Hand]


class EntrantReports:
    """The reports of a run's entrants. It reads the run's rows once, and keeps the teacher's folders out of them."""

    def __init__(self, workspace: Workspace, report: RankingReport) -> None:
        self._workspace = workspace
        history = []
        if isinstance(report, LeagueReport):
            history = [row for row in league_history(workspace, report.name) if row["round"] <= report.round]
        labels = [entry.agent for entry in _entries_of(report)] + [row["agent"] for row in history]
        self.new_names = public_names([*labels, report.against or ""])
        self.report: RankingReport = type(report).model_validate(renamed(report.model_dump(), self.new_names))
        self._history: list[Row] = renamed(history, self.new_names)
        self._entries = {entry.agent: entry for entry in _entries_of(self.report)}
        self.agents = sorted({*self._entries, *(row["agent"] for row in self._history)})
        """These are all who have entered, in this round or an earlier one."""

    def _by_agent(self, sql: str) -> dict[str, list[Row]]:
        """Run a query about this run, and group its rows by their agents' public names."""
        groups = defaultdict(list)
        for row in renamed(select(self._workspace, sql, [self.report.run_id]).to_pylist(), self.new_names):
            groups[row["agent"]].append(row)
        return groups

    @cached_property
    def _faults(self) -> dict[str, list[Row]]:
        return self._by_agent(_FAULTS)

    @cached_property
    def _printed(self) -> dict[str, list[Row]]:
        return self._by_agent("FROM printed WHERE run_id = ?")

    @cached_property
    def _games(self) -> tuple[Game | None, list[Row]]:
        """Return the game and the run's stored games, or none of them if they cannot be dealt again.

        The rest of a report is worth having even then.
        """
        try:
            game, rows = stored_games(self._workspace, self.report.run_id or "")
        except InputError as error:
            if self.report.standings:
                warnings.warn(f"the pages show no hands, because {error}", stacklevel=1)
            return None, []
        return game, renamed(rows, self.new_names)

    @cached_property
    def _faulty_games(self) -> set[tuple[int, int, int]]:
        rows = select(self._workspace, _FAULTY_GAMES, [self.report.run_id]).to_pylist()
        return set(map(_game_key, rows))

    @cached_property
    def _twins(self) -> set[str]:
        """Find the entrants whose files were ever another's too.

        Their tables were played once, so a traceback may have the other's file name in it.
        """
        owners = defaultdict(set)
        if isinstance(self.report, LeagueReport):
            for row in select(self._workspace, _VERSIONS, [self.report.name]).to_pylist():
                owners[row["identity"]].add(self.new_names.get(row["agent"], row["agent"]))
        return {agent for agents in owners.values() if len(agents) > 1 for agent in agents}

    def _shown_text(self, agent: str, text: str) -> str:
        if agent in self._twins:
            text = without_file_names(text)
        return without_folders(printable(text)).rstrip()

    @property
    def shows_lasting_deals(self) -> bool:
        """Tell whether these are a league's games from its own seed, which every round deals again."""
        _, rows = self._games
        return isinstance(self.report, LeagueReport) and any(row["seed"] == self.report.seed for row in rows)

    def of(self, agent: str, *, private: bool) -> EntrantReport:
        """Make an entrant's report. Only a private one has cards: the views at its faults, and its hands."""
        entry = self._entries.get(agent)
        faults = _varied(self._faults[agent])
        fault_count = sum(fault.count for fault in self.report.faults if fault.agent == agent)
        reason = entry.reason if entry else "Nothing was entered under this name in this round."
        return EntrantReport(
            agent=agent,
            status=entry.status if entry else ABSENT,
            reason=self._shown_text(agent, reason),
            figures=self._figures(agent, fault_count),
            history=self._history_of(agent),
            meetings=self._meetings(agent),
            fault_count=fault_count,
            faults=[self._fault(row, private) for row in faults],
            printed=self._shown_text(agent, "".join(row["text"] for row in self._printed[agent])),
            hands=self._hands(agent, faults) if private else [],
        )

    def _figures(self, agent: str, fault_count: int) -> dict[str, str]:
        report = self.report
        figures = {}
        for row in report.standings:
            if row.agent == agent:
                group_size = sum(other.group == row.group for other in report.standings)
                figures["Rank"] = f"{row.rank} of {group_size}"
                figures[f"Mean, in {report.shown_unit}"] = return_cell(row.mean, row.ci95, report.units)
        entry = self._entries.get(agent)
        if entry and entry.status != "not entered":
            if entry.version:
                figures["Version"] = str(entry.version)
            figures["Faults"] = f"{fault_count:,}"
        return figures

    def _history_of(self, agent: str) -> list[dict[str, str]]:
        ranked = Counter(row["round"] for row in self._history if row["rank"])
        rounds = []
        for row in self._history:
            if row["agent"] != agent:
                continue
            cells: dict[str, str] = {
                "Round": count_cell(row["round"]),
                "Version": Number("") if row["status"] == "not entered" else count_cell(row["version"]),
                "Status": row["status"],
                "Rank": Number(""),
                "Rating": Number(""),
            }
            if row["rank"]:
                interval = (row["rating_ci95_low"], row["rating_ci95_high"])
                cells["Rank"] = Number(f"{row['rank']} of {ranked[row['round']]}")
                cells["Rating"] = return_cell(row["rating"], interval, self.report.units)
            rounds.append(cells)
        return rounds

    def _meetings(self, agent: str) -> list[Meeting]:
        pairs = [seen_by(agent, pair) for pair in self.report.pairs if agent in (pair.a, pair.b)]
        widest = max((abs(pair.mean) for pair in pairs), default=0.0) or 1.0
        return [
            Meeting(
                opponent=pair.b,
                lead=return_cell(pair.mean, pair.ci95, self.report.units),
                verdict=_verdict(pair),
                games=count_cell(pair.games),
                bar=pair.mean / widest,
            )
            for pair in sorted(pairs, key=lambda pair: -pair.mean)
        ]

    def _counts(self, row: Row) -> bool:
        """Tell whether a stored game counts. A league also stores try-outs, and the tables of disqualified bots."""
        if not isinstance(self.report, LeagueReport):
            return True
        return all(name in self._entries and self._entries[name].status == "entered" for name in row["agents"])

    def _place(self, row: Row, seat: int) -> str:
        place = place_of(row, seat)
        return place if self._counts(row) else f"{place}, at a table that does not count"

    def _fault(self, row: Row, private: bool) -> ShownFault:
        agent = row["agent"]
        seat = row["seat"]
        fault = ShownFault(
            kind=row["kind"],
            message=self._shown_text(agent, row["message"]),
            traceback=self._shown_text(agent, row["traceback"]),
            place=self._place(row, seat),
        )
        if not private:
            fault.moves = [("", move) for move in row["moves"][: row["move"]]]
            return fault
        game, _ = self._games
        view_text = row["view"]
        if game:
            view = replayed(game, row, row["move"]).view(seat)
            view_text = view_text or view_json(view).decode()  # only some faults keep theirs
            fault.moves = moves_in(view, row["agents"])
            fault.picture = picture_of(game, view, row["agents"])
        if view_text:
            is_after_the_end = row["move"] == len(row["moves"])
            fault.view_file = view_file_text(view_text, row["returns"] if is_after_the_end else None)
        return fault

    def _hands(self, agent: str, faults: Sequence[Row]) -> list[Hand]:
        """Choose the hands for an entrant's private page.

        Games that were stored for a fault are left out, since they would show where an opponent breaks. An entrant who
        has no table that counts is shown the others.
        """
        game, rows = self._games
        if game is None:
            return []
        own = [row for row in rows if agent in row["agents"] and _game_key(row) not in self._faulty_games]
        shown_seats = {(row["seed"], row["deal"]): row["seat"] for row in faults}
        counting = [row for row in own if self._counts(row)]
        chosen = choose_hands(counting or own, agent, shown_seats)
        return [hand_of(game, row, seat)._replace(title=self._place(row, seat)) for row, seat in chosen]


def _entries_of(report: RankingReport) -> list[Entry]:
    return report.entries or [Entry(agent=row.agent) for row in report.standings]


def _verdict(pair: Pair) -> str:
    if not pair.is_decided:
        return "too close"
    return "ahead" if pair.mean > 0 else "behind"


def _varied(faults: Sequence[Row]) -> list[Row]:
    """Take a few faults, with one of each kind before a second of any."""
    seen: Counter[str] = Counter()
    numbered: list[tuple[int, Row]] = []
    for fault in faults:
        numbered.append((seen[fault["kind"]], fault))
        seen[fault["kind"]] += 1
    numbered.sort(key=itemgetter(0))
    return [fault for _, fault in numbered[:_FAULTS_EACH]]
