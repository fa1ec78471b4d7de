"""PokerStars' text. PokerKit's parser for it drops antes, dead blinds and second boards, so it is not used."""

import re
from functools import cache

from .amounts import AMOUNT, MONEY
from .grammar import CARDS, DEALT, PLAYER, SEAT, Grammar, Site, rules
from .parsed_hand import MOVES, ZERO, Event, Kind, ParsedHand

_BRAND = r"(?:PokerStars|Full Tilt|PokerMaster)"
"""Full Tilt ran on PokerStars' software from 2016, and PokerMaster's hands are exported in the same words."""
_CAPPED = rf" and has reached the (?:{MONEY} )?cap"
_END = rf"(?:,? and is all[- ]in|{_CAPPED})*$"
"""A name can hold any words, so an action is known by how its line ends."""


def _restate_walk(hand: ParsedHand) -> None:
    """Some exports hand back all of a big blind that nobody calls. Put the part that was matched into the pot."""
    small_blind = hand.total(Kind.SMALL_BLIND)
    returned = hand.amounts(Kind.RETURNED)
    if not small_blind or len(returned) != 1 or returned != hand.amounts(Kind.BIG_BLIND):
        return
    is_walk = all(event.kind is Kind.FOLD for event in hand.events if event.kind in MOVES)
    if is_walk and hand.total(Kind.POT) == small_blind + (hand.total(Kind.ANTE) or ZERO):
        (winner,) = returned
        stated = [kind for kind in (Kind.POT, Kind.COLLECTED, Kind.WON) if hand.of(kind)]
        hand.events.extend(Event(kind, winner, small_blind) for kind in stated)


@cache
def _grammar() -> Grammar:
    return Grammar(
        game=re.compile(rf"^{_BRAND}.*(?<!6\+ )(?:Hold.?em No.Limit|No.Limit (?:Texas )?Hold.?em)"),
        before_deal=rules(
            (Kind.SEAT, rf"{SEAT}: {PLAYER} \({AMOUNT} in chips[,)]"),
            (Kind.SEAT, rf"{SEAT}: {PLAYER} \({AMOUNT}\)$"),
            (Kind.ANTE, rf"{PLAYER}: posts (?:the )?ante {AMOUNT}{_END}"),
            (Kind.SMALL_BLIND, rf"{PLAYER}: posts (?:the )?small blind {AMOUNT}{_END}"),
            (Kind.BIG_BLIND, rf"{PLAYER}: posts (?:the )?big blind {AMOUNT}{_END}"),
            (Kind.BIG_BLIND, rf"{PLAYER}: posts small & big blinds {AMOUNT}{_END}"),
            (Kind.STRADDLE, rf"{PLAYER}: posts (?:the )?straddle {AMOUNT}{_END}"),
            (Kind.BUTTON, r"(?:Table .*)?Seat #(?P<final_seat>\d+) is the button$"),
            (Kind.STAKES, rf"{_BRAND}(?>.*No.Limit).*?[( ]{MONEY}/{AMOUNT}[ )]"),
            (Kind.CANCELLED, r"Hand cancell?ed"),
        ),
        after_deal=rules(
            (Kind.FOLD, rf"{PLAYER}: folds(?: \[[\w ]+\])?$"),
            (Kind.CALL, rf"{PLAYER}: (?:checks|calls {AMOUNT}){_END}"),
            (Kind.RAISE_TO, rf"{PLAYER}: (?:bets|raises (?:{MONEY} )?to) {AMOUNT}{_END}"),
            (Kind.BOARD, rf"\*\*\* (?:FIRST |SECOND |THIRD )?(?:FLOP|TURN|RIVER) \*\*\* (?:\[[\w ]+\] )*{CARDS}$"),
            (Kind.MUCKED, rf"{SEAT}: .+ mucked {CARDS}$"),
            (Kind.UNAWARDED, rf"{SEAT}: .+ and won \({AMOUNT}\)[^\[\]]*\(pot not awarded as player cashed out\)$"),
            (Kind.WON, rf"{SEAT}: .+ (?:collected|won) \({AMOUNT}\)(?: with [^()]*+)?$"),
            (Kind.SHOWN, rf"{SEAT}: .+ showed {CARDS} and lost"),
            (Kind.MUCKED, rf"{PLAYER}: mucks(?: hand)?$"),
            (Kind.DEALT, DEALT),
            (Kind.SHOWN, rf"{PLAYER}: shows {CARDS}(?: \(.*\))?$"),
            (Kind.RETURNED, rf"Uncalled bet \({AMOUNT}\) returned to {PLAYER}"),
            (Kind.COLLECTED, rf"{PLAYER} collected {AMOUNT}(?: from (?:the )?(?:main |side )?pot(?:-\d+)?)?$"),
            (Kind.CASHED_OUT, rf"{PLAYER} cashed out the hand for {AMOUNT}(?: \| Cash Out Fee {MONEY})?$"),
            (Kind.POT, rf"Total pot {AMOUNT}(?: Main pot|\s*\||$)"),
            (Kind.CANCELLED, r"Hand cancell?ed$"),
        ),
        remarks=rules(
            (Kind.RAKE, rf"Total pot .*\| Rake {AMOUNT}"),
            (Kind.SHOWN, rf"{PLAYER}: folds {CARDS}$"),
            (Kind.SHOWN, rf"{SEAT}: .+ showed {CARDS} and won"),
            (Kind.WON, rf"{SEAT}: .+ and won \({AMOUNT}\) with [^()]*, and won \("),
            (Kind.CAPPED, rf".*{_CAPPED}$"),
            (Kind.CAP, rf"{_BRAND}.* - {AMOUNT} Cap "),
        ),
        complete=_restate_walk,
    )


POKERSTARS = Site(
    name="PokerStars",
    header=re.compile(rf"{_BRAND} (?:Zoom |Rush |Home |Home Game )?(?:Hand|Game) #(\w{{1,30}}):"),
    deal="*** HOLE CARDS ***",
    grammars=[_grammar],
)
