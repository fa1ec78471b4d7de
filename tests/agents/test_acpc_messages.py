"""What an ACPC bot is sent, held to the competition's own dealer and rules."""

import dataclasses
import json
import re
import runpy
from contextlib import ExitStack

import numpy as np
import pyspiel
import pytest

from sparring.agents import make_agent
from sparring.agents.games.holdem.acpc.messages import match_states, read_action
from sparring.engine import make_game
from sparring.engine.cards.deck import RANKS, SUITS, mask_of
from sparring.engine.referee import Limits, play_game, take_seat

SCRIPTED_BOT = """
import json, socket, sys
answers = json.load(open("answers.json"))
connection = socket.create_connection((sys.argv[1], int(sys.argv[2])))
connection.sendall(b"VERSION:2.0.0\\r\\n")
received = []
for line in connection.makefile("rb"):
    received.append(line)
    connection.sendall(answers.get(line.decode().strip(), "").encode())
open(TMP_PATH + "/received-PLAYER", "wb").write(b"".join(received))
"""

HEADS_UP = """
TO 1 MATCHSTATE:0:0::Kd3c|
TO 2 MATCHSTATE:1:0::|7h2s
FROM 2 MATCHSTATE:1:0::|7h2s:f
TO 1 MATCHSTATE:0:0:f:Kd3c|
TO 2 MATCHSTATE:1:0:f:|7h2s
TO 1 MATCHSTATE:1:1::|AsAh
TO 2 MATCHSTATE:0:1::QdJd|
FROM 1 MATCHSTATE:1:1::|AsAh:r300
TO 1 MATCHSTATE:1:1:r300:|AsAh
TO 2 MATCHSTATE:0:1:r300:QdJd|
FROM 2 MATCHSTATE:0:1:r300:QdJd|:c
TO 1 MATCHSTATE:1:1:r300c/:|AsAh/Td9d2c
TO 2 MATCHSTATE:0:1:r300c/:QdJd|/Td9d2c
FROM 2 MATCHSTATE:0:1:r300c/:QdJd|/Td9d2c:r750
TO 1 MATCHSTATE:1:1:r300c/r750:|AsAh/Td9d2c
TO 2 MATCHSTATE:0:1:r300c/r750:QdJd|/Td9d2c
FROM 1 MATCHSTATE:1:1:r300c/r750:|AsAh/Td9d2c:r20000
TO 1 MATCHSTATE:1:1:r300c/r750r20000:|AsAh/Td9d2c
TO 2 MATCHSTATE:0:1:r300c/r750r20000:QdJd|/Td9d2c
FROM 2 MATCHSTATE:0:1:r300c/r750r20000:QdJd|/Td9d2c:c
TO 1 MATCHSTATE:1:1:r300c/r750r20000c//:QdJd|AsAh/Td9d2c/4s/8c
TO 2 MATCHSTATE:0:1:r300c/r750r20000c//:QdJd|AsAh/Td9d2c/4s/8c
"""
HEADS_UP_LOG = """
STATE:0:f:Kd3c|7h2s:50|-50:A|B
STATE:1:r300c/r750r20000c//:QdJd|AsAh/Td9d2c/4s/8c:20000|-20000:B|A
"""


def table(stack=20_000, blinds=(50, 100), players=2):
    return make_game(f"holdem(players={players}, stack={stack}, blinds={list(blinds)}, all_in_equity=false)")


def cards_in(text):
    return re.findall("..", text)


def highest_first(messages):
    """Put the cards of each hole and each flop in the order of Sparring's views."""

    def ordered(found):
        cards = sorted(cards_in(found[0]), key=lambda card: (RANKS.index(card[0]), SUITS.index(card[1])))
        return "".join(reversed(cards))

    return re.sub(f"([{RANKS}][{SUITS}]){{2,3}}(?=[|/:\r])", ordered, messages)


