"""The text of the sites that PokerKit's parsers describe.

Their patterns read the seats, blinds, moves and cards. The patterns written here read what they leave out: antes, posts
out of turn, the hero's cards, and the figures to check against. The parsers' last step is not used, because it makes
up checks and folds until a hand fits, and prints a traceback if it cannot.
"""

import re
from functools import cache
from typing import TYPE_CHECKING

from .amounts import AMOUNT, MONEY
from .grammar import CARDS, DEALT, PLAYER, SEAT, Grammar, Rule, Site, rules
from .parsed_hand import Kind

if TYPE_CHECKING:
    from pokerkit import REParser

_NUMBERED_STREET = re.compile(r"^(\*\*\* (?:FLOP|TURN|RIVER)) \d")
_POT_AND_WINNERS = re.compile(r"((?:Main|Side) pot[ \d]*: \S+) won by (.*)")
_BETWEEN_WINNERS = re.compile(r"(?<=\d\)), ")


def seats_and_blinds(parser: "type[REParser]") -> list[Rule]:
    """Make the rules for seats and blinds from the patterns of one of PokerKit's parsers."""
    either_blind = parser.BLIND_OR_STRADDLE_POSTING.pattern
    return rules(
        (Kind.SEAT, parser.STARTING_STACKS),
        (Kind.SMALL_BLIND, either_blind.replace("(small|big)", "small")),
        (Kind.BIG_BLIND, either_blind.replace("(small|big)", "big")),
    )


def moves_and_board(parser: "type[REParser]", raises: Kind) -> list[Rule]:
    """Make the rules for moves and the board from the patterns of one of PokerKit's parsers.

    `raises` says whether the site writes a raise as a total or as what the player adds.
    """
    return rules(
        (Kind.FOLD, parser.FOLDING),
        (Kind.CALL, parser.CHECKING_OR_CALLING),
        (raises, parser.COMPLETION_BETTING_OR_RAISING),
        (Kind.BOARD, parser.BOARD_DEALING),
    )


@cache
def _full_tilt() -> Grammar:
    from pokerkit import FullTiltPokerParser as Parser

    return Grammar(
        game=re.compile(r"^(?:Full ?Tilt).* (?:No Limit|NL) Hold.?em - "),
        before_deal=rules(
            *seats_and_blinds(Parser),
            (Kind.BUTTON, Parser.FINAL_SEAT),
            (Kind.ANTE, rf"{PLAYER} antes {AMOUNT}"),
            (Kind.DEAD_BLIND, rf"{PLAYER} posts a dead small blind of {AMOUNT}"),
            (Kind.BIG_BLIND, rf"{PLAYER} posts {AMOUNT}"),
            (Kind.STAKES, rf"Full ?Tilt.* - {MONEY}/{AMOUNT} "),
            (Kind.CANCELLED, r"Hand #\d+ has been cancell?ed"),
        ),
        after_deal=rules(
            *moves_and_board(Parser, raises=Kind.RAISE_TO),
            (Kind.SHOWN, Parser.HOLE_CARDS_SHOWING),
            (Kind.DEALT, DEALT),
            (Kind.MUCKED, rf"{SEAT}: .+ mucked {CARDS}"),
            (Kind.RETURNED, rf"Uncalled bet of {AMOUNT} returned to {PLAYER}"),
            (Kind.COLLECTED, rf"{PLAYER} (?:wins|ties for) (?:the )?(?:main |side )?pot[ #\d]*\({AMOUNT}\)"),
            (Kind.POT, rf"Total pot {AMOUNT}"),
            (Kind.CANCELLED, r"Hand #\d+ has been cancell?ed"),
        ),
        remarks=rules(
            (Kind.RAKE, rf"Total pot .*\| Rake {AMOUNT}"),
            (Kind.CAPPED, r".*, and is capped$"),
            (Kind.CAP, rf"Full ?Tilt.* {AMOUNT} Cap "),
        ),
        reword=lambda line: _NUMBERED_STREET.sub(r"\1", line),
    )


