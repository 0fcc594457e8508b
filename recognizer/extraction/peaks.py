"""From crests to peaks: each one's height, width and sub-pixel centre."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray, inlined, kernel
from .crests import Index

CENTRE, HEIGHT, WIDTH = range(3)
SKIRT = np.float32(3)  # the most pixels beyond half height that count towards a centre

_FIRST_LOOK = 5  # rows each way, which hold most stripes
_BLOCK = 256  # crests measured side by side, in a table with these rows:
_LEVEL, _NEEDED, _TOP, _ABOVE, _BELOW, _LOW, _HIGH, _MASS, _MOMENT = range(9)
_RUN = 16
_PITCH = _BLOCK + 16  # keeps the rows apart in the cache
_OPEN = np.float32(np.inf)  # the width of a stripe that reaches beyond the rows looked at
_NAN, _ZERO, _HALF = np.array([np.nan, 0, 0.5], np.float32)


class Floors(NamedTuple):
    """For each frame, in grey levels."""

    level: FloatArray
    threshold: FloatArray  # the least height of a peak
    off_level: FloatArray  # the laser-off level at which that threshold holds


@kernel
def measure_peaks(
    frames: IntArray, off: IntArray | None, crests: IntArray, floors: Floors, widest: int
) -> FloatArray:
    """`CENTRE`, `HEIGHT` and `WIDTH` (3, N). A crest that is no stripe has no finite width."""
    rows, some = _FIRST_LOOK, crests
    peaks, places = np.empty((3, 0), np.float32), np.empty(crests.shape[1], np.uint32)
    while True:
        found, first, count = _measure(frames, off, some, floors, rows), rows == _FIRST_LOOK, 0
        peaks = found if first else peaks
        for k in range(0 if first else found.shape[1]):
            for field in range(3):
                peaks[field, places[k]] = found[field, k]
        for k in range(found.shape[1]):
            if found[WIDTH, k] == _OPEN:
                places[count], count = (k if first else places[k]), count + 1
        if not count or rows >= widest:
            return peaks
        rows, some = min(3 * rows, widest), np.empty((3, count), crests.dtype)
        for k in range(count):
            for field in range(3):
                some[field, k] = crests[field, places[k]]


@inlined
def _measure(
    frames: IntArray, off: IntArray | None, crests: IntArray, floors: Floors, rows: int
) -> FloatArray:
    """Measure every crest within `rows` rows each way."""
    total, edge = crests.shape[1], np.float32(rows + 0.5)
    peaks = np.empty((3, total), np.float32)
    raw = np.empty((2 * rows + 1, _PITCH), np.int32)
    window, work = np.empty(raw.shape, np.float32), np.empty((9, _PITCH), np.float32)
    for first in range(0, total, _BLOCK):
        start, size = np.uintp(first), np.uintp(min(_BLOCK, total - first))
        _copy_columns(frames, off, crests, start, size, floors, raw, work)
        for r in range(len(window)):
            for k in range(size):
                window[r, k] = np.float32(raw[r, k]) - work[_LEVEL, k]
        for k in range(size):
            top = work[_TOP, k] = window[rows - 1, k] + window[rows, k] + window[rows + 1, k]
            reach = _OPEN if top > np.float32(3) * work[_NEEDED, k] else _NAN
            work[_ABOVE, k], work[_BELOW, k] = reach, reach
        for step in range(1, rows):
            _flank(window, size, step, -1, work[_TOP], work[_ABOVE])
            _flank(window, size, step, 1, work[_TOP], work[_BELOW])
        _gravity(window, size, work)
        for k in range(size):
            low, high, mass = work[_LOW, k], work[_HIGH, k], work[_MASS, k]
            shift, middle = work[_MOMENT, k] / mass, _HALF * (low + high)
            sound = (mass > _ZERO) & (low < shift) & (shift < high)
            peaks[CENTRE, start + k] = np.float32(crests[1, start + k]) + (
                shift if sound else middle
            )
        for k in range(size):
            width, beyond = work[_ABOVE, k] + work[_BELOW, k], -work[_LOW, k] > edge
            peaks[WIDTH, start + k] = _OPEN if beyond | (work[_HIGH, k] > edge) else width
            peaks[HEIGHT, start + k] = work[_TOP, k] * np.float32(1 / 3)
    return peaks


@inlined
def _copy_columns(
    frames: IntArray,
    off: IntArray | None,
    crests: IntArray,
    start: Index,
    size: Index,
    floors: Floors,
    raw: IntArray,
    work: FloatArray,
) -> None:
    """Lay the pixels above and below a block of crests side by side. The frame's edges repeat."""
    levels, thresholds, off_levels = floors
    (height, width), rows, u = frames.shape[1:], len(raw) // 2, np.uintp
    pixels, table = frames.reshape(-1), raw.reshape(-1)
    k = u(0)
    while k < size:
        i, count = start + k, u(0)
        f, y, x = u(crests[0, i]), crests[1, i], u(crests[2, i])
        column = f * u(height * width) + x
        # A level stripe's crests lie side by side, and are copied a row at a time.
        while k + count + u(_RUN) <= size and _continues(crests, i, count):
            count += u(_RUN)
        if not count and rows == _FIRST_LOOK and rows <= y < height - rows:
            place = u((y - _FIRST_LOOK) * width)
            for r in range(2 * _FIRST_LOOK + 1):  # a fixed count compiles tighter
                table[k + u(r * _PITCH)] = _less(pixels[column + place], off, place + x)
                place += u(width)
        else:
            for r in range(len(raw)):
                place = u(min(max(y - rows + r, 0), height - 1) * width)
                for j in range(max(count, u(1))):
                    raw[r, k + j] = _less(pixels[column + place + j], off, place + x + j)
        count, level, needed = max(count, u(1)), levels[f], thresholds[f]
        for j in range(count):
            work[_LEVEL, k + j], work[_NEEDED, k + j] = level, needed
            if off is not None:
                # Shot noise grows with the room light under the stripe.
                work[_NEEDED, k + j] *= np.sqrt(
                    max(off[u(y), x + j] / max(off_levels[f], 1.0), 1.0)
                )
        k += count


