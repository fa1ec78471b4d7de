"""The kernels of the compiled arena."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ....engine.compiled.jit import Record, inlined, kernel, record_type
from ....engine.compiled.layers import tanh_layer
from ....engine.compiled.pointers import copy_record, scratch
from ....engine.compiled.policy import HANDLE, Policy, call_any
from ....engine.compiled.rules import MAX_SEATS, OVER, Rules
from ....engine.compiled.streams import CARDS_LANE, FIRST_SEAT_LANE, STREAM, open_stream
from .network import Shape

STYLE_BINS = 20
_NOBODY = -1
_RECENT_MOVES = 64
"""A split remembers this many moves, by a hash. A move that is forgotten only starts one branch more."""
_GROUP = record_type(first=np.int64, move=np.float64)


class Tables(NamedTuple):
    """Tables of one game, each with its own parameters, as kernels take them. Deal d is at table d mod their number."""

    blanks: np.ndarray
    """These are the tables' states before any cards are dealt."""
    seats: np.ndarray
    players: np.ndarray
    """These are the handles of the policies, as [table, seat]."""
    weights: np.ndarray
    """Each table's returns are multiplied by its weight."""


def lay_tables(tables: Sequence[tuple[Any, Sequence[Policy], float]]) -> Tables:
    """Make `Tables` from each table's compiled game, policies and weight. The policies must outlive the result."""
    players = np.zeros((len(tables), MAX_SEATS), HANDLE)
    handles: dict[int, tuple[int, int]] = {}
    for row, (game, policies, _) in zip(players, tables, strict=True):
        for seat, policy in enumerate(policies):
            if id(policy) not in handles:
                handles[id(policy)] = policy.handle(game.rules.state)
            row[seat] = handles[id(policy)]
    games = [game for game, _, _ in tables]
    distinct = {id(game): game for game in games}
    records = {key: game.blank_record().tobytes() for key, game in distinct.items()}
    blanks = np.frombuffer(bytearray().join(records[id(game)] for game in games), games[0].rules.state)
    seats = np.array([game.seats for game in games])
    return Tables(blanks, seats, players, np.array([weight for _, _, weight in tables], float))


class Branches(NamedTuple):
    """Room for a stack of the ways in which one deal goes on.

    A *branch* is a state, a move to make in it, and the *group* of networks that chose that move. A group is a linked
    list through `following`.
    """

    states: np.ndarray
    streams: np.ndarray
    """These are the seats' random streams, as [branch, seat]."""
    groups: np.ndarray
    """Each branch has its move here, and the first network of its group."""
    following: np.ndarray
    """For each network, this is the next one in its branch."""
    members: np.ndarray
    """These are the networks of the branch that is being played. `hidden` and `outputs` have a row for each."""
    hidden: np.ndarray
    outputs: np.ndarray

    @classmethod
    def for_networks(cls, count: int, rules: Rules, shape: Shape) -> "Branches":
        """Make room for `count` networks. Each is in one branch at a time, so there are no more branches than that."""
        return cls(
            states=np.empty(count, rules.state),
            streams=np.empty((count, MAX_SEATS), STREAM),
            groups=np.empty(count, _GROUP),
            following=np.empty(count, np.int64),
            members=np.empty(count, np.int64),
            hidden=np.empty((count, shape.hidden), np.float32),
            outputs=np.empty((count, shape.controls.outputs), np.float32),
        )


@inlined
def _copy_streams(target: np.ndarray, source: np.ndarray) -> None:
    for seat in range(MAX_SEATS):
        target[seat].position = source[seat].position


class Kernels(NamedTuple):
    """The kernels that play one game with networks of one shape."""

    try_networks: Callable[[Tables, np.ndarray, np.ndarray, Branches, int, int, int, np.ndarray], int]
    """(tables, networks, memo, branches, seed, first, last, totals): play all networks on the same deals.

    It adds each one's weighted returns to its total, and counts their moves.
    """
    play_table: Callable[[Tables, int, int, np.ndarray], int]
    """(tables, seed, deal, returns): play one game, and count its moves."""
    tally_style: Callable[[Tables, np.ndarray, int, int, np.ndarray], None]
    """(tables, memo, seed, deals, counts): count all moves by [chance of winning, kind]."""


