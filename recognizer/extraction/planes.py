"""Images as separate channels, turned so that the stripes run along their rows."""

from collections.abc import Sequence

import cv2
import numpy as np

from ...core.arrays import IntArray
from ...core.jit.kernels import kernel

Planes = Sequence[IntArray]
"""One image for grey, or three for red, green and blue. Each is one block of memory."""


def split(image: IntArray, vertical: bool = False) -> Planes:
    """An image's channels, transposed if its stripes are `vertical`."""
    if image.ndim == 2:
        return [upright(image, vertical)]
    channels = np.empty((3, *image.shape[:2]), image.dtype)
    cv2.split(image, [channels[c] for c in range(3)])
    return list(upright(channels, vertical))


def upright(grey: IntArray, vertical: bool) -> IntArray:
    """One channel of a frame or of a stack, in one block of memory, and transposed if need be."""
    if not vertical or not grey.flags.c_contiguous:
        return np.ascontiguousarray(grey.swapaxes(-1, -2) if vertical else grey)
    # OpenCV transposes far faster than NumPy copies.
    height, width = grey.shape[-2:]
    turned = np.empty((*grey.shape[:-2], width, height), grey.dtype)
    for frame in np.ndindex(grey.shape[:-2]):
        cv2.transpose(grey[frame], turned[frame])
    return turned


def spare_bits(planes: Planes) -> int:
    """How many bits to drop, to keep the top eight of those that are used."""
    if planes[0].dtype == np.uint8:
        return 0
    return max(max(int(plane.max()) for plane in planes).bit_length() - 8, 0)


def is_grey(image: IntArray) -> bool:
    """Whether an RGB image was only saved as colour."""
    spare = spare_bits([image])
    for step in (48, 3):  # a glance settles it for most colour
        some = (image[::step, ::step] >> spare).astype(np.int16)
        if np.abs(some - some[..., 1:2]).max() > 8:
            return False
    return True


def less(one: IntArray, other: IntArray | int) -> IntArray:
    """The difference, or 0 where it would be negative."""
    return np.asarray(cv2.subtract(one, other), one.dtype)  # pyright: ignore


def laser_channel(added: Planes) -> int:
    """The channel that gains most, given a colour frame less its laser-off frame."""
    return int(np.argmax(_gains(added)))


def is_colourless(added: Planes) -> bool:
    """Whether every channel gains about as much, as under an infrared laser."""
    gains = _gains(added)
    return bool(min(gains) > 0.8 * max(gains))


def _gains(added: Planes) -> list[int]:
    return [int(plane.max(axis=0).sum(dtype=np.int64)) for plane in added]


def brightness(planes: Planes, channel: int) -> IntArray:
    """One channel from all. The laser's own clips first, so the other two count as much as it."""
    if len(planes) == 1:
        return planes[0]
    return _blend(planes[channel], planes[channel - 1], planes[channel - 2])


@kernel
def _blend(own: IntArray, second: IntArray, third: IntArray) -> IntArray:
    blend = np.empty_like(own)
    for y in range(own.shape[0]):
        for x in range(own.shape[1]):
            total = 2 * np.int32(own[y, x]) + np.int32(second[y, x]) + np.int32(third[y, x])
            blend[y, x] = (total + 1 + (total >> 2 & 1)) >> 2  # a half rounds to even
    return blend
