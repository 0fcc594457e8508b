"""From crests to peaks: each one's height, width and sub-pixel centre.

The crests that share a row are measured together, in lanes of neighbouring columns.
"""

from typing import NamedTuple

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray, Whole
from ...core.kernels import inlined, kernel
from ...core.lanes import (
    LANES,
    NUMBERS,
    bits,
    cast,
    first_true,
    full,
    larger,
    load,
    smaller,
    sqrt,
    store,
    where,
)
from .crests import find_crests, lit_rows, signal
from .levels import Floor

CENTRE, HEIGHT, WIDTH = range(3)
SKIRT = 3.0  # the most pixels beyond half height that count towards a centre

_USUAL = np.intp(4)  # rows each way that hold most stripes. Loops over just these are unrolled.
_BITS = 1 << NUMBERS

Fields = tuple[FloatArray, FloatArray, FloatArray]
Flank = tuple[FloatArray, FloatArray, FloatArray, FloatArray]
"""How far the stripe reaches one way, infinite until that is known, and the last rows passed."""


class Peaks(NamedTuple):
    """A frame's peaks. Both arrays have `LANES` spare columns."""

    table: FloatArray
    """(layers, 3, columns): the `CENTRE`, `HEIGHT` and `WIDTH` of each column's, from the top."""
    counts: IntArray
    """(columns,): how many layers each column fills."""


