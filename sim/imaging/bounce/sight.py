"""What each pixel sees. It is held as records, which a kernel passes on without counting them."""

import numpy as np

from ....core.arrays import FloatArray, IntArray, Records, record
from ....core.jit.kernels import inlined, kernel
from ...tracing.secondary.rays import normal_facing
from ...tracing.world import World
from ...vectors import Vector, dot, minus, moved, scaled
from ..surface import Reflectances, mottle
from .emitters import FACE, least_cosine, store, vector
from .peaks import Receiver, towards

# The point is (x, y, 1) × depth. Where there is nothing, the face is -1.
PIXEL = record([("x", "f4"), ("y", "f4"), ("depth", "f4"), ("albedo", "f4"), ("face", "i4")])
_GRAZING = 0.02  # the least cosine for which a pixel's footprint is believed


@kernel
def faces_of(world: World, surfaces: Reflectances) -> Records:
    """Each triangle's `FACE`, and then one for nothing, which is what a face of -1 finds."""
    faces = np.zeros(len(world.faces) + 1, FACE)
    faces[-1].material = -1
    for number, material in enumerate(world.materials):
        own = faces[number]
        store(own.normal, normal_facing(world, number, (0.0, 0.0, 1.0)))
        own.material, own.albedo = material, surfaces.albedo[material]
        own.gloss, own.alpha = surfaces.gloss[material], surfaces.alpha[material]
        own.translucency = surfaces.translucency[material] * surfaces.given[material]
        own.travel = surfaces.travel[material]
    return faces


@kernel
def pixels_of(
    rays: FloatArray,
    nearness: FloatArray,
    hit: IntArray,
    tints: FloatArray,
    faces: Records,
    surfaces: Reflectances,
) -> Records:
    """`PIXEL`s (N,), from their rays (2, N) and the rest (N,). It mottles the `tints`."""
    pixels, depth = np.empty(len(hit), PIXEL), np.empty_like(nearness)
    for i in range(len(hit)):
        depth[i] = 1 / nearness[i] if hit[i] >= 0 else 1
    if surfaces.mottle:
        mottle(surfaces, rays[0], rays[1], depth, tints)
    for i in range(len(hit)):
        own = pixels[i]
        own.x, own.y, own.depth = rays[0, i], rays[1, i], depth[i]
        own.face, own.albedo = hit[i], faces[hit[i]].albedo * tints[i]
    return pixels


@inlined
def _ray(pixel: Records) -> Vector:
    return np.float64(pixel.x), np.float64(pixel.y), 1.0


@inlined
def receiver_at(pixel: Records, beside: Records, below: Records, face: Records) -> Receiver:
    """From a pixel, its neighbours in the row and in the column, and its face."""
    ray, normal, depth = _ray(pixel), vector(face.normal), np.float64(pixel.depth)
    normal = scaled(normal, -1.0 if dot(normal, ray) > 0 else 1.0)
    slide = scaled(normal, 1 / max(-dot(normal, ray), _GRAZING))
    right, down = scaled(minus(_ray(beside), ray), depth), scaled(minus(_ray(below), ray), depth)
    right, down = moved(right, ray, dot(right, slide)), moved(down, ray, dot(down, slide))
    point, size = scaled(ray, depth), np.sqrt(max(dot(right, right), dot(down, down)))
    away, nearness = towards(point, (0.0, 0.0, 0.0))
    optics = np.float64(pixel.albedo), face.gloss, face.alpha, face.material
    return Receiver(point, normal, away, 1 / nearness, right, down, size, *optics)


@inlined
def are_alike(a: Records, b: Records, face: Records, other: Records, glossy: bool) -> bool:
    """Whether two pixels, on their faces, see one material with no step and no sharp bend."""
    if a.face == b.face or face.material != other.material:
        return a.face == b.face
    least, normal = least_cosine(face.gloss * glossy, face.alpha), vector(face.normal)
    step = minus(scaled(_ray(b), b.depth), scaled(_ray(a), a.depth))
    level = dot(step, normal) ** 2 <= (2 * (1 - least) + 1e-4) * dot(step, step)
    return level and abs(dot(normal, vector(other.normal))) >= least
