"""Adaptive sampling: light is gathered at the corners of cells, which divide where it is uneven."""

from typing import NamedTuple

import numpy as np

from ....core.arrays import BoolArray, FloatArray, IntArray, Records
from ....core.jit.kernels import inlined, kernel
from ...tracing.secondary.hierarchy import Hierarchy
from ...tracing.secondary.rays import new_stack
from ...vectors import Vector, dot, minus, moved, row, scaled
from ..surface import Reflectances
from .emitters import least_cosine
from .peaks import Receiver, towards
from .transport import GLOSS, SHARE, SUBSURFACE, Gathered, off_surfaces, under_surface

_CELL = 16  # the largest, in pixels
TOLERANCE = 0.04  # of the light at a cell's middle, by which its corners may mispredict it
_GRAZING = 0.02  # the least cosine for which a pixel's footprint is believed
_PATCH = 9  # pixels across a cell with an edge in it, in which they borrow from nearby samples
_LENT = 6.0  # a sample is lent no further than its reach over this
_STEPS = [(x, y) for x in range(-4, 5) for y in range(-4, 5) if 0 < x * x + y * y <= 17]
_NEARBY = np.array(sorted(_STEPS, key=np.linalg.norm))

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
    faint: FloatArray,
) -> FloatArray:
    """Each pixel's radiance by one `kind` of path. Errors under its `faint` do not matter."""
    (height, width), glossy = sight.faces.shape, kind == GLOSS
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
            columns, rows = cell[1] + 1 - cell[0], cell[3] + 1 - cell[2]
            whole = max(columns, rows) > 2 and _is_one_surface(sight, surfaces, cell, glossy)
            if not whole and max(columns, rows) > _PATCH:
                waiting = _divide(cells, waiting, cell)
                continue
            for k in range(5 if whole else columns * rows):
                x, y = (
                    _landmark(cell, k) if whole else (cell[0] + k % columns, cell[2] + k // columns)
                )
                if known[y, x]:
                    continue
                u, v = (x, y)
                if not whole and max(columns, rows) > 2:
                    u, v = _lender(sight, surfaces, samples, known, x, y, glossy)
                if not known[v, u]:
                    least = np.float64(faint[y, x])
                    found = _sample(
                        sight, surfaces, emitters, tree, kind, x, y, least, shares, stack
                    )
                    (samples[y, x, 0], samples[y, x, 1], samples[y, x, 2]), known[y, x] = (
                        found,
                        True,
                    )
                image[y, x] = samples[v, u, 0] * sight.albedo[y, x] + samples[v, u, 1]
            if whole:
                x, y = _landmark(cell, 4)
                if _is_even(samples, sight.albedo[y, x], cell, faint[y, x]):
                    _interpolate(samples, sight.albedo, known, cell, image)
                else:
                    waiting = _divide(cells, waiting, cell)
    return image


@inlined
def _sample(
    sight: Sight,
    surfaces: Reflectances,
    emitters: Records,
    tree: Hierarchy,
    kind: int,
    x: int,
    y: int,
    faint: float,
    shares: Records,
    stack: IntArray,
) -> Gathered:
    if sight.faces[y, x] >= 0:
        here = _receiver(sight, surfaces, x, y)
        if kind != SUBSURFACE:
            return off_surfaces(here, emitters, kind == GLOSS, faint, tree, shares, stack)
        if surfaces.given[here.material] and surfaces.translucency[here.material]:
            share, travel = surfaces.translucency[here.material], surfaces.travel[here.material]
            return under_surface(here, emitters, np.float64(share), np.float64(travel))
    return Gathered(0.0, 0.0, np.inf)


@inlined
def _landmark(cell: Cell, k: int) -> tuple[int, int]:
    """One of a cell's four corners, or else its middle."""
    left, right, top, bottom = cell
    if k == 4:
        return (left + right) // 2, (top + bottom) // 2
    return right if k & 1 else left, bottom if k & 2 else top


@inlined
def _divide(cells: IntArray, count: int, cell: Cell) -> int:
    x, y = _landmark(cell, 4)
    for k in range(4):
        u, v = _landmark(cell, k)
        if u != x and v != y:
            count = _push(cells, count, (min(u, x), max(u, x), min(v, y), max(v, y)))
    return count


@inlined
def _lender(
    sight: Sight,
    surfaces: Reflectances,
    samples: FloatArray,
    known: BoolArray,
    x: int,
    y: int,
    glossy: bool,
) -> tuple[int, int]:
    """A sample nearby whose light will do for a pixel at an edge, or else that pixel."""
    height, width = known.shape
    for k in range(len(_NEARBY)):
        u, v = x + _NEARBY[k, 0], y + _NEARBY[k, 1]
        if not (0 <= u < width and 0 <= v < height and known[np.uintp(v), np.uintp(u)]):
            continue
        steady = samples[v, u, 2] ** 2 > _LENT**2 * ((u - x) ** 2 + (v - y) ** 2)
        if steady and _are_alike(sight, surfaces, (u, v), (x, y), glossy):
            return u, v
    return x, y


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
            if faces[u(y), u(x)] not in (face, checked):
                if not _are_alike(sight, surfaces, (left, top), (x, y), glossy):
                    return False
                checked = faces[y, x]
    return True


@inlined
def _are_alike(
    sight: Sight, surfaces: Reflectances, a: tuple[int, int], b: tuple[int, int], glossy: bool
) -> bool:
    """The same of two pixels."""
    face, other = sight.faces[a[1], a[0]], sight.faces[b[1], b[0]]
    if face == other:
        return True
    if min(face, other) < 0 or sight.materials[other] != sight.materials[face]:
        return False
    material, normal = sight.materials[face], row(sight.normals, face)
    least = least_cosine(surfaces.gloss[material] * glossy, surfaces.alpha[material])
    step = minus(_point(sight, b[0], b[1]), _point(sight, a[0], a[1]))
    level = dot(step, normal) ** 2 <= (2 * (1 - least) + 1e-4) * dot(step, step)
    return level and abs(dot(normal, row(sight.normals, other))) >= least


@inlined
def _is_even(samples: FloatArray, albedo: float, cell: Cell, faint: float) -> bool:
    """Whether no peak can hide in a cell, and its corners predict its middle."""
    left, right, top, bottom = cell
    x, y = _landmark(cell, 4)
    reach, error = samples[y, x, 2], 0.0
    for u, v in ((left, top), (right, top), (left, bottom), (right, bottom)):
        reach = min(reach, samples[v, u, 2])
    for layer in range(2):
        start, step = _row(samples, cell, y, layer)
        error += abs(start + step * (x - left) - samples[y, x, layer]) * (1 if layer else albedo)
    light = samples[y, x, 0] * albedo + samples[y, x, 1]
    return reach > 0.75 * max(right - left, bottom - top) and error <= TOLERANCE * light + faint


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
    samples: FloatArray, albedo: FloatArray, known: BoolArray, cell: Cell, image: FloatArray
) -> None:
    (left, right, top, bottom), u = cell, np.uintp
    for y in range(top, bottom + 1):
        (diffuse, rise), (glossy, gain) = _row(samples, cell, y, 0), _row(samples, cell, y, 1)
        for k in range(right + 1 - left):
            at = u(y), u(left + k)
            if not known[at]:
                image[at] = (diffuse + rise * k) * albedo[at] + glossy + gain * k
