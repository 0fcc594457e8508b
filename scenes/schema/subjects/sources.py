"""The keys of `[subject]` that describe bodies from files."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, model_validator

from ....core.validation import Number, Section

Units = Literal["m", "dm", "cm", "mm", "in", "ft"]
METRES = {"m": 1.0, "dm": 0.1, "cm": 0.01, "mm": 0.001, "in": 0.0254, "ft": 0.3048}
Axis = Literal["x", "y", "z"]
Positive = Annotated[Number, Field(gt=0)]


class MakeHumanSettings(Section):
    """MakeHuman's sliders. `subject.sex` is its gender, and `subject.stature` sets its height."""

    file: Path | None = None
    """What `import-makehuman` wrote. The default is where it writes by default."""
    age: Number | None = Field(default=None, ge=25, le=90)
    """In years. The default is to draw it."""
    muscle: Number | None = Field(default=None, ge=0, le=1)
    """The default is to draw it."""
    weight: Number | None = Field(default=None, ge=0, le=1)
    """The default is whatever comes nearest to `subject.bmi`."""
    proportions: Number | None = Field(default=None, ge=0, le=1)
    """From what MakeHuman calls uncommon (0) to ideal (1). The default is to draw it."""
    ancestry: tuple[Number, Number, Number] | None = None
    """Shares of MakeHuman's African, Asian and Caucasian shapes. The default is to draw them."""

    @model_validator(mode="after")
    def _has_shares(self) -> Self:
        if self.ancestry and (min(self.ancestry) < 0 or not sum(self.ancestry)):
            raise ValueError("ancestry needs a share above 0, and none below")
        return self


class DepthCamera(Section):
    """Depth frames, and the camera that took them."""

    path: Path
    """A 16-bit PNG, a .npy or a .mat file, or a folder of them."""
    focal: Positive
    """Along a row, in pixels."""
    focal_y: Positive | None = None
    """Down a column, in pixels. The default is `focal`."""
    centre: tuple[Number, Number] | None = None
    """The principal point, in pixels. The default is the middle of the frame."""
    units: Units = "mm"
    """Of depth, which is measured along the camera's axis. 0 and NaN mean none."""
    mirrored: StrictBool = False
    """Whether the frames show left and right exchanged, as a Kinect's do."""


class DepthSettings(DepthCamera):
    """Depth frames, whose surfaces are scanned, and the camera that took them."""

    near: Number = Field(default=0.1, gt=0, le=100)
    """What is nearer than this, in metres, is not the subject."""
    far: Number = Field(default=10, gt=0, le=100)
    """Nor is what is further than this."""
    tilt: Number = Field(default=0, ge=-89, le=89)
    """How far the camera looked up from level, in degrees."""
    frame_rate: Number = Field(default=30, gt=0, le=10_000)
    """Of clips, in frames a second."""
