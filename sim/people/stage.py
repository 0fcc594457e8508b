"""One scan's room, as people and pets take their places in it."""

import math

import numpy as np

from ...core.arrays import FloatArray
from ...core.labels import POSTURES
from ...scenes.schema.subjects.crowd import AT_REST
from ...scenes.schema.subjects.subject import SubjectSettings
from ..bodies.poses.collision import fit_proxy
from ..bodies.poses.contact import seat_depth
from ..bodies.poses.labelling import label_pose
from ..bodies.poses.posing import draw_pose, draw_sway
from ..bodies.skeleton import INDEX, turned
from ..population import pose_and_seat, posed_role
from ..rooms.obstacles import NOTHING, obstacles_in
from ..rooms.plan import Bed, FloorPlan, Seat, Spot
from ..rooms.seats import needs_backrest
from ..subjects import subject_of
from .blankets import covered
from .figures import Actor, Figure, blocker_of, posed_figure, still_figure
from .fitting import fit_to_seat, raise_head
from .furniture import Rest
from .placement import Placed, beside, heading_of, on_bed, on_seat, place

_CHEST, _HIP = INDEX["chest"], INDEX["left_hip"]
_FROM_THE_HEAD = 0.0, 0.25  # metres
_SLOPE = 16.0  # degrees: a thigh that points further down would cut through a seat's edge
_HOVER = 0.018  # metres by which the hips may miss a seat, for the feet to be on the floor


