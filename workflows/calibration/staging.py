"""The world of a rig that has a stage."""

from typing import Literal

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ...core.rig import Rig
from ...core.stage import MotionStage
from ...hardware.calibration.boards import Board
from ...hardware.calibration.floor import Floor, stand
from ...hardware.calibration.stages import StageFit
from ...hardware.calibration.world import transformed

FLAT = 3.0  # degrees between a board's normal and the axis, for a board that lies on the table
MOST_LEAN = 5.0  # degrees between the table's top and its axis


def on_turntable(
    rig: Rig,
    fit: StageFit,
    board: Board,
    floor: Floor | None,
    height: float | None,
    clearance: float | None,
) -> tuple[Rig, StageFit, str]:
    """A rig in the camera's frame, moved so that Z is the axis and z = 0 the table's top.

    The camera stands towards −Y. Also the fit, about the axis that points up, and the top's source.
    """
    source = "the board lying on it"
    normal = fit.board.axes[2] * np.sign(fit.board.axes[2] @ fit.board.origin)
    if floor is None and _angle(normal, fit.stage.direction) < FLAT:
        floor = Floor(normal, float(normal @ fit.board.origin))
    if fit.stage.direction @ _down(fit.stage.direction, floor) > 0:
        fit = fit.reversed()
    up, point = fit.stage.direction, np.array(fit.stage.origin)
    if height is not None:
        rise, source = -height - point @ up, ""
    elif clearance is not None:
        rise, source = ((fit.board.place(board.points) - point) @ up).min() - clearance, ""
    elif floor is None:
        raise InputError(
            "nothing shows how high the table's top is; add floor/ with the board lying on it, or "
            "give the lowest marks' height above it with --clearance"
        )
    elif (lean := _angle(floor.down, up)) > MOST_LEAN:
        raise InputError(
            f"the board in floor/ leans {lean:.0f}° from the table; lay it flat on that"
        )
    else:
        rise = (floor.height - point @ floor.down) / (up @ floor.down)
    origin = point + rise * up
    # A camera that looks down the axis has the top of its image towards +Y.
    right = np.cross(origin if _angle(origin, up) > 1 else [0, -1, 0], up)
    right /= np.linalg.norm(right)
    rotation = np.array([right, np.cross(up, right), up])
    moved = transformed(rig, rotation, -rotation @ origin)
    return Rig.model_validate(dict(moved) | {"stage": MotionStage(kind="turntable")}), fit, source


def on_linear_stage(
    rig: Rig, fit: StageFit, floor: Floor | None, carries: Literal["subject", "heads"]
) -> Rig:
    """A rig in the camera's frame, stood on its floor, with the stage under the board's path."""
    stood = stand(rig, floor)
    rotation = np.array(stood.camera.rotation)
    middle = fit.stage.to_world(np.array(fit.stage.origin), float(np.median(fit.poses)))
    origin = (middle @ rotation + stood.camera.position) * [1, 1, floor is None]
    axis = fit.stage.direction @ rotation * (1 if carries == "subject" else -1)
    stage = MotionStage(kind="linear", carries=carries, origin=origin.tolist(), axis=axis.tolist())
    return Rig.model_validate(dict(stood) | {"stage": stage})


def _down(axis: FloatArray, floor: Floor | None) -> FloatArray:
    """Roughly. Without a floor, the camera is taken to be upright or to look down."""
    if floor:
        return floor.down
    if abs(axis[0]) > np.sqrt(0.5):
        raise InputError(
            "the camera is on its side, so nothing shows which way is up; add floor/ with the "
            "board lying on the table"
        )
    return np.eye(3)[1 if abs(axis[1]) > 0.3 else 2]


def _angle(line: FloatArray, axis: FloatArray) -> float:
    """Degrees between a line and a unit vector."""
    return float(np.degrees(np.arccos(min(abs(line @ axis) / np.linalg.norm(line), 1))))
