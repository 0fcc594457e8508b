"""What the two stored networks make of a scan."""

from typing import Any, NamedTuple

import cv2
import numpy as np

from ....core.arrays import FloatArray
from ....core.labels import MIRROR_JOINTS
from ...features import person_crop, pillars
from ...features.person_crop import crop, crop_axes, crop_pitch, nearby
from ...geometry.scan_points import ScanPoints
from ...io.onnx_graph import Network

LEAST_LOGIT = -2.6  # of a proposal: a probability of 7 %
MOST_PROPOSALS = 16


class Proposals(NamedTuple):
    """Places that may be a person's waist, likeliest first."""

    centres: FloatArray
    """(K, 3), in the scanner's frame."""
    logits: FloatArray


class PoseEstimates(NamedTuple):
    """What the pose network makes of K places."""

    joints: FloatArray
    """(K, J, 3), in the scanner's frame."""
    embedding: FloatArray
    person: FloatArray
    """(K,): the logit that somebody is there."""
    visible: FloatArray
    """(K,): the logit of their visible share."""
    postures: FloatArray
    """(K, postures): logits."""
    supports: FloatArray

    def rows(self, which: Any) -> "PoseEstimates":
        return PoseEstimates._make(each[which] for each in self)


def propose(detector: Network, scan: ScanPoints) -> Proposals:
    """The peaks of the detector's heat map."""
    if not len(scan.points):
        return Proposals(np.empty((0, 3), np.float32), np.empty(0, np.float32))
    corner, shape = pillars.pillar_grid(scan.points)
    found = detector(pillars.pillars(scan.points, scan.change, corner, shape)[None])[0][0]
    heat = np.ascontiguousarray(found[..., 0])
    rows, columns = np.nonzero((heat > LEAST_LOGIT) & (heat == cv2.dilate(heat, np.ones((3, 3)))))
    best = np.argsort(-heat[rows, columns])[:MOST_PROPOSALS]
    rows, columns = rows[best], columns[best]
    centres = found[rows, columns, 1:]
    centres[:, :2] += corner + pillars.CELL * (np.column_stack([columns, rows]) + 0.5)
    return Proposals(centres, heat[rows, columns])


def estimate(
    network: Network, scan: ScanPoints, centres: FloatArray, mirrored: bool = False
) -> PoseEstimates:
    """Look at each of `centres` (K, 3), or at its mirror image."""
    size, channels = person_crop.SIZE, person_crop.CHANNELS
    crops = np.empty((len(centres), size, size, channels), np.float32)
    axes = np.array([crop_axes(centre) for centre in centres])
    axes[:, 0] *= -1 if mirrored else 1
    for n, centre in enumerate(centres.astype(np.float32)):
        near = nearby(scan.points, scan.change, centre, axes[n])
        crops[n] = crop(near, float(centre[2]), crop_pitch(centre, scan.eye_height))
    joints, embedding, person, visible, postures, supports = network(crops)
    joints = (joints[:, MIRROR_JOINTS] if mirrored else joints) @ axes + centres[:, None]
    return PoseEstimates(joints, embedding, person[:, 0], visible[:, 0], postures, supports)
