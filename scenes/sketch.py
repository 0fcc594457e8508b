"""A scene from the side and from above, drawn from its settings without simulating anything."""

import math

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from ..core.arrays import FloatArray, IntArray
from ..core.rig import Rig
from .geometry import build_rig, station
from .schema.room import Furniture
from .schema.settings import Settings

_SIDE = 320  # of each view, in pixels
_LASER, _CAMERA, _INK, _THING = (226, 36, 36), (20, 130, 120), (60, 66, 76), (190, 194, 188)
_CORNERS = np.array([(x, y, z) for x in (-0.5, 0.5) for y in (-0.5, 0.5) for z in (0, 1)])
_ACROSS = np.linspace(-0.5, 0.5, 9)


def sketch(settings: Settings) -> IntArray:
    """An RGB picture of what the laser sweeps, what the camera sees, and what stands there."""
    room, subject = settings.room, settings.subject
    outline = _outline(settings)
    depth = float(outline[:, 1].max()) if len(outline) else room.wall
    beams = _beams(build_rig(settings))
    shapes = [(_corners(item), _THING, 1.0) for item in room.furniture]
    for origin, rays, colour in beams:
        shapes.append((np.vstack([origin, origin + 4 * depth * rays]), colour, 0.2))
    size = subject.part_size if subject.part else (0.45, 0.25, subject.stature)
    shapes.append((_CORNERS * size + subject.position, _INK, 0.8))
    _, near, _ = np.min([origin for origin, *_ in beams], axis=0)
    wide = 2 * max(abs(outline[:, 0]).max(initial=0), *(abs(origin[0]) for origin, *_ in beams))
    scale = 0.84 * _SIDE / max(depth - near, wide, 0.01)
    wall = round(0.92 * _SIDE)

    def flattened(points: FloatArray, up: int, level: float) -> np.ndarray:
        flat = (points[:, [1, up]] - (depth, 0)) * (scale, -scale if up else scale)
        return cv2.convexHull(np.add(flat, (wall, level)).clip(-1e6, 1e6).astype(np.int32))

    views = []
    for title, up, level in ("from the side", 2, 0.9 * _SIDE), ("from above", 0, _SIDE / 2):
        view = np.full((_SIDE, _SIDE, 3), 255, np.uint8)
        for points, colour, opacity in shapes:
            hull = flattened(points, up, level)
            painted = cv2.fillConvexPoly(view.copy(), hull, colour, cv2.LINE_AA)
            view = np.asarray(cv2.addWeighted(painted, opacity, view, 1 - opacity, 0), np.uint8)
        floor = round(level) if up and room.floor else _SIDE
        if len(outline):
            hull = flattened(outline, up, level)
            view[cv2.fillConvexPoly(np.zeros((_SIDE, _SIDE), np.uint8), hull, 1) == 0] = 255
            cv2.polylines(view, [hull], True, _INK, 2, cv2.LINE_AA)
        else:
            view[:, wall:] = view[floor:] = 255
            view[:floor, wall : wall + 3] = view[floor : floor + 3, : wall + 3] = _INK
        cv2.putText(view, title, (6, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.45, _INK, 1, cv2.LINE_AA)
        views.append(view)
    return np.hstack(views)


def _outline(settings: Settings) -> FloatArray:
    """The eight corners of a drawn room, or none."""
    if not (interior := settings.room.interior) or settings.room.mesh or settings.room.depth:
        return np.empty((0, 3))
    spot, yaw = station(settings.mounting, interior.size)
    corners = np.add(_CORNERS, (0.5, 0.5, 0)) * (*interior.size, interior.ceiling) - (*spot, 0)
    return Rotation.from_euler("z", -yaw, degrees=True).apply(corners)


def _corners(item: Furniture) -> FloatArray:
    turn = Rotation.from_euler("z", item.yaw, degrees=True)
    return turn.apply(_CORNERS * item.size) + item.position


def _fan(angle: float, cone: float) -> FloatArray:
    """Rays across a sheet, as right, forward and up."""
    turns, rise = np.radians(angle * _ACROSS), math.tan(math.radians(cone))
    return np.column_stack([np.sin(turns), np.cos(turns), np.full_like(turns, rise)])


def _beams(rig: Rig) -> list[tuple[FloatArray, FloatArray, tuple[int, int, int]]]:
    """Where each camera and laser is, with the rays at the edges of its reach, and its colour."""
    beams, corners = [], np.array([(0, 0), (1, 0), (0, 1), (1, 1)])
    for camera in rig.cameras:
        beams.append((np.array(camera.position), camera.rays(corners * camera.size), _CAMERA))
    for lines in rig.lasers:
        sheets = ((rig.sheets[n], rig.axes[n]) for n in (lines[0], lines[-1]))
        ends = [_fan(sheet.fan, sheet.cone)[:, [0, 2, 1]] @ axes for sheet, axes in sheets]
        beams.append((rig.origins[lines[0]], np.vstack(ends), _LASER))
    return beams
