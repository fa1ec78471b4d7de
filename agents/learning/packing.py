"""A learner's state as named arrays, which is all that a checkpoint can hold.

A flat dict of arrays is stored as it is. Anything else, such as torch's state dicts, also gets a description of its
structure in JSON. Nothing is pickled.
"""

import json
import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from .interface import Tensors

_STRUCTURE = "__structure__"
_NUMBER_KINDS = "biuf"


def _is_torch_tensor(value: Any) -> bool:
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def _checked_copy(array: Any, path: str) -> np.ndarray:
    if array.dtype.kind not in _NUMBER_KINDS:
        raise TypeError(f"{path} is an array of {array.dtype}, but only arrays of real numbers can be stored")
    return np.array(array, order="C")


def _describe(value: Any, path: str, tensors: Tensors) -> Any:
    """Return a value's structure as JSON, and put its arrays into `tensors`, named after their `path` in it."""

    def stored(kind: str, array: Any) -> list[str]:
        name = path if path not in tensors else f"{path}#{len(tensors)}"
        tensors[name] = _checked_copy(array, path)
        return [kind, name]

    if _is_torch_tensor(value):
        return stored("tensor", value.detach().cpu().numpy())
    if isinstance(value, np.ndarray | np.number | np.bool_):
        return stored("array" if isinstance(value, np.ndarray) else "scalar", value)
    if isinstance(value, bool | int | float | str | None):
        return value
    if isinstance(value, bytes):
        return ["bytes", value.hex()]
    if isinstance(value, list | tuple):
        items = [_describe(item, f"{path}/{place}", tensors) for place, item in enumerate(value)]
        return ["list" if isinstance(value, list) else "tuple", items]
    if isinstance(value, Mapping):
        pairs = []
        for place, (key, item) in enumerate(value.items()):
            name = f"{path}/{key if isinstance(key, str) else place}".removeprefix("/")
            pairs.append([_describe(key, name, tensors), _describe(item, name, tensors)])
        return ["dict", pairs]
    allowed = "arrays, tensors, numbers, text, and lists and dicts of those"
    raise TypeError(f"{path or 'the state'} is a {type(value).__name__}, but a state can only hold {allowed}")


def _rebuild(description: Any, tensors: Tensors) -> Any:
    """Make a value again from what `_describe` returned and stored."""
    match description:
        case ["array", name]:
            return tensors[name].copy()
        case ["scalar", name]:
            return tensors[name][()]
        case ["tensor", name]:
            import torch

            return torch.tensor(tensors[name])
        case ["bytes", text]:
            return bytes.fromhex(text)
        case ["list", items]:
            return [_rebuild(item, tensors) for item in items]
        case ["tuple", items]:
            return tuple(_rebuild(item, tensors) for item in items)
        case ["dict", pairs]:
            return {_rebuild(key, tensors): _rebuild(item, tensors) for key, item in pairs}
    return description


def pack(state: Any) -> Tensors:
    """Copy a state into named arrays, or raise TypeError for a part that cannot be stored."""
    if not isinstance(state, Mapping):
        raise TypeError(f"a state is a dict of named arrays or tensors, not a {type(state).__name__}")
    if all(isinstance(name, str) and isinstance(value, np.ndarray) for name, value in state.items()):
        return {name: _checked_copy(array, name) for name, array in state.items()}
    tensors: Tensors = {}
    structure = json.dumps(_describe(state, "", tensors))
    return tensors | {_STRUCTURE: np.frombuffer(structure.encode(), np.uint8)}


def unpack(tensors: Tensors) -> Any:
    """Return the state that was packed, as a copy that the learner may change."""
    if _STRUCTURE in tensors:
        return _rebuild(json.loads(tensors[_STRUCTURE].tobytes()), tensors)
    return {name: tensors[name].copy() for name in sorted(tensors)}
