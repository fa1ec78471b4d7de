"""Reading hand histories, against PokerKit."""

import itertools
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from sparring.agents import make_agent
from sparring.engine import make_game
from sparring.engine.match import Match

from .commands import sparring
from .measure import show

FEW = 10_000
MANY = 100_000
TURNS = 3
REAL_HANDS = Path(__file__).parents[2] / "shared" / "data" / "pluribus.phhs"
_OWN_DEALS = 800
_POKERKIT = """
import sys
from pokerkit import HandHistory
with open(sys.argv[1], "rb") as file:
    print(len([list(history)[-1].stacks for history in HandHistory.load_all(file)]))
"""


def _own_hands() -> str:
    """Play hands at a table of six, and write them as `sparring export` does."""
    game = make_game("holdem(players=6, blinds=[50, 100], stack=10000)")
    match = Match(game, [make_agent(game, "equity")] * game.seats, seed=1, kept_deals=_OWN_DEALS)
    ended = []
    for played in match.play_refereed(0, _OWN_DEALS).games:
        state = game.new_state(played.seed, played.deal)
        for move in played.moves:
            state.apply(move)
        ended.append((state, [f"player {slot}" for slot in played.slots]))
    return game.write_records(ended)


def _write(path: Path, text: str, count: int) -> Path:
    """Write a file of so many hands, by repeating those of a text."""
    hands = itertools.cycle(re.split(r"^\[\d+\]\n", text, flags=re.MULTILINE)[1:])
    with path.open("w") as file:
        file.writelines(f"[{number}]\n{next(hands)}\n" for number in range(1, count + 1))
    return path


def _pokerkit_seconds(path: Path) -> float:
    start = time.perf_counter()
    ended = subprocess.run([sys.executable, "-c", _POKERKIT, path], capture_output=True, check=True)
    assert int(ended.stdout) == FEW
    return time.perf_counter() - start


def _race(what: str, text: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        few = _write(Path(folder, "few.phhs"), text, FEW)
        many = _write(Path(folder, "many.phhs"), text, MANY)
        assert sparring("replay", few).printed["skipped"] == 0
        turns = [(sparring("replay", few), _pokerkit_seconds(few)) for _ in range(TURNS)]
        large = sparring("replay", many)
    assert len(large.printed["games"]) == MANY
    ours = median(command.wall_seconds for command, _ in turns)
    theirs = median(seconds for _, seconds in turns)
    ratio = median(seconds / command.wall_seconds for command, seconds in turns)
    show(f"{FEW:,} {what}: {FEW / ours:,.0f}/s against {FEW / theirs:,.0f}/s", ratio, at_least=5)
    show(f"Time for {MANY:,}, at {MANY / large.wall_seconds:,.0f}/s", large.wall_seconds / ours, at_most=11)
    show(f"Memory for {MANY:,}, {large.megabytes:,.0f} MB", large.megabytes / turns[0][0].megabytes, at_most=1.1)


def replay() -> None:
    """The whole `replay` command, against a script that has PokerKit play the same file to its finishing stacks."""
    _race("exported hands", _own_hands())
    if REAL_HANDS.exists():
        _race("of Pluribus's hands", REAL_HANDS.read_text())


BENCHMARKS = [replay]
