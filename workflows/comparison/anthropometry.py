"""Stature and girths, from the points of a person who stands with the arms clear of the trunk.

A girth is what a level tape gives: the perimeter of the convex hull of the trunk's section.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ..reconstruction.subject import clusters

# Where each is sought, as shares of the stature, and whether it is the greatest there or the least.
LEVELS = {"chest": (0.70, 0.73, 1), "waist": (0.58, 0.68, -1), "hip": (0.47, 0.55, 1)}
_STATURES = 0.8, 2.5
_SLAB = 0.005  # metres
_SMOOTHING = 0.008
_STRIP = 0.008
_WIDEST_GAP = 60  # degrees of a section that may be unseen


class BodyMeasurements(NamedTuple):
    """In metres."""

    stature: float
    chest: float
    waist: float
    hip: float
    heights: dict[str, float]
    """Where each girth was taken."""


def measure_body(points: FloatArray) -> BodyMeasurements:
    """Measure points (N, 3) whose floor is z = 0. The person may face any way."""
    group = clusters(points, 0.06)
    points = points[np.bincount(group)[group] > 0.02 * len(points)]
    stature = _stature(points) if len(points) else 0
    if not _STATURES[0] < stature < _STATURES[1]:
        raise InputError(f"what it shows is {stature:.2f} m tall, so not a standing person")
    points = _squared_up(points[np.argsort(points[:, 2])], stature)
    girths, heights = {}, {}
    for name, (low, high, way) in LEVELS.items():
        levels = np.arange(low * stature, high * stature + _SLAB / 2, _SLAB)
        found = np.array([_girth(_slab(points, level), stature) for level in levels])
        if np.isnan(found).mean() > 0.5:
            raise InputError(
                f"the {name} is not seen from all round; stand upright, with the arms clear of "
                "the trunk"
            )
        best = np.nanargmax(way * found)
        girths[name], heights[name] = float(found[best]), float(levels[best])
    return BodyMeasurements(stature, **girths, heights=heights)


def _stature(points: FloatArray) -> float:
    """The top of a paraboloid through the crown, whose summit may lie between two profiles."""
    top = np.sort(points[:, 2])[-min(5, len(points))]
    crown = points[points[:, 2] > top - 0.02]
    x, y = (crown[:, :2] - crown[:, :2].mean(axis=0)).T
    terms = np.column_stack([np.ones(len(x)), x, y, x * x, x * y, y * y])
    fitted = np.linalg.lstsq(terms, crown[:, 2])[0]
    curvature = np.array([[2 * fitted[3], fitted[4]], [fitted[4], 2 * fitted[5]]])
    if np.linalg.eigvalsh(curvature).max() > -1:
        return float(top)
    summit = fitted[0] - fitted[1:3] @ np.linalg.solve(curvature, fitted[1:3]) / 2
    return float(np.clip(summit, top, top + 0.02))


def _squared_up(points: FloatArray, stature: float) -> FloatArray:
    """The points with x across the shoulders, from the body's middle."""
    upper = points[np.abs(points[:, 2] / stature - 0.76) < 0.06, :2]
    if len(upper) < 50:
        raise InputError("the shoulders are not seen")
    axes = np.linalg.eigh(np.cov(upper.T))[1][:, ::-1]
    middle = np.quantile(upper @ axes, [0.02, 0.98], axis=0).mean(axis=0)
    return np.column_stack([points[:, :2] @ axes - middle, points[:, 2]])


def _slab(points: FloatArray, level: float) -> FloatArray:
    """The section at a level: the thinnest slab there that holds a profile."""
    for thickness in _SLAB, 2 * _SLAB, 4 * _SLAB, 8 * _SLAB:
        first, end = points[:, 2].searchsorted([level - thickness / 2, level + thickness / 2])
        if end - first > 60:
            return points[first:end, :2]
    return points[:0, :2]


def _girth(section: FloatArray, stature: float) -> float:
    """The trunk's, or NaN if too much of it is unseen."""
    if not len(section):
        return np.nan
    left, right = (_side(section * [way, 1], stature) for way in (-1, 1))
    trunk = section[(-left < section[:, 0]) & (section[:, 0] < right)]
    if len(trunk) < 30:
        return np.nan
    x, y = (trunk - (trunk.min(axis=0) + trunk.max(axis=0)) / 2).T
    angles = np.sort(np.degrees(np.arctan2(y, x)))
    if np.diff(angles, append=angles[0] + 360).max() > _WIDEST_GAP:
        return np.nan
    # A hull would rest on the noise's peaks.
    tree = KDTree(trunk)
    near = tree.sparse_distance_matrix(tree, _SMOOTHING, output_type="ndarray")
    counts = np.bincount(near["i"])
    smooth = np.column_stack([np.bincount(near["i"], each[near["j"]]) / counts for each in trunk.T])
    return float(ConvexHull(smooth[counts >= min(3, np.median(counts))], qhull_options="QJ").area)


def _side(section: FloatArray, stature: float) -> float:
    """How far along +x the trunk reaches: to a gap, or to the crease where an arm touches it."""
    x, y = section[section[:, 0] > 0].T
    strip = (x / _STRIP).astype(int)
    front, back = np.full((2, strip.max(initial=0) + 3), np.nan)
    np.fmax.at(front, strip, y)
    np.fmin.at(back, strip, y)
    depths, first = front - back, int(0.05 * stature / _STRIP)
    end = first + int(np.isnan(np.r_[depths[first:], np.nan]).argmax())
    for k in range(first, end - 2):
        if depths[k] < depths[k + 1] and depths[k] < depths[k + 1 : end].max() - 0.012:
            return (k + 0.5) * _STRIP
    return end * _STRIP
