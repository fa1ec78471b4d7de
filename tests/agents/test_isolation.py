"""What holds a bot in, with and without a sandbox. Bots here only reach for what these tests have made."""

import fcntl
import os
import pickle
import shutil
import signal
import socket
import subprocess
import sys
import textwrap
import uuid
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from sparring import flows
from sparring.agents.outside import sandbox
from sparring.agents.outside.bot import UserBot
from sparring.agents.outside.hosting import bubblewrap, processes
from sparring.agents.outside.hosting.confinement import MOST_PROCESSES
from sparring.agents.outside.hosting.scratch import SCRATCH_BYTES, SCRATCH_FILES
from sparring.agents.outside.snapshot import Snapshot
from sparring.engine import make_game
from sparring.engine.errors import InputError
from sparring.engine.referee import Limits, PlayerError

GAME = make_game("unit_war")
OPEN = Limits(move_seconds=60)
FORGETFUL = OPEN._replace(forgetful=True)
SANDBOX = OPEN._replace(sandbox=True)
FILE_LIMIT = "limit of 128 MB and 10,000 files"

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these limits are kept by Linux")


@pytest.fixture(params=["open", "without mounts", "forgetful", "sandbox"])
def limits(request, monkeypatch):
    """Each way in which a bot can be hosted."""
    if request.param == "sandbox":
        request.getfixturevalue("sandboxed")
    if request.param == "without mounts":
        monkeypatch.setattr(processes, "IS_LINUX", False)
    return {"forgetful": FORGETFUL, "sandbox": SANDBOX}.get(request.param, OPEN)


@pytest.fixture
def probe(tmp_path):
    """Make a bot in a folder, whose `act` has this body and whose file begins with `top`."""

    def make(body, top="", files=None, **values):
        folder = tmp_path / f"bot-{uuid.uuid4().hex}"
        lines = [
            f"# {folder.name}",
            "import ctypes, fcntl, mmap, os, signal, socket, subprocess, sys, time",
            "from pathlib import Path",
            *(f"{name} = {value!r}" for name, value in values.items()),
            textwrap.dedent(top),
            "class Bot:\n    def act(self, view, rng):",
            textwrap.indent(textwrap.dedent(body), " " * 8),
        ]
        for name, text in {"bot.py": "\n".join(lines), **(files or {})}.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        return user_bot(folder)

    return make


def user_bot(path):
    return UserBot(path, Snapshot.read(path), None, {})


def ask(seat):
    """Give the bot's answer, or its fault as text."""
    state = GAME.new_state(seed=1, deal=0)
    try:
        return seat.act(state.view(state.to_move))
    except PlayerError as error:
        return f"{error.args[0]}: {error.args[1]}"


def match(bot, limits):
    """Play a match of one move."""
    with bot.new_seat(GAME, 1, limits) as seat:
        return ask(seat)


def running(mark):
    """List the test's own processes that have this mark in their command."""
    return [process for process in psutil.process_iter(["cmdline"]) if mark in (process.info["cmdline"] or ())]


@pytest.fixture
def mark():
    """This is a number of seconds for `sleep`, by which that process can be recognised."""
    return f"90.{uuid.uuid4().int % 10**12}"


LEAVE_A_DAEMON = "subprocess.run(['sh', '-c', f'setsid sleep {MARK} < /dev/null > /dev/null 2>&1 &'])"


# With and without a sandbox


def test_notes_in_its_folder_end_with_the_match(probe, limits):
    body = """
        print("x", file=LOG, flush=True)
        with open("notes", "a") as notes:
            notes.write("x")
        return [Path("notes").read_text(), Path("log").read_text(), DATA.read(2).decode()]
    """
    top = "LOG = open('log', 'a'); DATA = open('data', 'rb', 0)"
    bot = probe(body, top, {"notes": "-", "data": "abcd"})
    assert [match(bot, limits) for _ in range(2)] == [["-x", "x\n", "ab"]] * 2


def test_notes_by_a_path_from_import_end_with_the_match(probe, sandboxed):
    body = "NOTES.write_text(NOTES.read_text() + 'x'); return NOTES.read_text()"
    bot = probe(body, "NOTES = Path(__file__).resolve().with_name('notes')", {"notes": ""})
    assert [match(bot, limits) for limits in (OPEN, OPEN, FORGETFUL, FORGETFUL, SANDBOX, SANDBOX)] == ["x"] * 6


def test_a_bot_may_change_its_working_folder_at_import(probe, limits):
    assert match(probe("return Path('table').read_text()", "os.chdir('data')", {"data/table": "7"}), limits) == "7"


