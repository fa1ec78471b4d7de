"""The Players and Review pages, and their links into Watch."""

from urllib.parse import parse_qs, urlsplit

import pytest

from sparring.dashboards.access import READ_ONLY_VARIABLE
from sparring.engine import make_game


def finding_of(app):
    return app.markdown[0].value.replace("\\", "").replace("\u2060", "")


def follow(page, link):
    return page("Watch", **parse_qs(urlsplit(link).query))


@pytest.fixture
def hands(tmp_path):
    game = make_game("holdem")
    games = []
    for deal, moves in enumerate([["fold"], ["raise 200", "call"], ["raise 6", "fold"]]):
        state = game.new_state(1, deal)
        for move in moves:
            state.apply(move)
        games.append((state, ["Ann", "*Bob*"]))
    (tmp_path / "hands.phhs").write_text(game.write_records(games))
    return tmp_path / "hands.phhs"


def test_a_run_is_dealt_again_at_a_click_and_its_biggest_pot_opens_in_watch(store, page):
    store("tournament", game="holdem", agents=["equity", "check_call"], deals=60, seed=1)
    app = page("Players", player="equity")
    assert "over 4 hands" in finding_of(app)
    next(button for button in app.button if button.label == "Deal it again").click().run()
    assert "over 120 hands" in finding_of(app)
    biggest = app.dataframe[-1].value.iloc[0]
    assert int(parse_qs(urlsplit(biggest["Game"]).query)["deal"][0].partition(".")[0]) >= 2
    assert f"wins {abs(float(biggest['Result'])):.0f} chips" in finding_of(follow(page, biggest["Game"]))


def test_an_imports_biggest_pot_opens_in_watch(sparring, page, hands):
    sparring("decisions", hands)
    app = page("Players", player="*Bob*")
    assert "*Bob* makes" in finding_of(app)
    watched = follow(page, app.dataframe[-1].value.iloc[0]["Game"])
    assert "Hand 2 of hands.phhs pays" in finding_of(watched)
    assert not watched.warning


def test_an_agent_is_sampled_at_a_click(page, monkeypatch):
    monkeypatch.setattr("sparring.flows.jobs.games_to_study.USUAL_GAMES", 40)
    app = page("Players", from_an_agent="true", game="kuhn_poker", agent="random")
    next(button for button in app.button if button.label == "Play fresh deals").click().run()
    assert finding_of(app).startswith("##### random makes")
    assert "over 40 games" in finding_of(app)


def test_games_in_the_browser_are_saved_and_reviewed(page):
    app = page("Play", game="kuhn_poker", seed="1")
    for _ in range(4):
        onward = (button for button in app.button if button.label.startswith(("check", "call", "Next game")))
        next(onward).click().run()
    reviewed = page("Review")
    assert "by you in" in finding_of(reviewed)
    first = reviewed.dataframe[0].value.iloc[0]
    assert "Cost" in first
    assert "In this game" in finding_of(follow(page, first["Table"]))


def test_visitors_see_neither_imports_nor_samples(sparring, page, hands, monkeypatch):
    run_id = sparring("decisions", hands, "--json").json["run_id"]
    sparring("stats", "kuhn_poker", "random", "--deals", 5)
    monkeypatch.setenv(READ_ONLY_VARIABLE, "1")
    for title in ("Players", "Watch"):
        app = page(title, run=run_id)
        assert ([info.value for info in app.info], len(app.button)) == (["There is no stored game to show."], 0)
    assert not page("Overview").table
    assert "read-only" in finding_of(page("Review"))


def test_an_upload_becomes_a_run_whose_players_are_shown(browse, hands):
    reader = browse("players")
    reader.tab.get_by_role("button", name="From files").click()
    reader.do(lambda: reader.tab.locator("input[type=file]").set_input_files(hands))
    reader.tab.keyboard.press("Escape")
    assert "over 3 hands" in reader.finding
    assert "Ann makes" in reader.pick("Player", "Ann").finding
    assert "Ann makes" in reader.reload().finding
    table = reader.download("before_the_flop").set_index("player")
    assert table.loc["Ann", ["pfr_percent", "pfr_count"]].tolist() == [pytest.approx(200 / 3), 3]
