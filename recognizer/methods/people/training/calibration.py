"""Choosing the detection thresholds and the temperature on held-out rooms."""

from collections.abc import Sequence

import numpy as np

from .....core.progress import Progress, counted
from ....estimators.tuning.calibration import fit_temperature
from ....io.arrays import Arrays
from ....io.onnx_graph import Network
from ..matching import match
from ..search import find_people
from .scans import TrainingScan

FALSE_RATES = 0.01, 0.004  # false people a scan: without an empty room, and with one
LOWEST = -2.0  # logit


def calibrate(
    detector: Network,
    pose: Network,
    scans: Sequence[TrainingScan],
    postures: list[str],
    progress: Progress,
) -> Arrays:
    """`thresholds`, which are indexed by whether there is an empty room, and `temperature`."""
    false: tuple[list[float], ...] = [], []
    logits, labels = [], []
    for scan in counted(scans, len(scans), "Calibrating", progress):
        for has_room in (False, True):
            if not (found := find_people(detector, pose, scan.points(has_room), LOWEST)):
                continue
            pairs = dict(match(found.joints, scan.joints))
            false[has_room].extend(np.delete(found.person, list(pairs)).tolist())
            logits += [found.postures[n] for n in pairs]
            labels += [postures.index(scan.labels[n]) for n in pairs.values()]
    thresholds = []
    for scores, rate in zip(false, FALSE_RATES, strict=True):
        allowed, ranked = int(rate * len(scans)), sorted(scores, reverse=True)
        thresholds.append(ranked[allowed] if allowed < len(ranked) else LOWEST)
    temperature = fit_temperature(np.array(logits), np.array(labels)) if labels else 1.0
    return {"thresholds": np.array(thresholds), "temperature": np.array(temperature)}
