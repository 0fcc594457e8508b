"""The extractor, with no options, on the real photographs in STRIPESCAN_DATA.

    python benchmarks/photographs.py [OVERLAYS]

Laser-off frames are withheld. OVERLAYS is a folder for a picture of each answer.
"""

import csv
import os
import sys
import time
from collections import defaultdict
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from stripescan.core import read_image
from stripescan.core.io.images import IMAGE_SUFFIXES, encode_image
from stripescan.core.stripes import Stripes
from stripescan.recognizer.extraction import extract
from stripescan.workflows.reports.overlays import overlay

DATA = Path(os.environ.get("STRIPESCAN_DATA", "../shared/data"))
NEAR = 4  # pixels: about what the labelled points are good to


def photographs(folder: str) -> list[Path]:
    return sorted(path for path in (DATA / folder).rglob("*") if path.suffix in IMAGE_SUFFIXES)


def has_laser(path: Path) -> bool:
    return not (
        path.parent.name == "board" or path.stem.endswith("off") or "pennfudan" in path.parts
    )


def stripes_of(path: Path) -> Stripes:
    found = extract((image := read_image(path))[None], stripes=None)
    for folder in map(Path, sys.argv[1:]):
        folder.mkdir(exist_ok=True)
        name = "-".join(path.relative_to(DATA).with_suffix(".jpg").parts)
        (folder / name).write_bytes(encode_image(overlay(image, found.points()[1]), ".jpg"))
    return found


def hard_stripes() -> None:
    labelled = defaultdict(list)
    with (DATA / "hard_stripes" / "points.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            labelled[row["image"]].append((float(row["u"]), float(row["v"])))
    for path in photographs("hard_stripes"):
        pixels = stripes_of(path).points()[1]
        misses = [np.hypot(*(pixels - p).T).min(initial=np.inf) for p in labelled[path.name]]
        right = max(misses) <= NEAR if misses else not len(pixels)
        print(
            f"{path.stem}: {'right' if right else 'WRONG'}; {len(pixels)} centres",
            np.round(misses, 1),
        )


def other_sets() -> None:
    sets, false, without = defaultdict(list), [], 0
    for path in photographs("stripes") + photographs("pedestrians/pennfudan"):
        found = stripes_of(path)
        count = len(found.points()[1])
        if has_laser(path):
            sets[path.relative_to(DATA).parts[1]].append((count, found.vertical))
        else:
            without += 1
            false += [f"{path.relative_to(DATA)} ({count})"] * bool(count)
    for name, frames in sets.items():
        counts, vertical = np.transpose(frames)
        print(
            f"{name}: a stripe in {np.count_nonzero(counts)} of {len(counts)};",
            f"{counts.min()} to {counts.max()} centres; vertical in {vertical.sum()}",
        )
    print(f"No laser: a false stripe in {len(false)} of {without}", *false, sep="\n  ")


def speed() -> None:
    image = read_image(DATA / "stripes" / "carpet" / "img0040.jpg")
    for scale in 0.5, 1, 2, 4:
        frame, times = cv2.resize(image, None, fx=scale, fy=scale)[None], []
        for _ in range(15):
            start = time.process_time()
            extract(frame, stripes=None)
            times.append(time.process_time() - start)
        print(f"{frame.shape[2]}×{frame.shape[1]}: {1000 * np.median(times):.1f} ms")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        hard_stripes()
        other_sets()
        speed()
