"""Putting a person before the scanner at some moment of a clip or an action."""

import math
from functools import cache
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...scenes.schema.subjects.subject import SubjectSettings
from ..bodies.poses.labelling import label_pose
from ..bodies.poses.posing import draw_sway, swayed
from ..bodies.rigged import RiggedBody
from ..bodies.skeleton import pair
from ..meshes.mesh import Position
from ..population import Drawn, Person, Role
from ..rooms.seats import SeatFit, choose_seat, flatten, seat_under
from .actions import Performance
from .library import Library, label_of, open_library

_TRIES = 40
_GLANCE = 0.5  # seconds
_ANKLES = pair("ankle")


def clip_role(
    settings: SubjectSettings, path: Path, person: Person, turn: int, rng: np.random.Generator
) -> Role:
    """A person who follows one of the clips at `path`. Clips, or labels, are taken in `turn`."""
    library = open_library(path, settings.joint_names, settings.motion_up)
    design, share = rng.random(2).tolist()
    if settings.is_timed:
        number = turn % len(library.clips)
        clip = library.clips[number]
        start = settings.start_within(clip.start, clip.duration, share, library.paths[number])
    else:
        number, start = _labelled_frame(settings, library, person.body, turn, rng)

    @cache
    def chair() -> SeatFit:
        """One seat serves throughout, and suits the first moment at which they sit."""
        clip, body = library.clips[number], person.body
        moments = (
            clip.at(t, start, body) for t in np.arange(start, clip.duration, _GLANCE).tolist()
        )
        sitting = (moment for moment in moments if label_of(body, moment) == "sitting")
        return choose_seat(body, next(sitting, clip.at(start, start, body)).pose, design)

    def at(position: Position, yaw: float, elapsed: float) -> Drawn:
        time = start + elapsed
        moment = library.clips[number].at(time, start, person.body)
        label = label_of(person.body, moment)
        actor = person._replace(backpack=None) if label == "lying" else person
        seat = chair() if label == "sitting" else None
        shift = moment.shift if settings.travel else (0, 0, moment.shift[2])
        meshes, joints = actor.posed(moment.pose, _shifted(position, yaw, shift), yaw, seat)
        truth = moment.pose, joints, library.names[number], time
        return Drawn(meshes, label, person.shape, *truth, person.body)

    return at


def action_role(
    settings: SubjectSettings, person: Person, turn: int, rng: np.random.Generator
) -> Role:
    """A person who does one of the scene's `actions`. Subjects take them in `turn`."""
    action, body = settings.actions[turn % len(settings.actions)], person.body
    performance = Performance(action, body, settings.travel, rng)
    if performance.sitting is not None or action == "fall":
        person = person._replace(backpack=None)

    design, share = rng.random(2).tolist()
    any_time, sway = share * performance.duration, draw_sway(rng)
    if settings.time is not None:
        start = settings.time
    else:
        start = 0.0 if settings.is_timed and not performance.script.repeats else any_time
    origin = performance.at(start).shift
    seat = None if performance.sitting is None else choose_seat(body, performance.sitting, design)

    def at(position: Position, yaw: float, elapsed: float) -> Drawn:
        pose, (x, y, z), seated = performance.at(start + elapsed)
        pose = swayed(pose, sway, float(settings.sway), elapsed)
        place = _shifted(position, yaw, (x - origin[0], y - origin[1], z))
        meshes, joints = person.posed(pose, place, yaw)
        if seat and performance.sitting is not None:
            # The feet stay put throughout, so they show where the seat is.
            sitter = body.locate(performance.sitting, yaw)
            gaps = joints - sitter
            sitter += (gaps[_ANKLES[0]] + gaps[_ANKLES[1]]) / 2
            chair, surface = seat_under(sitter, seat, position[2])
            flatten(meshes, body.skin, surface)
            meshes += (chair,)
        label = label_pose(joints, seated)
        return Drawn(meshes, label, person.shape, pose, joints, action, start + elapsed, body)

    return at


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


def _shifted(position: Position, yaw: float, shift: Position) -> Position:
    """Where a `Moment`'s shift takes a body that is turned `yaw` degrees."""
    c, s = math.cos(math.radians(yaw)), math.sin(math.radians(yaw))
    (x, y, z), (across, back, up) = position, shift
    return x + c * across - s * back, y + s * across + c * back, z + up