class Stage:
    """Each way of adding a figure makes one try, and says whether it found a place."""

    def __init__(
        self, plan: FloorPlan, settings: SubjectSettings, rng: np.random.Generator, listed: int = 0
    ) -> None:
        self.plan, self.settings, self.rng = plan, settings, rng
        self.listed = listed
        """How many of the plan's items the scene itself lists."""
        self.obstacles = self._before = obstacles_in(plan)
        self.placed: list[Placed] = []
        self.rests: list[Rest | None] = []
        """What each of `placed` is on."""
        self._sway = self._new_sway()

    def is_seated(self, label: str) -> bool:
        """Whether a label's postures need a seat."""
        own = [posture.seated for posture in self.settings.postures if posture.name == label]
        return any(own) if own else label == "sitting"

    def figure(self, someone: Actor | Figure, label: str) -> Figure:
        """An actor in a new pose of this label, with any chair that it needs; or a figure."""
        if isinstance(someone, Figure):
            return someone
        if self.is_seated(label):
            pose, _, seat = pose_and_seat(self.settings, label, someone.person.body, self.rng)
            return still_figure(
                posed_role(someone.person, pose, label, None, seat), someone.identity
            )
        return self._figure(someone, *self._pose(someone, label))

    def blocker(self, figure: Figure, places: FloatArray) -> int:
        """The owner of what keeps a figure from the first of `places`."""
        x, y, z, yaw = places[0].tolist()
        subject = subject_of(figure.role, figure.identity, (x, y, z), yaw, 0.0)
        owner = self.obstacles.first_clear(figure.spheres, places[:1])[1]
        return blocker_of(subject, self.obstacles) if owner == NOTHING else owner

    def put(self, figure: Figure, places: FloatArray, rest: Rest | None = None) -> bool:
        """At the first of `places` that is clear."""
        support, bearer = (rest.surface.support, rest.bearer) if rest else (None, NOTHING)
        if placed := place(figure, places, self.obstacles, support, bearer):
            self.placed.append(placed)
            self.rests.append(rest)
            self._before, self.obstacles = self.obstacles, placed.added_to(self.obstacles)
            self._sway = self._new_sway()
        return placed is not None

    def put_beside(self, figure: Figure, target: Spot, gap: float, yaw: float | None) -> bool:
        """On the floor, `gap` metres clear of `target`. The default is to face it, more or less."""
        for heading, turn in self.rng.uniform((-180, -35), (180, 35), (3, 2)).tolist():
            way = heading + 180 + turn if yaw is None else yaw
            if self.put(figure, beside(figure, target, heading, way, gap, self.obstacles)):
                return True
        return False

    def rest(self, actor: Actor, label: str, rest: Rest) -> bool:
        """On a seat, or on a bed, where `sitting` is with the legs along it."""
        if isinstance(rest.surface, Seat):
            return self._sit(actor, label, rest, rest.surface)
        body, bed, sits = actor.person.body, rest.surface, self.is_seated(label)
        pose, _ = self._pose(actor, "sitting_on_floor" if sits else label)
        if bed.pillow and not sits:
            raise_head(pose, body.skin.bind, body.joints, bed.pillow)
        figure = self._figure(actor, pose, label)
        if label in POSTURES and label_pose(figure.joints, seated=True) != label:
            return False
        return self.lay(figure, rest, 0.0, (0.3, 0.55) if sits and bed.pillow else _FROM_THE_HEAD)

    def lay(
        self, figure: Figure, rest: Rest, yaw: float, down: tuple[float, float] = _FROM_THE_HEAD
    ) -> bool:
        """On a bed, within `down` metres from its head end, turned about `yaw` degrees from it."""
        assert isinstance(rest.surface, Bed)
        across, share, turn = self.rng.uniform((-1, 0, -1), 1).tolist()
        yaw += turn**3 * 14 * max(rest.surface.width - 0.6, 0)
        start = down[0] + (down[1] - down[0]) * share**2
        return self.put(figure, on_bed(figure, rest.surface, across, start, yaw), rest)

    def cover(self) -> None:
        """Put a blanket over whoever came last."""
        bearer, surface = self.rests[-1] or (NOTHING, None)
        self.placed[-1] = covered(self.placed[-1], surface, self._before, bearer, self.rng)
        self.obstacles = self.placed[-1].added_to(self._before)

    def _new_sway(self) -> tuple[FloatArray, float] | None:
        return (draw_sway(self.rng), self.settings.sway) if self.settings.sway else None

    def _sit(self, actor: Actor, label: str, rest: Rest, seat: Seat) -> bool:
        body = actor.person.body
        pose, _ = draw_pose(label, body, self.rng, self.settings.postures)
        proxy = fit_proxy(body)
        fit_to_seat(
            pose,
            *proxy,
            seat.height - seat.footrest,
            _SLOPE * self.rng.random() ** 0.5,
            bool(seat.footrest),
        )
        figure = self._figure(actor, pose, label, seat)
        lift = seat.height + seat_depth(proxy.boxes) - figure.joints[_HIP, 2] - seat.footrest
        # A hand that hangs below the feet would hold the whole body off the seat.
        if lift < -_HOVER or (needs_backrest(figure.joints) and not seat.backrest):
            return False
        across, back, turn = self.rng.uniform((-1, 0, -1), 1).tolist()
        yaw = turn**3 * (0 if seat.footrest else 8 if seat.arms else 20)
        back = 1 if seat.footrest else math.sqrt(min(1.4 * back, 1))
        z = seat.footrest + (lift if lift > _HOVER else 0)
        return self.put(figure, on_seat(seat, across, back, z, yaw), rest)

    def _pose(self, actor: Actor, label: str) -> tuple[FloatArray, str]:
        """A pose and its label. Whoever lies has their feet towards -Y."""
        body = actor.person.body
        pose, posture = draw_pose(label, body, self.rng, self.settings.postures)
        if posture.support == "floor":
            pose = turned(pose, -heading_of(body.locate(pose)))
        return pose, posture.name

    def _figure(
        self, actor: Actor, pose: FloatArray, label: str, seat: Seat | None = None
    ) -> Figure:
        if label in AT_REST and actor.person.backpack is not None:
            actor = actor._replace(person=actor.person._replace(backpack=None))
        return posed_figure(actor, pose, label, self._sway, seat)


def focus(placed: Placed) -> Spot:
    """What a companion turns to: the chest, or the middle of something that has none."""
    joints = placed.subject.joints
    return (joints[_CHEST, 0], joints[_CHEST, 1]) if len(joints) else placed.subject.position
