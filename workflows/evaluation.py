"""Scoring a recognizer on subjects that it has not seen."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from ..core.arrays import BoolArray, IntArray
from ..core.errors import InputError, blaming
from ..core.labels import NOT_A_PERSON, POSTURES, UNKNOWN
from ..core.progress import Progress, counted, silent
from ..recognizer.recognizer import Recognizer
from ..recognizer.result import Result
from .data import Data

WORST = 12


@dataclass(frozen=True)
class Rate:
    """How many of some scans were right."""

    right: int
    count: int

    @classmethod
    def of(cls, right: BoolArray) -> "Rate":
        return cls(int(np.sum(right)), len(right))

    @property
    def accuracy(self) -> float:
        return self.right / self.count

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95 % confidence interval, which takes the scans to be independent."""
        square = NormalDist().inv_cdf(0.975) ** 2
        middle = self.right + square / 2
        half = (square * (self.right * (1 - self.accuracy) + square / 4)) ** 0.5
        low, high = ((middle + way * half) / (self.count + square) for way in (-1, 1))
        return max(low, 0.0), min(high, 1.0)


class Outcome(NamedTuple):
    """The truth about one scan, and the answer."""

    truth: str
    answer: str
    confidence: float
    facts: dict[str, float]
    position: tuple[float, float] | None

    @property
    def is_person(self) -> bool:
        return self.truth not in NOT_A_PERSON


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a recognizer did. `unknown` counts as wrong."""

    outcomes: list[Outcome]
    skipped: int
    """Scans of subjects that the model was trained on."""
    worst: list[tuple[Any, Result]]
    """The cases with the wrong labels of which it was surest, surest first."""
    unit: str = "scans"
    """What was scored."""

    @property
    def count(self) -> int:
        return len(self.outcomes)

    @property
    def accuracy(self) -> float:
        return self.overall.accuracy

    @property
    def scanned(self) -> bool:
        """Whether the cases are scans of subjects, and not pictures."""
        return self.unit not in ("images", "clips")

    @cached_property
    def right(self) -> BoolArray:
        return np.array([each.truth == each.answer for each in self.outcomes])

    @cached_property
    def answered(self) -> BoolArray:
        return np.array([each.answer != UNKNOWN for each in self.outcomes])

    @property
    def overall(self) -> Rate:
        return Rate.of(self.right)

    @cached_property
    def labels(self) -> list[str]:
        """Every true label and every answer: the rows and columns of `confusion`."""
        usual = [*POSTURES, *NOT_A_PERSON]
        found = {label for each in self.outcomes for label in (each.truth, each.answer)}
        own = sorted(found - {*usual, UNKNOWN})
        return [label for label in (*usual, *own, UNKNOWN) if label in found]

    @cached_property
    def confusion(self) -> IntArray:
        """How many scans of each true label (row) got each answer (column)."""
        number = {label: n for n, label in enumerate(self.labels)}
        counts = np.zeros((len(number), len(number)), int)
        for each in self.outcomes:
            counts[number[each.truth], number[each.answer]] += 1
        return counts

    @property
    def rates(self) -> dict[str, Rate]:
        """For each true label."""
        rows = enumerate(zip(self.labels, self.confusion.tolist(), strict=True))
        return {label: Rate(row[n], sum(row)) for n, (label, row) in rows if any(row)}

    @property
    def per_label(self) -> dict[str, float]:
        """The accuracy on each true label."""
        return {label: rate.accuracy for label, rate in self.rates.items()}

    @property
    def person(self) -> Rate:
        """Whether there is a person or not."""
        same = [
            each.answer != UNKNOWN and each.is_person != (each.answer in NOT_A_PERSON)
            for each in self.outcomes
        ]
        return Rate.of(np.array(same))

    @property
    def unknown(self) -> float:
        """The share of scans that were answered with `unknown`."""
        return float(np.mean(~self.answered))

    def _repr_html_(self) -> str:
        """In a notebook: the confusion matrix."""
        from .reports import fill

        return fill("confusion.html", scores=self)

    def summary(self) -> dict[str, Any]:
        """The figures, as JSON."""
        return {
            "accuracy": self.accuracy,
            "count": self.count,
            "skipped": self.skipped,
            "interval": list(self.overall.interval),
            "person_or_not": self.person.accuracy if self.scanned else None,
            "unknown": self.unknown,
            "per_label": self.per_label,
            "labels": self.labels,
            "confusion": self.confusion.tolist(),
        }


class Case(Protocol):
    """Something whose label is known."""

    @property
    def label(self) -> str: ...

    @property
    def subject(self) -> str: ...

    @property
    def source(self) -> str: ...


Known = TypeVar("Known", bound=Case)


def evaluate(recognizer: Recognizer, data: Data, progress: Progress = silent) -> Evaluation:
    """Score every scan whose subject the recognizer was not trained on."""
    examples = counted(data, len(data), "Scoring", progress)
    return score(examples, lambda each: recognizer.classify(each.reading), recognizer.subjects)


def score(
    cases: Iterable[Known],
    answer: Callable[[Known], Result],
    trained_on: Container[str],
    unit: str = "scans",
    remedy: str = "use another seed",
) -> Evaluation:
    """Score the answers to every case whose subject is not among those `trained_on`."""
    outcomes, skipped = [], 0
    worst: list[tuple[Known, Result]] = []
    for case in cases:
        if case.subject in trained_on:
            skipped += 1
            continue
        with blaming(case.source):
            result = answer(case)
        facts = getattr(case, "facts", {})
        outcomes.append(
            Outcome(case.label, result.label, result.confidence, facts, result.position)
        )
        if result.label not in (case.label, UNKNOWN):
            worst = sorted([*worst, (case, result)], key=lambda e: -e[1].confidence)[:WORST]
    if not outcomes:
        whose = "the subjects of " if unit == "scans" else ""
        cause = f"the model was trained on {whose}all {skipped} {unit}; {remedy}"
        raise InputError(f"nothing to score: {cause if skipped else f'no labelled {unit}'}")
    return Evaluation(outcomes, skipped, worst, unit)
