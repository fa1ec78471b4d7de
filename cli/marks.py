"""A ranking as a table for a spreadsheet. A league's has every entrant, and the same columns in every round."""

import pandas as pd

from ..engine.formatting import number_text
from ..engine.ratings.standings import Standing
from ..flows.jobs.league import LeagueReport
from ..flows.jobs.ranking import RankingReport
from ..infra.exports import with_shown_values
from ..infra.results import frame
from ..infra.tables import flatten

_RELEASED_COLUMNS = (
    *("agent", "rank", "group", "mean", "rating", "nash_weight", "games", "tied_with_next", "deals_to_separate"),
    *("elo", "faults", "peeks", "identity", "ci95_low", "ci95_high", "rating_ci95_low", "rating_ci95_high"),
    *("elo_ci95_low", "elo_ci95_high"),
)
_RELEASED_ENTRY_COLUMNS = ("version", "status", "reason", "fault_rate")
_DIGITS = 4


def standings_csv_table(report: RankingReport) -> pd.DataFrame:
    """Lay a ranking out for a spreadsheet.

    The columns of the first release keep their places. The last ones are rounded, and have their units in their names.
    """
    if report.entries:
        table = _with_entries(report)
        released = [*_RELEASED_COLUMNS, *_RELEASED_ENTRY_COLUMNS]
    else:
        table = frame(report.standings)
        released = list(_RELEASED_COLUMNS)
    table = with_shown_values(table[released].join(table.drop(columns=released)), report.units)
    if isinstance(report, LeagueReport):
        table = table.assign(league=report.name, round=report.round, final=report.final)
        table["faults (% of moves)"] = _rounded(100 * table["fault_rate"].astype(float))
    table["ranked entrants"] = len(report.standings)
    for name, interval in (("rating", "rating_ci95"), ("mean", "ci95")):
        margins = (table[f"shown_{interval}_high"] - table[f"shown_{interval}_low"]) / 2
        table[f"{name} ({report.shown_unit})"] = _rounded(table[f"shown_{name}"])
        table[f"{name}'s 95% margin ({report.shown_unit})"] = _rounded(margins)
    return table.astype(object).fillna("")  # beside NaN, a rank would be written as 1.0


def _with_entries(report: RankingReport) -> pd.DataFrame:
    """List the ranked in their order, and then the others. Cells are objects, so that counts stay whole numbers."""
    entries = {entry.agent: entry.model_dump() for entry in report.entries}
    rows = [flatten(row.model_dump()) | entries.pop(row.agent) for row in report.standings]
    unranked = flatten(dict.fromkeys(Standing.model_fields))
    faults = {fault.agent: fault.count for fault in report.faults}
    rows += [unranked | entry | {"faults": faults.get(agent)} for agent, entry in entries.items()]
    return pd.DataFrame(rows, dtype=object)


def _rounded(figures: pd.Series) -> pd.Series:
    return figures.map(lambda figure: float(number_text(figure, _DIGITS, grouped=False)), na_action="ignore")
