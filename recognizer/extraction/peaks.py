"""From crests to peaks: each one's height, full width at half maximum, and centre of gravity.

Crests are measured in batches, a row at a time, in loops that the compiler can vectorise.
"""

from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray, Real, record
from ...core.jit.kernels import inlined, kernel
from .crests import signal
from .levels import NoiseFloor

CENTRE, HEIGHT, WIDTH = range(3)
SKIRT = np.float32(3)  # the most pixels beyond half height that count towards a centre

_BATCH = 64
_USUAL = 4  # rows each way that hold most stripes
_f = np.float32  # a plain number would widen the arithmetic
_ZERO, _HALF, _OPEN, _NAN = np.array([0, 0.5, np.inf, np.nan], np.float32)
# What is known of a batch. Distances count from the crest's row.
_WORK = record(
    [
        ("pixels", "i4", (2 * _USUAL + 1, _BATCH)),
        ("top", "f4", _BATCH),  # the three-row sum at the crest
        ("above", "f4", _BATCH),  # how far off that sum halves: `_OPEN` until known, NaN if never
        ("below", "f4", _BATCH),
        *((name, "f4", _BATCH) for name in ("low", "high")),  # the limits of the centre's window
        *((name, "f4", _BATCH) for name in ("mass", "moment", "shift")),
    ]
)


class Peaks(NamedTuple):
    """A frame's peaks."""

    table: FloatArray
    """(layers, 3, columns): the `CENTRE`, `HEIGHT` and `WIDTH` of each column's, from the top."""
    counts: IntArray
    """(columns,): how many layers each column fills."""


