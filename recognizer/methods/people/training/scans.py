"""Training scans in memory, and the augmented batches that are drawn from them."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from .....core.arrays import FloatArray, IntArray
from .....core.errors import InputError
from .....core.jit.kernels import kernel
from .....core.labels import JOINTS, MIRROR_JOINTS, SUPPORTS
from ....features import pillars
from ....features.person_crop import DEPTH, FILLED, Y, crop, crop_axes, crop_pitch, nearby
from ....geometry.scan_points import UNKNOWN, ScanPoints, to_scanner
from ...example import Example
from ..matching import WAIST

WINDOW = 32  # pillars
GLIMPSED = 0.1  # the visible share under which a person is neither to be found nor to be missed
FEWEST_POINTS = 40  # true stripe centres, likewise
NO_ROOM = 0.45  # the share of batches' rows that have no empty room
SPREAD = 0.14  # metres: the width of a peak in the heat map


class TrainingScan(NamedTuple):
    """A scan and its P people, in the scanner's frame."""

    millimetres: IntArray
    """(N, 3) int16."""
    change: IntArray
    eye_height: float
    joints: FloatArray
    """(P, J, 3)."""
    visible: FloatArray
    """(P,), and 0 for someone with too few points."""
    labels: tuple[str, ...]
    supports: tuple[int, ...]

    @classmethod
    def of(cls, example: Example) -> Self:
        people = example.people
        if any(each.joints is None or not each.visible >= 0 for each in people):
            raise InputError(
                f"{example.source}: the people method learns from simulated people with skeletons, "
                "in datasets of release 0.4 or later"
            )
        points, change, eye_height = ScanPoints.of(example.reading)
        joints = np.array([each.joints for each in people]).reshape(-1, len(JOINTS), 3)
        return cls(
            np.rint(1000 * points).astype(np.int16),
            change,
            eye_height,
            to_scanner(example.reading.rig, joints).astype(np.float32),
            np.array([each.visible * (each.points >= FEWEST_POINTS) for each in people]),
            tuple(str(each.label) for each in people),
            tuple(SUPPORTS.index(each.support or "floor") for each in people),
        )

    def points(self, has_room: bool) -> ScanPoints:
        change = self.change if has_room else np.full_like(self.change, UNKNOWN)
        return ScanPoints(self.millimetres * np.float32(0.001), change, self.eye_height)


class Place(NamedTuple):
    """Somewhere for the pose network to look."""

    scan: TrainingScan
    centre: FloatArray
    person: int
    """Who is there, or -1."""
    has_room: bool


