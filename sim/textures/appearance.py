"""What a mesh looks like: its coats, and where on their images each triangle lies."""

from bisect import bisect
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...scenes.schema.look import ROUGHNESSES
from .mipmap import Mipmap

_BORDERS = [(a + b) / 2 for a, b in pairwise(ROUGHNESSES)]


class Coat(NamedTuple):
    """A texture and a finish. Its base colour is `palette` times the texel, in linear RGB."""

    palette: FloatArray  # (3, 3) float32, a colour in each column
    image: Mipmap | None = None  # without one, every texel is (1, 1, 1)
    roughness: float | None = None  # None leaves the gloss as the triangle's material has it
    metal: bool = False
    translucent: bool = False
    glow: float = 0.0  # the light that it gives, over what it would reflect facing the lamps
    grime: float = 0.0  # from 0 to 1: how far broad stains darken it
    infrared: float = 0.0  # as in `surface.infrared`
    tile: float = 1.0  # the natural size of its image, in metres

    @property
    def mean(self) -> FloatArray:
        """Its mean colour, without grime."""
        return self.palette @ self.image.mean if self.image else self.palette.sum(axis=1)

    @property
    def stock(self) -> int | None:
        """The number of the nearest material in `STOCK`, if it has a finish."""
        if self.roughness is None:
            return None
        kind = 1 if self.metal else 2 * self.translucent
        return kind * len(ROUGHNESSES) + bisect(_BORDERS, self.roughness)


def flat(colour: FloatArray | tuple[float, ...]) -> FloatArray:
    """The palette that leaves an image as it is, times a colour."""
    return np.diag(np.asarray(colour, np.float32))


@dataclass(frozen=True, eq=False)
class Texturing:
    """It holds for a mesh's faces however its vertices move."""

    coats: tuple[Coat, ...]
    coat_of: IntArray  # (F,) int32; -1 leaves a face the colour of its material
    uv: FloatArray  # (F, 3, 2) float32
    colours: FloatArray | None = None  # (F, 3, 3) float32: each corner's, which multiplies the coat
