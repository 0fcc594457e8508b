"""How a surface scatters light, for kernels: Lambert's law, and a GGX lobe (Walter et al., 2007).

`towards` and `away` are unit vectors from the surface to the light and to the eye, and `normal` is
on their side. `alpha` is the lobe's width, the square of a material's roughness.
"""

import numpy as np

from ...core.arrays import Real
from ...core.jit.kernels import inlined
from ..vectors import Vector, cross, dot, moved, scaled, unit

_f = np.float32  # a plain number would widen single-precision arithmetic


@inlined
def fresnel(gloss: Real, cosine: Real) -> Real:
    """Schlick's reflectance, from that at normal incidence. Below 0.04 it is damped throughout."""
    grazing = _f(1) - cosine
    return gloss + min(_f(25) * gloss, _f(1) - gloss) * grazing * (grazing * grazing) ** 2


@inlined
def unmasked(alpha: Real, cosine: Real) -> Real:
    """Smith's share of the microfacets that can be seen from a direction, over twice its cosine."""
    return _f(1) / (cosine + np.sqrt(alpha * alpha + (_f(1) - alpha * alpha) * cosine * cosine))


@inlined
def microfacets(alpha: Real, normal: Vector, half: Vector) -> Real:
    """The GGX density of microfacets that face along `half`, of any length."""
    askew = cross(normal, half)  # 1 - cos² would lose a mirror's lobe in rounding
    tilt = (dot(askew, askew) + (alpha * dot(normal, half)) ** 2) / dot(half, half)
    return alpha * alpha / (_f(np.pi) * tilt * tilt)


@inlined
def specular(gloss: Real, alpha: Real, normal: Vector, towards: Vector, away: Vector) -> Real:
    """The lobe's BRDF, per steradian. `gloss` is its reflectance at normal incidence."""
    half = moved(towards, away, _f(1))  # type: ignore
    seen = unmasked(alpha, abs(dot(normal, towards))) * unmasked(alpha, abs(dot(normal, away)))
    reflected = fresnel(gloss, np.sqrt(dot(half, half)) * _f(0.5))
    return reflected * microfacets(alpha, normal, half) * seen


@inlined
def tangents(normal: Vector) -> tuple[Vector, Vector]:
    """Two unit vectors square to a unit normal and to each other (Duff et al., 2017)."""
    x, y, z = normal
    sign = 1.0 if z >= 0 else -1.0
    a = -1 / (sign + z)
    return (1 + sign * x * x * a, sign * x * y * a, -sign * x), (x * y * a, sign + y * y * a, -y)


@inlined
def mirrored(direction: Vector, normal: Vector) -> Vector:
    """A ray's direction after a mirror."""
    return moved(direction, normal, -2 * dot(direction, normal))


@inlined
def sample_specular(
    gloss: float, alpha: float, normal: Vector, known: Vector, s: float, t: float
) -> tuple[Vector, float]:
    """The other direction of a reflection, drawn by `s` and `t` from 0 to 1, and its weight.

    The weight is BRDF × cosine / density. It samples the visible normals (Dupuy and Benyoub, 2023).
    """
    (a, b), up = tangents(normal), dot(known, normal)
    x, y, z = unit((alpha * dot(known, a), alpha * dot(known, b), up))
    height = (1 - s) * (1 + z) - z
    radius, turn = np.sqrt(max(1 - height * height, 0.0)), _f(2 * np.pi * t)
    facet = moved(scaled(normal, height + z), a, alpha * (x + radius * np.cos(turn)))
    facet = unit(moved(facet, b, alpha * (y + radius * np.sin(turn))))
    other = mirrored(scaled(known, -1.0), facet)
    cosine = max(dot(other, normal), 0.0)
    return other, float(fresnel(gloss, dot(known, facet)) * 2 * cosine * unmasked(alpha, cosine))
