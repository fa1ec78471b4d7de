"""Users' bots in processes of their own: how they load and play, and what their faults cost."""

import os
import shutil
import signal

import psutil
import pytest

from sparring import flows
from sparring.agents import make_agent
from sparring.engine import make_game
from sparring.engine.games.registry import GAMES


def against_carrot(spec, deals=20, **options):
    return flows.tournament("unit_war", [f"bot={spec}", "carrot"], deals=deals, seed=1, record=False, **options)


def test_a_python_twin_of_a_built_in_plays_the_same_games(bot):
    twin = bot("""
        class Bot:
            def __init__(self, size):
                self.size = size
            def act(self, view, rng):
                if view.bet is None or (view.bet < self.size and "raise" in view.legal_actions):
                    return self.size
                return "call" if view.bet <= self.size else "fold"
    """)
    python = against_carrot(twin + "(size=0.8)", 600)
    compiled = against_carrot("daikon(bet=0.8)", 600)
    assert (python.compiled, compiled.compiled) == (False, True)
    for figure in ("mean", "ci95_low"):
        assert python.pairs[figure][0] == pytest.approx(compiled.pairs[figure][0], abs=1e-12)


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        ("return 1 / 0", "crash", "ZeroDivisionError"),
        ("raise SystemExit(3)", "crash", "SystemExit"),
        ("return float('nan')", "illegal", "NaN"),
        ("return 7", "illegal", "above the maximum of 1"),
        ("return 10**999", "illegal", "too large"),
        ("return None", "illegal", "None is not legal"),
        ("while True: pass", "slow", "within the limit of 0.05 s"),
        ("import os; os._exit(3)", "exit", "exited with status 3"),
        ("import ctypes; ctypes.string_at(0)", "exit", "Segmentation fault"),
        ("return len(bytearray(3 << 30))", "crash", "MemoryError"),
        ("return input()", "crash", "EOFError"),
    ],
)
def test_a_mistake_is_counted_and_shown(bot, body, kind, words):
    spec = bot(f"class Bot:\n    def act(self, view, rng):\n        {body}")
    result = against_carrot(spec, deals=3, move_seconds=0.05 if kind == "slow" else None)
    (fault,) = result.to_dict()["faults"]
    assert (fault["agent"], fault["kind"]) == ("bot", kind)
    assert words in fault["message"]
    assert (body in fault["traceback"]) == (kind == "crash")
    assert dict(zip(result.standings["agent"], result.standings["faults"], strict=True)) == {
        "carrot": 0,
        "bot": fault["count"],
    }
    assert fault["count"] >= 6
    assert result.pairs["mean"][0] == pytest.approx(-0.001)  # it bets the least and folds, so it loses the ante


def test_a_bot_that_remembers_cards_never_meets_a_deal_twice(bot):
    spec = bot("""
        SEEN = set()
        class Bot:
            def act(self, view, rng):
                assert len(view.history) > 1 or view.strength not in SEEN
                return view.legal_actions[-1] if view.bet is None else "call"
            def observe(self, view, returns):
                SEEN.update([view.strength, view.opponent_strength])
    """)
    result = flows.tournament("unit_war", [spec, spec, "broccoli"], deals=600, seed=1, record=False)
    assert result.standings["faults"].sum() == 0


def test_a_bot_lives_through_a_match_and_is_told_each_ending(bot):
    spec = bot("""
        class Bot:
            games = 0
            def act(self, view, rng):
                return rng.choice(view.legal_actions)
            def observe(self, view, returns):
                self.games += 1
                assert self.games < 256, "a whole match"
    """)
    assert against_carrot(spec, deals=600).faults["count"][0] == 4  # two whole matches in each of two rotations


def test_twin_bots_tie_exactly_and_replay(bot):
    spec = bot("class Bot:\n    def act(self, view, rng):\n        return rng.choice(view.legal_actions)")
    assert flows.tournament("unit_war", [spec, spec], deals=300, record=False).pairs["mean"][0] == 0
    assert against_carrot(spec, 600, workers=1).pairs.equals(against_carrot(spec, 600, workers=3).pairs)


def test_what_a_bot_prints_stays_out_of_the_results(bot, sparring):
    spec = bot(
        "print('loading')\nclass Bot:\n    def act(self, view, rng):\n        print('hm'); return view.legal_actions[0]"
    )
    ended = sparring("tournament", "schafkopf", spec, "rules", "--deals", 2, "--no-record", "--json")
    assert ended.json["faults"] == []
    assert "hm" in sparring("check", "schafkopf", spec, "--deals", 2).out


def test_identity_follows_the_content_not_the_path(bot):
    source = (
        "from dataclasses import dataclass\n@dataclass\nclass Bot:\n    x: 'int' = 0\n    def act(self, view, rng): ..."
    )
    specs = [bot(source, "a.py"), bot(source, "b (1).py"), bot(source + "\n# edited", "c.py"), bot(source) + "(x=1)"]
    first, moved, edited, tuned = (make_agent(make_game("unit_war"), spec).identity for spec in specs)
    assert first == moved
    assert len({first, edited, tuned}) == 3


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("class Bot(:", "bot.py, line 1"),
        ("\nimport no_such_module", "line 2: ModuleNotFoundError"),
        ("class Bots:\n    def act(self, view, rng): ...", "Did you mean Bots"),
        ("class Bot: ...", "needs a method act"),
        ("import os; os.abort()", "while it was loading"),
        ("class Bot:\n    def __init__(self, depth): ...\n    def act(self, view, rng): ...", "depth"),
        ("raise SystemExit", "SystemExit"),
    ],
)
def test_a_broken_bot_file_is_refused(bot, refused, source, words):
    refused(["tournament", "unit_war", bot(source), "carrot"], words)


