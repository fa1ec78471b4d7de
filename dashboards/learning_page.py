"""Learning curves, a champion's style and the hall of fame."""

import pandas as pd
import streamlit as st

from ..charts.findings import metric_title
from ..engine.formatting import errors_text, with_margin
from ..infra.library import Checkpoint, find_checkpoint
from ..infra.workspace import Workspace
from .data import ask, drawn, trained_names
from .figures import training_charts
from .widgets import choose_agents, heading, nothing_yet, show, show_table

_HALL = """
    SELECT step AS epoch, place, network, family, score, games, parents FROM hall WHERE name = ?
    ORDER BY step DESC, place LIMIT 500
"""


def learning() -> None:
    finding = heading("Learning")
    if not (names := trained_names("is_return OR metric = 'accuracy'")):
        return nothing_yet("trained agent", 'sparring evolve "holdem(players=8)" --minutes 2 --name champ')
    specs = choose_agents(list(names))
    best, charts = find_checkpoint(Workspace.open(), specs[0]), drawn(training_charts, specs)
    if len({names[spec] for spec in specs}) > 1:
        st.warning("These agents were trained on different games, so their curves may be in different units.")
    if "accuracy" in best.figures:
        right, plainest = (best.figures[name] for name in ("accuracy", "commonest_action"))
        finding(
            f"{specs[0]} predicts {errors_text(right.value, right.ci95)}% of held-out moves;"
            f" the commonest action is {plainest.value:.1f}% of them."
        )
    else:
        returns = {metric: figure for metric, figure in best.figures.items() if figure.is_return and figure.ci95}
        ahead = sum(figure.ci95[0] > 0 for figure in returns.values() if figure.ci95)
        finding(
            f"At checkpoint {best.step:,}, {specs[0]} is significantly ahead at {ahead} of its {len(returns)}"
            f" test tables in {best.game}."
        )
        by_time = st.toggle("By training time", key="by_time", bind="query-params")
        show(charts["learning_by_time" if by_time else "learning_curves"])
        _latest(best)
    for name, title in (("training", "Training"), ("style", "Style")):
        if name in charts:
            st.header(title)
            show(charts[name], "stretch" if name == "style" else "content")
    if not (hall := ask(_HALL, best.name)).empty:
        st.header("Hall of fame")
        caption = "The newest members. A score is the weighted return in that epoch's play-off, or the tables won."
        show_table("hall", hall.rename(columns=str.capitalize), caption=caption)


def _latest(best: Checkpoint) -> None:
    unit = Workspace.open().game(best.game).unit
    rows = [
        (metric_title(m), with_margin(f.value, f.ci95, unit.scale))
        for m, f in best.figures.items()
        if f.is_return and f.ci95
    ]
    show_table(
        "best_checkpoint",
        pd.DataFrame(rows, columns=["Its best checkpoint", unit.shown]),
        caption="On fresh deals, with 95% margins.",
    )
