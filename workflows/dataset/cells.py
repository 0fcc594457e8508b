"""Decoding a Parquet row's cells into rigs, arrays and examples, as untrusted input."""

import json
import math
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.capture import ALL_LINES
from ...core.errors import InputError
from ...core.labels import Part
from ...core.reading import Faint, Reading
from ...core.rig import MAX_SIDE, Rig
from ...core.stripes import STEPS_PER_PIXEL, Stripes
from ...core.validation import validate
from ...recognizer.methods.example import Example, LabelledPerson
from ...sim.truth.events import LabelledEvent
from ..captures.moving_traces import TraceSources, trace_length
from .columns import MISSING, PERSON, from_steps, numbers

MAX_PEOPLE = 255
_OF_PERSON = [field.name for field in PERSON if not pa.types.is_list(field.type)]


@lru_cache(maxsize=256)  # for shuffled scans of many rigs
def stored_rig(text: str) -> Rig:
    """The rig in a row's `rig` column."""
    try:
        tables = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError("rig is not valid JSON") from None
    return validate(Rig, tables, "rig")


def stored_centres(table: pa.Table, name: str, rig: Rig, row: int = 0) -> FloatArray:
    """The centres (traces, columns) in one cell."""
    steps = numbers(table, name, trace_length(rig), row)
    # The middle of a stripe that the frame's edge cuts may lie beyond that edge.
    across = rig.camera.size[not rig.vertical] if rig.is_plain else MAX_SIDE
    furthest = 2 * STEPS_PER_PIXEL * across
    if steps.min(initial=0) < MISSING or steps.max(initial=0) > furthest:
        raise InputError(f"{name} lie outside the frame")
    return from_steps(steps)


def stored_sources(table: pa.Table, rig: Rig, row: int = 0) -> TraceSources | None:
    """Where each trace of a moving scan comes from. A plain rig's trace i is just line i."""
    if rig.is_plain:
        return None
    cell = table["exposures"][row].values
    if cell.null_count or any(each.null_count for each in cell.flatten()):
        raise InputError("exposures holds nulls")
    sources = TraceSources._make(each.to_numpy(False) for each in cell.flatten())
    if not len(cell) or len(cell) != len(numbers(table, "lines", 1, row)):
        raise InputError("exposures and lines differ in length")
    for name, count in ("line", rig.lines), ("camera", len(rig.cameras)):
        if not np.isin(getattr(sources, name), range(count)).all():
            raise InputError(f"each {name} of exposures must be from 0 to {count - 1}")
    if not np.isfinite(sources.pose).all():
        raise InputError("each pose of exposures must be finite")
    return sources


def stored_parts(table: pa.Table, rig: Rig, row: int = 0) -> IntArray:
    """The parts (true traces, columns) of one scan."""
    parts = numbers(table, "true_parts", trace_length(rig), row)
    if len(parts) < rig.lines or parts.max() > max(Part):
        raise InputError(f"true_parts must name a part in each column of {rig.lines} lines")
    return parts


def stored_instances(table: pa.Table, parts: IntArray, row: int = 0) -> IntArray:
    """The instance ids that go with one scan's `parts`."""
    instances = numbers(table, "true_instances", parts.shape[1], row)
    if instances.shape != parts.shape:
        raise InputError("true_instances and true_parts differ in length")
    return instances


def stored_people(table: pa.Table, joints: int, row: int = 0) -> tuple[LabelledPerson, ...]:
    """The people of one scan, whose skeletons have that many `joints`."""
    cell = table["people"][row].values
    if cell.null_count or len(cell) > MAX_PEOPLE:
        raise InputError(f"people must list at most {MAX_PEOPLE} people, and no nulls")
    people, found = pa.Table.from_struct_array(cell), []
    for number, each in enumerate(people.select(_OF_PERSON).to_pylist()):
        place, shape = (each["x"], each["y"], each["yaw"]), dict(each["shape"] or ())
        skeleton = stored_joints(people, "joints", (joints, 3), number)
        _check_finite([*place, *shape.values()], skeleton)
        if not each["instance"] or None in (each["subject"], each["points"]):
            raise InputError("each of people needs an instance from 1, a subject and points")
        visible = math.nan if each["visible"] is None else each["visible"]
        if visible < 0 or visible > 1:
            raise InputError(f"visible must be from 0 to 1, not {visible:g}")
        names = (each[key] for key in ("instance", "subject", "label", "support", "action"))
        body = place[:2], place[2], shape, skeleton if len(skeleton) else None
        found.append(LabelledPerson._make([*names, *body, each["points"], visible]))
    return tuple(found)


