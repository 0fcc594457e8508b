"""The colour filter array: an RGGB mosaic, which is its own transpose."""

import math

import numpy as np

from ....core.arrays import FloatArray, IntArray
from ....core.jit.kernels import inlined, kernel
from ....scenes.schema.imaging import SensorSettings
from ..surface import RGB_NM

# Transmission of typical red, green and blue dyes. All three turn clear in the infrared.
_NANOMETRES = (400, 460, 500, 540, 580, 610, 650, 700, 820, 1000)
_DYES = (
    (0.08, 0.03, 0.04, 0.08, 0.70, 1.00, 1.00, 1.00, 1.00, 1.00),
    (0.06, 0.20, 0.75, 1.00, 0.70, 0.28, 0.16, 0.35, 0.95, 1.00),
    (0.70, 1.00, 0.55, 0.15, 0.06, 0.05, 0.14, 0.18, 0.95, 1.00),
)


def dye_response(wavelength: float) -> FloatArray:
    """The response of red, green and blue pixels to one wavelength; the best of them is 1."""
    response = np.array([np.interp(wavelength, _NANOMETRES, dye) for dye in _DYES])
    return response / response.max()


# What each dye (row) passes of the red, green and blue bands; white light gives each dye 1.
CROSSTALK = np.array([np.interp(RGB_NM, _NANOMETRES, dye) for dye in _DYES])
CROSSTALK /= CROSSTALK.sum(axis=1, keepdims=True)
_UNMIX = np.linalg.inv(CROSSTALK)
_LUMINANCE = np.array([0.2126, 0.7152, 0.0722])  # Rec. 709
_CLEAR = np.full((3, 3), 1 / 3)


def laser_response(sensor: SensorSettings, wavelength: float) -> FloatArray:
    """What a sensor's red, green and blue pixels pass of the laser."""
    return np.array(sensor.laser_rgb) if sensor.laser_rgb else dye_response(wavelength)


def colour_matrix(saturation: float) -> FloatArray:
    """Undoing the dyes' crosstalk is what turns a red laser crimson. Greys stay as they are."""
    return saturation * _UNMIX + (1 - saturation) * (_LUMINANCE @ _UNMIX)


def mosaic(colours: FloatArray, shape: tuple[int, int]) -> FloatArray:
    """What each pixel sees of one colour (3,), or of an RGB image."""
    image = np.broadcast_to(colours, (*shape, 3))
    raw = image[..., 1].astype(np.float32)
    raw[::2, ::2], raw[1::2, 1::2] = image[::2, ::2, 0], image[1::2, 1::2, 2]
    return raw


def sampled(image: FloatArray, colour: bool, scale: float) -> FloatArray:
    """What each pixel sees of a linear RGB image, through its dye if it has one, times `scale`."""
    dyes = (scale * (CROSSTALK if colour else _CLEAR)).astype(np.float32)
    return _sampled(np.ascontiguousarray(image, np.float32).reshape(len(image), -1), dyes)


@kernel
def _sampled(rows: FloatArray, dyes: FloatArray) -> FloatArray:
    height, width, u = len(rows), rows.shape[1] // 3, np.uintp
    raw, weights = np.empty((height, width), np.float32), np.empty((2, 3, width), np.float32)
    for x in range(width):
        for band in range(3):
            weights[0, band, x], weights[1, band, x] = dyes[x & 1, band], dyes[1 + (x & 1), band]
    for y in range(height):
        rgb, out, weight = rows[y], raw[y], weights[y & 1]
        for x in range(width):
            red, green, blue = rgb[u(3 * x)], rgb[u(3 * x + 1)], rgb[u(3 * x + 2)]
            out[x] = weight[0, x] * red + weight[1, x] * green + weight[2, x] * blue
    return raw


def fringed(raw: FloatArray, fringe_px: float, laser_nm: float) -> FloatArray:
    """A mosaic of room light with lateral chromatic aberration: each colour has its own scale.

    A rig is calibrated by its stripes, so the scale at the laser's wavelength is 1.
    """
    if not fringe_px or min(raw.shape) < 4:
        return raw
    slope = fringe_px / (math.hypot(*raw.shape) / 2) / (RGB_NM[0] - RGB_NM[2])
    return _magnified(raw, np.exp(slope * (np.array(RGB_NM) - min(laser_nm, 700))))


@kernel
def _magnified(raw: FloatArray, scales: FloatArray) -> FloatArray:
    """Each colour's sites, enlarged about the middle by bilinear interpolation among themselves."""
    (height, width), out, two = raw.shape, np.empty_like(raw), np.uintp(2)
    row = np.empty(width, np.float32)
    for site in range(4):
        top, left = site >> 1, site & 1
        columns, across = _sources(width, left, scales[top + left])
        rows, down = _sources(height, top, scales[top + left])
        for j in range(len(rows)):
            upper, lower, target = raw[rows[j]], raw[rows[j] + two], out[2 * j + top]
            for x in range(width):
                row[x] = upper[x] + down[j] * (lower[x] - upper[x])
            for i in range(len(columns)):
                near, far = row[columns[i]], row[columns[i] + two]
                target[np.uintp(2 * i + left)] = near + across[i] * (far - near)
    return out


@inlined
def _sources(size: int, first: int, scale: float) -> tuple[IntArray, FloatArray]:
    """For every other pixel from `first`: the site before its source, and the way to the next."""
    count, middle = (size - first + 1) // 2, (size - 1) / 2
    before, shares = np.empty(count, np.uintp), np.empty(count, np.float32)
    for i in range(count):
        place = min(max((middle + (2 * i + first - middle) / scale - first) / 2, 0.0), count - 1.0)
        site = min(int(place), count - 2)
        before[i], shares[i] = 2 * site + first, place - site
    return before, shares
