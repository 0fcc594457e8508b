"""Drawing people and things from the built-in population."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.arrays import FloatArray
from ..core.labels import NOT_A_PERSON, POSTURES, Part, Support
from ..core.streams import stream
from ..scenes.schema.subjects.people import PopulationSettings
from ..scenes.schema.subjects.postures import Posture
from .bodies.accessories import backpack_mesh, skirt_mesh
from .bodies.clothes import Skirt, dress
from .bodies.poses.posing import draw_pose, draw_sway, swayed
from .bodies.rigged import RiggedBody
from .bodies.shape import build_body, draw_shape
from .bodies.skeleton import turned
from .meshes.mesh import Mesh, Position
from .rooms.objects import make_object
from .rooms.plan import Seat
from .rooms.seats import SeatFit, choose_seat, fit_seat, flatten, seat_under

_SITTINGS = 30  # tries at a pose and a seat that suit each other


class Person(NamedTuple):
    """A body with what it wears and carries. `Person(body, shape)` suits any rigged body."""

    body: RiggedBody
    shape: dict[str, float]
    skirt: Skirt | None = None
    backpack: float | None = None
    """Its size, from 0 to 1. This and `skirt` fit only the built-in body."""

    def posed(
        self, pose: FloatArray, position: Position, yaw: float, seat: SeatFit | Seat | None = None
    ) -> tuple[tuple[Mesh, ...], FloatArray]:
        """The meshes, skin first, and the joints (J, 3), placed as by `RiggedBody.posed`.

        A `seat` is one to put under the hips, or one that is there already.
        """
        skin, joints = self.body.posed(pose, position, yaw)
        meshes, floor = [skin], position[2]
        if self.skirt:
            meshes.append(skirt_mesh(self.skirt, skin, joints, floor))
        if isinstance(seat, SeatFit):
            chair, seat = seat_under(joints, seat, floor)
            meshes.append(chair)
        if seat is not None:
            flatten(meshes, self.body.skin, seat)
        elif self.backpack is not None:
            meshes.append(backpack_mesh(self.backpack, skin, joints, floor))
        return tuple(meshes), joints


class Drawn(NamedTuple):
    """What a scan shows at one moment. `Subject` explains the fields."""

    meshes: tuple[Mesh, ...]
    label: str | None
    shape: dict[str, float]
    pose: FloatArray = np.empty((0, 3))
    joints: FloatArray = np.empty((0, 3))
    action: str | None = None
    time: float | None = None
    body: RiggedBody | None = None

    @property
    def support(self) -> Support | None:
        """What bears a person who has the floor to themselves, and brings any seat along."""
        if self.label in NOT_A_PERSON:
            return None
        if self.label in POSTURES:  # a seat also waits for someone who is about to sit
            return "seat" if self.label == "sitting" else "floor"
        return "seat" if self.meshes and self.meshes[-1].parts[0] == Part.SEAT else "floor"


Role = Callable[[Position, float, float], Drawn]
"""A subject whose random draws are all made. It takes a position, a yaw and the seconds elapsed."""


def draw_person(settings: PopulationSettings, seed: int, index: int) -> Person:
    """The built-in person of one scan, dressed."""
    rng = stream(seed, index, "person")
    shape = draw_shape(settings.stature, settings.bmi, settings.sex, rng)
    body, skirt = dress(build_body(shape), shape, settings.clothes, rng)
    return Person(body, shape, skirt, rng.random() if settings.clothes.backpack else None)


def labelled_role(
    settings: PopulationSettings,
    label: str,
    seed: int,
    index: int,
    person: Person | None = None,
    take: int = 0,
) -> Role:
    """Nobody, an object, or a person in a posture. Another `take` gives another object or pose.

    The default `person` is that of `draw_person`. Objects and people who lie point any way.
    """
    if label == "nobody":
        return lambda *_: Drawn((), label, {})
    if label == "object":
        rng = stream(seed, index, of_take("object", take))
        thing = make_object(settings.objects[rng.integers(len(settings.objects))], rng)
        return thing_role(thing, rng.uniform(0, 360))
    person = person or draw_person(settings, seed, index)
    rng = stream(seed, index, of_take("pose", take))
    pose, posture, seat = pose_and_seat(settings, label, person.body, rng)
    if posture.support == "floor":
        pose, person = turned(pose, rng.uniform(0, 360)), person._replace(backpack=None)
    sway = (draw_sway(stream(seed, index, "sway")), settings.sway) if settings.sway else None
    return posed_role(person, pose, posture.name, sway, seat)


def of_take(purpose: str, take: int) -> str:
    """The purpose of a random stream that is drawn again."""
    return f"{purpose} {take}" if take else purpose


def thing_role(thing: Mesh, turn: float = 0.0, label: str | None = "object") -> Role:
    """A rigid mesh, turned `turn` degrees further than it is asked."""
    return lambda position, yaw, _: Drawn((thing.placed(position, yaw + turn),), label, {})


def posed_role(
    person: Person,
    first: FloatArray,
    label: str,
    sway: tuple[FloatArray, float] | None = None,
    seat: SeatFit | Seat | None = None,
) -> Role:
    """A person who holds a pose. `sway` is that of `draw_sway`, and its degrees."""

    def at(position: Position, yaw: float, elapsed: float) -> Drawn:
        pose = first.copy() if sway is None else swayed(first, *sway, elapsed)
        meshes, joints = person.posed(pose, position, yaw, seat)
        return Drawn(meshes, label, person.shape, pose, joints, body=person.body)

    return at


def pose_and_seat(
    settings: PopulationSettings, label: str, body: RiggedBody, rng: np.random.Generator
) -> tuple[FloatArray, Posture, SeatFit | None]:
    """A pose, its posture, and a seat that suits it if it has one."""
    tries = 0
    while True:
        pose, posture = draw_pose(label, body, rng, settings.postures)
        if not posture.seated:
            return pose, posture, None
        design, tries = rng.random(), tries + 1
        if tries == _SITTINGS:  # a user's own posture may suit no seat, and is drawn as written
            return pose, posture, choose_seat(body, pose, design)
        seat, suits = fit_seat(body, pose, design)
        if suits:
            return pose, posture, seat
