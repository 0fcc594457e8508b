"""The figures by which one rig is set beside another."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from ....core.errors import InputError
from ....scenes.safety import hazards
from ....sim.shot import Shot
from ....sim.subjects import Subject
from ...assessment.quality import body_areas, compare_at
from ...assessment.run import Assessment
from ...assessment.wording import millimetres, percent
from ...captures.measure import read_shot
from ..analysis import measures_shape
from .editable import EditableScene
from .parameters import RIG_PARAMETERS

CLASS = "Laser class"


class Merit(NamedTuple):
    """One figure of a rig."""

    text: str
    cost: float | None = None
    """Less is better."""


class RigMerits:
    """The rig that a design has now. Later changes to the design leave it as it is."""

    def __init__(self, design: EditableScene) -> None:
        self.scene, self.hazard = design.assessed, hazards(design.for_everyone)[0]
        self._values = {k: v for k, v in design.values.items() if k in RIG_PARAMETERS}
        self.is_assessed = False

    def differences(self, other: "RigMerits") -> list[str]:
        """The sliders that stood elsewhere than for `other`, with this rig's values."""
        shown = (
            (each.title, each.rounded(self._values[key]), each.rounded(other._values[key]))
            for key, each in RIG_PARAMETERS.items()
            if key in self._values and key in other._values
        )
        return [f"{title} {own:g}" for title, own, theirs in shown if own != theirs]

    def at_once(self) -> dict[str, Merit]:
        """What needs no simulation."""
        return {CLASS: Merit(self.hazard.laser_class)}

    def figures(self, subjects: Sequence[Subject]) -> dict[str, Merit]:
        """Each figure by its title. Shadow is on the `subjects`; depth error is at a lone one."""
        found, rows = self._found, self.at_once()
        try:
            rows |= self._of_shape() if measures_shape(found.settings) else self._of_room(subjects)
        except InputError as error:
            rows["Not assessed"] = Merit(str(error))
        self.is_assessed = True
        return rows | {"Scan time": Merit(f"{found.scan_time_s:.3g} s", found.scan_time_s)}

    @cached_property
    def _found(self) -> Assessment:
        return Assessment(self.scene)

    def _of_room(self, subjects: Sequence[Subject]) -> dict[str, Merit]:
        found, people = self._found, [each for each in subjects if each.meshes]
        reach = found.usual
        if reach and len(people) == 1:
            distance = math.dist(people[0].position, found.rig.camera.position[:2])
            reach = min(found.by_distance, key=lambda each: abs(each.distance_m - distance))
        error = _length(reach and reach.depth_error_mm)
        text = f"{error.text if error.cost else 'lost'} at {reach.distance_m:g} m" if reach else "–"
        rows = {"Depth error": error._replace(text=text)}
        rows["Body in shadow"] = self._shadow(people)
        return rows | {f"Blind floor, {k}": _share(1 - seen) for k, seen in found.coverage.items()}

    def _of_shape(self) -> dict[str, Merit]:
        found = self._found
        if not (surface := found.surface):
            error, share = self._whole_frame
            return {"Depth error": _length(error), "Stripe lost": _share(1 - share)}
        usual = found.usual
        rows = {"Depth error": _length(usual and usual.depth_error_mm)}
        rows["Stripe lost"] = _share(1 - usual.found if usual else 1)
        rows["Surface missed"] = _share(1 - surface.covered)
        if surface.spacing_mm is not None:
            rows["Between steps"] = _length(surface.spacing_mm)
            rows["Stage error"] = _length(surface.stage_error_mm)
        return rows

    @cached_property
    def _whole_frame(self) -> tuple[float | None, float]:
        """The depth error of all the stripe in view, and the share of it that is found."""
        shot = Shot(self._found.settings, 0, 0)
        scan = compare_at(shot, read_shot(shot), slice(None))
        return scan.depth_error_mm if len(scan.metres) else None, scan.found

    def _shadow(self, subjects: Sequence[Subject]) -> Merit:
        """Of what the camera sees of them, the share that the laser cannot reach."""
        areas = [body_areas(Shot(self._found.settings, 0, 0, [each])) for each in subjects]
        seen, shaded = (sum(each[k] for each in areas) for k in (1, 2))
        return Merit(f"{100 * shaded / seen:.1f} %", shaded / seen) if seen else Merit("–")


def _share(share: float) -> Merit:
    return Merit(percent(share), share)


def _length(error: float | None) -> Merit:
    return Merit(millimetres(error), error)
