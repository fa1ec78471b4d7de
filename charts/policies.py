"""Policy graphs: what an agent does with each strength."""

from functools import singledispatch

import altair as alt
import pandas as pd

from ..agents.games.unit_war.portrait import portrait
from ..engine.agent import Agent
from ..engine.formatting import number_text
from ..engine.game import Game
from ..engine.games.unit_war.game import UnitWar
from .style import BLUE, ORANGE, Chart, captioned

_SIDE = 340
_UNIT = alt.Scale(domain=[0, 1], nice=False)
_REGIONS = {"fold": "#bdbdbd", "call": BLUE, "raise by under half": "#f5c25b", "raise by more": "#d9730d"}


@singledispatch
def policy_charts(game: Game, agent: Agent, noise: float = 0.5) -> dict[str, Chart]:
    """None, unless the game's policies fit on a page."""
    return {}


def has_policy_charts(game: Game) -> bool:
    return policy_charts.dispatch(type(game)) is not policy_charts.dispatch(object)


@policy_charts.register
def _unit_war(game: UnitWar, agent: Agent, noise: float = 0.5) -> dict[str, Chart]:
    leading, following = map(pd.DataFrame, portrait(game, agent, noise))
    lines = leading.rename(columns={"call_limit": "calls a raise up to", "bet": "bets"})
    names = ["bets", "calls a raise up to"]
    leader = (
        alt.Chart(lines.melt("strength", var_name="line", value_name="amount"), width=_SIDE, height=_SIDE)
        .mark_line(strokeWidth=2.5, interpolate="step")
        .encode(
            x=alt.X("strength:Q", title="The leader's strength", scale=_UNIT),
            y=alt.Y("amount:Q", title="Units", scale=_UNIT),
            color=alt.Color("line:N", title=None, scale=alt.Scale(domain=names, range=[ORANGE, BLUE])),
            strokeDash=alt.StrokeDash("line:N", title=None, scale=alt.Scale(domain=names, range=[[1, 0], [5, 3]])),
            tooltip=["line:N", alt.Tooltip("strength:Q", format=".3f"), alt.Tooltip("amount:Q", format=".3f")],
        )
    )
    small = following["raise_to"].astype(float) < 0.75 * (following["bet_from"] + following["bet_to"])
    raises = small.map({True: "raise by under half", False: "raise by more"})
    follower = (
        alt.Chart(following.assign(move=following["action"].mask(following["action"] == "raise", raises)))
        .mark_rect(strokeWidth=0.5)
        .encode(
            x=alt.X("strength_from:Q", title="The follower's strength", scale=_UNIT),
            x2="strength_to:Q",
            y=alt.Y("bet_from:Q", title="The bet in units", scale=_UNIT),
            y2="bet_to:Q",
            color=alt.Color("move:N", title=None, scale=_regions()),
            stroke=alt.Stroke("move:N", title=None, scale=_regions()),
            tooltip=["action:N", alt.Tooltip("raise_to:Q", title="to", format=".3f")],
        )
        .properties(width=_SIDE, height=_SIDE)
    )
    return {
        name: captioned(
            chart.configure_legend(orient="bottom", columns=2).properties(autosize="pad"),
            f"With every random draw at {number_text(noise)}.",
        )
        for name, chart in (("leading", leader), ("following", follower))
    }


def _regions() -> alt.Scale:
    return alt.Scale(domain=list(_REGIONS), range=list(_REGIONS.values()))
