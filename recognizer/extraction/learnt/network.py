"""The stripe network's input and output."""

import math
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from ....core.arrays import FloatArray, IntArray
from ...io.onnx_graph import Network

SHIPPED = Path(__file__).parent / "shipped" / "extractor.onnx"
STRIDE = 2  # pixels of the input to a cell of the output
MULTIPLE = 32  # of the input's sides
LONGEST = 1280  # pixels; a larger frame is shrunk for the network
HEAT, LOG_WIDTH, COS, SIN = range(4)
"""The channels: a logit, the width across the stripe, and twice its angle from the rows."""
_LEAST_WHITE, _USUAL_WHITE = 40, 160  # a darker frame is amplified, by at most the ratio
_DIM = 8.0  # grey levels, which say little about exposure


class StripeMap(NamedTuple):
    """What the network says of one frame."""

    cells: FloatArray
    """(4, rows, columns)."""
    scale: int
    """The frame's pixels to one of the network's."""
    presence: float
    """The logit that the frame shows a laser at all."""


@cache
def shipped() -> Network:
    return Network(SHIPPED.name, np.fromfile(SHIPPED, np.uint8))


def scales(frame: IntArray) -> tuple[int, ...]:
    """By how much to shrink a frame for the network: for a first look, and for any second."""
    longest = max(frame.shape[:2])
    return (1, 2) if LONGEST / 2 < longest <= LONGEST else (math.ceil(longest / LONGEST),)


def stripe_map(frame: IntArray, off: IntArray | None, scale: int = 1) -> StripeMap:
    """Run the network on a frame, with its laser-off frame at the same exposure."""
    image = network_input(_shrunk(frame, scale), None if off is None else _shrunk(off, scale))
    height, width = image.shape[:2]
    more = -height % MULTIPLE, -width % MULTIPLE
    if any(more):
        image = cv2.copyMakeBorder(image, 0, more[0], 0, more[1], cv2.BORDER_REFLECT)
    cells, presence = shipped()(image[None])
    rows, columns = -(-height // STRIDE), -(-width // STRIDE)
    return StripeMap(cells[0, :, :rows, :columns], scale, float(presence[0, 0]))


def network_input(frame: IntArray, off: IntArray | None) -> IntArray:
    """Red, green, blue, and what the frame adds to `off`, in 8 bits: (height, width, 4).

    The last channel is 128 where nothing is added, and 0 throughout if there is no `off`.
    """
    top = int(frame.max())
    gain = 2.0 ** -max(top.bit_length() - 8, 0)
    gain *= _USUAL_WHITE / min(max(gain * top, _LEAST_WHITE), _USUAL_WHITE)
    frame = _eight_bits(frame, gain)
    image = cv2.cvtColor(frame, cv2.COLOR_GRAY2RGBA if frame.ndim == 2 else cv2.COLOR_RGB2RGBA)
    added = np.zeros(frame.shape[:2], np.uint8)
    if off is not None:
        gains = cv2.split(cv2.addWeighted(frame, 1, _eight_bits(off, gain), -1, 128))
        for channel in gains:
            cv2.max(added, channel, added)
    return np.asarray(cv2.insertChannel(added, image, 3), np.uint8)


def matched(off: IntArray, frame: IntArray) -> IntArray:
    """A laser-off frame at the exposure and white balance of `frame`."""
    step = max(min(frame.shape[:2]) // 40, 1)
    lit, unlit = (each[::step, ::step].reshape(-1, *frame.shape[2:]) for each in (frame, off))
    dim = _DIM * max(int(lit.max()) / 255, 1)
    ratios = np.atleast_1d(np.median((lit + dim) / (unlit + dim), axis=0))
    if np.abs(ratios - 1).max() < 0.01:
        return off
    scaled = np.asarray(cv2.transform(off, np.diag(ratios)), off.dtype)
    # Where it clipped, it hides all that is added.
    np.copyto(scaled, off, where=off >= math.ceil(0.98 * np.iinfo(off.dtype).max))
    return scaled


def _eight_bits(image: IntArray, gain: float) -> IntArray:
    plain = gain == 1 and image.dtype == np.uint8
    return image if plain else np.asarray(cv2.convertScaleAbs(image, alpha=gain), np.uint8)


def _shrunk(image: IntArray, scale: int) -> IntArray:
    if scale == 1:
        return image
    height, width = (max(side // scale, 1) for side in image.shape[:2])
    whole = image[: height * scale, : width * scale]
    return np.asarray(cv2.resize(whole, (width, height), interpolation=cv2.INTER_AREA), image.dtype)
