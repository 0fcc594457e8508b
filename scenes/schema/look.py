"""Settings of photographic frames: textures, lamps, and the workbench."""

from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, model_validator

from ...core.validation import Count, Number, Point, Section
from .instrument import Share
from .materials import Colour, MaterialSettings, Pattern

MAX_LAMPS = 16

LampSide = Annotated[Number, Field(ge=0, le=100)]

ROUGHNESSES = 0.04, 0.08, 0.13, 0.2, 0.27, 0.35, 0.45, 0.6, 0.8, 1.0
STOCK = tuple(
    MaterialSettings.model_construct(None, colour=(0.4, 0.4, 0.4), roughness=roughness, **kind)
    for kind in ({}, {"metalness": 1.0}, {"translucency": 0.6})
    for roughness in ROUGHNESSES
)
"""The materials under textures, which replace their colour: dielectrics, metals, then plastics."""
OPAQUE_STOCK = STOCK[: 2 * len(ROUGHNESSES)] + STOCK[: len(ROUGHNESSES)]
"""The same without the glow within plastic, which takes as long as a second bounce."""


class LampSettings(Section):
    """One entry of `[[look.lamps]]`."""

    kind: Literal["point", "area", "directional"] = "point"
    """A bulb; a panel or window that faces `aim`; or the sun, which shines through walls."""
    position: Point
    """Where it is, in metres. A directional one is far off, on the line from `aim` through this."""
    aim: Point = (0, 0, 0)
    """Where it gives its `share`."""
    share: Number = Field(default=1, gt=0, le=1000)
    """Its part of `room.ambient_lux`, against the other lamps'."""
    size: tuple[LampSide, LampSide] = (0.1, 0.1)
    """Its width and height as if at `position`, in metres. A larger lamp has softer shadows."""
    kelvin: Number | None = Field(default=None, ge=1000, le=20000)
    """Its colour temperature, where 6500 is white. Unset, it is white."""
    colour: Colour = (1, 1, 1)
    """A filter before it, as [red, green, blue]. It changes the hue, and not the brightness."""

    @model_validator(mode="after")
    def _shines(self) -> Self:
        if self.position == self.aim:
            raise ValueError("position and aim must differ")
        if not any(self.colour):
            raise ValueError("colour must not be black")
        return self


class LookSettings(Section):
    """The `[look]` table."""

    textures: StrictBool = True
    """Whether rooms and people have procedural textures. Meshes show their own regardless."""
    clothes: Pattern | None = None
    """The pattern of tops and bottoms. Unset, each person draws their own."""
    lamps: tuple[LampSettings, ...] = Field(default=(), max_length=MAX_LAMPS)
    """Without any, some are drawn to suit the room."""
    fill: Share = 0.35
    """The share of `room.ambient_lux` that comes from all round, and not straight from a lamp."""
    shadow_px: Count = Field(default=3, ge=1, le=16)
    """Pixels between the points at which shadows and reflections are traced. Fewer are sharper."""
    rays: Count = Field(default=1, ge=1, le=256)
    """Rays of each kind from each of those points. More are smoother."""


class WorkbenchSettings(Section):
    """The `[room.bench]` table."""

    distance: Number = Field(default=0.5, ge=0.05, le=5)
    """From the camera to the middle of the bench, in metres. The things on it are to scale."""
    elevation: Number = Field(default=30, ge=0, le=80)
    """How far the camera looks down, in degrees."""
    baseline: Number = Field(default=0.3, ge=-1, le=1)
    """The laser's offset across its line, over `distance`. The other side is used if need be."""
    things: Count = Field(default=3, ge=0, le=30)
    """How many parts and household things are in the middle."""
    clutter: Count = Field(default=8, ge=0, le=100)
    """How many more are behind and beside them."""
    distractors: Count = Field(default=5, ge=0, le=100)
    """How many cables, bars, pens, strips of tape and lights, which resemble a stripe."""
