"""What another program's calibration says, and the rig that it makes."""

from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ...core.rig import Camera, Rig
from ...core.stage import MotionStage
from ...core.validation import validate
from ...hardware.calibration.floor import stand
from ...hardware.calibration.laser import LEAST_FAN
from ...hardware.calibration.world import rolled, transformed
from .documents import Entries

LENS_SIZES = (4, 5, 8, 12, 14)
MOST_SKEW = 1e-4  # of the focal length


class Flips(NamedTuple):
    """What a program does to each frame before it measures, in this order."""

    transpose: bool = False
    across: bool = False
    down: bool = False

    def undone(self) -> tuple[int, bool]:
        """The quarter turns that restore the camera's frame, and whether that is then mirrored."""
        frame = np.arange(6).reshape(2, 3)
        measured = (frame.T if self.transpose else frame)[
            :: -1 if self.down else 1, :: -1 if self.across else 1
        ]
        return next(
            (quarters, mirrored)
            for quarters, mirrored in product(range(4), (False, True))
            if np.array_equal(np.rot90(measured, quarters), np.fliplr(frame) if mirrored else frame)
        )


@dataclass
class ForeignCalibration:
    """Lengths are in metres, and all is in the frame of the camera that `matrix` describes."""

    program: str
    matrix: FloatArray
    coefficients: FloatArray
    size: tuple[int, int] | None
    """Of the frames as the camera delivers them, before `flips`."""
    flips: Flips = field(default_factory=Flips)
    planes: list[FloatArray] = field(default_factory=list)
    """[nx, ny, nz, d] for each line, where n · X = d."""
    fans: list[FloatArray] = field(default_factory=list)
    """Each line's origin, forward direction, fan and cone, if the file has them."""
    pose: tuple[FloatArray, FloatArray] | None = None
    """R and t: the world's point X is at R X + t."""
    margin: float = 0
    """The principal point's least distance from an edge, as a share of the frame. A program that
    keeps its calibration when the resolution is changed needs some."""
    floor: bool = True
    stage: MotionStage | None = None
    """In the world."""
    remarks: list[str] = field(default_factory=list)

    def camera(self) -> Camera:
        """The camera in its own frame, for frames after `flips`."""
        if not self.size:
            raise InputError("it does not give the frames' size; add one, as in --size 1280x960")
        (fx, skew, cx), (_, fy, cy), _ = self.matrix
        if abs(skew) > MOST_SKEW * fx:
            raise InputError(
                f"the camera matrix has a skew of {skew:g}, which OpenCV's model lacks"
            )
        size = self.size[:: -1 if self.flips.transpose else 1]
        if min(size) < 1 or np.abs(np.divide((cx, cy), size) - 0.5).max() >= 0.5 - self.margin:
            raise InputError(
                "the principal point ({:.0f}, {:.0f}) does not suit frames of {}×{}; give the size "
                "that it was calibrated at with --size".format(cx, cy, *size)
            )
        keys = {"size": size, "focal": (fx, fy), "centre": (cx, cy)}
        keys |= {"position": np.zeros(3), "rotation": np.eye(3)}
        return validate(Camera, keys | Camera.lens_keys(self.coefficients), "the camera")

    def delivered(self) -> Camera:
        """The camera for frames as it delivers them, in the frame of the one after `flips`."""
        quarters, mirrored = self.flips.undone()
        return Camera.model_validate(dict(rolled(self.camera(), quarters)) | {"mirrored": mirrored})

    def rig(self, upright: bool = False) -> Rig:
        """The rig, for frames as the camera delivers them or, if `upright`, after `flips`."""
        camera = self.camera()
        if not self.planes:
            raise InputError(
                "it calibrates a camera but no laser; give the laser's plane with --plane, or "
                "measure that with calibrate --lens"
            )
        fans = self.fans or [_likely_fan(plane, camera) for plane in self.planes]
        sheets = [_sheet(*each) for each in zip(self.planes, fans, strict=True)]
        camera = camera if upright else self.delivered()
        rig = validate(Rig, {"camera": camera, "sheets": sheets}, "the lasers")
        if not self.pose:
            return stand(rig, None)
        rotation, shift = self.pose
        rig = transformed(rig, rotation.T, -shift @ rotation)
        return Rig.model_validate(dict(rig) | {"floor": self.floor, "stage": self.stage})


def camera_matrix(entries: Entries, key: str) -> FloatArray:
    matrix = entries.numbers(key, 9).reshape(3, 3)
    if not np.allclose([matrix[1, 0], *matrix[2]], [0, 0, 0, 1]) or matrix.diagonal().min() <= 0:
        raise InputError(f"{entries.name(key)} must be [fx, 0, cx; 0, fy, cy; 0, 0, 1]")
    return matrix


def frame_size(entries: Entries, width: str, height: str) -> tuple[int, int]:
    return round(entries.number(width)), round(entries.number(height))


def rigid_pose(
    entries: Entries, rotation: str, translation: str, unit: float
) -> tuple[FloatArray, FloatArray]:
    """A rotation, with its rounding taken out, and a translation in metres."""
    matrix = entries.numbers(rotation, 9).reshape(3, 3)
    left, scales, right = np.linalg.svd(matrix)
    if np.abs(scales - 1).max() > 0.01 or np.linalg.det(matrix) < 0:
        raise InputError(f"{entries.name(rotation)} is not a rotation")
    shift = unit * entries.numbers(translation, 3)
    if np.linalg.norm(shift) > 50:
        raise InputError(f"{entries.name(translation)} is over 50 m long")
    return left @ right, shift


def unit_plane(normal: FloatArray, distance: float, name: str) -> FloatArray:
    """n · X = d, with n of unit length."""
    if not (length := np.linalg.norm(normal)) > 0:
        raise InputError(f"{name}: the normal is zero")
    if not 1e-5 < abs(distance / length) < 20:
        raise InputError(f"{name}: the plane must pass from 0.01 mm to 20 m from the camera")
    return np.append(normal, distance) / length


def _likely_fan(plane: FloatArray, camera: Camera) -> FloatArray:
    """No file says where its laser is. Most stand beside the camera, and light all its view."""
    normal, distance = plane[:3], plane[3]
    ahead = np.eye(3)[2 if abs(normal[2]) < 0.999 else 1]
    forward = ahead - (ahead @ normal) * normal
    forward /= np.linalg.norm(forward)
    back = min(distance * normal[2] / max(forward[2], 1e-9), 2 * abs(distance))
    fan = 2 * np.degrees(np.arctan(np.hypot(*np.divide(camera.size, camera.focal)) / 2))
    origin = distance * normal - max(back, 0) * forward
    return np.array([*origin, *forward, np.clip(np.ceil(fan), LEAST_FAN, 170), 0])


def _sheet(plane: FloatArray, fan: FloatArray) -> dict[str, Any]:
    normal = plane[:3]
    origin = fan[:3] + (plane[3] - fan[:3] @ normal) * normal
    return {"origin": origin, "normal": normal, "forward": fan[3:6], "fan": fan[6], "cone": fan[7]}
