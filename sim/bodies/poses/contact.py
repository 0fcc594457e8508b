"""Contact and self-collision constraints: feet on the floor, and arms outside the body.

Each changes `pose` in place. `bind`, `joints` and `boxes` are those of a `CollisionProxy`.
A limb's joints are numbered in a row, from the trunk outward.
"""

import math

from ....core.arrays import FloatArray
from ....core.jit.kernels import inlined, kernel
from ...vectors import Vector, dot, minus, moved, scaled
from ..quaternions import compose, decompose, inverse, product, rotate, span, towards, turn_of
from ..skeleton import (
    FLEX,
    INDEX,
    OPPOSITE,
    PARENTS,
    RADIANS,
    SPREAD,
    TWIST,
    orientations,
    pair,
    positions,
    set_turn,
)
from .collision import penetration, underside

_HIPS, _SHOULDERS = pair("hip"), pair("shoulder")
_TRUNK = tuple(INDEX[name] for name in ("pelvis", "waist", "chest"))
_NECK = INDEX["neck"]
_UPPER_BODY = (INDEX["chest"], INDEX["head"])
_OBSTACLES = (*_TRUNK, INDEX["head"], *_HIPS)
_ANKLE_FLEX, _ANKLE_SPREAD, _TOE_FLEX, _KNEE_FLEX = (-45.0, 35.0), 28.0, 75.0, 155.0
_ROCK, _TIP = 8.0, 20.0  # degrees
_INSTEP = -100.0  # a foot that is pitched past this lies on its instep
_PALM_DOWN = -75.0  # the twist of a forearm
_SLACK, _WRIST = 0.004, 0.038  # metres


@kernel
def plant_feet(
    pose: FloatArray,
    bind: FloatArray,
    joints: FloatArray,
    both: bool,
    pitch: tuple[float, float],
) -> bool:
    """Turn the soles to `pitch`, and if `both`, move the legs until the feet are even.

    Where an ankle cannot bend far enough, the heel lifts. The result says whether it worked.
    """
    for attempt in range(9):
        turns = _turn_feet(pose, pitch)
        places = positions(turns, bind, joints)
        rise = _sole(places, turns, _HIPS[0]) - _sole(places, turns, _HIPS[1])
        if not both or abs(rise) < _SLACK / 2:
            return True
        stride = places[_HIPS[0] + 2, 1] - places[_HIPS[1] + 2, 1]
        if attempt == 0 and abs(stride) > 0.2:
            # In mid-stride, swinging both legs evens the feet and keeps the knees as drawn.
            for hip in _HIPS:
                pose[hip, FLEX] += min(max(math.degrees(rise / stride), -_ROCK), _ROCK)
        else:
            _shorten(pose, places, _HIPS[1] if rise > 0 else _HIPS[0], abs(rise))
    return False


@inlined
def _turn_feet(pose: FloatArray, pitch: tuple[float, float]) -> FloatArray:
    """Bring both soles to their `pitch`, and return the joints' new orientations."""
    turns = orientations(pose, 0.0)
    for side in range(2):
        turn_foot(pose, turns, _HIPS[side] + 2, pitch[side])
    return orientations(pose, 0.0)


@inlined
def turn_foot(pose: FloatArray, turns: FloatArray, ankle: int, pitch: float) -> None:
    """Bring a sole to `pitch` degrees from level, as far as the ankle and the toes allow."""
    shin = turn_of(turns, ankle - 1)
    x, y, _ = rotate(shin, (1.0, 0.0, 0.0))
    about_x, about_y, _ = decompose(product(inverse(shin), compose(0.0, 0.0, math.atan2(y, x))))
    level, spread = about_x / RADIANS[ankle, FLEX], about_y / RADIANS[ankle, SPREAD]
    pose[ankle, FLEX] = min(max(level + pitch, _ANKLE_FLEX[0]), _ANKLE_FLEX[1])
    pose[ankle, SPREAD] = min(max(spread, -_ANKLE_SPREAD), _ANKLE_SPREAD)
    toes = min(max(level - pose[ankle, FLEX], 0.0), _TOE_FLEX)
    pose[ankle + 1, FLEX] = toes if pitch > _INSTEP else 0.0


