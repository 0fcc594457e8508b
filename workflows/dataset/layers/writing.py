"""The optional layers of a scan, as the files of one WebDataset sample."""

import io
import json
import tarfile
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np

from ....core.arrays import IntArray
from ....core.capture import ALL_LINES
from ....core.io.png import encode_png
from ....core.reading import Reading
from ....sim.shot import Shot
from ....sim.truth.maps import surfaces
from ....sim.truth.masks import FrameMasks
from ...captures.moving_traces import MovingTraces
from ...captures.point_clouds import points_of
from ..manifest import Layer, sample_key
from .coco import annotate

_DEEPEST = 65.535  # metres, in 16 bits of millimetres


def add_sample(
    archive: tarfile.TarFile,
    shot: Shot,
    reading: Reading | MovingTraces,
    row: Mapping[str, Any],
    layers: Collection[Layer],
) -> None:
    """Append the files of one scan."""
    labels = {key: row[key] for key in ("index", "label", "subject", "split", "group")}
    labels |= {"people": [each.summary for each in shot.people]}
    files = [("json", json.dumps(labels | {"lines": shot.lines}).encode())]
    for suffix, data in chain(files, _files(shot, reading, layers)):
        entry = tarfile.TarInfo(f"{sample_key(shot.index)}.{suffix}")
        entry.size = len(data)
        archive.addfile(entry, io.BytesIO(data))


def _files(
    shot: Shot, reading: Reading | MovingTraces, layers: Collection[Layer]
) -> Iterator[tuple[str, bytes]]:
    if "frames" in layers:
        for number, frame in enumerate(shot.frames):
            yield f"{number:03}.png", encode_png(frame)
        if shot.off is not None:
            yield "off.png", encode_png(shot.off)
    if "stripes" in layers:
        yield "stripes.png", encode_png(_stripe_mask(shot))
    if "masks" in layers:
        centres = []
        for number, each in enumerate(FrameMasks(shot)):
            centres.append(each.centres)
            yield f"mask{number:03}.png", encode_png(each.mask)
        yield "centres.npy", _npy(np.concatenate(centres))
    if "points" in layers:
        truth = shot.truth
        yield "true_points.npy", _npy(np.column_stack([truth.points, truth.line, truth.part]))
        yield "true_instances.npy", _npy(truth.instance, np.uint8)
        if ALL_LINES not in shot.lines:
            yield "points.npy", _npy(_measured_points(shot, reading))
    if {"parts", "instances", "depth", "keypoints"}.isdisjoint(layers):
        return
    depth, parts, instances = maps = surfaces(shot)
    if "parts" in layers:
        yield "parts.png", encode_png(parts)
    if "instances" in layers:
        yield "instances.png", encode_png(instances)
    if "depth" in layers:
        millimetres = np.rint(1000 * np.where(depth < _DEEPEST, depth, 0))
        yield "depth.png", encode_png(millimetres.astype(np.uint16))
    if "keypoints" in layers:
        name = f"{sample_key(shot.index)}.scan.png"
        yield "scan.png", encode_png(shot.frames.max(axis=0))
        yield "coco.json", json.dumps(annotate(shot, name, maps)).encode()


def _measured_points(shot: Shot, reading: Reading | MovingTraces) -> np.ndarray:
    """x, y, z and the line of each."""
    if isinstance(reading, Reading):
        cloud = points_of(reading)
        return np.column_stack([cloud.points, cloud.line])
    points = reading.sources.points(shot.rig, reading.centres)
    found = np.isfinite(points[..., 0])
    return np.column_stack([points[found], reading.sources.line[np.nonzero(found)[0]]])


def _stripe_mask(shot: Shot) -> IntArray:
    mask = np.zeros(shot.rig.camera.size[::-1], np.uint16)
    u, v = np.rint(shot.truth.pixels).astype(int).T
    mask[v, u] = shot.truth.line + 1
    return mask


def _npy(table: np.ndarray, kind: type = np.float32) -> bytes:
    buffer = io.BytesIO()
    np.save(buffer, table.astype(kind))
    return buffer.getvalue()
