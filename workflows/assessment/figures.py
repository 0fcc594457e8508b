"""A design's figures. Each is worked out when it is first asked for."""

import math
from datetime import date
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import FloatArray
from ...scenes.safety import Hazard, hazards
from ...scenes.scene import Scene
from ...sim.moving.shot import MovingShot
from ...sim.scanner import shot_of
from .floor import FloorMap, VisibleLines
from .moving import SurfaceFigures
from .precision import LOST, Probe, probes
from .quality import baseline

POSTURES = ("standing", "lying")
LAMPS = ("led", "halogen", "daylight")


class Reach(NamedTuple):
    """How well a standing person is measured at one distance from the camera."""

    distance_m: float
    depth_error_mm: float | None
    """RMS, of the points that were found; None if the stripes are lost."""
    found: float
    """The share of the stripes on the person that the extractor finds."""


class DesignFigures:
    """The figures of an `Assessment`."""

    def __init__(self, scene: Scene, seed: int = 0, name: str | None = None) -> None:
        self.scene, self.seed, self.name, self.date = scene, seed, name or scene.name, date.today()
        self.settings = scene.of_group(seed, 0).typical
        self._shot = shot = shot_of(self.settings, seed, 0)
        self.rig, self.plan = shot.rig, shot.setup.plan
        self.surface = SurfaceFigures(shot) if isinstance(shot, MovingShot) else None
        """For a rig with a stage or several cameras, in place of the floor's `maps`."""

    @property
    def hazard(self) -> Hazard:
        """The worst laser that the scene can draw."""
        return self._hazards[0]

    @property
    def laser_class(self) -> str:
        """1, 1M, 2, 2M, 3R, 3B or 4."""
        return self.hazard.laser_class

    @property
    def pupil_mw(self) -> float:
        """The most that can enter a 7 mm pupil at 100 mm."""
        return self.hazard.pupil_mw

    @property
    def limit_mw(self) -> float:
        """What Class 1 allows there."""
        return self.hazard.limit_mw

    @property
    def most_power_mw(self) -> float:
        """The highest `laser.power_mw` that is Class 1 in every draw, rounded down."""
        most = min(each.most_power_mw for each in self._hazards)
        unit = 10.0 ** (math.floor(math.log10(most)) - 2)
        return round(math.floor(most / unit) * unit, 12)

    @property
    def baseline_m(self) -> float:
        """From the camera to the laser, across the stripes."""
        return baseline(self.rig)

    @property
    def exposures(self) -> int:
        """In a scan, with the laser-off one that a lit room needs."""
        if isinstance(self._shot, MovingShot):
            return len(set(self._shot.schedule.times))
        return len(self._shot.lines) + bool(self.settings.room.ambient_lux)

    @property
    def scan_time_s(self) -> float:
        """The exposures times the frame period."""
        return self.exposures * self.settings.sensor.period

    @cached_property
    def by_distance(self) -> list[Reach]:
        """Depth error and stripes found, from near to far."""
        return [_reach(probe) for probe in self._probes]

    @property
    def usual(self) -> Reach | None:
        """The entry of `by_distance` nearest to the scene's own subjects."""
        return self.by_distance[self._usual] if self._probes else None

    @cached_property
    def lost_lux(self) -> float | None:
        """The room light at which half of the stripes are lost, at the usual distance."""
        return self._probes[self._usual].lost_lux() if self._probes else None

    @cached_property
    def lost_lux_by_distance(self) -> list[float | None]:
        """The same for each entry of `by_distance`."""
        return [
            self.lost_lux if n == self._usual else probe.lost_lux()
            for n, probe in enumerate(self._probes)
        ]

    @cached_property
    def lost_lux_by_lamp(self) -> dict[str, dict[str, float]]:
        """The same under each kind of lamp, in the `usual` clothes and in `black`."""
        lamps = LAMPS if self._probes and not self.surface else ()
        lit = {lamp: self._probes[self._usual].under(lamp) for lamp in lamps}
        return {
            lamp: {"usual": probe.lost_lux(), "black": probe.in_black().lost_lux()}
            for lamp, probe in lit.items()
        }

    @cached_property
    def maps(self) -> dict[str, FloorMap]:
        """Where a `standing` and a `lying` person would be seen."""
        postures = () if self.surface else POSTURES
        return {name: self._survey.map(name == "lying", self._found) for name in postures}

    @property
    def coverage(self) -> dict[str, float]:
        """For each of `maps`, the share of the free floor on which the person is seen.

        A rig with a stage or several cameras has instead the share of its subject's `surface`.
        """
        if self.surface:
            return {"surface": self.surface.covered}
        return {name: floor.share_of(floor.seen) for name, floor in self.maps.items()}

    def as_dict(self) -> dict[str, Any]:
        """Every figure, as `assess --json` prints them."""
        hazard, usual = self.hazard, self.usual
        keys = ("stage_error_mm", "spacing_mm") if self.surface else ()
        moving = {key: getattr(self.surface, key) for key in keys}
        rows = zip(self.by_distance, self.lost_lux_by_distance, strict=True)
        return {
            "scene": self.name,
            "seed": self.seed,
            "laser_class": self.laser_class,
            "pupil_mw": self.pupil_mw,
            "telescope_mw": hazard.telescope_mw,
            "limit_mw": self.limit_mw,
            "power_mw": hazard.power_mw,
            "most_power_mw": self.most_power_mw,
            "wavelength_nm": hazard.wavelength_nm,
            "baseline_m": self.baseline_m,
            "scan_time_s": self.scan_time_s,
            "distance_m": usual and usual.distance_m,
            "depth_error_mm": usual and usual.depth_error_mm,
            "lost_lux": self.lost_lux,
            "by_distance": [reach._asdict() | {"lost_lux": lux} for reach, lux in rows],
            "lost_lux_by_lamp": self.lost_lux_by_lamp,
            "coverage": self.coverage,
            "missed": {name: floor.share_of(floor.missed) for name, floor in self.maps.items()},
            "floor_m2": {name: floor.area for name, floor in self.maps.items()},
        } | moving

    @cached_property
    def _hazards(self) -> list[Hazard]:
        return hazards(self.scene)

    @cached_property
    def _survey(self) -> VisibleLines:
        return VisibleLines(self.rig, self.plan)

    @cached_property
    def _probes(self) -> list[Probe]:
        """Where no person would be seen, as on a desk, the scene's own subject serves."""
        floor = None if self.surface else self._survey.map(lying=False)
        found = probes(floor, self.rig, self.settings, self.seed) if floor else []
        if found or not (own := [each for each in self._shot.subjects if each.meshes]):
            return found
        distance = math.dist(own[0].position, self.rig.camera.position[:2])
        if isinstance(self._shot, MovingShot):
            distance = _range_of(self._shot) or distance
        return [
            Probe(round(distance, 2 if distance >= 0.1 else 3), [own], self.settings, self.seed)
        ]

    @cached_property
    def _usual(self) -> int:
        distance = math.dist(self.settings.subject.position[:2], self.rig.camera.position[:2])
        return int(np.argmin([abs(probe.distance - distance) for probe in self._probes]))

    def _found(self, distances: FloatArray) -> FloatArray:
        known = [(each.distance_m, each.found) for each in self.by_distance] or [(0, 0)]
        return np.interp(distances, *np.transpose(known))


def _range_of(shot: MovingShot) -> float | None:
    """The median distance from a camera to the stripes on the subject, as it may be overhead."""
    ranges = [
        np.linalg.norm(
            each.truth.points[each.truth.instance > 0] - each.rig.camera.position, axis=1
        )
        for each in shot.sample(8)
    ]
    return float(np.median(np.concatenate(ranges))) if ranges else None


def _reach(probe: Probe) -> Reach:
    scan = probe.compared()
    return Reach(probe.distance, scan.depth_error_mm if scan.found >= LOST else None, scan.found)
