"""Automatic exposure and white balance. Each has settled on the frame that it is applied to."""

import math
from statistics import NormalDist

import numpy as np

from ....core.arrays import FloatArray, IntArray
from ....core.jit.kernels import inlined, kernel
from ....scenes.schema.imaging import SensorSettings

_CELLS = 2048  # about how many 2 × 2 cells are metered
_MOST_CAST = 2.0  # the most that automatic white balance multiplies a gain by, or divides it


def exposure(
    light: FloatArray, background: FloatArray, sensor: SensorSettings, key: int
) -> tuple[float, float]:
    """What a frame's exposure time and gain are multiplied by. Gain rises only when time cannot.

    `light` and `background` are the charge at the nominal exposure, and `key` is 32 random bits.
    """
    factor, longest = 1.0, 1000 * sensor.period / sensor.exposure_ms
    if sensor.auto_exposure:
        most, white = longest * sensor.max_auto_gain, sensor.white_e
        factor = _meter(light, background, sensor.auto_exposure * white, white, most)
    time = min(factor, longest)
    hunting = sensor.exposure_jitter * NormalDist().inv_cdf((key + 0.5) / 2**32)
    return time * math.exp(hunting), factor / time


def balanced(raw: IntArray, sensor: SensorSettings) -> IntArray:
    """A mosaic of 16 bits after white balance. No gain is under 1, so what is burnt stays white."""
    if sensor.white_balance == (1, 1) and not sensor.auto_white_balance:
        return raw
    finer = 2 ** (16 - sensor.bits)
    black, white = float(sensor.black_level * finer), (2**sensor.bits - 1) * finer
    gains = [sensor.white_balance[0], 1.0, sensor.white_balance[1]]
    if sensor.auto_white_balance:  # the grey-world assumption
        means = [max(mean - black, finer / 4) for mean in _mean_colour(raw, white).tolist()]
        casts = (min(max(means[1] / mean, 1 / _MOST_CAST), _MOST_CAST) for mean in means)
        gains = [g * cast**sensor.auto_white_balance for g, cast in zip(gains, casts, strict=True)]
    return _amplified(raw, np.array(gains, np.float32) / np.float32(min(gains)), black, white)


@inlined
def _cells(height: int, width: int) -> IntArray:
    """The corners (N, 2) of the metered cells, on a skewed lattice, which misses no thin stripe."""
    rows, columns = height // 2, width // 2
    count = min(rows * columns, _CELLS)
    corners = np.empty((count, 2), np.uintp)
    for i in range(count):
        corners[i, 0] = 2 * (i * rows // count)
        corners[i, 1] = 2 * int((i * 0.6180339887498949) % 1 * columns)
    return corners


@kernel
def _meter(
    light: FloatArray, background: FloatArray, target: float, white: float, most: float
) -> float:
    """The factor, up to `most`, that brings the mean of the clipped charge to `target`."""
    corners, last = _cells(*light.shape), np.uintp(len(background) - 1)
    charges = np.empty(4 * len(corners), np.float32)
    for i in range(len(charges)):
        y, x = corners[i >> 2, 0] + np.uintp(i >> 1 & 1), corners[i >> 2, 1] + np.uintp(i & 1)
        charges[i] = light[y, x] + background[min(y, last), x]
    factor = 0.0
    for _ in range(8):  # Newton's method, which climbs a concave function from below
        burnt, rest = 0, 0.0
        for charge in charges:
            over = charge * factor >= white
            burnt, rest = burnt + over, rest + (0.0 if over else charge)
        if rest <= 0:
            return most
        before, factor = factor, (target * len(charges) - white * burnt) / rest
        if factor >= most or factor < 1.002 * before:
            break
    return float(min(factor, most))


@kernel
def _mean_colour(raw: IntArray, white: int) -> FloatArray:
    """Of the cells in which nothing is burnt."""
    corners, one = _cells(*raw.shape), np.uintp(1)
    red = green = blue = count = 0.0
    for i in range(len(corners)):
        y, x = corners[i, 0], corners[i, 1]
        r, g, b = raw[y, x], raw[y, x + one], raw[y + one, x + one]
        if max(r, g, b) < white:
            red, green, blue, count = red + r, green + g, blue + b, count + 1
    return np.array([red, green, blue]) / max(count, 1.0)


@kernel
def _amplified(raw: IntArray, gains: FloatArray, black: float, white: int) -> IntArray:
    height, width = raw.shape
    out, rows = np.empty_like(raw), np.empty((2, width), np.float32)
    for x in range(width):
        rows[0, x], rows[1, x] = gains[x & 1], gains[1 + (x & 1)]
    zero, pedestal, top = np.float32(0), np.float32(black), np.float32(white)
    for y in range(height):
        source, gain, target = raw[y], rows[y & 1], out[y]
        for x in range(width):
            level = (np.float32(source[x]) - pedestal) * gain[x] + pedestal + np.float32(0.5)
            level = level if level > zero else zero
            target[x] = np.int32(level if level < top else top)
    return out
