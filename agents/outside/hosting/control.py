"""The socket on which Sparring gives orders to a zygote or a host.

Orders are pickled. Answers are lines of JSON, since a process in which a bot has run is not trusted.
"""

import json
import os
import pickle
import socket
import struct
from collections.abc import Sequence
from typing import Any

_LENGTH = struct.Struct("Q")
_MOST_FILES = 3
_MOST_ANSWER_BYTES = 1_000_000
_READ_BYTES = 65_536


def send_order(control: socket.socket, order: tuple[Any, ...], files: Sequence[int] = ()) -> None:
    """Send an order with some open files. A short one goes in one piece, so threads need no lock to send it."""
    content = pickle.dumps(order)
    packet = _LENGTH.pack(len(content)) + content
    sent = socket.send_fds(control, [packet], files)
    if sent < len(packet):
        control.sendall(packet[sent:])


def receive_order(control: socket.socket) -> tuple[tuple[Any, ...], list[int]]:
    """Return the next order and the files that came with it. EOFError means that Sparring has gone."""
    header, files, *_ = socket.recv_fds(control, _LENGTH.size, _MOST_FILES)
    if not header:
        raise EOFError
    for file in files:
        os.set_inheritable(file, False)
    (length,) = _LENGTH.unpack(header)
    content = bytearray()
    while len(content) < length:
        content += _receive(control, length - len(content))
    return pickle.loads(content), files  # noqa: S301 - only Sparring holds the other end


def send_answer(control: socket.socket, answer: object) -> None:
    control.sendall(json.dumps(answer).encode() + b"\n")


def receive_answer(control: socket.socket) -> Any:
    """Return the next answer. Raise EOFError, OSError or ValueError if no proper one comes in the socket's time."""
    line = b""
    while not line.endswith(b"\n") and len(line) < _MOST_ANSWER_BYTES:
        line += _receive(control, _READ_BYTES)
    return json.loads(line)


def _receive(control: socket.socket, most: int) -> bytes:
    content = control.recv(most)
    if not content:
        raise EOFError
    return content
