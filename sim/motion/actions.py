"""Actions made by blending the key postures of `actions.toml`."""

import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray
from ...core.caching import memoized
from ...core.jit.kernels import inlined, kernel
from ...core.validation import Section, read_toml
from ..bodies.poses.collision import fit_proxy
from ..bodies.poses.contact import free_arms, plant_feet
from ..bodies.rigged import RiggedBody
from ..bodies.skeleton import FLEX, INDEX, JOINTS, OPPOSITE, mirrored, pair
from .clip import Moment

_HIPS, _ANKLES = pair("hip"), pair("ankle")
_LEGS = [slice(hip, hip + 4) for hip in _HIPS]
_ON_THE_SEAT = 0.03  # metres
_LONGEST_PAUSE = 0.3  # seconds before a single go
_UNEVEN = 0.15  # the spread of the logarithm of each beat's length
_SPINE_TURNS = np.s_[INDEX["waist"] : INDEX["crown"], 1:]


class Script(Section):
    """One of the tables `[[actions]]`, whose keys are explained there."""

    name: str
    keys: tuple[str, ...]
    seconds: tuple[float, float]
    beats: tuple[float, ...] = ()
    repeats: bool = False
    planted: tuple[str, ...] = ("left_ankle", "right_ankle")
    both_feet: bool = True
    stride: tuple[float, float] = (0, 0)
    seat: str | None = None


class KeyPosture(NamedTuple):
    """One of the tables `[postures]`."""

    ends: FloatArray
    """The mildest and the most vigorous angles (2, J, 3); NaN for the joints that it leaves be."""
    jump: tuple[float, float]


class Repertoire(NamedTuple):
    """The contents of `actions.toml`."""

    postures: dict[str, KeyPosture]
    choices: dict[str, list[str]]
    scripts: list[Script]


class Performance:
    """One body's way of doing an action: its style, pace, rhythm, vigour, side and habits.

    Walkers stay put unless they `travel`.
    """

    def __init__(
        self, action: str, body: RiggedBody, travel: bool, rng: np.random.Generator
    ) -> None:
        scripts = [script for script in _repertoire().scripts if script.name == action]
        pick, pace, vigour, side, pause = rng.random(5).tolist()
        self.script = script = scripts[int(pick * len(scripts))]
        self._seconds = script.seconds[0] + pace * (script.seconds[1] - script.seconds[0])
        self._pause = 0.0 if script.repeats else pause * _LONGEST_PAUSE
        self.duration = self._pause + self._seconds
        self._body, self._bulk, self._leg = body, fit_proxy(body), body.leg
        stride = script.stride[0] + vigour * (script.stride[1] - script.stride[0])
        self._speed = stride * self._leg / self.duration if travel else 0.0
        self._mirrors, self._vigour = side < 0.5, vigour
        habits = rng.random((len(JOINTS), 3))
        habits[_LEGS[1]] = habits[_LEGS[0]]  # legs that differ would limp
        self._shares = 0.6 * vigour + 0.4 * habits
        self._bearing = np.zeros_like(habits)
        self._bearing[_SPINE_TURNS] = rng.normal(0, (1, 2.5), (4, 2))
        choices = _repertoire().choices
        draws = zip(choices.items(), rng.random(len(choices)).tolist(), strict=True)
        self._chosen = {name: ways[int(draw * len(ways))] for (name, ways), draw in draws}
        count = len(script.keys) - (not script.repeats)
        beats = np.multiply(script.beats or 1, rng.lognormal(0, _UNEVEN, count))
        self._knots = np.append(0, beats.cumsum() / beats.sum())
        self._keys = np.array([self._key(name) for name in script.keys])
        self._planted = [INDEX[name] for name in script.planted if name != "pelvis"]
        if self._mirrors:
            self._planted = OPPOSITE[self._planted].tolist()
        self.sitting = self._settled(self._key(script.seat)) if script.seat else None
        """The pose on the seat, if the action has one."""
        self._seat = -math.inf if self.sitting is None else _hip_height(body.locate(self.sitting))

    def at(self, time: float) -> Moment:
        """The moment at `time`. An action that does not repeat holds its last pose."""
        progress = (time - self._pause) / self._seconds
        key = _blend(self._keys, self._knots, progress, self.script.repeats)
        pose, x, y = self._settled(key), 0.0, -self._speed * time
        joints = self._body.locate(pose)
        for joint in self._planted:
            x -= joints.item(joint, 0) / len(self._planted)
            y -= joints.item(joint, 1) / len(self._planted)
        seated = _hip_height(joints) < self._seat + _ON_THE_SEAT
        return Moment(pose, (x, y, key.item(-1) * self._leg), seated)

    def _key(self, words: str) -> FloatArray:
        """A key's angles, flattened, and then the height of its jump."""
        pose, jump = np.zeros((len(JOINTS), 3)), 0.0
        for word in " ".join(self._chosen.get(w, w) for w in ("standing", *words.split())).split():
            if word == "mirrored":
                pose = mirrored(pose)
            else:
                (low, high), (least, most) = _repertoire().postures[word]
                pose = np.where(np.isnan(low), pose, low + self._shares * (high - low))
                jump = max(jump, least + self._vigour * (most - least))
        return np.append((mirrored(pose) if self._mirrors else pose) + self._bearing, jump)

    def _settled(self, key: FloatArray) -> FloatArray:
        """The pose of a key, with its feet on the floor and its arms outside the body."""
        pose, (bind, joints, boxes) = key[:-1].reshape(-1, 3).copy(), self._bulk
        for hip in _HIPS:
            pose[hip, FLEX] += pose[0, FLEX]
        pitch = pose.item(_ANKLES[0], FLEX), pose.item(_ANKLES[1], FLEX)
        plant_feet(pose, bind, joints, self.script.both_feet, pitch)
        free_arms(pose, bind, joints, boxes, 0.0)
        return pose


