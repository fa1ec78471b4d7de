"""The Play page."""

from playwright.sync_api import expect


def test_a_game_of_each_kind_is_played_to_its_end(browse):
    for table in (
        "unit_war",
        "holdem&holdem.players=8",
        "leduc_poker",
        "schafkopf&schafkopf.contracts=all",
        "upset_downset",
    ):
        reader = browse(f"play?seed=1&game={table}")
        tab = reader.tab
        tab.get_by_role("button", name="Hint").click()
        expect(tab.get_by_text("would play")).to_be_visible()
        picture, again = tab.locator("svg[role=group]"), tab.get_by_role("button", name="Next game")
        while not again.is_visible():
            before = picture.inner_html()
            buttons = tab.locator(".st-key-moves button:visible").filter(has_not_text="fold")
            (parts if (parts := picture.locator("[data-action]")).count() else buttons).first.click()
            while picture.inner_html() == before:
                tab.wait_for_timeout(50)
            reader.settle()
        expect(tab.locator("h5")).to_contain_text("Running total")
