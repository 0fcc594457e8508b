"""Laser shadows, resolved exactly within each sheet.

Seen from the laser, a segment is a straight line in slope (x/z) and nearness (1/z), so shadowing
is a problem in two dimensions. A sweep in order of slope meets each segment's few rivals.
"""

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray, inlined, kernel
from .vectors import narrowed, row

_TIE = 1e-7  # of the nearness
_CRACK = 1e-10  # of slope: rounding leaves such gaps between neighbours

# A lit part of a segment, as shares of the way from its start to its end.
STRETCH = np.dtype([("segment", "i8"), ("first", "f8"), ("last", "f8")])


def lit_stretches(segments: np.ndarray, wanted: BoolArray, reach: FloatArray) -> np.ndarray:
    """The parts of the `wanted` segments that no other segment of their sheet shades."""
    stretches = np.empty(len(segments) + 64, STRETCH)
    while (count := _unshaded(segments, wanted, reach, stretches)) > len(stretches):
        stretches = np.empty(count, STRETCH)
    return stretches[:count]


@kernel
def _unshaded(segments: np.ndarray, wanted: BoolArray, reach: FloatArray, out: np.ndarray) -> int:
    """Fill `out` as far as it fits, and return how many stretches there are."""
    lines, shadows = np.empty((len(segments), 6)), np.empty((len(segments) + 1, 2))
    for i in range(len(segments)):
        start, end = row(segments[i].ends, 0), row(segments[i].ends, 1)
        near, far = 1 / start[2], 1 / end[2]
        first, last = start[0] * near, end[0] * far
        lines[i, 0], lines[i, 1], lines[i, 2] = first, last, near
        lines[i, 3] = (far - near) / (last - first)
        lines[i, 4], lines[i, 5] = (near if near < far else far), (near if near > far else far)
    order, active = np.empty(len(segments), np.uintp), np.empty(len(segments), np.uintp)
    count = stop = 0
    for sheet in range(len(reach)):
        begin = stop
        while stop < len(segments) and segments[stop].sheet == sheet:
            stop += 1
        total, held = _sort(lines, begin, stop, reach[sheet], order), 0
        for place in range(total):
            own = order[place]
            first, last = lines[own, 0], lines[own, 1]
            kept = 0
            for k in range(held):
                active[kept] = active[k]
                kept += lines[active[k], 1] > first
            active[kept], held = own, kept + 1
            if not wanted[own] or last - first <= _CRACK:
                continue
            found, later = 0, place + 1
            for k in range(kept):
                found = _add(shadows, found, *_shadow(lines, own, active[k]))
            while later < total and lines[order[later], 0] < last:
                found = _add(shadows, found, *_shadow(lines, own, order[later]))
                later += 1
            if not found and count < len(out):
                out[count].segment, out[count].first, out[count].last = own, 0, 1
                count += 1
                continue
            shadows[found, 0], shadows[found, 1] = last, last
            clear = first
            for k in range(found + 1):
                if shadows[k, 0] - clear > _CRACK:
                    if count < len(out):
                        out[count].segment = own
                        out[count].first = _share(lines, own, clear)
                        out[count].last = _share(lines, own, shadows[k, 0])
                    count += 1
                clear = max(clear, shadows[k, 1])
    return count


@inlined
def _sort(lines: FloatArray, begin: int, stop: int, reach: float, order: IntArray) -> int:
    """Put a sheet's segments in `order` of first slope: roughly by bins, and then exactly."""
    total = stop - begin
    bins = 8 * total
    starts, scale = np.zeros(bins + 2, np.uint32), bins / 2 / reach
    for i in range(begin, stop):
        starts[np.uintp(min(max(int((lines[i, 0] + reach) * scale), 0), bins) + 1)] += 1
    running = 0
    for b in range(len(starts)):
        running += starts[b]
        starts[b] = running
    for i in range(begin, stop):
        b = np.uintp(min(max(int((lines[i, 0] + reach) * scale), 0), bins))
        order[starts[b]] = i
        starts[b] += 1
    for place in range(1, total):
        moving, k = order[place], place
        while k and lines[order[k - 1], 0] > lines[moving, 0]:
            order[k] = order[k - 1]
            k -= 1
        order[k] = moving
    return total


@inlined
def _shadow(lines: FloatArray, own: int, rival: int) -> tuple[float, float]:
    """The slopes between which `rival` is nearer to the laser than `own`."""
    low, high = max(lines[own, 0], lines[rival, 0]), min(lines[own, 1], lines[rival, 1])
    if (high <= low) | (lines[rival, 5] < lines[own, 4] * (1 - 2 * _TIE)):
        return 1.0, 0.0
    # Of two triangles in the same place, as in a double-sided mesh, only the first is lit.
    margin = lines[own, 2] * (-_TIE if rival < own else _TIE)
    lead = _nearness(lines, rival, low) - _nearness(lines, own, low) - margin
    gain = (lines[rival, 3] - lines[own, 3]) * (high - low)
    first, last = narrowed((0.0, 1.0), lead, lead + gain)
    return low + first * (high - low), low + last * (high - low)


@inlined
def _nearness(lines: FloatArray, i: int, slope: float) -> float:
    return lines[i, 2] + lines[i, 3] * (slope - lines[i, 0])


@inlined
def _share(lines: FloatArray, i: int, slope: float) -> float:
    """How far along a segment, in space, a slope lies."""
    share = (slope - lines[i, 0]) / (lines[i, 1] - lines[i, 0])
    return share * _nearness(lines, i, lines[i, 1]) / _nearness(lines, i, slope)


@inlined
def _add(shadows: FloatArray, count: int, low: float, high: float) -> int:
    """Keep shadows in order of their starts. They come nearly so."""
    if high <= low:
        return count
    k = count
    while k and shadows[k - 1, 0] > low:
        shadows[k, 0], shadows[k, 1] = shadows[k - 1, 0], shadows[k - 1, 1]
        k -= 1
    shadows[k, 0], shadows[k, 1] = low, high
    return count + 1
