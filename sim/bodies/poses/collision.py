"""Collision proxies: a box for each bone, for self-collision, and spheres, for everything else."""

import math
from typing import NamedTuple

import numpy as np

from ....core.arrays import FloatArray, IntArray
from ....core.caching import memoized
from ....core.jit.kernels import inlined, kernel
from ...vectors import Vector, cross, dot, minus, row
from ..quaternions import inverse, rotate, turn_of
from ..rigged import RiggedBody
from ..skeleton import INDEX, JOINTS, orientations, positions

_HEAD, _LEGS = INDEX["head"], INDEX["left_hip"]  # the legs come last
# How many slices each bone's flesh is cut into, and how many spheres lie in a ring in each.
_SLICES = {
    **{"pelvis": (2, 6), "waist": (2, 6), "chest": (3, 6), "neck": (1, 1), "head": (2, 1)},
    **{"collar": (1, 1), "shoulder": (5, 1), "elbow": (5, 1), "wrist": (4, 2)},
    **{"hip": (6, 1), "knee": (7, 1), "ankle": (3, 1), "toes": (1, 2)},
}
_PACKING = np.array([_SLICES.get(name.rpartition("_")[2], (0, 0)) for name in JOINTS])
SPHERE_BONES = np.arange(len(JOINTS)).repeat(_PACKING.prod(axis=1))
"""The bone that carries each of a body's spheres."""
_IS_FOOT = np.array([name.endswith(("ankle", "toes")) for name in JOINTS])


class CollisionProxy(NamedTuple):
    """A body's skeleton, and the box about each bone's flesh."""

    bind: FloatArray  # (J, 4)
    joints: FloatArray  # (J, 3)
    boxes: FloatArray  # (J, 2, 3): lowest and highest corner, from the joint, in the neutral pose


@memoized(16, lambda body: id(body.points))
def fit_proxy(body: RiggedBody) -> CollisionProxy:
    """Measure the boxes on a body's skin."""
    skin = body.skin
    boxes = _boxes(body.points, skin.samples, skin.sample_starts, skin.bind, body.joints)
    return CollisionProxy(skin.bind, body.joints, boxes)


def posed_spheres(body: RiggedBody, pose: FloatArray, yaw: float) -> tuple[FloatArray, FloatArray]:
    """Spheres (N, 4) that fill a posed body, as centre and radius, and its joints (J, 3).

    The pelvis is at the origin, and the body is turned `yaw` degrees.
    """
    return _posed(_fit_spheres(body), pose, math.radians(yaw), body.skin.bind, body.joints)


@memoized(16, lambda body: id(body.points))
def _fit_spheres(body: RiggedBody) -> FloatArray:
    skin = body.skin
    return _spheres(body.points, skin.samples, skin.sample_starts, *fit_proxy(body))


@kernel
def _posed(
    spheres: FloatArray, pose: FloatArray, yaw: float, bind: FloatArray, joints: FloatArray
) -> tuple[FloatArray, FloatArray]:
    turns, moved = orientations(pose, yaw), spheres.copy()
    places = positions(turns, bind, joints)
    for sphere, bone in enumerate(SPHERE_BONES):
        offset = rotate(turn_of(turns, int(bone)), row(spheres, sphere))
        for axis in range(3):
            moved[sphere, axis] = places[bone, axis] + offset[axis]
    return moved, places


@kernel
def _spheres(
    points: FloatArray,
    samples: IntArray,
    starts: IntArray,
    bind: FloatArray,
    joints: FloatArray,
    boxes: FloatArray,
) -> FloatArray:
    """Each bone's spheres (N, 4), from its joint, in the neutral pose."""
    spheres, count = np.zeros((len(SPHERE_BONES), 4)), 0
    for bone in range(len(joints)):
        slices, abreast = _PACKING[bone]
        if not slices:
            continue
        along, other = (1, 2) if _IS_FOOT[bone] else (2, 1)
        start, end = boxes[bone, 0, along], boxes[bone, 1, along]
        low, high = np.full((slices, 3), np.inf), np.full((slices, 3), -np.inf)
        for slot in samples[starts[bone] : starts[bone + 1]]:
            offset = minus((points[0, slot], points[1, slot], points[2, slot]), row(joints, bone))
            point = rotate(inverse(turn_of(bind, bone)), offset)
            cut = min(max(int((point[along] - start) / (end - start) * slices), 0), slices - 1)
            for axis in range(3):
                low[cut, axis] = min(low[cut, axis], point[axis])
                high[cut, axis] = max(high[cut, axis], point[axis])
        for cut in range(slices):
            if low[cut, 0] < high[cut, 0]:  # a coarse skin may have no sample here
                _pack(
                    spheres[count : count + abreast], low[cut], high[cut], along, other, start, end
                )
            count += abreast
    return spheres


