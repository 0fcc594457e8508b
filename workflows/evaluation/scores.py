"""Accuracy and confusion on held-out subjects, with a guard against train-test leakage."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import itemgetter
from typing import Any, NamedTuple, Protocol

import numpy as np

from ...core.arrays import BoolArray, IntArray
from ...core.errors import InputError, blaming
from ...core.labels import NOT_A_PERSON, POSTURES, UNKNOWN, Spellings
from ...core.progress import Progress, counted, silent
from ...recognizer.io.fingerprints import Fingerprint
from ...recognizer.io.provenance import is_simulated
from ...recognizer.methods.example import Example, LabelledPerson
from ...recognizer.methods.model import Model
from ...recognizer.methods.result import FoundPerson, Result
from ..inputs.labelled_scans import LabelledScans
from .gap import Gap
from .people import Pairing, PeopleScores, PersonOutcome, has_skeletons, is_acceptable, outcome
from .rates import SURE, Rate

WORST = 12
MOST_FAULTS = 10  # that are named to people


class Prediction(NamedTuple):
    """The truth about one scan, and the answer."""

    truth: str
    answer: str
    confidence: float
    facts: dict[str, float]
    position: tuple[float, float] | None
    bordering: bool = False
    """Whether the answer is another label, on whose border the pose is."""

    @property
    def is_person(self) -> bool:
        return self.truth not in NOT_A_PERSON


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How a recognizer did. `unknown` counts as wrong."""

    outcomes: list[Prediction]
    skipped: int
    """How many were left out, since the model was trained on their subjects or on them."""
    worst: list[tuple[Any, Result]]
    """The cases with the wrong labels of which it was surest, surest first."""
    unit: str = "scans"
    """What was scored."""
    copies: int = 0
    """How many of those left out were known by their content, and not by their subject."""
    faults: dict[str, str] = field(default_factory=dict)
    """The fault of each scan that had one, by its source."""
    cautions: Sequence[str] = ()
    """What a reader of the figures should know of the model."""
    finds_people: bool = False
    """Whether the model does. To such a one, `object` and `nobody` both mean no person."""
    people: PeopleScores | None = None
    """The scores of each person, if the model finds people and their joints are known."""
    gap: Gap | None = None
    """How the same model does in a scene, and how that scene's frames differ, if one was given."""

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

    @property
    def lenient(self) -> Rate:
        """A pose on the border of two labels may have either."""
        return Rate.of(self._acceptable)

    @property
    def confident(self) -> Rate:
        """The answers given at 90 % confidence or more."""
        return Rate.of(self.right[self._sure])

    @property
    def confident_lenient(self) -> Rate:
        return Rate.of(self._acceptable[self._sure])

    @property
    def _acceptable(self) -> BoolArray:
        return self.right | np.array([each.bordering for each in self.outcomes])

    @property
    def _sure(self) -> BoolArray:
        return self.answered & np.array([each.confidence >= SURE for each in self.outcomes])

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

    @property
    def remarks(self) -> list[str]:
        """Sentences on what was left out, and on how far to trust the figures."""
        found = [*(self.people.remarks if self.people else ()), *self.cautions]
        if self.skipped:
            whose = "of subjects " * (self.scanned and not self.copies)
            copies = f", or on their subjects; {self.copies} known by their content"
            more = copies * bool(self.scanned and self.copies)
            found.append(
                f"Left out: {self.skipped} {self.unit} {whose}that the model was trained on{more}."
            )
        if self.faults:
            found.append(
                f"Faults: {len(self.faults)} of {self.count} {self.unit}, which count as wrong."
            )
        return found

    @property
    def commonest_faults(self) -> list[tuple[str, int, str]]:
        """Each fault, how many scans had it, and the first of them."""
        first = {fault: source for source, fault in reversed(self.faults.items())}
        counts = Counter(self.faults.values()).most_common(MOST_FAULTS)
        return [(fault, count, first[fault]) for fault, count in counts]

    def __repr__(self) -> str:
        score = f"{self.accuracy:.1%} of {self.count} {self.unit} right"
        return " ".join([f"<Evaluation: {score}>", *self.remarks])

    def _repr_html_(self) -> str:
        """In a notebook: the accuracy and the confusion matrix."""
        from ..reports.pages import fill

        return fill("evaluation_card.html", scores=self)

    def summary(self) -> dict[str, Any]:
        """The figures, as JSON."""
        return {
            "accuracy": self.accuracy,
            "accuracy_lenient": self.lenient.accuracy,
            "confident": self.confident.share,
            "confident_lenient": self.confident_lenient.share,
            "confident_count": self.confident.count,
            "count": self.count,
            "skipped": self.skipped,
            "copies": self.copies,
            "faults": self.faults,
            "interval": list(self.overall.interval),
            "person_or_not": self.person.accuracy if self.scanned else None,
            "unknown": self.unknown,
            "per_label": self.per_label,
            "labels": self.labels,
            "confusion": self.confusion.tolist(),
            "people": self.people and self.people.summary(),
            "simulated": self.gap and self.gap.summary(),
        }


class LabelledCase(Protocol):
    """Something whose label is known."""

    @property
    def label(self) -> str: ...

    @property
    def subject(self) -> str: ...

    @property
    def source(self) -> str: ...

    @property
    def observation(self) -> Any: ...

    @property
    def fingerprints(self) -> Sequence[Fingerprint]: ...


