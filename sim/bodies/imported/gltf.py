"""Skinned glTF figures as rigged bodies."""

from pathlib import Path

import numpy as np

from ....core.arrays import FloatArray
from ....core.errors import InputError
from ....scenes.schema.subjects.motion import JointNames
from ...assets import digest, load_cached
from ...meshes.gltf_file import read_skinned
from ...motion.binding import bind_pose, facing, middle, straightness, unit
from ...motion.matching import match_joints
from ..rigged import RiggedBody
from ..skeleton import INDEX, JOINTS, SIDES, neutral_pose
from ..skinning import Skin, strongest
from .skins import parts_of


def gltf_body(path: Path, names: JointNames, stature: float) -> tuple[RiggedBody, str]:
    """A file's figure, scaled to `stature`, and an identity that follows from its content."""
    body, identity = load_cached(_load, path, names)
    points, joints = body.points * np.float32(stature), body.joints * stature
    return body._replace(points=points, joints=joints), identity


def _load(path: Path, names: JointNames) -> tuple[RiggedBody, str]:
    """The figure with a stature of 1."""
    tree, vertices, faces, shares = read_skinned(path)
    nodes = match_joints(tree, names, path)
    places = {joint: tree.places[node] for joint, node in nodes.items()}
    if straightness(places) < 0.6:
        raise InputError(f"{path}: the figure must stand upright, as in a T-pose or an A-pose")
    upright = facing(places)
    vertices, places = upright.apply(vertices), {j: upright.apply(p) for j, p in places.items()}

    # A bone that we lack, such as a finger's, moves with the nearest one above it that we have.
    ours = {node: INDEX[joint] for joint, node in nodes.items()}
    owners = [
        [0, *(ours[n] for n in tree.lineage(k) if n in ours)][-1] for k in range(len(tree.names))
    ]
    weights = shares @ np.eye(len(JOINTS), dtype=np.float32)[owners]
    places = _completed(places, vertices, weights)
    triangles = np.ascontiguousarray(faces, np.int32)
    skin = Skin.of(triangles, parts_of(faces, weights), bind_pose(places), *strongest(weights))
    points, joints = (
        skin.arranged(vertices.astype(np.float32)),
        np.array([places[j] for j in JOINTS]),
    )
    body = RiggedBody(skin, points, joints, skin.bare)
    stature = float(body.posed(neutral_pose())[0].vertices[:, 2].max())
    body = body._replace(points=points / np.float32(stature), joints=joints / stature)
    return body, f"gltf-{digest(vertices, faces)}"


def _completed(
    places: dict[str, FloatArray], vertices: FloatArray, weights: FloatArray
) -> dict[str, FloatArray]:
    """`places` with the joints that the file lacks, found from its skin or from those it has."""
    owners = weights.argmax(axis=1)

    def reach(joint: str, direction: FloatArray, least: float) -> FloatArray:
        """The way from a joint, along `direction`, to the end of the skin that it moves."""
        own = vertices[owners == INDEX[joint]] - found[joint]
        return direction * max((own @ direction).max(initial=0), least)

    hips, shoulders = middle(places, "hip"), middle(places, "shoulder")
    back = float(np.linalg.norm(shoulders - hips))
    spine = {"waist": 0.3, "neck": 1.12, "head": 1.35}
    found = {joint: hips + share * (shoulders - hips) for joint, share in spine.items()} | places
    found["pelvis"] = hips
    found["crown"] = np.array([*found["head"][:2], vertices[:, 2].max()])
    for side in SIDES:
        wrist, ankle = places[f"{side}_wrist"], places[f"{side}_ankle"]
        hand = reach(f"{side}_wrist", unit(wrist - places[f"{side}_elbow"]), 0.1 * back)
        found[f"{side}_fingertip"] = wrist + hand
        found.setdefault(f"{side}_collar", 0.8 * shoulders + 0.2 * places[f"{side}_shoulder"])
        ball = ankle + 0.7 * reach(f"{side}_ankle", np.array([0, -1.0, 0]), 0.1 * back)
        found.setdefault(f"{side}_toes", np.array([*ball[:2], vertices[:, 2].min() + 0.04 * back]))
    return found
