"""What people do on the spot: reach, pick something up, kneel, lie down on purpose and get up."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ....core.arrays import FloatArray
from ....core.caching import memoized
from ....core.validation import read_toml
from ....scenes.schema.subjects.postures import Posture
from ...bodies.poses.posing import draw_pose
from ...bodies.skeleton import FLEX, INDEX, TWIST, mirrored
from .animation import Animation, Key
from .mover import ANKLES, HIPS, KNEES, Mover, Stance, Stretch, bent, heading
from .ragdoll import ARMS, TRUNK

EVERY_BONE = ARMS | ~ARMS

_PELVIS, _UPPER_BODY = [0], np.s_[1 : INDEX["left_hip"]]


class Visit(NamedTuple):
    """Getting into a pose of rest from a stance, and the way back to a stance, if there is one."""

    entry: list[Stretch]
    rest: str
    """The action of someone who stays."""
    leave: Callable[[], list[Stretch]] | None = list


def gesture(mover: Mover, stance: Stance) -> Visit:
    """Point, reach, fold the arms or the like, and then stand at ease."""
    label = ("standing", "standing", "one_arm_up")[mover.rng.integers(3)]
    pose, start = mover.pose.copy(), mover.standing(stance)
    pose[_UPPER_BODY] = draw_pose(label, mover.body, mover.rng)[0][_UPPER_BODY]
    held = start._replace(pose=pose)
    track = mover.through([start, held, held, start], mover.slowly(0.9, mover.draw(0.3, 2), 0.9))
    return Visit([Stretch("stand", mover.checked(track))], "stand")


def pick_up(mover: Mover, stance: Stance) -> Visit:
    """Stoop or squat until a hand is near the floor, and straighten up."""
    squat, start = mover.draw(0, 1), mover.standing(stance)
    lean = 82 - 42 * squat
    pose = bent(mover.pose, pelvis=lean, waist=18, chest=(14, 0, 12), head=-15)
    pose = bent(pose, right_shoulder=(lean + 28, 8, 0), right_elbow=8)
    pose = bent(pose, left_shoulder=(lean - 35, 20, -20), left_elbow=55)
    pose = mirrored(pose) if mover.rng.random() < 0.3 else pose
    back, height = (0.2 + 0.06 * squat) * mover.leg, (0.9 - 0.42 * squat) * mover.height
    low = mover.planted(pose, stance, back, height)
    seconds = mover.slowly(1.1, mover.draw(0.1, 1.2), 1.2)
    track = mover.through([start, low, low, start], seconds, plant=True)
    return Visit([Stretch("pick_up", mover.followed(track))], "stand")


def kneel(mover: Mover, stance: Stance) -> Visit:
    """Go down on one knee."""
    start = mover.standing(stance)
    low, foot, _ = _on_one_knee(mover, stance)
    track = mover.followed(mover.pivoting([start, low], mover.slowly(1.5), [foot]), ARMS)

    def leave() -> list[Stretch]:
        rising = mover.pivoting([track.key(stance.yaw), start], mover.slowly(1.5), [foot])
        return [Stretch("get_up", mover.followed(rising))]

    return Visit([Stretch("kneel_down", track)], "kneel", leave)


def lie_down(mover: Mover, stance: Stance, forwards: bool) -> Visit:
    """By way of the knees and on to the front, or of the seat and on to the back or a side."""
    keys, seconds, pivots = (_by_kneeling if forwards else _by_sitting)(mover, stance)
    keys.append(mover.resting(lying_pose(mover, forwards), stance.spot, stance.yaw, TRUNK))
    reference = mover.pivoting(keys, mover.slowly(*seconds, 1.3), [*pivots, _PELVIS])
    track = mover.followed(reference, EVERY_BONE)
    return Visit([Stretch("lie_down", track)], "lie", lambda: get_up(mover, track))


def get_up(mover: Mover, track: Animation) -> list[Stretch]:
    """From however a track ends on the floor: by sitting up, or by rolling on to the front."""
    front, top = track.axes()
    sits_up = top[2] > 0.5 or (front[2] > 0.3 and mover.rng.random() > mover.frailty)
    way = front * max(top[2], 0) - top * (1 if front[2] > 0 else 0) if sits_up else top
    now = track.key(heading(way))
    stance = Stance((now.place[0], now.place[1]), now.yaw)
    keys, seconds, pivots = (_by_sitting if sits_up else _by_kneeling)(mover, stance)
    if top[2] > 0.5:
        del keys[-1], seconds[-1], pivots[-1]
    rolling = 0.8 + abs(now.pose[0, TWIST]) / 110
    seconds = mover.slowly(rolling, *seconds[::-1])
    reference = mover.pivoting([now, *keys[::-1]], seconds, [_PELVIS, *pivots[::-1]])
    return [Stretch("get_up", mover.followed(reference))]


def lying_pose(mover: Mover, face_down: bool) -> FloatArray:
    """A pose that lies with its head ahead if `face_down`, and otherwise behind."""
    while True:
        pose, _ = draw_pose("lying", mover.body, mover.rng)
        if (pose[0, FLEX] > 0) == face_down and abs(pose[0, TWIST]) < 105:
            return pose


def sitting_up(mover: Mover, lean: float) -> FloatArray:
    """A trunk that leans back on its arms."""
    curl = 10 + lean / 8
    pose = bent(mover.pose, pelvis=-lean, waist=curl, chest=curl, head=lean / 5)
    return bent(pose, shoulder=(2 * curl - lean - 22, 20, 10), elbow=12 + max(lean - 30, 0) * 2.4)


_Way = tuple[list[Key], list[float], list[list[int]]]
"""Keys from a stance to the floor, the seconds between them, and the joints that stay put."""


def _by_kneeling(mover: Mover, stance: Stance) -> _Way:
    one_knee, foot, knee = _on_one_knee(mover, stance)
    fours, _ = draw_pose("on_all_fours", mover.body, mover.rng, _postures())
    prone = bent(mover.pose, pelvis=86, waist=-8, chest=-8, head=-20, hip=(2, 4, 0), knee=12)
    prone = bent(prone, ankle=-40, shoulder=(25, 40, -10), elbow=(115, 0, -70))
    lower = [mover.resting(pose, *stance) for pose in (fours, prone)]
    return [mover.standing(stance), one_knee, *lower], [1.4, 1.3, 1.6], [foot, knee, KNEES]


def _by_sitting(mover: Mover, stance: Stance) -> _Way:
    pose = bent(mover.pose, pelvis=32, waist=15, chest=12, head=-20, shoulder=(70, 22, 0), elbow=15)
    squat = mover.planted(pose, stance, 0.25 * mover.leg, 0.42 * mover.height)
    low = mover.resting(bent(sitting_up(mover, 25), hip=100), *stance, TRUNK).place[2]
    seated = mover.planted(sitting_up(mover, 25), stance, 0.52 * mover.leg, low)
    reclined = mover.planted(sitting_up(mover, 62), stance, 0.52 * mover.leg, low, (0.2, 0))
    keys = [mover.standing(stance), squat, seated, reclined]
    return keys, [1.4, 1.2, 1.3], [ANKLES, ANKLES, _PELVIS]


def _on_one_knee(mover: Mover, stance: Stance) -> tuple[Key, list[int], list[int]]:
    """The key, the ankle that is in front, and the knee that is down."""
    pose, _ = draw_pose("on_one_knee", mover.body, mover.rng, _postures())
    front = int(np.argmax(pose[HIPS, FLEX]))
    return mover.resting(pose, *stance), [ANKLES[front]], [KNEES[1 - front]]


@memoized()
def _postures() -> tuple[Posture, ...]:
    tables = read_toml(Path(__file__).with_name("postures.toml"))["postures"]
    return tuple(map(Posture.model_validate, tables))