@inlined
def _sole(places: FloatArray, turns: FloatArray, hip: int) -> float:
    """The height of the lower of a foot's ball and heel, just within the skin."""
    ankle, ball = hip + 2, hip + 3
    _, ahead, drop = rotate(inverse(turn_of(turns, ankle)), span(places, ankle, ball))
    heel = rotate(turn_of(turns, ankle), (0.0, -0.3 * ahead, drop))
    return min(places[ball, 2], places[ankle, 2] + heel[2])


@inlined
def _shorten(pose: FloatArray, places: FloatArray, hip: int, rise: float) -> None:
    """Fold a leg so that its foot rises by about `rise`."""
    knee, ankle = hip + 1, hip + 2
    drop = max(places[hip, 2] - places[ankle, 2], 2 * rise)
    half = math.radians(pose[knee, FLEX]) / 2
    bend = min(2 * math.degrees(math.acos(math.cos(half) * (1 - rise / drop))), _KNEE_FLEX)
    pose[hip, FLEX] += (bend - pose[knee, FLEX]) / 2
    pose[knee, FLEX] = bend


@kernel
def rest_on_floor(
    pose: FloatArray, bind: FloatArray, joints: FloatArray, boxes: FloatArray
) -> None:
    """For a trunk that lies on the floor, level it, and swing the limbs up or down to meet it."""
    _level_trunk(pose, bind, joints, boxes)
    for _ in range(5):
        turns = orientations(pose, 0.0)
        places = positions(turns, bind, joints)
        floor = _trunk_floor(places, turns, boxes)
        for root in _SHOULDERS + _HIPS:
            lowest, gap = _lowest(places, turns, boxes, root, floor)
            # On their side, someone rests the upper leg on the lower, and that arm on the trunk.
            higher = max(places[root, 2] - places[OPPOSITE[root], 2], 0.0)
            if gap > 0 and root >= _HIPS[0]:
                gap = max(gap - 0.6 * higher, 0.0)
            if gap < 0 or root >= _HIPS[0] or higher < 0.15:
                push(pose, turns, root, span(places, root, lowest), (0.0, 0.0, -gap))


@kernel
def kneel(
    pose: FloatArray,
    bind: FloatArray,
    joints: FloatArray,
    boxes: FloatArray,
    pitch: tuple[float, float],
    on_hands: bool,
) -> float:
    """Put the left knee, both feet and perhaps the hands on the floor, and return its height.

    The right leg kneels too if its shin points back. The result is NaN if they do not all meet it.
    """
    left, floor, worst = _HIPS[0], 0.0, 0.0
    for _ in range(10):
        turns = _turn_feet(pose, pitch)
        places = positions(turns, bind, joints)
        floor, worst = limb_bottom(places, turns, boxes, left, left + 1), 0.0
        for hip in _HIPS:
            knee, ankle = hip + 1, hip + 2
            thigh, shin = span(places, hip, knee), span(places, knee, ankle)
            foot = limb_bottom(places, turns, boxes, hip, ankle) - floor
            if shin[1] > abs(shin[2]):
                gap = limb_bottom(places, turns, boxes, hip, knee) - floor
                bend = degrees_for(gap - foot, shin[1])
            else:
                gap, bend = foot, 0.0
            swing = degrees_for(gap, thigh[1]) if abs(thigh[1]) > 0.08 else 0.0
            pose[hip, FLEX] += swing
            pose[knee, FLEX] = min(max(pose[knee, FLEX] + swing + bend, 0.0), _KNEE_FLEX)
            worst = max(worst, abs(gap), abs(foot))
        if on_hands:
            gap = min(places[_SHOULDERS[0] + 2, 2], places[_SHOULDERS[1] + 2, 2]) - _WRIST - floor
            for joint in (0, *_HIPS, *_SHOULDERS):
                pose[joint, FLEX] -= degrees_for(gap, places[_NECK, 1])
            worst = max(worst, abs(gap))
        if worst < _SLACK:
            break
    _prop_on_hands(pose, bind, joints, floor)
    return floor if worst < 3 * _SLACK else math.nan


