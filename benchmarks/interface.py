"""How quickly the command and the dashboard answer."""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

from sparring.dashboards.app import PAGES
from sparring.dashboards.server import use_dashboard
from sparring.infra.workspace import Workspace

from .commands import SPARRING, environment_for, scratch_workspace
from .measure import medians, show

# Streamlit runs a page again when R is pressed. This times that, up to the frame after the script has ended.
REDRAW = """() => new Promise((done) => {
    const app = document.querySelector("[data-testid=stApp]"), start = performance.now();
    new MutationObserver((_, watcher) => {
        if (app.dataset.testScriptState !== "notRunning") return;
        watcher.disconnect();
        requestAnimationFrame(() => setTimeout(() => done(performance.now() - start)));
    }).observe(app, {attributeFilter: ["data-test-script-state"]});
    for (const type of ["keydown", "keyup"])
        document.body.dispatchEvent(new KeyboardEvent(type, {key: "r", code: "KeyR", keyCode: 82, bubbles: true}));
})"""

FULLEST_VIEWS = {
    "Learning, with a style and a hall": "learning?agent=@demo_champion",
    "Solves, with every line": "solves?agent=@demo_equilibrium&view=Lines",
    "Play, at nine seats": "play?game=holdem&holdem.players=9",
    "Watch, with moves played": "watch?move=2",
}
"""These views of the demo have more on them than their pages open with."""


def help_time() -> None:
    """`sparring --help` against importing Typer and Rich."""

    def seconds(*command: str) -> float:
        start = time.perf_counter()
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - start

    pairs = [(seconds(SPARRING, "--help"), seconds(sys.executable, "-c", "import typer, rich")) for _ in range(15)]
    ours, theirs = (1000 * each for each in medians(pairs))
    show(f"{ours:.0f} ms against {theirs:.0f} ms", ours / theirs, at_most=3)


def _redraw(tab: Page, url: str) -> float:
    """Open a page, and return the median milliseconds that it takes to run again."""
    tab.goto(url)
    tab.wait_for_selector("h1", timeout=120_000)
    tab.wait_for_selector("[data-test-script-state=notRunning]", timeout=120_000)
    tab.wait_for_timeout(2000)
    milliseconds = []
    for _ in range(9):
        tab.wait_for_timeout(200)
        milliseconds.append(tab.evaluate(REDRAW))
    return median(milliseconds)


def _time_pages(workspace: Workspace, folder: Path) -> None:
    (folder / "empty.py").write_text("import streamlit as st\nst.title('Empty')")
    options = [
        "--server.address=127.0.0.1",
        "--server.port=0",
        "--server.headless=true",
        "--browser.gatherUsageStats=false",
        "--runner.postScriptGC=false",  # as the dashboard has it
    ]
    command = [sys.executable, "-um", "streamlit", "run", folder / "empty.py", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as empty, sync_playwright() as browsers:
        try:
            tab = browsers.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            announcement = next(line for line in empty.stdout if "URL" in line)
            base = _redraw(tab, announcement.split()[-1])
        finally:
            empty.kill()
        with use_dashboard(workspace, 0) as address:
            paths = {title: "" if title == "Overview" else title.lower() for title in PAGES}
            for title, path in (paths | FULLEST_VIEWS).items():
                taken = _redraw(tab, f"{address()}/{path}")
                show(f"{title}: {taken:.0f} ms against {base:.0f} ms", taken / base, at_most=5)


def pages() -> None:
    """Runs the demo, unless DEMO_WORKSPACE has it, and redraws each page in Chromium against an empty one."""
    with scratch_workspace() as folder:
        root = os.environ.get("DEMO_WORKSPACE")
        if not root:
            root = str(folder / "demo")
            start = time.perf_counter()
            subprocess.run([SPARRING, "demo", "--no-dashboard"], env=environment_for(Path(root)), check=True)
            show("The demo", time.perf_counter() - start, " s")
        _time_pages(Workspace.open(root), folder)


BENCHMARKS = [help_time]
LONG_BENCHMARKS = [pages]