def _hip_height(joints: FloatArray) -> float:
    """Over the ankles, given joints from the pelvis."""
    return -(joints.item(_ANKLES[0], 2) + joints.item(_ANKLES[1], 2)) / 2


@kernel
def _blend(keys: FloatArray, knots: FloatArray, progress: float, repeats: bool) -> FloatArray:
    """The monotone cubic through `keys`, which is smooth and never overshoots.

    Each key falls at one of `knots`, which rise from 0 to 1 as `progress` does.
    """
    progress, beat = progress % 1 if repeats else min(max(progress, 0.0), 1.0), 0
    while beat + 2 < len(knots) and knots[beat + 1] <= progress:
        beat += 1
    t = (progress - knots[beat]) / (knots[beat + 1] - knots[beat])
    before, start = _near(keys, beat - 1, repeats), _near(keys, beat, repeats)
    end, after = _near(keys, beat + 1, repeats), _near(keys, beat + 2, repeats)
    blend = np.empty(len(start))
    for n in range(len(blend)):
        step = end[n] - start[n]
        slopes = (1 - t) * _slope(start[n] - before[n], step) - t * _slope(step, after[n] - end[n])
        blend[n] = start[n] + t * t * (3 - 2 * t) * step + t * (1 - t) * slopes
    return blend


@inlined
def _near(keys: FloatArray, number: int, repeats: bool) -> FloatArray:
    return keys[number % len(keys) if repeats else min(max(number, 0), len(keys) - 1)]


@inlined
def _slope(before: float, after: float) -> float:
    """At a key between two steps: their harmonic mean, or 0 where the motion turns back."""
    return 2 * before * after / (before + after) if before * after > 0 else 0.0


@memoized()
def _repertoire() -> Repertoire:
    tables = read_toml(Path(__file__).with_suffix(".toml"))
    postures: dict[str, KeyPosture] = {}
    for name, table in tables["postures"].items():
        base = postures.get(table.pop("like", None))
        ends = base.ends.copy() if base else np.full((2, len(JOINTS), 3), np.nan)
        jump = table.pop("jump", [0, 0])
        for joint, angles in table.items():
            for number in [INDEX[joint]] if joint in INDEX else pair(joint):
                ends[:, number] = np.transpose([np.broadcast_to(angle, 2) for angle in angles])
        postures[name] = KeyPosture(ends, jump)
    scripts = [Script.model_validate(table) for table in tables["actions"]]
    return Repertoire(postures, tables["choices"], scripts)
