"""Decoding one scan's layers from a tar shard, as untrusted input."""

import io
import json
import tarfile
from collections.abc import Collection
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from ....core.arrays import IntArray
from ....core.errors import InputError
from ....core.io.images import PILLOW_DAMAGE, check_side
from ..manifest import sample_key
from .coco import UNLABELLED, VISIBLE, annotations_in

IMAGES = ("stripes", "parts", "instances", "depth")
_DAMAGE = (LookupError, TypeError, ValueError, OverflowError, RecursionError, tarfile.TarError)


class StoredLayers(NamedTuple):
    """What was asked for of one scan."""

    images: dict[str, np.ndarray]
    flags: dict[int, IntArray]
    """COCO's visibility of each joint, by the instance ids of those in view."""


def read_layers(
    path: Path, checksum: str, index: int, layers: Collection[str], joints: int
) -> StoredLayers:
    """Any of `IMAGES`, `frames`, `masks` and `keypoints`, for skeletons of that many `joints`."""
    try:
        return _decoded(path, _contents(path, checksum)[sample_key(index)], layers, joints)
    except (InputError, PermissionError):
        raise
    except (*_DAMAGE, *PILLOW_DAMAGE):
        raise InputError(f"{path}: the layers of scan {index} are missing or damaged") from None


def _decoded(
    path: Path, places: dict[str, tuple[int, int]], layers: Collection[str], joints: int
) -> StoredLayers:
    with path.open("rb") as file:

        def member(name: str) -> bytes:
            file.seek(places[name][0])
            return file.read(places[name][1])

        def image(name: str) -> np.ndarray:
            # PNG alone: Pillow would hand PostScript to an interpreter.
            opened = Image.open(io.BytesIO(member(name)), formats=["PNG"])
            check_side(max(opened.size), path)
            return np.array(opened)

        images = {name: image(name) for name in layers if name in IMAGES}
        if "frames" in layers:
            images["frames"] = np.stack([image(name) for name in places if name.isdecimal()])
        if "masks" in layers:
            images["masks"] = np.stack([image(name) for name in places if name.startswith("mask")])
        people = annotations_in(json.loads(member("coco"))) if "keypoints" in layers else ()
    flags = {
        int(each["instance"]): np.array(each["joint_visibility"], int).reshape(joints)
        for each in people
    }
    return StoredLayers(images, {n: each.clip(UNLABELLED, VISIBLE) for n, each in flags.items()})


@lru_cache(maxsize=256)
def _contents(path: Path, checksum: str) -> dict[str, dict[str, tuple[int, int]]]:
    """Where each file of each sample starts in a tar shard, and how long it is."""
    places: dict[str, dict[str, tuple[int, int]]] = {}
    with tarfile.open(path, "r:") as archive:
        for member in archive:
            key, name, *_ = member.name.split(".")
            places.setdefault(key, {})[name] = member.offset_data, member.size
    return places
