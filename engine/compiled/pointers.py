"""Records and arrays by address, and scratch space on the stack: what kernels use instead of allocating."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numba.np.arrayobj import make_array, populate_array

from .jit import Record, new_record, record_type

SPAN = record_type(address=np.int64, length=np.int64)
"""A span is an array as a field of a record: its address and its length."""
_LARGE_ITEM = 512
"""numba clears the first item of what it puts on the stack. Beyond so many bytes, that takes long to compile."""


def address_of(array: np.ndarray) -> int:
    """Return the address of an array's data, which is good for as long as the array lives."""
    assert array.flags.c_contiguous
    return array.ctypes.data


def _array(context: Any, builder: Any, kind: Any, pointer: Any, *shape: Any) -> Any:
    array = make_array(kind)(context, builder)
    size = context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype)))
    data = builder.bitcast(pointer, array.data.type)
    strides = [size] if len(shape) == 1 else [builder.mul(shape[1], size), size]
    return populate_array(array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)._getvalue()


@intrinsic  # type: ignore[untyped-decorator]
def array_at(context: Any, address: Any, length: Any, dtype: Any) -> Any:
    """Return the flat array at an address."""
    kind = types.Array(dtype.dtype, 1, "C")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _array(context, builder, kind, builder.inttoptr(args[0], cgutils.voidptr_t), args[1])

    return kind(types.int64, types.int64, dtype), build


@intrinsic  # type: ignore[untyped-decorator]
def spanned_rows(context: Any, span: Any, dtype: Any, width: Any) -> Any:
    """Return a span's array, as rows of this width."""
    kind = types.Array(dtype.dtype, 2, "C")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, length = _span_fields(builder, args[0])
        return _array(context, builder, kind, address, builder.udiv(length, args[2]), args[2])

    return kind(span, dtype, types.int64), build


def span_of(array: np.ndarray) -> Record:
    """Make a span for an array, which must outlive it."""
    return new_record(SPAN, address=address_of(array), length=array.size)


def _span_fields(builder: Any, span: Any) -> tuple[Any, Any]:
    words = builder.bitcast(span, cgutils.intp_t.as_pointer())
    address, length = (builder.load(cgutils.gep(builder, words, field)) for field in (0, 1))
    return builder.inttoptr(address, cgutils.voidptr_t), length


@intrinsic  # type: ignore[untyped-decorator]
def spanned(context: Any, span: Any, dtype: Any) -> Any:
    """Return a span's array, flat."""
    kind = types.Array(dtype.dtype, 1, "C")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _array(context, builder, kind, *_span_fields(builder, args[0]))

    return kind(span, dtype), build


@intrinsic(prefer_literal=True)  # type: ignore[untyped-decorator]
def scratch(context: Any, length: Any, dtype: Any) -> Any:
    """Make a small array of constant length on the stack. It is not cleared, and is gone when the kernel returns."""
    kind = types.Array(dtype.dtype, 1, "C")

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item = context.get_data_type(kind.dtype)
        if context.get_abi_sizeof(item) <= _LARGE_ITEM:
            space = cgutils.alloca_once(builder, item, size=length.literal_value)
        else:
            with builder.goto_entry_block():
                space = builder.alloca(item, size=length.literal_value)
        space.align = 8
        return _array(context, builder, kind, space, context.get_constant(types.intp, length.literal_value))

    return (kind(length, dtype), build) if isinstance(length, types.IntegerLiteral) else None


@intrinsic  # type: ignore[untyped-decorator]
def copy_record(context: Any, target: Any, source: Any) -> Any:
    """Copy one record over another. Plain assignment can compile to a copy of one byte at a time."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cgutils.raw_memcpy(builder, *args, context.get_constant(types.intp, source.size), 1, align=8)
        return context.get_dummy_value()

    return (types.none(target, source), build) if target == source else None


@intrinsic  # type: ignore[untyped-decorator]
def prefetch(context: Any, array: Any, place: Any) -> Any:
    """Ask the processor to bring an item of a flat array into its cache, without waiting for it."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        item = builder.gep(make_array(array)(context, builder, args[0]).data, [args[1]])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, into_all_levels, as_data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [builder.bitcast(item, cgutils.voidptr_t), for_reading, into_all_levels, as_data])
        return context.get_dummy_value()

    return types.none(array, types.int64), build
