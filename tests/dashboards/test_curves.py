"""Curves of any learner: their charts, their axes, the Learning page and `plot`."""

import shutil
from functools import partial

import pandas as pd
import pytest
from playwright.sync_api import expect

from sparring.agents.learning.metrics import Measurement
from sparring.charts.axes import SAMPLES, STEPS, TIME
from sparring.charts.lines import look_of
from sparring.charts.progress_text import progress_sentence
from sparring.dashboards.data import drawn, trained_names
from sparring.dashboards.figures import charts_against, charts_of, training_charts
from sparring.engine import make_game
from sparring.infra import query
from sparring.infra.checkpoints import CheckpointStore
from sparring.infra.removal import delete_run
from sparring.infra.runs import Run

MARKED = "=**b** <i>[red]x"
LAYOUT = """(chart) => [
    chart.querySelector("svg")?.getBoundingClientRect().right ?? 0,
    [...chart.querySelectorAll("text")]
        .filter((text) => text.textContent.includes("higher is better"))
        .map((text) => text.getBoundingClientRect().y),
]"""
"""This gives a chart's right edge, and the height of each plot's heading."""
T_OF_TWO_SEEDS = 12.7062
LINE_COLUMNS = ["line", "metric", "step", "seconds", "value", "ci95_low", "ci95_high", "panel"]


def test_a_users_metrics_are_drawn_by_their_declarations(learned, workspace):
    declared = {
        "td": {"title": MARKED, "unit": "volts", "panel": "style", "better": "lower"},
        "gain": {"title": "Gain", "unit": "return", "panel": "style"},
        "odd": {"panel": "../Style!"},
        "visits": {"panel": "counters"},
    }
    learned("q", [{"td": 3, "gain": 2, "odd": 1, "visits": 9, "iterations": 5, "accuracy": 1}], declared, game="holdem")
    charts = charts_of(workspace, ["@q"])
    assert list(charts) == ["training", "panel_style", "panel_style_2"]
    assert set(charts["training"].table["panel"]) == {"Iterations", "Accuracy"}
    rows = charts["panel_style_2"].table.set_index("metric")
    assert rows.loc["td", ["panel", "unit", "better", "value"]].tolist() == [MARKED, "volts", "lower", 3]
    assert f"{MARKED}\nvolts, lower is better" in charts["panel_style_2"].spec()["facet"]["sort"]
    assert rows.loc["gain", ["unit", "value"]].tolist() == ["bb/100", 100]


@pytest.mark.parametrize("panel", ["returns", "exploitability", "outcomes", "prediction", "solution", ""])
def test_a_users_metric_can_join_any_panel(learned, workspace, panel):
    learned("q", [{"a": -1, "b": 2}], {name: {"title": "Same", "panel": panel} for name in "ab"})
    chart = next(iter(training_charts(workspace, ["@q"]).values()))
    assert chart.table[["panel", "value"]].values.tolist() == [["Same (a)", -1], ["Same (b)", 2]]
    assert chart.spec()["facet"]["sort"] == ["Same (a)", "Same (b)"]


@pytest.mark.parametrize(("axis", "counter"), [(SAMPLES, "samples"), (TIME, "seconds")])
def test_seeds_are_compared_at_the_same_places(learned, workspace, axis, counter):
    run = learned("a", [{counter: place, "score": place} for place in (10, 30, 50)])
    learned("b", [{counter: place, "score": place + 2} for place in (20, 40, 90)], run=run, seed=2)
    chart = charts_against(workspace, ["@a", "@b"], axis)["training"]
    line = chart.table.query("line == '@a and 1 more'")
    assert list(line[counter]) == [20, 30, 40, 50]
    assert list(line["value"]) == pytest.approx([21, 31, 41, 51])
    assert list(line["ci95_high"] - line["value"]) == pytest.approx([T_OF_TWO_SEEDS] * 4, abs=1e-3)
    assert chart.table.query("seeds == 1")[["line", counter]].values.tolist() == [["@b", 40], ["@b", 90]]
    assert "thin lines follow the others" in chart.caption


def test_seeds_that_share_no_stretch_of_the_axis_are_paired_in_order(learned, workspace):
    run = learned("a", [{"seconds": 1, "score": 0}])
    learned("b", [{"seconds": 3, "score": 2}], run=run, seed=2)
    table = charts_against(workspace, ["@a", "@b"], TIME)["training"].table
    assert table[["seconds", "value"]].values.tolist() == [[2, 1]]


