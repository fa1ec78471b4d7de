"""Counters that kernels on several threads share. What a thread wrote before it changed one is seen by its readers."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import make_array

_ORDER = "seq_cst"


def _counter(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(make_array(signature.args[0])(context, builder, args[0]).data, [args[1]])


@intrinsic  # type: ignore[untyped-decorator]
def read_counter(context: Any, counters: Any, place: Any) -> Any:
    """Return the counter at a place in an array of int64."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load_atomic(_counter(context, builder, signature, args), _ORDER, align=8)

    return types.int64(counters, types.int64), build


@intrinsic  # type: ignore[untyped-decorator]
def add_to_counter(context: Any, counters: Any, place: Any, amount: Any) -> Any:
    """Add an amount to the counter at a place."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.atomic_rmw("add", _counter(context, builder, signature, args), args[2], _ORDER)
        return context.get_dummy_value()

    return types.none(counters, types.int64, types.int64), build


@intrinsic  # type: ignore[untyped-decorator]
def step_counter(context: Any, counters: Any, place: Any, expected: Any) -> Any:
    """Add one to a counter if it still has the expected value, and tell whether it had."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        following = builder.add(args[2], args[2].type(1))
        outcome = builder.cmpxchg(_counter(context, builder, signature, args), args[2], following, _ORDER)
        return builder.extract_value(outcome, 1)

    return types.boolean(counters, types.int64, types.int64), build


@intrinsic  # type: ignore[untyped-decorator]
def yield_processor(context: Any) -> Any:
    """Let any other thread run that is waiting for this core."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(32), [])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "sched_yield"), [])
        return context.get_dummy_value()

    return types.none(), build
