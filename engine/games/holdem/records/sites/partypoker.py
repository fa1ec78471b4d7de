"""PartyPoker's text, in its older wording, which PokerKit's patterns describe, and in its recent one."""

import itertools
import re
from functools import cache

from .amounts import AMOUNT, MONEY
from .grammar import CARDS, DEALT, PLAYER, SEAT, Grammar, Site, rules
from .parsed_hand import MOVES, POSTS, UNKNOWN_SEAT, UNKNOWN_STACK, ZERO, Event, Kind, ParsedHand
from .pokerkit_sites import moves_and_board, seats_and_blinds

_BARE_CHIPS = re.compile(r"([\[(] ?[^\d\s]?\d[\d.,]*+)(?= ?[\])]\.?$)")
_PADDED_AMOUNT = re.compile(rf"\[ ({MONEY} [A-Za-z]++) \](?=\.?$)")
_LOWER_CASE_SEAT = re.compile(r"^seat(?= \d+: )")
_ALL_IN = re.compile(r" is all-in +\[", re.IGNORECASE)
_LEVEL = r"(?:.* )?Blinds(?:-Antes)?\("
_SPACED_CHIPS = r"(?P<amount>\d[\d ,]*+)"

_SUMMARY = rf"(?P<player>.+?)(?: Cashed out ?)? balance {MONEY}"
"""This starts a player's line in the summary. Each amount there takes the comma that follows it."""
_BETWEEN_POTS = re.compile(r" (?=Side Pot|Rake:)")
_LOSS = re.compile(rf"( balance {MONEY}(?: bet {MONEY} collected {MONEY})?) lost ")


def _reword_older(line: str) -> str:
    """Write seats, amounts and all-ins as PokerKit expects them. It wants a unit even after a tournament's chips."""
    line = _LOWER_CASE_SEAT.sub("Seat", line)
    line = _BARE_CHIPS.sub(r"\1 chips", line)
    line = _PADDED_AMOUNT.sub(r"[\1]", line)
    return _ALL_IN.sub(" is all-In  [", line)


def _complete_older(hand: ParsedHand) -> None:
    if not hand.of(Kind.BIG_BLIND) and not hand.of(Kind.SMALL_BLIND):
        _post_blinds(hand)
    _seat_newcomers(hand)
    _fill_in_stacks(hand)


def _post_blinds(hand: ParsedHand) -> None:
    """Post the blinds of a tournament that only names their level. The first moves confirm who had them."""
    small_stakes = hand.of(Kind.SMALL_STAKES)
    big_stakes = hand.of(Kind.STAKES)
    button = hand.button
    if not small_stakes or not big_stakes or button is None:
        return
    dealt_in = [player for player, seat in hand.seats.items() if seat != UNKNOWN_SEAT and hand.stacks[player]]
    dealt_in.sort(key=lambda player: (hand.seats[player] <= button, hand.seats[player]))
    blinds = [(Kind.SMALL_BLIND, small_stakes[0].amount), (Kind.BIG_BLIND, big_stakes[0].amount)]
    if hand.of(Kind.NO_SMALL_BLIND):
        del blinds[0]
    elif len(dealt_in) == len(blinds):  # heads-up, the button has the small blind
        dealt_in.reverse()
    antes = hand.amounts(Kind.ANTE)
    for player, (kind, amount) in zip(dealt_in, blinds, strict=False):
        hand.events.append(Event(kind, player, min(amount, hand.stacks[player] - antes.get(player, ZERO))))


def _seat_newcomers(hand: ParsedHand) -> None:
    """Seat each player who has just joined on the left of whoever has the turn before."""
    blinds = [*hand.of(Kind.SMALL_BLIND)[:1], *hand.of(Kind.BIG_BLIND)[:1]]
    moves = [event for event in hand.events if event.kind in MOVES]
    in_turn = list(dict.fromkeys(event.player for event in [*blinds, *moves]))
    for earlier, player in itertools.pairwise(in_turn * 2):
        if hand.seats[player] == UNKNOWN_SEAT and hand.seats[earlier] != UNKNOWN_SEAT:
            hand.seats[player] = hand.seats[earlier] + 1


def _fill_in_stacks(hand: ParsedHand) -> None:
    """A player who has just bought chips is listed with none, or not at all. Only an all-in tells that stack."""
    all_in = {event.player for event in hand.of(Kind.ALL_IN)}
    for player, stack in hand.stacks.items():
        if stack not in (ZERO, UNKNOWN_STACK):
            continue
        hand.stacks[player] = UNKNOWN_STACK
        if player in all_in:
            paid = [event.amount for event in hand.events if event.player == player and event.kind in POSTS | MOVES]
            hand.stacks[player] = sum(paid, ZERO)


