"""The `[subject]` table: what is scanned, and where it stands."""

import math
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StrictBool, model_validator

from ....core import streams
from ....core.errors import InputError
from ....core.validation import Count, Number, Point
from .motion import Action, DailySettings, JointNames, SequenceSettings
from .people import PopulationSettings
from .sources import Axis, DepthSettings, MakeHumanSettings, Units

SUBJECT_SIZE = (0.001, 10.0)  # metres, at its longest
PERSON_SIZE = (0.2, 3.0)

Speed = Annotated[Number, Field(ge=-1000, le=1000)]
Extent = Annotated[Number, Field(ge=SUBJECT_SIZE[0], le=SUBJECT_SIZE[1])]

_SOURCES = ("mesh", "meshes", "depth", "motion", "actions", "daily")
_EPISODE = 8, 600  # seconds
_ROUNDING = 0.05  # seconds; a clip is often taken to last one frame longer than it does


class SubjectSettings(PopulationSettings):
    """A subject from the built-in population, or from a file."""

    distance: Number = Field(default=3, ge=0, le=50)
    """The world's y, in metres."""
    offset: Number = Field(default=0, ge=-50, le=50)
    """The world's x, in metres."""
    bearing: Number = Field(default=0, ge=-80, le=80)
    """Degrees to the right of +Y, which adds distance × tan(bearing) to `offset`."""
    yaw: Number = Field(default=0, ge=-360, le=360)
    """Degrees anticlockwise, seen from above. At 0 the subject faces the scanner."""
    velocity: tuple[Speed, Speed] = (0, 0)
    """Along x and y during a scan, in metres a second."""
    mesh: Path | None = None
    """A mesh file to scan. It stands at `mesh_position`, unturned."""
    mesh_position: Point = (0, 3, 0)
    """Where the origin of `mesh` or `part` goes, in metres."""
    mesh_origin: Literal["feet", "base", "own"] = "feet"
    """A mesh's own origin if that is at its feet, else the middle of its base; or always either."""
    size: tuple[Extent, Extent] | None = None
    """The least and the most metres that a mesh may be long. The default suits the rig's field."""
    part: Literal["knob", "casting"] | None = None
    """A built-in part to scan, if no other key gives the subject."""
    part_size: Extent = 0.08
    """Its length, in metres."""
    meshes: Path | None = None
    """A folder of `<label>/<mesh file>`, whose meshes are scanned in turn."""
    units: Literal[Units, "auto"] = "m"
    """Of mesh files; `auto` is m or mm, as fits `size`. glTF ignores it; COLLADA's replaces `m`."""
    up: Axis = "z"
    """The up axis in mesh files. glTF ignores it, and COLLADA's own replaces `z`."""
    depth: DepthSettings | None = None
    """Depth frames to scan."""
    body: Literal["built_in", "makehuman"] = "built_in"
    """Whose bodies people have. Only built-in ones wear `clothes`."""
    makehuman: MakeHumanSettings = MakeHumanSettings()
    gltf: Path | None = None
    """A skinned glTF figure, which is scaled to `stature` and takes the place of `body`."""
    motion: Path | None = None
    """A BVH file or a folder of them, from which people take their poses."""
    motion_up: Axis | None = None
    """The axis that points up in BVH files. The default is the one along which they stand."""
    joint_names: JointNames = JointNames()
    actions: tuple[Action, ...] = Field(default=(), max_length=1000)
    """Built-in actions, which subjects do in turn, in place of the postures of `labels`."""
    daily: DailySettings | None = None
    """Makes each sequence an episode of daily life, in which people choose their own places."""
    time: Number | None = Field(default=None, ge=0, le=1e6)
    """Seconds into the clip or action at which a scan or sequence starts. The default is drawn."""
    travel: StrictBool = False
    """Whether clips, `walk` and `jog` cover ground. If not, they are done on the spot."""
    variant: Count = Field(default=0, ge=0, le=10**9)
    """Another number gives other bodies, poses and places, in the same room and the same noise."""
    sequence: SequenceSettings = SequenceSettings()

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        given = [key for key in _SOURCES if getattr(self, key)]
        # One mesh may stand in for a folder of them.
        if len(given) > 1 and given != ["mesh", "meshes"]:
            raise ValueError(f"{given[0]} and {given[-1]} do not go together")
        if self.size and self.size[0] > self.size[1]:
            raise ValueError("size must give the least first")
        if self.time is not None and not (self.motion or self.actions or self.depth):
            raise ValueError("time goes with motion, actions or depth")
        if self.daily and not _EPISODE[0] <= (seconds := self.sequence.duration) <= _EPISODE[1]:
            raise ValueError(
                f"daily needs a sequence of {_EPISODE[0]} to {_EPISODE[1]} s, not {seconds:.4g}; "
                "change sequence.scans or sequence.interval"
            )
        return self

    @property
    def position(self) -> tuple[float, float, float]:
        """Where the subject stands at first."""
        if self.mesh or self.part:
            return self.mesh_position
        return (
            self.offset + self.distance * math.tan(math.radians(self.bearing)),
            self.distance,
            0.0,
        )

    @property
    def source(self) -> str | None:
        """The key that gives the subjects, if they are not drawn from `labels`."""
        return next((key for key in (*_SOURCES, "part") if getattr(self, key)), None)

    @property
    def is_timed(self) -> bool:
        """Whether scans follow a motion through time, rather than show stills drawn from it."""
        return self.time is not None or self.sequence.scans > 1

    @property
    def moves(self) -> bool:
        """Whether the subject changes during a scan. A still does not, so its label holds."""
        return self.moves_fast or (self.sway > 0 and not self._is_animated)

    @property
    def moves_fast(self) -> bool:
        """Whether it does more than sway, and so may blur."""
        return (self._is_animated and self.is_timed) or any(self.velocity)

    @property
    def _is_animated(self) -> bool:
        return bool(self.motion or self.actions or self.depth or self.daily)

    def casting_seed(self, seed: int) -> int:
        """The seed from which the subjects of this `variant` are drawn."""
        return streams.key(seed, self.variant, "variant") if self.variant else seed

    def start_within(self, first: float, last: float, share: float, clip: Path) -> float:
        """When to start in a clip: at `time`, or else `share` of the way through what fits."""
        if self.time is None:
            return first + share * max(last - first - self.sequence.duration, 0)
        if self.time > last + _ROUNDING:
            raise InputError(f"{clip}: the time {self.time:g} s is past its end, at {last:.3f} s")
        return self.time
