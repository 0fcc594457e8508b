"""One scan's geometry: its rig, room and subject, and where the laser's lines fall on them."""

import math
from functools import cached_property
from typing import NamedTuple

from ..core.capture import ALL_LINES
from ..scenes.geometry import build_rig
from ..scenes.settings import Settings
from .backdrop import Backdrop, backdrop
from .imaging.shading import reach
from .imaging.timing import skewed
from .mesh import Mesh
from .room import build_room
from .subjects import Subject, make_subject
from .traces import Patch
from .tracing.influence import influence
from .tracing.sheets import Sheets, shine
from .tracing.trace import Lit, trace
from .tracing.view import View, view_of
from .tracing.world import gather
from .truth import Truth, crossings


class Stand(NamedTuple):
    """Exposures through which the subject holds one pose, and what of the room matters to them."""

    exposures: range
    poses: list[tuple[Mesh, ...]]
    """At the start of a frame's readout and, if that differs, at its end."""
    window: tuple[int, int]
    view: View
    room: tuple[Mesh, ...]


class Pass(NamedTuple):
    """A stand, traced."""

    exposures: range
    subject: tuple[Mesh, ...]
    window: tuple[int, int]
    """The columns that the subject can change. The others come from the backdrop."""
    sheets: Sheets
    lit: Lit


class Stage:
    """Every part is worked out when first asked for, from the seed and the index alone."""

    def __init__(self, settings: Settings, seed: int, index: int, vacant: bool = False) -> None:
        self.settings, self.seed, self.index, self._vacant = settings, seed, index, vacant
        self.rig = build_rig(settings)
        self._view, self.room = view_of(self.rig), build_room(settings.room)
        self._at_once = settings.laser.mechanism == "projector"
        self.lines = (ALL_LINES,) if self._at_once else tuple(range(self.rig.lines))

    @cached_property
    def subject(self) -> Subject:
        """The subject, as it is at the first exposure."""
        return make_subject(self.settings.subject, self.seed, self.index)

    @cached_property
    def truth(self) -> Truth:
        patches = []
        for each in self._passes:
            lines = int(each.sheets.line[0]), int(each.sheets.line[-1]) + 1
            patches.append(Patch(lines, each.window, crossings(each.lit, each.sheets, self._view)))
        return Truth(patches, self._backdrop.truth if self._backdrop else None, self._view)

    @cached_property
    def _backdrop(self) -> Backdrop | None:
        if self.settings.laser.mechanism == "mirrors":  # these never draw the same line twice
            return None
        return backdrop(self.settings, self.rig, self.room, self.seed)

    @cached_property
    def _sheets(self) -> Sheets:
        if self._backdrop:
            return self._backdrop.sheets
        return shine(self.rig, self.settings.laser, self.settings.room.wall, self._key("beam"))

    @cached_property
    def _stands(self) -> list[Stand]:
        settings, count = self.settings, len(self.lines)
        moves = settings.subject.moves and not self._vacant
        hold = math.ceil(count / settings.instants) if moves else count
        stands = []
        for start in range(0, count, hold):
            time = start * settings.sensor.period
            poses = [self._meshes(time)]
            if moves and settings.sensor.readout_ms:
                poses.append(self._meshes(time + settings.sensor.readout_ms / 1000))
            exposures = range(start, min(start + hold, count))
            stands.append(Stand(exposures, poses, *self._surroundings(sum(poses, ()))))
        return stands

    @cached_property
    def _passes(self) -> list[Pass]:
        passes = []
        for exposures, poses, window, view, room in self._stands:
            worlds = [gather(room + pose, view) for pose in poses]
            world = skewed(worlds[0], worlds[1], view) if worlds[1:] else worlds[0]
            some = self._sheets if self._at_once else self._sheets.of_lines(exposures)
            passes.append(Pass(exposures, poses[0], window, some, trace(world, some, view)))
        return passes

    def _surroundings(
        self, subject: tuple[Mesh, ...]
    ) -> tuple[tuple[int, int], View, tuple[Mesh, ...]]:
        """The columns to draw anew, the view that traces them, and the part of the room there."""
        view = self._view
        if not self._backdrop:
            return (0, view.projection.width), view, self.room
        left, right, nearest = influence(subject, view, self._sheets.origin)
        if left >= right:
            return (0, 0), view.within(0, 0), self.room[:1]
        pad = reach(self.settings, view, nearest)
        width = view.projection.width
        window = min(max(left - pad, 0), width), min(max(right + pad, 0), width)
        left, right = left - 2 * pad, right + 2 * pad
        return window, view.within(left, right), self._backdrop.near(left, right)

    def _meshes(self, time: float) -> tuple[Mesh, ...]:
        if self._vacant:
            return ()
        if not time:
            return self.subject.meshes
        return make_subject(self.settings.subject, self.seed, self.index, time).meshes

    def _key(self, purpose: str) -> tuple[int, int, str]:
        return self.seed, self.index, f"empty room {purpose}" if self._vacant else purpose
