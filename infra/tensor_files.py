"""Files in the safetensors format, written and read without a second copy of their tensors in memory.

The library's calls that give a file's bytes, or take them, copy every tensor twice. These write the very same bytes.
"""

import hashlib
import json
import math
import mmap
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from io import BufferedIOBase, BufferedReader
from typing import NamedTuple

import numpy as np

from ..agents.learning.interface import Tensors, bytes_of

_TYPE_CODES: dict[np.dtype, str] = {
    np.dtype("<u8"): "U64",
    np.dtype("<i8"): "I64",
    np.dtype("<f8"): "F64",
    np.dtype("<f4"): "F32",
    np.dtype("<u4"): "U32",
    np.dtype("<i4"): "I32",
    np.dtype("<f2"): "F16",
    np.dtype("<u2"): "U16",
    np.dtype("<i2"): "I16",
    np.dtype("i1"): "I8",
    np.dtype("u1"): "U8",
    np.dtype("?"): "BOOL",
}
"""A file has its tensors in this order of types, the widest first, so that each is aligned."""

_TYPES = {code: dtype for dtype, code in _TYPE_CODES.items()}
_LENGTH_BYTES = 8
"""A file starts with the length of its header, which is padded to a multiple of this too."""

_METADATA = "__metadata__"
_BLOCK_BYTES = 2**18
_LEAST_MAPPED_BYTES = 2**24
"""A mapping holds its file open, which is only worth it for a large one."""


class _Entry(NamedTuple):
    """Where a tensor lies in its file."""

    name: str
    dtype: np.dtype
    shape: tuple[int, ...]
    start: int
    end: int


def _storable(name: str, tensor: np.ndarray) -> np.ndarray:
    dtype = np.asarray(tensor).dtype.newbyteorder("<")
    if dtype not in _TYPE_CODES:
        raise TypeError(f"{name} is an array of {dtype}, which a checkpoint cannot hold")
    return np.asarray(tensor, dtype, order="C")


def _pieces(tensors: Tensors) -> list[memoryview]:
    """Lay out a file, as its header and then views of the tensors' own memory."""
    arrays = {name: _storable(name, tensor) for name, tensor in tensors.items()}
    types = list(_TYPE_CODES)
    names = sorted(arrays, key=lambda name: (types.index(arrays[name].dtype), name))
    entries = {}
    start = 0
    for name in names:
        array = arrays[name]
        end = start + array.nbytes
        entries[name] = {"dtype": _TYPE_CODES[array.dtype], "shape": array.shape, "data_offsets": [start, end]}
        start = end
    header = json.dumps(entries, separators=(",", ":"), ensure_ascii=False).encode()
    header += b" " * (-len(header) % _LENGTH_BYTES)
    length = len(header).to_bytes(_LENGTH_BYTES, "little")
    return [memoryview(length + header), *(bytes_of(arrays[name]) for name in names)]


def _checksum(pieces: list[memoryview]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        digest.update(piece)
    return digest.hexdigest()


def write_tensors(opened: AbstractContextManager[BufferedIOBase], tensors: Tensors) -> str:
    """Write a file and close it, and give its SHA-256, which another thread works out meanwhile."""
    pieces = _pieces(tensors)
    with ThreadPoolExecutor(1) as hasher:
        checksum = hasher.submit(_checksum, pieces)
        with opened as file:
            file.writelines(pieces)
        return checksum.result()


def checksum_of(file: BufferedIOBase) -> str:
    """Work out a file's SHA-256, with little of it in memory at a time."""
    file.seek(0)
    digest = hashlib.sha256()
    while block := file.read(_BLOCK_BYTES):
        digest.update(block)
    return digest.hexdigest()


def _entries(file: BufferedIOBase) -> list[_Entry]:
    """Read a file's header, or raise ValueError unless it accounts for exactly the rest of the file."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    length = int.from_bytes(file.read(_LENGTH_BYTES), "little")
    start = _LENGTH_BYTES + length
    if start > size:
        raise ValueError("the file ends within its header")
    entries = []
    try:
        header = json.loads(file.read(length))
        header.pop(_METADATA, None)
        for name in sorted(header, key=lambda name: header[name]["data_offsets"]):
            dtype = _TYPES[header[name]["dtype"]]
            shape = np.broadcast_shapes(header[name]["shape"])  # which refuses whatever is no shape
            end = start + math.prod(shape) * dtype.itemsize
            entries.append(_Entry(name, dtype, shape, start, end))
            start = end
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise ValueError("the header does not describe tensors") from None
    if start != size:
        raise ValueError("the file is not as long as its header says")
    return entries


def is_whole(file: BufferedIOBase) -> bool:
    """Tell whether a file has a sound header, and is exactly as long as that says."""
    try:
        _entries(file)
    except ValueError:
        return False
    return True


def read_tensors(file: BufferedIOBase) -> Tensors:
    """Read each tensor straight into an array of its own."""
    tensors = {}
    for entry in _entries(file):
        tensors[entry.name] = np.empty(entry.shape, entry.dtype)
        file.seek(entry.start)
        file.readinto(bytes_of(tensors[entry.name]))
    return tensors


def map_tensors(file: BufferedIOBase) -> Tensors:
    """Give a large file's tensors in place, so that only the parts that are used take memory. Others are read.

    The arrays are writable, as compiled code expects, but no change reaches the file.
    """
    if not isinstance(file, BufferedReader) or file.seek(0, os.SEEK_END) < _LEAST_MAPPED_BYTES:
        return read_tensors(file)
    mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)
    return {entry.name: np.ndarray(entry.shape, entry.dtype, mapping, entry.start) for entry in _entries(file)}
