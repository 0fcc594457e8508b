"""Mipmaps: images that repeat, and are filtered to the size of a pixel."""

from dataclasses import dataclass
from typing import Any, Self

import cv2
import numpy as np

from ...core.arrays import FloatArray, IntArray, Real
from ...core.jit.kernels import inlined, kernel
from ..vectors import Vector, between

_FULL = 65535
_f: Any = np.float32  # a plain number would widen the arithmetic
_STAIN_SCALE = _f(0.23)  # no simple ratio, so that stains hide where a pattern repeats


@dataclass(frozen=True, eq=False)
class Mipmap:
    """Three linear channels from 0 to 1, at every halving of the size."""

    texels: IntArray  # (T, 3) uint16
    levels: IntArray  # (L, 3): each one's first texel, width and height

    @classmethod
    def of(cls, image: FloatArray) -> Self:
        """From linear values (height, width, 3). (u, v) = (0, 0) is the lower left corner."""
        level, images = np.ascontiguousarray(image[::-1], np.float32).clip(0, 1), []
        while not images or images[-1].size > 3:
            images.append(level)
            half = max(level.shape[1] // 2, 1), max(level.shape[0] // 2, 1)
            level = np.asarray(cv2.resize(level, half, interpolation=cv2.INTER_AREA))
        sizes = np.array([each.shape[1::-1] for each in images])
        counts = sizes.prod(axis=1)
        texels = np.concatenate([each.reshape(-1, 3) for each in images]) * _FULL + 0.5
        return cls(texels.astype(np.uint16), np.column_stack([counts.cumsum() - counts, sizes]))

    @property
    def mean(self) -> FloatArray:
        return self.texels[-1] / _FULL


@kernel
def modulate(
    texels: IntArray,
    levels: IntArray,
    palette: FloatArray,
    uv: FloatArray,
    chosen: IntArray,
    colours: FloatArray,
) -> None:
    """Multiply the `chosen` of `colours` (N, 3) by `palette` (3, 3) times the filtered texel.

    `uv` (N, 3) is u, v and the width of the pixel in those units.
    """
    side, last = np.sqrt(_f(levels[0, 1] * levels[0, 2])), len(levels) - 1
    for point in chosen:
        i = np.uintp(point)
        u, v = uv[i, 0] - np.floor(uv[i, 0]), uv[i, 1] - np.floor(uv[i, 1])
        level, share = _level(uv[i, 2] * side, last)
        a, b, c = _bilinear(texels, levels, level, u, v)
        if share > 0:
            a, b, c = between((a, b, c), _bilinear(texels, levels, level + 1, u, v), share)
        for k in range(3):
            mixed = palette[k, 0] * a + palette[k, 1] * b + palette[k, 2] * c
            colours[i, k] *= mixed * _f(1 / _FULL)


@kernel
def stain(
    texels: IntArray,
    levels: IntArray,
    amount: Real,
    uv: FloatArray,
    chosen: IntArray,
    colours: FloatArray,
) -> None:
    """Vary them about their mean by a smooth, grey image whose own mean is a half."""
    for point in chosen:
        i = np.uintp(point)
        u, v = uv[i, 0] * _STAIN_SCALE, uv[i, 1] * _STAIN_SCALE
        grey = _bilinear(texels, levels, 0, u - np.floor(u), v - np.floor(v))[0]
        for k in range(3):
            colours[i, k] *= _f(1) + amount * (grey * _f(2 / _FULL) - _f(1))


@inlined
def _level(texels: Real, last: int) -> tuple[int, float]:
    """The level for a pixel this wide, and the next one's share. Most pixels need only one."""
    bits = _f(texels if texels > _f(1) else _f(1)).view(np.int32)  # its exponent is the logarithm
    level, share = (bits >> 23) - 127, _f(bits & 0x7FFFFF) * _f(2**-22) - _f(0.5)
    if share >= 1:
        level, share = level + 1, _f(0)
    return (level, share) if level < last else (last, _f(0))


@inlined
def _bilinear(texels: IntArray, levels: IntArray, level: int, u: Real, v: Real) -> Vector:
    at = np.uintp(level)
    first, width, height = levels[at, 0], levels[at, 1], levels[at, 2]
    left, right, across = _neighbours(u, width)
    low, high, up = _neighbours(v, height)
    low, high = first + low * width, first + high * width
    lower = between(_texel(texels, low + left), _texel(texels, low + right), across)
    upper = between(_texel(texels, high + left), _texel(texels, high + right), across)
    return between(lower, upper, up)


@inlined
def _neighbours(share: Real, size: int) -> tuple[int, int, float]:
    """The texels on either side of a place, round the edge, and the second one's share."""
    place = (share if share >= 0 else _f(0)) * _f(size) + _f(0.5)  # NaN goes to 0
    after = int(place)
    return after - 1 if after else size - 1, after if after < size else 0, place - _f(after)


@inlined
def _texel(texels: IntArray, index: int) -> Vector:
    i = np.uintp(index)
    return _f(texels[i, 0]), _f(texels[i, 1]), _f(texels[i, 2])
