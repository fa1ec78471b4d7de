"""What PartyPoker's text leaves unsaid, and its recent wording."""

import pytest

from sparring.engine import InputError
from sparring.engine.files import TextFile

from .replaying import replay_file

CASH = "$5/$10 USD NL Texas Hold'em - Monday, March 01, 20:00:00 EST 2010"
TOURNAMENT = "NL Texas Hold'em  Trny: 7 Level: 1  Blinds(5/10) - Monday, March 01, 20:00:00 EST 2010"
SEATS = "Seat 6 is the button; Seat 6: Cy ( 300 ); Seat 1: Ann ( 300 ); Seat 3: Bo ( 300 )"
BLINDS = "Ann posts small blind [5].; Bo posts big blind [10]."
BOARD = "** Dealing Flop ** [ 2c, 7d, 9h ]; ** Dealing Turn ** [ Js ]; ** Dealing River ** [ 3s ]"

RECENT = (
    "5/10 Texas Holdem Game Table (NL) - Sat Mar 01 20:00:00 EST 2025; Table Elm (Real Money) -- Seat 3 is the button; "
    "Seat 1: Ann ($300); Seat 2: Bo ($100); Seat 3: Cy ($300); Ann posts small blind (5); Bo posts big blind (10)"
)
RECENT_BOARD = BOARD.replace("** [", "** :  [")
SHOVE = f"Cy raises 300 to 300; Cy is all-In.; Ann folds; Bo calls (90); {RECENT_BOARD}; ** Summary **"
SHOVE_SUMMARY = (
    "Main Pot: $202 Rake: $3.0; Ann balance $295, lost $5 (folded); "
    "Bo balance $202, bet $100, collected $202, net +$102[ Ac, Ad ] [ a pair of aces ]; "
    "Cy balance $200, bet $300, collected $200, lost $100[ Kc, Kd ] [ a pair of kings ]"
)


def read(table, play):
    """Read a hand in which a semicolon ends a line."""
    text = f"***** Hand History for Game 1 *****; {table}; ** Dealing down cards **; {play}"
    (replay,) = replay_file(TextFile("hands.txt", text.replace("; ", "\n")))
    return replay


def returns(table, play):
    replay = read(table, play)
    return dict(zip(replay.players, replay.returns, strict=True))


def test_fast_tables_pad_their_amounts_and_write_seats_in_lower_case():
    seats = "Seat 2 is the button; seat 1: Ann ( $300 USD ); seat 2: Bo ( $300 USD )"
    table = f"{CASH}; {seats}; Bo posts small blind [$5 USD].; Ann posts big blind [$10 USD]."
    play = "Bo calls [ $5 USD ]; Ann raises [ $20 USD ]; Bo folds; Ann wins $40 USD"
    assert returns(table, play) == {"Ann": 10, "Bo": -10}


@pytest.mark.parametrize(
    ("table", "play", "expected"),
    [
        (SEATS, "Cy raises [30]; Ann folds; Bo folds; Cy wins 45 chips", {"Ann": -5, "Bo": -10, "Cy": 15}),
        (SEATS.replace("Seat 3: Bo ( 300 )", ""), "Cy folds; Ann wins 15 chips", {"Ann": 5, "Cy": -5}),
        (
            f"{SEATS}; There is no Small Blind in this hand.",
            "Bo folds; Cy raises [30]; Ann folds; Cy wins 40 chips",
            {"Ann": -10, "Bo": 0, "Cy": 10},
        ),
    ],
)
def test_a_tournament_may_leave_out_who_posts_the_blinds(table, play, expected):
    assert returns(f"{TOURNAMENT}; {table}", play) == expected


@pytest.mark.parametrize("arrival", ["Di has joined the table.", "Seat 4: Di ( 0 )"])
def test_a_newcomer_plays_with_an_unknown_stack(arrival):
    table = f"{CASH}; {SEATS}; {arrival}; Ed has joined the table.; {BLINDS}; Di posts big blind [10]."
    replay = read(table, "Di checks; Cy raises [40]; Ann folds; Bo folds; Di folds; Cy wins 65")
    assert replay.players == ["Ann", "Bo", "Di", "Cy"]
    assert replay.details["finishing_stacks"] == [295, 290, None, 325]


def test_an_all_in_tells_a_newcomers_stack():
    table = f"{CASH}; {SEATS}; Di has joined the table.; {BLINDS}; Di posts big blind [10]."
    play = f"Di checks; Cy raises [100]; Ann folds; Bo folds; Di is all-In  [80]; {BOARD}; "
    play += "Di shows [ Ac, Ad ]; Cy shows [ Kc, Kd ]; Cy wins 10; Di wins 195"
    assert returns(table, play) == {"Ann": -5, "Bo": -10, "Di": 105, "Cy": -90}


def test_the_recent_wording_tells_cards_and_winnings_in_its_summary():
    replay = read(RECENT, f"{SHOVE}; {SHOVE_SUMMARY}")
    assert (replay.returns, replay.details["rake"]) == ([-5, 102, -100], 3)
    assert [hole.text for hole in replay.hand.holes] == ["", "Ac Ad", "Kc Kd"]


def test_the_recent_wording_lists_its_side_pots_on_one_line():
    table = RECENT.replace("$", "").replace("; Ann posts", "; Bo posts ante (1); Ann posts")
    play = f"Cy raises 300 to 300; Ann calls (295); Bo calls (89); {RECENT_BOARD}; Main Pot: 298 Side Pot 1: 402; "
    play += "Ann balance 0, lost 300[ Qc, Qd ]; Bo balance 298, bet 100, collected 298, net +198[ Ac, Ad ]; "
    play += "Cy balance 402, bet 300, collected 402, net +102[ Kc, Kd ]"
    assert returns(table, play) == {"Ann": -300, "Bo": 198, "Cy": 102}


def test_a_winner_who_cashes_out_gets_the_price():
    cash_out = "Bo Cashed out  balance $160, bet $100, collected $160, net +$60"
    summary = SHOVE_SUMMARY.replace("Bo balance $202, bet $100, collected $202, net +$102", cash_out)
    assert returns(RECENT, f"{SHOVE}; {summary}") == {"Ann": -5, "Bo": 60, "Cy": -100}


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("Pot: $202", "Pot: $210", "states a pot of 213"),
        ("collected $202", "collected $201", "winnings of 401.0 and a rake of 3.0, but the actions make a pot of 405"),
        ("lost $5", "lost $6", "a result of -6, but the rules give -5"),
    ],
)
def test_a_wrong_figure_in_the_recent_summary_is_refused(old, new, reason):
    with pytest.raises(InputError, match=reason):
        read(RECENT, f"{SHOVE}; {SHOVE_SUMMARY.replace(old, new)}")