def dealt(game, cards):
    """Start a heads-up hand with the cards of a line of the log. Seat 0 is the button, which is position 1."""
    holes, *streets = cards.split("/")
    state = game.new_state(0)
    state.record["hole"][:2] = [mask_of(hole) for hole in reversed(holes.split("|"))]
    for count in range(1, len(streets) + 1):
        state.record["boards"][count] = mask_of("".join(streets[:count]))
    return state


def keep_dealt_order(state, cards):
    """A state holds cards as sets. Let its views list them as they were dealt, and change nothing else."""
    real_view = state.view

    def view(seat):
        real = real_view(seat)
        return dataclasses.replace(
            real,
            hole=tuple(sorted(real.hole, key=cards.index)),
            board=tuple(sorted(real.board, key=cards.index)),
            shown={other: tuple(sorted(hole, key=cards.index)) for other, hole in real.shown.items()},
        )

    state.view = view


@pytest.fixture
def replay(bot, tmp_path):
    """Play a logged match again, between two bots that answer as its players did, and compare all that they get."""

    def play(game, messages, log, *, as_dealt=False):
        lines = [line.split(" ") for line in messages.splitlines(keepends=True)]
        hands = [line.split(":") for line in log.splitlines() if line.startswith("STATE")]
        with ExitStack() as stack:
            seats = {}
            for name, player in zip("AB", "12", strict=True):
                bot(SCRIPTED_BOT.replace("PLAYER", player), f"{name}/bot.py")
                answers = {text.rpartition(":")[0]: text for *route, text in lines if route == ["FROM", player]}
                (tmp_path / name / "answers.json").write_text(json.dumps(answers))
                agent = make_agent(game, f"{tmp_path / name}:acpc")
                seats[name] = stack.enter_context(take_seat(game, agent, (0,), Limits(move_seconds=30)))
            for _, number, _, cards, returns, names in hands:
                state = dealt(game, cards)
                if as_dealt:
                    keep_dealt_order(state, cards)
                assert play_game(state, [seats[name] for name in reversed(names.split("|"))], 0, int(number)) == []
                scale = 100 // game.blinds[1]
                assert "|".join(f"{won * scale:.0f}" for won in reversed(state.returns())) == returns
        assert [seat.printed for seat in seats.values()] == ["", ""]
        for player in "12":
            expected = "".join(text for *route, text in lines if route == ["TO", player])
            assert (tmp_path / f"received-{player}").read_bytes() == expected.encode()
        return len(hands)

    return play


@pytest.mark.parametrize("as_dealt", [True, False], ids=["cards as dealt", "cards highest first"])
def test_a_real_dealers_messages_are_matched_byte_for_byte(replay, shared_data, as_dealt):
    messages = (shared_data / "acpc-messages.txt").read_bytes().decode()
    log = (shared_data / "acpc-match.log").read_text()
    assert replay(table(), messages if as_dealt else highest_first(messages), log, as_dealt=as_dealt) == 60


@pytest.mark.parametrize("chips", [{}, {"stack": 400, "blinds": (1, 2)}], ids=["as assumed", "scaled"])
def test_a_walk_and_an_all_in_are_told_in_full(replay, chips):
    assert replay(table(**chips), HEADS_UP.lstrip().replace("\n", "\r\n"), HEADS_UP_LOG) == 2


def test_a_player_who_folded_follows_the_hand_to_its_showdown():
    state = table(players=3).new_state(0)
    state.record["hole"][:3] = [mask_of(hole) for hole in ("KsQs", "9c9d", "7h2c")]
    state.record["boards"][1:] = [mask_of(board) for board in ("Ah8d3c", "Ah8d3cJs", "Ah8d3cJs4h")]
    for action in ("fold", 250, "call", "check", "check", 400, "call", "check", "check"):
        state.apply(action)
    assert [line.removeprefix("MATCHSTATE:2:7:") for line in match_states(state.view(2), hand_number=7, scale=1)] == [
        ":||7h2c",
        "f:||7h2c",
        "fr250:||7h2c",
        "fr250c/:||7h2c/Ah8d3c",
        "fr250c/c:||7h2c/Ah8d3c",
        "fr250c/cc/:||7h2c/Ah8d3c/Js",
        "fr250c/cc/r650:||7h2c/Ah8d3c/Js",
        "fr250c/cc/r650c/:||7h2c/Ah8d3c/Js/4h",
        "fr250c/cc/r650c/c:||7h2c/Ah8d3c/Js/4h",
        "fr250c/cc/r650c/cc:KsQs|9d9c|7h2c/Ah8d3c/Js/4h",
    ]


