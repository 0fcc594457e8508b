"""Which points the camera can see.

The rays share an origin, so they go into a grid and each triangle visits only the cells under it.
No tree is built over the triangles, which move for every scan.
"""

from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray, Whole, inlined, kernel
from .cut import NEAR
from .facing import ends, flattened, meet, one_side, passes_by, wedge
from .world import World

CLEARANCE = np.float32(1 - 2e-5)  # a blocker must be nearer than this share of the depth
_MOST_CELLS = 2048  # each way
_FAR = np.float32(1e9)
_RAY = np.dtype([("x", "f4"), ("y", "f4"), ("depth", "f4"), ("number", "u4")])


class Targets(NamedTuple):
    """Points (x, y, 1) × depth, each on the triangle `face[owner]`."""

    x: FloatArray
    y: FloatArray
    depth: FloatArray
    owner: IntArray
    face: IntArray


class Grid(NamedTuple):
    """Cells, column by column, over a box in (x/z, y/z)."""

    left: np.float32
    top: np.float32
    across: np.float32  # cells in a unit of x
    down: np.float32
    columns: int
    rows: int


def unhidden(
    world: World,
    lasers: FloatArray,
    targets: Targets,
    bounds: tuple[float, float, float, float],
    cell: tuple[float, float],
) -> BoolArray:
    """For each target within `bounds`, whether the way to the camera is clear.

    Triangles that face away are the ones tried, as most of those lie behind every lit point.
    """
    flat = flattened(world.vertices)
    meshes, grid = _survey(world, flat, targets, bounds, cell)
    blockers = one_side(world, flat, meshes, lasers, 1.0)
    return _cast(world, flat, blockers, targets, grid)


@kernel
def _survey(
    world: World,
    flat: FloatArray,
    targets: Targets,
    bounds: tuple[float, float, float, float],
    cell: tuple[float, float],
) -> tuple[IntArray, Grid]:
    """The meshes that may hide a target, and a grid over them with cells of about this size."""
    starts, meshes, count = world.starts, np.empty(len(world.closed), np.intp), 0
    left, right, top, bottom = bounds[1], bounds[0], bounds[3], bounds[2]
    for mesh in range(len(meshes)):
        if not _may_hide(world, mesh, targets):
            continue
        meshes[count], count = mesh, count + 1
        own = slice(starts[mesh, 0], starts[mesh + 1, 0])
        wide, tall = _span(flat[0][own]), _span(flat[1][own])
        if world.boxes[mesh, 0, 2] < NEAR:  # it reaches behind the camera, so may cover anything
            wide = tall = -np.inf, np.inf
        left, right = min(left, wide[0]), max(right, wide[1])
        top, bottom = min(top, tall[0]), max(bottom, tall[1])
    left, top = max(left, bounds[0]), max(top, bounds[2])
    width = max(min(right, bounds[1]) - left, cell[0]) * 1.001
    height = max(min(bottom, bounds[3]) - top, cell[1]) * 1.001
    columns, rows = min(int(width / cell[0]), _MOST_CELLS), min(int(height / cell[1]), _MOST_CELLS)
    single = np.float32
    corner, density = (single(left), single(top)), (single(columns / width), single(rows / height))
    return meshes[:count], Grid(*corner, *density, columns, rows)


@inlined
def _may_hide(world: World, mesh: int, targets: Targets) -> bool:
    """Whether a mesh is in front of the camera, and is not a wall with nothing behind it."""
    first, stop = world.starts[mesh, 1], world.starts[mesh + 1, 1]
    x, y, depth = targets[:3]
    behind = stop - first > 2
    for face in range(first, first if behind else stop):
        p, q, r, volume = wedge(world.vertices, world.faces, face)
        scale = CLEARANCE / volume
        a, b = np.float32((p[0] + q[0] + r[0]) * scale), np.float32((p[1] + q[1] + r[1]) * scale)
        c = np.float32((p[2] + q[2] + r[2]) * scale)
        for i in range(len(x)):
            behind |= (a * x[i] + b * y[i] + c) * depth[i] > np.float32(1)
    return behind and world.boxes[mesh, 1, 2] > NEAR


@inlined
def _span(values: FloatArray) -> tuple[float, float]:
    """Bounds of some slopes, found in whole steps, since those vectorise."""
    low, high = np.int32(2**30), np.int32(-(2**30))
    for i in range(len(values)):
        step = np.int32(_clipped(values[i], np.float32(-1024), np.float32(1024)) * np.float32(8192))
        low, high = min(low, step), max(high, step)
    return (low - 1) / 8192, (high + 1) / 8192


@inlined
def _clipped(value: np.float32, low: np.float32, high: np.float32) -> np.float32:
    value = value if value > low else low
    return value if value < high else high


@inlined
def _cells(values: FloatArray, start: np.float32, density: np.float32, count: int) -> IntArray:
    """Each value's cell, counted from 1, with 0 and `count` + 1 for those outside."""
    cells, last = np.empty(len(values), np.uint16), np.float32(count + 1)
    for i in range(len(values)):
        place = (values[i] - start) * density + np.float32(1)
        cells[i] = np.int32(_clipped(place, np.float32(0), last))
    return cells


