"""One person's way of moving in a room: key poses, in-betweens, and following them physically."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator

from ....core.arrays import BoolArray, FloatArray
from ...bodies.figure import ramp
from ...bodies.poses.collision import fit_proxy
from ...bodies.poses.contact import free_arms
from ...bodies.rigged import RiggedBody
from ...bodies.skeleton import INDEX, JOINTS, neutral_pose, pair
from ...rooms.obstacles import NOTHING, Obstacles
from ...rooms.plan import Spot, turned
from .animation import Animation, Key, carried, frames_in, joints_along, reach_ankles
from .dynamics import simulate
from .ragdoll import ARMS, build_ragdoll

HIPS, KNEES, ANKLES = (list(pair(name)) for name in ("hip", "knee", "ankle"))
SIDES = np.array([1.0, -1.0])
"""The sign of the left and of the right."""

_STRAY, _MISS = 0.16, 0.07  # metres from the reference: at any time, and at the end
_EASE = 8  # frames


class BlockedError(Exception):
    """A move cannot be made here, so the planner must try another."""


class Stance(NamedTuple):
    """Where someone stands."""

    spot: Spot
    yaw: float

    def ahead(self, distance: float, left: float = 0.0) -> Spot:
        return turned((left, -distance), self.yaw, self.spot)


class Stretch(NamedTuple):
    """The frames of one action."""

    action: str
    track: Animation
    place: str = "floor"
    """The kind of furniture that it involves."""
    kind: str | None = None
    """Of a fall."""
    impact: int | None = None
    """The frame in which a fall's trunk meets the floor."""
    hidden: float | None = None
    """The share of that trunk that ends behind furniture."""


def bent(pose: FloatArray, **angles: float | Sequence[float]) -> FloatArray:
    """A pose with some joints set: to a flex, or to a flex, a spread and a twist.

    A name such as `knee` sets both sides.
    """
    pose = pose.copy()
    for name, value in angles.items():
        joints = [INDEX[name]] if name in INDEX else list(pair(name))
        pose[joints, : np.size(value)] = value
    return pose


def blend(keys: Sequence[FloatArray], seconds: Sequence[float]) -> FloatArray:
    """Frames of the monotone cubic through `keys`, which are `seconds` apart, from rest to rest."""
    knots = np.cumsum([0, *map(frames_in, seconds)])
    curve = PchipInterpolator([-1, *knots, knots[-1] + 1], np.array([keys[0], *keys, keys[-1]]))
    return np.asarray(curve(np.arange(knots[-1] + 1)))


