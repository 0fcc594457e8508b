"""A turntable or a linear stage, and the subject's frame of reference."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from .arrays import FloatArray
from .validation import Number, Point, Section


class MotionStage(Section):
    """What moves the subject past the heads, or the heads past the subject.

    Its pose is in degrees anticlockwise about `axis`, or in metres along it. The rig's world is
    fixed to the heads. The subject's frame is fixed to the subject, and is the world at pose 0.
    """

    kind: Literal["turntable", "linear"]
    carries: Literal["subject", "heads"] = "subject"
    """What moves. A lift carries the heads, so the subject and the room seem to sink."""
    origin: Point = (0, 0, 0)
    """A point of the axis, on the surface that the subject stands on."""
    axis: Point = (0, 0, 1)
    """The turntable's axis, or the direction of travel."""
    radius: Number | None = Field(default=None, gt=0, le=100)
    """How far from the axis the subject may reach, in metres. Whatever lies beyond is the room."""

    @model_validator(mode="after")
    def _has_a_direction(self) -> Self:
        if np.linalg.norm(self.axis) < 1e-6:
            raise ValueError("axis must be a direction, not zero")
        return self

    @property
    def direction(self) -> FloatArray:
        """`axis` as a unit vector."""
        return np.divide(self.axis, np.linalg.norm(self.axis))

    def to_world(self, points: FloatArray, pose: float | FloatArray) -> FloatArray:
        """Where points (N, 3) of the subject's frame are at one pose, or at one for each."""
        travel = np.asarray(pose, float)[..., None] * (1 if self.carries == "subject" else -1)
        axis = self.direction
        if self.kind == "linear":
            return points + travel * axis
        arm, angle = np.subtract(points, self.origin), np.radians(travel)
        along = (arm @ axis)[..., None] * axis
        turned = (arm - along) * np.cos(angle) + np.cross(axis, arm) * np.sin(angle)
        return self.origin + along + turned

    def to_subject(self, points: FloatArray, pose: float | FloatArray) -> FloatArray:
        """The inverse of `to_world`."""
        return self.to_world(points, np.negative(pose))

    def matrix(self, pose: float) -> FloatArray:
        """`to_world` as a 4 × 4 matrix, for column vectors."""
        moved, matrix = self.to_world(np.eye(4, 3), pose), np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = (moved[:3] - moved[3]).T, moved[3]
        return matrix
