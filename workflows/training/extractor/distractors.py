"""Augmentation of the room's light: paint, cords, print and lamps, which are not lasers."""

import string

import cv2
import numpy as np

from ....core.arrays import FloatArray

Rng = np.random.Generator
_DYES = (1, 0.06, 0.06), (1, 0.1, 0.3), (1, 0.3, 0.05), (0.1, 1, 0.2), (0.08, 0.2, 1), (1, 1, 1)
_LETTERS = list(string.ascii_letters + string.digits + "  -|/_")
_FINE = 4  # bits of a coordinate's fraction


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def blotches(rng: Rng, shape: tuple[int, ...], spread: float) -> FloatArray:
    """A smooth random factor about 1, for an image of this shape."""
    coarse = np.exp(spread * rng.standard_normal(rng.integers(2, 9, 2), np.float32))
    return np.asarray(cv2.resize(coarse, shape[1::-1]), np.float32)


def dappled(ambient: FloatArray, rng: Rng) -> FloatArray:
    """The picture under fine, harsh and often streaky light and shade, as of leaves or gravel."""
    (height, width), field = ambient.shape[:2], np.zeros(ambient.shape, np.float32)
    stretch = log_uniform(rng, 1, 5) ** rng.choice([-1, 1])
    for grain in 1.5, log_uniform(rng, 2, 6), log_uniform(rng, 6, 30):
        cells = (height / grain / max(stretch, 1), width / grain * min(stretch, 1))
        noise = rng.standard_normal((*(int(each) + 2 for each in cells), 3), np.float32)
        tinted = cv2.transform(noise, rng.uniform(0, 0.35) * np.eye(3) + (1, 0, 0))
        field += cv2.resize(tinted * np.float32(rng.uniform(0.3, 1)), (width, height))
    field *= blotches(rng, ambient.shape, 0.7).clip(0, 1.5)[..., None] * rng.uniform(0.5, 1.6)
    return ambient * (2 / (1 + cv2.exp(-1.5 * field)))


def painted(ambient: FloatArray, rng: Rng, most: int) -> FloatArray:
    """The picture with marks on it. They reflect, and so are no brighter than the lamps allow."""
    canvas = np.zeros((*ambient.shape[:2], 4), np.uint8)
    for _ in range(int(log_uniform(rng, 1, most + 1))):
        _mark(canvas, (*(255 * _reflectance(rng)).tolist(), 255), rng)
    small = cv2.resize(ambient[::8, ::8], (4, 3), interpolation=cv2.INTER_AREA).mean(axis=2)
    light = cv2.resize(small + small.mean(), canvas.shape[1::-1]) * rng.uniform(0.7, 2.2)
    light *= blotches(rng, canvas.shape, 0.3) / 255
    # Anti-aliasing on black leaves the colours multiplied by their coverage already.
    *paints, coverage = cv2.split(canvas)
    bare = 1 - coverage * np.float32(1 / 255)
    planes = zip(cv2.split(ambient), paints, strict=True)
    return np.asarray(
        cv2.merge([under * bare + paint * light for under, paint in planes]), np.float32
    )


def with_lamps(ambient: FloatArray, rng: Rng) -> FloatArray:
    """The picture with indicator lights, glints, and lit panels or tubes."""
    canvas, size = np.zeros(ambient.shape, np.uint8), np.array(ambient.shape[1::-1])
    for _ in range(rng.integers(1, 7)):
        tint = np.array(_DYES[rng.integers(len(_DYES))] if rng.random() < 0.6 else _DYES[-1])
        place, short = rng.random(2) * size, log_uniform(rng, 1, 16)
        axes = int(short * rng.uniform(1, 3.5)), int(short)
        turn, colour = rng.uniform(0, 180), (255 * tint * rng.uniform(0.2, 1)).tolist()
        cv2.ellipse(canvas, place.astype(int).tolist(), axes, turn, 0, 360, colour, -1, cv2.LINE_AA)
    glow = cv2.blur(canvas, (9, 9))
    return ambient + cv2.addWeighted(canvas, 0.8, glow, 0.2, 0) * np.float32(
        log_uniform(rng, 0.3, 12) / 255
    )


