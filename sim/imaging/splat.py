"""Spots into pixels. Each Gaussian is integrated over every pixel that it reaches.

Spots in consecutive columns are drawn together, `LANES` at a time.
"""

import numpy as np

from ...core.arrays import FloatArray, IntArray, Real
from ...core.kernels import inlined, kernel
from ...core.lanes import LANES, NUMBERS, full, larger, load, smaller, store, where
from .speckle import SIZE, STRIDE
from .tiles import tile_shift, tiles

RUN = 128  # the most spots that share their rows
_SLACK = 4  # rows by which a run may be taller than its first spot
_BESIDE = 2  # columns marked on each side of a spot, for those who look at neighbours
_MOST_ASIDE = 128  # columns that a spot reaches each way
_V, _SHARP, _ELECTRONS, _OFFSET, _WIDE = range(5)  # the rows of a run's table

# Abramowitz and Stegun 26.2.19, which is within 1.5e-7 of the normal distribution's tail.
_D1, _D2, _D3 = 0.0498673470, 0.0211410061, 0.0032776263
_D4, _D5, _D6 = 0.0000380036, 0.0000488906, 0.0000053830
_ZERO, _HALF, _ONE = np.array([0, 0.5, 1], np.float32)


@inlined
def _below(z: FloatArray) -> FloatArray:
    """The share of a normal distribution below `z` standard deviations, in each lane."""
    x = smaller(larger(z, -z), 8.0)
    square = x * x
    p = 1.0 + _D1 * x + square * ((_D2 + _D3 * x) + square * ((_D4 + _D5 * x) + square * _D6))
    p = p * p
    p = p * p
    p = p * p
    tail = 0.5 / (p * p)
    return where(z < 0.0, tail, 1.0 - tail)


@kernel
def splat(
    spots: np.ndarray,
    speckle: FloatArray,
    bright: Real,
    window: tuple[int, int],
    light: FloatArray,
    lit: IntArray,
) -> None:
    """Add spots to the columns `window` of `light`, and mark their tiles in `lit`.

    Tails reach further where a spot's electrons over its height exceed `bright`.
    """
    (height, width), first = light.shape, 0
    work, amounts = np.zeros((5, RUN), np.float32), np.empty((height + 1, LANES), np.float32)
    while first < len(spots):
        size, column, top, bottom, aside = _gather(spots, first, bright, work)
        grain = spots[first].speckle
        first += size
        top, bottom = max(top, 0), min(bottom, height - 1)
        left, right = max(column - aside, window[0]), min(column + size + aside, window[1]) - 1
        if left > right or top > bottom:
            continue
        marks = tiles(max(left - _BESIDE, 0), min(right + _BESIDE, width - 1), tile_shift(width))
        for y in range(top, bottom + 1):
            lit[y] |= marks
        for k in range(0, size, LANES):
            v, sharp = load(work, (_V, k)), load(work, (_SHARP, k))
            before, electrons = _below((top - 0.5 - v) * sharp), load(work, (_ELECTRONS, k))
            for row in range(bottom + 1 - top):
                after = _below((top + row + 0.5 - v) * sharp)
                store(amounts, (row, 0), electrons * (after - before))
                before = after
            offset, wide = load(work, (_OFFSET, k)), load(work, (_WIDE, k)) + 1e-9
            rest = full(_ONE)  # the outermost columns take the tails
            for tap in range(-aside, aside + 1):
                beyond = _below((offset - (tap + 0.5)) / wide) if tap < aside else full(_ZERO)
                x, share = column + k + tap, rest - beyond
                lanes = max(window[0] - x, 0), min(window[1] - x, size - k, LANES)
                if lanes[0] < lanes[1]:
                    _add(amounts, share, lanes, speckle, grain, light, (top, bottom), x)
                rest = beyond


@inlined
def _add(
    amounts: FloatArray,
    share: FloatArray,
    lanes: tuple[int, int],
    speckle: FloatArray,
    grain: int,
    light: FloatArray,
    rows: tuple[int, int],
    x: int,
) -> None:
    """Add a `share` of each row's amounts to the columns from `x` on, within some `lanes`."""
    numbers, (top, bottom), u = load(NUMBERS, (0,)), rows, np.uintp
    inside = (numbers >= lanes[0]) & (numbers < lanes[1])
    for y in range(top, bottom + 1):
        amount = load(amounts, (y - top, 0)) * share
        if len(speckle) > 1:
            amount = amount * load(speckle, ((grain + y * STRIDE + x) & (SIZE - 1),))
        if 0 <= x <= light.shape[1] - LANES:
            store(light, (y, x), load(light, (y, x)) + where(inside, amount, 0.0))
        else:  # the frame's edge cuts the lanes, so they go by way of a spare row
            store(amounts, (len(amounts) - 1, 0), amount)
            for k in range(*lanes):
                light[u(y), u(x + k)] += amounts[len(amounts) - 1, u(k)]


@inlined
def _gather(spots: np.ndarray, first: int, bright: Real, work: FloatArray) -> tuple[int, ...]:
    """Copy a run of spots into `work`.

    Returns how many there are, the first one's column, their first and last row, and how many
    columns they reach each way.
    """
    column, grain = int(np.floor(spots[first].u + _HALF)), spots[first].speckle
    top, bottom, aside, limit = np.float32(np.inf), np.float32(-np.inf), _ZERO, np.float32(np.inf)
    size = 0
    while size < min(RUN, len(spots) - first):
        spot, k = spots[np.uintp(first + size)], np.uintp(size)
        reach = np.float32(3.5) if spot.electrons < bright * spot.tall else np.float32(5)
        upper, lower = min(top, spot.v - reach * spot.tall), max(bottom, spot.v + reach * spot.tall)
        offset = spot.u - np.float32(column + size)
        if size and (abs(offset) > _HALF or spot.speckle != grain or lower - upper > limit):
            break
        top, bottom, aside = upper, lower, max(aside, (reach - _HALF) * spot.wide)
        limit = limit if size else bottom - top + np.float32(_SLACK)
        work[_V, k], work[_SHARP, k], work[_ELECTRONS, k] = spot.v, _ONE / spot.tall, spot.electrons
        work[_OFFSET, k], work[_WIDE, k] = offset, spot.wide
        size += 1
    rows = int(np.floor(top + _HALF)), int(np.floor(bottom + _HALF))
    return size, column, rows[0], rows[1], min(int(aside + _HALF), _MOST_ASIDE)
