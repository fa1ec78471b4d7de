"""`sparring stats`: finding the games that a user means, and printing what they say of their players."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from ..charts.cells import Table
from ..charts.player_text import (
    biggest_title,
    breakdown_table,
    interval_sentences,
    leak_sentence,
    player_tables,
    pot_row,
)
from ..charts.wording import counted
from ..engine.errors import InputError, unknown
from ..engine.games.record_files import placed
from ..engine.records import Unread
from ..engine.stats.players import PlayerStats, Stats, stats_of
from ..infra.runs import Run
from .compiling import compiling_notice
from .replaying import report_unread
from .subjects import are_records, is_run, record_files
from .terminal import console, print_json, print_table, say, say_notes

_MOST_PLAYERS = 12
_MOST_BROKEN_DOWN = 2
_HEADS_UP = 2
_COLUMN_GAP = 2
_SHARE_CELL = re.compile(r"^([\d.]+%) (\(\S+\))(.*)")
"""In a narrow terminal, the interval of a share goes on a line of its own."""


@dataclass
class _Found:
    """The statistics of the games that were asked for, with what is to be said about them."""

    title: str
    stats: Stats
    run_id: str | None = None
    unread: Sequence[Unread] = ()
    notes: list[str] = field(default_factory=list)
    player: str | None = None
    """This is the one that the games were played to study."""
    next_step: str = ""


@dataclass(frozen=True)
class StatsRequest:
    """The command's arguments as they were typed. One that was left out is None."""

    subjects: Sequence[str]
    player: str | None
    against: str | None
    deals: int | None
    seed: int | None
    is_recorded: bool

    def carry_out(self, as_json: bool) -> None:
        """Find or play the games, and print their players' statistics."""
        with compiling_notice():
            found = self._find()
        players = found.stats.players
        if self.player is not None:
            players = [player for player in players if player.player == self.player]
            if not players:
                raise unknown("player", self.player, [player.player for player in found.stats.players])
        players = sorted(players, key=lambda player: player.player != found.player)
        if as_json:
            _print_json(found, players)
        else:
            _print_text(found, players)
        report_unread(found.unread)
        say_notes(found.notes)

    def _find(self) -> _Found:
        is_of_files = are_records(self.subjects)
        if not is_of_files and not is_run(self.subjects):
            return self._of_agent()
        if self.against is not None or self.seed is not None:
            raise InputError("--against and --seed are for an agent, as in: sparring stats holdem equity --seed 1")
        return self._of_files() if is_of_files else self._of_run()

    def _of_files(self) -> _Found:
        if self.deals:
            raise InputError("--deals is for a run or an agent; all the records of a file are counted")
        files = record_files(self.subjects)
        replays = files.replays()
        stats = stats_of(files.game, placed(replays))
        next_step = "`sparring decisions` with the same files keeps them for queries and the dashboard's Players page."
        return _Found(files.name, stats, unread=replays.unread, next_step=next_step)

    def _of_run(self) -> _Found:
        from ..flows.jobs.games_to_study import deal_again
        from ..infra.stored_games import can_deal_again, has_few_games, stats_of_run
        from ..infra.workspace import Workspace
        from .running import watched

        workspace = Workspace.open()
        run = Run.find(workspace, self.subjects[0])
        record = run.read()
        notes = []
        if self.deals:
            watched(partial(deal_again, workspace, run, self.deals))
        elif has_few_games(run, record):
            try:
                watched(partial(deal_again, workspace, run, None))
            except InputError as error:
                notes.append(f"Only the games that were kept are counted, because {error}.")
        stats, unread = stats_of_run(workspace, run)
        if can_deal_again(record) and record.spec.get("deals", 0) > stats.deals:
            notes.append(f"These are {stats.deals:,} of its {record.spec['deals']:,} deals. --deals counts more.")
        next_step = _dashboard_hint(run.run_id) if record.spec.get("keep_deals") != 0 else ""
        return _Found(
            f"Run {run.run_id}",
            stats,
            run_id=run.run_id,
            unread=unread,
            notes=notes,
            player=record.spec.get("player"),
            next_step=next_step,
        )

    def _of_agent(self) -> _Found:
        from ..agents.registry import split_label
        from ..charts.spec_text import brief
        from ..engine.capabilities import CarriesStacks
        from ..flows.jobs.games_to_study import Sample
        from ..flows.jobs.inputs import ResolvedInputs
        from ..flows.jobs.job import JobSpec
        from ..infra.library import is_saved
        from ..infra.stored_games import stats_of_run
        from ..infra.workspace import Workspace
        from .given_flags import spec_from_flags
        from .running import watched

        inputs = ResolvedInputs()
        match self.subjects:
            case [agent] if is_saved(split_label(agent)[1]):
                game = inputs.game_of(inputs.checkpoint(split_label(agent)[1]))
            case [game_spec, agent]:
                game = inputs.game(game_spec)
            case _:
                raise InputError(
                    f"there is no file or folder {self.subjects[-1]}. Give records, a RUN_ID, a saved agent's @name, or"
                    " a game and an agent, as in: sparring stats holdem equity"
                )
        seed = spec_from_flags(JobSpec, game=game.spec, seed=self.seed).seed
        sample = Sample(game, agent, self.against, self.deals, seed)
        if len(self.subjects) == 1 and isinstance(game, CarriesStacks) and game.seats > _HEADS_UP:
            sample.notes.append(f"It played at its own table. For heads-up play: sparring stats {game.name} {agent}")
        title = f"{sample.record.title} in {brief(game.spec)}, seed {seed}"
        if not self.is_recorded:
            return _Found(title, watched(sample.stats), notes=sample.notes, player=sample.player)
        workspace = Workspace.open()
        run = watched(partial(sample.store, workspace))
        stats, _ = stats_of_run(workspace, run)
        return _Found(
            title, stats, run.run_id, notes=sample.notes, player=sample.player, next_step=_dashboard_hint(run.run_id)
        )


