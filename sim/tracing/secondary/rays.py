"""Ray casting for kernels: the nearest hit, and any hit. Both sides of a triangle stop a ray.

A distance is a multiple of the ray's direction, which need not be a unit vector.
"""

import numpy as np

from ....core.arrays import FloatArray, IntArray, Real, Records
from ....core.jit.kernels import inlined, kernel
from ...vectors import Vector, cross, dot, minus, moved, row, single, unit
from ..world import World, corners
from .hierarchy import DEEPEST, Hierarchy

_f = np.float32
_OVERLAP = _f(2e-6)  # of neighbouring triangles, so that no ray passes between them


@inlined
def new_stack() -> IntArray:
    """Scratch space for any number of rays, one after another."""
    return np.empty(DEEPEST, np.uint32)


@inlined
def lifted(point: Vector, normal: Vector) -> Vector:
    """A point of a surface, raised along its unit `normal` to where rays clear that surface."""
    return moved(point, normal, 1e-5 * (abs(point[0]) + abs(point[1]) + abs(point[2])) + 1e-7)


@inlined
def normal_facing(world: World, face: int, direction: Vector) -> Vector:
    """A face's unit normal, on the side that a ray along `direction` meets."""
    a, b, c = corners(world.vertices, world.faces, face)
    x, y, z = unit(cross(minus(b, a), minus(c, a)))
    return (-x, -y, -z) if dot((x, y, z), direction) > 0 else (x, y, z)


@inlined
def nearest_hit(
    tree: Hierarchy, origin: Vector, direction: Vector, limit: float, stack: IntArray
) -> tuple[int, float]:
    """The first face that a ray meets before `limit`, or -1, and the distance to it."""
    return _cast(
        tree.nodes, tree.triangles, single(origin), single(direction), _f(limit), False, stack
    )


@inlined
def any_hit(
    tree: Hierarchy, origin: Vector, direction: Vector, limit: float, stack: IntArray
) -> bool:
    """Whether a ray meets anything before `limit`."""
    hit = _cast(
        tree.nodes, tree.triangles, single(origin), single(direction), _f(limit), True, stack
    )
    return hit[0] >= 0


@kernel
def cast_rays(
    tree: Hierarchy, origins: FloatArray, directions: FloatArray
) -> tuple[IntArray, FloatArray]:
    """The face that each ray (N, 3) meets and the distance to it, or -1 and infinity."""
    faces, distances, stack = np.empty(len(origins), np.int32), np.empty(len(origins)), new_stack()
    for i in range(len(origins)):
        faces[i], distances[i] = nearest_hit(
            tree, row(origins, i), row(directions, i), np.inf, stack
        )
    return faces, distances


@inlined
def _cast(
    nodes: Records,
    triangles: Records,
    origin: Vector,
    direction: Vector,
    limit: Real,
    hasty: bool,
    stack: IntArray,
) -> tuple[int, float]:
    """Walk the tree, nearer child first. A `hasty` ray stops at the first hit that it finds."""
    u = np.uintp
    inverse = _inverse(direction[0]), _inverse(direction[1]), _inverse(direction[2])
    face, waiting, index = -1, u(0), u(0)
    while len(triangles):
        first, count = u(nodes[index].first), u(nodes[index].count)
        if count:
            for i in range(first, first + count):
                distance = _to_triangle(triangles[i], origin, direction)
                if distance < limit:
                    face, limit = int(triangles[i].face), distance
            if hasty and face >= 0:
                break
        else:
            left = _to_box(nodes[first], origin, inverse, limit)
            right = _to_box(nodes[first + u(1)], origin, inverse, limit)
            if min(left, right) < np.inf:
                index = first + u(right < left)
                stack[waiting] = first + u(right >= left)
                waiting += u(max(left, right) < np.inf)
                continue
        if not waiting:
            break
        waiting -= u(1)
        index = u(stack[waiting])
    return face, float(limit)


@inlined
def _inverse(value: float) -> Real:
    return _f(1) / (value if abs(value) > _f(1e-20) else _f(1e-20))


@inlined
def _to_box(node: Records, origin: Vector, inverse: tuple[Real, Real, Real], limit: Real) -> Real:
    """The slab test: where a ray enters a node's box, or infinity."""
    enters, leaves = _f(0), limit
    for k in range(3):
        a, b = (node.low[k] - origin[k]) * inverse[k], (node.high[k] - origin[k]) * inverse[k]
        near, far = (a if a < b else b), (a if a > b else b)
        enters, leaves = (near if near > enters else enters), (far if far < leaves else leaves)
    return enters if enters <= leaves * _f(1 + 1e-6) else _f(np.inf)


@inlined
def _to_triangle(triangle: Records, origin: Vector, direction: Vector) -> Real:
    """The Möller-Trumbore test: the distance, or infinity."""
    ab = triangle.edges[0, 0], triangle.edges[0, 1], triangle.edges[0, 2]
    ac = triangle.edges[1, 0], triangle.edges[1, 1], triangle.edges[1, 2]
    offset = minus(origin, (triangle.corner[0], triangle.corner[1], triangle.corner[2]))
    p, q = cross(direction, ac), cross(offset, ab)
    scale = _f(1) / dot(ab, p)
    s, t, distance = dot(offset, p) * scale, dot(direction, q) * scale, dot(ac, q) * scale
    within = (s >= -_OVERLAP) & (t >= -_OVERLAP) & (s + t <= _f(1) + _OVERLAP) & (distance > _f(0))
    return distance if within else _f(np.inf)
