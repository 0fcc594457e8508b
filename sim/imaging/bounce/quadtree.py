"""Adaptive sampling: light is gathered at the corners of cells, which divide where it is uneven."""

from typing import NamedTuple

import numpy as np

from ....core.arrays import FloatArray, IntArray, Records
from ....core.jit.kernels import inlined, kernel
from ...tracing.secondary.hierarchy import Hierarchy
from ...tracing.secondary.rays import new_stack
from ...vectors import Vector, dot, minus, moved, row, scaled
from ..surface import Reflectances
from .emitters import least_cosine
from .peaks import Receiver, towards
from .transport import GLOSS, SHARE, SUBSURFACE, Gathered, off_surfaces, under_surface

_CELL = 16  # the largest, in pixels
_TOLERANCE = 0.04  # of the light at a cell's middle, by which its corners may mispredict it
_GRAZING = 0.02  # the least cosine for which a pixel's footprint is believed

Cell = tuple[int, int, int, int]
"""Its left and right columns and its top and bottom rows, all included."""


class Sight(NamedTuple):
    """What each pixel sees."""

    rays: FloatArray  # (2, height, width): x/z and y/z
    nearness: FloatArray
    faces: IntArray  # or -1
    albedo: FloatArray  # diffuse
    normals: FloatArray  # (F, 3), of each face
    materials: IntArray  # (F,)


