"""Shaft culling: whether anything may come between a rig and a subject.

The shaft is the convex hull of two boxes, one round the subject and one round the camera and the
lasers. Every ray between the two lies within it.
"""

from collections.abc import Sequence

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.caching import memoized
from ...core.jit.kernels import inlined, kernel
from ...core.rig import Rig
from ..meshes.mesh import Mesh
from ..vectors import Vector, cross, dot, minus, narrowed, row

_SOLE = 1e-4  # metres left off a subject, so that the floor that they stand on is not in the shaft
_SLACK = 1e-5  # metres; even a flat box has some thickness
_LANES = 24  # coordinates: whole vertices, and whole SIMD vectors


def may_obstruct(
    room: tuple[Mesh, ...], others: Sequence[Mesh], subject: Sequence[Mesh], rig: Rig
) -> bool:
    """False only if neither the room nor the `others` can shade or hide any of the subject."""
    ends = _boxes(subject), _box_of_rig(rig)
    ends[0][:, 0, 2] += _SOLE

    def any_of(meshes: Sequence[Mesh], boxes: FloatArray) -> bool:
        near = (meshes[n] for n in _within(boxes, *ends))
        return any(_any_triangle_within(mesh.vertices, mesh.faces, *ends) for mesh in near)

    return any_of(room, _boxes_of_room(room)) or (bool(others) and any_of(others, _boxes(others)))


def _boxes(meshes: Sequence[Mesh]) -> FloatArray:
    """The least and the greatest coordinates of each, as (N, 2, 3)."""
    boxes = np.empty((len(meshes), 2, 3))
    for number, mesh in enumerate(meshes):
        _bound(mesh.vertices, boxes, number)
    return boxes


_boxes_of_room = memoized(2)(_boxes)


@memoized(2)
def _box_of_rig(rig: Rig) -> FloatArray:
    points = np.vstack([rig.origins, rig.camera.position])
    return np.array([[points.min(axis=0), points.max(axis=0)]], float)


@kernel
def _bound(vertices: FloatArray, boxes: FloatArray, number: int) -> None:
    flat = vertices.reshape(-1)
    low, high = np.full(_LANES, np.inf, np.float32), np.full(_LANES, -np.inf, np.float32)
    for first in range(0, len(flat), _LANES):
        some = flat[first : first + _LANES]
        for k in range(len(some)):
            low[k] = some[k] if some[k] < low[k] else low[k]
            high[k] = some[k] if some[k] > high[k] else high[k]
    for k in range(3, _LANES):
        low[k % 3], high[k % 3] = min(low[k % 3], low[k]), max(high[k % 3], high[k])
    for k in range(3):
        boxes[number, 0, k], boxes[number, 1, k] = low[k], high[k]


@kernel
def _within(boxes: FloatArray, subject: FloatArray, rig: FloatArray) -> IntArray:
    """The boxes that reach into the shaft."""
    found, count, start, end = np.empty(len(boxes), np.intp), 0, _joined(subject), _joined(rig)
    for n in range(len(boxes)):
        found[count] = n
        count += _meets(row(boxes[n], 0), row(boxes[n], 1), start, end)
    return found[:count]


@kernel
def _any_triangle_within(
    vertices: FloatArray, faces: IntArray, subject: FloatArray, rig: FloatArray
) -> bool:
    """Whether both the box and the plane of any triangle do."""
    start, end, found, f = _joined(subject), _joined(rig), False, 0
    while f < len(faces) and not found:
        a, b, c = row(vertices, faces[f, 0]), row(vertices, faces[f, 1]), row(vertices, faces[f, 2])
        low, high = _least(_least(a, b), c), _greatest(_greatest(a, b), c)
        normal, f = cross(minus(b, a), minus(c, a)), f + 1
        found = _meets(low, high, start, end) & (
            _side(a, normal, start) * _side(a, normal, end) < 1
        )
    return found


@inlined
def _meets(
    low: Vector, high: Vector, start: tuple[Vector, Vector], end: tuple[Vector, Vector]
) -> bool:
    """Whether a box meets another as that changes steadily from `start` to `end`."""
    span = 0.0, 1.0
    for k in range(3):
        above, below = np.float64(high[k]) + _SLACK, np.float64(low[k]) - _SLACK
        span = narrowed(span, above - start[0][k], above - end[0][k])
        span = narrowed(span, start[1][k] - below, end[1][k] - below)
    return span[0] < span[1]


@inlined
def _side(point: Vector, normal: Vector, box: tuple[Vector, Vector]) -> int:
    """1 or -1 if a box is wholly on one side of a plane, and else 0."""
    size, slope = minus(box[1], box[0]), (abs(normal[0]), abs(normal[1]), abs(normal[2]))
    height = dot(minus(box[0], point), normal) + dot(size, normal) / 2
    reach = dot(size, slope) / 2
    return int(height > reach) - int(height < -reach)


@inlined
def _joined(boxes: FloatArray) -> tuple[Vector, Vector]:
    low, high = row(boxes[0], 0), row(boxes[0], 1)
    for box in boxes:
        low, high = _least(low, row(box, 0)), _greatest(high, row(box, 1))
    return low, high


@inlined
def _least(a: Vector, b: Vector) -> Vector:
    return min(a[0], b[0]), min(a[1], b[1]), min(a[2], b[2])


@inlined
def _greatest(a: Vector, b: Vector) -> Vector:
    return max(a[0], b[0]), max(a[1], b[1]), max(a[2], b[2])
