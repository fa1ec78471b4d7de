"""The notice of a firing: what it says, and who has yet to get it."""

from contextlib import suppress

from ...charts.wording import minute_text
from ...engine.errors import InputError
from ...infra.notifications import Notice, send
from ...infra.runs import Event, Run
from ...infra.schedules import Firing, ScheduleFolder
from ...infra.servers.links import dashboard_link, mlflow_link, prefect_link
from ...infra.workspace import Workspace
from ..jobs.history import HistoryReport
from ..jobs.stored_runs import stored_report


def _news(workspace: Workspace, firing: Firing) -> list[tuple[Event, str]]:
    """List each event of a firing, with its finding and a link."""
    news: list[tuple[Event, str]] = []
    for run in (Run(workspace.runs / run_id) for run_id in firing.run_ids):
        with suppress(InputError):  # it did not finish
            report = stored_report(run)
            if isinstance(report, HistoryReport):
                chart = dashboard_link(workspace, "history", agent=f"@{report.name}")
                lines = [report.finding(), chart, mlflow_link(workspace, run.stored())]
                news += [(event, "\n".join(filter(None, lines))) for event in report.events()]
    if firing.status == "failed" or firing.was_killed:
        lines = [f"It failed: {firing.error}" if firing.error else "Its process was killed."]
        if firing.run_ids:
            lines.append(f"To go on: sparring resume {firing.run_ids[-1]}")
        lines.append(prefect_link(workspace, firing.flow_run_id) or dashboard_link(workspace, "runs"))
        news.append(("failure", "\n".join(filter(None, lines))))
    return news


def _notice(workspace: Workspace, folder: ScheduleFolder, firing: Firing) -> Notice | None:
    """Write a firing's notice, or return None if nothing happened that the recipients asked to hear of."""
    wanted = folder.recipients().events
    news = [(event, text) for event, text in _news(workspace, firing) if event in wanted]
    if not news:
        return None
    events = dict.fromkeys(event for event, _ in news)
    texts = dict.fromkeys(text for _, text in news)
    when = f"The schedule {folder.name} fired at {minute_text(firing.started)}."
    return Notice(f"Sparring, {folder.name}: {' and '.join(events)}", "\n\n".join([*texts, when]))


def store_outcome(workspace: Workspace, folder: ScheduleFolder, firing: Firing) -> None:
    """Store how a firing ended, together with who is yet to hear of it."""
    addresses = folder.recipients().addresses
    if addresses and _notice(workspace, folder, firing):
        firing.undelivered = list(range(1, len(addresses) + 1))
    folder.note(firing)


def send_notice(workspace: Workspace, folder: ScheduleFolder, firing: Firing) -> list[str]:
    """Send a firing's notice to those who lack it, and say which of them it did not reach."""
    addresses = dict(enumerate(folder.recipients().addresses, start=1))
    notice = _notice(workspace, folder, firing)
    troubles = []
    for number in list(firing.undelivered):
        try:
            if notice and number in addresses:
                send(addresses[number], notice)
        except ConnectionError as error:
            troubles.append(f"The notice of {folder.name} did not reach its address {number}: {error}.")
        else:
            firing.undelivered.remove(number)
            folder.note(firing)
    return troubles
