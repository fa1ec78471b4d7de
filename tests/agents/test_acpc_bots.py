"""ACPC bots as users bring them: how they are started, recognised and refused, and what their mistakes cost."""

import pickle
import re
import shutil
import subprocess
import sys
import textwrap
from contextlib import closing

import psutil
import pytest

from sparring import flows
from sparring.agents import make_agent
from sparring.agents.games.holdem.acpc import program, relay
from sparring.engine import make_game
from sparring.engine.referee import Limits, play_game, take_seat
from sparring.engine.sitting import Sitting

GAME = "holdem(stack=20000, blinds=[50, 100])"

# It answers every state, even out of turn, as the simplest bots do.
BOT = """
import os, socket, sys, time
{before}
connection = socket.create_connection((sys.argv[1], int(sys.argv[2])))
def send(text):
    connection.sendall(text.encode() + b"\\r\\n")
send("VERSION:2.0.0")
for line in connection.makefile():
    state = line.strip()
    {answer}
{after}
"""
CALL = "send(state + ':c')"
OWN_BOT = "class Bot:\n    def act(self, view, rng):\n        return 'call'\n"


@pytest.fixture
def acpc(tmp_path):
    """Write a bot from the parts of BOT, and give its path."""

    def write(answer=CALL, *, before="", after="", name="player.py"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(BOT.format(before=before, answer=answer, after=after).replace("TMP_PATH", repr(str(tmp_path))))
        return path

    return write


@pytest.fixture
def example(repository):
    return repository / "examples" / "bots" / "acpc_player.py"


def play(spec, *, opponent="check_call", hands=3, move_seconds=30):
    """Play some hands with the bot on the button. Give their states, its faults, and its printing."""
    game = make_game(GAME)
    states = [game.new_state(1, deal) for deal in range(hands)]
    other = take_seat(game, make_agent(game, opponent), (1,))
    with take_seat(game, make_agent(game, str(spec)), (0,), Limits(move_seconds=move_seconds)) as seat:
        faults = [fault for deal, state in enumerate(states) for fault in play_game(state, [seat, other], 1, deal)]
    return states, faults, seat.printed


@pytest.mark.slow
def test_a_bot_that_always_calls_plays_the_games_of_its_built_in_twin(acpc):
    results = [
        flows.tournament("holdem(players=3, stack=400)", [f"bot={spec}", "random"], deals=40, seed=1, record=False)
        for spec in (f"{acpc()}:acpc", "check_call")
    ]
    assert results[0].faults.empty
    assert results[0].pairs["mean"][0] == pytest.approx(results[1].pairs["mean"][0], abs=1e-9)


def test_the_example_plays_with_no_fault_and_no_warning(example, sparring):
    found = sparring("check", GAME, f"{example}:acpc", "--deals", 50, "--seed", 1, "--json").json
    assert (found["faults"], found["printed"], found["moves"] > 50) == (0, "", True)


def test_an_invalid_action_is_no_fault_and_is_pointed_out_once(acpc):
    states, faults, printed = play(acpc("send('# thinking'); send(''); send('what?'); send(state + ':r1')"))
    assert faults == []
    assert [move.action for move in states[0].history[:4]] == ["raise 200", "call", "check", "bet 100"]
    assert (printed.count("too small"), printed.count("is ignored"), printed.count("ACPC dealer")) == (1, 1, 2)
    assert "'what?'" in printed


def test_a_bot_that_never_echoes_the_state_is_slow_and_is_told_why(acpc):
    _, faults, printed = play(acpc("send('c')"), hands=1, move_seconds=0.3)
    assert {fault.kind for fault in faults} == {"slow"}
    assert "does not echo the state" in printed


@pytest.mark.parametrize(
    ("ending", "words"),
    [("sys.exit(3)", "exited with status 3"), ("os.kill(os.getpid(), 9)", "Killed"), ("1 / 0", "ZeroDivisionError")],
)
def test_a_bot_that_ends_is_a_fault_and_is_started_again(acpc, ending, words):
    spec = acpc(f"{ending} if state.startswith('MATCHSTATE:1:1::') else {CALL}")
    states, (fault,), _ = play(spec, hands=3)
    assert fault.kind == "exit"
    assert words in fault.message + fault.traceback
    assert [state.history[0].action for state in states] == ["call", "fold", "call"]


def test_a_bot_may_finish_after_its_last_hand_but_is_not_left_running(acpc, tmp_path, eventually):
    after = "print('last:', state); open(TMP_PATH + '/pid', 'w').write(str(os.getpid())); time.sleep(600)"
    _, faults, printed = play(acpc("send(state + ':f')", before="state = None", after=after))
    assert (faults, "last: MATCHSTATE:1:2:f:|" in printed) == ([], True)
    pid = int((tmp_path / "pid").read_text())
    eventually(lambda: pid not in {p.pid for p in psutil.process_iter(["status"]) if p.info["status"] != "zombie"})


def test_a_start_script_is_preferred_and_may_leave_a_late_bot_in_the_background(acpc, tmp_path):
    acpc(before="time.sleep(0.2); print(open('weights.txt').read(), sys.argv[3])", name="team/bot.py")
    (tmp_path / "team" / "weights.txt").write_text("heavy")
    (tmp_path / "team" / "subprocess.py").write_text("raise SystemExit('the relay imported a file of the bot')")
    (tmp_path / "team" / "startme.sh").write_text("python bot.py $1 $2 fast &\n")
    _, faults, printed = play(tmp_path / "team")
    assert (faults, "heavy fast" in printed) == ([], True)


@pytest.mark.skipif(not shutil.which("perl"), reason="the bot is in Perl")
def test_a_script_in_another_language_enters_unmarked(tmp_path):
    script = r"""
        use IO::Socket::INET;
        my $dealer = IO::Socket::INET->new("$ARGV[0]:$ARGV[1]") or die "usage: HOST PORT";
        print $dealer "VERSION:2.0.0\r\n";
        while (<$dealer>) { s/\s+$//; print $dealer "$_:r20000\r\n" if /^MATCHSTATE:1:\d+::/ }
    """
    (tmp_path / "it's all in.pl").write_text(textwrap.dedent(script))
    states, faults, printed = play(tmp_path / "it's all in.pl")
    assert (faults, printed, states[2].history[0].action) == ([], "", "raise 20000")


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("raise SystemExit('no strategy file')", "no strategy file"),
        ("print('usage: bot GAME HOST PORT')", "ended with status 0 before it connected"),
        (BOT.replace("VERSION:2.0.0", "hello"), "must be VERSION:2.0.0, but it sent 'hello'"),
        (BOT.replace('send("VERSION:2.0.0")', "sys.exit()"), "but it closed its connection"),
    ],
    ids=["crashes", "ends", "no version", "hangs up"],
)
def test_a_bot_that_does_not_start_is_refused_with_its_printing(tmp_path, refused, source, words):
    (tmp_path / "player.py").write_text(source.format(before="", answer=CALL, after=""))
    refused(["check", GAME, f"{tmp_path / 'player.py'}:acpc"], words)


