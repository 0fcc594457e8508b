"""Shadows, one bounce and reflections, traced from a coarse grid of probes.

Neighbours take different parts of one stratified pattern, which a filter that stops at edges then
sums: interleaved sampling (Keller and Heidrich, 2001).
"""

from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray, Records
from ...core.jit.kernels import inlined, kernel
from ...core.labels import Part
from ..imaging.bsdf import sample_specular, tangents
from ..textures.lookup import SurfaceHits
from ..tracing.secondary.hierarchy import Hierarchy
from ..tracing.secondary.rays import any_hit, lifted, nearest_hit, new_stack
from ..vectors import Vector, dot, minus, moved, row, scaled, single, unit
from .fragments import Fragments
from .lamps import Lights, arriving, sky
from .normals import facing

BOUNCED, MIRRORED, SHADOWS = 0, 3, 6
"""Where a probe's channels start: diffuse light, reflected radiance, each lamp's visibility."""

_f: Any = np.float32
_WALL = int(Part.WALL)
_GLOSSY = _f(0.16)  # a wider lobe than this reflects what a matt surface receives
_REACH = 0.3  # of a probe's depth: things further from it than this do not darken it
_UNSHADED = _f(0.55)  # the share of the light that reaches what a probe's ray meets, on average
_BRIGHTEST = _f(3)  # a ray that chances on a lit LED would leave a blotch
_GOLDEN = 0.6180339887


class Probes(NamedTuple):
    """All are (rows, columns, ...)."""

    fragments: IntArray  # the one that each lies on, or -1
    places: FloatArray  # (..., 6): its position and its normal
    light: FloatArray  # (..., channels)


class Hits(NamedTuple):
    """What the probes' rays met."""

    points: SurfaceHits
    light: FloatArray  # (N, 3): that on each
    slots: IntArray  # (N,): the first of the three flat indices of `Probes.light` that it adds to


@kernel
def place_probes(
    fragments: Fragments, normals: FloatArray, shape: tuple[int, int], step: int, lamps: int
) -> Probes:
    """One on every `step`th pixel, and more on the last row and column."""
    (height, width), positions = shape, fragments.points.positions
    rows, columns = (height - 1) // step + 2, (width - 1) // step + 2
    chosen, places = np.full((rows, columns), -1, np.int32), np.zeros((rows, columns, 6), _f)
    for y in range(rows):
        for x in range(columns):
            pixel = min(y * step, height - 1) * width + min(x * step, width - 1)
            first = fragments.starts[pixel]
            if first < fragments.starts[pixel + 1]:
                chosen[y, x] = first
                for k in range(3):
                    places[y, x, k], places[y, x, 3 + k] = positions[first, k], normals[first, k]
    return Probes(chosen, places, np.zeros((rows, columns, SHADOWS + lamps), _f))


@inlined
def _place(places: FloatArray, y: int, x: int) -> tuple[Vector, Vector]:
    r, c = np.uintp(y), np.uintp(x)
    point = places[r, c, 0], places[r, c, 1], places[r, c, 2]
    return point, (places[r, c, 3], places[r, c, 4], places[r, c, 5])


@inlined
def _sample(y: int, x: int, ray: int, rays: int) -> tuple[float, float]:
    """A point of a Fibonacci lattice, which any three by three probes cover once."""
    number = 9 * ray + (y % 3) * 3 + x % 3
    turned = number * _GOLDEN
    return (number + 0.5) / (9 * rays), turned - np.floor(turned)


@inlined
def _start(point: Vector, normal: Vector) -> Vector:
    """Well clear of the surface, whose smooth normal may lead into the next facet."""
    return lifted(moved(point, normal, point[2] * _f(1e-3)), normal)


@kernel
def trace_shadows(
    tree: Hierarchy, parts: IntArray, lamps: Records, probes: Probes, rays: int
) -> None:
    """Fill in the share of each lamp that each probe sees."""
    stack, (rows, columns) = new_stack(), probes.fragments.shape
    for number in range(len(lamps)):
        lamp = lamps[number]
        for y in range(rows):
            for x in range(columns):
                point, normal = _place(probes.places, y, x)
                middle = minus(row(lamp.frame, 0), point)
                if dot(middle, normal) <= 0:  # shading darkens it; its neighbours stay lit
                    probes.light[y, x, SHADOWS + number] = 0.5
                    continue
                origin, seen = _start(point, normal), 0
                for ray in range(rays):
                    s, t = _sample(y, x, ray, rays)
                    way = moved(middle, row(lamp.frame, 2), (2 * s - 1) * lamp.half[0])
                    way = moved(way, row(lamp.frame, 3), (2 * t - 1) * lamp.half[1])
                    if lamp.distant:
                        face = nearest_hit(tree, origin, way, 1.0, stack)[0]
                        seen += face < 0 or parts[face] == _WALL
                    else:
                        seen += not any_hit(tree, origin, way, 0.95, stack)
                probes.light[y, x, SHADOWS + number] = seen / rays


