"""Training pictures from the simulator's lit frames, whose boxes are known."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.errors import InputError
from ...core.labels import NOT_A_PERSON, Part
from ...core.progress import Progress, counted, silent
from ...core.streams import stream
from ...recognizer.media.frames import eight_bits, grey
from ...recognizer.pedestrians.clutter import clutter
from ...recognizer.pedestrians.pictures import NOBODY, Picture, is_upright
from ...recognizer.pedestrians.windows import WINDOW, cut_window
from ...scenes.scene import load_scene
from ...sim.layers import NOTHING, surfaces
from ...sim.scanner import VirtualScanner

MAX_BYTES = 2**32


def simulated_pictures(
    scene: str | Path,
    count: int,
    seed: int = 0,
    copies: int = 0,
    overrides: Mapping[str, Any] | None = None,
    progress: Progress = silent,
) -> Iterator[Picture]:
    """Laser-off frames of a scene, each followed by `copies` crops of its person amid clutter."""
    scanner = VirtualScanner(load_scene(scene, overrides or {}), seed)
    for index in counted(range(count), count, "Simulating lit frames", progress):
        shot, source = scanner.shot(index), f"{scene}#{index}"
        if not shot.settings.room.ambient_lux or shot.off is None:
            raise InputError(f"{scene}: the room is dark; a detector needs room.ambient_lux")
        if count * shot.off.size > MAX_BYTES:
            raise InputError(f"{scene}: {count} frames of this size need over {MAX_BYTES >> 30} GB")
        frame, person, boxes = eight_bits(shot.off), np.zeros((1, 1), bool), NOBODY
        if shot.subject.label not in NOT_A_PERSON:
            parts = surfaces(shot).parts
            person = (parts >= Part.SUBJECT) & (parts != NOTHING) & (parts != Part.SEAT)
        if person.any():
            left, top, width, height = cv2.boundingRect(person.astype(np.uint8, order="C"))
            boxes = np.array([[left, top, left + width, top + height]], float)
        yield Picture(frame.view, boxes, source, shot.subject.identity)
        rng = stream(seed, index, "clutter")
        for box in filter(is_upright, np.repeat(boxes, copies, axis=0)):
            crop = _amid_clutter(grey(frame), person, box, rng)
            yield Picture(crop.view, None, source, shot.subject.identity)


def _amid_clutter(
    frame: IntArray, person: BoolArray, box: FloatArray, rng: np.random.Generator
) -> IntArray:
    """A window on a person alone, a little stouter and lit anew, before other things."""
    height = box[3] - box[1]
    box = box + height * rng.normal([0, -0.02, 0, 0.02], 0.015)
    levels = np.minimum(np.arange(256) / max(np.percentile(frame[person], 99), 1), 1)
    levels = rng.uniform(60, 255) * levels ** rng.uniform(0.4, 1)
    mask = person.view(np.uint8)
    layers = np.dstack([cv2.LUT(frame, levels.astype(np.uint8)) * mask, 255 * mask])
    figure, cover = cut_window(layers, box, stretch=rng.uniform(1, 1.15)).transpose(2, 0, 1)
    behind = clutter(2 * WINDOW[1], 2 * WINDOW[1], rng, shapes=20)
    behind = behind[WINDOW[1] // 2 :, WINDOW[1] :][: WINDOW[1], : WINDOW[0]]
    window = cv2.GaussianBlur(figure + behind * (1 - cover / 255), (0, 0), 0.5)
    return np.minimum(window, 255).astype(np.uint8)
