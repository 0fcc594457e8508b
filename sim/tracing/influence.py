"""The part of the image that a mesh can change, by what it shows, hides or shades."""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import FloatArray, kernel
from ..mesh import Mesh
from .cut import NEAR
from .vectors import Vector, dot, row
from .view import Projection, View, pixel, within_reach

Box = tuple[int, int, int, int]
"""The first column and the one after the last, and then the same for rows. It may overhang."""

_SAMPLES = 17  # along each side of a box, which distortion bends


def footprint(meshes: Sequence[Mesh], view: View) -> Box:
    """The pixels that the meshes cover."""
    return _pixels(_extremes(meshes, view, {(0.0, 0.0)}), view.projection)


def influence(meshes: Sequence[Mesh], view: View, origins: FloatArray) -> tuple[int, int, float]:
    """The columns that hold the meshes and their shadows from `origins`, and their least depth.

    A point's shadow lies, in the image, between the point and where its ray would vanish.
    """
    (left, _, near), (right, _, far) = origins.min(axis=0).tolist(), origins.max(axis=0).tolist()
    eyes = {(x, z) for x in (left, right) for z in (near, far)} | {(0.0, 0.0)}
    extremes = _extremes(meshes, view, eyes)
    extremes[2:4] = view.projection.bounds[2:]
    return *_pixels(extremes, view.projection)[:2], max(float(extremes[4]), NEAR)


def _extremes(meshes: Sequence[Mesh], view: View, eyes: set[tuple[float, float]]) -> FloatArray:
    """The least and most x/z, the same of y/z, and the least z, seen from each eye's x and z."""
    extremes = np.array([np.inf, -np.inf, np.inf, -np.inf, np.inf])
    shift = view.axes @ view.camera.position
    for mesh in meshes:
        for x, z in eyes:
            _widen(extremes, mesh.vertices, view.axes, (shift[0] + x, shift[1], shift[2] + z))
    if extremes[4] < NEAR:
        extremes[:4] = -np.inf, np.inf, -np.inf, np.inf
    return extremes


@kernel
def _widen(extremes: FloatArray, vertices: FloatArray, axes: FloatArray, eye: Vector) -> None:
    left, right, top, bottom, nearest = extremes
    across, down, ahead = row(axes, 0), row(axes, 1), row(axes, 2)
    for v in range(len(vertices)):
        point = row(vertices, v)
        z = dot(point, ahead) - eye[2]
        inverse = 1 / z
        x, y = (dot(point, across) - eye[0]) * inverse, (dot(point, down) - eye[1]) * inverse
        left, right = (x if x < left else left), (x if x > right else right)
        top, bottom = (y if y < top else top), (y if y > bottom else bottom)
        nearest = z if z < nearest else nearest
    extremes[0], extremes[1], extremes[2], extremes[3], extremes[4] = (
        left,
        right,
        top,
        bottom,
        nearest,
    )


@kernel
def _pixels(slopes: FloatArray, lens: Projection) -> Box:
    left, right = max(slopes[0], lens.bounds[0]), min(slopes[1], lens.bounds[1])
    top, bottom = max(slopes[2], lens.bounds[2]), min(slopes[3], lens.bounds[3])
    if left > right or top > bottom:
        return 0, 0, 0, 0
    low, high = (np.inf, np.inf), (-np.inf, -np.inf)
    for i in range(4 * _SAMPLES):
        share, side = i % _SAMPLES / (_SAMPLES - 1), i // _SAMPLES
        x = (left, right, left + share * (right - left), left + share * (right - left))[side]
        y = (top + share * (bottom - top), top + share * (bottom - top), top, bottom)[side]
        u, v = pixel(lens, *within_reach(lens, x, y))
        low, high = (min(low[0], u), min(low[1], v)), (max(high[0], u), max(high[1], v))
    return int(low[0]) - 1, int(high[0]) + 2, int(low[1]) - 1, int(high[1]) + 2
