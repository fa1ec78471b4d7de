"""The exact solver's kernels: a depth-first search for a winning move, with a table of known positions.

The stack is explicit, so that a search can be paused: the caller then stays in control of time and of Ctrl-C.
"""

import numpy as np

from ...compiled.bits import count_bits, lowest_bit
from ...compiled.jit import Record, inlined, kernel, record_type
from ...compiled.pointers import SPAN, scratch, spanned
from .position import MAX_NODES
from .rules import DOWN, UP

LOST, WON, UNKNOWN = 0, 1, 2
"""These results are for the player to move."""
_DEPTH = MAX_NODES + 1

ENTRY = record_type(alive=np.int64, tag=np.int64)  # 4 × generation + 2 × player + result
SEARCH = record_type(
    table=SPAN,
    generation=np.int64,  # entries of other generations belong to other orders
    first=np.int64,
    depth=np.int64,
    alive=(np.int64, _DEPTH),
    listed=(np.int64, _DEPTH),
    untried=(np.int64, _DEPTH),  # -1 until the options are listed
    options=(np.int64, (_DEPTH, MAX_NODES)),  # the positions that can be moved to, the most promising last
)


@inlined
def _slot(search: Record, alive: int, player: int) -> int:
    """Return the first of a position's pair of entries in the table, whose size is a power of two."""
    mixed = (np.uint64(alive) ^ np.uint64(alive) >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
    return int(np.int64(mixed >> np.uint64(34)) + 2 * player & search.table.length - 2)


@inlined
def _known(state: Record, search: Record, alive: int, player: int) -> int:
    """Return a position's result if a player has no nodes left or the table has it, and else UNKNOWN."""
    if not alive & state.usable[player]:
        return LOST
    if not alive & state.usable[1 - player]:
        return WON
    table = spanned(search.table, ENTRY)
    slot = _slot(search, alive, player)
    for place in range(slot, slot + 2):
        if table[place].alive == alive and table[place].tag >> 1 == 2 * search.generation + player:
            return int(table[place].tag & 1)
    return UNKNOWN


@inlined
def _remember(search: Record, alive: int, player: int, result: int) -> None:
    """Store a result. A pair's first entry keeps the larger position, which cost more to solve."""
    table = spanned(search.table, ENTRY)
    slot = _slot(search, alive, player)
    # This adds 1 for the second entry, without a branch.
    slot += table[slot].tag >> 2 == search.generation and count_bits(table[slot].alive) > count_bits(alive)
    table[slot].alive = alive
    table[slot].tag = 4 * search.generation + 2 * player + result


@inlined
def _simplified(state: Record, alive: int) -> int:
    """Return a position without the lone nodes that cancel out: two green ones, or a blue and a red."""
    lone = 0
    rest = alive
    while rest:
        node = lowest_bit(rest)
        rest &= rest - 1
        lone |= int((state.beyond[UP, node] | state.beyond[DOWN, node]) & alive == 0) << node
    blue = lone & ~state.usable[DOWN]
    red = lone & ~state.usable[UP]
    green = lone ^ blue ^ red
    while blue and red:
        blue &= blue - 1
        red &= red - 1
    odd_green = (green & -green) * (count_bits(green) & 1)
    return int(alive ^ lone | blue | red | odd_green)


@inlined
def _is_dominated(state: Record, player: int, option: int, refuted: np.ndarray) -> bool:
    """Tell whether an option is no better than one that is already refuted.

    More nodes of a player's own colour never hurt them, and more of the opponent's never help.
    """
    for other in refuted:
        if not (other & ~option & state.usable[1 - player] or option & ~other & state.usable[player]):
            return True
    return False


@inlined
def _has_lower_twin(state: Record, alive: int, node: int) -> bool:
    """Tell whether a node with a lower number has the same colour and relations, and so offers the same move."""
    above = state.beyond[UP, node] & alive
    under = state.beyond[DOWN, node] & alive
    rest = alive & ~(-1 << node) & ~above & ~under
    for player in range(2):
        rest &= state.usable[player] ^ (state.usable[player] >> node & 1) - 1  # the complement, unless it has the node
    while rest:
        other = lowest_bit(rest)
        rest &= rest - 1
        if state.beyond[UP, other] & alive == above and state.beyond[DOWN, other] & alive == under:
            return True
    return False


@kernel
def _list_options(state: Record, search: Record, player: int) -> bool:
    """Fill the top of the stack with the options worth a search, unless one is already known to win."""
    alive = search.alive[search.depth]
    options = search.options[search.depth]
    costs = scratch(MAX_NODES, np.int64)
    own = state.usable[player] & ~state.usable[1 - player]
    theirs = state.usable[1 - player] & ~state.usable[player]
    count = 0
    moves = alive & state.usable[player]
    while moves:
        node = lowest_bit(moves)
        moves &= moves - 1
        if _has_lower_twin(state, alive, node):
            continue
        option = _simplified(state, alive & ~(1 << node | state.beyond[player, node]))
        known = _known(state, search, option, 1 - player)
        if known == LOST:
            return True
        if known == UNKNOWN:  # small positions are quick to solve, and a lead in colour is likely to win
            cost = count_bits(option) + 4 * (count_bits(option & theirs) - count_bits(option & own))
            place = count
            while place and costs[place - 1] < cost:
                costs[place] = costs[place - 1]
                options[place] = options[place - 1]
                place -= 1
            costs[place] = cost
            options[place] = option
            count += 1
    search.untried[search.depth] = count
    search.listed[search.depth] = count
    return False


@kernel
def begin(search: Record, alive: int, player: int) -> None:
    """Start a search of the nodes in `alive`, with this player to move."""
    search.first = player
    search.depth = 0
    search.alive[0] = alive
    search.untried[0] = -1


@kernel
def advance(state: Record, search: Record, positions: int) -> int:
    """Go on for about this many positions. The result is UNKNOWN if they were not enough."""
    while positions > 0:
        depth = search.depth
        alive = search.alive[depth]
        player = search.first ^ depth & 1
        result = UNKNOWN
        if search.untried[depth] < 0:  # just entered
            positions -= 1
            result = _known(state, search, alive, player)
            if result == UNKNOWN and _list_options(state, search, player):
                result = WON
                _remember(search, alive, player, WON)
        elif search.untried[depth] == 0:
            result = LOST
            _remember(search, alive, player, LOST)
        else:
            search.untried[depth] -= 1
            left = search.untried[depth]
            options = search.options[depth]
            if not _is_dominated(state, player, options[left], options[left + 1 : search.listed[depth]]):
                search.depth = depth + 1
                search.alive[depth + 1] = options[left]
                search.untried[depth + 1] = -1
        if result != UNKNOWN:
            if result == LOST and depth:  # so the move that led here wins
                depth -= 1
                result = WON
                _remember(search, search.alive[depth], 1 - player, WON)
            if not depth:
                return result
            search.depth = depth - 1
    return UNKNOWN
