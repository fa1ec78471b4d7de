"""One decision of a solved poker: its hands, the kinds of hand, the cards that can be turned, and the ranges."""

from functools import partial
from typing import NamedTuple

import streamlit as st

from ..agents.algorithms.cfr.analysis import Analysis
from ..agents.algorithms.cfr.breakdown import Group, RangeAt, across_cards, cell_weights, given_board
from ..charts.breakdowns import EvStyle, cards_chart, combinations_chart, group_rows, kinds_chart
from ..charts.ranges import DECISION_WIDTH, decision_chart
from ..engine.cards.deck import card_name
from ..engine.formatting import number_text
from ..engine.game import Unit
from ..engine.trees.public_tree import ANY_CARD, Place, PublicTree
from ..infra.strategy_files import range_text
from ..infra.workspace import Workspace
from . import url_state
from .board_pictures import board_picture
from .controls import choose, choose_flag
from .data import Drawn, drawn, remembered
from .figures import Charts
from .pictures import show_picture
from .solutions import solved
from .tree_walk import choose_place, show_deck, street_of_card, turn_card
from .widgets import offer_file, plain, show_chart, show_table

_CHART_WIDTH = DECISION_WIDTH + 60
_CARDS_WIDTH = 880
_RANGE_HEIGHT = 150
_SHOW = "show"
_HAND = "hand"
_NO_HAND = "none"
_WHOLE_RANGE = "all"
_RIVERS_SOLVED_AGAIN = "This solution was saved without its rivers, so they are solved again here."


class _Decision(NamedTuple):
    """The decision that a chart is of. It names its solution, so that a cache of charts keeps none alive."""

    spec: str
    place: Place
    unit: Unit
    board: int
    """This is the mask of the cards that are given at the root."""
    fold_is_zero: bool

    @property
    def analysis(self) -> Analysis:
        return Analysis(solved(self.spec).solution, fold_is_zero=self.fold_is_zero)

    @property
    def style(self) -> EvStyle:
        return EvStyle(self.unit, self.analysis.tree.pot, self.fold_is_zero)

    @property
    def mover(self) -> int:
        return self.analysis.tree.player(self.place.node)

    def range_of(self, player: int) -> RangeAt:
        return RangeAt(self.analysis, self.place, player, self.board)


def show_narrow(chart: Drawn) -> None:
    """Show a chart that would be hard to read across a whole page, and that shrinks to fit a phone."""
    with st.container(width=_CHART_WIDTH):
        show_chart(chart, "stretch")


def show_decision(spec: str) -> None:
    """Walk a saved solution's tree, and show the decision that the walk leads to."""
    game, solution = solved(spec)
    tree = solution.tree
    board = given_board(game)
    place = choose_place(tree)
    if board:
        show_picture(board_picture(tree, place, board), key="board")
    is_card_due = tree.is_card_due(place.node)
    if is_card_due:
        st.markdown(f"**Choose the {street_of_card(tree, len(place.cards))} card** after *{plain(tree.line(*place))}*.")
    else:
        _show_summary(Analysis(solution), place)

    with st.container(horizontal=True, gap="medium", vertical_alignment="center"):
        view = _choose_view(tree, place, has_board=bool(board))
        fold_is_zero = choose_flag(
            "A fold's EV is 0", key="fold_is_zero", help="As other solvers count: chips in the pot are nobody's."
        )
    decision = _Decision(spec, place, game.unit, board, fold_is_zero)
    if view != "hands" or is_card_due:
        url_state.keep(_HAND, url_state.wanted(_HAND))
    if view == "cards":
        _show_cards(decision)
    elif is_card_due:
        show_deck(tree, place, len(place.cards))
    elif view == "hands":
        _show_hands(decision)
    elif view == "kinds":
        _show_kinds(decision)
    else:
        _show_ranges(decision)


def _choose_view(tree: PublicTree, place: Place, *, has_board: bool) -> str:
    """Ask what to show. While a card is due, the deck stands in for the view that follows it."""
    views = {"hands": "Hands", "kinds": "Kinds of hand", "cards": "", "ranges": "Ranges"}
    if tree.is_card_due(place.node):
        wanted = url_state.wanted_value(_SHOW)
        after_the_card = wanted if wanted in ("kinds", "ranges") else "hands"
        views = {after_the_card: "Deck", "cards": f"All {street_of_card(tree, len(place.cards))} cards"}
    elif place.cards:
        views["cards"] = f"All {street_of_card(tree, len(place.cards) - 1)} cards"
    else:
        del views["cards"]
    if not has_board:
        del views["kinds"]
    return choose(
        "Show", views, key=_SHOW, kind="buttons", is_default_fixed="hands" in views, label_visibility="collapsed"
    )


def _show_summary(analysis: Analysis, place: Place) -> None:
    tree = analysis.tree
    share = analysis.share_of_deals(place)
    if share > 0:
        mix = ", ".join(f"{action} ({frequency:.1%})" for action, frequency in analysis.frequencies(place).items())
        summary = f"{mix}."
        if place.node:  # every deal gets to the root
            summary += f" {number_text(100 * share, 3)}% of deals get here."
    else:
        summary = "no deal gets here."
    st.markdown(f"**Player {tree.player(place.node) + 1}** at *{plain(tree.line(*place))}*: {plain(summary)}")
    if place.cards and street_of_card(tree, len(place.cards) - 1) == "river" and not analysis.solution.has_rivers:
        st.caption(_RIVERS_SOLVED_AGAIN)


