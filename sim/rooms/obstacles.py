"""Collision tests of spheres against a room's walls and furniture, and against other bodies."""

import math
from typing import NamedTuple, Self

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.caching import memoized
from ...core.jit.kernels import inlined, kernel
from ..meshes.mesh import FARTHEST
from ..vectors import Vector, minus, row
from .plan import FloorPlan, to_box, within_outline

WALLS, BODIES, NOTHING = -1, -2, -3
"""Owners of solids, besides a plan's items, which count from 0."""
GIVE, CUSHIONING = 0.006, 0.024
"""How far, in metres, a body may sink into a solid, and into the item that bears it."""

_CHUNK = 16  # spheres that are culled together
_COS, _SIN, _ROUNDING, _OWNER = range(6, 10)
_OPEN = FARTHEST * np.array([(-1.0, -1.0), (1, -1), (1, 1), (-1, 1)])
_STILL = np.zeros((1, 4))


class Obstacles(NamedTuple):
    """What bodies must stay out of. The floor is not among them."""

    outline: FloatArray
    ceiling: float
    solids: FloatArray
    """Rounded boxes (N, 10): centre, half-sizes, the yaw's cosine and sine, rounding and owner."""

    @classmethod
    def of_boxes(cls, boxes: FloatArray, owners: IntArray | int = 0) -> Self:
        """From `boxes` (N, 7), as in `Item.solids`, with no walls."""
        solids, yaws = np.zeros((len(boxes), 10)), np.radians(boxes[:, 6])
        solids[:, :6], solids[:, _OWNER] = boxes[:, :6], owners
        solids[:, _COS], solids[:, _SIN] = np.cos(yaws), np.sin(yaws)
        return cls(_OPEN, math.inf, solids)

    def with_body(self, spheres: FloatArray, margin: float) -> Self:
        """These, and a body's `spheres` (N, 4), each larger by `margin`."""
        solids = np.zeros((len(spheres), 10))
        solids[:, :3], solids[:, _ROUNDING] = spheres[:, :3], spheres[:, 3] + margin
        solids[:, _COS], solids[:, _OWNER] = 1, BODIES
        return self._replace(solids=np.concatenate([self.solids, solids]))

    def blocker(self, spheres: FloatArray, bearer: int = NOTHING) -> int:
        """The owner of something that `spheres` (N, 4) reach into, or `NOTHING`."""
        return _first_clear(spheres, _STILL, *self, bearer)[1]

    def first_clear(
        self, spheres: FloatArray, places: FloatArray, bearer: int = NOTHING
    ) -> tuple[int, int]:
        """The first of `places` (M, 4), each x, y, z and yaw, where `spheres` (N, 4) are clear.

        If there is none, the result is M, and then the owner of what blocks the first.
        """
        return _first_clear(spheres, places, *self, bearer)


@memoized(8)
def obstacles_in(plan: FloorPlan) -> Obstacles:
    """A room's walls, ceiling and items. An open room's only wall is the far one."""
    boxes = np.concatenate([np.empty((0, 7)), *(item.solids for item in plan.items)])
    owners = np.arange(len(plan.items)).repeat([len(item.solids) for item in plan.items])
    stage = np.minimum(_OPEN, (FARTHEST, plan.outline[:, 1].max()))
    outline = np.ascontiguousarray(plan.outline, float) if plan.is_enclosed else stage
    return Obstacles(outline, float(plan.height), Obstacles.of_boxes(boxes, owners).solids)


@kernel
def _first_clear(
    spheres: FloatArray,
    places: FloatArray,
    outline: FloatArray,
    ceiling: float,
    solids: FloatArray,
    bearer: int,
) -> tuple[int, int]:
    whole, near, first = _bounding(spheres), np.empty(len(solids), np.intp), NOTHING
    chunks = np.empty((-(-len(spheres) // _CHUNK), 4))
    for chunk in range(len(chunks)):
        bound = _bounding(spheres[chunk * _CHUNK : (chunk + 1) * _CHUNK])
        for k in range(4):  # assigning a whole row would take a second more to compile
            chunks[chunk, k] = bound[k]
    for number in range(len(places)):
        x, y, z, yaw = places[number]
        move = x, y, z, math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
        count, bound = 0, _moved(whole, move)
        for solid in range(len(solids)):
            if _depth(bound, solids, solid) > 0:
                near[count], count = solid, count + 1
        owner = _blocker(spheres, chunks, move, outline, ceiling, solids, near[:count], bearer)
        if owner == NOTHING:
            return number, NOTHING
        first = first if number else owner
    return len(places), first


_Sphere = tuple[float, float, float, float]
_Move = tuple[float, float, float, float, float]


@inlined
def _blocker(
    spheres: FloatArray,
    chunks: FloatArray,
    move: _Move,
    outline: FloatArray,
    ceiling: float,
    solids: FloatArray,
    near: IntArray,
    bearer: int,
) -> int:
    for chunk in range(len(chunks)):
        bound = _moved(_sphere(chunks, chunk), move)
        start, stop = chunk * _CHUNK, min((chunk + 1) * _CHUNK, len(spheres))
        if _beyond(bound, outline, ceiling) > GIVE:
            for sphere in range(start, stop):
                if _beyond(_moved(_sphere(spheres, sphere), move), outline, ceiling) > GIVE:
                    return WALLS
        for solid in near:
            give = CUSHIONING if solids[solid, _OWNER] == bearer else GIVE
            if _depth(bound, solids, solid) > give:
                for sphere in range(start, stop):
                    if _depth(_moved(_sphere(spheres, sphere), move), solids, solid) > give:
                        return int(solids[solid, _OWNER])
    return NOTHING


@inlined
def _beyond(sphere: _Sphere, outline: FloatArray, ceiling: float) -> float:
    x, y, z, radius = sphere
    return radius - min(within_outline(outline, x, y), ceiling - z)


@inlined
def _depth(sphere: _Sphere, solids: FloatArray, solid: int) -> float:
    return sphere[3] - distance_to((sphere[0], sphere[1], sphere[2]), solids, solid)


@inlined
def distance_to(point: Vector, solids: FloatArray, solid: int) -> float:
    """The signed distance to one of `Obstacles.solids`."""
    x, y, z = minus(point, row(solids, solid))
    c, s = solids[solid, _COS], solids[solid, _SIN]
    return to_box(c * x + s * y, c * y - s * x, z, solids, solid) - solids[solid, _ROUNDING]


@inlined
def _sphere(spheres: FloatArray, number: int) -> _Sphere:
    return spheres[number, 0], spheres[number, 1], spheres[number, 2], spheres[number, 3]


@inlined
def _moved(sphere: _Sphere, move: _Move) -> _Sphere:
    (x, y, z, radius), (dx, dy, dz, c, s) = sphere, move
    return dx + c * x - s * y, dy + s * x + c * y, dz + z, radius


@inlined
def _bounding(spheres: FloatArray) -> _Sphere:
    """A sphere about them all."""
    x = y = z = radius = 0.0
    for n in range(len(spheres)):
        x, y, z = x + spheres[n, 0], y + spheres[n, 1], z + spheres[n, 2]
    x, y, z = x / len(spheres), y / len(spheres), z / len(spheres)
    for n in range(len(spheres)):
        square = (spheres[n, 0] - x) ** 2 + (spheres[n, 1] - y) ** 2 + (spheres[n, 2] - z) ** 2
        radius = max(radius, math.sqrt(square) + spheres[n, 3])
    return x, y, z, radius
