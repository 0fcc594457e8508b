"""Which parts of a subject the laser cannot light, and which the camera cannot see."""

from collections.abc import Sequence
from enum import IntFlag

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.rig import Rig
from ...sim.mesh import Mesh
from ...sim.tracing.occlusion import first_hits
from ...sim.tracing.raycast import box_of, bundle
from ...sim.tracing.view import View, view_of
from ...sim.tracing.world import gather
from .shapes import axes_towards

_CLEARANCE = 1 - 1e-4  # so that a triangle does not hide its own middle
_CELLS = 128


class Hidden(IntFlag):
    NOT = 0
    FROM_LASER = 1
    FROM_CAMERA = 2
    FROM_BOTH = 3


def hidden(points: FloatArray, meshes: Sequence[Mesh], rig: Rig) -> IntArray:
    """`Hidden` for each of `points` (N, 3): behind one of `meshes`, or outside the rig's reach."""
    view, laser, camera = view_of(rig), rig.origins.mean(axis=0), np.array(rig.camera.position)
    unlit = _blocked(points, meshes, laser, view) | ~_swept(points, rig)
    unseen = _blocked(points, meshes, camera, view) | ~_framed(points, rig)
    return unlit * int(Hidden.FROM_LASER) + unseen * int(Hidden.FROM_CAMERA)


def cast_rays(
    meshes: Sequence[Mesh], view: View, x: FloatArray, y: FloatArray, limit: FloatArray
) -> FloatArray:
    """The depth at which each ray (x, y, 1) of a view meets `meshes`, or else its `limit`."""
    box = box_of(x, y)
    cell = (box[1] - box[0]) / _CELLS, (box[3] - box[2]) / _CELLS
    rays = bundle(x.astype(np.float32), y.astype(np.float32), box, cell)
    depth = limit.astype(np.float32)
    nearest = depth[rays.order]
    first_hits(rays, gather(meshes, view), nearest)
    depth[rays.order] = nearest
    return depth


def _blocked(points: FloatArray, meshes: Sequence[Mesh], eye: FloatArray, like: View) -> BoolArray:
    camera = like.camera.model_copy(update={"position": tuple(eye)})
    view = like._replace(camera=camera, vertical=False, axes=axes_towards(eye, points.mean(axis=0)))
    x, y, z = view.local(points).T
    z = np.maximum(z, 0.01)
    limit = (z * _CLEARANCE).astype(np.float32)
    return cast_rays(meshes, view, x / z, y / z, limit) < limit


def _swept(points: FloatArray, rig: Rig) -> BoolArray:
    """Whether points lie between the first line and the last, and within their fans."""
    above, within = [], []
    for line in (0, rig.lines - 1):
        sheet = rig.sheets[line]
        side, up, ahead = rig.axes[line] @ (points - sheet.origin).T
        # Calibration may turn a sheet's normal either way.
        way = np.sign(rig.axes[line, 1] @ rig.axes[rig.lines // 2, 1])
        above.append(way * (np.arctan2(up, np.hypot(side, ahead)) - np.radians(sheet.cone)))
        within.append(np.arctan2(abs(side), ahead) <= np.radians(sheet.fan / 2))
    return (above[0] * above[1] <= 0) & (within[0] | within[1])


def _framed(points: FloatArray, rig: Rig) -> BoolArray:
    """Whether points lie within the image, whose edges a lens may bend."""
    camera = rig.camera
    x, y, z = camera.local(points).T
    z = np.maximum(z, 1e-9)
    x, y = x / z, y / z
    top, right, bottom, left = camera.normalized(border(rig).reshape(-1, 2)).reshape(4, -1, 2)
    across = (np.interp(y, *left[::-1, ::-1].T) <= x) & (x <= np.interp(y, *right[:, ::-1].T))
    return across & (np.interp(x, *top.T) <= y) & (y <= np.interp(x, *bottom[::-1].T))


def border(rig: Rig, steps: int = 32) -> FloatArray:
    """Pixels (4, steps + 1, 2) along the image's edges, clockwise from its top left corner."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * rig.camera.size - 0.5
    return np.linspace(corners, np.roll(corners, -1, axis=0), steps + 1, axis=1)
