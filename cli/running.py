"""Running a job from the terminal: the progress bar, and what is said when it ends."""

import logging
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any, TypeVar

import typer
from rich.progress import BarColumn, Progress, SpinnerColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn

from ..agents.table.address import Invitation
from ..engine.errors import InputError
from ..flows.jobs.job import Report
from ..flows.jobs.registry import AnyJob
from ..flows.jobs.runner import Watcher
from ..flows.jobs.spec_files import Chain
from ..flows.launch import run_chain, run_recorded, run_unrecorded
from ..infra.workspace import Workspace
from .interrupts import INTERRUPTED_STATUS, say_last_words, when_interrupted_say
from .reports import print_report
from .table_reports import print_invitations
from .terminal import console, print_json, printable, say

_Done = TypeVar("_Done")


class TerminalWatcher(Watcher):
    """A progress bar with the time left. Where stderr is no terminal, it prints a line for each stage instead."""

    def __init__(self, quiet: bool, as_json: bool = False) -> None:
        self._quiet = quiet
        self._as_json = as_json
        self._stdout = sys.stdout
        self.run_id: str | None = None
        self._console = console(stderr=True)
        self.bar = Progress(
            SpinnerColumn(),
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            TaskProgressColumn(),
            TimeRemainingColumn(compact=True),
            TextColumn("{task.fields[left]}"),
            console=self._console,
            transient=True,
            disable=not self._console.is_terminal,
        )
        self._stage: str | None = "Starting"
        """This is None while the bar shows progress, and not a stage."""
        self._task = self.bar.add_task(self._stage, total=None, left="")

    def stage(self, text: str) -> None:
        if text != self._stage:
            self._show(text, total=None, left="")
            self._stage = text
            if self.bar.disable and not self._quiet:
                say(text, stderr=True)

    def note(self, text: str) -> None:
        self._console.print(printable(text), soft_wrap=True)

    def started(self, run_id: str) -> None:
        self.run_id = run_id
        when_interrupted_say(f"Interrupted. To finish: sparring resume {run_id}")
        if not self._quiet:
            self._console.print(f"Run {run_id}", style="dim")

    def progress(self, fraction: float) -> None:
        if self._stage is not None:
            self._show("Working", total=1.0, left="left")
            self._stage = None
        self.bar.update(self._task, completed=fraction)

    def invite(self, invitations: Sequence[Invitation]) -> None:
        with _paused(self.bar), redirect_stdout(self._stdout):
            print_invitations(invitations, self._as_json)

    def _show(self, text: str, total: float | None, left: str) -> None:
        """Replace the bar, so that its estimate of the time left starts afresh."""
        self.bar.remove_task(self._task)
        self._task = self.bar.add_task(text, total=total, left=left)


@contextmanager
def _paused(bar: Progress) -> Iterator[None]:
    """Take the bar off the screen while something else is printed."""
    if bar.disable:
        yield
        return
    bar.stop()
    yield
    bar.start()


def watched(work: Callable[[Watcher], _Done], quiet: bool = False, as_json: bool = False) -> _Done:
    """Do the work under a progress bar. Whatever users' code prints goes to stderr."""
    watcher = TerminalWatcher(quiet=quiet, as_json=as_json)
    logging.raiseExceptions = False  # else Prefect complains of every log line that a stopped server misses
    when_interrupted_say("Interrupted.")
    try:
        with redirect_stdout(sys.stderr), watcher.bar:
            return work(watcher)
    except KeyboardInterrupt:
        say_last_words()
        raise typer.Exit(INTERRUPTED_STATUS) from None
    except Exception as error:
        if isinstance(error, InputError) or watcher.run_id is None:
            raise
        say(f"Error: the run failed with {type(error).__name__}: {error}", stderr=True)
        say(f"Its traceback is in {Workspace.open().runs / watcher.run_id}.", stderr=True)
        say(f"To go on from where it stopped: sparring resume {watcher.run_id}", stderr=True)
        raise typer.Exit(1) from None


def json_of(reports: Sequence[Report]) -> dict[str, Any]:
    """Return what `--json` prints: one job's report, or a chain's under `jobs`."""
    return reports[0].model_dump() if len(reports) == 1 else {"jobs": reports}


def print_reports(reports: Sequence[Report]) -> None:
    for report in reports:
        if report is not reports[0]:
            say()
        print_report(report)


def run_and_print(work: Callable[[Watcher], list[Report]], as_json: bool) -> None:
    """Do the work under a progress bar, and print its reports."""
    reports = watched(work, as_json=as_json)
    if as_json:
        print_json(json_of(reports))
    else:
        print_reports(reports)


def run_jobs(build: Callable[[], Iterable[AnyJob]], no_record: bool, as_json: bool) -> None:
    """Build jobs, run them and print their reports. Building may take a while, so it is under the bar too."""

    def run(watcher: Watcher) -> list[Report]:
        jobs = build()
        if no_record:
            return [run_unrecorded(job, watcher) for job in jobs]
        if isinstance(jobs, Chain):
            return run_chain(jobs, watcher)
        return [run_recorded(job, Workspace.open(), watcher) for job in jobs]

    run_and_print(run, as_json)
