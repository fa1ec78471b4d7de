"""The odd things in PokerStars' text, one hand for each."""

from decimal import Decimal

import pytest

from sparring.engine import InputError, make_game
from sparring.engine.files import TextFile
from sparring.engine.games.holdem.records.sites.amounts import read_amount

from .replaying import replay_file

HEADER = "PokerStars Hand #1:  Hold'em No Limit (5/10) - 2025/03/01 20:00:00 ET"
BLINDS = "A: posts small blind 5; B: posts big blind 10"
BOARD = "*** FLOP *** [2c 7d 9h]; *** TURN *** [2c 7d 9h] [Js]; *** RIVER *** [2c 7d 9h Js] [3s]"
STEAL = "C: raises 20 to 30; A: folds; B: folds; Uncalled bet (20) returned to C; C collected 25 from pot"
ALL_IN = "C: raises 290 to 300 and is all-in; A: folds; B: calls 290 and is all-in"
SHOWS = "B: shows [Ac Ad] (a pair of Aces); C: shows [Kc Kd] (a pair of Kings)"


def text_of(play, end, posts=BLINDS, stacks=(300, 300, 300), header=HEADER, button=None):
    """Write a hand of the players A, B, C and so on. A semicolon ends a line."""
    seats = [f"Seat {seat + 1}: {'ABCDE'[seat]} ({stack} in chips)" for seat, stack in enumerate(stacks)]
    table = f"Table 'Test' 9-max Seat #{button or len(stacks)} is the button"
    parts = [header, table, *seats, posts, "*** HOLE CARDS ***", play, "*** SUMMARY ***", f"Total pot {end}"]
    return "\n".join(parts).replace("; ", "\n")


def read(text):
    (replay,) = replay_file(TextFile("hands.txt", text))
    return replay


def returns(*arguments, **options):
    replay = read(text_of(*arguments, **options))
    return dict(zip(replay.history.players, replay.returns, strict=True))


@pytest.mark.parametrize(
    "header",
    [
        "PokerStars Game #1:  Hold'em No Limit ($5/$10 USD) - 2009/03/01 20:00:00 ET",
        "PokerStars Zoom Hand #1:  Hold'em No Limit (£5/£10) - 2025/03/01 20:00:00 CET [2025/03/01 14:00:00 ET]",
        "PokerStars Home Game Hand #1: {Club 1/2}  Hold'em No Limit (5/10) - 2025/03/01 20:00:00 ET",
        "PokerStars Hand #1: Tournament #2, Freeroll  Hold'em No Limit - Level I (5/10) - 2025/03/01 20:00:00 ET",
        "Full Tilt Rush Hand #1:  Hold'em No Limit (5/10) - 2016/06/01 20:00:00 ET",
        "PokerMaster Hand #1: Hold'em No Limit ($5/$10 USD) - 2019/03/01 20:00:00 UTC",
        "PokerStars Hand #1:  8-Game (Hold'em No Limit, $5/$10 USD) - 2025/03/01 20:00:00 ET",
    ],
)
def test_every_kind_of_table_is_read(header):
    assert returns(STEAL, "25 | Rake 0", header=header) == {"A": -5, "B": -10, "C": 15}


def test_chat_and_notices_change_nothing():
    noise = (
        f'A said, "B: folds"; A said, "{HEADER}"; Z [observer] said, "C collected 9 from pot"; '
        "Z joins the table at seat #7; C has timed out; B is disconnected; A: is sitting out; Y leaves the table"
    )
    assert returns(f"{noise}; {STEAL}", "25 | Rake 0", posts=f"{noise}; {BLINDS}") == {"A": -5, "B": -10, "C": 15}


@pytest.mark.parametrize("remark", ["is sitting out", "out of hand (moved from another table into small blind)"])
def test_whoever_is_not_dealt_in_is_left_out_even_on_the_button(remark):
    posts = f"Seat 4: D (0 in chips, $1 bounty) {remark}; {BLINDS}"
    assert list(returns(STEAL, "25 | Rake 0", posts=posts, button=4)) == ["A", "B", "C"]


def test_the_small_blind_can_be_missing():
    play = "B: folds; C: folds; Uncalled bet (10) returned to A; A collected 3 from pot"
    posts = "A: posts the ante 1; B: posts the ante 1; C: posts the ante 1; A: posts big blind 10"
    assert returns(play, "3 | Rake 0", posts=posts) == {"A": 2, "B": -1, "C": -1}


