"""A Ramsch player that follows rules of thumb: duck when you can, and shed danger when it is free."""

from ....engine.compiled.bits import count_bits, lowest_bit
from ....engine.compiled.jit import Record, inlined
from ....engine.games.schafkopf.cards import POINTS, SUIT, TRUMPS
from ....engine.games.schafkopf.rules import beating_cards, legal_cards, unseen_cards


@inlined
def _danger(card: int, unseen: int) -> float:
    """The share of the unseen cards of its suit that this card beats."""
    rivals = unseen & SUIT[card]
    return float((count_bits(rivals & ((1 << card) - 1)) + 0.5) / (count_bits(rivals) + 0.5))


@inlined
def _appeal(state: Record, card: int, hand: int, unseen: int) -> float:
    danger, points = _danger(card, unseen), POINTS[card]
    plain_length = 0 if TRUMPS >> card & 1 else count_bits(hand & SUIT[card])
    if state.led == 0:  # lead something low, best from a short suit, to get a void for later discards
        return float(-12 * danger - 0.3 * points - plain_length)
    if not beating_cards(state) >> card & 1:  # the trick is someone else's: give away points and trouble
        return float(100 + 12 * danger + points - plain_length)
    if state.played & 3 == 3:  # we take the trick whatever we play, so use a high card that costs little
        return float(8 * danger - points)
    return float(-10 * danger - 0.5 * points)  # hope to be overtaken


@inlined
def rule_card(state: Record) -> int:
    hand, unseen = state.hands[state.to_move], unseen_cards(state, state.to_move)
    cards, best, best_appeal = legal_cards(state), 0, -1e9
    while cards:
        card = lowest_bit(cards)
        cards &= cards - 1
        appeal = _appeal(state, card, hand, unseen)
        if appeal > best_appeal:
            best, best_appeal = card, appeal
    return best


@inlined
def rule_move(state: Record, stream: Record) -> float:
    return float(rule_card(state))
