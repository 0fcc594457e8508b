"""The stages of training: the detector, hard-negative mining, the pose network, and calibration."""

import json
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from .....core.errors import InputError
from .....core.labels import JOINTS, SUPPORTS
from .....core.progress import Progress, counted
from ....estimators.deep.descent import RATE, descend, exported, restore
from ....features import pillars
from ....features.person_crop import CHANNELS, SIZE
from ....io.arrays import Arrays
from ....io.onnx_graph import Network
from ...example import Example
from ..matching import REACH, WAIST
from ..networks import PoseEstimates, estimate, propose
from ..settings import PeopleSettings
from .architectures import PillarDetector, PoseNetwork
from .calibration import calibrate
from .scans import GLIMPSED, NO_ROOM, WINDOW, Place, TrainingScan, crops, near_person, window

WINDOWS, CROPS = 48, 128  # in a batch
BOOTSTRAP = 0.2  # further steps, as a share of the pose network's first
RESTART = 0.7  # of the learning rate, for networks that are trained already
# Metres from the nearest waist. A proposal on someone's legs or bedding is still of them.
OFF_CENTRE, MISSED = 0.2, 0.8
MOST_MINED = 24_000  # scans
BLOCK, HELD_OUT = 100, 20  # one block of scans in so many is held out, and so are its rooms


