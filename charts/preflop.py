"""A 13 × 13 chart for each of a heads-up hold'em agent's decisions before the flop."""

from ..agents.algorithms.cfr.analysis import UNREACHED
from ..agents.games.holdem.preflop import PreflopDecision, preflop_decisions
from ..engine.agent import Agent
from ..engine.cards.ranges import cell_name
from ..engine.games.holdem.game import Holdem
from .ranges import decision_chart, line_file_name
from .style import Chart

_LEAST_NAMED_FREQUENCY = 0.0005
"""A rarer action would read as 0.0%."""


def preflop_charts(game: Holdem, agent: Agent) -> dict[str, Chart]:
    """Draw each decision under a name that is safe for a file, such as `preflop/raise_6-raise_18`."""
    charts = {}
    for line, decision in preflop_decisions(game, agent).by_line.items():
        chart = preflop_chart(decision, title=f"{decision.position.capitalize()} at: {line}")
        charts[f"preflop/{line_file_name(line)}"] = chart.captioned(f"{preflop_finding(decision)} {chart.caption}")
    return charts


def preflop_finding(decision: PreflopDecision) -> str:
    """Say how much of the mover's range gets to a decision, and what it does there as a whole."""
    frequencies = {option.name: decision.frequency(option) for option in decision.options}
    mix = ", ".join(f"{name} ({share:.1%})" for name, share in frequencies.items() if share >= _LEAST_NAMED_FREQUENCY)
    reach = decision.reach.mean()
    share = f"{reach:.1%}" if reach >= _LEAST_NAMED_FREQUENCY else "under 0.1%"
    return f"The {decision.position} gets here with {share} of its hands, and plays {mix}."


def preflop_chart(decision: PreflopDecision, title: str = "") -> Chart:
    """Draw each class's mix of actions. A cell is filled as high as its share that gets here."""
    reach = decision.class_reach
    cells = [
        {
            "cell": cell,
            "hand": cell_name(cell),
            "in_range": True,
            "reach": reach[cell],
            "reached": reach[cell] > UNREACHED,
            "action": option.name,
            "frequency": frequency,
        }
        for option in decision.options
        for cell, frequency in enumerate(decision.class_frequencies(option))
    ]
    chart = decision_chart(cells, unit=None, title=title, weights=reach)
    sentences = [chart.caption, "A raise is named by its total in chips."]
    if decision.follows_a_band:
        sentences.append("Its own raise in this line stands for a band of sizes, whose hands are all shown.")
    return chart.captioned(" ".join(sentences))
