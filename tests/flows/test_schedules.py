from datetime import UTC, datetime, timedelta

import psutil
import pytest

from sparring import flows
from sparring.flows.jobs.registry import JOBS
from sparring.infra import query
from sparring.infra.schedules import ScheduleFolder
from sparring.infra.servers.control import Server

JOB = 'kind = "tournament"\ngame = "unit_war"\nagents = ["carrot", "ilama"]\ndeals = 10\n'


def processes_of(workspace):
    return [p for p in psutil.process_iter(["cwd", "cmdline"]) if p.info["cwd"] == str(workspace.servers)]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (JOB, "give either cron"),
        (JOB + '[schedule]\ncron = "61 * * * *"', "cannot use the cron line"),
        (JOB + '[schedule]\ncron = "0 0 31 2 *"', "cannot use the cron line"),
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
    assert (row["jobs"], row["next"][11:16]) == (["evolve", "tournament"], "02:00")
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
    workspace, spawn, sparring, tmp_path, bot, eventually, prefect
):
    bot("class Bot:\n    def act(self, view, rng):\n        return view.legal_actions[0]")
    (tmp_path / "often.toml").write_text(JOB + 'seed = 1\n[schedule]\ninterval = "10 s"')
    (tmp_path / "broken.toml").write_text(JOB.replace("ilama", "bot.py") + '[schedule]\ncron = "0 0 1 1 *"')
    for name in ("often", "broken"):
        assert sparring("schedule", "add", tmp_path / f"{name}.toml").status == 0
    (tmp_path / "bot.py").unlink()
    often, broken = ScheduleFolder(workspace, "often"), ScheduleFolder(workspace, "broken")

    def completed():
        return [firing for firing in often.firings() if firing.status == "completed"]

    out, err = spawn("up").communicate(timeout=300)
    assert out.count("http://127.0.0.1:") == 3, err
    eventually(completed)
    deployments = {row["name"]: row["id"] for row in prefect(workspace, "POST", "/deployments/filter")}
    assert set(deployments) == {"often", "broken", *JOBS}

    def start(name, **body):
        return prefect(workspace, "POST", f"/deployments/{deployments[name]}/create_flow_run", json=body)["id"]

    start("broken")
    edited = start("solve", parameters={"game": "kuhn_poker", "iterations": 3, "name": "from_ui"})
    eventually(lambda: prefect(workspace, "GET", f"/flow_runs/{edited}")["state_type"] == "COMPLETED")
    assert query("FROM curves WHERE name = 'from_ui'")["step"].max() == 3
    assert "cannot read" in eventually(lambda: [firing.error for firing in broken.firings() if firing.error])[0]

    victims = [
        p
        for p in processes_of(workspace)
        if any(m.endswith(("prefect_api", "scheduler", "mlflow_ui")) for m in p.info["cmdline"] or ())
    ]
    for victim in victims:
        victim.kill()
    assert len(victims) == 3
    psutil.wait_procs(victims, timeout=5)
    before = len(completed())
    eventually(lambda: len(completed()) > before + 1 and Server(workspace, "mlflow").address, seconds=300)

    assert "supervisor" in sparring("down").out
    eventually(lambda: not processes_of(workspace), seconds=20)
    runs = query("FROM runs WHERE kind = 'tournament' AND status = 'completed'")
    assert runs["seed"].nunique() == len(runs) >= 3


def test_runs_missed_in_a_sleep_do_not_pile_up_or_overlap(served, tmp_path, sparring, monkeypatch):
    from sparring.flows.prefect_setup import import_prefect, talking_to
    from sparring.flows.scheduling import scheduler
    from sparring.infra.locks import lock
    from sparring.infra.servers.prefect_api import use_prefect

    (tmp_path / "slept.toml").write_text(JOB + '[schedule]\ninterval = "1 hour"')
    sparring("schedule", "add", tmp_path / "slept.toml")
    folder, started = ScheduleFolder(served, "slept"), []
    monkeypatch.setattr(scheduler, "start_flow_run", lambda process, run, name: started.append(str(run)))
    import_prefect(served)
    from prefect import get_client
    from prefect.client.schemas.filters import FlowRunFilter

    from sparring.flows.scheduling.deployments import Deployments

    with use_prefect(served) as connection, talking_to(connection()), get_client(sync_client=True) as client:
        deployed = Deployments(served).sync(client)
        (number,) = [number for number, deployment in deployed.items() if deployment.name == "slept"]

        def states_after(hours):
            """Have Prefect make the runs of these coming hours, and move the clock past them."""
            end = datetime.now(UTC) + timedelta(hours=hours, minutes=1)
            client.request(
                "POST", f"/deployments/{number}/schedule", json={"end_time": end.isoformat(), "min_runs": hours}
            )
            monkeypatch.setattr(scheduler, "datetime", type("Clock", (), {"now": staticmethod(lambda zone: end)}))
            scheduler.Dispatcher(served).dispatch(client, deployed)
            own = FlowRunFilter(deployment_id={"any_": [number]})
            runs = [run for run in client.read_flow_runs(flow_run_filter=own) if run.expected_start_time < end]
            return [run.state_name for run in sorted(runs, key=lambda run: run.expected_start_time)]

        assert states_after(3) == ["Skipped", "Skipped", "Pending"]
        with lock(folder.process.file("alive")):
            assert states_after(4) == ["Skipped", "Skipped", "Pending", "Skipped"]
        assert states_after(5)[2:] == ["Crashed", "Skipped", "Pending"]
    assert len(started) == 2
    folder.remove()