@cache
def _older() -> Grammar:
    """This wording states no pot, so no line that moves chips is taken for chat unless it has a colon."""
    from pokerkit import PartyPokerParser as Parser

    return Grammar(
        game=re.compile(r"\bNL (?:Texas )?Hold.?em\b"),
        before_deal=rules(
            *seats_and_blinds(Parser),
            (Kind.BUTTON, Parser.FINAL_SEAT),
            (Kind.ANTE, rf"{PLAYER} posts ante \[{AMOUNT}"),
            (Kind.BIG_BLIND, rf"{PLAYER} posts big blind \+ dead \[{AMOUNT}"),
            (Kind.UNCLEAR, r"[^:]* posts "),
            (Kind.JOINED, r"(?P<player>[^:]+) has joined the table"),
            (Kind.NO_SMALL_BLIND, r"There is no Small Blind"),
            (Kind.STAKES, rf"{MONEY}/{AMOUNT} "),
            (Kind.STAKES, rf"{_LEVEL}[\d ,]++/{_SPACED_CHIPS}"),
        ),
        after_deal=rules(
            *moves_and_board(Parser, raises=Kind.ADD),
            (Kind.SHOWN, Parser.HOLE_CARDS_SHOWING),
            (Kind.DEALT, DEALT),
            (Kind.MUCKED, rf"{PLAYER} doesn.t show {CARDS}"),
            (Kind.COLLECTED, rf"{PLAYER} wins {AMOUNT}"),
            (Kind.UNCLEAR, r"[^:]* (?:calls|bets|raises|is all-In) "),
        ),
        remarks=rules(
            (Kind.SMALL_STAKES, rf"{_LEVEL}{_SPACED_CHIPS}/"),
            (Kind.ALL_IN, rf"{PLAYER} is all-In  \["),
        ),
        reword=_reword_older,
        complete=_complete_older,
        states_pot=False,
        counts_uncalled=True,
    )


def _reword_recent(line: str) -> str:
    """Give each pot and the rake a line, and write a loss as a result below zero."""
    if line.startswith("Main Pot:"):
        return _BETWEEN_POTS.sub("\n", line)
    return _LOSS.sub(r"\1 net -", line)


def _complete_recent(hand: ParsedHand) -> None:
    """Work out what the cards won for a player who had cashed out, which the site kept."""
    cash_outs = hand.of(Kind.CASHED_OUT)
    if len(cash_outs) == 1:
        kept = cash_outs[0].amount - (hand.total(Kind.RESULT) or ZERO) - (hand.total(Kind.RAKE) or ZERO)
        hand.events.append(Event(Kind.UNAWARDED, cash_outs[0].player, kept))


@cache
def _recent() -> Grammar:
    """This wording states its pots after the rake, so the rake is added to them."""
    return Grammar(
        game=re.compile(r"\bTexas Hold.?em Game Table \(NL\)"),
        before_deal=rules(
            (Kind.SEAT, rf"{SEAT}: {PLAYER} \({AMOUNT}\)$"),
            (Kind.BUTTON, r"(?:Table .*)?Seat (?P<final_seat>\d+) is the button$"),
            (Kind.ANTE, rf"{PLAYER} posts ante \({AMOUNT}\)"),
            (Kind.SMALL_BLIND, rf"{PLAYER} posts small blind \({AMOUNT}\)"),
            (Kind.BIG_BLIND, rf"{PLAYER} posts big blind (?:\+ dead )?\({AMOUNT}\)"),
            (Kind.UNCLEAR, r"[^:]* posts "),
            (Kind.STAKES, rf"{MONEY}/{AMOUNT} "),
        ),
        after_deal=rules(
            (Kind.FOLD, rf"{PLAYER} folds$"),
            (Kind.CALL, rf"{PLAYER} (?:checks|calls \({AMOUNT}\))$"),
            (Kind.RAISE_TO, rf"{PLAYER} (?:bets \(|raises {MONEY} to ){AMOUNT}\)?$"),
            (Kind.BOARD, rf"\*\* Dealing (?:Flop|Turn|River) \*\*[ :]++{CARDS}$"),
            (Kind.DEALT, DEALT),
            (Kind.POT, rf"(?:Main Pot|Side Pot[ \d]*+|Rake): {AMOUNT}$"),
            (Kind.CASHED_OUT, rf"{PLAYER} Cashed out  ?balance {MONEY} bet {MONEY} collected {AMOUNT}"),
            (Kind.COLLECTED, rf"{_SUMMARY} bet {MONEY} collected {AMOUNT}"),
            (Kind.RESULT, rf"{_SUMMARY} net (?P<amount>-{MONEY})"),
        ),
        remarks=rules(
            (Kind.RAKE, rf"Rake: {AMOUNT}$"),
            (Kind.RESULT, rf"{_SUMMARY} bet {MONEY} collected {MONEY} net (?P<amount>[+-]{MONEY})"),
            (Kind.SHOWN, rf"{_SUMMARY}[^\[]*+{CARDS}"),
        ),
        reword=_reword_recent,
        complete=_complete_recent,
        counts_uncalled=True,
    )


PARTYPOKER = Site(
    name="PartyPoker",
    header=re.compile(r"\*{5} Hand History [Ff]or Game (\w{1,30}) \*{5}"),
    deal="** Dealing down cards **",
    grammars=[_recent, _older],
)
