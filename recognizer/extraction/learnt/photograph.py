"""The stripes of a photograph, whichever way they run."""

import math

import numpy as np

from ....core.arrays import IntArray
from ....core.stripes import Stripes
from .centres import locate
from .layout import crosswise, lay_out
from .network import COS, SIN, StripeMap, matched, scales, stripe_map
from .ridges import Ridge, believed, ridge

STEEP, STEEPEST = (math.tan(math.radians(angle)) for angle in (62, 80))
"""Slopes beyond which a stripe is better sampled the other way, and cannot be sampled this way."""
LOYALTY = 3.0  # how many times more of the stripe must run the other way, to overrule a preference


class FrameAnalysis:
    """A frame, as the network sees it. `off` is the same view with the laser off.

    A stripe is `expected` if its direction and number are known, as they are to a scanner.
    """

    def __init__(self, frame: IntArray, off: IntArray | None, expected: bool = False) -> None:
        self.frame, self.off = frame, None if off is None else matched(off, frame)
        for scale in scales(frame):  # a large frame's stripe may be plainer from further away
            self._map: StripeMap = stripe_map(frame, self.off, scale)
            self._cells = believed(self._map, expected)
            if len(self._cells):
                break

    @property
    def extent(self) -> np.ndarray:
        """How far its stripes run across, and down."""
        cos, sin = self._map.cells[[COS, SIN], self._cells[:, :1], self._cells[:, 1:]].T
        angle = np.arctan2(sin, cos) / 2
        return np.array([np.sum(np.cos(angle) ** 2), np.sum(np.sin(angle) ** 2)])

    def stripes(self, vertical: bool, count: int | None, method: str, both_ways: bool) -> Stripes:
        """Its traces. With `both_ways`, what is too steep for them is sampled crosswise."""
        columns = self.frame.shape[not vertical]
        rough = ridge(self._map, self._cells, vertical, columns)
        rough = rough.where(np.abs(rough.slope) < (STEEP if both_ways else STEEPEST))
        centres, heights = lay_out(*self._located(rough, vertical, method), columns, count)
        frames, rest = np.zeros(len(centres), np.intp), None
        if both_ways:
            rough = ridge(self._map, self._cells, not vertical, self.frame.shape[vertical])
            rough = rough.where(np.abs(rough.slope) < 1.1 / STEEP)
            rest = crosswise(*self._located(rough, not vertical, method), centres, vertical)
        return Stripes(centres, heights, frames, vertical, None, np.ones(len(frames), bool), rest)

    def _located(self, rough: Ridge, vertical: bool, method: str) -> tuple[Ridge, np.ndarray]:
        return locate(self.frame, self.off, vertical, rough, method)


def is_vertical(extent: np.ndarray, preferred: bool | None) -> bool:
    """The way to sample stripes of this `FrameAnalysis.extent`."""
    across, down = extent
    if preferred is None:
        return bool(down > across)
    return bool(LOYALTY * down >= across if preferred else down > LOYALTY * across)
