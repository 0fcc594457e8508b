"""The cost of photographic frames, and a sheet of them.

python benchmarks/photographic.py times
python benchmarks/photographic.py sheet docs/images/photographic.jpg
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

import stripescan as ss
from stripescan.core.io.images import encode_image
from stripescan.sim.shot import Shot

SIZES = {(320, 240): 30, (640, 480): 12, (1920, 1440): 3}
HOME = {"look.textures": True, "room.antialiasing": 3}


def milliseconds(name: str, keys: dict, count: int, job: Callable[[Shot], object]) -> float:
    """The mean CPU time of a scan, from drawing its settings on, once the patterns are made."""
    for _ in range(2):
        scanner, start = ss.VirtualScanner(ss.load_scene(name, keys), 1), time.process_time()
        for index in range(count):
            job(scanner.shot(index))
    return 1000 * (time.process_time() - start) / count


def times() -> None:
    for size, count in SIZES.items():
        keys = {"camera.size": size}
        direct = keys | {"surface.second_bounce": False}
        found = {
            "bench, laser off": milliseconds("workbench", keys, count, Shot.room_light),
            "bench, frame": milliseconds("workbench", direct, count, lambda shot: shot.frames),
            "home, laser off": milliseconds("home", keys | HOME, count, Shot.room_light),
        }
        print(size, ", ".join(f"{name} {value:.0f} ms" for name, value in found.items()))


def sheet(output: str) -> None:
    small = {"camera.size": (400, 300), "room.ambient_lux": 1.5, "laser.lines": 1}
    benches = ss.VirtualScanner(ss.load_scene("workbench", small), 1)
    homes = ss.VirtualScanner(ss.load_scene("home", HOME | {"camera.size": (400, 300)}), 1)
    pictures = [benches.shot(index).frames[0] for index in (4, 6, 14, 15, 17, 23, 24)]
    for light in (homes.shot(index).room_light() for index in (0, 26)):
        pictures.append((255 * np.clip(0.22 * light / light.mean(), 0, 1) ** 0.45).astype(np.uint8))
    rows = [np.hstack(pictures[first : first + 3]) for first in range(0, 9, 3)]
    options = cv2.IMWRITE_JPEG_QUALITY, 82
    Path(output).write_bytes(encode_image(np.vstack(rows), ".jpg", *options))


if __name__ == "__main__":
    cv2.setNumThreads(1)
    {"times": times, "sheet": sheet}[sys.argv[1]](*sys.argv[2:])
