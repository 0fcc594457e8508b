"""Each pixel's radiance: the lamps' diffuse light and highlights, and what the probes found."""

from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray, Records
from ...core.jit.kernels import inlined, kernel
from ..imaging.bsdf import fresnel, mirrored, specular
from ..vectors import Vector, dot, minus, moved, row, scaled
from .fragments import Fragments
from .lamps import Lights, arriving
from .probes import BOUNCED, MIRRORED, SHADOWS, Probes, likeness

_f: Any = np.float32
_MATT = _f(0.6)  # a lobe this wide shows no highlight, and is taken as diffuse
_SHARPEST = _f(0.01)  # a narrower lobe would fall between the pixels


class Finishes(NamedTuple):
    """How each material turns a base colour into reflectances."""

    diffuse: FloatArray  # the share of it that is
    metalness: FloatArray  # the share that is gloss
    varnish: FloatArray  # the gloss that has no colour
    alpha: FloatArray


@kernel
def radiance(
    fragments: Fragments,
    normals: FloatArray,
    colours: FloatArray,
    materials: IntArray,
    glow: FloatArray,
    finishes: Finishes,
    lights: Lights,
    probes: Probes,
    step: int,
    pitch: float,
    picture: FloatArray,
    nearness: FloatArray,
) -> None:
    """Fill the `picture` (height, width, 3), and one over the depth of each pixel.

    `normals` and `colours` are the fragments', and `materials` and `glow` the faces'.
    """
    (height, width, _), u = picture.shape, np.uintp
    faces, positions, _ = fragments.points
    near = np.empty(probes.light.shape[2], _f)
    for y in range(height):
        for x in range(width):
            pixel, total, rest = u(y * width + x), (_f(0), _f(0), _f(0)), _f(1)
            nearness[y, x] = 0
            for i in range(fragments.starts[pixel], fragments.starts[pixel + u(1)]):
                point, normal, face = row(positions, i), row(normals, i), u(faces[i])
                _interpolate(probes, y, x, step, point, normal, _f(pitch) * point[2], near)
                own = _shade(
                    point, normal, row(colours, i), materials[face], finishes, lights, near
                )
                own = moved(own, row(colours, i), glow[face])
                total, rest = moved(total, own, fragments.coverage[i]), rest - fragments.coverage[i]
                nearness[y, x] = _f(1) / point[2]
            for k in range(3):
                picture[y, x, k] = total[k] + max(rest, _f(0)) * lights.fill[k]


@inlined
def _interpolate(
    probes: Probes,
    y: int,
    x: int,
    step: int,
    point: Vector,
    normal: Vector,
    gap: float,
    near: FloatArray,
) -> None:
    """Joint bilateral upsampling: the mean of the four probes round a pixel that are like it."""
    u, scale = np.uintp, _f(1) / _f(step)
    down, across = (_f(y) + _f(0.01)) * scale, (_f(x) + _f(0.01)) * scale
    r, c = int(down), int(across)
    down, across, gap = down - _f(r), across - _f(c), _f(2) * gap
    up, back, places, light = _f(1) - down, _f(1) - across, probes.places, probes.light
    a = up * back * likeness(places, r, c, point, normal, gap)
    b = up * across * likeness(places, r, c + 1, point, normal, gap)
    d = down * back * likeness(places, r + 1, c, point, normal, gap)
    e = down * across * likeness(places, r + 1, c + 1, point, normal, gap)
    scale, top, left, low, right = (
        _f(1) / (a + b + d + e + _f(1e-20)),
        u(r),
        u(c),
        u(r + 1),
        u(c + 1),
    )
    for k in range(len(near) & 31):
        upper = a * light[top, left, k] + b * light[top, right, k]
        near[k] = scale * (upper + d * light[low, left, k] + e * light[low, right, k])


@inlined
def _shade(
    point: Vector,
    normal: Vector,
    colour: Vector,
    material: int,
    finishes: Finishes,
    lights: Lights,
    near: FloatArray,
) -> Vector:
    m = np.uintp(material)
    away, alpha = scaled(point, _f(-1) / np.sqrt(dot(point, point))), finishes.alpha[m]
    metalness, varnish = finishes.metalness[m], finishes.varnish[m]
    diffuse = near[BOUNCED], near[BOUNCED + 1], near[BOUNCED + 2]
    glints = near[MIRRORED], near[MIRRORED + 1], near[MIRRORED + 2]
    # Fresnel's rise at grazing angles, which a rough surface's own facets mostly hide.
    cosine = min(max(dot(normal, away), _f(0)) + alpha, _f(1))
    clear = scaled(glints, _f(fresnel(varnish, cosine)))
    for number in range(len(lights.lamps)):
        lamp = lights.lamps[number]
        towards, distance, light = arriving(lamp, point)
        light *= near[SHADOWS + number] * dot(towards, normal)
        if light > 0:
            intensity, lobe = (lamp.intensity[0], lamp.intensity[1], lamp.intensity[2]), _f(1)
            diffuse, grazing = moved(diffuse, intensity, light), _f(1)
            if alpha < _MATT and varnish + metalness > 0:
                lobe, grazing = _highlight(lamp, point, normal, away, distance, alpha)
            glints = moved(glints, intensity, light * lobe)
            clear = moved(clear, intensity, light * lobe * fresnel(varnish, grazing))
    tinted = moved(scaled(diffuse, finishes.diffuse[m]), glints, metalness)
    r, g, b = colour[0] * tinted[0], colour[1] * tinted[1], colour[2] * tinted[2]
    return r + clear[0], g + clear[1], b + clear[2]


@inlined
def _highlight(
    lamp: Records, point: Vector, normal: Vector, away: Vector, distance: float, alpha: float
) -> tuple[float, float]:
    """π times a perfect mirror's lobe, and the cosine of the angle of incidence on its facets.

    The lamp's nearest point to the mirrored ray stands for all of it (Karis, 2013).
    """
    ray, middle = mirrored(scaled(away, _f(-1)), normal), minus(row(lamp.frame, 0), point)
    miss, alpha = minus(scaled(ray, distance), middle), max(alpha, _SHARPEST)
    width, spread = _f(np.pi) * (alpha * distance) ** 2, _f(1)
    for k in range(2):
        side, half = row(lamp.frame, 2 + k), lamp.half[k]
        middle = moved(middle, side, min(max(dot(miss, side), -half), half))
        spread *= width / (width + half * half)
    towards = scaled(middle, _f(1) / np.sqrt(dot(middle, middle)))
    lobe = _f(np.pi) * np.sqrt(spread) * specular(_f(1), alpha, normal, towards, away)
    return lobe, np.sqrt(max(_f(0.5) + _f(0.5) * dot(towards, away), _f(0)))
