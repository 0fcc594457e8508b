"""The figures that a sweep gives for each design, and a design's row."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from ...core.validation import Number, Section
from ...scenes.apertures import PUPIL
from ...scenes.safety import hazards
from ...scenes.scene import Scene
from ..assessment.quality import Figures
from .space import Design, as_text


class Measure(NamedTuple):
    title: str
    form: str
    """A format specification. One that ends in % marks a share."""
    better: int
    """1 if more is better, and -1 if less is."""

    def text(self, value: float | None) -> str:
        return "–" if value is None else format(value, self.form).replace("%", " %")


MEASURES = {
    "accuracy": Measure("accuracy", ".1%", 1),
    "accuracy_low": Measure("accuracy, at least", ".1%", 1),
    "accuracy_high": Measure("accuracy, at most", ".1%", 1),
    "count": Measure("scans scored", ".0f", 1),
    "depth_error_mm": Measure("depth error (mm)", ".1f", -1),
    "predicted_error_mm": Measure("z²σ/(fb) (mm)", ".1f", -1),
    "stripe_error_px": Measure("stripe error (px)", ".3f", -1),
    "coverage": Measure("surface covered", ".1%", 1),
    "shadow": Measure("in shadow", ".1%", -1),
    "found": Measure("stripe found", ".1%", 1),
    "points": Measure("points a scan", ".0f", 1),
    "snr": Measure("signal to noise", ".1f", 1),
    "standing_coverage": Measure("floor seen, standing", ".0%", 1),
    "lying_coverage": Measure("floor seen, lying", ".0%", 1),
    "lost_lux": Measure("stripes lost at (lux)", ".0f", 1),
    "baseline_m": Measure("baseline (m)", ".2f", -1),
    "scan_time_s": Measure("scan time (s)", ".2f", -1),
    "energy_mj": Measure("light a scan (mJ)", ".3g", -1),
    "rms_mm": Measure("RMS error (mm)", ".3f", -1),
    "p95_mm": Measure("95 % within (mm)", ".3f", -1),
    "stature_error_mm": Measure("stature error (mm)", ".1f", -1),
    "girth_error_mm": Measure("girth error (mm)", ".1f", -1),
    "eye_mw": Measure("in a pupil (mW)", ".3g", -1),
    "eye_limit_mw": Measure("limit in a pupil (mW)", ".3g", 1),
}
_PRINTED = (
    *("accuracy", "depth_error_mm", "found", "coverage"),
    *("shadow", "snr", "scan_time_s", "eye_mw"),
)
OF_SURFACES = ("rms_mm", "p95_mm", "coverage", "stature_error_mm", "girth_error_mm", "points")
"""What a rig with a stage or several cameras has, in place of a recognizer's figures."""
FRONTS = (
    *(("scan_time_s", "accuracy"), ("energy_mj", "accuracy"), ("shadow", "depth_error_mm")),
    *(("scan_time_s", "rms_mm"), ("rms_mm", "coverage")),
)
"""The pairs that are traded. Across all measures at once, hardly any design would be beaten."""


class Row(NamedTuple):
    """How one design did."""

    design: Design
    figures: Figures
    """Those of `MEASURES` that could be had."""
    reason: str = ""
    """Why some could not, or how many scans had faults."""
    picture: str = ""
    """Its first scan, as the `src` of an image."""
    laser_class: str | None = None
    excess: float = 0
    """Its laser's power over the most that the `EyeCap` allows."""

    @property
    def is_over_cap(self) -> bool:
        return self.excess > 1


class EyeCap(Section):
    """How much power may enter an eye. With neither field changed, the cap is Class 1."""

    distance: Number = Field(default=PUPIL.distance, ge=0.001, le=100)
    """Metres from where the light starts to the nearest pupil."""
    limit_mw: Number | None = Field(default=None, gt=0, le=1e5)
    """The default is that of Class 1."""

    @property
    def is_class_1(self) -> bool:
        return self.limit_mw is None and self.distance == PUPIL.distance

    def row(self, design: Design, scene: Scene) -> Row:
        """The start of a design's row, for the worst laser that its scene can draw."""
        standard = hazards(scene)
        own = (
            standard if self.is_class_1 else hazards(scene, PUPIL._replace(distance=self.distance))
        )
        pairs = ((each.pupil_mw, self.limit_mw or each.limit_mw) for each in own)
        power, limit = max(pairs, key=lambda pair: pair[0] / pair[1])
        excess = max(each.excess for each in own) if self.is_class_1 else power / limit
        figures = {"eye_mw": power, "eye_limit_mw": limit}
        return Row(design, figures, laser_class=standard[0].laser_class, excess=excess)


def surface_measures(rows: list[Row]) -> list[str]:
    """Those of `OF_SURFACES` that some row has, if these are designs that scan surfaces."""
    if not any("rms_mm" in row.figures for row in rows):
        return []
    return [name for name in OF_SURFACES if any(name in row.figures for row in rows)]


def as_table(rows: list[Row]) -> list[str]:
    """The main figures as aligned lines of text."""
    printed = [*own, "scan_time_s", "eye_mw"] if (own := surface_measures(rows)) else _PRINTED
    cells = [[*rows[0].design, *printed, "class"]]
    for row in rows:
        figures = (MEASURES[name].text(row.figures.get(name)) for name in printed)
        cells.append([*map(as_text, row.design.values()), *figures, row.laser_class or "–"])
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    notes = ["", *(row.reason or "over the cap for eyes" * row.is_over_cap for row in rows)]
    pairs = zip(cells, notes, strict=True)
    return ["  ".join([*map(str.rjust, line, widths), note]).rstrip() for line, note in pairs]


def traded(rows: list[Row]) -> list[tuple[str, str]]:
    """Those of `FRONTS` in which both measures differ among the rows."""

    def varies(name: str) -> bool:
        return len({row.figures[name] for row in rows if name in row.figures}) > 1

    return [pair for pair in FRONTS if all(map(varies, pair))]


def on_a_front(rows: list[Row]) -> list[bool]:
    """Which rows are on the Pareto front of a traded pair, or of any pair if none is traded."""
    fronts = [pareto(rows, pair) for pair in traded(rows) or FRONTS]
    return [any(marks) for marks in zip(*fronts, strict=True)]


def pareto(rows: list[Row], names: tuple[str, ...]) -> list[bool]:
    """Which rows have all of these measures, and no other row as good in each and better in one."""
    signs = [MEASURES[name].better for name in names]
    merit = np.array([[row.figures.get(name, np.nan) for name in names] for row in rows]) * signs
    others = merit[np.isfinite(merit).all(axis=1)]
    return [
        bool(np.isfinite(own).all() and not ((others >= own).all(1) & (others > own).any(1)).any())
        for own in merit
    ]
