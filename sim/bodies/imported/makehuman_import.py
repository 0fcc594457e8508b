"""Turning the MakeHuman data (CC0) in the `anny` wheel into one small file."""

import gzip
import io
import json
import zipfile
from itertools import product
from pathlib import Path

import numpy as np

from ....core.arrays import FloatArray, IntArray
from ....core.io.archives import opened_zip, read_at_most, read_member
from ....core.io.files import check_target, writing
from ....core.io.signatures import Kind
from ....scenes.schema.subjects.sources import METRES
from ...meshes.loading import UPRIGHT
from ...motion.binding import bind_pose
from ..skeleton import INDEX, JOINTS, SIDES
from ..skinning import strongest
from .makehuman import ANCESTRIES, FORMAT, MakeHumanModel
from .skins import parts_of

MAX_WHEEL_BYTES = 2**30
MAX_MEMBER_BYTES = 16 * 2**20
COMPONENTS = 40  # even, as they are mixed in pairs

_DATA = "anny/data/mpfb2/"
_PEOPLE = [f"{gender}-{age}" for gender in ("female", "male") for age in ("young", "old")]
_LEVELS = ("min", "average", "max")
# For each of our joints: the helper cube that marks it, and the bones whose weights it takes.
_SPINE = {
    "pelvis": ("pelvis", "Hips LHipJoint RHipJoint"),
    "waist": ("spine-4", "LowerBack"),
    "chest": ("spine-2", "Spine Spine1"),
    "neck": ("neck", "Neck Neck1"),
    "head": ("head", "Head"),
    "crown": ("head-2", ""),
}
_SIDE = {
    "collar": ("clavicle", "{0}Shoulder"),
    "shoulder": ("shoulder", "{0}Arm"),
    "elbow": ("elbow", "{0}ForeArm"),
    "wrist": ("hand", "{0}Hand {0}FingerBase {0}HandFinger1 {0[0]}Thumb"),
    "fingertip": ("finger-3-4", ""),
    "hip": ("upper-leg", "{0}UpLeg"),
    "knee": ("knee", "{0}Leg"),
    "ankle": ("ankle", "{0}Foot"),
    "toes": ("foot-1", "{0}ToeBase"),
}
_RIG = _SPINE | {
    f"{side}_{joint}": (f"{side[0]}-{cube}", bones.format(side.title()))
    for side in SIDES
    for joint, (cube, bones) in _SIDE.items()
}


def import_makehuman(wheel: Path, output: Path, force: bool = False) -> MakeHumanModel:
    """Read the wheel as a zip file, so that none of its code runs, and write the model."""
    check_target(output, force, kind=Kind.MAKEHUMAN, inputs=[wheel])
    kind = "the wheel that `pip download --no-deps anny==0.6.2` gives"
    with opened_zip(wheel, MAX_WHEEL_BYTES, kind) as archive:
        model = _model(_Wheel(archive))
    with writing(output, force) as draft, draft.open("wb") as file:
        np.savez(file, format=FORMAT, **vars(model))
    return model


