"""Simulating the frames that a twin never saw, and setting them beside the real ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.capture import Capture
from ...core.progress import Progress, counted
from ..fitting.appearance import OF_COLOUR, Appearance, appearance, mismatch
from ..fitting.footage import Footage
from ..reconstruction.merging import merge_profiles
from ..reconstruction.profiles import Profiles, cross_sections
from .agreement import CRITERIA, Pairs, paired, unlike_rows
from .model import read_frame, sample_of

_KEPT = 8  # pairs of frames, for the look's statistics and for pictures
LIT = 0.05  # of the real stripe's median height


class RowLight(NamedTuple):
    """The stripe's height in some of `Profiles.row`."""

    row: IntArray
    height: FloatArray


class FramePair(NamedTuple):
    frame: int
    real: IntArray
    simulated: IntArray


@dataclass(frozen=True, eq=False)
class TwinTrial:
    """Real frames that were held out, and their simulations."""

    capture: Capture
    frames: Sequence[int]
    real: Profiles
    simulated: Profiles
    kept: list[FramePair]
    light: tuple[RowLight, RowLight]
    """Of the real frames, and of the simulated ones."""

    @cached_property
    def _paired(self) -> tuple[Pairs, BoolArray]:
        return paired(self.real, self.simulated)

    @property
    def pairs(self) -> Pairs:
        return self._paired[0]

    @cached_property
    def on_subject(self) -> BoolArray:
        """Which real centres are the subject's."""
        scan = merge_profiles(self.capture, self.real)
        own = scan.profiles.where(scan.is_subject)
        return np.isin(self.real.place, own.place)

    @cached_property
    def _lit(self) -> list[IntArray]:
        least = LIT * np.median(self.real.height)
        return [each.row[each.height >= least] for each in self.light]

    @property
    def unlike(self) -> tuple[IntArray, IntArray]:
        """The rows that are lit only in the real frames, and only in the simulated ones."""
        return unlike_rows(*self._lit)

    @cached_property
    def figures(self) -> dict[str, float]:
        """Those of `CRITERIA`, and more. With no stripe in common, only those of rows."""
        rig, rows = self.capture.rig, 0
        for lit, camera, _, _ in map(self.capture.exposure, self.frames):
            rows += rig.cameras[camera].size[rig.head(camera, lit).vertical]
        missing, extra = map(len, self.unlike)
        lit, found = len(np.union1d(*self._lit)), unlike_rows(self.real.row, self.simulated.row)
        return self.pairs.figures | {
            "same_rows": 1 - (missing + extra) / rows,
            "same_found_rows": 1 - sum(map(len, found)) / rows,
            "same_lit_rows": 1 - (missing + extra) / max(lit, 1),
            "only_real_rows": missing / rows,
            "only_simulated_rows": extra / rows,
        }

    @cached_property
    def parts(self) -> dict[str, dict[str, float]]:
        """The stripe's figures on the subject, and on all else."""
        own = self.on_subject[self._paired[1]]
        chosen = {"subject": own, "surroundings": ~own}
        return {name: self.pairs.where(each).figures for name, each in chosen.items() if each.any()}

    @property
    def misses(self) -> list[str]:
        return [name for name, each in CRITERIA.items() if not each.is_met(self.figures.get(name))]

    @cached_property
    def looks(self) -> dict[str, tuple[float, float, float]]:
        """`fit`'s statistics of the subject's stripe: real, simulated, and how far they differ."""
        pairs = self.pairs.where(self.on_subject[self._paired[1]])
        kept = [each for each in self.kept if each.frame in pairs.real.frame]
        real, simulated = [], []
        for frame, theirs, ours in kept:
            own = pairs.where(pairs.real.frame == frame)
            real.append(sample_of(self.capture, theirs, own.real))
            simulated.append(sample_of(self.capture, ours, own.simulated))
        channel = Footage(real).channel if real else 0
        goal, found = appearance(real, channel), appearance(simulated, channel)
        if not (goal and found):
            return {}
        rows = zip(Appearance._fields, goal, found, mismatch(found, goal).tolist(), strict=True)
        is_colour = kept[0].real.ndim == 3
        return {n: (a, b, share) for n, a, b, share in rows if is_colour or n not in OF_COLOUR}

    @cached_property
    def glow(self) -> tuple[float, float]:
        """The share of the light that lies clear of the stripe, in real and in simulated frames."""
        sums = np.full((2, 2), 1e-9)
        for frame, *images in self.kept:
            vertical = self.capture.rig.head(0, self.capture.exposure(frame).lines).vertical
            own = self.real.where(self.real.frame == frame)
            reach = round(3 * float(np.median(self.real.width)))
            beside = np.rint(own.across).astype(int)[:, None] + np.arange(-reach, reach + 1)
            for k, image in enumerate(images):
                grey = image.reshape(*image.shape[:2], -1).max(axis=2).astype(np.float32)
                grey = grey if vertical else grey.T
                grey = (grey - np.quantile(grey[::8, ::8], 0.75)).clip(0)
                whole = grey.sum()
                grey[own.along[:, None], beside.clip(0, grey.shape[1] - 1)] = 0
                sums[k] += grey.sum(), whole
        real, simulated = (sums[:, 0] / sums[:, 1]).tolist()
        return real, simulated


def try_twin(
    capture: Capture, simulated: Capture, frames: Sequence[int], progress: Progress
) -> TwinTrial:
    """Read some frames of both with the same extractor."""
    first = [k for k in frames if not capture.exposure(k).camera]
    keeping = {first[int((n + 0.5) * len(first) / _KEPT)] for n in range(_KEPT if first else 0)}
    real, drawn, kept, lights = [], [], [], []
    for frame in counted(frames, len(frames), "Simulating", progress):
        (theirs, one), (ours, other) = read_frame(capture, frame), read_frame(simulated, frame)
        real.append(one)
        drawn.append(other)
        sides = (capture, theirs, one, other), (simulated, ours, other, one)
        lights.append([_light(frame, *side) for side in sides])
        if frame in keeping and len(one.frame):
            kept.append(FramePair(frame, theirs, ours))
    first, second = (
        RowLight._make(map(np.concatenate, zip(*side, strict=True)))
        for side in zip(*lights, strict=True)
    )
    joined = Profiles.joined(real), Profiles.joined(drawn)
    return TwinTrial(capture, frames, *joined, kept, (first, second))


def _light(
    frame: int, capture: Capture, image: IntArray, own: Profiles, other: Profiles
) -> RowLight:
    """At an image's `own` centres, and at the `other` image's in rows that have none.

    A faint stripe that both show may be found in only one.
    """
    lit, camera, _, _ = capture.exposure(frame)
    more, vertical = (
        other.where(~np.isin(other.row, own.row)),
        capture.rig.head(camera, lit).vertical,
    )
    heights = cross_sections(image, capture.off_for(frame), vertical, more.pixels)[1]
    return RowLight(np.r_[own.row, more.row], np.r_[own.height, heights])
