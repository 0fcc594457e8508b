"""Finding people: propose, verify, look again, and suppress duplicates."""

import numpy as np

from ....core.arrays import FloatArray
from ...geometry.scan_points import ScanPoints
from ...io.onnx_graph import Network
from .matching import WAIST
from .networks import PoseEstimates, estimate, propose

DOUBT = 1.0  # logits below the threshold, at which a second look is still worth its time
SAME_BODY = 0.5  # metres between two estimates of one person's waist
DETECTOR_WEIGHT = 0.5  # its peaks are low on whoever lies, as their waist is hard to place


def presence(margin: FloatArray) -> FloatArray:
    """The probability that somebody is there, from a `person` logit less its threshold."""
    return 1 / (1 + np.exp(-1.2 - 0.7 * margin))


def find_people(
    detector: Network, pose: Network, scan: ScanPoints, threshold: float
) -> PoseEstimates | None:
    """Everyone whose `person` logit passes `threshold`, surest first, or None."""
    centres, logits = propose(detector, scan)
    if not len(centres):
        return None
    first, logits = estimate(pose, scan, centres), DETECTOR_WEIGHT * logits
    likely = np.flatnonzero(first.person + logits > threshold - DOUBT)
    if not len(likely):
        return None
    # Test-time augmentation: the mirror image, centred on the first estimate.
    first = first.rows(likely)
    second = estimate(pose, scan, first.joints[:, WAIST], mirrored=True)
    both = PoseEstimates._make((a + b) / 2 for a, b in zip(first, second, strict=True))
    both = both._replace(person=both.person + logits[likely])
    kept: list[int] = []
    for n in np.argsort(-both.person).tolist():
        apart = np.linalg.norm(both.joints[kept, WAIST] - both.joints[n, WAIST], axis=1)
        if both.person[n] > threshold and (apart > SAME_BODY).all():
            kept.append(n)
    return both.rows(kept) if kept else None
