"""A site's moves and cards, written as PHH's actions."""

from collections.abc import Container
from decimal import Decimal

from .....errors import InputError
from .parsed_hand import MOVES, ZERO, Event, Kind, ParsedHand
from .starting_table import StartingTable

_UNKNOWN_HOLE = "????"


class Actions:
    """This writes a hand's events as PHH's actions, in `texts`.

    It follows the bets as the text states them, since sites give what a player adds and PHH wants the total.
    """

    def __init__(self, hand: ParsedHand, table: StartingTable, winners: Container[str]) -> None:
        self._hand = hand
        self._table = table
        self._labels = {player: f"p{seat + 1}" for seat, player in enumerate(table.players)}
        self._bets = dict(table.bets)
        self._stakes = dict(table.bets)
        self._live = list(table.players)
        self._forfeited: set[str] = set()
        """These players fold when they are all-in, as one does who sits out a tournament's blind."""
        self._may_complete_blind = table.is_blind_short
        self.opening_bet = ZERO
        self.cap: Decimal | None = None
        """This is what a player had bet in all on reaching the cap."""
        self.mucked_cards: dict[int, str] = {}

        dealt = hand.cards(Kind.DEALT)
        self.texts = [f"d dh {label} {dealt.get(player, _UNKNOWN_HOLE)}" for player, label in self._labels.items()]
        end_of_betting = len(self.texts)
        for event in hand.events:
            if event.kind is Kind.FOLD and not self._chips_left(event.player):
                self._forfeited.add(event.player)
            elif event.kind in MOVES:
                self.texts.append(f"{self._labels[event.player]} {self._move(event)}")
                end_of_betting = len(self.texts)
            elif event.kind is Kind.BOARD:
                self._deal_board(event.cards)
            elif event.kind is Kind.CAPPED:
                self.cap = max(self._stakes.values())
        self._add_showdown(end_of_betting, winners)

    def _chips_left(self, player: str) -> Decimal:
        return self._hand.stacks[player] - self._table.antes[player] - self._stakes[player]

    def _deal_board(self, cards: str) -> None:
        self.texts.append(f"d db {cards}")
        self._bets = dict.fromkeys(self._bets, ZERO)
        self._may_complete_blind = False

    def _move(self, move: Event) -> str:
        """Follow one move, and write it as PHH does, without its player."""
        player = move.player
        if move.kind is Kind.FOLD:
            self._live = [other for other in self._live if other != player]
            return "f"
        high = max(self._bets.values())
        before = self._bets[player]
        total = move.amount if move.kind is Kind.RAISE_TO else before + move.amount
        self._bets[player] = total
        self._stakes[player] += total - before
        is_call = move.kind is Kind.CALL
        if total > high and self._may_complete_blind and (is_call or total <= self._table.big_blind):
            self.opening_bet = total
            return "cc"
        if total > high and not is_call:
            self._may_complete_blind = False
            return f"cbr {total:f}"
        left = self._chips_left(player)
        is_all_in = not left or left.is_infinite()
        if total > high or (total < high and not is_all_in):
            raise InputError(f"{player!r} puts in {total - before:f}, but a call costs {high - before:f}")
        return "cc"

    def _add_showdown(self, end_of_betting: int, winners: Container[str]) -> None:
        """Turn cards up once the betting is over. Whoever stays in, shows nothing and wins nothing has mucked."""
        shown = self._hand.cards(Kind.SHOWN)
        mucked = self._hand.cards(Kind.MUCKED)
        shows = [f"{self._labels[player]} sm {cards}" for player, cards in shown.items() if player in self._labels]
        self.texts[end_of_betting:end_of_betting] = shows
        if len(self._live) == 1:
            return
        for player in self._live:
            if player not in self._forfeited and (player in shown or player in winners):
                continue
            self.texts.append(f"{self._labels[player]} sm")
            if mucked.get(player):
                self.mucked_cards[self._table.players.index(player)] = mucked[player]
