"""A scene that parameters change, and the file that keeps it."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ....core.labels import NOT_A_PERSON, POSTURES
from ....scenes.safety import laser_warning
from ....scenes.scene import Scene
from ....scenes.schema.settings import Settings
from ....scenes.schema.subjects.motion import ACTIONS
from ....scenes.writing import save_scene
from ....sim.people.figures import blocker_of, bulk, skin_points
from ....sim.rooms.obstacles import NOTHING, obstacles_in
from ....sim.scanner import VirtualScanner
from ....sim.shot import Shot
from ....sim.subjects import make_subject
from ..analysis import Observation
from . import parameters
from .parameters import BODY, PARAMETERS, PEOPLE, POSTURE, RANGE, TIME, Parameter, is_stored

Tables = dict[str, Any]

_PLACE = "distance", "offset", "bearing", "yaw"
_OF_PERSON = "top", "bottom", "shoes", "skin_tone", "hair_tone"  # keys of `[surface]`
_STEP, _GAP = 0.05, 0.02  # metres between the places that are tried, and from whatever is there


class EditableScene:
    """One scan of a scene, with its distributions drawn, and the changes made to it since.

    A method that raises leaves it half changed, so work on a `copy`.
    """

    def __init__(self, scene: Scene, seed: int = 0) -> None:
        self._scene, self._seed = scene, seed
        self._rig: tuple[Tables, int] | None = None
        self.reset()

    def reset(self) -> None:
        """Go back to the scene as it was opened."""
        self._person = self.room = self.index = 0
        self._count: int | None = None
        self._settle({})

    @property
    def values(self) -> dict[str, Any]:
        """The value of each parameter that has an effect, and of any `POSTURE`."""
        subject, values = self.settings.subject, parameters.values_of(self.settings)
        values |= {TIME: self.index} if subject.sequence.scans > 1 else {}
        return values | ({POSTURE: (subject.actions or subject.labels)[0]} if self.postures else {})

    @property
    def parameters(self) -> dict[str, Parameter]:
        """The sliders that have an effect."""
        values, usual = self.values, self._scene.typical
        keys = filter(values.__contains__, PARAMETERS)
        return {key: parameters.parameter_of(key, values[key], usual) for key in keys}

    @property
    def postures(self) -> list[str]:
        """What the subject can be or do: nothing, if a file or chance decides that."""
        subject = self.settings.subject
        if self.settings.has_company or is_stored(self.settings) or subject.motion:
            return []
        if subject.actions:
            return list(ACTIONS)
        own = (posture.name for posture in subject.postures)
        return list(dict.fromkeys([*POSTURES, *own, *NOT_A_PERSON, *subject.labels]))

    def set(self, parameter: str, value: Any) -> None:
        """Set a parameter, or `POSTURE`. A value that no scene may have is refused."""
        changes = {}
        if parameter == TIME:
            self.index = value
            return
        if parameter == PEOPLE:
            self._count = value
        else:
            changes = parameters.changes_for(parameter, value, self.settings)
        self._settle(self._changes | changes)

    def next_subject(self) -> None:
        """Another body, pose and clothes, in the same place. A posture that was chosen stays."""
        self._person += 1
        is_thing = self._changes.get("subject.labels", [None])[0] in NOT_A_PERSON
        dropped = (*BODY, *["subject.labels"] * is_thing)
        self._settle({key: value for key, value in self._changes.items() if key not in dropped})

    def next_room(self) -> None:
        """Another draw of the room, for the same rig."""
        self.room += 1
        self._settle(self._changes)

    def observation(self) -> Observation:
        """What the scanner sees now: scan `index` of `shown`, with the default seed."""
        caption = self._remark
        if (sequence := self.settings.subject.sequence).scans > 1:
            caption = f"{self.index * sequence.interval:.1f} s in."
        seen = Observation.simulated(VirtualScanner(self.shown), self.index, caption)
        return replace(seen, warning=laser_warning(self.for_everyone, "This design"))

    def save(self, folder: Path, population: bool = False) -> Path:
        """Write a new file in a folder: `shown`, or this rig with the scene's `population`."""
        scene = self.for_everyone if population else self.shown
        names = (folder / f"scene-{number:03}.toml" for number in itertools.count())
        path = next(path for path in names if not (path.exists() or path.is_symlink()))
        save_scene(scene, path)
        return path

    def _settle(self, changes: Tables) -> None:
        self._changes, self._remark = changes, ""
        tables = _changed(self._drawn(self._person, self._count), changes)
        self.shown = Scene(tables, "the design")
        """The scene of the scan on show."""
        if self.shown.typical.has_company:  # each draws a body of their own
            own = self._scene.tables.get("subject", {}) | {"variant": tables["subject"]["variant"]}
            self.shown = Scene(tables | {"subject": own}, "the design")
        elif moved := _free_place(self.shown.typical):
            self.shown = Scene(_changed(tables, moved), "the design")
            self._remark = "There is no room there, so the subject is at the nearest free place."
        self.settings = self.shown.typical
        rig = {key: value for key, value in changes.items() if not key.startswith("subject.")}
        if (rig, self.room) != self._rig:
            self.for_everyone = Scene(_changed(self._scene.tables, rig), "the design")
            """This rig, with the scene's population and distributions."""
            self.assessed = Scene(_changed(self._drawn(0, None), rig), "the design")
            """This rig and this room, with the first subject, so that figures hold still."""
        self._rig = rig, self.room

    def _drawn(self, person: int, count: int | None) -> Tables:
        """The first draw of the rig and the subject's place, with others of the room and body."""
        usual = self._scene.typical
        scans, drawn = usual.subject.sequence.scans, {}
        numbers = 0, self.room * (usual.group or 1), person
        for number in set(numbers):
            drawn[number] = self._scene.draw(self._seed, number * scans).model_dump(mode="json")
        first, room, own = (drawn[number] for number in numbers)
        subject = own["subject"] | {key: first["subject"][key] for key in _PLACE}
        subject["variant"] += person
        if usual.subject.source is None:
            labels = subject["labels"]
            labels = [each for each in labels if not (person and each in NOT_A_PERSON)] or labels
            subject["labels"] = [labels[person % len(labels)]]
        elif actions := subject["actions"]:
            subject["actions"] = [actions[person % len(actions)]]
        crowd = first["crowd"]
        if crowd:  # an empty room would be a poor first sight
            crowd = crowd | {"count": (crowd["count"] or 2) if count is None else count}
        elif count not in (None, 1):
            crowd = {"count": count}
        surface = room["surface"] | {key: own["surface"][key] for key in _OF_PERSON}
        tables = first | {"room": room["room"], "surface": surface, "subject": subject}
        tables |= {"people": own["people"], "crowd": crowd}
        return _changed(tables, dict(self._rounded(tables)))

    def _rounded(self, tables: Tables) -> list[tuple[str, float]]:
        """The drawn values that have sliders, as those show them."""
        places = (place for place in self._scene.varying if len(place) == 2)
        keys = {f"{table}.{key}": tables[str(table)] for table, key in places}
        return [
            (key, PARAMETERS[key].rounded(table[key.partition(".")[2]]))
            for key, table in keys.items()
            if key in PARAMETERS
        ]