def stored_events(row: dict[str, Any]) -> list[LabelledEvent]:
    """The events that start with one scan."""
    if row["events"] is None or None in row["events"]:
        raise InputError("events holds nulls")
    events = [LabelledEvent(**each) for each in row["events"]]
    for event in events:
        needed = event[: -len(LabelledEvent._field_defaults)]
        if None in needed or not all(math.isfinite(e) for e in event if isinstance(e, float)):
            raise InputError("each of events needs a subject, an action, finite times and a place")
    return events


def stored_joints(table: pa.Table, name: str, shape: tuple[int, int], row: int = 0) -> FloatArray:
    """The joints in one cell, of which there are all or none."""
    joints = numbers(table, name, shape[1], row)
    if len(joints) not in (0, shape[0]):
        raise InputError(f"{name} holds {len(joints)} joints, not {shape[0]}")
    return joints


def stored_example(
    row: dict[str, Any], table: pa.Table, number: int, source: str, joints: int
) -> Example:
    """The scan whose plain columns are `row`, and whose arrays are in row `number` of `table`."""
    rig, lines = stored_rig(row["rig"]), numbers(table, "lines", 1, number).ravel().astype(int)
    rig.check_plain("recognizing postures")
    if lines.tolist() not in ([*range(rig.lines)], [ALL_LINES] * rig.lines):
        raise InputError(f"lines must count the rig's {rig.lines} lines, or all be {ALL_LINES}")
    empty = stored_centres(table, "empty_centres", rig, number)
    room = _reading(rig, lines, empty, None) if len(empty) else None
    learnt = numbers(table, "learnt", 1, number).ravel() > 0
    if len(learnt) not in (0, len(lines)):
        raise InputError("learnt must hold a byte for each of lines")
    centres = stored_centres(table, "centres", rig, number)
    reading = _reading(rig, lines, centres, room, learnt if len(learnt) else None)
    reading = replace(reading, faint=_faint(numbers(table, "faint", 1, number), empty.shape))
    parts = stored_parts(table, rig, number)
    parts, instances = parts[: rig.lines], stored_instances(table, parts, number)[: rig.lines]
    facts = dict(row["shape"]) | {key: row[key] for key in ("x", "y", "yaw")}
    skeleton = stored_joints(table, "joints", (joints, 3), number)
    _check_finite(list(facts.values()), skeleton)
    answers = (
        row["label"],
        row["subject"],
        parts,
        facts,
        source,
        skeleton if len(skeleton) else None,
    )
    people = stored_people(table, joints, number)
    return Example(reading, *answers, people=people, instances=instances)


def _check_finite(facts: list[Any], skeleton: FloatArray) -> None:
    if None in facts or not np.isfinite([*facts, skeleton.sum()]).all():
        raise InputError("x, y, yaw, shape and joints must be finite")


def _faint(packed: IntArray, shape: tuple[int, ...]) -> Faint | None:
    if not packed.size:
        return None
    count = 2 * math.prod(shape)
    if packed.size != math.ceil(count / 8):
        raise InputError("faint must hold a bit for each of centres and of empty_centres")
    return Faint(*np.unpackbits(packed.astype(np.uint8), count=count).view(bool).reshape(2, *shape))


def _reading(
    rig: Rig,
    lines: IntArray,
    centres: FloatArray,
    empty: Reading | None,
    learnt: BoolArray | None = None,
) -> Reading:
    if len(centres) != len(lines):
        raise InputError(
            f"there are centres for {len(centres)} lines, but the rig has {len(lines)}"
        )
    frames = np.arange(len(lines)) // (rig.lines if ALL_LINES in lines else 1)
    unknown = np.broadcast_to(np.float32("nan"), centres.shape)
    return Reading(rig, Stripes(centres, unknown, frames, rig.vertical, None, learnt), lines, empty)
