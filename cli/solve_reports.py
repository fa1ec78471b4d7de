"""Solves and best responses in the terminal."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from rich.text import Text

from ..charts.wording import setting_text
from ..engine.cards.deck import RANKS
from ..engine.formatting import number_text, with_margin
from ..engine.game import Unit
from ..flows.jobs.exploit import PROVES_NOTHING, ExploitReport
from ..flows.jobs.learning_reports import SettingReport
from ..flows.jobs.solve import SolveReport
from .learning_reports import seeds_per_setting
from .terminal import console, print_rows, print_table, say

_SHADES = ["grey50", "black on #fee8c8", "black on #fdd49e", "black on #fdbb84", "black on #fc8d59", "black on #ef6548"]
_SHADE_STEPS = [0.05, 0.25, 0.5, 0.75, 0.9]
"""At each of these frequencies of betting, a hand gets the next shade."""


def print_solve(report: SolveReport) -> None:
    say(f"{report.spot or report.game}, in {report.shown_unit}", style="bold")
    say()
    if report.spots:
        _print_spots(report)
    else:
        _print_settings(report)
    seeds = seeds_per_setting(report)
    if seeds > 1 and not report.spots:
        say(f"Figures are means, with 95% intervals across {seeds} seeds.", style="dim")
    if len(report.trials) == 1 and report.opening:
        say("\nHow often the first player opens with a bet, in %:")
        _print_opening(report.opening)


def _without_empty_columns(rows: Sequence[Mapping[str, object]]) -> list[dict[str, object]]:
    headers = [header for header in rows[0] if any(row[header] for row in rows)]
    return [{header: row[header] for header in headers} for row in rows]


def _print_settings(report: SolveReport) -> None:
    rows = [_solve_row(setting, report.units) for setting in report.settings]
    print_rows(_without_empty_columns(rows), left=[0] if len(rows) > 1 else [])
    say(f"\n{_value_note(report)}", style="dim")


def _print_spots(report: SolveReport) -> None:
    rows = report.table()
    for row, setting in zip(rows, report.settings, strict=True):
        further = _solve_row(setting, report.units)
        row |= {header: further[header] for header in ("Without locks", "Iterations")}
    print_rows(_without_empty_columns(rows), left=[])
    say("\nThe actions are the first player's. An EV counts the pot as won or lost, so a fold's is 0.", style="dim")
    say(_spot_value_note(report), style="dim")


def _spot_value_note(report: SolveReport) -> str:
    value = "The value, which is EV 1 less half the pot,"
    if len(report.spots) == 1:
        value = f"The value, {report.value * report.shown_scale:+z.2f}, is EV 1 less half the pot, and"
    if report.has_value:
        note = f"{value} is within twice the exploitability of the true one."
    else:
        note = (
            f"{value} is what this strategy makes after the rake. The EVs fall short of the pot by the mean rake,"
            " so the game is not zero-sum, and the exploitability does not bound how far an equilibrium's EVs are."
        )
    return note + _locks_note(report)


def _locks_note(report: SolveReport) -> str:
    is_locked = any("unlocked_exploitability" in setting.figures for setting in report.settings)
    return " Both are with the locked decisions played as given." if is_locked else ""


def _value_note(report: SolveReport) -> str:
    if not report.has_value:
        return "The value is what the first player makes when all play this strategy."
    note = "The value is the first player's. The true one is within twice the exploitability of it."
    return note + _locks_note(report)


def _solve_row(setting: SettingReport, unit: Unit) -> dict[str, str]:
    """Write a setting's figures under their columns' headers. Those that it lacks are empty."""

    def cell(name: str, write: Callable[[float], str], write_margin: Callable[[float], str] | None = None) -> str:
        figure = setting.figures.get(name)
        if figure is None:
            return ""
        if not figure.ci95:
            return write(figure.value)
        margin = (figure.ci95[1] - figure.ci95[0]) / 2
        return f"{write(figure.value)} ± {(write_margin or write)(margin)}"

    def amount(value: float) -> str:
        return number_text(value * unit.scale, 3)

    return {
        "Setting": setting_text(setting.parameters),
        "Value": cell(
            "value", lambda value: f"{value * unit.scale:+z.5f}", lambda margin: f"{margin * unit.scale:.5f}"
        ),
        "Exploitability": cell("exploitability", amount),
        "Without locks": cell("unlocked_exploitability", amount),
        "Iterations": cell("iterations", "{:,.0f}".format),
        "Opens with a bet": cell("bet_frequency", "{:.1%}".format),
    }


def _print_opening(cells: Sequence[Mapping[str, Any]]) -> None:
    """Print how often each hand bets first: as hold'em's square of starting hands, or else under the hands' names."""
    checks = [cell for cell in cells if cell["action"] == "check"]
    rows = [checks[start : start + len(RANKS)] for start in range(0, len(checks), len(RANKS))]
    is_square = [cell["hand"] for cell in checks[:2]] == ["AA", "AKs"]
    lines = []
    if is_square:
        aces_first = RANKS[::-1]
        lines.append(Text(f"{_column_names(aces_first)} (suited above the diagonal)", "dim"))
        for rank, row in zip(aces_first, rows, strict=False):
            lines.append(Text.assemble((f"{rank} ", "dim"), *map(_opening_cell, row)))
    else:
        for row in rows:
            lines.append(Text(_column_names([cell["hand"] for cell in row]), "dim"))
            lines.append(Text.assemble(("  ", "dim"), *map(_opening_cell, row)))
    console().print(*lines, sep="\n", soft_wrap=True)


