"""What the workspace needs of file systems and libraries, held to how those really behave."""

import fcntl
import re
import sqlite3
from contextlib import closing

import pytest
import sqlalchemy

from sparring.infra import locks
from sparring.infra.databases import database_url
from sparring.infra.servers.control import Server
from sparring.infra.servers.prefect_api import _fetch_stray_database
from sparring.infra.workspace import Workspace


def test_locks_work_where_flock_is_a_lock_on_bytes(tmp_path, monkeypatch):
    """NFS turns flock into fcntl's locks, which need the file to be open for reading or writing to match."""
    monkeypatch.setattr(fcntl, "flock", fcntl.lockf)
    path = tmp_path / "lock"
    for take in (lambda: locks.lock(path, shared=True), lambda: locks.lock(path), lambda: locks.try_lock(path)):
        with take() as held:
            assert not held.closed
    assert not locks.is_held(path)


@pytest.mark.parametrize("name", ["plain", "a b", "what?x=1", "100%41", "é#@:"])
def test_a_database_is_made_where_its_path_says(tmp_path, name):
    (folder := tmp_path / "root" / name).mkdir(parents=True)
    with sqlalchemy.create_engine(database_url(folder / "a.db")).begin() as connection:
        connection.exec_driver_sql("CREATE TABLE t (x)")
    assert [path for path in (tmp_path / "root").rglob("*") if path.is_file()] == [folder / "a.db"]


@pytest.mark.parametrize(("table", "is_fetched"), [("flow_run", True), ("recipes", False)])
def test_a_prefect_database_that_was_left_outside_the_workspace_is_fetched(tmp_path, table, is_fetched):
    (workspace := Workspace(tmp_path / "why?not")).create()
    with closing(sqlite3.connect(tmp_path / "why")) as database, database:
        database.execute(f"CREATE TABLE {table} AS SELECT 7 AS id")
    _fetch_stray_database(workspace)
    assert ((workspace.prefect / "prefect.db").exists(), (tmp_path / "why").exists()) == (is_fetched, True)


@pytest.mark.slow
def test_a_server_that_has_only_just_been_launched_can_be_stopped(workspace):
    workspace.create()
    server = Server(workspace, "mlflow")
    process = server.launch("sparring.infra.servers.mlflow_ui")
    assert server.stop()
    assert process.wait(timeout=10) < 0


def test_every_dask_command_keeps_its_web_port_on_loopback(repository):
    texts = [(repository / name).read_text() for name in ("docs/scaling-out.md", "infra/deploy/compose.yaml")]
    commands = re.findall(r"dask (?:scheduler|worker) .*", "\n".join(texts))
    assert len(commands) == 4
    assert [command for command in commands if "--dashboard-address 127.0.0.1:0" not in command] == []
