"""The part of a stripe that lies on the board."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ...core.rig import Camera
from .detection import Marks
from .lens import locate

LEAST_CENTRES = 15
MOST_CENTRES = 200  # more add nothing: the board's pose errs alike for them all


class Trace(NamedTuple):
    """One line's stripe in one photograph, with the marks of the board that it crosses."""

    name: str
    line: int
    marks: Marks
    pixels: FloatArray  # (N, 2)

    def points(self, camera: Camera) -> FloatArray:
        """The centres (N, 3) on the board's plane, in the camera's frame."""
        return locate(camera, self.marks).meet(camera.rays(self.pixels))

    def on_pattern(self, camera: Camera) -> tuple[FloatArray, FloatArray]:
        """The centres (N, 2) in the board's frame, and how far beyond its marks each lies."""
        pose, marks = locate(camera, self.marks), self.marks.points[:, :2]
        flat = (pose.meet(camera.rays(self.pixels)) - pose.origin) @ pose.axes[:2].T
        return flat, np.maximum(marks.min(axis=0) - flat, flat - marks.max(axis=0))


def on_board(trace: Trace, camera: Camera, pitch: float) -> Trace | None:
    """The centres that form one smooth curve on the board, or None if there are too few.

    A stripe that misses the pattern may lie on the margin beside it.
    """
    flat, beyond = trace.on_pattern(camera)
    sides = np.ptp(trace.marks.points[:, :2], axis=0)
    inside = (beyond <= 0).all(axis=1)  # where the pose is measured, and not extrapolated
    beside = (beyond.min(axis=1) <= pitch) & (beyond.max(axis=1) <= 0.75 * sides.max())
    for region in (inside, beside):
        if region.sum() < LEAST_CENTRES:
            continue
        smooth = _smooth(camera.normalized(trace.pixels[region]) * camera.focal)
        length = np.linalg.norm(np.ptp(flat[region][smooth], axis=0))
        if smooth.sum() >= LEAST_CENTRES and length >= 0.6 * sides.min():
            pixels = trace.pixels[region][smooth]
            return trace._replace(pixels=pixels[:: len(pixels) // MOST_CENTRES + 1])
    return None


def _smooth(pixels: FloatArray) -> BoolArray:
    """Which undistorted pixels lie on the parabola with the least median of squares."""
    centred = pixels - pixels.mean(axis=0)
    along, across = (centred @ np.linalg.svd(centred, full_matrices=False)[2].T).T
    terms = np.vander(along / (np.abs(along).max() + 1e-9), 3)
    triples = np.random.default_rng(0).integers(len(pixels), size=(100, 3))
    curves = np.linalg.pinv(terms[triples]) @ across[triples, None]
    miss = np.abs(terms @ curves - across[:, None])[..., 0]
    best = miss[np.median(miss, axis=1).argmin()]
    # Scatter of many pixels is no stripe, however well the best half of it fits.
    return best <= np.clip(4 * np.median(best), 0.5, 3)