@inlined
def room_for_peaks(height: int, width: int) -> Peaks:
    """Enough for a crest in every other row. Memory that is never touched costs nothing."""
    table = np.empty((height // 2 + 1, 3, width + LANES), np.float32)
    counts = np.empty(width + LANES, np.int32)
    for x in range(len(counts)):
        counts[x] = 0
    return Peaks(table, counts)


@kernel
def find_peaks(image: IntArray, floor: Floor, widest: int) -> Peaks:
    """All the peaks of an image that reach no more than `widest` rows each way."""
    frames, limit = image.reshape((1, *image.shape)), int(floor.level + floor.threshold)
    peaks = room_for_peaks(*image.shape)
    crests = find_crests(frames, None, 0, lit_rows(frames, None, 0, limit), limit)
    measure(image, None, crests, floor, widest, peaks)
    return peaks


@kernel
def peaks_at(image: IntArray, rows: IntArray) -> Peaks:
    """The peak in each column of an image on black, given its crest's row. `LANES` more follow."""
    peaks, crests = room_for_peaks(1, len(rows)), np.empty((len(rows), 3), np.int32)
    for x in range(len(rows)):
        crests[x, 0], crests[x, 1], crests[x, 2] = rows[x], x, 1
    measure(image, None, crests, Floor(0.0, 1.0, 0.0), len(image), peaks)
    return peaks


@inlined
def measure(
    frame: IntArray, off: IntArray | None, crests: IntArray, floor: Floor, widest: int, peaks: Peaks
) -> None:
    """Add to `peaks` those `crests` that are tall enough, and reach no more than `widest` rows."""
    table, counts = peaks
    for k in range(len(crests)):
        y, x = np.intp(crests[k, 0]), np.intp(crests[k, 1])
        lanes = (load(_BITS, (0,)) & crests[k, 2]) > 0
        above, below, top = _extent(frame, off, y, x, lanes, floor, widest)
        # These limits are symmetric about the stripe, so the pixel grid adds no bias.
        width = above + below
        skirt = smaller(SKIRT, 0.4 * width)
        low, high = -above - skirt, below + skirt
        reach, rows = larger(-low, high), _USUAL
        fits = reach <= widest + 0.5
        while bits(fits & (reach > rows + 0.5)):
            rows += 1
        if rows == _USUAL:
            shift = _gravity(frame, off, y, x, floor.level, (low, high), _USUAL)
        else:
            shift = _gravity(frame, off, y, x, floor.level, (low, high), rows)
        _add(table, counts, x, fits, (y + shift, top * (1 / 3), width))


@inlined
def _light(frame: IntArray, off: IntArray | None, y: Whole, x: Whole, level: float) -> FloatArray:
    return cast(signal(frame, off, y, x), np.float32) - level


@inlined
def _extent(
    frame: IntArray,
    off: IntArray | None,
    y: Whole,
    x: Whole,
    lanes: BoolArray,
    floor: Floor,
    widest: int,
) -> Fields:
    """How far above and below row `y` the three-row sum falls to half its top, and that top.

    The distances are not finite in a lane that holds no stripe.
    """
    level = floor.level
    over, under = _light(frame, off, y - 1, x, level), _light(frame, off, y + 1, x, level)
    at = _light(frame, off, y, x, level)
    top = over + at + under
    reach = where(lanes & _is_tall(top, off, y, x, floor), np.float32(np.inf), np.nan)
    up, down = (reach, under, at, over), (reach, over, at, under)
    tie = 0.25  # of two equal crests, the lower one is kept
    for step in range(1, _USUAL):
        up = _descend(up, _light(frame, off, y - step - 1, x, level), step, top, tie)
        down = _descend(down, _light(frame, off, y + step + 1, x, level), step, top, -tie)
    step = _USUAL
    while (step < widest) & (bits(up[0] + down[0] == np.inf) > 0):
        up = _descend(up, _light(frame, off, y - step - 1, x, level), step, top, tie)
        down = _descend(down, _light(frame, off, y + step + 1, x, level), step, top, -tie)
        step += 1
    return up[0], down[0], top


@inlined
def _is_tall(top: FloatArray, off: IntArray | None, y: Whole, x: Whole, floor: Floor) -> BoolArray:
    """Which three-row sums pass the threshold. Shot noise grows with the room light beneath."""
    threshold = np.float32(floor.threshold)
    if off is None:
        return top > np.float32(3) * threshold
    room = cast(load(off, (y, x)), np.float64) / max(floor.off_level, 1.0)
    return top > 3 * cast(threshold * sqrt(larger(room, 1)), np.float32)


@inlined
def _descend(flank: Flank, ahead: FloatArray, step: Whole, top: FloatArray, tie: float) -> Flank:
    """Pass the row `ahead`, and close each reach at which the three-row sum falls to half its top.

    A reach becomes NaN if the sum climbs past the top: that higher crest speaks for the stripe.
    """
    reach, a, b, c = flank
    before, now, goal = b + c + a, b + c + ahead, 0.5 * top
    crossing = step - (goal - now) / (before - now)
    found = where(now <= goal, crossing, where(now > top + tie, np.nan, reach))
    return where(reach == np.inf, found, reach), b, c, ahead


@inlined
def _gravity(
    frame: IntArray,
    off: IntArray | None,
    y: Whole,
    x: Whole,
    level: float,
    limits: tuple[FloatArray, FloatArray],
    rows: Whole,
) -> FloatArray:
    """The centre of the light between `limits`. All count from `y`, and lie within `rows`."""
    low, high = limits
    mass = moment = full(np.float32(0))
    row = mass - rows
    for step in range(-rows, rows + 1):
        share = smaller(row + 0.5, high) - larger(row - 0.5, low)  # the end pixels count in part
        light = larger(share, 0) * _light(frame, off, y + step, x, level)
        mass, moment, row = mass + light, moment + light * row, row + 1
    shift = moment / mass
    return where((mass > 0) & (low < shift) & (shift < high), shift, 0.5 * (low + high))


@inlined
def _add(table: FloatArray, counts: IntArray, x: Whole, lanes: BoolArray, peak: Fields) -> None:
    """Put each of these `lanes` into its column's next layer."""
    filled = load(counts, (x,))
    left = added = lanes & (filled < len(table))
    while bits(left):
        layer = counts[x + first_true(left)]
        these = left & (filled == layer)
        for field in range(3):
            place = layer, field, x
            store(table, place, where(these, peak[field], load(table, place)))
        left = left & ~these
    store(counts, (x,), where(added, filled + 1, filled))
