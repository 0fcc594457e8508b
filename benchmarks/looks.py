"""Real stripes beside those of the scenes that `fit` writes for them.

Usage: python benchmarks/looks.py SHEET.png [SET...]

The sheet holds other people's photographs, so keep it out of the repository.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import cv2
import numpy as np

from stripescan.core.io.images import encode_image
from stripescan.workflows.fitting import Fit, fit
from stripescan.workflows.fitting.report import typical_piece

STRIPES = Path(os.environ.get("STRIPESCAN_DATA", "../shared/data")) / "stripes"
SETS = (
    "circles-bright-room/laser",
    "chess-white-margin/laser",
    "chess-green/laser",
    "steps/step_3.68mm",
    "carpet",
    "bust",
)
SIDE, ZOOM = 96, 4


def pair(name: str, found: Fit) -> np.ndarray:
    tiles = []
    for label, samples in ((name, found.footage.samples), ("simulated", found.rendered)):
        crop = typical_piece(samples, (SIDE, SIDE))[1]
        crop = crop if crop.ndim == 3 else np.dstack([crop] * 3)
        large = cv2.resize(crop, None, fx=ZOOM, fy=ZOOM, interpolation=cv2.INTER_NEAREST)
        tile = cv2.copyMakeBorder(large, 24, 2, 2, 2, cv2.BORDER_CONSTANT, value=(255, 255, 255))
        tiles.append(cv2.putText(tile, label, (4, 17), cv2.FONT_HERSHEY_SIMPLEX, 0.55, (0, 0, 0)))
    return np.hstack(tiles)


def main(sheet: Path, names: list[str]) -> None:
    print("| Set | Frames | Within 15 % | Median | Misses, % | CPU s |\n" + "|---" * 6 + "|")
    pairs = []
    for name in names:
        start = time.process_time()
        with tempfile.TemporaryDirectory() as folder:
            found = fit([STRIPES / name], Path(folder) / "scene.toml")
        seconds, shares = time.process_time() - start, found.differences
        misses = ", ".join(f"{each} {100 * shares[each]:+.0f}" for each in found.misses)
        within = f"{len(shares) - len(found.misses)} of {len(shares)}"
        median = f"{100 * np.median(np.abs(list(shares.values()))):.0f} %"
        row = name, len(found.footage.samples), within, median, misses, f"{seconds:.0f}"
        print("|", " | ".join(map(str, row)), "|", flush=True)
        pairs.append(pair(name, found))
    pairs += [np.full_like(pairs[0], 255)] * (len(pairs) % 2)
    rows = [np.hstack(pairs[k : k + 2]) for k in range(0, len(pairs), 2)]
    sheet.write_bytes(encode_image(np.vstack(rows)))


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:] or list(SETS))
