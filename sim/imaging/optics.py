"""The lens: how much light reaches a pixel, and how blurred."""

import math
from typing import NamedTuple

from ...core.rig import Camera
from ...scenes.schema.settings import Settings
from . import bandpass

PLANCK_TIMES_C = 1.98644586e-25  # J m
# White light that is flat from 400 to 700 nm: 683 lm/W over the eye's equivalent width, 106.9 nm.
WATTS_PER_LUX_NM = 1 / (683 * 106.9)
VISIBLE_NM = 300.0


class Blur(NamedTuple):
    """The point spread's variance, in px², is `fixed` + (`defocus` × (1/depth − `sharp`))².

    A tilted sensor takes `power` × its slope along a ray off `sharp`: Scheimpflug's principle.
    """

    fixed: float
    defocus: float
    sharp: float
    power: float = 0.0
    """Of the lens, in dioptres."""

    def at(self, nearness: float) -> float:
        """Its standard deviation at one over a depth."""
        return math.sqrt(self.fixed + (self.defocus * (nearness - self.sharp)) ** 2)


def aperture(settings: Settings, camera: Camera) -> float:
    """The diameter of the entrance pupil, in metres."""
    return _focal_px(camera) * settings.sensor.pixel_um * 1e-6 / settings.lens.f_number


def laser_electrons(settings: Settings, camera: Camera) -> float:
    """Electrons in one exposure if the laser's whole power shone into each steradian 1 m away."""
    wavelength, passed = settings.laser.wavelength_nm, laser_passed(settings, camera)[0]
    pupil = math.pi / 4 * aperture(settings, camera) ** 2
    return settings.laser.power_mw / 1000 * pupil * passed * _electrons_a_watt(settings, wavelength)


def laser_passed(settings: Settings, camera: Camera) -> tuple[float, tuple[float, ...]]:
    """The most of the laser that the filter passes, and the share of that across the field."""
    band, laser = bandpass.filter_of(settings, _focal_px(camera)), settings.laser
    return bandpass.laser_passed(band, laser.wavelength_nm, laser.linewidth_nm)


def room_light(settings: Settings, camera: Camera) -> bandpass.RoomLight | None:
    """What the sensor makes of the lamps' spectrum. A flat one needs no sum, and gives None."""
    if settings.room.lamp == "flat":
        return None
    band = bandpass.filter_of(settings, _focal_px(camera))
    curve = settings.sensor.scaled_curve(settings.laser.wavelength_nm)
    return bandpass.room_light(band, settings.room.lamp, curve)


def ambient_electrons(settings: Settings, camera: Camera) -> float:
    """Electrons in a pixel that sees a white surface facing the lamps, over the whole pass band."""
    lens, sensor = settings.lens, settings.sensor
    gathered = settings.room.ambient_lux / (4 * lens.f_number**2) * (sensor.pixel_um * 1e-6) ** 2
    if light := room_light(settings, camera):
        return gathered * _photons_a_watt(settings, light.watt_nm)
    watts = gathered * WATTS_PER_LUX_NM * (lens.filter_nm or VISIBLE_NM)
    return watts * _electrons_a_watt(settings, ambient_wavelength(settings))


def ambient_wavelength(settings: Settings) -> float:
    """The middle of the band of flat room light that reaches the sensor."""
    lens = settings.lens
    return (lens.filter_centre_nm or settings.laser.wavelength_nm) if lens.filter_nm else 550.0


def blur(settings: Settings, camera: Camera) -> Blur:
    lens = settings.lens
    if lens.focus is None:
        return Blur(float(lens.blur_px) ** 2, 0.0, 0.0)
    airy = 0.42 * settings.laser.wavelength_nm / 1000 * lens.f_number / settings.sensor.pixel_um
    # A disc's standard deviation is a quarter of its diameter.
    defocus = aperture(settings, camera) * (camera.focal[0] + camera.focal[1]) / 8
    power = 1e6 / (_focal_px(camera) * settings.sensor.pixel_um)
    return Blur(lens.blur_px**2 + airy**2, defocus, 1 / lens.focus, power)


def _electrons_a_watt(settings: Settings, wavelength: float) -> float:
    efficiency = settings.sensor.efficiency(settings.laser.wavelength_nm)
    return _photons_a_watt(settings, wavelength) * efficiency


def _photons_a_watt(settings: Settings, wavelength: float) -> float:
    photons = settings.sensor.exposure_ms / 1000 * wavelength * 1e-9 / PLANCK_TIMES_C
    return photons * settings.lens.transmission * settings.sensor.sensitivity


def _focal_px(camera: Camera) -> float:
    return math.sqrt(camera.focal[0] * camera.focal[1])
