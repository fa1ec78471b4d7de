"""A small network's layer as vector instructions.

numba unrolls such short loops before it could vectorise them. Nothing here is fused or reordered by the compiler, so
every processor gives the same bits.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic
from numba.np.arrayobj import make_array

# Lambert's continued fraction for tanh, as polynomials in x squared. Clamped here, it is within 1e-4 everywhere.
_NUMERATOR = (1.0, 378.0, 17325.0, 135135.0)
_DENOMINATOR = (28.0, 3150.0, 62370.0, 135135.0)
_CLAMP = 4.97
_CHAINS = 4  # independent sums, so that additions overlap


def _tanh(builder: Any, x: Any) -> Any:
    def constant(value: float) -> Any:
        return x.type([value] * x.type.count)

    def polynomial(coefficients: tuple[float, ...]) -> Any:
        total = constant(coefficients[0])
        for coefficient in coefficients[1:]:
            total = builder.fadd(builder.fmul(total, square), constant(coefficient))
        return total

    for test, limit in ((">", constant(_CLAMP)), ("<", constant(-_CLAMP))):
        x = builder.select(builder.fcmp_ordered(test, x, limit), limit, x)
    square = builder.fmul(x, x)
    return builder.fdiv(builder.fmul(x, polynomial(_NUMERATOR)), polynomial(_DENOMINATOR))


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def tanh_layer(context: Any, weights: Any, inputs: Any, size: Any, outputs: Any, width: Any) -> Any:
    """outputs = tanh(inputs @ W + b), in float32. `weights` is W's `size` rows and then b; both sizes are constants."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        rows, values, results = (make_array(signature.args[n])(context, builder, args[n]).data for n in (0, 1, 3))
        vector, index = ir.VectorType(ir.FloatType(), width.literal_value), ir.IntType(32)

        def row(number: int) -> Any:
            start = builder.gep(rows, [index(number * vector.count)])
            return builder.load(builder.bitcast(start, vector.as_pointer()), align=4)

        sums = [row(size.literal_value)] + [vector(None)] * (_CHAINS - 1)
        for number in range(size.literal_value):
            value = builder.insert_element(vector(None), builder.load(builder.gep(values, [index(number)])), index(0))
            spread = builder.shuffle_vector(value, value, ir.VectorType(index, vector.count)(None))
            sums[number % _CHAINS] = builder.fadd(sums[number % _CHAINS], builder.fmul(spread, row(number)))
        total = builder.fadd(builder.fadd(sums[0], sums[1]), builder.fadd(sums[2], sums[3]))
        builder.store(_tanh(builder, total), builder.bitcast(results, vector.as_pointer()), align=4)
        return context.get_dummy_value()

    constant_sizes = isinstance(size, types.IntegerLiteral) and isinstance(width, types.IntegerLiteral)
    flat_floats = all(array.dtype == types.float32 and array.layout == "C" for array in (weights, inputs, outputs))
    return (types.none(weights, inputs, size, outputs, width), build) if constant_sizes and flat_floats else None
