"""Texture coordinates for meshes that have none."""

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.jit.kernels import kernel
from ..vectors import cross, dot, doubled, minus, row


@kernel
def projected(vertices: FloatArray, faces: IntArray, girth: float) -> FloatArray:
    """Each corner's (u, v) in metres, as (F, 3, 2).

    A face that is about level takes x and y. On any other v is the height, and u runs along X or Y,
    as on a box; or, given a `girth`, round the Z axis, with 0 at the front.
    """
    uv = np.empty((len(faces), 3, 2), np.float32)
    for face in range(len(faces)):
        a = doubled(row(vertices, faces[face, 0]))
        b, c = doubled(row(vertices, faces[face, 1])), doubled(row(vertices, faces[face, 2]))
        normal = cross(minus(b, a), minus(c, a))
        aside = np.hypot(normal[0], normal[1])
        along, first = (0.0, np.sign(normal[0]), 0.0), 0.0
        if abs(normal[1]) > abs(normal[0]):
            along = -np.sign(normal[1]), 0.0, 0.0
        for k, corner in enumerate((a, b, c)):
            u, v = dot(corner, along), corner[2]
            if not aside > (0.3 if girth else 0.9) * abs(normal[2]):
                u, v = corner[0], corner[1]
            elif girth:
                turns = np.arctan2(corner[0], -corner[1]) / (2 * np.pi)
                first = first if k else turns
                u = girth * (turns - np.rint(turns - first))  # a face stays whole at the seam
            uv[face, k, 0], uv[face, k, 1] = u, v
    return uv
