"""Depth frames as points, and the floor in the frame of a whole room."""

import math
from dataclasses import dataclass

import numpy as np

from ..core.arrays import BoolArray, FloatArray, IntArray
from ..core.caching import memoized
from ..core.errors import InputError
from ..core.io.depth import read_depth
from ..core.io.files import modified
from .schema.room import RoomDepthSettings
from .schema.subjects.sources import METRES, DepthCamera

MAX_ROOM_PIXELS = 2**22
_NEAREST = 0.1  # metres
_SAMPLE, _TRIALS, _REFITS = 5000, 1000, 5
_LEAST_FLOOR = 0.02  # of the points
_HEIGHTS = 0.3, 10  # metres, of a camera
_MOST_TILT, _MOST_ROLL, _MOST_SLOPE = 70, 30, 25  # degrees


@dataclass(frozen=True, eq=False)
class DepthRoom:
    """A room's frame, and its camera, which is over the origin and looks along +Y."""

    depth: FloatArray
    """In metres, with 0 where there is none."""
    focal: float
    points: FloatArray
    """The pixels that have depth, row by row, in the world (N, 3)."""
    height: float
    axes: FloatArray
    """The camera's right, forward and up, as rows."""


def metres(frame: FloatArray | IntArray, camera: DepthCamera) -> FloatArray:
    return frame.astype(np.float32) * np.float32(METRES[camera.units])


def principal_point(frame: np.ndarray, camera: DepthCamera) -> tuple[float, float]:
    return camera.centre or ((frame.shape[1] - 1) / 2, (frame.shape[0] - 1) / 2)


def back_project(
    depth: FloatArray, corner: tuple[float, float], camera: DepthCamera
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """How far right of the camera, ahead and up each pixel that has depth is, row by row.

    `corner` is the first column and row, from the principal point.
    """
    rows, columns = np.nonzero(depth)
    ahead = depth[rows, columns]
    right = (columns + corner[0]) / camera.focal * ahead * (-1 if camera.mirrored else 1)
    return right, ahead, -(rows + corner[1]) / (camera.focal_y or camera.focal) * ahead


def floor_tolerance(distance: FloatArray) -> FloatArray:
    """How far from the floor a depth camera may put a point of it, in metres."""
    return 0.015 + 0.008 * distance


def depth_room(settings: RoomDepthSettings) -> DepthRoom:
    """It is read again only if the file changes."""
    return _load(settings, modified(settings.path))


@memoized(2)
def _load(settings: RoomDepthSettings, _: object) -> DepthRoom:
    path, frames = settings.path, read_depth(settings.path)
    if len(frames) > 1:
        raise InputError(f"{path}: a room is one depth frame, but this holds {len(frames)}")
    if frames.size > MAX_ROOM_PIXELS:
        raise InputError(f"{path}: a room's frame has over {MAX_ROOM_PIXELS:,} pixels, the limit")
    depth = metres(frames[0], settings)
    depth = np.ascontiguousarray(np.where((depth >= _NEAREST) & (depth <= settings.far), depth, 0))
    if np.count_nonzero(depth) < 100:
        raise InputError(
            f"{path}: next to no depth lies from {_NEAREST} to {settings.far:g} m; "
            f'check room.depth.units (now "{settings.units}") and far'
        )
    u, v = principal_point(depth, settings)
    points = np.column_stack(back_project(depth, (-u, -v), settings))
    grid = np.full((*depth.shape, 3), np.nan)
    grid[depth > 0] = points
    if settings.height:
        tilt = math.radians(settings.tilt)
        up, height = np.array([0, math.sin(tilt), math.cos(tilt)]), settings.height
    elif floor := find_floor(grid):
        up, height = floor
    else:
        cause = "no floor is in view; give room.depth.height and tilt, or check focal and units"
        raise InputError(f"{path}: {cause}")
    across = np.cross((0, 1, 0), up) / math.hypot(up[0], up[2])
    axes = np.column_stack([across, np.cross(up, across), up])
    return DepthRoom(depth, settings.focal, points @ axes + (0, 0, height), height, axes)


def find_floor(grid: FloatArray) -> tuple[FloatArray, float] | None:
    """The floor's normal and the camera's height, from each pixel's point: right, ahead and up.

    `grid` (rows, columns, 3) has NaN where there is none. RANSAC takes the plane that has the most
    points on it and the fewest under it, so not a table's top.
    """
    step = math.ceil(math.sqrt(grid[..., 0].size / _SAMPLE))
    grid = grid[::step, ::step]
    facing = _upwards(np.cross(grid[2:, 1:-1] - grid[:-2, 1:-1], grid[1:-1, 2:] - grid[1:-1, :-2]))
    known = np.isfinite(facing).all(axis=2) & np.isfinite(grid[1:-1, 1:-1, 0])
    points, facing = grid[1:-1, 1:-1][known], facing[known]
    tolerance = floor_tolerance(points[:, 1])

    def judged(ups: FloatArray, heights: FloatArray) -> tuple[BoolArray, FloatArray]:
        """Each plane's inliers and its score."""
        over = (ups @ points.T + heights[:, None]) / tolerance
        on = (abs(over) < 1) & (ups @ facing.T > math.cos(math.radians(_MOST_SLOPE)))
        possible = (heights > _HEIGHTS[0]) & (heights < _HEIGHTS[1])
        possible &= ups[:, 2] > math.cos(math.radians(_MOST_TILT))
        possible &= abs(ups[:, 0]) < math.sin(math.radians(_MOST_ROLL))
        return on, np.where(possible, on.mean(axis=1) - 4 * (over < -3).mean(axis=1), -1)

    level = points[facing[:, 2] > math.cos(math.radians(_MOST_TILT))]
    if len(level) < 3:
        return None
    a, b, c = np.random.default_rng(0).choice(level, (3, _TRIALS))
    ups = np.nan_to_num(_upwards(np.cross(b - a, c - a)))
    heights = -(ups * a).sum(axis=1)
    for _ in range(_REFITS):
        on, scores = judged(ups, heights)
        if scores.max() < _LEAST_FLOOR:
            return None
        # A plane is linear in inverse depth, which is what such cameras measure with even noise.
        near = points[on[scores.argmax()]]
        plane = np.linalg.lstsq(near / near[:, 1:2], -1 / near[:, 1], rcond=None)[0]
        heights = np.array([1 / math.hypot(*plane)])
        ups = plane[None] * heights
    return ups[0], float(heights[0])


def _upwards(normals: FloatArray) -> FloatArray:
    """Of unit length, and towards the top of the frame. Those of no length give NaN."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return normals / np.copysign(np.linalg.norm(normals, axis=-1), normals[..., 2])[..., None]
