"""Drawing a pose from a posture's family."""

import math
from bisect import bisect_left
from itertools import accumulate

import numpy as np

from ....core.arrays import FloatArray
from ....core.caching import memoized
from ....core.errors import InputError
from ....core.jit.kernels import inlined, kernel
from ....core.labels import ANY, BASIC_POSTURES
from ....scenes.schema.subjects.postures import Posture, built_in_postures
from ..quaternions import compose, decompose, inverse, product
from ..rigged import RiggedBody
from ..skeleton import FLEX, INDEX, JOINTS, mirrored, pair, set_angles
from .collision import CollisionProxy, fit_proxy
from .contact import (
    free_arms,
    is_above,
    is_grounded,
    kneel,
    plant_feet,
    rest_on_floor,
    sit_on_floor,
)
from .labelling import label_pose, stands_straight

_TRIES = 1000
_GIVE, _MOST_GIVE = 0.002, 0.12  # metres: more with each try, up to a limit
_SPLAY = 2 / math.pi / 90  # the twist that keeps the shin under a raised and spread knee
_COLLARS, _HIPS, _WAIST, _NECK = pair("collar"), pair("hip"), INDEX["waist"], INDEX["neck"]
_SWAYS = np.flatnonzero([name.endswith(("waist", "chest", "neck", "shoulder")) for name in JOINTS])
_JOINTS = len(JOINTS)

# One try takes a random share for each of these, and then for each row of `_ranges`.
_POSTURE, _UNLIKE, _ARM, _OTHER_ARM, _TILT, _SHRUG, _HANDS, _ANGLES = 0, 1, 2, 3, 4, 5, 6, 8
_LIMB = 5  # rows
_LEGS, _TRUNK, _ROWS = 2 * _LIMB, 4 * _LIMB, 4 * _LIMB + 7


def draw_pose(
    label: str, body: RiggedBody, rng: np.random.Generator, own: tuple[Posture, ...] = ()
) -> tuple[FloatArray, Posture]:
    """A pose (J, 3) for `body` that has this label, and the posture that it came from.

    A label among `own` is drawn from those. Any other is redrawn until `label_pose` agrees.
    For `ANY`, the posture has only a name, which is the pose's label.
    """
    family, odds, custom = _family(label, own)
    proxy = fit_proxy(body)
    for attempt in range(_TRIES):
        pose, pitch, posture = _unsettled(family, odds, rng)
        if label == ANY:
            pose, pitch = _blend(pose, pitch, *_unsettled(family, odds, rng)[:2], rng.random(2))
        # Cloth and fat give, and the stoutest cannot hold their arms in unless they do.
        if not _settle(pose, proxy, posture.support, pitch, min(_GIVE * attempt, _MOST_GIVE)):
            continue
        if label == ANY:
            posture = _named(label_pose(body.locate(pose), seated=False))
        if custom or label == ANY or _shows(label, body.locate(pose), posture):
            return mirrored(pose) if rng.random() < 0.5 else pose, posture
    raise InputError(
        f"subject.labels: no pose of {label} in {_TRIES} keeps the limbs out of the body and the "
        "floor; widen the posture's ranges, or change its support"
    )


def _unsettled(
    family: tuple[Posture, ...], odds: list[float], rng: np.random.Generator
) -> tuple[FloatArray, tuple[float, float], Posture]:
    """A pose before any correction, the pitch of each sole, and its posture."""
    shares = rng.random(_ANGLES + _ROWS)
    posture = family[bisect_left(odds, shares.item(_POSTURE) * odds[-1])]
    others = posture.other_arm or ()
    arms = int(shares.item(_ARM) * len(posture.arm)), int(shares.item(_OTHER_ARM) * len(others))
    return *_angles(shares, *_ranges(posture, *arms), posture.support == "floor"), posture


@kernel
def _blend(
    pose: FloatArray,
    pitch: tuple[float, float],
    other: FloatArray,
    other_pitch: tuple[float, float],
    shares: FloatArray,
) -> tuple[FloatArray, tuple[float, float]]:
    """Part of the way from one pose to another. The arms go by a share of their own."""
    body, arms = shares
    for joint in range(len(pose)):
        pose[joint] += (arms if _COLLARS[0] <= joint < _HIPS[0] else body) * (
            other[joint] - pose[joint]
        )
    left, right = pitch
    return pose, (left + body * (other_pitch[0] - left), right + body * (other_pitch[1] - right))


@memoized()
def _named(label: str) -> Posture:
    return Posture(name=label)


def _settle(
    pose: FloatArray, proxy: CollisionProxy, support: str, pitch: tuple[float, float], give: float
) -> bool:
    """Bring a pose to rest on a posture's `support`, and say whether that worked."""
    if support in ("hips", "knees", "all_fours"):
        if support == "hips":
            floor = sit_on_floor(pose, *proxy)
        else:
            floor = kneel(pose, *proxy, pitch, support == "all_fours")
        return free_arms(pose, *proxy, give) and is_above(pose, proxy.bind, proxy.joints, floor)
    if support == "floor":
        rest_on_floor(pose, *proxy)
    elif not plant_feet(pose, proxy.bind, proxy.joints, support == "feet", pitch):
        return False
    return free_arms(pose, *proxy, give) and is_grounded(pose, *proxy, support == "floor")


def _shows(label: str, joints: FloatArray, posture: Posture) -> bool:
    """Whether a pose has this label. The basic four are drawn only as someone told to take them."""
    named = label_pose(joints, posture.seated or None) == label
    return named and (label not in BASIC_POSTURES or stands_straight(joints))


