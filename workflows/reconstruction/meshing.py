"""A triangle mesh from points and their normals.

Poisson reconstruction (Kazhdan, Bolitho and Hoppe, 2006) on a regular grid finds the surface's
shape and closes its holes. It rounds off detail, so each vertex then moves along its normal to a
thin-plate fit of the points.
"""

from typing import NamedTuple

import numpy as np
from scipy import fft, ndimage, sparse
from scipy.sparse.linalg import cg
from scipy.spatial import KDTree
from skimage.measure import marching_cubes

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.errors import InputError
from ...sim.tracing.secondary.proximity import SurfaceIndex
from ..captures.point_clouds import PointCloud
from .normals import spacing_of, unit, voxels_of
from .profiles import linked, means

MOST_CELLS = 5_000_000
_MARGIN = 5  # cells round the points
_BRIDGED = 1.5  # spacings from a point, within which the surface counts as measured
_BLUR = 0.65  # spacings
_STIFFNESS = 0.015
_ANCHOR = 2e-4  # the pull back to Poisson's surface, which holds where there are no points


class TriangleSurface(NamedTuple):
    """Triangles that wind anticlockwise, seen from outside."""

    vertices: FloatArray
    faces: IntArray
    colours: IntArray | None = None

    @property
    def normals(self) -> FloatArray:
        """Of the vertices."""
        a, b, c = (self.vertices[corner] for corner in self.faces.T)
        return unit(means(self.faces.ravel(), np.repeat(np.cross(b - a, c - a), 3, axis=0)))

    def keeping(self, faces: BoolArray) -> "TriangleSurface":
        used, corners = np.unique(self.faces[faces], return_inverse=True)
        return TriangleSurface(self.vertices[used], corners.reshape(-1, 3).astype(np.int32))


def mesh_of(cloud: PointCloud, watertight: bool = False, base: float = np.inf) -> TriangleSurface:
    """The surface near a cloud's points; or, if `watertight`, with all its holes closed.

    That one reaches down to z = `base`, if the points do not.
    """
    low, spacing = cloud.points.min(axis=0), spacing_of(cloud)
    low[2] = min(low[2], base if watertight else np.inf)
    sides = cloud.points.max(axis=0) - low
    if len(cloud.points) < 100 or np.sort(sides)[1] < 3 * spacing or spacing < 1e-6:
        raise InputError("its profiles are too few to span a surface")
    cell = spacing / 3
    while np.prod(sides / cell + 2 * _MARGIN) > MOST_CELLS:
        cell *= 1.03
    assert cloud.normals is not None
    # Far more points than vertices would add nothing.
    voxel = voxels_of(cloud.points, cell / 2)
    points, normals = means(voxel, cloud.points), unit(means(voxel, cloud.normals))
    surface = _poisson(points, normals, low - _MARGIN * cell, cell, max(spacing, cell))
    tree = KDTree(points)
    reach = _BRIDGED * max(spacing, cell)
    is_near = np.isfinite(tree.query(surface.vertices, distance_upper_bound=2 * reach)[0])
    piece = linked(len(is_near), surface.faces[:, :2].ravel(), surface.faces[:, 1:].ravel())
    measured = np.bincount(piece, is_near)
    surface = surface.keeping((measured > 0.01 * measured.sum())[piece[surface.faces[:, 0]]])
    surface = _fitted(surface, points, normals, cell, reach)
    if watertight:
        # Nearly flat, as vertices that met would be welded by a reader of STL.
        surface.vertices[:, 2] -= 0.99 * (surface.vertices[:, 2] - low[2]).clip(max=0)
    else:
        is_near = np.isfinite(tree.query(surface.vertices, distance_upper_bound=reach)[0])
        surface = surface.keeping(is_near[surface.faces].all(axis=1))
    if cloud.colours is None:
        return surface
    nearest = tree.query(surface.vertices, eps=0.5)[1]
    return surface._replace(colours=np.rint(means(voxel, cloud.colours))[nearest].astype(np.uint8))


def _poisson(
    points: FloatArray, normals: FloatArray, low: FloatArray, cell: float, spacing: float
) -> TriangleSurface:
    """The level set of the function whose gradient is nearest the normals."""
    places = (points - low) / cell
    shape = tuple(fft.next_fast_len(int(n) + _MARGIN, True) or 0 for n in places.max(axis=0))
    # A point stands for the area between it and its neighbours.
    voxel = voxels_of(points, 2 * spacing)
    centroids = means(voxel, points)
    crowds = KDTree(points[::4]).query_ball_point(centroids, 2 * spacing, return_length=True)
    areas = 1 / np.maximum(crowds, np.median(crowds) / 2 + 1e-3)[voxel]
    # The divergence of a normal is a dipole.
    poles = np.concatenate([places + normals / 2, places - normals / 2])
    blur = max(_BLUR * spacing / cell, 0.9)
    field = _potential(_splat(poles, np.r_[areas, -areas], shape), blur)
    field -= _local_level(field, places, areas, 2.5 * spacing / cell)
    # Outside on every wall of the grid, so that the surface closes.
    for axis in range(3):
        np.moveaxis(field, axis, 0)[[0, -1]] = field.max()
    if field.min() >= 0:
        raise InputError("its points span no surface")
    vertices, faces, *_ = marching_cubes(field, 0)
    return TriangleSurface(low + cell * vertices.astype(float), faces.astype(np.int32))


