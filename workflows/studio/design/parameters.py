"""The sliders: which a scene has, their values, and the scene keys that each one sets."""

import math
from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ....scenes.geometry import build_rig
from ....scenes.schema.settings import Settings
from ..analysis import measures_shape


class Parameter(NamedTuple):
    """A slider. Its range grows to hold the scene's own value."""

    title: str
    low: float
    high: float
    step: float
    hint: str

    def rounded(self, value: float) -> float:
        """To as many decimals as `step` has, which is all that the slider shows."""
        return round(value, len(f"{self.step:g}".partition(".")[2]) or None)


PEOPLE, POSTURE, RANGE, TIME = "people", "posture", "subject.distance", "time"
RIG_PARAMETERS = {
    "baseline": Parameter(
        "Baseline (m)", 0.1, 2, 0.05, "Moves the laser, and keeps it on the subject"
    ),
    "room.bench.distance": Parameter("Distance (m)", 0.15, 2, 0.01, "From the camera to the bench"),
    "angle": Parameter(
        "Angle (°)", 5, 60, 1, "Between the laser and the camera, about the point where they meet"
    ),
    "mounting.height": Parameter("Mounted at (m)", 0.3, 2.7, 0.05, "The height of the lower head"),
    "stage.steps": Parameter("Steps", 10, 1000, 1, "How many poses share the stage's travel"),
    "laser.lines": Parameter("Lines", 1, 96, 1, "How many lines make a scan"),
    "first": Parameter("First line (°)", -70, 40, 1, "Its tilt above the head's axis"),
    "last": Parameter("Last line (°)", -70, 40, 1, "Its tilt above the head's axis"),
    "laser.power_mw": Parameter(
        "Power (mW)", 0, 20, 0.05, "Optical power, before the line is spread"
    ),
    "sensor.exposure_ms": Parameter("Exposure (ms)", 0.1, 20, 0.1, "Of each frame"),
    "camera.fov": Parameter("Lens view (°)", 20, 110, 1, "The field of view across the frame"),
    "lens.f_number": Parameter(
        "Lens f-number", 1, 16, 0.1, "Higher is darker, and sharper in depth"
    ),
}
SUBJECT_PARAMETERS = {
    PEOPLE: Parameter("People", 1, 6, 1, "Several are placed at random, where there is room"),
    TIME: Parameter("Scan", 0, 1, 1, "Which scan of the sequence, from 0"),
    RANGE: Parameter("Range (m)", 1, 8, 0.05, "How far away the subject stands"),
    "subject.yaw": Parameter("Turn (°)", -180, 180, 5, "At 0 the subject faces the scanner"),
    "subject.part_size": Parameter("Size (m)", 0.02, 0.2, 0.005, "The part's length"),
    "subject.stature": Parameter("Height (m)", 1.1, 2.2, 0.01, "Barefoot"),
    "subject.bmi": Parameter("Build (BMI)", 14, 45, 0.5, "Body mass index"),
}
PARAMETERS = RIG_PARAMETERS | SUBJECT_PARAMETERS
BODY = ("subject.stature", "subject.bmi")
_CLEARANCE = 0.2  # metres from the furthest subject to the wall


def is_stored(settings: Settings) -> bool:
    """Whether what is scanned is a fixed surface, or the things on a bench."""
    is_bench = settings.room.bench and settings.subject.labels == ("nobody",)
    return bool(is_bench) or settings.subject.source in ("mesh", "meshes", "depth", "part")


def values_of(settings: Settings) -> dict[str, Any]:
    """The value of each parameter that has an effect on a scene, but `TIME`."""
    camera, idle = build_rig(settings).camera, set(_idle(settings))
    own = {
        "baseline": float(np.linalg.norm(_baseline(settings))),
        "angle": abs(_angle(settings)),
        "first": settings.laser.tilt[0],
        "last": settings.laser.tilt[1],
        "camera.fov": float(np.degrees(2 * np.arctan(camera.size[0] / 2 / camera.focal[0]))),
        PEOPLE: settings.crowd.count if settings.crowd else 1,
    }
    keys = (key for key in PARAMETERS if key not in idle and key != TIME)
    return {key: own[key] if key in own else attrgetter(key)(settings) for key in keys}


def parameter_of(key: str, value: float, settings: Settings) -> Parameter:
    """A slider whose range suits a scene, and holds its `value`."""
    parameter, power = PARAMETERS[key], settings.laser.power_mw or 1
    high = {
        "laser.power_mw": math.ceil(2 * power) if power < 1 else max(round(2 * power), 20),
        "sensor.exposure_ms": max(2 * settings.sensor.exposure_ms, 20),
        RANGE: max(settings.room.wall - _CLEARANCE, 1),
        TIME: settings.subject.sequence.scans - 1,
    }.get(key, parameter.high)
    if key == "baseline" and measures_shape(settings):
        return parameter._replace(low=min(0.02, value), high=max(0.5, 2 * value), step=0.01)
    low = 0 if key == PEOPLE and settings.crowd else parameter.low
    return parameter._replace(low=min(low, value), high=max(high, value))


