"""Reading a dataset back as examples, and drawing its scans again."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...core.arrays import IntArray
from ...core.capture import ALL_LINES
from ...core.errors import InputError
from ...core.reading import Reading
from ...core.rig import Rig
from ...core.stripes import Stripes
from ...core.validation import suggestion, validate
from ...recognizer.example import Example
from .columns import SPLITS, from_steps, numbers, split_of, to_steps
from .manifest import Manifest, Order, Shard

if TYPE_CHECKING:
    from ...sim.scanner import Scan

_PLAIN = ["index", "label", "subject", "x", "y", "yaw", "shape", "rig"]
_ARRAYS = {
    "lines": "<i2",
    "centres": "<i4",
    "empty_centres": "<i4",
    "true_parts": "u1",
    "joints": "<f4",
}
_REPEATED = 0.99  # of the centres; other processors and libraries may round a few differently


class Dataset:
    """A dataset's labelled scans, or those of one split, read a few at a time."""

    def __init__(self, folder: str | Path, split: str | None = None) -> None:
        if split not in (None, *SPLITS):
            raise InputError(f"no split is called {split:.40}; {suggestion(split, SPLITS)}")
        self.folder, self.split = Path(folder), split
        self.manifest = Manifest.load(self.folder)
        self._starts = [0, *accumulate(shard.count for shard in self.manifest.shards)]
        self._checked: dict[str, Path] = {}

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[Example]:
        for table in self.tables([*_PLAIN, *_ARRAYS]):
            for number, row in enumerate(table.select(_PLAIN).to_pylist()):
                if row["label"] is not None and self.holds(row["subject"]):
                    yield self._example(row, table, number)

    def _repr_png_(self) -> bytes:
        """In a notebook: the stripes of the first scans of each label."""
        from ...core.images import encode_image
        from .inspection import draw_sheet

        return encode_image(draw_sheet(self))

    @cached_property
    def indices(self) -> Sequence[int]:
        """The index of every scan, with a label or without."""
        if not self.split:
            return range(self.manifest.count)
        rows = (row for table in self.tables(["index", "subject"]) for row in table.to_pylist())
        return [row["index"] for row in rows if self.holds(row["subject"])]

    def holds(self, subject: str) -> bool:
        """Whether a subject is of the chosen split."""
        return not self.split or split_of(subject) == self.split

    def path(self, shard: Shard) -> Path:
        """Where a shard is. Its checksum is checked the first time."""
        if shard.name not in self._checked:
            self._checked[shard.name] = shard.checked(self.folder)
        return self._checked[shard.name]

    def tables(self, columns: list[str]) -> Iterator[pa.Table]:
        """Some columns of every split, a row group at a time."""
        for shard in self.manifest.shards:
            with pq.ParquetFile(shard.checked(self.folder)) as file:
                for group in range(file.num_row_groups):
                    yield file.read_row_group(group, columns, use_threads=False)

    def locate(self, index: int) -> tuple[int, int]:
        """The number of a scan's shard, and its row there."""
        if not 0 <= index < self.manifest.count:
            last = self.manifest.count - 1
            raise InputError(f"{self.folder}: holds scans 0 to {last}, and no scan {index}")
        number = bisect_right(self._starts, index) - 1
        return number, index - self._starts[number]

    def row(self, index: int, columns: list[str]) -> pa.Table:
        """Some columns of one scan."""
        number, row = self.locate(index)
        return _read_row(self.path(self.manifest.shards[number]), row, columns)

    def redraw(self, index: int) -> "Scan":
        """One scan with all of its frames, which are checked against the stored centres."""
        number, row = self.locate(index)
        check_repeatable(self.path(self.manifest.shards[number]), self.manifest, row)
        return self.manifest.scanner().scan(index)

    def _example(self, row: dict[str, Any], table: pa.Table, number: int) -> Example:
        lines, centres, empty, parts, joints = (
            numbers(table[k][number], t) for k, t in _ARRAYS.items()
        )
        rig = stored_rig(row["rig"], self.folder)
        room = _reading(rig, lines, empty, None) if len(empty) else None
        parts = parts.reshape(-1, rig.camera.size[rig.vertical])[: rig.lines]
        facts = dict(row["shape"]) | {key: row[key] for key in ("x", "y", "yaw")}
        reading, source = _reading(rig, lines, centres, room), f"{self.folder}#{row['index']}"
        skeleton = joints.reshape(-1, 3) if len(joints) else None
        return Example(reading, row["label"], row["subject"], parts, facts, source, skeleton)


def check_repeatable(path: Path, order: Order, row: int = 0) -> None:
    """Refuse a shard if the simulator no longer gives the scan in one of its rows."""
    from ..measure import measure

    table, scanner = _read_row(path, row, ["index", "centres"]), order.scanner()
    index, stored = table["index"][0].as_py(), numbers(table["centres"][0], "<i4")
    fresh = to_steps(measure(scanner, scanner.shot(index)).stripes.centres)
    if fresh.shape != stored.shape or np.mean(fresh == stored) < _REPEATED:
        raise InputError(f"{path}: this release of stripescan draws scan {index} differently")


def _read_row(path: Path, row: int, columns: list[str]) -> pa.Table:
    with pq.ParquetFile(path) as file:
        group = 0
        while row >= (rows := file.metadata.row_group(group).num_rows):
            group, row = group + 1, row - rows
        return file.read_row_group(group, columns, use_threads=False).slice(row, 1)


def _reading(rig: Rig, lines: IntArray, steps: IntArray, empty: Reading | None) -> Reading:
    centres = from_steps(steps, rig.camera.size[rig.vertical])
    frames = np.arange(len(lines)) // (rig.lines if ALL_LINES in lines else 1)
    unknown = np.broadcast_to(np.float32("nan"), centres.shape)
    return Reading(rig, Stripes(centres, unknown, frames, rig.vertical), lines.astype(int), empty)


@lru_cache(maxsize=1)
def stored_rig(text: str, source: Path) -> Rig:
    """The rig in a row's `rig` column."""
    return validate(Rig, json.loads(text), source)