def last_steps(workspace, *specs):
    return training_charts(workspace, specs)["training"].table.groupby("line")["step"].max().to_dict()


def test_only_the_seeds_of_one_study_are_a_band(learned, workspace):
    points = [{"loss": 1}] * 3
    study = learned("a", points)
    learned("b", points, run=study, seed=2)
    learned("c", points, run=study, seed=3)
    learned("long", [{"loss": 1}] * 20, seed=4)
    assert last_steps(workspace, "@long", "@a") == {"@long": 20, "@a": 3}
    assert last_steps(workspace, "@a", "@long", "@b", "@c") == {"@long": 20, "@a and 2 more": 3}

    continued = learned("a", points)
    learned("b", points, run=continued, seed=2)
    learned("long", points, run=continued, seed=4)
    shutil.copytree(workspace.agents / "a", workspace.agents / "copy")
    specs = ["@a", "@b", "@c", "@long", "@copy"]
    assert last_steps(workspace, *specs) == {"@a and 1 more": 6, "@c": 3, "@long": 23, "@copy": 6}


def test_a_grid_that_did_not_store_its_settings_is_named_by_them(learned, workspace):
    run = learned("a", [{"loss": 1}], method="ppo(hidden=8)")
    learned("b", [{"loss": 1}], method="ppo(clip=0.3, hidden=8)", run=run)
    assert set(last_steps(workspace, "@a", "@b")) == {"clip=default (@a)", "clip=0.3 (@b)"}


def test_no_two_lines_share_a_look(learned, workspace):
    assert len({look_of(number)[:2] for number in range(500)}) == 500
    for number in range(10):
        learned(f"a{number}", [{"loss": 1}] * 2)
    spec = training_charts(workspace, [f"@a{number}" for number in range(10)])["training"].spec()
    (line,) = (layer["encoding"] for layer in spec["spec"]["layer"] if layer["mark"]["type"] == "line")
    looks = zip(line["color"]["scale"]["range"], map(tuple, line["strokeDash"]["scale"]["range"]), strict=True)
    assert len(set(looks)) == 10


def test_each_line_is_in_its_own_unit_and_each_unit_has_its_own_plot(learned, workspace):
    point = {"bot/random": 2, "exploitability": 2, "iterations": 1, "size": 2}
    counted = {"iterations": {"panel": "counters"}}
    learned("big", [point], counted | {"size": {"unit": "kB"}}, game="holdem")
    learned("small", [point], counted | {"size": {"unit": "MB"}})
    charts = training_charts(workspace, ["@big", "@small"])
    returns = [[100, "bb/100"], [2, "chips a hand"]]
    for name, column, expected in (
        ("learning_curves", "value", returns),
        ("exploitability", "value", returns),
        ("convergence", "exploitability", returns),
        ("training", "value", [[2, "kB"], [2, "MB"]]),
    ):
        assert charts[name].table[[column, "unit"]].values.tolist() == expected
        spec = charts[name].spec()
        assert (len(spec["facet"]["sort"]), spec["resolve"]["scale"]["y"]) == (2, "independent")
        assert "Trained on kuhn_poker: @small." in charts[name].caption


def test_an_interval_ends_at_what_is_possible(page, learned, workspace):
    run = learned("a", [{"bot/random": 1, "entropy": -3}], game="upset_downset")
    learned("b", [{"bot/random": 0.5, "entropy": -2}], game="upset_downset", run=run, seed=2)
    charts = training_charts(workspace, ["@a", "@b"])
    assert charts["learning_curves"].table[["ci95_low", "ci95_high"]].values.tolist() == [[-1, 1]]
    assert charts["training"].table["value"].tolist() == [-2.5]

    checkpoint = CheckpointStore(workspace, "a").best()
    figure = checkpoint.figures["bot/random"].model_dump() | {"ci95": (0.59, 1.41)}
    checkpoint.figures["bot/random"] = Measurement(**figure)
    (workspace.agents / "a" / "000001.json").write_text(checkpoint.model_dump_json())
    assert "is +1 (+0.59 to +1) points" in page("Learning").markdown[0].value.replace("\\", "").replace("\u2060", "")


def test_a_metric_that_is_seldom_measured_survives_thinning(learned, workspace):
    points = [{"samples": 10 * step, "loss": 1} for step in range(1, 311)]
    for step in (3, 101):
        points[step - 1]["rare"] = step
    learned("q", points)
    rows = charts_against(workspace, ["@q"], SAMPLES)["training"].table
    assert list(rows.query("metric == 'rare'")["samples"]) == [30, 1010]
    assert len(rows) < 200


