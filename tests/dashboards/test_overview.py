"""What a returning user finds on the first page."""

import time
from datetime import UTC, datetime, timedelta

from sparring.dashboards.visits import PAUSE_SECONDS, cookie_name
from sparring.infra.runs import Run


def rewrite(workspace, report, **changes):
    run = Run.find(workspace, report.run_id)
    run.write(run.read().model_copy(update=changes))


def ago(**period):
    return datetime.now(UTC) - timedelta(**period)


def test_every_game_is_there(store, page):
    for ante in range(1, 9):
        store("tournament", game=f"unit_war(ante=0.{ante})", agents=["carrot", "daikon"], deals=10)
    assert sum("[Leaderboard]" in text.value for text in page("Overview").markdown) == 8


def test_the_night_is_summed_up_with_each_agents_trend(store, page, workspace, learned):
    old = store("solve", game="kuhn_poker", name="k", iterations=1)
    rewrite(workspace, old, started=ago(days=3))
    store("gate", agent="@k", seed=1)
    long = store("solve", game="kuhn_poker", name="k", iterations=300, continue_=True)
    rewrite(workspace, long, started=ago(days=2), ended=ago(hours=1))
    store("gate", agent="@k", seed=1)
    lost = store("tournament", game="unit_war", agents=["carrot", "daikon"], deals=10)
    rewrite(workspace, lost, status="failed", error="the disk is full")
    declared = {"loss": {"title": "Loss", "better": "lower"}}
    learned("q", [{"loss": 1.0}, {"loss": 4.0}], declared)

    app = page("Overview")
    assert app.markdown[0].value.replace("\\", "").replace("\u2060", "") == (
        "##### In the last 24 hours: 4 runs completed, 1 failed, 1 promotion."
    )
    assert "is promoted" in app.success[0].value
    assert "the disk is full" in app.error[0].value
    agents = app.dataframe[0].value.set_index("Agent")
    assert list(agents["Change"]) == ["a gain since checkpoint 1", "higher since checkpoint 1"]
    assert list(agents["Trend"]["@q"]) == [1, 4]
    assert "5 runs completed" in page("Overview", since="week").markdown[0].value


def test_news_outlasts_a_reload_and_is_old_on_the_next_visit(store, browse, workspace):
    for hours in (9, 3):
        report = store("tournament", game="unit_war", agents=["carrot", "daikon"], deals=10)
        rewrite(workspace, report, started=ago(hours=hours))
    reader = browse("")
    assert reader.finding == "In the last 24 hours: 2 runs completed."
    (cookie,) = [cookie for cookie in reader.tab.context.cookies() if cookie["name"] == cookie_name(workspace)]

    def come_back_after(seconds):
        address = reader.tab.url
        reader.tab.goto("about:blank")  # so that the page cannot write its own cookie over this one
        reader.tab.context.add_cookies([cookie | {"value": f"0-{int(time.time() - seconds)}"}])
        return reader.do(lambda: reader.tab.goto(address)).finding

    assert come_back_after(6 * 3600).endswith(": 1 run completed.")
    assert reader.reload().finding.endswith(": 1 run completed.")
    assert come_back_after(PAUSE_SECONDS + 60).endswith("no run has ended.")


def test_an_open_page_fills_as_runs_end(store, browse, eventually):
    reader = browse("")
    assert "with an error bar" in reader.finding
    store("tournament", game="unit_war", agents=["carrot", "daikon"], deals=10)
    eventually(lambda: reader.tab.get_by_text("1 run completed").count(), seconds=60)


def test_a_page_that_is_left_open_overnight_keeps_the_nights_news(store, page, workspace):
    report = store("tournament", game="unit_war", agents=["carrot", "daikon"], deals=10)
    rewrite(workspace, report, started=ago(hours=3))
    app = page("Overview")
    evening = int(time.time()) - 8 * 3600
    app.session_state["looks"] = (0, evening)
    app.session_state["is_unasked"] = True
    assert app.run().session_state["looks"] == (0, evening)
    assert app.run().markdown[0].value.replace("\\", "").replace("\u2060", "").endswith(": 1 run completed.")
    assert app.session_state["looks"][0] == evening
