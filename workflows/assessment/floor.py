"""Floor maps of where a person would be seen, estimated from the geometry.

The room is traced once, at the nodes of a lattice. A body is then moved over the floor, and each
point of its surface reads the nearest node. The body casts no shadow on itself.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.jit.kernels import kernel
from ...core.rig import Rig
from ...recognizer.geometry.parallax import laser_position, parallax
from ...recognizer.geometry.room import FLOOR, tolerance
from ...sim.rooms.plan import FloorPlan
from ...sim.truth.coverage import lit_and_seen
from ...sim.vectors import dot, minus, row
from .mannequin import GIRTH, BodySamples, surface

ENOUGH_SHARE, ENOUGH_STRIPE = 0.5, 0.75  # of the body, and metres: it is seen
LEAST_STRIPE = 0.25  # metres: part of it is
_MOST_CELLS, _FINEST = 1500, 0.15  # metres
_HEIGHTS = np.concatenate([np.arange(0.025, 0.3, 0.05), np.arange(0.35, 1.8, 0.1)])
_SMOOTHING = 0.08  # metres over which a line is spread, so that no sample misses it
_CHEST = 1.2  # metres: what is solid there walls the floor off


@dataclass(frozen=True, eq=False)
class FloorMap:
    """What is seen of a person in each cell (rows along Y, columns along X).

    Values are the median over the headings that fit there, and NaN where none does.
    """

    xs: FloatArray
    """The middles of the columns, in metres."""
    ys: FloatArray
    step: float
    share: FloatArray
    """Of the surface that faces the rig, the part that is lit and in view."""
    stripe: FloatArray
    """The metres of stripe that the camera sees on the body."""

    @property
    def free(self) -> BoolArray:
        return np.isfinite(self.share)

    @property
    def seen(self) -> BoolArray:
        return (self.share >= ENOUGH_SHARE) & (self.stripe >= ENOUGH_STRIPE)

    @property
    def missed(self) -> BoolArray:
        return self.stripe < LEAST_STRIPE

    @property
    def area(self) -> float:
        """The square metres of floor on which the person fits."""
        return float(self.free.sum() * self.step**2)

    def has_room(self, spot: FloatArray) -> bool:
        """Whether the person fits in all four cells round a place."""
        near = [
            np.abs(axis - at) < self.step for axis, at in ((self.ys, spot[1]), (self.xs, spot[0]))
        ]
        return bool(self.free[np.ix_(*near)].sum() == 4)

    def share_of(self, cells: BoolArray) -> float:
        """The share of the free floor that `cells` make."""
        return float(cells.sum() / max(self.free.sum(), 1))


class _Lattice(NamedTuple):
    density: FloatArray  # (X, Y, heights)
    found: FloatArray  # (X, Y)
    corner: FloatArray
    pitch: float


class VisibleLines:
    """The lines that the camera can see in a room, wherever a body might come to be."""

    def __init__(self, rig: Rig, plan: FloorPlan) -> None:
        self._rig, self._plan, self._eye = rig, plan, np.array(rig.camera.position)
        low, high = plan.outline.min(axis=0), plan.outline.max(axis=0)
        if not plan.is_enclosed:  # such a floor goes on far behind the rig
            low[1] = min(max(low[1], min(self._eye[1], rig.origins[:, 1].min())), high[1] - 1)
        self.step = max(math.sqrt(np.prod(high - low) / _MOST_CELLS), _FINEST)
        counts = np.ceil((high - low) / self.step).astype(int)
        self._corner = (low + high - counts * self.step) / 2
        self.xs, self.ys = (
            at + (np.arange(n) + 0.5) * self.step
            for at, n in zip(self._corner, counts, strict=True)
        )
        self.cells = np.stack(np.meshgrid(self.xs, self.ys), axis=-1)
        """The middles (rows, columns, 2)."""
        across, along = (
            at + np.arange(2 * n + 1) * self.step / 2
            for at, n in zip(self._corner, counts, strict=True)
        )
        self._nodes = np.stack(np.meshgrid(across, along, _HEIGHTS, indexing="ij"), axis=-1)

    def map(
        self, lying: bool, found: Callable[[FloatArray], FloatArray] = np.ones_like
    ) -> FloorMap:
        """`found` gives the share of stripes that are bright enough, by distance over the floor."""
        body, spots = surface(lying), self.cells[self._inside]
        spines = np.pad(spots, ((0, 0), (0, 1)))[:, None, None] + body.spine
        fits = self._plan.clearance(spines).min(axis=2) > GIRTH
        bright = found(np.linalg.norm(self._nodes[:, :, 0, :2] - self._eye[:2], axis=-1))
        levels = np.abs(body.points[0, :, 2, None] - _HEIGHTS).argmin(axis=1)
        lattice = _Lattice(self._density, bright, self._corner, self.step / 2)
        tallies = _tally(lattice, spots, fits, body, levels, self._eye, laser_position(self._rig))
        values = np.full((2, *self._inside.shape), np.nan)
        values[:, self._inside] = np.ma.median(np.ma.masked_invalid(tallies), axis=2).filled(np.nan)
        return FloorMap(self.xs, self.ys, self.step, *values)

    @cached_property
    def _density(self) -> FloatArray:
        """At each node, the lines to a metre across them; NaN where none could be seen."""
        rig, points = self._rig, self._nodes.reshape(-1, 3)
        usable = np.flatnonzero(_stands_out(rig, points))
        usable = usable[lit_and_seen(points[usable], self._plan.meshes, rig)]
        density = np.full(len(points), np.nan)
        density[usable] = _line_density(rig, points[usable])
        return density.reshape(self._nodes.shape[:3])

    @cached_property
    def _inside(self) -> BoolArray:
        """The cells of the room itself, where furniture stands in for walls and shuts some out."""
        chests = np.pad(self.cells, ((0, 0), (0, 0), (0, 1)), constant_values=_CHEST)
        clear = self._plan.clearance(chests) > self.step / 2
        count, regions = cv2.connectedComponents(clear.astype(np.uint8), connectivity=4)
        lit = np.isfinite(self._density[1::2, 1::2]).sum(axis=2).T
        merit = np.bincount(np.ravel(regions), np.ravel(clear * (lit + 1e-3)), count)
        return clear & (regions == merit.argmax())


def _stands_out(rig: Rig, points: FloatArray) -> BoolArray:
    """Which points move a stripe far enough from where the floor would put it."""
    if rig.lasers[1:]:
        return np.any([_stands_out(rig.head(0, lines), points) for lines in rig.lasers], axis=0)
    lever, height = abs(parallax(rig)), max(laser_position(rig)[2], FLOOR)
    shift = lever * points[:, 2] / height
    return (points[:, 2] > FLOOR) & (shift > tolerance(lever) * rig.camera.local(points)[:, 2])


def _line_density(rig: Rig, points: FloatArray) -> FloatArray:
    density, rays, ranges, origin = np.zeros(len(points)), points, 0.0, None
    for sheet, (_, normal, _) in zip(rig.sheets, rig.axes, strict=True):
        if sheet.origin != origin:
            origin, rays = sheet.origin, points - sheet.origin
            ranges = np.linalg.norm(rays, axis=1)
        cone = math.radians(sheet.cone)
        off = np.abs(rays @ normal - ranges * math.sin(cone)) / math.cos(cone)
        density += np.maximum(_SMOOTHING - off, 0)
    return density / _SMOOTHING**2


@kernel
def _tally(
    lattice: _Lattice,
    spots: FloatArray,
    fits: BoolArray,
    body: BodySamples,
    levels: IntArray,
    eye: FloatArray,
    laser: FloatArray,
) -> FloatArray:
    """The share in view and the metres of stripe (2, spots, headings).

    A patch carries as much stripe as its cross-section to the laser, times the lines' density.
    """
    (density, found, corner, pitch), points, normals = lattice, body.points, body.normals
    tallies = np.full((2, len(spots), len(points)), np.nan)
    for spot in range(len(spots)):
        for heading in range(len(points)):
            if not fits[spot, heading]:
                continue
            facing, lit, stripe = 1e-9, 0.0, 0.0
            for k in range(points.shape[1]):
                x, y, z = row(points[heading], k)
                here, normal = (x + spots[spot, 0], y + spots[spot, 1], z), row(normals[heading], k)
                to_laser = minus((laser[0], laser[1], laser[2]), here)
                section = dot(normal, to_laser)
                if section <= 0 or dot(normal, minus((eye[0], eye[1], eye[2]), here)) <= 0:
                    continue
                section /= math.sqrt(dot(to_laser, to_laser))
                facing += section
                i = min(max(round((here[0] - corner[0]) / pitch), 0), density.shape[0] - 1)
                j = min(max(round((here[1] - corner[1]) / pitch), 0), density.shape[1] - 1)
                if density[i, j, levels[k]] >= 0:
                    lit += section * found[i, j]
                    stripe += section * found[i, j] * body.area * density[i, j, levels[k]]
            tallies[0, spot, heading], tallies[1, spot, heading] = lit / facing, stripe
    return tallies