def test_memory_shared_at_import_outlives_a_match_only_by_default(probe, sandboxed):
    bot = probe("SHARED[0] += 1; return SHARED[0]", "SHARED = mmap.mmap(-1, 1)")
    assert [match(bot, limits) for limits in (OPEN, OPEN)] == [1, 2]
    assert [match(bot, limits) for limits in (FORGETFUL, FORGETFUL, SANDBOX, SANDBOX)] == [1] * 4


@pytest.fixture
def installed(tmp_path, monkeypatch):
    """This is a folder of installed packages, as `pip install --target` makes one."""
    folder = tmp_path / "packages"
    (folder / "mine-1.dist-info").mkdir(parents=True)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([str(folder), os.environ.get("PYTHONPATH", "")]))
    caches = (bubblewrap.shown_paths, bubblewrap.is_shown_by_chance)
    monkeypatch.setattr(processes.Zygote, "_all", {})
    monkeypatch.setattr(sandbox, "_private", set())
    for cache in caches:
        cache.cache_clear()
    yield folder
    for cache in caches:
        cache.cache_clear()


def test_packages_are_imported_once_unless_they_would_share_memory(probe, installed):
    (installed / "heavy.py").write_text("import os\nIMPORTED_BY = os.getpid()")
    (installed / "sharing.py").write_text("import mmap\nSHARED = mmap.mmap(-1, 1)")
    body = "return [heavy.IMPORTED_BY == os.getppid(), own.IMPORTED_BY == os.getpid()]"
    files = {"own.py": "import os\nIMPORTED_BY = os.getpid()"}
    assert match(probe(body, "import heavy, own", files), FORGETFUL) == [True, True]
    sharer = probe("SHARED[0] += 1; return SHARED[0]", "from sharing import SHARED")
    assert [match(sharer, limits) for limits in (OPEN, OPEN, FORGETFUL, FORGETFUL)] == [1, 2, 1, 1]


def test_a_bot_cannot_have_its_own_files_imported_by_its_host(probe, installed):
    (installed / "careless.py").write_text("import sys\nsys.path += ['.', '..']")
    forged = """
        for number in range(3, 10):
            if os.path.exists(f"/proc/self/fd/{number}") and fcntl.fcntl(number, fcntl.F_GETFL) & os.O_WRONLY:
                os.write(number, b'{"modules": ["careless", "planted", "bot.planted"]}\\n')
    """
    body = "return ['careless' in sys.modules, hasattr(sys, 'planted')]"
    host = probe(body, forged, {"planted.py": "import sys\nsys.planted = True"})
    with host.new_seat(GAME, 1, FORGETFUL) as seat:
        ask(seat)  # its forged line puts the answers one behind
        assert ask(seat) == [True, False]


def test_a_bot_that_handles_alarms_cannot_hang_its_load(probe, limits, monkeypatch):
    monkeypatch.setattr(processes, "LOAD_SECONDS", 0.2)
    bot = probe("pass", "signal.signal(signal.SIGALRM, signal.SIG_IGN); time.sleep(60)")
    with pytest.raises(InputError, match=r"bot.py took over 0.2 s while it was loading"):
        bot.check(GAME, limits)


def test_a_timer_from_import_does_not_end_the_host(probe):
    top = "signal.signal(signal.SIGCHLD, signal.SIG_IGN); signal.setitimer(signal.ITIMER_VIRTUAL, 30)"
    assert match(probe("os._exit(3)", top), OPEN) == "exit: its process exited with status 3"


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


def test_bots_load_at_the_same_time(probe, tmp_path):
    top = """
        Path(FOLDER, MINE).touch()
        while not Path(FOLDER, OTHER).exists():
            time.sleep(0.01)
    """
    bots = [probe("return MINE", top, FOLDER=str(tmp_path), MINE=mine, OTHER=other) for mine, other in ("ab", "ba")]
    with ThreadPoolExecutor(4) as pool:
        hosts = list(pool.map(lambda bot: bot.launcher(GAME, OPEN), bots * 2))
    assert hosts[:2] == hosts[2:]
    assert pickle.loads(pickle.dumps(bots[0])).launcher(GAME, OPEN) is hosts[0]  # noqa: S301


RELATIVE = {"helper.py": "from .deep.size import SIZE\nSEEN = []", "deep/size.py": "SIZE = 3"}


def test_relative_imports_work(probe, limits):
    bot = probe("from .deep import size\nreturn helper.SIZE + size.SIZE", "from . import helper", RELATIVE)
    assert match(bot, limits) == 6


