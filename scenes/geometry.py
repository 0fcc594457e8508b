"""The rig that a scene describes: what a perfect calibration of it would give."""

import math
from pathlib import Path

import numpy as np

from ..core.arrays import FloatArray
from ..core.caching import remembered
from ..core.rig import Camera, Rig, Sheet
from .instrument import CameraSettings, LaserSettings, LensSettings
from .settings import Settings


def build_rig(settings: Settings) -> Rig:
    """The camera and the sheets, free of wobble. Equal geometry gives the same object."""
    if settings.rig:
        return _stored(settings.rig, settings.rig.exists() and settings.rig.stat().st_mtime_ns)
    return _described(settings.camera, settings.lens, settings.laser, settings.sensor.pixel_um)


@remembered(4)
def _described(
    camera: CameraSettings, lens: LensSettings, laser: LaserSettings, pitch: float
) -> Rig:
    width, height = camera.size
    focal = camera.focal or (
        1000 * lens.focal_mm / pitch
        if lens.focal_mm
        else round(width / 2 / math.tan(math.radians(camera.fov / 2)), 6)
    )
    right, forward, up = _heading(camera.yaw, camera.pitch, camera.roll)
    eye = Camera.model_construct(
        size=camera.size,
        focal=(focal, focal),
        centre=camera.centre or ((width - 1) / 2, (height - 1) / 2),
        distortion=lens.distortion,
        position=camera.position,
        rotation=(_point(right), _point(-up), _point(forward)),
    )
    turn = (laser.yaw, laser.pitch, laser.roll)
    return _rig(eye, laser.position, turn, _tilts(laser), laser.fan, laser.mechanism == "mirrors")


@remembered(4)
def _stored(path: Path, modified: int) -> Rig:
    return Rig.load(path)


@remembered(4)
def _rig(
    camera: Camera,
    origin: tuple[float, float, float],
    turn: tuple[float, float, float],
    tilts: tuple[float, ...],
    fan: float,
    cones: bool,
) -> Rig:
    _, forward, up = _heading(*turn)
    sheets = []
    for tilt in tilts:
        lean = 0 if cones else math.radians(tilt)
        normal = _point(up * math.cos(lean) - forward * math.sin(lean))
        middle = _point(forward * math.cos(lean) + up * math.sin(lean))
        cone = tilt if cones else 0
        sheets.append(Sheet(origin=origin, normal=normal, forward=middle, fan=fan, cone=cone))
    return Rig(camera=camera, sheets=tuple(sheets))


def _tilts(laser: LaserSettings) -> tuple[float, ...]:
    first, last = laser.tilt
    count = laser.lines
    if laser.spacing == "bands" or count == 1:
        shares = (np.arange(count) + 0.5) / count
    else:
        shares = np.arange(count) / (count - 1)
    tilts = shares * (last - first)
    if laser.mechanism == "mirrors" and laser.step_deg:
        step = 2 * laser.step_deg / laser.gear  # a beam turns twice as far as its mirror
        tilts = step * np.round(tilts / step)
    return tuple(np.clip(first + tilts, -85, 85).tolist())


@remembered(8)
def _heading(yaw: float, pitch: float, roll: float) -> FloatArray:
    """Right, forward and up, as rows. With all angles 0 they are the world's X, Y and Z."""
    (cy, cp, cr), (sy, sp, sr) = (f(np.radians([yaw, pitch, roll])) for f in (np.cos, np.sin))
    about_z = np.array([[cy, -sy, 0], [sy, cy, 0], [0, 0, 1]])
    about_x = np.array([[1, 0, 0], [0, cp, -sp], [0, sp, cp]])
    about_y = np.array([[cr, 0, sr], [0, 1, 0], [-sr, 0, cr]])
    return (about_z @ about_x @ about_y).T


def _point(vector: FloatArray) -> tuple[float, float, float]:
    x, y, z = (vector + 0.0).tolist()  # adding zero turns -0.0 into 0.0
    return x, y, z
