"""Each job's report as tables and sentences."""

from collections.abc import Sequence
from functools import singledispatch

from rich.text import Text

from ..charts.estimator_text import scored_by
from ..charts.findings import (
    bracket_table,
    cycle_sentence,
    history_sentence,
    panel_sentence,
    standings_table,
    tie_sentences,
)
from ..charts.headlines import PEEKS
from ..charts.spec_text import brief
from ..charts.sweep_findings import best_first
from ..engine.formatting import number_text, with_margin
from ..engine.ratings.cells import Cell
from ..engine.ratings.standings import Pair
from ..flows.jobs.gate import GateReport
from ..flows.jobs.history import HistoryReport
from ..flows.jobs.job import Report
from ..flows.jobs.league import LeagueReport
from ..flows.jobs.learning_reports import LearningReport
from ..flows.jobs.played_rows import FirstFault
from ..flows.jobs.ranking import RankingReport
from ..flows.jobs.sweep import SweepReport
from ..flows.jobs.table import TableReport
from ..flows.jobs.tournament import TournamentReport
from ..flows.jobs.tuning.report import TuneReport
from .learning_reports import print_evolution, print_training
from .solve_reports import print_exploit, print_solve
from .table_reports import print_totals
from .terminal import print_rows, print_table, say
from .tune_reports import print_tuning

_MAX_LISTED_PAIRS = 45
_MAX_CROSS_TABLE = 12
_MAX_HISTORY_ROWS = 30


def print_report(report: Report) -> None:
    """Print a job's findings, its notes, and a last line that names its run and its seed."""
    print_findings(report)
    if isinstance(report, LearningReport):
        _print_saved(report)
    say()
    for note in report.notes:
        say(f"Note: {note}")
    recorded = f"Run {report.run_id}" if report.run_id else "Not recorded"
    deals = "secret deals" if isinstance(report, RankingReport) and report.fresh_deals else f"seed {report.seed}"
    say(f"{recorded}; {deals}; {report.seconds:.2f} s of work.", style="dim")


@singledispatch
def print_findings(report: Report) -> None:
    """Print a report's table and its finding. A kind of job that has more to say registers a printer of its own."""
    if rows := report.table():
        print_rows(rows)
        say()
    say(report.finding())


print_findings.register(print_training)
print_findings.register(print_evolution)
print_findings.register(print_solve)
print_findings.register(print_exploit)


@print_findings.register
def _print_tournament(report: TournamentReport) -> None:
    against = f" against {report.against}" if report.against else ""
    game = brief(report.game)
    intervals = f"95% intervals{scored_by(report)}"
    say(f"{game}: {report.deals:,} deals{against}, in {report.shown_unit} with {intervals}", style="bold")
    say()
    _print_standings(report)
    if report.ranked_by != "return" and not report.against and 2 < len(report.standings) <= _MAX_CROSS_TABLE:
        say()
        _print_cross_table(report)
    if len(report.pairs) <= _MAX_LISTED_PAIRS:
        say()
        _print_pairs(report)
    _print_caveats(report)


@print_findings.register
def _print_league(report: LeagueReport) -> None:
    deals = f"up to {report.deals:,}" if report.until_decided else f"{report.deals:,}"
    kind = "anytime-valid intervals" if report.until_decided else "intervals"
    intervals = f"95% {kind}{scored_by(report)}"
    say(f"{report.title}: {report.game}, {deals} deals, in {report.shown_unit} with {intervals}", style="bold")
    say(f"{report.replayed:,} tables were played now, and {report.tables:,} count.\n")
    if report.standings:
        _print_standings(report)
    else:
        say("Fewer than two entrants are left, so there is no table.")
    _print_caveats(report)


def _print_caveats(report: RankingReport) -> None:
    """Print who was left out, the cycles, the method, the safeguards, the ties and the faults."""
    for entry in report.entries:
        if entry.status != "entered":
            say(f"\n{entry.agent} is {entry.status}: {entry.reason}", style="yellow")
    notes = [f"Cycle: {cycle_sentence(cycle)}." for cycle in report.cycles]
    if notes:
        notes.append("No single rating describes a cycle; the Nash weights allow for it.")
    notes += [*report.method(), *report.safeguards]
    notes += [f"= {sentence}" for sentence in tie_sentences(report.standings)]
    if notes:
        say("\n" + "\n".join(notes))
    _print_faults(report.faults)


