"""The pages of solves, policies, sweeps and searches."""

import json
import re
import shutil
import textwrap
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
from playwright.sync_api import expect

from sparring.dashboards.figures import charts_of
from sparring.infra.runs import Run

SHARED_POT = """
    class Game:
        seats = 2
        zero_sum = False
        def start(self): return ()
        def to_move(self, state): return len(state) if len(state) < 2 else None
        def legal_actions(self, state): return [0, 1, 2]
        def chances(self, state): return []
        def apply(self, state, action): return (*state, action)
        def observe(self, state, seat): return state[seat:]
        def returns(self, state): return [sum(state)] * 2
"""
LABEL_BOXES = """chart => [...chart.querySelectorAll(".mark-text.role-mark text")]
    .map((label) => label.getBoundingClientRect().toJSON())"""


def text_of(element):
    return element.value.replace("\\", "").replace("\u2060", "")


def finding(app):
    return text_of(app.markdown[0]).removeprefix("##### ")


def charts_on(app):
    return app.get("vega_lite_chart")


def drawn_rows(chart):
    return pa.ipc.open_stream(chart.proto.datasets[0].data.data).read_pandas()


def tooltip_at(reader, mark):
    mark.hover(force=True)
    tooltip = reader.tab.locator("#vg-tooltip-element.visible")
    expect(tooltip).to_be_visible()
    return dict(row.locator("td").all_text_contents() for row in tooltip.locator("tr").all())


def overlap(first, second):
    across = min(first["right"], second["right"]) - max(first["left"], second["left"])
    down = min(first["bottom"], second["bottom"]) - max(first["top"], second["top"])
    return across > 0 and down > 0


def test_the_solves_page_shows_every_view_of_a_study_that_has_lost_an_agent(page, store, workspace):
    report = store("solve", game="two_card_poker", iterations=20, name="study", grid={"ante": [1, 2]})
    tables = {name: chart.table for name, chart in charts_of(workspace, [report.run_id]).items() if "study" in name}
    figures = report.settings[1].figures
    assert tables["study"]["value"][1] == figures["value"].value
    assert tables["study"]["true_value_high"][1] == figures["value"].value + 2 * figures["exploitability"].value
    assert tables["study_bets"]["bet_frequency_percent"][1] == 100 * figures["bet_frequency"].value

    shutil.rmtree(workspace.agents / "study_2")
    app = page("Solves", line="check, bet")
    assert "Player 1** at *check, bet 2*: fold" in text_of(app.markdown[1])
    for view, count in {"Lines": 1, "Convergence": 1, "Study": 2}.items():
        app.segmented_control[0].set_value(view).run()
        assert (len(app.exception), len(app.error), len(charts_on(app))) == (0, 0, count)
    for chart, table in zip(charts_on(app), tables.values(), strict=True):
        shown = drawn_rows(chart)
        pd.testing.assert_frame_equal(shown, table[shown.columns], check_dtype=False)


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("check, bet 7", 'At "check" the choices are: check, bet 1.'),
        ("bet 1, call", 'The hand is over after "bet 1, call".'),
        ("**", 'At "start" the choices are'),
    ],
)
def test_an_unknown_line_is_named_and_no_other_is_shown(page, store, line, reason):
    store("solve", game="kuhn_poker", iterations=1, name="kuhn")
    app = page("Solves", line=line)
    assert f'"{line}", which was not found. {reason}' in text_of(app.error[0])
    assert not charts_on(app)
    app.pills[0].set_value("check").run()
    assert "Player 2** at *check*" in text_of(app.markdown[1])


def test_the_headline_of_a_solve_claims_only_what_holds(page, store, tmp_path, sparring, workspace):
    locked = store("solve", game="kuhn_poker", lock=["bet: call=K; fold"], target=1e-4, name="locked")
    assert "played as given, the first player's value is +0.111" in finding(page("Solves", agent="@locked"))
    assert "played as given" in sparring("resume", locked.run_id).out

    store("solve", game="unit_war(ante=0.9)", iterations=1, name="grid")
    assert finding(page("Solves", agent="@grid")).startswith("In unit_war(ante=0.9) on a grid")

    rules = tmp_path / "shared_pot.py"
    rules.write_text(textwrap.dedent(SHARED_POT))
    shared = store("solve", game=f"{rules}:Game", iterations=50, name="shared", grid={"algorithm": ["dcfr", "cfr+"]})
    assert re.search(r"makes \+(4|3\.99\d) points a game when all play", finding(page("Solves", agent="@shared_1")))
    assert "true one" not in sparring("resume", shared.run_id).out
    assert "true_value_low" not in charts_of(workspace, [shared.run_id])["study"].table


