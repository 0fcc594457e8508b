"""Ambient light: the room and the subjects under the room's lamps."""

import math
from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

from ...core.arrays import FloatArray
from ...core.caching import memoized
from ...core.errors import InputError
from ...scenes.schema.settings import Settings
from ..meshes.mesh import Mesh
from ..rooms.plan import FloorPlan
from ..tracing.bounds import Box, footprint
from ..tracing.view import View
from . import optics
from .camera.colour import CROSSTALK, dye_response, mosaic
from .gbuffer import GBuffer, draw
from .surface import RGB_NM, albedo, band_weights

_NOTHING = 255


def ambient(
    plan: FloorPlan, subject: Sequence[Mesh], view: View, settings: Settings, key: tuple[int, int]
) -> tuple[FloatArray, FloatArray, tuple[slice, ...]]:
    """The empty room before the lens's fall-off, the patch that the subject changes, and where.

    A white surface that faces the lamps gives 1. `key` is the seed and the number of the group.
    """
    if settings.look:  # a shadow may fall anywhere, so the picture is drawn whole
        picture = _sensed(plan, subject, view, settings, key)
        return picture, picture[:0, :0], (slice(0, 0),) * 2
    room = plan.meshes
    layers, empty = _empty_room(room, view, settings), _empty_picture(room, view, settings)
    # Beyond the blur's reach from the subject nothing changes, but the blur reads that far again.
    pad, box = _blur(settings, view)[0], footprint(subject, view)
    inner, outer = _padded(box, pad, empty.shape), _padded(box, 2 * pad, empty.shape)
    if not (subject and empty[inner].size):
        return empty, empty[inner], inner
    near = GBuffer._make(layer[(..., *outer)].copy() for layer in layers)
    top, left = outer[0].start, outer[1].start
    draw(subject, view, settings, (top, left), near)
    rows, columns = inner
    patch = _picture(near, view, settings)
    return (
        empty,
        patch[rows.start - top : rows.stop - top, columns.start - left : columns.stop - left],
        inner,
    )


def lamplit(
    plan: FloorPlan,
    subject: Sequence[Mesh],
    view: View,
    settings: Settings,
    key: tuple[int, int],
    bands: tuple[float, float, float] = RGB_NM,
) -> FloatArray:
    """The picture (height, width, 3) of a scene with a `look`, at the wavelengths `bands`."""
    from ..lighting.lamps import lights_of
    from ..lighting.rendering import defocused, render

    if not settings.look:
        raise InputError("the scene has no [look] table; set look.textures to give it one")
    lights = lights_of(settings, settings.look, plan, view, key)
    sharp = render([*plan.meshes, *subject], view, settings, settings.look, lights, bands)
    return defocused(sharp, optics.blur(settings, view.camera), settings.room.antialiasing)


def _sensed(
    plan: FloorPlan, subject: Sequence[Mesh], view: View, settings: Settings, key: tuple[int, int]
) -> FloatArray:
    """That picture through the filter and any colour mosaic."""
    middle, light = optics.ambient_wavelength(settings), optics.room_light(settings, view.camera)
    bands = (middle, middle, middle) if settings.lens.filter_nm else RGB_NM
    picture = lamplit(plan, subject, view, settings, key, bands)
    if light or settings.lens.filter_nm:
        spectrum = zip(light.wavelengths, light.shares, strict=True) if light else [(middle, 1)]
        dye = dye_response if settings.sensor.colour else lambda _: 1.0
        response = sum(share * np.outer(dye(nm), band_weights(nm)) for nm, share in spectrum)
    else:
        response = (CROSSTALK if settings.sensor.colour else np.ones((1, 3))) / 3
    sensed = np.asarray(cv2.transform(picture, np.asarray(response)), np.float32)
    return mosaic(sensed, sensed.shape[:2]) if settings.sensor.colour else sensed


