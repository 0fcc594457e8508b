"""Runs: centres that continue one another from column to column."""

import math

import numpy as np

from ....core.arrays import FloatArray, IntArray
from ....core.jit.kernels import kernel
from .ridges import Ridge

GAP = 3  # columns that speckle may leave dark within a run
_PITCH = 2.0**15  # more rows than any frame has, by far


def in_runs(points: Ridge) -> tuple[Ridge, IntArray]:
    """The points in order of run and then of column, and each one's run."""
    place = points.column * _PITCH + points.centre
    order = np.argsort(place)
    points = points.where(order)
    run = _joined(place[order], points.slope.astype(float), points.width.astype(float))
    order = np.argsort(run, kind="stable")
    return points.where(order), run[order]


@kernel
def _joined(place: FloatArray, slope: FloatArray, width: FloatArray) -> IntArray:
    """Each point's run. A `place` counts down each column in turn."""
    run, runs = np.full(len(place), -1), 0
    for i in range(len(place)):
        if run[i] < 0:
            run[i], runs = runs, runs + 1
        for gap in range(1, GAP + 2):
            goal = place[i] + gap * (_PITCH + slope[i])
            j = min(np.searchsorted(place, goal), len(place) - 1)
            j -= abs(place[j - 1] - goal) < abs(place[j] - goal)
            if abs(place[j] - goal) <= 2 + width[i] / 4 and run[j] < 0:
                run[j] = run[i]
                break
    return run


@kernel
def along(
    values: FloatArray, weights: FloatArray, column: IntArray, run: IntArray, sigma: float
) -> FloatArray:
    """Smooth `values` along each run, by local linear regression with a Gaussian kernel."""
    smooth = values.copy()
    for i in range(len(values)):
        reach = int(2.5 * sigma)
        n = x = xx = y = xy = 0.0
        for j in range(max(i - reach, 0), min(i + reach + 1, len(values))):
            if run[j] == run[i]:
                dx = column[j] - column[i]
                w = weights[j] * math.exp(-0.5 * (dx / sigma) ** 2)
                n, x, xx = n + w, x + w * dx, xx + w * dx * dx
                y, xy = y + w * values[j], xy + w * dx * values[j]
        if n * xx - x * x > 0.01 * n * n:
            smooth[i] = (xx * y - x * xy) / (n * xx - x * x)
    return smooth
