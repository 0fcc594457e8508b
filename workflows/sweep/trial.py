"""Trying one design: measure it, train on half of its subjects, and score the others."""

import math
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from ...core.errors import InputError
from ...core.reading import Reading
from ...core.streams import fraction
from ...core.validation import Section
from ...recognizer.example import Example
from ...recognizer.models.arrays import Arrays
from ...recognizer.recognizer import Header, Recognizer
from ...scenes.geometry import build_rig
from ...scenes.scene import Scene
from ...scenes.settings import Settings
from ...sim.scanner import VirtualScanner
from ...sim.shot import Shot
from ..dataset.shards import prepared, shape_of
from ..evaluation import evaluate
from ..measure import measure
from ..recipe import Recipe
from ..reports import image_uri
from .measures import Figures
from .quality import background_noise, baseline, compare, pooled

FORMAT = 1
MEASURED_SCANS = 56  # a multiple of the usual numbers of labels, 4 and 14
_PICTURE_SIDE = 400


class Trial(NamedTuple):
    """All that a worker needs to try a design."""

    name: str
    run: str
    recipe: Recipe
    scans: int
    method: str
    model: tuple[Header, Arrays] | None = None
    """A recognizer to score, in place of training one."""
    believed: Recipe | None = None
    """The scene whose rig the recognizer is told of, if that is not the true one."""


class Outcome(Section):
    """What is kept of a trial."""

    format: Literal[1] = FORMAT
    name: str
    figures: Figures
    reason: str
    picture: str


def run_trial(trial: Trial) -> Outcome:
    """A design's figures. One that cannot work has as many as could be had, and the reason."""
    scans = Scans(trial.recipe.scanner(trial.run), range(trial.scans), trial.believed)
    figures, reason, picture = {}, "", ""
    try:
        first = scans.scanner.shot(0)
        picture = _picture(first)
        figures |= _plain_figures(first, scans.scanner.scene.typical)
        figures |= _quality(scans, first)
        if not figures["points"]:
            raise InputError("no stripe is found on the subject")
        with threadpool_limits(1):  # sums round differently on several threads
            model, unseen = train_on_half(scans, trial.method, trial.model)
            score = evaluate(model, unseen).overall
        low, high = score.interval
        figures |= {"accuracy": score.accuracy, "accuracy_low": low, "accuracy_high": high}
        figures["count"] = score.count
    except InputError as error:
        reason = str(error)
    except ValueError as error:  # such as a library's, at degenerate data
        place = traceback.extract_tb(error.__traceback__)[-1]
        reason = f"failed in {place.name}, {Path(place.filename).name}: {error}"
    return Outcome(
        name=trial.name, figures=figures, reason=" ".join(reason.split()), picture=picture
    )


def warm_up(recipe: Recipe) -> None:
    """Make one scan, so that the simulator's kernels are loaded."""
    with suppress(InputError):  # the trial will give it as its reason
        scanner = recipe.scanner()
        measure(scanner, scanner.shot(0))


@dataclass(frozen=True)
class Scans:
    """Labelled scans that are made as they are read, and never stored."""

    scanner: VirtualScanner
    indices: Sequence[int]
    believed: Recipe | None = None

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Example]:
        return (self.example(shot) for shot in self.shots() if shot.subject.label)

    def shots(self) -> Iterator[Shot]:
        return prepared(self.scanner, self.indices)

    def example(self, shot: Shot, taught: bool = False) -> Example:
        """A shot's example. Only one that is `taught` needs the truth."""
        subject, lines = shot.subject, shot.rig.lines
        parts = shot.truth.traces(lines)[2][:lines] if taught else None
        facts = shape_of(shot) | dict(zip("xy", subject.position, strict=True))
        reading, source = self.reading(shot), f"simulation#{shot.index}"
        return Example(reading, str(subject.label), subject.identity, parts, facts, source)

    def reading(self, shot: Shot) -> Reading:
        """What the extractor reads, with the rig that the recognizer believes in."""
        reading = measure(self.scanner, shot)
        if not self._calibrated:
            return reading
        rig = build_rig(self._calibrated.draw(shot.seed, shot.index))
        if len({(each.lines, each.camera.size, each.vertical) for each in (rig, shot.rig)}) > 1:
            raise InputError("a rig cannot drift to another number of lines, size or direction")
        return replace(reading, rig=rig, empty=reading.empty and replace(reading.empty, rig=rig))

    @cached_property
    def _calibrated(self) -> Scene | None:
        return self.believed and Scene(self.believed.scene)


def train_on_half(
    scans: Scans, method: str, model: tuple[Header, Arrays] | None = None
) -> tuple[Recognizer, Scans]:
    """A recognizer trained on half of the subjects, unless one is given; and the others' scans."""
    unseen = []

    def taught() -> Iterator[Shot]:
        for shot in scans.shots():
            if fraction(shot.seed, 0, f"sweep {shot.subject.identity}") < 0.5:
                unseen.append(shot.index)
            elif shot.subject.label:
                yield shot

    if model:
        for _ in taught():
            pass
        recognizer = Recognizer(*model)
    else:
        examples = (scans.example(shot, taught=True) for shot in taught())
        recognizer = Recognizer.train(examples, method, scans.scanner.seed)
    return recognizer, replace(scans, indices=unseen)


def _plain_figures(shot: Shot, settings: Settings) -> Figures:
    exposures = len(shot.lines)
    return {
        "baseline_m": baseline(shot.rig),
        "scan_time_s": (exposures + bool(settings.room.ambient_lux)) * settings.sensor.period,
        "energy_mj": exposures * settings.laser.power_mw * settings.sensor.exposure_ms / 1000,
    }


def _quality(scans: Scans, first: Shot) -> Figures:
    step = scans.scanner.scene.typical.subject.sequence.scans
    some = replace(scans, indices=scans.indices[::step][:MEASURED_SCANS])
    on_wall = not any(shot.subject.meshes for shot in map(scans.scanner.shot, some.indices))
    compared = [compare(shot, scans.reading(shot), on_wall) for shot in some.shots()]
    frame = first.frames[0] if first.off is None else first.off
    return pooled(compared, background_noise(frame, first.rig.vertical))


def _picture(shot: Shot) -> str:
    """Every frame in one, shrunk in a way that leaves the stripes as bright."""
    image = shot.frames.max(axis=0)
    step = math.ceil(max(image.shape[:2]) / _PICTURE_SIDE)
    thick: Any = cv2.dilate(image, np.ones((step, step), np.uint8))
    return image_uri(thick[::step, ::step].copy(), photograph=True)
