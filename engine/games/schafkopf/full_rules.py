"""The rules of Schafkopf with bidding, as kernels. Ramsch alone has leaner ones, which these build on."""

from typing import NamedTuple

import numpy as np

from ...compiled.bits import count_bits, lowest_bit
from ...compiled.discrete import Discrete
from ...compiled.jit import Record, inlined, kernel, record_type
from ...compiled.rules import OVER, Rules
from ...compiled.streams import random_bit
from . import rules as ramsch
from .cards import CARD_COUNT, POINTS, TRICKS
from .contracts import (
    BEATERS,
    CALLED_ACE,
    CONTRACTS,
    HAS_TRUMP_SUIT,
    IS_TOUT,
    OUTRANKING,
    PASS,
    RAMSCH,
    STANDARD,
    SUITS,
    TRUMP_ORDER,
)
from .rules import SEAT_MASK, SEATS

WINNING_POINTS = 61
EXTRA_STAKE = 10
TOUT_FACTOR = 2
_RUF_STAKE = 20
_SOLO_STAKE = 50
_SCHNEIDER_WON = 91
_SCHNEIDER_LOST = 30
"""The declaring side wins with Schneider from the first of these points on, and loses with it up to the second."""
_RUN_AWAY_CARDS = 4
"""A partner with this many cards of the called suit may lead it from under the ace."""
_LEAST_RUN = 3
_LEAST_RUN_WITHOUT_SUIT = 2
_CONTRACTS = len(CONTRACTS)
_STANDARD = len(STANDARD)

STATE = record_type(
    bids=np.int64,  # first, or numba would take this layout for a kind of Ramsch's
    **{name: ramsch.STATE[name] for name in ramsch.STATE.names or ()},
    optional=np.int64,  # the contracts that the game's parameters add, as a mask
    contract=np.int64,
    declarer=np.int64,
    gone=(np.int64, SEATS),  # the cards that each seat has played
    tricks=(np.int64, SEATS),
    bound=np.int64,  # the called ace, until a trick of its suit is over
    # What a call shows, even if it was outbid
    call=np.int64,  # its ace
    caller=np.int64,
    opener=np.int64,  # who first led that suit, with another card; else -1
    opened_with=np.int64,  # the cards that they had not played by then
)


@inlined
def deal(state: Record, stream: Record) -> None:
    ramsch.deal(state, stream)
    state.opener = -1


@inlined
def suit_of(ace: int) -> int:
    """Return the mask of the plain suit of an ace, which is given as a mask."""
    return int(SUITS[RAMSCH, lowest_bit(ace)])


@inlined
def top_cards(hand: int, contract: int) -> int:
    """Give the cards of a hand that no other hand can beat within their suit."""
    found = 0
    rest = hand
    while rest:
        card = lowest_bit(rest)
        rest &= rest - 1
        if not BEATERS[contract, card] & SUITS[contract, card] & ~hand:
            found |= 1 << card
    return found


@inlined
def legal_contracts(state: Record) -> int:
    """Give the contracts that the mover may bid, as a mask."""
    hand = state.hands[state.to_move]
    contracts = state.optional
    for contract in range(1, _STANDARD):
        ace = CALLED_ACE[contract]
        can_call = ace == 0 or (hand & ace == 0 and hand & suit_of(ace) != 0)
        contracts |= int(can_call) << contract
    return int(contracts & OUTRANKING[state.contract])


@inlined
def legal_moves(state: Record) -> int:
    """Return the legal bids or cards as a mask. The called ace must follow its suit, and cannot be discarded."""
    if state.bids < SEATS:
        return (legal_contracts(state) | 1 << RAMSCH) << PASS
    hand = state.hands[state.to_move]
    cards = ramsch.legal_cards(state)
    ace = hand & state.bound
    if not ace or hand == ace:
        return cards
    if not state.led:
        may_run_away = count_bits(hand & suit_of(ace)) >= _RUN_AWAY_CARDS
        return cards if may_run_away else int(cards & ~suit_of(ace) | ace)
    return int(ace if state.led & ace else cards & ~ace)


@inlined
def is_legal(state: Record, move: float) -> bool:
    return bool(0 <= move < PASS + _CONTRACTS and legal_moves(state) >> int(move) & 1)


@inlined
def _bid(state: Record, contract: int) -> None:
    seat = state.to_move
    if contract:
        state.contract = contract
        state.declarer = seat
        state.bound = CALLED_ACE[contract]
        if state.bound:
            state.call = state.bound
            state.caller = seat
            state.voids[seat] |= state.bound
    state.bids += 1
    state.to_move = state.bids & SEAT_MASK


