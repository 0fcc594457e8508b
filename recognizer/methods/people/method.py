"""The `people` method."""

import json
from collections.abc import Iterable

import numpy as np

from ....core.arrays import FloatArray
from ....core.capture import ALL_LINES
from ....core.errors import InputError
from ....core.labels import JOINTS, NOT_A_PERSON, SUPPORTS, UNKNOWN
from ....core.progress import Progress
from ....core.reading import Reading
from ....core.rig import Rig
from ...estimators.tuning.calibration import softmax
from ...geometry.scan_points import ScanPoints, to_world
from ...io.arrays import Arrays, take, take_temperature, under, within
from ...io.onnx_graph import Network
from ..example import Example
from ..method import Method
from ..result import FoundPerson, Result, too_close
from .adaptation import REHEARSED, Head, fit_head, labelled_people
from .networks import PoseEstimates
from .search import find_people, presence
from .settings import PeopleSettings

LEAST_CONFIDENCE = 0.3
SLACK = 4.0  # logits below the threshold, within which a candidate casts doubt on `nobody`
CROWDED = (
    "the stripes of a single exposure cannot be numbered among so many walls and furnishings; "
    "light one line at a time"
)


class People(Method[PeopleSettings]):
    """Finds every person in a scan, and gives each one's joints, posture and support."""

    Settings = PeopleSettings
    self_levelling = finds_people = True

    def __init__(
        self, settings: PeopleSettings, labels: tuple[str, ...], rig: Rig, arrays: Arrays
    ) -> None:
        super().__init__(settings, labels, rig, arrays)
        self._detector, self._pose = (
            Network(name, take(arrays, name, None)) for name in ("detector.onnx", "pose.onnx")
        )
        self._thresholds = take(arrays, "thresholds", 2)
        self._temperature = take_temperature(arrays)
        try:
            names = json.loads(str(arrays["names.json"]))
            self.postures = tuple(map(str, [*names["postures"], *names.get("adapted", ())]))
        except (KeyError, TypeError, ValueError):
            raise InputError("names.json must list the postures") from None
        self._head = (
            Head(within(arrays, "head"), len(self.postures)) if "adapted" in names else None
        )

    @classmethod
    def fit(
        cls, examples: Iterable[Example], settings: PeopleSettings, seed: int, progress: Progress
    ) -> Arrays:
        try:
            from .training.stages import fit
        except ModuleNotFoundError as error:
            raise InputError(
                f"training the people method from nothing needs {error.name}; "
                "install stripescan with its torch extra"
            ) from None
        return fit(examples, settings, seed, progress)

    def refit(
        self, examples: Iterable[Example], settings: PeopleSettings, seed: int, progress: Progress
    ) -> Arrays:
        """Train every weight further, with PyTorch."""
        from .training.stages import fit

        return fit(examples, settings, seed, progress, self.arrays)

    def adapt(self, examples: Iterable[Example], rehearsal: Iterable[Reading], seed: int) -> Arrays:
        if self._head:
            raise InputError("the base is adapted already; adapt its own base to all of the data")
        rows, labels = labelled_people(examples, self.find)
        rows += filter(None, map(self.find, rehearsal))
        people = PoseEstimates._make(map(np.concatenate, zip(*rows, strict=True)))
        new = sorted({*labels} - {*self.postures, *NOT_A_PERSON})
        number = {label: n for n, label in enumerate((*self.postures, *new))}
        classes = np.full(len(people.joints), REHEARSED)
        classes[: len(labels)] = [number.get(label, len(number)) for label in labels]
        head = fit_head(people, self._probabilities(people), classes, len(number), seed)
        names = json.loads(str(self.arrays["names.json"])) | {"adapted": new}
        return (
            self.arrays | under("head", head) | {"names.json": np.array(json.dumps(names), object)}
        )

    def find(self, reading: Reading, slack: float = 0.0) -> PoseEstimates | None:
        """What the networks say of everyone, with the most visible first; None for nobody.

        Their `person` logits count from the threshold, of which they may fall short by `slack`.
        """
        threshold = float(self._thresholds[int(reading.empty is not None)])
        found = find_people(self._detector, self._pose, ScanPoints.of(reading), threshold - slack)
        if found is None:
            return None
        joints = to_world(reading.rig, found.joints)
        found = found._replace(joints=joints, person=found.person - threshold)
        return found.rows(np.argsort(-found.visible))

    def classify(self, reading: Reading) -> Result:
        if ALL_LINES in reading.lines:
            from ...geometry.numbering import can_number  # slow to import

            if not can_number(reading):
                return Result.unknown(self.labels, fault=CROWDED)
        if (found := self.find(reading, SLACK)) is None:
            return self._nobody(0.0)
        if not (found.person > 0).any():
            return self._nobody(float(presence(found.person.max())))
        found = found.rows(found.person > 0)
        probabilities = self._probabilities(found)
        if self._head:
            found, probabilities = self._head(found, probabilities)
            if not len(probabilities):
                return self._nobody(0.0)
        people = tuple(self._person(found.rows(n), row) for n, row in enumerate(probabilities))
        first, scores = people[0], people[0].scores | {"nobody": 0.0}
        answer = first.label, first.confidence, scores
        return Result(*answer, position=first.position, reason=first.reason, people=people)

    def _nobody(self, doubt: float) -> Result:
        """The answer if the likeliest of the rejected candidates has this `presence`."""
        if doubt > 0.5:
            return Result.unknown(self.labels, "something in view may be a person")
        scores = dict.fromkeys(self.postures, doubt / len(self.postures))
        return Result("nobody", 1 - doubt, scores | {"nobody": 1 - doubt})

    def _probabilities(self, found: PoseEstimates) -> FloatArray:
        return softmax(found.postures / self._temperature)

    def _person(self, found: PoseEstimates, probabilities: FloatArray) -> FoundPerson:
        reason = too_close(self.postures, probabilities, LEAST_CONFIDENCE)
        joints = dict(zip(JOINTS, map(tuple, found.joints.tolist()), strict=True))
        return FoundPerson(
            label=UNKNOWN if reason else self.postures[probabilities.argmax()],
            confidence=float(probabilities.max() * presence(found.person)),
            position=joints["pelvis"][:2],
            support=SUPPORTS[found.supports.argmax()],
            joints=joints,
            scores=dict(zip(self.postures, probabilities.tolist(), strict=True)),
            visible=float(1 / (1 + np.exp(-found.visible))),
            reason=reason,
        )
