"""`sparring join`, by which a person, a bot or a built-in agent takes a seat at a networked table."""

import itertools
import json
import os
import pty
import re
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from sparring.agents.table.address import SeatAddress
from sparring.agents.table.messages import Greeting
from sparring.agents.table.relay import UnknownGame, game_named

from .table_clients import BLUFF, PATIENCE, TOKEN

SPARRING = str(Path(sys.executable).with_name("sparring"))


def test_a_taken_port_and_a_wrong_token_are_refused(host, refused):
    seat = host("kuhn_poker").seats[0]
    refused(["table", "kuhn_poker", "--port", seat.port], "Give another --address or --port")
    refused(["join", seat.place, "random"], "needs its token")
    refused(["join", str(seat)[:-1], "random"], "32 hexadecimal digits")
    refused(["join", seat.place, "random", "--token", TOKEN], "no seat at this table has that token")


def test_addresses_are_read_back():
    for seat in (SeatAddress("::1", 80, TOKEN), SeatAddress("my-host.example", 65535, TOKEN)):
        assert SeatAddress.read(f" {seat}\n") == SeatAddress.read(seat.place, TOKEN.upper()) == seat


@pytest.mark.parametrize("game", [BLUFF, "bluff.py:Bluff", 'openspiel(name="efg_game(filename=notes)")', "installed"])
def test_a_client_loads_no_game_but_a_compiled_one_at_a_tables_word(game):
    greeting = Greeting(game=game, identity=game, seed=0, deals=1, move_seconds=1, wait_seconds=1)
    assert isinstance(game_named(greeting), UnknownGame)


def test_a_bot_joins_a_game_whose_file_it_does_not_have(host, sparring, bot, monkeypatch, tmp_path):
    spec = bot("""
        class Bot:
            def act(self, view, rng):
                return view.legal_actions[-1] if view.observation["card"] else 1 / 0

            def observe(self, view, returns):
                print("won", returns[view.seat])
    """)
    table = host(BLUFF, agents=["random"], deals=40, seed=2**62)
    assert "--game" in sparring("join", table.seats[0], "ismcts").err
    monkeypatch.setenv("SPARRING_TOKEN", table.seats[0].token)
    ended = sparring("join", table.seats[0].place, spec, "--json")
    (own,) = [row for row in ended.json["standings"] if row["agent"] == "bot.py:Bot"]
    assert sum(map(float, re.findall(r"^won (.*)", ended.err, re.MULTILINE))) == own["total"]
    assert "1 / 0" in ended.err
    assert {(row["message"], row["traceback"]) for row in table.rows("faults")} == {
        ("ZeroDivisionError: division by zero", "")
    }


@pytest.mark.parametrize(("game", "agent"), [("holdem", ["equity"]), (BLUFF, ["ismcts", "--game", BLUFF])])
def test_a_built_in_agent_joins(host, sparring, game, agent):
    table = host(game, agents=["random"], deals=4)
    assert sparring("join", table.seats[0], *agent, "--json").json["deals"] == 4
    assert table.report.faults == []


def test_join_comes_back_by_itself_and_shows_a_tables_text_as_text(sparring, pool, monkeypatch):
    """The table is a mock. A line that is typed after a missed turn is not played."""
    start = {"game": "[red]x", "identity": "x", "seed": 0, "deals": 1, "move_seconds": 9, "wait_seconds": PATIENCE}
    keys, typing = os.pipe()

    def serve(listener):
        answers = []
        for is_back in (False, True):
            with listener.accept()[0] as link, link.makefile("rwb", buffering=0) as file:
                assert file.readline().strip().decode() == TOKEN
                file.write(json.dumps({"start": start, "id": 1}).encode() + b"\n")
                file.readline()
                if is_back:
                    os.write(typing, b"late\nfresh\n")
                file.write(json.dumps({"view": {}, "text": "\x1b[2J[/b]", "id": 2}).encode() + b"\n")
                if is_back:
                    answers.append(json.loads(file.readline()))
                    file.write(b'{"goodbye": "\\u001b]0;title"}\n')
        return answers

    with socket.create_server(("127.0.0.1", 0)) as listener, os.fdopen(keys) as stdin:
        listener.settimeout(PATIENCE)
        monkeypatch.setattr(sys, "stdin", stdin)
        served = pool.submit(serve, listener)
        ended = sparring("join", SeatAddress(*listener.getsockname(), TOKEN))
    os.close(typing)
    assert served.result() == [{"action": "fresh", "id": 2}]
    assert ended.status == 1
    assert "[red]x" in ended.out and "\\x1b[2J[/b]" in ended.out
    assert "\x1b" not in ended.out + ended.err


def at_a_terminal(address, name):
    """Join on a pseudo-terminal, make a typo and then call every bet, and give what the screen showed."""
    ours, theirs = pty.openpty()
    command = [SPARRING, "join", address, "--name", name]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "dumb"})
    os.close(theirs)
    moves = itertools.chain([b"cal\n"], itertools.repeat(b"call\n"))
    screen = b""
    try:
        with suppress(OSError):  # Linux says so when the terminal closes
            while content := os.read(ours, 65_536):
                screen += content
                if screen.endswith(b"\n> "):
                    os.write(ours, next(moves))
        assert process.wait(PATIENCE) == 0, screen
    finally:
        process.kill()
        os.close(ours)
    return screen.decode()


@pytest.mark.slow
def test_two_terminals_and_a_bot_finish_their_games(pool, spawn, bot):
    caller = bot("class Bot:\n    def act(self, view, rng):\n        return 'call'")
    table = spawn("table", "holdem(players=3)", "--deals", 3, "--move-seconds", PATIENCE, "--no-record", "--json")
    first, second, third = (seat["address"] for seat in json.loads(table.stdout.readline())["seats"])
    assert first.startswith("127.0.0.1:")
    terminals = [pool.submit(at_a_terminal, first, "ada"), pool.submit(at_a_terminal, second, "bob")]
    assert spawn("join", third, f"cal={caller}").wait(PATIENCE) == 0
    report = json.loads(table.stdout.read())
    assert (table.wait(), report["deals"], report["faults"]) == (0, 3, [])
    totals = {row["agent"]: row["total"] for row in report["standings"]}
    assert set(totals) == {"ada", "bob", "cal"} and sum(totals.values()) == 0
    for name, other, terminal in zip(("ada", "bob"), ("bob", "ada"), terminals, strict=True):
        screen = terminal.result(PATIENCE)
        assert "'cal' is not legal here" in screen
        assert f"{other}: check" in screen
        assert float(re.findall(r"Running total: (\S+) chips", screen)[2]) == totals[name]