def test_a_solver_and_a_learner_share_the_exploitability_chart(page, learned, store, workspace):
    solve = store("solve", game="kuhn_poker", iterations=5, name="gto")
    learned("q", [{"exploitability": 0.4, "loss": 1}, {"exploitability": 0.3}])
    for axis in (STEPS, TIME):
        chart = charts_against(workspace, [solve.run_id, "@q"], axis)["exploitability"]
        assert set(chart.table["line"]) == {"@gto", "@q"}
    charts = charts_of(workspace, ["@gto", "@q"])
    assert "Left out, with no count of iterations: @q." in charts["convergence"].caption
    assert "Left out, with no metric of this chart: @gto." in charts["training"].caption
    app = page("Learning")
    assert (app.selectbox[0].options, app.multiselect[0].options) == (["@q"], ["@gto"])


def test_an_agent_that_lacks_one_of_a_charts_metrics_is_named(learned, workspace):
    learned("a", [{"loss": 1, "size": 2}])
    learned("b", [{"loss": 1}], method="other.py:Other")
    assert 'Not measured for "Size": @b.' in training_charts(workspace, ["@a", "@b"])["training"].caption


def test_the_learning_page_shows_a_learner_without_returns(page, learned):
    learned("q", [{"td": 0.5}], {"td": {"title": MARKED, "unit": "volts", "panel": "**p**", "better": "lower"}})
    app = page("Learning")
    assert r"\*\*b\*\*" in app.markdown[0].value
    assert "lower is better" in app.markdown[0].value
    assert app.header[0].value == r"\*\*p\*\*"
    assert app.dataframe[0].value.values.tolist() == [[MARKED, 0.5, "volts", "lower"]]
    assert len(app.get("vega_lite_chart")) == 1


def test_the_learning_page_shows_a_learner_that_measures_nothing(page, learned):
    learned("q", [{"samples": 5}])
    assert "nothing was measured" in page("Learning").markdown[0].value


def test_the_learning_page_names_an_agent_without_samples(page, released, learned):
    learned("q", [{"samples": 5, "entropy": 1}])
    app = page("Learning", agent="@q", x="samples", **{"with": "@policy"})
    assert "no count of samples" in app.warning[-1].value
    assert "policy" in app.warning[-1].value
    assert '"field": "samples"' in app.get("vega_lite_chart")[0].proto.spec
    assert page("Learning", by_time="true").segmented_control[0].value == "time"


def test_pages_list_released_agents_by_their_runs_and_panels(page, released):
    assert set(page("Learning").selectbox[0].options) == {"@tiny", "@policy", "@zero", "@fig"}
    assert set(page("Solves").selectbox[0].options) == {"@kuhn", "@bluff"}
    outcomes = page("Outcomes")
    assert outcomes.selectbox[0].options == ["@zero"]
    assert "At 150 simulations" in outcomes.markdown[0].value
    assert len(page("Learning", agent="@zero").get("vega_lite_chart")) == 2


def test_the_outcomes_page_lists_only_agents_with_that_panel(page, learned):
    learned("untested", [{"promotions": 1}], game="upset_downset(nodes=30)")
    learned("mine", [{"wrong": 4}], {"wrong": {"panel": "outcomes"}}, game="upset_downset(nodes=4)")
    app = page("Outcomes")
    assert app.selectbox[0].options == ["@mine"]
    assert len(app.get("vega_lite_chart")) == 1
    assert len(page("Learning", agent="@untested").get("vega_lite_chart")) == 1


@pytest.mark.parametrize(
    ("agent", "name", "columns"),
    [
        ("@tiny", "learning_curves", [*LINE_COLUMNS, "minutes", "unit"]),
        ("@fig", "learning_by_time", [*LINE_COLUMNS, "minutes", "unit"]),
        ("@policy", "training", LINE_COLUMNS),
        ("@zero", "outcome_accuracy", [*LINE_COLUMNS, "baseline", "level"]),
        ("@kuhn", "convergence", ["run", "iterations", "exploitability", "unit"]),
    ],
)
def test_released_charts_keep_their_names_and_columns(released, workspace, agent, name, columns):
    data = training_charts(workspace, [agent])[name].table
    assert list(data.columns[: len(columns)]) == columns
    assert not data.empty


