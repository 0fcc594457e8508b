"""The mesh that a scan is compared with."""

from functools import cached_property

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...sim.tracing.secondary.proximity import SurfaceIndex
from ..reconstruction.normals import unit


class ReferenceMesh:
    """Triangles in units of their own. Their winding does not matter."""

    def __init__(self, vertices: FloatArray, faces: IntArray) -> None:
        a, b, c = (np.asarray(vertices, float)[corner] for corner in faces.T)
        spans = np.cross(b - a, c - a)
        self.areas, self.normals = np.linalg.norm(spans, axis=1) / 2, unit(spans)
        if not self.areas.sum() > 0:
            raise InputError("its triangles have no area")
        self.index = SurfaceIndex(vertices, faces)

    def sample(self, count: int) -> tuple[FloatArray, IntArray]:
        """Points spread evenly over the surface, and their faces. They are always the same."""
        rng, ends = np.random.default_rng(0), self.areas.cumsum()
        faces = ends.searchsorted((np.arange(count) + 0.5) / count * ends[-1])
        corners = self.index.vertices[self.index.faces[faces]]
        return np.einsum("nk,nkx->nx", rng.dirichlet(np.ones(3), count), corners), faces

    @cached_property
    def outline(self) -> FloatArray:
        return self.sample(5000)[0]

    @cached_property
    def size(self) -> float:
        return size_of(self.outline)

    def tangent_planes(self, points: FloatArray) -> tuple[FloatArray, FloatArray]:
        """The nearest place to each point, and the distance's unit gradient, in either sign."""
        feet = self.index.nearest(points)
        away = points - feet.points
        is_on = np.vecdot(away, away) < (1e-7 * self.size) ** 2
        return feet.points, np.where(is_on[:, None], self.normals[feet.faces], unit(away))


def size_of(points: FloatArray) -> float:
    """The greatest width in any direction, but for strays."""
    directions = unit(np.random.default_rng(0).normal(size=(200, 3)))
    reaches = points[:: len(points) // 5000 + 1] @ directions.T
    return float(np.ptp(np.quantile(reaches, [0.001, 0.999], axis=0), axis=0).max())
