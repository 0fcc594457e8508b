"""The columns that shards from before release 0.4 lack, worked out from those that they have.

Each of their scans is of one subject, which is instance 1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...core.labels import NOT_A_PERSON, POSTURES, Part
from .columns import PERSON, SCHEMA, numbers

_COPIED = [field.name for field in PERSON if field.name in SCHEMA.names]


class Migration(NamedTuple):
    """How to make a column from its `sources`."""

    sources: list[str]
    derive: Callable[[pa.Table], pa.Array]


def _parts(table: pa.Table) -> list[np.ndarray]:
    return [numbers(table, "true_parts", 1, row) for row in range(len(table))]


def _instances(table: pa.Table) -> pa.Array:
    return pa.array([(each >= Part.SUBJECT.value).tobytes() for each in _parts(table)], pa.binary())


def _people(table: pa.Table) -> pa.Array:
    """The visible share was not measured, so it is null."""
    labels, points, supports = table["label"].to_pylist(), [], []
    for label, parts in zip(labels, _parts(table), strict=True):
        on_seat = np.count_nonzero(parts == Part.SEAT.value)
        points.append(np.count_nonzero(parts >= Part.SUBJECT.value) - on_seat)
        seated = label == "sitting" or (label not in POSTURES and on_seat)
        supports.append("seat" if seated else "floor")
    new = {"instance": [1] * len(table), "support": supports, "points": points}
    fields = [
        pc.cast(table[field.name].combine_chunks(), field.type)
        if field.name in _COPIED
        else pa.array(new.get(field.name, [None] * len(table)), field.type)
        for field in PERSON
    ]
    present = [label not in NOT_A_PERSON for label in labels]
    people = pa.StructArray.from_arrays(fields, fields=list(PERSON))
    offsets = np.cumsum([0, *present], dtype=np.int32)
    return pa.ListArray.from_arrays(offsets, people.filter(pa.array(present, pa.bool_())))


def _empty_lists(name: str) -> Migration:
    return Migration(["index"], lambda table: pa.array([[]] * len(table), SCHEMA.field(name).type))


ADDED = {
    "faint": Migration(["index"], lambda table: pa.repeat(b"", len(table))),
    "learnt": Migration(["index"], lambda table: pa.repeat(b"", len(table))),
    "group": Migration(["index"], lambda table: pa.nulls(len(table), pa.int64())),
    "people": Migration([*_COPIED, "true_parts"], _people),
    "true_instances": Migration(["true_parts"], _instances),
    "events": _empty_lists("events"),
    "exposures": _empty_lists("exposures"),
}