def _hand_charts(workspace: Workspace, decision: _Decision, chosen: str) -> Charts:
    analysis = decision.analysis
    weights = cell_weights(analysis, decision.place) if analysis.tree.board else None
    cells = analysis.cells(decision.place)
    return {
        "decision": decision_chart(
            cells, decision.unit, fold_is_zero=decision.fold_is_zero, weights=weights, chosen=chosen
        )
    }


def _combination_charts(workspace: Workspace, decision: _Decision, cell: int) -> Charts:
    groups = decision.range_of(decision.mover).combinations(cell)
    return {"combinations": combinations_chart(groups, decision.style)} if groups else {}


def _kind_charts(workspace: Workspace, decision: _Decision, player: int) -> Charts:
    held = decision.range_of(player)
    kinds = held.kinds()
    return {f"kinds_of_player_{player + 1}": kinds_chart(kinds, held.whole(), decision.style)} if kinds else {}


def _show_hands(decision: _Decision) -> None:
    """Show the chart. Where hands have suits, a cell opens into its combinations beside it."""
    holdings = decision.analysis.tree.holdings
    if holdings.cards is None:
        st.caption("Point at a hand for each action's EV.")
        show_narrow(drawn(_hand_charts, decision, _NO_HAND)["decision"])
        return
    cells = {holdings.cell_name(cell): cell for cell in range(holdings.chart_size)}
    left, right = st.columns([7, 5], gap="medium")
    with right:
        choices = {_NO_HAND: "Click a hand in the chart, or choose one"} | {name: name for name in cells}
        chosen = choose("Hand", choices, key=_HAND, is_default_fixed=True, label_visibility="collapsed")
    with left:
        show_chart(drawn(_hand_charts, decision, chosen)["decision"], "stretch", on_click=partial(_open_cell, chosen))
    with right:
        if chosen in cells:
            _show_all(
                drawn(_combination_charts, decision, cells[chosen]),
                f"Player {decision.mover + 1} has no {chosen} here.",
            )
        elif decision.board:
            _show_kinds_of(decision, decision.mover)


def _open_cell(chosen: str, clicked: str) -> None:
    """Open the cell that was clicked, or close it if it is the one that is open."""
    url_state.change(_HAND, [] if clicked == chosen else [clicked])


def _show_all(charts: dict[str, Drawn], otherwise: str) -> None:
    """Show these charts, or the text `otherwise` if there are none."""
    if not charts:
        st.info(otherwise)
    for chart in charts.values():
        show_chart(chart, "stretch")


def _show_kinds_of(decision: _Decision, player: int) -> None:
    _show_all(drawn(_kind_charts, decision, player), "No deal gets here.")


def _show_kinds(decision: _Decision) -> None:
    widths = [3 if player == decision.mover else 2 for player in (0, 1)]
    for player, column in enumerate(st.columns(widths, gap="large")):
        with column:
            st.markdown(f"**Player {player + 1}**, to move" if player == decision.mover else f"**Player {player + 1}**")
            _show_kinds_of(decision, player)


@remembered
def _across_cards(decision: _Decision) -> list[Group]:
    return across_cards(decision.analysis, decision.place)


def _card_charts(workspace: Workspace, decision: _Decision, chosen: str) -> Charts:
    return {"cards": cards_chart(_across_cards(decision), decision.style, chosen)}


def _show_cards(decision: _Decision) -> None:
    """Show this decision on each card in place of the last one. Where a card is due, show the decision after it."""
    tree = decision.analysis.tree
    place = decision.place
    if tree.is_card_due(place.node):
        earlier = place.cards
        node = tree.children(place.node)[0]
        chosen = ""
    else:
        earlier = place.cards[:-1]
        node = place.node
        chosen = card_name(place.cards[-1])
    decision = decision._replace(place=Place(node, (*earlier, ANY_CARD)))
    with st.spinner("Going through the cards"):
        groups = _across_cards(decision)

    def turn(name: str) -> None:
        if any(group.name == name for group in groups):
            turn_card(tree, place, len(earlier), name)

    st.markdown(f"Player {decision.mover + 1} at *{plain(tree.line(*decision.place))}*. Click a card to turn it.")
    with st.container(width=_CARDS_WIDTH):
        show_chart(drawn(_card_charts, decision, chosen)["cards"], "stretch", on_click=turn)
    caption = "A card's share is its chance, given the line."
    show_table("cards_table", group_rows("Card", groups, decision.style), caption, pinned="Card")


def _show_ranges(decision: _Decision) -> None:
    """Offer both ranges as text, and the part of the mover's that takes an action."""
    analysis = decision.analysis
    parts = {_WHOLE_RANGE: "All of it"} | {action: action for action in analysis.actions(decision.place)}
    for player in (decision.mover, 1 - decision.mover):
        action = None
        if player == decision.mover:
            label = f"Player {player + 1}'s range, or the part that takes an action"
            part = choose(label, parts, key="action", kind="buttons", is_default_fixed=True)
            action = None if part == _WHOLE_RANGE else part
        else:
            st.markdown(f":small[Player {player + 1}'s range]")
        if text := range_text(analysis, decision.place, player, decision.board, action):
            st.code(text, language=None, wrap_lines=True, height=_RANGE_HEIGHT)
            name = f"range_of_player_{player + 1}"
            offer_file("Text", f"{name}.txt", f"{text}\n", "text/plain", key=f"txt {name}")
        else:
            st.info("No hand is left in this range.")
