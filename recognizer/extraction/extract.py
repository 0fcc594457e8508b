"""The one stripe extractor."""

import cv2
import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.rig import MAX_LINES
from ...core.stripes import Stripes
from ...core.validation import suggestion
from .conditioning import brightness, is_grey, laser_channel
from .even import trace_even
from .levels import LENGTH, probes

METHODS = ("brightest", "gravity", "gaussian", "steger")
DEFAULT_METHOD = "gravity"
_EVERYWHERE = np.full((1, 4), -1, np.int32)

Traces = tuple[FloatArray, FloatArray]


class WholeFramesNeeded(Exception):
    """The spans alone do not decide the centres, as when the frames' background is uneven."""


def extract(
    frames: IntArray,
    off: IntArray | None = None,
    vertical: bool | None = None,
    stripes: int | None = 1,
    spans: IntArray | None = None,
    method: str = DEFAULT_METHOD,
) -> Stripes:
    """The centres of up to `stripes` stripes in each of `frames` (N, height, width[, RGB]).

    `off` is a frame with the laser off. The stripes' direction is found if `vertical` is None,
    and their number if `stripes` is. `method` is one of `METHODS`.

    If only part of each frame is valid, `spans` says where the light is: (frame, row, first column,
    end column), transposed for vertical stripes. Three rows beyond, and `probes`, are read too.
    """
    _check(frames, off, stripes, method)
    if frames.ndim == 4 and all(map(is_grey, frames)):
        frames, off = frames[..., 1], None if off is None else off[..., 1]
    if vertical is None:
        both = [extract(frames, off, way, stripes, method=method) for way in (False, True)]
        return max(both, key=lambda found: found.intensity.sum())
    if vertical:
        frames, off = frames.swapaxes(1, 2), None if off is None else _upright(off.swapaxes(0, 1))
    widest = max(max(frames.shape[1:3]) // 16, 15)
    if (frames.ndim == 3 or off is not None) and stripes and method == DEFAULT_METHOD:
        return Stripes(*_even(frames, off, spans, widest, stripes), vertical)
    if spans is not None:
        raise WholeFramesNeeded
    found = [_cluttered(frame, off, widest, stripes, method) for frame in frames]
    numbers = np.repeat(np.arange(len(frames)), [len(centres) for centres, _ in found])
    centres, heights = (np.concatenate(each) for each in zip(*found, strict=True))
    return Stripes(centres, heights, numbers, vertical)


def _check(frames: IntArray, off: IntArray | None, stripes: int | None, method: str) -> None:
    shape = frames.shape
    if (
        frames.ndim < 3
        or shape[3:] not in ((), (3,))
        or min(shape[1:3]) < LENGTH // 2
        or not shape[0]
    ):
        raise InputError(f"frames must be (count, height, width[, 3]), 16×16 or more, not {shape}")
    if frames.dtype not in (np.uint8, np.uint16):
        raise InputError(f"frames must be uint8 or uint16, not {frames.dtype}")
    if off is not None and (off.shape, off.dtype) != (shape[1:], frames.dtype):
        found = f"{off.dtype} {off.shape}"
        raise InputError(f"the laser-off frame is {found}, but this is {frames.dtype} {shape[1:]}")
    if stripes is not None and not 1 <= stripes <= MAX_LINES:
        raise InputError(f"stripes must be from 1 to {MAX_LINES}, not {stripes}")
    if method not in METHODS:
        raise InputError(f"unknown method {method!r:.40}; {suggestion(method, METHODS)}")


def _upright(image: IntArray) -> IntArray:
    """An image in one block of memory. OpenCV transposes colour far faster than NumPy copies it."""
    turned = image.swapaxes(0, 1)
    if turned.flags.c_contiguous:
        return np.asarray(cv2.transpose(turned), image.dtype)
    return np.ascontiguousarray(image)


def _even(
    frames: IntArray, off: IntArray | None, spans: IntArray | None, widest: int, stripes: int
) -> tuple[FloatArray, FloatArray, IntArray]:
    """All frames at once, but for those whose background turns out to be uneven."""
    light, dark = _monochrome(frames, off)
    where = _EVERYWHERE if spans is None else spans, probes(*light.shape[1:])
    centres, heights, numbers, uneven = trace_even(light, dark, *where, widest, stripes)
    if spans is not None and len(uneven):
        raise WholeFramesNeeded
    for f in uneven.tolist():
        rows = slice(f * stripes, (f + 1) * stripes)
        centres[rows], heights[rows] = _cluttered(frames[f], off, widest, stripes, DEFAULT_METHOD)
    return centres, heights, numbers


def _monochrome(frames: IntArray, off: IntArray | None) -> tuple[IntArray, IntArray | None]:
    """One channel: the laser's own, unless the stripe mostly clips it."""
    if frames.ndim == 3 or off is None:
        return np.ascontiguousarray(frames), None if off is None else np.ascontiguousarray(off)
    off, some = _upright(off), _upright(frames[:: len(frames) // 4 + 1].max(axis=0))
    channel = laser_channel(np.asarray(cv2.subtract(some, off), off.dtype))
    if np.mean(some[..., channel].max(axis=0) == np.iinfo(off.dtype).max) < 0.5:
        return np.ascontiguousarray(frames[..., channel]), np.ascontiguousarray(off[..., channel])
    return np.stack([brightness(_upright(f), channel) for f in frames]), brightness(off, channel)


def _cluttered(
    frame: IntArray, off: IntArray | None, widest: int, stripes: int | None, method: str
) -> Traces:
    # These load SciPy, for which even frames should not wait.
    from .layout import lay_out
    from .photograph import find_points

    several = None if stripes is None else stripes > 1
    points = find_points(_upright(frame), off, widest, several, method)
    return lay_out(points, frame.shape[1], stripes)
