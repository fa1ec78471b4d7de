import re
import signal
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest
from streamlit.testing.v1 import AppTest

from sparring.dashboards.app import PAGES
from sparring.dashboards.server import ENTRY_SCRIPT, dashboard_server, use_dashboard
from sparring.infra.runs import Run
from sparring.infra.schedules import Firing, ScheduleFolder
from sparring.infra.servers.mlflow_ui import mlflow_server


def page(title, **url):
    app = AppTest.from_string(f"from sparring.dashboards.app import PAGES\nPAGES[{title!r}]()", default_timeout=60)
    app.query_params.update(url)
    assert not app.run().exception
    return app


@pytest.mark.parametrize("title", sorted(set(PAGES) - {"Policies", "Play", "Start"}))
def test_an_empty_workspace_says_what_to_run(title):
    assert page(title).code[0].value.startswith("sparring ")


def test_the_leaderboard_has_a_table_for_each_game(store):
    store("tournament", game="schafkopf", agents=["rules", "random"], deals=300, seed=1)
    store("tournament", game="unit_war", agents=["broccoli", "**c**=carrot", "eggplant"], deals=100_000, seed=1)
    assert (
        "So far 2 runs and 0 saved agents"
        in AppTest.from_file(str(ENTRY_SCRIPT), default_timeout=60).run().markdown[0].value
    )
    app = page("Leaderboard")
    assert list(app.dataframe[0].value["Agent"]) == ["**c**", "eggplant", "broccoli"]
    assert r"broccoli beats \*\*c\*\* beats eggplant" in app.info[0].value
    app.selectbox[0].select("schafkopf").run()
    assert list(app.dataframe[0].value["Agent"]) == ["rules", "random"]
    assert "cents a game" in app.markdown[0].value
    assert "3 of 3 pairs are decided" in page("Head-to-head").markdown[0].value


def test_the_history_page_shows_an_agents_nights_and_its_gates(store):
    store("solve", game="kuhn_poker", name="k", iterations=1)
    assert page("History").code[0].value == "sparring history @k"
    store("gate", agent="@k", seed=1)
    store("solve", game="kuhn_poker", name="k", iterations=300, continue_=True)
    assert "is not measured yet" in page("History").info[0].value
    store("gate", agent="@k", seed=1)
    app = page("History", agent="@k")
    assert "a gain since checkpoint 1" in app.markdown[0].value
    assert list(app.dataframe[0].value["Note"]) == ["became champion"] * 2
    promotion, first = app.dataframe[1].value["Finding"]
    assert ("is promoted" in promotion, "first champion" in first) == (True, True)


def test_the_runs_page_tells_a_live_run_from_a_dead_one(store, workspace):
    store("tournament", game="unit_war", agents=["carrot", "ilama"], deals=10)
    (run,) = Run.all(workspace)
    run.write(run.read().model_copy(update={"status": "running", "progress": 0.4}))
    with run.claimed():
        assert page("Runs").dataframe[0].value["Status"].tolist() == ["running at 40%"]
    assert f"sparring resume {run.run_id}" in page("Runs").warning[0].value


@pytest.mark.slow
def test_the_command_serves_both_and_leaves_nothing_behind(spawn, workspace, eventually):
    process = spawn("dashboard")
    addresses = [re.search(r"http://127\.0\.0\.1:\d+", process.stdout.readline())[0] for _ in range(2)]
    assert [httpx.get(address).status_code for address in addresses] == [200, 200]
    process.send_signal(signal.SIGKILL)
    eventually(lambda: not dashboard_server(workspace).is_alive and not mlflow_server(workspace).is_alive, seconds=30)
    for address in addresses:
        eventually(lambda address=address: refuses(address), seconds=30)


def refuses(address):
    try:
        httpx.get(address)
    except httpx.TransportError:
        return True
    return False


def test_the_learning_page_shows_curves_style_and_hall(store):
    store("evolve", game="unit_war", population=20, epochs=3, name="a", seeds=2)
    app = page("Learning")
    assert "At checkpoint 3" in app.markdown[0].value
    app.multiselect[0].select("@a_2").run()
    assert not app.exception
    assert len(app.get("vega_lite_chart")) == 2
    assert set(app.dataframe[1].value["Epoch"]) == {1, 2, 3}


def test_the_solves_page_walks_the_tree_and_shows_every_view(store):
    store("solve", game="two_card_poker", iterations=20, name="study", grid={"ante": [1, 2]})
    app = page("Solves")
    assert "Player 1** at *start*" in app.markdown[1].value
    app.pills[0].set_value("check").run()
    app.pills[1].set_value("bet 2").run()
    assert "Player 1** at *check, bet 2*: fold" in app.markdown[1].value
    for view in ("Lines", "Convergence", "Study"):
        app.segmented_control[0].set_value(view).run()
        assert (len(app.exception), len(app.get("vega_lite_chart"))) == (0, 1)


