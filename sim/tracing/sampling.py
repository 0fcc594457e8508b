"""From segments to lit pieces that each lie within one pixel column."""

from typing import Any

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray, inlined, kernel
from .cut import NEAR
from .shadows import lit_stretches
from .sheets import Sheets
from .vectors import Vector, between, corners, cross, dot, minus, moved, narrowed, row, scaled, unit
from .view import MARGIN, Projection, pixel
from .world import World

CHORD = 8.0  # pixels over which a distorted segment counts as straight
TALLEST = 2.0  # pixels: a steeper piece is divided

# The rows of the table of pieces.
X, Y, DEPTH = 0, 1, 2  # the point that stands for a piece is (x, y, 1) × depth
CROSSING = 3  # v where the piece crosses its column's middle, or NaN
U, V = 4, 5  # the middle of the piece in the image
HEIGHT = 6  # its extent in v
SLOPE, BREADTH = 7, 8  # x/z in the sheet, and the piece's extent in that


def sample(
    segments: np.ndarray, facing: BoolArray, sheets: Sheets, lens: Projection
) -> tuple[FloatArray, IntArray]:
    """The pieces of the `facing` segments that the laser reaches, and that are in view.

    Returns their table (9, N or more), and each one's segment (N,).
    """
    stretches = lit_stretches(segments, facing, sheets.reach)
    chords = np.empty(
        (2 * len(stretches) + int(lens.distorted) * len(sheets.reach) * lens.width // 4, 2, 7)
    )
    owners = np.empty(len(chords), np.int32)
    while (count := _chords(stretches, segments, sheets, lens, chords, owners)) > len(chords):
        chords, owners = np.empty((count, 2, 7)), np.empty(count, np.int32)
    return _divide(chords[:count], owners, lens)


@kernel
def describe(segments: np.ndarray, world: World, origins: FloatArray) -> tuple[tuple, BoolArray]:
    """Each segment's sheet, face, unit normal on the camera's side, part and material.

    Also whether the laser is on that side too.
    """
    count = len(segments)
    sheet, face = np.empty(count, np.int32), np.empty(count, np.int32)
    parts, materials = np.empty(count, np.uint8), np.empty(count, np.uint8)
    normals, facing = np.empty((count, 3), np.float32), np.empty(count, np.bool_)
    for i in range(count):
        s, f = np.uintp(segments[i].sheet), np.uintp(segments[i].face)
        sheet[i], face[i], parts[i], materials[i] = s, f, world.parts[f], world.materials[f]
        a, b, c = corners(world.vertices, world.faces, f)
        normal = cross(minus(b, a), minus(c, a))
        normal = unit(scaled(normal, -dot(a, normal)))
        facing[i] = dot(minus(row(origins, s), a), normal) > 0
        normals[i, 0], normals[i, 1], normals[i, 2] = normal
    return (sheet, face, normals, parts, materials), facing


@kernel
def _chords(
    stretches: np.ndarray,
    segments: np.ndarray,
    sheets: Sheets,
    lens: Projection,
    chords: FloatArray,
    owners: IntArray,
) -> int:
    """Clip stretches to the view, and split them into chords that are straight and not too tall.

    Each end of a chord, left first, is u and v; x, y and 1 of the view over the depth; and x and z
    of the sheet over the depth. All change linearly along it. Returns how many there are.
    """
    origins, sides, ups, forwards = sheets[:4]
    left, right, top, bottom = lens.bounds
    chord = min(CHORD, lens.fx / 16)  # with few pixels, each spans more of the lens's curve
    count = 0
    for stretch in stretches:
        segment: Any = segments[stretch.segment]
        s, p, q = segment.sheet, row(segment.ends, 0), row(segment.ends, 1)
        origin, side, up, forward = row(origins, s), row(sides, s), row(ups, s), row(forwards, s)
        a = moved(moved(moved(origin, side, p[0]), up, p[1]), forward, p[2])
        b = moved(moved(moved(origin, side, q[0]), up, q[1]), forward, q[2])
        span = narrowed((stretch.first, stretch.last), a[2] - NEAR, b[2] - NEAR)
        for edge in ((1.0, 0.0, -left), (-1.0, 0.0, right), (0.0, 1.0, -top), (0.0, -1.0, bottom)):
            span = narrowed(span, dot(a, edge), dot(b, edge))
        if span[0] >= span[1]:
            continue
        a, b = between(a, b, span[0]), between(a, b, span[1])
        p, q = scaled(between(p, q, span[0]), 1 / a[2]), scaled(between(p, q, span[1]), 1 / b[2])
        a, b = scaled((a[0], a[1], 1.0), 1 / a[2]), scaled((b[0], b[1], 1.0), 1 / b[2])
        wide, tall = abs(b[0] - a[0]) * lens.fx, abs(b[1] - a[1]) * lens.fy
        parts = 1 + int(tall / TALLEST if tall > TALLEST * wide else 0)
        parts = max(parts, 1 + int((wide + tall) / chord)) if lens.distorted else parts
        for part in range(parts):
            shares = part / parts, (part + 1) / parts
            ends = between(a, b, shares[0]), between(a, b, shares[1])
            pixels = pixel(lens, *ends[0][:2]), pixel(lens, *ends[1][:2])
            if not _in_view(lens, ends, pixels):
                continue
            if count < len(chords):
                owners[count] = stretch.segment
                for k in range(2):
                    out = chords[count, k ^ (pixels[1][0] < pixels[0][0])]
                    out[0], out[1] = pixels[k]
                    out[2], out[3], out[4] = ends[k]
                    out[5], _, out[6] = between(p, q, shares[k])
            count += 1
    return count


@inlined
def _in_view(lens: Projection, ends: tuple[Vector, Vector], pixels: tuple) -> bool:
    (x0, y0, _), (x1, y1, _) = ends
    (u0, v0), (u1, v1) = pixels
    return (
        max(x0 * x0 + y0 * y0, x1 * x1 + y1 * y1) <= lens.reach**2
        and lens.columns[0] - 1 <= max(u0, u1)
        and min(u0, u1) <= lens.columns[1]
        and max(v0, v1) >= -MARGIN
        and min(v0, v1) <= lens.height + MARGIN
    )


@kernel
def _divide(chords: FloatArray, owners: IntArray, lens: Projection) -> tuple[FloatArray, IntArray]:
    """One piece for each column that a chord passes through."""
    total = 0
    for i in range(len(chords)):
        total += _columns(chords[i, 0, 0], chords[i, 1, 0], lens)[3]
    # A row length of 16 more than a multiple of 1024 keeps the rows apart in the cache.
    pieces = np.empty((9, total + (16 - total) % 1024), np.float32)
    segment = np.empty(total, np.int32)
    done = 0
    for i in range(len(chords)):
        u0, u1, first, count = _columns(chords[i, 0, 0], chords[i, 1, 0], lens)
        v0, tall = chords[i, 0, 1], chords[i, 1, 1] - chords[i, 0, 1]
        a = chords[i, 0, 2], chords[i, 0, 3], chords[i, 0, 4]
        b = chords[i, 1, 2], chords[i, 1, 3], chords[i, 1, 4]
        across, ahead = chords[i, 0, 5], chords[i, 0, 6]
        across_step, ahead_step = chords[i, 1, 5] - across, chords[i, 1, 6] - ahead
        sweep, pace, owner = (
            abs(across_step * ahead - across * ahead_step),
            1 / (u1 - u0),
            owners[i],
        )
        for k in range(count):
            column, p = first + k, np.uintp(done + k)
            begin, stop = max(column - 0.5, u0), min(column + 0.5, u1)
            middle, crosses = (begin + stop) / 2, (begin <= column) & (column < stop)
            u = column if crosses else middle
            at = (u - u0) * pace
            v = v0 + at * tall
            if lens.distorted:
                at, v = _bend(lens, a, b, at, u, pace)
            x, y, nearness = between(a, b, at)
            inverse, share = 1 / (ahead + at * ahead_step), (stop - begin) * pace
            pieces[X, p], pieces[Y, p], pieces[DEPTH, p] = x, y, 1 / nearness
            pieces[CROSSING, p] = v if crosses else np.nan
            pieces[U, p] = min(middle, column + 0.499)
            pieces[V, p], pieces[HEIGHT, p] = v + (middle - u) * pace * tall, share * tall
            pieces[SLOPE, p] = (across + at * across_step) * inverse
            pieces[BREADTH, p] = sweep * inverse * inverse * share
            segment[p] = owner
        done += count
    return pieces, segment


@inlined
def _columns(left: float, right: float, lens: Projection) -> tuple[float, float, float, int]:
    """A chord's ends in u, the first column that it touches, and how many it touches."""
    # Where two chords meet exactly on a column, the nudge gives it to only one of them.
    left, right = left - 1e-9, max(right, left + 1e-11) - 1e-9
    first = max(np.floor(left + 0.5), lens.columns[0])
    return left, right, first, max(int(min(np.floor(right + 0.5) + 1, lens.columns[1]) - first), 0)


@inlined
def _bend(
    lens: Projection, a: Vector, b: Vector, at: float, u: float, pace: float
) -> tuple[float, float]:
    """Newton's step from a chord to the distorted segment: the share that falls on `u`, and v."""
    x, y, _ = between(a, b, at)
    step = (u - pixel(lens, x, y)[0]) * pace
    at += min(max(step, -1 / 16), 1 / 16)  # a chord that runs down a column fixes nothing
    at = min(max(at, 0.0), 1.0)
    x, y, _ = between(a, b, at)
    return at, pixel(lens, x, y)[1]
