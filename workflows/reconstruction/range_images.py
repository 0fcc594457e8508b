"""A point cloud resampled on a regular grid, as one distance for each pixel."""

from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ...core.rig import MAX_SIDE, Rig
from ..captures.point_clouds import PointCloud
from .normals import spacing_of, unit
from .subject import up_of

_PER_SPACING = 2  # pixels
_BRIDGED = 2  # pixels to each side of a point


class RangeImage(NamedTuple):
    """Distances in metres, with NaN where nothing was measured."""

    values: FloatArray
    measures: str
    """What the values are: "height", "radius" or "depth"."""
    columns: dict[str, Any]
    """The `name` of what rises or falls from column to column, its `first` value and its `step`."""
    rows: dict[str, Any]


def range_image_of(cloud: PointCloud, rig: Rig, pixel: float | None = None) -> RangeImage:
    """Heights over a belt, radii about a turntable's or a lift's axis, or else camera 0's depths.

    `pixel` is a pixel's side on the subject, in metres.
    """
    stage, up, points = rig.stage, up_of(rig), cloud.points
    if not stage or up is None:
        return _depths(points, rig)
    spacing = spacing_of(cloud)
    pixel = pixel or spacing / _PER_SPACING
    assert cloud.normals is not None
    arms, normals = points - stage.origin, cloud.normals
    if abs(stage.direction @ up) < 0.7:
        ahead = unit((stage.direction - (stage.direction @ up) * up)[None])[0]
        axes = np.array([ahead, np.cross(up, ahead), up])
        places, slopes = arms @ axes.T, normals @ axes.T
        return _gridded(places, slopes, pixel, spacing, "height", ("along", "across"), 1)
    east = unit(np.cross(np.cross(up, [1, 0, 0] if abs(up[0]) < 0.9 else [0, 1, 0]), up)[None])[0]
    axes = np.array([east, np.cross(up, east), up])
    (x, y, z), (nx, ny, nz) = axes @ arms.T, axes @ normals.T
    radii = np.hypot(x, y).clip(1e-9)
    usual = float(np.quantile(radii, 0.9))
    places = np.column_stack([usual * (np.arctan2(y, x) % (2 * np.pi)), z, radii])
    slopes = np.column_stack([(ny * x - nx * y) / usual, nz, (nx * x + ny * y) / radii])
    return _gridded(
        places, slopes, pixel, spacing, "radius", ("degrees", "height"), 180 / np.pi / usual
    )


def _gridded(
    places: FloatArray,
    normals: FloatArray,
    pixel: float,
    spacing: float,
    measures: str,
    names: tuple[str, str],
    scale: float,
) -> RangeImage:
    """The greatest third coordinate over the first two. `scale` gives the first its unit."""
    left, top = places[:, 0].min(), places[:, 1].max()
    at = np.column_stack([top - places[:, 1], places[:, 0] - left]) / pixel
    if at.max() >= MAX_SIDE:
        raise InputError(f"the image would be over {MAX_SIDE} pixels on a side; raise --pixel")
    cells = np.rint(at).astype(int)
    # Each point is carried along its tangent plane, so that a slope is not a stair.
    slopes = (pixel * normals[:, 1::-1] * [1, -1] / normals[:, 2:].clip(0.2)).astype(np.float32)
    slopes[normals[:, 2] < 0.2] = 0
    order = np.argsort(places[:, 2], kind="stable")
    owner = np.full(cells.max(axis=0) + 1, -1)
    owner[*cells[order].T] = order
    gaps, nearest = ndimage.distance_transform_edt(owner < 0, return_indices=True)  # pyright: ignore
    source, grid = owner[*nearest], np.moveaxis(np.indices(owner.shape), 0, -1)
    values = places[source, 2] + np.vecdot(slopes[source], grid - at[source])
    # A closing bridges the gaps between profiles, and does not widen the outline.
    reach = max(_BRIDGED * spacing / _PER_SPACING / pixel, 1)
    outside = np.pad(gaps > reach, 1, constant_values=gaps.max() <= reach)
    within = np.asarray(ndimage.distance_transform_edt(~outside))[1:-1, 1:-1] >= reach
    values[~within & (owner < 0)] = np.nan
    columns = {"name": names[0], "first": float(left * scale), "step": float(pixel * scale)}
    rows = {"name": names[1], "first": float(top), "step": -float(pixel)}
    return RangeImage(values.astype(np.float32), measures, columns, rows)


def _depths(points: FloatArray, rig: Rig) -> RangeImage:
    pixels, depths = np.rint(rig.camera.project(points)), rig.camera.local(points)[:, 2]
    inside = ((pixels >= 0) & (pixels < rig.camera.size)).all(axis=1)
    values = np.full(rig.camera.size[::-1], np.nan, np.float32)
    np.fmin.at(values, tuple(pixels[inside, ::-1].astype(int).T), depths[inside])
    columns, rows = ({"name": name, "first": 0, "step": 1} for name in "uv")
    return RangeImage(values, "depth", columns, rows)
