"""Charts of what an agent does with each hand: Unit War's policy graphs, and hold'em's charts before the flop."""

from functools import singledispatch

import altair as alt
import pandas as pd

from ..agents.games.holdem.stated_ranges import StatesRanges
from ..agents.games.unit_war.portrait import portrait, takes_noise
from ..engine.agent import Agent
from ..engine.formatting import number_text
from ..engine.game import Game
from ..engine.games.holdem.game import Holdem
from ..engine.games.unit_war.game import UnitWar
from .preflop import preflop_charts
from .style import BLUE, FIT_WIDTH, ORANGE, Chart, VegaChart

_WIDTH = 540
_HEIGHT = 300
USUAL_NOISE = 0.5
"""An agent that takes a random number as an input is drawn for this one."""
_ZERO_TO_ONE = alt.Scale(domain=[0, 1], nice=False)
_LINES = {"bet": "bets", "call_limit": "calls a raise up to"}
_SMALL_RAISE = "raise by under half"
_LARGE_RAISE = "raise by more"
_LARGE_RAISE_FACTOR = 1.5
_REGIONS = {"fold": "#bdbdbd", "call": BLUE, _SMALL_RAISE: "#f5c25b", _LARGE_RAISE: "#d9730d"}


@singledispatch
def policy_charts(game: Game, agent: Agent, noise: float = USUAL_NOISE) -> dict[str, Chart]:
    """Draw an agent's policy for one random draw. There are no charts unless the game's policies fit on a page."""
    return {}


def has_policy_charts(game: Game, kind: type) -> bool:
    """Tell whether the runs of this kind of agent come with charts of its policy.

    Hold'em's are dozens, so only an agent that plans by ranges, as a blueprint does, gets them unasked.
    """
    if isinstance(game, Holdem):
        return game.seats == 2 and issubclass(kind, StatesRanges)
    return policy_charts.dispatch(type(game)) is not policy_charts.dispatch(object)


def requested_policy_charts(game: Game, agent: Agent) -> dict[str, Chart]:
    """Draw the policy of any agent that can state it, for someone who has asked for just that."""
    return preflop_charts(game, agent) if isinstance(game, Holdem) else policy_charts(game, agent)


@policy_charts.register
def _holdem(game: Holdem, agent: Agent, noise: float = USUAL_NOISE) -> dict[str, Chart]:
    return preflop_charts(game, agent) if has_policy_charts(game, type(agent)) else {}


@policy_charts.register
def _unit_war(game: UnitWar, agent: Agent, noise: float = USUAL_NOISE) -> dict[str, Chart]:
    leading, following = map(pd.DataFrame, portrait(game, agent, noise))
    following = _with_raise_sizes(following)
    about: dict[str, object] = {"unit": game.unit.raw}
    if takes_noise(game, agent):
        about = {"noise": noise} | about
        draw = f"For one random draw only: the noise input at {number_text(noise)}. Another may give other moves."
    else:
        draw = "One sample of each move: this agent makes its own random draws, so another may differ."
    return {
        "leading": Chart(_with_legend_below(_leader_graph(leading)), leading.assign(**about), draw),
        "following": Chart(_with_legend_below(_follower_graph(following)), following.assign(**about), draw),
    }


def _with_legend_below(chart: alt.Chart) -> VegaChart:
    sized = chart.properties(width=_WIDTH, height=_HEIGHT, autosize=FIT_WIDTH)
    configured: VegaChart = sized.configure_legend(orient="bottom", columns=2)
    return configured


def _with_raise_sizes(following: pd.DataFrame) -> pd.DataFrame:
    """Tell the raises that add less than half of the bet from those that add more."""
    bets = (following["bet_from"] + following["bet_to"]) / 2
    raised_to = following["raise_to"].astype(float)
    sizes = (raised_to < _LARGE_RAISE_FACTOR * bets).map({True: _SMALL_RAISE, False: _LARGE_RAISE})
    return following.assign(action=following["action"].mask(raised_to.notna(), sizes), raise_to=raised_to)


def _leader_graph(leading: pd.DataFrame) -> alt.Chart:
    names = list(_LINES.values())
    lines = leading.rename(columns=_LINES).melt("strength", var_name="line", value_name="amount")
    graph: alt.Chart = (
        alt.Chart(lines)
        .mark_line(strokeWidth=2.5, interpolate="step")
        .encode(
            x=alt.X("strength:Q", title="The leader's strength", scale=_ZERO_TO_ONE),
            y=alt.Y("amount:Q", title="Units", scale=_ZERO_TO_ONE),
            color=alt.Color("line:N", title=None, scale=alt.Scale(domain=names, range=[ORANGE, BLUE])),
            strokeDash=alt.StrokeDash("line:N", title=None, scale=alt.Scale(domain=names, range=[[1, 0], [5, 3]])),
            tooltip=["line:N", alt.Tooltip("strength:Q", format=".3f"), alt.Tooltip("amount:Q", format=".3f")],
        )
    )
    return graph


def _follower_graph(following: pd.DataFrame) -> alt.Chart:
    regions = alt.Scale(domain=list(_REGIONS), range=list(_REGIONS.values()))
    graph: alt.Chart = (
        alt.Chart(following)
        .transform_calculate(to="isValid(datum.raise_to) ? format(datum.raise_to, '.3f') : 'no raise'")
        .mark_rect(strokeWidth=0.5)
        .encode(
            x=alt.X("strength_from:Q", title="The follower's strength", scale=_ZERO_TO_ONE),
            x2="strength_to:Q",
            y=alt.Y("bet_from:Q", title="The bet in units", scale=_ZERO_TO_ONE),
            y2="bet_to:Q",
            color=alt.Color("action:N", title=None, scale=regions),
            stroke=alt.Stroke("action:N", title=None, scale=regions),
            tooltip=["action:N", "to:N"],
        )
    )
    return graph
