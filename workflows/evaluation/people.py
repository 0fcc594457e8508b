"""Scoring each person of a scan: detection, joints, posture and support."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import FloatArray
from ...core.labels import JOINTS, LEAST_VISIBLE, POSTURES, UNKNOWN
from ...recognizer.methods.example import Example, LabelledPerson
from ...recognizer.methods.people.matching import across, match
from ...recognizer.methods.result import FoundPerson
from .rates import SURE, Rate

NEAR = 0.1  # metres, within which a joint is right
VISIBILITIES = (100 * LEAST_VISIBLE, 50, 75, 95, 100)  # per cent
HEADINGS = (0, 45, 90, 135, 180)  # degrees from facing the camera


class PersonOutcome(NamedTuple):
    """A person who counts, and what was said of them."""

    truth: LabelledPerson
    heading: float
    """Degrees from facing the camera, either way."""
    found: bool = False
    answer: str = "nobody"
    confidence: float = 0.0
    support: str | None = None
    errors: FloatArray = np.empty(0)
    """(J,): metres from each joint to its estimate."""
    acceptable: bool = False
    """Whether the answer is their label, or one on whose border their pose is."""

    @property
    def right(self) -> bool:
        return self.answer == self.truth.label


class Pairing(NamedTuple):
    """The true and the found people of one scan. Hidden people, and finds of them, are left out."""

    counted: list[tuple[LabelledPerson, FoundPerson | None]]
    false: list[FoundPerson]

    @classmethod
    def of(cls, true: Sequence[LabelledPerson], found: Sequence[FoundPerson]) -> "Pairing":
        """Every one of `true` must have joints."""
        sets = [each.skeleton for each in found], [np.asarray(each.joints) for each in true]
        pairs = dict(match(*(np.reshape(each, (-1, len(JOINTS), 3)) for each in sets)))
        finds = {other: found[one] for one, other in pairs.items()}
        return cls(
            [(each, finds.get(n)) for n, each in enumerate(true) if not is_hidden(each)],
            [each for n, each in enumerate(found) if n not in pairs],
        )

    @property
    def mistakes(self) -> list[tuple[LabelledPerson | None, FoundPerson | None]]:
        """False people and wrong postures, surest first, and then those who were missed."""
        wrong: list[tuple[LabelledPerson | None, FoundPerson | None]] = [
            (true, found)
            for true, found in self.counted
            if not found or not (found.label == UNKNOWN or is_acceptable(true, found.label))
        ]
        wrong += [(None, each) for each in self.false]
        return sorted(wrong, key=lambda pair: -pair[1].confidence if pair[1] else 0)


def is_hidden(person: LabelledPerson) -> bool:
    """Someone whose visible share was not measured counts."""
    return person.visible < LEAST_VISIBLE


def has_skeletons(case: object) -> bool:
    """Whether the joints of everyone in a scan are known, as they are if nobody is there."""
    if not isinstance(case, Example) or case.instances is None:
        return False
    return all(each.joints is not None for each in case.people)


def is_acceptable(person: LabelledPerson, answer: str) -> bool:
    """Whether an answer is a person's label, or one on whose border their pose is."""
    if answer == person.label or answer not in POSTURES or person.joints is None:
        return answer == person.label
    from ...sim.bodies.poses.labelling import bordering_labels  # it loads the simulator's kernels

    return answer in bordering_labels(person.joints, person.label, person.support)


def heading(person: LabelledPerson, eye: Sequence[float]) -> float:
    """Degrees between the way to `eye` and that in which someone faces, or lies with their feet."""
    joints = np.asarray(person.joints)
    x, y, _ = across(joints)
    ahead = joints[0] - joints[JOINTS.index("neck")] if person.label == "lying" else (y, -x)
    turn = math.atan2(ahead[1], ahead[0]) - math.atan2(eye[1] - joints[0, 1], eye[0] - joints[0, 0])
    return abs(math.degrees(math.remainder(turn, math.tau)))


def outcome(
    truth: LabelledPerson,
    found: FoundPerson | None,
    eye: Sequence[float],
    spelt: Callable[[str], str],
) -> PersonOutcome:
    """Compare a person with the find of them, if there was one."""
    truth = truth._replace(label=truth.label and spelt(truth.label))
    if found is None:
        return PersonOutcome(truth, heading(truth, eye))
    answer, errors = spelt(found.label), np.linalg.norm(found.skeleton - truth.joints, axis=1)
    said = answer, found.confidence, found.support, errors, is_acceptable(truth, answer)
    return PersonOutcome(truth, heading(truth, eye), True, *said)


