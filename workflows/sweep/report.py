"""A sweep's files: the table, the page, and the winning scene."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from ...core.io.files import writing
from ...scenes.apertures import PUPIL
from ...scenes.scene import Scene
from ...scenes.writing import save_scene
from ..preview.figure import scene_uri
from ..reports.pages import write_report
from .advice import GOOD_ENOUGH, advise
from .folder import BEST, REPORT, RESULTS, Plan
from .measures import MEASURES, Row, on_a_front, surface_measures
from .search import Goal, SweepResult
from .space import Space, as_text

MOST_PICTURES = 12
_SHOWN = (
    "depth_error_mm",
    "found",
    "coverage",
    "shadow",
    "snr",
    "standing_coverage",
    "lying_coverage",
    "lost_lux",
    "scan_time_s",
    "energy_mj",
)


def write_results(
    folder: Path,
    name: str,
    plan: Plan,
    space: Space,
    found: SweepResult,
    goal: Goal | None,
    best: Scene | None,
) -> None:
    """Write every file but `sweep.json`. The report is last, as it marks a finished sweep."""
    from .figures import draw, heat_maps

    rows = found.tried
    with (
        writing(folder / RESULTS, force=True) as draft,
        draft.open("w", encoding="utf-8", newline="") as file,
    ):
        table, writer = records(rows), csv.writer(file)
        writer.writerows([table[0], *(map(_cell, record.values()) for record in table)])
    if best:
        save_scene(best, folder / BEST, force=True)
    pictured = [row for row in rows if row.picture]
    chosen = np.linspace(0, len(pictured) - 1, min(len(pictured), MOST_PICTURES))
    shown = _SHOWN if plan.recognizes else (*surface_measures(rows), "scan_time_s", "energy_mj")
    write_report(
        "sweep.html",
        folder / REPORT,
        True,
        name=name,
        plan=plan,
        scene_picture=scene_uri(plan),
        keys=space.keys,
        found=found,
        goal=goal,
        advice=advise(rows, plan.drift),
        good_enough=GOOD_ENOUGH,
        measures=MEASURES,
        shown=[each for each in shown if any(each in row.figures for row in rows)],
        pupil_mm=1000 * PUPIL.diameter,
        charts=dict(draw(rows, space)),
        maps=dict(heat_maps(rows, space)),
        pictured=[pictured[round(n)] for n in chosen],
        as_text=as_text,
    )


def records(rows: list[Row]) -> list[dict[str, Any]]:
    """The rows of `results.csv`, as JSON."""
    return [
        record(row) | {"pareto": on_front, "reason": row.reason}
        for row, on_front in zip(rows, on_a_front(rows), strict=True)
    ]


def record(row: Row) -> dict[str, Any]:
    """A row's keys, and every measure or None."""
    found = {name: float(f"{value:.6g}") for name, value in row.figures.items()}
    found |= {"count": round(row.figures["count"])} if "count" in found else {}
    return (
        row.design | {name: found.get(name) for name in MEASURES} | {"laser_class": row.laser_class}
    )


def _cell(value: Any) -> str:
    text = "" if value is None else as_text(value)
    # A spreadsheet would run such text as a formula.
    return f"'{text}" if isinstance(value, str) and text.startswith(tuple("=+-@\t\r")) else text
