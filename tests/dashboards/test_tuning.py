"""The page of tuning runs."""

import pandas as pd
import pytest


def test_the_page_has_the_finding_the_spec_and_every_trial(page, store):
    report = store("tune", game="unit_war", agent="daikon", space={"bet": "0.1..1:log"}, trials=9, deals=200, seed=1)
    app = page("Tuning")
    assert f"The best is trial {report.best.number}" in app.markdown[0].value
    assert app.code[0].value == report.best.agent
    assert len(app.dataframe[0].value) == 9
    table = report.charts()["trials"].table.set_index("state")
    assert table.loc["winner, measured afresh", "value"] == pytest.approx(report.best.fresh.value * report.shown_scale)
    assert table["best_so_far"].dropna().iloc[-1] == pytest.approx(report.best.value * report.shown_scale)


def test_a_study_is_plotted_and_exported(store, sparring, tmp_path):
    report = store("tune", game="unit_war", agent="daikon", space={"bet": "0.1..1"}, trials=3, deals=20, seed=1)
    assert sparring("plot", report.run_id, "--out", tmp_path / "study.svg").status == 0
    assert "winner, measured afresh" in (tmp_path / "study.svg").read_text()
    assert sparring("export", tmp_path / "rows.csv", "--run", report.run_id).status == 0
    rows = pd.read_csv(tmp_path / "rows.csv")
    assert list(rows["role"]) == ["trial", "trial", "trial", "winner", "defaults"]
    assert list(rows["value"][:3]) == pytest.approx([trial.value for trial in report.trials])
