"""The rig that a scene describes: what a perfect calibration of it would give."""

import itertools
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.arrays import FloatArray
from ..core.caching import memoized
from ..core.errors import InputError
from ..core.io.files import modified
from ..core.rig import MAX_LINES, Camera, Rig, Sheet
from .bench import aimed
from .depth_frames import DepthRoom, depth_room
from .schema.imaging import LensSettings
from .schema.instrument import CameraSettings, LaserSettings
from .schema.room import MountingSettings
from .schema.settings import Settings
from .schema.stage import HeadSettings, StageSettings, grouped
from .schema.subjects.subject import PERSON_SIZE, SUBJECT_SIZE

_STAND_OFF = 0.1  # metres from the rig to a wall or the ceiling
_NEAR, _FAR, _HEAD = 1.3, 5.0, 2.0  # metres: a mounting aims to see people this tall at both ranges
_LEAST_SHARE = 0.02  # of the field: a subject that is smaller is likelier in the wrong units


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
    """The cameras, the sheets and the stage, free of errors. Equal geometry gives one object."""
    stage = settings.stage
    if settings.rig:
        rig = _stored(settings.rig, modified(settings.rig))
    elif settings.heads:
        optics = settings.camera, settings.laser, settings.lens, settings.sensor.pixel_um
        rig = _assembled(settings.heads, stage.origin if stage else (0, 0, 0), *optics)
    else:
        rig = _single(settings)
    return _staged(rig, stage) if stage and not rig.stage else rig


def subject_size(settings: Settings, rig: Rig) -> tuple[float, float]:
    """The least and the most metres that a mesh may be long, which catches the wrong units.

    It must show in the camera's field. A person's size will always do, except on a stage.
    """
    if settings.subject.size:
        return settings.subject.size
    camera, place, stage = rig.camera, settings.subject.position, rig.stage
    field = math.dist(camera.position, place) * float(max(np.divide(camera.size, camera.focal)))
    least, most = min(_LEAST_SHARE * field, PERSON_SIZE[0]), max(field, PERSON_SIZE[1])
    if stage:
        moves = settings.stage or StageSettings()
        travel = abs(moves.steps * moves.stride(stage)) if stage.kind == "linear" else 0
        most = 2 * field + travel
    least, most = np.clip([least, most], *SUBJECT_SIZE)
    return float(f"{least:.2g}"), float(f"{most:.2g}")


def _single(settings: Settings) -> Rig:
    own, laser = settings.camera, settings.laser
    if settings.mounting:
        walled = settings.room.mesh or settings.room.interior
        own, laser = _mounted(own, laser, settings.mounting, walled and walled.ceiling)
    if settings.room.bench:
        own, laser = aimed(own, laser, settings.room.bench)
    rig = _head(_camera(own, settings.lens, settings.sensor.pixel_um), laser)
    depth = settings.room.depth
    return _carried(rig, depth_room(depth)) if depth and depth.carries_rig else rig


def _head(camera: Camera, laser: LaserSettings) -> Rig:
    cones = laser.mechanism == "mirrors"
    step = 2 * laser.step_deg / laser.gear if cones else 0  # a beam turns twice as far as a mirror
    lines = laser.lines, laser.tilt, laser.spacing, step
    turn = laser.yaw, laser.pitch, laser.roll
    return _rig(camera, laser.position, turn, lines, laser.fan, cones)


@memoized(4)
def _staged(rig: Rig, stage: StageSettings) -> Rig:
    keys = {key: getattr(rig, key) for key in Rig.model_fields}
    return Rig.model_validate(keys | {"stage": stage.geometry})


@memoized(4)
def _assembled(
    heads: tuple[HeadSettings, ...],
    pivot: tuple[float, float, float],
    camera: CameraSettings,
    laser: LaserSettings,
    lens: LensSettings,
    pitch: float,
) -> Rig:
    cameras: list[Camera] = []
    sheets: list[Sheet] = []
    groups, lasers = grouped(heads), itertools.count()
    for group in groups:
        first, drawn = len(cameras), []
        for head in group:
            own = camera.model_copy(update=head.camera.model_dump(exclude_none=True))
            beam = laser.model_copy(update=head.laser.model_dump(exclude_none=True))
            turn = np.diag([-1 if head.mirror else 1, 1, 1]) @ _heading(head.turn, 0, 0)
            shift = np.add(pivot, head.shift) - pivot @ turn
            placed = _moved(_head(_camera(own, lens, pitch), beam), turn, shift)
            cameras += [placed.camera] * (head.has != "laser")
            drawn += [placed.sheets] * (head.has != "camera")
        films = tuple(range(first, len(cameras))) if groups[1:] else ()
        for lines, number in zip(drawn, lasers, strict=False):
            sheets += [Sheet(**dict(each) | {"laser": number, "cameras": films}) for each in lines]
    if len(sheets) > MAX_LINES:
        raise InputError(f"heads: {len(sheets):,} lines in all; the limit is {MAX_LINES:,}")
    return Rig(camera=cameras[0], other_cameras=tuple(cameras[1:]), sheets=tuple(sheets))


def _moved(rig: Rig, turn: FloatArray, shift: FloatArray) -> Rig:
    """A plain rig whose every point p is at p @ turn + shift. `turn` may be a reflection."""
    axes = np.array(rig.camera.rotation) @ turn
    axes[0] *= np.sign(np.linalg.det(turn))  # a camera stays right-handed
    place = {
        "position": _point(rig.camera.position @ turn + shift),
        "rotation": tuple(map(_point, axes)),
    }
    sheets = [
        Sheet(
            origin=_point(sheet.origin @ turn + shift),
            normal=_point(sheet.normal @ turn),
            forward=_point(sheet.forward @ turn),
            fan=sheet.fan,
            cone=sheet.cone,
        )
        for sheet in rig.sheets
    ]
    return Rig(camera=Camera(**dict(rig.camera) | place), sheets=tuple(sheets))


@memoized(4)
def _carried(rig: Rig, room: DepthRoom) -> Rig:
    """The rig, moved rigidly so that its camera is where the room's depth camera was."""
    right, forward, up = room.axes
    rotation, eye = np.array([right, -up, forward]), np.array([0, 0, room.height])
    turn = np.array(rig.camera.rotation).T @ rotation
    return _moved(rig, turn, eye - rig.camera.position @ turn)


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
        tilt=lens.tilt,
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