@pytest.mark.parametrize(
    ("post", "move", "lost"),
    [
        ("posts big blind 10", "checks", 10),
        ("posts small & big blinds 15", "checks", 15),
        ("posts small blind 5", "calls 10", 15),
    ],
)
def test_a_post_out_of_turn_is_live_up_to_a_big_blind(post, move, lost):
    pot = 25 + lost
    play = f"C: {move}; D: raises 30 to 40; A: folds; B: folds; C: folds; Uncalled bet (30) returned to D"
    options = {"posts": f"{BLINDS}; C: {post}", "stacks": [300] * 4}
    ended = returns(f"{play}; D collected {pot} from pot", f"{pot} | Rake 0", **options)
    assert ended == {"A": -5, "B": -10, "C": -lost, "D": 15 + lost}


@pytest.mark.parametrize("post", ["straddle", "big blind"])
def test_a_straddler_acts_last(post):
    play = "D: calls 20; A: folds; B: folds; C: raises 40 to 60; D: folds; C collected 55 from pot"
    ended = returns(play, "55 | Rake 0", posts=f"{BLINDS}; C: posts {post} 20", stacks=[300] * 4)
    assert ended == {"A": -5, "B": -10, "C": 35, "D": -20}


def test_the_button_may_post_out_of_turn_before_the_big_blind_does():
    posts = "B: posts small & big blinds 15; A: posts big blind 10"
    play = "B: raises 20 to 30; A: folds; B collected 25 from pot"
    assert returns(play, "25 | Rake 0", posts=posts, stacks=(300, 300)) == {"A": -10, "B": 10}


def test_a_short_big_blind_is_called_in_full():
    play = (
        "C: calls 10; A: calls 5; *** FLOP *** [2c 7d 9h]; A: checks; C: bets 10; A: folds; "
        f"Uncalled bet (10) returned to C; {BOARD.partition('; ')[2]}; {SHOWS}; "
        "C collected 14 from side pot; B collected 9 from main pot"
    )
    posts = "A: posts small blind 5; B: posts big blind 3 and is all-in"
    replay = read(text_of(play, "23 Main pot 9. Side pot 14. | Rake 0", posts=posts, stacks=(300, 3, 300)))
    assert replay.returns == [-10, 6, 4]
    assert [(move.kind, move.chips) for move in replay.hand.moves[:2]] == [("call", 10), ("call", 5)]
    assert replay.history.min_bet == 10


def test_the_small_blind_need_not_act_against_a_shorter_big_blind():
    play = (
        f"C: folds; Uncalled bet (2) returned to A; {BOARD}; A: shows [Kc Kd]; B: shows [Ac Ad]; B collected 6 from pot"
    )
    posts = "A: posts small blind 5; B: posts big blind 3 and is all-in"
    assert returns(play, "6 | Rake 0", posts=posts, stacks=(300, 3, 300)) == {"A": -3, "B": 3, "C": 0}


@pytest.mark.parametrize("fold", ["B: folds", "B: folds [Ac Ad]"])
@pytest.mark.parametrize(
    "ending",
    [
        "*** FLOP *** [2c 7d 9h]; A: checks; C: bets 10; A: folds; Uncalled bet (10) returned to C",
        BOARD.replace("; ", "; A: checks; C: checks; ") + "; A: checks; C: checks; A: shows [Qc Qd]; C: shows [Kc Kd]",
    ],
)
def test_an_all_in_blind_that_is_folded_gives_up_the_pot(fold, ending):
    posts = "A: posts small blind 5; B: posts big blind 3 and is all-in"
    play = f"C: calls 10; A: calls 5; {fold}; {ending}; C collected 23 from pot"
    assert returns(play, "23 | Rake 0", posts=posts, stacks=(300, 3, 300)) == {"A": -10, "B": -3, "C": 13}


def test_a_short_ante_wins_only_as_much_from_each_player():
    posts = f"A: posts the ante 4; B: posts the ante 4; C: posts the ante 1 and is all-in; {BLINDS}"
    play = f"A: folds; Uncalled bet (5) returned to B; {BOARD}; B: shows [Kc Kd]; C: shows [Ac Ad]"
    play += "; B collected 16 from side pot; C collected 3 from main pot"
    assert returns(play, "19 | Rake 0", posts=posts, stacks=(300, 300, 1)) == {"A": -9, "B": 7, "C": 2}


