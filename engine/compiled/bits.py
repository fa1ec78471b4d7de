"""Sets of cards as bit masks, with one processor instruction for each operation."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_WORD = ir.IntType(64)


def _integer_instruction(name: str, build: Any) -> Any:
    """Make a function of one 64-bit mask that kernels can call, from what builds its instruction."""

    def typer(context: Any, mask: Any) -> Any:
        return types.int64(types.int64), lambda context, builder, signature, args: build(builder, *args)

    typer.__name__ = name
    return intrinsic(typer)


count_bits = _integer_instruction("count_bits", lambda builder, mask: builder.ctpop(mask))
lowest_bit = _integer_instruction("lowest_bit", lambda builder, mask: builder.cttz(mask, cgutils.false_bit))
highest_bit = _integer_instruction(
    "highest_bit", lambda builder, mask: builder.sub(_WORD(63), builder.ctlz(mask, cgutils.false_bit))
)


@intrinsic  # type: ignore[untyped-decorator]
def nth_bit(context: Any, mask: Any, n: Any) -> Any:
    """Return the position of the n-th set bit, counting from 0 at the low end."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        mask, n = args
        if "+bmi2" in context.codegen().magic_tuple()[2]:
            # pdep spreads its first argument's bits over the mask's set bits, so 1 << n lands on the n-th.
            pdep = cgutils.get_or_insert_function(
                builder.module, ir.FunctionType(_WORD, [_WORD] * 2), "llvm.x86.bmi.pdep.64"
            )
            return builder.cttz(builder.call(pdep, [builder.shl(_WORD(1), n), mask]), cgutils.false_bit)
        rest = cgutils.alloca_once_value(builder, mask)
        with cgutils.for_range(builder, n):  # x & (x - 1) clears the lowest set bit
            bits = builder.load(rest)
            builder.store(builder.and_(bits, builder.sub(bits, _WORD(1))), rest)
        return builder.cttz(builder.load(rest), cgutils.false_bit)

    return types.int64(types.int64, types.int64), build