@kernel
def trace_bounces(
    tree: Hierarchy,
    normals: FloatArray,
    lights: Lights,
    probes: Probes,
    alphas: FloatArray,
    pitch: float,
    rays: int,
) -> Hits:
    """Add the fill that the probes' rays find, and return the surfaces that the others meet.

    `alphas` is the width of the gloss at each probe, and `pitch` the angle between probes.
    """
    stack, (rows, columns, channels) = new_stack(), probes.light.shape
    most, count, flat = 2 * rays * rows * columns, 0, probes.light.reshape(-1)
    faces, positions, widths = np.empty(most, np.int32), np.empty((most, 3), _f), np.empty(most, _f)
    light, slots = np.empty((most, 3), _f), np.empty(most, np.uint32)
    for y in range(rows):
        for x in range(columns):
            if probes.fragments[y, x] < 0:
                continue
            (point, normal), alpha = _place(probes.places, y, x), alphas[y, x]
            origin = _start(point, normal)
            for ray in range(2 * rays if alpha < _GLOSSY else rays):
                mirror = ray >= rays
                s, t = _sample(y, x, ray - rays * mirror, rays)
                way = _reflected(point, normal, alpha, s, t) if mirror else _scattered(normal, s, t)
                reach = np.inf if mirror else _REACH * point[2]
                face, distance = nearest_hit(tree, origin, way, reach, stack)
                slot = (y * columns + x) * channels + (MIRRORED if mirror else BOUNCED)
                # What is met fades into the fill with distance, so that the reach leaves no edge.
                share = 1.0 if face < 0 else (distance / reach) ** 2
                for k in range(3):
                    flat[slot + k] += share * lights.fill[k] * sky(lights, way) / rays
                if face >= 0:
                    hit = single(moved(origin, way, distance))
                    falling = _unshadowed(lights, hit, facing(normals, face, way))
                    faces[count], slots[count] = face, slot
                    widths[count] = pitch * point[2] + distance * (alpha + pitch if mirror else 1)
                    for k in range(3):
                        positions[count, k] = hit[k]
                        light[count, k] = falling[k] * (1 - share) * (1 if mirror else _UNSHADED)
                    count += 1
    points = SurfaceHits(faces[:count], positions[:count], widths[:count])
    return Hits(points, light[:count], slots[:count])


@inlined
def _scattered(normal: Vector, s: float, t: float) -> Vector:
    """A direction by Lambert's law."""
    (a, b), radius, turn = tangents(normal), np.sqrt(s), _f(2 * np.pi * t)
    way = moved(scaled(normal, np.sqrt(1 - s)), a, radius * np.cos(turn))
    return single(moved(way, b, radius * np.sin(turn)))


@inlined
def _reflected(point: Vector, normal: Vector, alpha: float, s: float, t: float) -> Vector:
    away = unit(scaled(point, -1.0))
    return single(sample_specular(1.0, alpha, normal, away, 0.8 * s, t)[0])


@inlined
def _unshadowed(lights: Lights, point: Vector, normal: Vector) -> Vector:
    total = lights.fill
    for lamp in lights.lamps:
        towards, _, light = arriving(lamp, point)
        colour = lamp.intensity[0], lamp.intensity[1], lamp.intensity[2]
        total = moved(total, colour, light * max(dot(towards, normal), _f(0)))
    return total


@kernel
def gather_hits(
    probes: Probes, hits: Hits, colours: FloatArray, glow: FloatArray, alphas: FloatArray, rays: int
) -> None:
    """Add the radiance of the `hits`, given their base `colours` and each face's `glow`."""
    flat, light = probes.light.reshape(-1), probes.light
    for i in range(len(colours)):
        for k in range(3):
            radiance = colours[i, k] * (hits.light[i, k] + glow[hits.points.faces[i]])
            flat[hits.slots[i] + k] += min(radiance, _BRIGHTEST) / rays
    for y in range(len(light)):
        for x in range(light.shape[1]):
            if not alphas[y, x] < _GLOSSY:
                for k in range(3):
                    light[y, x, MIRRORED + k] = light[y, x, BOUNCED + k]


@inlined
def likeness(
    places: FloatArray, y: int, x: int, point: Vector, normal: Vector, gap: float
) -> float:
    """How far a probe lies on the same surface as a point: 1, falling to 0 at `gap` off it."""
    other, its_normal = _place(places, y, x)
    off = max(_f(1) - abs(dot(minus(other, point), normal)) * (_f(1) / gap), _f(0))
    return off * max(dot(normal, its_normal), _f(0)) ** 2 + _f(1e-4) * _f(other[2] > 0)


@kernel
def filtered(probes: Probes, pitch: float, stride: int, channels: int) -> Probes:
    """The first `channels` in the mean over three by three like probes, `stride` apart."""
    (rows, columns, _), light, u = probes.light.shape, probes.light.copy(), np.uintp
    for y in range(rows):
        for x in range(columns):
            (point, normal), total = _place(probes.places, y, x), _f(1)
            if probes.fragments[y, x] < 0:
                continue
            gap = _f(1.5 * stride * pitch) * point[2]
            for r in range(y - stride, y + stride + 1, stride):
                for c in range(x - stride, x + stride + 1, stride):
                    if 0 <= r < rows and 0 <= c < columns and (r != y or c != x):
                        weight = likeness(probes.places, r, c, point, normal, gap)
                        total += weight
                        for k in range(u(channels)):
                            light[y, x, k] += weight * probes.light[u(r), u(c), k]
            for k in range(channels):
                light[y, x, k] /= total
    return Probes(probes.fragments, probes.places, light)
