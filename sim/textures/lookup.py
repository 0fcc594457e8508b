"""The base colour of any point on a world's triangles."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray, Whole
from ...core.jit.kernels import inlined, kernel
from ...scenes.schema.settings import Settings
from ..imaging.surface import albedo, dyed
from ..meshes.mesh import Mesh
from ..tracing.pieces import PITCH
from ..tracing.trace import Lit
from ..tracing.view import View
from ..tracing.world import World
from ..vectors import Vector, at, cross, dot, minus, row
from .appearance import Coat
from .catalogue import grime_image
from .mipmap import modulate, stain

_f: Any = np.float32
_NO_COLOURS = np.empty((0, 3, 3), np.float32)


class SurfaceHits(NamedTuple):
    """Places on a world's triangles, in the view's frame."""

    faces: IntArray  # (N,) int32
    positions: FloatArray  # (N, 3) float32
    widths: FloatArray  # (N,) float32: the metres over which a texture is averaged


class Textures:
    """The appearances of the meshes that were gathered into a world."""

    def __init__(self, meshes: Sequence[Mesh], world: World) -> None:
        self.world, count = world, len(world.faces)
        self.coats: list[Coat] = []
        self.coat_of = np.full(count, -1, np.int32)
        """Of each face, or -1."""
        self._uv, self._colours = np.zeros((count, 3, 2), np.float32), _NO_COLOURS
        for mesh, first in zip(meshes, world.starts[:, 1].tolist(), strict=False):
            if not (own := mesh.appearance):
                continue
            faces = slice(first, first + len(mesh.faces))
            np.add(own.coat_of, len(self.coats), out=self.coat_of[faces], where=own.coat_of >= 0)
            self._uv[faces] = own.uv
            self.coats += own.coats
            if own.colours is not None:
                if not len(self._colours):
                    self._colours = np.ones((count, 3, 3), np.float32)
                self._colours[faces] = own.colours

    def of_faces(self, values: Sequence[float]) -> FloatArray:
        """One value for each coat as one for each face, with 0 for those that have none."""
        return np.array([*values, 0], np.float32)[self.coat_of]

    def colours(self, points: SurfaceHits) -> FloatArray:
        """Linear RGB (N, 3). It is white where a face has no coat."""
        plain = [(1, 1, 1) if each.image else each.mean for each in self.coats]
        tints = np.array([*plain, (1, 1, 1)], np.float32)
        uv, colours = _interpolate(self.world, points, self.coat_of, self._uv, tints, self._colours)
        order, starts = _by_coat(points.faces, self.coat_of, len(self.coats))
        for coat, first, stop in zip(
            self.coats, starts.tolist(), starts[1:].tolist(), strict=False
        ):
            if first == stop:
                continue
            chosen = order[first:stop]
            if coat.image:
                palette = np.ascontiguousarray(coat.palette)
                modulate(coat.image.texels, coat.image.levels, palette, uv, chosen, colours)
            if coat.grime:
                grime = grime_image()
                stain(grime.texels, grime.levels, _f(coat.grime), uv, chosen, colours)
        return np.minimum(colours, 1, out=colours)

    @property
    def fades(self) -> FloatArray:
        """How far each face's colour fades in the infrared."""
        return self.of_faces([coat.infrared for coat in self.coats])

    def tints(self, points: SurfaceHits, settings: Settings) -> FloatArray:
        """The base colours (N,) at the laser's wavelength, over those of the faces' materials."""
        wavelength = settings.laser.wavelength_nm
        own = dyed(self.colours(points), self.fades[points.faces], wavelength)
        usual = albedo(settings.palette, wavelength)[self.world.materials[points.faces]]
        return np.where(self.coat_of[points.faces] < 0, _f(1), own / np.maximum(usual, _f(1e-6)))

    def tints_of_sights(
        self, faces: IntArray, sights: FloatArray, pitch: float, settings: Settings
    ) -> FloatArray:
        """The same where `sights` (N, 3), as x/z, y/z and depth, are `pitch` wide in x/z."""
        positions = np.array(sights, _f, order="C")
        positions[:, :2] *= positions[:, 2:]
        return self.tints(SurfaceHits(faces, positions, positions[:, 2] * _f(pitch)), settings)

    def tinted(self, lit: Lit, view: View, settings: Settings) -> Lit:
        """What the laser lights of this world, with its `tints`."""
        used = np.arange(PITCH) < lit.pieces["count"][:, None]
        faces, sights = lit.pieces["face"][used], lit.pieces["sight"].swapaxes(1, 2)[used]
        tints = np.ones(used.shape, _f)
        tints[used] = self.tints_of_sights(faces, sights, 1 / view.projection.fx, settings)
        return lit._replace(tints=tints)