@kernel
def gather_image(
    sight: Sight,
    surfaces: Reflectances,
    emitters: Records,
    tree: Hierarchy,
    kind: int,
    faint: float,
) -> FloatArray:
    """Each pixel's radiance by one `kind` of path. Errors under `faint` do not matter."""
    height, width = sight.faces.shape
    image, known = np.zeros((height, width), np.float32), np.zeros((height, width), np.bool_)
    samples, cells = np.empty((height, width, 3), np.float32), np.empty((32, 4), np.int64)
    shares, stack = np.empty(2 * len(emitters) + 1, SHARE), new_stack()
    across = (width - 2) // _CELL + 1
    for number in range(across * ((height - 2) // _CELL + 1)):
        left, top = number % across * _CELL, number // across * _CELL
        first = left, min(left + _CELL, width - 1), top, min(top + _CELL, height - 1)
        waiting = _push(cells, 0, first)
        while waiting:
            waiting -= 1
            cell = cells[waiting, 0], cells[waiting, 1], cells[waiting, 2], cells[waiting, 3]
            left, right, top, bottom = cell
            x, y, side = (left + right) // 2, (top + bottom) // 2, max(right - left, bottom - top)
            done = side < 2 or _is_one_surface(sight, surfaces, cell, kind == GLOSS)
            for k in range(5 if done else 0):
                u, v = (x, y) if k == 4 else (right if k & 1 else left, bottom if k & 2 else top)
                if known[v, u]:
                    continue
                found = Gathered(0.0, 0.0, np.inf)
                if sight.faces[v, u] >= 0:
                    here = _receiver(sight, surfaces, u, v)
                    if kind != SUBSURFACE:
                        glossy = kind == GLOSS
                        found = off_surfaces(here, emitters, glossy, faint, tree, shares, stack)
                    elif surfaces.given[here.material] and surfaces.translucency[here.material]:
                        share = np.float64(surfaces.translucency[here.material])
                        travel = np.float64(surfaces.travel[here.material])
                        found = under_surface(here, emitters, share, travel)
                samples[v, u, 0], samples[v, u, 1], samples[v, u, 2] = found
                known[v, u], image[v, u] = True, found.diffuse * sight.albedo[v, u] + found.glossy
            if side < 2:
                continue
            if done and _is_even(samples, sight.albedo[y, x], cell, faint):
                _interpolate(samples, sight.albedo, known, cell, image)
                continue
            for k in range(4):
                columns = (x, right) if k & 1 else (left, x)
                rows = (y, bottom) if k & 2 else (top, y)
                if columns[0] < columns[1] and rows[0] < rows[1]:
                    waiting = _push(cells, waiting, columns + rows)
    return image


@inlined
def _push(cells: IntArray, count: int, cell: Cell) -> int:
    cells[count, 0], cells[count, 1], cells[count, 2], cells[count, 3] = cell
    return count + 1


@inlined
def _ray(rays: FloatArray, x: int, y: int) -> Vector:
    return np.float64(rays[0, y, x]), np.float64(rays[1, y, x]), 1.0


@inlined
def _point(sight: Sight, x: int, y: int) -> Vector:
    return scaled(_ray(sight.rays, x, y), 1 / np.float64(sight.nearness[y, x]))


@inlined
def _receiver(sight: Sight, surfaces: Reflectances, x: int, y: int) -> Receiver:
    point, ray, face = _point(sight, x, y), _ray(sight.rays, x, y), sight.faces[y, x]
    normal, material = row(sight.normals, face), np.int64(sight.materials[face])
    normal = scaled(normal, -1.0 if dot(normal, ray) > 0 else 1.0)
    slide = scaled(normal, 1 / max(-dot(normal, ray), _GRAZING))
    right = scaled(minus(_ray(sight.rays, abs(x - 1), y), ray), point[2])
    down = scaled(minus(_ray(sight.rays, x, abs(y - 1)), ray), point[2])
    right, down = moved(right, ray, dot(right, slide)), moved(down, ray, dot(down, slide))
    away, nearness = towards(point, (0.0, 0.0, 0.0))
    size = np.sqrt(max(dot(right, right), dot(down, down)))
    albedo, gloss = np.float64(sight.albedo[y, x]), np.float64(surfaces.gloss[material])
    alpha = np.float64(surfaces.alpha[material])
    return Receiver(
        point, normal, away, 1 / nearness, right, down, size, albedo, gloss, alpha, material
    )


@inlined
def _is_one_surface(sight: Sight, surfaces: Reflectances, cell: Cell, glossy: bool) -> bool:
    """Whether a cell sees one material, with no step and no sharp bend."""
    (left, right, top, bottom), faces, u = cell, sight.faces, np.uintp
    face = checked = faces[top, left]
    for y in range(top, bottom + 1):
        for x in range(left, right + 1):
            other = faces[u(y), u(x)]
            if other in (face, checked):
                continue
            if min(face, other) < 0 or sight.materials[other] != sight.materials[face]:
                return False
            material, normal = sight.materials[face], row(sight.normals, face)
            least = least_cosine(surfaces.gloss[material] * glossy, surfaces.alpha[material])
            step = minus(_point(sight, x, y), _point(sight, left, top))
            level = dot(step, normal) ** 2 <= (2 * (1 - least) + 1e-4) * dot(step, step)
            if not level or abs(dot(normal, row(sight.normals, other))) < least:
                return False
            checked = other
    return True


@inlined
def _is_even(samples: FloatArray, albedo: float, cell: Cell, faint: float) -> bool:
    """Whether no peak can hide in a cell, and its corners predict its middle."""
    left, right, top, bottom = cell
    x, y = (left + right) // 2, (top + bottom) // 2
    reach, error = samples[y, x, 2], 0.0
    for u, v in ((left, top), (right, top), (left, bottom), (right, bottom)):
        reach = min(reach, samples[v, u, 2])
    for layer in range(2):
        start, step = _row(samples, cell, y, layer)
        error += abs(start + step * (x - left) - samples[y, x, layer]) * (1 if layer else albedo)
    light = samples[y, x, 0] * albedo + samples[y, x, 1]
    return reach > 0.75 * max(right - left, bottom - top) and error <= _TOLERANCE * light + faint


@inlined
def _row(samples: FloatArray, cell: Cell, y: int, layer: int) -> tuple[float, float]:
    """The corners' prediction at the start of a row, and its step along it."""
    left, right, top, bottom = cell
    share = (y - top) / (bottom - top)
    start = samples[top, left, layer] * (1 - share) + samples[bottom, left, layer] * share
    end = samples[top, right, layer] * (1 - share) + samples[bottom, right, layer] * share
    return start, (end - start) / (right - left)


@inlined
def _interpolate(
    samples: FloatArray, albedo: FloatArray, known: IntArray, cell: Cell, image: FloatArray
) -> None:
    (left, right, top, bottom), u = cell, np.uintp
    for y in range(top, bottom + 1):
        (diffuse, rise), (glossy, gain) = _row(samples, cell, y, 0), _row(samples, cell, y, 1)
        for k in range(right + 1 - left):
            at = u(y), u(left + k)
            if not known[at]:
                image[at] = (diffuse + rise * k) * albedo[at] + glossy + gain * k