def test_a_script_with_windows_line_endings_is_refused(tmp_path, refused):
    (tmp_path / "startme.sh").write_bytes(b"#!/bin/sh\r\n")
    refused(["check", GAME, tmp_path / "startme.sh"], "Unix line endings")


def test_a_bare_name_is_told_to_become_a_path(refused):
    refused(["check", GAME, "player:acpc"], "write ./player:acpc")


def test_a_bot_that_never_connects_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(program, "CONNECT_SECONDS", 0.1)
    (tmp_path / "idle.py").write_text(
        "import time\nfrom pathlib import Path\nwhile Path('wait').exists(): time.sleep(0.05)"
    )
    (tmp_path / "wait").touch()
    try:
        with pytest.raises(program.NotStartedError, match=r"did not connect .* within 0\.1 s"):
            program.Program(tmp_path / "idle.py")
    finally:
        (tmp_path / "wait").unlink()


@pytest.mark.parametrize(
    ("game", "settings", "words"),
    [
        ("holdem(players=6)", "", "use the game 'holdem(blinds=[50, 100], players=6, stack=20000)'"),
        ("holdem(stack=40000, blinds=[100, 200])", "", "stacks of 20,000 and blinds of 50 and 100"),
        ("holdem(stack=[400, 200])", "", "stacks of 20,000"),
        ("holdem(stack=400, ante=1)", "", "no antes"),
        ("holdem(stack=400, freezeout=true)", "", "cannot play a freeze-out"),
        ("kuhn_poker", "", "only no-limit hold'em"),
        (GAME, "(stack=10000)", "use the game 'holdem(blinds=[50, 100], stack=10000)'"),
        (GAME, "(blinds=[100, 50])", "the small blind and then the big one"),
        (GAME, "(stacks=1)", "Did you mean stack"),
    ],
)
def test_other_rules_than_a_bot_assumes_are_refused(example, refused, game, settings, words):
    refused(["tournament", game, f"{example}:acpc{settings}", "random"], words)


