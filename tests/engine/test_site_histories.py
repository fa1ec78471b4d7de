"""Reading each site's text of random hands must give their true results."""

import json
import subprocess
import sys
import tracemalloc
from dataclasses import replace
from pathlib import Path

import pokerkit
import pytest

from sparring.agents.algorithms.ppo.lessons import lessons_from
from sparring.engine import InputError, make_game
from sparring.engine.env.encoding import newest_version
from sparring.engine.files import StreamedFile, TextFile

from .replaying import replay_file
from .site_texts import (
    WRITERS,
    absolute,
    full_tilt,
    ipoker,
    ongame,
    partypoker,
    pokerstars,
    random_hands,
)

EXAMPLE = Path(__file__).parents[2] / "examples" / "pokerstars.txt"
every_site = pytest.mark.parametrize("write", WRITERS)
SAVINGS = {
    "mark and CRLF": lambda texts: "\ufeff" + "\n\n".join(texts).replace("\n", "\r\n"),
    "CR": lambda texts: "\n\n".join(texts).replace("\n", "\r"),
    "padded lines": lambda texts: " " + "\n".join(texts).replace("\n", " \t\n "),
    "double spacing": lambda texts: "\n\n" + "\n".join(texts).replace("\n", "\n\n"),
    "joined with marks": lambda texts: "".join(f"\ufeff{text}\n" for text in texts),
    "joined without line feeds": lambda texts: "\ufeff".join(texts[:3]) + "".join(texts[3:]),
    "pasted": lambda texts: "\n".join(texts).replace(" - ", " \N{EN DASH} ").replace(" ", "\N{NO-BREAK SPACE}"),
    "a title": lambda texts: "My hands\n" + "\n".join(texts),
}


def text_of(write, hands):
    return "".join("\n".join(write(hand)) + "\n\n\n\n" for hand in hands)


def read(text, name="hands.txt"):
    replays = replay_file(TextFile(name, text))
    return list(replays), replays.unread


def truth(hand):
    return [hand.results[name] / 100 for name in hand.seats]


@every_site
def test_random_hands_give_their_true_results(write, capsys):
    hands = random_hands()
    replays, unread = read(text_of(write, hands))
    assert unread == []
    for hand, replay in zip(hands, replays, strict=True):
        assert replay.history.players == list(hand.seats)
        assert replay.returns == truth(hand)
        assert replay.details["rake"] == hand.rake / 100
        assert [move.kind for move in replay.hand.moves] == [step.kind for step in hand.steps if step.kind != "board"]
        known = {name: hole.text for name, hole in zip(hand.seats, replay.hand.holes, strict=True) if hole.text}
        assert known == {name: hand.hole(name) for name in ["Hero", *hand.shown]}
    assert capsys.readouterr() == ("", "")


def test_the_random_hands_cover_antes_side_pots_and_ties():
    hands = random_hands()
    assert sum(hand.posts[0].kind == "ante" for hand in hands) > 20
    assert sum(len(hand.won) > 1 for hand in hands) > 10
    assert sum(not hand.shown for hand in hands) > 5


@pytest.mark.filterwarnings("ignore:The field")
@pytest.mark.parametrize(
    ("write", "convert"),
    [
        (full_tilt, pokerkit.HandHistory.from_full_tilt_poker),
        (partypoker, pokerkit.HandHistory.from_partypoker),
        (ongame, pokerkit.HandHistory.from_ongame_network),
        (absolute, pokerkit.HandHistory.from_absolute_poker),
    ],
)
def test_plain_hands_have_the_moves_that_pokerkits_converters_find(write, convert):
    def moves(actions):
        words = [action.split() for action in actions]
        return [(word[:2], list(map(float, word[2:]))) for word in words if word[1] in ("f", "cc", "cbr")]

    is_plain = {"Hero", "Al", "Zoë Ñ", "R&D", "Seat 9", "[x] (1)"}.issuperset
    hands = [hand for hand in random_hands() if hand.posts[0].kind != "ante" and is_plain(hand.seats)]
    text = text_of(write, hands)
    theirs = [moves(history.actions) for history in convert(text, error_status=True)]
    assert len(theirs) > 3
    assert [moves(replay.history.actions) for replay in read(text)[0]] == theirs


