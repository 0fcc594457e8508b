"""Sitting down and standing up, and going to bed and leaving it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ....core.arrays import FloatArray
from ....core.labels import Support
from ...bodies.poses.collision import fit_proxy
from ...bodies.poses.contact import seat_depth
from ...bodies.skeleton import INDEX
from ...rooms.plan import Bed, FloorPlan, Item, Seat, solids_between, turned
from .animation import Animation, Key, frames_in
from .floor import EVERY_BONE, Visit, lying_pose, sitting_up
from .mover import KNEES, BlockedError, Mover, Stance, Stretch, bent, nearest_turn
from .ragdoll import ARMS, TRUNK, bones_of

_CALVES = 0.15  # metres from a seat's edge to the ankles of someone about to sit
_PILLOW, _FIRMNESS = 0.45, 0.6  # its length, and how much of its thickness a head leaves
_BORNE = 0.05  # metres: furniture bears hips that are no further above it
_CROWN = INDEX["crown"]


class Perch(NamedTuple):
    """A place on a seat, `across` metres to the left of its middle."""

    item: Item
    seat: Seat
    across: float

    @property
    def stance(self) -> Stance:
        """From which to sit down."""
        edge = Stance(self.seat.front, self.seat.yaw)
        return Stance(edge.ahead(_CALVES + 0.04, self.across), self.seat.yaw)


def with_pillows(plan: FloorPlan) -> FloorPlan:
    """The room with something firm in each pillow, to raise a head."""
    items = list(plan.items)
    for item, bed in plan.beds:
        if bed.pillow:
            low = -bed.width / 2, bed.length / 2 - _PILLOW + 0.05, bed.height - 0.1
            high = bed.width / 2, bed.length / 2, bed.height + _FIRMNESS * bed.pillow
            solids = solids_between(np.array([low]), np.array([high]))
            solids[0, :2], solids[0, 6] = turned(tuple(solids[0, :2]), bed.yaw, bed.centre), bed.yaw
            items.append(Item("pillow", item.mesh, solids))
    return replace(plan, items=tuple(items))


def support_under(plan: FloorPlan, hips: FloatArray) -> Support:
    """What bears someone whose hips are these spheres (N, 4)."""
    (x, y, _), lowest = hips[:, :3].mean(axis=0).tolist(), (hips[:, 2] - hips[:, 3]).min()
    for _, each in (*plan.beds, *plan.seats):
        if abs(lowest - each.height) < _BORNE:
            if isinstance(each, Bed):
                centre, depth = each.centre, each.length
            else:
                centre, depth = turned((0, each.depth / 2), each.yaw, each.front), each.depth
            across, along = turned((x - centre[0], y - centre[1]), -each.yaw)
            if abs(across) < each.width / 2 + _BORNE and abs(along) < depth / 2 + _BORNE:
                return each.support
    return "floor"


def sit(mover: Mover, perch: Perch) -> Visit:
    """Sit down from the perch's stance."""
    keys, kind = _sitting_keys(mover, perch), perch.item.kind
    seconds = mover.slowly(0.8, 0.55, 0.8)
    track = mover.followed(mover.through(keys, seconds, plant=True), ARMS)

    def leave() -> list[Stretch]:
        way = [track.key(perch.seat.yaw), *keys[-2::-1]]
        rising = mover.through(way, mover.slowly(0.8, 0.5, 0.8), plant=True)
        return [Stretch("stand_up", mover.followed(rising), kind)]

    return Visit([Stretch("sit_down", track, kind)], "sit", leave)


def stay_seated(mover: Mover, perch: Perch) -> Visit:
    """For the whole episode, as in a wheelchair or at a table."""
    reference = mover.still(_sitting_keys(mover, perch)[-1]).held(40)
    guidance = np.where(np.outer(np.arange(40) > 12, ARMS), 0.0, 1.0)
    track = mover.simulated(reference, guidance, np.full(40, 0.1)).cut(-1)
    if (
        np.linalg.norm(mover.joints(track)[0] - mover.joints(reference)[0], axis=1)[~ARMS].max()
        > 0.1
    ):
        raise BlockedError
    return Visit([Stretch("sit", mover.checked(track), perch.item.kind)], "sit", None)


def bedside(mover: Mover, item: Item, seat: Seat, bed: Bed) -> Perch:
    """The place on a bed's edge, or on a sofa, that is level with a sleeper's hips."""
    x, y = turned((0, _hips_along(mover, bed)), bed.yaw, bed.centre)
    across = turned((x - seat.front[0], y - seat.front[1]), -seat.yaw)[0]
    spare = max(seat.width / 2 - 0.25, 0)
    return Perch(item, seat, min(max(across - np.sign(across) * 0.05, -spare), spare))