def test_a_raise_that_nobody_can_call_is_still_a_raise():
    play = "C: raises 90 to 100 and is all-in; A: raises 200 to 300 and is all-in; B: folds; "
    play += f"Uncalled bet (200) returned to A; {BOARD}; A: shows [Ac Ad]; C: shows [Kc Kd]; A collected 210 from pot"
    text = text_of(f"Dealt to A [Ac Ad]; {play}", "210 | Rake 0", stacks=(300, 50, 100))
    assert read(text).returns == [110, -10, -100]
    (lessons,) = make_game("holdem").lessons(TextFile("hands.txt", text))
    assert [lesson.move for lesson in lessons if lesson.is_known] == [300]


def test_reaching_the_cap_is_being_all_in():
    header = "PokerStars Hand #1:  Hold'em No Limit ($5/$10 - $200 Cap -  USD) - 2025/03/01 20:00:00 ET"
    play = "C: raises $190 to $200 and has reached the $200 cap; A: folds; B: calls $190 and has reached the $200 cap"
    ended = returns(f"{play}; {BOARD}; {SHOWS}; B collected $402 from pot", "$405 | Rake $3", header=header)
    assert ended == {"A": -5, "B": 202, "C": -200}


def test_a_hand_can_be_run_twice():
    boards = BOARD.replace("*** F", "*** FIRST F").replace("*** T", "*** FIRST T").replace("*** R", "*** FIRST R")
    boards += "; " + boards.replace("FIRST", "SECOND").replace("2c 7d 9h", "Kh 4d 8h").replace("s]", "c]")
    play = f"{ALL_IN}; {boards}; {SHOWS}; B collected 301 from pot; {SHOWS}; C collected 301 from pot"
    replay = read(text_of(play, "605 | Rake 3; Hand was run twice"))
    assert replay.returns == [-5, 1, 1]
    assert [board.text for board in replay.hand.boards] == ["2c 7d 9h Js 3s", "Kh 4d 8h Jc 3c"]


def test_mucked_and_folded_cards_become_known_when_the_text_tells_them():
    play = f"{ALL_IN.replace('A: folds', 'A: folds [5h 4h]')}; {BOARD}; B: shows [Ac Ad]; C: mucks hand"
    replay = read(text_of(f"{play}; B collected 605 from pot", "605 | Rake 0; Seat 3: C (button) mucked [Kc Kd]"))
    assert [hole.text for hole in replay.hand.holes] == ["5h 4h", "Ac Ad", "Kc Kd"]
    assert replay.hand.mucked == [2]
    assert "p3 (C) mucks Kc Kd" in [words for words, _ in replay.scenes()]


def test_a_player_who_cashes_out_gets_the_price_instead_of_the_pot():
    play = f"{ALL_IN}; {BOARD}; {SHOWS}; B cashed out the hand for 480.50 | Cash Out Fee 4.85"
    play += "; C cashed out the hand for 110 | Cash Out Fee 1.10"
    end = "605 | Rake 3; Seat 2: B showed [Ac Ad] and won (602) with a pair (pot not awarded as player cashed out)"
    replay = read(text_of(play, end))
    assert (replay.returns, replay.details["rake"]) == ([-5, 180.5, -190], 3)


def test_a_summary_adds_up_what_a_player_won_on_both_boards():
    boards = f"{BOARD}; *** SECOND FLOP *** [3h 4d 8h]; *** SECOND TURN *** [Jc]; *** SECOND RIVER *** [3c]"
    play = f"{ALL_IN}; {boards}; {SHOWS}; B collected 302 from pot; B collected 301 from pot"
    end = "605 | Rake 2; Seat 2: B showed [Ac Ad] and won (302) with a pair, and won (301) with two pair, Aces up"
    assert returns(play, end) == {"A": -5, "B": 303, "C": -300}


@pytest.mark.parametrize(
    "changes",
    [
        {" - 2025/03/01 20:00:00 ET": "", "9-max ": ""},
        {"Table 'Test' 9-max Seat #3 is the button": "", " in chips": ""},
        {"#1:  Hold'em No Limit": "#bug1: No-Limit Hold'em", "posts": "posts the", "20 to": "to", " from pot": ""},
        {"Uncalled bet (20) returned to C": ""},
        {"Uncalled bet (20) returned to C": "", " 25 ": " 45 "},
        {"Total pot 25 | Rake 0": ""},
        {"Total pot 25 | Rake 0": "", "Uncalled bet (20) returned to C": "", " 25 ": " 45 "},
        {"C collected 25 from pot": ""},
        {"C collected 25 from pot": "", " | Rake 0": "\nSeat 3: C (button) collected (25)"},
    ],
)
def test_a_hand_that_is_typed_or_trimmed_is_read(changes):
    text = text_of(STEAL, "25 | Rake 0")
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    assert read(text).returns == [-5, -10, 15]


