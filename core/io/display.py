"""Frames as pictures for people to look at."""

from functools import reduce

import cv2
import numpy as np

from ..arrays import IntArray

NOTEBOOK_SIDE = 640


def viewable(image: IntArray) -> IntArray:
    """An image as 8-bit RGB. One of more bits is scaled so that its brightest pixel is white."""
    if image.dtype != np.uint8:
        image = (image * (255 / max(int(image.max()), 1))).astype(np.uint8)
    return image.copy() if image.ndim == 3 else np.dstack([image] * 3)


def overlaid(frames: IntArray) -> IntArray:
    """Frames laid over one another, as 8-bit RGB. Any unlike the first in size are left out."""
    alike = (frame for frame in frames if frame.shape == frames.shape[1:])
    return viewable(reduce(np.maximum, alike))


def shrunk(image: IntArray, side: int = NOTEBOOK_SIDE) -> IntArray:
    """The image, made smaller if either of its sides is over `side` pixels."""
    scale = side / max(image.shape[:2])
    if scale >= 1:
        return image
    size = [max(round(scale * length), 1) for length in image.shape[1::-1]]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), image.dtype)
