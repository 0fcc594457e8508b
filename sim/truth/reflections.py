"""Ground truth for reflected stripes: the ridges of the laser light that a gloss has turned."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.jit.kernels import inlined, kernel

_BROADEST = 1 / 24  # of a frame's longer side: a ridge falls to half within this on both sides


class Reflections(NamedTuple):
    """The centres of reflected stripes. Triangulating one gives a point where there is nothing."""

    line: IntArray
    """(N,): the line of its frame, which is -1 if that shows all of them."""
    pixels: FloatArray
    """u and v (N, 2)."""
    electrons: FloatArray
    """(N,): how bright it is, without speckle."""


def reflections_in(
    images: Iterable[tuple[int, FloatArray]], faintest: float, vertical: bool
) -> Reflections:
    """From each line's image of reflected light, in the view's frame."""
    lines = [np.empty(0, np.intp)]
    found: list[FloatArray] = [np.empty((0, 3))]
    for line, image in images:
        found.append(_ridges(image, faintest, max(round(_BROADEST * max(image.shape)), 2)))
        lines.append(np.full(len(found[-1]), line, np.intp))
    table = np.concatenate(found)
    return Reflections(np.concatenate(lines), table[:, [1, 0] if vertical else [0, 1]], table[:, 2])


@kernel
def _ridges(image: FloatArray, faintest: float, reach: int) -> FloatArray:
    """u, v and height of each maximum along the axis in which the image bends most."""
    height, width = image.shape
    found, count = np.empty((image.size, 3)), 0
    for y in range(1, height - 1):
        for x in range(1, width - 1):
            if image[y, x] > faintest:
                steep = image[y, x - 1] + image[y, x + 1] < image[y - 1, x] + image[y + 1, x]
                shift = _summit(image[y], x, reach) if steep else _summit(image[:, x], y, reach)
                if not np.isnan(shift):
                    found[count, 0], found[count, 1] = x + shift * steep, y + shift * (not steep)
                    found[count, 2] = image[y, x]
                    count += 1
    return found[:count].copy()


@inlined
def _summit(profile: FloatArray, at: int, reach: int) -> float:
    """How far from `at` a narrow peak's top is, or NaN if that is not the highest of one."""
    before, top, after = profile[at - 1], profile[at], profile[at + 1]
    if before >= top or after > top:
        return np.nan
    for step in (-1, 1):
        k = at + step
        while 0 <= k < len(profile) and abs(k - at) <= reach and top / 2 < profile[k] <= top:
            k += step
        if not (0 <= k < len(profile) and profile[k] <= top / 2):
            return np.nan
    # A Gaussian through the three.
    left, right = np.log(top / max(before, top / 1e4)), np.log(top / max(after, top / 1e4))
    return (left - right) / (2 * (left + right) + 1e-30)
