"""Actions made by blending the key postures of `actions.toml`."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray
from ...core.validation import Section, read_toml
from ..bodies.bulk import measure_bulk
from ..bodies.contact import free_arms, plant_feet
from ..bodies.rigged import RiggedBody
from ..bodies.skeleton import FLEX, INDEX, JOINTS, mirrored, pair
from .clip import Moment, leg_of

_HIPS, _ANKLES = list(pair("hip")), list(pair("ankle"))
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


class Posture(NamedTuple):
    """One of the tables `[postures]`."""

    ends: FloatArray
    """The mildest and the most vigorous angles (2, J, 3); NaN for the joints that it leaves be."""
    jump: tuple[float, float]


class Library(NamedTuple):
    """The contents of `actions.toml`."""

    postures: dict[str, Posture]
    choices: dict[str, list[str]]
    scripts: list[Script]


class Performance:
    """One body's way of doing an action: its style, pace, rhythm, vigour, side and habits."""

    def __init__(self, action: str, body: RiggedBody, rng: np.random.Generator) -> None:
        scripts = [script for script in _library().scripts if script.name == action]
        pick, pace, vigour, side, pause = rng.random(5).tolist()
        self.script = script = scripts[int(pick * len(scripts))]
        self._seconds = script.seconds[0] + pace * (script.seconds[1] - script.seconds[0])
        self._pause = 0.0 if script.repeats else pause * _LONGEST_PAUSE
        self.duration = self._pause + self._seconds
        self._body, self._bulk, self._leg = body, measure_bulk(body), leg_of(body)
        self._stride = script.stride[0] + vigour * (script.stride[1] - script.stride[0])
        self._mirrors, self._vigour = side < 0.5, vigour
        habits = rng.random((len(JOINTS), 3))
        habits[_LEGS[1]] = habits[_LEGS[0]]  # legs that differ would limp
        self._shares = 0.6 * vigour + 0.4 * habits
        self._bearing = np.zeros_like(habits)
        self._bearing[_SPINE_TURNS] = rng.normal(0, (1, 2.5), (4, 2))
        choices = _library().choices
        draws = zip(choices.items(), rng.random(len(choices)).tolist(), strict=True)
        self._chosen = {name: ways[int(draw * len(ways))] for (name, ways), draw in draws}
        count = len(script.keys) - (not script.repeats)
        beats = np.multiply(script.beats or 1, rng.lognormal(0, _UNEVEN, count))
        self._knots = np.append(0, beats.cumsum() / beats.sum()), np.arange(count + 1)
        self._keys = np.array([self._key(name) for name in script.keys])
        self.sitting = body.locate(self._settled(self._key(script.seat))) if script.seat else None
        """The joints (J, 3) on the seat, from the pelvis, if the action has one."""

    def at(self, time: float, since: float, travel: bool = False) -> Moment:
        """The moment at `time`, of a body that is over the origin at the time `since`.

        An action that does not repeat holds its last pose. Walkers stay put unless they `travel`.
        """
        key = self._key_at(time)
        pose, x, y = self._settled(key), 0.0, 0.0
        if time != since and self.script.planted != ("pelvis",):
            first = self._settled(self._key_at(since))
            x, y = (self._anchor(first) - self._anchor(pose)).tolist()
        if travel:
            y -= self._stride * self._leg * (time - since) / self.duration
        seated = self.sitting is not None and bool(
            (self.sitting - self._body.locate(pose))[_ANKLES, 2].mean() < _ON_THE_SEAT
        )
        return Moment(pose, (x, y, float(key[-1]) * self._leg), seated)

    def _key_at(self, time: float) -> FloatArray:
        progress = (time - self._pause) / self._seconds
        place = np.interp(progress % 1 if self.script.repeats else progress, *self._knots)
        return _blend(self._keys, float(place), self.script.repeats)

    def _key(self, words: str) -> FloatArray:
        """A key's angles, flattened, and then the height of its jump."""
        pose, jump = np.zeros((len(JOINTS), 3)), 0.0
        for word in " ".join(self._chosen.get(w, w) for w in ("standing", *words.split())).split():
            if word == "mirrored":
                pose = mirrored(pose)
            else:
                (low, high), (least, most) = _library().postures[word]
                pose = np.where(np.isnan(low), pose, low + self._shares * (high - low))
                jump = max(jump, least + self._vigour * (most - least))
        return np.append((mirrored(pose) if self._mirrors else pose) + self._bearing, jump)

    def _settled(self, key: FloatArray) -> FloatArray:
        """The pose of a key, with its feet on the floor and its arms outside the body."""
        pose, body = key[:-1].reshape(-1, 3).copy(), self._body
        pose[_HIPS, FLEX] += pose[0, FLEX]
        left, right = pose[_ANKLES, FLEX].tolist()
        plant_feet(pose, body.bind, body.joints, self.script.both_feet, (left, right))
        free_arms(pose, self._bulk)
        return pose

    def _anchor(self, pose: FloatArray) -> FloatArray:
        joints = [INDEX[name] for name in self.script.planted]
        if self._mirrors:
            sides = (name.partition("_") for name in self.script.planted)
            joints = [pair(name)[side == "left"] for side, _, name in sides]
        return self._body.locate(pose)[joints, :2].mean(axis=0)


def _blend(keys: FloatArray, place: float, repeats: bool) -> FloatArray:
    """The monotone cubic through keys at whole places, which is smooth and never overshoots."""
    start, t = divmod(place, 1)
    near = keys.take(range(int(start) - 1, int(start) + 3), 0, mode="wrap" if repeats else "clip")
    steps = near[1:] - near[:-1]
    products = np.maximum(steps[:-1] * steps[1:], 0)
    first, second = 2 * products / np.where(products > 0, steps[:-1] + steps[1:], 1)
    return near[1] + t * t * (3 - 2 * t) * steps[1] + t * (1 - t) * ((1 - t) * first - t * second)


@cache
def _library() -> Library:
    tables = read_toml(Path(__file__).with_suffix(".toml"))
    postures: dict[str, Posture] = {}
    for name, table in tables["postures"].items():
        base = postures.get(table.pop("like", None))
        ends = base.ends.copy() if base else np.full((2, len(JOINTS), 3), np.nan)
        jump = table.pop("jump", [0, 0])
        for joint, angles in table.items():
            for number in [INDEX[joint]] if joint in INDEX else pair(joint):
                ends[:, number] = np.transpose([np.broadcast_to(angle, 2) for angle in angles])
        postures[name] = Posture(ends, jump)
    scripts = [Script.model_validate(table) for table in tables["actions"]]
    return Library(postures, tables["choices"], scripts)
