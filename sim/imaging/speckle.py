"""Laser speckle, as a fixed pattern that multiplies the stripe."""

import math

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.caching import memoized
from ...core.streams import key
from ...scenes.schema.settings import Settings

SIZE = 1 << 18
STRIDE = 1543  # the pattern is one long ring; the pixel below lies this far along it
OVERHANG = 256  # its start is repeated after its end, so that short stretches need no wrapping
NONE = np.ones(1, np.float32)


def grain(settings: Settings) -> float:
    """The width σ, in pixels, of the Gaussian that stands for the speckle's autocovariance.

    Its area, 2πσ², is the coherence area of a round pupil, 4 (λ N)² / π.
    """
    if settings.lens.speckle_px:
        return settings.lens.speckle_px
    size = settings.laser.wavelength_nm / 1000 * settings.lens.f_number / settings.sensor.pixel_um
    return math.sqrt(2) / math.pi * size


def contrast(settings: Settings) -> float:
    """Standard deviation over mean, after a square pixel has averaged the grains in it."""
    return settings.laser.speckle * averaged(grain(settings))


def averaged(s: float) -> float:
    """The share of its contrast that speckle of grain `s` keeps within a pixel."""
    overlap = s * math.sqrt(2 * math.pi) * math.erf(1 / (s * math.sqrt(2)))
    return overlap + 2 * s * s * math.expm1(-1 / (2 * s * s))


def starts(seed: int, index: int, lines: int) -> IntArray:
    """Where each line's pattern starts (lines, 2): on the room in any scan, and on one subject."""
    first = [key(seed, each, "speckle") % SIZE for each in (-1, index)]
    return (np.arange(lines)[:, None] * 100_003 + first) % SIZE


def pattern(settings: Settings) -> FloatArray:
    """Factors of mean 1, with the gamma distribution of averaged speckle."""
    if not settings.laser.speckle:
        return NONE
    return _pattern(round(contrast(settings), 4), round(grain(settings), 1))


def image(settings: Settings, start: int, shape: tuple[int, ...]) -> FloatArray:
    """The pattern's factor for each pixel."""
    places = start + STRIDE * np.arange(shape[0])[:, None] + np.arange(shape[1])
    return pattern(settings).take(places & (SIZE - 1), mode="clip")


@memoized(2)
def _pattern(contrast: float, grain: float) -> FloatArray:
    return np.resize(factors(_field(grain), contrast), SIZE + OVERHANG)


def factors(field: FloatArray, contrast: float) -> FloatArray:
    """Speckle from normal noise of unit variance."""
    # Wilson and Hilferty: the cube root of a gamma variable is very nearly normal.
    root = np.maximum(field * np.float32(contrast / 3) + np.float32(1 - contrast**2 / 9), 0)
    return root * root * root


@memoized(8)
def _field(grain: float) -> FloatArray:
    """Normal noise of unit variance whose neighbours correlate as the grains do."""
    field = np.random.default_rng(0).standard_normal(SIZE, np.float32)
    reach = round(2 * grain)
    for step in (1, STRIDE) if reach else ():
        taps = range(-reach - 1, reach + 2)
        field = sum(
            (math.exp(-((k / grain) ** 2)) * np.roll(field, k * step) for k in taps), 0 * field
        )
    return (field - field.mean()) / field.std()