def go_to_bed(mover: Mover, perch: Perch, bed: Bed) -> Visit:
    """Sit on the edge, swing the legs up, and lie back."""
    seated, yaw = _sitting_keys(mover, perch), nearest_turn(bed.yaw, perch.seat.yaw)
    inward = min(bed.width / 2, mover.draw(0.4, 0.55))
    across = edge_of(bed, perch.seat) * (bed.width / 2 - inward)
    middle = np.array(turned((across, _hips_along(mover, bed)), bed.yaw, bed.centre))

    def on_bed(pose: FloatArray, share: float, turn: float) -> Key:
        x, y = seated[-1].place[:2] + share * (middle - seated[-1].place[:2])
        key = mover.resting(pose, (x, y), perch.seat.yaw + turn * (yaw - perch.seat.yaw), TRUNK)
        key.place[2] += bed.height
        return key

    lifted = bent(sitting_up(mover, 32), hip=(76, 4, 0), knee=62, ankle=-15)
    along = bent(sitting_up(mover, 48), hip=(62, 4, 0), knee=52, ankle=-25)
    lying = lying_pose(mover, face_down=False)
    lying[ARMS] = bent(mover.pose, shoulder=(35, 12, -40), elbow=mover.draw(30, 110))[ARMS]
    keys = [seated[-1], on_bed(lifted, 0.4, 0.35), on_bed(along, 0.9, 0.95), on_bed(lying, 1, 1)]
    down = mover.through(seated, mover.slowly(0.8, 0.55, 0.7), plant=True)
    pause = down.held(frames_in(mover.draw(0, 1)))
    reference = Animation.joined([down, pause, mover.through(keys, mover.slowly(1.1, 1.0, 1.6))])
    track, kind = mover.followed(reference, EVERY_BONE), perch.item.kind
    actions = ("go_to_bed", "leave_bed") if bed.support == "bed" else ("lie_down", "get_up")

    def leave() -> list[Stretch]:
        up = mover.through([track.key(yaw), *keys[-2::-1]], mover.slowly(1.6, 0.9, 1.1))
        rising = mover.through(seated[::-1], mover.slowly(0.8, 0.5, 0.8), plant=True)
        way = Animation.joined([up, up.held(frames_in(mover.draw(0, 1.5))), rising])
        return [Stretch(actions[1], mover.followed(way), kind)]

    return Visit([Stretch(actions[0], track, kind)], "lie", leave)


def edge_of(bed: Bed, seat: Seat) -> int:
    """Whether a seat is on a sleeper's left (1), on the right (-1), or at the foot (0)."""
    return round(turned((0, -1), seat.yaw - bed.yaw)[0])


def _hips_along(mover: Mover, bed: Bed) -> float:
    """How far towards the head end from a bed's middle a sleeper's pelvis is."""
    return bed.length / 2 - 0.07 - (mover.neutral[_CROWN, 2] - mover.neutral[0, 2])


def _sitting_keys(mover: Mover, perch: Perch) -> list[Key]:
    """Standing, half-way down, touching the seat, and settled on it."""
    seat, stance, bones = perch.seat, perch.stance, mover.linkage.bones
    thigh, shin = -bones[KNEES[0], 2], -bones[KNEES[0] + 1, 2]
    spheres = mover.linkage.spheres[bones_of("pelvis")[mover.linkage.owners]]
    rump, under = (spheres[:, 1] + spheres[:, 3]).max(), seat_depth(fit_proxy(mover.body).boxes)
    deep = min(thigh - 0.13, seat.depth - rump - 0.02) * mover.draw(0.8, 1)
    lean = mover.draw(-16, -2) if seat.backrest else mover.draw(-8, 12)
    curl, lap = mover.draw(3, 12), mover.draw(50, 85)
    settled = bent(mover.pose, pelvis=lean, waist=curl, chest=curl, head=-curl - lean / 2)
    settled = bent(settled, shoulder=(14, 10, -32), elbow=(lap, 0, -50))
    bowed = bent(
        mover.pose, pelvis=22, waist=10, chest=8, head=-18, shoulder=(35, 10, -25), elbow=50
    )
    height = max(
        seat.height + under, mover.resting(settled, (0, 0), 0, TRUNK).place[2] + seat.height
    )
    # Short legs dangle from a high seat, as the thighs cannot slope through its edge.
    dangle = max(height - 0.09 - shin - mover.footing[2], seat.footrest)
    edge, ahead = _CALVES + 0.04, 0.05 if seat.footrest else 0.0
    half = (mover.height + 1.3 * height) / 2.3
    return [
        mover.standing(stance),
        mover.planted(
            bent(bowed, pelvis=26), stance, min(0.6 * (mover.height - height), 0.2), half
        ),
        mover.planted(bowed, stance, edge + 0.7 * deep, height + 0.01, (0, 0.6 * dangle)),
        mover.planted(settled, stance, edge + deep, height, (ahead, dangle)),
    ]
