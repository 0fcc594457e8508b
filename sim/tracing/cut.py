"""Narrow phase: the segments in which a sheet of light cuts triangles."""

from typing import Any

import numpy as np

from ...core.arrays import IntArray, Records, record
from ...core.jit.kernels import inlined
from ..vectors import Vector, at, between, cross, dot, minus, narrowed, put, scaled, unit
from .sheets import Frame, LightSheets, frame_of
from .world import NEAR, World, corners

ABREAST = 32

# A structure of arrays, for SIMD: segment i is lane i % ABREAST of record i // ABREAST.
# Fields of one width, at fixed distances, let the compiler work on many lanes at once.
SEGMENTS = record(
    [
        ("face", "i8", ABREAST),
        *((corner, "f8", (3, ABREAST)) for corner in "abc"),  # in the view's frame
        ("wedge", "f8", (3, ABREAST)),  # the x/z at which it starts, its y/z there, and its rise
        ("normal", "f8", (3, ABREAST)),  # on the camera's side
        ("start", "f8", (3, ABREAST)),  # in the sheet's axes, with x/z rising from start to end
        ("end", "f8", (3, ABREAST)),
        ("crossed", "i8", ABREAST),  # whether the wedge does meet the triangle
        ("wanted", "i8", ABREAST),  # whether the laser is on the camera's side of it
        # Both ends again, clipped to the view and divided by their depth. Along the segment in the
        # image, all of these change linearly.
        ("sight", "f8", (2, 3, ABREAST)),  # x, y and 1 of the view
        ("beam", "f8", (2, 3, ABREAST)),  # x, y and z of the sheet
    ]
)


@inlined
def cut(world: World, sheets: LightSheets, s: int, faces: IntArray) -> Records:
    """The segments along which sheet `s` meets some faces, lit or not."""
    frame, reach, lift = frame_of(sheets, s), sheets.reach[s], sheets.lift[s]
    wedges, count = len(lift) - 1, 0
    width, under = 2 * reach / wedges, np.empty((len(faces), 2), np.intp)
    for i in range(len(faces)):
        first, stop = _wedges_under(world, faces[i], frame, reach, wedges) if wedges > 1 else (0, 1)
        under[i, 0], under[i, 1] = first, stop
        count += max(stop - first, 0)
    segments, done = np.empty(-(-count // ABREAST), SEGMENTS), np.uintp(0)
    for i in range(len(faces)):
        a, b, c = corners(world.vertices, world.faces, faces[i])
        for wedge in range(under[i, 0], under[i, 1]):
            own = segments[done // np.uintp(ABREAST)]
            k, w = done % np.uintp(ABREAST), np.uintp(wedge)
            own.face[k] = faces[i]
            put(own.a, k, a)
            put(own.b, k, b)
            put(own.c, k, c)
            put(own.wedge, k, (wedge * width - reach, lift[w], lift[w + np.uintp(1)] - lift[w]))
            done += np.uintp(1)
    for block in range(len(segments)):
        _orient(segments[block], frame[0])
        _meet(segments[block], count - block * ABREAST, frame, width)
    return segments


@inlined
def _wedges_under(
    world: World, face: int, frame: Frame, reach: float, wedges: int
) -> tuple[int, int]:
    """The first wedge that a triangle may touch, and the one after the last."""
    a, b, c = corners(world.vertices, world.faces, face)
    a, b, c = _within(frame, a), _within(frame, b), _within(frame, c)
    if min(a[2], b[2], c[2]) <= NEAR:
        return 0, wedges
    slopes, density = (a[0] / a[2], b[0] / b[2], c[0] / c[2]), wedges / 2 / reach
    first, last = int((min(slopes) + reach) * density), int((max(slopes) + reach) * density)
    return max(first, 0), min(last + 1, wedges)


@inlined
def _orient(own: Any, origin: Vector) -> None:
    for k in range(ABREAST):
        a, b, c = at(own.a, k), at(own.b, k), at(own.c, k)
        normal = cross(minus(b, a), minus(c, a))
        normal = scaled(normal, -dot(a, normal))
        own.wanted[k] = dot(minus(origin, a), normal) > 0
        put(own.normal, k, unit(normal))


@inlined
def _meet(own: Any, count: int, frame: Frame, width: float) -> None:
    """Cut each triangle with its wedge. Lanes from `count` on are empty."""
    density = 1 / width
    for k in range(ABREAST):
        a, b, c = _within(frame, at(own.a, k)), _within(frame, at(own.b, k)), at(own.c, k)
        c, (left, lift, rise) = _within(frame, c), at(own.wedge, k)
        normal = -rise * density, 1.0, rise * density * left - lift
        above = dot(a, normal) > 0, dot(b, normal) > 0, dot(c, normal) > 0
        p = _on_edge(a, b if above[0] != above[1] else c, normal)
        q = _on_edge(c, b if above[1] != above[2] else a, normal)
        right = left + width
        span = narrowed((0.0, 1.0), p[0] - left * p[2], q[0] - left * q[2])
        span = narrowed(span, right * p[2] - p[0], right * q[2] - q[0])
        first, last = narrowed(span, p[2] - NEAR, q[2] - NEAR)
        p, q = between(p, q, first), between(q, p, 1 - last)
        swap = p[0] * q[2] > q[0] * p[2]
        put(own.start, k, q if swap else p)
        put(own.end, k, p if swap else q)
        crossed = (above[0] != above[1]) | (above[1] != above[2])
        own.crossed[k] = crossed & (first < last) & (k < count)


@inlined
def _within(frame: Frame, point: Vector) -> Vector:
    offset = minus(point, frame[0])
    return dot(offset, frame[1]), dot(offset, frame[2]), dot(offset, frame[3])


@inlined
def _on_edge(a: Vector, b: Vector, normal: Vector) -> Vector:
    # Symmetric in a and b, so that the two triangles of an edge agree to the last bit.
    over, under = dot(a, normal), dot(b, normal)
    return scaled(minus(scaled(b, over), scaled(a, under)), 1 / (over - under))
