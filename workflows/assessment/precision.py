"""Depth error, and the light that drowns the stripes, measured in the simulator's own frames."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...core.rig import Rig
from ...scenes.schema.room import Lamp
from ...scenes.schema.settings import Settings
from ...sim.moving.shot import MovingShot
from ...sim.scanner import shot_of
from ...sim.shot import Shot
from ...sim.subjects import Subject
from ..captures.measure import read_shot
from .floor import FloorMap
from .mannequin import standing_at
from .quality import Comparison, compare, joined

LOST = 0.5  # stripes are lost once less than this share of them is found
MOST_LUX = 2e5
BLACK = 0.04  # the reflectance of black cloth
_LADDER, _CLOSE = (1, 100, 400, 1500, 5000, 15_000, 50_000, MOST_LUX), 1.1
_MOST_PROBES = 9
# Shares of the distance, and degrees of turn: one scan's error hangs on what its lines graze.
_TAKES = ((1, 0), (0.96, 30), (1.04, -30), (0.98, -15), (1.02, 15))
_SPACINGS = (0.5, 1, 2, 5, 10, 20, 50)  # metres


class Probe(NamedTuple):
    """A subject who holds still in the room."""

    distance: float
    """From the camera, over the floor."""
    takes: Sequence[Sequence[Subject]]
    settings: Settings
    seed: int
    frames: int = 24
    """How many are sampled of a moving scan."""

    def compared(self) -> Comparison:
        """The stripes of a scan of each take, against the truth."""
        shots = [shot for subjects in self.takes for shot in self._shots(subjects)]
        return joined([compare(shot, read_shot(shot), on_wall=False) for shot in shots])

    def _shots(self, subjects: Sequence[Subject]) -> Sequence[Shot]:
        shot = shot_of(self.settings, self.seed, 0, subjects)
        if not isinstance(shot, MovingShot):
            return [shot]
        return shot.sample(self.frames) or [shot.at(shot.lit_frames[0])]

    def lost_lux(self) -> float:
        """The least room light that loses its stripes, by drowning or by saturating them.

        It is 0 if they are lost even at 1 lux, and at most `MOST_LUX`. The search climbs, as some
        stripes come back in light that saturates all round them.
        """

        first = self._replace(takes=self.takes[:1], frames=3)

        def is_lost(lux: float) -> bool:
            return first._with("room", ambient_lux=lux).compared().found < LOST

        step = next((n for n, lux in enumerate(_LADDER) if is_lost(lux)), None)
        if not step:
            return MOST_LUX if step is None else 0.0
        low, high = _LADDER[step - 1 : step + 1]
        while high > _CLOSE * low:
            middle = math.sqrt(low * high)
            low, high = (low, middle) if is_lost(middle) else (middle, high)
        return float(f"{math.sqrt(low * high):.2g}")

    def under(self, lamp: Lamp) -> "Probe":
        return self._with("room", lamp=lamp)

    def in_black(self) -> "Probe":
        """In clothes that are black in the infrared too."""
        fading = self.settings.surface.infrared
        colours = dict.fromkeys(("top", "bottom", "shoes"), (BLACK,) * 3)
        return self._with(
            "surface", **colours, infrared=fading.model_copy(update=dict.fromkeys(colours, 0))
        )

    def _with(self, table: str, **keys: object) -> "Probe":
        changed = getattr(self.settings, table).model_copy(update=keys)
        return self._replace(settings=self.settings.model_copy(update={table: changed}))


def probes(floor: FloorMap, rig: Rig, settings: Settings, seed: int) -> list[Probe]:
    """A person who faces the camera at each of some round distances, where best seen."""
    eye, ahead = np.array(rig.camera.position[:2]), np.array(rig.camera.rotation[2][:2])
    usable = floor.free & ~floor.missed
    offsets = np.stack(np.meshgrid(floor.xs, floor.ys), axis=-1)[usable] - eye
    if not len(offsets):
        return []
    ranges = np.maximum(np.linalg.norm(offsets, axis=1), 1e-6)
    merit = np.minimum(floor.share[usable], 0.9) + 0.5 * offsets @ ahead / ranges
    spacing = next((s for s in _SPACINGS if np.ptp(ranges) < _MOST_PROBES * s), _SPACINGS[-1])
    found = []
    for distance in np.arange(spacing, ranges.max() + spacing, spacing).tolist():
        ring = np.flatnonzero(np.abs(ranges - distance) <= floor.step / 2)
        if len(ring):
            best = ring[merit[ring].argmax()]
            spots = [offsets[best] * scale * distance / ranges[best] for scale, _ in _TAKES]
            spots = eye + [spot if floor.has_room(eye + spot) else offsets[best] for spot in spots]
            facing = math.degrees(math.atan2(-offsets[best, 0], offsets[best, 1]))
            takes = [
                [standing_at((x, y), facing + turn)]
                for (x, y), (_, turn) in zip(spots, _TAKES, strict=True)
            ]
            found.append(Probe(distance, takes, settings, seed))
    return found