def test_relative_imports_work_while_debugging_and_remember_nothing(probe, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    bot = probe("helper.SEEN.append(helper.SIZE); return helper.SEEN", "from . import helper", RELATIVE)
    assert [match(bot, Limits(debug=True)) for _ in range(2)] == [[3], [3]]
    packed = UserBot(bot.path.with_suffix(".zip"), bot.snapshot, None, {})
    assert match(packed, Limits(debug=True)) == [3]


@pytest.mark.slow
def test_torch_fits_the_default_limits_and_is_imported_once(probe, sandboxed):
    top = "WAS_THERE = 'torch' in sys.modules\nimport torch"
    bot = probe("time.sleep(0.25); return [WAS_THERE, (torch.ones(9, 9) @ torch.ones(9)).sum().item()]", top)
    assert match(bot, SANDBOX) == [True, 81]


# In the sandbox


def test_it_reads_no_file_of_the_users(probe, sandboxed, workspace, repository, tmp_path):
    workspace.create()
    rival = probe("return 'secret'")
    (workspace.root / "seed").write_text("secret")
    paths = [workspace.root / "seed", rival.path / "bot.py", repository / "pyproject.toml"]
    bot = probe("return [os.access(path, os.R_OK) for path in PATHS]", PATHS=list(map(str, paths)))
    assert (match(bot, OPEN), match(bot, SANDBOX)) == ([True] * 3, [False] * 3)


def test_private_folders_among_installed_packages_are_covered(probe, sandboxed, installed, monkeypatch):
    names = ["package/public", "workspace/seed", "home/key", "here/notes", "submissions/rival.py", "named/marks"]
    for name in names:
        (installed / name).parent.mkdir()
        (installed / name).write_text("text")
    monkeypatch.setenv("SPARRING_WORKSPACE", str(installed / "workspace"))
    monkeypatch.setenv("HOME", str(installed / "home"))
    monkeypatch.chdir(installed / "here")
    sandbox.hide_from_bots(installed / "named")
    made = probe("return [name for name in NAMES if Path(ROOT, name).exists()]", ROOT=str(installed), NAMES=names)
    bot = user_bot(made.path.rename(installed / "submissions" / "mine"))
    assert (match(bot, OPEN), match(bot, SANDBOX)) == (names, ["package/public"])


def test_it_finds_no_secret_in_its_environment_or_memory(probe, sandboxed, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "secret")
    bot = probe("return os.environ.get('COURSE_TOKEN')")
    assert (match(bot, OPEN), match(bot, SANDBOX)) == ("secret", None)

    # The words are turned round, so that the reader does not find its own copy of them.
    search = """
        with open("/proc/self/mem", "rb", buffering=0) as memory:
            for line in Path("/proc/self/maps").read_text().splitlines():
                start, end = (int(part, 16) for part in line.split()[0].split("-"))
                if " rw-p " in line and end - start < 1 << 25:
                    try:
                        if BACKWARDS in os.pread(memory.fileno(), end - start, start)[::-1]:
                            return True
                    except OSError:
                        pass
        return False
    """
    words = uuid.uuid4().hex
    owner = probe(search, WORDS=words, BACKWARDS=words[::-1].encode())
    assert match(owner, SANDBOX) is True
    assert match(probe(search, BACKWARDS=words[::-1].encode()), SANDBOX) is False


def test_it_can_write_only_to_its_scratch_folders(probe, sandboxed):
    body = """
        folders = set()
        for line in Path("/proc/self/mountinfo").read_text().splitlines():
            folder = line.split()[4]
            if os.path.isdir(folder) and not os.statvfs(folder).f_flag & os.ST_RDONLY:
                folders.add(folder)
        return sorted(folders)
    """
    bot = probe(body)
    assert "/dev/shm" in match(bot, OPEN)
    assert match(bot, SANDBOX) == ["/run/sparring/bot", "/run/sparring/scratch", "/tmp"]


def test_instances_have_no_folder_in_common(probe, sandboxed, tmp_path, monkeypatch):
    body = """
        notes = [Path(folder, NAME) for folder in (Path.home(), tempfile.gettempdir(), "/dev/shm")]
        found = [note.exists() for note in notes]
        for note in notes:
            note.touch()
        return found
    """
    for variable in ("HOME", "TMPDIR"):
        monkeypatch.setenv(variable, str(tmp_path))
    name = f"sparring-test-{uuid.uuid4().hex}"
    bot = probe(body, "import tempfile", NAME=name)
    try:
        assert [match(bot, OPEN), match(bot, OPEN)] == [[False] * 3, [True] * 3]
        with bot.new_seat(GAME, 1, SANDBOX) as first:
            assert [ask(first), match(bot, SANDBOX), ask(first)] == [[False] * 3, [False] * 3, [True] * 3]
        assert match(bot, SANDBOX) == [False] * 3
    finally:
        Path("/dev/shm", name).unlink(missing_ok=True)


def test_it_reaches_no_server_but_its_own(probe, sandboxed):
    name = f"\0sparring-test-{uuid.uuid4().hex}"
    body = """
        with socket.create_server(("localhost", 0)) as own:
            addresses = [(socket.AF_INET, own.getsockname()), (socket.AF_INET, ADDRESS), (socket.AF_UNIX, NAME)]
            return [socket.socket(family).connect_ex(address) == 0 for family, address in addresses]
    """
    with socket.create_server(("127.0.0.1", 0)) as server, socket.create_server(name, family=socket.AF_UNIX):
        bot = probe(body, ADDRESS=server.getsockname(), NAME=name)
        assert (match(bot, OPEN), match(bot, SANDBOX)) == ([True, True, True], [True, False, False])


def test_instances_have_no_socket_or_lock_in_common(probe, sandboxed, installed):
    (installed / "library").touch()
    body = """
        self.held = [socket.socket(socket.AF_UNIX), open(LIBRARY)]
        taken = []
        for take in (lambda: self.held[0].bind(NAME), lambda: fcntl.flock(self.held[1], fcntl.LOCK_EX | fcntl.LOCK_NB)):
            try:
                take()
                taken.append(False)
            except OSError:
                taken.append(True)
        fcntl.lockf(self.held[1], fcntl.LOCK_SH)
        return taken
    """
    bot = probe(body, NAME=f"\0sparring-test-{uuid.uuid4().hex}", LIBRARY=str(installed / "library"))

    def is_locked():
        with (installed / "library").open("w") as library:
            try:
                fcntl.lockf(library, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except OSError:
                return True
        return False

    for limits, expected in ((SANDBOX, False), (OPEN, True)):
        with bot.new_seat(GAME, 1, limits) as first:
            assert [ask(first), is_locked(), match(bot, limits)] == [[False] * 2, expected, [expected] * 2]


def test_it_has_no_other_means_of_the_kernel_to_leave_a_message(probe, sandboxed):
    body = """
        libc = ctypes.CDLL(None)
        segment = libc.shmget(0, 1, 0o600)
        libc.shmctl(segment, 0, None)
        keyctl = ctypes.CDLL("libseccomp.so.2").seccomp_syscall_resolve_name(b"keyctl")
        thread_keyring = libc.syscall(keyctl, 0, -1, 1)
        return [result >= 0 for result in (segment, thread_keyring, libc.inotify_init(), libc.memfd_create(b"x", 0))]
    """
    bot = probe(body)
    assert (match(bot, OPEN), match(bot, SANDBOX)) == ([True] * 4, [False] * 4)


def test_it_sees_and_signals_no_other_process(probe, sandboxed):
    body = """
        try:
            os.kill(VICTIM, signal.SIGTERM)
        except ProcessLookupError:
            return [name for name in os.listdir("/proc") if name.isdigit()]
    """
    with subprocess.Popen(["sleep", "90"]) as victim:
        bot = probe(body, VICTIM=victim.pid)
        assert (match(bot, SANDBOX), victim.poll()) == (["1"], None)
        assert (match(bot, OPEN), victim.wait()) == (None, -signal.SIGTERM)


def test_it_holds_no_rights_and_can_gain_none(probe, sandboxed):
    body = """
        status = dict(line.split(":\\t") for line in Path("/proc/self/status").read_text().splitlines())
        files = [os.readlink(path) for path in Path("/proc/self/fd").iterdir() if path.exists()]
        return {
            "capabilities": int(status["CapPrm"], 16) | int(status["CapEff"], 16),
            "files": sorted({file.split(":")[0] for file in files}),
            "sets the kernel": os.access("/proc/sys/kernel/core_pattern", os.W_OK),
            "makes a user namespace": ctypes.CDLL(None).unshare(0x10000000) == 0,
        }
    """
    bot = probe(body)
    assert match(bot, OPEN)["makes a user namespace"]
    assert match(bot, SANDBOX) == {
        "capabilities": 0,
        "files": ["/dev/null", "pipe"],
        "sets the kernel": False,
        "makes a user namespace": False,
    }


def test_each_instance_has_its_own_limit_on_processes(probe, sandboxed):
    body = f"""
        for count in range({MOST_PROCESSES + 5}):
            try:
                os.posix_spawnp("sleep", ["sleep", "30"], os.environ)
            except BlockingIOError:
                return count
        return "no limit"
    """
    bot = probe(body)
    assert match(bot, OPEN) == "no limit"
    with bot.new_seat(GAME, 1, SANDBOX) as first:
        assert [ask(first), match(bot, SANDBOX)] == [MOST_PROCESSES - 1] * 2


def test_ordinary_work_goes_on_in_the_sandbox(probe, sandboxed):
    body = """
        database = sqlite3.connect("notes.db")
        database.executescript("CREATE TABLE t (x); INSERT INTO t VALUES (4)")
        with multiprocessing.get_context("fork").Pool(2) as pool:
            total = sum(pool.map(abs, [-1, -2]))
        words = subprocess.run(["./tool"], stdout=subprocess.PIPE, text=True, check=True).stdout
        return [database.execute("SELECT x FROM t").fetchone()[0], total, words, getpass.getuser()]
    """
    top = "import getpass, multiprocessing, sqlite3\nfrom sparring.engine.errors import InputError"
    bot = probe(body, top, {"tool": "#!/usr/bin/env sh\necho thinking > /dev/stderr && echo done"})
    assert match(bot, SANDBOX) == [4, 3, "done\n", "bot"]


@pytest.mark.parametrize("name", ["cautious.py", "timid.pl"])
def test_the_sandbox_changes_no_game(sandboxed, repository, name):
    if name.endswith(".pl") and not shutil.which("perl"):
        pytest.skip("the example program is in Perl")
    agents = [str(repository / "examples" / "bots" / name), "random"]
    inside, outside = (
        flows.tournament("unit_war", agents, deals=300, seed=1, record=False, sandbox=flag) for flag in (True, False)
    )
    assert inside.faults.empty
    assert inside.pairs.equals(outside.pairs)


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
def test_a_compiled_bot_plays_in_the_sandbox(sandboxed, tmp_path):
    source = r"""
        #include <stdio.h>
        int main(void) {
            for (int c; (c = getchar()) != EOF;)
                if (c == '\n') { puts("{\"action\": 7}"); fflush(stdout); }
        }
    """
    subprocess.run(["cc", "-x", "c", "-o", tmp_path / "bot", "-"], input=source, text=True, check=True)
    assert match(user_bot(tmp_path / "bot"), SANDBOX) == 7


def test_a_sandboxed_bot_never_runs_in_our_process(probe, sandboxed):
    bot = probe("return 1")
    with pytest.raises(InputError, match="cannot be used with a sandbox"):
        bot.new_seat(GAME, 1, SANDBOX._replace(debug=True))
    bot.check(GAME, SANDBOX)
    with pytest.raises(InputError, match="is in a sandbox"):
        bot.new_player(GAME)


def test_without_bubblewrap_the_job_fails_and_no_bot_is_blamed(probe, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(processes.Zygote, "_all", {})
    sandbox.check_sandbox.cache_clear()
    with pytest.raises(InputError, match="apt install bubblewrap"):
        sandbox.check_sandbox()
    with pytest.raises(RuntimeError, match="apt install bubblewrap"):
        match(probe("return 1"), SANDBOX)


AS_ANOTHER_USER = """
import json, os, sys
from pathlib import Path
from sparring.agents.outside.bot import UserBot
from sparring.agents.outside.snapshot import Snapshot
from sparring.engine.errors import InputError
from sparring.engine.games.unit_war.view import UnitWarView
from sparring.engine.referee import Limits

class Game:
    spec, view_class = "unit_war", UnitWarView

bot = UserBot(Path("bot.py"), Snapshot({"bot.py": sys.argv[1].encode()}, "bot.py"), None, {})
for limits in (Limits(), Limits(sandbox=True)):
    try:
        bot.check(Game(), limits)
    except InputError as error:
        print(error)
"""


@pytest.mark.slow
@pytest.mark.parametrize("forbidden", [False, True], ids=["with namespaces", "without namespaces"])
def test_an_ordinary_user_gets_the_sandbox_or_is_told_what_to_set(sandboxed, tmp_path, forbidden):
    (tmp_path / "secret").touch()
    source = f"import os\nraise ValueError(os.path.exists({str(tmp_path / 'secret')!r}))"
    outer = ["bwrap", "--unshare-user", "--uid", "1000", "--gid", "1000", "--cap-drop", "ALL", "--dev-bind", "/", "/"]
    if forbidden:
        outer.append("--disable-userns")
    ended = subprocess.run([*outer, sys.executable, "-c", AS_ANOTHER_USER, source], capture_output=True, text=True)
    plain, inside = ended.stdout.splitlines()
    assert plain == "bot.py, line 2: ValueError: True"
    assert ("apparmor_restrict_unprivileged_userns=0" if forbidden else "ValueError: False") in inside
