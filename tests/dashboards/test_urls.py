"""A link or a choice never silently becomes another."""

import pytest
from playwright.sync_api import expect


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
