"""One camera's sensor: its fixed patterns and electronics, and the frames that it gives."""

import math
from threading import get_ident

import numpy as np

from ....core.arrays import FloatArray, IntArray, Real
from ....core.caching import memoized
from ....core.jit.kernels import kernel
from ....core.rig import Camera
from ....core.streams import stream
from ....scenes.schema.imaging import SensorSettings
from ....scenes.schema.settings import Settings
from ...tracing.view import View, pixel_rays
from .. import optics, speckle
from ..bandpass import FIELD
from .colour import dye_response, mosaic
from .isp import has_isp
from .readout import Electronics, Patterns, Underlay, expose

_UNIFORM = np.empty((0, 0), np.float32)


class Sensor:
    """Everything here is in the view's frame, with stripes along the rows."""

    def __init__(self, settings: Settings, view: View, seed: int) -> None:
        sensor = settings.sensor
        self.shape = view.projection.height, view.projection.width
        # A raw frame keeps 16 bits for the ISP.
        bits = 16 if has_isp(sensor) else sensor.bits
        self.dtype = np.dtype(np.uint8 if bits == 8 else np.uint16)
        self.electronics = _electronics(sensor, bits, view.vertical)
        leaks = sensor.dark_current_e_s, sensor.dsnu_e, sensor.hot_pixels, sensor.hot_current_e_s
        self.dark = _dark(seed, self.shape, sensor.exposure_ms / 1000, *leaks)
        pixels = seed, view.camera, view.vertical, sensor.prnu, settings.lens.vignetting
        lamps = optics.room_light(settings, view.camera)
        self.flat = _flat(*pixels, lamps.falloff if lamps else ())
        response = _flat(*pixels, optics.laser_passed(settings, view.camera)[1])
        if sensor.colour:
            dyes = mosaic(dye_response(settings.laser.wavelength_nm), self.shape)
            response = dyes * response if response.size else dyes
        glare = np.float32(settings.lens.glare), _halo(settings.lens.glare_px)
        self._patterns = Patterns(speckle.pattern(settings), *glare, response)

    def background(
        self, room: FloatArray, patch: FloatArray, where: tuple[slice, ...], electrons: float
    ) -> FloatArray:
        """The mean charge of each pixel with the laser off, from the pictures of `ambient`."""
        charge, gain = np.empty_like(room), np.float32(electrons)
        _charge(room, (0, 0), gain, self.flat, self.dark, charge)
        corner = where[0].start, where[1].start
        _charge(np.ascontiguousarray(patch), corner, gain, self.flat, self.dark, charge)
        return charge

    def expose(
        self,
        spots: np.ndarray,
        underlay: Underlay,
        background: FloatArray,
        keys: IntArray,
        changed: IntArray,
        wanted: IntArray,
        frames: IntArray,
    ) -> IntArray:
        """Draw raw frames, as `readout.expose` does."""
        sources = spots, underlay, self._patterns, background, self.electronics
        return expose(*sources, keys, changed, wanted, _light(self.shape, get_ident()), frames)


@kernel
def _charge(
    picture: FloatArray,
    corner: tuple[int, int],
    electrons: Real,
    flat: FloatArray,
    dark: FloatArray,
    charge: FloatArray,
) -> None:
    left = np.uintp(corner[1])
    for row in range(len(picture)):
        y = corner[0] + row
        line, out, under = picture[row], charge[y], dark[min(y, len(dark) - 1)]
        for x in range(np.uintp(len(line))):
            light = line[x] * electrons
            out[left + x] = (light * flat[y, left + x] if len(flat) else light) + under[left + x]


def brightness_limit(sensor: SensorSettings) -> float:
    """The light, in electrons, above which a spot's far tails would show."""
    return 4 * 2**sensor.bits / sensor.gain


@memoized(4)
def _halo(sigma: float) -> FloatArray:
    """A two-sided exponential: real halos have longer tails than a Gaussian's."""
    reach = round(4 * sigma)
    taps = np.exp(-np.sqrt(2) * np.abs(np.arange(-reach, reach + 1)) / sigma)
    return (taps / taps.sum()).astype(np.float32)


@memoized(4)
def _light(shape: tuple[int, int], thread: int) -> FloatArray:
    """Scratch space for one thread, which `expose` leaves as it found it."""
    return np.zeros((2 * shape[0], shape[1]), np.float32)


@memoized(4)
def _electronics(sensor: SensorSettings, bits: int, transposed: bool) -> Electronics:
    finer = 2 ** (bits - sensor.bits)
    noise = math.hypot(sensor.read_noise_e, 0.3 / sensor.gain)  # with the rounding's share
    values = (
        sensor.full_well_e,
        sensor.shot_noise,
        sensor.read_noise_e**2,
        sensor.gain * finer,
        sensor.black_level * finer,
        (2**sensor.bits - 1) * finer,
        sensor.blooming,
        sensor.smear,
        noise / 2,
        brightness_limit(sensor),
    )
    return Electronics._make((*np.array(values, np.float32), transposed))


@memoized(3)
def _pattern(seed: int, shape: tuple[int, int], purpose: str) -> FloatArray:
    """A fixed pattern belongs to the camera, so it is the same in every scan of a seed."""
    return stream(seed, 0, purpose).standard_normal(shape, np.float32)


@memoized(2)
def _dark(
    seed: int,
    shape: tuple[int, int],
    seconds: float,
    current: float,
    dsnu: float,
    hot: float,
    hot_current: float,
) -> FloatArray:
    if not dsnu and not hot:
        return np.full((1, shape[1]), current * seconds, np.float32)
    dark = _pattern(seed, shape, "dsnu") * np.float32(dsnu) + np.float32(current * seconds)
    draws = stream(seed, 0, "hot pixels").random((round(hot * dark.size), 2))
    leak = -np.log1p(-draws[:, 1]) * hot_current * seconds
    dark.ravel()[(draws[:, 0] * dark.size).astype(int)] += leak
    return dark


@memoized(5)
def _flat(
    seed: int,
    camera: Camera,
    vertical: bool,
    prnu: float,
    vignetting: float,
    passed: tuple[float, ...],
) -> FloatArray:
    """Each pixel's response to even light, or an empty array if all are 1.

    `passed` is the filter's share at each of `FIELD`, unless it is even.
    """
    if not (prnu or vignetting or passed):
        return _UNIFORM
    x, y = pixel_rays(camera, vertical, 1)[:, 0]
    fall = (1 + x * x + y * y) ** np.float32(-vignetting / 2)
    if passed:
        fall *= np.interp(np.hypot(x, y), FIELD, passed)
    return fall * np.maximum(1 + np.float32(prnu) * _pattern(seed, x.shape, "prnu"), 0)
