"""Histograms of oriented gradients, after Dalal and Triggs, 2005.

A block is 2×2 cells of 8×8 pixels, and blocks lie a cell apart. A pixel's gradient is shared
between two of nine unsigned directions and between its block's cells, under a Gaussian.
Gradients are of the grey levels' square roots.
"""

import math

import cv2
import numpy as np

from ...core.arrays import FloatArray, IntArray, inlined, kernel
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
        floats = image.dtype != np.uint8
        pixels = np.atleast_3d(image.astype(_F) if floats else image)
        planes = np.empty((pixels.shape[2], *pixels.shape[:2]), pixels.dtype)
        cv2.split(pixels, list(planes))
        _histograms(planes.view(np.uint8), floats, _weights(cell), blocks)
    return blocks


@kernel
def _histograms(planes: IntArray, floats: bool, weights: FloatArray, blocks: FloatArray) -> None:
    """Fill `blocks`. Planes of `floats` come as their bytes, so that this is compiled only once.

    A row of cells, and a spare one, is taken as one long line of pixels. The weights part into y
    and x, so two small matrix products sum its votes: down the cells, and then across them.
    """
    cell, columns = len(weights), blocks.shape[1] + 2
    width, count = columns * cell, columns * cell * cell
    places = np.empty(count, np.uint32)  # in the votes, which are [y, x in the cell, column, bin]
    for y in range(cell):
        for x in range(cell):
            for column in range(columns):
                places[y * width + column * cell + x] = ((y * cell + x) * columns + column) * BINS
    roots, below, above = np.zeros((cell + 3, width), _F), places.copy(), places.copy()
    across, down, squares = np.zeros(count, _F), np.zeros(count, _F), np.empty(count, _F)
    votes, sums = np.zeros((cell, width * BINS), _F), np.zeros((4, width * BINS), _F)
    cells, ballots = np.zeros((4, columns * BINS), _F), votes.ravel()
    for row in range(len(blocks) + 1):
        squares.fill(-1)
        for colour in range(len(planes)):
            for y in range(cell + 2):
                line = planes[colour, _mirrored(row * cell + y - 1, planes.shape[1])]
                if floats:
                    _copy(line.view(_F), width - cell, roots[y])
                else:
                    _copy(line, width - cell, roots[y])
            _keep_stronger(roots.ravel(), width, across, down, squares)
        _share(across, down, squares, places, below, above)
        ballots.fill(0)
        for n in range(count):
            ballots[below[n]], ballots[above[n]] = across[n], down[n]
        np.dot(weights.T, votes, sums)
        for role in range(4):
            if 0 <= row - role // 2 < len(blocks):
                np.dot(weights.T, sums[role].reshape(cell, columns * BINS), cells)
                _deal(cells, role % 2, blocks[row - role // 2])
        if row:
            _normalise(blocks[row - 1])


@inlined
def _mirrored(place: int, length: int) -> int:
    return length - 1 - abs(length - 1 - abs(place))


@inlined
def _copy(line: np.ndarray, count: int, out: FloatArray) -> None:
    """The first `count` pixels, with one more at each end. The image's edge is a mirror."""
    for x in range(count):
        out[x + 1] = line[x]
    out[0], out[count + 1] = line[1], line[_mirrored(count, len(line))]


@inlined
def _keep_stronger(
    line: FloatArray, width: int, across: FloatArray, down: FloatArray, squares: FloatArray
) -> None:
    """Central differences of one colour's square roots, wherever they are the greatest so far."""
    for n in range(len(squares) + 2 * width):
        line[n] = np.sqrt(line[n])
    left, right, upper, lower = line[width:], line[width + 2 :], line[1:], line[2 * width + 1 :]
    for n in range(len(squares)):
        dx, dy = right[n] - left[n], lower[n] - upper[n]
        square, best, kept_x, kept_y = dx * dx + dy * dy, squares[n], across[n], down[n]
        across[n] = dx if square > best else kept_x
        down[n] = dy if square > best else kept_y
        squares[n] = max(square, best)


@inlined
def _share(
    across: FloatArray,
    down: FloatArray,
    squares: FloatArray,
    places: IntArray,
    below: IntArray,
    above: IntArray,
) -> None:
    """Place the bins `below` and `above` each direction. `across` and `down` become their votes."""
    for n in range(len(squares)):
        dx, dy = abs(across[n]), abs(down[n])
        # A polynomial arctangent, good to 0.005°, which the compiler can vectorise.
        t = min(dx, dy) / (max(dx, dy) + _F(1e-20))
        s = t * t
        angle = t * (_F(0.999214) + s * (_F(-0.321175) + s * (_F(0.146264) - s * _F(0.038986))))
        angle = _F(math.pi / 2) - angle if dy > dx else angle
        angle = _F(math.pi) - angle if across[n] * down[n] < 0 else angle
        turn = angle * _F(BINS / math.pi) + _F(0.5)
        upper, size = np.floor(turn), np.sqrt(squares[n])
        across[n], down[n] = size * (upper + _F(1) - turn), size * (turn - upper)
        # The last bin adjoins the first. Whatever the pixels are, both stay in range.
        below[n] = places[n] + np.int32(upper - _F(1) if upper >= 1 else _F(BINS - 1))
        above[n] = places[n] + np.int32(upper if upper < BINS else _F(0))


@inlined
def _deal(cells: FloatArray, half: int, line: FloatArray) -> None:
    """Add cells, as [weight in x, column and bin], to the upper or lower half of some blocks."""
    for side in range(2):
        starting, ending = cells[side], cells[side + 2, BINS:]
        first = np.uint64((2 * side + half) * BINS)
        for x in range(np.uint64(len(line))):
            for value in range(np.uint64(BINS)):
                n = x * np.uint64(BINS) + value
                line[x, first + value] += starting[n] + ending[n]


@inlined
def _normalise(line: FloatArray) -> None:
    for x in range(len(line)):
        square = _F(0)
        for value in range(BLOCK_VALUES):
            square += line[x, value] * line[x, value]
        gain = _F(1) / (np.sqrt(square) + _F(FLOOR))
        for value in range(BLOCK_VALUES):
            line[x, value] *= gain
