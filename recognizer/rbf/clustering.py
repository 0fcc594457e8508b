"""Fuzzy c-means on plain arrays. Memberships are (clusters, N), which NumPy reduces fastest."""

import numpy as np

from ...core.arrays import FloatArray

_TINY = 1e-290  # the squared distance of a sample that lies on a centre


def memberships(points: FloatArray, centres: FloatArray, fuzzifier: float) -> FloatArray:
    """How far each of `points` (N, D) belongs to each of `centres` (C, D), as (C, N).

    Each column sums to 1. A point on a centre belongs to it alone, or equally to all that lie
    there.
    """
    origin = centres[0]  # near the data, or the distances would be lost in rounding
    points = points - origin
    nearness = _nearness(points, np.vecdot(points, points), centres - origin)
    shares = nearness ** (1 / (fuzzifier - 1))
    return shares / shares.sum(axis=0)


def first_centres(points: FloatArray, count: int, rng: np.random.RandomState) -> FloatArray:
    """Random samples, moved slightly, since centres that start together never part."""
    chosen = points[rng.choice(len(points), count, replace=False)]
    return chosen + 0.01 * rng.random((count, 1)) * (points.mean(axis=0) - chosen)


def cluster(
    points: FloatArray, centres: FloatArray, fuzzifier: float, tolerance: float, most: int
) -> tuple[FloatArray, FloatArray, int]:
    """Centres (C, D), memberships (C, N) and the passes made, starting from `centres`.

    It stops when no membership changes by `tolerance`, or after `most` passes.
    """
    origin = points.mean(axis=0)
    points, centres = points - origin, centres - origin
    squares, before, passes = np.vecdot(points, points), 2.0, 0
    while True:
        nearness = _nearness(points, squares, centres)
        shares = nearness ** (1 / (fuzzifier - 1))
        totals = shares.sum(axis=0)
        shares /= totals
        if passes == most or abs(shares - before).max() < tolerance:
            return centres + origin, shares, passes
        # This is shares ** fuzzifier, at one power a sample rather than one a membership.
        weights = shares * nearness * totals ** (1 - fuzzifier)
        masses = weights.sum(axis=1, keepdims=True)
        np.divide(weights @ points, masses, out=centres, where=masses > _TINY)
        before, passes = shares, passes + 1


def _nearness(points: FloatArray, squares: FloatArray, centres: FloatArray) -> FloatArray:
    """The squared distance to the nearest centre over that to each, so no power overflows."""
    distances = (-2 * centres) @ points.T
    distances += squares
    distances += np.vecdot(centres, centres)[:, None]
    np.maximum(distances, _TINY, out=distances)
    return np.divide(distances.min(axis=0), distances, out=distances)
