"""What a design adds to a calibration: where its error matters, and what boards cannot show."""

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import FloatArray, IntArray
from ...core.rig import Rig, Sheet
from ...core.triangulation import triangulate
from ...hardware.calibration.laser import Laser
from ...hardware.calibration.lens import jackknife


def shape_doubt(laser: Laser, lines: IntArray, pixels: FloatArray) -> float:
    """The RMS standard error of some points, in metres, less any rigid motion of them all.

    That motion is the floor's to fix.
    """
    clouds = np.array([triangulate(rig, lines, pixels) for rig in (laser.rig, *laser.replicas)])
    is_seen = np.isfinite(clouds).all(axis=(0, 2))
    if is_seen.mean() < 0.5:
        return np.inf
    best, *others = clouds[:, is_seen]
    errors = jackknife([aligned(cloud, best) for cloud in others])
    return float(np.sqrt(np.mean(np.vecdot(errors, errors))))


def aligned(points: FloatArray, target: FloatArray) -> FloatArray:
    """Points (N, 3), moved rigidly to lie nearest to those of `target` (Kabsch)."""
    centred, middle = points - points.mean(axis=0), target.mean(axis=0)
    return Rotation.align_vectors(target - middle, centred)[0].apply(centred) + middle


def with_fans_of(design: Rig, rig: Rig) -> Rig:
    """The same sheets, with the design's fans, and its place for the laser along their hinge."""
    turn = np.transpose(design.camera.rotation) @ rig.camera.rotation
    origins = (design.origins - design.camera.position) @ turn + rig.camera.position
    hinge = np.linalg.svd(rig.axes[:, 1])[2][2]
    are_cones = any(sheet.cone for sheet in rig.sheets)  # whose apex was measured
    sheets = []
    for sheet, wished, origin in zip(rig.sheets, design.sheets, origins, strict=True):
        normal, forward = np.array(sheet.normal), wished.forward @ turn
        forward -= normal * (forward @ normal)
        slide = 0 if are_cones else (origin - sheet.origin) @ hinge
        keys = {"origin": (sheet.origin + slide * hinge).tolist(), "fan": wished.fan}
        keys["forward"] = (forward / np.linalg.norm(forward)).tolist()
        sheets.append(Sheet(**dict(sheet) | keys))
    return Rig(camera=rig.camera, sheets=tuple(sheets), floor=rig.floor)
