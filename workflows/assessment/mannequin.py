"""The one person on whom designs are measured."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray
from ...core.caching import memoized
from ...scenes.schema.subjects.people import Clothes
from ...scenes.schema.subjects.subject import SubjectSettings
from ...sim.subjects import Subject, make_subject

SAMPLES = 256
GIRTH = 0.13  # metres: the radius of the spheres along a body's `spine`
_DRESSED = SubjectSettings(
    labels=("attention",), clothes=Clothes(top="long_sleeves", bottom="trousers", shoes="shoes")
)


class BodySamples(NamedTuple):
    """Points spread evenly over a body that is at the origin, in each of several headings."""

    points: FloatArray  # (headings, SAMPLES, 3)
    normals: FloatArray  # (headings, SAMPLES, 3)
    spine: FloatArray  # (headings, N, 3): the middles of the spheres that need room
    area: float
    """That each point stands for."""


def standing_at(spot: tuple[float, float], yaw: float) -> Subject:
    """A dressed adult of 1.72 m, with arms at the sides."""
    subject = _at_origin()
    meshes = tuple(mesh.placed((*spot, 0), yaw) for mesh in subject.meshes)
    return replace(subject, meshes=meshes, position=spot, yaw=yaw)


@memoized()
def surface(lying: bool) -> BodySamples:
    """Of that person standing, or lying on the back."""
    body = _at_origin().meshes[0]
    a, b, c = body.vertices[body.faces.T].astype(float)
    middles, normals = (a + b + c) / 3, np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1) / 2
    upwards = np.argsort(middles[:, 2])  # so that every height has its share of the samples
    marks = (np.arange(SAMPLES) + 0.5) * areas.sum() / SAMPLES
    chosen = upwards[np.searchsorted(np.cumsum(areas[upwards]), marks)]
    points, normals = middles[chosen], normals[chosen] / (2 * areas[chosen, None])
    spine = np.linspace(GIRTH, points[:, 2].max() - GIRTH, 12)[:, None] * np.array([0, 0, 1.0])
    if lying:
        spine = spine[:, [0, 2, 1]] + (0, -points[:, 2].max() / 2, GIRTH)
        points, normals = (each[:, [0, 2, 1]] * (1, 1, -1) for each in (points, normals))
        points -= 0, points[:, 1].max() / 2, points[:, 2].min()
    angles = np.radians(np.arange(0, 360, 45 if lying else 90))
    turns = np.array(
        [
            [[c, s, 0], [-s, c, 0], [0, 0, 1]]
            for c, s in zip(np.cos(angles), np.sin(angles), strict=True)
        ]
    )
    return BodySamples(points @ turns, normals @ turns, spine @ turns, float(areas.sum()) / SAMPLES)


@memoized()
def _at_origin() -> Subject:
    subject = make_subject(_DRESSED, 0, 0)
    meshes = tuple(mesh.placed((0, -_DRESSED.distance, 0)) for mesh in subject.meshes)
    return Subject(meshes, subject.label, subject.identity, (0, 0), 0)
