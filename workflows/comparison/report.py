"""A comparison's page, and its deviation map as a point cloud."""

from pathlib import Path

import numpy as np
from matplotlib import colormaps

from ...core.arrays import FloatArray, IntArray
from ...core.io.files import writing
from ...core.io.signatures import Kind
from ..captures.ply import write_ply
from ..reports.charts import chart_uri, new_chart
from ..reports.pages import image_uri, write_report
from .deviations import STRAY, Deviations
from .views import VIEWS, view_of

_UNCOVERED = 0.42  # a grey


def write_comparison(
    found: Deviations, capture: Path, mesh: Path, path: Path, force: bool = False
) -> None:
    """The figures, the map from six sides, and the histogram that is its key."""

    def paint(places: FloatArray, faces: IntArray) -> FloatArray:
        return _coloured(found, 1000 * found.at(places, faces))

    turn = None if found.transform is None else found.transform[:3, :3]
    views = {name: image_uri(view_of(found.mesh, name, paint, turn)) for name in VIEWS}
    limit, figure = _limit(found), new_chart(2.4)
    axes = figure.subplots()
    counts, edges = np.histogram((1000 * found.signed).clip(-limit, limit), 61, (-limit, limit))
    middles = (edges[1:] + edges[:-1]) / 2
    bars = {"color": _coloured(found, middles), "edgecolor": "0.4", "linewidth": 0.3}
    axes.bar(middles, 100 * counts / counts.sum(), np.diff(edges), **bars)
    axes.set(xlabel="Deviation (mm); positive is outside the mesh", ylabel="Points (%)")
    page = {"views": views, "histogram": chart_uri(figure), "stray_mm": 1000 * STRAY * found.size}
    write_report("comparison.html", path, force, found=found, capture=capture, mesh=mesh, **page)


def write_deviation_map(found: Deviations, path: Path, force: bool = False) -> None:
    """The points in the mesh's frame and units, each with its deviation and that one's colour."""
    millimetres = 1000 * found.signed
    comment, colours = f"stripescan deviation map: {found.units}", _coloured(found, millimetres)
    scalars = {"deviation_mm": millimetres, "frame": found.cloud.frame}
    with writing(path, force, kind=Kind.DEVIATIONS) as draft, draft.open("wb") as file:
        write_ply(file, comment, *found.aligned, np.rint(255 * colours).astype(np.uint8), scalars)


def _limit(found: Deviations) -> float:
    """The millimetres at each end of the scale."""
    return float(f"{max(2 * found.figures['p95_mm'], 1e-6):.1g}")


def _coloured(found: Deviations, millimetres: FloatArray) -> FloatArray:
    colours = colormaps["RdYlBu_r"](np.nan_to_num(millimetres) / (2 * _limit(found)) + 0.5)
    return np.where(np.isnan(millimetres)[:, None], _UNCOVERED, colours[:, :3])
