"""What a job shows on its flow run's page in Prefect's UI. None of it is needed, so no failure here stops the job."""

import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import copy_context
from typing import Any

import httpx
from prefect import get_run_logger
from prefect.artifacts import create_markdown_artifact, create_progress_artifact, create_table_artifact
from prefect.client.schemas.actions import ArtifactUpdate
from prefect.context import FlowRunContext
from prefect.exceptions import PrefectException
from prefect.runtime import flow_run

from ..agents.table.address import Invitation
from ..engine.formatting import markdown_text
from ..infra.runs import RunRecord
from ..infra.servers.links import dashboard_link, mlflow_link
from ..infra.workspace import Workspace
from .jobs.job import Report
from .jobs.runner import Watcher

_POLL_SECONDS = 10.0
_MOST_ROWS = 500


class LoggingWatcher(Watcher):
    """A watcher that passes everything on to another one, and also writes stages and notes to Prefect's log."""

    def __init__(self, other: Watcher) -> None:
        self._other = other
        self.logger = get_run_logger()

    def stage(self, text: str) -> None:
        self.logger.info("%s", text)
        self._other.stage(text)

    def note(self, text: str) -> None:
        self.logger.warning("%s", text)
        self._other.note(text)

    def started(self, run_id: str) -> None:
        self._other.started(run_id)

    def progress(self, fraction: float) -> None:
        self._other.progress(fraction)

    def invite(self, invitations: Sequence[Invitation]) -> None:
        self._other.invite(invitations)


class FlowRunPage:
    """The page of the current flow run, with its name, its tags and its artifacts."""

    def __init__(self, workspace: Workspace, record: RunRecord) -> None:
        context = FlowRunContext.get()
        assert context and context.flow_run
        self._workspace = workspace
        self._record = record
        self._client: Any = context.client
        self._tags = context.flow_run.tags
        self.flow_run_id = context.flow_run.id
        self._progress_id: Any = None
        self.is_unreachable = False

    @contextmanager
    def _if_reachable(self) -> Iterator[None]:
        """Leave the block if Prefect cannot be reached. A flow that has closed its client raises RuntimeError."""
        try:
            yield
            self.is_unreachable = False
        except (httpx.HTTPError, PrefectException, RuntimeError):
            self.is_unreachable = True

    @contextmanager
    def followed(self, tags: Mapping[str, Any], on_cancel: Callable[[], None]) -> Iterator[None]:
        """Keep the progress up to date, and notice a cancellation that no worker is there to carry out."""
        ended = threading.Event()
        introduced = threading.Event()

        def follow() -> None:
            with self._if_reachable():
                self._introduce(tags)
            introduced.set()
            while not ended.wait(_POLL_SECONDS):
                with self._if_reachable():
                    self._show_progress()
                    if self._is_cancelled():
                        on_cancel()

        threading.Thread(target=copy_context().run, args=(follow,), daemon=True).start()
        try:
            yield
        finally:
            ended.set()
        introduced.wait(_POLL_SECONDS)

    def _introduce(self, tags: Mapping[str, Any]) -> None:
        """Give the flow run its name, its tags and its links."""
        # Not with Prefect's `tags` context: tasks would inherit them, and a tagged task must ask the server for a
        # slot. Untagged, the work goes on however busy or absent the server is.
        record = self._record
        own = [f"run:{record.run_id}", f"mlflow:{record.mlflow_run_id}"]
        users = [f"{key}={value}" for key, value in tags.items()]
        self._client.update_flow_run(self.flow_run_id, name=record.name, tags=[*self._tags, *own, *users])
        self._show_progress()
        links = {
            "MLflow": mlflow_link(self._workspace, record),
            "the dashboard": dashboard_link(self._workspace, "runs"),
        }
        lines = [f"- [This run in {place}]({link})" for place, link in links.items() if link]
        about = "The workspace's own pages answer while `sparring up` or `sparring dashboard` runs."
        create_markdown_artifact("\n".join(lines), f"{record.kind}-links", about)

    def _show_progress(self) -> None:
        percent = 100 * self._record.progress
        if self._progress_id is None:
            self._progress_id = create_progress_artifact(percent, f"{self._record.kind}-progress", "Progress")
        else:
            self._client.update_artifact(self._progress_id, ArtifactUpdate(data=percent))

    def _is_cancelled(self) -> bool:
        for each in filter(None, (self.flow_run_id, flow_run.parent_flow_run_id)):
            state = self._client.read_flow_run(each).state
            if state and (state.is_cancelling() or state.is_cancelled()):
                return True
        return False

    def show(self, report: Report) -> None:
        """Add a finished job's finding and its main table as artifacts."""
        if self.is_unreachable:  # each request to a server that has gone costs seconds
            return
        with self._if_reachable():
            self._show_progress()
            paragraphs = map(markdown_text, [report.finding(), *report.notes])
            create_markdown_artifact("\n\n".join(paragraphs), f"{report.kind}-finding", "The finding")
            if rows := report.table()[:_MOST_ROWS]:
                about = f"Returns are in {markdown_text(report.shown_unit)}, with 95% intervals."
                cells = [{header: markdown_text(cell) for header, cell in row.items()} for row in rows]
                create_table_artifact(cells, f"{report.kind}-{report.table_name}", about)
