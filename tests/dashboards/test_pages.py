"""The pages without a browser, and the command that serves them."""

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


@pytest.mark.parametrize("title", sorted(set(PAGES) - {"Policies", "Play", "Start"}))
def test_an_empty_workspace_says_what_to_run(page, title):
    assert page(title).code[0].value.startswith("sparring ")


def test_the_leaderboard_has_a_table_for_each_game(page, store):
    store("tournament", game="schafkopf", agents=["rules", "random"], deals=300, seed=1)
    store("tournament", game="unit_war", agents=["broccoli", "**c**=carrot", "eggplant"], deals=100_000, seed=1)
    assert "2 runs completed" in AppTest.from_file(str(ENTRY_SCRIPT), default_timeout=60).run().markdown[0].value
    app = page("Leaderboard")
    assert list(app.dataframe[0].value["Agent"]) == ["**c**", "eggplant", "broccoli"]
    assert r"broccoli beats \*\*c\*\* beats eggplant" in app.info[0].value
    app.selectbox[0].select("schafkopf").run()
    assert list(app.dataframe[0].value["Agent"]) == ["rules", "random"]
    assert "cents a game" in app.markdown[0].value
    assert "3 of the 3 that have met" in page("Head-to-head").markdown[0].value


def test_the_history_page_shows_an_agents_nights_and_its_gates(page, store):
    store("solve", game="kuhn_poker", name="k", iterations=1)
    assert page("History").code[0].value == "sparring history @k"
    store("gate", agent="@k", seed=1)
    store("solve", game="kuhn_poker", name="k", iterations=300, continue_=True)
    assert "is not measured yet" in page("History").info[0].value
    store("gate", agent="@k", seed=1)
    app = page("History", agent="@k")
    assert "a gain since checkpoint 1" in app.markdown[0].value
    assert list(app.dataframe[0].value["Note"]) == ["became champion"] * 2
    promotion, first = app.table[0].value["Finding"]
    assert ("is promoted" in promotion, "first champion" in first) == (True, True)


def test_the_runs_page_tells_a_live_run_from_a_dead_one(page, store, workspace):
    store("tournament", game="unit_war", agents=["carrot", "ilama"], deals=10)
    (run,) = Run.all(workspace)
    run.write(run.read().model_copy(update={"status": "running", "progress": 0.4}))
    with run.claimed():
        assert page("Runs").dataframe[0].value["Status"].tolist() == ["running at 40%"]
    assert f"sparring resume {run.run_id}" in page("Runs").warning[0].value


@pytest.mark.slow
def test_the_command_serves_both_and_leaves_nothing_behind(spawn, workspace, quick_starts, eventually):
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


def test_a_fault_leads_to_its_game_and_a_league_keeps_its_rounds(page, store, bot):
    crasher = bot("class Bot:\n    def act(self, view, rng):\n        return 1 / 0")
    for _ in range(2):
        run = store("league", game="unit_war", agents=[f"[x](y)={crasher}", "carrot", "ilama"], deals=20)
    assert list(page("Leagues", round="1").table[0].value["Status"]) == ["disqualified"]
    link = page("Watch", run=run.run_id).dataframe[-1].value["Game"][0]
    app = page("Watch", **dict(parse_qsl(urlsplit(link).query)))
    assert app.error[0].value.startswith(r"Here \[x\]\(y\) has a fault")
    assert "return 1 / 0" in app.code[0].value


def test_a_failed_schedule_is_plain_to_see(page, sparring, repository, workspace):
    sparring("schedule", "add", repository / "examples" / "nightly.toml")
    ScheduleFolder(workspace, "nightly").note(Firing(status="failed", error="no such bot"))
    assert ["no such bot" in page(title).error[0].value for title in ("Overview", "Runs")] == [True, True]


def test_a_url_cannot_name_a_file(page, bot, tmp_path):
    spec = bot("open(TMP_PATH + '/ran', 'w')")
    for title in ("Play", "Policies", "Start"):
        page(title, game=spec, opponent=spec, agent=spec, hints_from=spec, **{"and": spec})
    assert not (tmp_path / "ran").exists()


def test_the_form_builds_the_spec_that_it_starts(page, monkeypatch):
    started = []
    monkeypatch.setattr("sparring.dashboards.start_page.queue_job", lambda _, values: started.append(values) or 0)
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
    assert any("beat" in text.value for text in app.markdown)
    assert f"sparring resume {lost.run_id}" in app.warning[-1].value