def _reflectance(rng: Rng) -> FloatArray:
    kind = rng.random()
    if kind < 0.45:
        dye = np.array(_DYES[rng.choice(6, p=(0.34, 0.1, 0.12, 0.1, 0.1, 0.24))])
        return (dye + rng.uniform(0, 0.2) * (1 - dye)) * rng.uniform(0.35, 1)
    if kind < 0.7:
        return rng.random(3) ** 2
    return np.clip(rng.random() ** 2 * np.exp(rng.normal(0, 0.2, 3)), 0, 1)


def _mark(canvas: np.ndarray, colour: tuple[float, ...], rng: Rng) -> None:
    size, kind = np.array(canvas.shape[1::-1]), rng.random()
    start, length = rng.random(2) * size, log_uniform(rng, 12, 1.5 * size.max())
    heading = rng.integers(4) * np.pi / 2 + rng.normal(0, rng.choice([0.05, 1]))
    way, thickness = np.array([np.cos(heading), np.sin(heading)]), int(log_uniform(rng, 1, 12))
    across = way[::-1] * (1, -1)
    if kind < 0.18:
        _lettering(canvas, start, colour, rng)
        return
    if kind < 0.42:  # a patch, often one that hides all but a sliver of another
        corners = rng.normal([(0, 0), (1, 0), (1, 1), (0, 1)], 0.06)
        sides = np.array([way, across * log_uniform(rng, 0.03, 1)]) * min(length, 150)
        outline = _fixed(start + corners @ sides)
        cv2.fillConvexPoly(canvas, outline, colour, cv2.LINE_AA, _FINE)
        if rng.random() < 0.4:
            cover = (*(255 * _reflectance(rng) ** 2).tolist(), 255)
            shifted = outline + _fixed(across * thickness)
            cv2.fillConvexPoly(canvas, shifted, cover, cv2.LINE_AA, _FINE)
        return
    headings = heading + np.cumsum(
        rng.normal(0, 0.2 * (kind < 0.6)) + rng.normal(0, 0.15 * (kind < 0.6), 14)
    )
    path = start + np.cumsum(np.column_stack([np.cos(headings), np.sin(headings)]), 0) * length / 14
    pitch = across * (thickness + 1) * rng.uniform(1.5, 6)
    paths = [_fixed(path + n * pitch) for n in range(rng.integers(2, 9) if kind > 0.88 else 1)]
    cv2.polylines(canvas, paths, False, colour, thickness, cv2.LINE_AA, _FINE)


def _lettering(canvas: np.ndarray, start: FloatArray, colour: tuple[float, ...], rng: Rng) -> None:
    """Text in a colour, or on a band of it, as on a sign or a screen."""
    text, (x, y) = "".join(rng.choice(_LETTERS, rng.integers(3, 30))), start.astype(int).tolist()
    font, scale = int(rng.integers(8)), log_uniform(rng, 0.2, 1.5)
    if rng.random() < 0.5:
        left, right = (x + rng.integers(300, size=2) * (-1, 1)).tolist()
        tall = round(24 * scale)
        cv2.rectangle(
            canvas, (left, y - tall - 6), (right, y + 8), (9, 9, 9, 255), int(rng.choice([1, -1]))
        )
        cv2.rectangle(canvas, (left, y - tall), (right, y + 2), colour, -1)
        colour = (255.0 * (rng.random() < 0.7),) * 3 + (255,)
    cv2.putText(canvas, text, (x, y), font, scale, colour, 1, cv2.LINE_AA)


def _fixed(points: FloatArray) -> np.ndarray:
    return np.rint(points * 2**_FINE).astype(np.int32)
