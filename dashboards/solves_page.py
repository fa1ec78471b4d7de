"""Solved strategies: a walk through the tree, whole lines, convergence and studies."""

import json
from collections.abc import Callable

import streamlit as st

from ..agents.cfr.analysis import Analysis
from ..charts.ranges import MOST_LINES, decision_chart, lines_chart
from ..charts.solves import convergence_chart, study_chart
from ..engine.game import Unit
from ..engine.games.registry import make_game
from ..engine.trees.nodes import CHANCE
from ..flows.export import analysis_of
from ..infra.library import Checkpoint, find_checkpoint
from ..infra.results import query
from ..infra.runs import Run
from ..infra.workspace import Workspace
from .widgets import choose, names_with, nothing_yet, plain


def solves() -> None:
    st.title("Solves")
    workspace = Workspace.open()
    if not (names := names_with(workspace, "iterations")):
        return nothing_yet("solved game", "sparring solve two_card_poker --name gto")
    name = choose("Strategy", {f"@{name}": name for name in names})
    checkpoint = find_checkpoint(workspace, f"@{name}")
    figures = {metric: figure.value for metric, figure in checkpoint.figures.items()}
    unit, analysis = make_game(checkpoint.game).unit, analysis_of(workspace, checkpoint)
    locked = " given its locks" * ("unlocked_exploitability" in figures)
    st.markdown(
        f"In {plain(checkpoint.game)} the first player's value is **{figures['value']:+.6g}** {unit.shown}{locked}. "
        f"After {figures['iterations']:,.0f} iterations it is exploitable for {figures['exploitability']:.2g}."
    )
    views: dict[str, Callable[[], object]] = {
        "Decisions": lambda: _walk(analysis),
        "Lines": lambda: _lines(analysis),
        "Convergence": lambda: _convergence(name, names, unit),
    }
    if len(settings := _settings_of(workspace, checkpoint)) > 1:
        views["Study"] = lambda: st.altair_chart(study_chart(settings, unit), width="content")
    views[
        st.segmented_control("View", list(views), default="Decisions", required=True, bind="query-params", key="view")
    ]()


def _walk(analysis: Analysis) -> None:
    tree, node, shown = analysis.tree, 0, 0
    with st.container(horizontal=True):
        while True:
            onward = {tree.actions[child]: child for child in tree.children(node) if tree.children(child)}
            if not onward:
                break
            mover = "Board" if tree.player(node) == CHANCE else f"Player {tree.player(node) + 1}"
            first = next(iter(onward)) if tree.player(node) == CHANCE else None
            picked = st.pills(mover, list(onward), default=first, key=f"after {tree.line(node)} of {list(onward)}")
            if picked is None:
                break
            node = onward[picked]
            shown = shown if tree.player(node) == CHANCE else node
    mix = ", ".join(f"{action} {share:.1%}" for action, share in analysis.frequencies(shown).items())
    st.markdown(f"**Player {tree.player(shown) + 1}** at *{tree.line(shown)}*: {mix}.")
    st.altair_chart(decision_chart(analysis.cells(shown)), width="content")
    st.caption(
        "Pick a move to walk on. Hover for frequencies and the EV of the whole hand. Grey hands do not get here."
    )


def _lines(analysis: Analysis) -> None:
    player = st.radio(
        "Player",
        (0, 1),
        format_func=lambda player: f"Player {player + 1}",
        horizontal=True,
        label_visibility="collapsed",
    )
    st.altair_chart(lines_chart(analysis.lines(player, MOST_LINES)), width="content")
    st.caption("For the shortest lines: how often each hand makes all of its own moves, if the opponent makes theirs.")


def _convergence(name: str, names: list[str], unit: Unit) -> None:
    others = [other for other in names if other != name]
    chosen = st.multiselect("Compare with", others, default=others[:4], format_func="@{}".format)
    st.altair_chart(
        convergence_chart(query("FROM curves WHERE list_contains(?, name)", [[name, *chosen]]), unit), width="stretch"
    )


def _settings_of(workspace: Workspace, checkpoint: Checkpoint) -> list[dict[str, object]]:
    """Of the run that made it, once that is complete."""
    report = Run(workspace.runs / str(checkpoint.run_id)).report
    return list(json.loads(report.read_bytes())["settings"]) if report.exists() else []
