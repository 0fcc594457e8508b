"""An assessment's page, with its floor maps."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import ListedColormap
from matplotlib.patches import Patch

from ...sim.rooms.plan import turned
from ..preview.parts import LEGEND, Hidden, hidden_from
from ..reports.charts import WIDTH, chart_uri, new_chart
from ..reports.pages import fill, write_report
from . import wording
from .figures import DesignFigures
from .floor import ENOUGH_STRIPE, LEAST_STRIPE, FloorMap
from .moving import SurfaceFigures

_SIGHT = {"missed": "#b2352d", "in part": "#f6c667", "seen": "#5aa9d6"}
_FURNITURE, _INK = "#8d949e", "#1d2127"
# The coordinates across and up each view, and the way to whoever looks.
_SIDES = {
    "from the front": (0, 2, (0, -1, 0)),
    "from behind": (0, 2, (0, 1, 0)),
    "from above": (0, 1, (0, 0, 1)),
}
_CORNERS = ((-1, -1), (1, -1), (1, 1), (-1, 1))


def write_assessment(found: DesignFigures, path: Path, force: bool = False) -> None:
    write_report("assessment.html", path, force, **_values(found))


def as_html(found: DesignFigures) -> str:
    """The page's contents, for a notebook."""
    return fill("assessment_card.html", **_values(found))


def _values(found: DesignFigures) -> dict[str, Any]:
    pictures = {name: _map_uri(found, floor) for name, floor in found.maps.items() if floor.area}
    if found.surface and len(found.surface.points):
        pictures = {side: _side_uri(found.surface, side) for side in _SIDES}
    stripe = {"enough": ENOUGH_STRIPE, "least": LEAST_STRIPE}
    return {"found": found, "say": wording, "pictures": pictures, "stripe": stripe}


def _side_uri(surface: SurfaceFigures, side: str) -> str:
    """The subject's points from one side."""
    across, up, towards = _SIDES[side]
    points = 1000 * surface.points
    shown, kinds = surface.facing(towards), hidden_from(*surface.sight)
    colours = np.array([LEGEND[Hidden(kind)][1] for kind in range(len(LEGEND))]) / 255
    figure = new_chart(3.6)
    axes = figure.subplots()
    place = points[shown, across], points[shown, up]
    axes.scatter(*place, s=12, c=colours[kinds[shown]], linewidths=0, rasterized=True)
    axes.set(aspect="equal", xlabel=f"{'xyz'[across]} (mm)", ylabel=f"{'xyz'[up]} (mm)")
    axes.set_title(side.capitalize())
    axes.xaxis.set_inverted(towards[1] > 0)
    handles = [Patch(color=colours[kind], label=name) for kind, (name, _) in LEGEND.items()]
    tight = {"handlelength": 1, "handletextpad": 0.4, "columnspacing": 0.8}
    figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False, **tight)
    return chart_uri(figure)


def _map_uri(found: DesignFigures, floor: FloorMap) -> str:
    margin = floor.step / 2
    across, along = ((axis[0] - margin, axis[-1] + margin) for axis in (floor.xs, floor.ys))
    shape = np.clip((along[1] - along[0]) / (across[1] - across[0]), 0.3, 1.4)
    figure = new_chart(0.85 * WIDTH * shape + 1.35)
    axes = figure.subplots()
    sight = np.ma.array(1 + floor.seen.astype(int) - floor.missed, mask=~floor.free)
    colours = ListedColormap(list(_SIGHT.values()))
    axes.imshow(sight, colours, vmin=0, vmax=2, origin="lower", extent=(*across, *along))
    boxes = [
        [turned((a * wide, b * deep), yaw, (x, y)) for a, b in _CORNERS]
        for item in found.plan.items
        for x, y, _, wide, deep, _, yaw in item.solids
    ]
    axes.add_collection(PolyCollection(boxes, facecolors=_FURNITURE, linewidths=0, alpha=0.75))
    axes.fill(*found.plan.outline.T, fill=False, color=_INK, linewidth=1.5)
    x, y, _ = found.rig.camera.position
    (camera,) = axes.plot(
        x,
        y,
        "o",
        color=_INK,
        markeredgecolor="white",
        markersize=10,
        label="camera",
        clip_on=False,
        zorder=5,
    )
    axes.set(xlabel="x (m)", ylabel="y (m)")
    axes.set(xlim=(min(across[0], x) - 0.2, max(across[1], x) + 0.2))
    axes.set(ylim=(min(along[0], y) - 0.2, max(along[1], y) + 0.2))
    axes.spines[:].set_visible(False)
    keys = dict(reversed(_SIGHT.items())) | {"furniture": _FURNITURE}
    handles = [*(Patch(color=colour, label=name) for name, colour in keys.items()), camera]
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
    return chart_uri(figure)
