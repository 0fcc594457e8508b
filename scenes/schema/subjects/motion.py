"""The keys of `[subject]` that set it in motion."""

from typing import Literal, get_args

from pydantic import Field

from ....core.validation import Count, Number, Section

Action = Literal[
    "wave",
    "punch",
    "kick",
    "jumping_jack",
    "walk",
    "jog",
    "sit_down",
    "stand_up",
    "squat",
    "lunge",
    "pick_up",
    "fall",
]
ACTIONS: tuple[str, ...] = get_args(Action)
Activity = Literal["walk", "stand", "pick_up", "kneel", "sit", "go_to_bed", "lie_down"]
FallKind = Literal["forward", "backward", "sideways", "collapse", "wall", "chair", "bed"]


class DailySettings(Section):
    """Episodes of daily life. The first person of each is its resident, and the others company."""

    people: Count = Field(default=1, ge=1, le=6)
    """How many. Whoever finds no room is left out."""
    activities: tuple[Activity, ...] = Field(
        default=get_args(Activity), min_length=1, max_length=1000
    )
    """What people choose from, so one that is repeated is more common."""
    rest: Number = Field(default=3, ge=0.1, le=600)
    """The mean of the seconds for which they stay sitting, kneeling or lying."""
    fall: Number = Field(default=0.3, ge=0, le=1)
    """The share of episodes in which the resident falls, once."""
    falls: tuple[FallKind, ...] = Field(default=get_args(FallKind), min_length=1, max_length=1000)
    """The kinds of fall to choose from. One that the room has no place for is passed over."""
    hidden: Number = Field(default=0.3, ge=0, le=1)
    """The share of falls that are put behind furniture, if there is room. Others may end there."""
    recovers: Number = Field(default=0.25, ge=0, le=1)
    """The share of those who fall that try to get up, after 3 to 8 s."""
    helps: Number = Field(default=0.6, ge=0, le=1)
    """The share of the company who go and kneel by someone who has fallen."""
    in_view: Number = Field(default=0.9, ge=0, le=1)
    """The share of activities that are done within the rig's field. Falls always are."""


class SequenceSettings(Section):
    """Runs of consecutive scans that follow one subject through time."""

    scans: Count = Field(default=1, ge=1, le=100_000)
    """How many scans each run has. This cannot be a distribution."""
    interval: Number = Field(default=0.1, gt=0, le=3600)
    """From the start of one scan to the start of the next, in seconds."""

    @property
    def duration(self) -> float:
        """From the first scan of a run to its last, in seconds."""
        return (self.scans - 1) * self.interval


class JointNames(Section):
    """What a BVH or glTF file calls each joint. Those left out are matched automatically."""

    pelvis: str | None = None
    waist: str | None = None
    chest: str | None = None
    neck: str | None = None
    head: str | None = None
    left_collar: str | None = None
    left_shoulder: str | None = None
    left_elbow: str | None = None
    left_wrist: str | None = None
    right_collar: str | None = None
    right_shoulder: str | None = None
    right_elbow: str | None = None
    right_wrist: str | None = None
    left_hip: str | None = None
    left_knee: str | None = None
    left_ankle: str | None = None
    left_toes: str | None = None
    right_hip: str | None = None
    right_knee: str | None = None
    right_ankle: str | None = None
    right_toes: str | None = None
