"""The chart of a player's winnings by position, seat or contract."""

import pandas as pd

from ..engine.stats.definition import WINNINGS
from ..engine.stats.players import PlayerStats, Stats
from .standings import interval_plot
from .style import Chart


def winnings_chart(stats: Stats, player: PlayerStats, breakdown: str) -> Chart | None:
    """Draw the groups that have an interval, if any has."""
    rows = []
    for group in player.groups[breakdown]:
        figure = group.figures[WINNINGS.key]
        if figure.ci95:
            ends = {"winnings_ci95_low": figure.ci95[0], "winnings_ci95_high": figure.ci95[1]}
            rows.append({breakdown: group.label, "games": group.hands, "winnings": figure.value, **ends})
    if not rows:
        return None
    table = pd.DataFrame(rows).assign(unit=stats.unit.shown)
    plot = interval_plot(table, breakdown, "winnings", f"Winnings in {stats.unit.shown}")
    return Chart(plot, table, f"Winnings by {breakdown}. Bars are 95% intervals.")
