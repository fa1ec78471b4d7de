"""What a bot cannot reach from the sandbox, though it can without one."""

import fcntl
import signal
import socket
import subprocess
import uuid
from pathlib import Path

from sparring.agents.outside import sandbox
from sparring.agents.outside.hosting.confinement import MOST_PROCESSES

from .probes import GAME, LINUX_ONLY, OPEN, SANDBOX, ask, match, user_bot

pytestmark = LINUX_ONLY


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
