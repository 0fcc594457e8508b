"""What a dataset holds: counts, and a contact sheet."""

from bisect import insort
from collections import Counter, defaultdict
from itertools import chain, cycle, groupby, zip_longest
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
import pyarrow as pa

from ...core.arrays import FloatArray, IntArray
from ...core.capture import ALL_LINES
from ...core.errors import InputError, blaming
from ...core.io.files import check_target, writing
from ...core.io.images import encode_image
from ...core.io.signatures import Kind
from ...core.labels import LEAST_VISIBLE
from ...core.progress import Progress, counted, silent
from ...core.rig import Rig
from ...sim.portraits import contact_sheet
from .cells import stored_centres, stored_instances, stored_parts, stored_people, stored_rig
from .columns import SPLITS, numbers
from .layers.clouds import labelled_cloud, true_traces

if TYPE_CHECKING:
    from .reader import Dataset

_WHOSE = "true_parts", "true_instances", "people"
_WHENCE = "lines", "true_lines", "exposures"
_LOOK_DOWN = np.radians(25)
NO_LABEL = "(none)"
SHEET_SCANS, _SHEET_COLUMNS, _TILE_WIDTH = 28, 7, 256
_ROOM, _PAPER = (175, 175, 175), 250
_SUBJECTS = (200, 20, 20), (0, 90, 200), (0, 140, 70), (225, 140, 0), (140, 50, 180), (0, 0, 0)


def inspect_dataset(
    dataset: "Dataset", sheet: Path | None, force: bool = False, progress: Progress = silent
) -> dict[str, Any]:
    """`summarise` it, and write its contact sheet if a file is named for that."""
    if sheet:
        if sheet.suffix.lower() != ".png":
            raise InputError(f"{sheet}: a contact sheet is written as .png")
        check_target(sheet, force, kind=Kind.CONTACT_SHEET)
    found = summarise(dataset, progress)
    if sheet:
        with writing(sheet, force, kind=Kind.CONTACT_SHEET) as draft:
            draft.write_bytes(encode_image(draw_sheet(dataset)))
    return found


def summarise(dataset: "Dataset", progress: Progress = silent) -> dict[str, Any]:
    """A dataset's counts, as JSON, once every shard has been checked."""
    manifest, faults, size = dataset.manifest, [], 0
    shards = manifest.shards + manifest.frame_shards
    for shard in counted(shards, len(shards), "Checking", progress):
        try:
            size += dataset.path(shard).stat().st_size
        except InputError as error:
            faults.append(str(error))
    if faults:
        more = f"; and {len(faults) - 10} more" * (len(faults) > 10)
        raise InputError(f"{'; '.join(faults[:10])}{more}; generate again to mend that")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    subjects, groups = set(), set()
    crowds, supports, hidden = Counter[int](), Counter[str](), 0
    for table in dataset.tables(["label", "subject", "split", "group", "people"]):
        for row in table.drop_columns("people").to_pylist():
            counts[row["label"] or NO_LABEL][row["split"]] += 1
            subjects.add(row["subject"])
            groups.add(row["group"])
        lists = table["people"].combine_chunks()
        crowds.update(lists.value_lengths().to_pylist())
        people = lists.flatten()
        subjects.update(people.field("subject").to_pylist())
        supports.update(filter(None, people.field("support").to_pylist()))
        hidden += int(np.sum(people.field("visible").to_numpy(False) < LEAST_VISIBLE))
    return {
        "count": manifest.count,
        "seed": manifest.seed,
        "subjects": len(subjects),
        "groups": len(groups - {None}),
        "people": {
            "count": sum(size * scans for size, scans in crowds.items()),
            "hidden": hidden,
            "in_a_scan": {str(size): crowds[size] for size in sorted(crowds)},
            "supports": dict(sorted(supports.items())),
        },
        "shards": len(manifest.shards),
        "bytes": size,
        "layers": list(manifest.layers),
        "labels": {label: each.total() for label, each in counts.items()},
        "splits": {
            split: {label: each[split] for label, each in counts.items()} for split in SPLITS
        },
    }


