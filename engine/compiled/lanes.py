"""Eight floats as one value, so that a kernel's arithmetic on it is vector instructions.

numba vectorises a plain loop only behind checks for overlap and with a scalar remainder, which cost more than the work
on rows of a few hundred numbers. Lanes have `+`, `-`, `*` and `/`, also with a number on the right. Nothing is fused
or reordered, so every processor gives the same bits. Positions count through a contiguous array as if it were flat.

An array of uint16 holds short floats, which are loaded as float32. They have a sign, 5 bits of exponent and 10 of
fraction, like IEEE's, but lie between 2**-26 and 2**5: smaller ones become zero, and larger ones are held at the top.
"""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import make_array

from .jit import kernel

LANES = 8
SHORT = np.dtype(np.uint16)

_CACHE_LINE = 64
_INDEX = ir.IntType(32)
_WORDS = ir.VectorType(_INDEX, LANES)
_SHORTS = ir.VectorType(ir.IntType(16), LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_DROPPED_BITS = 13
_EXPONENT_OFFSET = 100 << 10
"""Adding this to a short float's magnitude gives its exponent the bias of a float32."""
_SHORT_MAGNITUDE = 0x7FFF
_SHORT_SIGN = 0x8000
_FLOAT_MAGNITUDE = 0x7FFFFFFF

Lanes = Any
"""Within a kernel, this is a value of `LanesType`."""


def aligned_zeros(size: int, number_type: np.dtype[Any]) -> np.ndarray:
    """Make an array whose lanes do not straddle the processor's cache lines."""
    spare = _CACHE_LINE // number_type.itemsize
    zeros = np.zeros(size + spare, number_type)
    first = -zeros.ctypes.data % _CACHE_LINE // number_type.itemsize
    return zeros[first : first + size]


class LanesType(types.Type):  # type: ignore[misc]
    """This is numba's type for eight numbers of one kind."""

    def __init__(self, number: Any) -> None:
        self.number = number
        super().__init__(name=f"Lanes({number})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: LanesType) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.number).get_value_type(), LANES))


def _lanes_of(array: Any) -> LanesType:
    return LanesType(types.float32 if array.dtype == types.uint16 else array.dtype)


def _picked(builder: Any, first: Any, second: Any, places: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, _WORDS(list(places)))


def _as_lanes(context: Any, builder: Any, value: Any, given: Any, wanted: LanesType) -> Any:
    """Put a number into every lane. Lanes stay as they are."""
    if given == wanted:
        return value
    empty = context.get_value_type(wanted)(ir.Undefined)
    first = builder.insert_element(empty, context.cast(builder, value, given, wanted.number), _INDEX(0))
    return _picked(builder, first, empty, [0] * LANES)


def _define(operation: Any, instruction: str) -> None:
    """Make a Python operator on lanes compile to one vector instruction."""

    @type_callable(operation)  # type: ignore[untyped-decorator]
    def result_type(context: Any) -> Any:
        return lambda left, right: left if isinstance(left, LanesType) else None

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        right = _as_lanes(context, builder, args[1], signature.args[1], signature.return_type)
        return getattr(builder, instruction)(args[0], right)

    for right in (LanesType, types.Number):
        lower_builtin(operation, LanesType, right)(build)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")


def _words(value: int) -> Any:
    return _WORDS([value] * LANES)


def _widened(builder: Any, shorts: Any) -> Any:
    """Turn short floats into float32."""
    words = builder.zext(shorts, _WORDS)
    magnitude = builder.and_(words, _words(_SHORT_MAGNITUDE))
    shifted = builder.shl(builder.add(magnitude, _words(_EXPONENT_OFFSET)), _words(_DROPPED_BITS))
    unsigned = builder.select(builder.icmp_signed("==", magnitude, _words(0)), _words(0), shifted)
    sign = builder.shl(builder.and_(words, _words(_SHORT_SIGN)), _words(16))
    return builder.bitcast(builder.or_(unsigned, sign), _FLOATS)


def _shortened(builder: Any, floats: Any) -> Any:
    """Round float32 to short floats."""
    words = builder.bitcast(floats, _WORDS)
    half_a_step = 1 << _DROPPED_BITS - 1
    rounded = builder.add(builder.and_(words, _words(_FLOAT_MAGNITUDE)), _words(half_a_step))
    magnitude = builder.sub(builder.lshr(rounded, _words(_DROPPED_BITS)), _words(_EXPONENT_OFFSET))
    for beyond, limit in (("<", _words(0)), (">", _words(_SHORT_MAGNITUDE))):
        magnitude = builder.select(builder.icmp_signed(beyond, magnitude, limit), limit, magnitude)
    sign = builder.and_(builder.lshr(words, _words(16)), _words(_SHORT_SIGN))
    return builder.trunc(builder.or_(magnitude, sign), _SHORTS)


def _pointer(context: Any, builder: Any, kind: Any, array: Any, position: Any) -> Any:
    first = builder.gep(make_array(kind)(context, builder, array).data, [position])
    return builder.bitcast(first, ir.VectorType(context.get_data_type(kind.dtype), LANES).as_pointer())


@intrinsic  # type: ignore[untyped-decorator]
def load(context: Any, array: Any, position: Any) -> Any:
    """Read the lanes that start at a position."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = builder.load(_pointer(context, builder, array, *args), align=1)
        return _widened(builder, stored) if array.dtype == types.uint16 else stored

    return _lanes_of(array)(array, types.int64), build


@intrinsic  # type: ignore[untyped-decorator]
def store(context: Any, array: Any, position: Any, lanes: Any) -> Any:
    """Write lanes from a position on."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        stored = _shortened(builder, args[2]) if array.dtype == types.uint16 else args[2]
        builder.store(stored, _pointer(context, builder, array, args[0], args[1]), align=1)
        return context.get_dummy_value()

    return types.none(array, types.int64, _lanes_of(array)), build


@intrinsic  # type: ignore[untyped-decorator]
def filled(context: Any, array: Any, number: Any) -> Any:
    """Make lanes of the kind that an array gives, with this number in each."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _as_lanes(context, builder, args[1], number, signature.return_type)

    return _lanes_of(array)(array, number), build


@intrinsic  # type: ignore[untyped-decorator]
def where_above(context: Any, lanes: Any, limit: Any, chosen: Any, otherwise: Any) -> Any:
    """Take `chosen` in each lane that is above the limit. All but the first argument may be numbers."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        tested, bound, first, second = (
            _as_lanes(context, builder, value, kind, lanes) for value, kind in zip(args, signature.args, strict=True)
        )
        return builder.select(builder.fcmp_ordered(">", tested, bound), first, second)

    return lanes(lanes, limit, chosen, otherwise), build


def _transposed(builder: Any, rows: list[Any]) -> list[Any]:
    """Interleave single numbers, then pairs and then halves, which are the shuffles that processors have."""
    singles = [
        _picked(builder, rows[row], rows[row + 1], places)
        for row in (0, 2, 4, 6)
        for places in ((0, 8, 1, 9, 4, 12, 5, 13), (2, 10, 3, 11, 6, 14, 7, 15))
    ]
    pairs = [
        _picked(builder, singles[row], singles[row + 2], places)
        for row in (0, 1, 4, 5)
        for places in ((0, 1, 8, 9, 4, 5, 12, 13), (2, 3, 10, 11, 6, 7, 14, 15))
    ]
    return [
        _picked(builder, pairs[row], pairs[row + 4], places)
        for places in ((0, 1, 2, 3, 8, 9, 10, 11), (4, 5, 6, 7, 12, 13, 14, 15))
        for row in range(4)
    ]


def _transposing(*, to_columns: bool) -> Any:
    """Make a function that moves 8 × 8 numbers: those from `column` on in the eight rows that begin at `starts`."""

    def transpose(context: Any, rows: Any, starts: Any, column: Any, columns: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            in_rows = []
            in_columns = []
            for lane in range(LANES):
                in_row = builder.add(builder.extract_value(args[1], lane), args[2])
                in_rows.append(_pointer(context, builder, rows, args[0], in_row))
                in_column = builder.mul(builder.add(args[2], args[2].type(lane)), args[2].type(LANES))
                in_columns.append(_pointer(context, builder, columns, args[3], in_column))
            sources, targets = (in_rows, in_columns) if to_columns else (in_columns, in_rows)
            square = _transposed(builder, [builder.load(source, align=1) for source in sources])
            for lanes, target in zip(square, targets, strict=True):
                builder.store(lanes, target, align=1)
            return context.get_dummy_value()

        return types.none(rows, types.UniTuple(types.int64, LANES), types.int64, columns), build

    transpose.__name__ = "rows_to_columns" if to_columns else "columns_to_rows"
    return intrinsic(transpose)


rows_to_columns = _transposing(to_columns=True)
columns_to_rows = _transposing(to_columns=False)


@kernel
def _convert(source: np.ndarray, target: np.ndarray) -> None:
    for position in range(0, len(source), LANES):
        store(target, position, load(source, position))


def _converted(array: np.ndarray, kind: np.dtype[Any]) -> np.ndarray:
    source = np.pad(array.ravel(), (0, -array.size % LANES))
    target = np.empty(len(source), kind)
    _convert(source, target)
    return target[: array.size].reshape(array.shape)


def as_floats(stored: np.ndarray) -> np.ndarray:
    """Read an array that may hold short floats, outside a kernel."""
    return _converted(stored, np.dtype(np.float32)) if stored.dtype == SHORT else stored


def as_stored(floats: np.ndarray, kind: np.dtype[Any]) -> np.ndarray:
    """Convert floats for an array that may hold short ones."""
    return _converted(floats.astype(np.float32), SHORT) if kind == SHORT else floats.astype(kind)
