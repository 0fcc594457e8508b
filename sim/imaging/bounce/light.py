"""Images of the laser's indirect light."""

from typing import NamedTuple

import cv2
import numpy as np

from ....core.arrays import FloatArray, Records
from ....core.caching import memoized
from ....core.jit.kernels import kernel
from ....core.rig import Camera
from ....scenes.schema.settings import Settings
from ...textures.lookup import Points, Textures
from ...tracing.secondary.hierarchy import hierarchy_of
from ...tracing.secondary.rays import normal_facing
from ...tracing.sheets import LightSheets
from ...tracing.view import View, pixel_rays
from ...tracing.visibility.raster import rasterize
from ...tracing.world import World
from .. import optics, speckle
from ..shading import Beam
from ..surface import Reflectances, mottle, reflectances
from .emitters import emitters_of
from .quadtree import TOLERANCE, Sight, gather_image
from .transport import GLOSS, GLOW, SUBSURFACE

_FAINT = 0.003  # of a white stripe's light, were that spread over the whole frame


class IndirectLight(NamedTuple):
    """Electrons in each pixel, by the kind of path."""

    glow: FloatArray
    """From one diffuse reflection after another."""
    reflected: FloatArray
    """From two reflections of which one or both are glossy."""
    subsurface: FloatArray
    """From within the translucent materials that the scene gives."""


class SecondBounce:
    """Draws the indirect light of a world's stripes, in the view's frame."""

    def __init__(
        self,
        settings: Settings,
        view: View,
        world: World,
        beam: Beam,
        textures: Textures | None = None,
    ) -> None:
        self._textures = textures
        self._settings, self._view, self._beam = settings, view, beam
        self._surfaces = surfaces = reflectances(settings.palette, settings.laser.wavelength_nm)
        self._tree, lens = hierarchy_of(world), view.projection
        nearness = np.zeros((1, lens.height, lens.width), np.float32)
        (faces,), rays = rasterize(world, view, nearness), pixel_rays(view.camera, view.vertical, 1)
        albedo = np.append(surfaces.albedo[world.materials], np.float32(0)).take(faces)
        rays = rays.reshape(2, *faces.shape)
        if textures:
            hit = faces >= 0
            sights = np.column_stack([rays[0][hit], rays[1][hit], 1 / nearness[0][hit]])
            albedo[hit] *= textures.tints_of_sights(faces[hit], sights, 1 / lens.fx, settings)
        if surfaces.mottle:
            depth = 1 / np.where(faces < 0, np.float32(1), nearness[0])
            _mottle(surfaces, rays.reshape(2, -1), depth.ravel(), albedo.ravel())
        self._sight = Sight(rays, nearness[0], faces, albedo, _normals(world), world.materials)
        self._gain = _pixel_areas(view.camera, view.vertical) * np.float32(beam.electrons)
        seen = nearness[0, ::8, ::8][faces[::8, ::8] >= 0]
        self._nearness = float(np.median(seen)) if len(seen) else 1.0

    def emitters(self, sheets: LightSheets) -> Records:
        """The stripes of all the sheets' lines, each taken as one slice."""
        slices, sight = self._settings.laser.slices, self._sight
        power = sheets.power.reshape(-1, slices, sheets.power.shape[1]).sum(axis=1)
        whole, pixel = sheets.centres()._replace(power=power), 1 / self._view.projection.fx
        scene = self._tree, sight.normals, sight.materials, self._surfaces
        emitters = np.concatenate(
            [emitters_of(*scene, whole, s, self._beam, pixel) for s in range(len(power))]
        )
        if self._textures:
            length = emitters["length"].astype(np.float32)
            middles = (emitters["start"] + emitters["along"] * length[:, None] / 2).astype(
                np.float32
            )
            points = Points(emitters["face"].astype(np.int32), middles, length)
            tints = self._textures.tints(points, self._settings)
            emitters["albedo"] *= tints
            emitters["gloss"] *= 1 + self._surfaces.metalness[emitters["material"]] * (tints - 1)
        return emitters

    def draw(self, emitters: Records, grain: int) -> IndirectLight:
        """The light of one exposure. `grain` is where its speckle pattern starts."""
        surfaces, bounces = self._surfaces, self._settings.surface.second_bounce
        translucent = (surfaces.translucency * surfaces.given)[emitters["material"]] > 0
        glow = self._radiance(GLOW, emitters[(emitters["albedo"] > 0) & bounces])
        reflected = self.reflected(emitters, TOLERANCE * glow)
        if self._settings.laser.speckle:
            reflected *= speckle.image(self._settings, grain, reflected.shape)
        subsurface = self._radiance(SUBSURFACE, emitters[translucent])
        return IndirectLight(self._imaged(glow), reflected, self._imaged(subsurface))

    def reflected(self, emitters: Records, hidden: FloatArray | float = 0.0) -> FloatArray:
        """Only that kind of light, without speckle. Errors of a radiance `hidden` will not show."""
        wanted = self._settings.surface.second_bounce and self._surfaces.glossy
        return self._imaged(self._radiance(GLOSS, emitters if wanted else emitters[:0], hidden))

    def _radiance(
        self, kind: int, emitters: Records, hidden: FloatArray | float = 0.0
    ) -> FloatArray:
        if not len(emitters):
            return np.zeros_like(self._gain)
        lens, length = self._view.projection, emitters["length"]
        whole = length * (emitters["strands"] > 0)
        flux = whole @ (emitters["flux"] + emitters["rise"] * length / 2)
        area = lens.width * lens.height / (lens.fx * lens.fy * self._nearness**2)
        faint = np.full_like(self._gain, _FAINT * flux / (np.pi * area)) + hidden
        return gather_image(self._sight, self._surfaces, emitters, self._tree, kind, faint)

    def _imaged(self, radiance: FloatArray) -> FloatArray:
        """In electrons, and as blurred as the lens makes what is at the median depth."""
        image, blur = radiance * self._gain, optics.blur(self._settings, self._view.camera)
        sigma = min(blur.at(self._nearness), max(image.shape))
        blurred = sigma > 0.3 and image.any()
        return np.asarray(cv2.GaussianBlur(image, (0, 0), sigma)) if blurred else image


@memoized(2)
def _pixel_areas(camera: Camera, vertical: bool) -> FloatArray:
    """Each pixel's area in x/z and y/z, which distortion varies."""
    (xv, yv), (xu, yu) = np.gradient(pixel_rays(camera, vertical, 1)[:, 0], axis=(1, 2))
    return abs(xu * yv - xv * yu)


@kernel
def _mottle(
    surfaces: Reflectances, rays: FloatArray, depth: FloatArray, albedo: FloatArray
) -> None:
    mottle(surfaces, rays[0], rays[1], depth, albedo)


@kernel
def _normals(world: World) -> FloatArray:
    normals = np.empty((len(world.faces), 3))
    for face in range(len(normals)):
        x, y, z = normal_facing(world, face, (0.0, 0.0, 1.0))
        normals[face, 0], normals[face, 1], normals[face, 2] = x, y, z
    return normals
