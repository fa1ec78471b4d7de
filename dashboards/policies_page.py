"""Unit War's policy graphs and hold'em's charts before the flop, for any built-in or saved agent."""

import streamlit as st

from ..agents.games.holdem.preflop import PreflopDecisions, preflop_decisions
from ..agents.games.unit_war.portrait import ReplyShares, reply_shares
from ..charts.policies import USUAL_NOISE, policy_charts
from ..charts.preflop import preflop_chart, preflop_finding
from ..engine.errors import NoExactAnswerError
from ..engine.formatting import MAX_DECIMALS, number_text
from ..engine.game import Game
from ..engine.games.holdem.game import Holdem
from ..engine.games.registry import game_name
from ..engine.games.unit_war.game import UnitWar
from ..infra.library import find_checkpoint, is_saved, load_agent
from ..infra.workspace import Workspace
from . import url_state
from .controls import choose, choose_number
from .data import agent_choices, drawn, games_of_saved_agents, remembered
from .figures import Charts
from .url_state import NotFoundError
from .widgets import ShowFinding, heading, plain, show_chart, warn

_GAME_TITLES = {UnitWar.name: "Unit War", Holdem.name: "Hold'em"}
_USUAL_ANTE = 0.1
_LARGEST_ANTE = 0.99


def policies() -> None:
    """Draw the Policies page."""
    finding = heading("Policies")
    if _choose_game() == Holdem.name:
        _show_before_the_flop(finding)
    else:
        _show_unit_war(finding)


def _choose_game() -> str:
    """Ask for a game. A link that names only an agent means Unit War, unless that agent plays only hold'em."""
    spec = url_state.wanted_value("agent")
    is_of_holdem = spec in agent_choices(Holdem) and spec not in agent_choices(UnitWar)
    default = Holdem.name if is_of_holdem else UnitWar.name
    return choose("Game", _GAME_TITLES, default, resets=["agent", "line"], kind="buttons")


def _show_before_the_flop(finding: ShowFinding) -> None:
    with st.container(horizontal=True, gap="medium"):
        spec = _choose_agent(Holdem)
        try:
            decisions = _preflop_decisions(spec)
        except NoExactAnswerError:
            finding(f"{spec} cannot state its probabilities, so it has no charts. Choose another agent.")
            return
        if not decisions.by_line:
            finding(f"At the table of {spec}, the blinds leave nothing to decide.")
            return
        names = {line: f"{line} ({decision.position})" for line, decision in decisions.by_line.items()}
        line = choose("Line", names, is_default_fixed=True)
    finding(preflop_finding(decisions.by_line[line]))
    table = _heads_up_table(spec)
    note = f"{spec} plays both seats before the flop, with blinds of {table.blinds[0]} and {table.blinds[1]}"
    note += f" and stacks of {table.stacks[0]:,} and {table.stacks[1]:,}."
    if not decisions.is_complete:
        note += f" These are its {len(names)} most frequent decisions."
    st.caption(plain(note))
    show_chart(drawn(_preflop_chart, spec, line)["preflop"])


@remembered
def _heads_up_table(spec: str) -> Holdem:
    """Return the table that an agent was trained on, or the usual one if that was not for two."""
    game = _trained_game(spec)
    return game if isinstance(game, Holdem) and game.seats == 2 else Holdem()


@remembered
def _preflop_decisions(spec: str) -> PreflopDecisions:
    game = _heads_up_table(spec)
    return preflop_decisions(game, load_agent(game, spec))


def _preflop_chart(workspace: Workspace, spec: str, line: str) -> Charts:
    return {"preflop": preflop_chart(_preflop_decisions(spec).by_line[line])}


def _show_unit_war(finding: ShowFinding) -> None:
    with st.container(horizontal=True, gap="medium"):
        spec = _choose_agent(UnitWar)
        ante = choose_number("Ante", _USUAL_ANTE, least=0.0, most=_LARGEST_ANTE)
        noise = choose_number("Noise input", USUAL_NOISE, least=0.0, most=1.0, key="noise", kind="slider")
    trained_ante = _trained_ante(spec)
    if trained_ante is not None and trained_ante != ante:
        warn(f"{spec} was trained for an ante of {_exactly(trained_ante)}, and is shown at {_exactly(ante)}.")
    shares = _shares(ante, spec)
    finding(f"Facing a bet, {spec} folds {shares.folds:.0%}, calls {shares.calls:.0%} and raises {shares.raises:.0%}.")
    note = (
        f"Counted in {shares.samples:,} hands, over all strengths, all bets from the ante to 1,"
        " and all of the agent's random draws."
    )
    st.caption(plain(note))
    for column, chart in zip(st.columns(2), drawn(_charts, ante, spec, noise).values(), strict=True):
        with column:
            st.markdown(f"**{chart.name.capitalize()}**, in the one draw at noise {number_text(noise)}")
            show_chart(chart, "stretch")


def _exactly(amount: float) -> str:
    return number_text(amount, MAX_DECIMALS)


def _choose_agent(game: type[Game]) -> str:
    """Ask for an agent. If a link names a saved one of another game, say which game that is."""
    try:
        return choose("Agent", agent_choices(game), resets=["line"])
    except NotFoundError:
        spec = url_state.wanted_value("agent")
        games = games_of_saved_agents()
        if spec not in games:
            raise
        own_game = game_name(games[spec])
        raise NotFoundError(f"{spec} plays {own_game}, not {_GAME_TITLES[game.name]}. Choose another above.") from None


@remembered
def _trained_game(spec: str) -> Game | None:
    if not is_saved(spec):
        return None
    workspace = Workspace.open()
    return workspace.game(find_checkpoint(workspace, spec).game)


def _trained_ante(spec: str) -> float | None:
    game = _trained_game(spec)
    return game.ante if isinstance(game, UnitWar) else None


@remembered
def _shares(ante: float, spec: str) -> ReplyShares:
    game = UnitWar(ante=ante)
    return reply_shares(game, load_agent(game, spec))


def _charts(workspace: Workspace, ante: float, spec: str, noise: float) -> Charts:
    game = UnitWar(ante=ante)
    return policy_charts(game, load_agent(game, spec), noise)