def test_a_walk_through_a_solve_follows_clicks_back_and_reloads(store, browse):
    store("solve", game="leduc_poker", iterations=5, name="leduc")
    store("solve", game="kuhn_poker", target=1e-6, name="kuhn")
    reader = browse("solves")

    def move(step, name):
        steps = reader.tab.get_by_test_id("stButtonGroup").filter(has_text=re.compile("Player|Board"))
        return steps.nth(step).get_by_text(name, exact=True)

    reader.do(move(0, "check").dblclick)
    reader.do(move(1, "bet 1").click)
    assert reader.url["line"] == "check, bet 1"
    assert "Player 1 at check, bet 1" in reader.reload().text

    table = reader.download("decision").set_index(["hand", "action"])
    assert list(table) == ["frequency_percent", "reach_percent", "action_ev", "hand_ev", "unit"]
    assert list(table.loc["K", "action_ev"]) == pytest.approx([-1, 2])
    assert list(table.loc["J", "action_ev"]) == pytest.approx([-1, -2])
    assert list(table.loc["J", "hand_ev"]) == pytest.approx([-1, -1], abs=1e-4)
    jack = reader.tab.locator(".mark-rect.role-mark").last.locator("path").last
    assert jack.bounding_box()["width"] > 400
    tooltip = tooltip_at(reader, jack)
    assert (tooltip["fold"], tooltip["call"]) == ("100.0%, EV -1 chips a hand", "0.0%, EV -2 chips a hand")
    assert tooltip["gets here"] == f"{table['reach_percent']['J', 'fold']:.1f}%"

    assert "Player 2 at check:" in reader.back().text
    assert "Player 2 at check:" in reader.pick("Agent", "@leduc").text
    assert "Player 1 at check, check, board J:" in reader.do(move(1, "check").click).text
    assert "Player 1 at start:" in reader.pick("Agent", "@kuhn").text
    assert "Player 1 at check, check, board J:" in reader.back().text
    assert "Player 1 at start:" in reader.do(move(0, "to move").click).text

    reader.do(reader.tab.get_by_text("Lines", exact=True).click)
    table = reader.download("lines_of_player_1")
    figures = reader.tab.locator(".mark-text.role-mark text")
    expect(figures).to_have_count(len(table))
    shown = [float(figure.removesuffix("%")) for figure in figures.all_text_contents()]
    assert shown == pytest.approx(list(table["frequency_percent"]), abs=0.5)


def test_a_sweep_with_one_key_names_its_ties_and_lists_every_cell(page, store, workspace):
    report = store("sweep", game="unit_war", agent="daikon", grid={"bet": [0.5, 0.51, 0.52]}, deals=10, seed=1)
    best, second, third = sorted(report.cells, key=lambda cell: -cell.mean)
    names = [f"bet={cell.parameters['bet']}" for cell in (best, second, third)]
    app = page("Sweeps", across="bet")
    assert f"The best is {names[0]}, at" in finding(app)
    assert f"do not tell it from {names[1]} or {names[2]}." in finding(app)
    assert list(app.dataframe[0].value["Setting"]) == names

    path = Run.find(workspace, report.run_id).report
    released = {key: value for key, value in json.loads(path.read_text()).items() if key != "fair_contenders"}
    assert type(report).model_validate(released).finding() == report.finding()


