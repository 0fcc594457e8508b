"""The page that `evaluate` writes."""

from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...recognizer.features.pixels import resized
from ...recognizer.methods.example import Example
from ...recognizer.methods.model import Model
from ..preview.figure import scene_uri
from ..reports.pages import image_uri, write_report
from .mistakes import worst_mistakes
from .rates import Rate
from .scores import Evaluation

# The facts by which accuracy is broken down.
FACTS = {
    "y": "Distance (m)",
    "yaw": "Heading (degrees)",
    "stature": "Stature (m)",
    "bmi": "Build (BMI)",
    "skin_tone": "Skin (1 is dark)",
}
BANDS = 4
THUMBNAIL = 96  # pixels
CONFIDENCES = (0, 0.5, 0.8, 0.95, 0.99, 1)


class Band(NamedTuple):
    """The scans for which a value lies in a range."""

    low: float
    high: float
    mean: float
    rate: Rate


def write_evaluation(
    evaluation: Evaluation,
    recognizer: Model,
    source: object,
    path: Path,
    force: bool = False,
    name: object = None,
) -> None:
    """Write the report on how a recognizer, loaded by this `name`, did on the scans at `source`."""
    breakdowns = {title: by_fact(evaluation, fact) for fact, title in FACTS.items()}
    if evaluation.people:  # they have their own, from the camera
        del breakdowns[FACTS["yaw"]]
    drawable = any(isinstance(case, Example) for case, _ in evaluation.worst)
    write_report(
        "evaluation.html",
        path,
        force,
        scores=evaluation,
        header=recognizer.header,
        source=source,
        name=name,
        weakest=min(evaluation.rates.items(), key=lambda each: each[1].interval[1], default=None),
        scene_picture=scene_uri(source),
        breakdowns={title: bands for title, bands in breakdowns.items() if len(bands) > 1},
        confidence=by_confidence(evaluation),
        misplaced=position_error(evaluation),
        worst=worst_mistakes(evaluation) if drawable else [],
        thumbnails=[_thumbnail(getattr(case, "pixels", None)) for case, _ in evaluation.worst],
        scanned=evaluation.scanned,
        people=evaluation.people,
    )


def by_fact(evaluation: Evaluation, fact: str) -> list[Band]:
    """Accuracy in equal bands of a fact, over the people of whom it is known."""
    known = [
        n for n, each in enumerate(evaluation.outcomes) if each.is_person and fact in each.facts
    ]
    values = np.array([evaluation.outcomes[n].facts[fact] for n in known])
    if not known:
        return []
    return _bands(
        values, evaluation.right[known], np.linspace(values.min(), values.max(), BANDS + 1)
    )


def by_confidence(evaluation: Evaluation) -> list[Band]:
    """Accuracy in bands of confidence, over the scans that were given a label."""
    values = np.array([each.confidence for each in evaluation.outcomes])
    answered = evaluation.answered
    return _bands(values[answered], evaluation.right[answered], np.array(CONFIDENCES))


def position_error(evaluation: Evaluation) -> float | None:
    """The median metres from where people were said to be to where they were, if both are known."""
    errors = [
        np.hypot(each.position[0] - each.facts["x"], each.position[1] - each.facts["y"])
        for each in evaluation.outcomes
        if each.is_person and each.position and "x" in each.facts
    ]
    return float(np.median(errors)) if errors else None


def _bands(values: np.ndarray, right: np.ndarray, edges: np.ndarray) -> list[Band]:
    band = np.digitize(values, edges[1:-1])
    return [
        Band(low, high, float(values[band == n].mean()), Rate.of(right[band == n]))
        for n, (low, high) in enumerate(pairwise(edges.tolist()))
        if (band == n).any()
    ]


def _thumbnail(pixels: np.ndarray | None) -> str | None:
    """A small picture of an image, or of a clip's middle frame."""
    if pixels is None:
        return None
    image = pixels[len(pixels) // 2] if pixels.ndim == 4 else pixels
    shrink = THUMBNAIL / max(image.shape[:2])
    return image_uri(resized(image, *(max(round(n * shrink), 1) for n in image.shape[1::-1])), True)
