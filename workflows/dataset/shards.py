"""Making and writing one shard's scans."""

import socket
import tarfile
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.reading import Reading
from ...core.rig import Rig
from ...sim.moving.shot import MovingShot
from ...sim.scanner import VirtualScanner
from ...sim.shot import Shot
from ...sim.subjects import Subject
from ...sim.truth.traces import Layout
from ..captures.measure import measure
from ..captures.moving_traces import MovingTraces, measure_moving
from .columns import open_writer, split_of, to_steps, to_table
from .manifest import DatasetSpec, Shard

GROUP_CENTRES = 2**19  # a row group is written once it holds this many, so memory stays flat
_AHEAD, _AHEAD_BYTES = 32, 2**27

Row = dict[str, Any]


class ShardJob(NamedTuple):
    """One shard to make."""

    spec: DatasetSpec
    number: int
    indices: range
    scratch: Path
    """The run's own folder, which is the only place where a worker writes."""


class WrittenShard(NamedTuple):
    """A job's files, and the new folder within its `scratch` that holds them."""

    number: int
    folder: Path
    files: tuple[Shard, ...]


def write_shard(job: ShardJob, tick: Callable[[], None] | None = None) -> WrittenShard:
    """Write a job's scans, and their layers if there are any. `tick` is called after each."""
    spec, number, indices, scratch = job
    if not scratch.is_dir():
        cause = f"a worker on {socket.gethostname()} cannot see this folder"
        raise InputError(f"{scratch.parents[1]}: {cause}; share it under the same path")
    scanner, folder = spec.scanner(scratch.name), Path(tempfile.mkdtemp(dir=scratch))
    folder.chmod(scratch.stat().st_mode)  # the worker may be another user
    paths = [folder / f"scans-{number:05}.parquet"]
    with ExitStack() as stack:
        writer, archive = stack.enter_context(open_writer(paths[0])), None
        if spec.layers:
            paths.append(folder / f"frames-{number:05}.tar")
            archive = stack.enter_context(tarfile.TarFile(paths[1], "w", copybufsize=2**20))
        rows, held = [], 0
        for shot, reading, row in scanned(scanner, indices):
            rows.append(row)
            held += len(row["centres"])
            if archive:
                from .layers.writing import add_sample

                add_sample(archive, shot, reading, row, spec.layers)
            if _is_full(shot, held) or shot.index == indices[-1]:
                writer.write_table(to_table(rows))
                rows, held = [], 0
            if tick:
                tick()
    return WrittenShard(number, folder, tuple(Shard.of(path, len(indices)) for path in paths))


def scanned(
    scanner: VirtualScanner, indices: Sequence[int]
) -> Iterator[tuple[Shot, Reading | MovingTraces, Row]]:
    """Each scan, what the extractor reads in it, and its row of a shard."""
    for shot, facts in _described(scanner, indices):
        if isinstance(shot, MovingShot):
            reading = measure_moving(shot)
            stripes = _moving_stripes(shot, reading, scanner.empty_room(shot))
        else:
            reading = measure(scanner, shot)
            stripes = _stripes(shot, reading)
        yield shot, reading, _labels(shot, facts) | stripes