def test_a_sweeps_and_a_searchs_downloads_say_what_their_screens_say(store, browse):
    other = store(
        "sweep", game="schafkopf", agent="mcts(samples=1)", grid={"playouts": [2, 3], "c": [1]}, deals=2, seed=1
    )
    report = store(
        "sweep", game="schafkopf", agent="mcts", grid={"playouts": [2, 40], "samples": [0, 1]}, deals=200, seed=1
    )
    reader = browse(f"sweeps?sweep={other.run_id}")
    reader.pick("Across", "playouts").pick("Sweep", report.run_id)
    assert reader.url == {"sweep": report.run_id, "across": "samples", "down": "playouts"}
    assert reader.finding == report.finding()
    assert "playouts=40, samples=0 (peeks)" in reader.finding
    assert "plays fair is playouts=40, samples=1, at" in reader.finding

    cells = reader.download("cells")
    reader.tab.get_by_test_id("stDataFrame").scroll_into_view_if_needed()
    rows = reader.tab.locator("[role=grid] tbody tr")
    expect(rows).to_have_count(len(cells))
    grid = [row.locator("td").all_text_contents() for row in rows.all()]
    assert [row[0] for row in grid] == list(cells["setting"])
    assert [float(row[1]) for row in grid] == pytest.approx(list(cells["mean"]))
    assert [row[-1] for row in grid] == list(cells["verdict"])
    labels = reader.tab.locator(".mark-text.role-mark text").all_text_contents()
    for name in ("samples_by_playouts", "by_samples", "strength_by_time"):
        table = reader.download(name)
        shown = [float(figure) for label in labels for figure in re.findall(r"-?[\d.]+", label)]
        figures = table[["mean"]].assign(margin=table["mean_ci95_high"] - table["mean"])
        assert shown == pytest.approx(list(figures.to_numpy().ravel()), abs=0.051)
        assert ["(peeks)" in label for label in labels] == list(table["peeks"]) == [True, False, True, False]
        assert set(table["unit"]) == {"cents a game"}

    reader.go_to("Search").pick("Before move", "5").pick("Run", other.run_id)
    assert reader.url["before_move"] == "1"
    deep, wide = map(int, re.search(r"up to (\d+) moves.*, and (\d+) with", reader.finding).groups())
    assert deep > wide
    for side, depth in enumerate((deep, wide)):
        table = reader.download(f"search_{side + 1}")
        with reader.tab.expect_download() as download:
            reader.tab.get_by_role("button", name="Download as DOT").nth(side).click()
        dot = Path(download.value.path()).read_text()
        nodes = re.findall(r'^  (\d+) \[label="(?:seat \d: )?(.+?)\\n(\d+) visits', dot, re.MULTILINE)
        assert nodes == [(str(row.id), row.move, str(row.visits)) for row in table.itertuples()]
        assert table["depth"].max() == depth
        played = table[table["depth"] == 1].sort_values(["visits", "mean"]).iloc[-1]
        assert f"it plays {played['move']}, on {played['visits'] / 1000:.0%} of the visits" in reader.text
        chart = reader.tab.get_by_test_id("stVegaLiteChart").nth(side)
        expect(chart.locator(".mark-symbol.role-mark path")).to_have_count(len(table) - 1)
        boxes = chart.evaluate(LABEL_BOXES)
        assert len(boxes) > 5
        assert not any(overlap(box, later) for place, box in enumerate(boxes) for later in boxes[place + 1 :])


def test_the_policies_headline_is_over_all_draws_and_the_graphs_name_theirs(page, workspace):
    for noise, action in (("0.5", "call"), ("0.1", "fold")):
        app = page("Policies", agent="random", noise=noise)
        assert finding(app) == "Facing a bet, random folds 33%, calls 33% and raises 33%."
        assert set(drawn_rows(charts_on(app)[1])["action"]) == {action}
        assert f"the noise input at {noise}." in text_of(app.caption[-1])

    app = page("Policies", agent="eggplant")
    leading, following = (chart.table for chart in charts_of(workspace, ["unit_war(ante=0.1)", "eggplant"]).values())
    lines = drawn_rows(charts_on(app)[0])
    assert list(lines["amount"]) == [*leading["bet"], *leading["call_limit"]]
    regions = drawn_rows(charts_on(app)[1])
    pd.testing.assert_frame_equal(regions, following.drop(columns=["noise", "unit"]), check_dtype=False)


def test_the_policies_page_says_when_an_agent_does_not_fit(page, store):
    store("train", game="unit_war(ante=0.25)", method="fig(cycles=2, test_deals=10)", steps=1, name="f")
    app = page("Policies")
    assert app.selectbox[0].options[:3] == ["@f", "@house_unit_war", "random"]
    assert text_of(app.warning[0]) == "@f was trained for an ante of 0.25, and is shown at 0.1."
    assert not app.number_input[0].set_value(0.25).run().warning
    app = page("Policies", agent="@house_kuhn_poker")
    assert "plays kuhn_poker, not Unit War" in text_of(app.error[0])
    assert not charts_on(app)
