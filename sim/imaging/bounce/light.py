"""Images of the laser's indirect light."""

from typing import NamedTuple, cast

import cv2
import numpy as np

from ....core.arrays import FloatArray, Records
from ....core.caching import memoized
from ....core.rig import Camera
from ....scenes.schema.settings import Settings
from ...textures.lookup import SurfaceHits, Textures
from ...tracing.secondary.hierarchy import hierarchy_of
from ...tracing.sheets import LightSheets
from ...tracing.view import View, pixel_rays
from ...tracing.visibility.raster import rasterize
from ...tracing.world import World
from .. import optics, speckle
from ..shading import Beam
from ..surface import reflectances
from .emitters import emitters_of
from .quadtree import TOLERANCE, gather_image
from .sight import faces_of, pixels_of
from .transport import GLOSS, GLOW, SUBSURFACE

_FAINT = 0.002  # of the stripe's reflected light, were that spread over the whole frame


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
        hit, rays = rasterize(world, view, nearness), pixel_rays(view.camera, view.vertical, 1)
        hit, rays, nearness = hit.ravel(), rays.reshape(2, -1), nearness.ravel()
        tints, seen = np.ones_like(nearness), hit >= 0
        if textures:
            sights = np.column_stack([rays[0][seen], rays[1][seen], 1 / nearness[seen]])
            tints[seen] = textures.tints_of_sights(hit[seen], sights, 1 / lens.fx, settings)
        self._faces = faces_of(world, surfaces)
        pixels = pixels_of(rays, nearness, hit, tints, self._faces, surfaces)
        self._pixels = pixels.reshape(lens.height, lens.width)
        self._gain = _pixel_areas(view.camera, view.vertical) * np.float32(beam.electrons)
        some = nearness[seen][::61]
        self._nearness = float(np.median(some)) if len(some) else 1.0

    def emitters(self, sheets: LightSheets) -> Records:
        """The stripes of all the sheets' lines, each taken as one slice."""
        slices = self._settings.laser.slices
        power = sheets.power.reshape(-1, slices, sheets.power.shape[1]).sum(axis=1)
        whole, pixel = sheets.centres()._replace(power=power), 1 / self._view.projection.fx
        scene = self._tree, self._faces
        emitters = np.concatenate(
            [emitters_of(*scene, whole, s, self._beam, pixel) for s in range(len(power))]
        )
        if self._textures:
            length = emitters["length"].astype(np.float32)
            middles = (emitters["start"] + emitters["along"] * length[:, None] / 2).astype(
                np.float32
            )
            points = SurfaceHits(emitters["face"].astype(np.int32), middles, length)
            tints = self._textures.tints(points, self._settings)
            emitters["albedo"] *= tints
            emitters["gloss"] *= 1 + self._surfaces.metalness[emitters["material"]] * (tints - 1)
        return emitters

    def draw(self, emitters: Records, grain: int) -> IndirectLight:
        """The light of one exposure. `grain` is where its speckle pattern starts."""
        bounces = self._settings.surface.second_bounce
        translucent = self._faces["translucency"][emitters["face"]] > 0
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
        whole = length * (emitters["strands"] > 0) * (emitters["albedo"] + emitters["gloss"])
        flux = whole @ (emitters["flux"] + emitters["rise"] * length / 2)
        area = lens.width * lens.height / (lens.fx * lens.fy * self._nearness**2)
        faint = np.full_like(self._gain, _FAINT * flux / (np.pi * area)) + hidden
        return gather_image(self._pixels, self._faces, emitters, self._tree, kind, faint)

    def _imaged(self, radiance: FloatArray) -> FloatArray:
        """In electrons, and as blurred as the lens makes what is at the median depth."""
        image, blur = radiance * self._gain, optics.blur(self._settings, self._view.camera)
        sigma = min(blur.at(self._nearness), max(image.shape))
        blurred = sigma > 0.3 and image.any()
        return cast(FloatArray, cv2.GaussianBlur(image, (0, 0), sigma)) if blurred else image


@memoized(2)
def _pixel_areas(camera: Camera, vertical: bool) -> FloatArray:
    """Each pixel's area in x/z and y/z, which distortion varies."""
    rays = pixel_rays(camera, vertical, 1)[:, 0]
    (xv, yv), (xu, yu) = np.gradient(rays, axis=1), np.gradient(rays, axis=2)
    return np.asarray(abs(xu * yv - xv * yu))
