"""The subjects of some training scans, and what it means when a scan shows only the room."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError, blaming
from ..example import Example
from .cloud import Cloud, find_things


class Sightings(NamedTuple):
    """The scans in which something was found."""

    clouds: list[Cloud]
    classes: IntArray
    subjects: list[str]
    vacant: FloatArray
    """See `vacancy`."""


def sightings(examples: Iterable[Example]) -> Sightings:
    """Find each example's subject. Classes are numbered as all the labels sort."""
    found = [(subject_of(each), each.label, each.subject) for each in examples]
    labels = [label for _, label, _ in found]
    seen = [each for each in found if each[0]]
    vacant = vacancy(labels, [label for _, label, _ in seen])
    clouds, seen_labels, subjects = map(list, zip(*seen, strict=True))
    classes = np.searchsorted(sorted(set(labels)), seen_labels)
    return Sightings(clouds, classes, subjects, vacant)


def subject_of(example: Example) -> Cloud | None:
    """An example's subject. Among furniture, it is the thing nearest to where it is known to be."""
    with blaming(example.source):
        things = find_things(example.reading)
    if len(things) > 1 and {"x", "y"} <= example.facts.keys():
        place = example.facts["x"], example.facts["y"]
        things.sort(key=lambda thing: np.hypot(*np.subtract(thing.position, place)))
    return things[0] if things else None


def vacancy(labels: Sequence[str], seen: Sequence[str]) -> FloatArray:
    """Each label's probability when only the room is seen; all 0 if no label means just that.

    `labels` are those of every scan, and `seen` those of the scans that showed something,
    of which there must be one.
    """
    if not seen:
        raise InputError(
            "no training scan shows anything but the room; check the rig's calibration"
        )
    everywhere = Counter(labels)
    unseen = everywhere - Counter(seen)
    if not any(2 * count > everywhere[label] for label, count in unseen.items()):
        return np.zeros(len(everywhere))
    counts = np.array([unseen[label] for label in sorted(everywhere)]) + 1 / len(everywhere)
    return counts / counts.sum()
