"""Trying one design: measure it, and score its recognizer or the surfaces that it scans."""

import math
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from pydantic import Field, field_validator
from threadpoolctl import threadpool_limits

from ...core.errors import InputError
from ...core.streams import fraction
from ...core.validation import Section
from ...recognizer.io.arrays import Arrays
from ...recognizer.methods.recognizer import Header, Recognizer
from ...sim.shot import Shot
from ..assessment.quality import background_noise, body_areas, compare, pooled
from ..assessment.run import Assessment
from ..captures.measure import measure
from ..comparison.simulated import surface_figures
from ..evaluation.scores import evaluate
from ..jobs.recipe import SceneRecipe
from ..reconstruction.profiles import frame_profiles
from ..reports.pages import image_uri
from .measures import MEASURES, Figures
from .scans import Scans

FORMAT = 1
MEASURED_SCANS = 56  # a multiple of the usual numbers of labels, 4 and 14
_PICTURE_SIDE, _PICTURED_FRAMES = 400, 16


class Trial(NamedTuple):
    """All that a worker needs to try a design."""

    name: str
    run: str
    recipe: SceneRecipe
    scans: int
    method: str
    model: tuple[Header, Arrays] | None = None
    """A recognizer to score, in place of training one."""
    believed: SceneRecipe | None = None
    """The scene whose rig the recognizer is told of, if that is not the true one."""


class TrialResult(Section):
    """What is kept of a trial."""

    format: Literal[1] = FORMAT
    name: str
    figures: Figures
    reason: str
    picture: str = Field(pattern=r"^(data:image/jpeg;base64,[\w+/=]+)?$")

    @field_validator("figures")
    @classmethod
    def _are_measures(cls, figures: Figures) -> Figures:
        if not figures.keys() <= MEASURES.keys():
            raise ValueError("one is not a measure")
        return figures


def run_trial(trial: Trial) -> TrialResult:
    """A design's figures. One that cannot work has as many as could be had, and the reason."""
    scans = Scans(trial.recipe.scanner(trial.run), range(trial.scans), trial.believed)
    figures, reason, picture = {}, "", ""
    try:
        first = scans.scanner.shot(0)
        picture = _picture(first)
        figures |= _assessed(Assessment(scans.scanner.scene, scans.scanner.seed), _flashes(first))
        if first.rig.is_plain:
            figures |= _quality(scans, first)
            if not figures["points"]:
                raise InputError("no stripe is found on the subject")
            scored, reason = _scored(scans, trial)
        else:
            scored, reason = _compared(scans)
        figures |= scored
    except InputError as error:
        reason = str(error)
    except ValueError as error:  # such as a library's, at degenerate data
        place = traceback.extract_tb(error.__traceback__)[-1]
        reason = f"failed in {place.name}, {Path(place.filename).name}: {error}"
    return TrialResult(
        name=trial.name, figures=figures, reason=" ".join(reason.split()), picture=picture
    )


def _scored(scans: Scans, trial: Trial) -> tuple[Figures, str]:
    """A recognizer's figures, and what faults its scans had."""
    with threadpool_limits(1):  # sums round differently on several threads
        model, unseen = train_on_half(scans, trial.method, trial.model)
        scores = evaluate(model, unseen)
    score, faults = scores.overall, ""
    low, high = score.interval
    figures = {"accuracy": score.accuracy, "accuracy_low": low, "accuracy_high": high}
    if scores.faults:
        commonest = scores.commonest_faults[0][0]
        faults = f"{len(scores.faults)} of {score.count} scans have faults, such as: {commonest}"
    return figures | {"count": score.count}, faults


def _compared(scans: Scans) -> tuple[Figures, str]:
    """The means of the figures that every scan of a surface has, and why any is missing."""
    with threadpool_limits(1):
        shots = map(scans.scanner.shot, scans.indices)
        each = [surface_figures(shot, scans.believed_rig(shot)) for shot in shots]
    shared = set(each[0]).intersection(*each)
    figures = {name: float(np.mean([one[name] for one in each])) for name in sorted(shared)}
    is_partial = any(len(one) > len(shared) for one in each)
    return figures | {"count": len(each)}, "some bodies could not be measured" * is_partial


def warm_up(recipe: SceneRecipe) -> None:
    """Make one scan, so that the simulator's kernels are loaded."""
    with suppress(InputError):  # the trial will give it as its reason
        scanner = recipe.scanner()
        if (shot := scanner.shot(0)).rig.is_plain:
            measure(scanner, shot)
        else:
            frame_profiles(shot.capture, last := len(shot.lines) - 1, shot.frames[last], None)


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


def _flashes(shot: Shot) -> int:
    """How often a laser is on for an exposure. Several cameras may film one flash."""
    if shot.rig.is_plain:
        return len(shot.lines)
    exposures = map(shot.capture.exposure, range(len(shot.lines)))
    return len({(each.time, shot.rig.sheets[n].laser) for each in exposures for n in each.lines})


def _assessed(design: Assessment, exposures: int) -> Figures:
    laser, sensor = design.settings.laser, design.settings.sensor
    figures = {
        "baseline_m": design.baseline_m,
        "scan_time_s": design.scan_time_s,
        "energy_mj": exposures * laser.power_mw * sensor.exposure_ms / 1000,
    }
    if design.surface:
        return figures
    figures |= {f"{posture}_coverage": share for posture, share in design.coverage.items()}
    return figures if design.lost_lux is None else figures | {"lost_lux": design.lost_lux}


def _quality(scans: Scans, first: Shot) -> Figures:
    step = scans.scanner.scene.typical.subject.sequence.scans
    some = replace(scans, indices=scans.indices[::step][:MEASURED_SCANS])
    on_wall = not any(shot.subject.meshes for shot in map(scans.scanner.shot, some.indices))
    compared, areas = [], np.zeros(4)
    for shot in some.shots():
        compared.append(compare(shot, scans.reading(shot), on_wall))
        areas += body_areas(shot)
    frame = first.frames[0] if first.off is None else first.off
    figures = pooled(compared, background_noise(frame, first.rig.vertical))
    whole, seen, shaded, lit = areas.tolist()
    if whole:
        figures["coverage"] = lit / whole
    if seen:
        figures["shadow"] = shaded / seen
    return figures


def _picture(shot: Shot) -> str:
    """Every frame in one, shrunk in a way that leaves the stripes as bright."""
    if shot.rig.is_plain:
        image = shot.frames.max(axis=0)
    else:
        own = [k for k in range(len(shot.lines)) if not shot.capture.exposure(k).camera]
        image = shot.frames[own[:: len(own) // _PICTURED_FRAMES | 1]].max(axis=0)
    step = math.ceil(max(image.shape[:2]) / _PICTURE_SIDE)
    thick: Any = cv2.dilate(image, np.ones((step, step), np.uint8))
    return image_uri(thick[::step, ::step].copy(), photograph=True)
