"""Nothing that a bot learns in one match reaches the next, with or without a sandbox."""

from .probes import FORGETFUL, GAME, LINUX_ONLY, OPEN, SANDBOX, ask, match

pytestmark = LINUX_ONLY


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


def test_memory_shared_at_import_outlives_a_match_only_by_default(probe, sandboxed):
    bot = probe("SHARED[0] += 1; return SHARED[0]", "SHARED = mmap.mmap(-1, 1)")
    assert [match(bot, limits) for limits in (OPEN, OPEN)] == [1, 2]
    assert [match(bot, limits) for limits in (FORGETFUL, FORGETFUL, SANDBOX, SANDBOX)] == [1] * 4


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
