"""A small network's layer as vector instructions.

numba unrolls such short loops before it could vectorise them. With plain loops and the library's tanh instead, an epoch
of evolution at hold'em takes three times as long, and a hand between Unit War's networks 1.6 to 2.4 times as long.
Nothing here is fused or reordered by the compiler, so every processor gives the same bits.
"""

from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numba.np.arrayobj import make_array

# Lambert's continued fraction for tanh, as polynomials in x squared. Clamped here, it is within 1e-4 everywhere.
_NUMERATOR = (1.0, 378.0, 17325.0, 135135.0)
_DENOMINATOR = (28.0, 3150.0, 62370.0, 135135.0)
_CLAMP = 4.97
_SIGMOID_CLAMP = 9.9
_INDEX = ir.IntType(32)
_CHAINS = 4
"""Rows are added in so many sums. Another order would change the last bit of what saved agents bet."""
_NARROW = 2
"""A layer with at most this many outputs is summed by halves."""


def _constant(like: Any, value: float) -> Any:
    return like.type([value] * like.type.count)


def _clamped(builder: Any, x: Any, least: float, most: float) -> Any:
    for test, limit in ((">", _constant(x, most)), ("<", _constant(x, least))):
        x = builder.select(builder.fcmp_ordered(test, x, limit), limit, x)
    return x


def _tanh(builder: Any, x: Any) -> Any:
    """Compute tanh from its fraction.

    An epoch of evolution takes 2.7 times as long with the library's tanh, and 1.2 times with the fraction in a loop.
    """

    def polynomial(coefficients: tuple[float, ...]) -> Any:
        total = _constant(x, coefficients[0])
        for coefficient in coefficients[1:]:
            total = builder.fadd(builder.fmul(total, square), _constant(x, coefficient))
        return total

    x = _clamped(builder, x, -_CLAMP, _CLAMP)
    square = builder.fmul(x, x)
    return builder.fdiv(builder.fmul(x, polynomial(_NUMERATOR)), polynomial(_DENOMINATOR))


def _sigmoid(builder: Any, x: Any) -> Any:
    """Compute (1 + tanh(x / 2)) / 2 from the same fraction, with its terms summed in pairs. It stays within [0, 1].

    A hand between `habanero` networks takes 2.4 times as long with the library's exp, and 7% longer through `_tanh`.
    """

    def polynomial(coefficients: tuple[float, ...], scale: float) -> Any:
        d, c, b, a = (_constant(x, scale * k / 4 ** (3 - place)) for place, k in enumerate(coefficients))
        low = builder.fadd(a, builder.fmul(b, square))
        high = builder.fadd(c, builder.fmul(d, square))
        return builder.fadd(low, builder.fmul(builder.fmul(square, square), high))

    x = _clamped(builder, x, -_SIGMOID_CLAMP, _SIGMOID_CLAMP)
    square = builder.fmul(x, x)
    fraction = builder.fdiv(builder.fmul(x, polynomial(_NUMERATOR, 0.25)), polynomial(_DENOMINATOR, 1.0))
    return builder.fadd(_constant(x, 0.5), fraction)


def _relu(builder: Any, x: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", x, x.type(None)), x, x.type(None))


def _load(builder: Any, floats: Any, first: int, count: int) -> Any:
    start = builder.gep(floats, [_INDEX(first)])
    return builder.load(builder.bitcast(start, ir.VectorType(ir.FloatType(), count).as_pointer()), align=4)


def _picked(builder: Any, vector: Any, places: Sequence[int]) -> Any:
    """Pick a vector's items by their places. A place just beyond the vector gives zero."""
    return builder.shuffle_vector(vector, vector.type(None), ir.VectorType(_INDEX, len(places))(list(places)))


def _sum_by_rows(builder: Any, weights: Any, inputs: Any, size: int, width: int) -> Any:
    """Add each input times its row of weights to the bias. With plain loops, an epoch takes 1.45 times as long."""
    bias = _load(builder, weights, size * width, width)
    sums = [bias] + [bias.type(None)] * (_CHAINS - 1)
    for number in range(size):
        spread = _picked(builder, _load(builder, inputs, number, 1), [0] * width)
        product = builder.fmul(spread, _load(builder, weights, number * width, width))
        sums[number % _CHAINS] = builder.fadd(sums[number % _CHAINS], product)
    return builder.fadd(builder.fadd(sums[0], sums[1]), builder.fadd(sums[2], sums[3]))


def _sum_by_halves(builder: Any, weights: Any, inputs: Any, size: int, width: int) -> Any:
    """Sum rows that are too short to fill a register: all products at once, and then one half onto the other.

    Summed by rows, a hand between Unit War's networks takes about a tenth longer.
    """
    cells = size * width
    count = width << (size - 1).bit_length()
    spread = _picked(builder, _load(builder, inputs, 0, size), [cell // width for cell in range(cells)])
    products = builder.fmul(spread, _load(builder, weights, 0, cells))
    total = _picked(builder, products, [min(cell, cells) for cell in range(count)])
    while (count := count // 2) >= width:
        total = builder.fadd(*(_picked(builder, total, range(first, first + count)) for first in (0, count)))
    return builder.fadd(total, _load(builder, weights, cells, width))


def _are_flat(*arrays: Any) -> bool:
    return all(array.dtype == types.float32 and array.layout == "C" for array in arrays)


def _layer(activate: Callable[[Any, Any], Any]) -> Any:
    """Make a layer, which computes `outputs = activate(inputs @ W + b)` in float32.

    `weights` has W's `size` rows and then b. Both `size` and `width` must be constants.
    """

    def layer(context: Any, weights: Any, inputs: Any, size: Any, outputs: Any, width: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            rows, values, results = (make_array(signature.args[n])(context, builder, args[n]).data for n in (0, 1, 3))
            summed = _sum_by_halves if width.literal_value <= _NARROW else _sum_by_rows
            total = summed(builder, rows, values, size.literal_value, width.literal_value)
            builder.store(activate(builder, total), builder.bitcast(results, total.type.as_pointer()), align=4)
            return context.get_dummy_value()

        constant_sizes = isinstance(size, types.IntegerLiteral) and isinstance(width, types.IntegerLiteral)
        flat = _are_flat(weights, inputs, outputs)
        return (types.none(weights, inputs, size, outputs, width), build) if constant_sizes and flat else None

    layer.__name__ += activate.__name__
    return intrinsic(prefer_literal=True)(layer)


tanh_layer, sigmoid_layer, relu_layer = map(_layer, (_tanh, _sigmoid, _relu))


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def add_row(context: Any, weights: Any, row: Any, totals: Any, width: Any) -> Any:
    """Add a row of weights to the totals, in float32. `weights` has all rows, flat, and the width is a constant."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows, sums = (make_array(signature.args[n])(context, builder, args[n]).data for n in (0, 2))
        start = builder.gep(rows, [builder.mul(args[1], args[1].type(width.literal_value))])
        total = builder.fadd(*(_load(builder, floats, 0, width.literal_value) for floats in (sums, start)))
        builder.store(total, builder.bitcast(sums, total.type.as_pointer()), align=4)
        return context.get_dummy_value()

    if not isinstance(width, types.IntegerLiteral) or not _are_flat(weights, totals):
        return None
    return types.none(weights, types.int64, totals, width), build
