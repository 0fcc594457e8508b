"""A design as it stands on a bench: one draw of it, perhaps with a builder's errors."""

from typing import Any

import numpy as np

from ...core.streams import stream
from ...scenes.geometry import build_rig
from ...scenes.scene import Scene, load_scene
from ...scenes.schema.settings import Settings, is_of_group


def as_built(design: Scene) -> Scene:
    """The typical rig, room and light for every subject, and the 8 bits that video carries."""
    keys = {
        key: each.quantiles()(0.5)
        for place, each in design.varying.items()
        if is_of_group(key := ".".join(map(str, place))) or place[0] == "room"
    }
    sensor = design.typical.sensor
    if (levels := 2 ** (sensor.bits - 8)) > 1:
        # Half of the bits go from each end, as when a builder turns the gain up to see the stripe.
        keys |= {"sensor.bits": 8, "sensor.gain": max(sensor.gain / levels**0.5, 1e-5)}
        keys["sensor.black_level"] = sensor.black_level / levels
    return load_scene(design, keys | {"group": None, "instants": 1})


def hidden_errors(design: Settings, seed: int) -> dict[str, Any]:
    """Scene keys for a rig that was built by hand. Each errs by half to all of its tolerance."""
    rng, camera, laser, lens = stream(seed, 0, "errors"), design.camera, design.laser, design.lens

    def off(value: Any, tolerance: Any) -> Any:
        shape = np.shape(value)
        share = rng.uniform(0.5, 1, shape) * rng.choice([-1, 1], shape)
        return (value + np.multiply(tolerance, share)).tolist()

    optics = build_rig(design).camera
    keys = {
        "camera.focal": off(optics.focal[0], 0.04 * optics.focal[0]),
        "camera.centre": off(optics.centre, 0.015 * optics.size[0]),
        "lens.distortion": off(lens.distortion, (0.03, 0, 0.0005, 0.0005, 0)),
        "lens.blur_px": lens.blur_px + rng.uniform(0.1, 0.3),
        # Never more light, so that a design keeps its laser class.
        "laser.power_mw": laser.power_mw * rng.uniform(0.6, 0.8),
        "laser.divergence_mrad": laser.divergence_mrad * rng.uniform(1.2, 1.5),
        "room.ambient_lux": design.room.ambient_lux * off(1, 0.4),
    }
    for name, part in ("camera", camera), ("laser", laser):
        keys |= {f"{name}.{a}": off(getattr(part, a), 1.5) for a in ("yaw", "pitch", "roll")}
        if not design.mounting:
            keys[f"{name}.position"] = off(part.position, 0.02)
    if mounting := design.mounting:
        keys["mounting.height"] = off(mounting.height, 0.02)
        keys["mounting.baseline"] = mounting.baseline * off(1, 0.04)
    return keys


def gearing_error(seed: int) -> float:
    """How many degrees a tilting laser turns, for each that its board is asked for."""
    return 1 + stream(seed, 0, "gearing").uniform(0.01, 0.02) * (-1) ** seed
