"""Finding the subject: from a reading to the points that lie on one thing."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.reading import Reading
from ...core.rig import Rig
from .foreground import foreground

ANGLE = 0.005  # radians between the samples of a stripe: 1.5 cm at 3 m
CLOSEST_LINES = 0.008  # radians; lines that lie closer are thinned out
CELL = 0.15  # metres; points in neighbouring cells of the floor plan are one thing
REACH = 1.2  # metres from a subject's middle to the furthest hand or foot
LEAST_STRIPE = 0.25  # metres of stripe on the smallest thing worth naming
MOST_THINGS = 4


@dataclass(frozen=True, eq=False)
class Cloud:
    """The points of one thing."""

    points: FloatArray
    """(N, 4) float32: right, away and up as the camera sees it, in metres; and the line."""
    position: tuple[float, float]
    """The point of the floor beneath its middle."""
    patch: tuple[float, float]
    """The width and the height of the surface that each point stands for."""
    samples: IntArray | None = None
    """(2, N): the line and the column of the reading that each point came from."""


def find_things(reading: Reading) -> list[Cloud]:
    """What may be the subject, largest first. An empty room has nothing.

    With a scan of the empty room, there is at most one. Without, furniture is among them.
    """
    rig, angle = reading.rig, _line_angle(reading.rig)
    step = max(round(ANGLE * rig.camera.focal[rig.vertical]), 1)
    points, lines, columns = foreground(reading, step, _thinning(rig, angle))
    keep = _continuous(points, lines, columns)
    points, samples = points[keep], np.array([lines[keep], step * columns[keep]])
    groups = _groups(points[:, :2], reading.empty is not None)
    clouds = [_cloud(points[each], samples[:, each], rig, step, angle) for each in groups]
    return [each for each in clouds if _is_substantial(each, angle)]


def _is_substantial(cloud: Cloud, angle: float) -> bool:
    """Whether a cloud is more than a faint stripe that the empty room's scan happened to miss."""
    least = LEAST_STRIPE * min(1, 0.03 / angle)
    on_one_line = not np.ptp(cloud.points[:, 3])
    return len(cloud.points) * min(cloud.patch) >= least * (3 if on_one_line else 1)


def _continuous(points: FloatArray, lines: IntArray, columns: IntArray) -> BoolArray:
    """Which points have a neighbour along their stripe. The others are glints and mixed edges."""
    steps = np.diff(points, axis=0)
    joined = (np.diff(lines) == 0) & (np.diff(columns) <= 2) & (np.vecdot(steps, steps) < 0.1**2)
    return (np.append(joined, False) | np.append(False, joined))[: len(points)]


def _groups(plan: FloatArray, alone: bool) -> list[BoolArray]:
    """The points of each thing in the floor plan (N, 2), with the limbs that lie apart from it."""
    if not len(plan):
        return []
    cells = ((plan - plan.min(axis=0)) / CELL).astype(int)
    grid = np.zeros(cells.max(axis=0) + 1, np.uint8)
    grid[*cells.T] = 1
    pieces = np.asarray(cv2.connectedComponents(grid)[1], int)[*cells.T] - 1
    sizes = np.bincount(pieces)
    middles = np.column_stack([np.bincount(pieces, axis) for axis in plan.T]) / sizes[:, None]
    groups, free = [], np.ones(len(sizes), bool)
    while free.any() and len(groups) < (1 if alone else MOST_THINGS):
        main = np.argmax(sizes * free)
        apart = np.linalg.norm(middles - middles[main], axis=1)
        joins = free & (apart < REACH) & (alone | (sizes < sizes[main] / 3) | (apart < REACH / 1.7))
        groups.append(joins[pieces])
        free &= ~joins
    return groups


def as_seen(points: FloatArray, position: tuple[float, float], rig: Rig) -> FloatArray:
    """The world's `points` (N, 3) in the frame of a cloud at `position`."""
    x, y = position[0] - rig.camera.position[0], position[1] - rig.camera.position[1]
    plan = (points[:, :2] - position) @ np.array([[y, x], [-x, y]]) / max(np.hypot(x, y), 1e-6)
    return np.column_stack([plan, points[:, 2]])


def _cloud(points: FloatArray, samples: IntArray, rig: Rig, step: int, angle: float) -> Cloud:
    middle = points.mean(axis=0)
    position = float(middle[0]), float(middle[1])
    depth = float(rig.camera.local(middle[None])[0, 2])
    along = depth * step / rig.camera.focal[rig.vertical]
    reach = middle - rig.origins[0]
    # Lines that slope down meet an upright body further apart.
    across = angle * _thinning(rig, angle) * (reach @ reach) / max(np.hypot(*reach[:2]), 0.1)
    local = np.column_stack([as_seen(points, position, rig), samples[0] // _thinning(rig, angle)])
    patch = (float(across), along) if rig.vertical else (along, float(across))
    return Cloud(local.astype(np.float32), position, patch, samples)


def _line_angle(rig: Rig) -> float:
    """The mean radians between neighbouring lines."""
    if rig.lines == 1:
        return 0.3
    ends = [0, rig.lines - 1]
    cones = np.radians([[rig.sheets[end].cone] for end in ends])
    first, last = rig.axes[ends, 2] * np.cos(cones) + rig.axes[ends, 1] * np.sin(cones)
    return max(float(np.arccos(np.clip(first @ last, -1, 1))) / (rig.lines - 1), 1e-4)


def _thinning(rig: Rig, angle: float) -> int:
    return min(int(CLOSEST_LINES / angle) + 1, rig.lines)