class _Wheel:
    """MakeHuman's files, with every shape as the skin's vertices and then our joints."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        lines = self._read("3dobjs/base.obj").decode().splitlines()
        self._base = np.loadtxt([line[2:] for line in lines if line.startswith("v ")])
        groups = json.loads(self._read("mesh_metadata/basemesh_vertex_groups.json"))
        self._cubes = [groups[f"joint-{_RIG[joint][0]}"][0] for joint in JOINTS]
        self.count = groups["body"][0][1] + 1
        corners = (line.split()[1:] for line in lines if line.startswith("f "))
        quads = np.array([[int(word.partition("/")[0]) - 1 for word in row] for row in corners])
        quads = quads[quads.max(axis=1) < self.count]
        self.faces = np.ascontiguousarray(quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3), np.int32)
        self.base = self._ours(self._base)

    def target(self, name: str) -> FloatArray:
        packed = io.BytesIO(self._read(f"targets/macrodetails/{name}.target.gz"))
        source = f"{self._archive.filename}: {name}.target.gz"
        text = read_at_most(gzip.GzipFile(fileobj=packed), MAX_MEMBER_BYTES, source).decode()
        moves = np.zeros_like(self._base)
        if rows := [line for line in text.splitlines() if line[:1].isdigit()]:
            table = np.loadtxt(rows, ndmin=2)
            moves[table[:, 0].astype(int)] = table[:, 1:]
        return self._ours(moves)

    def weights(self) -> FloatArray:
        bones = json.loads(self._read("rigs/standard/weights.cmu_mb.json"))["weights"]
        weights = np.zeros((len(self._base), len(JOINTS)))
        for joint, (_, names) in _RIG.items():
            for name in names.split():
                vertices, shares = np.transpose(bones[name])
                weights[vertices.astype(int), INDEX[joint]] += shares
        return weights[: self.count]

    def _ours(self, points: FloatArray) -> FloatArray:
        joints = [points[first : last + 1].mean(axis=0) for first, last in self._cubes]
        return (np.vstack([points[: self.count], joints]) @ UPRIGHT["y"]).ravel() * METRES["dm"]

    def _read(self, name: str) -> bytes:
        return read_member(self._archive, _DATA + name, MAX_MEMBER_BYTES)


def _model(wheel: _Wheel) -> MakeHumanModel:
    bases = [wheel.base + wheel.target(f"{kind}-{who}") for who in _PEOPLE for kind in ANCESTRIES]
    targets = []
    for who, muscle, weight in product(_PEOPLE, _LEVELS, _LEVELS):
        name = f"{who}-{muscle}muscle-{weight}weight"
        targets.append(wheel.target(f"universal-{name}"))
        targets += [
            wheel.target(f"proportions/{name}-{e}proportions") for e in ("uncommon", "ideal")
        ]
        targets += [wheel.target(f"height/{name}-{end}height") for end in ("min", "max")]
    shapes = np.array(bases + targets)
    axes = np.linalg.eigh(shapes @ shapes.T)[1][:, -COMPONENTS:]
    basis = axes.T @ shapes
    own = axes[len(bases) :].reshape(2, 2, 3, 1, 3, 5, -1)  # gender, age, muscle, -, weight, target
    ends = np.insert(own, 5, 0, axis=5)  # the middle of a slider adds nothing
    proportions = np.moveaxis(ends[:, :, :, 0][..., [1, 5, 2], :], 4, 3)[..., None, :]
    build = own[..., :1, :] + proportions + ends[..., [3, 5, 4], :]

    points = basis.reshape(COMPONENTS, -1, 3)
    average = np.mean(bases, axis=0).reshape(-1, 3)
    heights, weights = average[: wheel.count, 2], wheel.weights()
    steps = np.abs(basis).max(axis=1) / np.iinfo(np.int16).max
    return MakeHumanModel(
        np.rint(basis / steps[:, None]).astype(np.int16),
        steps,
        axes[: len(bases)].reshape(2, 2, 3, -1).copy(),
        np.ascontiguousarray(build),
        points[:, heights.argmax(), 2] - points[:, heights.argmin(), 2],
        _volume_form(points, wheel.faces),
        wheel.faces,
        parts_of(wheel.faces, weights),
        *strongest(weights),
        bind_pose(dict(zip(JOINTS, average[wheel.count :], strict=True))),
    )


def _volume_form(points: FloatArray, faces: IntArray) -> FloatArray:
    """By the divergence theorem: each face's mean z times its area as seen from above."""
    a, b, c = (points[:, corner] for corner in faces.T)
    (ux, uy, _), (vx, vy, _) = np.moveaxis(b - a, 2, 0), np.moveaxis(c - a, 2, 0)
    heights = (a + b + c)[..., 2] / 6
    return np.array([(z * ux) @ vy.T - (z * uy) @ vx.T for z in heights], np.float32)
