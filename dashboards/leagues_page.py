"""A league: one round's standings and cross-table, its entries, and everyone's history."""

from collections.abc import Mapping, Sequence
from typing import Any

import streamlit as st

from ..charts.bracket import bracket_chart
from ..charts.cells import return_cell, share_cell, table_of
from ..charts.headlines import leader_sentence
from ..charts.league_history import MOST_PICKED, league_history_chart
from ..engine.game import Unit
from ..flows.jobs.league import LeagueReport
from ..infra.leagues import league_history
from ..infra.rounds import Entry
from ..infra.workspace import Workspace
from .access import is_read_only
from .controls import choose, choose_many
from .data import ask, drawn, remembered, report_of
from .figures import Charts
from .rankings import CrossTable, show_cycles, show_standings
from .stored_games import runs_with_games
from .url_state import link
from .widgets import heading, nothing_yet, plain, show_chart, show_sentences, show_table

_ROUNDS = "SELECT DISTINCT league, round, run_id FROM entries JOIN runs USING (run_id) ORDER BY started DESC"


@remembered
def _history(league: str) -> list[dict[str, Any]]:
    return league_history(Workspace.open(), league)


@remembered
def _cross_table(run_id: str, picked: tuple[str, ...]) -> CrossTable:
    report = report_of(run_id, LeagueReport)
    return CrossTable(report, report.units, picked)


def _history_charts(workspace: Workspace, league: str, unit: Unit, picked: tuple[str, ...]) -> Charts:
    return {"ratings_by_round": league_history_chart(_history(league), unit, picked)}


def _bracket_charts(workspace: Workspace, run_id: str) -> Charts:
    report = report_of(run_id, LeagueReport)
    return {"bracket": bracket_chart(report, report.units)}


def leagues() -> None:
    """Draw the Leagues page."""
    finding = heading("Leagues")
    rounds = ask(_ROUNDS)
    if rounds.empty:
        nothing_yet("league", "sparring league unit_war carrot eggplant examples/bots/cautious.py")
        return
    with st.container(horizontal=True):
        league = choose("League", rounds["league"].unique(), resets=("round", "entrants"))
        rounds = rounds[rounds["league"] == league]
        run_ids = dict(zip(rounds["round"].astype(str), rounds["run_id"], strict=True))
        run_id = run_ids[choose("Round", list(run_ids))]
    report = report_of(run_id, LeagueReport)
    if report.standings:
        name = f"Round {report.round}, the final," if report.final else f"Round {report.round}"
        finding(f"{name} of {report.game}: {leader_sentence(report, report.units)}")
        show_standings(report.standings, report, report.units)
        if report.bracket:
            show_chart(drawn(_bracket_charts, run_id)["bracket"])
        st.caption(plain(" ".join([*report.method(), *report.safeguards])))
        show_cycles(report)
    else:
        finding(f"Fewer than two entrants were left in round {report.round}.")
    _show_absent(report.entries)
    _show_link(run_id)
    st.header("History", anchor=False)
    entrants = sorted({row["agent"] for row in _history(league)})
    picked = choose_many("Entrants", entrants, placeholder="Everyone", max_selections=MOST_PICKED)
    _show_history(league, report.units, picked)
    if report.standings:
        st.header(f"Cross-table of round {report.round}", anchor=False)
        _cross_table(run_id, tuple(picked)).show()


def _reason(entry: Entry) -> str:
    """Say why an entrant is out. A bot's failure to load quotes its own error and path, which visitors do not get."""
    return "It did not load." if is_read_only() and entry.status == "not entered" else entry.reason


def _show_absent(entries: Sequence[Entry]) -> None:
    rows = [
        {"Agent": entry.agent, "Status": entry.status, "Reason": _reason(entry)}
        for entry in entries
        if entry.status != "entered"
    ]
    if rows:
        st.header("Out of this round", anchor=False)
        show_sentences("out_of_this_round", rows)


def _show_link(run_id: str) -> None:
    if run_id in set(runs_with_games()["run_id"]):
        st.markdown(f"[Watch this round's games and faults]({link('watch', run=run_id)})")
    elif not is_read_only():
        st.caption("No games of this round were kept.")


def _history_row(row: Mapping[str, Any], unit: Unit) -> dict[str, object]:
    is_rated = row["rating"] is not None
    interval = row["rating_ci95_low"], row["rating_ci95_high"]
    return {
        "Agent": row["agent"],
        "Round": row["round"],
        "#": row["rank"],
        "Rating": return_cell(row["rating"], interval, unit) if is_rated else None,
        "Version": row["version"],
        "Status": row["status"],
        "Fault rate": None if row["fault_rate"] is None else share_cell(row["fault_rate"], 2),
    }


def _round_text(row: Mapping[str, Any]) -> str:
    """Sum up a row of `_history_row` for one cell."""
    parts = [f"#{row['#']}", row["Rating"]] if row["Rating"] else [row["Status"]]
    if row["Version"]:
        parts.append(f"v{row['Version']}")
    if row["Fault rate"] and row["Fault rate"].value:
        parts.append(f"{row['Fault rate']} faults")
    return ", ".join(parts)


@remembered
def _history_rows(league: str, unit: Unit) -> list[dict[str, object]]:
    return [_history_row(row, unit) for row in sorted(_history(league), key=lambda row: -row["round"])]


def _show_history(league: str, unit: Unit, picked: Sequence[str]) -> None:
    """Draw the ratings, and list each entrant's rounds in a row, the latest first."""
    if any(row["rating"] is not None for row in _history(league)):
        show_chart(drawn(_history_charts, league, unit, tuple(picked))["ratings_by_round"], "stretch")
    rows = [row for row in _history_rows(league, unit) if not picked or row["Agent"] in picked]
    blank = {f"Round {row['Round']}": "" for row in rows}
    by_agent = {agent: {"Agent": agent} | blank for agent in dict.fromkeys(row["Agent"] for row in rows)}
    for row in rows:
        by_agent[row["Agent"]][f"Round {row['Round']}"] = _round_text(row)
    caption = f"The rank, the rating in {unit.shown} with its 95% margin, and the version of the bot."
    show_table("history", list(by_agent.values()), caption, download=lambda: table_of(rows), pinned="Agent")
