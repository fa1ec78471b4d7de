"""Ways to draw a page with and without a browser, and to store curves without training."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import cache
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from streamlit.components.v2 import manifest_scanner
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.testing.v1 import AppTest

from sparring.agents.learning.metrics import Measurement, Metric, declaration_of
from sparring.dashboards.server import ENTRY_SCRIPT, use_dashboard
from sparring.engine import make_game
from sparring.flows.jobs.training import curve_rows
from sparring.infra.checkpoints import Checkpoint, CheckpointStore
from sparring.infra.privacy import private_settings
from sparring.infra.results import write_table
from sparring.infra.runs import Run, RunRecord
from sparring.infra.workspace import Workspace

USERS_METHOD = "q_learning.0a1b2c3d4e.py:QLearning(learning_rate=0.3)"
SETTLED = "[data-testid=stApp][data-test-script-state=notRunning]"
NEXT_FRAME = "new Promise((done) => requestAnimationFrame(() => setTimeout(done, 50)))"
COLUMN_TEXTS = """(grid, header) => {
    const place = [...grid.querySelectorAll("th")].findIndex((cell) => cell.textContent === header);
    return place < 0 ? [] : [...grid.querySelectorAll("tbody tr")].map((row) => row.cells[place].textContent);
}"""
WAIT_SECONDS = 90
expect.set_options(timeout=1000 * WAIT_SECONDS)


@pytest.fixture(scope="session", autouse=True)
def packages_scanned_once():
    """Streamlit searches every installed package for components, for each page that a test draws."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(manifest_scanner, "scan_component_manifests", cache(manifest_scanner.scan_component_manifests))
        yield


@pytest.fixture
def page():
    """Draw a page without a browser, with these parameters in its URL."""

    def draw(title, **url):
        app = AppTest.from_string(f"from sparring.dashboards.app import draw\ndraw({title!r})", default_timeout=60)
        app.query_params.update(url)
        assert not app.run().exception
        return app

    return draw


class Reader:
    """Someone at the dashboard. Each action waits until the page is drawn again."""

    def __init__(self, tab):
        self.tab = tab
        self._redraws = 0
        tab.on("websocket", lambda socket: socket.on("framereceived", self._count_redraw))

    def _count_redraw(self, frame):
        message = ForwardMsg.FromString(frame)
        if message.HasField("script_finished") and message.script_finished == message.FINISHED_SUCCESSFULLY:
            self._redraws += 1

    def settle(self):
        expect(self.tab.locator("h1")).to_be_visible()
        expect(self.tab.locator(SETTLED)).to_be_attached()
        expect(self.tab.locator("[data-testid=stException]")).to_have_count(0)
        return self

    def do(self, action):
        self._redraws = 0
        deadline = time.monotonic() + WAIT_SECONDS
        action()
        while not self._redraws:
            assert time.monotonic() < deadline, "the page was not drawn again"
            self.tab.wait_for_timeout(20)
        self.tab.evaluate(NEXT_FRAME)
        return self.settle()

    def go_to(self, title):
        return self.do(self.tab.get_by_test_id("stSidebarNav").get_by_role("link", name=title, exact=True).click)

    def click(self, name):
        return self.do(self.tab.get_by_role("button", name=name).first.click)

    def control(self, label):
        boxes = self.tab.locator("[data-testid=stSelectbox], [data-testid=stMultiSelect]")
        return boxes.filter(has=self.tab.get_by_test_id("stWidgetLabel").get_by_text(label, exact=True))

    def pick(self, label, option):
        """Pick from a list the first option that has these words."""
        field = self.control(label).get_by_role("combobox")
        field.click()
        field.fill(option)  # a long list draws only the options that are in sight
        self.do(self.tab.get_by_role("option", name=option).first.click)
        self.tab.keyboard.press("Escape")
        return self

    def type(self, label, text):
        field = self.tab.get_by_label(label, exact=True).and_(self.tab.locator("input"))
        field.fill(str(text))
        return self.do(lambda: field.press("Enter"))

    def back(self):
        return self.do(self.tab.go_back)

    def reload(self):
        return self.do(self.tab.reload)

    def expect_column(self, number, header, holds):
        """Wait until something holds of a column's cells, in the page's grid of this number. Its texts lag a little."""
        grid = self.tab.get_by_test_id("stDataFrame").nth(number)
        grid.scroll_into_view_if_needed()
        deadline = time.monotonic() + WAIT_SECONDS
        while not ((cells := grid.evaluate(COLUMN_TEXTS, header)) and holds(cells)):
            assert time.monotonic() < deadline, f"{header} has {cells}"
            self.tab.wait_for_timeout(50)

    def download(self, name):
        """Read the CSV file of the chart or table of this name."""
        with self.tab.expect_download() as download:
            self.tab.locator(f".st-key-csv-{name} button:visible").click()
        return pd.read_csv(download.value.path(), encoding="utf-8-sig")

    @property
    def finding(self):
        return self.tab.locator("h5").inner_text().replace("\u2060", "")

    @property
    def text(self):
        return self.tab.get_by_test_id("stMain").inner_text().replace("\u2060", "")

    @property
    def url(self):
        """The URL's parameters, each with its last value."""
        return {key: values[-1] for key, values in parse_qs(urlsplit(self.tab.url).query).items()}