def draw_sheet(dataset: "Dataset") -> IntArray:
    """The measured stripes of the first scans of each label, and of each room.

    The most visible person is red, and the other subjects have a colour each.
    """
    by_label: dict[str, list[tuple[int, int]]] = defaultdict(list)
    tables = dataset.tables(["index", "label", "split", "group"])
    rows = (row for table in tables for row in table.to_pylist() if dataset.holds(row))
    for group, scans in groupby(rows, itemgetter("group")):
        for turn, row in enumerate(scans):  # each room's first scan, before any room's second
            found = by_label[row["label"] or NO_LABEL]
            insort(found, (0 if group is None else turn, row["index"]))
            del found[SHEET_SCANS:]
    turns = zip_longest(*([(i, label) for _, i in each] for label, each in by_label.items()))
    chosen = list(filter(None, chain.from_iterable(turns)))[:SHEET_SCANS]
    if not chosen:
        raise InputError(f"{dataset.folder}: its {dataset.split} split holds no scans")
    tiles = [_tile(dataset, index) for index, _ in chosen]
    size = _TILE_WIDTH, max(round(_TILE_WIDTH * tiles[0].shape[0] / tiles[0].shape[1]), 1)
    small: list[Any] = [cv2.resize(tile, size, interpolation=cv2.INTER_AREA) for tile in tiles]
    framed = [np.pad(t, ((18, 4), (4, 4), (0, 0)), constant_values=_PAPER) for t in small]
    captions = [f"{index} {label}" for index, label in chosen]
    return contact_sheet(framed, min(_SHEET_COLUMNS, len(tiles)), captions)


def _tile(dataset: "Dataset", index: int) -> IntArray:
    row = dataset.row(index, ["rig", "centres", "true_centres", *_WHOSE, *_WHENCE])
    with blaming(f"{dataset.folder}#{index}"):
        rig = stored_rig(row["rig"][0].as_py())
        if not rig.is_plain:
            return _cloud_tile(row, rig)
        measured, true = (stored_centres(row, name, rig) for name in ("centres", "true_centres"))
        instances = stored_instances(row, stored_parts(row, rig))
        people = stored_people(row, len(dataset.manifest.joints))
        if instances.shape != true.shape:
            raise InputError("true_parts and true_centres differ in length")
    columns, rows = rig.camera.size[:: -1 if rig.vertical else 1]

    def drawn(centres: FloatArray, wanted: Any, reach: int) -> np.ndarray:
        trace, column = np.nonzero(np.isfinite(centres) & wanted)
        mask = np.zeros((rows, columns), np.uint8)
        mask[np.rint(centres[trace, column]).astype(int).clip(0, rows - 1), column] = 1
        return cv2.dilate(mask, np.ones((2 * reach + 1, 1), np.uint8)) > 0

    thick = columns // (2 * _TILE_WIDTH)
    stripes, tile = drawn(measured, True, thick), np.full((rows, columns, 3), 255, np.uint8)
    tile[stripes] = _ROOM
    order = dict.fromkeys(
        [*(each.instance for each in people), *np.unique(instances[instances > 0])]
    )
    for instance, colour in zip(order, cycle(_SUBJECTS)):
        tile[stripes & drawn(true, instances == instance, thick + 1)] = colour
    return np.ascontiguousarray(tile.swapaxes(0, 1)) if rig.vertical else tile


def _cloud_tile(row: pa.Table, rig: Rig) -> IntArray:
    """A moving scan's points on its subjects, from the front and above. The nearest are darkest."""
    truth = true_traces(row, rig)
    unnumbered = ALL_LINES in numbers(row, "lines")
    centres = truth.centres[: truth.measured] if unnumbered else stored_centres(row, "centres", rig)
    cloud, tile = labelled_cloud(centres, truth, rig), np.full((_TILE_WIDTH,) * 2 + (3,), 255, "u1")
    c, s = np.cos(_LOOK_DOWN), np.sin(_LOOK_DOWN)
    points = cloud["xyz"][cloud["instance"] > 0] @ np.array([[1, 0, 0], [0, -s, c], [0, -c, -s]])
    if not len(points):
        return tile
    points = points[np.argsort(-points[:, 2])]
    low, span = points.min(axis=0), np.maximum(np.ptp(points, axis=0), 1e-9)
    u, v = (((points - low - span / 2)[:, :2] / span[:2].max() * 0.9 + 0.5) * _TILE_WIDTH).T
    far = (points[:, 2:] - low[2]) / span[2]
    tile[v.astype(int), u.astype(int)] = (0.6 + 0.4 * far) * _SUBJECTS[0] + far * (40, 190, 190)
    return tile
