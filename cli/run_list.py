"""`sparring runs`: listing the workspace's runs."""

from ..charts.spec_text import brief
from ..charts.wording import minute_text, status_text
from ..infra.runs import list_runs
from ..infra.servers.prefect_api import password_file, prefect_server
from ..infra.workspace import Workspace, spec_of
from .terminal import print_json, print_table, say


def show_runs(as_json: bool) -> None:
    """Print the runs, newest first, and how to finish the latest one that is unfinished."""
    workspace = Workspace.open()
    records = list_runs(workspace)
    if as_json:
        print_json({"runs": records})
        return
    if not records:
        say("No runs yet. Try: sparring tournament unit_war broccoli carrot eggplant")
        return
    rows = [
        [
            record.run_id,
            minute_text(record.started),
            status_text(record),
            f"{record.kind} {brief(spec_of(record.game))}: {record.title}",
        ]
        for record in records
    ]
    print_table(["Run", "Started", "Status", "Job"], rows, left=[2, 3])
    unfinished = [record for record in records if record.status in ("interrupted", "failed") and record.spec]
    if unfinished:
        say(f"\nTo finish one: sparring resume {unfinished[0].run_id}")
    if address := prefect_server(workspace).address:
        say(f"\nPrefect's UI: {address} (the password is in {password_file(workspace)})", style="dim")
