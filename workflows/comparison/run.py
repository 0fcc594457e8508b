"""`compare` and `measure`, from their files to their figures."""

from pathlib import Path

import numpy as np

from ...core.capture import Capture
from ...core.errors import InputError, blaming
from ...core.io.files import check_target
from ...core.io.signatures import Kind
from ...core.progress import Progress, silent
from ...sim.meshes.loading import load_mesh
from ..captures.point_clouds import check_units
from ..reconstruction.merging import merge
from .anthropometry import BodyMeasurements, measure_body
from .deviations import Deviations, deviations_of
from .reference import ReferenceMesh


def map_beside(page: Path) -> Path:
    """Where the deviation map of a comparison's page goes."""
    return page.with_suffix(".deviations.ply")


def compare(
    capture: Capture | str | Path,
    mesh: str | Path,
    page: str | Path | None = None,
    *,
    units: str | None = None,
    align: bool = True,
    within_mm: float | None = None,
    force: bool = False,
    progress: Progress = silent,
) -> Deviations:
    """Lay a capture's points on a mesh file, and measure how they differ.

    The mesh's `units` are found unless they are given. A place on the mesh is covered if a point
    lies `within_mm` of it, by default 1 % of the mesh's size.
    """
    mesh, page = Path(mesh), page and Path(page)
    check_units(units or "m")
    if within_mm is not None and not 0 < within_mm < np.inf:
        raise InputError(f"--within must be above 0, not {within_mm}")
    if page:
        if page.suffix.lower() != ".html":
            raise InputError(f"{page}: the page is written as .html")
        for path, kind in (page, Kind.REPORT), (map_beside(page), Kind.DEVIATIONS):
            check_target(path, force, kind=kind, inputs=[mesh])
    triangles = load_mesh(mesh)
    with blaming(mesh):
        reference = ReferenceMesh(triangles.vertices, triangles.faces)
    name, capture = _opened(capture)
    with blaming(name):
        cloud = merge(capture, colour=False, progress=progress)
    with blaming(mesh):
        found = deviations_of(cloud, reference, units, align, within_mm)
    if page:
        from .report import write_comparison, write_deviation_map

        write_deviation_map(found, map_beside(page), force)
        write_comparison(found, name, mesh, page, force)
    return found


def measure(capture: Capture | str | Path, progress: Progress = silent) -> BodyMeasurements:
    """The stature and the girths of the person who stands in a capture."""
    name, capture = _opened(capture)
    with blaming(name):
        stage = capture.rig.stage
        if not (stage and capture.rig.floor):
            raise InputError("measuring a body needs a rig with a floor and a stage, as booth has")
        cloud = merge(capture, colour=False, progress=progress)
        return measure_body(cloud.points - stage.origin)


def _opened(capture: Capture | str | Path) -> tuple[Path, Capture]:
    if isinstance(capture, Capture):
        return Path("capture"), capture
    return Path(capture), Capture.load(capture)