@pytest.mark.parametrize(
    ("shows", "summary"),
    [
        (SHOWS, ""),
        ("C: mucks hand", ""),
        ("", "Seat 2: B showed [Ac Ad] and won (602) with a pair; Seat 3: C showed [Kc Kd] and lost with a pair"),
    ],
)
def test_a_showdown_needs_no_line_that_collects_the_pot(shows, summary):
    assert returns(f"{ALL_IN}; {BOARD}; {shows}", f"605 | Rake 3; {summary}") == {"A": -5, "B": 302, "C": -300}


@pytest.mark.parametrize(
    ("shows", "end", "reason"),
    [
        ("B: shows [Ac Ad]", "605 | Rake 0", "do not settle who wins"),
        ("B: shows [Ac Ad]; C: shows [Ah As]", "605 | Rake 3", "how the winners share the rake"),
        (SHOWS, "600 | Rake 0", "states a pot of 600, but the actions make it 605"),
        (SHOWS, "605 | Rake 700", "states a rake of 700, but the actions make a pot of 605"),
        (SHOWS, "605", "does not say who wins"),
    ],
)
def test_winnings_that_are_left_out_are_not_guessed(shows, end, reason):
    with pytest.raises(InputError, match=reason):
        returns(f"{ALL_IN}; {BOARD}; {shows}", end)


@pytest.mark.parametrize(("returned", "pot"), [(0, 15), (5, 10), (10, 5)])
def test_a_walk_is_read_however_much_of_the_blind_is_handed_back(returned, pot):
    play = f"C: folds; A: folds; Uncalled bet ({returned}) returned to B; B collected {pot} from pot"
    assert returns(play, f"{pot} | Rake 0; Seat 2: B (big blind) won ({pot})") == {"A": -5, "B": 5, "C": 0}


def test_a_lone_big_blind_wins_an_empty_pot():
    play = "B: folds; C: folds; Uncalled bet (10) returned to A"
    assert returns(play, "0 | Rake 0", posts="A: posts big blind 10") == {"A": 0, "B": 0, "C": 0}


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("Total pot 25", "Total pot 28", "states a pot of 28, but the actions make it 25"),
        ("Rake 0", "Rake 1", "winnings of 25 and a rake of 1, but the actions make a pot of 25"),
        ("collected 25", "collected 24", "winnings of 24 and a rake of 0, but the actions make a pot of 25"),
        ("C collected", "B collected", r"pays 'p2 \(B\)' 25, but the rules award 0"),
        ("A: folds", "A: calls 20", "'A' puts in 20, but a call costs 25"),
        ("B: folds", "", "p2 is to act"),
        ("20 to 30", "2 to 12", "below the minimum"),
        ("*** HOLE CARDS ***", "Hand cancelled", "cancelled"),
        ("25 from pot\n*** SUMMARY ***\nTotal pot", "24 from pot\n", "winnings of 24 and no rake, .* a pot of 25"),
        ("Rake 0", "Rake 0\nSeat 3: C (button) collected (26)", "says that 'C' won 26, but the player collects 25"),
        ("Rake 0", "Rake 0\nSeat 1: A won (25)", "says that 'A' won 25, but the player collects 0"),
        ("big blind 10", "", "nobody posts a big blind"),
    ],
)
def test_a_hand_that_disagrees_with_itself_is_refused_with_its_reason(old, new, reason):
    with pytest.raises(InputError, match=reason):
        read(text_of(STEAL, "25 | Rake 0").replace(old, new))


@pytest.mark.parametrize(
    ("text", "amount"),
    [
        ("$1,250.50", "1250.5"),
        ("1.250,50€", "1250.5"),
        ("-£0,25", "-0.25"),
        ("1 500", "1500"),
        ("₹1,00,000,", "100000"),
    ],
)
def test_amounts_are_read_with_any_separators(text, amount):
    assert read_amount(text) == Decimal(amount)


@pytest.mark.parametrize("text", ["1.500", "0,500", "1,2,3", "$", "9" * 40])
def test_an_unclear_amount_is_refused(text):
    with pytest.raises(InputError, match="is not an amount"):
        read_amount(text)
