"""Scanning in simulation what some captures show, to measure the gap between the two."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...core.capture import Capture
from ...core.errors import InputError, blaming
from ...core.progress import Progress, counted
from ...recognizer.methods.example import Example
from ...recognizer.methods.model import Model
from ...scenes.geometry import build_rig
from ...scenes.scene import Scene, SceneLike, load_scene
from ...sim.scanner import VirtualScanner
from ..captures.measure import measure
from ..dataset.shards import prepared
from ..fitting.appearance import STATISTICS, appearance, differences
from ..fitting.footage import Footage, samples_of
from ..fitting.run import TOLERANCE
from ..inputs.labelled_scans import dataset_at, find_captures
from ..kinds import testing_examples
from .gap import Difference, Gap
from .scores import Evaluation, score

SCANS = 200
SEED = 1_800_000_002  # far from any seed that a model was trained with
LOOKED_AT, FRAMES = 8, 6  # captures of each side whose look is measured, and frames of each


def score_beside(
    scene: SceneLike, model: Model, data: Path, empty_room: bool, progress: Progress
) -> Evaluation:
    """Score a model on the captures in `data`, with their `gap` to a scene."""
    scene = load_scene(scene)
    if model.kind != "scans" or dataset_at(data) or not find_captures(data):
        raise InputError(f"{data}: only a folder of single captures can be set beside a scene")
    with blaming(scene.name):
        build_rig(scene.typical).check_floor()
    real = score(testing_examples(model, data, progress), model, empty_room)
    return replace(real, gap=_gap(scene, real, model, data, empty_room, progress))


def _gap(
    scene: Scene, real: Evaluation, model: Model, data: Path, empty_room: bool, progress: Progress
) -> Gap:
    paths = find_captures(data)
    paths = paths[:: math.ceil(len(paths) / LOOKED_AT)]
    known = {label: rate for label, rate in real.rates.items() if _can_show(scene, label)}
    if not known:
        raise InputError(f"{scene.name}: it has no posture for any label in {data}")
    total = sum(rate.count for rate in known.values())
    counts = {label: math.ceil(SCANS * rate.count / total) for label, rate in known.items()}
    turns = sorted((n / count, label) for label, count in counts.items() for n in range(count))
    keys = {"subject.labels": [label for _, label in turns], "crowd": None, "people": []}
    keys["empty_room"] = empty_room and Capture.load(paths[0]).empty is not None
    scanner = VirtualScanner(load_scene(scene, keys), SEED)
    simulated = score(_examples(scanner, len(turns), progress), model).rates
    simulated = {label: rate for label, rate in simulated.items() if label in known}
    return Gap(scene.name, real.rates, simulated, _differences(paths, scanner))


def _can_show(scene: Scene, label: str) -> bool:
    try:
        scene.typical.subject.check_label(label, "labels")
    except ValueError:
        return False
    return True


def _examples(scanner: VirtualScanner, count: int, progress: Progress) -> Iterator[Example]:
    for shot in counted(prepared(scanner, range(count)), count, "Simulating", progress):
        label, source = str(shot.subject.label), f"{scanner.scene.name}#{shot.index}"
        yield Example(measure(scanner, shot), label, shot.subject.identity, source=source)


def _differences(paths: Sequence[Path], scanner: VirtualScanner) -> list[Difference]:
    """Of the same lines on both sides, as a stripe on the floor is unlike one on the wall."""
    sides = map(Capture.load, paths), (scanner.shot(n).capture for n in range(LOOKED_AT))
    taken, drawn = (
        Footage([sample for capture in side for sample in samples_of(capture, FRAMES)])
        for side in sides
    )
    real, simulated = (
        appearance(f.samples, f.channel) if f.samples else None for f in (taken, drawn)
    )
    if not (real and simulated):
        return []
    found = []
    for name, share in differences(simulated, real, taken.samples[0].image.ndim == 3).items():
        words, values = STATISTICS[name][:2], (getattr(real, name), getattr(simulated, name))
        found.append(Difference(name, *words, *values, share, abs(share) > TOLERANCE))
    return found
