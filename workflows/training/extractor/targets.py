"""What the network should say of a frame, from the true centres."""

import math

import numpy as np

from ....core.arrays import FloatArray
from ....core.jit.kernels import inlined, kernel
from ....recognizer.extraction.learnt.network import COS, HEAT, LOG_WIDTH, SIN, STRIDE

WEIGHT = 4  # the channel after the network's own
BURNT = 1.5  # of white: light that counts towards a stripe's width, however bright its middle is
_FURTHEST = 40  # pixels from the centre


@kernel
def cross_sections(light: FloatArray, centres: FloatArray) -> tuple[FloatArray, FloatArray]:
    """The light at each of `centres` (N, 3), as u, v and angle, and the width that it looks."""
    peaks, widths = np.empty(len(centres)), np.zeros(len(centres))
    for n in range(len(centres)):
        u, v, dx, dy = (
            centres[n, 0],
            centres[n, 1],
            -math.sin(centres[n, 2]),
            math.cos(centres[n, 2]),
        )
        peaks[n] = _sampled(light, u, v)
        edge = min(0.4 * peaks[n], BURNT)
        for way in (-1, 1):
            before = peaks[n]
            for step in range(1, _FURTHEST):
                now = _sampled(light, u + way * step * dx, v + way * step * dy)
                if now <= edge:
                    widths[n] += (before - edge) / (before - now + 1e-12)
                    break
                widths[n], before = widths[n] + 1, now
    return peaks, widths


@inlined
def _sampled(image: FloatArray, u: float, v: float) -> float:
    u, v = min(max(u, 0), image.shape[1] - 1.001), min(max(v, 0), image.shape[0] - 1.001)
    x, y = int(u), int(v)
    upper = image[y, x] + (image[y, x + 1] - image[y, x]) * (u - x)
    lower = image[y + 1, x] + (image[y + 1, x + 1] - image[y + 1, x]) * (u - x)
    return upper + (lower - upper) * (v - y)


@kernel
def draw_target(
    centres: FloatArray, widths: FloatArray, plain: np.ndarray, shape: tuple[int, int]
) -> FloatArray:
    """Cells (rows, columns, 5). Near centres that are not `plain` to see, the weight is 0."""
    target = np.zeros((shape[0] // STRIDE, shape[1] // STRIDE, 5), np.float32)
    nearest = np.zeros(target.shape[:2], np.float32)
    target[:, :, WEIGHT] = 1
    for n in range(len(centres)):
        x, y = (centres[n, 0] + 0.5) / STRIDE - 0.5, (centres[n, 1] + 0.5) / STRIDE - 0.5
        sigma = max(1.3, 0.2 * widths[n]) / STRIDE
        reach, turn = 2.6 * sigma, 2 * centres[n, 2]
        shape_of = math.log(max(widths[n], 1)), math.cos(turn), math.sin(turn)
        for row in range(max(math.ceil(y - reach), 0), min(int(y + reach) + 1, len(target))):
            for k in range(max(math.ceil(x - reach), 0), min(int(x + reach) + 1, target.shape[1])):
                heat = math.exp(-0.5 * ((row - y) ** 2 + (k - x) ** 2) / sigma**2)
                if heat > nearest[row, k]:
                    cell, nearest[row, k] = target[row, k], heat
                    cell[HEAT], cell[WEIGHT] = min(1.25 * heat, 1) * plain[n], plain[n]
                    cell[LOG_WIDTH], cell[COS], cell[SIN] = shape_of
    return target
