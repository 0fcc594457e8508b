"""The room and the subject as one set of triangles."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import finalize

import numpy as np

from ...core.arrays import FloatArray, IntArray, Whole, inlined, kernel
from ...core.errors import InputError
from ..mesh import FARTHEST, Mesh
from .vectors import Vector, at, cross, dot, doubled, extent, minus, put, row
from .view import View

NEAR = 1e-4  # metres: nothing closer than this to the laser or the lens is traced

_windings: dict[int, float] = {}


class World(NamedTuple):
    """Meshes joined, in the view's frame."""

    vertices: FloatArray  # (3, V)
    faces: IntArray
    parts: IntArray
    materials: IntArray
    starts: IntArray  # (meshes + 1, 2): each mesh's first vertex and first face
    closed: FloatArray  # (meshes,): 1 if its normals point out, -1 if in, 0 if it has a border
    boxes: FloatArray  # (meshes, 2, 3): its least and greatest coordinates


class _Joined(NamedTuple):
    """What does not change when meshes move."""

    sources: list[IntArray]  # held, so that no other array takes the identity of one
    faces: IntArray
    starts: IntArray
    closed: FloatArray


_KEPT = 4
_joined: dict[tuple, _Joined] = {}


def gather(meshes: Sequence[Mesh], view: View) -> World:
    _, faces, starts, closed = _join(meshes)
    vertices, boxes = np.empty((3, starts[-1, 0]), np.float32), np.empty((len(meshes), 2, 3))
    for number, mesh in enumerate(meshes):
        if not _place(mesh.vertices, view.axes, view.eye, starts, number, vertices, boxes):
            raise InputError(
                f"the subject is over {FARTHEST / 1000:g} km away, or nowhere; "
                "check subject.velocity and the file that the subject comes from"
            )
    parts = np.concatenate([mesh.parts for mesh in meshes])
    materials = np.concatenate([mesh.materials for mesh in meshes])
    closed = -closed if view.vertical else closed
    return World(vertices, faces, parts, materials, starts, closed, boxes)


def _join(meshes: Sequence[Mesh]) -> _Joined:
    """Posed bodies share one array of faces, so most scans join the same arrays as one before."""
    key = tuple((id(mesh.faces), len(mesh.vertices), mesh.tangled) for mesh in meshes)
    if known := _joined.get(key):
        return known
    starts = np.cumsum([(0, 0)] + [(len(mesh.vertices), len(mesh.faces)) for mesh in meshes], 0)
    faces = np.empty((starts[-1, 1], 3), np.int32)
    for mesh, (vertex, face) in zip(meshes, starts.tolist(), strict=False):
        np.add(mesh.faces, vertex, out=faces[face : face + len(mesh.faces)])
    closed = np.array([_winding(mesh) for mesh in meshes])
    joined = _Joined([mesh.faces for mesh in meshes], faces, starts, closed)
    if len(_joined) >= _KEPT:
        _joined.clear()
    _joined[key] = joined
    return joined


@kernel
def _place(
    points: FloatArray,
    axes: FloatArray,
    eye: Vector,
    starts: IntArray,
    mesh: int,
    vertices: FloatArray,
    boxes: FloatArray,
) -> bool:
    """Fill in a mesh's vertices and its box. Returns whether it can be traced."""
    first, stop, sound = starts[mesh, 0], starts[mesh + 1, 0], True
    transform(points, axes, eye, vertices, first)
    for k in range(3):
        boxes[mesh, 0, k], boxes[mesh, 1, k] = extent(vertices[k][first:stop])
        sound &= (boxes[mesh, 0, k] > -FARTHEST) & (boxes[mesh, 1, k] < FARTHEST)
    return sound


@inlined
def transform(
    points: FloatArray, axes: FloatArray, eye: Vector, vertices: FloatArray, first: int
) -> None:
    """Put world `points` (N, 3) in a view's frame, as `vertices` (3, V) from the `first` on."""
    across, down, ahead, flat = row(axes, 0), row(axes, 1), row(axes, 2), points.reshape(-1)
    for v in range(len(points)):
        point = minus((flat[3 * v], flat[3 * v + 1], flat[3 * v + 2]), eye)
        put(vertices, first + v, (dot(point, across), dot(point, down), dot(point, ahead)))


@inlined
def corners(vertices: FloatArray, faces: IntArray, face: Whole) -> tuple[Vector, Vector, Vector]:
    """A triangle of the world, in double precision."""
    f = np.uintp(face)
    a, b, c = at(vertices, faces[f, 0]), at(vertices, faces[f, 1]), at(vertices, faces[f, 2])
    return doubled(a), doubled(b), doubled(c)


@inlined
def outward(world: World, mesh: int, eyes: FloatArray) -> float:
    """A mesh's `closed`, or 0 if one of the `eyes` (N, 3) may be within it."""
    within = False
    for eye in range(len(eyes)):
        inside = True
        for k in range(3):
            inside &= world.boxes[mesh, 0, k] <= eyes[eye, k] <= world.boxes[mesh, 1, k]
        within |= inside
    return 0.0 if within else world.closed[mesh]


def _winding(mesh: Mesh) -> float:
    if mesh.tangled:
        return 0.0
    # The answer is kept for as long as the faces live.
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
    volumes, out, inside_out = np.zeros(len(vertices)), False, False
    for f in range(len(faces)):
        a, b, c = row(vertices, faces[f, 0]), row(vertices, faces[f, 1]), row(vertices, faces[f, 2])
        volumes[_root(shell, faces[f, 0])] += dot(a, cross(minus(b, a), minus(c, a)))
    for volume in volumes:
        out, inside_out = out | (volume > 0), inside_out | (volume < 0)
    return 0.0 if border else 1.0 * out - 1.0 * inside_out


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
