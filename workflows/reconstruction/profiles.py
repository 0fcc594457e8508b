"""The stripes of every frame of a capture, read one frame at a time."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.capture import Capture
from ...core.progress import Progress, counted, silent
from ...core.rig import MAX_SIDE
from ...recognizer.extraction import extract

UNNUMBERED = -1
_STEEPEST = 4.0  # pixels across a stripe for each one along it
_ROW = 2.0 * MAX_SIDE
_SAMPLES = 24  # to each side of a centre


class Profiles(NamedTuple):
    """Stripe centres, in order of frame, and then along and across the stripes."""

    frame: IntArray
    camera: IntArray
    line: IntArray
    """`UNNUMBERED` where several are lit."""
    along: IntArray
    """The row, if the stripes are vertical, or else the column."""
    across: FloatArray
    pixels: FloatArray
    intensity: FloatArray
    width: FloatArray
    """The full width at half `height`, in pixels."""
    height: FloatArray
    """Grey levels above what lies to each side."""

    @classmethod
    def joined(cls, each: Sequence["Profiles"]) -> Self:
        nothing = cls._make(
            np.empty((0, 2) if name == "pixels" else 0, np.int16) for name in cls._fields
        )
        return cls._make(map(np.concatenate, zip(nothing, *each, strict=True)))

    def where(self, chosen: BoolArray | IntArray) -> Self:
        return self._make(column[chosen] for column in self)

    @property
    def row(self) -> IntArray:
        """A rising number that the centres of one frame's one row share."""
        return self.frame.astype(np.int64) * (MAX_SIDE + 1) + self.along

    @property
    def place(self) -> FloatArray:
        """A rising number for each centre, which within a row goes by pixels."""
        return self.row * _ROW + self.across

    def previous(self) -> IntArray:
        """The centre that each one continues, from the row before; or itself."""
        own, keys = np.arange(len(self.frame)), self.place
        after = np.searchsorted(keys, keys - _ROW)
        gaps = [np.abs(keys[each] + _ROW - keys) for each in (after - 1, after)]
        return np.where(np.minimum(*gaps) <= _STEEPEST, after - (gaps[0] < gaps[1]), own)

    def neighbours(self) -> tuple[IntArray, IntArray]:
        """The centres four rows behind and ahead of each one, or the last of its stripe."""
        behind, ahead = self.previous(), np.arange(len(self.frame))
        ahead[behind[behind != ahead]] = np.flatnonzero(behind != ahead)
        for _ in range(2):
            behind, ahead = behind[behind], ahead[ahead]
        return behind, ahead

    def runs(self) -> IntArray:
        """A number for each unbroken length of stripe."""
        return linked(len(self.frame), np.arange(len(self.frame)), self.previous())


def linked(count: int, first: IntArray, second: IntArray) -> IntArray:
    """The connected component of each of `count` things, given the pairs that are joined."""
    graph = coo_array((np.ones(len(first), bool), (first, second)), (count, count))
    return connected_components(graph, directed=False)[1]


def means(groups: IntArray, values: np.ndarray) -> FloatArray:
    """The mean of `values` (N,) or (N, columns) in each group, from 0 on. An empty one has 0."""
    if values.ndim > 1:
        return np.column_stack([means(groups, column) for column in values.T])
    return np.bincount(groups, values) / np.maximum(np.bincount(groups), 1)


def read_profiles(
    capture: Capture, frames: Sequence[int] | None = None, progress: Progress = silent
) -> Profiles:
    """Extract a capture's `frames`, by default all of them."""
    chosen = range(len(capture.frames)) if frames is None else frames
    found = [
        frame_profiles(capture, k, capture.frames[k], capture.off_for(k))
        for k in counted(chosen, len(chosen), "Reading stripes", progress)
        if capture.exposure(k).lines
    ]
    return Profiles.joined(found)


def frame_profiles(capture: Capture, frame: int, image: IntArray, off: IntArray | None) -> Profiles:
    """The centres in an `image` that was taken as one of a capture's frames was."""
    lit, camera, _, _ = capture.exposure(frame)
    stripes = extract(image[None], off, capture.rig.head(camera, lit).vertical, len(lit))
    pixels = stripes.points()[1].astype(np.float32)
    across, along = pixels.T if stripes.vertical else pixels.T[::-1]
    line = UNNUMBERED if lit[1:] else lit[0]
    facts = (np.full(len(pixels), fact, np.int16) for fact in (frame, camera, line))
    intensity = stripes.intensity[~np.isnan(stripes.centres)]
    sections = cross_sections(image, off, stripes.vertical, pixels)
    found = Profiles._make((*facts, along.astype(np.int16), across, pixels, intensity, *sections))
    return found.where(np.lexsort([across, along]))


def cross_sections(
    image: IntArray, off: IntArray | None, vertical: bool, pixels: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The stripe's full width at half height at each of `pixels`, and that height."""
    if not len(pixels):
        return np.empty(0, np.float32), np.empty(0, np.float32)
    step = max(max(image.shape[:2]) / 1600, 0.5)
    offsets = step * np.arange(-_SAMPLES, _SAMPLES + 1, dtype=np.float32)
    u, v = pixels.T[..., None] + np.multiply.outer([vertical, not vertical], offsets)[:, None]
    light = sampled(image, u, v) - (0 if off is None else sampled(off, u, v))
    light = light if light.ndim == 2 else _grey(*np.moveaxis(light, -1, 0))
    sides = np.stack([light[:, _SAMPLES::-1], light[:, _SAMPLES:]])
    base = sides.min(axis=2).mean(axis=0)
    height = np.maximum(sides[..., :2].max(axis=(0, 2)) - base, 1e-3)
    above = sides - (base + height / 2)[:, None]
    above[..., -1] = np.minimum(above[..., -1], -1e-3)
    end = (above[..., 1:] < 0).argmax(axis=2)[..., None]
    inside, outside = (np.take_along_axis(above, end + k, 2) for k in (0, 1))
    reach = end + inside.clip(0) / (inside.clip(0) - outside)
    return (step * reach.sum(axis=0)[:, 0]).astype(np.float32), height


def _grey(red: FloatArray, green: FloatArray, blue: FloatArray) -> FloatArray:
    """The laser's own channel clips first, so it counts as much as the other two, as in `fit`."""
    return (red + green + blue + np.maximum(np.maximum(red, green), blue)) / 4


def sampled(image: IntArray, u: FloatArray, v: FloatArray) -> FloatArray:
    """An image at pixels (rows, columns) that need not be whole."""
    most = 2**15 - 2  # OpenCV's limit
    maps = (np.split(each.astype(np.float32), range(most, len(u), most)) for each in (u, v))
    parts = [
        cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        for x, y in zip(*maps, strict=True)
    ]
    return np.concatenate(parts).astype(np.float32)
