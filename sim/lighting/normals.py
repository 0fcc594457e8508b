"""Shading normals, which hide the facets of curved surfaces and keep sharp edges sharp."""

from typing import Any

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.jit.kernels import inlined, kernel
from ..textures.lookup import barycentric, blend
from ..tracing.world import World
from ..vectors import Vector, at, cross, dot, minus, moved, row, scaled

_CREASE = np.float32(np.cos(np.radians(52)))  # an eight-sided tube is round
_MOST_NEIGHBOURS = 64  # a vertex with more is the hub of a flat fan
_f: Any = np.float32


@kernel
def corner_normals(world: World) -> FloatArray:
    """Each face's unit normals (F, 4, 3): at its three corners, and then its own.

    A corner's is the mean, by area, of those faces at its vertex that are not across a crease.
    """
    faces, count = world.faces, world.vertices.shape[1]
    normals, areas = np.empty((len(faces), 4, 3), _f), np.empty(len(faces), _f)
    ends, around = np.zeros(count + 2, np.uint32), np.empty(faces.size, np.uint32)
    for face in range(len(faces)):
        a, b = at(world.vertices, faces[face, 0]), at(world.vertices, faces[face, 1])
        own = cross(minus(b, a), minus(at(world.vertices, faces[face, 2]), a))
        areas[face] = np.sqrt(dot(own, own))
        for k in range(3):
            normals[face, 3, k] = own[k] / (areas[face] + _f(1e-30))
            ends[faces[face, k] + 2] += 1
    for vertex in range(1, len(ends)):
        ends[vertex] += ends[vertex - 1]
    for face in range(len(faces)):
        for k in range(3):
            around[ends[faces[face, k] + 1]] = face
            ends[faces[face, k] + 1] += 1
    for face in range(len(faces)):
        own = _own(normals, face)
        for corner in range(3):
            first, stop = ends[faces[face, corner]], ends[faces[face, corner] + 1]
            total = scaled(own, _f(1e-15))
            for i in range(first, stop if stop - first <= _MOST_NEIGHBOURS else first):
                other = _own(normals, around[i])
                total = moved(total, other, areas[around[i]] * _f(dot(other, own) > _CREASE))
            length = np.sqrt(dot(total, total)) + _f(1e-30)
            for k in range(3):
                normals[face, corner, k] = total[k] / length
    return normals


@inlined
def _own(normals: FloatArray, face: int) -> Vector:
    f = np.uintp(face)
    return normals[f, 3, 0], normals[f, 3, 1], normals[f, 3, 2]


@inlined
def facing(normals: FloatArray, face: int, direction: Vector) -> Vector:
    """A face's own normal, on the side that a ray along `direction` meets."""
    own = _own(normals, face)
    return scaled(own, _f(-1) if dot(own, direction) > 0 else _f(1))


@kernel
def smooth_normals(
    world: World, normals: FloatArray, faces: IntArray, positions: FloatArray
) -> FloatArray:
    """The unit normals (N, 3) at points that the camera sees, on its side."""
    found = np.empty((len(faces), 3), _f)
    for i in range(len(faces)):
        face, point = faces[i], row(positions, i)
        w = barycentric(world, face, point)[0]
        normal = blend(normals, face, w, 0), blend(normals, face, w, 1), blend(normals, face, w, 2)
        side = _f(-1) if dot(_own(normals, face), point) > 0 else _f(1)
        scale = side / np.sqrt(dot(normal, normal) + _f(1e-30))
        found[i, 0], found[i, 1], found[i, 2] = scaled(normal, scale)
    return found
