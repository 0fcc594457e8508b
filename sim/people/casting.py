"""The subjects of a scan, clear of the room and of each other: one, a list, or a crowd."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from ...core.caching import memoized
from ...core.errors import InputError
from ...core.rig import Rig
from ...core.streams import stream
from ...scenes.scene import Scene
from ...scenes.schema.settings import Settings
from ...scenes.schema.subjects.crowd import MAX_PEOPLE, PersonSettings
from ...scenes.schema.subjects.subject import SubjectSettings
from ..rooms.obstacles import NOTHING, obstacles_in
from ..rooms.plan import FloorPlan
from ..subjects import Subject, draw_body, draw_role, make_subject
from .crowd import draw_crowd, fields_of
from .figures import Actor, Figure, blocker_of, still_figure
from .listed import add_listed, describe
from .placement import Placed
from .stage import Stage

if TYPE_CHECKING:
    from ..motion.daily.episodes import Episode

Motion = Callable[[float], tuple[Subject, ...]]
"""The subjects, some seconds into a scan."""

_TAKES, _RESTARTS = 100, 3
_COMPANY = 8  # bodies that the scans of a group share
_PLACE_KEYS = "distance", "offset", "bearing", "yaw", "mesh_position"
_STRIDE, _STEPS, _MOST_STRIDES = 0.25, 5, 400  # seconds between looks at someone who moves
_LEEWAY = 0.45  # metres that a limb may go in half a stride
_RIG = 0.25  # metres about the camera and the laser, which a crowd keeps out of


@dataclass(frozen=True, eq=False)
class Casting:
    """What decides a scan's subjects. Without the `scene`, no distribution can be drawn again."""

    settings: Settings
    plan: FloorPlan
    rig: Rig
    seed: int
    index: int
    scene: Scene | None = None

    @property
    def number(self) -> int:
        """Of the sequence, whose scans share their subjects."""
        return self.index // self.settings.subject.sequence.scans

    @property
    def own_seed(self) -> int:
        """That of the subjects, which `subject.variant` sets apart from the room's."""
        return self.settings.subject.casting_seed(self.seed)

    def refusal(self, cause: str) -> InputError:
        return InputError(f"{self.scene.name if self.scene else 'scene'}: {cause}")

    def subject(self, number: int, purpose: str) -> SubjectSettings:
        """Another draw of `[subject]`."""
        if self.scene is None:
            return self.settings.subject
        return self.scene.redraw("subject", self.own_seed, number, purpose)


def cast(casting: Casting) -> tuple[tuple[Subject, ...], Motion]:
    """The subjects at a scan's start, people first, and their motion."""
    if episode := episode_of(casting):
        return _living(casting, episode)
    if not casting.settings.has_company:
        return _alone(casting)
    placed, sequence = _company(casting), casting.settings.subject.sequence
    start = casting.index % sequence.scans * sequence.interval

    def motion(time: float) -> tuple[Subject, ...]:
        subjects = tuple(each.at(start + time) for each in placed)
        if sequence.scans == 1:
            return subjects
        return tuple(replace(each, sequence=casting.number, time=start + time) for each in subjects)

    return motion(0.0), motion


def _alone(casting: Casting) -> tuple[tuple[Subject, ...], Motion]:
    settings, seed, index = casting.settings.subject, casting.own_seed, casting.index
    first = make_subject(settings, seed, index)
    take = 0
    if settings.moves_fast or blocker_of(first, obstacles_in(casting.plan)) != NOTHING:
        settings, take = _clear_take(casting)
        first = make_subject(settings, seed, index, take=take) if take else first
    return (first,), lambda time: (make_subject(settings, seed, index, time, take),)


def _of_sequence(casting: Casting) -> tuple[object, ...]:
    return casting.settings, casting.plan, casting.own_seed, casting.number, casting.scene


def episode_of(casting: Casting) -> "Episode | None":
    """The episode of daily life that a scan is part of, if it is."""
    return _planned(casting) if casting.settings.subject.daily else None


def _living(casting: Casting, episode: "Episode") -> tuple[tuple[Subject, ...], Motion]:
    sequence = casting.settings.subject.sequence
    start = casting.index % sequence.scans * sequence.interval
    return episode.at(start), lambda time: episode.at(start + time)


@memoized(4, _of_sequence)
def _planned(casting: Casting) -> "Episode":
    from ..motion.daily.planning import plan_episode

    def member(number: int) -> Actor:
        turn = casting.number * MAX_PEOPLE + number
        return Actor(*draw_body(casting.subject(turn, "person"), casting.own_seed, turn))

    key = casting.own_seed, casting.number
    episode = plan_episode(casting.settings.subject, casting.plan, casting.rig, member, key)
    if episode is None:
        raise casting.refusal(f"subject.daily: sequence {casting.number} has no floor to stand on")
    return episode


