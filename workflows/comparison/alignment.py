"""Rigid registration of points to a mesh, from any starting pose.

Point-to-plane ICP (Chen and Medioni, 1992) runs from several hundred rotations at once, on a few
points and a table of distances. The best go on with more points, and exact distances.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import FloatArray, IntArray
from .reference import ReferenceMesh, size_of

_STARTS = 600
_TABLE = 36  # cells along the mesh's size
_SPIN = 5  # degrees
_CAP = 0.02  # of the mesh's size: a point that is further off counts as no worse

_Planes = Callable[[FloatArray], tuple[FloatArray, FloatArray]]


class RigidMotions(NamedTuple):
    """Rotations (S, 3, 3) and the shifts (S, 3) that follow them."""

    rotations: FloatArray
    shifts: FloatArray

    def applied(self, points: FloatArray) -> FloatArray:
        return points @ self.rotations.mT + self.shifts[:, None]

    def chosen(self, which: IntArray | list[int]) -> "RigidMotions":
        return RigidMotions(self.rotations[which], self.shifts[which])

    def joined(self, other: "RigidMotions") -> "RigidMotions":
        return RigidMotions._make(map(np.concatenate, zip(self, other, strict=True)))

    def turned(self, turns: FloatArray, centres: FloatArray) -> "RigidMotions":
        """Then turned about `centres` by rotation vectors (S, 3)."""
        more = Rotation.from_rotvec(turns).as_matrix()
        shifts = (more @ (self.shifts - centres)[..., None])[..., 0] + centres
        return RigidMotions(more @ self.rotations, shifts)


def align(points: FloatArray, mesh: ReferenceMesh) -> tuple[FloatArray, float]:
    """The 4 × 4 matrix that lays points, in the mesh's units, on the mesh; and their misfit.

    Of poses that fit alike, the one that the points have already is taken.
    """
    rng, size, exact = np.random.default_rng(0), mesh.size, mesh.tangent_planes
    some = points[rng.choice(len(points), min(len(points), 20_000), replace=False)]
    table, motions = _tabulated(mesh), _starts(some, mesh, rng)
    for count, steps, kept in (96, 6, 200), (160, 10, 24):
        motions = _icp(some[:count], motions, table, size, 0.1, steps)
        motions = _best(some[: 2 * count], motions, table, size, kept)
    motions = _best(some[:2000], _icp(some[:300], motions, exact, size, 0.02, 8), exact, size, 3)
    # A small feature of a round or a square part does not pull it round, so try each way.
    spun = _best(some[:500], _spun(motions.chosen([0]), mesh), exact, size, 5)
    motions = RigidMotions(np.eye(3)[None], np.zeros((1, 3))).joined(motions).joined(spun)
    motions = _icp(some[:1000], motions, exact, size, 0.01, 8)
    misfits = _misfits(some[:4000], motions, exact, size)
    motions = motions.chosen([0 if misfits[0] <= 1.02 * misfits.min() else int(misfits.argmin())])
    motions = _icp(some, motions, exact, size, 0.005, 20)
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = motions.rotations[0], motions.shifts[0]
    return matrix, float(_misfits(some, motions, exact, size)[0])


def _starts(points: FloatArray, mesh: ReferenceMesh, rng: np.random.Generator) -> RigidMotions:
    """The 24 ways to match principal axes, and rotations at random."""
    own, theirs = _axes(points), _axes(mesh.outline)
    matched = theirs @ Rotation.create_group("O").as_matrix() @ own.T
    drawn = Rotation.from_quat(rng.normal(size=(_STARTS, 4))).as_matrix()
    rotations, middle = np.concatenate([matched, drawn]), mesh.outline.mean(axis=0)
    # The less of the mesh that was scanned, the further from its middle the scan may lie.
    spare = np.clip(1.6 * (1 - size_of(points) / mesh.size), 0, 1)
    places = middle + spare * (rng.choice(mesh.outline, len(rotations)) - middle)
    return RigidMotions(rotations, places - rotations @ points.mean(axis=0))


def _axes(points: FloatArray) -> FloatArray:
    """Principal axes, as the columns of a rotation."""
    axes = np.linalg.eigh(np.cov(points.T))[1]
    return axes * np.linalg.det(axes)


def _spun(motion: RigidMotions, mesh: ReferenceMesh) -> RigidMotions:
    """One motion, followed by each turn about each of the mesh's principal axes."""
    angles = np.radians(np.arange(_SPIN, 360, _SPIN))
    turns = np.multiply.outer(angles, _axes(mesh.outline).T).reshape(-1, 3)
    return motion.turned(turns, mesh.outline.mean(axis=0))


def _tabulated(mesh: ReferenceMesh) -> _Planes:
    """`tangent_planes`, looked up on a grid."""
    cell = mesh.size / _TABLE
    low = mesh.outline.min(axis=0) - 2 * cell
    shape = np.ceil((mesh.outline.max(axis=0) - low) / cell).astype(int) + 3
    feet, normals = mesh.tangent_planes(low + cell * np.indices(shape).reshape(3, -1).T)
    strides = np.array([shape[1] * shape[2], shape[2], 1])

    def planes(points: FloatArray) -> tuple[FloatArray, FloatArray]:
        cells = (np.rint((points - low) / cell).clip(0, shape - 1) @ strides).astype(np.intp)
        return feet.take(cells, axis=0), normals.take(cells, axis=0)

    return planes


def _residuals(moved: FloatArray, planes: _Planes) -> tuple[FloatArray, FloatArray]:
    feet, normals = (each.reshape(moved.shape) for each in planes(moved.reshape(-1, 3)))
    return np.einsum("smx,smx->sm", feet - moved, normals), normals


def _icp(
    points: FloatArray,
    motions: RigidMotions,
    planes: _Planes,
    size: float,
    scale: float,
    steps: int,
) -> RigidMotions:
    """Damped Gauss-Newton steps, with Cauchy weights of this `scale`, as a share of `size`."""
    for _ in range(steps):
        moved = motions.applied(points)
        (gaps, normals), centres = _residuals(moved, planes), moved.mean(axis=1)
        slopes = np.concatenate([np.cross(moved - centres[:, None], normals) / size, normals], 2)
        weighted = (slopes / (1 + (gaps / (scale * size)) ** 2)[..., None]).mT
        system = weighted @ slopes + 0.01 * scale * len(points) * np.eye(6)
        turns, shifts = np.split(np.linalg.solve(system, weighted @ gaps[..., None])[..., 0], 2, 1)
        motions = motions.turned(turns / size, centres)
        motions = motions._replace(shifts=motions.shifts + shifts)
        if max(np.abs(turns).max(), np.abs(shifts).max()) < 2e-6 * size:
            break
    return motions


def _misfits(points: FloatArray, motions: RigidMotions, planes: _Planes, size: float) -> FloatArray:
    gaps = _residuals(motions.applied(points), planes)[0]
    return np.sqrt(np.square(gaps).clip(max=(_CAP * size) ** 2).mean(axis=1))


def _best(
    points: FloatArray, motions: RigidMotions, planes: _Planes, size: float, count: int
) -> RigidMotions:
    """The `count` that fit best, of which no two are nearly the same."""
    motions = motions.chosen(np.argsort(_misfits(points, motions, planes, size)))
    marks, kept = motions.applied(points[:8]).reshape(len(motions.shifts), -1), [0]
    for k in range(1, len(marks)):
        if len(kept) < count and np.abs(marks[kept] - marks[k]).max(axis=1).min() > 0.03 * size:
            kept.append(k)
    return motions.chosen(kept)
