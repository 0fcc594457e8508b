"""Every method that `train` offers, and what it works on. Cheap to import, for `--help`."""

from importlib import import_module
from typing import Any, NamedTuple

from ..core.errors import InputError

# The kinds of input, as messages call them.
KINDS = {
    "scans": "scans",
    "images": "images",
    "clips": "clips",
    "crops": "photographs in which to find people",
    "sequences": "sequences of scans",
}


class Entry(NamedTuple):
    """A method."""

    kind: str
    home: str
    """Its class, within this package. It is imported only when it is used."""
    summary: str


# The first of each kind is that kind's default.
METHODS = {
    "points": Entry("scans", "points.method.Points", "a network on the subject's 3-D points"),
    "thesis": Entry("scans", "thesis.method.Thesis", "pulses, a symbol a line, and HMMs"),
    "pedestrians": Entry("crops", "pedestrians.detector.Detector", "a person detector, for detect"),
}


def methods_for(kind: str) -> list[str]:
    """The methods that work on a kind of input, with the default first."""
    return [name for name, entry in METHODS.items() if entry.kind == kind]


def kind_of(method: str) -> str:
    """What a method works on."""
    if method not in METHODS:
        from ..core.validation import suggestion

        raise InputError(f"no method is called {method:.40}; {suggestion(method, list(METHODS))}")
    return METHODS[method].kind


def check_kind(method: str, kind: str) -> None:
    """Refuse a method that does not work on this kind of input."""
    if (own := kind_of(method)) != kind:
        raise InputError(f"the {method} method works on {KINDS[own]}, not on {KINDS[kind]}")


def method_class(method: str, kind: str) -> Any:
    """The class of a method, which must work on this kind of input."""
    check_kind(method, kind)
    return imported(METHODS[method].home)


def imported(home: str) -> Any:
    """What a dotted name stands for within this package."""
    module, _, name = home.rpartition(".")
    return getattr(import_module(f".{module}", __package__), name)
