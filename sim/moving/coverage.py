"""Which parts of a subject a moving rig lights and sees, as each of them crosses a sheet."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.rig import Rig
from ...core.stage import MotionStage
from ..meshes.mesh import Mesh
from ..tracing.secondary.hierarchy import hierarchy_of
from ..tracing.secondary.rays import cast_rays
from ..tracing.view import View
from ..tracing.world import gather
from ..truth.coverage import framed, lit_and_seen
from .shot import MovingShot

_TURN_STEP = 5.0  # degrees between the poses that bracket a crossing
_MOST_LINES = 16
_OFF = 1e-3  # of the way to the camera, which puts a point in the air
_CLEAR = 1e-5  # of a ray's length, which keeps it off the surface that it ends on


class Visibility(NamedTuple):
    """One entry for each point, for the crossing at which it fares best."""

    lit: BoolArray
    seen: BoolArray


class SurfacePoints(NamedTuple):
    """Points (N, 3) in the subject's frame, and their triangles' normals, either way round."""

    points: FloatArray
    normals: FloatArray

    @classmethod
    def middles(cls, meshes: Sequence[Mesh]) -> "SurfacePoints":
        """One for each triangle."""
        a, b, c = _corners(meshes)
        return cls((a + b + c) / 3, np.cross(b - a, c - a))

    @classmethod
    def scattered(cls, meshes: Sequence[Mesh], count: int) -> "SurfacePoints":
        """Spread evenly by area, and the same each time."""
        (a, b, c), rng = _corners(meshes), np.random.default_rng(0)
        normals = np.cross(b - a, c - a)
        areas = np.linalg.norm(normals, axis=1)
        faces, shares = (
            rng.choice(len(a), count, p=areas / areas.sum()),
            rng.dirichlet([1] * 3, count),
        )
        return cls(np.einsum("nk,knc->nc", shares, [a[faces], b[faces], c[faces]]), normals[faces])


def sight_of(shot: MovingShot, surface: SurfacePoints) -> Visibility:
    """Whether each point is lit and seen, by a stage with no errors and steps that are fine enough.

    A rig with no stage covers whatever lies between its first and last lines.
    """
    rig, view, (points, normals) = shot.rig, shot.setup.view, surface
    own = [mesh for subject in shot.subjects for mesh in subject.meshes]
    if not (stage := rig.stage):
        heads = [rig.head(camera) for camera in range(len(rig.cameras))]
        both = np.any([_from_outside(head, surface, (*own, *shot.room)) for head in heads], axis=0)
        return Visibility(both, both)
    subject, room = Occluders(own, view), Occluders(shot.room, view)

    def clear(eye: Sequence[float], which: IntArray, poses: FloatArray) -> tuple[BoolArray, ...]:
        """Whether points can be seen from a place on the rig, and from which side."""
        ends, start = points[which], stage.to_subject(np.array(eye, float), poses)
        side = np.vecdot(start - ends, normals[which]) > 0
        carried = stage.carries == "subject"  # and so the room stays with the heads
        rays = (np.array(eye, float), stage.to_world(ends, poses)) if carried else (start, ends)
        return subject.spare(start, ends) & room.spare(*rays), side

    best = np.zeros(len(points), int)  # 2 for lit, and 1 for seen
    for line, which, poses in _crossings(rig, stage, points, shot.schedule.poses or (0,)):
        sheet, places = rig.sheets[line], stage.to_world(points[which], poses)
        lit, laser_side = clear(sheet.origin, which, poses)
        for camera in sheet.cameras or range(len(rig.cameras)):
            seen, side = clear(rig.cameras[camera].position, which, poses)
            seen &= framed(rig.cameras[camera], places) & ~(lit & (side != laser_side))
            np.maximum.at(best, which, 2 * lit + seen)
    return Visibility(best >= 2, best % 2 == 1)


class Occluders:
    """Meshes that may block a line of sight. Any `view` near them will do."""

    def __init__(self, meshes: Sequence[Mesh], view: View) -> None:
        self._view, self._tree = view, hierarchy_of(gather(meshes, view))

    def spare(self, starts: FloatArray, ends: FloatArray) -> BoolArray:
        """Which segments meet nothing on their way."""
        starts, ends = map(self._view.local, np.broadcast_arrays(starts, ends))
        return cast_rays(self._tree, starts, ends - starts)[1] > 1 - _CLEAR


def _corners(meshes: Sequence[Mesh]) -> FloatArray:
    return np.concatenate([mesh.vertices[mesh.faces.T] for mesh in meshes], axis=1, dtype=float)


def _from_outside(head: Rig, surface: SurfacePoints, meshes: Sequence[Mesh]) -> BoolArray:
    """`lit_and_seen` of points just off the surface, on the camera's side."""
    rays = head.camera.position - surface.points
    return lit_and_seen(surface.points + _OFF * rays, meshes, head)


def _crossings(
    rig: Rig, stage: MotionStage, points: FloatArray, poses: Sequence[float]
) -> Iterator[tuple[int, IntArray, FloatArray]]:
    """For some of the lines: the points that cross its fan, and the pose at which each does."""
    first, last = min(poses), max(poses)
    count = 16
    if stage.kind == "turntable":
        last = min(last + (last - first) / max(len(set(poses)) - 1, 1), first + 360)
        count = 2 + int((last - first) / _TURN_STEP)
    steps = np.linspace(first, last, count)
    places = np.array([stage.to_world(points, pose) for pose in steps], np.float32)
    for line in np.unique(np.linspace(0, rig.lines - 1, _MOST_LINES).round().astype(int)).tolist():
        sheet, (side, normal, forward) = rig.sheets[line], rig.axes[line]
        rays = places - np.float32(sheet.origin)
        height = rays @ normal - np.sin(np.radians(sheet.cone)) * np.linalg.norm(rays, axis=2)
        step, which = np.nonzero((height[:-1] > 0) != (height[1:] > 0))
        before, after = height[step, which], height[step + 1, which]
        at = steps[step] + (steps[1] - steps[0]) * before / (before - after)
        rays = stage.to_world(points[which], at) - sheet.origin
        within = np.degrees(np.abs(np.arctan2(rays @ side, rays @ forward))) <= sheet.fan / 2
        yield line, which[within], at[within]
