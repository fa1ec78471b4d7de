"""A tuning run's report as tables and sentences."""

from ..charts.trial_findings import states_sentence
from ..flows.jobs.tuning.report import TuneReport
from .terminal import print_rows, print_table, say

_MAX_ROWS = 20


def print_tuning(report: TuneReport) -> None:
    say(f"{report.game}: tuning {report.agent}", style="bold")
    say(f"{report.objective_sentence()} Intervals are 95%.\n")
    rows = report.table()
    print_rows(rows[:_MAX_ROWS], left=[1, 4])
    shortened = f" These are the best {_MAX_ROWS}; --json prints them all." if len(rows) > _MAX_ROWS else ""
    say(f"{states_sentence(report.trials)}{shortened}\n", style="dim")
    _print_comparison(report)
    _print_first_failures(report)
    if report.name:
        say(f"\nSaved as @{report.name}: the winner's training on the first fresh seed.")


def _print_comparison(report: TuneReport) -> None:
    best = report.best
    rows = [[f"Trial {best.number}", report.text(best), report.text(best.fresh)]]
    if report.defaults and report.fresh_defaults:
        rows.append(["The defaults", "", report.text(report.defaults.fresh)])
    print_table(["", "In the search", f"On {report.measured_on}"], rows)
    say("The best of many trials flatters, so report the fresh figure.\n", style="dim")
    say(f"The winner is: {best.agent}")
    say(report.verdict(), style="bold")


def _print_first_failures(report: TuneReport) -> None:
    groups = {
        "Trial": report.trials,
        "The winner's fresh seed": report.fresh_winner,
        "The defaults' fresh seed": report.fresh_defaults,
    }
    for what, results in groups.items():
        failed = [result for result in results if result.reason]
        if failed:
            others = f", as did {len(failed) - 1:,} more" if len(failed) > 1 else ""
            say(f"\n{what} {failed[0].number} failed{others}: {failed[0].reason}", style="yellow")
