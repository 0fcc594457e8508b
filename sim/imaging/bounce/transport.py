"""The light that line lights send to one point, by each kind of path."""

from typing import NamedTuple

import numpy as np

from ....core.arrays import FloatArray, IntArray, Records, record
from ....core.jit.kernels import inlined, kernel
from ...tracing.secondary.hierarchy import Hierarchy
from ...tracing.secondary.rays import any_hit, lifted
from ...vectors import Vector, cross, dot, minus, moved, narrowed
from ..bsdf import specular
from .emitters import vector
from .peaks import (
    PIXEL_SIGMA,
    Lobe,
    Peak,
    Receiver,
    Span,
    lobe_of,
    node,
    peak_at,
    place_of,
    spacing,
    towards,
)

GLOW, GLOSS, SUBSURFACE = range(3)
"""Paths that are diffuse at both ends; glossy at either or both; and under the surface."""

SHARE = record([("light", "f8"), ("emitter", "i8"), ("peak", "f8", 4)])
_SHORT = 0.3  # of a peak's width: one point will do for a shorter span
_LONG = 1.2  # and three for a shorter one than this, wherever the peak is
_FAR = 8.0  # pixels from a lobe's peak, beyond which its blur and its place do not matter
_CLOSE = 10.0  # standard deviations of a stripe's width, within which it is taken as strands


class Gathered(NamedTuple):
    """What a receiver sends to the camera is `diffuse` times its albedo, plus `glossy`."""

    diffuse: float
    glossy: float
    reach: float  # pixels over which neither has a peak


@kernel
def off_surfaces(
    here: Receiver,
    emitters: Records,
    glossy: bool,
    faint: float,
    tree: Hierarchy,
    shares: Records,
    stack: IntArray,
) -> Gathered:
    """Radiance by `GLOSS` or else `GLOW`. `shares` is scratch space, two for each emitter."""
    diffuse, shine, reach, count, following = 0.0, 0.0, np.inf, 0, 0
    while following < len(emitters):
        e, emitter = following, emitters[following]
        following += 1 + emitter.strands
        if not _connects(emitter, here, glossy):
            continue
        span = _span(emitter, here)
        if span.first >= span.last:
            continue
        beyond = max(span.first - span.foot, span.foot - span.last, 0.0)
        nearest = np.sqrt(span.gap + beyond * beyond)
        if emitter.strands and nearest**2 < 2 * _CLOSE**2 * _softening(emitter):
            following = e + 1  # its strands stand in for it
            continue
        reach = min(reach, nearest / here.size)
        length, scale = span.last - span.first, nearest
        if glossy:
            scale *= _breadth(emitter, here, span, nearest)
        if not glossy or length < _LONG * scale:
            peak = peak_at(span.foot, np.sqrt(span.gap), span)
            light, shone = _about_foot(emitter, here, peak, glossy, length < _SHORT * scale)
            diffuse, shine = diffuse + light, shine + shone
            count = _note(shares, count, light * here.albedo + shone, e, peak)
        else:
            own = other = Lobe(Peak(0.0, 1.0, 0.0, 0.0), 1.0, 0.0, np.inf)
            for end in range(2):
                if emitter.gloss if end else here.gloss:
                    lobe = lobe_of(emitter, here, span, end == 1)
                    own, other = (own, lobe) if end else (lobe, other)
            reach = min(reach, own.reach, other.reach)
            for end in range(2):
                if emitter.gloss if end else here.gloss:
                    light, shone = _about_lobe(emitter, here, other, own, end == 1)
                    diffuse, shine = diffuse + light, shine + shone
                    peak = other.peak if end else own.peak
                    count = _note(shares, count, light * here.albedo + shone, e, peak)
    total = diffuse * here.albedo + shine
    seen = _unshadowed(here, emitters, shares[:count], total, total / (faint + 1e-300), tree, stack)
    return Gathered(diffuse * seen, shine * seen, reach)


