"""Remembering results."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def remembered(count: int) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """`lru_cache`, but the signature stays, and type checkers accept frozen settings as keys."""
    return lambda function: cast(Callable[Arguments, Result], lru_cache(count)(function))


def remembered_by(
    key: Callable[Arguments, Hashable], count: int
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """The same, where calls count as equal if their `key` is. The arguments are kept alive."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        slot_of = lru_cache(count)(lambda _: [])

        def remembering(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            if not (slot := slot_of(key(*args, **kwargs))):
                slot.append((function(*args, **kwargs), args, kwargs))
            return slot[0][0]

        return remembering

    return decorate
