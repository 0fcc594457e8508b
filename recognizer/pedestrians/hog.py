"""Histograms of oriented gradients, after Dalal and Triggs, 2005.

A block is 2×2 cells of 8×8 pixels, and blocks lie a cell apart. A pixel's gradient is shared
between two of nine unsigned directions and between its block's cells, under a Gaussian.
"""

import math

import numpy as np

from ...core.arrays import FloatArray, inlined, kernel

CELL, BINS = 8, 9
BLOCK_VALUES = 4 * BINS
FLOOR = 0.1 * BLOCK_VALUES
"""Added to a block's norm, so that a flat block's noise stays small."""

_F = np.float32


def _cell_weights() -> FloatArray:
    """Along one axis, a pixel's weight as [its place in its cell, its block's half, the cell]."""
    places = np.arange(2 * CELL)
    tents = np.maximum(1 - abs((places[:, None] + 0.5) / CELL - 0.5 - np.arange(2)), 0)
    gaussian = np.exp(-0.5 * ((places - CELL) / (CELL / 2)) ** 2)
    weights = (tents * gaussian[:, None]).reshape(2, CELL, 2).swapaxes(0, 1)
    return np.ascontiguousarray(weights, _F).reshape(CELL, 4)


_WEIGHTS = _cell_weights()


def hog_blocks(image: np.ndarray) -> FloatArray:
    """The L2-normalised blocks (rows, columns, 36) of a grey or RGB image from 0 to 255.

    A block's values run over its cells' columns, their rows, and then directions. An image under
    16 pixels on a side has no blocks.
    """
    rows, columns = (max(side // CELL - 1, 0) for side in image.shape[:2])
    blocks = np.zeros((rows, columns, BLOCK_VALUES), _F)
    if blocks.size:
        planes = np.sqrt(np.atleast_3d(image).transpose(2, 0, 1), dtype=_F, order="C")
        _histograms(planes, _WEIGHTS, blocks)
        blocks /= np.sqrt(np.vecdot(blocks, blocks))[..., None] + _F(FLOOR)
    return blocks


@kernel
def _histograms(planes: FloatArray, weights: FloatArray, blocks: FloatArray) -> None:
    """The weights part into x and y, so sum each row of cells down its columns, and then across."""
    rows, columns, width = blocks.shape[0], blocks.shape[1], planes.shape[2]
    sizes, turns = np.empty(width, _F), np.empty(width, _F)
    across, down = np.empty(width, _F), np.empty(width, _F)
    sums, cell = np.empty((width, 4 * BINS + 8), _F), np.empty((4, 4 * BINS + 8), _F)
    for row in range(rows + 1):
        sums.fill(0)
        for y in range(CELL):
            _strongest_gradient(planes, row * CELL + y, across, down, sizes)
            _polar(across, down, sizes, turns)
            _vote(sizes, turns, weights[y], sums)
        for column in range(columns + 1):
            cell.fill(0)
            for x in range(CELL):
                for role in range(4):
                    weight = weights[x, role]
                    for value in range(4 * BINS + 8):
                        cell[role, value] += weight * sums[column * CELL + x, value]
            _deal(cell, row, column, blocks)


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
    """Lengths from their squares, and directions in bins from 0.5 to 9.5."""
    for x in range(len(sizes)):
        dx, dy = abs(across[x]), abs(down[x])
        # A polynomial arctangent, good to 0.005°, which the compiler can vectorise.
        t = min(dx, dy) / (max(dx, dy) + _F(1e-20))
        s = t * t
        angle = t * (_F(0.999214) + s * (_F(-0.321175) + s * (_F(0.146264) - s * _F(0.038986))))
        angle = _F(math.pi / 2) - angle if dy > dx else angle
        angle = _F(math.pi) - angle if across[x] * down[x] < 0 else angle
        sizes[x], turns[x] = np.sqrt(sizes[x]), angle * _F(BINS / math.pi) + _F(0.5)


@inlined
def _vote(sizes: FloatArray, turns: FloatArray, weights: FloatArray, sums: FloatArray) -> None:
    """`sums` is [x, bin, role], with a bin more at each end where the directions wrap round."""
    roles = weights[0], weights[1], weights[2], weights[3]
    for x in range(len(sizes)):
        lower = min(np.uint32(turns[x]), np.uint32(BINS))
        upper_share = (turns[x] - _F(lower)) * sizes[x]
        lower_share = sizes[x] - upper_share
        for role in range(4):
            sums[x, 4 * lower + role] += lower_share * roles[role]
            sums[x, 4 * lower + role + 4] += upper_share * roles[role]


@inlined
def _deal(cell: FloatArray, row: int, column: int, blocks: FloatArray) -> None:
    """Add one cell's sums to the four blocks that hold it."""
    for x_role in range(4):
        for y_role in range(4):
            y, x = row - y_role // 2, column - x_role // 2
            if 0 <= y < blocks.shape[0] and 0 <= x < blocks.shape[1]:
                start = (x_role % 2 * 2 + y_role % 2) * BINS
                for direction in range(BINS):
                    blocks[y, x, start + direction] += cell[x_role, 4 * direction + 4 + y_role]
                blocks[y, x, start] += cell[x_role, 4 * BINS + 4 + y_role]
                blocks[y, x, start + BINS - 1] += cell[x_role, y_role]