def test_plot_draws_against_the_axis_asked_for(released, learned, sparring, tmp_path):
    learned("q", [{"samples": 50, "td": 1}, {"samples": 70, "td": 2}], {"td": {"title": f"{MARKED}\x1b"}})
    printed = sparring("plot", "@q", "@policy", "--x", "samples", "--out", tmp_path / "a.svg").out
    assert "Left out, with no count of samples: @policy." in printed
    assert ">Samples<" in (tmp_path / "a.svg").read_text()
    assert "=**b** &lt;i&gt;[red]x<" in (tmp_path / "a.svg").read_text()
    assert pd.read_csv(tmp_path / "a.csv")[["panel", "samples"]].values.tolist() == [
        [f"'{MARKED}", n] for n in (50, 70)
    ]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["@policy", "--x", "samples"], "no count of samples: @policy"),
        (["@policy", "--x", "tiem"], "Did you mean time"),
        (["@tiny", "--x", "time", "--chart", "style"], "no chart 'style' against time"),
        (["unit_war", "--x", "time"], "unit_war has no curves"),
        (["2d43fe39cc", "4880179d25"], "run 4880179d25 (tournament) has no curves to overlay"),
        (["2d43fe39cc", "abcdef"], "there is no run 'abcdef'"),
    ],
)
def test_plot_says_what_it_cannot_draw(released, sparring, arguments, words):
    ended = sparring("plot", *arguments)
    assert (ended.status, ended.out) == (2, "")
    assert words in ended.err


def test_plot_overlays_the_agents_of_several_runs(store, sparring, tmp_path):
    runs = [store("solve", game="kuhn_poker", iterations=3, algorithm=name, name=name) for name in ("cfr", "dcfr")]
    assert sparring("plot", *(run.run_id for run in runs), "--out", tmp_path / "a.svg").status == 0
    assert set(pd.read_csv(tmp_path / "a.csv")["run"]) == {"'@cfr: cfr", "'@dcfr: dcfr"}


def test_a_best_responses_figures_are_not_drawn_as_its_own_curves(store, workspace):
    store("exploit", game="kuhn_poker", agent="random", name="reply")
    assert training_charts(workspace, ["@reply"]) == {}


def test_solves_from_several_seeds_have_intervals(store, sparring, workspace):
    report = store("solve", game="kuhn_poker", iterations=20, seeds=3, seed=1, grid={"algorithm": ["sampled", "cfr"]})
    sampled = report.settings[0].figures
    printed = sparring("resume", report.run_id).out
    margin = sampled["value"].ci95[1] - sampled["value"].value
    assert f"{sampled['value'].value:+.5f} ± {margin:.5f}" in printed
    assert "95% intervals across 3 seeds" in printed
    charts = charts_of(workspace, [report.run_id])
    lines = charts["convergence"].table
    last = lines[lines["run"] == f"algorithm=sampled (@{report.name} and 2 more)"].iloc[-1]
    low, high = sampled["exploitability"].ci95
    assert (last["ci95_low"], last["ci95_high"]) == pytest.approx((max(low, 0), high))
    study = charts["study"].table.iloc[0]
    assert (study["value_ci95_low"], study["value_ci95_high"]) == pytest.approx(sampled["value"].ci95)
    assert "across seeds" in charts["study"].caption


def test_the_learning_page_shows_curves_style_and_hall(page, store):
    store("evolve", game="unit_war", population=60, epochs=5, name="a", seeds=2, seed=1)
    app = page("Learning")
    first, second = app.markdown[0].value.replace("\\", "").replace("\u2060", "").split(". ")
    assert "improv" in first
    assert second.startswith("At checkpoint 5")
    assert [header.value for header in app.subheader] == ["Cross-table", "Nash weight", "Families", "Newest members"]
    app.multiselect[0].select("@a_2").run()
    assert not app.exception
    assert len(app.get("vega_lite_chart")) == 6
    assert set(app.dataframe[1].value["Epoch"]) == {1, 2, 3, 4, 5}
    app.slider[0].set_value(1).run()
    assert "only member" in app.info[0].value


