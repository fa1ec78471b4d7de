"""Finding the bot in a folder or an archive."""

import gzip
import hashlib
import io
import os
import random
import runpy
import struct
import tarfile
import tracemalloc
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest

from sparring.agents.outside.files import file_tree
from sparring.agents.outside.snapshot import Snapshot
from sparring.engine import InputError

messy = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "messy_download.py")))
zipped = messy.zipped

BOT = b"class Bot:\n    def act(self, view, rng):\n        return view.legal_actions[0]\n"
OTHER = BOT + b"# another\n"
SCRIPT = b"#!/bin/sh\n"


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / "ada" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "ada" / name).write_bytes(content)
        return tmp_path / "ada"

    return write


@pytest.fixture
def read(tmp_path):
    def read_archive(content, name="ada.zip"):
        (tmp_path / name).write_bytes(content)
        return Snapshot.read(tmp_path / name)

    return read_archive


@pytest.fixture
def small_limit(monkeypatch):
    monkeypatch.setattr(file_tree, "MAX_BYTES", 1_000_000)


def test_a_folder_has_the_identity_that_the_first_release_gave_it(folder):
    kept = {"README.md": b"a", "data.zip": zipped({"x.py": BOT}), "node_modules/m/i.js": b"b", "old/bot.py": OTHER}
    path = folder({"bot.py": BOT, ".git/config": b"c", "__pycache__/bot.pyc": b"d"} | kept)
    (path / "same.md").symlink_to("README.md")
    hashed = {"": BOT, "same.md": b"a"} | kept
    parts = sorted((name, hashlib.sha256(content).hexdigest()) for name, content in hashed.items())
    assert Snapshot.read(path, follow_links=False).digest == hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


@pytest.mark.parametrize(
    ("files", "entry", "kept"),
    [
        ({"a/b/bot.py": BOT, "a/b/w/t.txt": b"", "a/report.pdf": b"", "__MACOSX/a/._b": b""}, "bot.py", ["w/t.txt"]),
        ({"mine.py": BOT, "util.py": b"x = 1", "mine.ipynb": b"{}"}, "mine.py", ["mine.ipynb", "util.py"]),
        ({"p/bot.py": BOT, "p/old/bot.py": OTHER, "p/rival.py": OTHER}, "bot.py", ["old/bot.py", "rival.py"]),
        ({"src/mine.py": BOT, "tests/fake.py": OTHER, "venv/lib/gym.py": OTHER}, "mine.py", []),
        ({"a.py": BOT, "b.py": b"class B(a.Bot): pass", "c.py": b"class C(B): pass"}, "c.py", ["a.py", "b.py"]),
        ({"a.py": BOT, "b.py": b"from a import Bot as Base\nclass Bot(Base): pass"}, "b.py", ["a.py"]),
        ({"startme.sh": SCRIPT, "player": b"\x7fELF"}, "startme.sh", ["player"]),
        ({"mine.pl": SCRIPT, "README": b"Run it"}, "mine.pl", ["README"]),
        ({"run.sh": SCRIPT, "code.zip": zipped({"in.zip": zipped({"bot.py": BOT})})}, "bot.py", []),
        ({"bot.py": BOT, "damaged.zip": b"PK"}, "bot.py", ["damaged.zip"]),
    ],
)
def test_the_bot_is_found_alike_in_a_folder_a_zip_and_a_tar(folder, read, files, entry, kept):
    snapshot = Snapshot.read(folder(files))
    assert (snapshot.entry, sorted(snapshot.files)) == (entry, sorted([entry, *kept]))
    assert read(zipped(files)) == snapshot
    assert read(messy.tarred(files), "ada.tar.gz") == snapshot
    assert read(zipped({name.replace("/", "\\"): content for name, content in files.items()})) == snapshot


def twice(first, second):
    return zipped({"bot.py": first, "bXt.py": second}).replace(b"bXt.py", b"bot.py")


def nested(depth):
    return zipped({"in.zip": nested(depth - 1)} if depth > 1 else {"bot.py": BOT})


def packed_with(method):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", method) as archive:
        archive.writestr("bot.py", BOT)
    return content.getvalue()


REFUSED = {
    "several bots (a.py, b.py)": zipped({"a.py": BOT, "b.py": OTHER}),
    "several bots (v1/bot.py, v2/last/bot.py)": zipped({"v1/bot.py": BOT, "v2/last/bot.py": OTHER}),
    "bot.ipynb is a notebook": zipped({"bot.ipynb": b"{}"}),
    "rename it bot.py": zipped({"bot.py.txt": BOT}),
    "hand in a zip": zipped({"bot.rar": b"Rar!"}),
    "a method act": zipped({"a.py": b"", "b.py": b""}),
    "it has no files": zipped({}),
    "is damaged": zipped({"bot.py": BOT})[:-30],
    "without a password": messy.marked_encrypted(zipped({"bot.py": BOT})),
    "the usual method": packed_with(zipfile.ZIP_BZIP2),
    "in the archive twice": twice(BOT, OTHER),
    "both a file and a folder": zipped({"bot.py": BOT, "venv": b"", "venv/b": b""}),
    "more than 3 deep": nested(4),
    "bot.py is a link": zipped({}, links={"bot.py": "../other/bot.py"}),
    "../bot.py leads out of its archive": zipped({"../bot.py": BOT}),
    "limit of 2,000 files": zipped({"bot.py": BOT} | {f"{number}": b"" for number in range(2000)}),
    "lists too many files": zipped({"bot.py": BOT}) + b"PK\x01\x02" * 50_000,
}


