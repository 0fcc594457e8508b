"""Several cameras, each with its lasers, as one rig."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.rig import MAX_CAMERAS, Rig, Sheet
from ...core.validation import validate
from ...hardware.calibration.lens import Pose
from ...hardware.calibration.world import transformed


def camera_folders(folder: Path) -> list[Path]:
    """`camera0`, `camera1` and so on, if the folder has them in place of `laser/`."""
    named = {path.name: path for path in folder.glob("*/") if re.fullmatch(r"camera\d+", path.name)}
    if (folder / "laser").exists() or not named:
        return []
    if len(named) > MAX_CAMERAS:
        raise InputError(f"{folder}: {len(named)} cameras; the limit is {MAX_CAMERAS}")
    for number in range(max(len(named), 2)):
        if f"camera{number}" not in named:
            raise InputError(f"{folder}: no camera{number}/; number two cameras or more from 0")
    return [named[f"camera{number}"] for number in range(len(named))]


def joined(heads: Sequence[Rig], poses: Sequence[Pose], anchor: int, world: Rig) -> Rig:
    """Heads in their cameras' frames, at their `poses`, in the `world` of the `anchor` head."""
    placed = Pose(np.array(world.camera.rotation), np.array(world.camera.position))
    cameras, sheets = [], []
    for number, (head, pose) in enumerate(zip(heads, poses, strict=True)):
        axes, origin = pose.then(poses[anchor].inverse).then(placed)
        moved = transformed(head, axes.T, origin)
        cameras.append(moved.camera)
        own = {"laser": number, "cameras": (number,)}
        sheets += [Sheet.model_validate(dict(sheet) | own) for sheet in moved.sheets]
    keys = {"camera": cameras[0], "other_cameras": cameras[1:], "sheets": sheets}
    return validate(Rig, dict(world) | keys, "the heads together")
