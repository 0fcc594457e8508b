"""The spacing and the normals of points that lie close along a profile, and far between two."""

from itertools import pairwise
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from ...core.arrays import FloatArray, IntArray
from ..captures.point_clouds import PointCloud
from .profiles import Profiles, means

_NEIGHBOURS = 14, 48
_PAIRS = 24  # of profiles, on which the spacing is measured
_BLOCK = 20_000


def spacing_of(cloud: PointCloud) -> float:
    """The usual distance from one profile to the next, or along one if that is more."""
    profile = (cloud.camera.astype(np.int64) << 32) + (cloud.line.astype(np.int64) << 16)
    order = np.argsort(profile := profile + cloud.frame, kind="stable")
    ends = np.r_[0, np.flatnonzero(np.diff(profile[order])) + 1, len(order)]
    profiles = [order[first:end] for first, end in pairwise(ends)]
    along, between = [np.zeros(1)], [np.zeros(1)]
    for k in np.unique(np.linspace(0, len(profiles) - 1, _PAIRS).astype(int)):
        own = cloud.points[profiles[k]]
        along.append(np.linalg.norm(np.diff(own, axis=0), axis=1))
        if k:
            between.append(KDTree(cloud.points[profiles[k - 1]]).query(own[::4])[0])
    usual = np.median(np.concatenate(along)), np.quantile(np.concatenate(between), 0.6)
    return max(*map(float, usual), 1e-7)


def voxels_of(points: FloatArray, side: float) -> IntArray:
    """A number, from 0 on, that the points of one cube share."""
    x, y, z = ((points - points.min(axis=0)) / side).clip(max=2**21 - 1).astype(np.int64).T
    return np.unique(x << 42 | y << 21 | z, return_inverse=True)[1]


def normals_of(
    points: FloatArray, eyes: FloatArray, profiles: Profiles, spacing: float
) -> FloatArray:
    """Unit normals that face the `eyes`.

    Planes are fitted to the centroids of voxels, as a point's nearest neighbours all lie on its own
    profile. That profile's tangent then restores the detail along it.
    """
    towards = unit(eyes - points)
    voxel = voxels_of(points, spacing)
    normals = fitted_normals(means(voxel, points), means(voxel, towards))[voxel]
    behind, ahead = profiles.neighbours()
    chords = points[ahead] - points[behind]
    # At a corner the chord cuts through the plane, and says little.
    tangents = unit(chords) * (np.abs(np.vecdot(unit(chords), normals)) < 0.8)[:, None]
    normals = unit(normals - np.vecdot(normals, tangents)[:, None] * tangents)
    normals[~normals.any(axis=1)] = towards[~normals.any(axis=1)]
    return normals * np.where(np.vecdot(normals, towards) < 0, -1, 1)[:, None]


def unit(vectors: FloatArray) -> FloatArray:
    """Vectors (N, 3) of length 1. Zero stays zero."""
    return vectors / np.sqrt(np.vecdot(vectors, vectors)).clip(1e-30)[:, None]


def fitted_normals(centroids: FloatArray, towards: FloatArray) -> FloatArray:
    """The normal at each centroid, in either sign.

    Where its neighbours lie in a line, more are taken; and if those do too, it faces `towards`.
    """
    tree, normals = KDTree(centroids), np.empty_like(centroids)
    for first in range(0, len(centroids), _BLOCK):
        own = np.arange(first, min(first + _BLOCK, len(centroids)))
        for count in _NEIGHBOURS:
            ranks: Any = np.arange(min(count, len(centroids))) + 1
            gaps, near = tree.query(centroids[own], ranks)
            weights = np.exp(-1.5 * (gaps / gaps[:, -1:].clip(1e-12)) ** 2)[..., None]
            around = centroids[near]
            around -= (weights * around).sum(axis=1, keepdims=True) / weights.sum(1, keepdims=True)
            spreads, axes = np.linalg.eigh((weights * around).mT @ around)
            normals[own], is_line = axes[..., 0], spreads[:, 1] <= 0.08 * spreads[:, 2]
            own, along = own[is_line], axes[is_line, :, 2]
            normals[own] = unit(towards[own] - np.vecdot(towards[own], along)[:, None] * along)
    return normals
