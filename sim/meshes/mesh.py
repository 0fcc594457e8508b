"""Triangles, as the scanner sees them."""

import math
from dataclasses import dataclass, replace
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Self

import cv2
import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.labels import Part

if TYPE_CHECKING:
    from ..textures.appearance import Texturing

Position = tuple[float, float, float]

FARTHEST = 1e6  # metres; kernels turn coordinates into indices, which must not overflow


class Material(IntEnum):
    """What a triangle is made of. The scene's `surface` table says how each one reflects.

    The numbers after the last are those of `Palette.furniture`.
    """

    WALL = 0
    FLOOR = 1
    THING = 2  # furniture, seats, objects and bags
    SKIN = 3
    HAIR = 4  # fur too
    TOP = 5
    BOTTOM = 6
    SHOES = 7
    # A drawn room's furnishings, whose reflectances are fixed.
    GLASS = 8
    BLACK_FABRIC, DARK_FABRIC, MID_FABRIC, PALE_FABRIC, WHITE_FABRIC = range(9, 14)
    BLACK_PAINT, DARK_PAINT, MID_PAINT, PALE_PAINT, WHITE_PAINT = range(14, 19)
    MESH = 19  # a subject from a mesh file


FABRICS = tuple(each for each in Material if each.name.endswith("_FABRIC"))
PAINTS = tuple(each for each in Material if each.name.endswith("_PAINT"))
_GREYS = 0.04, 0.1, 0.22, 0.45, 0.75
FURNISHINGS = {Material.GLASS: 0.005} | dict(zip(FABRICS + PAINTS, 2 * _GREYS, strict=True))
"""The diffuse reflectance of each."""


@dataclass(frozen=True, eq=False)
class Mesh:
    """An open or closed surface, in metres. Both sides of a triangle reflect and cast shadows.

    The arrays are C-contiguous, and every index in `faces` is in range: kernels rely on it.
    """

    vertices: FloatArray  # (V, 3) float32
    faces: IntArray  # (F, 3) int32
    parts: IntArray  # (F,) uint8, each a `Part`
    materials: IntArray  # (F,) uint8, each a `Material`, or a later number
    inverted_faces: bool = False  # whether part is inside out, which rules out back-face culling
    appearance: "Texturing | None" = None  # its textures, in a scene that has a `look`
    source: Path | None = None  # the file that it came from, which may hold its colours

    @classmethod
    def uniform(cls, vertices: FloatArray, faces: IntArray, part: Part, material: int) -> Self:
        """A mesh that is one part and one material throughout."""
        return cls(
            np.ascontiguousarray(vertices, np.float32),
            np.ascontiguousarray(faces, np.int32),
            np.full(len(faces), part, np.uint8),
            np.full(len(faces), material, np.uint8),
        )

    def placed(self, position: Position, yaw: float = 0.0) -> Self:
        """Turned `yaw` degrees anticlockwise, seen from above, then moved to `position`."""
        if not len(self.vertices):  # which OpenCV would refuse
            return self
        c, s, (x, y, z) = math.cos(math.radians(yaw)), math.sin(math.radians(yaw)), position
        move = np.array([[c, -s, 0, x], [s, c, 0, y], [0, 0, 1, z]], np.float32)
        vertices = np.asarray(cv2.transform(self.vertices[None], move)[0])
        return replace(self, vertices=vertices)
