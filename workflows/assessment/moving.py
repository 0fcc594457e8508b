"""The figures that only a rig with a stage or several cameras has."""

from functools import cached_property

import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ...sim.moving.coverage import Occluders, SurfacePoints, Visibility, sight_of
from ...sim.moving.mechanics import transformed
from ...sim.moving.shot import MovingShot

_POINTS, _POSES = 20_000, 64


class SurfaceFigures:
    """How much of the scene's own subject is scanned, and what the stage's errors do to it."""

    def __init__(self, shot: MovingShot) -> None:
        self._shot = shot
        self._meshes = [mesh for subject in shot.subjects for mesh in subject.meshes]

    @cached_property
    def points(self) -> FloatArray:
        """Spread evenly over the subject (N, 3). There are none if there is no subject."""
        return self._surface.points if self._meshes else np.empty((0, 3))

    @cached_property
    def sight(self) -> Visibility:
        """Which of `points` are lit, and which are seen."""
        if not self._meshes:
            return Visibility(*np.empty((2, 0), bool))
        return sight_of(self._shot, self._surface)

    def facing(self, direction: tuple[float, float, float]) -> BoolArray:
        """Which of `points` show when the subject is looked at from far off in a direction."""
        eyes = self.points + 2 * np.ptp(self.points) * np.array(direction)
        return Occluders(self._meshes, self._shot.setup.view).spare(eyes, self.points)

    @property
    def covered(self) -> float:
        """The share of the surface that is lit and seen at once. The underside counts too."""
        return float(np.sum(self.sight.lit & self.sight.seen) / max(len(self.points), 1))

    @cached_property
    def stage_error_mm(self) -> float | None:
        """RMS, over the subject and the scan, of how far runout and the encoder misplace it."""
        stage, poses, points = self._shot.rig.stage, self._shot.schedule.poses, self.points[::40]
        if not (stage and poses and len(points)):
            return None
        misses = [
            transformed(points, self._shot.placement(k)) - stage.to_world(points, poses[k])
            for k in range(0, len(poses), -(-len(poses) // _POSES))
        ]
        return round(1000 * float(np.sqrt(np.square(misses).sum(axis=2).mean())), 9)

    @property
    def spacing_mm(self) -> float | None:
        """The furthest that any of the subject moves from one step to the next."""
        stage, moves = self._shot.rig.stage, self._shot.stage_settings
        if not (stage and len(self.points)):
            return None
        steps = stage.to_world(self.points, moves.stride(stage)) - self.points
        return 1000 * float(np.linalg.norm(steps, axis=1).max())

    @cached_property
    def _surface(self) -> SurfacePoints:
        return SurfacePoints.scattered(self._meshes, _POINTS)
