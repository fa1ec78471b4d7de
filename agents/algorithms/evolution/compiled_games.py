"""The kernels of the compiled arena."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ....engine.compiled.jit import Record, inlined, kernel
from ....engine.compiled.pointers import copy_record, scratch
from ....engine.compiled.policy import HANDLE, Policy, call_any
from ....engine.compiled.rules import MAX_SEATS, OVER, Rules
from ....engine.compiled.streams import CARDS_LANE, FIRST_SEAT_LANE, STREAM, open_stream
from .network import Shape, move_kernel

STYLE_BINS = 20


class Tables(NamedTuple):
    """Tables of one game, with any parameters. Deal d is played at table d mod their number."""

    blanks: np.ndarray
    seats: np.ndarray
    players: np.ndarray
    """Handles, by table and seat."""
    weights: np.ndarray
    """How much a table's returns count."""


def lay_tables(tables: Sequence[tuple[Any, Sequence[Policy], float]]) -> Tables:
    """Each table is a compiled game, its policies and its weight. The policies must outlive the result."""
    players = np.zeros((len(tables), MAX_SEATS), HANDLE)
    for row, (game, policies, _) in zip(players, tables, strict=True):
        row[: game.seats] = [policy.handle(game.rules.state) for policy in policies]
    games = [game for game, _, _ in tables]
    blanks, seats = np.array([game.blank_record() for game in games]), np.array([game.seats for game in games])
    return Tables(blanks, seats, players, np.array([weight for _, _, weight in tables], float))


class Kernels(NamedTuple):
    try_networks: Callable[[Tables, np.ndarray, np.ndarray, int, int, int, np.ndarray], int]
    """(tables, networks, memo, seed, first, last, totals): add each network's weighted returns on the same deals.

    It counts the networks' moves.
    """
    play_table: Callable[[Tables, int, int, np.ndarray], int]
    """(tables, seed, deal, returns): play one game, and count its moves."""
    tally_style: Callable[[Tables, np.ndarray, int, int, np.ndarray], None]
    """(tables, memo, seed, deals, counts): count all moves by [chance of winning, kind]."""


@cache
def kernels_for(rules: Rules, shape: Shape) -> Kernels:
    layout, deal_cards, apply, payoff = rules.state, rules.deal, rules.apply, rules.payoff
    size, encode, is_out, style = (
        shape.controls.inputs,
        shape.controls.encode,
        shape.controls.is_out,
        shape.controls.style,
    )
    network_move = move_kernel(shape)

    @inlined
    def start(tables: Tables, seed: int, deal: int, state: Record, streams: np.ndarray) -> int:
        table = deal % len(tables.seats)
        copy_record(state, tables.blanks[table])
        open_stream(streams[0], seed, deal, CARDS_LANE)
        deal_cards(state, streams[0])
        for seat in range(MAX_SEATS):
            open_stream(streams[seat], seed, deal, FIRST_SEAT_LANE + seat)
        return table

    @inlined
    def play_until(seat: int, state: Record, players: np.ndarray, streams: np.ndarray) -> int:
        moves = 0
        while state.to_move != OVER and state.to_move != seat:
            apply(state, call_any(players[state.to_move], state, streams[state.to_move]))
            moves += 1
        return moves

    @kernel
    def try_networks(
        tables: Tables, networks: np.ndarray, memo: np.ndarray, seed: int, first: int, last: int, totals: np.ndarray
    ) -> int:
        # A deal is the same for every network until its first move, and is dropped as soon as it is out.
        shared = scratch(1, layout)[0]
        shared_streams = scratch(MAX_SEATS, STREAM)
        first_inputs = scratch(size, np.float32)
        state = scratch(1, layout)[0]
        streams = scratch(MAX_SEATS, STREAM)
        inputs = scratch(size, np.float32)
        returns = scratch(MAX_SEATS, np.float64)
        moves = 0
        for deal in range(first, last):
            table = start(tables, seed, deal, shared, shared_streams)
            seat, players = (deal // len(tables.seats) + table) % tables.seats[table], tables.players[table]
            play_until(seat, shared, players, shared_streams)
            if shared.to_move != OVER:
                encode(shared, memo, first_inputs)
            for number in range(len(networks)):
                copy_record(state, shared)
                for other in range(MAX_SEATS):
                    streams[other].position = shared_streams[other].position
                seen = first_inputs
                while state.to_move != OVER:
                    apply(state, network_move(state, seen, networks[number]))
                    moves += 1
                    if is_out(state, seat):
                        break
                    play_until(seat, state, players, streams)
                    if state.to_move != OVER:
                        encode(state, memo, inputs)
                        seen = inputs
                payoff(state, returns)
                totals[number] += tables.weights[table] * returns[seat]
        return moves

    @kernel
    def play_table(tables: Tables, seed: int, deal: int, returns: np.ndarray) -> int:
        state, streams = scratch(1, layout)[0], scratch(MAX_SEATS, STREAM)
        moves = play_until(OVER, state, tables.players[start(tables, seed, deal, state, streams)], streams)
        payoff(state, returns)
        return moves

    @kernel
    def tally_style(tables: Tables, memo: np.ndarray, seed: int, deals: int, counts: np.ndarray) -> None:
        state, streams = scratch(1, layout)[0], scratch(MAX_SEATS, STREAM)
        for deal in range(deals):
            players = tables.players[start(tables, seed, deal, state, streams)]
            while state.to_move != OVER:
                move = call_any(players[state.to_move], state, streams[state.to_move])
                chance, kind = style(state, memo, move)
                counts[min(int(chance * STYLE_BINS), STYLE_BINS - 1), kind] += 1
                apply(state, move)

    return Kernels(try_networks, play_table, tally_style)
