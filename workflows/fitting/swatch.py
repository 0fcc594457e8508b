"""A swatch: one straight stripe on an even wall, through the scanner's own camera.

It takes a few milliseconds where a scene takes hundreds, so the search does most of its work here.
"""

import math
from typing import Any, NamedTuple

import cv2
import numpy as np

from ...core.arrays import FloatArray
from ...core.streams import stream
from ...core.stripes import Stripes
from ...scenes.schema.settings import Settings
from ...sim.imaging import speckle
from ...sim.imaging.camera.colour import laser_response
from ...sim.imaging.camera.photograph import photograph
from .appearance import Appearance, appearance
from .strips import Sample

_LENGTH = 320
LIGHT = ("sigma", "peak", "ambient")
"""The first `Parameters`, which a scene gives only through its geometry."""
_SLOPE = 0.043  # so that the stripe crosses the pixels, and the mosaic, at every phase


class Parameters(NamedTuple):
    """A look. Light is linear, as a share of white."""

    sigma: float
    """The stripe's standard deviation, in pixels."""
    peak: float
    ambient: float
    white_e: float
    read_noise_e: float
    speckle: float
    speckle_px: float
    glare: float
    halo: float
    halo_px: float
    halo_falloff: float
    sharpen: float
    sharpen_px: float
    coring: float
    chroma_blur_px: float
    saturation: float
    red_gain: float
    blue_gain: float
    first_leak: float
    """What the next dye, in the order red, green, blue, red, passes of the laser."""
    second_leak: float


def camera_keys(look: Parameters, settings: Settings, channel: int) -> dict[str, Any]:
    """The scene keys that a look sets directly, over these `settings`."""
    sensor = settings.sensor
    keys: dict[str, Any] = {
        "laser.speckle": look.speckle,
        "lens.glare": look.glare,
        "lens.halo": look.halo,
        "sensor.gain": min(max(sensor.gain * sensor.white_e / look.white_e, 1e-5), 1000),
        "sensor.read_noise_e": look.read_noise_e,
        "sensor.full_well_e": max(sensor.full_well_e, 1.2 * look.white_e),
        "sensor.sharpen": look.sharpen,
        "sensor.coring": look.coring,
    }
    if look.speckle:
        keys["lens.speckle_px"] = look.speckle_px
    if look.halo:
        keys |= {"lens.halo_px": look.halo_px, "lens.halo_falloff": look.halo_falloff}
    if look.sharpen or look.coring:
        keys["sensor.sharpen_px"] = look.sharpen_px
    if sensor.colour:
        keys |= {
            "sensor.chroma_blur_px": look.chroma_blur_px,
            "sensor.saturation": look.saturation,
            "sensor.white_balance": [look.red_gain, look.blue_gain],
            "sensor.laser_rgb": np.roll([1, look.first_leak, look.second_leak], channel).tolist(),
        }
    return keys


def look_of(settings: Settings, channel: int) -> Parameters:
    """The inverse of `camera_keys`, with no `LIGHT`."""
    lens, sensor = settings.lens, settings.sensor
    dyes = np.roll(laser_response(sensor, settings.laser.wavelength_nm), -channel)
    return Parameters(
        *(0, 0, 0),
        *(sensor.white_e, sensor.read_noise_e, settings.laser.speckle, speckle.grain(settings)),
        *(lens.glare, lens.halo, lens.halo_px, lens.halo_falloff),
        *(sensor.sharpen, sensor.sharpen_px, sensor.coring, sensor.chroma_blur_px),
        *(sensor.saturation, *sensor.white_balance, *dyes[1:].tolist()),
    )


class Swatch:
    """Its noise and its speckle are the same for every look, so its statistics vary smoothly."""

    def __init__(self, settings: Settings, channel: int, reach: int) -> None:
        self._settings, self._channel, self._reach = settings, channel, reach
        self.usual = look_of(settings, channel)
        # A thinner stripe would change colour with each row of a mosaic, as real ones seldom do.
        self.thinnest = 0.7 if settings.sensor.colour else 0.15
        height = 2 * reach + round(_SLOPE * _LENGTH) + 8
        path = (height - 1) / 2 + _SLOPE * (np.arange(_LENGTH, dtype=np.float32) - _LENGTH / 2)
        self._stripes = Stripes(path[None], 0 * path[None], np.zeros(1, int), False)
        self._away = np.arange(height, dtype=np.float32)[:, None] - path
        self._field = stream(0, 0, "swatch").standard_normal(self._away.shape, np.float32)

    def appearance(self, look: Parameters) -> Appearance | None:
        settings = self._settings
        tables: dict[str, Any] = {"laser": {}, "lens": {}, "sensor": {"auto_exposure": None}}
        for key, value in camera_keys(look, settings, self._channel).items():
            table, name = key.split(".")
            tables[table][name] = tuple(value) if isinstance(value, list) else value
        lens = settings.lens.model_copy(update=tables["lens"])
        sensor = settings.sensor.model_copy(update=tables["sensor"] | {"exposure_jitter": 0})
        ambient = np.full((*self._away.shape, 3), look.ambient, np.float32)
        frame = photograph(ambient, self._light(look), settings.laser.wavelength_nm, lens, sensor)
        return appearance([Sample(frame, self._stripes)], self._channel, self._reach)

    def _light(self, look: Parameters) -> FloatArray:
        sigma = math.sqrt(look.sigma**2 + 1 / 12)  # a pixel's own width
        falls = np.minimum(np.square(self._away / np.float32(sigma)) / 2, 30)
        light = np.float32(look.peak * look.sigma / sigma) * np.exp(-falls)
        if not look.speckle:
            return light
        grains = np.asarray(cv2.GaussianBlur(self._field, (0, 0), look.speckle_px / math.sqrt(2)))
        contrast = look.speckle * speckle.averaged(look.speckle_px)
        return light * speckle.factors(grains / grains.std(), contrast)
