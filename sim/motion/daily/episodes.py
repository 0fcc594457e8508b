"""A planned episode: its events, and its people at any instant."""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from ...bodies.poses.labelling import label_pose
from ...bodies.skeleton import INDEX, TWIST
from ...people.figures import Actor
from ...rooms.plan import FloorPlan
from ...subjects import Subject
from ...truth.events import LabelledEvent
from ..moves.animation import RATE, Animation
from ..moves.furniture import support_under
from ..moves.mover import Mover, Stretch, heading
from ..moves.ragdoll import bones_of
from ..moves.surfaces import pressed

_STATES = "stand", "walk", "sit", "kneel", "lie", "fallen"
_HEAD, _SEAT = INDEX["head"], bones_of("pelvis")
_GLANCE = 22  # degrees to each side


class Life:
    """What one person does throughout an episode. They hold their last pose from then on."""

    def __init__(
        self, actor: Actor, mover: Mover, stretches: Sequence[Stretch], first: int
    ) -> None:
        self.actor, self.mover, self.stretches = actor, mover, stretches
        self.starts = list(
            accumulate((stretch.track.frames for stretch in stretches), initial=first)
        )
        """The frame in which each stretch starts. The episode starts in frame 0."""
        self._track = Animation.joined(stretch.track for stretch in stretches)
        self._phases = mover.rng.uniform(0, math.tau, 2).tolist()

    def at(self, time: float, plan: FloorPlan, sequence: int) -> Subject:
        mover, person = self.mover, self.actor.person._replace(backpack=None)
        frame, share = divmod(min(time * RATE - self.starts[0], self._track.frames - 1), 1)
        pair = self._track.cut(int(frame), int(frame) + 2)
        now = pair.cut(0, 1).blended(pair.cut(-1), np.array([share]))
        front, top = now.axes()
        # Whoever lies on their back faces their feet, and on their front, their head.
        pose, place, yaw = now.key(heading(front * top[2] - top * front[2] + 0.01 * front))
        slow, quick = self._phases
        glance = 0.6 * math.sin(0.5 * time + slow) + 0.4 * math.sin(1.3 * time + quick)
        pose[_HEAD, TWIST] += _GLANCE * glance * max(now.axes(bone=_HEAD)[1, 2], 0) ** 4

        x, y, z = place.tolist()
        meshes, joints = person.posed(pose, (x, y, 0), yaw)
        if (rise := z - joints[0, 2]) > 0:  # and otherwise the floor holds the skin up
            meshes = tuple(mesh.placed((0, 0, rise)) for mesh in meshes)
            joints[:, 2] += rise
        meshes = tuple(pressed(mesh, mover.obstacles) for mesh in meshes)
        support = support_under(plan, mover.spheres(now)[0, _SEAT[mover.linkage.owners]])
        label = label_pose(joints, support != "floor")
        number = min(bisect_right(self.starts, time * RATE), len(self.stretches)) - 1
        truth = dict(person.shape), pose, joints, self.stretches[number].action, sequence, time
        return Subject(
            meshes, label, self.actor.identity, (x, y), yaw, *truth, support, person.body
        )

    def events(self, sequence: int) -> list[LabelledEvent]:
        found = []
        for start, (action, track, place, kind, impact, hidden) in zip(
            self.starts, self.stretches, strict=False
        ):
            if action not in _STATES:
                times, (x, y, _) = (start / RATE, (start + track.frames) / RATE), track.places[-1]
                fall = kind, None if impact is None else (start + impact) / RATE, hidden
                who = sequence, self.actor.identity
                found.append(LabelledEvent(*who, action, *times, place, float(x), float(y), *fall))
        return found


@dataclass(frozen=True, eq=False)
class Episode:
    """One sequence of daily life."""

    sequence: int
    duration: float
    """From the first scan to the last, in seconds."""
    plan: FloorPlan
    lives: tuple[Life, ...]

    @cached_property
    def events(self) -> tuple[LabelledEvent, ...]:
        """Everyone's, in the order in which they start."""
        events = (event for life in self.lives for event in life.events(self.sequence))
        shown = (event for event in events if event.end > 0 and event.start <= self.duration)
        return tuple(sorted(shown, key=lambda event: event.start))

    def at(self, time: float) -> tuple[Subject, ...]:
        """The people, the resident first, `time` seconds after the first scan."""
        return tuple(life.at(max(time, 0.0), self.plan, self.sequence) for life in self.lives)

    def __repr__(self) -> str:
        return f"<Episode {self.sequence}: {len(self.lives)} people, {len(self.events)} events>"
