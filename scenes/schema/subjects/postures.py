"""Families of poses, as ranges of angles. The built-in ones are in `postures.toml`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StrictBool

from ....core.caching import memoized
from ....core.validation import Number, Section, read_toml, suggestion


def _span(lowest: float, highest: float) -> tuple[BeforeValidator, AfterValidator]:
    """Validators for [low, high], or one number for both, within a joint's limits."""

    def widen(value: Any) -> Any:
        return (value, value) if isinstance(value, int | float) else value

    def check(span: tuple[float, float]) -> tuple[float, float]:
        if not lowest <= span[0] <= span[1] <= highest:
            raise ValueError(f"must rise and lie within [{lowest}, {highest}], not {list(span)}")
        return span

    return BeforeValidator(widen), AfterValidator(check)


Span = tuple[Number, Number]


class Trunk(Section):
    """The trunk and the head, in degrees."""

    lean: Annotated[Span, *_span(-110, 120)] = (-4, 6)
    """Forward from upright, at the pelvis."""
    curl: Annotated[Span, *_span(-25, 60)] = (-5, 8)
    """Further forward, along the spine."""
    side: Annotated[Span, *_span(-35, 35)] = (-4, 4)
    """Towards the side of `arm` and `leg`, along the spine."""
    twist: Annotated[Span, *_span(-45, 45)] = (-8, 8)
    """Of the shoulders against the hips."""
    roll: Annotated[Span, *_span(-180, 180)] = (-5, 5)
    """Of the whole body about its long axis."""
    nod: Annotated[Span, *_span(-55, 55)] = (-8, 16)
    """Of the head, forward."""
    turn: Annotated[Span, *_span(-70, 70)] = (-25, 25)
    """Of the head, sideways."""


class Arm(Section):
    """An arm, in degrees."""

    lift: Annotated[Span, *_span(-60, 180)] = (0, 14)
    """Of the upper arm, from hanging along the trunk (0) to overhead (180)."""
    heading: Annotated[Span, *_span(-90, 135)] = (-45, 55)
    """Which way it lifts: sideways (0), forward (90) or back (-90)."""
    twist: Annotated[Span, *_span(-95, 110)] = (-35, 15)
    """Of the upper arm, outward. At 90, an arm held out sideways bends upward."""
    elbow: Annotated[Span, *_span(0, 150)] = (2, 28)
    """From straight."""
    plumb: Annotated[Span, *_span(0, 1)] = (0, 0)
    """At 1, `lift` is measured from the vertical, however far the trunk leans."""


class Leg(Section):
    """A leg, in degrees."""

    forward: Annotated[Span, *_span(-110, 180)] = (-5, 8)
    """Of the thigh, from the vertical."""
    spread: Annotated[Span, *_span(-25, 50)] = (-3.5, 6)
    """Of the thigh, outward."""
    twist: Annotated[Span, *_span(-45, 80)] = (-3, 18)
    """Of the thigh, outward."""
    knee: Annotated[Span, *_span(0, 155)] = (0, 9)
    """From straight."""
    foot: Annotated[Span, *_span(-180, 30)] = (0, 0)
    """Of the sole from level: toes up, or heel up if negative. Past -100 it lies on its instep."""


@memoized()
def _built_in() -> dict[str, Any]:
    return read_toml(Path(__file__).with_suffix(".toml"))


def _alternatives(value: Any) -> Any:
    """One arm or a list of them, as a list with the names looked up."""
    arms = value if isinstance(value, list | tuple) else [value]
    named = _built_in()["arms"]
    for arm in arms:
        if isinstance(arm, str) and arm not in named:
            raise ValueError(f"unknown arm {arm}; {suggestion(arm, list(named))}")
    return [named[arm] if isinstance(arm, str) else arm for arm in arms]


Arms = Annotated[tuple[Arm, ...], Field(min_length=1), BeforeValidator(_alternatives)]


class Posture(Section):
    """Poses with each angle drawn evenly from its range, and mirrored half of the time."""

    name: str = Field(pattern=r"^[\w-]{1,64}$")
    """The label. Several postures may share one."""
    weight: Number = Field(default=1, gt=0, le=1e6)
    """How often this is drawn, against the others of its name."""
    support: Literal["feet", "one_foot", "knees", "all_fours", "hips", "floor"] = "feet"
    """What is on the floor: both feet, by bending a knee; the lower foot; the knee of `leg` and
    both feet; those and the hands; the hips and the legs; or the trunk."""
    seated: StrictBool = False
    """Whether a seat is put under the hips."""
    trunk: Trunk = Trunk()
    arm: Arms = (Arm(),)
    """A table, the name of a built-in one, or a list of these to choose from."""
    other_arm: Arms | None = None
    """The default is to follow `arm` loosely."""
    leg: Leg = Leg()
    other_leg: Leg | None = None
    """The default is to follow `leg` loosely."""


@memoized()
def built_in_postures() -> dict[str, tuple[Posture, ...]]:
    """The family of each built-in label."""
    postures = [Posture.model_validate(table) for table in _built_in()["postures"]]
    return {each.name: tuple(p for p in postures if p.name == each.name) for each in postures}
