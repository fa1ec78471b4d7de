"""A cache of one result, for work on a game or an agent that cannot be hashed."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

_Function = TypeVar("_Function", bound=Callable[..., Any])


def remember_last(function: _Function) -> _Function:
    """Make a function reuse its last result, for as long as it is called with the very same objects."""
    last: list[tuple[tuple[Any, ...], Any]] = []

    @wraps(function)
    def remembering(*arguments: Any) -> Any:
        for known, result in last.copy():
            if all(old is new for old, new in zip(known, arguments, strict=True)):
                return result
        result = function(*arguments)
        last[:] = [(arguments, result)]
        return result

    return cast(_Function, remembering)
