"""The share of an extractor's centres that lie on a reflection, on simulated shiny parts.

python benchmarks/shiny_parts.py [FOLDER]

With a folder, each frame is saved there with its centres: green are direct, and blue reflected.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from stripescan.recognizer.extraction import extract
from stripescan.scenes import load_scene
from stripescan.sim import VirtualScanner
from stripescan.sim.shot import LaserLight
from stripescan.sim.truth.points import Truth

NEAR = 3  # pixels from a true centre, within which a centre is of the direct stripe
VISIBLE = 12  # grey levels of direct light, from which a true centre should be found
BENCH = {
    "laser": {"position": [0, 0, 0.4], "lines": 1, "fan": 45, "speckle": 0.7},
    "camera": {"position": [0, 0, 0.2], "pitch": -15, "fov": 38},
    "lens": {"f_number": 4, "focus": 0.5, "glare": 0.05},
    "room": {"wall": 0.65, "width": 3, "height": 1},
    "surface": {"second_bounce": True, "mottle": 0.08, "mottle_mm": 6},
    "subject": {"labels": ["nobody"]},
}


class ShinyFrame(NamedTuple):
    """One grey frame with a stripe along its rows, and what is true of it."""

    part: str
    frame: np.ndarray
    truth: Truth
    light: LaserLight
    """In grey levels, each (height, width)."""


def _machined(rng: np.random.Generator) -> dict:
    """Oxide and tool marks give real metal the little diffuse reflection that shows a stripe."""
    keys = {"colour": (0.55, 0.9), "metalness": (0.7, 0.95), "roughness": (0.12, 0.35)}
    return {key: rng.uniform(*ends) for key, ends in keys.items()}


def _piece(size: tuple, place: tuple, yaw: float, material: dict, kind: str = "box") -> dict:
    return {"kind": kind, "size": size, "position": place, "yaw": yaw, "material": material}


def _groove(rng: np.random.Generator) -> dict:
    metal, opening, turn = _machined(rng), rng.uniform(30, 45), rng.uniform(-12, 12)
    plates = []
    for angle in (turn - opening, turn + opening):
        place = 0.06 * np.sin(np.radians(angle)), 0.56 - 0.06 * np.cos(np.radians(angle)), 0
        plates.append(_piece((0.004, 0.125, 0.2), place, angle, metal))
    return {"room.furniture": plates}


def _polished_floor(rng: np.random.Generator) -> dict:
    floor = _machined(rng) | {"roughness": rng.uniform(0.02, 0.12)}
    block = _piece((0.1, 0.08, 0.15), (rng.uniform(-0.08, 0.08), 0.55, 0), rng.uniform(0, 90), {})
    return {"surface.material.floor": floor, "room.furniture": [block]}


def _cylinder(rng: np.random.Generator) -> dict:
    across, place = rng.uniform(0.08, 0.14), (rng.uniform(-0.05, 0.05), 0.56, 0)
    return {"room.furniture": [_piece((across, across, 0.2), place, 0, _machined(rng), "column")]}


def _bracket(rng: np.random.Generator) -> dict:
    metal, yaw = _machined(rng), rng.uniform(-25, 25)
    back = -0.06 * np.sin(np.radians(yaw)), 0.5 + 0.06 * np.cos(np.radians(yaw)), 0
    foot = _piece((0.18, 0.12, 0.02), (0, 0.5, 0), yaw, metal)
    return {"room.furniture": [foot, _piece((0.18, 0.01, 0.15), back, yaw, metal)]}


def _plastic(rng: np.random.Generator) -> dict:
    keys = {"colour": (0.5, 0.9), "roughness": (0.1, 0.3), "translucency": (0.5, 0.9)}
    plastic = {
        key: rng.uniform(*ends) for key, ends in (keys | {"translucency_mm": (2, 8)}).items()
    }
    block = _piece((0.1, 0.1, 0.15), (-0.07, 0.55, 0), rng.uniform(0, 90), plastic)
    rod = _piece((0.09, 0.09, 0.15), (0.07, 0.53, 0), 0, plastic, "column")
    return {"room.furniture": [block, rod]}


PARTS = {
    "groove": _groove,
    "polished floor": _polished_floor,
    "cylinder": _cylinder,
    "bracket": _bracket,
    "plastic": _plastic,
}


def shiny_frames(
    each: int = 12, seed: int = 0, size: tuple[int, int] = (640, 480)
) -> Iterator[ShinyFrame]:
    """Frames of every part, each with its own shape, finish and beam.

    The upper quartile of the direct stripe's heights is from 0.5 to 1.5 times white.
    """
    for number in range(each * len(PARTS)):
        rng, part = np.random.default_rng([seed, number]), list(PARTS)[number % len(PARTS)]
        keys = {"camera.size": size, "laser.tilt": [rng.uniform(-37, -28)] * 2}
        keys |= {"laser.roll": rng.uniform(-6, 6), "laser.divergence_mrad": rng.uniform(3, 10)}
        keys |= {"surface.wall": rng.uniform(0.2, 0.8), "surface.floor": rng.uniform(0.2, 0.7)}
        keys |= PARTS[part](rng)
        shot = VirtualScanner(load_scene(BENCH, keys), seed + number).shot(0)
        light, laser = (
            np.array(shot.laser_light())[:, 0] * shot.settings.sensor.gain,
            shot.settings.laser,
        )
        scale = 255 * rng.uniform(0.5, 1.5) / np.percentile(_at(light[0], shot.truth.pixels), 75)
        keys["laser.power_mw"] = laser.power_mw * float(scale)
        shot = VirtualScanner(load_scene(BENCH, keys), seed + number).shot(0)
        yield ShinyFrame(part, shot.frames[0], shot.truth, LaserLight(*light * scale))


def _at(image: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    u, v = np.rint(pixels).astype(int).clip(0, np.array(image.shape[::-1]) - 1).T
    return image[v, u]


def _is_near(pixels: np.ndarray, others: np.ndarray) -> np.ndarray:
    return KDTree(others).query(pixels)[0] <= NEAR


def on_reflections(shiny: ShinyFrame, centres: np.ndarray) -> np.ndarray:
    """Which centres (N, 2) are off the true stripe, where most of the light is indirect."""
    indirect = _at(shiny.light.indirect, centres) > _at(shiny.light.direct, centres)
    return indirect & ~_is_near(centres, shiny.truth.pixels)


def default_centres(frame: np.ndarray) -> np.ndarray:
    return extract(frame[None], stripes=None).points()[1]


def score(
    extractor: Callable[[np.ndarray], np.ndarray], frames: Iterable[ShinyFrame]
) -> dict[str, dict[str, float]]:
    """For each part and for `all`, two shares. `extractor` gives a frame's centres, as u and v.

    `reflected` is the share of its centres that lie on a reflection. `found` is the share of the
    visible true centres that it found, so that silence does not score well.
    """
    counts: dict[str, Counter] = defaultdict(Counter)
    for shiny in frames:
        centres, true = np.reshape(extractor(shiny.frame), (-1, 2)), shiny.truth.pixels
        true = true[_at(shiny.light.direct, true) >= VISIBLE]
        counts[shiny.part].update(
            centres=len(centres),
            reflected=on_reflections(shiny, centres).sum(),
            true=len(true),
            found=_is_near(true, centres).sum(),
        )
    counts["all"] = sum(counts.values(), Counter())
    return {
        part: {"reflected": n["reflected"] / (n["centres"] or 1), "found": n["found"] / n["true"]}
        for part, n in counts.items()
    }


def _saved(frames: Iterable[ShinyFrame], folder: Path) -> Iterator[ShinyFrame]:
    folder.mkdir(parents=True, exist_ok=True)
    for number, shiny in enumerate(frames):
        picture, centres = np.dstack([shiny.frame] * 3), default_centres(shiny.frame)
        u, v = np.rint(centres).astype(int).T
        picture[v, u] = np.where(on_reflections(shiny, centres)[:, None], (255, 90, 0), (0, 200, 0))
        cv2.imwrite(str(folder / f"{number:02}-{shiny.part.replace(' ', '-')}.png"), picture)
        yield shiny


if __name__ == "__main__":
    shown = _saved(shiny_frames(), Path(sys.argv[1])) if sys.argv[1:] else shiny_frames()
    print("| Part | Centres on a reflection | Of the visible stripe, found |")
    for name, shares in score(default_centres, shown).items():
        print(f"| {name} | {100 * shares['reflected']:.1f} % | {100 * shares['found']:.1f} % |")
