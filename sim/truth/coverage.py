"""Which parts of a body a rig can light and see."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.rig import Camera, Rig
from ..meshes.mesh import Mesh, Position
from ..tracing.pieces import PIECES, ROOM
from ..tracing.view import View, view_of
from ..tracing.visibility.occlusion import occlude
from ..tracing.world import NEAR, gather

_ACROSS = 1024  # about this many of a body's triangles lie side by side, at most


class Coverage(NamedTuple):
    """One entry for each triangle of a body."""

    area: FloatArray
    seen: BoolArray
    """Whether it is in the image, with nothing before it."""
    unshaded: BoolArray
    """Whether nothing stands between it and a laser: one that sweeps it, if any does."""
    swept: BoolArray
    """Whether it is within a laser's fan, and between its first line and its last."""


def reach(body: Mesh, others: Sequence[Mesh], rig: Rig) -> Coverage:
    """Which of a body's triangles a rig can light and see, judged at their middles."""
    a, b, c = body.vertices[body.faces.T].astype(float)
    middles, meshes = (a + b + c) / 3, (body, *others)
    inside, view, lasers = framed(rig.camera, middles), view_of(rig), _lasers(rig)
    clear = np.array(
        [_in_sight(rig.sheets[own[0]].origin, middles, meshes, view) for own in lasers]
    )
    swept = np.array([_swept(rig, own, middles) for own in lasers])
    by_any = np.logical_or.reduce(swept)
    return Coverage(
        np.linalg.norm(np.cross(b - a, c - a), axis=1) / 2,
        inside & _in_sight(rig.camera.position, middles, meshes, view),
        np.logical_or.reduce(clear & (swept | ~by_any)),
        by_any,
    )


def lit_and_seen(points: FloatArray, meshes: Sequence[Mesh], rig: Rig) -> BoolArray:
    """Which `points` (N, 3) in the air a laser sweeps and the camera sees, past `meshes`."""
    found, view = np.zeros(len(points), bool), view_of(rig)
    seen = np.flatnonzero(framed(rig.camera, points))
    seen = seen[_clear(rig.camera.position, points[seen], meshes, view)]
    for own in _lasers(rig):
        swept = seen[_swept(rig, own, points[seen])]
        found[swept] |= _clear(rig.sheets[own[0]].origin, points[swept], meshes, view)
    return found


def framed(camera: Camera, points: FloatArray) -> BoolArray:
    """Which `points` (N, 3) fall within a camera's image."""
    local = camera.local(points)
    # Far outside the frame, distortion's polynomial folds points back into it.
    corners = camera.normalized(np.array([(0, 0), (1, 0), (0, 1), (1, 1)]) * camera.size)
    inside = (np.abs(local[:, :2]) < 1.2 * np.abs(corners).max(axis=0) * local[:, 2:]).all(axis=1)
    pixels = camera.project(points[inside])
    inside[inside] = np.all((pixels >= -0.5) & (pixels < np.subtract(camera.size, 0.5)), axis=1)
    return inside


def _lasers(rig: Rig) -> list[IntArray]:
    """The lines of each laser."""
    origins = rig.origins
    return [np.flatnonzero((origins == each).all(axis=1)) for each in np.unique(origins, axis=0)]


def _clear(eye: Position, points: FloatArray, meshes: Sequence[Mesh], like: View) -> BoolArray:
    """Which points in the air can be seen from `eye`, by a view for each face of a cube map."""
    rays, clear = points - eye, np.zeros(len(points), bool)
    sides = np.hstack([rays, -rays]).argmax(axis=1)
    for side in np.unique(sides):
        clear[sides == side] = _in_sight(eye, points[sides == side], meshes, like, on_mesh=False)
    return clear


def _in_sight(
    eye: Position, points: FloatArray, meshes: Sequence[Mesh], like: View, on_mesh: bool = True
) -> BoolArray:
    """Which points can be seen from `eye`. Those `on_mesh` are on each face of the first mesh."""
    ahead = points.mean(axis=0) - eye
    side = np.cross(ahead, np.eye(3)[np.abs(ahead).argmin()])
    axes = np.array([side, np.cross(ahead, side), ahead])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    view = like._replace(
        vertical=False, eye=(float(eye[0]), float(eye[1]), float(eye[2])), axes=axes
    )
    x, y, z = view.local(points).T
    x, y = x / np.maximum(z, NEAR), y / np.maximum(z, NEAR)
    pieces = np.zeros(-(-len(points) // ROOM), PIECES)
    faces = np.resize(np.arange(len(points)), (len(pieces), ROOM))
    pieces["count"], pieces["seen"], pieces["face"][:, :ROOM] = ROOM, 1, faces if on_mesh else -1
    pieces["sight"][..., :ROOM] = np.stack([x[faces], y[faces], z[faces]], axis=1)
    spacing = max(float(np.ptp(x)), 1e-4) / _ACROSS
    occlude(gather(meshes, view), pieces, np.empty((0, 3)), spacing, True)
    return (pieces["seen"][:, :ROOM].ravel()[: len(points)] > 0) & (z > NEAR)


def _swept(rig: Rig, lines: IntArray, points: FloatArray) -> BoolArray:
    """Which points the `lines` of one laser sweep."""
    within, above = np.zeros(len(points), bool), []
    for line in lines[[0, -1]]:
        sheet = rig.sheets[line]
        side, up, ahead = rig.axes[line] @ (points - sheet.origin).T
        within |= np.degrees(np.abs(np.arctan2(side, ahead))) <= sheet.fan / 2
        above.append(np.degrees(np.arctan2(up, np.hypot(side, ahead))) - sheet.cone)
    # A calibrated rig's normals may point either way.
    first, middle, last = rig.axes[lines[[0, len(lines) // 2, -1]], 1]
    return within & (above[0] * above[1] * (first @ middle) * (middle @ last) <= 0)