@inlined
def barycentric(world: World, face: Whole, point: Vector) -> tuple[Vector, float]:
    """The weights of a face's corners at a point in its plane, and twice its area."""
    f = np.uintp(face)
    a = at(world.vertices, world.faces[f, 0])
    ab = minus(at(world.vertices, world.faces[f, 1]), a)
    ac = minus(at(world.vertices, world.faces[f, 2]), a)
    normal, offset = cross(ab, ac), minus(point, a)
    squared = dot(normal, normal)
    scale = _f(1) / (squared + _f(1e-36))
    s = _nearly_within(dot(cross(offset, ac), normal) * scale)
    t = _nearly_within(dot(cross(ab, offset), normal) * scale)
    return (_f(1) - s - t, s, t), np.sqrt(squared)


@inlined
def _nearly_within(weight: float) -> float:
    """A pixel's centre may lie beside a face that covers part of the pixel."""
    return min(max(weight, _f(-0.1)), _f(1.1))


@inlined
def blend(corners: FloatArray, face: Whole, weights: Vector, k: int) -> float:
    """Component `k` of what is given at each corner of each face, as (F, 3, ...)."""
    f = np.uintp(face)
    return dot((corners[f, 0, k], corners[f, 1, k], corners[f, 2, k]), weights)


@kernel
def _interpolate(
    world: World,
    points: SurfaceHits,
    coat_of: IntArray,
    uv: FloatArray,
    tints: FloatArray,
    corners: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """Each point's u, v and width in those units, and its colour before any image."""
    faces, positions, widths = points
    places, colours = np.empty((len(faces), 3), _f), np.empty((len(faces), 3), _f)
    for i in range(len(faces)):
        f = np.uintp(faces[i])
        weights, area = barycentric(world, f, row(positions, i))
        covered = (uv[f, 1, 0] - uv[f, 0, 0]) * (uv[f, 2, 1] - uv[f, 0, 1])
        covered -= (uv[f, 1, 1] - uv[f, 0, 1]) * (uv[f, 2, 0] - uv[f, 0, 0])
        places[i, 0], places[i, 1] = blend(uv, f, weights, 0), blend(uv, f, weights, 1)
        places[i, 2] = widths[i] * np.sqrt(abs(covered) / area)
        for k in range(3):
            colours[i, k] = tints[coat_of[f], k]
            if len(corners):
                colours[i, k] *= max(blend(corners, f, weights, k), _f(0))
    return places, colours


@kernel
def _by_coat(faces: IntArray, coat_of: IntArray, coats: int) -> tuple[IntArray, IntArray]:
    """The points in order of coat, by a counting sort, and each coat's first."""
    ends, order = np.zeros(coats + 2, np.uint32), np.empty(len(faces), np.uint32)
    for face in faces:
        ends[np.uintp(coat_of[np.uintp(face)] + 2)] += 1
    for coat in range(1, len(ends)):
        ends[coat] += ends[coat - 1]
    for i in range(len(faces)):
        slot = np.uintp(coat_of[np.uintp(faces[i])] + 1)
        order[ends[slot]] = i
        ends[slot] += 1
    return order, ends[:-1]