def _reword_ongame(line: str) -> str:
    """Give each winner of a pot a line, and end a seat's line with the blank that PokerKit expects."""
    if found := _POT_AND_WINNERS.match(line):
        winners = [f"won by {winner}" for winner in _BETWEEN_WINNERS.split(found[2])]
        return "\n".join([found[1], *winners])
    return f"{line} " if line.startswith("Seat ") else line


@cache
def _ongame() -> Grammar:
    from pokerkit import OngameNetworkParser as Parser

    return Grammar(
        game=Parser.VARIANT,
        before_deal=rules(
            *seats_and_blinds(Parser),
            (Kind.BUTTON, Parser.FINAL_SEAT),
            (Kind.ANTE, rf"{PLAYER} posts ante \(?{AMOUNT}"),
            (Kind.DEAD_BLIND, rf"{PLAYER} posts dead blind \({AMOUNT}"),
            (Kind.STAKES, rf"Table: .*_HOLDEM {MONEY}/{AMOUNT}"),
        ),
        after_deal=rules(
            *moves_and_board(Parser, raises=Kind.ADD),
            (Kind.DEALT, rf"Dealing to {PLAYER}: {CARDS}$"),
            (Kind.POT, rf"(?:Main|Side) pot[ \d]*: {AMOUNT}"),
            (Kind.COLLECTED, rf"won by {PLAYER} \({AMOUNT}\)$"),
            (Kind.RAKE, rf"Rake taken: {AMOUNT}"),
            (Kind.RESULT, rf"{SEAT}: .+, net: (?P<amount>[+-]?{MONEY})"),
        ),
        remarks=rules((Kind.SHOWN, Parser.HOLE_CARDS_SHOWING)),
        reword=_reword_ongame,
    )


@cache
def _absolute() -> Grammar:
    from pokerkit import AbsolutePokerParser as Parser

    return Grammar(
        game=re.compile(r"^Stage #.* Holdem .*No Limit ", re.IGNORECASE),
        before_deal=rules(
            *seats_and_blinds(Parser),
            (Kind.BUTTON, f".*{Parser.FINAL_SEAT.pattern}"),
            (Kind.ANTE, Parser.ANTE_POSTING),
            (Kind.BIG_BLIND, rf"{PLAYER} - Posts dead {AMOUNT}"),
            (Kind.BIG_BLIND, rf"{PLAYER} - Posts {AMOUNT}"),
            (Kind.STAKES, rf"Stage #.*No Limit (?:{MONEY}/)?{AMOUNT}"),
        ),
        after_deal=rules(
            *moves_and_board(Parser, raises=Kind.ADD),
            (Kind.SHOWN, Parser.HOLE_CARDS_SHOWING),
            (Kind.DEALT, DEALT),
            (Kind.MUCKED, rf"{SEAT}: .+ \[Mucked\] {CARDS}"),
            (Kind.RETURNED, rf"{PLAYER} - returned \({AMOUNT}\)"),
            (Kind.COLLECTED, rf"{PLAYER} Collects {AMOUNT} from "),
            (Kind.POT, rf"Total Pot\({AMOUNT}"),
        ),
        remarks=rules(
            (Kind.RAKE, rf"Total Pot.*\| Rake \({AMOUNT}"),
            (Kind.RAKE, rf"Total Pot.*\| Jackpot Rake \({AMOUNT}"),
        ),
    )


FULL_TILT = Site(
    name="Full Tilt",
    header=re.compile(r"Full ?Tilt ?Poker Game #(\d{1,30}):"),
    deal="*** HOLE CARDS ***",
    grammars=[_full_tilt],
)
ONGAME = Site(
    name="Ongame",
    header=re.compile(r"\*{5} History for hand ([\w-]{1,40}) "),
    deal="Dealing pocket cards",
    grammars=[_ongame],
)
ABSOLUTE = Site(
    name="Absolute Poker",
    header=re.compile(r"Stage #(C?\d{1,30})[: ]"),
    deal="*** POCKET CARDS ***",
    grammars=[_absolute],
)