@kernel
def under_surface(here: Receiver, emitters: Records, share: float, travel: float) -> Gathered:
    """Radiance by `SUBSURFACE`, of which `share` spreads with the standard deviation `travel`.

    The profile, 2a⁴ / π(a² + r²)³, has a sharp core and long tails, as diffusion's has.
    """
    total, reach = 0.0, np.inf
    for emitter in emitters:
        if emitter.material != here.material or not emitter.strands:
            continue
        offset, thick = minus(here.point, vector(emitter.start)), vector(emitter.thickness)
        foot, across = dot(offset, vector(emitter.along)), cross(here.normal, vector(emitter.along))
        blur = (dot(here.right, across) ** 2 + dot(here.down, across) ** 2) * PIXEL_SIGMA**2
        core = 2 * travel * travel + 3 * (dot(thick, thick) + blur)
        gap = core + max(dot(offset, offset) - foot * foot, 0.0)
        peak = peak_at(foot, np.sqrt(gap), Span(0.0, emitter.length, foot, gap))
        beyond = max(-foot, foot - emitter.length, 0.0)
        reach = min(reach, np.sqrt(gap + beyond * beyond) / here.size)
        for k in range(3):
            at, weight = node(k, 3)
            place = place_of(peak, at)
            profile = 2 * core * core / (np.pi * (gap + (place - foot) ** 2) ** 3)
            total += weight * spacing(peak, place) * (emitter.flux + emitter.rise * place) * profile
    return Gathered(total * share / np.pi, 0.0, reach)


@inlined
def _connects(emitter: Records, here: Receiver, glossy: bool) -> bool:
    """Whether the materials allow such paths, and the emitter faces the receiver."""
    allowed = emitter.gloss + here.gloss > 0 if glossy else emitter.albedo * here.albedo > 0
    height = dot(minus(here.point, vector(emitter.start)), vector(emitter.normal))
    return allowed & (height > 1e-5 * here.distance + emitter.bulge)


@inlined
def _span(emitter: Records, here: Receiver) -> Span:
    offset, along = minus(here.point, vector(emitter.start)), vector(emitter.along)
    height, foot = -dot(offset, here.normal), dot(offset, along)
    first, last = narrowed((0.0, 1.0), height, height + emitter.length * dot(along, here.normal))
    gap = max(dot(offset, offset) - foot * foot, 0.0) + _softening(emitter)
    return Span(first * emitter.length, last * emitter.length, foot, gap)


@inlined
def _softening(emitter: Records) -> float:
    """Added to squared distances, since a stripe of some width is nowhere infinitely near."""
    return dot(vector(emitter.thickness), vector(emitter.thickness)) / 2


@inlined
def _form_factor(emitter: Records, here: Receiver, place: float) -> float:
    """The irradiance from each metre of the emitter at a place, if its BRDF were 1."""
    step = minus(here.point, moved(vector(emitter.start), vector(emitter.along), place))
    cosines = max(-dot(step, vector(emitter.normal)) * dot(step, here.normal), 0.0)
    square = dot(step, step)
    return (
        (emitter.flux + emitter.rise * place) * cosines / (square * (square + _softening(emitter)))
    )


@inlined
def _about_foot(
    emitter: Records, here: Receiver, peak: Peak, glossy: bool, short: bool
) -> tuple[float, float]:
    """The diffuse and the glossy light of a span whose only `peak` is the inverse square's."""
    diffuse, shine, count, matt = 0.0, 0.0, 1 if short else 3, emitter.albedo / np.pi
    for k in range(count):
        share, weight = node(k, count)
        place = place_of(peak, share)
        weight *= spacing(peak, place)
        if glossy:
            lit, first, second = _gloss(emitter, here, place, emitter.alpha, here.alpha)
            diffuse += weight * lit * first
            shine += weight * lit * (matt + first) * second
        else:
            diffuse += weight * _form_factor(emitter, here, place) * matt
    return diffuse / np.pi, shine


@inlined
def _breadth(emitter: Records, here: Receiver, span: Span, nearest: float) -> float:
    """The angle about a span's middle in which no lobe peaks, or 0 if that is only a few pixels."""
    point = moved(vector(emitter.start), vector(emitter.along), (span.first + span.last) / 2)
    ray, least = towards(point, here.point)[0], 1.0
    if here.gloss:
        least = min(least, _miss(minus(here.away, ray), here.normal, here.alpha))
    if emitter.gloss:
        half = moved(towards(point, vector(emitter.laser))[0], ray, 1.0)
        least = min(least, _miss(half, vector(emitter.normal), emitter.alpha))
    blur = max((_FAR * here.size) ** 2, 2 * _CLOSE * _softening(emitter))
    return np.sqrt(least) if least * nearest * nearest > blur else 0.0


