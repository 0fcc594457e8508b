"""HOG and the detectors' scores, beside OpenCV's.

python benchmarks/pedestrians.py hog IMAGE
python benchmarks/pedestrians.py detectors FOLDER DETECTOR...
python benchmarks/pedestrians.py starter FOLDER SEED...

The first two need an OpenCV with HOGDescriptor; docs/papers/pedestrians.md says how to borrow one.
"""

import sys
from pathlib import Path

import cv2
import numpy as np

from stripescan.core.io.images import read_image
from stripescan.recognizer.features.hog import CELL, hog_blocks
from stripescan.recognizer.methods.pedestrians.detector import Detector
from stripescan.workflows.detection.photographs import find_pictures
from stripescan.workflows.detection.scoring import our_finder, score_finder, stock_finder
from stripescan.workflows.detection.starter import train_starter


def hog(path: str) -> None:
    image = read_image(Path(path))
    height, width = (side // CELL * CELL for side in image.shape[:2])
    image = np.ascontiguousarray(image[:height, :width])
    # A clip that is never reached leaves plain L2, and OpenCV then scales each block to length 1.
    peer = cv2.HOGDescriptor((width, height), (16, 16), (8, 8), (8, 8), 9, 1, -1, 0, 10.0, True)
    blocks = hog_blocks(image).swapaxes(0, 1).reshape(-1, 36)
    lengths = np.linalg.norm(blocks, axis=1, keepdims=True)
    error = abs(blocks / (lengths + 1e-3) - peer.compute(image).reshape(-1, 36)).max()
    print(f"within {error:.4f}")


def detectors(folder: str, *models: str) -> None:
    finders = {model: our_finder(Detector.load(model)) for model in models}
    pictures = find_pictures(Path(folder))
    for name, finder in (finders | {"OpenCV": stock_finder()}).items():
        print(f"{name}: {score_finder(finder, pictures) if finder else 'not installed'}")


def starter(folder: str, *seeds: str) -> None:
    pictures = find_pictures(Path(folder))
    for seed in seeds:
        print(f"seed {seed}: {score_finder(our_finder(train_starter(int(seed))), pictures)}")


if __name__ == "__main__":
    {"hog": hog, "detectors": detectors, "starter": starter}[sys.argv[1]](*sys.argv[2:])
