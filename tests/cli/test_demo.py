"""The demo's jobs, and the order in which it opens the dashboard and runs them."""

import os
from unittest import mock

import httpx
import pytest

from sparring.cli import demo
from sparring.dashboards.server import dashboard_server
from sparring.flows.jobs.registry import JOBS
from sparring.flows.jobs.spec_files import read_spec_file


def test_the_demo_covers_every_study():
    chain, _ = read_spec_file(demo.DEMO_FILE)
    chain.check()
    assert set(JOBS) - {job["kind"] for job in chain.jobs} == {"exploit", "history", "table"}
    assert any(".py" in job.get("method", "") for job in chain.jobs)
    assert any(job.get("fresh_deals") for job in chain.jobs)


@pytest.mark.slow
def test_the_dashboard_answers_before_the_first_job_starts(sparring, workspace, monkeypatch):
    def look_and_stop(seed):
        assert httpx.get(f"{dashboard_server(workspace).address}/_stcore/health").status_code == 200
        raise SystemExit(seed)

    monkeypatch.setattr(demo, "run_demo", look_and_stop)
    with mock.patch.dict(os.environ):  # the command puts settings there, for its servers
        ended = sparring("demo", "--seed", 7, "--no-browser")
    assert ended.status == 7
    assert ended.out.startswith("Dashboard: http://127.0.0.1:")
