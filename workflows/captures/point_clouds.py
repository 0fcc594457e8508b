"""Stripe centres as points in the world."""

from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.capture import ALL_LINES
from ...core.errors import InputError
from ...core.io.files import writing
from ...core.io.signatures import Kind
from ...core.reading import Reading
from ...core.triangulation import triangulate
from ...core.validation import suggestion
from ...scenes.schema.subjects.sources import METRES
from .ply import write_ply


class PointCloud(NamedTuple):
    """A point for each stripe centre."""

    points: FloatArray
    """(N, 3) metres. With a stage, they are in the subject's frame."""
    intensity: FloatArray
    line: IntArray
    frame: IntArray
    camera: IntArray
    normals: FloatArray | None = None
    """(N, 3) unit vectors, on the side that was seen."""
    colours: IntArray | None = None
    """(N, 3) RGB of 8 bits."""

    def where(self, chosen: BoolArray | IntArray) -> Self:
        return self._make(None if column is None else column[chosen] for column in self)

    def save(self, path: str | Path, force: bool = False, units: str = "m") -> None:
        """Write a binary PLY file."""
        if (path := Path(path)).suffix.lower() != ".ply":
            raise InputError(f"{path}: a point cloud is written as .ply")
        comment = f"stripescan point cloud, format 2: {units}, Z up"
        scalars = {name: getattr(self, name) for name in ("intensity", "line", "frame", "camera")}
        with writing(path, force, kind=Kind.POINT_CLOUD) as draft, draft.open("wb") as file:
            write_ply(
                file, comment, self.points / METRES[units], self.normals, self.colours, scalars
            )


def check_units(units: str) -> None:
    """Refuse a unit of length that is not known."""
    if units not in METRES:
        raise InputError(f"--units {units:.20}: {suggestion(units, list(METRES))}")


def points_of(reading: Reading) -> PointCloud:
    """Triangulate a reading."""
    if ALL_LINES in reading.lines:
        raise InputError("its lines share one exposure, so their centres have no line numbers")
    stripes = reading.stripes
    trace, pixels = stripes.points()
    line, frame = reading.lines[trace], stripes.frames[trace]
    points = triangulate(reading.rig, line, pixels)
    intensity = stripes.intensity[~np.isnan(stripes.centres)]
    return PointCloud(points, intensity, line, frame, 0 * frame).where(np.isfinite(points[:, 0]))
