from datetime import UTC, datetime, timedelta

import psutil
import pytest

from sparring import flows
from sparring.infra import query
from sparring.infra.locks import lock
from sparring.infra.prefect_settings import talking_to
from sparring.infra.runs import Run
from sparring.infra.schedules import ScheduleFolder, Timing
from sparring.infra.servers.control import Server
from sparring.infra.servers.prefect_api import use_prefect
from sparring.infra.tracking import Tracker

JOB = 'kind = "tournament"\ngame = "unit_war"\nagents = ["carrot", "ilama"]\ndeals = 10\n'


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (JOB, "give either cron"),
        (JOB + '[schedule]\ncron = "61 * * * *"', "cannot use the cron line"),
        (JOB + '[schedule]\ncron = ""', "it needs five fields"),
        (JOB + '[schedule]\ncron = "0 0 31 2 *"', "cannot use the cron line"),
        (JOB + '[schedule]\ncron = "0 2 * * 5L"', "no last weekday"),
        (JOB + '[schedule]\ncron = "* * */2 * 6"', "Leave one of the two as a plain *"),
        (JOB + '[schedule]\ncron = "0 9-9 * * *"', "read the range 9-9 differently"),
        (JOB + '[schedule]\ninterval = "1h"\nnotify_on = "promoted"', "Did you mean promotion"),
        (JOB + '[schedule]\ninterval = "soon"', "15 minutes"),
        (JOB + '[schedule]\ninterval = "1h"\ntimezone = "Mars"', "unknown time zone"),
        (JOB.replace("ilama", "lama") + '[schedule]\ninterval = "1h"', "Did you mean ilama"),
        ('kind = "solve"\ngame = "kuhn_poker"\nname = "k"\n[schedule]\ninterval = "1h"', "add continue = true"),
    ],
)
def test_a_bad_schedule_is_refused(refused, tmp_path, text, words):
    (tmp_path / "job.toml").write_text(text)
    refused(["schedule", "add", tmp_path / "job.toml"], words)


def test_adding_listing_pausing_and_removing(sparring, repository):
    assert "is not running" in sparring("schedule", "add", repository / "examples" / "nightly.toml").out
    assert "--replace" in sparring("schedule", "add", repository / "examples" / "nightly.toml").err
    (row,) = sparring("schedule", "list", "--json").json["schedules"]
    assert (row["jobs"], row["next"][11:16]) == (["evolve", "gate", "tournament"], "02:00")
    assert [time[11:16] for time in row["next_times"]] == ["02:00"] * 3
    sparring("schedule", "pause", "Nightly")
    assert "paused" in sparring("schedule", "list").out
    sparring("schedule", "remove", "nightly")
    assert "unknown schedule" in sparring("schedule", "pause", "nightly").err


def test_a_chain_plays_the_new_champion_against_the_earlier_ones(served, repository, tmp_path):
    text = (repository / "examples" / "nightly.toml").read_text().replace("holdem(players=8)", "unit_war")
    (tmp_path / "n.toml").write_text(
        text.replace("minutes = 10", "epochs = 2\npopulation = 8").replace("equity", "carrot")
    )
    fields = [set(flows.run_file(tmp_path / "n.toml").standings["agent"]) for _ in range(2)]
    assert fields == [{"@nightly:2", "@nightly:1", "carrot"}, {"@nightly:4", "@nightly:2", "carrot"}]