@inlined
def _continues(crests: IntArray, first: Index, done: Index) -> bool:
    """Whether `_RUN` more crests lie in the row of the `first`, in the columns that come next."""
    start, last, x = first + done, first + done + np.uintp(_RUN - 1), crests[2, first]
    if crests[1, last] != crests[1, first] or crests[0, last] != crests[0, first]:
        return False
    strays = 0
    for k in range(np.uintp(_RUN)):
        strays |= crests[1, start + k] ^ crests[1, first]
    return not strays and np.uintp(crests[2, last] - x) == last - first


@inlined
def _less(pixel: Index, off: IntArray | None, place: Index) -> np.int32:
    if off is None:
        return np.int32(pixel)
    return np.int32(np.int32(pixel) - np.int32(off.flat[place]))


@inlined
def _flank(
    window: FloatArray, size: Index, step: int, way: int, tops: FloatArray, reach: FloatArray
) -> None:
    """Close each open `reach` at which the three-row sum falls to half its top in this step.

    It becomes NaN if the sum climbs past the top: that higher crest speaks for the stripe.
    """
    tie = np.float32(-0.25 if way > 0 else 0.25)  # of two equal crests, the lower one is kept
    r = len(window) // 2 + way * step
    a, b, c, d = window[r - 2 * way], window[r - way], window[r], window[r + way]
    for k in range(size):
        shared, top, known = b[k] + c[k], tops[k], reach[k]
        before, now, goal = shared + a[k], shared + d[k], _HALF * top
        crossing = np.float32(step) - (goal - now) / (before - now)
        otherwise = _NAN if now > top + tie else _OPEN
        found = crossing if now <= goal else otherwise
        reach[k] = found if known == _OPEN else known


@inlined
def _gravity(window: FloatArray, size: Index, work: FloatArray) -> None:
    """The light between `_LOW` and `_HIGH`, and its moment. The two end pixels count in part.

    Those limits are symmetric about the stripe wherever it lies, so the pixel grid adds no bias.
    """
    for k in range(size):
        above, below = work[_ABOVE, k], work[_BELOW, k]
        skirt = np.float32(0.4) * (above + below)
        skirt = SKIRT if skirt > SKIRT else skirt
        work[_LOW, k], work[_HIGH, k] = -above - skirt, below + skirt
        work[_MASS, k], work[_MOMENT, k] = _ZERO, _ZERO
    for r in range(len(window)):
        y = np.float32(r - len(window) // 2)
        start, end = y - _HALF, y + _HALF
        for k in range(size):
            low, high, value = work[_LOW, k], work[_HIGH, k], window[r, k]
            share = (end if end < high else high) - (start if start > low else low)
            light = (share if share > _ZERO else _ZERO) * value
            work[_MASS, k] += light
            work[_MOMENT, k] += light * y
