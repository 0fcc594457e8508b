"""Deferred shading of ambient light: a G-buffer of depth, irradiance and material."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.jit.kernels import inlined, kernel
from ...scenes.schema.settings import Settings
from ..meshes.mesh import Mesh
from ..tracing.view import View, pixel_rays
from ..tracing.visibility.raster import rasterize
from ..tracing.visibility.triangles import BATCH, TRIANGLES, prepare
from ..tracing.world import World, gather
from ..vectors import Vector, at, dot, single
from .surface import Reflectances, mottle, reflectances

_BOUNCE = 0.3  # what a surface turned away from the lamps gets, of what one facing them does


class GBuffer(NamedTuple):
    """What each sample of each pixel sees, as (samples, height, width)."""

    nearness: FloatArray
    shading: FloatArray  # its share of the full light
    material: IntArray


def draw(
    meshes: Sequence[Mesh], view: View, settings: Settings, corner: tuple[int, int], layers: GBuffer
) -> None:
    """Put the meshes into the layers of a part of the image, wherever they are nearer."""
    world = gather(meshes, view)
    hit = rasterize(world, view, layers.nearness, corner)
    rays = pixel_rays(view.camera, view.vertical, len(hit))
    towards = view.axes @ settings.room.light_from
    light = tuple((towards / (np.linalg.norm(towards) or 1)).tolist())
    surfaces = reflectances(settings.palette, settings.laser.wavelength_nm)
    _paint(rays, corner, hit, world, light, surfaces, layers)


@kernel
def _paint(
    rays: FloatArray,
    corner: tuple[int, int],
    hit: IntArray,
    world: World,
    light: Vector,
    surfaces: Reflectances,
    layers: GBuffer,
) -> None:
    """Fill the layers wherever a triangle was hit."""
    f, (places, sights) = np.float32, _hit_samples(hit, rays.shape[2:], corner)
    hits, xs, ys = hit.reshape(-1), rays[0].reshape(-1), rays[1].reshape(-1)
    nearness, shading = layers.nearness.reshape(-1), layers.shading.reshape(-1)
    material, faces = layers.material.reshape(-1), np.empty(BATCH, np.uint32)
    (x, y, depth, share), scratch = np.empty((4, BATCH), f), np.empty(1, TRIANGLES)
    for first in range(0, len(places), BATCH):
        some = places[first : first + BATCH]
        for k in range(len(some)):
            faces[k], depth[k] = hits[some[k]], f(1) / nearness[some[k]]
            x[k], y[k] = xs[sights[first + k]], ys[sights[first + k]]
        prepare(world, faces[: len(some)], scratch[0])
        for k in range(BATCH):
            away = at(scratch[0].planes[3], k)  # its normal, turned from the camera
            facing = f(1) - dot(away, single(light)) / np.sqrt(dot(away, away))
            share[k] = f(_BOUNCE) + f((1 - _BOUNCE) / 4) * facing * facing
        if surfaces.mottle:
            mottle(surfaces, x, y, depth, share[: len(some)])
        for k in range(len(some)):
            shading[some[k]], material[some[k]] = share[k], world.materials[faces[k]]


@inlined
def _hit_samples(
    hit: IntArray, whole: tuple[int, ...], corner: tuple[int, int]
) -> tuple[IntArray, IntArray]:
    """Their flat indices within `hit`, and within the `whole` image of which that is a part."""
    (samples, height, width), hits, u = hit.shape, hit.reshape(-1), np.uintp
    places, sights, count = np.empty(len(hits) + 1, np.uint32), np.empty(len(hits) + 1, u), u(0)
    for s in range(samples):
        for y in range(height):
            place = u((s * height + y) * width)
            sight = u((s * whole[0] + y + corner[0]) * whole[1] + corner[1])
            for x in range(u(width)):
                places[count], sights[count] = place + x, sight + x
                count += u(hits[place + x] >= 0)
    return places[:count], sights[:count]
