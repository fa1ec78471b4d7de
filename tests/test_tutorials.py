"""Each tutorial's commands run, in order, and print what the page shows. The README's example does too.

The tutorials are small enough to be run just as they stand. In a page, `...` stands for lines that are left out, and a
comment before a block can say `append to FILE`, for code that the reader types in.
"""

import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs" / "tutorials").glob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (?P<note>[^\n]*) -->\s+)?```(?P<language>\w+)\n(?P<text>.*?)```", re.DOTALL)
COMMAND = re.compile(r"^\$ (?P<command>(?:.*\\\n)*.*)\n(?P<shown>(?:(?!\$ ).*\n)*)", re.MULTILINE)
NUMBER = r"[+-]?\d[\d,]*(?:\.\d+)?"
SHOWN_WORKSPACE = "/home/you/.sparring"
SLACK = 0.02
"""Processors round differently, so a figure may be off by this share, or by one in its last digit."""


def steady(text):
    """Leave out what differs from run to run: ids, times, and the widths of columns."""
    text = re.sub(r"\b(?=[0-9]*[a-f])[0-9a-f]{10}\b|\b\d{10}\b", "ID", text)
    text = re.sub(rf"{NUMBER} (?:s|ms|seconds)\b", "TIME", text)
    return " ".join(text.replace("─", " ").split())


def is_close(shown, printed):
    last_digit = 10.0 ** -len(shown.partition(".")[2]) if "." in shown else 0
    shown, printed = float(shown.replace(",", "")), float(printed.replace(",", ""))
    return printed == pytest.approx(shown, rel=SLACK, abs=1.01 * last_digit)


def agrees(shown, printed):
    parts = [steady(part) for part in re.split(r"^\.\.\.$", shown, flags=re.MULTILINE)]
    patterns = [f"({NUMBER})".join(map(re.escape, re.split(NUMBER, part))) for part in parts]
    found = re.fullmatch(".*?".join(patterns), steady(printed))
    if not found:
        return False
    return all(map(is_close, re.findall(NUMBER, " ".join(parts)), found.groups()))


@pytest.mark.parametrize(
    ("printed", "is_same"),
    [
        ("a won +1.50 ± 0.20 in 3.1 s\nb\nc\nend", True),
        ("a  won +1.51 ± 0.21 in 40 s\nend", True),
        ("a won +1.60 ± 0.20 in 3.1 s\nend", False),
        ("a won -1.50 ± 0.20 in 3.1 s\nend", False),
        ("b won +1.50 ± 0.20 in 3.1 s\nend", False),
        ("a won +1.50 ± 0.20 in 3.1 s\nend\nand more", False),
    ],
)
def test_the_comparison_notices_other_words_and_figures(printed, is_same):
    assert agrees("a won +1.50 ± 0.20 in 2 s\n...\nend\n", printed) == is_same


class Terminal:
    """A reader's shell, which remembers its variables. Sparring itself runs in this process, to start sooner."""

    def __init__(self, sparring):
        self.sparring = sparring
        self.assignments = ""

    def shell(self, command):
        return subprocess.check_output(self.assignments + command, shell=True, text=True)

    def run(self, command):
        if re.match(r"[A-Z]+=", command):
            self.assignments += f"{command}\n"
            return ""
        if not command.startswith("sparring "):
            return self.shell(command)
        _, *arguments, _ = self.shell(f"printf '%s\\0' {command}").split("\0")
        ended = self.sparring(*arguments)
        finds_faults = arguments[0] == "check" and "faults. The first" in ended.out
        assert ended.status == (1 if finds_faults else 0), ended.err
        return ended.out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_reader_gets_what_is_shown(page, served, sparring, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "110")
    terminal = Terminal(sparring)
    compared = 0
    for block in BLOCK.finditer(page.read_text()):
        note = block["note"] or ""
        if note.startswith("append to "):
            with Path(note.removeprefix("append to ")).open("a") as file:
                file.write(f"\n\n{block['text']}")
        if block["language"] == "console":
            for step in COMMAND.finditer(block["text"]):
                printed = terminal.run(step["command"]).replace(str(served.root), SHOWN_WORKSPACE)
                assert agrees(step["shown"], printed), f"$ {step['command']}\n{printed}"
                compared += 1
    assert compared
