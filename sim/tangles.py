"""Finding surfaces that show their inside as well as their outside."""

import numpy as np

from ..core.arrays import FloatArray, IntArray, kernel

_RAYS = 64  # each way, along each axis
_FEW = 0.002  # of the rays that hit; a posed body's folds stay under this


def is_tangled(vertices: FloatArray, faces: IntArray) -> bool:
    """Whether rays from outside meet some faces from the front and others from the back.

    That is so if a part is inside out, even where every edge has its twin.
    """
    low, size = vertices.min(axis=0), np.ptp(vertices, axis=0)
    points = (vertices - low) * (_RAYS / np.maximum(size, 1e-9, dtype=float))
    sides = np.array([_first_sides(np.roll(points, axis, 1), faces) for axis in range(3)])
    fronts, backs = np.sum(sides > 0), np.sum(sides < 0)
    return bool(min(fronts, backs) > _FEW * (fronts + backs))


@kernel
def _first_sides(points: FloatArray, faces: IntArray) -> FloatArray:
    """For rays up and down the z axis, a number whose sign is the side that each meets first."""
    sides, nearest = np.zeros((2, _RAYS, _RAYS)), np.full((2, _RAYS, _RAYS), np.inf)
    for f in range(len(faces)):
        a, b, c = points[faces[f, 0]], points[faces[f, 1]], points[faces[f, 2]]
        area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
        for i in range(int(min(a[0], b[0], c[0])), min(int(max(a[0], b[0], c[0])) + 1, _RAYS)):
            for j in range(int(min(a[1], b[1], c[1])), min(int(max(a[1], b[1], c[1])) + 1, _RAYS)):
                x, y = i + 0.43 - a[0], j + 0.61 - a[1]  # clear of a regular mesh's edges
                p = (x * (c[1] - a[1]) - y * (c[0] - a[0])) / area
                q = (y * (b[0] - a[0]) - x * (b[1] - a[1])) / area
                z = a[2] + p * (b[2] - a[2]) + q * (c[2] - a[2])
                for way in range(2 * (p >= 0 and q >= 0 and p + q <= 1)):
                    sign = 1 - 2 * way
                    if sign * z < nearest[way, i, j]:
                        nearest[way, i, j], sides[way, i, j] = sign * z, sign * area
    return sides