@pytest.mark.parametrize("words", REFUSED)
def test_an_unusable_zip_is_refused_with_its_cause(read, words):
    with pytest.raises(InputError) as refusal:
        read(REFUSED[words])
    assert words in str(refusal.value)


def test_what_is_just_within_the_limits_is_read(read):
    assert read(nested(3)).files == read(twice(BOT, BOT)).files == {"bot.py": BOT}
    assert len(read(zipped({"bot.py": BOT} | {f"{number}": b"" for number in range(1999)})).files) == 2000


def test_no_member_lands_outside_its_folder(read, tmp_path):
    names = ["../up.py", "a/../../up.py", f"{tmp_path}/up.py", "..\\up.py", "C:\\up.py", "x" * 300, "d/" * 900 + "x"]
    files = {"bot.py": BOT} | dict.fromkeys(names, b"x")
    assert read(zipped(files, links={"link": ".."})).files == {"bot.py": BOT}
    assert read(messy.tarred(files), "ada.tgz").files == {"bot.py": BOT}


def test_an_environment_is_left_out_only_past_the_limits(read, small_limit):
    files = {"bot.py": BOT, "env/pyvenv.cfg": b"home"}
    assert read(zipped(files)).files == files
    assert read(zipped(files | {"env/lib/torch.so": bytes(1_000_001)})).files == {"bot.py": BOT}


@pytest.mark.parametrize("kind", ["honest", "lying", "spread", "tar"])
def test_a_bomb_takes_no_more_memory_than_the_limit_allows(read, small_limit, kind):
    content = zipped({"bot.py": BOT, "big": bytes(20_000_000)})
    if kind == "lying":
        content = content.replace(struct.pack("<I", 20_000_000), struct.pack("<I", 10))
    if kind == "spread":
        content = zipped({"bot.py": BOT} | {f"{number}": bytes(500_000) for number in range(40)})
    if kind == "tar":
        content = gzip.compress(bytes(20_000_000), 1)
    tracemalloc.start()
    with pytest.raises(InputError, match="damaged" if kind == "lying" else "limit of 1 MB"):
        read(content, "ada.tgz" if kind == "tar" else "ada.zip")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6_000_000


def test_a_tar_with_a_huge_header_is_not_parsed(read):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w", pax_headers={"comment": "1" * 5000}) as archive:
        archive.addfile(tarfile.TarInfo("bot.py"))
    with pytest.raises(InputError, match="damaged"):
        read(content.getvalue(), "ada.tar")


@pytest.mark.parametrize("name", ["ada.zip", "ada.tar"])
def test_any_damage_gives_a_message_or_a_snapshot_that_can_be_stored(read, name):
    files = {"p/bot.py": BOT, "p/é/data": b"123"}
    sound = zipped(files) if name == "ada.zip" else gzip.decompress(messy.tarred(files))[:4096]
    rng = random.Random(1)
    refused = 0
    for _ in range(400):
        content = bytearray(sound)
        for _ in range(2):
            content[rng.randrange(len(content))] = rng.randrange(256)
        try:
            snapshot = read(bytes(content), name)
        except InputError:
            refused += 1
        else:
            assert Snapshot.from_zip(snapshot.to_zip()) == snapshot
    assert 0 < refused < 400


def test_names_that_are_not_utf8_can_be_stored(folder, read):
    try:
        snapshot = Snapshot.read(folder({"bot.py": BOT, os.fsdecode(b"r\xe9"): b"1", os.fsdecode(b"r\xe8"): b"2"}))
    except OSError:
        pytest.skip("this file system takes only UTF-8")
    assert Snapshot.from_zip(snapshot.to_zip()).files == {"bot.py": BOT, "r\\xe9": b"1", "r\\xe8": b"2"}
    for unflagged in ("é".encode(), "éé".encode("cp437")):  # from macOS, and from Windows
        content = zipped({"bot.py": BOT, "caf??": b""}).replace(b"caf??", b"caf" + unflagged)
        assert [name[:4] for name in sorted(read(content).files)] == ["bot.", "café"]


def test_links_out_of_a_folder_are_followed_only_on_request_and_a_pipe_never(folder, tmp_path):
    path = folder({"bot.py": BOT, ".git/config": b"token"})
    (tmp_path / "seed").write_bytes(b"secret")
    for name, target in {"seed": "../seed", "up": "..", "token": ".git/config", "loop": "loop"}.items():
        (path / name).symlink_to(target)
    os.mkfifo(path / "pipe")
    (path / "to_pipe").symlink_to("pipe")
    assert Snapshot.read(path, follow_links=False).files == {"bot.py": BOT}
    assert Snapshot.read(path).files == {"bot.py": BOT, "seed": b"secret", "token": b"token"}
    with pytest.raises(InputError, match="pipe is not an ordinary file"):
        Snapshot.read(path / "pipe")


def test_a_zip_can_be_checked(sparring, tmp_path):
    (tmp_path / "ada.zip").write_bytes(zipped({"ada/mine.py": b"import util\n" + BOT, "ada/util.py": b""}))
    assert sparring("check", "unit_war", tmp_path / "ada.zip", "--deals", 4, "--json").json["passed"]
