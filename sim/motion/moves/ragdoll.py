"""A body as an active ragdoll: its masses, its joints' limits and its muscles."""

import numpy as np
from scipy.spatial.distance import cdist

from ....core.arrays import BoolArray, FloatArray, IntArray
from ...bodies.poses.collision import SPHERE_BONES, posed_spheres
from ...bodies.rigged import RiggedBody
from ...bodies.skeleton import JOINTS, PARENTS, RADIANS, neutral_pose
from .dynamics import Linkage

_KINDS = [name.rpartition("_")[2] for name in JOINTS]
_FIXED = (0, 0), (0, 0), (0, 0)
# For each bone: kilograms, of about 70; its muscles' newton metres a radian; and its joint's range
# of flex, spread and twist. Only their ratios matter, so every body has the same.
_SEGMENTS = {
    "pelvis": (10.0, 0, _FIXED),
    "waist": (9.0, 350, ((-18, 40), (-20, 20), (-22, 22))),
    "chest": (11.0, 300, ((-15, 35), (-20, 20), (-25, 25))),
    "neck": (1.5, 60, ((-30, 35), (-22, 22), (-38, 38))),
    "head": (4.2, 45, ((-30, 30), (-15, 15), (-38, 38))),
    "crown": (0.2, 5, _FIXED),
    "collar": (1.5, 150, ((-3, 3), (-8, 32), (-18, 12))),
    "shoulder": (2.0, 40, ((-60, 165), (-25, 160), (-95, 100))),
    "elbow": (1.2, 25, ((0, 150), (0, 0), (-90, 50))),
    "wrist": (0.5, 6, ((-40, 40), (-80, 80), (-5, 5))),
    "fingertip": (0.1, 2, _FIXED),
    "hip": (7.0, 200, ((-22, 140), (-22, 50), (-35, 55))),
    "knee": (3.2, 160, ((-2, 155), (0, 0), (-4, 4))),
    "ankle": (1.0, 90, ((-55, 42), (-25, 25), (-20, 20))),
    "toes": (0.4, 10, ((-5, 75), (0, 0), (0, 0))),
}
_MASSES, _STIFFNESS, _RANGES = (
    np.array([_SEGMENTS[kind][column] for kind in _KINDS], float) for column in range(3)
)
_LEAST_INERTIA = 0.01  # kg m²: lighter links would make the chain soft
_SKIN = 0.008  # metres from the spheres out to most of the skin
_BUMPS, _BUMP = 36, 0.025  # how many more spheres, and their radius in metres
_SQUEEZE = 0.8  # of the distance at which two of a body's own spheres touch


def bones_of(*kinds: str) -> BoolArray:
    """A mask (J,) of the bones of these kinds, such as "knee"."""
    return np.isin(_KINDS, kinds)


TRUNK = bones_of("pelvis", "waist", "chest")
ARMS = bones_of("shoulder", "elbow", "wrist", "fingertip")
FEET = bones_of("ankle", "toes")


def build_ragdoll(body: RiggedBody) -> Linkage:
    """The rigid bodies that stand for a person's bones."""
    spheres, joints = posed_spheres(body, neutral_pose(), 0.0)
    kept = spheres[:, 3] > 0
    spheres, owners = spheres[kept], SPHERE_BONES[kept]
    spheres[~FEET[owners], 3] += _SKIN
    spheres, owners = _with_bumps(body, spheres, owners)
    gaps = _gaps(spheres, owners)
    spheres[:, :3] -= joints[owners]
    counts = np.maximum(np.bincount(owners, minlength=len(JOINTS)), 1)
    members = (owners == np.arange(len(JOINTS))[:, None]) / counts[:, None]
    centres = members @ spheres[:, :3]
    spread = ((spheres[:, :3] - centres[owners]) ** 2).sum(axis=1) + 0.4 * spheres[:, 3] ** 2
    inertia = np.maximum(_MASSES * (members @ spread), _LEAST_INERTIA)
    lightness = 1 / np.column_stack([_MASSES, inertia])
    limits = np.sort(_RANGES * RADIANS[:, :, None])
    bones = joints - joints[np.maximum(PARENTS, 0)]
    return Linkage(PARENTS, bones, centres, lightness, limits, _STIFFNESS, spheres, owners, gaps)


def _with_bumps(
    body: RiggedBody, spheres: FloatArray, owners: IntArray
) -> tuple[FloatArray, IntArray]:
    """Add small spheres wherever the skin stands out furthest, as at a hood, a hip or a heel."""
    mesh, joints = body.posed(neutral_pose())
    points = mesh.vertices[body.skin.vertices[body.skin.samples]] - joints[0]
    bones = np.arange(len(JOINTS)).repeat(np.diff(body.skin.sample_starts))
    outside = cdist(points, spheres[:, :3]) - spheres[:, 3]
    nearest, outside, bumps, picks = outside.argmin(axis=1), outside.min(axis=1), [], []
    for _ in range(_BUMPS):
        picks.append(pick := outside.argmax())
        inward = spheres[nearest[pick], :3] - points[pick]
        x, y, z = points[pick] + _BUMP * inward / np.linalg.norm(inward)
        bumps.append((x, y, max(z, _BUMP - joints[0, 2]), _BUMP))  # none below the soles
        outside = np.minimum(outside, np.linalg.norm(points - (x, y, z), axis=1) - _BUMP)
    return np.vstack([spheres, bumps]), np.append(owners, bones[picks])


def _gaps(spheres: FloatArray, owners: IntArray) -> FloatArray:
    """Limbs meet each other and the trunk, but not where they join it."""
    limb = np.cumsum(bones_of("shoulder", "hip")) * (ARMS | FEET | bones_of("hip", "knee"))
    meets = limb[:, None] != limb
    for root, neighbours in (("shoulder", ("collar", "neck")), ("hip", ("pelvis", "waist"))):
        joined = np.outer(bones_of(root), bones_of(*neighbours))
        meets &= ~(joined | joined.T)
    at_rest = cdist(spheres[:, :3], spheres[:, :3])
    touching = np.minimum(spheres[:, None, 3] + spheres[:, 3], at_rest)
    return _SQUEEZE * touching * meets[np.ix_(owners, owners)]
