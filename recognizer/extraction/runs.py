"""Telling the stripe from a room's clutter, by judging whole runs of centres."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from ...core.arrays import BoolArray, FloatArray, IntArray

GAP = 3  # columns that speckle may leave dark within a run
SLENDER = 6.0  # a run this many times as long as it is wide is a line
PEER = 0.5  # another stripe is at least this bright, and this narrow, beside the first
STRIKING = 32.0  # grey levels that a short line needs, to be taken for a laser on its own
FAINTEST = 0.08  # of the best line's height


class Points(NamedTuple):
    """Possible stripe centres, in order of column and then of row."""

    column: IntArray
    centre: FloatArray
    height: FloatArray
    width: FloatArray

    def where(self, keep: BoolArray | IntArray) -> "Points":
        return Points._make(each[keep] for each in self)


class Runs(NamedTuple):
    """Points that continue one another."""

    of: IntArray  # (points,): each point's run
    length: IntArray
    height: FloatArray
    width: FloatArray
    is_line: BoolArray

    def spans(self, columns: float, widths: float) -> BoolArray:
        """Which runs are as long as both `columns` and `widths` times their own width."""
        return self.length >= np.maximum(columns, widths * self.width)

    @property
    def weight(self) -> FloatArray:
        """The light in each line; 0 for a run that is too stubby to be one."""
        return self.is_line * self.height * self.length


def link(points: Points, columns: int) -> Runs:
    """Join each point to the nearest one that it overlaps in the next few columns."""
    count, pitch = len(points.column), 2.0**15
    key = points.column * pitch + points.centre
    onward = np.arange(count)
    for step in range(GAP + 1, 0, -1):
        goal = key + step * pitch
        after = np.minimum(np.searchsorted(key, goal), count - 1)
        nearest = after - (np.abs(key[after - 1] - goal) < np.abs(key[after] - goal))
        pair = points.width, points.width[nearest]
        narrow, wide = np.minimum(*pair), np.maximum(*pair)
        touches = (np.abs(key[nearest] - goal) <= 1 + narrow / 2) & (wide < 3 * narrow)
        onward = np.where(touches, nearest % count, onward)
    graph = sparse.coo_array((np.ones(count), (np.arange(count), onward)), (count, count))
    of = connected_components(graph, directed=False)[1]
    length = np.bincount(of)
    height, width = (_medians(values, of, length) for values in points[2:])
    return Runs(of, length, height, width, length >= np.maximum(SLENDER * width, columns / 32))


def _medians(values: FloatArray, of: IntArray, length: IntArray) -> FloatArray:
    """Each run's median. Two plain sorts are far quicker than `lexsort`."""
    order, starts = np.argsort(values), np.cumsum(length) - length
    ranks = np.sort(of[order].astype(np.int64) * len(of) + np.arange(len(of))) % len(of)
    ordered = values[order[ranks]]
    return (ordered[starts + (length - 1) // 2] + ordered[starts + length // 2]) / 2


def choose(
    points: Points, runs: Runs, eligible: BoolArray, columns: int, several: bool | None
) -> BoolArray:
    """Which points are the laser's, of the `eligible` runs.

    Whether it has `several` stripes is judged here if that is None.
    """
    best = runs.height[(runs.weight * eligible).argmax()]
    visible = (runs.height >= FAINTEST * best) & (runs.length >= runs.width)
    owner = _owners(points, runs, visible & eligible, columns)[points.column]
    first = (owner == runs.of) & eligible[runs.of]
    beaten = np.bincount(runs.of, ~first) > runs.length / 2
    peer = (runs.height[runs.of] >= PEER * runs.height[owner]) & eligible[runs.of]
    if several is None:
        # A reflection doubles part of a stripe; a second stripe keeps it company for longer.
        alike = peer & (PEER * runs.width[runs.of] <= runs.width[owner])
        doubled = np.unique(points.column[alike & (beaten & runs.is_line)[runs.of]])
        several = bool(len(doubled) > np.sum(first & runs.is_line[runs.of]) / 3)
    lost = beaten
    if several:
        bright = (np.bincount(runs.of, peer) > runs.length / 2) & runs.spans(0, SLENDER / 3)
        lost = beaten & ~bright & ~(eligible & runs.spans(columns / 8, 4 * SLENDER))
    # What the stripe beats shows how bright a run must be to count where it has no rival.
    clutter = visible & (lost | (beaten & ~runs.is_line))
    level = _typical(runs.height, points, runs, clutter, columns)
    sharp = _typical(runs.height / runs.width, points, runs, clutter, columns)
    least = np.minimum(np.where(runs.is_line, level, 2 * level), PEER * best)
    kept = visible & ~lost & ((runs.height > least) | runs.spans(columns / 4, 4 * SLENDER))
    sure = (kept & _is_convincing(runs, level, sharp, columns))[runs.of]
    if not sure.any():
        return sure
    if level:  # a faint piece far from the rest is likelier to be more clutter
        beside = np.interp(points.column, points.column[sure], points.centre[sure])
        near = np.bincount(runs.of, np.abs(points.centre - beside) < columns / 8) > 0
        kept &= near | (runs.height > 0.75 * best) | (several & runs.is_line)
    return (sure | kept[runs.of]) & (first | several)


def _typical(
    values: FloatArray, points: Points, runs: Runs, some: BoolArray, columns: int
) -> float:
    """The value that one of `some` runs exceeds in a tenth of all columns."""
    most = np.zeros(columns)
    np.maximum.at(most, points.column, (values * some)[runs.of])
    return float(np.quantile(most, 0.9))


def _is_convincing(runs: Runs, level: float, sharp: float, columns: int) -> BoolArray:
    """Which runs no room would draw by chance. The shorter, the more one must stand out."""
    notable = (runs.height > sharp * runs.width) | (runs.height > 1.5 * min(level, STRIKING))
    return (
        runs.spans(columns / 4, 4 * SLENDER)
        | runs.spans(columns / 8, 1.5 * SLENDER) & notable & (runs.height > STRIKING / 2)
        | runs.spans(columns / 16, SLENDER) & (runs.height > max(3 * level, STRIKING))
    )


def _owners(points: Points, runs: Runs, possible: BoolArray, columns: int) -> IntArray:
    """Each column's best run: the brightest, with a little favour for the long and slender."""
    merit = possible * runs.height * np.minimum(runs.length / runs.width, 4 * SLENDER) ** 0.5
    order = np.argsort(merit, kind="stable")
    ranks = np.zeros(columns, np.intp)
    np.maximum.at(ranks, points.column, np.argsort(order)[runs.of])
    return order[ranks]
