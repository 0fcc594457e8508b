"""Compiling hot loops with Numba, and keeping them on disk."""

import gc
import logging
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.extending import _Intrinsic, is_jitted
from numba.core.runtime.nrt import rtsys
from numba.core.types import unliteral
from numba.cpython.unsafe.numbers import trailing_zeros

from .arrays import Whole

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile a function with Numba, and cache it on disk.

    Division by zero follows NumPy. Fast maths stays off, so that processors with and without
    fused multiply-add give the same numbers.
    """
    # Numba names its files after this. It would not itself notice a change in a kernel that this
    # one calls, and fails on an earlier release's files if they name a type that has gone.
    function.__qualname__ += f"_{_version(function.__module__):08x}"
    compiled: Any = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # there is nowhere to write, so each run compiles
        compiled._cache = _Cache(function)
    return compiled


def inlined(function: Function) -> Function:
    """Compile a small step that only kernels call. It has no Python entry, which saves time."""
    options: Any = {"forceinline": True, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(error_model="numpy", **options)(function)
    # Numba would compile it again for each constant that it is called with.
    resolve = compiled.get_call_template
    compiled.get_call_template = lambda args, named: resolve(tuple(map(unliteral, args)), named)
    return compiled


@cache
def _version(name: str) -> int:
    """A checksum of a module's source, and of the constants, kernels and tuples that it imports."""
    module = sys.modules[name]
    named = vars(module).values()
    constants = [each for each in named if isinstance(each, int | float | np.number | np.dtype)]
    used = {each.__module__ for each in named if _is_compiled(each)}
    others = [_version(other) for other in sorted(used - {name}) if other.startswith("stripescan.")]
    return zlib.crc32(Path(str(module.__file__)).read_bytes() + str((constants, others)).encode())


def _is_compiled(thing: Any) -> bool:
    """Whether a kernel that uses this has its definition compiled in."""
    if is_jitted(thing) or isinstance(thing, _Intrinsic):
        return True
    return isinstance(thing, type) and issubclass(thing, tuple)


lowest_bit = cast(Callable[[Whole], Whole], trailing_zeros)
"""Within a kernel: the number of the lowest bit that is set, or the width in bits if none is."""


class _Cache(FunctionCache):
    """Numba's disk cache, without the time in which that readies a compiler before any load."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


class _Compiling(event.Listener):
    """Says once why nothing seems to happen, and holds back the slowest garbage collections."""

    said, depth, thresholds = False, 0, gc.get_threshold()

    def on_start(self, event: event.Event) -> None:
        if not self.depth:
            self.thresholds = gc.get_threshold()
            gc.set_threshold(*self.thresholds[:2], 10**6)
        self.depth += 1
        function = cast(Any, event.data)["dispatcher"].py_func
        if not self.said and function.__module__.startswith("stripescan."):
            self.said = True
            logging.getLogger("stripescan").info(
                "Compiling, for up to a minute; later runs will not."
            )

    def on_end(self, event: event.Event) -> None:
        self.depth -= 1
        if not self.depth:
            gc.set_threshold(*self.thresholds)


event.register("numba:compile", _Compiling())