def _potential(sources: FloatArray, blur: float) -> FloatArray:
    """Solve Poisson's equation for blurred sources.

    It is zero at the grid's sides and top, so that holes close. The bottom is a mirror, so that
    the surface goes straight down to what it stands on.
    """
    field = np.asarray(fft.dct(fft.dstn(sources, axes=(0, 1), overwrite_x=True), 4, axis=2))
    each = zip(sources.shape, (1, 1, 0.5), strict=True)
    x, y, z = np.ix_(*(((np.arange(n) + k) * np.pi / n).astype(np.float32) for n, k in each))
    for wave in x, y, z:
        field *= np.exp(-((blur * wave) ** 2) / 2)
    field /= x**2 + y**2 + z**2
    return np.asarray(fft.idstn(fft.idct(field, 4, axis=2), axes=(0, 1), overwrite_x=True))


def _splat(places: FloatArray, weights: FloatArray, shape: tuple[int, ...]) -> FloatArray:
    """Spread each weight over the eight cells round its place."""
    grid, first = np.zeros(shape, np.float32), places.astype(np.intp)
    shares = np.stack([1 - (places - first), places - first])
    for x, y, z in np.ndindex(2, 2, 2):
        share = weights * shares[x, :, 0] * shares[y, :, 1] * shares[z, :, 2]
        index = np.ravel_multi_index(tuple((first + np.array([x, y, z])).T), shape)
        np.add.at(grid.reshape(-1), index, share.astype(np.float32))
    return grid


def _local_level(
    field: FloatArray, places: FloatArray, areas: FloatArray, reach: float
) -> FloatArray:
    """The field's value at the points nearby. Where the surface is open it is not one number."""
    values = ndimage.map_coordinates(field, places.T, order=1)
    shape = tuple(int(side / reach) + 2 for side in field.shape)
    usual = np.average(values, weights=areas)
    sums, weights = (
        ndimage.gaussian_filter(_splat(places / reach, each, shape), 1)
        for each in (areas * (values - usual), areas)
    )
    level = np.float32(usual) + sums / (weights + 0.02 * weights.max())
    for axis, side in enumerate(field.shape):  # linear interpolation, an axis at a time
        at = np.arange(side, dtype=np.float32) / np.float32(reach)
        share = np.expand_dims(at % 1, tuple({0, 1, 2} - {axis}))
        lower, upper = (level.take(at.astype(int) + k, axis) for k in (0, 1))
        level = lower + share * (upper - lower)
    return level


def _fitted(
    surface: TriangleSurface, points: FloatArray, normals: FloatArray, cell: float, reach: float
) -> TriangleSurface:
    """The surface moved along its normals to the points, bending as little as it can."""
    faces, count = surface.faces, len(surface.vertices)
    edges = faces.ravel(), np.roll(faces, 1, axis=1).ravel()
    neighbours = sparse.csr_array((np.ones(faces.size), edges), (count, count))
    laplacian = sparse.eye_array(count) - neighbours / neighbours.sum(axis=1).clip(1)[:, None]
    # Taubin's two steps even out the slivers of marching cubes, and do not shrink the surface.
    vertices = surface.vertices
    for step in (0.5, -0.52) * 3:
        vertices = vertices - step * (laplacian @ vertices)
    outwards = TriangleSurface(vertices, faces).normals
    for _ in range(4):
        outwards = unit(outwards - 0.7 * (laplacian @ outwards))
    foot = SurfaceIndex(vertices, faces).nearest(points, reach)
    own = np.flatnonzero(foot.faces >= 0)
    corners, shares = faces[foot.faces[own]], foot.shares[own]
    blend = sparse.csr_array(
        (shares.ravel(), corners.ravel(), 3 * np.arange(len(own) + 1)), (len(own), count)
    )
    along = blend @ outwards
    offsets = np.vecdot(points[own] - foot.points[own], along)
    usable = 1.0 * (np.vecdot(along, normals[own]) > 0)
    bending = _STIFFNESS * (reach / cell) ** 2 * (laplacian.T @ laplacian)
    moves, weights = np.zeros(count), usable
    for _ in range(2):  # the second time with less weight on the points that fit badly
        system = (blend.T @ (blend * weights[:, None]) + bending).tocsr()
        system += _ANCHOR * sparse.eye_array(count)
        jacobi = sparse.diags_array(1 / system.diagonal())
        moves = cg(system, blend.T @ (weights * offsets), moves, rtol=1e-3, maxiter=80, M=jacobi)[0]
        misses = np.abs(blend @ moves - offsets)
        weights = usable / (1 + (misses / (6 * np.median(misses) + 0.05 * cell)) ** 2)
    return TriangleSurface(vertices + moves.clip(-reach, reach)[:, None] * outwards, faces)
