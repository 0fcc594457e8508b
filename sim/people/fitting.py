"""Fitting poses to furniture: the legs to a seat's height, and the head to a pillow."""

import math

from ...core.arrays import FloatArray
from ...core.jit.kernels import kernel
from ..bodies.poses.contact import degrees_for, limb_bottom, push, seat_depth, turn_foot
from ..bodies.quaternions import span
from ..bodies.skeleton import FLEX, INDEX, SPREAD, orientations, pair, positions

_HIPS, _WAIST, _HEAD = pair("hip"), INDEX["waist"], INDEX["head"]
_CROSSED = 0.08  # metres: a foot this far above the other is not meant to be on the floor
_MOST_KNEE = 150.0


@kernel
def fit_to_seat(
    pose: FloatArray,
    bind: FloatArray,
    joints: FloatArray,
    boxes: FloatArray,
    height: float,
    slope: float,
    footrest: bool,
) -> None:
    """Bring a sitter's feet to `height` below the seat, or as near to that as they reach.

    The thighs swing, to at most `slope` degrees below level, and the shins keep their direction
    unless they must hang to reach. On a `footrest` the legs are together.
    """
    gaps = [0.0, 0.0]
    for step in range(6):
        turns = orientations(pose, 0.0)
        for side in range(2 if step else 0):
            turn_foot(pose, turns, _HIPS[side] + 2, -min(400 * max(gaps[side], 0.0), 8.0 * step))
        turns = orientations(pose, 0.0)
        places = positions(turns, bind, joints)
        floor = places[_HIPS[0], 2] - seat_depth(boxes) - height
        for side, hip in enumerate(_HIPS):
            gaps[side] = limb_bottom(places, turns, boxes, hip, hip + 2) - floor
        for side, hip in enumerate(_HIPS):
            thigh, shin = span(places, hip, hip + 1), span(places, hip + 1, hip + 2)
            lower, reach = min(gaps), math.hypot(thigh[0], thigh[1])
            gap = lower if gaps[side] > lower + _CROSSED and not footrest else gaps[side]
            wanted = -degrees_for(gap, reach)
            swing = max(wanted, -slope - math.degrees(math.atan2(thigh[2], reach)))
            ahead = math.degrees(math.atan2(-shin[1], -shin[2]))
            hang = ahead - 5 if footrest else 0.4 * ahead * (swing > wanted + 1)
            pose[hip, FLEX] += swing
            pose[hip + 1, FLEX] = min(max(pose[hip + 1, FLEX] + swing + hang, 0.0), _MOST_KNEE)
            if footrest:
                pose[hip, SPREAD] = min(max(pose[hip, SPREAD], -2.0), 8.0)


@kernel
def raise_head(pose: FloatArray, bind: FloatArray, joints: FloatArray, rise: float) -> None:
    """Bend someone who lies at the waist, so that the head is higher by `rise`."""
    turns = orientations(pose, 0.0)
    push(pose, turns, _WAIST, span(positions(turns, bind, joints), _WAIST, _HEAD), (0.0, 0.0, rise))
