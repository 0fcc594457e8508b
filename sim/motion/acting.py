"""Putting a person before the scanner at some moment of a clip or an action."""

import math
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.errors import InputError
from ...scenes.subject import SubjectSettings
from ..bodies.posing import swayed
from ..bodies.rigged import RiggedBody
from ..bodies.skeleton import pair
from ..population import Drawn, Person, Position
from ..things.seats import seat_under
from .actions import Performance
from .clip import Moment
from .library import Library, label_of, open_library

_TRIES = 40
_ANKLES = list(pair("ankle"))


class Cue(NamedTuple):
    """Which subject this is, where it starts, and how long it has been moving."""

    number: int
    position: Position
    elapsed: float


class Act(NamedTuple):
    """A person at one moment."""

    drawn: Drawn
    label: str | None
    action: str
    time: float
    """Seconds into the clip or the action."""


def act_clip(
    settings: SubjectSettings, path: Path, person: Person, cue: Cue, rng: np.random.Generator
) -> Act:
    """A person who follows one of the clips at `path`."""
    library = open_library(path, settings.joint_names, settings.motion_up)
    design, share = rng.random(2).tolist()
    if settings.is_timed:
        number = cue.number % len(library.clips)
        clip = library.clips[number]
        start = settings.start_within(clip.start, clip.duration, share, library.paths[number])
    else:
        number, start = _labelled_frame(settings, library, person.body, cue.number, rng)
    time = start + cue.elapsed
    moment = library.clips[number].at(time, start, person.body)
    if not settings.travel:
        moment = moment._replace(shift=(0, 0, moment.shift[2]))
    label = label_of(person.body, moment)
    if label == "lying":
        person = replace(person, backpack=None)
    seat = design if moment.seated or label == "sitting" else None
    drawn = _placed(person, moment, cue, settings.yaw, seat)
    return Act(drawn, label, library.names[number], time)


def act_built_in(
    settings: SubjectSettings, person: Person, cue: Cue, rng: np.random.Generator
) -> Act:
    """A person who does one of the scene's `actions`."""
    action, body = settings.actions[cue.number % len(settings.actions)], person.body
    performance = Performance(action, body, rng)
    if performance.sitting is not None or action == "fall":
        person = replace(person, backpack=None)

    design, *shares = rng.random(1 + _TRIES).tolist()
    starts = [share * performance.duration for share in shares]
    if settings.time is not None:
        start = settings.time
    elif settings.is_timed:
        start = starts[0] if performance.script.repeats else 0.0
    else:
        start = next((time for time in starts if label_of(body, performance.at(time, time))), 0.0)
    moment = performance.at(start + cue.elapsed, start, settings.travel)
    if settings.sway and cue.elapsed:
        moment = moment._replace(pose=swayed(moment.pose, settings.sway, cue.elapsed, rng))
    drawn = _placed(person, moment, cue, settings.yaw)
    if performance.sitting is not None:
        # The feet stay put throughout, so they show where the seat is.
        joints = Rotation.from_rotvec([0, 0, settings.yaw], degrees=True).apply(performance.sitting)
        joints += (drawn.joints - joints)[_ANKLES].mean(axis=0)
        drawn = replace(drawn, meshes=(*drawn.meshes, seat_under(joints, design, cue.position[2])))
    return Act(drawn, label_of(body, moment), action, start + cue.elapsed)


def _labelled_frame(
    settings: SubjectSettings,
    library: Library,
    body: RiggedBody,
    turn: int,
    rng: np.random.Generator,
) -> tuple[int, float]:
    """A clip's number and a time at which `body` has the label whose turn it is.

    If this body never quite takes that posture, as a child may not, the next label stands in.
    """
    labels = [label for label in settings.labels if label in library.frames]
    for step in range(len(labels)):
        label = labels[(turn + step) % len(labels)]
        for number, time in rng.choice(library.frames[label], _TRIES).tolist():
            if label_of(body, library.clips[int(number)].at(time, time, body)) == label:
                return int(number), time
    raise InputError(
        f"{settings.motion}: no frame gives this body one of subject.labels; the postures in it "
        f"are: {', '.join(sorted(library.frames)) or 'none'}. Set subject.labels or subject.time"
    )


def _placed(
    person: Person, moment: Moment, cue: Cue, yaw: float, seat: float | None = None
) -> Drawn:
    c, s = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
    (x, y, z), (across, back, up) = cue.position, moment.shift
    position = x + c * across - s * back, y + s * across + c * back, z + up
    meshes, joints = person.posed(moment.pose, position, yaw, seat)
    return Drawn(meshes, person.shape, moment.pose, joints)
