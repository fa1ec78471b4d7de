"""The `rules` player, and its play in the contracts with a declarer."""

from typing import ClassVar

import numpy as np

from ....engine.compiled.bits import count_bits, lowest_bit
from ....engine.compiled.jit import Record, inlined, kernel
from ....engine.compiled.policy import Policy
from ....engine.game import Game
from ....engine.games.schafkopf.cards import POINTS
from ....engine.games.schafkopf.contracts import BEATERS, CALLED_ACE, COURTS, GROUPS, IS_TOUT, RAMSCH, SUITS
from ....engine.games.schafkopf.full_rules import declaring_seats, legal_moves, random_move
from ....engine.games.schafkopf.game import FullSchafkopf, Schafkopf
from ....engine.games.schafkopf.rules import SEATS, unseen_cards
from ...built_in import BuiltIn
from .bidding import rule_bid
from .ramsch import players_after, rule_card, rule_move

_TRUMPS_FIRST = 0.5
"""This settles a tie between the leads of a Tout's declarer."""
_TRUMP_LEAD_COST = 10
_OVERTAKING_APPEAL = 100
"""In a Tout, any card that takes the trick for now is better than any that does not."""


@inlined
def _known_friends(state: Record) -> int:
    """Return the mover's side as a mask of seats. It is empty while the mover cannot know who has the called ace."""
    side = declaring_seats(state)
    if CALLED_ACE[state.contract] & unseen_cards(state, state.to_move):
        return 0
    return int(side if side >> state.to_move & 1 else ~side)


@inlined
def _would_hold(state: Record, card: int, unseen: int) -> bool:
    """Tell whether a card is likely to take the trick: nothing unseen is higher, and its suit has not run thin."""
    if players_after(state) == 0:
        return True
    suit = SUITS[state.contract, card]
    threats = BEATERS[state.contract, card] & unseen
    if threats & suit:
        return False
    is_someone_void = count_bits(unseen & suit) < players_after(state)
    return not (threats and is_someone_void)


@inlined
def _tout_appeal(state: Record, card: int, unseen: int) -> float:
    """Rate a card in a Tout, where points do not count and one trick decides."""
    suit = SUITS[state.contract, card]
    is_trump = suit == GROUPS[state.contract, 0]
    threats = count_bits(BEATERS[state.contract, card] & unseen)
    if not state.led:
        if state.to_move == state.declarer:  # from the top down, trumps first
            return float(_TRUMPS_FIRST * is_trump - threats)
        length = count_bits(state.hands[state.to_move] & suit)  # a friend may ruff a long suit
        return float(length - _TRUMP_LEAD_COST * is_trump)
    if not BEATERS[state.contract, state.best] >> card & 1:
        return float(threats)  # keep what may still take a trick
    if state.to_move == state.declarer and suit != state.led:
        return float(_OVERTAKING_APPEAL + threats)  # ruff low, since the top trumps must draw the others
    return float(_OVERTAKING_APPEAL - threats)


@inlined
def _lead_appeal(state: Record, card: int, unseen: int) -> float:
    """Rate a card as the first of a trick."""
    trumps = GROUPS[state.contract, 0]
    is_trump = trumps >> card & 1
    points = POINTS[card]
    holds = _would_hold(state, card, unseen)
    is_declaring = declaring_seats(state) >> state.to_move & 1
    if is_declaring and is_trump and unseen & trumps:  # draw their trumps
        return float((60 if holds else 40) - points)
    if state.bound & unseen & SUITS[state.contract, card] and state.to_move != state.declarer:
        return 35.0  # search for the called ace
    appeal = 20 + points if holds else -points
    return float(appeal - 12 * is_trump)


@inlined
def _follow_appeal(state: Record, card: int, unseen: int) -> float:
    """Rate a card for a trick that has been led. Its `power` is what keeping it for a later trick would be worth."""
    is_trump = GROUPS[state.contract, 0] >> card & 1
    is_court = COURTS[state.contract] >> card & 1
    points = POINTS[card]
    power = is_trump * (6 + 5 * is_court) - 0.3 * count_bits(BEATERS[state.contract, card])
    if _known_friends(state) >> state.winner & 1 and _would_hold(state, state.best, unseen):
        return float(points - power)  # fatten a friend's trick
    if not BEATERS[state.contract, state.best] >> card & 1:
        return float(-points - power)  # give up as little as possible
    ruffs = is_trump and not state.led >> card & 1
    if ruffs or _would_hold(state, card, unseen):
        return float(20 + points - power)
    return float(0.6 * state.trick_points - points - power)  # a rich trick is worth a try


@inlined
def _appeal(state: Record, card: int, unseen: int) -> float:
    """Rate a legal card. Only the order of the ratings matters, and their weights are rules of thumb."""
    if IS_TOUT[state.contract]:
        return _tout_appeal(state, card, unseen)
    if state.led:
        return _follow_appeal(state, card, unseen)
    return _lead_appeal(state, card, unseen)


@kernel
def full_rule_move(state: Record, stream: Record) -> float:
    """Choose a bid or a card by the rules of thumb."""
    if state.bids < SEATS:
        return float(rule_bid(state))
    if state.contract == RAMSCH:
        return float(rule_card(state))
    cards = legal_moves(state)
    unseen = unseen_cards(state, state.to_move)
    best = 0
    best_appeal = -np.inf
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        appeal = _appeal(state, card, unseen)
        if appeal > best_appeal:
            best = card
            best_appeal = appeal
    return float(best)


@inlined
def random_card(state: Record, stream: Record) -> float:
    """Choose the move of a random rollout, which plays any card but still bids by the rules of thumb."""
    if state.bids < SEATS:
        return float(rule_bid(state))
    return random_move(state, stream)


@kernel
def _play_ramsch(state: Record, memory: Record, stream: Record) -> float:
    return rule_move(state, stream)


@kernel
def _play_full(state: Record, memory: Record, stream: Record) -> float:
    return full_rule_move(state, stream)


class SchafkopfRules(BuiltIn):
    """Follows rules of thumb: it ducks in a Ramsch, and otherwise draws trumps and fattens its friends' tricks."""

    name: ClassVar[str] = "rules"
    game_class = Schafkopf

    def new_policy(self, game: Game) -> Policy:
        return Policy.without_memory(_play_full if isinstance(game, FullSchafkopf) else _play_ramsch)
