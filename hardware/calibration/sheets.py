"""Sheets of light through points: planes, a mirror's cones, and the steps between lines.

Everything is in the camera's frame. A miss is a point's distance from its sheet over its depth,
which is nearly an angle in the image, so near and far points count alike.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy.optimize import least_squares
from scipy.spatial.transform import Rotation

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError

LEAST_BREADTH = 0.02  # of the points' length


class Sheets(NamedTuple):
    """For each line: a point of its plane and the normal, or its cone's apex, axis and lean."""

    origin: FloatArray  # (lines, 3)
    normal: FloatArray  # (lines, 3)
    cone: FloatArray  # (lines,) radians

    def misses(self, line: int | IntArray, points: FloatArray) -> FloatArray:
        offset, cone = points - self.origin[line], self.cone[line]
        height = np.vecdot(offset, self.normal[line])
        radius = np.sqrt(np.maximum(np.vecdot(offset, offset) - height**2, 0))
        return (height * np.cos(cone) - radius * np.sin(cone)) / points[:, 2]


class Sweep(NamedTuple):
    """Sheets that one mechanism makes: planes about a hinge, or cones about one axis."""

    origin: FloatArray
    axes: FloatArray  # (3, 3): sideways (the hinge), up (the cones' axis) and forward
    angles: FloatArray  # (lines,) radians from forward towards up
    cones: bool

    @property
    def sheets(self) -> Sheets:
        lean = 0 * self.angles if self.cones else self.angles
        normal = np.outer(np.cos(lean), self.axes[1]) - np.outer(np.sin(lean), self.axes[2])
        return Sheets(np.tile(self.origin, (len(lean), 1)), normal, self.angles - lean)


def plane_through(
    points: FloatArray, weights: FloatArray | None = None
) -> tuple[FloatArray, float]:
    """The least-squares plane n · X = d, with d ≥ 0."""
    middle = np.average(points, axis=0, weights=weights)
    normal = np.linalg.eigh(np.cov(points.T, aweights=weights))[1][:, 0]
    offset = float(normal @ middle)
    return (normal, offset) if offset >= 0 else (-normal, -offset)


def is_broad(points: FloatArray) -> bool:
    """Whether points spread in two directions, and so fix a plane."""
    _, breadth, length = np.sqrt(np.abs(np.linalg.eigvalsh(np.cov(points.T))))
    return bool(breadth > LEAST_BREADTH * length)


def chord(points: FloatArray) -> FloatArray:
    """The ends of the straight line that fits some points."""
    middle = points.mean(axis=0)
    direction = np.linalg.svd(points - middle, full_matrices=False)[2][0]
    along = (points - middle) @ direction
    return middle + np.outer([along.min(), along.max()], direction)


def fit_planes(lines: Sequence[Sequence[FloatArray]]) -> Sheets:
    """A plane for each line, from its traces. Its origin is its point nearest the camera."""
    normal, offset = (np.array(each) for each in zip(*map(_robust_plane, lines), strict=True))
    return Sheets(normal * offset[:, None], normal, np.zeros(len(lines)))


def _robust_plane(traces: Sequence[FloatArray]) -> tuple[FloatArray, float]:
    """Starts from the two traces that the others agree with best, then reweights (Cauchy)."""
    points = np.concatenate(traces)

    def misses(plane: tuple[FloatArray, float]) -> FloatArray:
        return np.abs(points @ plane[0] - plane[1]) / points[:, 2]

    pairs = map(np.concatenate, combinations(traces[:: len(traces) // 16 + 1], 2))
    starts = [plane_through(points), *map(plane_through, filter(is_broad, pairs))]
    plane = min(starts if len(traces) > 4 else starts[:1], key=lambda p: np.median(misses(p)))
    for _ in range(20):
        miss = misses(plane)
        scale = 3.5 * np.median(miss) + 1e-9
        plane = plane_through(points, 1 / (1 + (miss / scale) ** 2) / points[:, 2] ** 2)
    return plane


def fit_sweep(
    line: IntArray,
    points: FloatArray,
    count: int,
    cones: bool,
    even: bool,
    start: Sweep | None,
    positions: Sequence[float] = (),
) -> Sweep:
    """One mechanism's `count` sheets, through the `points` of each `line`.

    With `even`, the angle grows by one step a line, so a few lines give them all. Given the
    motor's `positions`, it grows with those instead.
    """
    start = start or _first_sweep(line, points, count, cones)
    travel = np.divide(positions, np.ptp(positions)) if positions else np.arange(count) / count
    basis = np.vander(travel, 2) if even else np.eye(count)
    # Sliding along a hinge, or turning about the cones' axis, would change nothing.
    slides, turns = (start.axes, start.axes[::2]) if cones else (start.axes[1:], start.axes[1:])

    def sweep(values: FloatArray) -> Sweep:
        turn, slide, angles = np.split(values, [2, 2 + len(slides)])
        axes = start.axes @ Rotation.from_rotvec(turn @ turns).as_matrix().T
        return Sweep(start.origin + slide @ slides, axes, basis @ angles, cones)

    seen = np.unique(line)
    angles = np.linalg.lstsq(basis[seen], start.angles[seen])[0]
    values = np.concatenate([np.zeros(2 + len(slides)), angles])
    return sweep(_robustly(lambda values: sweep(values).sheets.misses(line, points), values))


def _robustly(misses: Callable[[FloatArray], FloatArray], start: FloatArray) -> FloatArray:
    def residuals(change: FloatArray) -> FloatArray:
        return 1000 * misses(start + change)

    change = least_squares(residuals, 0 * start, max_nfev=60).x
    scale = 3.5 * float(np.median(np.abs(residuals(change)))) + 1e-6
    return start + least_squares(residuals, change, loss="soft_l1", f_scale=scale, max_nfev=30).x


def _first_sweep(line: IntArray, points: FloatArray, count: int, cones: bool) -> Sweep:
    """A guess from a plane through each line's points: the mechanism is where those meet."""
    seen = np.unique(line)
    planes = [plane_through(points[line == each]) for each in seen]
    normals, offsets = (np.array(each) for each in zip(*planes, strict=True))
    origin = np.linalg.lstsq(normals, offsets, rcond=1e-2)[0]
    ahead = np.array([points[line == each].mean(axis=0) - origin for each in seen])
    if len(seen) > 1:
        side = np.linalg.svd(normals)[2][2]
    elif cones:
        side = np.cross(normals[0], ahead[0])
    else:
        raise InputError("the step between lines needs photographs of at least two lines")
    up = np.cross(side, ahead.mean(axis=0))
    axes = np.array([side, up, np.cross(side, up)])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    axes[2] *= np.sign(ahead.mean(axis=0) @ axes[2])
    angles = np.zeros(count)
    angles[seen] = np.arctan2(ahead @ axes[1], ahead @ axes[2])
    return Sweep(origin, axes, angles, cones)
