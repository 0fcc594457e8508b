"""Settings of the room, and of what its surfaces and the subject's reflect."""

from pathlib import Path
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import Field, StrictBool, model_validator

from ...core.validation import Count, Number, Point, Section
from .instrument import Share, Turn
from .look import WorkbenchSettings
from .materials import MAX_MATERIALS, Colour, MaterialSettings, SurfaceMaterials
from .subjects.sources import DepthCamera
from .subjects.subject import Axis, Units

Lamp = Literal["flat", "led", "halogen", "daylight"]
Length = Annotated[Number, Field(ge=0.001, le=100)]


class Furniture(Section):
    """One entry of `[[room.furniture]]`."""

    kind: Literal["box", "table", "bench", "shelves", "column"] = "box"
    """A built-in shape."""
    size: tuple[Length, Length, Length] = (0.5, 0.5, 0.5)
    """Its width, depth and height, in metres."""
    mesh: Path | None = None
    """A mesh file, in place of `kind` and `size`."""
    units: Units = "m"
    """The mesh's unit of length. glTF ignores it, and COLLADA's own replaces `m`."""
    up: Axis = "z"
    """The mesh's up axis. glTF ignores it, and COLLADA's own replaces `z`."""
    position: Point = (0, 0, 0)
    """Where the middle of its base, or the mesh's origin, stands."""
    yaw: Turn = 0
    """Degrees anticlockwise, seen from above."""
    material: MaterialSettings | None = None
    """Its own, in place of that of `things`."""


def materials_of(furniture: tuple[Furniture, ...]) -> tuple[MaterialSettings, ...]:
    """The different materials that pieces of furniture have of their own."""
    return tuple(dict.fromkeys(each.material for each in furniture if each.material))


Side = Annotated[Number, Field(ge=3, le=12)]
Furnishing = Literal[
    "bed", "sofa", "armchair", "chair", "stool", "wheelchair", "walking_frame", "table", "desk",
    "coffee_table", "side_table", "overbed_table", "wardrobe", "drawers", "sideboard", "cupboard",
    "nightstand", "counter", "bookcase", "television", "chimney_breast", "radiator", "picture",
    "wall_shelf", "pendant", "curtains", "door", "lamp", "plant", "coat_stand", "airer", "bin",
    "carton", "bag", "shoes", "laundry", "bedding", "ornament",
]  # fmt: skip


class InteriorSettings(Section):
    """The `[room.interior]` table."""

    kind: Literal["bedroom", "living_room", "dining_room", "care_room"] = "living_room"
    """What the room is for."""
    size: tuple[Side, Side] = (4.5, 4.5)
    """Along the rig's wall, and away from it, in metres."""
    ceiling: Number = Field(default=2.5, ge=2.3, le=6)
    """Its height."""
    furniture: Number = Field(default=1, ge=0, le=3)
    """Scales the amount of furniture besides the bed, sofa or table. 1 is usual."""
    clutter: Number = Field(default=1, ge=0, le=5)
    """Scales the number of lamps, plants, bags and the like. 1 is usual."""
    moved: Share = 0
    """The share of chairs, clutter, doors and curtains that moved after the empty-room scan."""
    without: tuple[Furnishing, ...] = ()
    """Kinds of thing to leave out."""


class RoomMeshSettings(Section):
    """The `[room.mesh]` table."""

    path: Path
    """A mesh file of a whole room. Its floor is found, and put at z = 0."""
    units: Units = "m"
    """The mesh's unit of length. glTF is always in metres."""
    up: Axis = "z"
    """The mesh's up axis. In glTF it is always y."""
    ceiling: Number = Field(default=2.4, ge=2.3, le=100)
    """The height under which `mounting` keeps the rig."""
    rig_at: tuple[Number, Number] | None = None
    """The rig's x and y in the upright mesh, in metres. Unset, it is on the wall of least y."""
    rig_yaw: Turn = 0
    """With `rig_at`: degrees by which the rig looks left of +Y."""


class RoomDepthSettings(DepthCamera):
    """The `[room.depth]` table."""

    path: Path
    """One frame of a whole room: a 16-bit PNG, a .npy or a .mat file."""
    far: Number = Field(default=20, gt=0, le=100)
    """What is further than this, in metres, is left out."""
    height: Number | None = Field(default=None, gt=0, le=100)
    """The depth camera's height. Unset, that and its tilt and roll come from the floor in view."""
    tilt: Number = Field(default=0, ge=-89, le=89)
    """With `height`: how far the camera looked up from level, in degrees."""
    carries_rig: StrictBool = True
    """Whether the rig is moved, as one piece, so that its camera takes the depth camera's place."""


class MountingSettings(Section):
    """The `[mounting]` table."""

    place: Literal["wall", "corner"] = "wall"
    """Where in the room the rig is."""
    along: Share = 0.5
    """How far along its wall, from the left as it looks. A corner is the nearer one."""
    turn: Number = Field(default=0, ge=-45, le=45)
    """Degrees to the left of where it would be aimed."""
    height: Number = Field(default=1.8, ge=0.1, le=10)
    """Of the lower of the camera and the laser. Both come down if the ceiling is in the way."""
    baseline: Number = Field(default=0.4, ge=0.01, le=2)
    """How far the one is above the other, in metres."""
    laser: Literal["above", "below"] = "above"
    """Where the laser is, from the camera."""


