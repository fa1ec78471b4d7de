"""Whether a saved agent is getting better: its history against its panel, and what its gates decided."""

import streamlit as st

from ..charts.findings import gate_sentence, history_sentence, history_table
from ..charts.wording import minute_text
from ..engine.game import Unit
from ..infra.checkpoints import CheckpointStore, list_stores
from ..infra.gates import Decision
from ..infra.history import HistoryFolder
from ..infra.promotions import promotions_of
from ..infra.workspace import Workspace
from .controls import choose
from .data import ask, drawn
from .figures import history_charts
from .widgets import heading, nothing_yet, plain, show_chart, show_sentences, show_table

_GATES = "SELECT gates.*, started FROM gates JOIN runs USING (run_id) WHERE name = ? ORDER BY started DESC"


def history() -> None:
    """Draw the History page."""
    finding = heading("History")
    workspace = Workspace.open()
    stores = list_stores(workspace)
    if not stores:
        nothing_yet("saved agent", "sparring evolve unit_war --name champ && sparring gate @champ")
        return
    stores.sort(key=lambda store: HistoryFolder(store).scale() is None)  # those with a history come first
    store = CheckpointStore(workspace, choose("Agent", [f"@{store.name}" for store in stores]))
    folder = HistoryFolder(store)
    scale = folder.scale()
    points = folder.points(scale) if scale else []
    if not (scale and points):
        finding(f"@{store.name} has not been measured against a panel.")
        nothing_yet("history of this agent", f"sparring history @{store.name}")
        return
    unit = workspace.game(scale.game).unit
    finding(history_sentence(store.name, points, unit))
    if promotions := promotions_of(store):
        st.markdown(plain(f"The champion is @{store.name}:{promotions[-1].step}."))
    best = store.best().step
    if best not in [point.step for point in points]:
        st.info(f"Its best checkpoint, {best:,}, is not measured yet. Run `sparring history @{store.name}`.")
    show_chart(drawn(history_charts, store.name)["history"], "stretch")
    caption = f"In {unit.shown}. A change is paired, deal by deal, with the row below."
    show_table("checkpoints", history_table(points, unit)[::-1], caption)
    _show_gates(store.name, unit)


def _show_gates(name: str, unit: Unit) -> None:
    rows = [
        {"When": minute_text(row["started"].to_pydatetime()), "Finding": gate_sentence(Decision.of_row(row), unit)}
        for row in ask(_GATES, name).to_dict("records")
    ]
    if rows:
        st.header("Gates", anchor=False)
        show_sentences("gates", rows, "A gate's interval holds however early its match stopped.")
