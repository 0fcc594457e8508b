"""The nearest point of a triangle mesh."""

from typing import NamedTuple

import numpy as np

from ....core.arrays import FloatArray, IntArray, Records
from ....core.jit.kernels import inlined, kernel
from ...vectors import Vector, dot, doubled, minus, moved, row
from .hierarchy import DEEPEST, Hierarchy, hierarchy_over


class Feet(NamedTuple):
    """The places on a surface that are nearest some points."""

    faces: IntArray
    """-1 where none is within the limit."""
    shares: FloatArray
    """(N, 3): barycentric coordinates."""
    points: FloatArray


class SurfaceIndex:
    """A mesh, arranged for finding its nearest points."""

    def __init__(self, vertices: FloatArray, faces: IntArray) -> None:
        self.vertices, self.faces = np.asarray(vertices, float), faces
        # Single precision is ample about the mesh's own middle.
        self.middle = self.vertices[faces[:: len(faces) // 1000 + 1, 0]].mean(axis=0)
        local = np.ascontiguousarray((self.vertices - self.middle).T, np.float32)
        self.tree = hierarchy_over(local, np.ascontiguousarray(faces, np.int32))

    def nearest(self, points: FloatArray, limit: float = np.inf) -> Feet:
        local = np.ascontiguousarray(points - self.middle, float)
        faces, shares = _nearest(self.tree, local, float(limit))
        feet = np.einsum("nk,nkx->nx", shares, self.vertices[self.faces[faces]])
        return Feet(faces, shares, feet)


@kernel
def _nearest(tree: Hierarchy, points: FloatArray, limit: float) -> tuple[IntArray, FloatArray]:
    """Branch and bound, nearer child first."""
    nodes, triangles = tree.nodes, tree.triangles
    faces, shares = np.full(len(points), -1, np.int32), np.zeros((len(points), 3))
    stack, bounds = np.empty(DEEPEST + 2, np.intp), np.empty(DEEPEST + 2)
    for i in range(len(points)):
        point, least, waiting = row(points, i), limit * limit, 1
        stack[0], bounds[0] = 0, 0.0
        while waiting:
            waiting -= 1
            if not bounds[waiting] < least:
                continue
            node = nodes[stack[waiting]]
            first, count = np.intp(node.first), np.intp(node.count)
            for k in range(first, first + count):
                square, s, t = _to_triangle(triangles[k], point)
                if square < least:
                    least, faces[i] = square, triangles[k].face
                    shares[i, 0], shares[i, 1], shares[i, 2] = 1 - s - t, s, t
            if not count:
                left, right = _to_box(nodes[first], point), _to_box(nodes[first + 1], point)
                stack[waiting], bounds[waiting] = first + (right >= left), max(left, right)
                stack[waiting + 1], bounds[waiting + 1] = first + (right < left), min(left, right)
                waiting += 2
    return faces, shares


@inlined
def _to_box(node: Records, point: Vector) -> float:
    square = 0.0
    for k in range(3):
        square += max(node.low[k] - point[k], point[k] - node.high[k], 0.0) ** 2
    return square


@inlined
def _to_triangle(triangle: Records, point: Vector) -> tuple[float, float, float]:
    """The squared distance, and the nearest point's shares of the two edges."""
    ab = doubled((triangle.edges[0, 0], triangle.edges[0, 1], triangle.edges[0, 2]))
    ac = doubled((triangle.edges[1, 0], triangle.edges[1, 1], triangle.edges[1, 2]))
    offset = minus(point, doubled((triangle.corner[0], triangle.corner[1], triangle.corner[2])))
    bb, bc, cc, b, c = dot(ab, ab), dot(ab, ac), dot(ac, ac), dot(offset, ab), dot(offset, ac)
    area = bb * cc - bc * bc
    s, t = (cc * b - bc * c) / area, (bb * c - bc * b) / area
    if area > 1e-12 * bb * cc and s >= 0 and t >= 0 and s + t <= 1:
        gap = moved(moved(offset, ab, -s), ac, -t)
        return dot(gap, gap), s, t
    first, s = _to_edge(offset, ab)
    second, t = _to_edge(offset, ac)
    third, u = _to_edge(minus(offset, ab), minus(ac, ab))
    if third < min(first, second):
        return third, 1 - u, u
    return (first, s, 0.0) if first <= second else (second, 0.0, t)


@inlined
def _to_edge(offset: Vector, edge: Vector) -> tuple[float, float]:
    share = min(max(dot(offset, edge) / max(dot(edge, edge), 1e-300), 0.0), 1.0)
    gap = moved(offset, edge, -share)
    return dot(gap, gap), share
