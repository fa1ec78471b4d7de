"""Notices, against a mock on loopback."""

import logging

import pytest

from sparring.flows.scheduling.notices import send_notice, store_outcome
from sparring.infra.notifications import Notice, send
from sparring.infra.prefect_settings import talking_to
from sparring.infra.schedules import Firing, ScheduleFolder
from sparring.infra.servers.prefect_api import use_prefect

JOB = 'kind = "solve"\ngame = "kuhn_poker"\n[schedule]\ninterval = "1h"\n'


@pytest.fixture
def fired(workspace, sparring, tmp_path):
    """Add a schedule with these lines in its table, and end a firing of it so."""

    def fire(lines, **ending):
        (tmp_path / "job.toml").write_text(JOB + lines)
        assert sparring("schedule", "add", tmp_path / "job.toml", "--replace").status == 0
        folder, firing = ScheduleFolder(workspace, "job"), Firing(**ending)
        store_outcome(workspace, folder, firing)
        return lambda: send_notice(workspace, folder, folder.firings()[0])

    return fire


def test_nothing_is_sent_unless_it_was_asked_for(fired, webhook):
    notify = f'notify = "{webhook.address}"\n'
    fired("", status="failed", error="no")()
    fired(notify + 'notify_on = ["promotion"]', status="failed", error="no")()
    fired(notify, status="completed")()
    fired(notify, status="interrupted")()  # whoever stopped it knows
    assert webhook.notices == []
    fired(notify, status="failed", error="<b>the disk</b> is full")()
    (notice,) = webhook.notices
    assert notice["title"] == "Sparring, job: failure"
    assert notice["message"].startswith("It failed: <b>the disk</b> is full\nhttp://127.0.0.1:")


def test_a_notice_that_does_not_arrive_is_sent_again_and_its_address_shows_nowhere(
    fired, webhook, sparring, caplog, workspace
):
    caplog.set_level(logging.DEBUG)
    webhook.status = 500
    tell_again = fired(f'notify = ["{webhook.address}"]', status="failed", error="no")
    (trouble,) = tell_again()
    assert "has not arrived" in sparring("schedule", "list").out
    webhook.status = 200
    assert (tell_again(), tell_again(), len(webhook.notices)) == ([], [], 1)
    assert webhook.secret not in trouble + caplog.text + sparring("schedule", "list", "--json").out
    holders = [path for path in workspace.root.rglob("*.*") if webhook.secret.encode() in path.read_bytes()]
    assert [(path.name, path.stat().st_mode & 0o077) for path in holders] == [("notify.json", 0)]


@pytest.mark.parametrize(
    "line", ['notify = "nosuch://s3cr3t"', 'notify = {a = "s3cr3t"}', 'notify_on = "json://s3cr3t"']
)
def test_a_bad_address_is_refused_without_being_repeated(sparring, tmp_path, line):
    (tmp_path / "job.toml").write_text(JOB + line)
    ended = sparring("schedule", "add", tmp_path / "job.toml")
    assert (ended.status, "s3cr3t" in ended.err + ended.out) == (2, False)


def test_a_block_of_prefects_can_stand_for_an_address(served, webhook):
    served.create()
    with use_prefect(served) as connection, talking_to(connection()):
        from prefect.blocks.notifications import CustomWebhookNotificationBlock

        url = webhook.address.replace("json", "http", 1)
        CustomWebhookNotificationBlock(name="lab", url=url, json_data={"text": "{{subject}}: {{body}}"}).save("lab")
        send("block:custom-webhook/lab", Notice("Title", "body"))
        assert webhook.notices == [{"text": "Title: body"}]
        webhook.status = 403
        with pytest.raises(ConnectionError) as raised:
            send("block:custom-webhook/lab", Notice("Title", "body"))
    assert (webhook.secret in str(raised.value), raised.value.__context__) == (False, None)
