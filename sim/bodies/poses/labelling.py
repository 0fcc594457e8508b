"""The rule that names a pose, from where its joints are."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ....core.arrays import FloatArray
from ....core.jit.kernels import inlined, kernel
from ....core.labels import BASIC_POSTURES
from ...vectors import Vector, cross, dot, minus, row, scaled
from ..quaternions import span
from ..skeleton import INDEX, JOINTS, pair

_NECK, _CROWN = INDEX["neck"], INDEX["crown"]
# A limb's other joints follow these in order.
_HIPS, _SHOULDERS = pair("hip"), pair("shoulder")

BORDER_DEGREES, BORDER_METRES = 5.0, 0.03
"""A pose is on a label's border if moving one of the rule's thresholds this far gives it."""

_Both = tuple[float, float]
_Arms = tuple[Vector, Vector]


class _Measures(NamedTuple):
    """What the rule looks at, in metres and degrees."""

    tilt: float
    stoops: bool
    """Whether the tilt is within 60° of straight ahead."""
    doubled: bool
    """Whether the trunk faces down and is folded over both thighs, which then bear it."""
    leg: float
    hip_height: float
    """Of the lower hip, over the lowest joint."""
    knee_height: float
    """Of the lower knee."""
    thighs: _Both
    """From hanging straight down."""
    overhang: float
    """How far the body's weight is behind both ankles."""
    knees: _Both
    """The front one first."""
    stride: float
    stance: float
    step_height: float
    hands: _Both
    """The fingertips' heights over the crown."""


def label_pose(joints: FloatArray, seated: bool | None = None) -> str:
    """The posture of `joints` (J, 3), in metres with Z up. Every pose has one.

    Neither position nor heading matters. `seated` says whether furniture bears the body; if it
    does not, the lowest joint is taken to be on the floor. If that is not known, a body is seated
    when its weight is too far behind its feet for them to bear it.
    """
    return _label(*_measures(joints), seated)


def bordering_labels(joints: FloatArray, label: str | None, support: str | None) -> set[str]:
    """The other postures on whose border a pose is. A label that is not the rule's has none."""
    (body, arms), seated = _measures(joints), support not in (None, "floor")
    if _label(body, arms, seated) != label:
        return set()
    return {_label(*each, seated) for way in (-1, 1) for each in _nudged(body, arms, way)} - {label}


def _nudged(body: _Measures, arms: _Arms, way: int) -> Iterator[tuple[_Measures, _Arms]]:
    """Each measure in turn moved by the border's width, which is to move its thresholds back."""
    turn, shift = way * BORDER_DEGREES, way * BORDER_METRES
    lengths = "hip_height", "knee_height", "stride", "stance", "step_height", "hands"
    for name, step in {"tilt": turn, "knees": turn, **dict.fromkeys(lengths, shift)}.items():
        yield body._replace(**{name: np.add(getattr(body, name), step).tolist()}), arms
    for step in turn * np.eye(3):
        yield body, np.add(arms, step).tolist()


def _label(body: _Measures, arms: _Arms, seated: bool | None) -> str:
    grounded = body.hip_height <= 0.2 * body.leg
    supported = seated or body.hip_height < 0.35 * body.leg
    if 60 <= body.tilt <= 120 and supported and not body.doubled:
        return "lying"
    if seated is None and not grounded:
        level = min(body.thighs) >= 60 and max(body.thighs) <= 120
        seated = level and body.overhang > 0.14 * body.leg
    if seated:
        return "sitting"
    if grounded:
        return "sitting_on_floor"
    if body.knee_height <= 0.08 * body.leg:
        return "kneeling"
    if body.tilt > 45 and body.stoops:
        return "bending"
    if body.stride >= 0.5 and body.knees[0] > 45:
        return "lunging"
    if min(body.knees) > 60:
        return "crouching"
    # What is left of a trunk past 45° leans sideways or back, which is nearest to bending.
    return "bending" if body.tilt > 45 else _upright_label(body, arms)


def stands_straight(joints: FloatArray) -> bool:
    """Whether the trunk is within 25° of upright, and neither knee is bent over 45°."""
    body, _ = _measures(joints)
    return body.tilt <= 25 and max(body.knees) <= 45


def _measures(joints: FloatArray) -> tuple[_Measures, _Arms]:
    measures, arms = _measure(np.ascontiguousarray(joints, float).reshape(len(JOINTS), 3))
    return _Measures._make(measures), arms