def changes_for(key: str, value: Any, settings: Settings) -> dict[str, Any]:
    """The dotted keys, and their values, that give a parameter a value."""
    first, last = settings.laser.tilt
    match key:
        case "baseline":
            return _moved_laser(settings, value)
        case "angle":
            return _swung_head(settings, value)
        case "first" | "last":
            return {"laser.tilt": [value, last] if key == "first" else [first, value]}
        case "room.bench.distance" if bench := settings.room.bench:
            return {key: value, "room.bench.baseline": bench.baseline * bench.distance / value}
        case "camera.fov":
            return {key: value, "camera.focal": None, "lens.focal_mm": None}
        case "stage.steps" if settings.stage and settings.stage.step is not None:
            travel = settings.stage.step * settings.stage.steps
            return {key: value, "stage.step": None, "stage.travel": travel}
        case "posture":
            return {"subject.actions" if settings.subject.actions else "subject.labels": [value]}
    return {key: value}


def _idle(settings: Settings) -> Iterator[str]:
    subject, is_shape, bench = settings.subject, measures_shape(settings), settings.room.bench
    fanned = "laser.lines", "first", "last"
    cases = [
        (settings.rig, ("baseline", "angle", "camera.fov", *fanned)),
        (is_shape and settings.laser.lines == 1, fanned if bench else ("baseline", *fanned)),
        (bench, ("angle", "subject.yaw")),
        (not bench, ("room.bench.distance",)),
        (not is_shape or settings.laser.lines > 1 or not _angle(settings), ("angle",)),
        (not _baseline(settings).any(), ("baseline",)),
        (not is_shape, ("sensor.exposure_ms",)),
        (not settings.mounting or settings.rig, ("mounting.height",)),
        (not settings.stage, ("stage.steps",)),
        (not subject.part or subject.source != "part", ("subject.part_size",)),
        (is_shape or subject.source or settings.people or subject.moves_fast, (PEOPLE,)),
        (is_shape or subject.mesh, (RANGE,)),
        (subject.mesh, ("subject.yaw",)),
        (is_stored(settings), BODY),
        (subject.gltf, ("subject.bmi",)),
        (settings.has_company, (RANGE, "subject.yaw", *BODY)),
    ]
    return (key for holds, keys in cases if holds for key in keys)


def _baseline(settings: Settings) -> np.ndarray:
    if settings.mounting:
        return np.array([0, 0, settings.mounting.baseline])
    if bench := settings.room.bench:
        return np.array([0, 0, bench.baseline * bench.distance])
    return np.subtract(settings.laser.position, settings.camera.position)


def _moved_laser(settings: Settings, length: float) -> dict[str, Any]:
    """The laser `length` metres from the camera, with its lines at the subject's same heights."""
    if settings.mounting:  # which aims it anew
        return {"mounting.baseline": length}
    if bench := settings.room.bench:
        return {"room.bench.baseline": math.copysign(length / bench.distance, bench.baseline)}
    laser, old = settings.laser, _baseline(settings)
    shift = old * (max(length, 0.001) / np.linalg.norm(old) - 1)
    changes: dict[str, Any] = {"laser.position": (laser.position + shift).round(6).tolist()}
    reach = settings.subject.position[1] - laser.position[1]
    if not laser.roll and reach > 0:
        slopes = np.tan(np.radians(np.add(laser.tilt, laser.pitch))) - shift[2] / reach
        changes["laser.tilt"] = (np.degrees(np.arctan(slopes)) - laser.pitch).round(4).tolist()
    return changes


def _across(settings: Settings) -> str:
    """The heads' angle that lies across the stripe."""
    return "yaw" if 45 < abs(settings.laser.roll) < 135 else "pitch"


def _angle(settings: Settings) -> float:
    """The triangulation angle of a single line, from the camera to the laser."""
    across = _across(settings)
    angle = getattr(settings.laser, across) - getattr(settings.camera, across)
    return (angle + settings.laser.tilt[0] * (across == "pitch") + 180) % 360 - 180


def _swung_head(settings: Settings, angle: float) -> dict[str, Any]:
    """The laser, swung about the point where the camera's axis meets its sheet.

    On a lift the sheet must stay level, so the camera swings instead.
    """
    rig = build_rig(settings.model_copy(update={"heads": ()}))
    eye, ahead, sheet = rig.camera.position, np.array(rig.camera.rotation[2]), rig.sheets[0]
    pivot = eye + ahead * (np.subtract(sheet.origin, eye) @ sheet.normal) / (ahead @ sheet.normal)
    name = "camera" if settings.stage and settings.stage.carries == "heads" else "laser"
    head, across, old = getattr(settings, name), _across(settings), _angle(settings)
    turn = (math.copysign(angle, old) - old) * (1 if name == "laser" else -1)
    yaw = math.radians(head.yaw)
    axis = np.array((0, 0, 1) if across == "yaw" else (math.cos(yaw), math.sin(yaw), 0))
    position = pivot + Rotation.from_rotvec(turn * axis, True).apply(head.position - pivot)
    return {
        f"{name}.position": position.round(6).tolist(),
        f"{name}.{across}": getattr(head, across) + turn,
    }