def _dashboard_hint(run_id: str) -> str:
    return f"The dashboard's Players page has run {run_id}, and opens each of the biggest in Watch."


def _print_json(found: _Found, players: Sequence[PlayerStats]) -> None:
    print_json(
        {
            "run_id": found.run_id,
            "games": found.stats.games,
            "unfinished": found.stats.unfinished,
            "skipped": sum(unread.count for unread in found.unread),
            "unread": found.unread,
            "unit": found.stats.unit.shown,
            "players": [player.flat() for player in players],
            "notes": found.notes,
        }
    )


def _print_titled(title: str, table: Table) -> None:
    if not table.rows:
        return
    say(f"\n{title}", style="bold")
    headers = list(table.rows[0])
    left = [place for place, header in enumerate(headers) if place == 0 or header == "Cards"]
    rows = [[str(cell or "") for cell in row.values()] for row in table.rows]
    width = sum(max(map(len, column)) + _COLUMN_GAP for column in zip(headers, *rows, strict=True))
    if width > console().width:
        rows = [[_SHARE_CELL.sub(r"\1\3\n\2", cell) for cell in row] for row in rows]
    print_table(headers, rows, left)
    if table.caption:
        say(table.caption, style="dim")


def _print_text(found: _Found, players: Sequence[PlayerStats]) -> None:
    """Print the busiest players' tables, their breakdowns if they are few, their leaks, and what to try next."""
    stats = found.stats
    shown = players[:_MOST_PLAYERS]
    say(f"{found.title}: {counted(stats.games, 'game')}, {counted(len(stats.players), 'player')}", style="bold")
    for title, table in player_tables(stats, shown).items():
        _print_titled(title, table)
    if len(shown) <= _MOST_BROKEN_DOWN:
        for player in shown:
            for breakdown in stats.definition.breakdowns:
                _print_titled(f"{player.player} by {breakdown.key}", breakdown_table(stats, player, breakdown))
    if len(shown) == 1 or found.player:
        rows = [{"Game": pot.title or pot.game.text} | pot_row(stats, pot) for pot in shown[0].biggest]
        _print_titled(f"{biggest_title(stats)} of {shown[0].player}", Table(rows))
    if stats.definition.leak_tests:
        say("\nLeaks", style="bold")
        leaks = [leak_sentence(player) for player in shown if player.leak]
        say("\n".join(leaks) or "These players' games show no plain one.")
    say()
    hints = interval_sentences(stats)
    if len(players) > len(shown):
        hints.append(f"These are the {len(shown)} who played most; --json has all {len(players):,}.")
    if len(shown) > 1:
        hints.append(f"--player NAME gives one player's breakdown and {biggest_title(stats).lower()}.")
    if found.next_step:
        hints.append(found.next_step)
    for hint in hints:
        say(hint, style="dim")
