"""Least squares on a swatch: the parameters that give some statistics."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.optimize import least_squares

from ...core.arrays import FloatArray
from .appearance import Appearance, mismatch
from .swatch import LIGHT, Parameters, Swatch

# Each parameter's least and greatest value, and an offset: the search is on log(value + offset).
RANGES = {
    "sigma": (0.15, 60, 0.2),
    "peak": (1e-3, 3000, 0),
    "ambient": (0, 2, 1e-3),
    "white_e": (20, 4e5, 0),
    "read_noise_e": (0, 1e4, 2),
    "speckle": (0, 1, 0.05),
    "speckle_px": (0.2, 4, 0),
    "glare": (0, 0.8, 0.05),
    "halo": (0, 0.9, 0.05),
    "halo_px": (2, 200, 0),
    "halo_falloff": (1, 4, 0),
    "sharpen": (-1, 3, 1.5),
    "sharpen_px": (0.5, 3, 0),
    "coring": (0, 30, 2),
    "chroma_blur_px": (0, 5, 0.7),
    "saturation": (0.2, 2.5, 0),
    "red_gain": (0.3, 3, 0),
    "blue_gain": (0.3, 3, 0),
    "first_leak": (0, 1, 0.05),
    "second_leak": (0, 1, 0.05),
}
_LOW, _HIGH, _OFFSET = np.transpose([RANGES[name] for name in Parameters._fields])
_STEP = 0.1  # of the differences: wide enough to step over the rounding of grey levels
_PULL = 0.025  # towards the scene's own look, which settles what the statistics leave open
_NO_STRIPE = 5.0  # the mismatch of every statistic, where there is nothing to measure
# What is seen first counts for more.
_WEIGHTS = np.array(
    [2 if k in ("width", "brightness", "background") else 1 for k in Appearance._fields]
)


def _within_range(look: Parameters) -> Parameters:
    return Parameters._make(np.clip(look, _LOW, _HIGH).tolist())


def residuals(found: Appearance | None, goal: Appearance) -> FloatArray:
    """Weighted mismatches. A large one grows only slowly, so that it cannot spoil the others."""
    shares = mismatch(found, goal) if found else np.full(len(goal), _NO_STRIPE)
    return _WEIGHTS * np.arcsinh(4 * shares) / 4


def cost(found: Appearance | None, goal: Appearance) -> float:
    return float(np.square(residuals(found, goal)).sum())


def solve(
    swatch: Swatch,
    goal: Appearance,
    start: Parameters,
    free: Iterable[str],
    steps: int,
    bias: Sequence[float] | FloatArray = (0,),
) -> Parameters:
    """Vary the `free` parameters until the swatch's statistics, plus a `bias`, come near `goal`."""
    chosen = [Parameters._fields.index(name) for name in free]
    values, offset = np.array(_within_range(start)), _OFFSET[chosen]
    least = Parameters._make(_LOW)._replace(sigma=swatch.thinnest)
    values, own = np.maximum(values, least), np.array(_within_range(swatch.usual))
    first, usual, low, high = (
        np.log(each[chosen] + offset) for each in (values, own, np.array(least), _HIGH)
    )
    pull = _PULL * (np.array(chosen) >= len(LIGHT))

    def look_at(x: FloatArray) -> Parameters:
        values[chosen] = np.exp(x) - offset
        return _within_range(Parameters._make(values))

    def errors(x: FloatArray) -> FloatArray:
        found = swatch.appearance(look_at(x))
        found = found and Appearance._make(np.add(found, bias))
        return np.r_[residuals(found, goal), pull * (x - usual)]

    def jacobian(x: FloatArray) -> FloatArray:
        here, moves = errors(x), np.where(x + _STEP > high, -_STEP, _STEP)
        return np.column_stack([(errors(x + move) - here) / move.sum() for move in np.diag(moves)])

    # From 0, the first trust region has a radius of 1.
    found = least_squares(
        lambda move: errors(first + move),
        np.zeros(len(first)),
        lambda move: jacobian(first + move),  # pyright: ignore[reportArgumentType]
        (low - first - 1e-6, high - first + 1e-6),
        ftol=0.01,
        xtol=0.01,
        max_nfev=steps,
    )
    return look_at(first + found.x)
