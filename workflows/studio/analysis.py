"""What the studio shows of one capture, and how it works that out."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ...core.caching import memoized
from ...core.capture import LASER_OFF, Capture
from ...core.errors import InputError
from ...core.io.notices import ignoring
from ...core.reading import Reading
from ...recognizer.extraction import extract
from ...recognizer.extraction.reading import read
from ...recognizer.features.thesis.settings import ThesisSettings
from ...recognizer.features.thesis.stages import Stages
from ...recognizer.geometry.health import in_pixels
from ...recognizer.methods.recognizer import Recognizer
from ...recognizer.methods.result import Result
from ...recognizer.methods.thesis.method import Thesis
from ...scenes.geometry import build_rig
from ...scenes.safety import laser_warning
from ...scenes.schema.settings import Settings
from ...sim.scanner import VirtualScanner
from ...sim.shot import Shot
from ...sim.truth.people import SeenPerson
from ..sweep.scans import Scans

_FOCAL = 600  # pixels, in the scene in which the names of pulses are learnt
_NAMING_SCANS = 48
_DESK = 1.0  # metres: no person fits in the field of a camera that is nearer
_SHAPES = "This rig measures a surface, so no posture is named."
_warning = memoized(1)(laser_warning)


def measures_shape(settings: Settings) -> bool:
    """Whether the rig is for measuring a surface, rather than for recognising people."""
    rig, subject = build_rig(settings), settings.subject
    is_near = math.dist(rig.camera.position, subject.position) < _DESK and not settings.has_company
    return not rig.is_plain or bool(subject.part or settings.room.bench) or is_near


@dataclass(frozen=True, eq=False)
class Observation:
    """A capture, and beside it what is known of it. Models see only the capture."""

    capture: Capture
    caption: str = ""
    label: str | None = None
    subject: str | None = None
    shot: Shot | None = None
    """What simulated it."""
    warning: str | None = None
    """That its scene is above Class 1."""

    @classmethod
    def simulated(cls, scanner: VirtualScanner, index: int, caption: str = "") -> Self:
        shot = scanner.shot(index)
        seen = cls(scanner.capture_of(shot), caption, shot=shot, warning=_warning(scanner.scene))
        if seen.is_of_shape:
            return seen
        return replace(seen, label=shot.subject.label, subject=shot.subject.identity)

    @property
    def is_of_shape(self) -> bool:
        """Whether its rig measures a surface, so that a posture would mean nothing."""
        return measures_shape(self.shot.settings) if self.shot else not self.capture.rig.is_plain

    @property
    def people(self) -> tuple[SeenPerson, ...]:
        """Who is truly there."""
        return self.shot.people if self.shot and not self.is_of_shape else ()


class Analysis(NamedTuple):
    """The steps from a capture to its answer. `notes` say why any of them is missing."""

    reading: Reading | None
    """A rig that moves has none, as it may have thousands of frames."""
    stages: Stages | None
    result: Result | None
    notes: list[str]
    sees_light: bool = True
    """Whether a rig that moves finds any stripe in its middle frame."""


def analyse(observation: Observation, model: Recognizer | None) -> Analysis:
    """`examine` its capture, unless that is of a shape."""
    capture = observation.capture
    if not observation.is_of_shape:
        return examine(capture, model)
    if capture.rig.is_plain:
        reading = read(capture)
        count = np.isfinite(reading.stripes.centres).sum()
        return Analysis(reading, None, None, [f"{_SHAPES} It finds {count:,} stripe points."])
    number = middle_of(capture)
    lit, camera, _, _ = capture.exposure(number)
    vertical = capture.rig.head(camera, lit).vertical
    stripes = extract(capture.frames[number][None], capture.off_for(number), vertical, len(lit))
    count = int(np.isfinite(stripes.centres).sum())
    note = f"{_SHAPES} In frame {number + 1:,} of {len(capture.lines):,} it finds {count:,} points."
    return Analysis(None, None, None, [note], sees_light=count > 0)


def middle_of(capture: Capture) -> int:
    """The number of the lit frame that is half way through a capture."""
    lit = [number for number, line in enumerate(capture.lines) if line != LASER_OFF]
    return lit[len(lit) // 2] if lit else 0


def examine(capture: Capture, model: Recognizer | None) -> Analysis:
    """Read a capture with `model`, or with `default` if there is none or it refuses the rig."""
    notes: list[str] = []
    for each in [model] * bool(model) + [None]:
        try:
            recognizer = each or _default()
            reading = recognizer.method.read(capture)
            result = recognizer.classify(reading)
            method = recognizer.method
            stages = (
                method.stages(reading) if isinstance(method, Thesis) else _stages(reading, notes)
            )
        except InputError as error:
            notes.append(f"Not your model's answer: {error}." if each else f"No answer: {error}.")
            continue
        notes += [result.note] if result.note else []
        return Analysis(
            reading, stages, replace(result, fault=in_pixels(result.fault, capture)), notes
        )
    reading = read(capture)
    return Analysis(reading, _stages(reading, notes), None, notes)


@memoized()
def _default() -> Recognizer:
    return Recognizer.load("default")


@memoized()
def _pulse_namer() -> Recognizer:
    """A thesis model, for its classifier of lone pulses. It takes about a second to fit."""
    with ignoring():  # nobody asked for this scene, so its laser needs no warning
        scans = Scans(VirtualScanner("reference"), range(_NAMING_SCANS))
        examples = [scans.example(shot, taught=True) for shot in scans.shots()]
    return Recognizer.train(examples, "thesis", settings={"retrain": 0})


def _stages(reading: Reading, notes: list[str]) -> Stages | None:
    """The thesis's waveforms and symbols, for any rig."""
    # The filter keeps its width as an angle, so that a body's pulses keep their shapes.
    usual, scale = ThesisSettings(), min(max(reading.rig.camera.focal[0] / _FOCAL, 0.2), 10)
    settings = ThesisSettings(
        background="empty" if reading.empty else "wall",
        cutoff_khz=usual.cutoff_khz / scale,
        taps=round(usual.taps * scale),
    )
    try:
        # Pulses are scaled to one size, so their names hold for any rig, though postures do not.
        namer = _pulse_namer()
        return Thesis(settings, namer.labels, reading.rig, namer.arrays).stages(reading)
    except InputError as error:
        notes.append(f"No waveforms: {error}.")
        return None
