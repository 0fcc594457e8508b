"""From stripe centres to points in the world."""

import numpy as np

from .arrays import FloatArray, IntArray
from .rig import Camera, Rig


def triangulate(
    rig: Rig,
    line: int | IntArray,
    pixels: FloatArray,
    camera: int = 0,
    pose: float | FloatArray | None = None,
) -> FloatArray:
    """World points (N, 3), in metres, where the rays through `pixels` (N, 2) meet a line's sheet.

    `line` is one number, or one for each pixel. A ray that runs along the sheet, or meets it only
    behind the camera, gives NaN. The pixels are those of `rig.cameras[camera]`. Given the stage's
    `pose`, one or one for each pixel, the points are in the subject's frame.
    """
    points = _intersections(rig, rig.cameras[camera], line, pixels)
    return points if pose is None or not rig.stage else rig.stage.to_subject(points, pose)


def _intersections(
    rig: Rig, camera: Camera, line: int | IntArray, pixels: FloatArray
) -> FloatArray:
    normals = rig.axes[:, 1]
    x, y = camera.normalized(pixels).T
    starts = camera.position - rig.origins
    # The camera's height over each sheet, and how far a ray climbs for each metre of depth.
    across, down, ahead = (each[line] for each in camera.rotation @ normals.T)
    height, climb = np.vecdot(starts, normals)[line], across * x + down * y + ahead
    sines = np.sin(np.radians([sheet.cone for sheet in rig.sheets]))
    with np.errstate(divide="ignore", invalid="ignore"):
        depth = -height / climb
        if sines.any():
            cone = normals[line], rig.axes[line, 2], sines[line]
            on_cone = _cone_depth(starts[line], camera.rays(pixels), *cone)
            depth = np.where(abs(sines[line]) < 1e-10, depth, on_cone)
    depth[~((depth > 0) & (depth < 1e9))] = np.nan
    local = np.array([x * depth, y * depth, depth, np.ones_like(depth)])
    return local.T @ np.array([*camera.rotation, camera.position])


def _cone_depth(
    start: FloatArray, rays: FloatArray, axis: FloatArray, forward: FloatArray, sine: FloatArray
) -> FloatArray:
    """The root of (axis · p)² = sine² |p|², for p = start + depth × ray, that the fan can light."""
    height, climb, square = np.vecdot(start, axis), np.vecdot(rays, axis), sine**2
    a = climb**2 - square * np.vecdot(rays, rays)
    b = height * climb - square * np.vecdot(start, rays)
    c = height**2 - square * np.vecdot(start, start)
    # This is b² − ac, in a form that stays exact for a cone that is nearly flat.
    lean, area = height[..., None] * rays - climb[..., None] * start, np.cross(start, rays)
    discriminant = square * (np.vecdot(lean, lean) - square * np.vecdot(area, area))
    q = -(b + np.copysign(np.sqrt(discriminant), b))
    roots = np.stack([q / a, c / q])
    points = start + roots[..., None] * rays
    ahead = np.vecdot(points, forward) / np.sqrt(np.vecdot(points, points))
    possible = (roots > 0) & (np.vecdot(points, axis) * sine > 0) & (ahead > 0)
    first, second = np.where(possible, ahead, 0)
    return np.where(first > second, roots[0], np.where(second > 0, roots[1], np.nan))