@dataclass(frozen=True, eq=False)
class PeopleScores:
    """How a model did on each person. All but `found` and `confident` are of those it found."""

    outcomes: list[PersonOutcome]
    false: Sequence[FoundPerson] = ()
    """The finds where nobody was."""
    scans: int = 0
    hidden: int = 0
    """How many people were left out, since too little of them was visible."""

    @cached_property
    def _finds(self) -> list[PersonOutcome]:
        return [each for each in self.outcomes if each.found]

    @cached_property
    def _errors(self) -> FloatArray:
        return np.reshape([each.errors for each in self._finds], (-1, len(JOINTS)))

    @property
    def found(self) -> Rate:
        return Rate(len(self._finds), len(self.outcomes))

    @property
    def false_per_scan(self) -> float | None:
        return len(self.false) / self.scans if self.scans else None

    @property
    def joint_error(self) -> float | None:
        """The mean distance of all joints, hidden ones too, in metres."""
        return float(self._errors.mean()) if self._finds else None

    @property
    def joints_near(self) -> Rate:
        """The joints within 10 cm."""
        return Rate(int((self._errors <= NEAR).sum()), self._errors.size)

    @property
    def postures(self) -> Rate:
        return Rate.of(each.right for each in self._finds)

    @property
    def postures_lenient(self) -> Rate:
        """A pose on the border of two labels may have either."""
        return Rate.of(each.acceptable for each in self._finds)

    @property
    def supports(self) -> Rate:
        return Rate.of(each.support == each.truth.support for each in self._finds)

    @property
    def confident(self) -> Rate:
        """The postures given at 90 % confidence or more. That of a false person is wrong."""
        return self._confident(lambda each: each.right)

    @property
    def confident_lenient(self) -> Rate:
        return self._confident(lambda each: each.acceptable)

    def _confident(self, is_right: Callable[[PersonOutcome], bool]) -> Rate:
        sure = [e for e in self._finds if e.confidence >= SURE and e.answer != UNKNOWN]
        false = sum(each.confidence >= SURE for each in self.false)
        return Rate(sum(map(is_right, sure)), len(sure) + false)

    @property
    def groups(self) -> dict[str, dict[str, "PeopleScores"]]:
        """The scores by `posture`, by `visibility` and by `heading`."""
        own = sorted({str(each.truth.label) for each in self.outcomes} - {*POSTURES})
        postures = {
            label: [each for each in self.outcomes if str(each.truth.label) == label]
            for label in (*POSTURES, *own)
        }
        kinds = {
            "posture": postures,
            "visibility": self._bands(lambda each: 100 * each.truth.visible, VISIBILITIES, " %"),
            "heading": self._bands(lambda each: each.heading, HEADINGS, " degrees"),
        }
        return {
            kind: {name: PeopleScores(some) for name, some in groups.items() if some}
            for kind, groups in kinds.items()
        }

    def _bands(
        self, value: Callable[[PersonOutcome], float], edges: Sequence[float], unit: str
    ) -> dict[str, list[PersonOutcome]]:
        known = [each for each in self.outcomes if not math.isnan(value(each))]
        bands = np.digitize([value(each) for each in known], edges[1:-1])
        return {
            f"{low:g} to {high:g}{unit}": [known[k] for k in np.flatnonzero(bands == n)]
            for n, (low, high) in enumerate(pairwise(edges))
        }

    def cells(self) -> dict[str, str]:
        """A row of the table that people read, by heading."""
        error = self.joint_error
        return {
            "people": str(self.found.count),
            "found": str(self.found),
            "posture": str(self.postures),
            "lenient": str(self.postures_lenient),
            "support": str(self.supports),
            "joints": "-" if error is None else f"{100 * error:.1f} cm",
            "in 10 cm": str(self.joints_near),
            "if sure": str(self.confident),
        }

    @property
    def remarks(self) -> list[str]:
        """Sentences on false people, and on those left out."""
        false = len(self.false)
        rate = f", or {false / self.scans:.2g} a scan" if false else ""
        found = [f"False people: {false} in {self.scans} scans{rate}."]
        if self.hidden:
            found.append(f"Left out: {self.hidden} people under {LEAST_VISIBLE:.0%} visible.")
        return found

    def summary(self) -> dict[str, Any]:
        """The figures, as JSON. A share of nothing is null."""
        groups = {
            f"by_{kind}": {name: some._figures() for name, some in groups.items()}
            for kind, groups in self.groups.items()
        }
        counts = {"scans": self.scans, "hidden": self.hidden, "false": len(self.false)}
        return self._figures() | counts | {"false_per_scan": self.false_per_scan} | groups

    def _figures(self) -> dict[str, Any]:
        return {
            "count": self.found.count,
            "found": self.found.share,
            "postures": self.postures.share,
            "postures_lenient": self.postures_lenient.share,
            "supports": self.supports.share,
            "joint_error": self.joint_error,
            "joints_within_10_cm": self.joints_near.share,
            "confident": self.confident.share,
            "confident_lenient": self.confident_lenient.share,
            "confident_count": self.confident.count,
        }
