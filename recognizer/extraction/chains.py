"""From peaks to stripes: keep the peaks that line up with their neighbours."""

import numpy as np

from ...core.arrays import FloatArray, IntArray, inlined, kernel
from ...core.stripes import STEPS_PER_PIXEL
from .crests import Index
from .peaks import CENTRE, HEIGHT, WIDTH

SHORTEST = 3  # columns; and a stripe is longer than it is wide, which a glint is not
EVIDENCE = 2.5  # a chain's heights add up to this many thresholds for each pixel of its width
_NONE, _STEPS = np.uint32(2**32 - 1), np.float32(STEPS_PER_PIXEL)


@kernel
def chain(
    crests: IntArray, peaks: FloatArray, thresholds: FloatArray, columns: int, stripes: int
) -> tuple[FloatArray, FloatArray]:
    """Centres and heights (frames × stripes, columns) of each column's strongest stripes."""
    centres = np.full((len(thresholds) * stripes, columns), np.nan, np.float32)
    heights = np.zeros(centres.shape, np.float32)
    bounds, most, u = np.zeros(len(thresholds) + 1, np.intp), 0, np.uintp
    for f in range(len(thresholds)):
        bounds[f + 1] = _first_after(crests[0], f)
        most = max(most, bounds[f + 1] - bounds[f])
    heads, above = np.empty(columns + 1, np.uint32), np.empty(most, np.uint32)
    chains, sums = np.empty(most, np.uint32), np.empty((most, 3), np.float32)
    for f in range(len(thresholds)):
        own = slice(bounds[f], bounds[f + 1])
        xs, centre = crests[2][own], peaks[CENTRE][own]
        height, width = peaks[HEIGHT][own], peaks[WIDTH][own]
        # Each column's peaks form a list from the bottom up.
        heads[:] = _NONE
        for i in range(len(xs)):
            chains[i] = _NONE
            if width[i] < np.inf:
                x = u(xs[i] + 1)
                above[i], heads[x] = heads[x], i
        _link(centre, height, width, heads, above, chains, sums)
        judged, sound = _NONE, False
        for i in range(len(xs)):
            if chains[i] != judged:
                judged = chains[i]
                sound = judged != _NONE and _is_stripe(sums, judged, thresholds[f])
            if sound:
                rounded = np.rint(max(centre[i], np.float32(0)) * _STEPS) * (np.float32(1) / _STEPS)
                if stripes > 1:
                    rows = f * stripes, (f + 1) * stripes
                    _keep(centres, heights, rows, u(xs[i]), rounded, height[i])
                elif height[i] > heights[f, u(xs[i])]:
                    centres[f, u(xs[i])], heights[f, u(xs[i])] = rounded, height[i]
    return centres, heights


@inlined
def _first_after(rising: IntArray, value: int) -> int:
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] <= value else (low, middle)
    return low


@inlined
def _is_stripe(sums: FloatArray, chain: Index, threshold: float) -> bool:
    length, light, breadth = sums[chain, 0], sums[chain, 1], sums[chain, 2]
    long = length >= SHORTEST and length * length >= breadth
    return long and light * length >= EVIDENCE * threshold * breadth


@inlined
def _link(
    centre: FloatArray,
    height: FloatArray,
    width: FloatArray,
    heads: IntArray,
    above: IntArray,
    chains: IntArray,
    sums: FloatArray,
) -> None:
    """Join each peak to the chain of one that it overlaps in the column before.

    `sums` gets each chain's count of peaks, and their heights and widths.
    """
    zero, one, two = np.float32(0), np.float32(1), np.float32(2)
    # The latest chain's sums stay in registers, since the next peak mostly continues it.
    latest, length, light, breadth = _NONE, zero, zero, zero
    for x in range(1, len(heads)):
        i, j = heads[x], heads[x - 1]
        while i != _NONE:
            while j != _NONE and two * (centre[j] - centre[i]) > width[i] + width[j]:
                j = above[j]
            if j == _NONE or two * (centre[i] - centre[j]) > width[i] + width[j]:
                latest, length, light, breadth = i, zero, zero, zero
            elif chains[j] != latest:
                latest = chains[j]
                length, light, breadth = sums[latest, 0], sums[latest, 1], sums[latest, 2]
            length, light, breadth = length + one, light + height[i], breadth + width[i]
            sums[latest, 0], sums[latest, 1], sums[latest, 2] = length, light, breadth
            chains[i], i = latest, above[i]


@inlined
def _keep(
    centres: FloatArray,
    heights: FloatArray,
    rows: tuple[int, int],
    x: Index,
    centre: float,
    height: float,
) -> None:
    """Put a peak below the others of its column, pushing out the weakest if there is no room."""
    first, last = np.uintp(rows[0]), np.uintp(rows[1] - 1)
    place = weakest = first
    while place <= last and heights[place, x]:
        weakest = place if heights[place, x] < heights[weakest, x] else weakest
        place += np.uintp(1)
    if place > last:
        if heights[weakest, x] >= height:
            return
        for place in range(weakest, last):
            after = place + np.uintp(1)
            centres[place, x], heights[place, x] = centres[after, x], heights[after, x]
        place = last
    centres[place, x], heights[place, x] = centre, height
