"""Settings of the laser and the camera, in the units of their data sheets."""

import math
from typing import Annotated, Literal

from pydantic import Field

from ...core.rig import MAX_LINES, Focal, Pixel, Side
from ...core.validation import Count, Number, Point, Section

Tilt = Annotated[Number, Field(ge=-85, le=85)]
Pitch = Annotated[Number, Field(ge=-90, le=90)]
Turn = Annotated[Number, Field(ge=-180, le=180)]
Share = Annotated[Number, Field(ge=0, le=1)]


class LaserSettings(Section):
    """The `[laser]` table."""

    mechanism: Literal["planes", "mirrors", "projector"] = "planes"
    """A tilting line laser; a beam swept by two mirrors; or all lines in one exposure."""
    position: Point = (0, 0, 2)
    """Where the light starts, in metres."""
    yaw: Turn = 0
    """Degrees to the left."""
    pitch: Pitch = 0
    """Degrees upwards, of the whole head."""
    roll: Turn = 0
    """Degrees clockwise, seen from behind. 90 gives vertical stripes."""
    lines: Count = Field(default=32, ge=1, le=MAX_LINES)
    """How many lines make a scan."""
    tilt: tuple[Tilt, Tilt] = (-2, -33)
    """The range of the lines, first to last, in degrees above the head's axis."""
    spacing: Literal["ends", "bands"] = "ends"
    """Lines reach both ends of `tilt`, or lie in the middle of equal bands of it."""
    fan: Number = Field(default=60, ge=1, le=150)
    """The full angle of a line, in degrees."""
    fan_edge: Number = Field(default=1, ge=0.001, le=1)
    """Power at the fan's ends over that at its middle: 1 for a Powell lens, 0.135 for a rod."""
    power_mw: Number = Field(default=5, ge=0, le=1e5)
    """Optical power. A projector's lines share it."""
    wavelength_nm: Number = Field(default=650, ge=400, le=1000)
    """Wavelength."""
    linewidth_nm: Number = Field(default=0, ge=0, le=30)
    """The full width at half maximum of the diode's spectrum, which a filter may clip."""
    waist_mm: Number = Field(default=1, ge=0.001, le=100)
    """The beam's radius at its narrowest, where irradiance falls to 1/e²."""
    focus: Number = Field(default=0, ge=0, le=100)
    """The distance to the waist, in metres."""
    divergence_mrad: Number = Field(default=7.5, ge=0, le=100)
    """The full angle at which the beam thickens, between its 1/e² points."""
    slices: Literal[1, 3, 5, 7, 9, 11, 13, 15] = 1
    """Sheets traced across the beam's thickness. With 3 or more, the stripe splits at edges."""
    speckle: Number = Field(default=0, ge=0, le=1)
    """Contrast C before pixels average it: 1 is fully coherent, 0.7 depolarised, 0 off."""
    step_deg: Number = Field(default=1.8, ge=0, le=15)
    """Mirrors: the stepper's angle a step. 0 is stepless."""
    gear: Number = Field(default=10, ge=1, le=1000)
    """Mirrors: motor turns for one turn of the tilting mirror."""
    turns_per_second: Number = Field(default=30, ge=0.1, le=1e4)
    """Mirrors: how fast the spinning mirror turns."""
    wobble_mrad: Number = Field(default=0, ge=0, le=20)
    """RMS angle by which the beam strays. With mirrors it does so anew in every scan."""
    flicker: Number = Field(default=0, ge=0, le=1)
    """RMS of the relative change in brightness along a line."""

    def thickness(self, distance: float) -> float:
        """The standard deviation of the beam's irradiance at `distance`. Both are in metres."""
        return math.hypot(self.waist_mm, self.divergence_mrad / 2 * (distance - self.focus)) / 2000


class CameraSettings(Section):
    """The `[camera]` table."""

    size: tuple[Side, Side] = (640, 480)
    """Width and height, in pixels."""
    position: Point = (0, 0, 1)
    """The centre of projection, in metres."""
    yaw: Turn = 0
    """Degrees to the left."""
    pitch: Pitch = 0
    """Degrees upwards. At −90 it looks straight down, with the top of the image towards `yaw`."""
    roll: Turn = 0
    """Degrees clockwise, seen from behind."""
    fov: Number = Field(default=round(math.degrees(2 * math.atan(320 / 600)), 9), ge=1, le=140)
    """The field of view across the width, in degrees, before distortion."""
    focal: Focal | None = None
    """The focal length in pixels. It overrides `fov` and `lens.focal_mm`."""
    centre: tuple[Pixel, Pixel] | None = None
    """The principal point, in pixels. The default is the middle of the image."""