def test_a_bot_can_be_said_to_assume_other_stacks(acpc, sparring):
    spec = f"{acpc('print(state); ' + CALL)}:acpc(stack=2000, blinds=[10, 20])"
    printed = sparring("check", "holdem", spec, "--deals", 30, "--seed", 1, "--json").json["printed"]
    assert max(map(int, re.findall(r"r(\d+)", printed))) in range(1000, 2001, 10)


def test_stacks_that_carried_over_are_never_passed_off_as_full_ones(example):
    game = make_game(GAME)
    with take_seat(game, make_agent(game, str(example)), (0,), Limits(move_seconds=30)) as seat:
        seat.begin(0, 0, 0)
        fault = seat.move(make_game("holdem(stack=[19000, 21000], blinds=[50, 100])").new_state(0))
    assert "needs the stacks to be reset" in fault.message


def test_stacks_are_reset_when_a_person_plays_one(example):
    game = make_game(GAME)
    with closing(Sitting(game, [("bot", make_agent(game, f"{example}:acpc"))], seed=1)) as sitting:
        sitting.play("fold")
        sitting.deal()
        assert (sitting.total, sitting.view.starting_stacks, sitting.faults) == (-50, (20_000, 20_000), [])


def test_a_hand_that_was_cut_off_is_followed_by_a_new_one(acpc):
    game = make_game(GAME)
    with take_seat(game, make_agent(game, f"{acpc('print(state); ' + CALL)}:acpc"), (0,), Limits(30)) as seat:
        seat.begin(0, 0, 0)
        assert [seat.move(game.new_state(0, deal)) for deal in (0, 0, 1)] == [None] * 3
    assert [line.split(":")[2] for line in seat.printed.splitlines()] == ["0", "1", "2"]


def test_a_bot_that_loads_as_one_of_ours_stays_one(bot, tmp_path, refused):
    game = make_game(GAME)
    bot(OWN_BOT, "team/player.py")
    bot("from player import Bot  # its class used to read MATCHSTATE lines", "team/bot.py")
    bot(OWN_BOT.replace("Bot", "Acpc"), "named.py")
    assert make_agent(game, str(tmp_path / "team")).identity.startswith("bot#")
    assert make_agent(game, f"{tmp_path / 'named.py'}:Acpc").identity.startswith("Acpc#")
    bot(f"import MATCHSTATE\n{OWN_BOT}", "broken.py")
    refused(["check", GAME, tmp_path / "broken.py"], "broken.py, line 1: ModuleNotFoundError")


def test_identity_follows_the_content_and_the_assumed_rules(example, tmp_path):
    game = make_game("holdem(stack=400)")
    moved = shutil.copy(example, tmp_path / "moved.py")
    specs = [f"{example}:acpc", str(moved), f"{example}:ACPC(stack=400, blinds=[1, 2])"]
    marked, recognised, told = (make_agent(game, spec) for spec in specs)
    assert marked.identity == recognised.identity != told.identity
    assert pickle.loads(pickle.dumps(marked)) == marked  # noqa: S301


def test_debugging_raises_at_the_first_fault(acpc):
    with pytest.raises(RuntimeError, match="exited with status 3"):
        flows.tournament(GAME, [str(acpc("sys.exit(3)")), "random"], deals=2, record=False, debug=True)


@pytest.mark.slow
def test_a_league_takes_one_from_its_folder_and_is_repeated_from_a_bundle(example, bot, store, sparring, tmp_path):
    bot(OWN_BOT, "class/ada.py")
    shutil.copy(example, tmp_path / "class" / "bob.py")
    report = store("league", game=GAME, agents=["random"], entrants=str(tmp_path / "class"), deals=8, seed=1)
    assert sorted(row.agent for row in report.standings) == ["ada", "bob", "random"]
    assert sparring("export", tmp_path / "bundle.zip", "--run", report.run_id).status == 0
    shutil.rmtree(tmp_path / "class")
    assert sparring("run", tmp_path / "bundle.zip", "--trust", "--json").json["matches"]


def test_the_relay_does_without_the_compiler():
    subprocess.run(
        [sys.executable, "-c", f"import sys, {relay.__name__}; assert 'numba' not in sys.modules"], check=True
    )
