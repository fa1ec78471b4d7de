"""Unit War's policy graphs, for any built-in or saved agent."""

import streamlit as st

from ..agents.games.unit_war.portrait import ReplyShares, reply_shares
from ..charts.policies import policy_charts
from ..engine.formatting import MAX_DECIMALS, number_text
from ..engine.games.registry import game_name
from ..engine.games.unit_war.game import UnitWar
from ..infra.library import find_checkpoint, house_agents, is_saved, latest_checkpoints, load_agent
from ..infra.workspace import Workspace
from . import url_state
from .controls import choose, choose_number
from .data import agent_choices, drawn, remembered
from .figures import Charts
from .url_state import NotFoundError
from .widgets import heading, plain, show, warn


def policies() -> None:
    finding = heading("Policies")
    with st.container(horizontal=True, gap="medium"):
        spec = _choose_agent()
        ante = choose_number("Ante", 0.1, 0.0, 0.99)
        noise = choose_number("Noise input", 0.5, 0.0, 1.0, key="noise", kind="slider")
    trained_ante = _trained_ante(spec)
    if trained_ante is not None and trained_ante != ante:
        warn(f"{spec} was trained for an ante of {_exactly(trained_ante)}, and is shown at {_exactly(ante)}.")
    shares = _shares(ante, spec)
    finding(f"Facing a bet, {spec} folds {shares.folds:.0%}, calls {shares.calls:.0%} and raises {shares.raises:.0%}.")
    st.caption(
        plain(
            f"Counted in {shares.samples:,} hands, over all strengths, all bets from the ante to 1,"
            " and all of the agent's random draws."
        )
    )
    for column, chart in zip(st.columns(2), drawn(_charts, ante, spec, noise).values(), strict=True):
        with column:
            st.markdown(f"**{chart.name.capitalize()}**, in the one draw at noise {number_text(noise)}")
            show(chart, "stretch")


def _exactly(amount: float) -> str:
    return number_text(amount, MAX_DECIMALS)


def _choose_agent() -> str:
    """Ask for an agent. If a link names a saved one of another game, say which game that is."""
    try:
        return choose("Agent", agent_choices(UnitWar))
    except NotFoundError:
        spec = url_state.wanted_value("agent")
        games = house_agents() | {f"@{saved.name}": saved.game for saved in latest_checkpoints(Workspace.open())}
        if spec not in games:
            raise
        raise NotFoundError(f"{spec} plays {game_name(games[spec])}, not Unit War. Choose another above.") from None


@remembered
def _trained_ante(spec: str) -> float | None:
    if not is_saved(spec):
        return None
    workspace = Workspace.open()
    game = workspace.game(find_checkpoint(workspace, spec).game)
    return game.ante if isinstance(game, UnitWar) else None


@remembered
def _shares(ante: float, spec: str) -> ReplyShares:
    game = UnitWar(ante=ante)
    return reply_shares(game, load_agent(game, spec))


def _charts(workspace: Workspace, ante: float, spec: str, noise: float) -> Charts:
    game = UnitWar(ante=ante)
    return policy_charts(game, load_agent(game, spec), noise)