def test_the_sweep_and_search_pages(store):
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


@pytest.mark.slow
def test_the_outcomes_page_sets_the_agents_values_beside_the_truth(store):
    method = "alphazero(games=16, width=4, layers=1, simulations=2, test_positions=10, gate_starts=8)"
    store("train", game="upset_downset(nodes=4, green=1)", method=method, steps=2, name="z", seeds=2)
    app = page("Outcomes")
    app.multiselect[0].select("@z_2").run()
    assert (len(app.exception), len(app.get("vega_lite_chart"))) == (0, 3)
    moves = app.dataframe[0].value  # so small that the search proves every move
    assert list(moves["The agent's value"]) == list(moves["The truth"].map({"wins": "+1.00", "loses": "-1.00"}))


def test_the_policies_page_draws_saved_and_built_in_agents(store):
    store("train", game="unit_war", method="fig(cycles=2, test_deals=10)", steps=1, name="f")
    app = page("Policies")
    assert app.selectbox[0].options[:3] == ["@f", "@house_unit_war", "random"]
    before = app.get("vega_lite_chart")[0].proto.datasets[0].data.data
    app.slider[0].set_value(0.9).run()
    assert len(app.get("vega_lite_chart")) == 2
    assert app.get("vega_lite_chart")[0].proto.datasets[0].data.data != before


def test_a_fault_leads_to_its_game_and_a_league_keeps_its_rounds(store, bot):
    crasher = bot("class Bot:\n    def act(self, view, rng):\n        return 1 / 0")
    for _ in range(2):
        run = store("league", game="unit_war", agents=[f"[x](y)={crasher}", "carrot", "ilama"], deals=20)
    assert list(page("Leagues", round="1").dataframe[1].value["Status"]) == ["disqualified", "entered", "entered"]
    link = page("Watch", run=run.run_id).dataframe[1].value["Game"][0]
    app = page("Watch", **dict(parse_qsl(urlsplit(link).query)))
    assert app.error[0].value.startswith(r"Here \[x\]\(y\) has a fault")
    assert "return 1 / 0" in app.code[0].value


def test_a_failed_schedule_is_plain_to_see(sparring, repository, workspace):
    sparring("schedule", "add", repository / "examples" / "nightly.toml")
    ScheduleFolder(workspace, "nightly").note(Firing(status="failed", error="no such bot"))
    assert ["no such bot" in page(title).error[0].value for title in ("Overview", "Runs")] == [True, True]


def test_a_url_cannot_name_a_file(bot, tmp_path):
    spec = bot("open(TMP_PATH + '/ran', 'w')")
    for title in ("Play", "Policies", "Start"):
        page(title, game=spec, opponent=spec, agent=spec, hints_from=spec, **{"and": spec})
    assert not (tmp_path / "ran").exists()


def test_the_form_builds_the_spec_that_it_starts(monkeypatch):
    started = []
    monkeypatch.setattr("sparring.dashboards.start_page.queue_job", lambda _, values: started.append(values))
    app = page("Start", game="unit_war")
    app.number_input(key="unit_war.ante").set_value(0.1)
    app.number_input(key="daikon.bet").set_value(0.8)
    app.button[0].click().run()
    app.selectbox(key="job").select("training").run()
    app.selectbox(key="learner").select("grape").run().button[0].click().run()
    assert (started[0]["game"], started[0]["agents"][3]) == ("unit_war(ante=0.1)", "daikon(bet=0.8)")
    assert (started[1]["kind"], started[1]["method"]) == ("train", "grape")


@pytest.mark.slow
def test_the_dashboard_talks_only_to_pages_on_its_own_address(workspace):
    workspace.create()
    upgrade = {"Connection": "Upgrade", "Upgrade": "websocket", "Sec-WebSocket-Version": "13"}
    upgrade |= {"Sec-WebSocket-Key": "A" * 22 + "=="}

    def status(address, host):
        headers = upgrade | {"Host": host, "Origin": f"http://{host}"}
        with httpx.stream("GET", f"{address}/_stcore/stream", headers=headers, trust_env=False) as answer:
            return answer.status_code

    with use_dashboard(workspace, 0) as wait:
        assert [status(wait(), host) for host in ("127.0.0.1", "localhost", "rebound.test")] == [101, 101, 403]


def test_a_page_goes_on_without_a_damaged_file_and_names_it(store, workspace):
    lost, _ = (
        store("tournament", game="unit_war", agents=["carrot", other], deals=10) for other in ("ilama", "daikon")
    )
    (workspace.results / "buckets" / f"{lost.run_id}-all.parquet").write_bytes(b"PAR1 cut")
    with pytest.warns(UserWarning, match="is damaged"):
        app = AppTest.from_file(str(ENTRY_SCRIPT), default_timeout=60).run()
    assert not app.exception
    assert any("leads a field of 2" in text.value for text in app.markdown)
    assert f"sparring resume {lost.run_id}" in app.warning[-1].value
