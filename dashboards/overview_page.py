"""The first page: what has happened since the reader last looked, who beats whom, and where each agent is going."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

import streamlit as st

from ..charts.headlines import leader_sentence
from ..charts.spec_text import with_brief_specs
from ..charts.wording import counted, minute_text, status_text
from ..engine.errors import InputError
from ..flows.jobs.stored_runs import stored_report
from ..infra.checkpoints import list_stores
from ..infra.runs import KINDS_WITHOUT_JOB, Event, Run, RunRecord, list_runs
from ..infra.workspace import Workspace, spec_of
from .access import is_read_only
from .controls import choose
from .data import loadable, remembered
from .rankings import pools, ranking_of
from .runs_page import show_troubles
from .trends import trend_of
from .url_state import link
from .visits import end_of_last_visit, redraw_unasked
from .widgets import heading, nothing_yet, plain, show_sentences, show_table

_PERIODS = {"visit": "Your last visit", "day": "A day ago", "week": "A week ago", "month": "30 days ago"}
_DAYS = {"day": 1, "week": 7, "month": 30}
_KINDS_WITH_EVENTS = ("gate", "history")
_MOST_EVENTS = 6
_MOST_RUNS = 30
_REMEMBERED_RUNS = 1024
_REFRESH_SECONDS = 3


class _News(NamedTuple):
    finding: str
    events: list[Event]


@lru_cache(maxsize=_REMEMBERED_RUNS)
def _news_of(run: Run) -> _News:
    """A completed run's report never changes."""
    report = stored_report(run)
    return _News(report.finding(), report.events())


def _news(record: RunRecord) -> _News:
    if record.status != "completed":
        return _News(f"{status_text(record).capitalize()}.", [])
    try:
        return _news_of(Run(Workspace.open().runs / record.run_id))
    except InputError:
        return _News("Its report cannot be read.", [])


def overview() -> None:
    finding = heading("Sparring")
    workspace = Workspace.open()
    records = [record for record in list_runs(workspace) if not (is_read_only() and record.kind in KINDS_WITHOUT_JOB)]
    if records:
        since, period = _choose_period()
        recent = [record for record in records if record.status == "running" or record.last_active >= since]
        news = [_news(record) for record in recent if record.kind in _KINDS_WITH_EVENTS]
        finding(_summary(period, recent, news))
        _show_events(news)
    else:
        recent = []
        finding("Train, solve and rank game-playing agents, with an error bar on every figure.")
        nothing_yet("run", "sparring demo")
    if not is_read_only():
        show_troubles(workspace, records)
        if not records:
            st.markdown("Meanwhile you can [play](play) against the agents that come with Sparring.")
    _show_runs(recent)
    _show_agents()
    _show_games()
    if not is_read_only():
        _follow_runs(_statuses(records))


def _statuses(records: Sequence[RunRecord]) -> dict[str, str]:
    return {record.run_id: record.status for record in records}


@st.fragment(run_every=_REFRESH_SECONDS)
def _follow_runs(shown: dict[str, str]) -> None:
    """Draw the page again when a run has started or ended since it was drawn."""
    if _statuses(list_runs(Workspace.open())) != shown:
        redraw_unasked()


def _choose_period() -> tuple[datetime, str]:
    """Ask from when on runs are news, and give that time with the words for it."""
    last_visit = end_of_last_visit()
    period = choose("Since", _PERIODS, kind="buttons", is_default_fixed=True)
    if period == "visit" and last_visit:
        return last_visit, f"Since you last looked, at {minute_text(last_visit)}"
    days = _DAYS.get(period, 1)
    return datetime.now(UTC) - timedelta(days), "In the last 24 hours" if days == 1 else f"In the last {days} days"


def _summary(period: str, recent: Sequence[RunRecord], news: Sequence[_News]) -> str:
    statuses = [record.status for record in recent]
    events = [event for each in news for event in each.events]
    parts = [f"{counted(statuses.count('completed'), 'run')} completed"]
    parts += [f"{statuses.count(status):,} {status}" for status in ("failed", "interrupted") if status in statuses]
    parts += [counted(events.count(event), event) for event in ("promotion", "regression") if event in events]
    running = statuses.count("running")
    sentence = f"{period}: {', '.join(parts)}." if len(recent) > running else f"{period}, no run has ended."
    return f"{sentence} {running:,} still running." if running else sentence


def _show_events(news: Sequence[_News]) -> None:
    """Show the regressions, and then the promotions."""
    eventful = sorted((each for each in news if each.events), key=lambda each: "regression" not in each.events)
    for each in eventful[:_MOST_EVENTS]:
        tell = st.warning if "regression" in each.events else st.success
        tell(plain(with_brief_specs(each.finding)))
    if more := len(eventful[_MOST_EVENTS:]):
        st.caption(f"{more:,} more are on the [History](history) page.")


def _show_runs(recent: Sequence[RunRecord]) -> None:
    if not recent:
        return
    rows = [
        {
            "Run": f"{minute_text(record.started)}, {record.kind} of {with_brief_specs(spec_of(record.game))}",
            "Finding": with_brief_specs(_news(record).finding),
        }
        for record in recent[:_MOST_RUNS]
    ]
    caption = f"The latest {_MOST_RUNS} of {len(recent):,}." if len(recent) > _MOST_RUNS else ""
    show_sentences("recent_runs", rows, caption)


@remembered
def _agent_rows() -> list[dict[str, object]]:
    rows: list[dict[str, object]] = []
    for store in list_stores(Workspace.open()):
        if not (latest := store.latest()):
            continue
        game = loadable(latest.game)
        trend = trend_of(store, latest, game) if game else None
        rows.append(
            {
                "Agent": f"@{store.name}",
                "Trend": trend and trend.values,
                "Change": trend and trend.change,
                "Measure": trend and trend.measure,
                "Latest": trend and trend.latest,
                "Unit": trend and trend.latest.unit,
                "Game": latest.game,
                "Checkpoints": latest.step,
                "Seconds": round(latest.seconds),
                "Method": latest.method,
            }
        )
    return rows


def _show_agents() -> None:
    if rows := _agent_rows():
        st.header("Saved agents", anchor=False)
        caption = (
            "A trend is against the agent's panel once two checkpoints are measured there, and else from training."
        )
        show_table("saved_agents", rows, caption, Trend=st.column_config.LineChartColumn(width=110))


@remembered
def _headlines() -> dict[str, str]:
    return {name: leader_sentence(*ranking_of(pool)) for name, pool in pools().items()}


def _show_games() -> None:
    if not (headlines := _headlines()):
        return
    st.header("Games", anchor=False)
    for name, headline in headlines.items():
        links = f"[Leaderboard]({link('leaderboard', game=name)}) · [Head-to-head]({link('head-to-head', game=name)})"
        st.markdown(f"**{plain(with_brief_specs(name))}** · {links}  \n{plain(headline)}")
