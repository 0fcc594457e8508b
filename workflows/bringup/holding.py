"""Where a board is held, in terms that a person can follow."""

from typing import Self

import numpy as np
from pydantic import Field
from scipy.spatial.transform import Rotation

from ...core.arrays import FloatArray
from ...core.rig import Camera
from ...core.validation import Number, Point, Section
from ...hardware.calibration.boards import Board

_UPRIGHT = np.array([[1.0, 0, 0], [0, 0, -1]])  # its right and its down, when it faces -Y


class Hold(Section):
    """Unturned, a board stands upright and faces the camera."""

    middle: Point
    """In the world."""
    swing: Number = Field(default=0, ge=-180, le=180)
    """Degrees by which the edge on the camera's left comes nearer."""
    lean: Number = Field(default=0, ge=-180, le=180)
    """Degrees by which its top leans away. At 90 it lies face up."""
    roll: Number = Field(default=0, ge=-180, le=180)
    """Degrees clockwise, as the camera sees it."""

    @classmethod
    def of(cls, middle: FloatArray, normal: FloatArray, camera: Camera) -> Self:
        """The hold of a board with this middle and normal, whichever way that points."""
        away = normal * np.sign(normal @ (middle - camera.position))
        swing = (_bearing(away) - _bearing(middle - camera.position) + 180) % 360 - 180
        lean = np.degrees(np.arcsin(np.clip(-away[2], -1, 1)))
        return cls(middle=middle.tolist(), swing=float(swing), lean=float(lean))

    def axes(self, camera: Camera) -> FloatArray:
        """The board's right and its down, as rows."""
        heading = _bearing(np.subtract(self.middle, camera.position)) + self.swing
        turn = Rotation.from_euler("yxz", (self.roll, -self.lean, heading), degrees=True)
        return turn.apply(_UPRIGHT)

    def corners(self, board: Board, camera: Camera, margin: float = 2) -> FloatArray:
        """(4, 3) in the world, `margin` pitches beyond the outer marks. The paper ends at 2."""
        half = np.ptp(board.points[:, :2], axis=0) / 2 + margin * board.pitch
        return self.middle + half * [[-1, -1], [1, -1], [1, 1], [-1, 1]] @ self.axes(camera)

    def in_words(self, camera: Camera) -> str:
        """Left and right are those of someone who faces the camera."""
        forward = np.array(camera.rotation[2][:2]) + 1e-6 * np.negative(camera.rotation[1][:2])
        forward /= np.linalg.norm(forward)
        x, y, _ = np.subtract(self.middle, camera.position)
        ahead, aside = forward @ (x, y), forward @ (y, -x)
        side = f"{abs(aside):.1f} m to your {'right' if aside > 0 else 'left'} of its axis"
        place = f"{ahead:.1f} m from the camera, {side if abs(aside) >= 0.05 else 'on its axis'}"
        if self.lean >= 80:
            return f"Lay the board on the floor, {place}."
        turns = [
            f"{what} by {5 * round(abs(angle) / 5)}°"
            for angle, what in (
                (self.swing, f"bring your {'right' if self.swing > 0 else 'left'} edge forward"),
                (self.lean, f"lean its top {'back' if self.lean > 0 else 'forward'}"),
            )
            if abs(angle) >= 5
        ]
        turn = " and ".join(turns) or "keep it upright"
        return (
            f"Hold the board {place}, with its middle {self.middle[2]:.1f} m up. "
            f"Face it to the camera, then {turn}."
        )


def _bearing(direction: FloatArray) -> float:
    """Degrees to the left of +Y."""
    return float(np.degrees(np.arctan2(-direction[0], direction[1])))
