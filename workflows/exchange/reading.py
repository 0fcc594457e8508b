"""Another program's calibration file as a rig."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.errors import InputError, blaming
from ...core.rig import Camera, Rig
from .cameras import read_camera
from .documents import read_document
from .foreign import ForeignCalibration, unit_plane
from .turntables import is_fabscan, is_horus, read_fabscan, read_horus


class ImportedRig(NamedTuple):
    """A rig, the program that calibrated it, and what the user should know."""

    rig: Rig
    program: str
    remarks: list[str]


def read_calibration(path: Path, rectified: bool = False) -> ForeignCalibration:
    """What a file of OpenCV, ROS, Horus or FabScanPi says. Its content tells which it is."""
    if path.suffix.lower() == ".toml":
        raise InputError(f"{path}: a TOML file, such as a rig, needs no importing")
    entries = read_document(path)
    with blaming(path):
        if not (is_fabscan(entries) or is_horus(entries)):
            return read_camera(entries, rectified)
        if rectified:
            raise InputError("--rectified is for ROS's files")
        return read_fabscan(entries) if is_fabscan(entries) else read_horus(entries)


def read_lens(path: Path, size: tuple[int, int]) -> Camera:
    """The camera of a rig file or of another program's, in its own frame, for frames of `size`."""
    if path.suffix.lower() == ".toml":
        camera = Rig.load(path).camera
    else:
        found = read_calibration(path)
        with blaming(path):
            camera = replace(found, size=found.size or size).delivered()
    if camera.size != size:
        raise InputError("{}: its frames are {}×{}, not {}×{}".format(path, *camera.size, *size))
    if camera.mirrored:
        raise InputError(f"{path}: its camera's frames are mirrored; calibrate without --lens")
    return Camera.model_validate(
        dict(camera) | {"position": (0, 0, 0), "rotation": np.eye(3).tolist()}
    )


def import_rig(
    path: str | Path,
    planes: Sequence[Sequence[float]] = (),
    size: tuple[int, int] | None = None,
    upright: bool = False,
    rectified: bool = False,
    distortion: bool = True,
) -> ImportedRig:
    """Read a calibration of OpenCV, ROS, Horus or FabScanPi. A turntable's axis becomes Z.

    `planes` replace the file's: each is [nx, ny, nz, d], with n · X = d in the camera's frame, in
    metres. `size` replaces the frames' size. The rig is for frames as the camera delivers them,
    unless they are `upright`, as Horus and FabScanPi turn them, or `rectified` by ROS.
    """
    found = read_calibration(Path(path), rectified)
    with blaming(path):
        if planes:
            given = [unit_plane(np.array(each[:3]), each[3], "--plane") for each in planes]
            found = replace(found, planes=given, fans=[], remarks=[])
        if not distortion:
            found.coefficients = np.zeros(5)
        found.size = size or found.size
        rig = found.rig(upright)
    if rig.camera.mirrored:
        found.remarks.append(
            f"{found.program} mirrors this camera's frames, so import and capture will do so too."
        )
    return ImportedRig(rig, found.program, found.remarks)