def evaluate(recognizer: Model, data: LabelledScans, progress: Progress = silent) -> Evaluation:
    """Score every scan that is new to the recognizer, and whose subject is."""
    return score(counted(data, len(data), "Scoring", progress), recognizer)


def score(cases: Iterable[LabelledCase], model: Model, empty_room: bool = True) -> Evaluation:
    """Score the answers to every case whose subject and content are new to a model.

    Without `empty_room`, the model is not shown any scan's empty room.
    """
    unit = "images" if model.kind == "crops" else model.kind
    if not empty_room and unit != "scans":
        raise InputError(f"only single scans can be scored without their empty room, not {unit}")
    tally, faults, known, copies = _Tally(model, unit), {}, 0, 0
    for case in cases:
        if any(map(model.memory.knows_subject, [case.subject, *getattr(case, "company", ())])):
            known += 1
            continue
        # A simulated subject is known by its seed, and two may well leave the same room in view.
        if model.memory.knows_content(case.label, case.fingerprints, is_simulated(case.source)):
            copies += 1
            continue
        with blaming(case.source):
            if tally.spelt(case.label) == UNKNOWN:
                raise InputError(f"{UNKNOWN} is an answer, and cannot be a label")
            result = model.classify(case.observation if empty_room else case.observation.alone)
        tally.add(case, result)
        if result.fault:
            faults[case.source or f"#{len(tally.outcomes) + known + copies - 1}"] = result.fault
    if not tally.outcomes:
        whose = "the subjects of " * (unit == "scans" and not copies)
        remedy = "keep some apart for testing" + ", or use another seed" * bool(whose)
        cause = f"the model was trained on {whose}all {known + copies} {unit}; {remedy}"
        raise InputError(f"nothing to score: {cause if known + copies else f'no labelled {unit}'}")
    worst = [(case, result) for _, case, result in tally.worst]
    more = unit, copies, faults, _cautions(model), model.finds_people, tally.people
    return Evaluation(tally.outcomes, known + copies, worst, *more)


class _Tally:
    """Collects the outcomes of cases, and of the people in them."""

    def __init__(self, model: Model, unit: str) -> None:
        usual = (*POSTURES, *NOT_A_PERSON) if unit == "scans" else ()
        self.spelt = Spellings([UNKNOWN, *usual, *model.labels])
        self.outcomes: list[Prediction] = []
        self.worst: list[tuple[float, LabelledCase, Result]] = []
        self._finds_people, self._scans, self._hidden = model.finds_people, 0, 0
        self._people: list[PersonOutcome] = []
        self._false: list[FoundPerson] = []

    @property
    def people(self) -> PeopleScores | None:
        scores = PeopleScores(self._people, self._false, self._scans, self._hidden)
        return scores if self._scans else None

    def add(self, case: Any, result: Result) -> None:
        subject = case.people[0] if getattr(case, "people", ()) else None
        truth, said, pairing = case.label, result, None
        if self._finds_people and has_skeletons(case):
            pairing = self._pair(case, result)
            if case.people[1:] or len(pairing.counted) < len(case.people):
                subject, said = _principal(pairing, result)
                truth = (subject and subject.label) or "nobody"
        truth, given = self.spelt(truth), self.spelt(said.label)
        if self._finds_people and truth in NOT_A_PERSON and given in NOT_A_PERSON:
            given = truth
        bordering = given != truth and subject is not None and is_acceptable(subject, given)
        more = said.confidence, getattr(case, "facts", {}), said.position, bordering
        self.outcomes.append(Prediction(truth, given, *more))
        if pairing:
            wrong = [found.confidence if found else 0 for _, found in pairing.mistakes]
        else:
            wrong = [result.confidence] * (given not in (truth, UNKNOWN))
        if wrong:
            self.worst = sorted([*self.worst, (-wrong[0], case, result)], key=itemgetter(0))[:WORST]

    def _pair(self, case: Example, result: Result) -> Pairing:
        pairing, eye = Pairing.of(case.people, result.people), case.reading.rig.camera.position
        self._people += [outcome(*pair, eye, self.spelt) for pair in pairing.counted]
        self._false += pairing.false
        self._hidden += len(case.people) - len(pairing.counted)
        self._scans += 1
        return pairing


def _principal(
    pairing: Pairing, result: Result
) -> tuple[LabelledPerson | None, FoundPerson | Result]:
    """The most visible person who counts, and what was said of them, whoever was put first."""
    subject, found = pairing.counted[0] if pairing.counted else (None, None)
    found = found if subject else next(iter(pairing.false), None)
    return subject, found or (Result("nobody", 1.0, {}) if result.people else result)


def _cautions(model: Model) -> list[str]:
    spelt = Spellings(model.labels)
    found = [
        f"The model learnt {spelt(label)!r} and {label!r} apart. They are scored as one, but "
        "they split its confidence: train it again."
        for label in model.labels
        if spelt(label) != label
    ]
    if model.subjects and not model.header.provenance.fingerprints:
        found.append(
            "The model holds no fingerprints, so a copy of what it was trained on may have been "
            "scored: train it again."
        )
    return found
