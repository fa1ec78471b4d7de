"""The Outcomes page: baselines, matrices, and the positions that an agent gets wrong."""

import json
from collections import Counter

import pytest
from playwright.sync_api import expect

from sparring.agents.algorithms.alphazero.metrics import METRICS
from sparring.agents.games.upset_downset.outcome_prediction import predict_outcomes
from sparring.dashboards.figures import training_charts
from sparring.dashboards.mistakes import mistake_counts, mistakes_of
from sparring.engine import make_game, outcome
from sparring.infra import load_agent, query
from sparring.infra.library import find_checkpoint

GAME = make_game("upset_downset(nodes=5, green=0.3)")
METHOD = "alphazero(games=16, width=4, layers=1, simulations=2, test_positions=20)"


@pytest.fixture
def zero(store, workspace):
    store("train", game=GAME.spec, method=METHOD, steps=1, name="z", seed=1)
    return find_checkpoint(workspace, "@z")


def test_each_agent_has_its_own_baselines(learned, workspace):
    declared = {name: metric.model_dump() for name, metric in METRICS.items()}
    for name, untrained in (("a", 36), ("b", 0)):
        learned(name, [{"errors/16": 5, "untrained/16": untrained, "commonest": 40}] * 2, declared)
    table = training_charts(workspace, ["@a", "@b"])["outcome_accuracy"].table
    assert table.dropna(subset="level")[["line", "baseline", "level"]].values.tolist() == [
        ["@a", "untrained", 36],
        ["@a", "the commonest outcome", 40],
        ["@b", "untrained", 0],
        ["@b", "the commonest outcome", 40],
    ]
    assert set(table["unit"]) == {"errors per 100 positions"}


@pytest.mark.slow
def test_errors_by_size_are_those_of_each_smaller_games_own_test(store, workspace, page):
    store("train", game="upset_downset(nodes=10)", method=METHOD, steps=1, name="z", seed=1)
    table = training_charts(workspace, ["@z"])["errors_by_size"].table.set_index(["nodes", "simulations"])
    assert set(table.index) == {(nodes, simulations) for nodes in (6, 10) for simulations in (150, 16, 0)}
    assert (table["ci95_low"] < table["ci95_high"]).all()
    for nodes in (6, 10):
        game = make_game(f"upset_downset(nodes={nodes})")
        positions = [game.test_starts(index)["Up"].position for index in range(20)]
        predictions = predict_outcomes(game, load_agent(game, "@z(simulations=0)"), positions, seed=0)
        wrong = sum(outcome(position) != predicted for position, predicted in zip(positions, predictions, strict=True))
        assert table["errors"][nodes, 0] == 5 * wrong > 0
    assert "By the size of the position" in [header.value for header in page("Outcomes").header]


@pytest.mark.slow
def test_wrong_positions_agree_with_the_counts_whether_stored_or_found_again(zero, workspace, page):
    released = zero.model_copy(update={"rows": {"confusions": zero.rows["confusions"]}})
    for simulations, count in mistake_counts(zero).items():
        stored = mistakes_of(workspace, GAME, zero, simulations)
        assert len(stored) == count == zero.figures[f"errors/{simulations}"].value / 5
        assert mistakes_of(workspace, GAME, released, simulations) == stored
    assert stored
    for row in stored:
        assert outcome(GAME.test_starts(row["position"] - 1)["Up"].position) == row["truth"] != row["prediction"]
    assert list(query("SELECT position FROM mistakes WHERE simulations = 0")["position"]) == [
        row["position"] for row in stored
    ]

    for starter in ("Up", "Down"):
        moves = page("Outcomes", simulations="150", position="3", starter=starter).dataframe[-1].value
        proven = moves["The truth"].map({"wins": 1, "loses": -1})  # it is so small that the search proves every move
        assert list(moves["The agent's value"]) == list(proven)

    released.rows["confusions"][-1]["truth"] = "other"
    (workspace.agents / "z" / "000001.json").write_text(json.dumps(released.model_dump(mode="json")))
    (workspace.agents / "z" / "lock").unlink()  # so that the page sees the change
    assert "cannot be worked out again" in page("Outcomes", view="Wrong positions", simulations="0").info[0].value


@pytest.mark.slow
def test_a_reader_steps_through_the_wrong_positions_and_downloads_what_is_shown(zero, browse):
    reader = browse("outcomes")
    tab = reader.tab
    matrices = reader.download("confusions")
    assert set(zip(matrices["agent"], matrices["checkpoint"], strict=True)) == {("'@z", 1)}
    assert "for @z at checkpoint 1" in reader.text
    charts = tab.get_by_test_id("stVegaLiteChart")
    numbers = charts.nth(1).locator(".mark-text.role-mark text")
    expect(numbers).to_have_count(len(matrices))
    assert sorted(map(int, numbers.all_text_contents())) == sorted(matrices["positions"])
    rates = reader.download("outcome_accuracy").set_index("metric")["value"]
    assert f"misjudges {rates['errors/150']:.1f}" in reader.finding
    assert reader.download("training").set_index("metric")["value"]["promotions"] == 1
    for chart in charts.all():
        assert chart.locator("svg").bounding_box()["width"] <= chart.bounding_box()["width"]

    reader.do(tab.get_by_role("radio", name="Wrong positions").click)
    wrong = reader.do(tab.get_by_role("radio", name="no search").click).download("wrong_positions")
    assert f"no search: {len(wrong)} wrong" in reader.text
    assert rates["errors/0"] == 5 * len(wrong)
    cells = matrices.query("simulations == 0 and truth != prediction").set_index(["truth", "prediction"])
    assert Counter(zip(wrong["true_outcome"], wrong["predicted_outcome"], strict=True)) == dict(cells["positions"])

    first, second = (
        f'position {row.position} is "{row.true_outcome}", and @z predicts "{row.predicted_outcome}"'
        for row in wrong.head(2).itertuples()
    )
    assert first in reader.text
    assert second in reader.click("Next wrong one").text
    assert second in reader.reload().text
    expect(tab.get_by_label("A partial order")).to_be_visible()
    assert first in reader.back().text

    moves = reader.do(tab.get_by_role("radio", name="Down").click).download("moves")
    legal = GAME.test_starts(wrong["position"][0] - 1)["Down"].legal_actions()
    assert list(moves["down_takes"]) == list(legal)
    values = pytest.approx(list(moves["the_agent_s_value"]))
    reader.expect_column(1, "The agent's value", lambda cells: list(map(float, cells)) == values)
