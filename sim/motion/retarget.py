"""Retargeting: carrying a BVH file's motion onto our skeleton."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from ...core.arrays import FloatArray
from ...scenes.schema.subjects.motion import JointNames
from ..bodies.skeleton import JOINTS, PARENTS, SIDES
from ..meshes.loading import UPRIGHT
from .anatomy import check_person
from .binding import Places, bind_pose, facing, leg_length, middle, straightness, unit
from .bvh import read_bvh
from .clip import MotionClip
from .foot_contact import flatten_foot, flight, perched
from .matching import Tree, match_joints


def load_clip(path: Path, names: JointNames | None = None, up: str | None = None) -> MotionClip:
    """A BVH file's motion. Each bone turns as the file's does, so limbs point the same way.

    The default `up` axis is the one along which the figure stands.
    """
    bvh = read_bvh(path)
    tree = Tree(bvh.names, bvh.parents, bvh.rest())
    nodes = match_joints(tree, names or JointNames(), path)
    rotations, everywhere = bvh.play()
    rest, places = ({j: p[..., n, :] for j, n in nodes.items()} for p in (tree.places, everywhere))
    check_person(rest, places, path)
    upright = Rotation.from_matrix(UPRIGHT[up or _up_axis(rest, places)].T)
    turns = _orientations({j: rotations[n] for j, n in nodes.items()}, rest, places, upright)

    scale = upright.as_matrix().T / leg_length(places)
    places = {joint: place @ scale for joint, place in places.items()}
    for side in SIDES:
        flatten_foot(turns, places, side)
    # What the pelvis hangs from, if anything, is a marker that slides along the floor.
    heights = np.delete(everywhere @ scale[:, 2], tree.lineage(nodes["pelvis"])[:-1], axis=1)
    hips, step = middle(places, "hip"), bvh.frame_time
    route = np.column_stack([hips[:, :2], flight(heights.min(axis=1), hips[:, 2], step)])
    quaternions = np.stack([turn.as_quat() for turn in turns], axis=1, dtype=np.float32)
    return MotionClip(quaternions, route, perched(places, step), step, step * _lead_in(quaternions))


def _up_axis(rest: Places, places: Places) -> str:
    """The axis along which the figure stands at some time, with its feet near zero."""
    ankles = middle(places, "ankle") / leg_length(places)
    spines = unit(middle(places, "shoulder") - middle(places, "ankle"))
    modelled = unit(middle(rest, "shoulder") - middle(rest, "ankle"))
    standing = (spines > 0.8) & (np.abs(ankles) < 0.4)
    votes = standing.any(axis=0) + 0.7 * (modelled > 0.8) + 0.5 * (spines > 0.8).mean(axis=0)
    return "xyz"[np.argmax(votes + np.array([0, 0.1, 0]))]


def _orientations(
    rotations: dict[str, Rotation], rest: Places, places: Places, upright: Rotation
) -> list[Rotation]:
    """The rotation of each of `JOINTS` from neutral, in every frame."""
    if straightness(rest) < 0.85:
        # With no rotation, some skeletons are a heap of bones. The straightest frame stands in.
        frame = int(straightness(places).argmax())
        rest = {joint: place[frame] for joint, place in places.items()}
        rotations = {joint: turn * turn[frame].inv() for joint, turn in rotations.items()}
    square = facing(rest)
    bind = Rotation.from_quat(bind_pose({j: square.apply(place) for j, place in rest.items()}))
    turns: list[Rotation] = []
    for number, joint in enumerate(JOINTS):
        if joint in rotations:
            turns.append(upright * rotations[joint] * (square.inv() * bind[number]))
        else:
            turns.append(turns[PARENTS[number]])
    return turns


def _lead_in(turns: FloatArray) -> int:
    """How many frames at the start are a T-pose that was put there, or the leap from it."""
    if len(turns) < 4:
        return 0
    cosines = np.abs((turns[:-1] * turns[1:]).sum(axis=2)).min(axis=1)
    steps = np.degrees(2 * np.arccos(np.minimum(cosines, 1)))
    usual = np.quantile(steps[1:], 0.9)
    return int(np.argmax(steps < 3 + usual)) if steps[0] > 20 + 2 * usual else 0