@pytest.mark.parametrize("game", GAMES)
def test_a_bot_plays_alike_in_its_own_process_and_in_ours(bot, game):
    spec = bot("""
        import zlib
        class Bot:
            def act(self, view, rng):
                return view.legal_actions[(zlib.crc32(repr(view).encode()) + rng.integers(9)) % len(view.legal_actions)]
    """)
    apart, within = (
        flows.tournament(game, [spec, "random"], deals=10, seed=1, record=False, debug=d) for d in (False, True)
    )
    assert apart.standings.equals(within.standings)
    assert apart.faults.empty


def test_debugging_raises_the_bots_own_error(bot):
    with pytest.raises(ZeroDivisionError, match="The bot saw: UnitWarView"):
        against_carrot(bot("class Bot:\n    def act(self, view, rng):\n        return 1 / 0"), debug=True)


def test_a_bot_that_hangs_once_plays_on_and_one_that_always_does_sits_out(bot, store):
    from sparring.infra import query

    once = bot("""
        import pathlib, time
        class Bot:
            def act(self, view, rng):
                if not (mark := pathlib.Path(TMP_PATH, "hung")).exists():
                    mark.touch()
                    time.sleep(60)
                return view.legal_actions[0]
    """)
    assert list(against_carrot(once, move_seconds=1).faults["count"]) == [1]
    always = bot("class Bot:\n    def act(self, view, rng):\n        while True: print('x' * 999)", "always.py")
    report = store("tournament", game="unit_war", agents=[always, "carrot"], deals=200, move_seconds=0.1)
    assert report.faults[0].count >= 400
    assert query("FROM faults")["message"].str.contains("sits out this match after 3 failures").any()
    assert len(query("FROM printed")["text"][0]) == 20_000


def test_a_folder_is_one_bot_and_is_hashed_whole(bot, tmp_path):
    bot("SIZE = 0.8", "team/helpers/size.py")
    bot(
        """
        from helpers.size import SIZE
        class Mine:
            def act(self, view, rng):
                return float(open("least.txt").read()) + SIZE if view.bet is None else "call"
    """,
        "team/bot.py",
    )
    folder = tmp_path / "team"
    game = make_game("unit_war")
    (folder / "least.txt").write_text("0.1")
    assert against_carrot(folder).faults.empty
    before = make_agent(game, str(folder)).identity
    (folder / ".DS_Store").write_text("litter")
    assert make_agent(game, str(folder)).identity == before
    (folder / "least.txt").write_text("0.2")
    assert make_agent(game, str(folder)).identity != before


@pytest.mark.skipif(not shutil.which("perl"), reason="the example program is in Perl")
def test_a_program_plays_like_its_python_twin(bot, repository):
    twin = bot("""
        class Bot:
            def act(self, view, rng):
                return "bet" if view.bet is None else "call" if view.strength > 0.5 + view.bet / 4 else "fold"
    """)
    program = against_carrot(repository / "examples" / "bots" / "timid.pl", 300)
    assert program.faults.empty
    assert abs(program.pairs["mean"][0]) == pytest.approx(abs(against_carrot(twin, 300).pairs["mean"][0]), abs=1e-12)


def test_a_programs_stray_lines_are_printing_and_a_wrong_answer_is_a_fault(tmp_path, sparring, refused):
    (tmp_path / "bot.sh").write_text("#!/bin/sh\nwhile read line; do echo thinking; echo '{}'; done\n")
    ended = sparring("check", "unit_war", tmp_path / "bot.sh", "--deals", 2)
    assert (ended.status, "thinking" in ended.out, 'needs the key "action"' in ended.out) == (1, True, True)
    (tmp_path / "bot.sh").write_bytes(b"#!/bin/sh\r\n")
    refused(["check", "unit_war", tmp_path / "bot.sh"], "Unix line endings")


def test_no_bot_outlives_a_killed_run(bot, spawn, tmp_path, eventually):
    spec = bot(
        "class Bot:\n    def act(self, view, rng):\n        open(TMP_PATH + '/up', 'w')\n        while True: pass"
    )
    process = spawn("tournament", "unit_war", spec, "carrot", "--no-record", "--move-seconds", 600)
    eventually((tmp_path / "up").exists)
    children = psutil.Process(process.pid).children(recursive=True)
    folder = children[0].cwd()
    process.send_signal(signal.SIGKILL)

    def living():
        return {p.pid for p in psutil.process_iter(["status"]) if p.info["status"] != psutil.STATUS_ZOMBIE}

    eventually(lambda: living().isdisjoint(child.pid for child in children), seconds=20)
    assert (len(children) >= 2, os.access(folder, os.F_OK)) == (True, False)
