"""Labelled scans for a recognizer, with no dataset in between."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from ...core.errors import InputError
from ...core.reading import Reading
from ...core.rig import Rig
from ...recognizer.methods.example import Example
from ...scenes.geometry import build_rig
from ...scenes.scene import Scene
from ...sim.scanner import VirtualScanner
from ...sim.shot import Shot
from ..captures.measure import measure
from ..dataset.shards import prepared, shape_of
from ..jobs.recipe import SceneRecipe

SOURCE = "simulation"


@dataclass(frozen=True)
class Scans:
    """Labelled scans that are made as they are read, and never stored."""

    scanner: VirtualScanner
    indices: Sequence[int]
    believed: SceneRecipe | None = None

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Example]:
        return (self.example(shot) for shot in self.shots() if shot.subject.label)

    def shots(self) -> Iterator[Shot]:
        return prepared(self.scanner, self.indices)

    def example(self, shot: Shot, taught: bool = False) -> Example:
        """A shot's example, as a dataset gives it. Only one that is `taught` needs the truth."""
        subject, lines = shot.subject, shot.rig.lines
        place = dict(zip("xy", subject.position, strict=True), yaw=subject.yaw)
        return Example(
            self.reading(shot),
            str(subject.label),
            subject.identity,
            parts=shot.truth.traces(lines)[2][:lines] if taught else None,
            facts=shape_of(shot, subject) | place,
            source=f"{SOURCE}#{shot.index}",
            joints=subject.joints if taught and len(subject.joints) else None,
        )

    def reading(self, shot: Shot) -> Reading:
        """What the extractor reads, with the rig that the recognizer believes in."""
        reading = measure(self.scanner, shot)
        if not (rig := self.believed_rig(shot)):
            return reading
        return replace(reading, rig=rig, empty=reading.empty and replace(reading.empty, rig=rig))

    def believed_rig(self, shot: Shot) -> Rig | None:
        """The rig before it drifted, if it has."""
        if not self._calibrated:
            return None
        rig = build_rig(self._calibrated.draw(shot.seed, shot.index))
        if len({(each.lines, each.camera.size, each.vertical) for each in (rig, shot.rig)}) > 1:
            raise InputError("a rig cannot drift to another number of lines, size or direction")
        return rig

    @cached_property
    def _calibrated(self) -> Scene | None:
        return self.believed and Scene(self.believed.scene)
