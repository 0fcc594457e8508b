"""Short lengths of stripe, cut from frames and straightened."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.arrays import FloatArray, IntArray
from ...core.stripes import Stripes

LENGTH = 20
MARGIN = 12  # rows of a patch of background
_MOST = 800  # strips of all frames together, which also keeps each map within `remap`'s limit
_TERMS = np.vander(np.linspace(-1, 1, LENGTH), 3)
PARABOLA = _TERMS @ np.linalg.pinv(_TERMS)


class Sample(NamedTuple):
    """A frame, and where its stripes are."""

    image: IntArray
    stripes: Stripes


class Strips(NamedTuple):
    """Each has the axes strip, channel, across and along."""

    stripe: FloatArray
    """The middle row follows the stripe."""
    beside: FloatArray
    """Patches from both sides, whose pixels are not interpolated."""
    places: FloatArray
    """(strips, 3): the sample's number, and the u and v of the strip's middle."""


def reach_in(shape: Sequence[int]) -> int:
    """How many rows each side of a stripe are looked at, in a frame of this shape."""
    return min(max(max(shape[:2]) // 12, 24), 80)


def cut(samples: Sequence[Sample], reach: int) -> Strips | None:
    """Evenly chosen, unbroken lengths of stripe, or None if there is none."""
    most = -(-_MOST // max(len(samples), 1))
    found = [each for k, s in enumerate(samples) if (each := _cut(s, k, reach, most))]
    return Strips._make(map(np.concatenate, zip(*found, strict=True))) if found else None


def _cut(sample: Sample, number: int, reach: int, most: int) -> Strips | None:
    image, stripes = sample
    if stripes.centres.shape[1] < LENGTH:
        return None
    windows = sliding_window_view(stripes.centres, LENGTH, axis=1)[:, :: LENGTH // 2]
    trace, step = np.nonzero(np.abs(np.diff(windows)).max(axis=2) < 3)
    if not len(trace):
        return None
    chosen = np.linspace(0, len(trace) - 1, min(len(trace), most)).astype(int)
    paths = (windows[trace[chosen], step[chosen]] @ PARABOLA)[:, None]
    middles, rows = paths.mean(axis=2, keepdims=True), np.arange(-reach, reach + 1)[:, None]
    flanks = np.rint(middles) + np.r_[rows[:MARGIN], rows[-MARGIN:]] + 0 * paths
    across = np.concatenate([paths + rows, flanks], axis=1)
    along = step[chosen, None, None] * (LENGTH // 2) + np.arange(LENGTH) + 0 * across
    u, v = (across, along) if stripes.vertical else (along, across)
    xs, ys = (each.reshape(len(chosen), -1).astype(np.float32) for each in (u, v))
    pixels = cv2.remap(
        image.astype(np.float32), xs, ys, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT_101
    )
    pixels = np.moveaxis(np.asarray(pixels, np.float32).reshape(*across.shape, -1), 3, 1)
    beside = np.concatenate([pixels[:, :, -2 * MARGIN : -MARGIN], pixels[:, :, -MARGIN:]])
    places = [np.full(len(chosen), number), u[:, reach, LENGTH // 2], v[:, reach, LENGTH // 2]]
    return Strips(np.ascontiguousarray(pixels[:, :, : len(rows)]), beside, np.column_stack(places))
