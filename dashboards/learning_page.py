"""Learning curves, the hall of fame and a champion's style."""

import streamlit as st

from ..charts.findings import metric_title, with_margin
from ..charts.learning import curves_chart, style_chart
from ..engine.game import Unit
from ..engine.games.registry import game_of
from ..infra.results import query
from .widgets import choose, nothing_yet, plain

_CURVES = """
    FROM curves WHERE is_return AND list_contains(?, name)
    QUALIFY step % (1 + max(step) OVER () // 300) = 0 OR step IN (1, max(step) OVER (PARTITION BY name))
    ORDER BY name, step
"""
_HALL_ROWS = 500


def learning() -> None:
    st.title("Learning")
    trained = query(
        "SELECT curves.game, name FROM curves JOIN runs USING (run_id) WHERE is_return GROUP BY ALL"
        " ORDER BY max(started) DESC, name"
    )
    if trained.empty:
        return nothing_yet("trained agent", 'sparring evolve "holdem(players=8)" --minutes 2 --name champ')
    game = choose("Game", {identity.rpartition("#")[0]: identity for identity in trained["game"]})
    names, unit = list(trained[trained["game"] == game]["name"]), game_of(game).unit
    name = choose("Agent", {f"@{name}": name for name in names})
    others = st.multiselect("Compare with", [other for other in names if other != name], format_func="@{}".format)
    curves = query(_CURVES, [[name, *others]])
    own = curves[curves["name"] == name]
    latest = own[own["step"] == own["step"].max()]
    beaten = latest[latest["ci95_low"] > 0]
    st.markdown(
        f"After {latest['step'].iloc[0]:,} checkpoints, **{plain('@' + name)}** is significantly ahead at {len(beaten)}"
        f" of the {len(latest)} tables that it is tested at, on fresh deals."
    )
    by_time = st.toggle("By training time")
    st.altair_chart(curves_chart(curves, unit, by_time), width="content")
    st.caption(
        "Bands are 95% intervals: over the deals for one agent, and across seeds for several with the same settings."
    )
    figures = [with_margin(row.value, (row.ci95_low, row.ci95_high), unit.scale) for row in latest.itertuples()]
    st.dataframe({"Now": latest["metric"].map(metric_title), unit.shown: figures}, hide_index=True)
    _style(name)
    _hall(name, unit)


def _style(name: str) -> None:
    styles = query("FROM styles WHERE name = ? QUALIFY step = max(step) OVER ()", [name])
    if not styles.empty:
        st.header("Style")
        st.markdown(f"What the champion did in {styles['moves'].sum():,} moves at a table of its own copies.")
        st.altair_chart(style_chart(styles), width="stretch")


def _hall(name: str, unit: Unit) -> None:
    hall = query(
        "SELECT step AS epoch, place, network, family, score, games, parents, count(*) OVER () AS members"
        " FROM hall WHERE name = ? ORDER BY step DESC, place LIMIT ?",
        [name, _HALL_ROWS],
    )
    if not hall.empty:
        st.header("Hall of fame")
        st.markdown(
            f"{hall['members'][0]:,} members; here are the newest {len(hall):,}. A score is the weighted return in"
            f" {unit.raw} in that epoch's play-off, or the tables won in the original scheme."
        )
        st.dataframe(hall.drop(columns="members").rename(columns=str.capitalize), hide_index=True)
