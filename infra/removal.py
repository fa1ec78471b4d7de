"""Removing a run."""

import re
import shutil

from pydantic_core import from_json, to_json

from ..engine.errors import InputError
from ..engine.specs import plain_name
from .checkpoints import CheckpointStore, list_stores
from .leagues import LeagueFolder, league_names
from .runs import Run
from .schedules import schedule_folders
from .tracking import Tracker
from .workspace import Workspace


def _trainers(store: CheckpointStore) -> set[str | None]:
    """Find the runs that wrote a saved agent's first and last readable checkpoints."""
    first = next(store.described(range(1, store.steps + 1)), None)
    return {checkpoint.run_id for checkpoint in (first, store.latest()) if checkpoint}


def _use_of(workspace: Workspace, store: CheckpointStore, run: Run) -> str | None:
    """Say what needs a saved agent besides this run, or return None if nothing does."""
    if store.is_in_training:
        return "it is being trained"
    if others := _trainers(store) - {run.run_id}:
        return f"run {others.pop()} trained it too"
    users = {
        f"run {other.run_id}": other.inputs for other in Run.all(workspace) if other != run and other.inputs.exists()
    }
    users |= {f"the schedule {folder.name}": folder.file for folder in schedule_folders(workspace)}
    for user, path in users.items():
        try:
            text = to_json(from_json(path.read_bytes())).decode()
        except ValueError:
            return f"{user} may use it, but {path} is damaged"
        if store.name in map(plain_name, re.findall(r'(?:@|"name":")([\w.-]+)', text)):
            return f"{user} uses it"
    return None


def _check_is_no_current_round(workspace: Workspace, run: Run) -> None:
    for name in league_names(workspace):
        rounds = LeagueFolder(workspace, name).rounds()
        if rounds and rounds[-1].run_id == run.run_id:
            raise InputError(f"run {run.run_id} is the current round of the league {name}; play another round first")


def _delete_agent(workspace: Workspace, store: CheckpointStore, run: Run, with_agents: bool) -> str | None:
    """Delete an agent that this run trained, or else say why it is kept."""
    if use := _use_of(workspace, store, run):
        return use
    if not with_agents:
        return "agents stay without --with-agents"
    with store.claimed():
        shutil.rmtree(store.folder)
    return None


def delete_run(workspace: Workspace, run: Run, with_agents: bool) -> dict[str, str | None]:
    """Delete a run with its rows. For each agent that it trained, return why that was kept, or None if it went too."""
    with run.claimed():
        record = run.read()
        _check_is_no_current_round(workspace, run)
        if record.mlflow_run_id:
            Tracker(workspace).delete(record.mlflow_run_id)
        reasons_to_keep = {}
        for store in list_stores(workspace):
            if run.run_id in _trainers(store):
                reasons_to_keep[store.name] = _delete_agent(workspace, store, run, with_agents)
        # Seats go first, since leaderboards count a run by them, and the record last, so that this can be repeated.
        for path in sorted(workspace.results.glob(f"*/{run.run_id}-*"), key=lambda path: path.parent.name != "seats"):
            path.unlink()
        shutil.rmtree(run.folder)
    return reasons_to_keep
