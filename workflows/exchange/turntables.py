"""FabScanPi's and Horus's settings.

Both transpose and flip each frame, then measure in millimetres. A pixel's ray meets the plane
n · X = d, and that point is at Rᵀ (X − t) on the table, with Z up.
"""

import re
from typing import Any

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

MILLIMETRE = 0.001
_HORUS_GROUPS = ("machine_settings", "profile_settings", "calibration_settings")
_HORUS_SIDES = ("left", "right")


def is_fabscan(entries: Entries) -> bool:
    return "turntable" in entries and "laser" in entries


def read_fabscan(entries: Entries) -> ForeignCalibration:
    """A `config.json`. Only its first `laser.numbers` lasers are used, as FabScanPi does."""
    calibration, camera = entries.table("calibration"), entries.table("camera")
    listed = calibration.get("laser_planes", [])
    if not isinstance(listed, list):
        raise InputError("calibration.laser_planes must be a list")
    used = round(entries.table("laser").number("numbers", len(listed)))
    planes = {}
    for number in range(min(used, 8)):
        place = f"calibration.laser_planes[{number}]."
        laser = Entries(listed[number] if number < len(listed) else {}, place)
        planes[f"Laser {number + 1}"] = _plane(laser, "normal", "distance")
    return _scanner(
        "FabScanPi",
        calibration,
        ("platform_rotation", "platform_translation"),
        planes,
        frame_size(camera.table("resolution"), "width", "height"),
        _flips(camera, ""),
        entries.table("turntable").number("radius", 0),
    )


def is_horus(entries: Entries) -> bool:
    return bool(entries.first(*_HORUS_GROUPS, "normal_left", "normal_right"))


def read_horus(entries: Entries) -> ForeignCalibration:
    """A `settings.json` or exported calibration of release 0.2, or a profile of 0.1."""
    if entries.first(*_HORUS_GROUPS):
        if "calibration_settings" not in entries:
            raise InputError("this is Horus's profile alone; use its File > Save calibration")
        entries = Entries({k: v for group in _HORUS_GROUPS for k, v in _values(entries, group)})
    choice = entries.text("use_laser").lower()
    sides = [side for side in _HORUS_SIDES if side in choice] or _HORUS_SIDES
    planes = {
        f"The {side} laser": _plane(entries, f"normal_{side}", f"distance_{side}") for side in sides
    }
    stated = re.fullmatch(r"(\d{1,5})x(\d{1,5})", entries.text("resolution", "1280x960"))
    if not stated:
        raise InputError("resolution must be written as in 1280x960")
    width, height = map(int, stated.groups())
    size = (
        round(entries.number("camera_width", width)),
        round(entries.number("camera_height", height)),
    )
    cropped = entries.flag("use_roi", False) and "roi_diameter" in entries
    found = _scanner(
        "Horus",
        entries,
        ("rotation_matrix", "translation_vector"),
        planes,
        size,
        _flips(entries, "camera_"),
        entries.number("roi_diameter" if cropped else "machine_diameter", 200) / 2,
    )
    if len(sides) == 1:
        found.remarks.append(
            f"Horus is set to scan with the {sides[0]} laser, so the rig has no other."
        )
    return found


def _values(entries: Entries, group: str) -> list[tuple[str, Any]]:
    """Horus keeps each value in a table, with its limits."""
    entries.table(group)
    each = entries.get(group, {}).items()
    return [(key, held.get("value") if isinstance(held, dict) else held) for key, held in each]


def _flips(entries: Entries, prefix: str) -> Flips:
    """Releases without these keys turn each frame clockwise."""
    defaults = {"rotate": True, "hflip": True, "vflip": False}
    return Flips(*(entries.flag(prefix + key, default) for key, default in defaults.items()))


def _is_measured(entries: Entries, key: str) -> bool:
    """Until a calibration succeeds, both programs keep zeros or empty lists."""
    return key in entries and bool(entries.numbers(key).any())


def _plane(entries: Entries, normal: str, distance: str) -> FloatArray | None:
    if not (_is_measured(entries, normal) and _is_measured(entries, distance)):
        return None
    offset = MILLIMETRE * entries.number(distance)
    return unit_plane(entries.numbers(normal, 3), offset, entries.name(distance))


def _scanner(
    program: str,
    entries: Entries,
    pose: tuple[str, str],
    planes: dict[str, FloatArray | None],
    size: tuple[int, int],
    flips: Flips,
    radius: float,
) -> ForeignCalibration:
    lacking = [entries.name(k) for k in ("camera_matrix", *pose) if not _is_measured(entries, k)]
    measured = [plane for plane in planes.values() if plane is not None]
    if lacking or not measured:
        cause = f"{lacking[0]} is not set" if lacking else "no laser that it uses has a plane"
        raise InputError(f"{program} has not calibrated this scanner: {cause}")
    stage = {"kind": "turntable", "radius": MILLIMETRE * radius or None}
    has_lens = _is_measured(entries, "distortion_vector")
    return ForeignCalibration(
        program,
        camera_matrix(entries, "camera_matrix"),
        entries.numbers("distortion_vector", *LENS_SIZES) if has_lens else np.zeros(5),
        size,
        flips,
        measured,
        margin=0.25,
        pose=rigid_pose(entries, *pose, MILLIMETRE),
        stage=validate(MotionStage, stage, "the turntable"),
        remarks=[
            f"{name} is not calibrated, so the rig does without it."
            for name, plane in planes.items()
            if plane is None
        ],
    )
