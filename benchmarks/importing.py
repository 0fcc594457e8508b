"""How long `import` takes for a turntable's 2-megapixel frames, and in how much memory.

    python benchmarks/importing.py [SUFFIX...]

The frames are colour noise over a gradient, which compresses as badly as a lit room does.
The video encoders smooth it.
"""

import os
import subprocess
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

import cv2
import numpy as np

from stripescan.scenes import load_scene
from stripescan.scenes.geometry import build_rig

COUNT, SIZE = 400, (1232, 1640)
CODECS = {".mp4": "mp4v", ".avi": "MJPG"}
# Linux's own count of the peak, as `getrusage` would include this process's.
TIMED = """
import atexit, time
from stripescan.cli.main import main
peak = lambda: open("/proc/self/status").read().split("VmHWM:")[1].split()[0]
atexit.register(lambda: print(time.process_time(), peak()))
main()
"""


def record(folder: Path, suffix: str, pictures: list[np.ndarray]) -> Path:
    """A few pictures, over and over, as a video or as a folder of links."""
    if codec := CODECS.get(suffix):
        path = folder / f"scan{suffix}"
        video = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*codec), 30, SIZE)
        for picture in islice(cycle(pictures), COUNT):
            video.write(picture)
        video.release()
        return path
    (folder / "frames").mkdir()
    for number, picture in enumerate(pictures):
        cv2.imwrite(str(folder / f"{number}{suffix}"), picture)
    for number in range(COUNT):
        os.link(folder / f"{number % len(pictures)}{suffix}", folder / f"frames/{number}{suffix}")
    return folder / "frames"


def measure(words: str) -> str:
    done = subprocess.run(
        [sys.executable, "-c", TIMED, *words.split()], capture_output=True, check=True
    )
    seconds, kilobytes = map(float, done.stdout.split()[-2:])
    return f"{seconds:.1f} s of CPU, {kilobytes / 1024:.0f} MB"


if __name__ == "__main__":
    rng, ramp = np.random.default_rng(0), np.linspace(30, 160, SIZE[0])[:, None]
    pictures = [(ramp + rng.normal(0, 3, (*SIZE[::-1], 3))).astype(np.uint8) for _ in range(2)]
    for suffix in sys.argv[1:] or (".jpg", ".png", *CODECS):
        with tempfile.TemporaryDirectory() as name:
            build_rig(load_scene("turntable").typical).save(f"{name}/rig.toml")
            words = (
                f"import {record(Path(name), suffix, pictures)} --rig {name}/rig.toml --turn 0.9"
            )
            for count in COUNT // 10, COUNT:
                cost = measure(f"{words} --frames :{count} -o {name}/{count}")
                print(f"{count} frames of {suffix}: {cost}", flush=True)