def _is_full(last: Shot, held: int) -> bool:
    """Whether to end a row group. Each stores its rig and its empty room, so it ends with them."""
    group_of = last.settings.group_of
    if not last.settings.group:
        return held >= GROUP_CENTRES
    ends = group_of(last.index) != group_of(last.index + 1)
    return held >= (GROUP_CENTRES // 2 if ends else 2 * GROUP_CENTRES)


def prepared(scanner: VirtualScanner, indices: Sequence[int]) -> Iterator[Shot]:
    """Shots that are ready to be drawn."""
    for shots in _in_batches(scanner, indices):
        while shots:
            yield shots.popleft()


def _in_batches(scanner: VirtualScanner, indices: Sequence[int]) -> Iterator[deque[Shot]]:
    """Run each stage on a batch of shots, while its code is in the instruction cache.

    No batch spans two groups, whose rigs and rooms would push each other out of the caches.
    """
    for _, group in groupby(indices, scanner.scene.typical.group_of):
        yield from _batches_of_group(scanner, group)


def _batches_of_group(scanner: VirtualScanner, rest: Iterator[int]) -> Iterator[deque[Shot]]:
    waiting = deque[Shot]()
    while True:
        waiting.extend(map(scanner.shot, islice(rest, _AHEAD - len(waiting))))
        shots, size = deque[Shot](), 0
        while waiting and size < _AHEAD_BYTES:
            shots.append(waiting.popleft())
            size += shots[-1].prepared_bytes
        if not shots:
            return
        for shot in shots:
            shot.prepare()
        yield shots


def _described(scanner: VirtualScanner, indices: Sequence[int]) -> Iterator[tuple[Shot, list[Row]]]:
    for shots in _in_batches(scanner, indices):
        for facts in [[_facts(shot, each) for each in shot.subjects] for shot in shots]:
            yield shots.popleft(), facts


def _facts(shot: Shot, subject: Subject) -> Row:
    """What is stored of a subject, and needs no light."""
    return {
        **subject.summary,
        "shape": list(shape_of(shot, subject).items()),
        "pose": subject.pose,
        "joints": subject.joints,
        "joints_2d": shot.rig.camera.project(subject.joints),
    }


def _labels(shot: Shot, facts: Sequence[Row]) -> Row:
    """The columns that say what a scan is of, given the `_facts` of each subject."""
    settings, known = shot.settings, dict(zip(shot.subjects, facts, strict=True))
    return (known.get(shot.subject) or _facts(shot, shot.subject)) | {
        "index": shot.index,
        "split": split_of(_held_out_with(shot)),
        "group": settings.group_of(shot.index) if settings.group else None,
        "people": [facts[each.instance - 1] | each.summary for each in shot.people],
        "events": [event._asdict() for event in shot.events],
        "rig": _as_json(shot.rig),
    }


def _held_out_with(shot: Shot) -> str:
    """The identity that decides a scan's split: that of whatever comes again in other scans.

    Drawn people never leave their group, so a room's split holds them out too. Those
    from files come in every room, and then only they can be held out.
    """
    settings, subject = shot.settings, shot.settings.subject
    if settings.group and not (subject.mesh or subject.meshes or subject.depth or subject.gltf):
        return f"room {shot.seed}-{settings.group_of(shot.index)}"
    return (shot.subjects or [shot.subject])[0].identity


def _stripes(shot: Shot, reading: Reading) -> Row:
    """The other columns."""
    truth = Layout(*shot.truth.traces(shot.rig.lines), shot.truth.instances(shot.rig.lines))
    return _traces(reading.lines, reading.stripes.centres, truth) | {
        "exposures": [],
        "empty_centres": _as_bytes(reading.empty) if reading.empty else b"",
        "learnt": b"" if reading.stripes.learnt is None else reading.stripes.learnt.tobytes(),
        "faint": np.packbits(reading.faint).tobytes() if reading.faint else b"",
    }


def _moving_stripes(shot: MovingShot, traces: MovingTraces, empty: Shot | None) -> Row:
    sources, centres, truth = traces
    rows = zip(*(column.tolist() for column in sources), strict=True)
    return _traces(np.take(shot.lines, sources.frame), centres, truth) | {
        "exposures": list(rows),
        "empty_centres": _empty_traces(empty) if isinstance(empty, MovingShot) else b"",
        "learnt": b"",
        "faint": b"",
    }


def _traces(lines: IntArray, centres: FloatArray, truth: Layout) -> Row:
    return {
        "lines": lines,
        "centres": to_steps(centres),
        "true_lines": truth.line,
        "true_centres": to_steps(truth.centres),
        "true_parts": truth.parts.tobytes(),
        "true_instances": truth.instances.tobytes(),
    }


def shape_of(shot: Shot, subject: Subject) -> dict[str, float]:
    """What is known of how one of a scan's subjects looks."""
    return subject.shape | {"skin_tone": shot.settings.surface.skin_tone}


@lru_cache(maxsize=1)
def _as_json(rig: Rig) -> str:
    return rig.model_dump_json()


@lru_cache(maxsize=1)
def _as_bytes(empty: Reading) -> bytes:
    return _packed(empty.stripes.centres)


@lru_cache(maxsize=1)
def _empty_traces(empty: MovingShot) -> bytes:
    return _packed(measure_moving(empty).centres)


def _packed(centres: FloatArray) -> bytes:
    return np.asarray(to_steps(centres), "<i4").tobytes()