def _column_names(names: Sequence[str]) -> str:
    return "  " + "".join(f"{name:>4} " for name in names)


def _opening_cell(check: Mapping[str, Any]) -> tuple[str, str]:
    """Return the text and the style for how often a hand bets, from how often it checks."""
    if not check["reached"]:
        return "   . ", _SHADES[0]
    bets = 1 - check["frequency"]
    shade = sum(bets >= step for step in _SHADE_STEPS)
    return f"{100 * bets:>z4.0f} ", _SHADES[shade]


def print_exploit(report: ExploitReport) -> None:
    say(report.verdict(), style="bold")
    if report.found_by == "lbr":
        _print_local_response(report)
    elif report.found_by == "learned":
        _print_learned_response(report)
    else:
        _print_best_response(report)


def _print_learned_response(report: ExploitReport) -> None:
    samples = report.trials[0].figures["samples"].value
    say(
        f"Method: learned. An exploiter trained against it alone, on {samples:,.0f} decisions, and was then judged"
        f" on {report.deals:,} fresh deals from every seat, with a 95% interval. That is a lower bound."
    )
    say(PROVES_NOTHING)


def _print_best_response(report: ExploitReport) -> None:
    seats = ", ".join(
        f"{number_text(value, 6, signed=True)} in seat {seat}" for seat, value in enumerate(report.by_seat)
    )
    if report.exact:
        say(f"That is exact: the best reply wins {seats}.")
        return
    predicted = sum(report.by_seat) / len(report.by_seat)
    say(f"That is what the best reply on a grid won in real play. The grid predicted {predicted:.4f}: {seats}.")
    if report.lower_bound:
        say("The bot is a black box that could only be sampled, so the figure is a lower bound.")


def _print_local_response(report: ExploitReport) -> None:
    say(
        f"Method: local best response, as {report.variant}. It was judged on {report.deals:,} fresh deals from both"
        " seats, with a 95% interval. That is a lower bound."
    )
    say(PROVES_NOTHING)
    if len(report.variants) < 2:
        return
    say(
        f"\nIt was chosen on {report.selection_deals:,} other deals. These are selection figures, in"
        f" {report.shown_unit}, so the best of them tends to be too high:\n"
    )
    rows = [
        [
            "*" if tried.variant == report.variant else "",
            tried.variant,
            with_margin(tried.selection_mean, tried.selection_ci95, report.shown_scale),
        ]
        for tried in report.variants
    ]
    print_table(["", "Variant", "Won"], rows, left=[1])