@pytest.fixture
def chromium():
    if not shutil.which("chromium"):
        pytest.skip("the browser tests need chromium on the path")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture(scope="session")
def shared_dashboard(tmp_path_factory):
    """One server for most browser tests, since it is slow to start. Its workspace is a link, which each test moves."""
    link = tmp_path_factory.mktemp("dashboard") / "workspace"
    options = ["address=127.0.0.1", "port=0", "headless=true", "fileWatcherType=none"]
    command = [sys.executable, "-um", "streamlit", "run", ENTRY_SCRIPT, *(f"--server.{option}" for option in options)]
    environment = os.environ | private_settings() | {"SPARRING_WORKSPACE": str(link)}
    with subprocess.Popen(
        [*command, "--runner.postScriptGC=false"], stdout=subprocess.PIPE, text=True, env=environment
    ) as server:
        address = next(line for line in server.stdout if "URL" in line).split()[-1]

        def serve(workspace):
            link.unlink(missing_ok=True)
            link.symlink_to(workspace.root)
            return address

        yield serve
        server.kill()


@pytest.fixture
def browse(chromium, shared_dashboard):
    """Open a path of the current workspace's dashboard. Nothing may be fetched from anywhere else.

    With an `audience`, it is served as the command would serve it.
    """
    tab = chromium.new_page(viewport={"width": 1280, "height": 800})
    reader = Reader(tab)
    elsewhere = []
    tab.route(
        lambda url: not url.startswith("http://127.0.0.1:"),
        lambda route: (elsewhere.append(route.request.url), route.abort()),
    )
    with ExitStack() as stack:

        def go(path, audience=None):
            workspace = Workspace.open()
            workspace.create()
            if audience:
                address = stack.enter_context(use_dashboard(workspace, 0, audience))()
            else:
                address = shared_dashboard(workspace)
            return reader.do(lambda: tab.goto(f"{address}/{path}"))

        yield go
    assert elsewhere == []


@pytest.fixture
def learned(workspace):
    """Store a learner's checkpoints and curves without training. Each point gives its metrics and its `seconds`.

    It returns its run. Given that as `run`, it stores another seed or setting of the same study.
    """

    def write(name, points, declared=None, method=USERS_METHOD, game="kuhn_poker", run=None, seed=1):
        workspace.create()
        run = run or Run.new(workspace)
        identity = make_game(game).identity
        record = RunRecord(run_id=run.run_id, kind="train", game=identity, title=method, seed=1, spec={})
        run.write(record.model_copy(update={"status": "completed"}))
        metrics = {metric: Metric(**fields) for metric, fields in (declared or {}).items()}
        store = CheckpointStore(workspace, name)
        rows = []
        for step, point in enumerate(points, start=store.steps + 1):
            figures = {
                metric: Measurement(value=value).declared_as(declaration_of(metric, metrics))
                for metric, value in point.items()
                if metric != "seconds"
            }
            checkpoint = Checkpoint(
                name=name,
                step=step,
                best=step,
                game=game,
                encoding_version=1,
                player=method,
                method=method,
                seed=seed,
                run_id=run.run_id,
                mlflow_run_id=None,
                seconds=point.get("seconds", step),
                finished=False,
                figures=figures,
                rows={},
            )
            store.save(checkpoint, {"weights": np.zeros(1)}, {"state": np.zeros(1)})
            rows += curve_rows(checkpoint)
        write_table(workspace, record, "curves", rows, part=name)
        return run

    return write