@memoized(8, _of_sequence)
def _clear_take(casting: Casting) -> tuple[SubjectSettings, int]:
    """The first draw of a lone subject's place and pose that is clear from start to end."""
    settings, owner = casting.settings.subject, NOTHING
    for take in range(_TAKES):
        if take:
            other = casting.subject(casting.number, f"take {take}")
            settings = settings.model_copy(update={key: getattr(other, key) for key in _PLACE_KEYS})
        if (owner := _blocker_in_time(casting, settings, take)) == NOTHING:
            return settings, take
    x, y, _ = settings.position
    inside = describe(casting.plan, len(casting.settings.room.furniture), owner)
    verb = "run into" if settings.moves_fast else "be inside"
    keys = "mesh_position" if settings.mesh else "distance, offset or bearing"
    raise casting.refusal(
        f"the subject at ({x:.3g}, {y:.3g}) would {verb} {inside}; change subject.{keys}"
    )


def _blocker_in_time(casting: Casting, settings: SubjectSettings, take: int) -> int:
    """Conservative advancement: look closely only when something is near."""
    start, obstacles = casting.number * settings.sequence.scans, obstacles_in(casting.plan)
    at = partial(make_subject, settings, casting.own_seed, start, take=take)
    if not settings.moves_fast:
        return blocker_of(at(0.0), obstacles)
    exposures = 1 if casting.settings.laser.mechanism == "projector" else casting.rig.lines
    exposures = exposures if casting.settings.instants > 1 else 1
    duration = settings.sequence.duration + (exposures - 1) * casting.settings.sensor.period
    strides = min(math.ceil(duration / _STRIDE), _MOST_STRIDES)
    times = np.linspace(0, duration, strides * _STEPS + 1).tolist()
    for middle in range(0, len(times), _STEPS):
        if blocker_of(at(times[middle]), obstacles, _LEEWAY) != NOTHING:
            for time in times[max(middle - _STEPS // 2, 0) : middle + _STEPS // 2 + 1]:
                if (owner := blocker_of(at(time), obstacles)) != NOTHING:
                    return owner
    return NOTHING


@memoized(2, _of_sequence)
def _company(casting: Casting) -> list[Placed]:
    settings, rng = casting.settings, stream(casting.own_seed, casting.number, "people")
    if settings.people:
        return _listed(casting, rng)
    assert settings.crowd
    stage, rig, size = _stage(casting, rng), casting.rig, max(_COMPANY, settings.crowd.count)
    heads = np.array([(*rig.camera.position, _RIG), (*rig.sheets[0].origin, _RIG)], float)
    stage.obstacles = stage.obstacles.with_body(heads, 0)
    group = settings.group_of(casting.index) if settings.group else casting.number
    members = (group * MAX_PEOPLE + rng.permutation(size)).tolist()

    def member(number: int) -> Actor | Figure:
        if not settings.subject.source:
            return _member(casting, members[number])
        turn = casting.number * max(settings.crowd.count if settings.crowd else 1, 1) + number
        return still_figure(*draw_role(casting.subject(turn, "person"), casting.own_seed, turn))

    draw_crowd(stage, settings.crowd, rig, member)
    return stage.placed


@memoized(MAX_PEOPLE, lambda of, number: (of.scene or of.settings.subject, of.own_seed, number))
def _member(casting: Casting, number: int) -> Actor:
    return Actor(*draw_body(casting.subject(number, "person"), casting.own_seed, number))


def _listed(casting: Casting, rng: np.random.Generator) -> list[Placed]:
    """If someone finds no room, start again, as those before may be in the way."""
    people, takes = casting.settings.people, itertools.count()
    names, field = [person.name for person in people], fields_of(casting.plan, casting.rig)[1]
    everyone = [_someone(casting, number) for number in range(len(people))]
    failure = ""

    def entry(number: int) -> PersonSettings:
        if casting.scene is None:
            return people[number]
        other = casting.scene.redraw(
            "people", casting.own_seed, casting.number, f"take {next(takes)}"
        )
        keys = ("position", "yaw") if len(other) == len(people) else ()
        return people[number].model_copy(update={key: getattr(other[number], key) for key in keys})

    for _ in range(_RESTARTS):
        stage = _stage(casting, rng)
        for number, someone in enumerate(everyone):
            try:
                cause = add_listed(stage, partial(entry, number), someone, names[:number], field)
            except InputError as error:
                raise casting.refusal(f"people[{number}]: {error}") from None
            if cause:
                failure = f"people[{number}] {cause}"
                break
        else:
            return stage.placed
    raise casting.refusal(failure)


def _someone(casting: Casting, number: int) -> Actor | Figure:
    person, turn = casting.settings.people[number], casting.number * MAX_PEOPLE + number
    settings = person.over(casting.subject(turn, "person"))
    if not person.is_rigid:
        return Actor(*draw_body(settings, casting.own_seed, turn))
    role, identity = draw_role(settings, casting.own_seed, casting.number)
    labels = {"label": person.label} if person.label else {}
    return still_figure(lambda *moment: role(*moment)._replace(**labels), identity)


def _stage(casting: Casting, rng: np.random.Generator) -> Stage:
    settings = casting.settings
    return Stage(casting.plan, settings.subject, rng, len(settings.room.furniture))
