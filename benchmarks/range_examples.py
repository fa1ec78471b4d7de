"""Examples for the range network: what a seat has shown by its betting, and the tier of the hand that it holds."""

from typing import NamedTuple

import numpy as np

from sparring.engine import make_game
from sparring.engine.cards.equity_network import EQUITIES, TIER_EDGES, TIERS, learned_equities
from sparring.engine.cards.ranges import HANDS
from sparring.engine.compiled.jit import kernel
from sparring.engine.compiled.pointers import copy_record, scratch
from sparring.engine.compiled.policy import HANDLE, call_any
from sparring.engine.compiled.rules import OVER
from sparring.engine.compiled.streams import CARDS_LANE, STREAM, open_stream
from sparring.engine.games.holdem.range_network import FEATURES, describe_betting, has_spoken
from sparring.engine.games.holdem.rules import apply, deal
from sparring.engine.games.holdem.table import STATE

HELD_OUT_SHARE = 0.2
EDGES = np.array(TIER_EDGES)


class Examples(NamedTuple):
    """Arrays with one entry for each decision and each opponent there who has spoken."""

    values: np.ndarray
    tiers: np.ndarray
    shares: np.ndarray
    """This is the share of the hands that the board leaves which are in that tier."""
    states: np.ndarray
    """This is the decision's place among the states."""
    seats: np.ndarray


def recorded_states(file) -> tuple[np.ndarray, np.ndarray]:
    """Return the decisions of the first hands in a file, and those of the last fifth. All cards must be known."""
    hands = [lessons for lessons in make_game("holdem").lessons(file) if all(lesson.is_known for lesson in lessons)]
    states = [np.array([lesson.before for lesson in lessons], STATE) for lessons in hands]
    for number, hand in enumerate(states):
        hand["hand"] = number
        for state in hand.copy():  # a lesson has the true cards of its mover alone
            hand["hole"][:, state["to_move"]] = state["hole"][state["to_move"]]
    held_out = round(HELD_OUT_SHARE * len(hands))
    return np.concatenate(states[:-held_out]), np.concatenate(states[-held_out:])


@kernel
def _play(blank, handles, seed, states):
    state = scratch(1, STATE)[0]
    stream = scratch(1, STREAM)[0]
    state.to_move = OVER
    hand = 0
    for number in range(len(states)):
        while state.to_move == OVER:
            hand += 1
            copy_record(state, blank)
            open_stream(stream, seed, hand, CARDS_LANE)
            deal(state, stream)
            state.hand = hand
        copy_record(states[number], state)
        apply(state, call_any(handles[(hand + state.to_move) % len(handles)], state, stream))


def played_states(game, agents, count: int, seed: int) -> np.ndarray:
    """Return so many decisions from games in which the agents take the seats in turn."""
    policies = [agent.new_policy(game) for agent in agents]
    states = np.zeros(count, STATE)
    _play(game.blank_record(), np.array([policy.handle(STATE) for policy in policies], HANDLE), seed, states)
    return states


@kernel
def _strengths(board, strengths):
    """Write each hand's equity by the network, or -1 for one that the board blocks."""
    equities = scratch(EQUITIES, np.float32)
    for number in range(len(HANDS)):
        strengths[number] = -1
        if not HANDS[number] & board:
            learned_equities(HANDS[number], board, equities)
            strengths[number] = equities[0]


def tiers_on(board: int) -> np.ndarray:
    """Return each hand's tier, or TIERS for one that the board blocks. Equal hands share the tier of their middle."""
    strengths = np.zeros(len(HANDS), np.float32)
    _strengths(board, strengths)
    possible = np.sort(strengths[strengths >= 0])
    weaker = (np.searchsorted(possible, strengths) + np.searchsorted(possible, strengths, side="right")) / 2
    return np.where(strengths < 0, TIERS, np.searchsorted(EDGES, 1 - weaker / len(possible)))


@kernel
def _describe(states, values, places, seats):
    """Write the features, the state's place and the seat of each example, and count them."""
    count = 0
    for place in range(len(states)):
        state = states[place]
        for seat in range(state.seats):
            if seat != state.to_move and state.live >> seat & 1 and has_spoken(state, seat):
                describe_betting(state, seat, values[count])
                places[count] = place
                seats[count] = seat
                count += 1
    return count


def examples_in(states: np.ndarray) -> Examples:
    """Make the examples of an array of states."""
    most = int(states["seats"].sum())
    values = np.zeros((most, len(FEATURES)), np.int32)
    places, seats = np.zeros((2, most), np.int64)
    count = _describe(states, values, places, seats)
    values = values[:count]
    places = places[:count]
    seats = seats[:count]
    boards = states["boards"][places, states["street"][places]]
    order = np.argsort(HANDS)
    hands = order[np.searchsorted(HANDS, states["hole"][places, seats], sorter=order)]
    tiers = np.zeros(count, np.int64)
    shares = np.zeros(count)
    by_board = np.argsort(boards, kind="stable")
    for rows in np.split(by_board, np.flatnonzero(np.diff(boards[by_board])) + 1):
        all_tiers = tiers_on(int(boards[rows[0]]))
        sizes = np.bincount(all_tiers, minlength=TIERS)[:TIERS]
        tiers[rows] = all_tiers[hands[rows]]
        shares[rows] = sizes[tiers[rows]] / sizes.sum()
    return Examples(values, tiers, shares, places, seats)
