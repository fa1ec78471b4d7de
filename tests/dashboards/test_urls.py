"""A link or a choice never silently becomes another."""

import shutil

import pytest
from playwright.sync_api import expect

from sparring.dashboards.app import PAGES


@pytest.fixture
def two_games(store):
    store("tournament", game="kuhn_poker", agents=["random", "@house_kuhn_poker"], deals=200, seed=1)
    store("tournament", game="unit_war", agents=["carrot", "daikon"], deals=200, seed=1)


def test_each_choice_is_one_step_back_and_outlasts_a_reload(two_games, browse):
    reader = browse("").go_to("Leaderboard")
    expect(reader.tab).to_have_url(reader.tab.url.partition("?")[0] + "?game=unit_war")
    reader.pick("Game", "kuhn_poker")
    assert reader.url == {"game": "kuhn_poker"}
    assert "house_kuhn_poker" in reader.reload().finding
    assert "house_kuhn_poker" in reader.go_to("Head-to-head").finding
    assert reader.back().tab.locator("h1").inner_text() == "Leaderboard"
    assert "carrot" in reader.back().finding
    assert reader.back().tab.locator("h1").inner_text() == "Sparring"

    reader = browse("leaderboard?game=chess")
    assert '"chess", which was not found' in reader.text
    assert reader.url == {"game": "chess"}
    assert "house_kuhn_poker" in reader.pick("Game", "kuhn_poker").finding


def test_the_form_keeps_every_field_through_an_invalid_setting_and_a_reload(browse):
    reader = browse("start?game=unit_war")
    reader.pick("Agents", "house").type("Deals", 777)
    reader.tab.get_by_text("Settings of ilama").click()
    reader.type("threshold", 0.25)
    reader.tab.get_by_text("Settings of daikon").click()
    assert "daikon" in reader.type("bet", 7).tab.get_by_test_id("stAlert").inner_text()
    expect(reader.tab.get_by_role("button", name="Start")).to_be_disabled()
    reader.type("bet", 0.75).reload().tab.get_by_text("As a spec file").click()
    for words in ("daikon(bet=0.75)", "ilama(threshold=0.25)", "@house_unit_war", "deals = 777"):
        expect(reader.tab.get_by_test_id("stCode")).to_contain_text(words)


@pytest.mark.parametrize(
    ("title", "url"),
    [
        ("Leaderboard", {"game": "nonesuch"}),
        ("Head-to-head", {"game": "nonesuch"}),
        ("Leagues", {"league": "nonesuch"}),
        ("Leagues", {"round": "nonesuch"}),
        ("Watch", {"run": "nonesuch"}),
        ("Watch", {"table": "nonesuch"}),
        ("Watch", {"deal": "nonesuch"}),
        ("Watch", {"seen_by": "nonesuch"}),
        ("Start", {"game": "nonesuch"}),
        ("Start", {"game": "schafkopf", "schafkopf.contracts": "nonesuch"}),
    ],
)
def test_what_a_link_asks_for_in_vain_is_named_and_nothing_stands_in(page, store, title, url):
    store("tournament", game="unit_war", agents=["carrot", "daikon"], deals=10)
    store("league", game="unit_war", agents=["carrot", "daikon"], deals=10)
    app = page(title, **url)
    assert "nonesuch" in app.error[0].value
    assert not (app.dataframe or app.get("vega_lite_chart") or app.button)


@pytest.mark.parametrize("typed", ["many", "nan", "inf", "1", "2.5", "1e400", ""])
def test_a_number_that_a_field_cannot_take_is_named(page, typed):
    app = page("Start", game="unit_war", deals=typed)
    assert "is not a whole number from 2" in app.warning[0].value
    assert app.number_input(key="deals").value == 10_000


def test_a_list_goes_on_without_what_is_not_found_and_says_so(page):
    app = page("Start", game="unit_war", agents=["carrot", "nonesuch", "daikon"])
    assert "nonesuch" in app.warning[0].value
    assert app.multiselect[0].value == ["carrot", "daikon"]


def test_a_round_without_games_has_no_link_to_them(page, store, bot):
    broken = [f"{name}={bot('not python', f'{name}.py')}" for name in "ab"]
    store("league", game="unit_war", agents=["carrot", "daikon"], deals=10)
    empty = store("league", game="unit_war", agents=broken)
    assert not any("watch?run" in text.value for text in page("Leagues", round="2").markdown)
    assert any("watch?run" in text.value for text in page("Leagues", round="1").markdown)
    assert empty.run_id in page("Watch", run=empty.run_id).error[0].value


def test_the_form_queues_a_job_once_and_says_when_it_has_to_wait(page, monkeypatch):
    queued = []
    monkeypatch.setattr(
        "sparring.dashboards.start_page.queue_job", lambda _, job: queued.append(job) or len(queued) - 1
    )
    app = page("Start", game="unit_war")
    app.button[0].click().run().run()
    assert (len(queued), app.success[0].value[:7]) == (1, "Started")
    app.button[0].click().run()
    assert (len(queued), app.info[0].value[:39]) == (2, "Queued behind 1 other tournament job. I")


@pytest.mark.slow
def test_every_page_and_the_first_releases_links_open_on_its_workspace(page, workspace, repository):
    shutil.copytree(repository / "tests" / "data" / "format-1", workspace.root)
    links = [
        ("Watch", {"table": "0", "deal": "1.1", "seen_by": "1", "move": "1"}),
        ("Learning", {"by_time": "true"}),
        ("Solves", {"agent": "@kuhn", "view": "Lines", "player": "2", "line": "start"}),
        ("Policies", {"agent": "carrot", "ante": "0.25", "noise": "0.3"}),
        ("Play", {"game": "holdem", "holdem.players": "3", "opponent": "equity", "and": "random", "seed": "4"}),
        ("Start", {"job": "training", "game": "unit_war", "unit_war.ante": "0.2", "learner": "grape"}),
    ]
    for title, url in [*((title, {}) for title in PAGES), *links]:
        app = page(title, **url)
        assert not [error for error in app.error if "The schedule nightly" not in error.value], title
        assert not [warning for warning in app.warning if "link" in warning.value], title
