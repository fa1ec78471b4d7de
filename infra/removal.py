"""Removing a run."""

import itertools
import re
import shutil

from pydantic_core import from_json, to_json

from ..engine.errors import InputError
from ..engine.specs import plain_name
from .leagues import LeagueFolder, league_names
from .library import CheckpointStore, list_stores
from .runs import Run
from .schedules import schedule_folders
from .tracking import Tracker
from .workspace import Workspace


def _trainers(store: CheckpointStore) -> set[str | None]:
    """Find the runs that wrote a saved agent's first and last readable checkpoints."""
    steps = range(1, store.steps + 1)
    return {end.run_id for order in (steps, steps[::-1]) for end in itertools.islice(store.described(order), 1)}


def _use_of(workspace: Workspace, store: CheckpointStore, run: Run) -> str | None:
    """Who else needs this saved agent, if anyone."""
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


def delete_run(workspace: Workspace, run: Run, with_agents: bool) -> dict[str, str | None]:
    """For each saved agent that it trained, why that was kept, or None if it went too."""
    with run.claimed():
        record, kept = run.read(), dict[str, str | None]()
        for name in league_names(workspace):
            if run.run_id in [played.run_id for played in LeagueFolder(workspace, name).rounds()[-1:]]:
                raise InputError(
                    f"run {run.run_id} is the current round of the league {name}; play another round first"
                )
        if record.mlflow_run_id:
            Tracker(workspace).delete(record.mlflow_run_id)
        for store in list_stores(workspace):
            if run.run_id in _trainers(store):
                kept[store.name] = _use_of(workspace, store, run) or (
                    None if with_agents else "agents stay without --with-agents"
                )
                if not kept[store.name]:
                    with store.claimed():
                        shutil.rmtree(store.folder)
        # Seats go first, since leaderboards count a run by them, and the record last, so that this can be repeated.
        for path in sorted(workspace.results.glob(f"*/{run.run_id}-*"), key=lambda path: path.parent.name != "seats"):
            path.unlink()
        shutil.rmtree(run.folder)
    return kept
