"""The nearest triangle in every pixel."""

import numpy as np

from ...core.arrays import FloatArray, IntArray, Real, Whole, inlined, kernel
from .facing import ends, flattened, meet, one_side, passes_by, wedge
from .view import Projection, View, pixel, pixel_rays, within_reach
from .world import NEAR, World, corners

_WIDE = 16  # columns, from which a row of pixels is tested at once


def first_hits(
    world: World, view: View, depth: FloatArray, corner: tuple[int, int] = (0, 0)
) -> IntArray:
    """For each sample, the nearest triangle within `depth`, which is updated, or -1.

    `depth` is (samples, height, width), and starts at the image's row and column `corner`.
    """
    flat, hit = flattened(world.vertices), np.full(depth.shape, -1, np.int32)
    fronts = one_side(world, flat, np.arange(len(world.closed)), np.empty((0, 3)), -1.0)
    rays = pixel_rays(view.camera, view.vertical, len(depth))
    _fill(world, flat, fronts, view.projection, rays, corner, depth, hit)
    return hit


@kernel
def _fill(
    world: World,
    flat: FloatArray,
    chosen: IntArray,
    lens: Projection,
    rays: FloatArray,
    corner: tuple[int, int],
    depth: FloatArray,
    hit: IntArray,
) -> None:
    faces, (samples, height, width), u = world.faces, depth.shape, np.uintp
    xs, ys, zs = flat[0], flat[1], world.vertices[2]
    us, vs = np.empty(len(xs), np.float32), np.empty(len(xs), np.float32)
    for v in range(len(xs)):
        across, down = pixel(lens, *within_reach(lens, xs[v] * 1.0, ys[v] * 1.0))
        us[v], vs[v] = across - corner[1], down - corner[0]
    least, bulge = 0.01 if samples == 1 else 0.5, _bulge(lens)
    for face in chosen:
        nearest, farthest = ends(zs, faces, face)
        left, right, top, bottom = 0, width, 0, height
        if nearest >= NEAR:
            wide, tall = ends(xs, faces, face), ends(ys, faces, face)
            beside = (wide[1] < lens.bounds[0]) | (wide[0] > lens.bounds[1])
            if beside | (tall[1] < lens.bounds[2]) | (tall[0] > lens.bounds[3]):
                continue
            slack = least + bulge * ((wide[1] - wide[0]) ** 2 + (tall[1] - tall[0]) ** 2)
            left, right = _between(ends(us, faces, face), slack, width)
            top, bottom = _between(ends(vs, faces, face), slack, height)
        elif farthest >= NEAR and passes_by(flat, faces, face, lens.bounds):
            continue
        if (left >= right) | (top >= bottom) | (farthest < NEAR):
            continue
        sides = wedge(*corners(world.vertices, faces, face))
        for s in range(samples):
            x, y = u(left), u(top)
            while y < u(bottom):
                row, shift = (s, y + u(corner[0])), u(corner[1])
                if right - left >= _WIDE:
                    across, down = rays[0][row], rays[1][row]
                    for x in range(u(left), u(right)):
                        reach = meet(across[x + shift], down[x + shift], sides)
                        _keep(reach, face, depth, hit, (s, y, x))
                    y += u(1)
                else:  # one loop over the whole of a small box leaves fewer branches to guess
                    ray = s, row[1], x + shift
                    _keep(meet(rays[0][ray], rays[1][ray], sides), face, depth, hit, (s, y, x))
                    wraps = u(x + u(1) == u(right))
                    x, y = x + u(1) - wraps * u(right - left), y + wraps


@inlined
def _keep(reach: float, face: Whole, depth: FloatArray, hit: IntArray, place: tuple) -> None:
    found, known, other = np.float32(reach), depth[place], hit[place]
    depth[place] = found if found < known else known
    hit[place] = other + np.int32(found < known) * (np.int32(face) - other)


@inlined
def _between(span: tuple[Real, Real], slack: Real, size: int) -> tuple[int, int]:
    """The first pixel within a widened span, and the one after the last."""
    first, last = np.ceil(span[0] - slack), np.floor(span[1] + slack) + 1
    return int(min(max(first, 0.0), size)), int(min(max(last, 0.0), size))


@inlined
def _bulge(lens: Projection) -> float:
    """The most pixels by which distortion bends an edge, over the square of its length in x/z."""
    if not lens.distorted:
        return 0.0
    (k1, k2, p1, p2, k3), r = lens.distortion, lens.reach
    bend = 6 * (abs(k1) * r + abs(p1) + abs(p2)) + 20 * abs(k2) * r**3 + 42 * abs(k3) * r**5
    return max(lens.fx, lens.fy) * bend / 8
