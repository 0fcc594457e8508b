"""The scanner's camera on light that the caller has drawn, with no scene."""

import numpy as np

from ....core.arrays import FloatArray, IntArray
from ....core.streams import words
from ....scenes.schema.imaging import LensSettings, SensorSettings
from .colour import fringed, laser_response, mosaic, sampled
from .isp import deliver
from .sensor import raw_type, read_frame


def photograph(
    ambient: FloatArray,
    laser: FloatArray,
    wavelength_nm: float,
    lens: LensSettings,
    sensor: SensorSettings,
    seed: int = 0,
) -> IntArray:
    """The frame that a camera delivers: (H, W, 3) if `sensor.colour`, and otherwise (H, W).

    `ambient` (H, W, 3) is linear RGB and `laser` (H, W) is linear, both as they fall on the sensor
    before glare. At the nominal exposure 1 is white: for the laser, in a dye that passes all of it.
    What needs a scene is left to the caller: blur, vignetting, speckle and the fixed patterns.
    """
    if laser.ndim != 2 or ambient.shape != (*laser.shape, 3) or min(laser.shape) < 4:
        raise ValueError(
            "ambient must be (H, W, 3) and laser (H, W), with 4 pixels or more a side, "
            f"not {ambient.shape} and {laser.shape}"
        )
    white = sensor.white_e
    background, response = sampled(ambient, sensor.colour, white), np.empty((0, 0), np.float32)
    if sensor.colour:
        background = fringed(background, lens.fringe_px, wavelength_nm)
        response = mosaic(laser_response(sensor, wavelength_nm), laser.shape)
    light = np.multiply(laser, white, dtype=np.float32, order="C")
    raw = np.empty((1, *laser.shape), raw_type(sensor))
    read_frame(light, response, background, lens, sensor, False, words(seed, 0, "noise", 2), raw[0])
    return deliver(raw, sensor, False)[0]
