"""Hold'em's charts before the flop, for agents whose ranges are known."""

import re

import numpy as np
import pandas as pd
import pytest

from sparring.agents import make_agent
from sparring.agents.games.holdem import preflop
from sparring.agents.games.holdem.preflop import preflop_decisions
from sparring.agents.games.holdem.stated_ranges import RangeStrategy
from sparring.charts.policies import policy_charts
from sparring.charts.preflop import preflop_chart, preflop_finding
from sparring.engine import make_game
from sparring.engine.betting import CALL, FOLD
from sparring.engine.cards.ranges import HANDS, read_range

GAME = make_game("holdem")
OPENS = read_range("AA, AsKs, 72o:0.5")


class Scripted:
    """It plays by a function from the mover's view to each move's chances."""

    def __init__(self, play):
        self.play = play

    def new_range_policy(self, game):
        def policy(state):
            chances = self.play(state.view(state.to_move))
            rows = [np.broadcast_to(chance, len(HANDS)) for chance in chances.values()]
            return RangeStrategy(np.array(list(chances), float), np.array(rows, float))

        return policy


def tight(view):
    """Open 13 hands, and call any raise with aces. The limp and the all-in are listed, but never made."""
    if not view.history:
        return {6: OPENS, FOLD: 1 - OPENS, CALL: 0}
    aces = read_range("AA")
    passive = {FOLD: 1 - aces, CALL: aces} if view.to_call else {CALL: 1}
    return passive | ({view.max_bet: 0} if view.max_bet else {})


def every_size(view):
    """Open to each total from 4 to 200 alike, except that aces always make it 8. Answer an all-in by a call."""
    if view.history:
        return {CALL: 1} | ({view.max_bet: 0} if len(view.history) == 1 and view.max_bet else {})
    aces = read_range("AA")
    return {total: (1 - aces) / 197 + aces * (total == 8) for total in range(4, 201)}


def text_of(element):
    return element.value.replace("\\", "").replace("\u2060", "")


def test_moves_that_are_never_made_are_followed_for_the_other_seat_only():
    decisions = preflop_decisions(GAME, Scripted(tight))
    assert list(decisions.by_line) == ["start", "call", "raise 6", "raise 6, raise 200"]
    assert [decision.seat for decision in decisions.by_line.values()] == [0, 1, 1, 0]
    assert decisions.is_complete


def test_a_class_and_the_whole_range_are_weighted_by_the_hands_that_get_there():
    decisions = preflop_decisions(GAME, Scripted(tight)).by_line
    opening = preflop_chart(decisions["start"]).table.set_index(["hand", "action"])["frequency_percent"]
    assert [opening[hand, "raise 6"] for hand in ("AA", "AKs", "AKo", "72o", "72s")] == [100, 25, 0, 50, 0]
    assert list(opening["AA"].index) == ["fold", "call", "raise 6"]

    facing = decisions["raise 6, raise 200"]
    calls = preflop_chart(facing).table.query("action == 'call'").set_index("hand")
    assert calls.query("reach_percent > 0")["reach_percent"].to_dict() == {"AA": 100, "AKs": 25, "72o": 50}
    assert calls["frequency_percent"].dropna().to_dict() == {"AA": 100, "AKs": 0, "72o": 0}
    assert preflop_finding(facing) == (
        f"The small blind gets here with {13 / 1326:.1%} of its hands, and plays fold ({7 / 13:.1%}),"
        f" call ({6 / 13:.1%})."
    )


def test_many_sizes_are_merged_into_bands_that_go_on_from_their_most_frequent():
    decisions = preflop_decisions(GAME, Scripted(every_size)).by_line
    options = {option.name: option for option in decisions["start"].options}
    assert list(options) == ["raise 4", "raise 5–6", "raise 7–10", "raise 11–199", "all-in"]
    assert sum(option.chances for option in options.values()) == pytest.approx(1)
    assert decisions["start"].frequency(options["raise 7–10"]) == pytest.approx((6 + 1320 * 4 / 197) / 1326)
    assert "band of sizes" in preflop_chart(decisions["raise 8, raise 200"]).caption
    assert "band of sizes" not in preflop_chart(decisions["raise 4, raise 200"]).caption


def test_the_walk_is_bounded_and_keeps_the_most_frequent_lines(monkeypatch):
    endless = preflop_decisions(GAME, Scripted(lambda view: {view.min_bet or CALL: 1}))
    assert (len(endless.by_line), endless.is_complete) == (1 + preflop.MOST_MOVES_IN_A_LINE, False)
    monkeypatch.setattr(preflop, "MOST_DECISIONS", 3)
    few = preflop_decisions(GAME, Scripted(lambda view: {CALL: 0.1, view.min_bet: 0.9}))
    assert (list(few.by_line), few.is_complete) == (["start", "raise 4", "raise 4, raise 6"], False)


@pytest.mark.parametrize(
    ("game", "lines"),
    [
        ("holdem(freezeout=true)", ["start", "call", "raise 6", "raise 6, raise 200"]),
        ("holdem(stack=1)", []),
    ],
)
def test_the_walk_ends_with_the_first_hand(game, lines):
    assert list(preflop_decisions(make_game(game), Scripted(tight)).by_line) == lines


def test_a_run_gets_charts_only_for_a_heads_up_agent_that_plans_by_ranges():
    charts = policy_charts(GAME, Scripted(tight))
    assert list(charts) == ["preflop/start", "preflop/call", "preflop/raise_6", "preflop/raise_6-raise_200"]
    assert policy_charts(GAME, make_agent(GAME, "equity")) == {}
    assert policy_charts(make_game("holdem(players=3)"), Scripted(tight)) == {}


def test_plot_writes_a_decision_with_its_data(sparring, tmp_path):
    listed = re.findall(r"preflop/\S+", sparring("plot", "holdem(stack=40)", "all_in").out)
    assert listed == ["preflop/start", "preflop/raise_40"]
    out = tmp_path / "facing.svg"
    assert sparring("plot", "holdem(stack=40)", "all_in", "--chart", listed[1], "--out", out).status == 0
    assert "Big blind at: raise 40" in out.read_text()
    table = pd.read_csv(out.with_suffix(".csv"))
    assert (len(table), set(table["action"]), set(table["frequency_percent"])) == (169, {"call"}, {100})


@pytest.mark.parametrize(
    ("arguments", "words"),
    [(["holdem(players=3)", "equity"], "are for two players"), (["holdem", "BOT"], "cannot state its probabilities")],
)
def test_plot_says_why_there_are_no_charts(refused, bot, arguments, words):
    silent = bot("class Bot:\n    def act(self, view, rng):\n        return 'call'")
    refused(["plot", *(silent if argument == "BOT" else argument for argument in arguments)], words)


def test_the_page_takes_its_line_from_the_url_and_starts_again_for_another_agent(page):
    app = page("Policies", agent="all_in", line="raise 200")
    assert "The big blind gets here with 100.0% of its hands, and plays call (100.0%)." in text_of(app.markdown[0])
    assert app.selectbox(key="line").options == ["start (small blind)", "raise 200 (big blind)"]
    assert len(app.get("vega_lite_chart")) == 1
    app.selectbox(key="agent").set_value("check_call").run()
    assert (app.selectbox(key="line").value, "line" in app.query_params) == ("start", False)
    app.selectbox(key="line").set_value("call").run()
    assert app.query_params["line"] in ("call", ["call"])
    assert "plays check (100.0%)" in text_of(app.markdown[0])
    assert "was not found" in text_of(page("Policies", agent="all_in", line="call").error[0])
