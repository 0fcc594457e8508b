"""A bounding volume hierarchy, split by the binned surface area heuristic (Wald, 2007)."""

from typing import NamedTuple

import numpy as np

from ....core.arrays import FloatArray, IntArray, Records, record
from ....core.jit.kernels import inlined, kernel
from ...vectors import at, minus
from ..world import World

DEEPEST = 72
_LOPSIDED = 40  # below this level nodes are halved, so that none is deeper than `DEEPEST`
_LEAF = 4
_BINS = 8

# A leaf has `count` triangles from `first` on. Otherwise its two children start at `first`.
NODE = record([("low", "f4", 3), ("high", "f4", 3), ("first", "u4"), ("count", "u4")])
TRIANGLE = record([("corner", "f4", 3), ("edges", "f4", (2, 3)), ("face", "i4")])


class Hierarchy(NamedTuple):
    """A world's triangles, in the view's frame, arranged for `rays`."""

    nodes: Records
    triangles: Records


def hierarchy_of(world: World) -> Hierarchy:
    return hierarchy_over(world.vertices, world.faces)


def hierarchy_over(vertices: FloatArray, faces: IntArray) -> Hierarchy:
    """That of any triangles, whose `vertices` are (3, V) float32."""
    return Hierarchy(*_build(vertices, faces))


@kernel
def _build(vertices: FloatArray, faces: IntArray) -> tuple[Records, Records]:
    count = len(faces)
    boxes, order = np.empty((count, 6), np.float32), np.arange(count)
    for face in range(count):
        for k in range(3):
            along = vertices[k]
            a, b, c = along[faces[face, 0]], along[faces[face, 1]], along[faces[face, 2]]
            boxes[face, k], boxes[face, k + 3] = min(a, b, c), max(a, b, c)
    nodes, levels = np.empty(2 * count + 1, NODE), np.zeros(2 * count + 1, np.uint8)
    bins = np.empty((_BINS + 1, 7), np.float32)
    nodes[0].first, nodes[0].count = 0, count
    done, used = 0, 1
    while done < used:
        node = nodes[done]
        first, size = int(node.first), int(node.count)
        own = boxes[first : first + size]
        axis, start, length = _bound(own, node)
        if size > _LEAF:
            left = size // 2
            if length > 0 and levels[done] < _LOPSIDED:
                left = _split(own, order[first:], axis, start, (_BINS - 0.01) / length, bins)
            nodes[used].first, nodes[used].count = first, left
            nodes[used + 1].first, nodes[used + 1].count = first + left, size - left
            levels[used] = levels[used + 1] = levels[done] + 1
            node.first, node.count = used, 0
            used += 2
        done += 1
    triangles = np.empty(count, TRIANGLE)
    for i in range(count):
        triangle, face = triangles[i], order[i]
        a = at(vertices, faces[face, 0])
        ab, ac = minus(at(vertices, faces[face, 1]), a), minus(at(vertices, faces[face, 2]), a)
        triangle.face = face
        for k in range(3):
            triangle.corner[k], triangle.edges[0, k], triangle.edges[1, k] = a[k], ab[k], ac[k]
    return nodes[:used], triangles


@inlined
def _bound(boxes: FloatArray, node: Records) -> tuple[int, float, float]:
    """Set a node's box. Returns the axis, start and length of its doubled centres' longest side."""
    axis, start, length, far = 0, 0.0, 0.0, np.float32(np.inf)
    for k in range(3):
        low, high, least, most = far, -far, far, -far
        for i in range(len(boxes)):
            low, high = min(low, boxes[i, k]), max(high, boxes[i, k + 3])
            centre = boxes[i, k] + boxes[i, k + 3]
            least, most = min(least, centre), max(most, centre)
        # Rounding must not let a ray slip past a flat box.
        slack = 1e-6 * max(abs(low), abs(high), 1e-3) if len(boxes) else 0.0
        node.low[k], node.high[k] = low - slack, high + slack
        if most - least > length:
            axis, start, length = k, float(least), float(most) - float(least)
    return axis, start, length


@inlined
def _split(
    boxes: FloatArray, order: IntArray, axis: int, start: float, scale: float, bins: FloatArray
) -> int:
    """Partition the boxes at the cheapest border of two bins. Returns how many come first."""
    for b in range(_BINS):
        _clear(bins, b)
    for i in range(len(boxes)):
        _grow(bins, _bin(boxes, i, axis, start, scale), boxes, i, 1.0)
    best, border = np.inf, 1
    for candidate in range(1, _BINS):
        cost = _cost(bins, 0, candidate) + _cost(bins, candidate, _BINS)
        if cost < best:
            best, border = cost, candidate
    left = 0
    for i in range(len(boxes)):
        if _bin(boxes, i, axis, start, scale) < border:
            order[i], order[left] = order[left], order[i]
            for k in range(6):
                boxes[i, k], boxes[left, k] = boxes[left, k], boxes[i, k]
            left += 1
    return left


@inlined
def _bin(boxes: FloatArray, i: int, axis: int, start: float, scale: float) -> int:
    return min(int((boxes[i, axis] + boxes[i, axis + 3] - start) * scale), _BINS - 1)


@inlined
def _clear(bins: FloatArray, b: int) -> None:
    """A bin is a box, and then a count."""
    for k in range(3):
        bins[b, k], bins[b, k + 3] = np.inf, -np.inf
    bins[b, 6] = 0


@inlined
def _grow(bins: FloatArray, b: int, boxes: FloatArray, i: int, count: float) -> None:
    for k in range(3):
        bins[b, k] = min(bins[b, k], boxes[i, k])
        bins[b, k + 3] = max(bins[b, k + 3], boxes[i, k + 3])
    bins[b, 6] += count


@inlined
def _cost(bins: FloatArray, first: int, stop: int) -> float:
    """The area of some bins' box, times their count. The spare bin holds their sum."""
    _clear(bins, _BINS)
    for b in range(first, stop):
        _grow(bins, _BINS, bins, b, bins[b, 6])
    x, y, z = (
        bins[_BINS, 3] - bins[_BINS, 0],
        bins[_BINS, 4] - bins[_BINS, 1],
        bins[_BINS, 5] - bins[_BINS, 2],
    )
    return (x * y + y * z + z * x) * bins[_BINS, 6]
