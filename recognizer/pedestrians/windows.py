"""The 64×128 window: cutting one out, and sliding it over a picture at every scale."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...core.arrays import FloatArray, IntArray
from .hog import BLOCK_VALUES, CELL, hog_blocks

WINDOW = 64, 128
PERSON = 41, 100
"""The box of a person in the middle of a window, as Dollár's toolbox has it for INRIA."""
ROWS, COLUMNS = WINDOW[1] // CELL - 1, WINDOW[0] // CELL - 1
FEATURES = ROWS * COLUMNS * BLOCK_VALUES
BORDER = 2 * CELL
"""How far a window may overhang the picture, so that a person at the edge is found."""
BAND_BLOCKS = 2**14


class Level(NamedTuple):
    """A picture's HOG blocks at one scale."""

    blocks: FloatArray
    scale: FloatArray
    """The picture's pixels to one of this level's, across and down."""

    def responses(self, template: FloatArray) -> FloatArray:
        """Every window's product (rows, columns) with a `template` of `FEATURES` values."""
        parts = template.reshape(ROWS * COLUMNS, BLOCK_VALUES)
        height, width, _ = self.blocks.shape
        step, bands = max(BAND_BLOCKS // width, ROWS), []
        for top in range(0, height - ROWS + 1, step):
            band = self.blocks[top : top + step + ROWS - 1]
            # Meet every block with every part of the template, and add up along the diagonals.
            products = (parts @ band.reshape(-1, BLOCK_VALUES).T).reshape(ROWS, COLUMNS, -1, width)
            strips = np.einsum("ijyxi->jyx", sliding_window_view(products, ROWS, axis=2))
            bands.append(np.einsum("jyxj->yx", sliding_window_view(strips, COLUMNS, axis=2)))
        return np.concatenate(bands)

    def features(self, rows: IntArray, columns: IntArray) -> FloatArray:
        """The HOG (N, `FEATURES`) of some windows."""
        windows = sliding_window_view(self.blocks, (ROWS, COLUMNS, BLOCK_VALUES))
        return windows[rows, columns].reshape(-1, FEATURES)

    def boxes(self, rows: IntArray, columns: IntArray) -> FloatArray:
        """Where in the picture (N, 4) a person in each of some windows would be."""
        middles = np.column_stack([columns, rows]) * CELL - BORDER + np.divide(WINDOW, 2)
        half = np.divide(PERSON, 2)
        return np.hstack([(middles - half) * self.scale, (middles + half) * self.scale])


def pyramid(image: IntArray, least: float, step: float) -> Iterator[Level]:
    """Levels for people `least` pixels tall and up, each `step` times the last.

    A picture too small for the least of them has no levels.
    """
    size, scale = np.array(image.shape[1::-1]), least / PERSON[1]
    while ((shrunk := np.rint(size / scale).astype(int)) + 2 * BORDER >= WINDOW).all():
        image = _halved(image, shrunk[1])
        level = cv2.resize(image, shrunk.tolist())
        level = cv2.copyMakeBorder(level, *[BORDER] * 4, cv2.BORDER_REPLICATE)  # pyright: ignore
        yield Level(hog_blocks(level), size / shrunk)
        scale *= step


def cut_window(image: IntArray, box: FloatArray, stretch: float = 1) -> IntArray:
    """The window in which a person with this box stands in the middle, at the usual height."""
    left, top, right, bottom = box
    small = _halved(image, len(image) * PERSON[1] / (bottom - top))
    shrink = np.divide(small.shape[1::-1], image.shape[1::-1])
    scale = shrink * (bottom - top) / PERSON[1] / [stretch, 1]
    middle = shrink * [left + right, top + bottom] / 2 - 0.5
    matrix = np.column_stack([np.diag(scale), middle - scale * np.subtract(WINDOW, 1) / 2])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    window = cv2.warpAffine(small, matrix, WINDOW, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(window, np.uint8)


def _halved(image: IntArray, height: float) -> IntArray:
    """An image halved until it is under twice `height`, so that interpolation skips no pixel."""
    while len(image) >= 2 * max(height, 1):
        size = max(image.shape[1] // 2, 1), len(image) // 2
        image = np.asarray(cv2.resize(image, size), np.uint8)
    return image
