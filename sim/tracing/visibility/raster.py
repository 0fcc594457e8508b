"""A z-buffer rasteriser: the nearest triangle in every pixel."""

import numpy as np

from ....core.arrays import FloatArray, IntArray, Real, Whole
from ....core.jit.kernels import SIMD_WIDTH, inlined, kernel
from ..view import Projection, View, pixel, pixel_rays, within_reach
from ..world import NEAR, World
from .culling import cull, ends, passes_by, perspective
from .triangles import BATCH, TRIANGLES, Planes, intersect, prepare, prepared


def rasterize(
    world: World, view: View, nearness: FloatArray, corner: tuple[int, int] = (0, 0)
) -> IntArray:
    """For each sample, the first triangle before `nearness`, which is updated, or -1.

    `nearness` is one over the depth, as (samples, height, width). It starts at the image's row and
    column `corner`.
    """
    hit = np.full(nearness.shape, -1, np.int32)
    rays = pixel_rays(view.camera, view.vertical, len(hit))
    _fill(world, view.projection, rays, corner, nearness, hit)
    return hit


@kernel
def _fill(
    world: World,
    lens: Projection,
    rays: FloatArray,
    corner: tuple[int, int],
    nearness: FloatArray,
    hit: IntArray,
) -> None:
    flat, scratch = perspective(world.vertices), np.empty(1, TRIANGLES)
    fronts = cull(world, flat, np.arange(len(world.closed)), np.empty((0, 3)), -1.0)
    faces, boxes = _boxes(world, flat, fronts, lens, corner, hit.shape)
    for first in range(0, len(faces), BATCH):
        prepare(world, faces[first : first + BATCH], scratch[0])
        for i in range(first, min(first + BATCH, len(faces))):
            box = boxes[i, 0], boxes[i, 1], boxes[i, 2], boxes[i, 3]
            _draw(prepared(scratch[0], i - first), faces[i], box, rays, corner, nearness, hit)


@inlined
def _boxes(
    world: World,
    flat: FloatArray,
    chosen: IntArray,
    lens: Projection,
    corner: tuple[int, int],
    shape: tuple[int, ...],
) -> tuple[IntArray, IntArray]:
    """The chosen triangles that may cover a sample, and their first and end columns and rows."""
    faces, (samples, height, width), f = world.faces, shape, np.float32
    xs, ys, zs = flat[0], flat[1], world.vertices[2]
    us, vs = np.empty(len(xs), np.float32), np.empty(len(xs), np.float32)
    for v in range(len(xs)):
        across, down = pixel(lens, *within_reach(lens, xs[v] * 1.0, ys[v] * 1.0))
        us[v], vs[v] = across - corner[1], down - corner[0]
    least, bulge, count = f(0.01 if samples == 1 else 0.5), f(lens.bulge), np.uintp(0)
    boxes = np.empty((len(chosen), 4), np.int32)
    for face in chosen:
        wide, tall, slack = ends(xs, faces, face), ends(ys, faces, face), least
        slack += bulge * ((wide[1] - wide[0]) ** 2 + (tall[1] - tall[0]) ** 2)
        left, right = _between(ends(us, faces, face), slack, width)
        top, bottom = _between(ends(vs, faces, face), slack, height)
        beside = (wide[1] < lens.bounds[0]) | (wide[0] > lens.bounds[1])
        beside |= (tall[1] < lens.bounds[2]) | (tall[0] > lens.bounds[3])
        nearest, farthest = ends(zs, faces, face)
        if nearest < NEAR:
            left, right, top, bottom = 0, width, 0, height
            beside = farthest < NEAR or passes_by(flat, faces, face, lens.bounds)
        chosen[count], boxes[count, 0], boxes[count, 1] = face, left, right
        boxes[count, 2], boxes[count, 3] = top, bottom
        count += np.uintp((left < right) & (top < bottom) & (not beside))
    return chosen[:count], boxes


@inlined
def _between(span: tuple[Real, Real], slack: Real, size: int) -> tuple[Whole, Whole]:
    """The first pixel within a widened span, and the one after the last."""
    first, last = np.ceil(span[0] - slack), np.floor(span[1] + slack) + np.float32(1)
    zero, most = np.float32(0), np.float32(size)
    first, last = (first if first > zero else zero), (last if last < most else most)
    return np.int32(first if first < most else most), np.int32(last if last > zero else zero)


@inlined
def _draw(
    planes: Planes,
    face: Whole,
    box: tuple,
    rays: FloatArray,
    corner: tuple[int, int],
    nearness: FloatArray,
    hit: IntArray,
) -> None:
    """Keep a triangle wherever it is the nearest so far."""
    (left, right, top, bottom), (samples, _, width), u = box, hit.shape, np.uintp
    # Whole, aligned vectors: a store is forwarded to a later load only if both start alike.
    size = min(width, SIMD_WIDTH)
    for s in range(samples):
        for start in range(left & -SIMD_WIDTH, right, SIMD_WIDTH):
            first = u(min(start, width - size))
            for y in range(u(top), u(bottom)):
                for k in range(size):
                    x = first + u(k)
                    row, column = y + u(corner[0]), x + u(corner[1])
                    found = intersect(planes, rays[0, s, row, column], rays[1, s, row, column])
                    known, before = nearness[s, y, x], hit[s, y, x]
                    nearness[s, y, x] = found if found > known else known
                    hit[s, y, x] = np.int32(face) if found > known else before
