"""Any text gives a value or an InputError, whose message is short. The texts are valid ones, broken at random."""

import random
import re
from pathlib import Path

import pytest

from sparring.agents import make_agent
from sparring.agents.algorithms.cfr.locks import read_locks
from sparring.agents.registry import split_label, with_arguments
from sparring.engine import InputError, make_game
from sparring.engine.cards.deck import read_cards
from sparring.engine.cards.ranges import read_range
from sparring.engine.errors import MAX_MESSAGE, shortened
from sparring.engine.files import TextFile, user_path
from sparring.engine.games.upset_downset.files import read_positions
from sparring.engine.specs import parse_spec, validate
from sparring.flows.jobs.grid import grid_cells, read_grid
from sparring.flows.jobs.registry import make_spec
from sparring.flows.jobs.spec_files import read_spec_file
from sparring.infra import load_agent
from sparring.infra.due_times import lines_for_prefect
from sparring.infra.schedules import Timing

from .engine.replaying import replay_file

EXAMPLES = Path(__file__).parent.parent / "examples"
TRIES = 400
HAND = """variant = "NT"
antes = [0, 0, 0.5]
blinds_or_straddles = [1, 2, 0]
min_bet = 2
starting_stacks = [200, 150, 100]
players = ["a", "b", "c"]
finishing_stacks = [194, 148, 108]
actions = ["d dh p1 AcKd", "d dh p2 ????", "d dh p3 QsQh", "p3 cbr 6", "p1 cc", "p2 f", "d db Jc3d5c", "p1 cc",
    "p3 cbr 93.5", "p1 cc", "p1 sm AcKd", "p3 sm", "d db 2h", "d db 9s"]
"""
PARTY_HAND = """***** Hand History for Game 7 *****
$1/$2 USD NL Texas Hold'em - Monday, January 06, 08:54:23 EST 2014
Seat 2 is the button
Seat 2: a ( $20 USD )
Seat 5: b ( $1,000 USD )
a posts small blind [$1 USD].
b posts big blind [$2 USD].
** Dealing down cards **
a calls [$1 USD]
b checks
** Dealing Flop ** [ 9c, Kd, Qs ]
b bets [$30 USD]
a folds
b wins $33.80 USD
"""
IPOKER_HAND = """<session><general><gametype>Holdem NL $1/$2</gametype><nickname>a</nickname></general>
<game gamecode="7"><general><players><player seat="1" name="a" chips="$20" dealer="1" win="$8" bet="$6"/>
<player seat="2" name="b" chips="$30" dealer="0" win="$0" bet="$2"/></players></general>
<round no="0"><action no="1" player="a" type="1" sum="$1"/><action no="2" player="b" type="2" sum="$2"/></round>
<round no="1"><cards type="Pocket" player="a">S10 HA</cards><action no="3" player="a" type="23" sum="$6"/>
<action no="4" player="b" type="0" sum="$0"/></round></game></session>
"""
ACPC_LOG = """# name/game/hands/seed match holdem.nolimit.2p.reverse_blinds.game 1 0
STATE:0:r300c/cr900c/cc/cc:AsAd|7c2h/Kd9s4h/3c/Jd:900|-900:a|b
"""
CHAIN = """game = "unit_war(ante=0.1)"
[[jobs]]
kind = "sweep"
agent = "daikon"
deals = 5
grid = { bet = [0.1, 0.5] }
[schedule]
cron = "0 2 * * 1-5"
timezone = "UTC"
"""
ODD_VALUES = [
    *("0", "-1", "-0.0", "1e999", "1e-999", "1e9999999", "1e" + "9" * 30, "nan", "inf", "-inf", "NaN", "1j", "2**9"),
    *("9" * 20, "9" * 400, "9" * 5000, "0x" + "f" * 5000, "0." + "0" * 5000 + "1", "٣", "²", "1_0"),
    *("true", "null", "None", '""', '" "', "[]", "{}", "[[]]", "{a = 1}", '{"a": 1}', "1979-05-27", "07:32:00"),
    *("[" * 100 + "]" * 100, "[" * 3000 + "]" * 3000, "-" * 3000 + "1", "1+" * 3000 + "1", "a." * 3000 + "a"),
    *("x" * 100_000, "x " * 5000, "\0", '"\\ud800"', '"\\u0000"', "~no_such_user/b.py", "İ", "ß", "\U0001f0a1"),
]
MARKS = [*"()[]{},:;=+-*/@#\"'\\.?~ \n\t", "10", "any"]


