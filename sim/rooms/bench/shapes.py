"""Closed shapes with one coat each, standing on the origin and facing -Y."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ....core.arrays import FloatArray, IntArray
from ....core.caching import memoized
from ....core.labels import Part
from ...meshes.tubes import Tubes
from ...textures.appearance import Coat
from ...textures.mapping import projected

Profile = Sequence[tuple[float, float]] | FloatArray

_CORNERS = np.array([[1, 1], [-1, 1], [-1, -1], [1, -1]]) / 2


class Solid(NamedTuple):
    """One part of a thing."""

    vertices: FloatArray
    faces: IntArray
    uv: FloatArray
    coat: Coat

    def moved(self, offset: Sequence[float] | FloatArray, matrix: FloatArray | None = None) -> Self:
        """Its vertices times a matrix, plus an offset. The texture goes with them."""
        vertices = self.vertices if matrix is None else self.vertices @ matrix.T
        return type(self)(vertices + offset, self.faces, self.uv, self.coat)


def turn(yaw: float = 0.0, lean: float = 0.0, roll: float = 0.0) -> FloatArray:
    """A rotation in radians: about Y, then with the top leaning back, and then about Z."""
    (cy, cl, cr), (sy, sl, sr) = (map(f, (yaw, lean, roll)) for f in (math.cos, math.sin))
    x, y, z = (cr, 0, sr), (-sl * sr, cl, sl * cr), (-cl * sr, -sl, cl * cr)
    pairs = list(zip(x, y, strict=True))
    return np.array([[cy * a - sy * b for a, b in pairs], [sy * a + cy * b for a, b in pairs], z])


@memoized(64)
def _faces(rings: int, sides: int, looped: bool) -> IntArray:
    tubes = Tubes()
    tubes.add([(0, 0, ring, 1, 1) for ring in range(rings + looped)], sides)
    faces = tubes.mesh(Part.FURNITURE).faces
    return faces[: 2 * rings * sides] % (rings * sides) if looped else faces


def loft(rings: FloatArray, coat: Coat, girth: float = 0.0, looped: bool = False) -> Solid:
    """A skin over rings (R, S, 3) that run anticlockwise about their path.

    Its ends are flat, or `looped` into one another. A texture is wrapped round a `girth`.
    """
    vertices, faces = rings.reshape(-1, 3), _faces(len(rings), rings.shape[1], looped)
    return Solid(vertices, faces, projected(vertices, faces, girth) / np.float32(coat.tile), coat)


def _stacked(outlines: FloatArray, heights: FloatArray) -> FloatArray:
    rings = np.empty((*outlines.shape[:2], 3))
    rings[..., :2], rings[..., 2] = outlines, heights[:, None]
    return rings


def block(width: float, depth: float, height: float, coat: Coat, bevel: float = 0.0) -> Solid:
    """A box, whose upper edges may be bevelled so that they catch the light."""
    levels = [(0, 0), (height - bevel, 0), (height, 2 * bevel)] if bevel else [(0, 0), (height, 0)]
    table = np.array([(width - inset, depth - inset, z) for z, inset in levels])
    return loft(_stacked(table[:, None, :2] * _CORNERS, table[:, 2]), coat)


@memoized()
def _circle(sides: int) -> FloatArray:
    angles = np.arange(sides) * (math.tau / sides)
    return np.column_stack([np.cos(angles), np.sin(angles)])


def lathed(profile: Profile, sides: int) -> FloatArray:
    """The rings of a solid of revolution, from (height, radius) pairs."""
    heights, radii = np.array(profile, float).T
    return _stacked(radii[:, None, None] * _circle(sides), heights)


def lathe(profile: Profile, coat: Coat, sides: int = 20, looped: bool = False) -> Solid:
    girth = math.tau * max(radius for _, radius in profile)
    return loft(lathed(profile, sides), coat, float(girth), looped)


def extrusion(profile: Profile, depth: float, coat: Coat) -> Solid:
    """The solid under a skyline of (x, height) pairs, from left to right, drawn out along Y."""
    x, heights = np.array(profile, float).T
    rings = np.empty((len(x), 4, 3))
    rings[..., 0], rings[..., 1] = x[:, None], depth * _CORNERS[:, 0]
    rings[..., 2] = heights[:, None] * (_CORNERS[:, 1] + 0.5)
    return loft(rings, coat)


def cord(path: FloatArray, radii: FloatArray | float, coat: Coat, sides: int = 8) -> Solid:
    """A round tube along a path (N, 3)."""
    rings, tubes = np.empty((len(path), 5)), Tubes()
    rings[:, :3], rings[:, 3], rings[:, 4] = path, radii, radii
    tubes.add([(x, y, z, a, b) for x, y, z, a, b in rings.tolist()], sides)
    return loft(tubes.mesh(Part.FURNITURE).vertices.astype(float).reshape(-1, sides, 3), coat)
