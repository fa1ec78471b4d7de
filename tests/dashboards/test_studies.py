"""The pages of solves, policies, sweeps and searches."""

import re


def test_the_solves_page_walks_the_tree_and_shows_every_view(page, store):
    store("solve", game="two_card_poker", iterations=20, name="study", grid={"ante": [1, 2]})
    app = page("Solves")
    assert "Player 1** at *start*" in app.markdown[1].value
    app.pills[0].set_value("check").run()
    app.pills[1].set_value("bet 2").run()
    assert "Player 1** at *check, bet 2*: fold" in app.markdown[1].value
    for view in ("Lines", "Convergence", "Study"):
        app.segmented_control[0].set_value(view).run()
        assert (len(app.exception), len(app.get("vega_lite_chart"))) == (0, 1)


def test_the_sweep_and_search_pages(page, store):
    store(
        "sweep", game="schafkopf", agent="mcts(samples=1)", grid={"playouts": [2, 20], "c": [1, 100]}, deals=100, seed=1
    )
    app = page("Sweeps")
    assert "The best is playouts\\=20" in app.markdown[0].value
    assert len(app.get("vega_lite_chart")) == 3
    app = page("Search")
    deep, wide = map(int, re.search(r"looks (\d+) moves.*, and (\d+) with", app.markdown[0].value).groups())
    assert deep > wide
    app.selectbox(key="before_move").select("32").run()
    assert not app.exception


def test_the_policies_page_draws_saved_and_built_in_agents(page, store):
    store("train", game="unit_war", method="fig(cycles=2, test_deals=10)", steps=1, name="f")
    app = page("Policies")
    assert app.selectbox[0].options[:3] == ["@f", "@house_unit_war", "random"]
    before = app.get("vega_lite_chart")[0].proto.datasets[0].data.data
    app.slider[0].set_value(0.9).run()
    assert len(app.get("vega_lite_chart")) == 2
    assert app.get("vega_lite_chart")[0].proto.datasets[0].data.data != before
