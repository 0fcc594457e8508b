"""A calibration's page."""

import os
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ..reports.overlays import overlay
from ..reports.pages import image_uri, write_report
from .photographs import THUMBNAIL, Photograph
from .run import Calibration

MOST_PICTURES = 120
_MARK = (255, 200, 0)
_NAMES = ("fx", "fy", "cx", "cy", "k1", "k2", "p1", "p2", "k3")


def write_calibration_report(found: Calibration, path: Path, force: bool = False) -> None:
    """Every figure with its standard error, and what was made of each photograph."""
    heads, camera = found.heads or (found,), found.rig.camera
    paths = [each.path for head in heads for each in head.photographs.all]
    write_report(
        "calibration.html",
        path,
        force,
        found=found,
        photographs=len(paths),
        folder=os.path.commonpath(paths),
        heads=[_evidence(head, MOST_PICTURES // len(heads)) for head in heads],
        pitch=np.degrees(np.arcsin(np.clip(camera.rotation[2][2], -1, 1))) + 0.0,
    )


def _evidence(head: Calibration, pictures: int) -> dict[str, Any]:
    camera, laser = head.rig.camera, head.laser
    values = (*camera.focal, *camera.centre, *camera.distortion)
    errors = head.lens.errors | (head.stage.errors if head.stage else {})
    errors |= dict(zip((trace.name for trace in laser.traces), laser.errors, strict=True))
    shown = sorted(head.photographs.all, key=lambda each: not each.fault)[:pictures]
    steps = np.degrees(np.diff(laser.sweep.angles)) if laser.sweep else []
    sheets = head.planes, head.rig.sheets, laser.tilt_doubt, laser.offset_doubt
    return {
        "lens": head.lens,
        "laser": laser,
        "intrinsics": zip(_NAMES, values, head.lens.doubt, strict=True),
        "sheets": zip(*sheets, strict=True),
        "step": abs(np.mean(steps)) if len(steps) else None,
        "pictures": [(each, _picture(each, head), errors.get(each.name)) for each in shown],
    }


def _picture(photograph: Photograph, found: Calibration) -> str | None:
    if photograph.thumbnail is None:
        return None
    shrink = THUMBNAIL / max(photograph.size)
    used = [t.pixels for t in found.laser.traces if f"{t.name}/".startswith(f"{photograph.name}/")]
    centres = np.concatenate(used or [photograph.centres])
    picture = overlay(photograph.thumbnail, (centres + 0.5) * shrink - 0.5)
    for u, v in (photograph.marks.pixels + 0.5) * shrink if photograph.marks else ():
        cv2.circle(picture, (int(u), int(v)), 2, _MARK)
    return image_uri(picture, photograph=True)
