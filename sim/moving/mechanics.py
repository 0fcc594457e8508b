"""Where a stage really is, which its encoder and its calibration only approximate."""

import math
from dataclasses import replace
from functools import lru_cache
from statistics import NormalDist

import cv2
import numpy as np

from ...core.arrays import FloatArray
from ...core.labels import Part
from ...core.stage import MotionStage
from ...core.streams import fraction, stream
from ...scenes.schema.stage import StageSettings
from ..meshes.mesh import Material, Mesh
from ..meshes.tubes import Tubes
from ..subjects import Subject

_PLATTER_SIDES, _PLATTER_DEPTH = 96, 0.06  # the depth is a share of the radius


class ErrorMotion:
    """A stage with its runout and encoder error. The cyclic errors are the same in every scan."""

    def __init__(self, stage: MotionStage, settings: StageSettings, seed: int, index: int) -> None:
        self._stage, self._settings, self._scan = stage, settings, (seed, index)
        self._phases = stream(seed, 0, "stage").uniform(0, math.tau, 4)
        self._across = np.linalg.svd(stage.direction[None])[2][1:]
        self.matrix = lru_cache(4)(self._matrix)  # each of a step's frames asks

    def _matrix(self, pose: float, ahead: float) -> FloatArray:
        """From the subject's frame to the world (4 × 4), `ahead` of the encoder's `pose`."""
        stage, errors = self._stage, self._settings
        angle = math.tau * (pose + ahead) / errors.period(stage)
        jitter = NormalDist().inv_cdf(fraction(*self._scan, f"encoder {float(pose)}"))
        true = errors.encoder_scale * (pose + ahead) + errors.encoder_noise * jitter
        true += errors.encoder_error * math.sin(angle + self._phases[0])
        radial, axial, tilt = 2 * angle + self._phases[1:]
        shift = errors.runout_mm * self._orbit(radial)
        shift += errors.axial_runout_mm * math.sin(axial) * stage.direction
        stray = np.eye(4)
        stray[:3, :3] = cv2.Rodrigues(errors.wobble_mrad / 2000 * self._orbit(tilt))[0]
        stray[:3, 3] = shift / 2000 + stage.origin - stray[:3, :3] @ stage.origin
        return stray @ stage.matrix(true)

    def _orbit(self, angle: float) -> FloatArray:
        return np.array([math.cos(angle), math.sin(angle)]) @ self._across


def transformed(points: FloatArray, matrix: FloatArray) -> FloatArray:
    """Points (N, 3) through a rigid transform (4 × 4), in their own precision."""
    return np.asarray(cv2.transform(points[None], matrix[:3])[0]) if len(points) else points


def moved_mesh(mesh: Mesh, matrix: FloatArray) -> Mesh:
    return replace(mesh, vertices=transformed(mesh.vertices, matrix))


def moved_subject(subject: Subject, matrix: FloatArray) -> Subject:
    meshes = tuple(moved_mesh(mesh, matrix) for mesh in subject.meshes)
    return replace(subject, meshes=meshes, joints=transformed(subject.joints, matrix))


def platter(stage: MotionStage | None, has_floor: bool) -> tuple[Mesh, ...]:
    """A turntable's disc, unless it is level with the floor. It looks the same at every pose."""
    if not stage or (stage.kind, stage.carries) != ("turntable", "subject") or not stage.radius:
        return ()
    if has_floor and abs(stage.origin[2]) < 1e-3 * stage.radius:
        return ()
    disc, down = Tubes(), stage.direction * math.copysign(1, -stage.direction[2] or -1)
    ends = [np.add(stage.origin, depth * stage.radius * down) for depth in (0, _PLATTER_DEPTH)]
    disc.add([(x, y, z, stage.radius, stage.radius) for x, y, z in ends], _PLATTER_SIDES)
    return (disc.mesh(Part.FURNITURE, Material.THING),)