@cache
def kernels_for(rules: Rules, shape: Shape) -> Kernels:
    """Make the kernels for one game's rules and one shape of network. `Kernels` says what each does."""
    layout = rules.state
    deal_cards = rules.deal
    apply = rules.apply
    payoff = rules.payoff
    encode = shape.controls.encode
    decode = shape.controls.decode
    is_out = shape.controls.is_out
    style = shape.controls.style
    size = shape.controls.inputs
    hidden = shape.hidden
    outputs = shape.controls.outputs

    @inlined
    def start(tables: Tables, seed: int, deal: int, state: Record, streams: np.ndarray) -> int:
        """Deal a game into `state`, open its seats' streams, and return the number of its table."""
        table = deal % len(tables.seats)
        copy_record(state, tables.blanks[table])
        open_stream(streams[0], seed, deal, CARDS_LANE)
        deal_cards(state, streams[0])
        for seat in range(MAX_SEATS):
            open_stream(streams[seat], seed, deal, FIRST_SEAT_LANE + seat)
        return table

    @inlined
    def play_until(seat: int, state: Record, players: np.ndarray, streams: np.ndarray) -> int:
        """Let the table's players move until it is this seat's turn or the game is over, and count their moves."""
        moves = 0
        while state.to_move != OVER and state.to_move != seat:
            apply(state, call_any(players[state.to_move], state, streams[state.to_move]))
            moves += 1
        return moves

    @inlined
    def think(inputs: np.ndarray, networks: np.ndarray, first: int, room: Branches) -> int:
        """Work out the outputs of a group of networks, and return its size.

        One layer is taken for all of them before the next, so that the processor can overlap their work.
        """
        count = 0
        number = first
        while number != _NOBODY:
            room.members[count] = number
            tanh_layer(networks[number], inputs, size, room.hidden[count], hidden)
            number = room.following[number]
            count += 1
        for place in range(count):
            weights = networks[room.members[place]][(size + 1) * hidden :]
            tanh_layer(weights, room.hidden[place], hidden, room.outputs[place], outputs)
        return count

    @inlined
    def split(state: Record, streams: np.ndarray, count: int, room: Branches, top: int) -> int:
        """Push a branch for each move that the group's outputs make, and return the stack's new height."""
        recent = scratch(_RECENT_MOVES, np.int64)
        for slot in range(_RECENT_MOVES):
            recent[slot] = _NOBODY
        for place in range(count):
            move = decode(state, room.outputs[place])
            slot = int(move) & (_RECENT_MOVES - 1)
            branch = recent[slot]
            if branch == _NOBODY or room.groups[branch].move != move:
                branch = top
                recent[slot] = branch
                top += 1
                copy_record(room.states[branch], state)
                _copy_streams(room.streams[branch], streams)
                room.groups[branch].move = move
                room.groups[branch].first = _NOBODY
            room.following[room.members[place]] = room.groups[branch].first
            room.groups[branch].first = room.members[place]
        return top

    @kernel
    def try_networks(
        tables: Tables,
        networks: np.ndarray,
        memo: np.ndarray,
        room: Branches,
        seed: int,
        first: int,
        last: int,
        totals: np.ndarray,
    ) -> int:
        """Play each deal once for all networks, and split them into branches wherever their moves differ."""
        state = scratch(1, layout)[0]
        streams = scratch(MAX_SEATS, STREAM)
        inputs = scratch(size, np.float32)
        returns = scratch(MAX_SEATS, np.float64)
        moves = 0
        for deal in range(first, last):
            table = start(tables, seed, deal, state, streams)
            seat = (deal // len(tables.seats) + table) % tables.seats[table]
            for number in range(len(networks)):  # at first all networks are one group
                room.following[number] = number - 1
            group = len(networks) - 1
            top = 0
            while True:
                if not is_out(state, seat):  # else the rest of the game changes nothing for it
                    play_until(seat, state, tables.players[table], streams)
                if state.to_move == seat:
                    encode(state, memo, inputs)
                    count = think(inputs, networks, group, room)
                    top = split(state, streams, count, room, top)
                    moves += count
                else:
                    payoff(state, returns)
                    while group != _NOBODY:
                        totals[group] += tables.weights[table] * returns[seat]
                        group = room.following[group]
                if not top:
                    break
                top -= 1
                group = room.groups[top].first
                copy_record(state, room.states[top])
                _copy_streams(streams, room.streams[top])
                apply(state, room.groups[top].move)
        return moves

    @kernel
    def play_table(tables: Tables, seed: int, deal: int, returns: np.ndarray) -> int:
        state = scratch(1, layout)[0]
        streams = scratch(MAX_SEATS, STREAM)
        table = start(tables, seed, deal, state, streams)
        moves = play_until(OVER, state, tables.players[table], streams)
        payoff(state, returns)
        return moves

    @kernel
    def tally_style(tables: Tables, memo: np.ndarray, seed: int, deals: int, counts: np.ndarray) -> None:
        state = scratch(1, layout)[0]
        streams = scratch(MAX_SEATS, STREAM)
        for deal in range(deals):
            table = start(tables, seed, deal, state, streams)
            players = tables.players[table]
            while state.to_move != OVER:
                move = call_any(players[state.to_move], state, streams[state.to_move])
                chance, kind = style(state, memo, move)
                counts[min(int(chance * STYLE_BINS), STYLE_BINS - 1), kind] += 1
                apply(state, move)

    return Kernels(try_networks, play_table, tally_style)
