"""The commands, as Python functions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel

from ..engine.files import user_path
from ..infra.crashes import crashes_reported
from ..infra.results import frame
from ..infra.workspace import Workspace
from .jobs.inputs import ResolvedInputs
from .jobs.job import Report
from .jobs.registry import make_job
from .jobs.runner import Watcher
from .jobs.spec_files import read_spec_file
from .launch import resume_run, run_chain, run_recorded, run_unrecorded


class Result:
    """A job's report. It has the keys of the command's JSON as attributes, with tables as data frames."""

    def __init__(self, report: Report) -> None:
        self._report = report

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in type(self._report).model_fields:
            raise AttributeError(name)
        value = getattr(self._report, name)
        kinds = get_args(type(self._report).model_fields[name].annotation)
        is_table = isinstance(value, list) and isinstance(kinds[0], type) and issubclass(kinds[0], BaseModel)
        return frame(value) if is_table else value

    def __dir__(self) -> list[str]:
        return [*type(self._report).model_fields, "to_dict"]

    def __repr__(self) -> str:
        return f"<Result of {self.kind} {self.game}, with {', '.join(type(self._report).model_fields)}>"

    def to_dict(self) -> dict[str, Any]:
        """Return what the command prints with `--json`."""
        return self._report.model_dump(mode="json")


@crashes_reported()
def _start(kind: str, record: bool = True, workspace: str | Path | None = None, **values: Any) -> Result:
    job = make_job(kind, values, ResolvedInputs(root=Path(workspace) if workspace else None))
    if not record:
        return Result(run_unrecorded(job, Watcher()))
    return Result(run_recorded(job, job.inputs.workspace, Watcher()))


def tournament(game: str, agents: Sequence[str], **options: Any) -> Result:
    """Rank agents. The options are the command's flags, `record` and `workspace`."""
    return _start("tournament", game=game, agents=agents, **options)


def evolve(game: str, method: str | None = None, **options: Any) -> Result:
    """Evolve networks. The options are the command's flags (with `continue_`), `record` and `workspace`."""
    return _start("evolve", game=game, method=method, **options)


def solve(game: str, **options: Any) -> Result:
    """Solve a small game or a post-flop spot. The options are as for `evolve`."""
    return _start("solve", game=game, **options)


def exploit(game: str, agent: str, **options: Any) -> Result:
    """Find out how much can be won from an agent. The options are as for `tournament`."""
    return _start("exploit", game=game, agent=agent, **options)


def sweep(game: str, agent: str, grid: Mapping[str, Sequence[Any]], **options: Any) -> Result:
    """Try an agent with each setting of a grid. The options are as for `tournament`."""
    return _start("sweep", game=game, agent=agent, grid=grid, **options)


def train(game: str, method: str, **options: Any) -> Result:
    """Train an agent with a learner. The options are as for `evolve`."""
    return _start("train", game=game, method=method, **options)


def tune(game: str, agent: str, space: Mapping[str, str | Sequence[Any]], **options: Any) -> Result:
    """Search for the best settings of a learner or an agent. The options are as for `tournament`."""
    return _start("tune", game=game, agent=agent, space=space, **options)


def league(game: str, agents: Sequence[str] = (), **options: Any) -> Result:
    """Play a league's next round. The options are as for `tournament`."""
    return _start("league", game=game, agents=agents, **options)


def gate(agent: str, **options: Any) -> Result:
    """Promote a saved agent's challenger if it beats the champion. The options are as for `tournament`, and `game`."""
    return _start("gate", agent=agent, **options)


def history(agent: str, **options: Any) -> Result:
    """Measure a saved agent's checkpoints against its panel. The options are as for `gate`."""
    return _start("history", agent=agent, **options)


@crashes_reported()
def run_file(path: str | Path, *, record: bool = True, workspace: str | Path | None = None, **options: Any) -> Result:
    """Run the jobs in a TOML spec file, and give the last one's result. Options replace the file's values."""
    chain, _ = read_spec_file(user_path(path), Path(workspace) if workspace else None)
    chain = chain.changed(options)
    reports = run_chain(chain, Watcher()) if record else [run_unrecorded(job, Watcher()) for job in chain]
    return Result(reports[-1])


@crashes_reported()
def resume(
    run_id: str, *, workers: int | None = None, cluster: str | None = None, workspace: str | Path | None = None
) -> Result:
    """Finish a run that was interrupted or failed."""
    return Result(resume_run(Workspace.open(workspace), run_id, Watcher(), workers, cluster))
