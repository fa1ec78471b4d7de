"""A hold'em bot that speaks the ACPC protocol, for two to nine seats. It is started as `acpc_player.py HOST PORT`.

It raises with good cards, calls with fair ones, and otherwise checks or folds.
"""

import re
import socket
import sys

STACK = 20_000
SMALL_BLIND = 50
BIG_BLIND = 100


def follow(betting, seats, stack=STACK, blinds=(SMALL_BLIND, BIG_BLIND)):
    """Play the betting through. Give the position to act, or None when the hand is over, and what each has put in."""
    if seats == 2:
        spent = list(reversed(blinds))
        first = 1
    else:
        spent = list(blinds) + [0] * (seats - 2)
        first = 2
    folded = set()

    def able_from(start):
        positions = [(start + step) % seats for step in range(seats)]
        return [position for position in positions if position not in folded and spent[position] < stack]

    waiting = able_from(first)
    for action in re.findall(r"r\d+|[cf/]", betting):
        if action == "/":
            waiting = able_from(0)
            continue
        mover = waiting.pop(0)
        if action == "f":
            folded.add(mover)
        elif action == "c":
            spent[mover] = max(spent)
        else:
            spent[mover] = int(action[1:])
            waiting = [position for position in able_from(mover) if position != mover]
    if not waiting or len(folded) == seats - 1:
        return None, spent
    return waiting[0], spent


def choose(hole, board, spent, position):
    ranks = hole[::2]
    has_pair = ranks[0] == ranks[1] or any(rank in board[::2] for rank in ranks)
    is_high = all(rank in "TJQKA" for rank in ranks)
    standing = max(spent)
    to_call = standing - spent[position]
    if has_pair and standing < STACK // 4:
        pot_after_call = sum(spent) + to_call
        return f"r{min(standing + pot_after_call, STACK)}"  # the total for the whole hand
    if has_pair or is_high or to_call <= BIG_BLIND:
        return "c"
    return "f"


def main(host, port):
    connection = socket.create_connection((host, int(port)))
    connection.sendall(b"VERSION:2.0.0\r\n")
    for line in connection.makefile():
        if line.startswith(("#", ";")):
            continue
        state = line.strip()
        _, position, _, betting, cards = state.split(":")
        position = int(position)
        holes, *board = cards.split("/")
        holes = holes.split("|")
        to_act, spent = follow(betting, seats=len(holes))
        if to_act == position:
            action = choose(holes[position], "".join(board), spent, position)
            connection.sendall(f"{state}:{action}\r\n".encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
