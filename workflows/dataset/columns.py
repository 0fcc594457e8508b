"""The columns of a Parquet shard, and how stripe centres are stored in them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.jit.kernels import kernel
from ...core.streams import fraction
from ...core.stripes import STEPS_PER_PIXEL

MISSING = -1
SPLITS = ("train", "validation", "test")

_BODY = {
    "action": pa.string(),
    "time": pa.float64(),
    "x": pa.float32(),
    "y": pa.float32(),
    "yaw": pa.float32(),
    "shape": pa.map_(pa.string(), pa.float32()),
    "pose": pa.list_(pa.float32()),
    "joints": pa.list_(pa.float32()),
    "joints_2d": pa.list_(pa.float32()),
}
PERSON = pa.struct(
    {
        "instance": pa.uint8(),
        "subject": pa.string(),
        "label": pa.string(),
        "support": pa.string(),
        "points": pa.int32(),
        "visible": pa.float32(),
        **_BODY,
    }
)
EVENT = pa.struct(
    {
        "sequence": pa.int64(),
        **dict.fromkeys(["subject", "action"], pa.string()),
        **dict.fromkeys(["start", "end"], pa.float64()),
        "place": pa.string(),
        **dict.fromkeys(["x", "y"], pa.float64()),
        "kind": pa.string(),
        **dict.fromkeys(["impact", "hidden"], pa.float64()),
    }
)
EXPOSURE = pa.struct(
    {
        **dict.fromkeys(["frame", "line", "camera"], pa.int16()),
        **dict.fromkeys(["time", "pose"], pa.float64()),
        "vertical": pa.bool_(),
    }
)
SCHEMA = pa.schema(
    {
        "index": pa.int64(),
        "label": pa.string(),
        "subject": pa.string(),
        "split": pa.string(),
        "sequence": pa.int64(),
        **_BODY,
        "rig": pa.string(),
        "lines": pa.list_(pa.int16()),
        "centres": pa.list_(pa.field("element", pa.int32(), nullable=False)),
        "true_lines": pa.list_(pa.int16()),
        "true_centres": pa.list_(pa.field("element", pa.int32(), nullable=False)),
        "true_parts": pa.binary(),
        "empty_centres": pa.binary(),  # so that a dictionary can hold the one room once
        "faint": pa.binary(),
        "learnt": pa.binary(),
        "group": pa.int64(),
        "people": pa.list_(PERSON),
        "true_instances": pa.binary(),
        "events": pa.list_(EVENT),
        "exposures": pa.list_(EXPOSURE),
    }
)
_PACKED = dict.fromkeys(["true_parts", "true_instances", "faint", "learnt"], np.dtype("u1"))
_PACKED |= {"empty_centres": np.dtype("<i4")}
_STORAGE: dict[str, Any] = {
    "compression": "zstd",
    "compression_level": 1,
    "use_dictionary": ["label", "split", "action", "rig", "empty_centres"],
    "column_encoding": {"centres.list.element": "DELTA_BINARY_PACKED"},
    "write_statistics": ["index", "label"],
    "write_batch_size": 65536,
}


def split_of(identity: str) -> str:
    """The split of a subject or a room, the same in every dataset: 80, 10 and 10 % of them."""
    draw = fraction(0, 0, f"split {identity}")
    return SPLITS[(draw > 0.8) + (draw > 0.9)]


def open_writer(path: Path) -> pq.ParquetWriter:
    return pq.ParquetWriter(path, SCHEMA, **_STORAGE)


def to_table(rows: Sequence[Mapping[str, Any]]) -> pa.Table:
    """Rows as a table. Lists of numbers are NumPy arrays, of any shape."""
    columns = [to_column([row[field.name] for row in rows], field.type) for field in SCHEMA]
    return pa.Table.from_arrays(columns, schema=SCHEMA)


def to_column(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """One column of `to_table`, or one field of its people."""
    if not pa.types.is_list(kind) or kind.value_type in (EVENT, EXPOSURE):
        return pa.array(values, kind)
    if kind.value_type == PERSON:
        people, sizes = [person for each in values for person in each], list(map(len, values))
        fields = [to_column([each[f.name] for each in people], f.type) for f in PERSON]
        flat = pa.StructArray.from_arrays(fields, fields=list(PERSON))
    else:
        dtype, sizes = kind.value_type.to_pandas_dtype(), [value.size for value in values]
        flat = np.concatenate([np.empty(0, dtype), *(each.ravel() for each in values)], dtype=dtype)
    return pa.ListArray.from_arrays(np.cumsum([0, *sizes], dtype=np.int32), flat, kind)


def numbers(table: pa.Table, name: str, width: int = 1, row: int = 0) -> np.ndarray:
    """The list or the bytes in one cell of a table, as (N, width)."""
    cell = table[name][row]
    if name in _PACKED:
        values = np.frombuffer(cell.as_py(), np.uint8)
        kind, step = _PACKED[name], width * _PACKED[name].itemsize
    elif not cell.is_valid or cell.values.null_count:
        raise InputError(f"{name} holds nulls")
    else:
        values = cell.values.to_numpy()
        kind, step = values.dtype, width
    if len(values) % step:
        raise InputError(f"{name} does not divide into rows of {width}")
    return values.view(kind).reshape(-1, width)


@kernel
def to_steps(centres: FloatArray) -> IntArray:
    """Centres in fixed point (steps of 1/64 px), flattened, with `MISSING` for NaN."""
    flat = centres.ravel()
    steps = np.empty(len(flat), np.int32)
    for i in range(len(flat)):
        steps[i] = np.int32(flat[i] * np.float32(STEPS_PER_PIXEL)) if flat[i] >= 0 else MISSING
    return steps


def from_steps(steps: IntArray) -> FloatArray:
    """The inverse of `to_steps`, in the shape of `steps`."""
    centres = steps.astype(np.float32) / np.float32(STEPS_PER_PIXEL)
    centres[steps == MISSING] = np.nan
    return centres
