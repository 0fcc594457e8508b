"""Procedural patterns of building materials. All of them tile.

A pattern is three weights for each texel, one for each colour of a palette.
"""

import cv2
import numpy as np

from ...core.arrays import FloatArray

Rng = np.random.Generator

SIDE = 256
ACROSS = np.tile((np.arange(SIDE, dtype=np.float32) + 0.5) / SIDE, (SIDE, 1))
DOWN = ACROSS.T


def noise(rng: Rng, cycles: float, stretch: float = 1.0, falloff: float = 1.0) -> FloatArray:
    """Fractal noise of unit variance, by spectral synthesis.

    Its amplitude falls as a power of the frequency from `cycles` a tile on, and its features are
    `stretch` times as wide as they are tall.
    """
    across, down = np.fft.rfftfreq(SIDE, 1 / SIDE), np.fft.fftfreq(SIDE, 1 / SIDE)[:, None]
    squared = ((across * stretch) ** 2 + down**2).astype(np.float32) / np.float32(cycles**2)
    white = rng.random((*squared.shape, 2), np.float32) - np.float32(0.5)
    spectrum = white.view(np.complex64)[..., 0] * (1 + squared) ** np.float32(-falloff / 2)
    spectrum[0, 0] = 0
    image = np.fft.irfft2(spectrum)
    return image / image.std()


def layered(second: FloatArray, third: FloatArray | float, shade: FloatArray | float) -> FloatArray:
    """The weights of a ground with two colours over it in turn, all times a shade of about 1."""
    second, top = np.clip(second, 0, 1), np.clip(third, 0, 1) + np.zeros_like(second)
    weights = np.dstack([(1 - second) * (1 - top), second * (1 - top), top])
    return weights * np.atleast_3d(np.clip(0.8 * shade, 0, 1))


def _grain(rng: Rng) -> tuple[FloatArray, FloatArray]:
    """Growth rings that wander, and fibres."""
    rings = (DOWN * rng.integers(6, 20) + rng.uniform(0.3, 1.2) * noise(rng, 4, 4, 3)) % 1
    fibres = noise(rng, 60, 25)
    return 0.55 * rings**3 + 0.15 * noise(rng, 6, 8, 1.4) + 0.1 * fibres + 0.2, fibres


def wood(rng: Rng) -> FloatArray:
    late, fibres = _grain(rng)
    return layered(late, 0, 1 + 0.05 * fibres)


def _courses(rng: Rng, columns: int, rows: int, shifts: FloatArray) -> tuple[FloatArray, ...]:
    """Texels to the nearest joint, and a random number for each unit, in rows that are shifted."""
    row = (DOWN * rows).astype(int)
    along = (ACROSS * columns + shifts[row]) % columns
    ends = (0.5 - abs(along % 1 - 0.5)) / columns, (0.5 - abs(DOWN * rows % 1 - 0.5)) / rows
    return SIDE * np.minimum(*ends), rng.random((rows, columns))[row, along.astype(int)]


def planks(rng: Rng) -> FloatArray:
    joint, own = _courses(rng, int(rng.integers(1, 3)), 8, rng.random(8))
    late, fibres = _grain(rng)
    late = late[np.arange(SIDE)[:, None], ((ACROSS + own) * SIDE).astype(int) % SIDE]
    return layered(0.7 * late + 0.5 * own - 0.1, 1.1 - joint, 1 + 0.05 * fibres)


def tiles(rng: Rng) -> FloatArray:
    joint, own = _courses(rng, 2, 2, np.zeros(2))
    clouds = 0.3 + 0.12 * noise(rng, 4, 1, rng.uniform(0.5, 1.5)) + 0.3 * own
    return layered(clouds, rng.uniform(1.1, 2.2) - joint, 1)


def brick(rng: Rng) -> FloatArray:
    joint, own = _courses(rng, 4, 12, np.arange(12) / 2)
    grit = noise(rng, 20, 1, 0.8)
    return layered(own + 0.1 * noise(rng, 8), 2.2 - joint + 0.3 * grit, 1 + 0.1 * grit)


def plaster(rng: Rng) -> FloatArray:
    return layered(0.3 + 0.1 * noise(rng, 2, 1, 1.5), 0, 1 + 0.02 * noise(rng, 50))


def concrete(rng: Rng) -> FloatArray:
    pits = noise(rng, 50, 1, 2) - 2.4
    return layered(0.4 + 0.22 * noise(rng, 2, 1, 1.2), pits, 1 + 0.05 * noise(rng, 60))


def terrazzo(rng: Rng) -> FloatArray:
    dark, pale = (3 * (noise(rng, rng.uniform(25, 60), 1, 4) - 0.8) for _ in range(2))
    return layered(dark, pale, 1 + 0.04 * noise(rng, 6))


def marble(rng: Rng) -> FloatArray:
    veins = 0.8 - 9 * abs(noise(rng, 2, 1.5, 2.3))
    return layered(0.3 + 0.2 * noise(rng, 3, 1, 1.5), veins * (0.5 + 0.3 * noise(rng, 2, 1, 3)), 1)


def carpet(rng: Rng) -> FloatArray:
    tufts = noise(rng, 70, 1, 2)
    flecks = rng.uniform(0, 1) * (noise(rng, 70, 1, 2) - 1.3)
    return layered(0.4 + 0.25 * tufts, flecks, 1 + 0.05 * noise(rng, 3, 1, 1.5) + 0.08 * tufts)


def brushed_metal(rng: Rng) -> FloatArray:
    scratches = np.zeros((SIDE, SIDE), np.uint8)
    for start, end in rng.integers(0, SIDE, (rng.integers(3, 25), 2, 2)).tolist():
        cv2.line(scratches, start, end, int(rng.integers(20, 110)), 1, cv2.LINE_AA)
    stains = 0.3 + 0.2 * noise(rng, 2, 1, 1.5)
    return layered(stains, scratches / np.float32(255), 1 + 0.09 * noise(rng, 90, 60))


def rust(rng: Rng) -> FloatArray:
    patches = noise(rng, 3, 1, 1.2)
    return layered(patches + 0.3, patches - 1.2, 1 + 0.08 * noise(rng, 50))


def perforated(rng: Rng) -> FloatArray:
    """A pegboard or an optical table."""
    radius = SIDE / 4 * np.hypot(ACROSS * 4 % 1 - 0.5, DOWN * 4 % 1 - 0.5)
    return layered(0.3 + 0.1 * noise(rng, 3), rng.uniform(5, 16) - radius, 1)


def slats(rng: Rng) -> FloatArray:
    """A blind, a radiator or a slotted table."""
    phase = DOWN * 8 % 1
    return layered(phase + 0.05 * noise(rng, 3), 20 * (phase - rng.uniform(0.7, 0.92)), 1)