@inlined
def _pack(
    spheres: FloatArray,
    low: FloatArray,
    high: FloatArray,
    along: int,
    other: int,
    start: float,
    end: float,
) -> None:
    """Fill a slice's box with a ring of spheres, within the bone's `start` and `end`."""
    radius = min(high[0] - low[0], high[other] - low[other], end - start) / 2
    wide, thin = (0, other) if high[0] - low[0] > high[other] - low[other] else (other, 0)
    for n in range(len(spheres)):
        for axis in range(3):
            spheres[n, axis] = (low[axis] + high[axis]) / 2
        spheres[n, along] = min(max(spheres[n, along], start + radius), end - radius)
        spheres[n, 3] = radius
        if len(spheres) > 1:
            angle = math.tau * n / len(spheres)
            spheres[n, wide] += ((high[wide] - low[wide]) / 2 - radius) * math.cos(angle)
            spheres[n, thin] += ((high[thin] - low[thin]) / 2 - radius) * math.sin(angle)


@kernel
def _boxes(
    points: FloatArray, samples: IntArray, starts: IntArray, bind: FloatArray, joints: FloatArray
) -> FloatArray:
    boxes = np.empty((len(joints), 2, 3))
    for bone in range(len(joints)):
        turn, joint = turn_of(bind, bone), row(joints, bone)
        across, back = rotate(turn, (1.0, 0.0, 0.0)), rotate(turn, (0.0, 1.0, 0.0))
        up, low, high = cross(across, back), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
        for slot in samples[starts[bone] : starts[bone + 1]]:
            point = minus((points[0, slot], points[1, slot], points[2, slot]), joint)
            x, y, z = dot(point, across), dot(point, back), dot(point, up)
            low = min(low[0], x), min(low[1], y), min(low[2], z)
            high = max(high[0], x), max(high[1], y), max(high[2], z)
        for axis in range(3):
            boxes[bone, 0, axis], boxes[bone, 1, axis] = low[axis], high[axis]
    return boxes


@inlined
def penetration(boxes: FloatArray, bone: int, point: Vector) -> tuple[float, float, float]:
    """How deep a point lies in a bone's flesh, and the x and y of the way out, in its axes.

    The flesh is the elliptical column that fits the box; a leg's narrows downward.
    """
    low, high = boxes[bone, 0], boxes[bone, 1]
    if not low[2] - 0.01 < point[2] < high[2] + 0.01:
        return -math.inf, 0.0, 0.0
    size = 0.5
    if bone >= _LEGS:
        size *= 1 - 0.4 * max(point[2] / low[2], 0.0)
    elif bone == _HEAD:
        size *= 0.85
    half_width, half_depth = size * (high[0] - low[0]), size * (high[1] - low[1])
    x, y = point[0] - (low[0] + high[0]) / 2, point[1] - (low[1] + high[1]) / 2
    ratio = math.sqrt((x / half_width) ** 2 + (y / half_depth) ** 2)
    out_x, out_y = x / half_width**2, y / half_depth**2
    slope = math.sqrt(out_x**2 + out_y**2)
    return (1 - ratio) * ratio / slope, out_x / slope, out_y / slope


@inlined
def underside(boxes: FloatArray, turns: FloatArray, bone: int) -> float:
    """How far below its joint a bone's flesh reaches, as the ellipsoid that fits the box."""
    down = rotate(inverse(turn_of(turns, bone)), (0.0, 0.0, -1.0))
    middle = square = 0.0
    for axis in range(3):
        low, high = boxes[bone, 0, axis], boxes[bone, 1, axis]
        middle += down[axis] * (low + high) / 2
        square += (down[axis] * (high - low) / 2) ** 2
    return middle + math.sqrt(square)