@inlined
def _play(state: Record, card: int) -> None:
    seat = state.to_move
    if not state.led:
        state.led = SUITS[state.contract, card]
        state.best = card
        state.winner = seat
        state.trick_points = 0
        if state.led & state.bound and 1 << card != state.bound:
            state.opener = seat
            state.opened_with = ~state.gone[seat]
    else:
        failed_suit = state.led * (1 - (state.led >> card & 1))
        unplayed_ace = state.led & state.bound & ~(1 << card)  # its holder would have had to play it
        state.voids[seat] |= failed_suit | unplayed_ace
        if BEATERS[state.contract, state.best] >> card & 1:
            state.best = card
            state.winner = seat
    state.hands[seat] ^= 1 << card
    state.gone[seat] |= 1 << card
    state.trick_points += POINTS[card]
    state.played += 1
    state.to_move = (seat + 1) & SEAT_MASK
    if state.played & SEAT_MASK == 0:
        state.points[state.winner] += state.trick_points
        state.tricks[state.winner] += 1
        state.bound &= ~state.led
        state.led = 0
        state.to_move = OVER if state.played == CARD_COUNT else state.winner


@inlined
def apply(state: Record, move: float) -> None:
    if move >= PASS:
        _bid(state, int(move) - PASS)
    else:
        _play(state, int(move))


@inlined
def declaring_seats(state: Record) -> int:
    """Return the mask of the declarer and any partner. The partner is a secret until the ace is played."""
    seats = 1 << state.declarer
    for seat in range(SEATS):
        seats |= int((state.hands[seat] | state.gone[seat]) & CALLED_ACE[state.contract] != 0) << seat
    return int(seats)


class ContractScore(NamedTuple):
    """This is how a game with a declarer ended, for the declaring side."""

    is_won: bool
    points: int
    base: int
    """This is the stake of the contract alone."""
    is_schneider: bool
    is_schwarz: bool
    runners: int
    """This counts the top trumps that one side held in a row (Laufende). It is zero if they are too few to count."""


@inlined
def score_contract(state: Record) -> ContractScore:
    """Score a finished game that is no Ramsch."""
    side = declaring_seats(state)
    order = TRUMP_ORDER[state.contract]
    points = 0
    tricks = 0
    cards = 0
    run = 0
    for seat in range(SEATS):
        if side >> seat & 1:
            points += state.points[seat]
            tricks += state.tricks[seat]
            cards |= state.gone[seat]
    while order[run] and (cards & order[run] == 0) == (cards & order[0] == 0):
        run += 1
    least_run = _LEAST_RUN if HAS_TRUMP_SUIT[state.contract] else _LEAST_RUN_WITHOUT_SUIT
    runners = run if run >= least_run else 0
    base = _RUF_STAKE if CALLED_ACE[state.contract] else _SOLO_STAKE
    if IS_TOUT[state.contract]:
        return ContractScore(tricks == TRICKS, points, base, False, False, runners)
    is_schneider = points >= _SCHNEIDER_WON or points <= _SCHNEIDER_LOST
    is_schwarz = tricks == 0 or tricks == TRICKS
    return ContractScore(points >= WINNING_POINTS, points, base, is_schneider, is_schwarz, runners)


@inlined
def stake_of(score: ContractScore) -> int:
    """Add the extras to the contract's stake. A Tout then doubles this."""
    return score.base + EXTRA_STAKE * (int(score.is_schneider) + int(score.is_schwarz) + score.runners)


@kernel
def payoff(state: Record, returns: np.ndarray) -> None:
    if state.contract == RAMSCH:
        ramsch.payoff(state, returns)
        return
    side = declaring_seats(state)
    score = score_contract(state)
    stake = stake_of(score) if score.is_won else -stake_of(score)
    if IS_TOUT[state.contract]:
        stake *= TOUT_FACTOR
    for seat in range(SEATS):
        returns[seat] = stake * (SEATS / count_bits(side) - 1) if side >> seat & 1 else -stake


@inlined
def random_move(state: Record, stream: Record) -> float:
    return float(random_bit(stream, legal_moves(state)))


@inlined
def _fits_the_call(state: Record) -> bool:
    """Tell whether a deal fits the call: the caller had a card of the suit, and whoever ran away from it had four."""
    suit = suit_of(state.call)
    caller = state.caller
    if not (state.hands[caller] | state.gone[caller]) & suit:
        return False
    held = (state.hands[state.opener] | state.gone[state.opener]) & state.opened_with & suit
    return bool(state.opener < 0 or not held & state.call or count_bits(held) >= _RUN_AWAY_CARDS)


@kernel
def redeal(state: Record, seat: int, stream: Record) -> None:
    """Deal the cards that `seat` has not seen again, until they fit all that the bids and the tricks have shown."""
    ramsch.redeal(state, seat, stream)
    while state.call and not _fits_the_call(state):
        ramsch.redeal(state, seat, stream)


@inlined
def forget(state: Record) -> None:
    """Drop all that the voids and the call show about the hidden cards."""
    ramsch.forget_voids(state)
    state.call = 0


DISCRETE = Discrete(legal_moves, redeal, forget, moves=PASS + _CONTRACTS, longest=CARD_COUNT + SEATS)
RULES = Rules(STATE, deal, is_legal, apply, payoff, random_move, seats=SEATS)
