"""The dashboard in Chromium."""

import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from sparring.dashboards.app import PAGES
from sparring.dashboards.server import use_dashboard
from sparring.infra import query
from sparring.infra.workspace import Workspace

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="the browser tests need chromium on the path")
expect.set_options(timeout=120_000)
MARKED = "<img> **b** :red[c]=carrot"
SETTLED = "[data-testid=stApp][data-test-script-state=notRunning]"


@pytest.fixture
def browse():
    """Opens a path of the current workspace's dashboard. Nothing may be fetched from anywhere else."""
    with ExitStack() as stack:
        browser = stack.enter_context(sync_playwright()).chromium.launch(executable_path=shutil.which("chromium"))
        tab, elsewhere = browser.new_page(viewport={"width": 1400, "height": 1000}), []
        tab.route(
            lambda url: not url.startswith("http://127.0.0.1:"),
            lambda route: (elsewhere.append(route.request.url), route.abort()),
        )

        def go(path):
            Workspace.open().create()
            tab.goto(f"{stack.enter_context(use_dashboard(Workspace.open(), 0))()}/{path}")
            return settled(tab)

        yield go
        assert elsewhere == []


def settled(tab):
    expect(tab.locator("h5")).to_be_visible()
    expect(tab.locator(SETTLED)).to_be_attached()
    expect(tab.locator("[data-testid=stException]")).to_have_count(0)
    return tab


def test_every_page_opens_with_its_finding_and_labels_stay_text(store, browse, repository):
    store("train", game="unit_war", method="fig(cycles=2, test_deals=10)", steps=2)
    store(
        "train",
        game="upset_downset(nodes=4)",
        method="alphazero(games=16, width=4, layers=1, test_positions=4)",
        steps=1,
    )
    store("solve", game="kuhn_poker", iterations=5, name="solved")
    store("gate", agent="@solved", panel_deals=50)
    store("sweep", game="schafkopf", agent="ismcts", grid={"simulations": [2, 4], "c": [1, 9]}, deals=5)
    store("league", game="unit_war", agents=[MARKED, "daikon"], deals=500)
    run = store("tournament", game="unit_war", agents=[MARKED, "daikon"], deals=500)
    tab = browse("")
    for title in [*list(PAGES)[1:], "Head-to-head"]:
        before = tab.locator("h1").inner_text()
        tab.get_by_test_id("stSidebarNav").get_by_role("link", name=title, exact=True).click()
        expect(tab.locator("h1")).not_to_have_text(before)
        settled(tab)
        if title in ("Leaderboard", "Leagues"):
            expect(tab.locator("h5")).to_contain_text("**b**")
            expect(tab.locator("h5 img, h5 strong")).to_have_count(0)
        if title not in ("Play", "Watch", "Start", "Runs"):
            expect(tab.locator("[data-testid=stVegaLiteChart] :is(svg, canvas)").first).to_be_visible()

    with tab.expect_download() as download:
        tab.get_by_role("button", name="CSV").click()
    assert f"watch?run={run.run_id}" in download.value.path().read_text()
    tab.locator("[data-testid=stVegaLiteChart] g.mark-rect.role-mark path").first.click(position={"x": 5, "y": 5})
    expect(tab.locator("h1")).to_have_text("Watch")

    tab = browse("watch")
    tab.get_by_text("From a file").click()
    tab.locator("input[type=file]").set_input_files(repository / "examples" / "ramsch.jsonl")
    expect(tab.get_by_text("The deal", exact=True)).to_be_visible()
    tab.get_by_role("button", name="Next").click()
    expect(tab.get_by_text("pass").first).to_be_visible()


def test_a_game_of_each_kind_is_played_to_its_end(browse):
    for table in (
        "unit_war",
        "holdem&holdem.players=8",
        "leduc_poker",
        "schafkopf&schafkopf.contracts=all",
        "upset_downset",
    ):
        tab = browse(f"play?seed=1&game={table}")
        tab.get_by_role("button", name="Hint").click()
        expect(tab.get_by_text("would play")).to_be_visible()
        picture, again = tab.locator("svg[role=group]"), tab.get_by_role("button", name="Next game")
        while not again.is_visible():
            before = picture.inner_html()
            buttons = tab.locator(".st-key-moves button:visible").filter(has_not_text="fold")
            (parts if (parts := picture.locator("[data-action]")).count() else buttons).first.click()
            while picture.inner_html() == before:
                tab.wait_for_timeout(50)
            settled(tab)
        expect(tab.locator("h5")).to_contain_text("Running total")


def test_the_form_starts_a_flow(served, browse, eventually):
    tab = browse("start?game=unit_war&unit_war.ante=0.375")
    tab.get_by_role("button", name="Start").click()
    done = "FROM runs WHERE game LIKE '%0.375%' AND status = 'completed'"
    assert eventually(lambda: tab.wait_for_timeout(1000) or list(query(done)["prefect_flow_run_id"]))[0]
