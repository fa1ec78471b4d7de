"""Compiled agents.

A policy is a kernel `(state, memory, stream) -> move`. All three arguments are records, which are passed as bare
addresses, so one compiled match loop can call any mix of policies and each is compiled only when it is used.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NoReturn

import numba
import numpy as np
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from .jit import Record, inlined, new_record, record_type
from .pointers import address_of, array_at
from .streams import STREAM

Choose = Callable[[Record, Record, Record], float]
HANDLE = record_type(code=np.int64, memory=np.int64)
"""A handle is a policy as compiled code holds it: the addresses of its kernel and of its memory."""
_NO_MEMORY = record_type(unused=np.int64)


@dataclass(frozen=True)
class Policy:
    """This is a policy's kernel with its own memory. It serves one thread, and must outlive its handles."""

    choose: Choose
    memory: Record
    """The memory has settings and scratch space. Nothing in it may carry from one game to the next."""
    arrays: Sequence[np.ndarray] = ()
    """These are the arrays whose addresses are in `memory`. They are held here to keep them alive."""

    def __reduce__(self) -> NoReturn:
        raise TypeError("a policy holds addresses, so it cannot be copied; ask its agent for a new one")

    @classmethod
    def without_memory(cls, choose: Choose) -> "Policy":
        return cls(choose, new_record(_NO_MEMORY))

    def handle(self, state: np.dtype[np.void]) -> tuple[int, int]:
        """Return the fields of a HANDLE, for playing on states of this layout."""
        return _code_address(self.choose, state, self.memory.dtype), address_of(self.memory.base)


@cache
def _code_address(dispatcher: Any, state: np.dtype[np.void], memory: np.dtype[np.void]) -> int:
    arguments = tuple(numba.from_dtype(layout) for layout in (state, memory, STREAM))
    if arguments not in dispatcher.overloads:
        dispatcher.compile(types.float64(*arguments))
    compiled = dispatcher.overloads[arguments]
    assert compiled.signature.return_type == types.float64, "a policy must return a float"
    return int(compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name))


@intrinsic  # type: ignore[untyped-decorator]
def _call_address(context: Any, code: Any, state: Any, memory: Any, stream: Any) -> Any:
    """Call the policy at address `code`, with the memory at address `memory`."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code_address, state_pointer, memory_address, stream_pointer = args
        kinds = (state, stream, stream)  # every record is a pointer, so any record type can stand for the memory
        function_type = context.call_conv.get_function_type(types.float64, kinds)
        function = builder.inttoptr(code_address, function_type.as_pointer())
        pointers = (state_pointer, builder.inttoptr(memory_address, stream_pointer.type), stream_pointer)
        status, move = context.call_conv.call_function(builder, function, types.float64, kinds, pointers)
        with cgutils.if_unlikely(builder, status.is_error):
            context.call_conv.return_status_propagate(builder, status)
        return move

    return types.float64(types.int64, state, types.int64, stream), build


@inlined
def call_any(handle: Record, state: Record, stream: Record) -> float:
    """Ask the policy behind a handle for its move."""
    return float(_call_address(handle.code, state, handle.memory, stream))


@cache
def _direct_call(choose: Choose, layout: np.dtype[np.void]) -> Choose:
    @inlined
    def call_directly(handle: Record, state: Record, stream: Record) -> float:
        return choose(state, array_at(handle.memory, 1, layout)[0], stream)

    return call_directly


def caller_for(policies: Sequence[Policy]) -> Choose:
    """Return a kernel `(handle, state, stream) -> move` for these policies.

    Where they all share one kernel, that is folded into the caller.
    """
    kinds = {(policy.choose, policy.memory.dtype) for policy in policies}
    return _direct_call(*kinds.pop()) if len(kinds) == 1 else call_any