@inlined
def _miss(half: Vector, normal: Vector, alpha: float) -> float:
    """The square of how far a ray is from a lobe's peak, with the lobe's own width."""
    tilt = cross(half, normal)
    return dot(tilt, tilt) + alpha * alpha * dot(half, half)


@inlined
def _gloss(
    emitter: Records, here: Receiver, place: float, first_alpha: float, second_alpha: float
) -> tuple[float, float, float]:
    """The form factor at a place, and the gloss's BRDF at the emitter and at the receiver."""
    point = moved(vector(emitter.start), vector(emitter.along), place)
    (x, y, z), first, second = towards(point, here.point)[0], 0.0, 0.0
    if emitter.gloss:
        laser = towards(point, vector(emitter.laser))[0]
        first = specular(emitter.gloss, first_alpha, vector(emitter.normal), laser, (x, y, z))
    if here.gloss:
        second = specular(here.gloss, second_alpha, here.normal, (-x, -y, -z), here.away)
    return _form_factor(emitter, here, place), np.float64(first), np.float64(second)


@inlined
def _about_lobe(
    emitter: Records, here: Receiver, first: Lobe, second: Lobe, at_emitter: bool
) -> tuple[float, float]:
    """The diffuse and the glossy light of the paths that are glossy at one end.

    Those that are glossy at both are shared between the two ends by the power heuristic.
    """
    peak, rival = (first.peak, second.peak) if at_emitter else (second.peak, first.peak)
    diffuse, shine = 0.0, 0.0
    for k in range(3):
        share, weight = node(k, 3)
        place = place_of(peak, share)
        lit, a, b = _gloss(emitter, here, place, first.alpha, second.alpha)
        own, a, b = spacing(peak, place), a * first.scale, b * second.scale
        lit *= weight * own
        if a * b:
            other = spacing(rival, place) ** 2
            shine += lit * a * b * other / (own * own + other + 1e-300)
        if at_emitter:
            diffuse += lit * a / np.pi
        else:
            shine += lit * b * emitter.albedo / np.pi
    return diffuse, shine


@inlined
def _note(shares: Records, count: int, light: float, emitter: int, peak: Peak) -> int:
    share, field = shares[count], shares[count].peak
    share.light, share.emitter = light, emitter
    field[0], field[1], field[2], field[3] = peak
    return count + (light > 0)


@inlined
def _unshadowed(
    here: Receiver,
    emitters: Records,
    shares: Records,
    total: float,
    brightness: float,
    tree: Hierarchy,
    stack: IntArray,
) -> float:
    """The share of the light that arrives, by shadow rays to its evenly spaced quantiles.

    `brightness` is the `total` over the error that does not matter. Dim light gets fewer rays.
    Every `step`th is cast first, and the others only in a penumbra.
    """
    rays, step = (13, 3) if brightness > 100 else (5, 2) if brightness > 5 else (1, 1)
    origin, cast, clear = lifted(here.point, here.normal), 0, 0
    for again in range(2 if len(shares) else 0):
        i, before = 0, 0.0
        for k in range(rays):
            if (k % step != 0) != again:
                continue
            quantile = total * (k + 0.5) / rays
            while i < len(shares) - 1 and before + shares[i].light < quantile:
                i, before = i + 1, before + shares[i].light
            emitter, share = emitters[shares[i].emitter], (quantile - before) / shares[i].light
            place = place_of(_peak(shares[i].peak), min(share, 1.0))
            point, up = moved(vector(emitter.start), vector(emitter.along), place), emitter.normal
            target = lifted(moved(point, vector(up), emitter.bulge), vector(up))
            cast += 1
            clear += not any_hit(tree, origin, minus(target, origin), 1.0, stack)
        if clear == 0 or clear == cast:
            break
    return clear / max(cast, 1)


@inlined
def _peak(field: FloatArray) -> Peak:
    return Peak(field[0], field[1], field[2], field[3])
