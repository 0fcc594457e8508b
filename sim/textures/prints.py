"""Procedural patterns that are woven or printed, as weights like those of `grains`."""

import string

import cv2
import numpy as np

from ...core.arrays import FloatArray, IntArray
from .grains import ACROSS, DOWN, SIDE, Rng, layered, noise

_PAGE = 2 * SIDE
_INKS = (204, 0, 0), (0, 204, 0), (0, 0, 204)  # as bright as `layered` makes a shade of 1
_FONTS = cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_TRIPLEX
_LETTERS = np.array(list(3 * string.ascii_lowercase + string.digits + 16 * " "))


def _creases(rng: Rng) -> FloatArray:
    """The shade of cloth: its weave, and the light and dark sides of its wrinkles."""
    ridges = abs(noise(rng, 5, rng.uniform(1.5, 3), 4))
    slope = ridges - np.roll(ridges, 2, axis=0)
    return 1 + 0.1 * slope / slope.std() * (1 + 0.5 * noise(rng, 2, 1, 4)) + 0.03 * noise(rng, 99)


def _bands(rng: Rng, repeats: int) -> FloatArray:
    """Which of three threads each row has, as (SIDE, 3)."""
    ends = np.sort(rng.random(rng.integers(1, 6)))
    return np.eye(3, dtype=np.float32)[ends.searchsorted(ACROSS[0] * repeats % 1) % 3]


def cloth(rng: Rng) -> FloatArray:
    return layered(0.3 + 0.15 * noise(rng, 3, 1, 1.2), 0, _creases(rng))


def stripes(rng: Rng) -> FloatArray:
    threads = _bands(rng, int(rng.integers(4, 14)))[:, None].repeat(SIDE, axis=1)
    return threads * layered(0 * ACROSS, 0, _creases(rng))[..., :1]


def checks(rng: Rng) -> FloatArray:
    """A tartan: the same bands in warp and weft."""
    threads = _bands(rng, int(rng.integers(3, 9)))
    return (threads[:, None] + threads) / 2 * layered(0 * ACROSS, 0, _creases(rng))[..., :1]


def flowers(rng: Rng) -> FloatArray:
    """A print of blots with hearts of another colour, for cloth or wallpaper."""
    blots = noise(rng, rng.uniform(12, 30), 1, 9)
    return layered(8 * (blots - 0.5), 8 * (blots - 1.3), _creases(rng))


def _blank() -> IntArray:
    return np.full((_PAGE, _PAGE, 3), _INKS[0], np.uint8)


def _write(rng: Rng, page: IntArray, place: tuple[int, int], height: float, letters: int) -> None:
    words = "".join(rng.choice(_LETTERS, letters))
    ink, font = _INKS[1 + (rng.random() < 0.25)], _FONTS[rng.integers(len(_FONTS))]
    words = words.upper() if height > 24 else words
    cv2.putText(page, words, place, font, height / 25, ink, 1 + int(height / 12), cv2.LINE_AA)


def text(rng: Rng) -> FloatArray:
    """A printed page, with headings and rules."""
    page, y = _blank(), 20
    while (y := y + 2 * (height := 22 if rng.random() < 0.1 else 9)) < _PAGE - 20:
        if rng.random() < 0.08:
            cv2.line(page, (30, y), (_PAGE - 30, y), _INKS[2], int(rng.integers(1, 5)))
        elif rng.random() < 0.9:
            _write(rng, page, (30, y), height, int(rng.uniform(380, 620) / height))
    return page / np.float32(255)


def label(rng: Rng) -> FloatArray:
    """Packaging: panels, bands, large words and a bar code."""
    page = _blank()
    for x, y, width, height in (rng.random((5, 4)) * (_PAGE, _PAGE, 300, 130)).astype(int).tolist():
        shape = rng.random()
        if shape < 0.3:
            cv2.circle(page, (x, y), height // 2, _INKS[2], -1, cv2.LINE_AA)
        else:
            box = (x, y, width, height) if shape < 0.7 else (0, y, _PAGE, 2 + height // 4)
            cv2.rectangle(page, box, _INKS[1 + (rng.random() < 0.7)], -1)
    for y in range(60, _PAGE, 55):
        _write(rng, page, (int(rng.integers(0, 200)), y), rng.choice((10, 14, 26, 40)), 12)
    x, y = rng.integers(0, _PAGE - 120, 2)
    page[y : y + 60, x : x + 120] = np.array(_INKS)[rng.integers(0, 2, 60).repeat(2)]
    return page / np.float32(255)


def dead_leaves(rng: Rng) -> FloatArray:
    """Shapes over one another, with sizes by an inverse cube law: the statistics of clutter."""
    page, count = _blank(), 1500
    radii = (rng.uniform(110.0**-2, 7.0**-2, count) ** -0.5)[:, None]
    sizes = 2 * radii * np.exp(rng.normal(0, 0.5, (count, 1)) * (1, -1))
    colours = (rng.dirichlet((0.5, 0.5, 0.5), count) * rng.uniform(4, 16, (count, 1)) ** 2).tolist()
    angles = rng.uniform(0, 180, count) * (rng.random(count) < rng.random())
    boxes = zip((rng.random((count, 2)) * _PAGE).tolist(), sizes.tolist(), angles, strict=True)
    for number, box in enumerate(boxes):
        if number % 3:
            corners = cv2.boxPoints(box).astype(np.int32)
            cv2.fillConvexPoly(page, corners, colours[number], cv2.LINE_AA)
        else:
            cv2.ellipse(page, box, colours[number], -1, cv2.LINE_AA)
    shade = cv2.resize(0.85 + 0.15 * noise(rng, 5, 1, 1.4), (_PAGE, _PAGE))
    return page / np.float32(255) * shade[..., None]


def chessboard(rng: Rng) -> FloatArray:
    """Two squares each way."""
    return layered(((ACROSS < 0.5) ^ (DOWN < 0.5)) * np.float32(1), 0, 1 + 0.01 * noise(rng, 20))


def circles(rng: Rng) -> FloatArray:
    """Two dots each way of a calibration grid."""
    radius = SIDE / 2 * np.hypot(ACROSS * 2 % 1 - 0.5, DOWN * 2 % 1 - 0.5)
    return layered(rng.uniform(20, 45) - radius, 0, 1)


def ruled(rng: Rng) -> FloatArray:
    """A cutting mat or graph paper: fine lines, and every fifth one bolder."""
    fine, bold = (
        SIDE / n * (0.5 - np.maximum(abs(ACROSS * n % 1 - 0.5), abs(DOWN * n % 1 - 0.5)))
        for n in (10, 2)
    )
    return layered(0.6 * (1.2 - fine), 1.8 - bold, 1 + 0.03 * noise(rng, 4))