@pytest.mark.slow
def test_schedules_fire_across_a_restart_and_down_leaves_nothing(
    workspace, migrated, spawn, sparring, tmp_path, bot, eventually, prefect, processes, webhook
):
    bot("class Bot:\n    def act(self, view, rng):\n        return view.legal_actions[0]")
    (tmp_path / "often.toml").write_text(JOB + 'seed = 1\n[schedule]\ninterval = "10 s"')
    (tmp_path / "broken.toml").write_text(JOB.replace("ilama", "bot.py") + '[schedule]\ncron = "0 0 1 1 *"')
    for name in ("often", "broken"):
        assert sparring("schedule", "add", tmp_path / f"{name}.toml", "--notify", webhook.address).status == 0
    (tmp_path / "bot.py").unlink()
    often, broken = ScheduleFolder(workspace, "often"), ScheduleFolder(workspace, "broken")
    released = often.read().model_copy(update={"name": "friday", "timing": Timing(cron="0 2 * * 5L")})
    ScheduleFolder(workspace, "friday").write(released)

    def completed():
        return [firing for firing in often.firings() if firing.status == "completed"]

    out, err = spawn("up").communicate(timeout=300)
    assert out.count("http://127.0.0.1:") == 3, err
    assert "the schedule friday is not running: it is paused" in err
    eventually(completed)
    deployments = {row["name"]: row for row in prefect(workspace, "POST", "/deployments/filter")}
    assert {name: row["paused"] for name, row in deployments.items()} == {
        "often": False,
        "broken": False,
        "friday": True,
    }

    assert sparring("schedule", "pause", "often").status == 0  # its firings would keep a core busy meanwhile
    prefect(workspace, "POST", f"/deployments/{deployments['broken']['id']}/create_flow_run", json={})
    (failed,) = eventually(lambda: [firing for firing in broken.firings() if firing.error and not firing.undelivered])
    record = Run.find(workspace, failed.run_ids[0]).read()
    assert (record.kind, record.status, "cannot read" in record.error) == ("tournament", "failed", True)
    assert Tracker(workspace)._client.get_run(record.mlflow_run_id).info.status == "FAILED"
    assert [(notice["title"], record.error in notice["message"]) for notice in webhook.notices] == [
        ("Sparring, broken: failure", True)
    ]
    bot("class Bot:\n    def act(self, view, rng):\n        return view.legal_actions[0]")
    assert flows.resume(record.run_id).seed == record.seed
    assert Run.find(workspace, record.run_id).read().title == "carrot, bot.py"

    assert sparring("schedule", "resume", "often").status == 0
    victims = [each for module in ("prefect_api", "scheduler", "mlflow_ui") for each in processes(workspace, module)]
    for victim in victims:
        victim.kill()
    assert len(victims) == 3
    psutil.wait_procs(victims, timeout=5)
    before = len(completed())
    eventually(lambda: len(completed()) > before + 1 and Server(workspace, "mlflow").address, seconds=300)

    assert "supervisor" in sparring("down").out
    eventually(lambda: not processes(workspace), seconds=20)
    runs = query("FROM runs WHERE kind = 'tournament' AND status = 'completed'")
    assert runs["seed"].nunique() == len(runs) >= 3


def test_a_stored_line_that_is_now_refused_is_paused_with_a_message(workspace, sparring, tmp_path):
    (tmp_path / "odd.toml").write_text(JOB + '[schedule]\ninterval = "1 hour"')
    sparring("schedule", "add", tmp_path / "odd.toml")
    folder = ScheduleFolder(workspace, "odd")
    folder.write(folder.read().model_copy(update={"timing": Timing(cron="* * */2 * 6")}))
    (row,) = sparring("schedule", "list", "--json").json["schedules"]
    assert (row["paused"], row["next"]) == (True, None)
    assert "crontab fires on days that match both" in sparring("schedule", "list").out
    assert sparring("schedule", "resume", "odd").status == 2


@pytest.fixture
def slept(served, tmp_path, sparring, monkeypatch):
    """An hourly schedule on a real server, whose clock can be moved on. No worker polls."""
    (tmp_path / "slept.toml").write_text(JOB + '[schedule]\ncron = "0 * * * *"')
    sparring("schedule", "add", tmp_path / "slept.toml")
    with use_prefect(served) as connection, talking_to(connection()):
        from prefect import get_client
        from prefect.client.schemas.filters import FlowRunFilter

        from sparring.flows.scheduling import missed
        from sparring.flows.scheduling.deployments import Deployments

        class Slept:
            folder = ScheduleFolder(served, "slept")

            def sync(self):
                return Deployments(served, client).sync_schedules()

            def miss(self, hours):
                """Make the runs that Prefect's scheduler would have planned for the last hours."""
                deployment = self.sync()["slept"]
                latest = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
                span = {"start_time": (latest - timedelta(hours=hours - 1)).isoformat(), "end_time": latest.isoformat()}
                client.request("POST", f"/deployments/{deployment.id}/schedule", json=span | {"min_runs": hours})

            def wake(self):
                """Run the guard, and give the states of the overdue runs. Those that are left to run come last."""
                deployed = self.sync()
                missed.skip_missed(served, client, deployed)
                own = FlowRunFilter(deployment_id={"any_": [deployed["slept"].id]})
                runs = client.read_flow_runs(flow_run_filter=own)
                runs = [run for run in runs if run.expected_start_time <= datetime.now(UTC)]
                self.runs = sorted(runs, key=lambda run: run.expected_start_time)
                return ["due" if run.state.is_scheduled() else run.state_name for run in self.runs]

            def change(self, **fields):
                self.folder.write(self.folder.read().model_copy(update=fields))

        with get_client(sync_client=True) as client:
            schedule = Slept()
            schedule.client = client
            schedule.change(added=datetime.now(UTC) - timedelta(days=1))
            yield schedule
            schedule.folder.remove()
            assert schedule.sync() == {}


