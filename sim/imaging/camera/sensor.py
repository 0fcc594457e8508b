"""One camera's sensor: its fixed patterns and electronics, and the frames that it gives."""

import math
from threading import get_ident

import numpy as np

from ....core.arrays import FloatArray, IntArray, Real
from ....core.caching import memoized
from ....core.jit.kernels import kernel
from ....core.rig import Camera
from ....core.streams import stream
from ....scenes.schema.imaging import LensSettings, SensorSettings
from ....scenes.schema.settings import Settings
from ...tracing.view import View, pixel_rays
from .. import optics, speckle
from ..bandpass import FIELD
from ..tiles import runs, whole
from .colour import fringed, laser_response, mosaic
from .glare import add_halo, glare
from .isp import has_isp
from .metering import exposure
from .overlay import Overlay
from .readout import UNSEEN, Electronics, Patterns, Underlay, digitize_whole, draw_light, expose

_UNIFORM = np.empty((0, 0), np.float32)


class Sensor:
    """Everything here is in the view's frame, with stripes along the rows."""

    def __init__(
        self, settings: Settings, view: View, seed: int, overlay: Overlay | None = None
    ) -> None:
        sensor, self.overlay = settings.sensor, overlay
        self.shape = view.projection.height, view.projection.width
        self._settings, self.dtype = settings, raw_type(sensor)
        self.electronics = _electronics(sensor, view.vertical)
        leaks = sensor.dark_current_e_s, sensor.dsnu_e, sensor.hot_pixels, sensor.hot_current_e_s
        self.dark = _dark(seed, self.shape, sensor.exposure_ms / 1000, *leaks)
        pixels = seed, view.camera, view.vertical, sensor.prnu, settings.lens.vignetting
        lamps = optics.room_light(settings, view.camera)
        self.flat = _flat(*pixels, lamps.falloff if lamps else ())
        response = _flat(*pixels, optics.laser_passed(settings, view.camera)[1])
        if sensor.colour:
            dyes = mosaic(laser_response(sensor, settings.laser.wavelength_nm), self.shape)
            response = dyes * response if response.size else dyes
        scatter = np.float32(settings.lens.glare), _halo(settings.lens.glare_px)
        self._patterns = Patterns(speckle.pattern(settings), *scatter, response)

    def background(
        self, room: FloatArray, patch: FloatArray, where: tuple[slice, ...], electrons: float
    ) -> FloatArray:
        """The mean charge of each pixel with the laser off, from the pictures of `ambient`."""
        charge, gain, settings = np.empty_like(room), np.float32(electrons), self._settings
        if settings.lens.fringe_px and settings.sensor.colour:
            room = room.copy()
            room[where] = patch
            room = fringed(room, settings.lens.fringe_px, settings.laser.wavelength_nm)
            patch = room[where]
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
        if self.overlay or self._settings.lens.halo or self._settings.sensor.varies_exposure:
            return self._expose_whole(spots, underlay, background, keys, frames)
        sources = spots, underlay, self._patterns, background, self.electronics
        return expose(*sources, keys, changed, wanted, _light(self.shape, get_ident()), frames)

    def light(self, spots: np.ndarray, underlay: Underlay, images: FloatArray) -> None:
        """Draw each frame's laser light, as it reaches the sensor, in `images` of zeros."""
        bounds = spots["frame"].searchsorted(np.arange(len(images) + 1))
        for k, image in enumerate(images):
            own = spots[bounds[k] : bounds[k + 1]]
            self._draw(own, underlay, k, image)

    def _draw(self, spots: np.ndarray, underlay: Underlay, frame: int, light: FloatArray) -> None:
        grains, lit = self._patterns.speckle, np.zeros(self.shape[0], np.int64)
        draw_light(spots, underlay, frame, grains, self.electronics.bright, light, lit)
        if self.overlay:
            light *= self.overlay.reflectance

    def _expose_whole(
        self,
        spots: np.ndarray,
        underlay: Underlay,
        background: FloatArray,
        keys: IntArray,
        frames: IntArray,
    ) -> IntArray:
        """For when each pixel depends on all the others, so that there is light everywhere."""
        (count, height, width), response = frames.shape, self._patterns.response
        camera = self._settings.lens, self._settings.sensor, self.electronics.transposed
        bounds = spots["frame"].searchsorted(np.arange(count + 1))
        light = np.empty(self.shape, np.float32)
        for k, frame in enumerate(frames):
            light[:] = 0
            self._draw(spots[bounds[k] : bounds[k + 1]], underlay, k, light)
            read_frame(light, response, background, *camera, keys[k], frame)
        spans = np.zeros((count * height, 4), np.int32)
        spans[:, 0], spans[:, 1] = np.divmod(np.arange(len(spans)), height)
        spans[:, 3] = width
        return spans


def raw_type(sensor: SensorSettings) -> np.dtype:
    """A raw frame keeps 16 bits for the ISP."""
    return np.dtype(np.uint8 if sensor.bits == 8 and not has_isp(sensor) else np.uint16)


def read_frame(
    light: FloatArray,
    response: FloatArray,
    background: FloatArray,
    lens: LensSettings,
    sensor: SensorSettings,
    transposed: bool,
    keys: IntArray,
    frame: IntArray,
) -> None:
    """Scatter, meter and read out one whole raw `frame`. It overwrites the laser's `light`.

    `response` is each pixel's to the laser, or empty if all are 1.
    """
    electronics = _electronics(sensor, transposed)
    if lens.glare:
        lit, least = whole(*light.shape), electronics.faint * UNSEEN
        spans = runs(lit, light.shape[1])
        glare(light, spans, np.float32(lens.glare), _halo(lens.glare_px), least, lit)
    if lens.halo:
        add_halo(light, lens.halo, lens.halo_px, lens.halo_falloff)
    if response.size:
        light *= response
    if sensor.varies_exposure:
        time, gain = map(np.float32, exposure(light, background, sensor, int(keys[0])))
        light *= time
        background = background * time
        electronics = electronics._replace(gain=electronics.gain * gain)
    digitize_whole(light, background, electronics, keys, frame)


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
def _electronics(sensor: SensorSettings, transposed: bool) -> Electronics:
    finer = 2 ** (16 - sensor.bits) if has_isp(sensor) else 1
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
