"""From captures to postures. Names load on first use, so that the extractor imports alone.

A `Recognizer` holds a `method.Method`, which `catalogue` finds by name. The method has `read` turn
a capture into stripe centres, and classifies those as a `Result`. Each method has a folder of its
own; `models` is how they are all stored, and `learning` holds the parts that they share.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .recognizer import Recognizer
    from .result import Result

__all__ = ["Recognizer", "Result"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{name.lower()}", __name__), name)