@every_site
@pytest.mark.parametrize("save", SAVINGS.values(), ids=SAVINGS)
def test_files_read_alike_however_they_are_saved(write, save, tmp_path):
    hands = random_hands()[:6]
    path = tmp_path / ("HANDS.XML" if write is ipoker else "HANDS.TXT")
    path.write_bytes(save(["\n".join(write(hand)) for hand in hands]).encode())
    assert [replay.returns for replay in replay_file(StreamedFile(path, path.name))] == list(map(truth, hands))


@every_site
def test_a_hand_that_pays_the_wrong_player_is_passed_over(write):
    good, hand = [hand for hand in random_hands() if len(hand.shown) == 2 and len(hand.won) == 1][:2]
    ((winner, cents),) = hand.won.items()
    (loser,) = set(hand.shown) - {winner}
    replays, (unread,) = read(text_of(write, [replace(hand, won={loser: cents}), good]))
    assert [replay.returns for replay in replays] == [truth(good)]
    assert unread.places == [f"hand {hand.number}"]
    assert "but the rules award" in unread.reason


@every_site
def test_hands_whose_antes_are_missing_from_the_text_are_passed_over(write):
    """Without a stated pot, antes that are less than the rake cannot be missed, so these hands have no rake."""
    with_antes = [hand for hand in random_hands() if hand.posts[0].kind == "ante" and len(hand.won) == 1]
    hands = [hand for hand in with_antes if not any(step.is_all_in for step in hand.steps)][:5]
    for hand in hands:
        unraked = replace(hand, posts=hand.posts[-2:], rake=0, won=dict.fromkeys(hand.won, hand.pot))
        with pytest.raises(InputError, match="but the actions make"):
            read(text_of(write, [unraked]))
    assert len(hands) == 5


@every_site
def test_a_hand_cut_short_anywhere_is_right_or_passed_over(write):
    good, hand = [hand for hand in random_hands() if len(hand.won) > 1 and len(hand.seats) < 5][:2]
    lines = write(hand)
    for end in range(2, len(lines)):
        replays, unread = read(text_of(write, [good]) + "\n".join(lines[:end]))
        assert [replay.returns for replay in replays] == [truth(good), truth(hand)][: 2 - len(unread)]


@pytest.mark.parametrize(
    ("write", "ours", "other"),
    [
        (pokerstars, "Hold'em No Limit", "Hold'em Limit"),
        (pokerstars, "Hold'em No Limit", "Omaha Pot Limit"),
        (pokerstars, "Hold'em No Limit", "6+ Hold'em No Limit"),
        (full_tilt, "No Limit Hold'em", "Limit Hold'em"),
        (partypoker, "NL Texas Hold'em", "PL Omaha"),
        (ongame, "NO_LIMIT", "POT_LIMIT"),
        (absolute, "No Limit", "Normal"),
        (ipoker, "Holdem NL", "Holdem L"),
    ],
)
def test_other_games_are_passed_over(write, ours, other):
    text = text_of(write, random_hands()[:1])
    replays, (unread,) = read(text.replace(ours, other) + text)
    assert (len(replays), unread.reason) == (1, "only no-limit hold'em can be replayed")


@pytest.mark.parametrize("write", WRITERS[:-1])
def test_a_hand_without_its_header_is_counted_and_spoils_no_other(write):
    first, second, third = random_hands()[:3]
    headless = "\n".join(write(second)[2:]) + "\n"
    replays, (unread,) = read(text_of(write, [first]) + headless + text_of(write, [third]))
    assert [replay.returns for replay in replays] == [truth(first), truth(third)]
    assert "no header" in unread.reason


def test_one_file_can_hold_the_text_of_several_sites():
    hands = random_hands()[:5]
    text = "".join(text_of(write, [hand]) for write, hand in zip(WRITERS, hands, strict=False))
    assert [replay.returns for replay in read(text)[0]] == list(map(truth, hands))