def fit(
    examples: Iterable[Example],
    settings: PeopleSettings,
    seed: int,
    progress: Progress,
    start: Arrays | None = None,
) -> Arrays:
    """Train both networks: from nothing, or as a warm restart of those in `start`."""
    every = [TrainingScan.of(each) for each in examples]
    block = min(BLOCK, len(every) // HELD_OUT + 1)
    held = [n // block % HELD_OUT == 0 for n in range(len(every))]
    scans, held_out = ([s for s, h in zip(every, held, strict=True) if h == x] for x in (0, 1))
    postures = sorted({label for scan in every for label in scan.labels})
    if start and postures != json.loads(str(start["names.json"]))["postures"]:
        raise InputError("a warm restart needs the same postures as the first round; scan more")
    if not any((scan.visible >= GLIMPSED).any() for scan in scans):
        raise InputError("the people method needs simulated scans in which people are seen")
    torch.manual_seed(seed)
    before = [start[name] if start else None for name in ("detector.onnx", "pose.onnx")]
    arrays = {"detector.onnx": _detector(scans, settings.windows, seed, progress, before[0])}
    detector = Network("detector.onnx", arrays["detector.onnx"])
    mined = _mine(detector, scans, seed, progress)
    arrays["pose.onnx"] = _pose(scans, mined, postures, settings.crops, seed, progress, before[1])
    pose = Network("pose.onnx", arrays["pose.onnx"])
    names = {"postures": postures, "supports": SUPPORTS, "joints": JOINTS}
    arrays["names.json"] = np.array(json.dumps(names), object)
    return arrays | calibrate(detector, pose, held_out, postures, progress)


def _detector(
    scans: Sequence[TrainingScan],
    count: int,
    seed: int,
    progress: Progress,
    start: np.ndarray | None,
) -> np.ndarray:
    network = PillarDetector()
    rate = _begin(network, start)

    def loss(step: int) -> Tensor:
        rng = np.random.default_rng([seed, 0, step])
        batch = [window(scans[n], rng) for n in rng.integers(len(scans), size=WINDOWS)]
        grids, target = (torch.from_numpy(np.stack(each)) for each in zip(*batch, strict=True))
        found, heat, weight = network(grids), target[..., 0], target[..., 1]
        # Quality focal loss (Li and others, 2020), which suits a soft target.
        logits = found[..., 0]
        entropy = binary_cross_entropy_with_logits(logits, heat, reduction="none")
        focal = entropy * (logits.sigmoid() - heat) ** 2 * weight
        offsets = (found[..., 1:] - target[..., 2:]).abs().sum(3) * heat * (heat > 0.2)
        return (focal.sum() + 0.5 * offsets.sum()) / WINDOWS

    descend(network, loss, max(count // WINDOWS, 1), "Training the detector", progress, rate)
    return exported(network, (1, WINDOW, WINDOW, pillars.CHANNELS), (0, 1, 2), ["peaks"])


def _begin(network: torch.nn.Module, start: np.ndarray | None) -> float:
    """Load any weights to start from, and give the learning rate."""
    if start is None:
        return RATE
    restore(network, start)
    return RESTART * RATE


def _mine(
    detector: Network, scans: Sequence[TrainingScan], seed: int, progress: Progress
) -> list[Place]:
    """The detector's false proposals, and those that are well off a person's waist."""
    rng, found = np.random.default_rng([seed, 1]), []
    some = [scans[n] for n in rng.permutation(len(scans))[:MOST_MINED]]
    for scan in counted(some, len(some), "Mining hard examples", progress):
        has_room = rng.random() > NO_ROOM
        for centre in propose(detector, scan.points(has_room)).centres:
            apart = np.linalg.norm(scan.joints[:, WAIST] - centre, axis=1)
            if (apart > MISSED).all():
                found.append(Place(scan, centre, -1, has_room))
            elif apart.min() > OFF_CENTRE and scan.visible[apart.argmin()] >= GLIMPSED:
                found.append(Place(scan, centre, int(apart.argmin()), has_room))
    return found


def _negative(
    scans: Sequence[TrainingScan], hard: Sequence[Place], rng: np.random.Generator
) -> Place | None:
    """A hard negative, or now and then any point of a room that is not near a waist."""
    if hard and rng.random() < 0.75:
        scan, centre, _, has_room = hard[int(rng.integers(len(hard)))]
        return Place(scan, centre + rng.normal(0, 0.04, 3).astype(np.float32), -1, has_room)
    scan = scans[int(rng.integers(len(scans)))]
    points = scan.millimetres[(scan.millimetres[:, 2] > 100) & (scan.millimetres[:, 2] < 1200)]
    if not len(points):
        return None
    centre = points[rng.integers(len(points))] * np.float32(0.001)
    clear = (np.linalg.norm(scan.joints[:, WAIST] - centre, axis=1) > MISSED).all()
    return Place(scan, centre, -1, rng.random() > NO_ROOM) if clear else None


def _pose(
    scans: Sequence[TrainingScan],
    mined: Sequence[Place],
    postures: list[str],
    count: int,
    seed: int,
    progress: Progress,
    start: np.ndarray | None,
) -> np.ndarray:
    """Train, find the negatives that still fool the network, and train again with more of those."""
    network = PoseNetwork(len(JOINTS), len(postures), len(SUPPORTS))
    rate, batch = _begin(network, start), CROPS if start is None else 2 * CROPS
    hard, astray = ([each for each in mined if (each.person < 0) == x] for x in (True, False))
    everyone = [(scan, int(n)) for scan in scans for n in np.flatnonzero(scan.visible >= GLIMPSED)]

    def loss(step: int, hard: Sequence[Place], share: float, stress: float) -> Tensor:
        rng, negatives = np.random.default_rng([seed, 2, step]), round(share * batch)
        positives = batch - negatives
        people = [astray[n] for n in rng.integers(len(astray), size=batch // 8)] if astray else []
        chosen = rng.integers(len(everyone), size=positives - len(people))
        people += [near_person(*everyone[int(n)], rng) for n in chosen]
        others = [_negative(scans, hard, rng) or people[0] for _ in range(negatives)]
        images, joints = map(torch.from_numpy, crops(people + others, rng))
        found, _, person, visible, posture, support, anchors = network(images)
        there = torch.tensor([each.person >= 0 for each in people + others]).float()
        shares = torch.tensor([float(scan.visible[n]) for scan, _, n, _ in people])
        labels = torch.tensor([postures.index(scan.labels[n]) for scan, _, n, _ in people])
        supports = torch.tensor([scan.supports[n] for scan, _, n, _ in people])
        errors, reach = ((each - joints)[:positives].norm(dim=2) for each in (found, anchors))
        # Much of a hidden limb is a guess, so large errors count for less than their size.
        placing = 1.5 * (0.06 + errors).log().mean() + 2 * reach.mean() + errors[:, WAIST].mean()
        naming = cross_entropy(posture[:positives], labels)
        naming += 0.4 * cross_entropy(support[:positives], supports)
        # Whoever is placed beyond `REACH` counts as a false person, so the score must foresee that.
        there[:positives] -= 0.5 * (errors[:, WAIST].detach() > REACH)
        finding = binary_cross_entropy_with_logits(person[:, 0], there)
        finding += 0.3 * binary_cross_entropy_with_logits(visible[:positives, 0], shares)
        return placing + 0.5 * naming + stress * finding

    steps, shape = max(count // batch, 1), (2, SIZE, SIZE, CHANNELS)
    ranked = hard if start is None else _hardest(Network("pose.onnx", start), hard, progress)
    stage = "Training the pose network"
    descend(network, lambda n: loss(n, ranked, 0.17, 2), steps, stage, progress, rate)
    first = Network("pose.onnx", exported(network, shape, (0,), PoseEstimates._fields))
    hardest = _hardest(first, hard, progress)
    more, stage = round(BOOTSTRAP * steps) + 1, "Bootstrapping the pose network"
    descend(network, lambda n: loss(steps + n, hardest, 0.3, 4), more, stage, progress, rate / 4)
    return exported(network, shape, (0,), PoseEstimates._fields)


def _hardest(pose: Network, hard: Sequence[Place], progress: Progress) -> list[Place]:
    """The negatives, each repeated the more often as the network takes it for a person."""
    found = []
    for place in counted(hard, len(hard), "Ranking the negatives", progress):
        logit = estimate(pose, place.scan.points(place.has_room), place.centre[None]).person[0]
        found += [place] * (1 + int(20 / (1 + np.exp(-logit))))
    return found