@kernel
def sit_on_floor(
    pose: FloatArray, bind: FloatArray, joints: FloatArray, boxes: FloatArray
) -> float:
    """Swing the legs up or down to the floor that the hips are on, and return its height."""
    floor = 0.0
    for _ in range(6):
        turns = orientations(pose, 0.0)
        places = positions(turns, bind, joints)
        floor = min(places[_HIPS[0], 2], places[_HIPS[1], 2]) - seat_depth(boxes)
        for hip in _HIPS:
            lowest, gap = _lowest(places, turns, boxes, hip, floor)
            push(pose, turns, hip, span(places, hip, lowest), (0.0, 0.0, -gap))
            shin = span(places, hip + 1, hip + 2)
            if -shin[2] > math.hypot(shin[0], shin[1]) / 2 and abs(shin[0]) < -shin[2]:
                turn_foot(pose, turns, hip + 2, 0.0)
            else:
                pose[hip + 2, FLEX] = -25
    _prop_on_hands(pose, bind, joints, floor)
    return floor


@kernel
def seat_depth(boxes: FloatArray) -> float:
    """From a sitter's hip joints down to what they sit on: about the radius of a thigh."""
    return 0.44 * (boxes[_HIPS[0], 1, 1] - boxes[_HIPS[0], 0, 1])


@kernel
def _prop_on_hands(pose: FloatArray, bind: FloatArray, joints: FloatArray, floor: float) -> None:
    """Lay each hand that is near the floor flat on it."""
    for shoulder in _SHOULDERS:
        wrist = shoulder + 2
        for step in range(5):
            turns = orientations(pose, 0.0)
            places = positions(turns, bind, joints)
            gap, hand = places[wrist, 2] - _WRIST - floor, span(places, wrist, wrist + 1)
            if gap + min(hand[2], 0.0) > 0:
                break
            pose[shoulder + 1, TWIST] = _PALM_DOWN
            if step < 4:
                push(pose, turns, shoulder, span(places, shoulder, wrist), (0.0, 0.0, -gap))
            else:
                x, y = places[wrist, 0] - places[0, 0], places[wrist, 1] - places[0, 1]
                flat = x, y, -max(gap, 0.0) * math.hypot(x, y) / math.sqrt(dot(hand, hand))
                push(pose, turns, wrist, hand, minus(flat, hand))


@inlined
def degrees_for(rise: float, lever: float) -> float:
    """The turn that lifts the end of a level lever by `rise`, within what one step may take."""
    return min(max(math.degrees(rise / lever), -_TIP), _TIP)


@inlined
def _lowest(
    places: FloatArray, turns: FloatArray, boxes: FloatArray, root: int, floor: float
) -> tuple[int, float]:
    """The joint at which a limb's underside is lowest, and its height over the floor."""
    lowest, gap = root, math.inf
    for joint in range(root + 1, root + 4):
        clear = limb_bottom(places, turns, boxes, root, joint) - floor
        if clear < gap:
            lowest, gap = joint, clear
    return lowest, gap


@inlined
def _level_trunk(pose: FloatArray, bind: FloatArray, joints: FloatArray, boxes: FloatArray) -> None:
    """Tip a trunk that is nearly level, until both hips and upper body bear on the floor."""
    turns = orientations(pose, 0.0)
    places = positions(turns, bind, joints)
    upper = math.inf
    for bone in _UPPER_BODY:
        upper = min(upper, places[bone, 2] - underside(boxes, turns, bone))
    for arm in _SHOULDERS:
        upper = min(upper, places[arm, 2] - _thickness(boxes, arm, arm + 1))
    rise = -underside(boxes, turns, 0) - upper
    lever = span(places, 0, _NECK)
    tip = math.degrees(rise / math.hypot(lever[0], lever[1]))
    if abs(tip) < _TIP:
        pose[0, FLEX] -= tip * math.copysign(1, pose[0, FLEX])


@inlined
def _trunk_floor(places: FloatArray, turns: FloatArray, boxes: FloatArray) -> float:
    floor = math.inf
    for bone in _TRUNK:
        floor = min(floor, places[bone, 2] - underside(boxes, turns, bone))
    return floor


