"""Turning what a site says about a hand into a `History`."""

from collections.abc import Mapping, Sequence
from decimal import Decimal

from .....errors import InputError
from ..history import History, Payout
from .actions import Actions
from .parsed_hand import ZERO, Kind, ParsedHand
from .starting_table import StartingTable


def history_of_parsed(hand: ParsedHand) -> History:
    """Turn a site's events into the table, actions and payout of a history."""
    if hand.of(Kind.CANCELLED):
        raise InputError("the hand was cancelled")
    winnings = _winnings(hand)
    winners = {player for player, amount in winnings.items() if amount}
    are_winners_stated = bool(winners)
    if not are_winners_stated:
        if not hand.of(Kind.POT) or not hand.of(Kind.RAKE) or hand.of(Kind.CASHED_OUT):
            raise InputError("the text does not say who wins, so it may be cut short")
        winners = hand.seats.keys() - hand.cards(Kind.MUCKED).keys()
    table = StartingTable(hand)
    players = table.players
    actions = Actions(hand, table, winners)
    return History(
        name=hand.name,
        players=players,
        stacks=_playing_stacks(hand, table, actions.cap),
        antes=_by_seat(table.antes, players),
        blinds=table.blinds(),
        min_bet=table.big_blind if hand.of(Kind.STAKES) else max(table.big_blind, actions.opening_bet),
        actions=actions.texts,
        trim_antes=table.is_ante_short,
        last_blind=players.index(table.last_blind),
        winnings=_by_seat(winnings, players) if are_winners_stated else None,
        opening_bet=actions.opening_bet,
        mucked_cards=actions.mucked_cards,
        payout=_payout(hand, players, winnings),
    )


def _winnings(hand: ParsedHand) -> dict[str, Decimal]:
    """Give what each player's cards won. The summary must agree with the lines before it, or stand in for them."""
    summary = hand.amounts(Kind.WON)
    collected = hand.amounts(Kind.COLLECTED) or summary
    for player, won in summary.items():
        if won != (amount := collected.get(player, ZERO)):
            raise InputError(f"the summary says that {player!r} won {won:f}, but the player collects {amount:f}")
    return collected | hand.amounts(Kind.UNAWARDED)


def _by_seat(amounts: Mapping[str, Decimal], players: Sequence[str]) -> list[Decimal]:
    return [amounts.get(player, ZERO) for player in players]


def _playing_stacks(hand: ParsedHand, table: StartingTable, reached_cap: Decimal | None) -> list[Decimal]:
    """Cut the stacks down to the table's cap, so that a player who reaches it is all-in."""
    stacks = {player: hand.stacks[player] for player in table.players}
    if reached_cap is not None:
        return [min(stack, reached_cap + table.antes[player]) for player, stack in stacks.items()]
    if cap := hand.total(Kind.CAP):
        return [min(stack, cap) for stack in stacks.values()]
    return list(stacks.values())


def _payout(hand: ParsedHand, players: Sequence[str], winnings: Mapping[str, Decimal]) -> Payout:
    """Gather the figures that the text states about the hand's end."""
    collected = hand.amounts(Kind.COLLECTED) or hand.amounts(Kind.WON)
    cash_outs = {
        player: price + collected.get(player, ZERO) - winnings.get(player, ZERO)
        for player, price in hand.amounts(Kind.CASHED_OUT).items()
    }
    results = hand.amounts(Kind.RESULT)
    return Payout(
        pot=hand.total(Kind.POT),
        rake=hand.total(Kind.RAKE),
        returned=hand.total(Kind.RETURNED) or ZERO,
        counts_uncalled=hand.counts_uncalled,
        cash_outs=_by_seat(cash_outs, players),
        results=_by_seat(results, players) if results else (),
    )
