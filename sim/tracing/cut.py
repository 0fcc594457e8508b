"""Where sheets of light meet triangles."""

import numpy as np

from ...core.arrays import FloatArray, IntArray, inlined, kernel
from .sheets import Sheets
from .sieve import candidates
from .vectors import Vector, between, corners, cross, dot, minus, narrowed, row
from .world import World, is_outside

NEAR = 1e-4  # metres: nothing closer than this to the laser or the lens is traced

# One straight piece of a cut, in its sheet's axes, with x/z rising from one end to the other.
SEGMENT = np.dtype([("ends", "f8", (2, 3)), ("sheet", "i4"), ("face", "i4")])
# By which corners are above a plane, one bit each: the corner that is alone on its side.
_ALONE = np.array([0, 0, 1, 2, 2, 1, 0, 0], np.uint8)


def cut(world: World, sheets: Sheets) -> np.ndarray:
    """The segments along which a sheet meets a triangle, lit or not, in order of sheet.

    The far side of a closed mesh is left out, since it can be neither lit nor the first to shade.
    """
    ends, faces = candidates(world, sheets)
    _keep_near_sides(world, sheets.origin, ends, faces)
    segments = np.empty(2 * (ends[-1] + sheets.lift.size), SEGMENT)
    work = world.vertices, world.faces, sheets, ends, faces
    while (count := _intersect(*work, segments)) >= len(segments):
        segments = np.empty(count + 1, SEGMENT)
    return segments[:count]


@kernel
def _keep_near_sides(world: World, origins: FloatArray, ends: IntArray, face_of: IntArray) -> None:
    """Shorten each sheet's faces, which are in rising order, in place."""
    vertices, faces, _, _, starts, closed, boxes = world
    pair = kept = np.uintp(0)
    for s in range(len(ends)):
        origin = row(origins, s)
        for mesh in range(len(closed)):
            side = closed[mesh] * is_outside(boxes, mesh, origin)
            while pair < ends[s] and face_of[pair] < starts[mesh + 1, 1]:
                a, b, c = corners(vertices, faces, face_of[pair])
                away = dot(minus(a, origin), cross(minus(b, a), minus(c, a)))
                face_of[kept] = face_of[pair]
                pair, kept = pair + np.uintp(1), kept + np.uintp(side * away <= 0)
        ends[s] = kept


@kernel
def _intersect(
    vertices: FloatArray,
    faces: IntArray,
    sheets: Sheets,
    ends: IntArray,
    face_of: IntArray,
    segments: np.ndarray,
) -> int:
    """Fill `segments` as far as they fit, but for the last, and return how many there are."""
    origins, sides, normals, forwards, reaches, lift = sheets[:6]
    wedges, count, ring = lift.shape[1] - 1, 0, np.empty((5, 3))
    for s in range(len(ends)):
        frame = row(origins, s), row(sides, s), row(normals, s), row(forwards, s)
        reach, width, density = reaches[s], 2 * reaches[s] / wedges, wedges / 2 / reaches[s]
        for pair in range(np.uintp(ends[s - 1] if s else 0), np.uintp(ends[s])):
            a, b, c = corners(vertices, faces, face_of[pair])
            a, b, c = _within(frame, a), _within(frame, b), _within(frame, c)
            for k in range(3):
                ring[0, k], ring[1, k], ring[2, k], ring[3, k], ring[4, k] = (
                    a[k], b[k], c[k], a[k], b[k]
                )  # fmt: skip
            first, last = 0, wedges - 1
            if wedges > 1 and min(a[2], b[2], c[2]) > NEAR:
                slopes = a[0] / a[2], b[0] / b[2], c[0] / c[2]
                first = max(first, int((min(slopes) + reach) * density))
                last = min(last, int((max(slopes) + reach) * density))
            for wedge in range(first, last + 1):
                left, right = wedge * width - reach, (wedge + 1) * width - reach
                rise = (lift[s, wedge + 1] - lift[s, wedge]) * density
                normal = -rise, 1.0, rise * left - lift[s, wedge]
                above = (dot(a, normal) > 0) + 2 * (dot(b, normal) > 0) + 4 * (dot(c, normal) > 0)
                if not 0 < above < 7:
                    continue
                # Looking corners up, here and below, leaves the processor no branch to guess.
                alone = _ALONE[above]
                p = _on_edge(row(ring, alone), row(ring, alone + 1), normal)
                q = _on_edge(row(ring, alone), row(ring, alone + 2), normal)
                span = narrowed((0.0, 1.0), p[0] - left * p[2], q[0] - left * q[2])
                span = narrowed(span, right * p[2] - p[0], right * q[2] - q[0])
                start, end = narrowed(span, p[2] - NEAR, q[2] - NEAR)
                if start >= end:
                    continue
                if end - start < 1:
                    p, q = between(p, q, start), between(q, p, 1 - end)
                segment = segments[np.uintp(min(count, len(segments) - 1))]
                segment.sheet, segment.face = s, face_of[pair]
                swap = np.uintp(p[0] * q[2] > q[0] * p[2])
                for k in range(3):
                    segment.ends[swap, k], segment.ends[np.uintp(1) - swap, k] = p[k], q[k]
                count += 1
    return count


@inlined
def _within(frame: tuple[Vector, Vector, Vector, Vector], point: Vector) -> Vector:
    offset = minus(point, frame[0])
    return dot(offset, frame[1]), dot(offset, frame[2]), dot(offset, frame[3])


@inlined
def _on_edge(a: Vector, b: Vector, normal: Vector) -> Vector:
    # Symmetric in a and b, so that the two triangles of an edge agree to the last bit.
    over, under = dot(a, normal), dot(b, normal)
    scale = 1 / (over - under)
    return (
        (over * b[0] - under * a[0]) * scale,
        (over * b[1] - under * a[1]) * scale,
        (over * b[2] - under * a[2]) * scale,
    )