def broken(text, rng):
    pieces = re.findall(r'"[^" ]*"|[\w.]+|\W' if rng.random() < 0.5 else r"[\w.]+|\W", text)
    for _ in range(rng.choice((1, 1, 1, 2, 4))):
        words = [place for place, piece in enumerate(pieces) if re.search(r"\w", piece)]
        place = rng.randrange(len(pieces))
        match rng.randrange(6):
            case 0:
                pieces[place] = ""
            case 1:
                pieces.insert(place, rng.choice(MARKS))
            case 2:
                pieces[place] = rng.choice(pieces)
            case _:
                pieces[rng.choice(words or [place])] = rng.choice(ODD_VALUES)
    return "".join(pieces)


def in_file(read):
    def read_text(text):
        Path("input").write_text(text)
        return read(Path("input"))

    return read_text


def spec_file(path):
    chain, timing = read_spec_file(path)
    validate(Timing, timing if isinstance(timing, dict) else {})
    return [make_spec(job.pop("kind", None), job) for job in chain.jobs]


def records_in(name):
    return lambda text: list(replay_file(TextFile(name, text)))


def moves_in(spec):
    game = make_game(spec)
    return lambda text: game.new_state(1).apply(text)


def agents_in(spec):
    game = make_game(spec)
    return lambda text: load_agent(game, split_label(text)[1])


def locks_in(spec):
    tree = make_game(spec).public_tree
    return lambda text: read_locks(tree, [text])


def parsers():
    yield "spec", parse_spec, 'name(a=1, b=[-2.5, "x", true], c=word)'
    yield "arguments", lambda text: with_arguments(text, {"a": 1}), "bots/mine.py:Bot(a=2, b=[1])"
    yield "hold'em", make_game, "holdem(players=3, stack=[10, 20, 30], blinds=[1, 2], ante=0)"
    yield "river", make_game, 'river_poker(board="Ts3h2h5c9s", pot=9, bets=[[2], [8]], range1="AA", range2="KK:0.5")'
    yield "postflop", make_game, 'postflop(board="Td9d6hQc", turn="33%, 70, allin", raises="2.5x", rake="5%")'
    yield "line", make_game("postflop").public_tree.place, "check, bet 50, call, board Kh, bet, allin 150"
    yield "other games", make_game, "upset_downset(nodes=5, green=0.5)"
    yield "schafkopf", make_game, "schafkopf(contracts=all)"
    yield "agent", agents_in("schafkopf"), "me=ismcts(simulations=5, c=2.5, rollouts=rules)"
    yield "shorthand", lambda text: make_agent(make_game("schafkopf"), text.replace(" ", "_")), "MCTS 20 50 200"
    yield "saved agent", agents_in("kuhn_poker"), "@house_kuhn_poker:1"
    yield "path", user_path, "~/bots/mine.py"
    yield "cards", read_cards, "As, 10h Kd"
    yield "range", read_range, "TT+, A9s-A6s, AsKd, 76s:0.5, any:0.1"
    yield "exported range", read_range, "[50.0]KK,QQ[/50.0]; AA@50, JJ:5%, AhAs-QhQs, random@1"
    yield "lock", locks_in("two_card_poker"), "check, bet 2: call=QQ+, AKs:0.5; fold"
    yield "one-card lock", locks_in("one_card_poker"), "bet: call=9-K, A:0.5; fold"
    yield "grid", lambda text: grid_cells(read_grid([text])), "algorithm=cfr+, dcfr, 2.5, [1, 2]"
    yield "cron", lambda text: lines_for_prefect(validate(Timing, {"cron": text}).cron), "*/5 2 1-9 * MON"
    yield "interval", lambda text: validate(Timing, {"interval": text}), "1.5 hours"
    yield "spec file", in_file(spec_file), CHAIN
    yield "phh", records_in("a.phh"), HAND
    yield "pokerstars", records_in("a.txt"), (EXAMPLES / "pokerstars.txt").read_text().strip().split("\n\n")[-1]
    yield "partypoker", records_in("a.txt"), PARTY_HAND
    yield "ipoker", records_in("a.xml"), IPOKER_HAND
    yield "acpc", records_in("a.log"), ACPC_LOG
    yield "ramsch", records_in("a.jsonl"), (EXAMPLES / "ramsch.jsonl").read_text()
    yield "positions", in_file(read_positions), '{"colors": "bgr", "edges": [[0, 1], [1, 2]]}'
    yield "hold'em move", moves_in("holdem"), "raise to 10"
    yield "unit war move", moves_in("unit_war"), "bet 0.5"
    yield "small poker move", moves_in("leduc_poker"), "bet 2"
    yield "schafkopf move", moves_in("schafkopf(contracts=all)"), "pass"
    yield "upset-downset move", moves_in("upset_downset(green=1)"), "0"
    yield "plain move", moves_in(f"{EXAMPLES}/games/pig.py"), "roll"


