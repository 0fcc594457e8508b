"""Training pictures from the simulator's lit frames, whose boxes are known."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.errors import InputError
from ...core.labels import Part
from ...core.progress import Progress, counted, silent
from ...core.streams import stream
from ...recognizer.features.pixels import eight_bits, grey
from ...recognizer.features.sliding_window import WINDOW, cut_window
from ...recognizer.methods.pedestrians.clutter import clutter
from ...recognizer.methods.pedestrians.pictures import NOBODY, Picture, is_upright
from ...scenes.safety import INFRARED_NM
from ...scenes.scene import load_scene
from ...sim.scanner import VirtualScanner
from ...sim.shot import Shot
from ...sim.truth.maps import surfaces

MAX_BYTES = 2**32
CLUTTER_SIDE = 240
# Behind an infrared filter, a room under LED lamps is black. This camera sees it in red light.
_RED_CAMERA = {
    "laser.wavelength_nm": 650,
    "lens.f_number": 1.4,
    "lens.transmission": 0.9,
    "lens.filter_nm": 25,
    "lens.filter_centre_nm": None,
    "lens.filter_index": None,
    "sensor.preset": "ccd",
    "sensor.exposure_ms": 2,
    "room.lamp": "flat",
}


def simulated_pictures(
    scene: str | Path,
    count: int,
    seed: int = 0,
    copies: int = 0,
    overrides: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> Iterator[Picture]:
    """Laser-off frames of a scene, each followed by `copies` crops of its person amid clutter.

    A scene with an infrared filter is pictured in red light instead.
    """
    lit = load_scene(scene, overrides or {})
    if lit.typical.lens.filter_nm and lit.typical.laser.wavelength_nm > INFRARED_NM:
        lit = load_scene(scene, {**(overrides or {}), **_RED_CAMERA})
    scanner = VirtualScanner(lit, seed)
    for index in counted(range(count), count, "Simulating lit frames", progress):
        shot, source = scanner.shot(index), f"{scene}#{index}"
        if not shot.settings.room.ambient_lux or shot.off is None:
            raise InputError(f"{scene}: the room is dark; a detector needs room.ambient_lux")
        if count * shot.off.size > MAX_BYTES:
            raise InputError(f"{scene}: {count} frames of this size need over {MAX_BYTES >> 30} GB")
        frame, masks = eight_bits(shot.off), person_masks(shot)
        boxes = np.array(list(map(box_of, masks)), float) if masks else NOBODY
        yield Picture.holding(frame, boxes, source, shot.subject.identity)
        if copies and len(boxes) and is_upright(boxes[0]):
            rng = stream(seed, index, "clutter")
            behind = clutter(CLUTTER_SIDE, CLUTTER_SIDE, rng)
            for _ in range(copies):
                crop = _pasted(grey(frame), masks[0], boxes[0], behind, rng)
                yield Picture.holding(crop, None, source, shot.subject.identity)


def person_masks(shot: Shot) -> list[BoolArray]:
    """The pixels of each person in view."""
    people = [number for number, each in enumerate(shot.subjects, 1) if each.is_person]
    if not people:
        return []
    _, parts, instances = surfaces(shot)
    masks = ((instances == number) & (parts != Part.SEAT.value) for number in people)
    return [mask for mask in masks if mask.any()]


def box_of(mask: BoolArray) -> tuple[int, int, int, int]:
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8, order="C"))
    return left, top, left + width, top + height


def _pasted(
    frame: IntArray, person: BoolArray, box: FloatArray, behind: IntArray, rng: np.random.Generator
) -> IntArray:
    """Copy-paste augmentation: a person, widened and relit, over any part of `behind`."""
    box = box + (box[3] - box[1]) * rng.normal([0, -0.02, 0, 0.02], 0.015)
    levels = np.minimum(np.arange(256) / max(np.percentile(frame[person], 99), 1), 1)
    levels = rng.uniform(100, 255) * levels ** rng.uniform(0.4, 1)
    mask = person.view(np.uint8)
    layers = np.dstack([cv2.LUT(frame, levels.astype(np.uint8)) * mask, 255 * mask])
    figure, cover = cut_window(layers, box, stretch=rng.uniform(1, 1.2)).transpose(2, 0, 1)
    left, top = rng.integers(np.subtract(CLUTTER_SIDE, WINDOW))
    window = figure + behind[top : top + WINDOW[1], left : left + WINDOW[0]] * (1 - cover / 255)
    return np.minimum(cv2.GaussianBlur(window, (0, 0), rng.uniform(0.4, 0.9)), 255).astype(np.uint8)
