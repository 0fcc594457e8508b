"""The one stripe extractor."""

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.rig import MAX_LINES
from ...core.stripes import Stripes
from ...core.validation import suggestion
from .even import trace_even
from .learnt.centres import locate
from .learnt.layout import lay_out
from .learnt.photograph import FrameAnalysis, is_vertical
from .learnt.ridges import Ridge
from .levels import probes
from .peaks import widths_at
from .planes import Planes, brightness, is_colourless, is_grey, laser_channel, less, split, upright

METHODS = ("brightest", "gravity", "gaussian", "steger")
DEFAULT_METHOD = "gravity"
_NO_SPANS = np.empty((0, 4), np.int32)


class WholeFramesNeeded(Exception):
    """The spans alone do not decide the centres, as when the frames' background is uneven."""


def extract(
    frames: IntArray,
    off: IntArray | None = None,
    vertical: bool | None = None,
    stripes: int | None = 1,
    spans: IntArray | None = None,
    method: str = DEFAULT_METHOD,
    preferred: bool | None = None,
) -> Stripes:
    """The centres of up to `stripes` stripes in each of `frames` (N, height, width[, RGB]).

    `off` is a frame with the laser off. The stripes' direction is found if `vertical` is None,
    and their number if `stripes` is. `method` is one of `METHODS`. A video keeps its direction
    if each frame's `vertical` is given as the next one's `preferred`.

    If only part of each frame is valid, `spans` says where the light is: (frame, row, first column,
    end column), transposed for vertical stripes. They come in order of frame and then of row, and
    do not overlap. Three rows beyond them, and `probes`, are read too.
    """
    _check(frames, off, stripes, method)
    if spans is not None and spans.shape[1:] != (4,):
        raise InputError(f"spans must be (count, 4), not {spans.shape}")
    if frames.ndim == 4 and all(map(is_grey, frames)):
        frames, off = frames[..., 1].copy(), None if off is None else off[..., 1].copy()
    quick = stripes and (frames.ndim == 3 or off is not None)
    if spans is not None and (vertical is None or not quick or method != DEFAULT_METHOD):
        raise WholeFramesNeeded
    if not (quick and stripes):
        return _learnt(frames, off, vertical, stripes, method, preferred)
    ways = (False, True) if vertical is None else (vertical,)
    found = [_even(frames, off, way, stripes, spans, method) for way in ways]
    return max(found, key=lambda each: each.intensity.sum()) if found[1:] else found[0]


def _check(frames: IntArray, off: IntArray | None, stripes: int | None, method: str) -> None:
    shape = frames.shape
    if len(shape) < 3 or shape[3:] not in ((), (3,)) or min(shape[1:3]) < 16 or not shape[0]:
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


def _widest(frames: IntArray) -> int:
    """The most rows that a stripe may cover."""
    return max(max(frames.shape[1:3]) // 16, 15)


def _even(
    frames: IntArray,
    off: IntArray | None,
    vertical: bool,
    stripes: int,
    spans: IntArray | None,
    method: str,
) -> Stripes:
    """All frames at once, but for those whose background turns out to be uneven."""
    light, dark = _monochrome(frames, off, vertical)
    where = _NO_SPANS if spans is None else spans, spans is None, probes(*light.shape[1:])
    centres, heights, numbers, uneven, threshold = trace_even(
        light, dark, *where, _widest(frames), stripes
    )
    learnt = np.zeros(len(numbers), bool)
    if len(uneven) and spans is not None:
        raise WholeFramesNeeded
    for f in uneven.tolist():
        found, own = _learnt(frames[f : f + 1], off, vertical, stripes, method), numbers == f
        centres[own], heights[own], learnt[own] = found.centres, found.intensity, True
    for f in set(numbers[~learnt].tolist()) if method != DEFAULT_METHOD else ():
        own = numbers == f
        centres[own], heights[own] = _placed(light[f], dark, centres[own], heights[own], method)
    return Stripes(centres, heights, numbers, vertical, threshold, learnt)


def _placed(
    light: IntArray, off: IntArray | None, centres: FloatArray, heights: FloatArray, method: str
) -> tuple[FloatArray, FloatArray]:
    """An even frame's centres, placed anew by another method than the quick path's own."""
    trace, column = np.nonzero(~np.isnan(centres))
    centre, level = centres[trace, column], np.zeros(len(column))
    added = light if off is None else less(light, off)
    width = widths_at(added, column, centre, heights[trace, column])
    rough = Ridge(column, centre, width, level, level)
    return lay_out(*locate(light, off, False, rough, method), *centres.shape[::-1])


def _monochrome(
    frames: IntArray, off: IntArray | None, vertical: bool
) -> tuple[IntArray, IntArray | None]:
    """One channel, turned upright: the laser's own, unless the stripe mostly clips it."""
    if frames.ndim == 3 or off is None:
        return upright(frames, vertical), None if off is None else upright(off, vertical)
    dark, some = split(off, vertical), split(frames[:: len(frames) // 4 + 1].max(axis=0), vertical)
    added = list(map(less, some, dark))
    channel = laser_channel(added)
    clipped = np.mean(some[channel].max(axis=0) == np.iinfo(off.dtype).max) >= 0.5
    if not clipped and is_colourless(added):
        channel = 1  # or else noise would choose, anew for each batch of frames

    def grey(planes: Planes) -> IntArray:
        return brightness(planes, channel) if clipped else planes[channel]

    if len(frames) == 1:
        return grey(some)[None], grey(dark)
    return np.stack([upright(grey(split(frame)), vertical) for frame in frames]), grey(dark)


def _learnt(
    frames: IntArray,
    off: IntArray | None,
    vertical: bool | None,
    stripes: int | None,
    method: str,
    preferred: bool | None = None,
) -> Stripes:
    """Each frame as a photograph."""
    both_ways = vertical is None and stripes is None
    expected = vertical is not None and stripes is not None
    photographs = (FrameAnalysis(np.ascontiguousarray(frame), off, expected) for frame in frames)
    if vertical is None:
        photographs = list(photographs)
        vertical = is_vertical(np.sum([each.extent for each in photographs], axis=0), preferred)
    found = [each.stripes(vertical, stripes, method, both_ways) for each in photographs]
    return Stripes.joined(found, [1] * len(found))