def test_of_the_runs_missed_in_a_sleep_only_the_latest_is_left(slept):
    slept.miss(3)
    assert slept.wake() == ["Skipped", "Skipped", "due"]


def test_a_firing_that_falls_due_during_another_is_skipped(slept):
    slept.miss(2)
    with lock(slept.folder.process.file("alive")):
        assert slept.wake() == ["Skipped", "Skipped"]


def test_a_schedule_that_was_paused_while_all_was_down_does_not_fire(slept):
    slept.miss(2)
    slept.change(paused=True)
    assert slept.wake() == ["Skipped", "Skipped"]


def test_a_replaced_schedule_fires_only_if_its_own_time_was_missed(slept):
    slept.miss(1)
    slept.change(jobs=[{"kind": "solve", "game": "kuhn_poker"}])
    assert slept.wake() == ["Skipped", "due"]
    assert slept.runs[-1].parameters == {"schedule": "slept"}  # so it reads its jobs when it fires


def test_a_schedule_that_was_given_other_times_drops_the_old_ones(slept):
    slept.miss(1)
    slept.change(timing=Timing(cron="30 0 1 1 *"))
    assert slept.wake() == ["Skipped"]


def test_runs_whose_process_has_gone_are_settled_or_queued_again(slept, served, monkeypatch, webhook):
    from prefect.states import Crashed, Pending, Running

    from sparring.flows.scheduling import recovery
    from sparring.infra.notifications import Recipients
    from sparring.infra.schedules import Firing

    client, deployment = slept.client, slept.sync()["slept"].id
    slept.folder.set_recipients(Recipients(addresses=[webhook.address]))
    states = {"waiting": Pending(), "killed": Running(), "unheard": Running(), "stillborn": Crashed(message="Exit 1.")}
    ids = {name: client.create_flow_run_from_deployment(deployment, state=state).id for name, state in states.items()}
    slept.folder.note(Firing(flow_run_id=str(ids["killed"])))
    slept.folder.note(Firing(flow_run_id=str(ids["unheard"]), status="completed"))
    monkeypatch.setattr(recovery, "_GRACE_SECONDS", -1)
    guard = recovery.Recovery(served, client)

    def look():
        guard.settle_flow_runs({deployment: slept.folder.process}, {deployment: slept.folder})
        return [client.read_flow_run(each).state_name for each in ids.values()]

    with lock(slept.folder.process.file("alive")):
        assert look() == ["Pending", "Running", "Running", "Crashed"]
    for _ in range(2):
        guard.record_unstarted({deployment: slept.folder})
        guard.catch_up_on_notices()
    assert look()[1:] == ["Crashed", "Completed", "NeverStarted"]
    assert client.read_flow_run(ids["waiting"]).state.is_scheduled()
    told = sorted(notice["message"].splitlines()[0] for notice in webhook.notices)
    assert told == ["It failed: it did not start. Exit 1.", "Its process was killed."]


def test_a_schedule_that_prefect_refuses_stops_no_other(slept, served, sparring, monkeypatch):
    from sparring.flows.scheduling import deployments

    odd, fields = ScheduleFolder(served, "odd"), deployments._schedule_fields
    odd.write(slept.folder.read().model_copy(update={"name": "odd"}))
    broken = {"parameters": {"too_long": "x" * 10**6}}
    monkeypatch.setattr(
        deployments, "_schedule_fields", lambda each: fields(each) | (broken if each.name == "odd" else {})
    )
    try:
        assert list(slept.sync()) == ["slept"]
        assert "odd: it does not fire, since Prefect refused it" in sparring("schedule", "list").out
    finally:
        odd.remove()
