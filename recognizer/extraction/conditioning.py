"""Turning a photograph into one channel in which the stripe stands on an even background."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np

from ...core.arrays import IntArray

RIVAL = (1, 0, 1)  # the channel that red, green and blue laser light reaches least
_DARK = 16  # the median grey level of a frame with the lamps off
_DIM = 1 / 32  # of white: levels this low say little about colour or exposure


class Layers(NamedTuple):
    """One way to see a photograph's stripe."""

    evidence: IntArray
    """What may be the stripe, with little else."""
    light: IntArray
    """Brightness, in which to measure it."""
    colour: int | None = None
    """The laser's channel, if colour is what tells it from the room."""


def is_grey(image: IntArray) -> bool:
    """Whether an RGB image was only saved as colour."""
    red, green, blue = cv2.split(eight_bits(image[::3, ::3].copy(), None)[0])
    return bool(max(cv2.absdiff(red, green).max(), cv2.absdiff(blue, green).max()) <= 8)


def eight_bits(frame: IntArray, off: IntArray | None) -> tuple[IntArray, IntArray | None]:
    """A frame and its laser-off frame, as the top eight of the bits that they use."""
    if frame.dtype == np.uint8:
        return frame, off
    shift = max(int(frame.max()).bit_length() - 8, 0)
    dark = None if off is None else np.minimum(off >> shift, 255).astype(np.uint8)
    return (frame >> shift).astype(np.uint8), dark


def laser_channel(added: IntArray) -> int:
    """The channel that gains most, given an RGB frame less its laser-off frame."""
    return int(added.max(axis=0).sum(axis=0, dtype=np.int64).argmax())


def brightness(image: IntArray, channel: int) -> IntArray:
    """One channel from RGB. The laser's own clips first, so the other two count as much as it."""
    return np.asarray(cv2.transform(image, (1 + np.eye(3)[[channel]]) / 4), image.dtype)


def bloomed(frame: IntArray, widest: int) -> int:
    """The widest that a stripe may be: up to thrice `widest`, if it floods a dark 8-bit frame."""
    some = frame[:, ::8] if frame.ndim == 2 else frame[:, ::8, 1]
    if np.median(some[::8]) > _DARK:
        return widest
    return int(np.clip(2 * np.quantile(np.sum(some >= 250, axis=0), 0.9), widest, 3 * widest))


def ridges(image: IntArray, widest: int) -> IntArray:
    """What is brighter than the rows above and below it, and under `widest` rows tall."""
    smooth = np.asarray(cv2.blur(image, (3, 1)), image.dtype)
    opened = _extreme(cv2.dilate, _extreme(cv2.erode, smooth, widest), widest)
    return np.asarray(cv2.subtract(smooth, opened), image.dtype)


def layers(frame: IntArray, off: IntArray | None, widest: int) -> Iterator[Layers]:
    """A frame's layers: one for each colour that its laser may have."""
    if off is not None:
        yield _difference(frame, off, widest)
    elif frame.ndim == 2:
        yield Layers(ridges(frame, widest), frame)
    else:
        yield from (_tinted(frame, k, widest) for k in range(3))
        if (glow := _glow(frame)) is not None:
            light = brightness(frame, glow)
            yield Layers(ridges(light, widest), light)


def _extreme(pick: Callable[..., object], image: IntArray, rows: int) -> IntArray:
    """Erode or dilate over `rows` rows: a short pass and a sparse one cost less than one long."""
    short = math.isqrt(rows) | 1
    sparse = np.zeros((max((rows | 1) - short + 1, 1), 1), np.uint8)
    sparse[::short] = sparse[-1] = 1
    first = pick(image, np.ones((short, 1), np.uint8)) if short > 1 else image
    return np.asarray(pick(first, sparse, borderType=cv2.BORDER_REPLICATE), image.dtype)


def _ratio(one: IntArray, other: IntArray) -> float:
    """How many times brighter one image is than another, in most places."""
    one, other = one[::7, ::7], other[::7, ::7]
    dim = _DIM * max(float(one.max()), 255)
    return float(np.median((one + dim) / (other + dim)))


def _glow(frame: IntArray) -> int | None:
    """The laser's channel, if it alone lights a dark frame, and is so bright as to burn white.

    Its colour is then everywhere but on the stripe, which only brightness can find.
    """
    pixels = eight_bits(frame, None)[0][::3, ::3].reshape(-1, 3)
    white = np.minimum.reduce(pixels.T.copy()) > 0.9 * 255
    if white.sum() < min(frame.shape[:2]) / 16 or (level := np.median(pixels[:, 1])) > 2 * _DARK:
        return None
    around = np.maximum(pixels[~white] - level - _DARK / 2, 0).sum(axis=0)
    k = int(around.argmax())
    own, rival, third = around[[k, RIVAL[k], 3 - k - RIVAL[k]]]
    return k if own - rival > max(own / 2, 4 * (rival - third)) else None


def _tinted(frame: IntArray, k: int, widest: int) -> Layers:
    """Ridges that are both brighter than their surroundings and more of one colour."""
    own, rival = (np.asarray(cv2.extractChannel(frame, c), frame.dtype) for c in (k, RIVAL[k]))
    cast = np.clip(_ratio(own, rival), 1, 2)
    tint = np.asarray(cv2.addWeighted(own, 1, rival, -cast, 0), own.dtype)
    # A saturated core is white, but lies between tinted edges.
    filled = _extreme(cv2.erode, _extreme(cv2.dilate, tint, widest // 2), widest // 2)
    np.copyto(tint, filled, where=own >= math.ceil(0.9 * own.max()))
    light = brightness(frame, k)
    nearby = _extreme(cv2.dilate, ridges(tint, widest), 3)
    return Layers(np.minimum(nearby, cv2.add(ridges(light, widest), ridges(own, widest))), light, k)


def _difference(frame: IntArray, off: IntArray, widest: int) -> Layers:
    """Ridges of the frame that the laser-off frame lacks, even if the exposure changed."""
    channels = zip(cv2.split(frame), cv2.split(off), strict=True)
    matched = cv2.merge(
        [_matched(np.asarray(a, frame.dtype), np.asarray(b, frame.dtype)) for a, b in channels]
    )
    off, added = (np.asarray(each, frame.dtype) for each in (matched, cv2.subtract(frame, matched)))
    if frame.ndim == 3:
        k = laser_channel(added)
        frame, off, added = (brightness(each, k) for each in (frame, off, added))
    # An edge or a line that moved by a pixel is a ridge of the difference, but is not new.
    old = _extreme(cv2.dilate, ridges(off, widest), 3).astype(np.float32)
    new = ridges(frame, widest) - np.maximum(old - 2 * np.median(old[::8, ::8]), 0)
    return Layers(np.minimum(ridges(added, widest), new.clip(0)).astype(frame.dtype), added)


def _matched(channel: IntArray, off: IntArray) -> IntArray:
    """A laser-off channel at the frame's exposure. Where it clipped, it hides all that is added."""
    scaled = cv2.addWeighted(off, _ratio(channel, off), off, 0, 0)
    return np.where(off >= 0.98 * np.iinfo(off.dtype).max, off, scaled).astype(off.dtype)