@inlined
def _bundle(targets: Targets, grid: Grid) -> tuple[np.ndarray, IntArray, FloatArray]:
    """The rays in order of cell, where each cell's start, and the deepest in every three down."""
    x, y, depth = targets[:3]
    u, pitch = np.uintp, np.uintp(grid.rows + 2)
    column = _cells(x, grid.left, grid.across, grid.columns)
    line = _cells(y, grid.top, grid.down, grid.rows)
    cells, inside, count = np.empty(len(x) + 1, np.uint32), np.empty(len(x) + 1, np.uint32), u(0)
    for i in range(len(x)):
        cells[count], inside[count] = column[i] * pitch + line[i], i
        count += u((u(column[i] - 1) < u(grid.columns)) & (u(line[i] - 1) < u(grid.rows)))
    starts = np.zeros((grid.columns + 2) * (grid.rows + 2) + 2, np.uint32)
    deepest, ranks = np.zeros(len(starts), np.float32), np.empty(count, np.uint32)
    for k in range(count):
        c, far = u(cells[k]), depth[inside[k]]
        ranks[k] = starts[c + u(1)]
        starts[c + u(1)] = ranks[k] + np.uint32(1)
        deepest[c] = far if far > deepest[c] else deepest[c]
    total = np.uint32(0)
    for c in range(len(starts)):
        total = np.uint32(total + starts[c])
        starts[c] = total
    rays = np.empty(count, _RAY)
    for k in range(count):
        i = inside[k]
        ray: Any = rays[u(starts[cells[k]]) + u(ranks[k])]
        ray.x, ray.y, ray.depth, ray.number = x[i], y[i], depth[i] * CLEARANCE, i
    for c in range(len(deepest) - 2):
        far = deepest[c] if deepest[c] > deepest[c + 1] else deepest[c + 1]
        deepest[c] = far if far > deepest[c + 2] else deepest[c + 2]
    return rays, starts, deepest


@kernel
def _cast(
    world: World, flat: FloatArray, blockers: IntArray, targets: Targets, grid: Grid
) -> BoolArray:
    vertices, faces, u, pitch = world.vertices, world.faces, np.uintp, np.uintp(grid.rows + 2)
    xs, ys, zs = flat[0], flat[1], flat[2]
    rays, starts, deepest = _bundle(targets, grid)
    column = _cells(xs, grid.left, grid.across, grid.columns)
    line = _cells(ys, grid.top, grid.down, grid.rows)
    # Most triangles fall between the rays or behind their ends. Sifting those out first needs no
    # branch to be guessed.
    busy, count = np.empty(len(blockers) + 1, np.uint32), u(0)
    for face in blockers:
        first, last, upper, lower = _under(column, line, pitch, faces, face)
        middle, nearest = max(lower, upper + u(2)) - u(2), ends(zs, faces, face)[0]
        left = (nearest < deepest[first + upper]) | (nearest < deepest[first + middle])
        right = (nearest < deepest[last + upper]) | (nearest < deepest[last + middle])
        large = (last > first + pitch) | (lower > upper + u(5)) | (nearest < np.float32(NEAR))
        busy[count] = face
        count += u(left | right | large)
    seen, near = np.ones(len(targets.x), np.bool_), np.empty(len(rays) + 1, np.uint32)
    wide, tall = grid.columns / grid.across, grid.rows / grid.down
    bounds = grid.left * 1.0, grid.left + wide, grid.top * 1.0, grid.top + tall
    for face in busy[:count]:
        first, last, upper, lower = _under(column, line, pitch, faces, face)
        (left, right), (top, bottom) = ends(xs, faces, face), ends(ys, faces, face)
        nearest, farthest = ends(zs, faces, face)
        if nearest < NEAR:
            if farthest < NEAR or passes_by(flat, faces, face, bounds):
                continue
            first, last, upper, lower = u(0), u(grid.columns) * pitch, u(0), u(grid.rows)
            left, right, top, bottom = -_FAR, _FAR, -_FAR, _FAR
        found = u(0)
        while first <= last:
            for r in range(starts[first + upper], starts[first + lower + u(1)]):
                x, y, depth = rays[r].x, rays[r].y, rays[r].depth
                within = (left <= x) & (x <= right) & (top <= y) & (y <= bottom)
                near[found] = r
                found += u(within & (nearest < depth))
            first += pitch
        if found:
            sides = wedge(vertices, faces, face)
            for k in range(found):
                ray: Any = rays[near[k]]
                other = targets.face[u(targets.owner[ray.number])] != face
                seen[ray.number] &= not (other & (meet(ray.x, ray.y, sides) < ray.depth))
    return seen


@inlined
def _under(column: IntArray, line: IntArray, pitch: Whole, faces: IntArray, face: int) -> tuple:
    """Where a triangle's first and last column start among the cells, and its two end rows."""
    (first, last), (upper, lower) = ends(column, faces, face), ends(line, faces, face)
    return np.uintp(first) * pitch, np.uintp(last) * pitch, np.uintp(upper), np.uintp(lower)
