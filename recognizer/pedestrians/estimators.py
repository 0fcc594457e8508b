"""HOG as a scikit-learn transformer."""

import numpy as np
from numpy.typing import ArrayLike

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ..learning.image_stacks import ImageTransformer, image_stack
from .hog import CELL, hog_blocks


class HOG(ImageTransformer):
    """Grey or RGB images of one size, from 0 to 255, become rows: 3,780 values for 64×128.

    `cell` is a cell's side, in pixels.
    """

    def __init__(self, cell: int = CELL) -> None:
        self.cell = cell

    def transform(self, X: ArrayLike) -> FloatArray:
        images = image_stack(X, colour=True)
        height, width = images.shape[1:3]
        if not isinstance(self.cell, int) or self.cell < 2:
            raise InputError(f"cell must be a whole number from 2 up, not {self.cell!r:.20}")
        if min(height, width) < 2 * self.cell:
            raise InputError(f"HOG needs {2 * self.cell} pixels a side, not {width}×{height}")
        if images.min() < 0 or images.max() > 65535:
            raise InputError("HOG needs grey levels from 0 to 255, or at most to 65535")
        return np.array([hog_blocks(image, self.cell).ravel() for image in images])
