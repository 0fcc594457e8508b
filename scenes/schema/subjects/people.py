"""Who is drawn for a scan: the keys of `[subject]` that describe the built-in population."""

from typing import Literal, Self, get_args

from pydantic import Field, StrictBool, model_validator

from ....core.labels import ANY, BASIC_POSTURES, NOT_A_PERSON, POSTURES
from ....core.validation import Number, Section, suggestion
from .postures import Posture

Thing = Literal["animal", "chair", "box", "coat_stand", "plant"]
_BUILT_IN = (*POSTURES, ANY, *NOT_A_PERSON)


class Clothes(Section):
    """What a built-in person wears. Hems, thicknesses and creases vary from one to the next."""

    top: Literal["none", "vest", "t_shirt", "long_sleeves", "hoodie", "jacket", "coat"] = "none"
    """A coat reaches the thighs or the knees, and a hood is up."""
    bottom: Literal["none", "shorts", "trousers", "skirt", "long_skirt"] = "none"
    """A skirt ends near the knees, and a long one below the calves."""
    top_fit: Number = Field(default=0.4, ge=0, le=1)
    """From skin-tight (0) to baggy (1)."""
    bottom_fit: Number = Field(default=0.4, ge=0, le=1)
    """From skin-tight (0) to baggy (1); for a skirt, from straight to flared."""
    folds: Number = Field(default=0.5, ge=0, le=1)
    """From pressed (0) to crumpled (1)."""
    hair: Literal["none", "short", "thick", "long"] = "none"
    """Long hair reaches the shoulders."""
    shoes: Literal["none", "shoes", "boots"] = "none"
    """Either adds about 2 cm to the stature."""
    backpack: StrictBool = False
    """It is left off for sitting and lying."""


class PopulationSettings(Section):
    """The people and the things that scans are of."""

    labels: tuple[str, ...] = Field(default=BASIC_POSTURES, min_length=1, max_length=1000)
    """Scans take these in turn: postures, `any` for a pose between them, `nobody` and `object`."""
    stature: Number = Field(default=1.72, ge=1.1, le=2.2)
    """Barefoot height, in metres."""
    bmi: Number = Field(default=23, ge=14, le=45)
    """Body mass index, in kg/m². Under 1.6 m, it is that of an adult of the same build."""
    sex: Number = Field(default=0.5, ge=0, le=1)
    """From female (0) to male (1)."""
    clothes: Clothes = Clothes()
    """The default is nothing."""
    objects: tuple[Thing, ...] = Field(default=get_args(Thing), min_length=1, max_length=1000)
    """The kinds of thing, equally likely, that the label `object` stands for."""
    sway: Number = Field(default=0, ge=0, le=10)
    """How far the joints drift during a scan, in degrees."""
    postures: tuple[Posture, ...] = Field(default=(), max_length=1000)
    """Postures of your own. One that has a built-in name replaces the built-in family."""

    @model_validator(mode="after")
    def _labels_are_known(self) -> Self:
        for label in self.labels:
            self.check_label(label, "labels")
        return self

    def check_label(self, label: str, key: str) -> None:
        """Refuse a label, given in `key`, that is neither built in nor among `postures`."""
        if label not in _BUILT_IN and label not in (own := [p.name for p in self.postures]):
            hint = suggestion(label, [*_BUILT_IN, *own])
            raise ValueError(f"unknown label {label} in {key}; {hint}")
