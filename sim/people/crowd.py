"""Drawing a crowd: who does what, and where, mostly within the rig's field."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ...core.caching import memoized
from ...core.labels import ANY, NOT_A_PERSON
from ...core.rig import Rig
from ...core.streams import stream
from ...scenes.schema.subjects.crowd import AT_REST, CrowdSettings
from ..population import thing_role
from ..rooms.interior.joinery import pick
from ..rooms.objects import make_pet
from ..rooms.plan import Bed, FloorPlan, Seat
from .figures import Actor, Figure, still_figure
from .furniture import Rest, rests_on, suited
from .stage import Stage, focus

_SPOTS, _OFFERS = 400, 24
_LABELS, _POSES, _RESTS = 6, 3, 12  # tries
_LOW, _HIGH = 0.2, 0.9  # metres: where someone on the floor, and someone upright, should be seen
_NEAREST = 0.6  # metres from the rig
_BY_FURNITURE = 0.25
_ON_THE_FLOOR = ("lying", "sitting_on_floor", "kneeling")
# What a companion does beside someone on the floor, and beside someone on furniture.
_TENDING = ("kneeling", "kneeling", "crouching", "bending", "bending", "standing", ANY)
_VISITING = ("bending", "bending", "standing", "standing", "standing", ANY, "crouching")
# How much each kind is sat on, against a chair. A bed has up to four ways.
_USE = {"wheelchair": 4, "sofa": 4, "armchair": 3, "bed": 0.7, "box": 0.5}


class Field(NamedTuple):
    """The parts of a room that a rig looks at, or else the whole room."""

    low: FloatArray
    """Spots (N, 2) of free floor for someone who is down on it."""
    high: FloatArray
    """The same for someone upright."""
    rests: list[Rest]
    furniture: list[int]
    """The items that stand there."""


@memoized(4)
def fields_of(plan: FloorPlan, rig: Rig) -> tuple[Field, Field]:
    """The whole room, and the part of it that is in the rig's field."""
    low, high, eye = plan.outline.min(axis=0), plan.outline.max(axis=0), rig.camera.position[:2]
    if not plan.is_enclosed:
        low = np.maximum(low, (-math.inf, eye[1]))
    spots = low + stream(0, 0, "spots").random((_SPOTS, 2)) * (high - low)
    free = plan.clearance(np.insert(spots, 2, _LOW, axis=1)) > 0.12
    spots = spots[free & (np.hypot(*(spots - eye).T) > _NEAREST)]
    items = [
        n for n, item in enumerate(plan.items) if item.position[2] < 0.1 and item.kind != "room"
    ]
    rests = [rest for n in items if _is_restful(plan, n) for rest in rests_on(plan, n)]
    whole = Field(spots, spots, rests, items)

    middles = [(*_middle(rest.surface), rest.surface.height + 0.2) for rest in rests]
    bases = [(*plan.items[n].position[:2], _HIGH) for n in items]
    low, high = (spots[in_field(rig, np.insert(spots, 2, z, axis=1))] for z in (_LOW, _HIGH))
    high = high if len(high) else spots
    return whole, Field(
        low if len(low) else high,
        high,
        [rest for rest, seen in zip(rests, in_field(rig, middles), strict=True) if seen],
        [item for item, seen in zip(items, in_field(rig, bases), strict=True) if seen],
    )


def draw_crowd(
    stage: Stage, crowd: CrowdSettings, rig: Rig, member: Callable[[int], Actor | Figure]
) -> None:
    """Add people and then pets. `member` gives the person of each number, posed already or not."""
    rng, fields = stage.rng, fields_of(stage.plan, rig)
    labels = [label for label in stage.settings.labels if label not in NOT_A_PERSON]
    for number in range(crowd.count if labels else 0):
        someone, field = member(number), fields[rng.random() < crowd.in_view]
        if stage.placed and rng.random() < crowd.together and _join(stage, someone, labels):
            continue
        for _ in range(_LABELS):
            if add_anywhere(stage, someone, pick(rng, labels), field, crowd.in_bed):
                subject, rest = stage.placed[-1].subject, stage.rests[-1]
                share = crowd.blankets / (1 if rest and isinstance(rest.surface, Bed) else 5)
                if subject.label in AT_REST and subject.body and rng.random() < share:
                    stage.cover()
                break
    for _ in range(crowd.pets):
        _add_pet(stage, fields[rng.random() < crowd.in_view])