def test_a_partypoker_tournament_has_no_currency():
    hand = next(hand for hand in random_hands() if hand.posts[0].kind == "ante" and hand.shown)
    text = text_of(partypoker, [hand]).replace(" USD", "").replace("$", "").replace("Game #", "")
    assert read(text)[0][0].returns == truth(hand)


@pytest.mark.parametrize("line", ["Hero posts a bonus [$1 USD]", "Nobody posts ante [$1 USD]"])
def test_an_unclear_post_is_not_lost_in_partypokers_rake(line):
    text = text_of(partypoker, random_hands()[:1]).replace("** Dealing down", f"{line}\n** Dealing down")
    with pytest.raises(InputError, match="is no known post or move"):
        read(text)


def test_recent_ipoker_clients_write_decimal_commas_and_hand_back_uncalled_bets():
    hand = next(hand for hand in random_hands() if hand.uncalled and hand.rake)
    text = text_of(ipoker, [replace(hand, uncalled={})]).translate(str.maketrans(".,", ",."))
    text = text.replace("<gametype>", "<client_version>25.1</client_version><gametype>").replace("£", "")
    assert read(text, "hands.xml")[0][0].returns == truth(hand)


def test_a_file_of_no_known_format_is_told_the_formats(refused, tmp_path):
    (tmp_path / "notes.txt").write_text("Buy milk\n")
    refused(["replay", tmp_path / "notes.txt"], "PokerStars, Full Tilt, PartyPoker, Ongame, Absolute Poker; iPoker")


@pytest.mark.parametrize("name", ["hands.txt", "hands.toml", "hands"])
def test_imitation_takes_phh_under_any_name(name):
    text = (
        "# PokerStars Hand #1: converted\n[1]\nvariant = 'NT'\nantes = [0, 0]\nblinds_or_straddles = [1, 2]\n"
        "min_bet = 2\nstarting_stacks = [9, 9]\nactions = ['d dh p1 AsAd', 'd dh p2 7c2h', 'p2 f']\n"
    )
    assert [len(lessons) for lessons in make_game("holdem").lessons(TextFile(name, text))] == [1]


def test_imitation_learns_from_the_heros_moves_in_pokerstars_text():
    hands = random_hands()
    lessons = make_game("holdem").lessons(TextFile("hands.txt", text_of(pokerstars, hands)))
    known = [sum(lesson.is_known for lesson in hand) for hand in lessons]
    assert known == [sum(step.name == "Hero" for step in hand.steps) for hand in hands]


def test_imitation_encodes_the_heros_decisions():
    game = make_game("holdem")
    file = TextFile("hands.txt", text_of(pokerstars, random_hands()[:30]))
    lessons = lessons_from(game, file, newest_version(game), False)
    assert len(lessons.actions) > 30
    assert len(set(lessons.actions)) > 2


def test_the_command_reports_returns_after_rake(sparring):
    report = json.loads(sparring("replay", EXAMPLE, "--json").out)
    assert (len(report["games"]), report["skipped"]) == (5, 0)
    assert report["games"][0] == {
        "returns": [-0.25, -1.25, 0, 1.36],
        "hand": "100000000001",
        "finishing_stacks": [62.15, 47.5, 20, 51.36],
        "rake": 0.14,
    }


def test_pokerstars_text_is_read_without_importing_pokerkit():
    script = """
import sys
from sparring.engine.files import TextFile
from sparring.engine.games.registry import reader_of
hands = [entry.read() for entry in reader_of("a.txt").entries_in(TextFile("a.txt", sys.stdin.read()))]
print(len(hands), "pokerkit" in sys.modules)
"""
    ended = subprocess.run([sys.executable, "-c", script], input=EXAMPLE.read_bytes(), capture_output=True, check=True)
    assert ended.stdout.split() == [b"5", b"False"]


@pytest.mark.parametrize("write", [pokerstars, ipoker])
def test_finding_hands_takes_no_more_memory_in_a_long_file(write, tmp_path):
    path = tmp_path / "hands.txt"
    path.write_text(text_of(write, random_hands()[:1]) * 500, encoding="utf-8")
    tracemalloc.start()
    count = sum(1 for _ in make_game("holdem").entries_in(StreamedFile(path, path.name)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 500
    assert peak < path.stat().st_size / 4
