"""Crests: the pixels at which a column's three-row sum has a maximum."""

import numpy as np

from ...core.arrays import IntArray, Whole
from ...core.kernels import inlined
from ...core.lanes import LANES, bits, cast, load, prefetch

FRAME, ROW, FIRST, END = range(4)  # of a span
_AHEAD = 8  # spans that are fetched from memory before their turn
_CACHE_LINE = 64


@inlined
def signal(frame: IntArray, off: IntArray | None, y: Whole, x: Whole) -> IntArray:
    """Lanes of pixels less the laser-off frame's. The frame's edge rows repeat."""
    place = min(max(y, 0), len(frame) - 1), x
    if off is None:
        return cast(load(frame, place), np.int32)
    return cast(load(frame, place), np.int32) - cast(load(off, place), np.int32)


@inlined
def lit_rows(frames: IntArray, off: IntArray | None, f: int, limit: int) -> IntArray:
    """The rows of frame `f` in which any pixel is over `limit`, as spans."""
    (height, width), pixel, count = frames.shape[1:], frames.dtype.type, 0
    spans = np.empty((height, 4), np.int32)
    for y in range(height):
        most = pixel(0)  # as narrow as the pixels, so that a vector holds the most
        for x in range(width):
            dark = pixel(0) if off is None else off[y, x]
            most = max(most, pixel(max(frames[f, y, x], dark) - dark))
        spans[count, FRAME], spans[count, ROW], spans[count, FIRST] = f, y, 0
        spans[count, END] = width
        count += most > limit
    return spans[:count]


@inlined
def find_crests(
    frames: IntArray, off: IntArray | None, f: int, spans: IntArray, limit: int
) -> IntArray:
    """The crests over `limit`, in as many of the first `spans` as lie in frame `f`.

    Each result (N, 3) is a row, a first column, and a bit for each lane from there that has one.
    """
    frame, last, own, most = frames[f], frames.shape[2] - LANES, 0, 0
    while own < len(spans) and spans[own, FRAME] == f:
        own, most = own + 1, most + (spans[own, END] - spans[own, FIRST]) // LANES + 1
    crests, count = np.empty((most, 3), np.int32), np.uintp(0)
    for i in range(own):
        soon = min(i + _AHEAD, len(spans) - 1)
        for x in range(spans[soon, FIRST], spans[soon, END] + _CACHE_LINE // 2, _CACHE_LINE):
            prefetch(frames, (spans[soon, FRAME], spans[soon, ROW], x))
        y, end = np.intp(spans[i, ROW]), np.intp(spans[i, END])
        for start in range(spans[i, FIRST], end, LANES):
            x = min(start, last)
            middle = signal(frame, off, y, x)
            if bits(middle > limit):
                over, under = signal(frame, off, y - 1, x), signal(frame, off, y + 1, x)
                rises = under >= signal(frame, off, y - 2, x)
                falls = over > signal(frame, off, y + 2, x)
                tall = over + middle + under >= 3 * limit  # roughly; `measure` decides
                found = bits(rises & falls & tall & (middle > limit))
                if found:
                    within = (1 << min(end - x, LANES)) - (1 << start - x)
                    crests[count, 0], crests[count, 1], crests[count, 2] = y, x, found & within
                    count += np.uintp(1)
    return crests[:count]
