"""Frames that are read or drawn one at a time, so that a long scan needs no more memory."""

import operator
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from typing import Any, cast

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from .arrays import IntArray
from .errors import InputError

MAX_CAPTURE_BYTES = 4 * 2**30


def check_capture_size(size: int, source: object) -> None:
    """Refuse frames that take `size` bytes, if that is over the limit."""
    if size > MAX_CAPTURE_BYTES:
        raise InputError(
            f"{source}: the frames would take {size / 2**30:.1f} GB; "
            f"the limit is {MAX_CAPTURE_BYTES >> 30} GB"
        )


def lazy_frames(count: int, frame: Callable[[int], IntArray]) -> IntArray:
    """What serves as a read-only array of `count` frames, and calls `frame` for each as needed."""
    return cast(IntArray, LazyFrames(count, frame))


class LazyFrames(NDArrayOperatorsMixin):
    """A duck array. Indexing and iterating touch only the frames named; all else loads them all."""

    def __init__(self, count: int, frame: Callable[[int], IntArray]) -> None:
        self._count, self._frame = count, lru_cache(2)(frame)

    def __repr__(self) -> str:
        return f"<LazyFrames: {self._count}>"

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[IntArray]:
        return map(self._frame, range(self._count))

    def __getitem__(self, key: Any) -> IntArray:
        first, *rest = key if isinstance(key, tuple) else (key,)
        if first is Ellipsis or first is None:
            return np.asarray(self)[key]
        if isinstance(first, int | np.integer):
            return self._frame(range(self._count)[operator.index(first)])[*rest]
        chosen = np.arange(self._count)[first].tolist()
        check_capture_size(len(chosen) * self[0][*rest].nbytes, "all at once")
        frames = np.empty((len(chosen), *self[0][*rest].shape), self.dtype)
        for place, number in enumerate(chosen):
            frames[place] = self._frame(number)[*rest]
        return frames

    @cached_property
    def _first(self) -> tuple[tuple[int, ...], np.dtype]:
        frame = self._frame(0)
        return frame.shape, frame.dtype

    @property
    def shape(self) -> tuple[int, ...]:
        """As if all were like the first. Another camera's may be of another size."""
        return self._count, *self._first[0]

    @property
    def dtype(self) -> np.dtype:
        return self._first[1]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> IntArray:
        return np.asarray(self[:], dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        arrays = (np.asarray(each) if isinstance(each, LazyFrames) else each for each in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(np.asarray(self), name)
