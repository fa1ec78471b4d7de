"""What pages read. It is remembered until the workspace's results change, so that a redraw is quick."""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property, lru_cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import pandas as pd

from ..agents.registry import agents_for
from ..charts.spec_text import with_bare_file_names
from ..charts.style import Chart
from ..engine.errors import InputError
from ..engine.game import Game
from ..engine.games.registry import game_name
from ..flows.jobs.job import Report
from ..infra.checkpoints import Checkpoint, latest_checkpoints, list_stores
from ..infra.damage import DamagedFileError, warn_of
from ..infra.library import find_checkpoint, house_agent, house_agents
from ..infra.opponents import can_play
from ..infra.results import select
from ..infra.runs import Run, list_runs
from ..infra.stored_metrics import declared_rows
from ..infra.workspace import Workspace
from .wrapping import wrapping

_Function = TypeVar("_Function", bound=Callable[..., Any])
_Report = TypeVar("_Report", bound=Report)
_REMEMBERED_CALLS = 32
"""Each function keeps its results for this many sets of arguments."""


def _times_of(folders: Iterable[Path]) -> list[int]:
    return [folder.stat().st_mtime_ns for folder in folders if folder.exists()]


def _library_stamp() -> tuple[object, ...]:
    """Return a value that changes whenever a saved agent or a stored game's rules do."""
    workspace = Workspace.open()
    times = _times_of([workspace.agents, workspace.games])
    with suppress(FileNotFoundError), os.scandir(workspace.agents) as agents:
        times += [agent.stat().st_mtime_ns for agent in agents]  # checkpoints that are copied in bring no results
    return workspace.root, *times


def _workspace_stamp() -> tuple[object, ...]:
    """Return a value that also changes whenever a run or a result does."""
    workspace = Workspace.open()
    return *_library_stamp(), *_times_of([*workspace.results.glob("*"), workspace.runs])


def _until_changed(stamp: Callable[[], object], function: _Function) -> _Function:
    """Wrap a function so that it keeps its results for as long as `stamp` returns the same value."""

    @lru_cache(maxsize=_REMEMBERED_CALLS)
    def recall(_stamp: object, *arguments: Any) -> Any:
        return function(*arguments)

    @wraps(function)
    def remembering(*arguments: Any) -> Any:
        return recall(stamp(), *arguments)

    return cast(_Function, remembering)


def remembered(function: _Function) -> _Function:
    """Make a function keep its results until the workspace changes.

    Its arguments must be hashable and given by position, and callers must not change what they get.
    """
    return _until_changed(_workspace_stamp, function)


def _remembered_with_library(function: _Function) -> _Function:
    """Make a function keep its results until a saved agent or game changes, so that they outlast a game of Play."""
    return _until_changed(_library_stamp, function)


class Drawn:
    """A chart, made ready for the browser when it is first shown."""

    def __init__(self, name: str, chart: Chart) -> None:
        self.name = name
        self.chart = chart

    @cached_property
    def spec(self) -> dict[str, Any]:
        spec = self.chart.spec()
        if self.chart.plot_widths:
            spec = wrapping(spec, *self.chart.plot_widths)
        # Streamlit's theme would push a row's first label off its middle.
        return spec | {"config": spec.get("config", {}) | {"axisDiscrete": {"labelFlush": False}}}


@remembered
def drawn(build: Callable[..., dict[str, Chart]], *arguments: Any) -> dict[str, Drawn]:
    """Call `build` with the workspace and these arguments, and return its charts by name, ready to be shown."""
    return {name: Drawn(name, chart) for name, chart in build(Workspace.open(), *arguments).items()}


@remembered
def ask(sql: str, *parameters: Any) -> pd.DataFrame:
    """Return the rows of a query on the result tables."""
    return select(Workspace.open(), sql, parameters).to_pandas()


@remembered
def report_of(run_id: str, model: type[_Report]) -> _Report:
    """Read a completed run's report, which is of this model."""
    return Run.find(Workspace.open(), run_id).read_report(model)


def completed_runs(kind: str) -> dict[str, str]:
    """Name each completed run of this kind for a list to choose from, by its id, the latest first."""
    return {
        record.run_id: f"{with_bare_file_names(record.title)} ({record.run_id})"
        for record in list_runs(Workspace.open())
        if record.kind == kind and record.status == "completed"
    }


@_remembered_with_library
def loadable(identity: str) -> Game | None:
    """Make a stored game. Return None if its package is gone or its copy is damaged, so that a page can go on."""
    try:
        return Workspace.open().game(identity)
    except DamagedFileError as error:
        warn_of(error)
        return None
    except InputError:
        return None


@remembered
def _saved_agents() -> dict[str, Checkpoint]:
    """Return each saved agent's last checkpoint by its name, the latest run's first."""
    runs = ask("SELECT run_id, started FROM runs")
    times = dict(zip(runs["run_id"], runs["started"], strict=True))
    saved = {}
    for store in list_stores(Workspace.open()):
        if latest := store.latest():
            saved[store.name] = latest
            times.setdefault(latest.run_id, store.time_of(latest))  # its run was deleted, or was made elsewhere
    latest_first = sorted(saved, key=lambda name: -times[saved[name].run_id].timestamp())
    return {name: saved[name] for name in latest_first}


@remembered
def _names_with(panel: str) -> set[str]:
    """Find the agents that have a metric in this panel, at their last checkpoint or in the curves table."""
    rows = declared_rows(ask("SELECT DISTINCT name, metric, title, panel FROM curves"))
    names = set(rows.loc[rows["panel"] == panel, "name"])
    for name, latest in _saved_agents().items():
        if any(figure.panel == panel for figure in latest.figures.values()):
            names.add(name)
    return names


def trained_names(*kinds: str, panel: str | None = None) -> dict[str, str]:
    """Return the game of each saved agent whose learner belongs to one of these commands, the latest first.

    With `panel`, it has only the agents with a metric in that panel.
    """
    names = _saved_agents() if panel is None else _names_with(panel)
    return {
        f"@{name}": latest.game for name, latest in _saved_agents().items() if latest.command in kinds and name in names
    }


@remembered
def best_checkpoint(spec: str) -> tuple[Checkpoint, Game]:
    """Return the checkpoint that a saved agent's name means, and the game that it was trained on."""
    workspace = Workspace.open()
    best = find_checkpoint(workspace, spec)
    return best, workspace.game(best.game)


@_remembered_with_library
def games_of_saved_agents() -> dict[str, str]:
    """Return the game that each saved agent was trained on, by its `@name`. Those of the house come last."""
    return {f"@{latest.name}": latest.game for latest in latest_checkpoints(Workspace.open())} | house_agents()


@_remembered_with_library
def agent_choices(game: type[Game]) -> list[str]:
    """List a game's saved and built-in agents. A page never takes a path or a program."""
    saved = [spec for spec, trained_on in games_of_saved_agents().items() if game_name(trained_on) == game.name]
    return [*saved, *agents_for(game)]


@_remembered_with_library
def fitting_agents(game: Game) -> list[str]:
    """List the agents that can play the game with its settings, with the default first."""
    house = house_agent(game)
    return [house, *(spec for spec in agent_choices(type(game)) if spec != house and can_play(game, spec))]