class Mover:
    """A body in a room, with habits that run from brisk to frail."""

    def __init__(self, body: RiggedBody, obstacles: Obstacles, rng: np.random.Generator) -> None:
        self.body, self.obstacles, self.rng = body, obstacles, rng
        self.linkage, self.leg = build_ragdoll(body), body.leg
        self.frailty, width, splay, stoop, elbow = rng.random(5).tolist()
        _, self.neutral = body.posed(neutral_pose())
        """The joints, standing straight on the floor."""
        ankle = self.neutral[ANKLES[0]]
        self.footing = ankle * (0.9 + 0.35 * width, 1, 1) + (0, 0.02, 0)
        """Where the left ankle is in a stance at the origin."""
        self.splay = 3 + 9 * splay
        self.height = self.neutral[0, 2] - (0.004 + 0.012 * self.frailty) * self.leg
        """Of the pelvis, in a stance."""
        curl = 1 + 10 * stoop * self.frailty
        pose = bent(neutral_pose(), pelvis=curl / 2, waist=curl, chest=curl, head=-curl)
        pose = bent(pose, shoulder=(1.5 * curl, 5, -10), elbow=8 + 14 * elbow)
        free_arms(pose, *fit_proxy(body), 0.0)
        self.pose = self.planted(pose, Stance((0, 0), 0), 0, self.height).pose
        """Standing at ease."""

    def draw(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def slowly(self, *seconds: float) -> list[float]:
        """How long this person takes, this time, over steps that take most people so long."""
        pace = (0.8 + 0.5 * self.frailty) * self.rng.lognormal(0, 0.12, len(seconds))
        return (pace * seconds).tolist()

    def standing(self, stance: Stance) -> Key:
        return Key(self.pose, np.array([*stance.spot, self.height]), stance.yaw)

    def planted(
        self, pose: FloatArray, stance: Stance, back: float, height: float, feet: Spot = (0, 0)
    ) -> Key:
        """A pose with its pelvis `back` from a stance, and its legs reaching the stance's feet.

        `feet` moves those forward and up.
        """
        x, y, z = self.footing
        ankles = [(*stance.ahead(feet[0] - y, side * x), z + feet[1]) for side in SIDES]
        track = self.still(Key(pose, np.array([*stance.ahead(-back), height]), stance.yaw))
        self._plant(track, np.array([ankles]), stance.yaw)
        return track.key(stance.yaw)

    def resting(self, pose: FloatArray, spot: Spot, yaw: float, on: BoolArray = ~ARMS) -> Key:
        """A pose at the height at which the lowest of the bones `on` meets the floor."""
        key = Key(pose, np.array([*spot, 0.0]), yaw)
        spheres = self.spheres(self.still(key))[0, on[self.linkage.owners]]
        key.place[2] = (spheres[:, 3] - spheres[:, 2]).max()
        return key

    def still(self, *keys: Key) -> Animation:
        """A frame for each key."""
        return Animation.of(*map(np.array, zip(*keys, strict=True)))

    def through(
        self, keys: Sequence[Key], seconds: Sequence[float], plant: bool = False
    ) -> Animation:
        """In-betweens. To `plant` the feet is to move them straight, if at all, and level."""
        flat = blend([np.concatenate([e.pose.ravel(), e.place, [e.yaw]]) for e in keys], seconds)
        track = Animation.of(flat[:, :-4].reshape(len(flat), -1, 3), flat[:, -4:-1], flat[:, -1])
        if plant:
            ankles = blend(list(self.joints(self.still(*keys))[:, ANKLES]), seconds)
            self._plant(track, ankles, keys[0].yaw)
        return track

    def pivoting(
        self, keys: Sequence[Key], seconds: Sequence[float], pivots: Sequence[list[int]]
    ) -> Animation:
        """In-betweens with root motion: each step leaves the middle of its `pivots` where it is."""
        track = self.through(keys, seconds)
        joints, start = self.joints(track), 0
        offsets = joints - track.places[:, None]
        for pivot, count in zip(pivots, map(frames_in, seconds), strict=True):
            span, (first, last) = np.s_[start : start + count + 1], (start, start + count)
            arm = offsets[span, pivot].mean(axis=1)
            rise = joints[last, pivot, 2].mean() - joints[first, pivot, 2].mean()
            track.places[span] = track.places[first] + arm[0] - arm
            track.places[span, 2] += rise * ramp(np.arange(count + 1.0), 0, count)
            start = last
        return track

    def joints(self, track: Animation) -> FloatArray:
        return joints_along(*track, self.linkage.bones)

    def spheres(self, track: Animation) -> FloatArray:
        return carried(self.joints(track), track.turns, self.linkage.spheres, self.linkage.owners)

    def simulated(self, reference: Animation, guidance: FloatArray, tone: FloatArray) -> Animation:
        """What the ragdoll makes of a reference. `simulate` explains the arguments."""
        guidance = np.ascontiguousarray(np.broadcast_to(guidance, (reference.frames, len(JOINTS))))
        room = self.obstacles.outline, self.obstacles.solids
        joints = self.joints(reference)
        return Animation(*simulate(self.linkage, joints, reference.turns, guidance, tone, *room))

    def followed(self, reference: Animation, relaxing: BoolArray | None = None) -> Animation:
        """A reference, as nearly as the room allows.

        It ends as the reference does, unless some bones are `relaxing`, and come to rest under
        their own weight.
        """
        count = reference.frames
        rest = 0 if relaxing is None else frames_in(0.8)
        reference = Animation.joined([reference, reference.held(rest)])
        letting_go = ramp(np.arange(count + rest, dtype=float), count - _EASE, count + _EASE)
        letting_go *= relaxing is not None
        guidance = 1 - np.outer(letting_go, True if relaxing is None else relaxing)
        track = self.simulated(reference, guidance, 0.3 - 0.22 * letting_go)
        strayed = np.linalg.norm(self.joints(track) - self.joints(reference), axis=2)
        if strayed[:, 0].max() > _STRAY or strayed[:count, ~ARMS].max() > 2 * _STRAY:
            raise BlockedError
        if relaxing is None:
            if strayed[-1].max() > _MISS:
                raise BlockedError
            track = track.blended(reference, ramp(np.arange(count + 0.0), count - _EASE, count - 1))
        return self.checked(track)

    def checked(self, track: Animation) -> Animation:
        """The track, if it keeps out of the walls and the furniture."""
        if not all(self.obstacles.blocker(each) == NOTHING for each in self.spheres(track)):
            raise BlockedError
        return track

    def _plant(self, track: Animation, ankles: FloatArray, yaw: float) -> None:
        yaws = np.tile(np.radians(yaw + self.splay * SIDES), (track.frames, 1))
        ankles = np.ascontiguousarray(ankles)
        reach_ankles(*track, self.linkage.bones, ankles, yaws, np.zeros_like(yaws))


def heading(way: Sequence[float] | FloatArray) -> float:
    """The yaw of someone who faces this way."""
    return math.degrees(math.atan2(way[0], -way[1]))


def nearest_turn(yaw: float, to: float) -> float:
    """The same yaw, within half a turn of another."""
    return to + (yaw - to + 180) % 360 - 180
