"""The one error that users are meant to see."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad input. The message is one line that names the file, the place and the cause."""


@contextmanager
def blaming(source: object) -> Iterator[None]:
    """Put `source` before the message of any `InputError` that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