def draw_sway(rng: np.random.Generator) -> FloatArray:
    """One person's way of swaying: random shares (2, J, 3) for each angle's rate and phase."""
    return rng.random((2, _JOINTS, 3))


@kernel
def swayed(pose: FloatArray, sway: FloatArray, degrees: float, delay: float) -> FloatArray:
    """`pose` after `delay` seconds of trying to keep still. The legs stay as they are."""
    moved = pose.copy()
    for joint in _SWAYS:
        for axis in range(3):
            hertz, phase = 0.15 + 0.45 * sway[0, joint, axis], math.tau * sway[1, joint, axis]
            drift = (math.sin(math.tau * hertz * delay + phase) - math.sin(phase)) / 2
            moved[joint, axis] += degrees * drift
    return moved


@memoized(64)
def _family(label: str, own: tuple[Posture, ...]) -> tuple[tuple[Posture, ...], list[float], bool]:
    """The postures of a label, their running total of weight, and whether they are among `own`."""
    custom = tuple(posture for posture in own if posture.name == label)
    families = built_in_postures()
    if label == ANY:
        everyone = (posture for family in families.values() for posture in family)
        family = tuple(each for each in everyone if each.support == "feet" and not each.seated)
    else:
        family = custom or families[label]
    return family, list(accumulate(posture.weight for posture in family)), bool(custom)


@memoized(1024)
def _ranges(posture: Posture, arm: int, other_arm: int) -> tuple[FloatArray, bool, bool]:
    """The least and the most (27, 2) of the angles of both arms, both legs and the trunk.

    Then whether the second arm follows the first, and whether the second leg does.
    """
    arms = posture.arm[arm], posture.other_arm[other_arm] if posture.other_arm else posture.arm[arm]
    limbs = *arms, posture.leg, posture.other_leg or posture.leg, posture.trunk
    ranges = np.array([span for limb in limbs for span in vars(limb).values()], float)
    return ranges, not posture.other_arm, not posture.other_leg


@kernel
def _angles(
    shares: FloatArray, ranges: FloatArray, arm_follows: bool, leg_follows: bool, lying: bool
) -> tuple[FloatArray, tuple[float, float]]:
    """A pose before any correction, and the pitch of each sole."""
    # Most people are nearly symmetric, and a few are far from it.
    freedom, drawn = 0.1 + 0.7 * shares[_UNLIKE] ** 2, np.empty(_ROWS)
    for n in range(_ROWS):
        share = shares[_ANGLES + n]
        if (arm_follows and n // _LIMB == 1) or (leg_follows and n // _LIMB == 3):
            first = shares[_ANGLES + n - _LIMB]
            share = first + freedom * (share - first)
        drawn[n] = ranges[n, 0] + share * (ranges[n, 1] - ranges[n, 0])

    lean, curl, side, twist, roll, nod, turn = drawn[_TRUNK:]
    pose, stoop = np.zeros((_JOINTS, 3)), 0.0 if lying else lean + curl
    set_angles(pose, 0, (lean, 0.0, roll))
    for n in range(2):  # the spine's bends are each shared by two joints, and there are two sides
        set_angles(pose, _WAIST + n, (curl / 2, side / 2, twist / 2))
        set_angles(pose, _NECK + n, (nod / 2, 6 * (shares[_TILT] - 0.5), turn / 2))
        _set_arm(pose, _COLLARS[n], drawn[_LIMB * n :], stoop, shares[_SHRUG], shares[_HANDS + n])
        _set_leg(pose, _HIPS[n], drawn[_LEGS + _LIMB * n :], lean, lying)
    return pose, (drawn[_LEGS + _LIMB - 1], drawn[_TRUNK - 1])


@inlined
def _set_arm(
    pose: FloatArray, collar: int, drawn: FloatArray, stoop: float, shrug: float, hand: float
) -> None:
    lift, heading, twist, elbow, plumb = drawn[:_LIMB]
    flex = lift * math.sin(math.radians(heading)) + plumb * stoop
    spread = lift * math.cos(math.radians(heading))
    # The shoulder girdle rises with the arm, and comes forward with it.
    rise = 0.2 * max(math.hypot(flex, spread) - 40, 0.0) + 8 * (shrug - 0.6)
    reach = -0.1 * min(flex, 90.0)
    # The drawn angles are to the chest, so the shoulder takes what the collar leaves.
    arm = compose(-math.radians(flex), -math.radians(spread), math.radians(twist))
    girdle = compose(0.0, -math.radians(rise), math.radians(reach))
    x, y, z = decompose(product(inverse(girdle), arm))
    set_angles(pose, collar, (0.0, rise, reach))
    set_angles(pose, collar + 1, (-math.degrees(x), -math.degrees(y), math.degrees(z)))
    set_angles(pose, collar + 2, (elbow, 0.0, 50 * (0.3 - hand)))
    set_angles(pose, collar + 3, (0.0, 24 * (hand - 0.6), 0.0))


@inlined
def _set_leg(pose: FloatArray, hip: int, drawn: FloatArray, lean: float, lying: bool) -> None:
    forward, spread, outward, knee, _ = drawn[:_LIMB]
    flex = forward + lean
    set_angles(pose, hip, (flex, spread, outward + _SPLAY * spread * max(flex, 0.0)))
    pose[hip + 1, FLEX] = knee
    if lying:
        pose[hip + 2, FLEX] = -45 if lean > 0 else -25  # a foot that bears no weight points
