"""The tone curve: gamma with a linear toe, and an S-curve of contrast."""

import numpy as np

from ....core.arrays import FloatArray, IntArray
from ....core.caching import memoized
from ....core.jit.kernels import inlined, kernel
from ....scenes.schema.imaging import SensorSettings

RAW_LEVELS = 2**16
_TOE = 4.5  # the curve's steepest slope, as in Rec. 709: a pure power would blow up dark noise


def toned(raw: IntArray, sensor: SensorSettings) -> IntArray:
    """The grey levels of an image of 16 bits."""
    return _looked_up(_curve(*_shape(sensor)), raw.ravel()).reshape(raw.shape)


def linear(levels: FloatArray, sensor: SensorSettings) -> FloatArray:
    """The inverse of the curve: the signal, as a share of white, that gives these grey levels."""
    signals, greys = _inverse(*_shape(sensor))
    return np.interp(levels, greys, signals)


def _shape(sensor: SensorSettings) -> tuple[int, float, float, float]:
    return sensor.bits, float(sensor.black_level), float(sensor.gamma), float(sensor.contrast)


@inlined
def _bent(signal: float, gamma: float, contrast: float) -> float:
    value = np.sign(signal) * min(abs(signal) ** (1 / gamma), _TOE * abs(signal))
    within = min(max(value, 0.0), 1.0)
    return value + contrast * within * (1 - within) * (2 * within - 1)


@inlined
def _grey_level(raw: int, shape: tuple[int, float, float, float]) -> float:
    bits, black, gamma, contrast = shape
    white = 2.0**bits - 1
    signal = (raw / 2.0 ** (16 - bits) - black) / (white - black)
    return min(max(np.rint(black + _bent(signal, gamma, contrast) * (white - black)), 0.0), white)


@memoized(4)
def _curve(bits: int, black: float, gamma: float, contrast: float) -> IntArray:
    table = np.empty(RAW_LEVELS, np.uint8 if bits == 8 else np.uint16)
    _tabulate((bits, black, gamma, contrast), table)
    return table


@kernel
def _tabulate(shape: tuple[int, float, float, float], table: IntArray) -> None:
    """The curve rises in steps, so only their ends are looked for, by galloping and bisection."""
    start, length = 0, 1
    while start < len(table):
        level = _grey_level(start, shape)
        low, high, stride = start, start + max(length - 1, 1), 1
        while high < len(table) and _grey_level(high, shape) == level:
            low, high, stride = high, high + stride, 2 * stride
        high = min(high, len(table))
        while high - low > 1:
            middle = (low + high) // 2
            low, high = (middle, high) if _grey_level(middle, shape) == level else (low, middle)
        for i in range(np.uintp(start), np.uintp(high)):
            table[i] = np.int32(level)
        start, length = high, high - start


@memoized(4)
def _inverse(bits: int, black: float, gamma: float, contrast: float) -> tuple[FloatArray, ...]:
    signals = np.linspace(0, 1, 1025) ** 2
    bent = np.array([_bent(signal, gamma, contrast) for signal in signals])
    return signals, black + bent * (2**bits - 1 - black)


@kernel
def _looked_up(table: IntArray, levels: IntArray) -> IntArray:
    """NumPy would first widen every index to 64 bits."""
    found = np.empty(len(levels), table.dtype)
    for i in range(len(levels)):
        found[i] = table[levels[i]]
    return found
