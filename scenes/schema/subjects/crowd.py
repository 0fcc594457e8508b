"""Several people in one scan: `[[people]]`, whom a scene lists, and `[crowd]`, which is drawn."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from ....core.labels import NOT_A_PERSON, POSTURES
from ....core.validation import Count, Number, Point, Section
from ..instrument import Turn
from ..room import Share
from .people import Clothes
from .sources import Axis, DepthSettings, Units
from .subject import SubjectSettings

MAX_PEOPLE = 16
AT_REST = ("lying", "sitting", "sitting_on_floor")
"""The labels of those who may be under a blanket."""
_OF_SUBJECT = ("stature", "bmi", "sex", "clothes", "body", "mesh", "depth", "units", "up")
_NO_SOURCE = {
    "part": None,
    "mesh": None,
    "meshes": None,
    "depth": None,
    "motion": None,
    "actions": (),
    "time": None,
}


def _on_the_floor(value: Any) -> Any:
    return (*value, 0) if isinstance(value, list | tuple) and len(value) == 2 else value


def _name_or_number(value: Any) -> Any:
    if not isinstance(value, str) and (type(value) is not int or value < 0):
        raise ValueError(f"must be a name or a number from 0, not {value!r:.40}")
    return value


Reference = Annotated[str | int, BeforeValidator(_name_or_number)]


class PersonSettings(Section):
    """One entry of `[[people]]`. With no `position`, `on` or `beside`, the place is drawn."""

    name: str | None = Field(default=None, min_length=1, max_length=64)
    """What a later person's `beside` calls this one."""
    label: str | None = Field(default=None, min_length=1, max_length=64)
    """A posture, or `any`. The default is `standing`; on a bed, `lying`; on a seat, `sitting`."""
    position: Annotated[Point, BeforeValidator(_on_the_floor)] | None = None
    """The spot of floor under the pelvis, as [x, y] or [x, y, z]. A sitter there gets a chair."""
    on: Reference | None = None
    """A kind of furniture, such as `bed`, or the number of one in `room.furniture`, from 0."""
    beside: Reference | None = None
    """The name of an earlier person, or furniture as for `on`."""
    yaw: Turn | None = None
    """At 0 they face -Y, or lie with their feet that way. With `on`, it picks the nearest side."""
    blanket: StrictBool = False
    """Whether someone who lies or sits is under one."""
    stature: Number | None = Field(default=None, ge=1.1, le=2.2)
    """This and the next four default to a draw of their own from `[subject]`."""
    bmi: Number | None = Field(default=None, ge=14, le=45)
    sex: Number | None = Field(default=None, ge=0, le=1)
    clothes: Clothes | None = None
    body: Literal["built_in", "makehuman"] | None = None
    mesh: Path | None = None
    """A mesh file, in place of a posed body. `label` then only says what it shows."""
    depth: DepthSettings | None = None
    """A depth frame, likewise."""
    units: Units | None = None
    """Of `mesh`. The default is `subject.units`."""
    up: Axis | None = None
    """Of `mesh`. The default is `subject.up`."""

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        for keys in ("position", "on", "beside"), ("mesh", "depth"):
            given = [key for key in keys if getattr(self, key) is not None]
            if given[1:]:
                raise ValueError(f"{given[0]} and {given[1]} do not go together")
        if self.label == "nobody" or (self.label in NOT_A_PERSON and not self.is_rigid):
            raise ValueError(f"{self.label} is not a person's label")
        upright = self.label in (*POSTURES, "any") and self.label not in AT_REST
        if self.on is not None and not self.is_rigid and (upright or self.label == AT_REST[2]):
            raise ValueError(f"on goes with sitting or lying, not with {self.label}")
        if self.blanket and (upright or (self.label is None and self.on is None)):
            raise ValueError(f"blanket goes with {', '.join(AT_REST)}")
        return self

    @property
    def is_rigid(self) -> bool:
        """Whether the body is a fixed surface."""
        return bool(self.mesh or self.depth)

    def over(self, subject: SubjectSettings) -> SubjectSettings:
        """The settings of `subject`, with this person's body."""
        own = {key: value for key in _OF_SUBJECT if (value := getattr(self, key)) is not None}
        return subject.model_copy(update=_NO_SOURCE | ({"gltf": None} if self.body else {}) | own)


class CrowdSettings(Section):
    """The `[crowd]` table. Bodies, clothes and labels are drawn from `[subject]`."""

    count: Count = Field(default=2, ge=0, le=MAX_PEOPLE)
    """How many people. Whoever finds no room is left out."""
    pets: Count = Field(default=0, ge=0, le=4)
    """How many cats and dogs."""
    in_view: Share = 0.92
    """The share who are put within the rig's field, where they may still be hidden."""
    together: Share = 0.4
    """The share, after the first, who are put beside someone and turn to them."""
    in_bed: Share = 0.6
    """The share of those who lie that do so on a bed or a sofa, if there is one."""
    blankets: Share = 0.5
    """The share of those in a bed or along a sofa who have one. Elsewhere it is a fifth of this."""