@inlined
def limb_bottom(
    places: FloatArray, turns: FloatArray, boxes: FloatArray, root: int, joint: int
) -> float:
    """The height of the underside of a limb at one of its joints."""
    bottom = places[joint, 2] - _thickness(boxes, root, joint)
    if joint != root + 2:
        return bottom
    if root >= _HIPS[0]:
        toes = places[joint + 1, 2] - underside(boxes, turns, joint + 1)
        bottom = min(bottom, toes, _sole(places, turns, root) - _thickness(boxes, root, root + 3))
    return min(bottom, places[joint, 2] - underside(boxes, turns, joint))


@inlined
def _thickness(boxes: FloatArray, root: int, joint: int) -> float:
    """About the radius of a limb at one of its joints, from the width of its lower half."""
    width = boxes[root + 1, 1, 0] - boxes[root + 1, 0, 0]
    return width * (0.48, 0.36, 0.2)[joint - root - 1]


@kernel
def free_arms(
    pose: FloatArray, bind: FloatArray, joints: FloatArray, boxes: FloatArray, give: float
) -> bool:
    """Swing each arm until it is at most `give` metres into the trunk, head or thighs.

    The result says whether it worked.
    """
    for _ in range(10):
        turns = orientations(pose, 0.0)
        places = positions(turns, bind, joints)
        free = True
        for shoulder in _SHOULDERS:
            depth, lever, way = _deepest(places, turns, boxes, shoulder)
            if depth > give + _SLACK:
                free = False
                push(pose, turns, shoulder, lever, scaled(way, depth - give))
        if free:
            return True
    return False


@inlined
def _deepest(
    places: FloatArray, turns: FloatArray, boxes: FloatArray, shoulder: int
) -> tuple[float, Vector, Vector]:
    """The arm's worst overlap: its depth, where it is from the shoulder, and the way out."""
    worst = 0.0, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    for step in range(7):
        joint, share = (shoulder + 1, step / 4) if step < 4 else (shoulder + 2, (step - 4) / 2)
        lever = moved(span(places, shoulder, joint), span(places, joint, joint + 1), share)
        # Flesh and cloth give, most of all at the elbow.
        radius = (0.7 if step == 0 else 0.9) * _thickness(boxes, shoulder, shoulder + 2)
        for obstacle in _OBSTACLES:
            point = minus(lever, span(places, shoulder, obstacle))
            local = rotate(inverse(turn_of(turns, obstacle)), point)
            depth, out_x, out_y = penetration(boxes, obstacle, local)
            if depth + radius > worst[0]:
                worst = depth + radius, lever, rotate(turn_of(turns, obstacle), (out_x, out_y, 0.0))
    return worst


@inlined
def push(pose: FloatArray, turns: FloatArray, joint: int, lever: Vector, move: Vector) -> None:
    """Turn a limb about `joint`, so that its point at `lever` heads along `move`."""
    turn = towards(lever, moved(lever, move, 1.0))
    local = product(inverse(turn_of(turns, PARENTS[joint])), product(turn, turn_of(turns, joint)))
    set_turn(pose, joint, local)


@kernel
def is_grounded(
    pose: FloatArray, bind: FloatArray, joints: FloatArray, boxes: FloatArray, lying: bool
) -> bool:
    """Whether no limb reaches below the feet or, for someone `lying`, below the trunk."""
    turns = orientations(pose, 0.0)
    places = positions(turns, bind, joints)
    floor = min(_sole(places, turns, _HIPS[0]), _sole(places, turns, _HIPS[1]))
    if lying:
        floor = _trunk_floor(places, turns, boxes) - 3 * _SLACK
    for root in _SHOULDERS + _HIPS:
        for joint in range(root + 1, root + (2 if root >= _HIPS[0] and not lying else 4)):
            if limb_bottom(places, turns, boxes, root, joint) < floor:
                return False
    return True


@kernel
def is_above(pose: FloatArray, bind: FloatArray, joints: FloatArray, floor: float) -> bool:
    """Whether every joint is clear of a floor at this height from the pelvis."""
    places, lowest = positions(orientations(pose, 0.0), bind, joints), math.inf
    for joint in range(len(places)):
        lowest = min(lowest, places[joint, 2])
    return lowest > floor + 0.008
