"""From a frame's points to numbered stripes."""

import numpy as np

from ....core.arrays import FloatArray, IntArray
from ....core.stripes import STEPS_PER_PIXEL, Crosswise
from .ridges import Ridge

COMPANY, SURE = 0.4, 1.0  # a share of the lit columns, and a run's mean logit
APART = 1.5  # pixels, within which a crosswise centre repeats a trace's


def lay_out(
    points: Ridge, heights: FloatArray, columns: int, stripes: int | None
) -> tuple[FloatArray, FloatArray]:
    """Centres and heights (stripes, columns): each column's likeliest, in order from the top."""
    if not len(points.column):
        nothing = np.zeros((stripes or 1, columns), np.float32)
        return nothing + np.nan, nothing
    merit = 2 * points.logit + np.log(heights)
    keep = _distinct(points, merit)
    # A count that hardly any column reaches is a stray's.
    counts = np.unique_counts(points.column[keep]).counts
    most = stripes or np.quantile(counts, 0.98, method="lower")
    keep = keep[np.lexsort([-merit[keep], points.column[keep]])]
    rank = _ranks(points.column[keep])
    # A reflection doubles part of a stripe; a second stripe keeps it company for longer.
    doubted = not stripes and np.mean(counts > 1) < COMPANY
    keep = keep[(rank < most) & ~(doubted & (rank > 0) & (points.logit[keep] < SURE))]
    keep = keep[np.lexsort([points.centre[keep], points.column[keep]])]
    points = points.where(keep)
    trace = _ranks(points.column) if stripes else _followed(points, columns)
    centres = np.full((stripes or trace.max() + 1, columns), np.nan, np.float32)
    table = np.zeros_like(centres)
    centres[trace, points.column], table[trace, points.column] = _rounded(points), heights[keep]
    return centres, table


def crosswise(
    points: Ridge, heights: FloatArray, centres: FloatArray, vertical: bool
) -> Crosswise | None:
    """Points that were sampled across the traces `centres`, each with the nearest trace."""
    if not len(points.column):
        return None
    from scipy.spatial import KDTree  # slow to import, and most stripes run one way

    keep = _distinct(points, points.logit)
    places = np.column_stack([_rounded(points), points.column])[keep]
    trace, column = np.nonzero(~np.isnan(centres))
    apart, nearest = KDTree(np.column_stack([column, centres[trace, column]])).query(places)
    new = np.asarray(apart) > APART
    owner = np.append(trace, 0)[nearest][new]
    pixels = places[new, ::-1] if vertical else places[new]
    return Crosswise(owner, pixels.astype(float), heights[keep][new]) if new.any() else None


def _rounded(points: Ridge) -> FloatArray:
    return np.rint(points.centre.clip(0) * STEPS_PER_PIXEL) / STEPS_PER_PIXEL


def _distinct(points: Ridge, merit: FloatArray) -> IntArray:
    """The points' indices, without the weaker of any two that overlap in a column."""
    order = np.lexsort([points.centre, points.column])
    points, merit = points.where(order), merit[order]
    reach = (points.width[:-1] + points.width[1:]) / 2
    pairs = np.flatnonzero((np.diff(points.column) == 0) & (np.diff(points.centre) < reach))
    return np.delete(order, pairs + (merit[pairs + 1] < merit[pairs]))


def _ranks(column: IntArray) -> IntArray:
    return np.arange(len(column)) - np.searchsorted(column, column)


def _followed(points: Ridge, columns: int) -> IntArray:
    """Stripe numbers that hold across a gap in a neighbour, where every stripe is mostly seen."""
    rank, count = _ranks(points.column), np.bincount(points.column, minlength=columns)
    full = count[points.column] == count.max()
    if count.max() < 2 or full.mean() < 0.25:
        return rank
    paths = (points.where(full & (rank == k)) for k in range(count.max()))
    rows = np.array([np.interp(points.column, path.column, path.centre) for path in paths])
    nearest = np.abs(rows - points.centre).argmin(axis=0)
    clash = points.column[1:][(np.diff(points.column) == 0) & (np.diff(nearest) <= 0)]
    return np.where(np.isin(points.column, clash), rank, nearest)
