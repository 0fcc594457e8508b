"""The picture of a room and its subjects under lamps, before the lens and the sensor."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from ...core.arrays import FloatArray
from ...core.caching import memoized
from ...core.errors import InputError
from ...scenes.schema.look import LookSettings
from ...scenes.schema.room import Palette
from ...scenes.schema.settings import Settings
from ..imaging.optics import Blur
from ..imaging.surface import RGB_NM, albedo, dyed, reflectances
from ..meshes.mesh import Mesh
from ..textures.lookup import SurfaceHits, Textures
from ..tracing.secondary.hierarchy import hierarchy_of
from ..tracing.view import View
from ..tracing.world import gather
from . import probes as probing
from .fragments import fragments_of
from .lamps import Lights
from .normals import corner_normals, smooth_normals
from .radiance import Finishes, radiance

MAX_RAYS = 2**24

Bands = tuple[float, float, float]


class Rendering(NamedTuple):
    """In the view's frame."""

    radiance: FloatArray
    """(height, width, 3), where a white surface that faces the lamps gives 1."""
    nearness: FloatArray
    """One over each pixel's depth."""


def render(
    meshes: Sequence[Mesh],
    view: View,
    settings: Settings,
    look: LookSettings,
    lights: Lights,
    bands: Bands = RGB_NM,
) -> Rendering:
    """Its three channels are at the wavelengths `bands`."""
    _check_rays(view, look)
    world, palette, step = gather(meshes, view), settings.palette, look.shadow_px
    textures, normals, tree = Textures(meshes, world), corner_normals(world), hierarchy_of(world)
    seen = fragments_of(world, normals, textures.coat_of, view, settings.room.antialiasing)
    smooth = smooth_normals(world, normals, seen.points.faces, seen.points.positions)
    finishes, glow = _finishes(palette), textures.of_faces([coat.glow for coat in textures.coats])
    shape, pitch = (view.projection.height, view.projection.width), step / view.projection.fx

    probes = probing.place_probes(seen, smooth, shape, step, len(lights.lamps))
    # A probe that sees nothing takes the entry that is appended.
    under = np.append(seen.points.faces, np.int32(0))[probes.fragments]
    glossy = finishes.varnish + finishes.metalness > 0
    alphas = np.where(glossy, finishes.alpha, np.float32(1))[world.materials[under]]
    probing.trace_shadows(tree, world.parts, lights.lamps, probes, look.rays)
    hits = probing.trace_bounces(tree, normals, lights, probes, alphas, pitch, look.rays)
    colours = _base_colours(textures, hits.points, palette, bands)
    probing.gather_hits(probes, hits, colours, glow, alphas, look.rays)
    probes = probing.filtered(probes, pitch, 1, probes.light.shape[2])
    probes = probing.filtered(probes, pitch, 2, probing.MIRRORED)

    colours = _base_colours(textures, seen.points, palette, bands)
    picture = Rendering(np.empty((*shape, 3), np.float32), np.empty(shape, np.float32))
    surfaces = seen, smooth, colours, world.materials, glow, finishes
    radiance(*surfaces, lights, probes, step, pitch, *picture)
    return picture


def _check_rays(view: View, look: LookSettings) -> None:
    rays = math.prod(view.camera.size) // look.shadow_px**2 * look.rays
    if rays > MAX_RAYS:
        raise InputError(
            f"a picture needs {rays:,} rays of each kind, and the limit is {MAX_RAYS:,}; "
            "lower look.rays or raise look.shadow_px"
        )


def defocused(sharp: Rendering, blur: Blur, samples: int) -> FloatArray:
    """The picture through a lens, as a blend of a few blurs by each pixel's depth."""
    picture, nearness = sharp
    steps = 0.25 / samples  # the variance that hides what antialiasing leaves of stair steps
    least = math.sqrt(blur.fixed + steps)
    sigmas = np.hypot(np.float32(least), np.float32(blur.defocus) * (nearness - blur.sharp))
    # A blurred edge spreads over what is sharp beside it.
    sigmas = np.minimum(cv2.blur(sigmas, (5, 5)), max(nearness.shape) / 20)
    level, most = max(least, float(sigmas.min())), float(sigmas.max())
    blended = cv2.GaussianBlur(picture, (0, 0), level)
    while most > 1.15 * level:
        last, level = level, min(2.5 * level, most)
        share = np.clip((sigmas - last) / (level - last), 0, 1)
        layer = cv2.GaussianBlur(picture, (2 * round(2.5 * level) + 1,) * 2, level)
        layer -= blended
        blended += cv2.multiply(layer, cv2.cvtColor(share, cv2.COLOR_GRAY2RGB))
    return np.asarray(blended, np.float32)


def _base_colours(
    textures: Textures, points: SurfaceHits, palette: Palette, bands: Bands
) -> FloatArray:
    """(N, 3): a coat's where there is one, and otherwise the material's."""
    colours = textures.colours(points)
    if bands != RGB_NM:
        fades = textures.fades[points.faces]
        colours = np.column_stack([dyed(colours, fades, each) for each in bands])
    if textures.coat_of.min() < 0:
        table = np.column_stack([albedo(palette, each) for each in bands])
        bare = np.flatnonzero(textures.coat_of[points.faces] < 0)
        colours[bare] = table[textures.world.materials[points.faces[bare]]]
    return colours


@memoized(4)
def _finishes(palette: Palette) -> Finishes:
    own, base = reflectances(palette, RGB_NM[1]), albedo(palette, RGB_NM[1])
    varnish = np.maximum(own.gloss - own.metalness * base, 0)
    return Finishes(1 - own.metalness - varnish * own.given, own.metalness, varnish, own.alpha)
