"""Moment matching: the scene keys that set each statistic, found by fixed-point iteration."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ...core.progress import Progress, counted
from ...core.stripes import Stripes
from ...scenes.scene import Scene, load_scene
from ...scenes.schema.imaging import SensorSettings
from ...sim.imaging import optics
from ...sim.scanner import VirtualScanner
from .appearance import Appearance, Sample, appearance
from .footage import Footage

ROUNDS = 16
FRAMES = 6
CLOSE_ENOUGH = 0.02
SLIGHT = np.array([0, 0, 0.001, 0.5, 0.05])  # amounts of each statistic that nobody could see
_READ_NOISE = 40.0  # electrons
_LEAST_GAIN = 1e-5  # of white; the noise is then well under the rounding of 8 bits
_WAVELENGTHS = (650, 532, 450)


def fixed_keys(footage: Footage) -> dict[str, Any]:
    """What is read straight from the frames, and what leaves room for the parameters to work."""
    image = footage.samples[0].image
    bits = max(int(max(sample.image.max() for sample in footage.samples)).bit_length(), 9)
    keys: dict[str, Any] = {
        "laser.waist_mm": 0.05,
        "lens.f_number": 8,  # coarse speckle, which `laser.speckle` can only weaken
        "sensor.bits": 8 if image.dtype == np.uint8 else bits,
        "sensor.exposure_ms": 30,
        "sensor.read_noise_e": _READ_NOISE,
        "sensor.full_well_e": 1e7,
    }
    if image.ndim == 3:
        tint = np.median(image[::8, ::8], axis=(0, 1)) + 8
        colour = (0.8 * tint / tint.max()).round(2).tolist()
        keys |= {"sensor.colour": True, "laser.wavelength_nm": _WAVELENGTHS[footage.channel]}
        keys |= {"surface.wall": colour, "surface.floor": colour}
        keys["sensor.gamma"] = 2.2 if image.dtype == np.uint8 else 1
    if footage.rig:
        return keys | _room(footage.wall)
    keys["camera.size"] = [image.shape[1], image.shape[0]]
    if footage.vertical:
        keys |= {"laser.roll": 90, "laser.position": [0.5, 0, 1], "laser.tilt": [-20, 4]}
    return keys


def _room(wall: float | None) -> dict[str, Any]:
    """The wall where the captures show it, with a person before it if there is space."""
    if wall is None:
        return {}
    keys = {"room.wall": round(float(np.clip(wall, 0.02, 100)), 3)}
    if wall < 2:
        return keys | {"subject.labels": ["nobody"]}
    return keys | {"subject.distance": {"uniform": [round(s * wall, 2) for s in (0.675, 0.825)]}}


def render(scene: Scene, seed: int) -> list[Sample]:
    """Some frames of a scene's first scan, with their stripes' true places."""
    shot = VirtualScanner(scene, seed).shot(0)
    chosen = np.unique(((np.arange(FRAMES) + 0.5) * len(shot.frames) / FRAMES).astype(int))
    centres = shot.truth.traces(shot.rig.lines)[1][:, None]
    lines = (
        Stripes(centres[k], 0 * centres[k], np.zeros(1, int), shot.rig.vertical) for k in chosen
    )
    return list(map(Sample, shot.frames[chosen], lines))


def mismatch(found: Appearance, goal: Appearance) -> FloatArray:
    """Each statistic's difference as a share of the goal, or of a slight amount if that is more."""
    return (np.array(found) - goal) / np.maximum(goal, SLIGHT)


def tune(
    footage: Footage, goal: Appearance, keys: Mapping[str, Any], seed: int, progress: Progress
) -> dict[str, Any]:
    """The keys that give `goal`: render, measure, and scale each parameter by goal / found."""
    quick = dict(keys) if footage.rig else {**keys, "laser.lines": FRAMES, "laser.spacing": "bands"}
    scene = load_scene("reference", quick | {"room.ambient_lux": 1})
    camera = VirtualScanner(scene).shot(0).rig.camera
    white = 2 ** keys["sensor.bits"] - 1
    lux = 1.7 / optics.ambient_electrons(scene.typical, camera)  # a rough guess, for one electron
    darkest = float(np.quantile(footage.samples[0].image[::4, ::4], 0.01))
    # The share of the background that is the sensor's black level; lamps give the rest.
    black = min(darkest / goal.background, 1) if goal.background > 3 else 1
    black *= scene.typical.sensor.gamma == 1
    aim = _linear(goal, scene.typical.sensor)

    def keys_for(parameters: FloatArray) -> dict[str, float]:
        width, light, speckle, background, noise = parameters
        gain = np.clip(noise / _READ_NOISE, white * _LEAST_GAIN, 1000)
        level = black * background
        values = {
            "laser.divergence_mrad": min(1700 * width / camera.focal[0], 100),
            "laser.power_mw": min(light * width / gain, 1e5),
            "laser.speckle": min(speckle, 1),
            "room.ambient_lux": min(lux * (background - level) / gain, 2e5),
            "sensor.black_level": min(level, 0.9 * white, 20000),
            "sensor.gain": gain,
        }
        return {key: float(f"{value:.4g}") for key, value in values.items()}

    # A clipped stripe says only that the power is ample.
    ample = 3 if goal.brightness + goal.background > 0.9 * white else 1
    light = ample * aim[1] * 2e-3 * (scene.typical.room.wall / 4) ** 2 * camera.focal[0] / 600
    parameters = np.array([goal.width / ample**0.5, light, 0.2, *aim[3:]])
    tried: list[tuple[float, dict[str, float]]] = []
    for _ in counted(range(ROUNDS), ROUNDS, "Fitting", progress):
        values = keys_for(parameters)
        found = appearance(render(load_scene("reference", quick | values), seed), footage.channel)
        if found is None:
            parameters[1] *= 4
            continue
        misses = mismatch(found, goal)
        tried.append((float(np.square(misses).sum()), values))
        if np.abs(misses).max() < CLOSE_ENOUGH:
            break
        parameters *= np.clip(aim / _linear(found, scene.typical.sensor), 1 / 3, 3)
        parameters[2] = min(parameters[2], 1)
    if not tried:
        raise InputError("the simulator shows no stripe with this rig; check its floor and sheets")
    return min(tried, key=lambda each: each[0])[1]


def _linear(look: Appearance, sensor: SensorSettings) -> FloatArray:
    """The statistics as they were before the camera's gamma, where they follow their parameters."""
    width, height, speckle, level, noise = look + SLIGHT / 5
    if sensor.gamma != 1:
        levels = np.array([level, level + height, level + noise])
        level, top, above = np.maximum(255 * (levels / 255) ** sensor.gamma, levels / 4.5)
        height, noise = top - level, above - level
    return np.array([width, height, speckle, level, noise])
