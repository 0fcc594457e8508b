"""Adaptive sampling: light is gathered at the corners of cells, which divide where it is uneven."""

import numpy as np

from ....core.arrays import FloatArray, IntArray, Records, record
from ....core.jit.kernels import inlined, kernel
from ...tracing.secondary.hierarchy import Hierarchy
from ...tracing.secondary.rays import new_stack
from .sight import are_alike, receiver_at
from .transport import GLOSS, SHARE, SUBSURFACE, Gathered, off_surfaces, under_surface

TOLERANCE = 0.04  # of the light at a cell's middle, by which its corners may mispredict it
_CELL = 16  # the largest, in pixels
_PATCH = 5  # pixels across a cell with an edge in it, in which they borrow from nearby samples
_LENT = 6.0  # a sample is lent no further than its reach over this
_STEPS = [(x, y) for x in range(-4, 5) for y in range(-4, 5) if 0 < x * x + y * y <= 16]
_NEARBY = np.array(sorted(_STEPS, key=np.linalg.norm))
_SAMPLE = record([(name, "f4") for name in Gathered._fields])  # its reach is 0 until it is taken

Cell = tuple[int, int, int, int]
"""Its left and right columns and its top and bottom rows, all included."""


@kernel
def gather_image(
    pixels: Records,
    faces: Records,
    emitters: Records,
    tree: Hierarchy,
    kind: int,
    faint: FloatArray,
) -> FloatArray:
    """Each pixel's radiance by one `kind` of path. Errors under its `faint` do not matter."""
    (height, width), glossy = pixels.shape, kind == GLOSS
    image, samples = np.zeros((height, width), np.float32), np.zeros((height, width), _SAMPLE)
    shares, stack = np.empty(2 * len(emitters) + 1, SHARE), new_stack()
    across, cells = (width - 2) // _CELL + 1, np.empty((32, 4), np.int64)
    for number in range(across * ((height - 2) // _CELL + 1)):
        left, top = number % across * _CELL, number // across * _CELL
        first = left, min(left + _CELL, width - 1), top, min(top + _CELL, height - 1)
        waiting = _push(cells, 0, first)
        while waiting:
            waiting -= 1
            cell = cells[waiting, 0], cells[waiting, 1], cells[waiting, 2], cells[waiting, 3]
            columns, rows = cell[1] + 1 - cell[0], cell[3] + 1 - cell[2]
            side = max(columns, rows)
            whole = side > 2 and _is_one_surface(pixels, faces, cell, glossy)
            if not whole and side > _PATCH:
                waiting = _divide(cells, waiting, cell)
                continue
            for k in range(5 if whole else columns * rows):
                x, y = (
                    _landmark(cell, k) if whole else (cell[0] + k % columns, cell[2] + k // columns)
                )
                pixel, sample = pixels[y, x], samples[y, x]
                face = faces[pixel.face]
                if pixel.face < 0 or (kind == SUBSURFACE and not face.translucency):
                    sample.reach = np.inf
                elif not (sample.reach or whole or side <= 2):
                    sample = samples[_lender(pixels, faces, samples, x, y, glossy)]
                if not sample.reach:
                    here = receiver_at(pixel, pixels[y, abs(x - 1)], pixels[abs(y - 1), x], face)
                    if kind == SUBSURFACE:
                        found = under_surface(here, emitters, face.translucency, face.travel)
                    else:
                        least = np.float64(faint[y, x])
                        found = off_surfaces(here, emitters, glossy, least, tree, shares, stack)
                    sample.diffuse, sample.glossy = found.diffuse, found.glossy
                    sample.reach = found.reach if found.reach > 1e-3 else 1e-3
                image[y, x] = sample.diffuse * pixel.albedo + sample.glossy
            if whole:
                x, y = _landmark(cell, 4)
                if _is_even(samples, pixels[y, x].albedo, cell, faint[y, x]):
                    _interpolate(samples, pixels, cell, image)
                else:
                    waiting = _divide(cells, waiting, cell)
    return image


@inlined
def _landmark(cell: Cell, k: int) -> tuple[int, int]:
    """One of a cell's four corners, or else its middle."""
    left, right, top, bottom = cell
    if k == 4:
        return (left + right) // 2, (top + bottom) // 2
    return right if k & 1 else left, bottom if k & 2 else top


@inlined
def _push(cells: IntArray, count: int, cell: Cell) -> int:
    cells[count, 0], cells[count, 1], cells[count, 2], cells[count, 3] = cell
    return count + 1


@inlined
def _divide(cells: IntArray, count: int, cell: Cell) -> int:
    x, y = _landmark(cell, 4)
    for k in range(4):
        u, v = _landmark(cell, k)
        if u != x and v != y:
            count = _push(cells, count, (min(u, x), max(u, x), min(v, y), max(v, y)))
    return count


@inlined
def _is_one_surface(pixels: Records, faces: Records, cell: Cell, glossy: bool) -> bool:
    (left, right, top, bottom), u = cell, np.uintp
    corner, checked = pixels[top, left], pixels[top, left].face
    for y in range(top, bottom + 1):
        for x in range(left, right + 1):
            other = pixels[u(y), u(x)]
            if other.face not in (corner.face, checked):
                if not are_alike(corner, other, faces[corner.face], faces[other.face], glossy):
                    return False
                checked = other.face
    return True


@inlined
def _lender(
    pixels: Records, faces: Records, samples: Records, x: int, y: int, glossy: bool
) -> tuple[int, int]:
    """The row and the column of a sample whose light will do for a pixel, or else its own."""
    (height, width), own = samples.shape, pixels[y, x]
    for k in range(len(_NEARBY)):
        u, v = x + _NEARBY[k, 0], y + _NEARBY[k, 1]
        if 0 <= u < width and 0 <= v < height:
            at = np.uintp(v), np.uintp(u)
            if samples[at].reach ** 2 > _LENT**2 * ((u - x) ** 2 + (v - y) ** 2):
                other = pixels[at]
                if are_alike(own, other, faces[own.face], faces[other.face], glossy):
                    return v, u
    return y, x


@inlined
def _is_even(samples: Records, albedo: float, cell: Cell, faint: float) -> bool:
    """Whether no peak can hide in a cell, and its corners predict its middle."""
    (left, right, top, bottom), (x, y), reach = cell, _landmark(cell, 4), np.inf
    for k in range(5):
        u, v = _landmark(cell, k)
        reach = min(reach, samples[v, u].reach)
    middle, (diffuse, rise, glossy, gain) = samples[y, x], _predicted(samples, cell, y)
    error = abs(diffuse + rise * (x - left) - middle.diffuse) * albedo
    error += abs(glossy + gain * (x - left) - middle.glossy)
    allowed = TOLERANCE * (middle.diffuse * albedo + middle.glossy) + faint
    return reach > 0.75 * max(right - left, bottom - top) and error <= allowed


@inlined
def _predicted(samples: Records, cell: Cell, y: int) -> tuple[float, float, float, float]:
    """By the corners: the diffuse light at a row's start and its step, and the gloss's too."""
    left, right, top, bottom = cell
    down, step = (y - top) / (bottom - top), 1 / (right - left)
    first = _blend(samples[top, left], samples[bottom, left], down)
    last = _blend(samples[top, right], samples[bottom, right], down)
    return first[0], (last[0] - first[0]) * step, first[1], (last[1] - first[1]) * step


@inlined
def _blend(a: Records, b: Records, share: float) -> tuple[float, float]:
    return a.diffuse * (1 - share) + b.diffuse * share, a.glossy * (1 - share) + b.glossy * share


@inlined
def _interpolate(samples: Records, pixels: Records, cell: Cell, image: FloatArray) -> None:
    (left, right, top, bottom), u = cell, np.uintp
    for y in range(top, bottom + 1):
        diffuse, rise, glossy, gain = _predicted(samples, cell, y)
        for k in range(right + 1 - left):
            at = u(y), u(left + k)
            if not samples[at].reach:
                image[at] = max((diffuse + rise * k) * pixels[at].albedo + glossy + gain * k, 0.0)
