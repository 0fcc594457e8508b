"""The default detector's training pictures: simulated passers-by, pasted over clutter."""

from collections.abc import Iterator

import cv2
import numpy as np

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.progress import Progress, counted
from ...core.streams import stream
from ...recognizer.features.pixels import grey
from ...recognizer.features.sliding_window import WINDOW, cut_window
from ...recognizer.methods.pedestrians.clutter import clutter
from ...recognizer.methods.pedestrians.pictures import NOBODY, Picture
from ...scenes.scene import load_scene
from ...sim.scanner import VirtualScanner
from .simulated import CLUTTER_SIDE, box_of, person_masks

CLOSE_UP = {
    "group": 1,
    "look": {"fill": {"uniform": [0.2, 0.8]}, "shadow_px": 4},
    "room": {"wall": 12, "width": 30, "height": 6, "antialiasing": 2},
    "room.light_from": [{"uniform": [-1, 1]}, {"uniform": [-1, 0.3]}, {"uniform": [0.4, 1]}],
    "laser.lines": 1,
    "camera": {"size": [104, 184], "fov": 12.5, "position": [0, 0, 1.6], "pitch": -5.7},
    "lens": {"blur_px": 0.35},
    "surface.floor": {"log_uniform": [0.1, 0.5]},
    "surface.top": {"log_uniform": [0.02, 0.8]},
    "surface.bottom": {"log_uniform": [0.02, 0.4]},
    "surface.hair_tone": {"uniform": [0.3, 1]},
    "subject.distance": 7,
    "subject.bearing": 0,
    "subject.yaw": {"uniform": [-180, 180]},
    "subject.stature": {"uniform": [1.55, 1.9]},
    "subject.bmi": {"uniform": [20, 33]},
    "subject.sway": 0,
    "subject.clothes.top_fit": {"uniform": [0.4, 1]},
    "subject.clothes.bottom_fit": {"uniform": [0.4, 1]},
    "subject.clothes.hair": {"choice": ["short", "short", "thick", "long"]},
    "subject.clothes.shoes": "shoes",
    "subject.clothes.backpack": {"choice": [False, False, False, True]},
}
"""Changes to the `lobby` scene: photographic close-ups of one person, through a long lens."""
WALKING = {"subject.actions": ["walk"]}
POSED = {"subject.labels": ["walking", "walking", "walking", "attention"]}
CROWDED_BENCH = {
    "camera.size": [400, 300],
    "room.bench": {"elevation": {"uniform": [0, 15]}, "clutter": 25, "distractors": 4},
    "room.antialiasing": 2,
    "look.shadow_px": 6,
    "lens.focus": None,
}
"""Changes to the `workbench` scene, for backgrounds."""

COPIES = 2
_PEOPLE_A_BENCH, _PEOPLE_A_HEAP = 20, 6
_WIDEST = 0.42  # of their height: someone who is posed wider is no passer-by
_GROUNDED = 0.7  # the share of the copies that keep the floor and the shadow under their feet


def training_pictures(count: int, seed: int, progress: Progress) -> list[Picture]:
    """Grey crops of the people in `count` frames, and some whole frames without any."""
    rng, scanner = stream(seed, 0, "passers-by"), _scanner("workbench", CROWDED_BENCH, seed)
    lights = (scanner.shot(index).room_light() for index in range(-(-count // _PEOPLE_A_BENCH)))
    benches = [
        _developed(each, rng.uniform(0.15, 0.3) / each.clip(0, 1).mean(), rng) for each in lights
    ]
    pictures, heap = [Picture.holding(_grainy(e, rng), NOBODY, "workbench") for e in benches], None
    for number, (light, mask, identity) in enumerate(_people(count, seed, progress)):
        if heap is None or not number % _PEOPLE_A_HEAP:
            heap = clutter(CLUTTER_SIDE, CLUTTER_SIDE, rng)
        for _ in range(COPIES):
            behind = benches[rng.integers(len(benches))] if rng.random() < 0.5 else heap
            frame = _developed(light, np.exp(rng.uniform(0, 1.1)), rng)
            crop = _grainy(_in_front(frame, mask, behind, rng), rng)
            pictures.append(Picture.holding(crop, None, "lobby", identity))
    return pictures


def _scanner(name: str, changes: dict, seed: int) -> VirtualScanner:
    return VirtualScanner(load_scene(name, changes), seed)


def _people(
    count: int, seed: int, progress: Progress
) -> Iterator[tuple[FloatArray, BoolArray, str]]:
    """Each one's linear picture, pixels and identity. Three in seven are `WALKING`."""
    walking, posed = (_scanner("lobby", CLOSE_UP | each, seed) for each in (WALKING, POSED))
    for index in counted(range(count), count, "Simulating passers-by", progress):
        is_walking = index % 7 < 3
        shot = (walking if is_walking else posed).shot(index)
        (mask,) = person_masks(shot)
        left, top, right, bottom = box_of(mask)
        if is_walking or right - left < _WIDEST * (bottom - top):
            yield shot.room_light(), mask, shot.subject.identity


def _developed(light: FloatArray, gain: float, rng: np.random.Generator) -> IntArray:
    """Grey levels, by any gamma."""
    return grey((255 * np.clip(light * gain, 0, 1) ** rng.uniform(0.45, 0.7)).astype(np.uint8))


def _grainy(image: FloatArray | IntArray, rng: np.random.Generator) -> IntArray:
    noise = 2 * rng.random() * rng.standard_normal(image.shape, np.float32)
    return np.clip(image + noise, 0, 255).astype(np.uint8)


def _in_front(
    frame: IntArray, person: BoolArray, behind: IntArray, rng: np.random.Generator
) -> FloatArray:
    """A window with the person, a little widened, before any part of `behind`."""
    box = np.array(box_of(person), float)
    box += (box[3] - box[1]) * rng.normal([0, -0.01, 0, 0.01], 0.015)
    layers = np.dstack([frame, 255 * person.astype(np.uint8)])
    figure, cover = cut_window(layers, box, stretch=rng.uniform(1, 1.2)).transpose(2, 0, 1)
    if rng.random() < _GROUNDED:
        cover[rng.integers(72, 105) :] = 255
    left, top = rng.integers(np.subtract(behind.shape[::-1], WINDOW))
    behind, share = behind[top : top + WINDOW[1], left : left + WINDOW[0]], cover / np.float32(255)
    window = figure * share + behind * (1 - share)
    return np.asarray(cv2.GaussianBlur(window, (0, 0), rng.uniform(0.3, 0.8)), np.float32)