def acpc_rules(players, stack):
    """OpenSpiel's `universal_poker` wraps the competition's own code. Its actions are fold, call, and the totals."""
    blinds = "2 1" if players == 2 else "1 2" + " 0" * (players - 2)
    return pyspiel.load_game(
        "universal_poker",
        {
            "betting": "nolimit",
            "bettingAbstraction": "fullgame",
            "numPlayers": players,
            "stack": " ".join([str(stack)] * players),
            "blind": blinds,
            "firstPlayer": "2 1 1 1" if players == 2 else "3 1 1 1",
            "numRounds": 4,
            "numSuits": 4,
            "numRanks": 13,
            "numHoleCards": 2,
            "numBoardCards": "0 3 1 1",
        },
    )


def betting_of(theirs):
    while theirs.is_chance_node():
        theirs.apply_action(theirs.legal_actions()[0])
    return re.search(r"STATE:0:(.*?):", str(theirs))[1]


@pytest.mark.parametrize("players", range(2, 10))
def test_positions_betting_and_legal_moves_agree_with_the_competitions_code(players, repository):
    game = table(stack=40, blinds=(1, 2), players=players)
    rules = acpc_rules(players, stack=40)
    example = runpy.run_path(str(repository / "examples" / "bots" / "acpc_player.py"))
    rng = np.random.default_rng(players)
    for deal in range(40):
        ours = game.new_state(1, deal)
        theirs = rules.new_initial_state()
        while True:
            view = ours.view(ours.to_move or 0)
            _, position, _, betting, _ = match_states(view, hand_number=0, scale=1)[-1].split(":")
            assert betting == betting_of(theirs)
            followed, _ = example["follow"](betting, players, stack=40, blinds=(1, 2))
            if ours.to_move is None:
                assert (theirs.is_terminal(), followed) == (True, None)
                break
            assert int(position) == theirs.current_player() == followed
            answers = {0: ":f", 1: ":c"} | {total: f":r{total}" for total in range(2, 42)}
            readings = {code: read_action(text, view, scale=1) for code, text in answers.items()}
            legal = [code for code, reading in readings.items() if not reading.correction]
            assert legal == theirs.legal_actions()
            code = rng.choice([1, 1, 1, *legal[:4], legal[-1]])
            ours.apply(readings[code].action)
            theirs.apply_action(code)


@pytest.mark.parametrize(
    ("text", "action", "correction"),
    [
        (":c", "call", ""),
        (":K", "call", ""),
        (":r1000", 14, ""),
        (":B 1000.0 # as C's scanf reads it", 14, ""),
        (":r1024", 14, "rounded to a multiple of 50"),
        (":r1025", 15, "rounded to a multiple of 50"),
        (":r399", 2, "too small"),
        (":r-5", 2, "too small"),
        (":r20000", 394, ""),
        (":r" + "9" * 4000, 394, "too large"),
        (":f", "call", "nothing to call"),
        (":r", "call", "other than"),
        (":x", "call", "other than"),
        ("\r:r1000", "call", "other than"),
        ("", "call", "other than"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_an_answer_is_made_legal_as_the_dealer_does(text, action, correction):
    state = table(stack=400, blinds=(1, 2)).new_state(0)
    state.apply(6)
    state.apply("call")
    reading = read_action(text, state.view(state.to_move), scale=50)
    assert reading.action == action
    assert correction in reading.correction if correction else reading.correction is None
    state.apply(reading.action)


def test_a_raise_over_an_all_in_is_a_call():
    state = table().new_state(0)
    state.apply(20_000)
    assert read_action(":r20000", state.view(1), scale=1).action == "call"
