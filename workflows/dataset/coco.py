"""COCO keypoints: one scan's annotation, and the file that gathers them."""

import json
import shutil
import tarfile
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.labels import Part
from ...sim.bodies.skeleton import INDEX
from ...sim.shot import Shot

_FACE = ("nose", "left_eye", "right_eye", "left_ear", "right_ear")  # which the skeleton lacks
_LIMBS = ("shoulder", "elbow", "wrist", "hip", "knee", "ankle")
NAMES = (*_FACE, *(f"{side}_{name}" for name in _LIMBS for side in ("left", "right")))
_BONES = [(6, 7), (12, 13), (6, 12), (7, 13), *((n, n + 2) for n in (6, 7, 8, 9, 12, 13, 14, 15))]
_PERSON = {"id": 1, "name": "person", "supercategory": "person"}
_WORN = [part for part in Part if Part.SUBJECT <= part <= Part.SKIRT and part != Part.SEAT]
_BURIED = 0.2  # metres; a joint this far behind the surface is hidden by more than its own flesh
_HIDDEN, _VISIBLE = 1, 2


def annotate(shot: Shot, file_name: str, depth: FloatArray, parts: IntArray) -> dict[str, Any]:
    """A scan's `image`, and its `annotation`, which is None unless a person is in view."""
    camera, joints = shot.rig.camera, shot.subject.joints
    width, height = camera.size
    image = {"id": shot.index, "file_name": file_name, "width": width, "height": height}
    person = np.isin(parts, _WORN)
    if not len(joints) or not person.any():
        return {"image": image, "annotation": None}
    chosen = joints[[INDEX[name] for name in NAMES[len(_FACE) :]]]
    keypoints = [0.0, 0.0, 0] * len(_FACE)
    for (u, v), z in zip(camera.project(chosen).tolist(), camera.local(chosen)[:, 2], strict=True):
        if 0 <= u <= width - 1 and 0 <= v <= height - 1:
            shows = depth[round(v), round(u)] > z - _BURIED
            keypoints += [round(u, 2), round(v, 2), _VISIBLE if shows else _HIDDEN]
        else:
            keypoints += [0.0, 0.0, 0]
    annotation = {
        "id": shot.index + 1,  # COCO's scoring takes 0 for no match
        "image_id": shot.index,
        "category_id": _PERSON["id"],
        "iscrowd": 0,
        "bbox": cv2.boundingRect(person.astype(np.uint8, order="C")),
        "area": int(person.sum()),
        "keypoints": keypoints,
        "num_keypoints": sum(map(bool, keypoints[2::3])),
        "posture": shot.subject.label,
    }
    return {"image": image, "annotation": annotation}


def write_keypoints(archives: Iterable[Path], path: Path) -> None:
    """Gather the annotations in tar shards into one COCO file, a scan at a time."""
    head = {
        "info": {"description": "Simulated by stripescan", "version": "1"},
        "categories": [_PERSON | {"keypoints": NAMES, "skeleton": _BONES}],
    }
    with (
        path.open("w", encoding="utf-8") as file,
        tempfile.TemporaryFile("w+", encoding="utf-8", dir=path.parent) as later,
    ):
        file.write(json.dumps(head)[:-1] + ', "images": [')
        commas = {"image": "", "annotation": ""}
        for sample in _samples(archives):
            for key, target in ("image", file), ("annotation", later):
                if sample[key]:
                    target.write(f"{commas[key]}\n{json.dumps(sample[key])}")
                    commas[key] = ","
        file.write('], "annotations": [')
        later.seek(0)
        shutil.copyfileobj(later, file)
        file.write("]}\n")


def _samples(archives: Iterable[Path]) -> Iterator[dict[str, Any]]:
    for path in archives:
        with tarfile.open(path, "r:") as archive:
            for member in archive:
                if member.name.endswith(".coco.json") and (file := archive.extractfile(member)):
                    yield json.load(file)
