"""Pictures of the scans on which a model was most surely wrong."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...core.arrays import FloatArray
from ...core.labels import BONES
from ...recognizer.features.person_crop import RADIUS, crop_axes
from ...recognizer.geometry.cloud import find_things
from ...recognizer.geometry.scan_points import ScanPoints, to_scanner
from ...recognizer.methods.example import Example
from ...recognizer.methods.result import Result
from ..reports.charts import chart_uri, new_chart
from .people import Pairing, has_skeletons
from .scores import Evaluation

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_Said = tuple[str, str, float | None]  # the truth, the answer, and its confidence
_VACANT = "nobody in this place"


class Mistake(NamedTuple):
    """One of the worst errors."""

    source: str
    truth: str
    answer: str
    confidence: float | None
    picture: str
    """The `src` of an image."""


def worst_mistakes(evaluation: Evaluation) -> list[Mistake]:
    """Each of the worst errors, with a picture of its points."""
    mistakes, draw = [], _person if evaluation.finds_people else _subject
    for example, result in evaluation.worst:
        figure = new_chart(3.3)
        said = draw(figure.add_subplot(xlim=(-1.5, 1.5), ylim=(0, 2.4), aspect=1), example, result)
        mistakes.append(Mistake(Path(example.source).name, *said, chart_uri(figure)))
    return mistakes


def _subject(axes: "Axes", example: Example, result: Result) -> _Said:
    if not (things := find_things(example.reading)):
        axes.text(0, 1.2, "nothing found", ha="center")
    else:
        _scatter(axes, things[0].points)
    return str(example.label), result.label, result.confidence


def _person(axes: "Axes", example: Example, result: Result) -> _Said:
    """The scan's worst mistake: a false person, a wrong posture, or someone missed."""
    if has_skeletons(example):
        true, found = Pairing.of(example.people, result.people).mistakes[0]
        label, joints = (true.label, true.joints) if true else (_VACANT, None)
    elif result.people:
        label, joints, found = example.label, None, result.people[0]
    else:
        return _subject(axes, example, result)
    skeletons = {"#1b7a3d": joints, "#c1121f": found.skeleton if found else None}
    rig = example.reading.rig
    drawn = {key: to_scanner(rig, each) for key, each in skeletons.items() if each is not None}
    centre = next(iter(drawn.values())).mean(axis=0) * (1, 1, 0)
    turn, points = crop_axes(centre).T, ScanPoints.of(example.reading).points - centre
    _scatter(axes, points[np.hypot(*points.T[:2]) < RADIUS] @ turn)
    for colour, skeleton in drawn.items():
        right, _, up = ((skeleton - centre) @ turn)[np.array(BONES)].T
        axes.plot(right, up, color=colour, linewidth=1.3)
    return (str(label), found.label, found.confidence) if found else (str(label), _VACANT, None)


def _scatter(axes: "Axes", points: FloatArray) -> None:
    right, away, up = points.T[:3]
    axes.scatter(right, up, 3, away, cmap="turbo", vmin=-0.5, vmax=0.5, linewidths=0)
