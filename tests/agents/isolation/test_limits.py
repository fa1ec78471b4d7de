"""The limits on a bot's files and memory, and the end of all that it starts."""

import signal
import uuid

import psutil
import pytest

from sparring.agents.outside.hosting.scratch import SCRATCH_BYTES, SCRATCH_FILES
from sparring.engine.errors import InputError

from .probes import GAME, LINUX_ONLY, OPEN, ask, match

pytestmark = LINUX_ONLY


FILE_LIMIT = "limit of 128 MB and 10,000 files"
LEAVE_A_DAEMON = "subprocess.run(['sh', '-c', f'setsid sleep {MARK} < /dev/null > /dev/null 2>&1 &'])"


def running(mark):
    """List the test's own processes that have this mark in their command."""
    return [process for process in psutil.process_iter(["cmdline"]) if mark in (process.info["cmdline"] or ())]


@pytest.fixture
def mark():
    """This is a number of seconds for `sleep`, by which that process can be recognised."""
    return f"90.{uuid.uuid4().int % 10**12}"


def test_an_endless_log_is_stopped_and_named(probe, limits):
    # The file has holes, so that it costs no space. Like `logging`, the bot ignores errors.
    flood = f"""
        with open("log", "wb", buffering=0) as log:
            for end in range(0, {2 * SCRATCH_BYTES}, 1 << 24):
                try:
                    os.pwrite(log.fileno(), b"x", end)
                except OSError:
                    pass
    """
    assert (
        match(probe(flood), limits)
        == f"exit: its process was stopped: it passed the {FILE_LIMIT} for what a bot writes"
    )
    with pytest.raises(InputError, match=f"{FILE_LIMIT} .* while it was loading"):
        probe("pass", flood).check(GAME, limits)


@pytest.mark.parametrize("limits", ["open", "without mounts", "sandbox"], indirect=True)
def test_many_files_are_limited_together(probe, limits):
    large = f"for name in 'abc': os.posix_fallocate(os.open(name, os.O_CREAT | os.O_WRONLY), 0, {SCRATCH_BYTES // 2})"
    assert FILE_LIMIT in match(probe(f"{large}\ntime.sleep(30)"), limits)
    many = f"for number in range({SCRATCH_FILES + 100}): os.link('bot.py', str(number))"
    assert FILE_LIMIT in match(probe(f"{many}\ntime.sleep(30)"), limits)


def test_many_files_are_limited_at_import(probe):
    large = f"for name in 'abc': os.ftruncate(os.open(name, os.O_CREAT | os.O_WRONLY), {SCRATCH_BYTES // 2})"
    with pytest.raises(InputError, match=FILE_LIMIT):
        probe("pass", large).check(GAME, OPEN)


@pytest.mark.parametrize("limits", ["open", "sandbox"], indirect=True)
def test_shared_memory_counts_toward_the_cap(probe, limits):
    small = limits._replace(memory_mb=200)
    at_once = probe("return len(mmap.mmap(-1, 250 << 20)) >> 20")
    assert match(at_once, limits) == 250
    assert "Cannot allocate memory; it may have passed its limit of memory" in match(at_once, small)
    in_parts = probe("""
        parts = [mmap.mmap(-1, 80 << 20, mmap.MAP_SHARED | mmap.MAP_POPULATE) for _ in range(3)]
        time.sleep(30)
    """)
    assert match(in_parts, small) == "exit: its process was stopped: it passed the limit of 200 MB of memory"


def test_memory_that_forks_have_in_common_counts_once(probe):
    body = """
        table = bytearray(b"x") * (80 << 20)
        for _ in range(3):
            if os.fork() == 0:
                time.sleep(30)
                os._exit(0)
        time.sleep(0.3)
        return "fine"
    """
    assert match(probe(body), OPEN._replace(memory_mb=300)) == "fine"


def test_a_daemon_ends_with_its_own_match(probe, limits, mark, eventually):
    bot = probe(LEAVE_A_DAEMON, MARK=mark)
    with bot.new_seat(GAME, 1, limits) as first:
        ask(first)
        (daemon,) = eventually(lambda: running(mark), seconds=30)
        with bot.new_seat(GAME, 1, limits) as second:
            ask(second)
            eventually(lambda: len(running(mark)) == 2, seconds=30)
        eventually(lambda: len(running(mark)) < 2, seconds=30)
        assert running(mark) == [daemon]
    eventually(lambda: not running(mark), seconds=30)


def test_a_child_from_import_serves_every_match_and_ends_with_its_host(probe, mark, eventually):
    bot = probe("return 1", LEAVE_A_DAEMON, MARK=mark)
    host = bot.launcher(GAME, OPEN)
    eventually(lambda: running(mark), seconds=30)
    assert [match(bot, OPEN), match(bot, OPEN), len(running(mark))] == [1, 1, 1]
    host._close()
    eventually(lambda: not running(mark), seconds=30)
    assert match(bot, OPEN) == 1
    bot.launcher(GAME, OPEN)._close()


@pytest.mark.slow
@pytest.mark.parametrize("flags", [[], ["--sandbox"]])
def test_nothing_outlives_a_run_that_is_killed_during_a_load(
    probe, sandboxed, spawn, mark, eventually, flags, tmp_path
):
    bot = probe("pass", f"{LEAVE_A_DAEMON}\ntime.sleep(90)", MARK=mark)
    (tmp_path / "temporary").mkdir()
    command = ("tournament", "unit_war", bot.path, "carrot", "--no-record", *flags)
    process = spawn(*command, TMPDIR=str(tmp_path / "temporary"))
    eventually(lambda: running(mark))
    family = psutil.Process(process.pid).children(recursive=True)
    assert running(mark)[0] in family
    process.send_signal(signal.SIGKILL)

    def living():
        return {p.pid for p in psutil.process_iter(["status"]) if p.info["status"] != psutil.STATUS_ZOMBIE}

    eventually(lambda: living().isdisjoint(member.pid for member in family), seconds=30)
    assert list((tmp_path / "temporary").glob("sparring-bots-*")) == []
