"""The virtual scanner."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..core.capture import MANIFEST, Capture
from ..core.errors import InputError
from ..core.io.display import overlaid, shrunk
from ..core.io.files import writing
from ..core.io.images import encode_image
from ..scenes.geometry import build_rig
from ..scenes.scene import Scene, SceneLike, load_scene
from ..scenes.schema.settings import Settings
from .imaging.camera.overlay import photograph_of
from .moving.shot import MovingShot
from .shot import Shot
from .subjects import Subject
from .truth.masks import FrameMasks
from .truth.people import SeenPerson
from .truth.points import Truth
from .truth.subject_file import save_labels

if TYPE_CHECKING:
    from .motion.daily.episodes import Episode


@dataclass(frozen=True, eq=False)
class Scan:
    """A simulated capture, and beside it what only the simulator knows."""

    capture: Capture
    truth: Truth
    subject: Subject
    """Whose label the scan has: the only subject, or the most visible person, or nobody."""
    people: tuple[SeenPerson, ...] = ()
    """Everyone in the room, seen or not, with the most visible first."""
    masks: FrameMasks | None = None
    """If asked for: each frame's `mask` and `centres`, drawn as they are iterated over."""

    def save(self, folder: str | Path, force: bool = False) -> None:
        """Write a labelled capture folder with its `truth.csv`, `subject.json` and any masks."""
        with writing(Path(folder), force, MANIFEST) as draft:
            self.capture.save(draft, self.subject.label, self.subject.identity)
            self.truth.save(draft / "truth.csv")
            save_labels(self.subject, self.people, self.capture.rig.camera, draft / "subject.json")
            if self.masks:
                self.masks.save(draft / "masks")

    def __repr__(self) -> str:
        return f"<Scan of {self.subject.label or self.subject.identity}: {self.capture}>"

    def _repr_png_(self) -> bytes:
        """In a notebook: the frames laid over one another, and the subject beside them."""
        from .portraits import portrait

        frames = shrunk(overlaid(self.capture.frames))
        size = (len(frames) * 4 // 5 + 1, len(frames))
        subject = portrait(self.subject.meshes, size, centre=self.subject.position)
        return encode_image(np.hstack([frames, subject]))


def shot_of(
    settings: Settings,
    seed: int,
    index: int,
    subjects: Sequence[Subject] | None = None,
    scene: Scene | None = None,
) -> Shot:
    """A `Shot`, which is a `MovingShot` if the rig has a stage or several cameras."""
    kind = Shot if build_rig(settings).is_plain else MovingShot
    return kind(settings, seed, index, subjects, scene)


class VirtualScanner:
    """Scans a scene's subjects. Scan `index` of a seed is the same whenever it is made."""

    def __init__(self, scene: SceneLike, seed: int = 0) -> None:
        self.scene, self.seed = load_scene(scene), operator.index(seed)
        self._next = 0
        self._empty: Shot | None = None
        # Once it has freed a block this large, glibc keeps a scan's memory for the next one.
        np.empty(2**24, np.uint8)

    def __repr__(self) -> str:
        return f"<VirtualScanner of {self.scene.name}, seed {self.seed}>"

    def capture(self) -> Capture:
        """The next subject."""
        self._next += 1
        return self.capture_of(self.shot(self._next - 1))

    def scan(self, index: int, masks: bool = False) -> Scan:
        """Any subject, with the truth, and if asked with the `masks` of its stripes."""
        shot = self.shot(index)
        labels = FrameMasks(shot) if masks else None
        return Scan(self.capture_of(shot), shot.truth, shot.subject, shot.people, labels)

    def shot(self, index: int) -> Shot:
        """A scan that is not yet drawn, for when its truth or part of its frames is enough."""
        index = operator.index(index)
        return shot_of(self.scene.draw(self.seed, index), self.seed, index, scene=self.scene)

    def episode(self, sequence: int) -> "Episode":
        """One episode of daily life, with its events. Nothing is scanned."""
        episode = self.shot(sequence * self.scene.typical.subject.sequence.scans).episode
        if episode is None:
            raise InputError(f"{self.scene.name}: has no episodes, which need subject.daily")
        return episode

    def empty_room(self, shot: Shot) -> Shot | None:
        """The empty room that goes with a shot, if the scene asks for one.

        As on a bench, it is scanned once for each group, in typical conditions, and again only if
        the rig or the room is another.
        """
        settings = shot.settings
        if not settings.empty_room:
            return None
        first = (
            settings.group_of(shot.index) * (settings.group or 0) * settings.subject.sequence.scans
        )
        if not self._empty or self._empty.index != first:
            typical = self.scene.of_group(self.seed, first).typical
            self._empty = shot_of(typical, self.seed, first, subjects=())
        empty = self._empty
        usual, own = (
            (s.rig, s.lines, s.settings.layout, photograph_of(s.settings, s.index))
            for s in (empty, shot)
        )
        return empty if usual == own else shot_of(settings, self.seed, shot.index, subjects=())

    def capture_of(self, shot: Shot) -> Capture:
        """A shot's frames, with the empty room that goes with them."""
        empty = self.empty_room(shot)
        # Captures share their empty room, so that it is also extracted only once.
        return replace(shot.capture, empty=empty.capture) if empty else shot.capture
