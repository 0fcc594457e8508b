"""All the settings of one scan."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, Self, get_args

from pydantic import Field, StrictBool, model_validator

from ...core.rig import MAX_CAMERAS, MAX_LINES
from ...core.validation import Count, Section
from .imaging import LensSettings, SensorSettings
from .instrument import CameraSettings, LaserSettings
from .look import OPAQUE_STOCK, STOCK, LookSettings
from .room import MountingSettings, Palette, RoomSettings, SurfaceSettings, materials_of
from .stage import HeadSettings, StageSettings, grouped
from .subjects.crowd import MAX_PEOPLE, CrowdSettings, PersonSettings
from .subjects.subject import SubjectSettings

SET_BY_RIG = frozenset(
    [f"camera.{key}" for key in CameraSettings.model_fields]
    + ["lens.focal_mm", "lens.distortion", "lens.tilt", "laser.step_deg", "laser.gear", "laser.fan"]
    + [f"laser.{key}" for key in ("position", "yaw", "pitch", "roll", "lines", "tilt", "spacing")]
)
SET_BY_MOUNTING = frozenset({"camera.position", "laser.position"})
_OF_GROUP = re.compile(
    r"(rig|mounting|stage|heads|laser|camera|lens|sensor|look(?!\.clothes)|room(?!\.\w+_lux)"
    r"|surface\.(infrared\.|material\.)?(wall|floor|things|specular|mottle|mottle_mm))\b"
)


def is_of_group(key: str) -> bool:
    """Whether a dotted key describes the rig or the room, which the scans of a group share."""
    return bool(_OF_GROUP.match(key))


class Settings(Section):
    """A scene with every distribution replaced by a value drawn from it."""

    rig: Path | None = None
    """A rig file. Its camera and sheets replace the geometry of `camera`, `lens` and `laser`."""
    instants: Count = Field(default=MAX_LINES, ge=1, le=MAX_LINES)
    """The most poses that a moving subject takes in one scan. Exposures between share one."""
    blur_steps: Literal[1, 3, 5, 7, 9, 11, 13, 15] = 1
    """The most poses that one exposure is averaged over, for motion blur. 1 is no blur."""
    empty_room: StrictBool = False
    """Whether each capture comes with one of the empty room."""
    group: Count | None = Field(default=None, ge=1, le=10**9)
    """How many scans, or sequences, in a row share one draw of the rig and the room."""
    mounting: MountingSettings | None = None
    """Places and aims the camera and the laser, whose own angles then add to that aim."""
    laser: LaserSettings = LaserSettings()
    camera: CameraSettings = CameraSettings()
    heads: tuple[HeadSettings, ...] = Field(default=(), max_length=MAX_CAMERAS)
    """Every head of a rig that has several cameras or lasers. Unset, there is one."""
    stage: StageSettings | None = None
    """A turntable or a linear stage. One in the file in `rig` replaces its geometry."""
    lens: LensSettings = LensSettings()
    sensor: SensorSettings = SensorSettings()
    room: RoomSettings = RoomSettings()
    surface: SurfaceSettings = SurfaceSettings()
    look: LookSettings | None = None
    """Photographic frames: textures, and lamps that cast shadows. Any of its keys turns it on."""
    subject: SubjectSettings = SubjectSettings()
    people: tuple[PersonSettings, ...] = Field(default=(), max_length=MAX_PEOPLE)
    """People who are placed one by one, in place of the subject or the crowd."""
    crowd: CrowdSettings | None = None
    """People and pets at random, in place of any subject that is not timed and has no velocity."""

    @model_validator(mode="after")
    def _people_refer_to_what_there_is(self) -> Self:
        if self.people and self.subject.daily:
            raise ValueError("people and subject.daily do not go together")
        names = [person.name for person in self.people]
        for number, person in enumerate(self.people):
            key = f"people[{number}]"
            if person.label and not person.is_rigid:
                self.subject.check_label(person.label, key)
            if person.name and person.name in names[:number]:
                raise ValueError(f"{key}: someone else is named {person.name}")
            if person.beside is not None and person.beside in names[number:]:
                raise ValueError(f"{key}: list {person.beside} before whoever is beside them")
            for item in person.on, person.beside:
                if isinstance(item, int) and item >= (count := len(self.room.furniture)):
                    raise ValueError(f"{key}: there is no room.furniture[{item}] among its {count}")
        return self

    @model_validator(mode="after")
    def _heads_are_whole(self) -> Self:
        for group in grouped(self.heads):
            if (kinds := {head.has for head in group}) in ({"camera"}, {"laser"}):
                lacking = "laser" if "camera" in kinds else "camera"
                raise ValueError(f"heads: the first has no {lacking}, and none joins it")
        if self.heads and (self.mounting or (self.room.depth and self.room.depth.carries_rig)):
            raise ValueError("heads does not go with mounting, or with room.depth.carries_rig")
        return self

    @property
    def moves_fast(self) -> bool:
        """Whether anything moves enough to blur an exposure."""
        return self.subject.moves_fast or bool(self.stage and self.stage.continuous)

    @model_validator(mode="after")
    def _look_is_there_if_needed(self) -> Self:
        materials = *vars(self.surface.material).values(), *materials_of(self.room.furniture)
        if not self.look and (self.room.bench or any(each and each.texture for each in materials)):
            need = "room.bench" if self.room.bench else "a material's texture"
            raise ValueError(f"{need} needs a [look] table; set look.textures = true")
        if self.room.bench and (self.mounting or self.rig or self.heads):
            raise ValueError(
                "room.bench aims the rig, so it does not go with mounting, rig or heads"
            )
        return self

    @property
    def has_company(self) -> bool:
        """Whether the subjects are the `people`, the `crowd` or those of daily life."""
        crowd = self.crowd and not self.subject.moves_fast
        return bool(self.people or crowd or self.subject.daily)

    @property
    def layout(self) -> tuple[object, ...]:
        """The settings that decide the room's shape, and where in it the rig is."""
        room = self.room
        shell = room.wall, room.width, room.height, room.floor
        return (
            shell,
            room.furniture,
            room.interior,
            room.mesh,
            room.depth,
            room.bench,
            self.mounting,
        )

    @property
    def palette(self) -> Palette:
        stock = (STOCK if self.surface.second_bounce else OPAQUE_STOCK) if self.look else ()
        return Palette(self.surface, materials_of(self.room.furniture) + stock)

    def group_of(self, index: int) -> int:
        """The number of a scan's group. Without groups it is 0."""
        return index // (self.subject.sequence.scans * self.group) if self.group else 0


def _paths(kind: Any, key: str) -> Iterator[str]:
    if kind is Path:
        yield key
    elif isinstance(kind, type) and issubclass(kind, Section):
        for name, field in kind.model_fields.items():
            yield from _paths(field.annotation, f"{key}.{name}".lstrip("."))
    for inner in get_args(kind):
        yield from _paths(inner, key)


PATHS = frozenset(_paths(Settings, ""))
"""The dotted keys, without the numbers of list entries, whose values are files or folders."""
