"""Reading a dataset back as examples, and drawing its scans again."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from ...core.errors import InputError, blaming
from ...core.io.notices import warn
from ...core.validation import suggestion
from ...recognizer.methods.example import Example
from ...sim.truth.events import LabelledEvent
from .cells import stored_events, stored_example
from .columns import SPLITS, numbers, to_steps
from .manifest import DatasetSpec, Manifest, Shard
from .row_groups import read_group, read_groups

if TYPE_CHECKING:
    from ...sim.scanner import Scan

_PLAIN = ["index", "label", "subject", "split", "x", "y", "yaw", "shape", "rig"]
_ARRAYS = ["lines", "centres", "empty_centres", "faint", "learnt", "joints", "people"]
_ARRAYS += ["true_parts", "true_instances"]
# The share of centres that must come again to within a step. Other processors and releases round
# otherwise, and a camera's JPEG magnifies that.
_REPEATED = {"true_centres": 0.995, "centres": 0.9}


class Dataset:
    """A dataset's labelled scans, or those of one split, read a few at a time."""

    def __init__(self, folder: str | Path, split: str | None = None, *, new: int = 0) -> None:
        if split not in (None, *SPLITS):
            raise InputError(f"no split is called {split:.40}; {suggestion(split, SPLITS)}")
        self.folder, self.split = Path(folder), split
        self.new = new
        """How many of its scans were made by the call of `generate` that returned it."""
        self.manifest = Manifest.load(self.folder)
        warn(lambda: self.manifest.laser_warning(str(folder)))
        self._starts = [0, *accumulate(shard.count for shard in self.manifest.shards)]
        self._checked: dict[str, Path] = {}
        self._latest = 0, pa.table({})  # a row group, and its first scan

    def __fspath__(self) -> str:
        """Its name as commands take it, so that it can be given wherever a path can."""
        return f"{self.folder}:{self.split}" if self.split else str(self.folder)

    def __repr__(self) -> str:
        return f"<Dataset {self.__fspath__()}: {len(self)} scans, seed {self.manifest.seed}>"

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Example]:
        return (example() for row, example in self.scans() if row["label"] is not None)

    def scans(self, *more: str) -> Iterator[tuple[dict[str, Any], Callable[[], Example]]]:
        """Every scan, labelled or not: its plain columns and `more`, and what decodes the rest."""
        for table in self.tables([*_PLAIN, *more, *_ARRAYS]):
            for number, row in enumerate(table.select([*_PLAIN, *more]).to_pylist()):
                if self.holds(row):
                    yield row, partial(self._decoded, row, table, number)

    def _decoded(self, row: dict[str, Any], table: pa.Table, number: int) -> Example:
        source = f"{self.folder}#{row['index']}"
        with blaming(source):
            return stored_example(row, table, number, source, len(self.manifest.joints))

    def _repr_png_(self) -> bytes:
        """In a notebook: the stripes of the first scans of each label."""
        from ...core.io.images import encode_image
        from .inspection import draw_sheet

        return encode_image(draw_sheet(self))

    @cached_property
    def indices(self) -> Sequence[int]:
        """The index of every scan, with a label or without."""
        if not self.split:
            return range(self.manifest.count)
        rows = (row for table in self.tables(["index", "split"]) for row in table.to_pylist())
        return [row["index"] for row in rows if self.holds(row)]

    def events(self) -> list[LabelledEvent]:
        """What people do in its episodes of daily life, in the order in which it starts."""
        rows = (row for table in self.tables(["split", "events"]) for row in table.to_pylist())
        with blaming(str(self.folder)):
            return [event for row in rows if self.holds(row) for event in stored_events(row)]

    def holds(self, row: Mapping[str, Any]) -> bool:
        """Whether a row, which needs its `split`, is of the chosen one."""
        return self.split in (None, row["split"])

    def path(self, shard: Shard) -> Path:
        """Where a shard is. Its checksum is checked the first time."""
        if shard.name not in self._checked:
            self._checked[shard.name] = shard.checked(self.folder)
        return self._checked[shard.name]

    def tables(self, columns: list[str]) -> Iterator[pa.Table]:
        """Some columns of every split, a row group at a time."""
        for shard in self.manifest.shards:
            yield from read_groups(shard.checked(self.folder), shard.count, columns)

    def locate(self, index: int) -> tuple[int, int]:
        """The number of a scan's shard, and its row there."""
        if not 0 <= index < self.manifest.count:
            last = self.manifest.count - 1
            raise InputError(f"{self.folder}: holds scans 0 to {last}, and no scan {index}")
        number = bisect_right(self._starts, index) - 1
        return number, index - self._starts[number]

    def row(self, index: int, columns: list[str]) -> pa.Table:
        """Some columns of one scan. Those near the last one asked for come far sooner."""
        first, table = self._latest
        if not first <= index < first + len(table) or table.column_names != columns:
            number, row = self.locate(index)
            shard = self.manifest.shards[number]
            place, table = read_group(self.path(shard), shard.count, row, columns)
            self._latest = first, table = index - place, table
        return table.slice(index - first, 1)

    def redraw(self, index: int) -> "Scan":
        """One scan with all of its frames, which are checked against the stored centres."""
        number, row = self.locate(index)
        shard = self.manifest.shards[number]
        check_repeatable(self.path(shard), shard.count, self.manifest, row)
        return self.manifest.scanner().scan(index)


def check_repeatable(path: Path, count: int, spec: DatasetSpec, row: int = 0) -> None:
    """Refuse a shard if the simulator no longer gives the scan in one of its rows."""
    from ...sim.moving.shot import MovingShot
    from ..captures.measure import measure
    from ..captures.moving_traces import measure_moving

    place, group = read_group(path, count, row, ["index", *_REPEATED])
    table, scanner = group.slice(place, 1), spec.scanner()
    shot = scanner.shot(table["index"][0].as_py())
    if isinstance(shot, MovingShot):
        _, centres, truth = measure_moving(shot)
    else:
        centres, truth = measure(scanner, shot).stripes.centres, shot.truth.traces(shot.rig.lines)
    again = truth.centres[: len(centres)], centres
    for (name, share), fresh in zip(_REPEATED.items(), map(to_steps, again), strict=True):
        stored = numbers(table, name).ravel()[: len(fresh)]
        if len(stored) < len(fresh) or np.mean(abs(fresh - stored) <= 1) < share:
            cause = f"this release of stripescan draws scan {shot.index} differently"
            raise InputError(f"{path}: {cause}")
