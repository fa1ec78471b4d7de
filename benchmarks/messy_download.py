"""A class's hold'em bots as Moodle would hand them to a teacher, with the troubles that real downloads have.

`python -m benchmarks.messy_download submissions.zip` writes one.
"""

import io
import stat
import sys
import tarfile
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

Files = Mapping[str, bytes | str]

REVISING_SHARE = 5
"""One student in so many changes their bot from round to round."""

_BOT = '''"""The bot of {handle}."""

RANKS = "23456789TJQKA"


class Bot:
    def act(self, view, rng):
        ranks = [RANKS.index(card[0]) for card in view.hole]
        board = [RANKS.index(card[0]) for card in view.board]
        pairs = (ranks[0] == ranks[1]) + sum(rank in board for rank in ranks)
        strength = sum(ranks) / 48 + 0.35 * pairs
        is_keen = strength > {bets:.3f} or rng.random() < {bluffs:.2f}
        if is_keen and view.min_bet is not None and view.pot < {biggest_pot}:
            return min(view.max_bet, max(view.min_bet, view.pot * 3 // 4))
        if view.to_call == 0:
            return "check"
        return "call" if strength > {calls:.3f} + view.to_call / (view.pot + view.to_call) / 2 else "fold"
'''
_PDF = b"%PDF-1.4\n%\xe2\xe3\xcf\xd3\n"
_NOTEBOOK = '{"cells": [], "metadata": {}, "nbformat": 4, "nbformat_minor": 5}'
_APPLE_DOUBLE = b"\x00\x05\x16\x07"


@dataclass(frozen=True)
class Expected:
    """The students whose bots a league should enter, and those whose bots it should not."""

    entered: list[str]
    not_entered: list[str]


def zipped(files: Files, *, links: Mapping[str, str] = {}) -> bytes:
    """Make a zip with exactly these names, however unsafe they are. The same files give the same bytes."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, file in files.items():
            archive.writestr(zipfile.ZipInfo(name), file, zipfile.ZIP_DEFLATED)
        for name, target in links.items():
            link = zipfile.ZipInfo(name)
            link.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(link, target)
    return content.getvalue()


def tarred(files: Files) -> bytes:
    """Make a .tar.gz with exactly these names."""
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        for name, file in files.items():
            data = file.encode() if isinstance(file, str) else file
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return content.getvalue()


def marked_encrypted(content: bytes) -> bytes:
    """Set the flag of a zip's last member that says that it needs a password."""
    flags = content.rindex(b"PK\x01\x02") + 8
    return content[:flags] + bytes([content[flags] | 1]) + content[flags + 1 :]


def _with_environment(bot: str) -> Files:
    packages = {f"poker/venv/lib/site-packages/big/module{number}.py": "" for number in range(2100)}
    return {"poker.zip": zipped({"poker/bot.py": bot, "poker/venv/pyvenv.cfg": "home = /usr/bin"} | packages)}


def _in_modules(bot: str) -> Files:
    own = "from strategy import Bot as Strategy\n\n\nclass Player(Strategy):\n    pass\n"
    return {"player.py": own, "strategy.py": bot}


def _with_old_names(bot: str) -> Files:
    content = zipped({"bot.py": bot, "r?sum?.txt": "notes"})
    return {"bot.zip": content.replace(b"r?sum?", b"r\xe9sum\xe9")}


_ENTERED: list[Callable[[str], Files]] = [
    lambda bot: {"poker.zip": zipped({"poker/bot.py": bot, "__MACOSX/poker/._bot.py": _APPLE_DOUBLE})},
    lambda bot: {"my bot (final).py": bot, "report.pdf": _PDF, "README.md": "# My bot"},
    lambda bot: {"bot.py": bot, "bot.ipynb": _NOTEBOOK},
    _in_modules,
    _with_environment,
    lambda bot: {"hand-in.zip": zipped({"report.pdf": _PDF, "code.zip": zipped({"week3/src/bot.py": bot})})},
    lambda bot: {"bot.tar.gz": tarred({"./bot/bot.py": bot})},
    lambda bot: {"windows.zip": zipped({"poker\\bot.py": bot.replace("\n", "\r\n"), "poker\\Thumbs.db": ""})},
    _with_old_names,
    lambda bot: {"bot.zip": zipped({"bot.py": bot, "../student00/bot.py": "raise SystemExit"}, links={"up": ".."})},
    lambda bot: {"@bot[v=2]:new.py": bot},
]
"""Each of these packs a bot's source in a troublesome way, from which it can still be entered."""
_NOT_ENTERED: list[Callable[[str], Files]] = [
    lambda bot: {"poker.ipynb": _NOTEBOOK},
    lambda bot: {"bot.zip": zipped({"bot.py": bot})[:200]},
    lambda bot: {"bot.py": bot.replace("rng):", "rng)")},
    lambda bot: {"tight.py": bot, "loose.py": bot.replace("/ 48", "/ 40")},
    lambda bot: {"secret.zip": marked_encrypted(zipped({"bot.py": bot}))},
    lambda bot: {"bot.zip": zipped({"README.md": "See the link"}, links={"bot.py": "../student00/bot.py"})},
]
"""Each of these packs it so that it cannot be."""


def bot_source(number: int, round_number: int = 1) -> str:
    """Write a small bot. Its number sets how tight and how bold it is."""
    revisions = round_number - 1 if number % REVISING_SHARE == 0 else 0
    return _BOT.format(
        handle=f"student{number:02}",
        bets=0.3 + number * 7 % 20 * 0.025,
        calls=number * 11 % 17 * 0.025 + revisions * 0.01,
        bluffs=number * 3 % 7 * 0.04,
        biggest_pot=10 + number % 6 * 20,
    )


def write_messy_download(path: Path, count: int = 40, *, round_number: int = 1) -> Expected:
    """Write a zip of so many submissions. A later round has other ids, the same names, and a few revised bots.

    Every second student has a trouble, while the troubles last. The last one sent their bot by email, so the teacher
    added it twice, as a zip and unpacked.
    """
    troubles = [(pack, True) for pack in _ENTERED]
    for place, pack in enumerate(_NOT_ENTERED):
        troubles.insert(3 * place + 1, (pack, False))
    members: dict[str, bytes | str] = {"index.html": "<h1>Submissions</h1>", ".DS_Store": b"\0"}
    expected = Expected(entered=[], not_entered=[])
    for number in range(count):
        handle = f"student{number:02}"
        bot = bot_source(number, round_number)
        folder = f"{handle}_{round_number * 100_000 + number * 37}_assignsubmission_file_/"
        files: Files = {"bot.py": bot}
        is_entered = True
        if number == count - 1:
            folder = ""
            files = {f"{handle}/bot.py": bot, f"{handle}.zip": zipped(files)}
        elif number % 2 and troubles:
            pack, is_entered = troubles.pop(0)
            files = pack(bot)
        members |= {folder + name: file for name, file in files.items()}
        (expected.entered if is_entered else expected.not_entered).append(handle)
    path.write_bytes(zipped(members))
    return Expected(sorted(expected.entered), sorted(expected.not_entered))


if __name__ == "__main__":
    print(write_messy_download(Path(sys.argv[1])))
