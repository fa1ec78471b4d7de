"""The ACPC's messages, made from hold'em's views and read into its actions.

Throughout, `scale` is how many of the bot's chips make one of the game's.
"""

import re
from typing import NamedTuple

from .....engine.betting import amount_in
from .....engine.games.holdem.view import STREETS, HoldemView

_BOARD_BY_STREET = (slice(0, 3), slice(3, 4), slice(4, 5))
"""These are the cards that the flop, the turn and the river show."""
_RAISE = re.compile(r":[rb]\s*([+-]?[0-9]+)")


class Reading(NamedTuple):
    """The legal action that a bot's answer stands for."""

    action: str | int
    correction: str | None = None
    """It says how the answer was changed to make it legal, if it was."""


def match_states(view: HoldemView, *, hand_number: int, scale: int) -> list[str]:
    """List all that a dealer has sent this seat in the hand so far: the deal, and then a state after each move."""
    header = f"MATCHSTATE:{_seats_by_position(view).index(view.seat)}:{hand_number}"
    streets = [STREETS.index(street) for street in (*view.streets, view.street)]
    board = ["/" + "".join(view.board[cards]) for cards in _BOARD_BY_STREET]
    holes = _hole_cards(view, shown={})

    states = [f"{header}::{holes}"]
    betting = ""
    before_street = 0
    highest_total = view.blinds[1]
    for number, (_, action) in enumerate(view.history, start=1):
        if action == "fold":
            betting += "f"
        elif action in ("check", "call"):
            betting += "c"
        else:
            highest_total = before_street + int(amount_in(action))
            betting += f"r{highest_total * scale}"
        streets_dealt = streets[number] - streets[number - 1]
        if streets_dealt:
            betting += "/" * streets_dealt
            before_street = highest_total
        if number == len(view.history):
            holes = _hole_cards(view, shown=view.shown)
        states.append(f"{header}:{betting}:{holes}{''.join(board[: streets[number]])}")
    return states


def _seats_by_position(view: HoldemView) -> list[int]:
    """List the seats in the ACPC's order, which starts at the button's left. Heads-up, that is the big blind."""
    size = len(view.stacks)
    return [(view.button + 1 + position) % size for position in range(size)]


def _hole_cards(view: HoldemView, *, shown: dict[int, tuple[str, ...]]) -> str:
    known = shown | {view.seat: view.hole}
    return "|".join("".join(known.get(seat, ())) for seat in _seats_by_position(view))


def read_action(text: str, view: HoldemView, *, scale: int) -> Reading:
    """Read what follows the state in a bot's answer, such as `:r250`, as leniently as the ACPC's dealer does.

    That goes by the first letter in either case, takes `k` for a check and `b` for a bet, and ignores what is left.
    """
    text = text.lower()
    if text.startswith((":c", ":k")):
        return Reading("call")
    if text.startswith(":f"):
        if "fold" in view.legal_actions:
            return Reading("fold")
        return Reading("call", "a fold with nothing to call is played as a check")
    if found := _RAISE.match(text):
        return _legal_raise(int(found[1]), view, scale)
    return Reading("call", "an action other than :f, :c or :rN is played as a call")


def _legal_raise(total: int, view: HoldemView, scale: int) -> Reading:
    """Find the legal raise nearest to a bot's, whose total is for the whole hand and not for this street."""
    if view.min_bet is None or view.max_bet is None:
        return Reading("call", "a raise where none is allowed is played as a call")
    seat = view.seat
    before_street = view.starting_stacks[seat] - view.stacks[seat] - view.bets[seat]
    wanted = total - before_street * scale
    if wanted < view.min_bet * scale:
        return Reading(view.min_bet, "a raise that is too small is played as the least one (N in rN is for the hand)")
    if wanted > view.max_bet * scale:
        return Reading(view.max_bet, "a raise that is too large is played as all-in")
    if wanted % scale:
        nearest = (wanted + scale // 2) // scale
        return Reading(nearest, f"a raise is rounded to a multiple of {scale}, which is this game's smallest chip")
    return Reading(wanted // scale)
