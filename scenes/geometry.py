"""The rig that a scene describes: what a perfect calibration of it would give."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.arrays import FloatArray
from ..core.caching import memoized
from ..core.io.files import modified
from ..core.rig import Camera, Rig, Sheet
from .depth_frames import DepthRoom, depth_room
from .schema.imaging import LensSettings
from .schema.instrument import CameraSettings, LaserSettings
from .schema.room import MountingSettings
from .schema.settings import Settings

_STAND_OFF = 0.1  # metres from the rig to a wall or the ceiling
_NEAR, _FAR, _HEAD = 1.3, 5.0, 2.0  # metres: a mounting aims to see people this tall at both ranges


class Station(NamedTuple):
    """Where a rig is in a room that has a corner at the origin, and its degrees left of +Y."""

    spot: tuple[float, float]
    yaw: float


def station(mounting: MountingSettings | None, size: tuple[float, float]) -> Station:
    """On the wall along X, or in one of its corners, and turned towards the room's middle."""
    mounting, (width, depth) = mounting or MountingSettings(), size
    in_corner = mounting.place == "corner"
    share = round(mounting.along) if in_corner else mounting.along
    x = _STAND_OFF + share * (width - 2 * _STAND_OFF)
    to_middle = math.degrees(math.atan2(x - width / 2, depth / 2 - _STAND_OFF))
    square = 45 * (2 * share - 1) if in_corner else 0
    return Station((x, _STAND_OFF), (to_middle + square) / 2 + mounting.turn)


def build_rig(settings: Settings) -> Rig:
    """The camera and the sheets, free of wobble. Equal geometry gives the same object."""
    if settings.rig:
        return _stored(settings.rig, modified(settings.rig))
    own, laser = settings.camera, settings.laser
    if settings.mounting:
        walled = settings.room.mesh or settings.room.interior
        own, laser = _mounted(own, laser, settings.mounting, walled and walled.ceiling)
    camera = _camera(own, settings.lens, settings.sensor.pixel_um)
    cones = laser.mechanism == "mirrors"
    step = 2 * laser.step_deg / laser.gear if cones else 0  # a beam turns twice as far as a mirror
    lines = laser.lines, laser.tilt, laser.spacing, step
    turn = laser.yaw, laser.pitch, laser.roll
    rig, depth = _rig(camera, laser.position, turn, lines, laser.fan, cones), settings.room.depth
    return _carried(rig, depth_room(depth)) if depth and depth.carries_rig else rig


@memoized(4)
def _carried(rig: Rig, room: DepthRoom) -> Rig:
    """The rig, moved rigidly so that its camera is where the room's depth camera was."""
    right, forward, up = room.axes
    rotation, eye = np.array([right, -up, forward]), np.array([0, 0, room.height])
    turn = np.array(rig.camera.rotation).T @ rotation
    place = {"position": _point(eye), "rotation": tuple(map(_point, rotation))}
    sheets = [
        Sheet(
            origin=_point(eye + np.subtract(sheet.origin, rig.camera.position) @ turn),
            normal=_point(sheet.normal @ turn),
            forward=_point(sheet.forward @ turn),
            fan=sheet.fan,
            cone=sheet.cone,
        )
        for sheet in rig.sheets
    ]
    return Rig(camera=Camera(**dict(rig.camera) | place), sheets=tuple(sheets))


@memoized(4)
def _mounted(
    camera: CameraSettings, laser: LaserSettings, mounting: MountingSettings, ceiling: float | None
) -> tuple[CameraSettings, LaserSettings]:
    """Both over the origin, and pitched to halve the angle that people from near to far fill."""

    def at(height: float, pitch: float) -> dict[str, object]:
        heads = max(math.atan2(_HEAD - height, distance) for distance in (_NEAR, _FAR))
        aim = min(math.degrees(heads - math.atan2(height, _NEAR)) / 2, 0)
        return {"position": (0.0, 0.0, height), "pitch": aim + pitch}

    lower = min(mounting.height, (ceiling or math.inf) - _STAND_OFF - mounting.baseline)
    eye, source = (lower, lower + mounting.baseline)[:: 1 if mounting.laser == "above" else -1]
    return (
        camera.model_copy(update=at(eye, camera.pitch)),
        laser.model_copy(update=at(source, laser.pitch)),
    )


@memoized(4)
def _camera(camera: CameraSettings, lens: LensSettings, pitch: float) -> Camera:
    width, height = camera.size
    focal = camera.focal or (
        1000 * lens.focal_mm / pitch
        if lens.focal_mm
        else round(width / 2 / math.tan(math.radians(camera.fov / 2)), 6)
    )
    right, forward, up = _heading(camera.yaw, camera.pitch, camera.roll)
    return Camera.model_construct(
        size=camera.size,
        focal=(focal, focal),
        centre=camera.centre or ((width - 1) / 2, (height - 1) / 2),
        distortion=lens.distortion,
        position=camera.position,
        rotation=(_point(right), _point(-up), _point(forward)),
    )


@memoized(4)
def _stored(path: Path, _: object) -> Rig:
    return Rig.load(path)


@memoized(4)
def _rig(
    camera: Camera,
    origin: tuple[float, float, float],
    turn: tuple[float, float, float],
    lines: tuple[int, tuple[float, float], str, float],
    fan: float,
    cones: bool,
) -> Rig:
    _, forward, up = _heading(*turn)
    sheets = []
    for tilt in _tilts(*lines):
        lean = 0 if cones else math.radians(tilt)
        normal = _point(up * math.cos(lean) - forward * math.sin(lean))
        middle = _point(forward * math.cos(lean) + up * math.sin(lean))
        cone = tilt if cones else 0
        sheets.append(Sheet(origin=origin, normal=normal, forward=middle, fan=fan, cone=cone))
    return Rig(camera=camera, sheets=tuple(sheets))


def _tilts(count: int, span: tuple[float, float], spacing: str, step: float) -> list[float]:
    first, last = span
    if spacing == "bands" or count == 1:
        shares = (np.arange(count) + 0.5) / count
    else:
        shares = np.arange(count) / (count - 1)
    tilts = shares * (last - first)
    if step:
        tilts = step * np.round(tilts / step)
    return np.clip(first + tilts, -85, 85).tolist()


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
