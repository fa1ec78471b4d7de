"""Solved strategies: a walk through the tree, whole lines, convergence and studies."""

from collections.abc import Callable

import streamlit as st

from ..agents.algorithms.cfr.analysis import Analysis
from ..charts.ranges import decision_chart
from ..charts.style import captioned
from ..engine.capabilities import IsPublicTree
from ..engine.formatting import with_margin
from ..engine.trees.nodes import CHANCE
from ..flows.launch import stored_report
from ..infra.library import find_checkpoint
from ..infra.runs import Run
from ..infra.workspace import Workspace
from . import url_state
from .controls import choose, choose_agents
from .data import drawn, remembered, trained_names
from .figures import Charts, analysis_of, run_charts, saved_agent_charts, training_charts
from .widgets import heading, nothing_yet, plain, show


def solves() -> None:
    finding, workspace = heading("Solves"), Workspace.open()
    if not (names := trained_names("solve")):
        return nothing_yet("solved game", "sparring solve two_card_poker --name gto")
    spec, *_ = specs = choose_agents(list(names))
    checkpoint = find_checkpoint(workspace, spec)
    game, figures = workspace.game(checkpoint.game), {name: f.value for name, f in checkpoint.figures.items()}
    bound = 2 * figures["exploitability"]
    value = with_margin(figures["value"], (-bound, bound), game.unit.scale)
    locks = " given its locks" * ("unlocked_exploitability" in figures)
    finding(f"In {checkpoint.game} the first player's value is {value} {game.unit.shown}{locks}.")
    views: dict[str, Callable[[], object]] = {}
    if isinstance(game, IsPublicTree):
        views = {"Decisions": lambda: _walk(spec), "Lines": lambda: _lines(spec)}
    views["Convergence"] = lambda: show(drawn(training_charts, specs)["convergence"], "stretch")
    if _is_study(str(checkpoint.run_id), Run(workspace.runs / str(checkpoint.run_id)).report.exists()):
        views["Study"] = lambda: show(drawn(run_charts, checkpoint.run_id)["study"])
    views[choose("View", list(views), kind="buttons", is_default_fixed=True)]()


@remembered
def _is_study(run_id: str, is_complete: bool) -> bool:
    return is_complete and len(getattr(stored_report(Run.find(Workspace.open(), run_id)), "settings", ())) > 1


@remembered
def _analysis(spec: str) -> Analysis:
    return analysis_of(Workspace.open(), find_checkpoint(Workspace.open(), spec))


def _decision(workspace: Workspace, spec: str, node: int) -> Charts:
    caption = "Pick a move to walk on. Hover for frequencies and the EV of the whole hand. Grey hands do not get here."
    return {"decision": captioned(decision_chart(_analysis(spec).cells(node)), caption)}


def _walk(spec: str) -> None:
    tree, node, shown, line = _analysis(spec).tree, 0, 0, "".join(url_state.wanted("line")[-1:]).split(", ")
    with st.container(horizontal=True):
        while onward := {tree.actions[child]: child for child in tree.children(node) if tree.children(child)}:
            is_board, wanted = tree.player(node) == CHANCE, line[len(tree.path(node)) :][:1]
            key = f"after {tree.line(node)} of {list(onward)}"
            if key not in st.session_state:
                st.session_state[key] = next(
                    (move for move in [*wanted, *list(onward) * is_board] if move in onward), None
                )
            if (
                picked := st.pills("Board" if is_board else f"Player {tree.player(node) + 1}", list(onward), key=key)
            ) is None:
                break
            node = onward[picked]
            shown = shown if tree.player(node) == CHANCE else node
    url_state.keep("line", [tree.line(shown)])
    mix = ", ".join(f"{action} {share:.1%}" for action, share in _analysis(spec).frequencies(shown).items())
    st.markdown(f"**Player {tree.player(shown) + 1}** at *{tree.line(shown)}*: {plain(mix)}.")
    show(drawn(_decision, spec, shown)["decision"])


def _lines(spec: str) -> None:
    player = choose("Player", ("1", "2"), kind="buttons", is_default_fixed=True)
    show(drawn(saved_agent_charts, (spec,))[f"lines_of_player_{player}"])
