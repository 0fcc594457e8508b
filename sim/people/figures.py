"""Figures: posed bodies and other subjects that have no place yet, and their collision shapes."""

from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.caching import memoized
from ...core.jit.kernels import kernel
from ...core.labels import Part
from ..bodies.poses.collision import posed_spheres
from ..meshes.mesh import Mesh
from ..population import Person, Role, posed_role
from ..rooms.obstacles import NOTHING, Obstacles
from ..rooms.plan import Seat
from ..subjects import Subject, subject_of
from ..vectors import between, cross, dot, minus, row

_SPACING = 0.04  # metres between the points that stand for a surface
_REACH = 0.42  # metres: no flesh or backpack is further than this from a joint
_FEWEST, _MOST = 64, 2000
_GOLDEN = 0.618034, 0.754878  # steps that spread points evenly over a triangle


class Actor(NamedTuple):
    """Someone who can take any pose."""

    person: Person
    identity: str


class Figure(NamedTuple):
    """A subject that can be put anywhere."""

    role: Role
    identity: str
    spheres: FloatArray
    """Its collision shape (N, 4), at yaw 0 on a floor at the origin."""
    joints: FloatArray
    """(J, 3), in the same place; empty if it has no skeleton."""


def posed_figure(
    actor: Actor,
    pose: FloatArray,
    label: str,
    sway: tuple[FloatArray, float] | None = None,
    seat: Seat | None = None,
) -> Figure:
    """Someone in a pose. This is cheap, as the skin is posed only once they have a place."""
    spheres, joints = posed_spheres(actor.person.body, pose, 0.0)
    floor = (spheres[:, 2] - spheres[:, 3]).min()
    spheres[:, 2] -= floor
    joints[:, 2] -= floor
    return Figure(
        posed_role(actor.person, pose, label, sway, seat), actor.identity, spheres, joints
    )


def still_figure(role: Role, identity: str) -> Figure:
    """Any subject, held as it is at first."""
    subject = subject_of(role, identity, (0, 0, 0), 0, 0)
    return Figure(lambda at, yaw, _: role(at, yaw, 0), identity, bulk(subject), subject.joints)


def bulk(subject: Subject) -> FloatArray:
    """Spheres (N, 4) that fill a body, and points on whatever else a subject is made of.

    Skirts and blankets are left out, as they would give way.
    """
    shapes, rigid = [np.empty((0, 4))], subject.meshes
    if subject.body is not None:
        spheres, _ = posed_spheres(subject.body, subject.pose, subject.yaw)
        spheres[:, :3] += subject.joints[0]
        shapes, rigid = [spheres], rigid[1:]
    shapes += [_surface(mesh) for mesh in rigid if mesh.parts[0] not in (Part.SKIRT, Part.BLANKET)]
    return np.concatenate(shapes)


def skin_points(subject: Subject) -> FloatArray:
    """Points (N, 4) all over a posed body, as spheres of no size. `bulk` lies just within them."""
    if subject.body is None:
        return np.empty((0, 4))
    skin = subject.body.skin
    return _gathered(subject.meshes[0].vertices, skin.vertices, skin.samples)


def blocker_of(subject: Subject, obstacles: Obstacles, margin: float = 0.0) -> int:
    """The owner of something that a subject is in, or within `margin` metres of; or `NOTHING`."""
    if not subject.meshes:
        return NOTHING
    if subject.body is not None and subject.support == "floor":  # the broad phase
        about_joints = np.full((len(subject.joints), 4), _REACH + margin)
        about_joints[:, :3] = subject.joints
        if subject.meshes[-1].parts[0] != Part.SEAT and obstacles.blocker(about_joints) == NOTHING:
            return NOTHING
    shape = np.concatenate([bulk(subject), skin_points(subject)])
    shape[:, 3] += margin
    return obstacles.blocker(shape)


@kernel
def _gathered(vertices: FloatArray, in_slot: IntArray, slots: IntArray) -> FloatArray:
    points = np.zeros((len(slots), 4))
    for n in range(len(slots)):
        points[n, 0], points[n, 1], points[n, 2] = row(vertices, int(in_slot[slots[n]]))
    return points


def _surface(mesh: Mesh) -> FloatArray:
    return _on_faces(mesh.vertices, mesh.faces, _sampled_faces(mesh))


@memoized(64, lambda mesh: id(mesh.faces))
def _sampled_faces(mesh: Mesh) -> IntArray:
    """Systematic sampling by area. It holds for a mesh however that is moved."""
    areas = _areas(mesh.vertices, mesh.faces).cumsum()
    count = int(min(max(areas[-1] / _SPACING**2, _FEWEST), _MOST))
    return areas.searchsorted((np.arange(count) + 0.5) * areas[-1] / count)


@kernel
def _areas(vertices: FloatArray, faces: IntArray) -> FloatArray:
    areas = np.empty(len(faces))
    for f in range(len(faces)):
        a, b, c = row(vertices, faces[f, 0]), row(vertices, faces[f, 1]), row(vertices, faces[f, 2])
        normal = cross(minus(b, a), minus(c, a))
        areas[f] = np.sqrt(dot(normal, normal)) / 2
    return areas


@kernel
def _on_faces(vertices: FloatArray, faces: IntArray, chosen: IntArray) -> FloatArray:
    points = np.zeros((len(chosen), 4))
    for n, f in enumerate(chosen):
        a, b, c = row(vertices, faces[f, 0]), row(vertices, faces[f, 1]), row(vertices, faces[f, 2])
        along, out = n * _GOLDEN[0] % 1, np.sqrt(n * _GOLDEN[1] % 1)
        points[n, 0], points[n, 1], points[n, 2] = between(a, between(b, c, along), out)
    return points