class RoomSettings(Section):
    """The `[room]` table."""

    wall: Number = Field(default=4, ge=0.02, le=100)
    """The wall's y, in metres. In any other room, the usual distance to what is behind people."""
    width: Length = 12
    """The width of the wall and the floor, centred on x = 0."""
    height: Length = 4
    """The wall's height."""
    floor: StrictBool = True
    """Whether there is a floor."""
    interior: InteriorSettings | None = None
    """A furnished room with four walls, drawn for each `group`, in place of this wall and floor."""
    mesh: RoomMeshSettings | None = None
    """Your own room as a mesh, in place of any other."""
    depth: RoomDepthSettings | None = None
    """Your own room as a depth frame, in place of any other."""
    bench: WorkbenchSettings | None = None
    """A workbench at close range, drawn for each `group`, at which the rig is aimed."""
    furniture: tuple[Furniture, ...] = Field(default=(), max_length=1000)
    """What else stands in the room."""
    photograph: Path | None = None
    """A laser-off photograph, or a folder of them, seen in place of the lit room."""
    ambient_lux: Number = Field(default=0, ge=0, le=2e5)
    """The light on a surface that faces the lamps. 0 is a dark room."""
    lamp: Lamp = "flat"
    """Its spectrum. `flat` is an ideal white that is as bright in any filter's band."""
    light_from: Point = (-0.3, -0.5, 0.8)
    """The direction towards the lamps."""
    antialiasing: Count = Field(default=1, ge=1, le=16)
    """Rays for each pixel of the lit room. More place edges more exactly, and take longer."""

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if self.mesh and self.depth:
            raise ValueError("give mesh or depth, not both")
        if self.bench and (self.mesh or self.depth or self.interior):
            raise ValueError("bench does not go with mesh, depth or interior")
        return self

    @model_validator(mode="after")
    def _has_few_materials(self) -> Self:
        if (count := len(materials_of(self.furniture))) > MAX_MATERIALS:
            raise ValueError(f"the furniture has {count} materials; the limit is {MAX_MATERIALS}")
        return self


class InfraredSettings(Section):
    """How far each colour fades in the near infrared, where most dyes stop absorbing.

    At 0 a surface reflects as it does red, like carbon black and most paint. At 1 it reflects at
    least 0.7, like undyed cloth and bare wood.
    """

    wall: Share = 0
    """The wall's."""
    floor: Share = 0
    """The floor's."""
    things: Share = 0
    """That of furniture, seats, bags and objects."""
    top: Share = 0
    """That of tops and coats: 0 for carbon black, and near 1 for most other dyes."""
    bottom: Share = 0
    """That of trousers and skirts."""
    shoes: Share = 0
    """That of shoes."""


class SurfaceSettings(Section):
    """The `[surface]` table. A reflectance is one number, or [red, green, blue]."""

    wall: Colour = (0.8, 0.8, 0.8)
    """The wall's reflectance."""
    floor: Colour = (0.7, 0.7, 0.7)
    """The floor's reflectance."""
    things: Colour = (0.4, 0.4, 0.4)
    """The reflectance of furniture, seats, bags and objects."""
    top: Colour = (0.45, 0.45, 0.45)
    """The reflectance of tops and coats. Black cloth is about 0.02."""
    bottom: Colour = (0.35, 0.35, 0.35)
    """The reflectance of trousers and skirts."""
    shoes: Colour = (0.15, 0.15, 0.15)
    """The reflectance of shoes."""
    skin_tone: Share = 0.15
    """From 0, the lightest skin, to 1, the darkest."""
    hair_tone: Share = 0.5
    """From 0, white hair or fur, to 1, black."""
    specular: Number = Field(default=0, ge=0, le=25)
    """Scales every material's gloss: 1 is natural, 0 off."""
    subsurface_mm: Number = Field(default=0, ge=0, le=50)
    """The standard deviation of red light's spread under the skin: about 2.5; 0 is off."""
    mottle: Number = Field(default=0, ge=0, le=0.5)
    """The relative RMS by which reflectance varies from place to place."""
    mottle_mm: Number = Field(default=25, ge=0.01, le=1000)
    """The size of the mottle's largest patches."""
    second_bounce: StrictBool = False
    """Whether laser light reflects twice, which gives a stripe its glow and its mirror images."""
    infrared: InfraredSettings = InfraredSettings()
    material: SurfaceMaterials = SurfaceMaterials()

    @property
    def of_room(self) -> tuple[object, ...]:
        """The settings that matter to an empty room."""
        fading = self.infrared.wall, self.infrared.floor, self.infrared.things
        finish = self.specular, self.mottle, self.mottle_mm
        materials = self.material.wall, self.material.floor, self.material.things
        return self.wall, self.floor, self.things, fading, finish, materials


class Palette(NamedTuple):
    """All that decides how a scan's surfaces reflect."""

    surface: SurfaceSettings
    furniture: tuple[MaterialSettings, ...]
    """Its own materials, and then any that lie under textures."""
