"""Each format reads the same with a byte-order mark, CRLF, blank lines, other letter case and stray spaces."""

import re

import pytest

HAND = """variant = "NT"
antes = [0, 0, 0]
blinds_or_straddles = [1, 2, 0]
min_bet = 2
starting_stacks = [200, 150, 100]
actions = ["d dh p1 AcKd", "d dh p2 7h2c", "d dh p3 QsQh", "p3 cbr 6", "p1 cc", "p2 f", "d db Jc3d5c", "p1 cc",
    "p3 cbr 10", "p1 f"]
"""
CHAIN = """game = "schafkopf(contracts=all)"
seed = 1
[[jobs]]
kind = "sweep"
agent = "ismcts(simulations=3)"
deals = 5
grid = { rollouts = ["rules", "random"] }
"""


def as_saved(text):
    padded = re.sub(r'"([^"]*)"(?!:)', r'" \1 "', text.upper().replace(" ", "  "))
    return b"\xef\xbb\xbf\r\n" + padded.replace("\n", " \t\r\n\r\n").encode()


@pytest.mark.parametrize(
    ("name", "command", "figures"),
    [
        ("hand.phh", ["replay"], lambda printed: printed["games"][0]["returns"]),
        ("chain.toml", ["run", "--no-record"], lambda printed: [cell["mean"] for cell in printed["cells"]]),
        ("positions.jsonl", ["outcome"], lambda printed: printed["outcomes"]),
        ("ramsch.jsonl", ["replay"], lambda printed: [game["points"] for game in printed["games"]]),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(sparring, repository, tmp_path, name, command, figures):
    text = {"hand.phh": HAND, "chain.toml": CHAIN}.get(name) or (repository / "examples" / name).read_text()
    (tmp_path / name).write_text(text)
    (tmp_path / f"MY {name.upper()}").write_bytes(as_saved(text))
    clean, messy = (
        figures(sparring(*command, tmp_path / file, "--json").json) for file in (name, f"MY {name.upper()}")
    )
    assert clean == messy != []
