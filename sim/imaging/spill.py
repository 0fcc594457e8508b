"""Light and charge that end up in other pixels: glare, smear and blooming.

Each kernel changes the light within `spans`, (row, first column, end column), and marks in the
mask `lit` where it has gone.
"""

import numpy as np

from ...core.arrays import FloatArray, IntArray, Real
from ...core.kernels import inlined, kernel
from ...core.lanes import LANES, load, store
from ..vectors import extent
from .tiles import tile_shift, tiles


@kernel
def glare(
    light: FloatArray, spans: IntArray, share: Real, taps: FloatArray, least: Real, lit: IntArray
) -> None:
    """Spread `share` of the light by the filter `taps`, both across and down.

    It goes only to the rows in which it may reach `least`.
    """
    (height, width), reach, u = light.shape, len(taps) // 2, np.uintp
    starts, peaks = np.zeros(len(spans) + 1, np.intp), np.zeros(len(spans), np.float32)
    for i in range(len(spans)):
        y, first, last = spans[i, 0], spans[i, 1], spans[i, 2]
        peaks[i] = share * extent(light[y][first:last])[1]
        starts[i + 1] = starts[i] + (last - first + 2 * reach) * (peaks[i] * taps[reach] > least)
    halo = np.empty(starts[-1] + LANES, np.float32)
    padded = np.zeros(width + 4 * reach + LANES, np.float32)
    for i in range(len(spans)):
        if starts[i] < starts[i + 1]:
            row = light[spans[i, 0]][spans[i, 1] : spans[i, 2]]
            _across(row, share, taps, padded, halo[starts[i] :])
    for i in range(len(spans)):
        y, first, last = spans[i, 0], spans[i, 1] - reach, spans[i, 2] + reach
        left, right = max(first, 0), min(last, width)
        place, marks = u(starts[i] + left - first), tiles(left, right - 1, tile_shift(width))
        for near in range(max(y - reach, 0), min(y + reach + 1, height)):
            weight = taps[near - y + reach]
            if peaks[i] * weight > least:
                lit[near] |= marks
                for x in range(u(right - left)):
                    light[u(near), u(left) + x] += weight * halo[place + x]


@inlined
def _across(
    row: FloatArray, share: Real, taps: FloatArray, padded: FloatArray, halo: FloatArray
) -> None:
    """Move a `share` of a row's light into `halo`, filtered, and so longer by the taps' reach."""
    reach = len(taps) // 2
    for x in range(len(row)):
        padded[np.uintp(2 * reach + x)] = share * row[x]
        row[x] *= np.float32(1) - share
    padded[2 * reach + len(row) : 4 * reach + len(row)] = 0
    for x in range(0, len(row) + 2 * reach, LANES):
        total = taps[reach] * load(padded, (x + reach,))
        for tap in range(reach):
            pair = load(padded, (x + tap,)) + load(padded, (x + 2 * reach - tap,))
            total = total + taps[tap] * pair
        store(halo, (x,), total)


@kernel
def smear(
    light: FloatArray,
    spans: IntArray,
    share: Real,
    faint: Real,
    transposed: bool,
    lit: IntArray,
    down: FloatArray,
    along: FloatArray,
) -> None:
    """Fill `down` with what every pixel of each column gains; or `along`, for rows, if transposed.

    Streaks count as lit if they are over `faint`.
    """
    down[:], along[:] = 0, 0
    for i in range(len(spans)):
        y, first, last = np.uintp(spans[i, 0]), np.uintp(spans[i, 1]), np.uintp(spans[i, 2])
        if transposed:
            for x in range(first, last):
                along[y] += share * light[y, x]
        else:
            for x in range(first, last):
                down[x] += share * light[y, x]
    shift, streaks = tile_shift(len(down)), 0
    for x in range(len(down)):
        streaks |= tiles(x, x, shift) if down[x] > faint else 0
    for y in range(len(along)):
        lit[y] |= tiles(0, len(down) - 1, shift) if along[y] > faint else streaks


@kernel
def bloom(
    light: FloatArray,
    background: FloatArray,
    spans: IntArray,
    share: Real,
    full_well: Real,
    transposed: bool,
    lit: IntArray,
) -> None:
    """Spill `share` of the laser's excess over a full well both ways along the sensor's column."""
    height, width = light.shape
    shift, final, u = tile_shift(width), len(background) - 1, np.uintp
    for i in range(len(spans)):
        y, first, last = spans[i, 0], spans[i, 1], spans[i, 2]
        under, over = u(min(y, final)), False
        for x in range(u(first), u(last)):
            over |= light[u(y), x] + background[under, x] > full_well
        for x in range(first, last if over else first):
            excess = light[y, x] - max(full_well - background[under, x], np.float32(0))
            if excess <= 0:
                continue
            light[y, x] -= excess
            for way in (-1, 1):
                dy, dx = (0, way) if transposed else (way, 0)
                left, r, c = excess * share / 2, y + dy, x + dx
                while left > 0 and 0 <= r < height and 0 <= c < width:
                    room = full_well - light[r, c] - background[min(r, final), c]
                    taken = min(left, max(room, 0.0))
                    light[r, c] += taken
                    lit[r] |= tiles(c, c, shift)
                    left, r, c = left - taken, r + dy, c + dx
