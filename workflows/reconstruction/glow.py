"""False points: where the stripe is hidden, its glow on nearby surfaces is taken for it."""

import numpy as np
from scipy import ndimage
from scipy.spatial import KDTree

from ...core.arrays import BoolArray, FloatArray
from .profiles import Profiles

_NEARBY = 0.03  # of the image's side, along the stripe
_SHORT, _SPECK = 0.02, 0.003  # likewise
_WIDE = 2.2  # times the usual width
# Shares of the brightest stripe nearby, under which a centre is doubted if it is also:
_IF_WIDE, _IF_SHORT, _ANYWAY = 0.75, 0.4, 0.1
_REACH, _TOLERANCE = 1.5, 0.25  # spacings along a surface, and off it


def doubtful(profiles: Profiles, side: int) -> BoolArray:
    """Which centres look like glow: much dimmer than the stripe nearby, and wide or short."""
    order = np.lexsort([profiles.along, profiles.line, profiles.frame])
    brightest = np.empty_like(profiles.intensity)
    window = 2 * round(_NEARBY * side) + 1
    brightest[order] = ndimage.maximum_filter1d(profiles.intensity[order], window)
    share, runs = profiles.intensity / brightest, profiles.runs()
    length, is_wide = np.bincount(runs)[runs], profiles.width > _WIDE * np.median(profiles.width)
    least = np.select([is_wide, length < _SHORT * side], [_IF_WIDE, _IF_SHORT], _ANYWAY)
    return (share < least) | (length < _SPECK * side)


def on_surface(
    points: FloatArray, surface: FloatArray, normals: FloatArray, spacing: float
) -> BoolArray:
    """Which `points` the trusted points of a `surface` bear out."""
    tree = KDTree(surface, balanced_tree=False, compact_nodes=False)
    gaps, nearest = tree.query(points, distance_upper_bound=_REACH * spacing)
    nearest = nearest.clip(max=len(surface) - 1)
    off = np.abs(np.vecdot(points - surface[nearest], normals[nearest]))
    return np.isfinite(gaps) & (off < _TOLERANCE * spacing)