def add_anywhere(
    stage: Stage,
    someone: Actor | Figure,
    label: str,
    field: Field,
    in_bed: float,
    yaw: float | None = None,
) -> bool:
    """On the floor, or on furniture if the posture calls for it. Says whether there was room.

    Where there is nothing to sit on, a sitter brings a chair.
    """
    rng, items = stage.rng, stage.plan.items
    if isinstance(someone, Actor):
        seated = stage.is_seated(label)
        wants_one = seated or (label == "lying" and rng.random() < in_bed)
        if wants_one and (rests := suited(field.rests, lying=not seated)):
            odds = np.cumsum([_USE.get(items[rest.bearer].kind, 1) for rest in rests])
            choices = odds.searchsorted(odds[-1] * rng.random(_RESTS // 3)).repeat(3)
            return any(stage.rest(someone, label, rests[n]) for n in choices)
    for _ in range(_POSES):
        figure = stage.figure(someone, label)
        if field.furniture and rng.random() < _BY_FURNITURE:
            spot, way = items[pick(rng, field.furniture)].position[:2], rng.uniform(-180, 180)
            if stage.put_beside(figure, spot, 0.2 * rng.random(), way if yaw is None else yaw):
                return True
        spots = field.low if label in _ON_THE_FLOOR else field.high
        if stage.put(figure, _offers(spots, yaw, rng)):
            return True
    return False


def _join(stage: Stage, someone: Actor | Figure, labels: Sequence[str]) -> bool:
    """Beside someone, and by preference someone who is not on their feet."""
    rng = stage.rng
    resting = [each for each in stage.placed if each.subject.label in AT_REST]
    other = pick(rng, resting or stage.placed)
    ways = _TENDING if other.subject.support == "floor" else _VISITING
    ways = [label for label in ways if label in labels] if resting else []
    label = pick(rng, ways or labels)
    if label == "lying" or stage.is_seated(label):
        return False
    gap, way = 0.45 * max(1.5 * rng.random() - 0.5, 0), rng.uniform(-180, 180)
    yaw = None if resting or rng.random() < 0.6 else way
    figures = (stage.figure(someone, label) for _ in range(_POSES))
    return any(stage.put_beside(figure, focus(other), gap, yaw) for figure in figures)


def _add_pet(stage: Stage, field: Field) -> None:
    rng, beds = stage.rng, suited(field.rests, lying=True)
    lying = rng.random() < 0.45
    pet = still_figure(thing_role(make_pet(rng, lying)), "pet")
    on_a_bed = lying and beds and rng.random() < 0.4
    if not (on_a_bed and stage.lay(pet, pick(rng, beds), rng.uniform(-180, 180), (0.3, 1.4))):
        stage.put(pet, _offers(field.low, None, rng))


def _offers(spots: FloatArray, yaw: float | None, rng: np.random.Generator) -> FloatArray:
    """Places near some of `spots`."""
    if not len(spots):
        return np.empty((0, 4))
    places = rng.random((_OFFERS, 4))
    chosen = spots[(places[:, 2] * len(spots)).astype(int)]
    places = (places - 0.5) * (0.4, 0.4, 0, 360 if yaw is None else 0) + (0, 0, 0, yaw or 0)
    places[:, :2] += chosen
    return places


def _is_restful(plan: FloorPlan, number: int) -> bool:
    item = plan.items[number]
    low_box = item.kind == "box" and 0.3 <= 2 * item.solids[0, 5] <= 0.75
    return bool(item.seats or item.beds or low_box)


def _middle(surface: Seat | Bed) -> tuple[float, float]:
    return surface.front if isinstance(surface, Seat) else surface.centre


def in_field(rig: Rig, points: FloatArray | list[tuple[float, float, float]]) -> BoolArray:
    """Which points are in the picture, and between the outermost sheets of light."""
    points, camera = np.reshape(points, (-1, 3)), rig.camera
    local = camera.local(points)
    pixels, depth = local[:, :2] * camera.focal + local[:, 2:] * camera.centre, local[:, 2:]
    pictured = ((pixels > 0) & (pixels < depth * camera.size)).all(axis=1)
    first, last = ((points - rig.sheets[n].origin) @ rig.axes[n].T for n in (0, -1))
    spread = math.tan(math.radians(rig.sheets[0].fan / 2))
    lit = np.abs(first[:, 0]) < spread * np.maximum(first[:, 2], last[:, 2])
    return pictured & lit & (first[:, 1] * last[:, 1] < 0)
