"""Where along a line light the light that reaches a point peaks, and how to integrate it there.

Inverse squares and GGX lobes both fall off from their peak about as a power of 1 + u², where u is
the distance in widths. In s = u / √(1 + u²) they are smooth enough for three Gauss points.
"""

from typing import NamedTuple

import numpy as np

from ....core.arrays import Records
from ....core.jit.kernels import inlined
from ...vectors import Vector, cross, dot, minus, moved, scaled
from ..bsdf import mirrored
from .emitters import vector

PIXEL_SIGMA = 0.35  # a little over a box's, so that thin lines do not alias
_NODE = 0.6**0.5


class Receiver(NamedTuple):
    """The point that a pixel sees."""

    point: Vector
    normal: Vector
    away: Vector  # towards the camera
    distance: float
    right: Vector  # how far the point moves for one column
    down: Vector  # and for one row
    size: float  # the longer of those
    albedo: float
    gloss: float
    alpha: float
    material: int


class Span(NamedTuple):
    """The part of an emitter that is above a receiver's horizon. Places are metres along it."""

    first: float
    last: float
    foot: float  # the place on its line that is nearest to the receiver
    gap: float  # the square of the distance from there, softened by the stripe's width


class Peak(NamedTuple):
    """A peak's place and width, and s at the ends of the span."""

    place: float
    width: float
    first: float
    last: float


class Lobe(NamedTuple):
    """A GGX lobe at one end of the path, blurred by the stripe's width and the pixel's."""

    peak: Peak
    alpha: float
    scale: float  # which turns the widened lobe's tails into the blur's Gaussian ones
    reach: float  # pixels over which it changes little


@inlined
def peak_at(place: float, width: float, span: Span) -> Peak:
    a, b = span.first - place, span.last - place
    return Peak(place, width, a / np.sqrt(a * a + width**2), b / np.sqrt(b * b + width**2))


@inlined
def place_of(peak: Peak, share: float) -> float:
    """The place before which `share` of the peak lies."""
    s = peak.first + (peak.last - peak.first) * share
    return peak.place + peak.width * s / np.sqrt(max(1 - s * s, 1e-16))


@inlined
def spacing(peak: Peak, place: float) -> float:
    """Metres for each unit of `share`: one over the density of places."""
    square = 1 + ((place - peak.place) / peak.width) ** 2
    return (peak.last - peak.first) * peak.width * square * np.sqrt(square)


@inlined
def node(k: int, count: int) -> tuple[float, float]:
    """The share and the weight of one of 1 or 3 Gauss-Legendre points."""
    if count == 1:
        return 0.5, 1.0
    return 0.5 + (k - 1) * _NODE / 2, 4 / 9 if k == 1 else 5 / 18


@inlined
def towards(source: Vector, target: Vector) -> tuple[Vector, float]:
    """A unit vector, and one over the distance."""
    step = minus(target, source)
    nearness = 1 / np.sqrt(dot(step, step) + 1e-30)
    return scaled(step, nearness), nearness


@inlined
def lobe_of(emitter: Records, here: Receiver, span: Span, at_emitter: bool) -> Lobe:
    """The emitter's lobe or the receiver's, by a Gauss-Newton step on the half vector's tilt."""
    place = _guess(emitter, here, span, at_emitter)
    along = vector(emitter.along)
    point = moved(vector(emitter.start), along, place)
    ray, near = towards(point, here.point)
    if at_emitter:
        normal, alpha = vector(emitter.normal), emitter.alpha
        outer, far = towards(point, vector(emitter.laser))
    else:
        normal, alpha, outer, far = here.normal, here.alpha, here.away, 1 / here.distance
        ray = scaled(ray, -1.0)
    half, shrink = towards(scaled(ray, -1.0), outer)
    tilt = _square_to(half, normal)
    # A move of the mirror's end turns both directions. One of the other end turns only `ray`.
    sign, own, other = (-shrink, far, 0.0) if at_emitter else (shrink, 0.0, far)
    pace = scaled(_turn(along, ray, near, outer, own, half, normal), sign)
    speed = dot(pace, pace) + 1e-30
    across = scaled(cross(normal, pace), 1 / np.sqrt(speed))
    right = _turn(here.right, ray, near, outer, other, half, normal)
    down = _turn(here.down, ray, near, outer, other, half, normal)
    thick = _turn(vector(emitter.thickness), ray, near, outer, own, half, normal)
    blur = (dot(right, across) ** 2 + dot(down, across) ** 2) * PIXEL_SIGMA**2
    blur = min((blur + dot(thick, across) ** 2) * shrink**2, 0.1)
    miss, widened = dot(tilt, across) ** 2, alpha * alpha + 2 * blur
    # A pseudo-Voigt profile: the share `kept` is the widened lobe, and the rest a Gaussian.
    kept, variance, width = alpha * alpha / widened, blur + alpha * alpha, widened + miss
    gaussian = np.exp(-miss / (2 * variance)) / np.sqrt(2 * np.pi * variance)
    scale = kept + (1 - kept) * gaussian * 2 * width * np.sqrt(width) / widened
    best = place - dot(tilt, pace) / speed
    beyond = max(span.first - best, best - span.last, 0.0) ** 2 * speed
    reach = np.sqrt((width + beyond) / (dot(right, right) + dot(down, down) + 1e-30)) / shrink
    # The inverse square is a second peak, which matters if the lobe is wide.
    sharp, blunt = speed / width, 1 / span.gap
    best = (best * sharp + span.foot * blunt) / (sharp + blunt)
    peak = peak_at(best, 1 / np.sqrt(sharp + blunt), span)
    return Lobe(peak, min(np.sqrt(widened), 1.0), scale, reach)


@inlined
def _guess(emitter: Records, here: Receiver, span: Span, at_emitter: bool) -> float:
    """The place that is nearest to the mirror's path."""
    start, along, normal = vector(emitter.start), vector(emitter.along), vector(emitter.normal)
    if at_emitter:
        laser = minus(vector(emitter.laser), start)
        above, other = abs(dot(laser, normal)), dot(minus(here.point, start), normal)
        place = (dot(laser, along) * other + span.foot * above) / (above + other)
    else:
        ray = mirrored(scaled(here.away, -1.0), here.normal)
        foot = minus(moved(start, along, span.foot), here.point)
        place = span.foot + dot(foot, foot) * dot(ray, along) / max(dot(ray, foot), 1e-12)
    return min(max(place, span.first), span.last)


@inlined
def _square_to(a: Vector, direction: Vector) -> Vector:
    return moved(a, direction, -dot(a, direction))


@inlined
def _turn(
    move: Vector, ray: Vector, near: float, outer: Vector, far: float, half: Vector, normal: Vector
) -> Vector:
    """How a move of one end tilts the half vector, times that vector's length."""
    change = moved(scaled(_square_to(move, ray), near), _square_to(move, outer), far)
    return _square_to(_square_to(change, half), normal)
