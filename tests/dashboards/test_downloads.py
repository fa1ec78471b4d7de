"""Each table's download has the figures of its screen."""

import io

import pandas as pd
import pytest

from sparring.charts.cells import count_cell, return_cell, share_cell, table_of
from sparring.engine.game import Unit
from sparring.infra.exports import safe_csv


@pytest.fixture
def downloads(monkeypatch):
    """Keep each file that a page offers, by its name, as a spreadsheet would read it."""
    files = {}

    def offer(name, table, caption):
        files[name] = pd.read_csv(io.StringIO(safe_csv(table()).removeprefix("\ufeff")))

    monkeypatch.setattr("sparring.dashboards.widgets._download", offer)
    return files


def test_cells_become_numbers_in_the_shown_unit():
    unit = Unit("chips", "bb/100", 50)
    rows = [
        {"Agent": "a", "Mean": return_cell(6.259, (6.0, 6.518), unit), "Nash": share_cell(0.25), "N": count_cell(1200)},
        {"Agent": "b", "Mean": None, "Nash": share_cell(0), "N": count_cell(0)},
    ]
    assert list(rows[0].values()) == ["a", "+313 ± 13", "25%", "1,200"]
    assert safe_csv(table_of(rows)).splitlines() == [
        "\ufeffagent,mean,mean_ci95_low,mean_ci95_high,nash_percent,n,unit",
        f"a,{6.259 * 50},300.0,{6.518 * 50},25.0,1200,bb/100",
        "b,,,,0.0,0,",
    ]


def test_an_agents_history_and_trend(store, page, downloads):
    for epochs in (1, 2):
        store("evolve", game="holdem", population=10, epochs=epochs, name="h", continue_=True, seed=1)
        report = store("gate", agent="@h", panel_deals=100, seed=1)
    truth = [point.mean * 50 for point in report.history]
    app = page("History")
    assert list(downloads["history"]["mean"]) == pytest.approx(truth)
    assert list(downloads["checkpoints"]["against_the_panel"]) == pytest.approx(truth[::-1])
    assert list(app.dataframe[0].value["Against the panel"]) == pytest.approx(truth[::-1])
    assert downloads["gates"]["finding"][0].removeprefix("'") == report.finding()

    app = page("Overview")
    assert downloads["saved_agents"]["latest"][0] == pytest.approx(truth[-1]) == app.dataframe[0].value["Latest"][0]
    assert {downloads[name]["unit"][0] for name in ("history", "checkpoints", "saved_agents")} == {"bb/100"}
    assert len(downloads["recent_runs"]) == len(app.table[0].value) == 4
    assert downloads["recent_runs"]["finding"][0].removeprefix("'") == report.finding()


def test_faults_runs_and_schedules(store, page, downloads, bot, sparring, repository):
    crasher = bot("class Bot:\n    def act(self, view, rng):\n        return 1 / 0")
    store("tournament", game="unit_war", agents=[f"crasher={crasher}", "carrot"], deals=5)
    sparring("schedule", "add", repository / "examples" / "nightly.toml")
    grids = [*page("Watch").dataframe, *page("Runs").dataframe]
    for name, grid in zip(("faults", "runs", "schedules"), grids, strict=True):
        screen = pd.read_csv(io.StringIO(grid.value.to_csv(index=False)))
        assert len(screen)
        pd.testing.assert_frame_equal(downloads[name].set_axis(screen.columns, axis="columns"), screen)
