"""From the network's map to rough centres: hysteresis, and non-maximum suppression."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ....core.arrays import BoolArray, FloatArray, IntArray
from ....core.jit.kernels import kernel
from .network import COS, HEAT, LOG_WIDTH, SIN, STRIDE, StripeMap

PRESENT = 1.0  # the frame's logit
WEAK, LIKELY, STRONG = -0.9, 0.0, 0.3  # a cell's
SEEDS, LONGEST_PIECE = 2, 8  # likely cells that any piece needs, and strong ones that one must have
MANY = 4  # strong cells for each of the longer side's, which about three lines give
PRIOR = 0.75  # added to the logits among so many, and where a stripe is expected


class Ridge(NamedTuple):
    """Places on stripes, one for each column that a stripe crosses."""

    column: IntArray
    centre: FloatArray
    width: FloatArray
    """Along the column, at half height."""
    slope: FloatArray
    """Rows a column."""
    logit: FloatArray

    def where(self, keep: BoolArray | IntArray) -> "Ridge":
        return Ridge._make(each[keep] for each in self)


def believed(found: StripeMap, expected: bool) -> IntArray:
    """The cells (N, 2), as row and column, of the pieces that hold enough strong ones."""
    if found.presence + 2 * PRIOR * expected <= PRESENT:
        return np.empty((0, 2), np.intp)
    heat = found.cells[HEAT]
    if expected or np.count_nonzero(heat > STRONG) > MANY * max(heat.shape):
        heat = heat + PRIOR
    weak = heat > WEAK
    rows, columns = np.divmod(np.flatnonzero(weak), weak.shape[1])
    count, labels = cv2.connectedComponents(weak.view(np.uint8))
    piece = labels[rows, columns]
    seeds, strong = (np.bincount(piece, heat[rows, columns] > t, count) for t in (LIKELY, STRONG))
    if strong.max() < LONGEST_PIECE:
        return np.empty((0, 2), np.intp)
    return np.column_stack([rows, columns])[seeds[piece] >= SEEDS]


def ridge(found: StripeMap, cells: IntArray, vertical: bool, columns: int) -> Ridge:
    """The crests among `cells`, in the frame's pixels. If `vertical`, rows are read as columns."""
    maps = found.cells.transpose(0, 2, 1) if vertical else found.cells
    places = cells[:, ::-1] if vertical else cells
    row, column = places[np.argsort(places[:, 1], kind="stable")].T
    crest, shift = _crests(np.asarray(maps[HEAT], order="A"), row.copy(), column.copy())
    row, column, shift = row[crest], column[crest], shift[crest]
    logit, log_width, cos, sin = maps[[HEAT, LOG_WIDTH, COS, SIN], row[:, None], column[:, None]].T
    angle = np.arctan2(sin, -cos if vertical else cos).clip(-3, 3) / 2
    pitch = STRIDE * found.scale
    slope, width = np.tan(angle), found.scale * np.exp(log_width.clip(0, 5)) / np.cos(angle)
    steps = np.arange(pitch)
    centre = ((row + shift + 0.5) * pitch - 0.5)[:, None] + slope[:, None] * (steps - steps.mean())
    each = (np.repeat(values, pitch) for values in (width, slope, logit))
    points = Ridge((column[:, None] * pitch + steps).ravel(), centre.ravel(), *each)
    return points.where(points.column < columns)


@kernel
def _crests(heat: FloatArray, row: IntArray, column: IntArray) -> tuple[BoolArray, FloatArray]:
    """Which cells are the highest within their column's piece of ridge, and the ridge's offset."""
    crest, shift, last = np.zeros(len(row), np.bool_), np.zeros(len(row)), len(heat) - 1
    for i in range(len(row)):
        y, x = row[i], column[i]
        top, crest[i] = heat[y, x], True
        mass, moment = 1 / (1 + math.exp(-top)) - 0.15, 0.0
        for way in (-1, 1):
            step = way
            while 0 <= y + step <= last and heat[y + step, x] > -1.7 and crest[i]:
                value = heat[y + step, x]
                crest[i] = value < top or (value == top and way > 0)
                if value < top - 1 and heat[min(max(y + step + way, 0), last), x] > value:
                    break  # a valley: beyond it lies another stripe
                weight = 1 / (1 + math.exp(-value)) - 0.15
                mass, moment, step = mass + weight, moment + weight * step, step + way
        shift[i] = moment / mass
    return crest, shift
