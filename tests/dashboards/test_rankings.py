"""Rankings and stored games in Chromium: what the screen says, and that each download says the same."""

import re

import pytest
from playwright.sync_api import expect

from sparring.charts.league_history import MOST_PICKED, league_history_chart
from sparring.engine import make_game
from sparring.infra import query
from sparring.infra.leagues import league_history

BIG_BLINDS_A_HUNDRED = 50
"""One chip a hand is this many bb/100, with a big blind of two."""


def figure_of(text):
    """Read the first number of a text, to within its last digit."""
    digits = re.search(r"[-+]?[\d,]+(?:\.(\d+))?", text)
    return pytest.approx(float(digits[0].replace(",", "")), abs=0.51 * 10 ** -len(digits[1] or ""))


def test_downloads_of_holdem_are_in_the_unit_on_the_screen(store, browse):
    report = store("tournament", game="holdem", agents=["equity", "all_in", "check_call"], deals=2000, seed=1)
    truth = [row.rating * BIG_BLINDS_A_HUNDRED for row in report.standings]
    reader = browse("leaderboard")
    for name in ("standings", "ratings"):
        table = reader.download(name)
        reader.expect_column(0, "Agent", list(table["agent"]).__eq__)
        assert list(table["rating"]) == pytest.approx(truth)
        assert table["rating"][0] == figure_of(reader.finding.partition("rating of")[2])
        assert set(table["unit"]) == {"bb/100"}
    means = list(reader.download("standings")["mean"])
    reader.expect_column(0, "Mean", lambda cells: means == [figure_of(text) for text in cells])

    pairs = reader.go_to("Head-to-head").download("cross_table")
    assert list(pairs) == ["a", "b", "mean", "ci95_low", "ci95_high", "games", "unit"]
    cells = reader.tab.locator("g.mark-text.role-mark").first.locator("text")
    expect(cells).to_have_count(6)
    assert list(pairs["mean"]) == [figure_of(text) for text in cells.all_text_contents()]

    runs = reader.go_to("Runs").download("runs")
    assert list(runs["kind"]) == ["tournament"]
    reader.expect_column(0, "Started", list(runs["started"]).__eq__)


def test_watch_gives_the_real_result_and_names_the_score(store, browse):
    store("tournament", game="holdem(players=3)", agents=["all_in", "check_call"], deals=20, seed=1, keep_deals=20)
    games = query("FROM games ORDER BY table_id, deal, rotation").to_dict("records")
    dealt = make_game("holdem(players=3, all_in_equity=false)")

    def real_returns(row):
        state = dealt.new_state(row["seed"], row["deal"])
        for move in row["moves"]:
            state.apply(move)
        return state.returns()

    row = next(row for row in games[1:] if real_returns(row)[row["returns"].argmax()] == -200)
    reader = browse("").go_to("Watch").pick("Deal", f"{row['deal']}, rotation {row['rotation']}")
    reader.tab.locator("h1").click()
    for _ in row["moves"]:
        reader.do(lambda: reader.tab.keyboard.press("ArrowRight"))
    result = reader.download("result")
    assert list(result["result"]) == list(real_returns(row))
    assert list(result["score"]) == pytest.approx(list(row["returns"]))
    assert result["agent"].nunique() == 3
    winner = result["agent"][result["result"].idxmax()]
    assert reader.finding.startswith(
        f"In this game {winner} wins 400 chips. The rankings count the all-in equity score"
    )
    assert list(reader.download("moves")["move"]) == list(row["moves"][::-1])
    reader.expect_column(1, "Move", list(row["moves"][::-1]).__eq__)
    assert reader.reload().url["move"] == str(len(row["moves"]))
    assert reader.back().url["deal"] == "0.0"
    assert reader.back().tab.locator("h1").inner_text() == "Sparring"


def test_a_large_league_can_be_read(store, browse, bot, workspace):
    module = "a_module_with_a_very_long_name_" * 4
    students = [f"student{number:02}=daikon(bet={number / 25})" for number in range(1, 25)]
    for _ in range(2):
        report = store("league", game="unit_war", agents=[*students, f"late={bot(f'import {module}')}"], deals=100)
    history = league_history(workspace, "unit_war")
    names = [row.agent for row in report.standings]
    legend = league_history_chart(history, report.units, names[:MOST_PICKED]).spec()["layer"][2]["encoding"]
    assert len(set(zip(legend["color"]["scale"]["range"], legend["shape"]["scale"]["range"], strict=True))) == 12

    reader = browse("leagues")
    labels = reader.tab.locator(".role-legend-label text")
    expect(labels).to_have_text(names[:6])
    assert module in reader.text
    reader.pick("Entrants", names[20]).pick("Entrants", names[2]).reload()
    expect(labels).to_have_text([names[2], names[20]])
    rows = reader.download("history")
    assert list(zip(rows["round"], rows["agent"], strict=True)) == [(n, names[i]) for n in (2, 1) for i in (2, 20)]
    assert rows["rating"][0] == pytest.approx(report.standings[2].rating)
    reader.expect_column(1, "Round 2", lambda cells: rows["rating"][0] == figure_of(cells[0].split(", ")[1]))
    drawn = reader.download("ratings_by_round")
    assert list(drawn["rating"][drawn["round"] == 2]) == pytest.approx([row.rating for row in report.standings])
    pairs = reader.download("pairs").set_index(["a", "b"])["mean"]
    assert len(pairs) == 2 * 23
    reader.expect_column(2, f"v {names[0]}", lambda cells: pairs[names[2], names[0]] == figure_of(cells[0]))
    assert module in reader.download("out_of_this_round")["reason"][0]
