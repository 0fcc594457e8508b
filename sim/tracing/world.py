"""The room and the subject as one set of triangles."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import finalize

import numpy as np

from ...core.arrays import FloatArray, IntArray, Whole, inlined, kernel
from ...core.errors import InputError
from ..mesh import FARTHEST, Mesh
from .vectors import Vector, corners, cross, dot, minus, row
from .view import View

_windings: dict[int, float] = {}


class World(NamedTuple):
    """Meshes joined, in the view's frame and in double precision."""

    vertices: FloatArray
    faces: IntArray
    parts: IntArray
    materials: IntArray
    starts: IntArray  # (meshes + 1, 2): each mesh's first vertex and first face
    closed: FloatArray  # (meshes,): 1 if its normals point out, -1 if in, 0 if it has a border
    boxes: FloatArray  # (meshes, 2, 3): its least and greatest coordinates


def gather(meshes: Sequence[Mesh], view: View) -> World:
    starts = [(0, 0)]
    for mesh in meshes:
        starts.append((starts[-1][0] + len(mesh.vertices), starts[-1][1] + len(mesh.faces)))
    vertices, faces = np.empty((starts[-1][0], 3)), np.empty((starts[-1][1], 3), np.int32)
    boxes, eye = np.empty((len(meshes), 2, 3)), view.eye
    for mesh, start, box in zip(meshes, starts, boxes, strict=False):
        if not _copy(mesh.vertices, mesh.faces, view.axes, eye, start, vertices, faces, box):
            raise InputError(
                f"the subject is over {FARTHEST / 1000:g} km away, or nowhere; "
                "check subject.velocity and the file that the subject comes from"
            )
    parts = np.concatenate([mesh.parts for mesh in meshes])
    materials = np.concatenate([mesh.materials for mesh in meshes])
    closed = np.array([_winding(mesh) for mesh in meshes]) * (-1 if view.vertical else 1)
    return World(vertices, faces, parts, materials, np.array(starts), closed, boxes)


@kernel
def _copy(
    points: FloatArray,
    triangles: IntArray,
    axes: FloatArray,
    eye: Vector,
    start: tuple[int, int],
    vertices: FloatArray,
    faces: IntArray,
    box: FloatArray,
) -> bool:
    """Put a mesh in the view's frame, at `start` of the vertices and faces, and find its box.

    Returns whether it can be traced.
    """
    across, down, ahead = row(axes, 0), row(axes, 1), row(axes, 2)
    left = top = near = np.inf
    right = bottom = far = -np.inf
    sound = True
    for v in range(len(points)):
        point, i = minus(row(points, v), eye), np.uintp(start[0] + v)
        x, y, z = dot(point, across), dot(point, down), dot(point, ahead)
        vertices[i, 0], vertices[i, 1], vertices[i, 2] = x, y, z
        sound &= abs(x) + abs(y) + abs(z) < FARTHEST
        left, right = (x if x < left else left), (x if x > right else right)
        top, bottom = (y if y < top else top), (y if y > bottom else bottom)
        near, far = (z if z < near else near), (z if z > far else far)
    box[0, 0], box[0, 1], box[0, 2], box[1, 0], box[1, 1], box[1, 2] = (
        left,
        top,
        near,
        right,
        bottom,
        far,
    )
    source, target = triangles.reshape(-1), faces.reshape(-1)
    for i in range(len(source)):
        target[np.uintp(3 * start[1] + i)] = source[i] + start[0]
    return sound


@inlined
def is_outside(boxes: FloatArray, mesh: int, point: Vector) -> bool:
    """Whether a point is outside a mesh's box."""
    below = above = False
    for k in range(3):
        below, above = (
            below | (point[k] < boxes[mesh, 0, k]),
            above | (point[k] > boxes[mesh, 1, k]),
        )
    return below | above


def _winding(mesh: Mesh) -> float:
    if mesh.tangled:
        return 0.0
    # Posed bodies share one array of faces, so the answer is kept for as long as that lives.
    key = id(mesh.faces)
    if key not in _windings:
        _windings[key] = _find_winding(mesh.vertices, mesh.faces)
        finalize(mesh.faces, _windings.pop, key, None)
    return _windings[key]


@kernel
def _find_winding(vertices: FloatArray, faces: IntArray) -> float:
    """The sign of a closed mesh's volume, or 0 if it is open or its shells differ in that."""
    border, shell = 0, np.arange(len(vertices))
    for f in range(len(faces)):
        i, j, k = _scrambled(faces[f, 0]), _scrambled(faces[f, 1]), _scrambled(faces[f, 2])
        # This is a sum over the three directed edges, in which an edge and its reverse cancel.
        border += (i - j) * (j - k) * (k - i)
        for corner in range(1, 3):
            one, other = _root(shell, faces[f, 0]), _root(shell, faces[f, corner])
            shell[max(one, other)] = min(one, other)
    volumes, outward, inward = np.zeros(len(vertices)), False, False
    for f in range(len(faces)):
        a, b, c = corners(vertices, faces, f)
        volumes[_root(shell, faces[f, 0])] += dot(a, cross(minus(b, a), minus(c, a)))
    for volume in volumes:
        outward, inward = outward | (volume > 0), inward | (volume < 0)
    return 0.0 if border else 1.0 * outward - 1.0 * inward


@inlined
def _root(parents: IntArray, node: Whole) -> Whole:
    at = np.intp(node)
    while parents[at] != at:
        parents[at] = parents[parents[at]]
        at = parents[at]
    return at


@inlined
def _scrambled(number: int) -> Whole:
    bits = (np.int64(number) + 1) * 0x5851F42D4C957F2D
    return bits ^ (bits >> 29)
