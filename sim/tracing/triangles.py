"""Triangles made ready to meet the camera's rays, several at a time."""

from typing import Any

import numpy as np

from ...core.arrays import FloatArray, IntArray, Whole
from ...core.kernels import inlined
from ...core.lanes import where
from ..vectors import Vector, at, cross, dot, doubled, moved, put, scaled, single
from .world import NEAR, World

BATCH = 64
TRIANGLES = np.dtype([("corners", "f4", (3, 3, BATCH)), ("planes", "f4", (4, 3, BATCH))])

Planes = tuple[Vector, Vector, Vector, Vector]
"""The normals of the planes through the camera and each edge, and the triangle's own plane."""


@inlined
def prepare(world: World, faces: IntArray, batch: Any) -> None:
    """Fill a record of `TRIANGLES` for up to `BATCH` faces."""
    for k in range(len(faces)):
        face = np.uintp(faces[k])
        for corner in range(3):
            put(batch.corners[corner], k, at(world.vertices, world.faces[face, corner]))
    for k in range(BATCH):
        a, b, c = at(batch.corners[0], k), at(batch.corners[1], k), at(batch.corners[2], k)
        p, q, r, own = planes_of(doubled(a), doubled(b), doubled(c))
        put(batch.planes[0], k, p)
        put(batch.planes[1], k, q)
        put(batch.planes[2], k, r)
        put(batch.planes[3], k, own)


@inlined
def prepared(batch: Any, k: Whole) -> Planes:
    planes = batch.planes
    return at(planes[0], k), at(planes[1], k), at(planes[2], k), at(planes[3], k)


@inlined
def planes_of(a: Vector, b: Vector, c: Vector) -> Planes:
    """Neighbours share an edge's plane to the last bit, so no ray slips between them."""
    p, q, r = cross(b, c), cross(c, a), cross(a, b)
    volume = dot(a, p)
    sign, own = np.copysign(1.0, volume), scaled(moved(moved(p, q, 1.0), r, 1.0), 1 / volume)
    return single(scaled(p, sign)), single(scaled(q, sign)), single(scaled(r, sign)), single(own)


@inlined
def nearness(plane: Vector, x: Any, y: Any) -> Any:
    """One over the depths at which rays (x, y, 1) meet a triangle's own plane."""
    return plane[0] * x + plane[1] * y + plane[2]


@inlined
def meet(planes: Planes, x: FloatArray, y: FloatArray) -> FloatArray:
    """The same in the lanes where a ray meets the triangle itself, and 0 in the others."""
    found = nearness(planes[3], x, y)
    inside = (nearness(planes[0], x, y) >= 0) & (nearness(planes[1], x, y) >= 0)
    return where(inside & (nearness(planes[2], x, y) >= 0) & (found < 1 / NEAR), found, 0)
