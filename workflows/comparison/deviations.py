"""How far a scan's points are from a mesh, and how much of the mesh they cover."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.errors import InputError
from ...scenes.schema.subjects.sources import METRES
from ..captures.point_clouds import PointCloud
from .alignment import align
from .reference import ReferenceMesh, size_of

USUAL_UNITS = ("m", "cm", "mm", "in")
# As shares of the mesh's size:
WITHIN = 0.01  # how near a point must be to cover a place
STRAY = 0.05  # how far off it must be to count as something else's

_SCANNED = 0.2, 1.35  # the scan's size over the mesh's
_MATCHING = 0.75  # the least share of points that lie on a mesh of the same thing
_SAMPLES = 60_000
_FACING = 0.55  # of the reach: a point whose normal is opposite is then out of it


@dataclass(frozen=True, eq=False)
class Deviations:
    """A cloud beside a mesh. Lengths are in metres, unless a name says otherwise."""

    cloud: PointCloud
    mesh: ReferenceMesh
    units: str = "m"
    """The mesh's."""
    transform: FloatArray | None = None
    """From the cloud's frame to the mesh's (4 × 4), in the mesh's units. None moves nothing."""
    within_mm: float | None = None

    @property
    def size(self) -> float:
        return self.mesh.size * METRES[self.units]

    @property
    def reach(self) -> float:
        """How near a point must be to cover a place."""
        return self.within_mm / 1000 if self.within_mm else WITHIN * self.size

    @cached_property
    def aligned(self) -> tuple[FloatArray, FloatArray]:
        """The points and their normals, in the mesh's frame and units."""
        matrix = np.eye(4) if self.transform is None else self.transform
        assert self.cloud.normals is not None
        points, turn = self.cloud.points / METRES[self.units], matrix[:3, :3].T
        return points @ turn + matrix[:3, 3], self.cloud.normals @ turn

    @cached_property
    def _feet(self) -> tuple[FloatArray, IntArray]:
        feet = self.mesh.index.nearest(self.aligned[0])
        return feet.points, feet.faces

    @cached_property
    def _outwards(self) -> FloatArray:
        """Each face's normal, turned to the side from which most were seen."""
        own = self.mesh.normals[self._feet[1]]
        votes = np.vecdot(own, self.aligned[1])
        sides = np.bincount(self._feet[1], votes, len(self.mesh.normals))
        # A face that few points vouch for goes the way of the mesh's winding.
        sides += 2.0 if votes.sum() >= 0 else -2.0
        return self.mesh.normals * np.where(sides < 0, -1, 1)[:, None]

    @cached_property
    def signed(self) -> FloatArray:
        """Each point's distance from the mesh; positive outside it."""
        away = (self.aligned[0] - self._feet[0]) * METRES[self.units]
        sides = np.vecdot(away, self._outwards[self._feet[1]])
        return np.copysign(np.linalg.norm(away, axis=1), sides)

    @cached_property
    def is_stray(self) -> BoolArray:
        return np.abs(self.signed) > STRAY * self.size

    @property
    def matches(self) -> bool:
        """Whether this is a scan of that mesh at all."""
        return bool(np.mean(np.abs(self.signed) < WITHIN * self.size) >= _MATCHING)

    def at(self, places: FloatArray, faces: IntArray) -> FloatArray:
        """The deviation at places on some faces of the mesh, or NaN where they are not covered."""
        tree, values, reach = self._covering
        keys = np.hstack([places, _FACING * reach * self._outwards[faces]])
        return values[tree.query(keys, distance_upper_bound=reach)[1]]

    @cached_property
    def _covering(self) -> tuple[KDTree, FloatArray, float]:
        """With normals in the tree, a point does not cover the other side of a thin wall."""
        own, reach = ~self.is_stray, self.reach / METRES[self.units]
        keys = np.hstack([self._feet[0][own], _FACING * reach * self._outwards[self._feet[1][own]]])
        return KDTree(keys, balanced_tree=False), np.r_[self.signed[own], np.nan], reach

    @cached_property
    def figures(self) -> dict[str, float]:
        """The errors are of the points that are not strays, if there are any."""
        errors = 1000 * (self.signed if self.is_stray.all() else self.signed[~self.is_stray])
        return {
            "rms_mm": float(np.sqrt(np.mean(errors**2))),
            "mean_mm": float(errors.mean()),
            "median_mm": float(np.median(np.abs(errors))),
            "p95_mm": float(np.quantile(np.abs(errors), 0.95)),
            "max_mm": float(np.abs(errors).max()),
            "coverage": float(np.isfinite(self.at(*self.mesh.sample(_SAMPLES))).mean()),
            "within_mm": 1000 * self.reach,
            "points": len(self.signed),
            "strays": int(self.is_stray.sum()),
        }


def deviations_of(
    cloud: PointCloud,
    mesh: ReferenceMesh,
    units: str | None = None,
    aligning: bool = True,
    within_mm: float | None = None,
) -> Deviations:
    """Compare a cloud with a mesh, after finding the mesh's `units` and pose unless told not to."""
    if len(cloud.points) < 20:
        raise InputError(f"the scan has only {len(cloud.points)} points")
    choices = [units] if units else _likely_units(cloud.points, mesh)
    if not aligning:
        return Deviations(cloud, mesh, choices[0], None, within_mm)
    best = np.inf, choices[0], np.eye(4)
    for name in choices:
        matrix, misfit = align(cloud.points / METRES[name], mesh)
        # A small part of a mesh that is too large may fit about as well.
        if misfit * METRES[name] < 0.7 * best[0]:
            best = misfit * METRES[name], name, matrix
        if misfit < 0.1 * WITHIN * mesh.size:
            break
    return Deviations(cloud, mesh, *best[1:], within_mm)


def _likely_units(points: FloatArray, mesh: ReferenceMesh) -> list[str]:
    """Those that make the mesh about as large as the scan, or larger; the nearest first."""
    size = size_of(points)
    shares = {name: size / (mesh.size * METRES[name]) for name in USUAL_UNITS}
    likely = [name for name, share in shares.items() if _SCANNED[0] <= share <= _SCANNED[1]]
    if not likely:
        raise InputError(
            f"the mesh is {mesh.size:.4g} across and the scan {1000 * size:.4g} mm, which agree in "
            f"none of {', '.join(USUAL_UNITS)}; give --units"
        )
    return sorted(likely, key=lambda name: -shares[name])