def _changed(tables: Mapping[str, Any], changes: Mapping[str, Any]) -> Tables:
    changed = dict(tables)
    for place, value in changes.items():
        table, _, rest = place.partition(".")
        changed[table] = _changed(changed.get(table, {}), {rest: value}) if rest else value
    return changed


def _free_place(settings: Settings) -> Tables:
    """The keys that move a lone, still subject out of any wall or furniture."""
    own = settings.subject
    if own.moves_fast or RANGE not in parameters.values_of(settings):
        return {}
    subject = make_subject(own, own.casting_seed(0), 0)
    obstacles = obstacles_in(Shot(settings, 0, 0).setup.plan)
    if blocker_of(subject, obstacles) == NOTHING:
        return {}
    x, y = _STEP * np.mgrid[-40:41, -60:21].reshape(2, -1)
    order = np.argsort(np.hypot(x, 2 * y), kind="stable")  # the range matters more than the side
    shifts = np.column_stack([x, y, 0 * x, 0 * x])[order]
    shape = np.concatenate([bulk(subject), skin_points(subject)]) + np.array([0, 0, 0, _GAP])
    first, _ = obstacles.first_clear(shape, shifts)
    if first == len(shifts):
        return {}
    x, y = (own.position[:2] + shifts[first, :2]).round(6).tolist()
    return {RANGE: y, "subject.offset": x, "subject.bearing": 0}
