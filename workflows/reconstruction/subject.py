"""Telling the subject from what it stands on, and from the room."""

import numpy as np
from scipy.spatial import KDTree

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.rig import MAX_SIDE, Rig
from ...core.stage import MotionStage
from .normals import unit, voxels_of
from .profiles import Profiles, linked, means

# As shares of the camera's distance:
_MISPLACED = 0.02  # how far a calibration may leave the support from where the rig has it
_FLAT = 0.003  # how far the support may be from flat
_THINNEST = 0.0005  # the least that counts as standing on it

_STILL = 0.005  # of the image: how far a stripe may wander, and count as still
_SPECK = 40  # points


def up_of(rig: Rig) -> FloatArray | None:
    """The normal of the table, the belt or the floor, if the rig tells it."""
    stage = rig.stage
    if stage and stage.kind == "turntable":
        height = np.subtract(rig.camera.position, stage.origin) @ stage.direction
        is_up = stage.direction[2] >= 0 if rig.floor else height >= 0
        return stage.direction if is_up else -stage.direction
    return np.array([0.0, 0, 1]) if stage and rig.floor else None


def base_of(rig: Rig, points: FloatArray) -> float:
    """The z of a subject's underside: its lowest point's, or the support's if that is lower."""
    lowest, up = float(points[:, 2].min()), up_of(rig)
    if not rig.stage or up is None or up[2] < 0.999:
        return lowest
    slack = _MISPLACED * np.linalg.norm(np.subtract(rig.camera.position, rig.stage.origin))
    return lowest if lowest < rig.stage.origin[2] + slack else rig.stage.origin[2]


def in_reach(rig: Rig, points: FloatArray, eyes: FloatArray) -> BoolArray:
    """Which points are within the stage's radius, and not clearly beneath the support."""
    within, stage, up = np.isfinite(points[:, 0]), rig.stage, up_of(rig)
    if stage and stage.radius:
        within &= np.linalg.norm(_spokes(stage, points), axis=1) <= stage.radius
    if stage and up is not None:
        ranges = np.linalg.norm(points - eyes, axis=1)
        within &= (points - stage.origin) @ up >= -_MISPLACED * ranges
    return within


def on_support(rig: Rig, points: FloatArray, normals: FloatArray, distance: float) -> BoolArray:
    """Which points are of the table, the belt or the floor, or beneath it.

    Its surface is fitted to the lowest level points near where the rig has it.
    """
    stage, up = rig.stage, up_of(rig)
    if not stage or up is None:
        return np.zeros(len(points), bool)
    arms = (points - stage.origin) / distance
    heights, is_level = arms @ up, normals @ up > 0.9
    near = is_level & (np.abs(heights) < _MISPLACED)
    if near.sum() < 0.01 * len(points) + 10:  # it is too dark to show, or out of view
        return heights < _THINNEST
    flat = arms - np.outer(heights, up)
    # An error in the sheet's calibration makes a turntable a shallow cone.
    cone = np.linalg.norm(flat, axis=1) * (stage.kind == "turntable")
    terms = np.column_stack([np.ones(len(points)), flat, cone])
    above, scatter = heights - np.quantile(heights[near], 0.1), _FLAT / 3
    for _ in range(4):
        own = np.flatnonzero(near & (np.abs(above) <= 3 * scatter))
        own = own[:: len(own) // 20_000 + 1]
        above = heights - terms @ np.linalg.lstsq(terms[own], heights[own], rcond=1e-3)[0]
        scatter = max(1.48 * float(np.median(np.abs(above[own]))), _THINNEST / 4)
    found = above < np.where(normals @ up > 0.6, 8, 4) * scatter
    # With nothing on it, that was the top of a thin subject on a support that does not show.
    is_raised = np.median(heights[found]) > 8 * scatter if found.any() else False
    return heights < _THINNEST if is_raised and found.mean() > 0.9 else found


def in_room(
    rig: Rig, profiles: Profiles, world: FloatArray, points: FloatArray, spacing: float
) -> BoolArray:
    """Which points are of an enclosure that stands within a turntable's radius.

    Its stripes keep still, and lie behind the axis. So do those inside a centred bowl, but they
    join stripes on the near side.
    """
    stage, found = rig.stage, np.zeros(len(points), bool)
    if not stage or stage.kind != "turntable" or not len(points):
        return found
    runs = profiles.runs()
    still = np.flatnonzero(means(runs, is_still(rig, profiles))[runs] > 0.5)
    if len(still):
        fronts = unit(_spokes(stage, rig.origins))[profiles.line[still]]
        is_near = np.vecdot(_spokes(stage, world[still]), fronts) > 0
        cluster = clusters(points[still], 2 * spacing)
        found[still] = means(cluster, is_near)[cluster] < 0.2
    # The subject's shadow leaves the edges of the room lit too seldom to count as still.
    cluster = clusters(points, 2 * spacing)
    return found | (means(cluster, found)[cluster] > 0.9)


def in_specks(points: FloatArray, frame: IntArray, spacing: float) -> BoolArray:
    """Which points are in tiny groups, apart from all else: dust, glints and reflections."""
    cluster = clusters(points, 3 * spacing)
    sizes, frames = np.bincount(cluster), np.bincount(np.unique(cluster << 16 | frame) >> 16)
    is_glimpse = (frames <= 2) & (sizes < len(points) / 20) & (frames.max() > 10)
    return (is_glimpse | (sizes < min(_SPECK, len(points) / 1000)))[cluster]


def is_still(rig: Rig, profiles: Profiles) -> BoolArray:
    """Which centres lie where their line lies in that row in a quarter of the frames, or more."""
    head = profiles.camera.astype(np.int64) * rig.lines + profiles.line
    frames = np.bincount(np.unique(head << 16 | profiles.frame) >> 16)[head]
    keys = (head * MAX_SIDE + profiles.along) * 2.0 * MAX_SIDE + profiles.across
    ordered, slack = np.sort(keys), _STILL * max(rig.camera.size)
    alike = ordered.searchsorted(keys + slack) - ordered.searchsorted(keys - slack)
    return alike >= np.maximum(frames / 4, 3)


def clusters(points: FloatArray, gap: float) -> IntArray:
    """A number for each group of points that about this `gap` parts from the others."""
    voxel = voxels_of(points, gap / 2)
    pairs = KDTree(means(voxel, points)).query_pairs(gap, output_type="ndarray")
    return linked(voxel.max() + 1, *pairs.T)[voxel].astype(np.int64)


def _spokes(stage: MotionStage, points: FloatArray) -> FloatArray:
    """From the axis straight out to each point."""
    arms = points - stage.origin
    return arms - np.outer(arms @ stage.direction, stage.direction)