def _upright_label(body: _Measures, arms: _Arms) -> str:
    if max(body.hands) >= 0:
        return "hands_up" if min(body.hands) >= 0 else "one_arm_up"
    if body.stride >= 0.3:  # a kick is not a stride
        return "walking" if body.step_height <= 0.35 * body.leg else "standing"
    out = _is_out(*arms[0])
    if out is None or out != _is_out(*arms[1]):
        return "standing"
    if body.step_height > 0.1 * body.leg or 0.3 <= body.stance <= 0.45:
        return "standing"
    return BASIC_POSTURES[out + 2 * (body.stance > 0.45)]


def _is_out(lift: float, reach: float, sideways: float) -> bool | None:
    """Whether an arm, with the angles of `_arm`, is out or in; None if it is neither."""
    if lift <= 15 and reach <= 30 and sideways >= 75:
        return False
    # It must point more to the side than to the front or the back.
    aside = math.cos(math.radians(sideways)) > 0.7 * math.sin(math.radians(reach))
    return True if min(lift, reach) >= 25 and lift <= 105 and aside else None


@kernel
def _measure(joints: FloatArray) -> tuple[tuple[object, ...], tuple[Vector, Vector]]:
    """The fields of `_Measures`, and the angles of each arm."""
    left, right = _HIPS
    across = span(joints, right, left)
    pelvis = minus(row(joints, left), scaled(across, 0.5))
    ahead = scaled((across[1], -across[0], 0.0), 1 / max(_level_length(across), 1e-30))
    spine, down = minus(row(joints, _NECK), pelvis), (0.0, 0.0, -1.0)
    thighs = span(joints, left, left + 1), span(joints, right, right + 1)
    shins = span(joints, left + 1, left + 2), span(joints, right + 1, right + 2)
    knees = _angle(thighs[0], shins[0]), _angle(thighs[1], shins[1])
    step = span(joints, left + 2, right + 2)
    stride = dot(step, ahead)
    rear_foot = dot(minus(row(joints, left + 2), pelvis), ahead) + min(stride, 0.0)
    # The body's weight lies about a third of the way up the trunk, and towards the knees.
    weight = 0.35 * dot(spine, ahead) + 0.12 * (dot(thighs[0], ahead) + dot(thighs[1], ahead))
    folded = max(_angle(thighs[0], spine), _angle(thighs[1], spine))
    floor, crown = math.inf, joints[_CROWN, 2]
    for joint in range(len(joints)):
        floor = min(floor, joints[joint, 2])
    measures = (
        _angle(spine, (0.0, 0.0, 1.0)),
        dot(spine, ahead) > 0.5 * _level_length(spine),
        _angle(cross(across, spine), down) < 50 and folded < 75,
        math.sqrt(dot(thighs[0], thighs[0])) + math.sqrt(dot(shins[0], shins[0])),
        min(joints[left, 2], joints[right, 2]) - floor,
        min(joints[left + 1, 2], joints[right + 1, 2]) - floor,
        (_angle(thighs[0], down), _angle(thighs[1], down)),
        rear_foot - weight,
        (knees[1], knees[0]) if stride > 0 else knees,
        abs(stride),
        _level_length(step),
        abs(step[2]),
        (joints[_SHOULDERS[0] + 3, 2] - crown, joints[_SHOULDERS[1] + 3, 2] - crown),
    )
    left, right = _SHOULDERS
    return measures, (_arm(joints, left, right, spine), _arm(joints, right, left, spine))


@inlined
def _arm(joints: FloatArray, shoulder: int, other: int, spine: Vector) -> Vector:
    """The upper arm's angle from the trunk, the whole arm's, and the latter's from sideways."""
    upper, whole = span(joints, shoulder, shoulder + 1), span(joints, shoulder, shoulder + 2)
    down = scaled(spine, -1.0)
    return _angle(upper, down), _angle(whole, down), _angle(whole, span(joints, other, shoulder))


@inlined
def _level_length(a: Vector) -> float:
    return math.sqrt(a[0] * a[0] + a[1] * a[1])


@inlined
def _angle(a: Vector, b: Vector) -> float:
    cosine = dot(a, b) / math.sqrt(max(dot(a, a) * dot(b, b), 1e-300))
    return math.degrees(math.acos(max(-1.0, min(cosine, 1.0))))
