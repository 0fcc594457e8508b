"""Veiling glare round a stripe: a short separable filter, and a long tail from a pyramid."""

import math

import cv2
import numpy as np

from ....core.arrays import FloatArray, IntArray, Real
from ....core.jit.kernels import inlined, kernel
from ...vectors import extent
from ..tiles import tile_shift, tiles


def add_halo(light: FloatArray, share: float, reach: float, falloff: float) -> None:
    """Spread `share` of a whole frame's light by a power law, out to a deviation of `reach`.

    The law is a sum of Gaussians an octave apart, which are the levels of a Gaussian pyramid: down
    to level k and up again has a variance of 2 (4^k - 1) / 3.
    """
    octaves, levels = math.log(1 + 1.5 * reach**2, 4), [light]
    weights = [min(octaves - k, 1) * 2 ** (k * (2 - falloff)) for k in range(math.ceil(octaves))]
    weights = [1 - share, *(share * weight / sum(weights) for weight in weights)]
    for _ in weights[1:]:
        levels.append(np.asarray(cv2.pyrDown(levels[-1]), np.float32))
    wider = levels.pop() * np.float32(weights.pop())
    for level, weight in zip(levels[::-1], weights[::-1], strict=True):
        enlarged = cv2.pyrUp(wider, dstsize=level.shape[::-1])
        wider = cv2.scaleAdd(level, weight, enlarged, level)


@kernel
def glare(
    light: FloatArray, spans: IntArray, share: Real, taps: FloatArray, least: Real, lit: IntArray
) -> None:
    """Spread `share` of the light by the filter `taps`, both across and down.

    It takes light from `spans`, (row, first column, end column), only to the rows in which it may
    reach `least`, and marks those in `lit`.
    """
    (height, width), reach, u = light.shape, len(taps) // 2, np.uintp
    starts, peaks = np.zeros(len(spans) + 1, np.intp), np.zeros(len(spans), np.float32)
    for i in range(len(spans)):
        y, first, last = spans[i, 0], spans[i, 1], spans[i, 2]
        peaks[i] = share * extent(light[y][first:last])[1]
        starts[i + 1] = starts[i] + (last - first + 2 * reach) * (peaks[i] * taps[reach] > least)
    halo = np.empty(starts[-1], np.float32)
    padded = np.zeros(width + 4 * reach, np.float32)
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
    length, centre = len(row) + 2 * reach, padded[reach:]
    for x in range(length):
        halo[x] = taps[reach] * centre[x]
    for tap in range(reach):
        left, right, weight = padded[tap:], padded[2 * reach - tap :], taps[tap]
        for x in range(length):
            halo[x] += weight * (left[x] + right[x])
