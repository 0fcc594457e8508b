"""The figures of `compare` and `measure` for a simulated scan, against its own true mesh."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from ...core.errors import InputError
from ...core.rig import Rig
from ...sim.shot import Shot
from ..reconstruction.merging import merge
from .anthropometry import LEVELS, measure_body
from .deviations import Deviations
from .reference import ReferenceMesh

_BODY_POINTS = 400_000


def true_mesh(shot: Shot) -> ReferenceMesh:
    """All of a shot's subjects, in the subject's frame."""
    meshes = [mesh for subject in shot.subjects for mesh in subject.meshes]
    if not meshes:
        raise InputError("the scene has no subject")
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes[:-1])])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=True)]
    return ReferenceMesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))


def surface_figures(shot: Shot, believed: Rig | None = None) -> dict[str, float]:
    """Nothing is aligned, as the mesh's place is known. `believed` is a stale calibration."""
    capture, mesh = shot.capture, true_mesh(shot)
    cloud = merge(replace(capture, rig=believed or capture.rig), colour=False)
    found = Deviations(cloud, mesh).figures
    figures = {name: float(found[name]) for name in ("rms_mm", "p95_mm", "coverage", "points")}
    if len(shot.subject.joints) and (stage := shot.rig.stage):
        with suppress(InputError):  # the pose hides the trunk, or the design sees too little of it
            clouds = cloud.points, mesh.sample(_BODY_POINTS)[0]
            ours, true = (measure_body(points - stage.origin) for points in clouds)
            errors = [abs(getattr(ours, name) - getattr(true, name)) for name in LEVELS]
            figures["stature_error_mm"] = 1000 * abs(ours.stature - true.stature)
            figures["girth_error_mm"] = 1000 * max(errors)
    return figures