@inlined
def room_for_peaks(height: int, width: int) -> Peaks:
    """Enough for a crest in every other row. Memory that is never touched costs nothing."""
    return Peaks(np.empty((height // 2 + 1, 3, width), np.float32), np.zeros(width, np.int32))


@kernel
def widths_at(
    image: IntArray, column: IntArray, centre: FloatArray, height: FloatArray
) -> FloatArray:
    """How many rows about each centre belong to its peak, which is of this `height`."""
    widths = np.ones(len(column))
    for i in range(len(column)):
        x, middle = column[i], min(round(centre[i]), len(image) - 1)
        for way in (-1, 1):
            y = middle + way
            while 0 <= y < len(image) and image[y, x] > image[middle, x] - 0.6 * height[i]:
                widths[i], y = widths[i] + 1, y + way
    return widths


@kernel
def peaks_at(image: IntArray, rows: IntArray) -> Peaks:
    """The peak in each column of an image on black, given its crest's row."""
    peaks, crests = room_for_peaks(1, len(rows)), np.empty((len(rows), 2), np.int32)
    for x in range(len(rows)):
        crests[x, 0], crests[x, 1] = rows[x], x
    measure(image, None, crests, NoiseFloor(0.0, 1.0, 0.0), len(image), peaks)
    return peaks


@inlined
def measure(
    frame: IntArray,
    off: IntArray | None,
    crests: IntArray,
    floor: NoiseFloor,
    widest: int,
    peaks: Peaks,
) -> None:
    """Add to `peaks` those `crests` that are tall enough, and reach no more than `widest` rows."""
    (table, counts), middle, u = peaks, max(widest, _USUAL), np.uintp
    # Row `middle` + d holds the light d rows below each crest, once `_fetch` has brought it.
    light, scratch = np.empty((2 * middle + 1, _BATCH), np.float32), np.empty(1, _WORK)
    for first in range(0, len(crests), _BATCH):
        some, work = crests[first : first + _BATCH], scratch[0]
        _fetch_usual(frame, off, some, floor.level, light[middle - _USUAL :], work)
        _start(off, some, floor, light[middle - 1 :], work)
        step, unknown = 1, True
        while step < _USUAL or (unknown and step < widest):
            if step >= _USUAL:
                _fetch(frame, off, some, step + 1, floor.level, light)
            unknown = _descend(light[middle - step - 1 :], light[middle + step - 2 :], step, work)
            step += 1
        rows = _window(widest, work)
        for distance in range(step + 1, rows + 1):
            _fetch(frame, off, some, distance, floor.level, light)
        _gravity(light[middle - rows :], rows, work)
        for k in range(len(some)):
            x = u(some[k, 1])
            if work.high[k] > -_OPEN and counts[x] < len(table):
                layer, counts[x] = u(counts[x]), counts[x] + 1
                table[layer, CENTRE, x] = _f(some[k, 0]) + work.shift[k]
                table[layer, HEIGHT, x] = work.top[k] * _f(1 / 3)
                table[layer, WIDTH, x] = work.above[k] + work.below[k]


@inlined
def _fetch_usual(
    frame: IntArray,
    off: IntArray | None,
    crests: IntArray,
    level: float,
    light: FloatArray,
    work: Any,
) -> None:
    """Fill the rows of `light` that lie within `_USUAL` of the crests."""
    pixels, u = work.pixels, np.uintp
    for k in range(len(crests)):
        y, x = np.intp(crests[k, 0]) - _USUAL, np.intp(crests[k, 1])
        if 0 <= y < len(frame) - 2 * _USUAL:
            for row in range(2 * _USUAL + 1):
                pixels[row, k] = frame[u(y + row), u(x)]
                if off is not None:
                    pixels[row, k] -= off[u(y + row), u(x)]
        else:
            for row in range(2 * _USUAL + 1):
                pixels[row, k] = signal(frame, off, y + row, x)
    for row in range(2 * _USUAL + 1):
        for k in range(_BATCH):
            light[row, k] = _f(pixels[row, k]) - _f(level)


@inlined
def _fetch(
    frame: IntArray,
    off: IntArray | None,
    crests: IntArray,
    distance: int,
    level: float,
    light: FloatArray,
) -> None:
    """Fill the two rows of `light` that lie `distance` from its middle."""
    for offset in (-distance, distance):
        row = light[len(light) // 2 + offset]
        for k in range(len(crests)):
            row[k] = _f(signal(frame, off, crests[k, 0] + offset, crests[k, 1])) - _f(level)


@inlined
def _start(
    off: IntArray | None, crests: IntArray, floor: NoiseFloor, light: FloatArray, work: Any
) -> None:
    """Open the reaches of the crests whose three rows of `light` pass the threshold."""
    threshold = _f(floor.threshold)
    for k in range(_BATCH):
        work.mass[k] = threshold
    if off is not None:  # shot noise grows with the room light beneath
        for k in range(len(crests)):
            work.mass[k] = off[np.uintp(crests[k, 0]), np.uintp(crests[k, 1])]
        for k in range(_BATCH):
            room = np.float64(work.mass[k]) / max(floor.off_level, 1.0)
            work.mass[k] = np.float64(threshold) * np.sqrt(room if room > 1 else 1.0)
    for k in range(_BATCH):
        work.top[k] = top = light[0, k] + light[1, k] + light[2, k]
        tall = (top > _f(3) * work.mass[k]) & (k < len(crests))
        work.above[k] = work.below[k] = _OPEN if tall else _NAN


@inlined
def _descend(up: FloatArray, down: FloatArray, step: int, work: Any) -> bool:
    """Go a row further each way, over four rows of light. Returns whether any reach stays open."""
    unknown, tie = np.int32(0), _f(0.25)  # of two equal crests, the lower one is kept
    for k in range(_BATCH):
        rows = up[3, k], up[2, k], up[1, k], up[0, k]
        work.above[k] = _closed(work.above[k], rows, step, work.top[k], tie)
    for k in range(_BATCH):
        rows = down[0, k], down[1, k], down[2, k], down[3, k]
        work.below[k] = below = _closed(work.below[k], rows, step, work.top[k], -tie)
        unknown = np.int32(unknown | np.int32(work.above[k] + below == _OPEN))
    return bool(unknown)


@inlined
def _closed(reach: Real, rows: tuple[Real, ...], step: int, top: Real, tie: Real) -> Real:
    """An open reach ends where the three-row sum falls to half its top.

    It becomes NaN if the sum climbs past the top: that higher crest speaks for the stripe.
    """
    behind, b, c, ahead = rows
    before, now, goal = b + c + behind, b + c + ahead, _HALF * top
    crossing, other = _f(step) - (goal - now) / (before - now), _NAN if now > top + tie else reach
    found = crossing if now <= goal else other
    return found if reach == _OPEN else reach


@inlined
def _window(widest: int, work: Any) -> int:
    """Set the limits, or NaN if over `widest` rows away. Returns how many rows hold them all."""
    rows = np.int32(0)
    for k in range(_BATCH):
        # These limits are symmetric about the stripe, so the pixel grid adds no bias.
        skirt = _f(0.4) * (work.above[k] + work.below[k])
        skirt = SKIRT if skirt > SKIRT else skirt
        low, high = -work.above[k] - skirt, work.below[k] + skirt
        reach = -low if -low > high else high
        fits = reach <= _f(widest + 0.5)
        work.low[k], work.high[k] = (low if fits else _NAN), (high if fits else _NAN)
        rows = max(rows, np.int32(np.ceil((reach if fits else _ZERO) - _HALF)))
    return int(np.intp(rows))


@inlined
def _gravity(light: FloatArray, rows: int, work: Any) -> None:
    """Find the centre of the `light` between the limits. It starts `rows` above the crests."""
    for k in range(_BATCH):
        work.mass[k] = work.moment[k] = 0
    for step in range(2 * rows + 1):
        row = _f(step - rows)
        for k in range(_BATCH):
            low, high, start, end = work.low[k], work.high[k], row - _HALF, row + _HALF
            # The end pixels count in part.
            share = (end if end < high else high) - (start if start > low else low)
            counted = (share if share > _ZERO else _ZERO) * light[step, k]
            work.mass[k] += counted
            work.moment[k] += counted * row
    for k in range(_BATCH):
        low, high, shift = work.low[k], work.high[k], work.moment[k] / work.mass[k]
        inside = (work.mass[k] > _ZERO) & (low < shift) & (shift < high)
        work.shift[k] = shift if inside else _HALF * (low + high)