def window(scan: TrainingScan, rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    """Pillars, and for each its heat, its weight, and the offsets that the detector should give."""
    points, change, _ = scan.points(rng.random() > NO_ROOM)
    warp = _distortion(rng, 12)
    warp[0] *= rng.choice([-1, 1])
    points, waists = points @ warp.T, scan.joints[:, WAIST] @ warp.T
    points[:, 2] += rng.normal(0, 0.015)
    anchors = waists if len(waists) and rng.random() < 0.6 else points[points[:, 2] > 0.2]
    middle = anchors[rng.integers(len(anchors)), :2] if len(anchors) else np.zeros(2)
    corner = middle - pillars.CELL * WINDOW * rng.uniform(0.2, 0.8, 2)
    grid = pillars.pillars(points, change, (corner[0], corner[1]), (WINDOW, WINDOW))

    target = np.zeros((WINDOW, WINDOW, 5), np.float32)
    target[..., 1] = 1
    middles = corner + pillars.CELL * (np.indices((WINDOW, WINDOW)).T + 0.5)
    for waist, visible in zip(waists, scan.visible, strict=True):
        offsets = waist[:2] - middles
        squares = (offsets**2).sum(axis=2)
        if visible < GLIMPSED:
            target[(squares < 0.5**2) & (target[..., 0] < 0.1), 1] = 0
            continue
        heat = np.exp(-squares / (2 * SPREAD**2))
        own = heat > target[..., 0]
        target[own, 0], target[own, 2:4], target[own, 4] = heat[own], offsets[own], waist[2]
        target[own & (heat > 0.1), 1] = 1
    return grid, target


def near_person(scan: TrainingScan, person: int, rng: np.random.Generator) -> Place:
    """A place about as far from someone's waist as a proposal is, and nearest to them."""
    waists, shift = scan.joints[:, WAIST], rng.normal(0, (0.08, 0.08, 0.07))
    shift *= rng.choice([0.4, 1, 1, 2])
    if np.linalg.norm(waists - waists[person] - shift, axis=1).argmin() != person:
        shift *= 0.2
    return Place(scan, (waists[person] + shift).astype(np.float32), person, rng.random() > NO_ROOM)


def crops(places: Sequence[Place], rng: np.random.Generator) -> tuple[FloatArray, FloatArray]:
    """Augmented crops (B, size, size, channels), and their people's joints (B, J, 3)."""
    images, joints = [], np.zeros((len(places), len(JOINTS), 3), np.float32)
    for n, (scan, centre, person, has_room) in enumerate(places):
        points, change, _ = scan.points(has_room)
        axes, mirrored = _distortion(rng, 8) @ crop_axes(centre), rng.random() < 0.5
        axes[0] *= -1 if mirrored else 1
        near, pitch = nearby(points, change, centre, axes), crop_pitch(centre, scan.eye_height)
        if person >= 0:
            own = scan.joints[person, MIRROR_JOINTS] if mirrored else scan.joints[person]
            joints[n] = (own - centre) @ axes.T
        if rng.random() < 0.65:
            near = _roughened(near, joints[n], pitch, rng)
        height = float(centre[2] * axes[2, 2] + rng.normal(0, 0.012))
        image = crop(near, height, pitch + rng.normal(0, 0.04))
        images.append(_draped(image, rng.random()) if rng.random() < 0.25 else image)
    return np.stack(images), joints


def _distortion(rng: np.random.Generator, turn: float) -> FloatArray:
    """A small random turn, tilt and stretch (3, 3)."""
    angle = math.radians(rng.normal(0, turn))
    sin, cos, (x, y) = math.sin(angle), math.cos(angle), rng.normal(0, 0.007, 2)
    stretch = np.exp(rng.normal(0, (0.03, 0.03, 0.02)))[:, None]
    return (stretch * [[cos, -sin, -x], [sin, cos, -y], [x, y, 1]]).astype(np.float32)


def _roughened(
    near: FloatArray, joints: FloatArray, pitch: float, rng: np.random.Generator
) -> FloatArray:
    """What real clothes and sensors do to a surface: bends, lumps, noise in depth, and holes."""
    for _ in range(rng.choice([0, 0, 1, 1, 2])):  # depth cameras and dark clothes lose a body's rim
        joined = (np.diff(near[:, :3], axis=0) ** 2).sum(axis=1) < 0.08**2
        inner = np.r_[False, joined] & np.r_[joined, False] if len(near) else joined
        near = near[inner | (rng.random(len(near)) < 0.5 * rng.random())]
    # Nobody has the proportions of the built-in bodies, so both they and their joints are bent.
    waves, phases = rng.normal(0, 2.5, (3, 3)), rng.uniform(0, 7, 3)
    bend = 0.06 * rng.random()
    for points in near[:, :3], joints:
        points += bend * np.sin(points @ waves + phases)
    waves = rng.normal(0, 9, (3, 3)).astype(np.float32)
    lumps = np.sin(near[:, :3] @ waves + rng.uniform(0, 7, 3).astype(np.float32))
    noise = rng.standard_normal((len(near), 1), np.float32) * np.float32(0.02 * rng.random() ** 2)
    near[:, :3] += 0.03 * rng.random() * lumps + noise * (0, 1, -math.tan(pitch))
    holes = joints[rng.integers(len(joints), size=rng.integers(4))]
    holes = holes + rng.normal(0, 0.1, holes.shape).astype(np.float32)
    return _outside(near, holes, rng.uniform(0.05, 0.2, len(holes)))


@kernel
def _draped(image: FloatArray, share: float) -> FloatArray:
    """A crop as under loose clothes: smoother, and with the narrowest gaps between limbs closed."""
    found = image.copy()
    for row in range(len(image)):
        for column in range(1, image.shape[1] - 1):
            left, own, right = image[row, column - 1], image[row, column], image[row, column + 1]
            if not (left[FILLED] and right[FILLED] and abs(left[DEPTH] - right[DEPTH]) < 0.2):
                continue
            behind = own[DEPTH] - (left[DEPTH] + right[DEPTH]) / 2 if own[FILLED] else np.inf
            if behind > 0.2 and share > 0.5:
                for channel in range(len(own)):
                    found[row, column, channel] = (left[channel] + right[channel]) / 2
            elif abs(behind) <= 0.2:
                for channel in Y, DEPTH:
                    found[row, column, channel] -= 0.8 * share * behind
    return found


@kernel
def _outside(near: FloatArray, centres: FloatArray, radii: FloatArray) -> FloatArray:
    keep = np.ones(len(near), np.bool_)
    for k in range(len(centres)):
        for n in range(len(near)):
            x, y = near[n, 0] - centres[k, 0], near[n, 1] - centres[k, 1]
            keep[n] &= x * x + y * y + (near[n, 2] - centres[k, 2]) ** 2 > radii[k] ** 2
    return near[keep]
