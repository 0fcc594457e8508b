"""Between a look and a scene: the keys that are read from the frames, and those that set light.

None of them is the laser's power, which frames cannot tell from the camera's sensitivity.
"""

import math
from typing import Any

import numpy as np

from ...core.errors import InputError
from ...core.rig import Camera
from ...scenes.distributions import is_distribution
from ...scenes.scene import Scene
from ...scenes.schema.settings import Settings
from ...sim.imaging import optics
from .appearance import Appearance
from .footage import Footage
from .swatch import Parameters

_WAVELENGTHS = (650, 532, 450)
_REFLECTANCE = 0.7  # a guess, which the search corrects
_EYE = 0.1  # metres from the laser, where its class is judged
_THIN = 0.0005  # a deviation of the beam there that makes no difference to what a pupil takes


def frame_keys(footage: Footage, goal: Appearance, base: Scene) -> dict[str, Any]:
    """The camera's keys that can be read straight from its frames."""
    image, sensor = footage.samples[0].image, base.typical.sensor
    colour, bits = image.ndim == 3, footage.bits
    bits = max(bits, sensor.bits) if bits > 8 else 8
    keys: dict[str, Any] = {"sensor.bits": bits, "sensor.colour": colour}
    if colour and not sensor.colour:  # what most colour cameras do
        keys["sensor.demosaic"] = "edge_aware"
        keys["sensor.gamma"] = 2.2 if bits == 8 else sensor.gamma
    if footage.jpeg_quality:
        keys["sensor.jpeg_quality"] = footage.jpeg_quality
    if sensor.auto_white_balance:  # the swatch cannot show what it would do in the room
        keys["sensor.auto_white_balance"] = 0
    black = min(footage.darkest, max(goal.background, 0), 0.9 * 2**bits, 20000)
    if base.typical.room.ambient_lux or colour:  # nothing in a lit room need be quite black
        black = min(black, sensor.black_level * 2 ** (bits - sensor.bits))
    keys["sensor.black_level"] = round(black, 2)
    size = image.shape[1], image.shape[0]
    if not footage.rig and size != base.typical.camera.size and not base.typical.rig:
        keys["camera.size"] = list(size)
    return keys


def wavelength_keys(footage: Footage) -> dict[str, Any]:
    """A usual laser of the stripe's colour, if the frames show that."""
    is_colour = footage.samples[0].image.ndim == 3
    return {"laser.wavelength_nm": _WAVELENGTHS[footage.channel]} if is_colour else {}


def stand_in_keys(footage: Footage) -> dict[str, Any]:
    """With no design to keep: what turns `reference` into a likely one."""
    keys: dict[str, Any] = {"laser.waist_mm": 0.05} | wavelength_keys(footage)
    if footage.vertical and not footage.rig:
        keys |= {"laser.roll": 90, "laser.position": [0.5, 0, 1], "laser.tilt": [-20, 4]}
    if (wall := footage.wall) is None:
        return keys
    keys["room.wall"] = round(float(np.clip(wall, 0.02, 100)), 3)
    if wall < 2:
        return keys | {"subject.labels": ["nobody"]}
    middle = min(max(footage.subject or 0.75 * wall, 1), 0.825 * wall)
    return keys | {"subject.distance": {"uniform": [round(s * middle, 2) for s in (0.9, 1.1)]}}


def light_keys(look: Parameters, scene: Scene, camera: Camera, widest: bool) -> dict[str, Any]:
    """The keys that give about a look's width, peak and ambient light on the scene's wall.

    Unless the beam may be at its `widest`, it stays thin enough for its laser class to hold.
    """
    settings = scene.typical
    laser, wall = settings.laser, settings.room.wall
    keys = _width_keys(look.sigma, settings, camera.focal[1], widest)
    shared = laser.lines if laser.mechanism == "projector" else 1
    column = _REFLECTANCE / math.pi / wall**2 / (math.radians(laser.fan) * camera.focal[0]) / shared
    if not (electrons := optics.laser_electrons(settings, camera) * column):
        raise InputError(f"{scene.name}: none of its laser's light reaches its sensor")
    more = look.peak * look.white_e * look.sigma * math.sqrt(2 * math.pi) / electrons
    keys["sensor.sensitivity"] = min(max(settings.sensor.sensitivity * more, 1e-6), 1e9)
    lit = settings.model_copy(update={"room": settings.room.model_copy(update={"ambient_lux": 1})})
    a_lux = more * _REFLECTANCE / 2 * optics.ambient_electrons(lit, camera)
    keys["room.ambient_lux"] = _lamps(scene, look.ambient * look.white_e / max(a_lux, 1e-30))
    if settings.sensor.auto_exposure:
        keys["sensor.auto_exposure"] = min(max(look.ambient, 0.005), 0.9)
    return keys


def _width_keys(sigma: float, settings: Settings, focal: float, widest: bool) -> dict[str, float]:
    """A stripe is thinned in all its causes alike, and widened by divergence and then by blur."""
    laser, blur, wall = settings.laser, settings.lens.blur_px, settings.room.wall
    waist, divergence = laser.waist_mm, laser.divergence_mrad

    def divergence_for(thickness: float, distance: float) -> float:
        spread = math.sqrt(max((2000 * thickness) ** 2 - waist**2, 0))
        return 2 * spread / max(abs(distance - laser.focus), 1e-6)

    if (scale := sigma / math.hypot(focal * laser.thickness(wall) / wall, blur)) <= 1:
        waist, divergence, blur = max(scale * waist, 0.001), scale * divergence, scale * blur
    else:
        wanted = divergence_for(math.sqrt(sigma**2 - blur**2) * wall / focal, wall)
        safe = divergence_for(max(1.1 * laser.thickness(_EYE), _THIN), _EYE)
        divergence = min(wanted, 100 if widest else min(safe, 100))
        if divergence < wanted:
            beam = laser.model_copy(update={"divergence_mrad": divergence}).thickness(wall)
            blur = min(math.sqrt(sigma**2 - (focal * beam / wall) ** 2), 20)
    return {"laser.divergence_mrad": divergence, "laser.waist_mm": waist, "lens.blur_px": blur}


def _lamps(scene: Scene, lux: float) -> Any:
    """`room.ambient_lux` with this median, and the spread that the scene gives it."""
    given, usual = scene.tables.get("room", {}).get("ambient_lux"), scene.typical.room.ambient_lux
    if not (is_distribution(given) and usual and lux):
        return min(lux, 2e5)
    scale = min(lux / usual, 1.99e5 / max(scene.varying["room", "ambient_lux"].extremes))
    return {kind: [scale * each for each in values] for kind, values in given.items()}