def _padded(box: Box, pad: int, shape: tuple[int, ...]) -> tuple[slice, ...]:
    """A box as slices that start on even pixels, so that the colour mosaic stays in step."""
    ends = zip((box[2:], box[:2]), shape, strict=True)
    return tuple(
        slice(max(min(a - pad, size), 0) & ~1, min(max(b + pad, a, 0), size))
        for (a, b), size in ends
    )


def _sight(room: tuple[Mesh, ...], view: View, settings: Settings) -> tuple:
    """What the empty room's layers depend on."""
    lamps, surface = (settings.room.light_from, settings.room.antialiasing), settings.surface
    return room, view.camera, view.vertical, lamps, surface.mottle, surface.mottle_mm


def _looks(room: tuple[Mesh, ...], view: View, settings: Settings) -> tuple:
    """What its picture depends on."""
    band = settings.lens.filter_nm and optics.ambient_wavelength(settings)
    colours = (
        band,
        optics.room_light(settings, view.camera),
        settings.sensor.colour,
        settings.surface.of_room,
    )
    return _sight(room, view, settings), _blur(settings, view), colours


@memoized(2, _sight)
def _empty_room(room: tuple[Mesh, ...], view: View, settings: Settings) -> GBuffer:
    shape = settings.room.antialiasing, view.projection.height, view.projection.width
    nearness, shading = np.zeros(shape, np.float32), np.zeros(shape, np.float32)
    layers = GBuffer(nearness, shading, np.full(shape, _NOTHING, np.uint8))
    draw(room, view, settings, (0, 0), layers)
    return layers


@memoized(4, _looks)
def _empty_picture(room: tuple[Mesh, ...], view: View, settings: Settings) -> FloatArray:
    return _picture(_empty_room(room, view, settings), view, settings)


def _blur(settings: Settings, view: View) -> tuple[int, float]:
    """The reach and the standard deviation of one blur for the whole picture: the wall's."""
    blur = optics.blur(settings, view.camera)
    defocus = blur.defocus * (1 / settings.room.wall - blur.sharp)
    sigma = math.sqrt(blur.fixed + defocus**2 + 0.25)  # half a pixel more hides the stair steps
    sigma = min(sigma, max(view.camera.size))  # more would only take longer to give an even grey
    return round(2.5 * sigma) + 1, sigma


def _picture(layers: GBuffer, view: View, settings: Settings) -> FloatArray:
    """The layers as the sensor sees them, where a white surface facing the lamps gives 1."""
    reach, sigma = _blur(settings, view)

    def plane(reflectance: FloatArray) -> FloatArray:
        table = np.zeros(256, np.float32)
        table[: len(reflectance)] = reflectance
        table /= len(layers.material)
        sharp = reduce(np.add, (cv2.LUT(m, table) * s for s, m in zip(*layers[1:], strict=True)))
        return np.asarray(cv2.GaussianBlur(sharp, (2 * reach + 1,) * 2, sigma), np.float32)

    if light := optics.room_light(settings, view.camera):
        bands = np.array([albedo(settings.palette, each) for each in light.wavelengths])
        if not settings.sensor.colour:
            return plane(np.array(light.shares) @ bands)
        dyes = np.array([dye_response(each) for each in light.wavelengths]).T * light.shares
        return mosaic(np.dstack([plane(dye @ bands) for dye in dyes]), layers.shading.shape[1:])
    if settings.lens.filter_nm:
        wavelength = optics.ambient_wavelength(settings)
        image = plane(albedo(settings.palette, wavelength))
        if settings.sensor.colour:
            image *= mosaic(dye_response(wavelength), image.shape)
        return image
    thirds = [albedo(settings.palette, wavelength) / 3 for wavelength in RGB_NM]
    if settings.sensor.colour:
        return mosaic(
            np.dstack([plane(third) for third in CROSSTALK @ thirds]), layers.shading.shape[1:]
        )
    return plane(np.sum(thirds, axis=0))
