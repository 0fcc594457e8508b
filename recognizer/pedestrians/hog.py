"""Histograms of oriented gradients, after Dalal and Triggs, 2005.

A block is 2×2 cells of 8×8 pixels, and blocks lie a cell apart. A pixel's gradient is shared
between two of nine unsigned directions and between its block's cells, under a Gaussian.
Gradients are of the grey levels' square roots.
"""

import math

import numpy as np

from ...core.arrays import FloatArray, Real, inlined, kernel
from ...core.caching import remembered

CELL, BINS = 8, 9
BLOCK_VALUES = 4 * BINS
FLOOR = 0.1 * BLOCK_VALUES
"""Added to a block's norm, so that a flat block's noise stays small."""

_F = np.float32


@remembered(8)
def _weights(cell: int) -> FloatArray:
    """Along one axis, a pixel's weights (cell, 4), by its place in its cell.

    They are for both cells of the block that starts at this cell, and of the block that ends here.
    """
    places = np.arange(2 * cell)
    tents = np.maximum(1 - abs((places[:, None] + 0.5) / cell - 0.5 - np.arange(2)), 0)
    gaussian = np.exp(-0.5 * ((places - cell) / (cell / 2)) ** 2)
    return np.hstack(np.split(tents * gaussian[:, None], 2), dtype=_F)


def hog_blocks(image: np.ndarray, cell: int = CELL) -> FloatArray:
    """The L2-normalised blocks (rows, columns, 36) of a grey or RGB image from 0 to 255.

    A block's values run over its cells' columns, their rows, and then directions. An image under
    two cells on a side has no blocks.
    """
    rows, columns = (max(side // cell - 1, 0) for side in image.shape[:2])
    blocks = np.zeros((rows, columns, BLOCK_VALUES), _F)
    if blocks.size:
        planes = np.atleast_3d(image).transpose(2, 0, 1).astype(_F, order="C")
        np.sqrt(planes, out=planes)
        _histograms(planes, _weights(cell), blocks)
        blocks /= np.sqrt(np.vecdot(blocks, blocks))[..., None] + _F(FLOOR)
    return blocks


@kernel
def _histograms(planes: FloatArray, weights: FloatArray, blocks: FloatArray) -> None:
    """The weights part into x and y, so sum each row of cells down its columns, and then across."""
    cell = len(weights)
    rows, columns, width = blocks.shape[0] + 1, blocks.shape[1] + 1, planes.shape[2]
    sizes, turns = np.empty((cell, width), _F), np.empty((cell, width), _F)
    across, down = np.empty(width, _F), np.empty(width, _F)
    votes, cells = np.empty((cell, columns * cell), _F), np.empty((4 * columns, 4), _F)
    sums = np.empty((4, columns * cell), _F)
    for row in range(rows):
        for y in range(cell):
            _strongest_gradient(planes, row * cell + y, across, down, sizes[y])
            _polar(across, down, sizes[y], turns[y])
        for direction in range(BINS):
            for y in range(cell):
                _vote(sizes[y], turns[y], _F(direction + 0.5), votes[y])
            np.dot(weights.T, votes, sums)
            np.dot(sums.reshape(4 * columns, cell), weights, cells)
            _deal(cells.reshape(4, columns, 4), row, direction, blocks)


@inlined
def _strongest_gradient(
    planes: FloatArray, y: int, across: FloatArray, down: FloatArray, squares: FloatArray
) -> None:
    """Central differences along a row, in whichever colour they are greatest."""
    height, width = planes.shape[1], planes.shape[2]
    above, below = abs(y - 1), height - 1 - abs(height - 2 - y)  # the edge is a mirror
    squares.fill(-1)
    for colour in range(len(planes)):
        upper, line, lower = planes[colour, above], planes[colour, y], planes[colour, below]
        for x in range(width - 2):
            dx, dy = line[x + 2] - line[x], lower[x + 1] - upper[x + 1]
            square, best = dx * dx + dy * dy, squares[x + 1]
            kept_x, kept_y = across[x + 1], down[x + 1]
            across[x + 1] = dx if square > best else kept_x
            down[x + 1] = dy if square > best else kept_y
            squares[x + 1] = max(square, best)
        for x in (0, width - 1):
            dy = lower[x] - upper[x]
            if dy * dy > squares[x]:
                across[x], down[x], squares[x] = 0, dy, dy * dy


@inlined
def _polar(across: FloatArray, down: FloatArray, sizes: FloatArray, turns: FloatArray) -> None:
    """Lengths from their squares, and directions in bins from 0 to 9."""
    for x in range(len(sizes)):
        dx, dy = abs(across[x]), abs(down[x])
        # A polynomial arctangent, good to 0.005°, which the compiler can vectorise.
        t = min(dx, dy) / (max(dx, dy) + _F(1e-20))
        s = t * t
        angle = t * (_F(0.999214) + s * (_F(-0.321175) + s * (_F(0.146264) - s * _F(0.038986))))
        angle = _F(math.pi / 2) - angle if dy > dx else angle
        angle = _F(math.pi) - angle if across[x] * down[x] < 0 else angle
        sizes[x], turns[x] = np.sqrt(sizes[x]), angle * _F(BINS / math.pi)


@inlined
def _vote(sizes: FloatArray, turns: FloatArray, middle: Real, votes: FloatArray) -> None:
    """Each gradient's share in one bin. The last bin adjoins the first."""
    for x in range(len(votes)):
        away = abs(turns[x] - middle)
        votes[x] = sizes[x] * max(_F(1) - min(away, _F(BINS) - away), _F(0))


@inlined
def _deal(cells: FloatArray, row: int, direction: int, blocks: FloatArray) -> None:
    """Add a row of cells, as [weight in y, column, weight in x], to the blocks that hold them."""
    for role in range(4):
        y, value = row - role // 2, np.uint32(role % 2 * BINS + direction)
        if 0 <= y < len(blocks):
            line, sums, beside = blocks[y], cells[role], np.uint32(value + 2 * BINS)
            for x in range(len(line)):
                line[x, value] += sums[x, 0] + sums[x + 1, 2]
                line[x, beside] += sums[x, 1] + sums[x + 1, 3]
