"""OpenCV's calibration files and ROS's `camera_info`, with the keys that `export-rig` adds."""

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ...core.stage import MotionStage
from ...core.validation import validate
from .documents import Entries
from .foreign import (
    LENS_SIZES,
    Flips,
    ForeignCalibration,
    camera_matrix,
    frame_size,
    rigid_pose,
    unit_plane,
)

# OpenCV fixes no names. These are its samples', its tutorials' and ROS's.
MATRIX_KEYS = ("camera_matrix", "intrinsic_matrix", "intrinsics", "mtx", "K")
LENS_KEYS = (
    *("distortion_coefficients", "distortion_coeffs", "distortion_vector", "distortion"),
    *("dist_coeffs", "dist_coeff", "dist_coefs", "dist", "D"),
)
SIZE_KEYS = ("image_size", "camera_resolution", "resolution")
ROS_MODELS = {"plumb_bob": 5, "rational_polynomial": 8}
UNITS = {"m": 1.0, "cm": 0.01, "mm": 0.001}


def read_camera(entries: Entries, rectified: bool = False) -> ForeignCalibration:
    """With `rectified`, the camera is the ideal one of ROS's `image_rect`."""
    key, lens = entries.first(*MATRIX_KEYS), entries.first(*LENS_KEYS)
    projection = entries.first("projection_matrix", "projection", "P")
    model = entries.text("distortion_model", "plumb_bob")
    if not key:
        raise InputError(
            "not a calibration of OpenCV, ROS, Horus or FabScanPi: it has no camera_matrix"
        )
    if not entries.numbers(key).any():
        raise InputError(f"{entries.name(key)} is all zeros: the camera has not been calibrated")
    if rectified:
        if not projection:
            raise InputError("--rectified needs ROS's projection_matrix, which the file lacks")
        ideal = entries.numbers(projection, 12).reshape(3, 4)[:, :3]
        matrix = camera_matrix(Entries({projection: ideal.tolist()}), projection)
        coefficients = np.zeros(5)
    else:
        if entries.flag("fisheye_model", False) or model not in (*ROS_MODELS, ""):
            what = "fisheye" if model in ROS_MODELS else f"{model:.30}"
            raise InputError(
                f"its lens model is {what}, and only OpenCV's standard one can be read; "
                "calibrate again with that, or use rectified frames and --rectified"
            )
        if not lens:
            raise InputError("distortion_coefficients is missing; for an ideal lens, give zeros")
        matrix, coefficients = camera_matrix(entries, key), entries.numbers(lens, 0, *LENS_SIZES)
    program = "ROS" if projection or "distortion_model" in entries else "OpenCV"
    found = ForeignCalibration(program, matrix, coefficients, _size(entries))
    found.flips = Flips(across=entries.flag("mirrored", False))
    _crop_and_bin(found, entries)
    if "length_unit" in entries:
        _add_scanner(found, entries)
    return found


def _size(entries: Entries) -> tuple[int, int] | None:
    for width, height in ("image_width", "image_height"), ("width", "height"):
        if width in entries:
            return frame_size(entries, width, height)
    if not (key := entries.first(*SIZE_KEYS)):
        return None
    width, height = entries.numbers(key, 2).tolist()
    return round(width), round(height)


def _crop_and_bin(found: ForeignCalibration, entries: Entries) -> None:
    """A `CameraInfo` message describes the whole sensor, whatever part of it is read out."""
    if not found.size or not entries.first("binning_x", "binning_y"):
        return
    region = entries.table("roi")
    bins = np.maximum([entries.number(f"binning_{axis}", 1) for axis in "xy"], 1)
    start = np.array([region.number(f"{axis}_offset", 0) for axis in "xy"])
    size = np.array([region.number(side, 0) for side in ("width", "height")])
    width, height = (size if size.all() else found.size) // bins
    found.size = int(width), int(height)
    found.matrix[:2, 2] -= start + (bins - 1) / 2  # a bin's centre is amid its pixels
    found.matrix[:2] /= bins[:, None]


def _add_scanner(found: ForeignCalibration, entries: Entries) -> None:
    """Lengths count only beside `length_unit`, as others' planes differ in unit and in sign."""
    if not (unit := UNITS.get(entries.text("length_unit"))):
        raise InputError(f"length_unit must be one of {', '.join(UNITS)}")
    if key := entries.first("laser_planes", "laser_plane", "laser_cone_bases"):
        planes = enumerate(_rows(entries, key, 4))
        found.planes = [unit_plane(row[:3], unit * row[3], f"{key}[{n}]") for n, row in planes]
    if "laser_fans" in entries:
        found.fans = list(_rows(entries, "laser_fans", 8) * ([unit] * 3 + [1] * 5))
        if len(found.fans) != len(found.planes):
            raise InputError("laser_fans must have a row for each of laser_planes")
    if "rotation_matrix" not in entries:
        return
    found.pose = rigid_pose(entries, "rotation_matrix", "translation_vector", unit)
    found.floor = entries.flag("floor", True)
    if "stage_kind" in entries:
        stage = {
            "kind": entries.text("stage_kind"),
            "carries": entries.text("stage_carries", "subject"),
            "origin": unit * entries.numbers("stage_origin", 3),
            "axis": entries.numbers("stage_axis", 3),
            "radius": unit * entries.number("stage_radius", 0) or None,
        }
        found.stage = validate(MotionStage, stage, "the stage")


def _rows(entries: Entries, key: str, columns: int) -> FloatArray:
    numbers = entries.numbers(key)
    if len(numbers) % columns:
        raise InputError(f"{entries.name(key)} must have {columns} numbers in each row")
    return numbers.reshape(-1, columns)
