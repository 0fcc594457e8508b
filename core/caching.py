"""Remembering results."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any, ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def remembered(count: int) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """`lru_cache`, but the signature stays, and type checkers accept frozen settings as keys."""
    return lambda function: cast(Callable[Arguments, Result], lru_cache(count)(function))


@dataclass(frozen=True)
class _Call:
    key: Hashable
    run: Callable[[], Any] = field(compare=False)


def remembered_by(
    key: Callable[Arguments, Hashable], count: int
) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """The same, where calls count as equal if their `key` is. The arguments are kept alive."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        answer = lru_cache(count)(lambda call: call.run())

        def remembering(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            return answer(_Call(key(*args, **kwargs), partial(function, *args, **kwargs)))

        return remembering

    return decorate