def _print_faults(faults: Sequence[FirstFault]) -> None:
    for fault in faults:
        say(f"\n{fault.agent} had {fault.count:,} faults. The first ({fault.kind}): {fault.message}", style="red")
        if fault.traceback:
            say(fault.traceback.rstrip(), style="dim")


def _print_standings(report: RankingReport) -> None:
    print_rows(standings_table(report.standings, report, report.units), left=[1])
    if ties := bracket_table(report, report.units):
        say()
        print_rows(ties, left=[0, 1, 3])


def _print_cross_table(report: RankingReport) -> None:
    """Print what each row wins from each column. A figure that may be zero is in brackets."""
    cells: dict[tuple[str, str], Text] = {}
    for pair in report.pairs:
        for key, mean in (((pair.a, pair.b), pair.mean), ((pair.b, pair.a), -pair.mean)):
            figure = number_text(mean * report.shown_scale, 3, signed=True)
            colour = "blue" if mean > 0 else "yellow"
            cells[key] = Text(figure, colour) if pair.is_decided else Text(f"({figure})", "dim")
    order = [row.agent for row in report.standings]
    numbers = [str(number) for number in range(1, len(order) + 1)]
    rows = [
        [f"{number} {agent}", *(cells.get((agent, opponent), "") for opponent in order)]
        for number, agent in zip(numbers, order, strict=True)
    ]
    print_table(["Wins from", *numbers], rows)


def _print_pairs(report: TournamentReport) -> None:
    extras = list(report.pairs[0].model_extra or {})
    rows = [
        [
            f"{pair.a} v {pair.b}",
            with_margin(pair.mean, pair.ci95, report.shown_scale),
            *map(number_text, (pair.model_extra or {}).values()),
            _winner_text(pair),
        ]
        for pair in report.pairs
    ]
    mean = "Mean" if report.seats == 2 and report.ranked_by != "return" else "Half the gap"
    print_table(["Pair", mean, *map(str.capitalize, extras), "Winner"], rows, left=[0, len(extras) + 2])


def _winner_text(pair: Pair) -> str:
    if not pair.winner:
        return "a draw"
    return pair.winner if pair.is_decided else f"{pair.winner}, not significantly"


def _print_saved(report: LearningReport) -> None:
    if not report.name:
        return
    if len(report.trials) > 1:
        say(f"\nSaved as @{report.name} to @{report.trials[-1].name}.")
    else:
        say(f"\nSaved as @{report.name}.")


@print_findings.register
def _print_sweep(report: SweepReport) -> None:
    played = f"{report.agent} against {report.against} on {report.deals:,} deals"
    say(f"{report.game}: {played}, in {report.shown_unit} with 95% intervals\n", style="bold")
    rows = [_sweep_row(cell, report.shown_scale) for cell in best_first(report.cells)]
    print_table(["", *report.cells[0].parameters, "Mean", "Behind", "ms a move"], rows, left=[])
    say("\n" + report.finding())
    say("* could be the best, by paired differences and allowing for the many comparisons.", style="dim")
    _print_faults(report.faults)


def _sweep_row(cell: Cell, scale: float) -> list[object]:
    mean = with_margin(cell.mean, cell.ci95, scale)
    if cell.peeks:
        mean += f" {PEEKS}"
    behind = with_margin(cell.behind, cell.behind_ci95, scale).removeprefix("+") if cell.behind else ""
    milliseconds = number_text(1000 * cell.seconds_per_move, 2)
    return ["*" if cell.could_be_best else "", *cell.parameters.values(), mean, behind, milliseconds]


@print_findings.register
def _print_tune(report: TuneReport) -> None:
    print_tuning(report)
    _print_faults(report.faults)


@print_findings.register
def _print_history(report: HistoryReport) -> None:
    say(f"{report.game}: the history of @{report.name}, in {report.shown_unit} with 95% intervals\n", style="bold")
    rows = report.table()
    print_rows(rows[-_MAX_HISTORY_ROWS:], left=[1, 4])
    if len(rows) > _MAX_HISTORY_ROWS:
        say(f"These are the latest {_MAX_HISTORY_ROWS} of {len(rows):,}; --json prints them all.", style="dim")
    say(f"\n{panel_sentence(report.panel, report.panel_deals)}", style="dim")
    say(history_sentence(report.name, report.history, report.units))
    if isinstance(report, GateReport):
        say(report.finding(), style="bold red" if report.regression else "bold")


@print_findings.register
def _print_table_totals(report: TableReport) -> None:
    say(f"{report.game}: a table of {len(report.standings)}\n", style="bold")
    print_totals(report)
    _print_faults(report.faults)
