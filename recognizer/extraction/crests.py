"""Crests: the pixels at which a column's three-row sum has a maximum."""

import numpy as np

from ...core.arrays import IntArray, inlined, kernel
from ...core.errors import InputError

Index = int | np.integer  # kernels index with unsigned numbers, which need no wrap-around test


def find_crests(
    frames: IntArray, off: IntArray | None, spans: IntArray | None, limits: IntArray
) -> IntArray:
    """The frame, row and column (3, N) of every crest over its frame's limit, row by row.

    `spans` are (frame, row, first column, end column), in order; without them, all is searched.
    """
    count, height, width = frames.shape
    spans = _everywhere(count, height, width) if spans is None else spans
    crests = np.empty((3, (count + 4) * width * 5 // 4), np.int32)
    while (total := _search(frames, off, spans, limits, crests)) + width >= crests.shape[1]:
        crests = np.empty((3, total + width + 1), np.int32)
    return np.ascontiguousarray(crests[:, :total])


def _everywhere(count: int, height: int, width: int) -> IntArray:
    spans = np.zeros((count, height, 4), np.int32)
    spans[..., 0], spans[..., 1], spans[..., 3] = (
        np.arange(count)[:, None],
        np.arange(height),
        width,
    )
    return spans.reshape(-1, 4)


@inlined
def signal(frames: IntArray, off: IntArray | None, f: Index, y: Index, x: Index) -> np.int32:
    """A pixel less the laser-off frame's."""
    if off is None:
        return np.int32(frames[f, y, x])
    return np.int32(np.int32(frames[f, y, x]) - np.int32(off[y, x]))


@kernel
def _search(
    frames: IntArray, off: IntArray | None, spans: IntArray, limits: IntArray, crests: IntArray
) -> Index:
    """Fill `crests` while a whole row would still fit, and return how many there are."""
    height, width = frames.shape[1:]
    words = np.zeros(width // 8 + 2, np.uint64)
    flags, u = words.view(np.uint8), np.uintp
    count = 0
    for i in range(len(spans)):
        within = (0 <= spans[i, 0] < len(frames)) & (0 <= spans[i, 1] < height)
        if not (within & (0 <= spans[i, 2] <= spans[i, 3] <= width)):
            raise InputError("spans must lie within the frames")
        f, y, first, size = (
            u(spans[i, 0]),
            spans[i, 1],
            u(spans[i, 2]),
            u(spans[i, 3] - spans[i, 2]),
        )
        limit, row, most = limits[f], u(y), np.int32(0)
        for k in range(size):
            most = max(most, signal(frames, off, f, row, first + k))
        if most <= limit:
            continue
        a, b = u(max(y - 2, 0)), u(max(y - 1, 0))
        d, e = u(min(y + 1, height - 1)), u(min(y + 2, height - 1))
        words[size >> u(3)] = 0
        for k in range(size):
            x = first + k
            rises = signal(frames, off, f, d, x) >= signal(frames, off, f, a, x)
            falls = signal(frames, off, f, b, x) > signal(frames, off, f, e, x)
            flags[k] = rises & falls & (signal(frames, off, f, row, x) > limit)
        place = u(count if count + width < crests.shape[1] else 0)
        start = place
        for word in range((size + u(7)) >> u(3)):
            if words[word]:
                for k in range(u(8) * word, u(8) * word + u(8)):
                    crests[2, place] = first + k
                    place += u(flags[k])
        for k in range(start, place):
            crests[0, k], crests[1, k] = f, y
        count += np.int64(place - start)
    return count