@pytest.mark.filterwarnings("ignore::SyntaxWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize(("parse", "valid"), [pytest.param(*rest, id=name) for name, *rest in parsers()])
def test_any_text_gives_a_value_or_one_short_message(parse, valid, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    parse(valid)
    rng, refusals = random.Random(0), 0
    for text in ["", *ODD_VALUES, *(broken(valid, rng) for _ in range(TRIES))]:
        try:
            parse(text)
        except InputError as error:
            refusals += 1
            assert 0 < len(str(error)) <= MAX_MESSAGE
        except Exception as error:
            raise AssertionError(f"{type(error).__name__} for {shortened(repr(text))}") from error
    assert refusals


@pytest.mark.parametrize("spec", ["holdem", "unit_war", "schafkopf", "upset_downset", f"{EXAMPLES}/games/pig.py"])
@pytest.mark.parametrize("digits", [400, 5000])
def test_a_huge_number_is_no_move(spec, digits):
    with pytest.raises(InputError):
        make_game(spec).new_state(1).apply(10**digits)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", 'openspiel(name="go(board_size=1000)")'], "board size up to 19"),
        (["check", 'openspiel(name="nfg_game")'], "OpenSpiel cannot play nfg_game"),
        (["check", "unit_war", "~no_such_user/b.py"], "no home folder ~no_such_user"),
        (["check", "~no_such_user/game.py"], "no home folder ~no_such_user"),
        (["league", "unit_war", "--entrants", "~no_such_user"], "no home folder ~no_such_user"),
        (["league", "unit_war", "carrot", "x" * 300], "unknown agent"),
        (["train", "holdem", "imitation", "--histories", "~no_such_user/a.phh"], "no home folder ~no_such_user"),
        (["check", f"unit_war(ante={'9' * 5000})"], "at most 1,000 digits"),
        (["check", f"unit_war(ante={'[' * 150}{']' * 150})"], "nested at most 64 deep"),
        (["train", "upset_downset", "alphazero(network=cnn, width=1024, layers=64)"], "smaller"),
        (["train", "upset_downset(nodes=64)", "alphazero(buffer=10000000)"], "smaller buffer"),
        (["train", "holdem", "ppo(width=1024, batch=1000000, decisions=1000000)"], "smaller batch"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_arguments_name_their_cause(refused, monkeypatch, arguments, words):
    monkeypatch.setattr("sparring.agents.learning.memory.memory_limit", lambda: 16e9)
    refused(arguments, words)


@pytest.mark.parametrize(
    ("command", "name", "text", "words"),
    [
        ("run", "a.toml", "a = " + "[" * 5000 + "]" * 5000, "nested at most"),
        ("run", "a.toml", "a." * 200_000 + "a = 1", "nested at most"),
        ("run", "a.toml", "seed = " + "9" * 5000, "at most 1,000 digits"),
        ("replay", "a.phh", HAND.replace("min_bet = 2", "min_bet = 1e9999999"), "at most 1,000 digits"),
        ("replay", "a.jsonl", '{"a":' * 5000 + "1" + "}" * 5000, "line 1: lists and tables can be nested"),
        ("outcome", "a.jsonl", '{"edges": [], "colors": ["' + "g" * 3_000_000 + '"]}', "colors should be"),
    ],
    ids=range(6),
)
def test_bad_files_name_their_cause_briefly(sparring, tmp_path, command, name, text, words):
    (tmp_path / name).write_text(text)
    ended = sparring(command, tmp_path / name)
    assert (ended.status, words in ended.err, len(ended.err) < 1000) == (2, True, True), ended.err[:2000]