@pytest.mark.parametrize(
    ("metric", "ci95", "is_zero_sum", "words"),
    [
        ("recent_gain", (0.01, 0.07), False, "improving: checkpoint 40 gains +2.0 ± 1.5 bb/100 over checkpoint 30"),
        ("recent_gain", (-0.02, 0.06), False, "@a is not measurably improving"),
        ("recent_gain", (-0.06, -0.02), False, "@a has got worse"),
        ("recent_gain", (0, 0), False, "@a has not improved lately: checkpoints 30 and 40"),
        ("champion/halfway", (0.02, 0.06), True, "over checkpoint 20"),
        ("champion/halfway", (0.02, 0.06), False, None),
        ("bot/random", (0.02, 0.06), True, None),
    ],
)
def test_improvement_is_claimed_only_on_significant_evidence(metric, ci95, is_zero_sum, words):
    figures = {metric: Measurement(value=sum(ci95) / 2, ci95=ci95)}
    sentence = progress_sentence("@a", 40, figures, make_game("holdem").unit, is_zero_sum=is_zero_sum)
    assert words in sentence if words else sentence is None


def test_agents_without_their_runs_keep_their_pages_and_curves(page, released, workspace):
    specs = ["@tiny", "@zero", "@kuhn"]
    before = [training_charts(workspace, [spec]) for spec in specs]
    shutil.rmtree(workspace.results)
    shutil.rmtree(workspace.runs)
    assert set(page("Learning").selectbox[0].options) == {"@tiny", "@policy", "@zero", "@fig"}
    assert page("Outcomes").selectbox[0].options == ["@zero"]
    assert set(trained_names("solve")) == {"@kuhn", "@bluff"}
    for spec, charts in zip(specs, before, strict=True):
        after = training_charts(workspace, [spec])
        assert list(after) == list(charts)
        for name, chart in charts.items():
            pd.testing.assert_frame_equal(after[name].table, chart.table)


def test_a_continued_agent_keeps_the_curve_of_its_deleted_run(store, workspace):
    first = store("solve", game="kuhn_poker", iterations=3, name="gto")
    store("solve", game="kuhn_poker", iterations=3, name="gto", **{"continue": True})
    whole = training_charts(workspace, ["@gto"])["convergence"].table
    delete_run(workspace, Run.find(workspace, first.run_id), with_agents=False)
    pd.testing.assert_frame_equal(training_charts(workspace, ["@gto"])["convergence"].table, whole)


def test_an_agent_that_is_copied_in_has_its_own_curve_as_its_checkpoints_arrive(learned, workspace):
    learned("old", [{"loss": 9}] * 3)
    learned("new", [{"loss": 1}, {"loss": 2}])
    shutil.rmtree(workspace.agents / "old")
    (workspace.agents / "old").mkdir()
    for step, losses in ((1, [1]), (2, [1, 2])):
        for path in (workspace.agents / "new").glob(f"00000{step}.*"):
            shutil.copy(path, workspace.agents / "old")
        table = drawn(training_charts, ("@old",))["training"].chart.table
        assert (set(table["line"]), list(table["value"])) == ({"@old"}, losses)


def test_comparing_two_runs_on_a_wide_and_a_narrow_screen(released, learned, browse, eventually):
    for name, epochs in (("short", 3), ("long", 20)):
        points = [{f"bot/{bot}": step for bot in "abcd"} for step in range(epochs)]
        learned(name, points, game="holdem")
    reader = browse("learning").pick("Compare with", "@short")
    chart = reader.tab.get_by_test_id("stVegaLiteChart").first
    expect(chart.locator(".mark-line path")).to_have_count(8)
    curves = reader.download("learning_curves")
    assert curves.groupby("line")["value"].max().to_dict() == {"'@long": 950, "'@short": 100}
    assert set(curves["unit"]) == {"bb/100"}
    best = reader.download("best_checkpoint")
    assert best[["value", "unit"]].values.tolist() == [[950, "bb/100"]] * 4
    expect(reader.tab.get_by_test_id("glide-cell-1-0")).to_have_text("950")

    def fits(width, plots_a_row):
        right, heights = chart.evaluate(LAYOUT)
        return right <= width and len(heights) == 4 and heights.count(heights[0]) == plots_a_row

    for width, plots_a_row in ((1280, 3), (390, 1)):
        reader.tab.set_viewport_size({"width": width, "height": 800})
        reader.reload()
        eventually(partial(fits, width, plots_a_row), seconds=60)

    reader.tab.set_viewport_size({"width": 1280, "height": 800})
    reader = browse("learning?agent=@tiny")
    style = reader.download("style")
    assert list(style.columns) == ["equity", "action", "moves", "share", "equity_percent", "share_percent"]
    assert list(style.groupby("equity")["share_percent"].sum()) == pytest.approx([100] * style["equity"].nunique())
    hall = reader.download("hall")
    stored = query("SELECT network, score FROM hall ORDER BY place")
    pd.testing.assert_frame_equal(hall[["network", "score"]], stored)
