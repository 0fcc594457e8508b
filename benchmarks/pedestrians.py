"""Fuzzy c-means beside scikit-fuzzy, and HOG and detection beside OpenCV, by CPU time.

python benchmarks/faces_and_pedestrians.py clusters
python benchmarks/faces_and_pedestrians.py hog IMAGE
python benchmarks/faces_and_pedestrians.py detectors FOLDER DETECTOR...

The last two need an OpenCV with HOGDescriptor; docs/pedestrians.md says how to borrow one.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from stripescan.core.images import read_image
from stripescan.recognizer.pedestrians.detector import Detector
from stripescan.recognizer.pedestrians.hog import CELL, hog_blocks
from stripescan.recognizer.rbf.estimators import FuzzyCMeans
from stripescan.workflows.people.photographs import find_pictures
from stripescan.workflows.people.scoring import our_finder, score_finder, stock_finder

# Samples, features, clusters and fuzzifier: Iris, the faces, the pedestrians, and ten times those.
PROBLEMS = (150, 4, 3, 2.0), (874, 30, 8, 2.3), (2395, 50, 10, 1.2), (24000, 50, 10, 1.2)
PASSES = 30


def milliseconds(job: Callable[[], object]) -> float:
    """The least CPU time of five trials."""
    trials = []
    for _ in range(5):
        start, runs = time.process_time(), 0
        while (spent := time.process_time() - start) < 0.03 or not runs:
            job()
            runs += 1
        trials.append(1000 * spent / runs)
    return min(trials)


def cluster_jobs(samples: int, features: int, count: int, fuzzifier: float) -> dict[str, tuple]:
    """Ours and scikit-fuzzy's, for each job. Both fit for the same number of passes."""
    from skfuzzy import cmeans, cmeans_predict

    rng = np.random.default_rng(0)
    points = rng.normal(size=(count, features))[rng.integers(count, size=samples)]
    points += rng.normal(size=points.shape)
    ours = FuzzyCMeans(count, fuzzifier, tol=0, max_iter=PASSES, random_state=0).fit(points)
    # One pass is all that a prediction needs, so scikit-fuzzy is allowed no more.
    predict = partial(cmeans_predict, cntr_trained=ours.cluster_centers_, m=fuzzifier, error=0)
    return {
        "fit": (partial(ours.fit, points), partial(cmeans, points.T, count, fuzzifier, 0, PASSES)),
        "predict": (partial(ours.transform, points), partial(predict, points.T, maxiter=1)),
        "one": (partial(ours.transform, points[:1]), partial(predict, points[:1].T, maxiter=1)),
    }


def clusters() -> None:
    for problem in PROBLEMS:
        for name, jobs in cluster_jobs(*problem).items():
            ours, theirs = map(milliseconds, jobs)
            print(f"{problem} {name}: {ours:.3f} ms against {theirs:.3f}, {theirs / ours:.1f}×")


def hog(path: str) -> None:
    image = read_image(Path(path))
    height, width = (side // CELL * CELL for side in image.shape[:2])
    image = np.ascontiguousarray(image[:height, :width])
    # A clip that is never reached leaves plain L2, and OpenCV then scales each block to length 1.
    peer = cv2.HOGDescriptor((width, height), (16, 16), (8, 8), (8, 8), 9, 1, -1, 0, 10.0, True)
    blocks = hog_blocks(image).swapaxes(0, 1).reshape(-1, 36)
    lengths = np.linalg.norm(blocks, axis=1, keepdims=True)
    error = abs(blocks / (lengths + 1e-3) - peer.compute(image).reshape(-1, 36)).max()
    ours, theirs = (milliseconds(partial(job, image)) for job in (hog_blocks, peer.compute))
    print(f"{ours:.2f} ms against {theirs:.2f}, {theirs / ours:.1f}×; within {error:.4f}")


def detectors(folder: str, *models: str) -> None:
    finders = {model: our_finder(Detector.load(model)) for model in models}
    pictures = find_pictures(Path(folder))
    for name, finder in (finders | {"OpenCV": stock_finder()}).items():
        print(f"{name}: {score_finder(finder, pictures) if finder else 'not installed'}")


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        {"clusters": clusters, "hog": hog, "detectors": detectors}[sys.argv[1]](*sys.argv[2:])
