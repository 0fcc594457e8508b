"""Aiming the rig at a workbench, whose top is the plane z = 0."""

import math

import numpy as np

from .schema.instrument import CameraSettings, LaserSettings
from .schema.look import WorkbenchSettings

AIM_HEIGHT = 0.12  # over the origin, in bench distances
_LOWEST = 0.03  # likewise, of the laser


def aimed(
    camera: CameraSettings, laser: LaserSettings, bench: WorkbenchSettings
) -> tuple[CameraSettings, LaserSettings]:
    """Both looking at the bench's middle. Their own yaw and pitch add to that aim.

    The laser's roll is the stripe's in an unrolled picture, and the baseline is square to it.
    """
    dip, roll = math.radians(bench.elevation), math.radians(laser.roll)
    aim = np.array([0, 0, AIM_HEIGHT])
    eye = aim + np.array([0, -math.cos(dip), math.sin(dip)])
    up = np.array([math.sin(roll), math.cos(roll) * math.sin(dip), math.cos(roll) * math.cos(dip)])
    source = eye + bench.baseline * up
    if source[2] < _LOWEST:
        source = eye - bench.baseline * up
    x, y, z = aim - source
    yaw, pitch = math.atan2(-x, y), math.atan2(z, math.hypot(x, y))
    level = np.array([math.cos(yaw), math.sin(yaw), 0])
    over = np.cross(level, aim - source) / math.hypot(x, y, z)
    turned = {
        "position": tuple((source * bench.distance).tolist()),
        "yaw": math.degrees(yaw) + laser.yaw,
        "pitch": math.degrees(pitch) + laser.pitch,
        "roll": math.degrees(math.atan2(up @ level, up @ over)),
    }
    placed = {
        "position": tuple((eye * bench.distance).tolist()),
        "pitch": camera.pitch - bench.elevation,
    }
    return camera.model_copy(update=placed), laser.model_copy(update=turned)
