"""The public Python entry points, but for those that a command calls and does little more."""

import tempfile
from collections.abc import Callable
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np
import pytest
from inputs import SCANS, Inputs, data
from timing import Job, Stopwatch

from stripescan.core import Capture, Rig, triangulate
from stripescan.core.io.images import read_image
from stripescan.core.labels import POSTURES
from stripescan.recognizer import Recognizer
from stripescan.recognizer.actions import ActionStream
from stripescan.recognizer.estimators.gestures import GestureFeatures
from stripescan.recognizer.estimators.images import HOG, LightingRepair, TwoWayPCA
from stripescan.recognizer.methods.catalogue import methods_for
from stripescan.scenes import load_scene
from stripescan.scenes.schema.subjects.motion import ACTIONS
from stripescan.scenes.schema.subjects.subject import SubjectSettings
from stripescan.sim import VirtualScanner
from stripescan.sim.portraits import portrait
from stripescan.sim.subjects import make_subject
from stripescan.workflows.dataset.generation import generate
from stripescan.workflows.dataset.samples import Samples
from stripescan.workflows.evaluation.scores import evaluate
from stripescan.workflows.inputs.labelled_scans import open_data
from stripescan.workflows.regression import regress
from stripescan.workflows.training.run import train

METHODS = methods_for("scans")
pytestmark = pytest.mark.benchmark(group="Python")


def in_turn(work: Callable[[int], object]) -> Job:
    """A job that gives `work` a new number each time."""
    numbers = count()
    return lambda: work(next(numbers))


def scratch(inputs: Inputs, name: str = "out") -> Path:
    return Path(tempfile.mkdtemp(dir=inputs.folder), name)


def scanner(scene: str = "reference") -> VirtualScanner:
    return VirtualScanner(load_scene(scene))


def scans(scene: str) -> Job:
    job = in_turn(scanner(scene).scan)
    for _ in range(56):  # some subjects need kernels that others do not
        job()
    return job


def faces() -> np.ndarray:
    return np.array([read_image(path) for path in sorted(data("faces").glob("*/*.png"))[:100]])


def triangulation(_: Inputs) -> Job:
    shot = scanner().shot(0)
    return partial(triangulate, shot.rig, shot.truth.line, shot.truth.pixels)


def regression(inputs: Inputs) -> Job:
    given = Recognizer.load(inputs.model), inputs.captures, scratch(inputs, "baseline.json")
    regress(*given, accept=True)
    return partial(regress, *given)


def gestures(_: Inputs) -> Job:
    clip = np.zeros((50, 144, 180), np.uint8)
    for step, frame in enumerate(clip):
        frame[40:120, 20 + 2 * step : 50 + 2 * step] = 255
    return partial(GestureFeatures().fit([clip]).transform, [clip])


def samples_in_order(inputs: Inputs) -> Job:
    found = Samples(inputs.train)
    return in_turn(lambda number: found[number % len(found)])


def samples(inputs: Inputs) -> Job:
    found, rng = Samples(inputs.train), np.random.default_rng(0)
    return lambda: found[int(rng.integers(len(found)))]


# For each entry point and size, how to make its job.
JOBS: dict[tuple[str, str], Callable[[Inputs], Job]] = {
    ("load_scene", "`lobby`"): lambda _: partial(load_scene, "lobby"),
    ("VirtualScanner.scan", "`reference`"): lambda _: scans("reference"),
    ("VirtualScanner.scan", "`lobby`"): lambda _: scans("lobby"),
    ("Scan.save", "32 frames"): lambda i: partial(scanner().scan(0).save, scratch(i), force=True),
    ("Capture.save", "32 frames"): lambda i: partial(
        scanner().capture().save, scratch(i), force=True
    ),
    ("Capture.load", "32 frames"): lambda i: partial(Capture.load, i.capture),
    ("Rig.save", "32 lines"): lambda i: partial(Rig.load(i.rig).save, scratch(i), force=True),
    ("Rig.load", "32 lines"): lambda i: partial(Rig.load, i.rig),
    ("triangulate", "a scan's points"): triangulation,
    ("portrait", "240×300"): lambda _: partial(
        portrait, scanner().shot(0).subject.meshes, centre=(0, 3)
    ),
    ("open_data", f"reading {SCANS} scans"): lambda i: partial(list, open_data(i.train)),
    ("Samples[i]", "at random"): samples,
    ("Samples[i]", "in order"): samples_in_order,
    ("Recognizer.load", "`points`"): lambda i: partial(Recognizer.load, i.model),
    ("Recognizer.save", "`points`"): lambda i: partial(
        Recognizer.load(i.model).save, scratch(i), True
    ),
    ("Recognizer.recognize", "`points`"): lambda i: partial(
        Recognizer.load(i.model).recognize, Capture.load(i.capture)
    ),
    ("evaluate", f"{SCANS} scans"): lambda i: partial(
        evaluate, Recognizer.load(i.model), open_data(i.test)
    ),
    ("regress", "4 captures"): regression,
    ("LightingRepair.fit_transform", "100 faces"): lambda _: partial(
        LightingRepair().fit_transform, faces()
    ),
    ("TwoWayPCA.fit_transform", "100 faces"): lambda _: partial(TwoWayPCA().fit_transform, faces()),
    ("HOG.fit_transform", "100 faces"): lambda _: partial(HOG().fit_transform, faces()),
    ("GestureFeatures.transform", "50 frames of 180×144"): gestures,
}


@pytest.mark.parametrize(("name", "size"), JOBS)
def bench_entry_point(stopwatch: Stopwatch, inputs: Inputs, name: str, size: str) -> None:
    stopwatch(f"`{name}`", size, JOBS[name, size](inputs), rounds=3)


@pytest.mark.parametrize("method", METHODS)
def bench_train(stopwatch: Stopwatch, inputs: Inputs, method: str) -> None:
    examples = list(open_data(inputs.train))
    job, warm_up = partial(Recognizer.train, examples, method), partial(inputs.model_of, method)
    stopwatch("`Recognizer.train`", f"`{method}`, {SCANS} scans", job, rounds=1, warm_up=warm_up)


def bench_action_stream(stopwatch: Stopwatch, tmp_path: Path) -> None:
    scene = load_scene("actions", {"subject.actions": ["wave", "squat"]})
    generate(scene, 90, tmp_path / "data", workers=1)
    stream = ActionStream(train([tmp_path / "data"], tmp_path / "model.zip", "actions"))
    made, times = VirtualScanner(scene, seed=1), count(step=1 / 15)
    captures = [made.capture() for _ in range(45)]

    def job() -> None:
        for capture in captures:
            stream.push(capture, next(times))

    stopwatch("`ActionStream.push`", "one exposure", job, per=len(captures), rounds=3, warm_up=job)


@pytest.mark.parametrize("method", METHODS)
def bench_classify(stopwatch: Stopwatch, inputs: Inputs, method: str) -> None:
    model = Recognizer.load(inputs.model_of(method))
    readings = cycle([each.reading for each in islice(open_data(inputs.test), 40)])
    stopwatch("`Recognizer.classify`", f"`{method}`", lambda: model.classify(next(readings)))


@pytest.mark.parametrize("source", ["postures", "actions", "clips", "MakeHuman", "glTF", "depth"])
def bench_subject(stopwatch: Stopwatch, inputs: Inputs, source: str) -> None:
    sequence = {"sequence": {"scans": 20}}
    keys = {
        "postures": {},
        "actions": {"actions": ACTIONS} | sequence,
        "clips": {"motion": data("motion")},
        "MakeHuman": source == "MakeHuman"
        and {"body": "makehuman", "makehuman": {"file": inputs.makehuman}},
        "glTF": {"gltf": data("rigged/CesiumMan.glb")},
        "depth": {"depth": {"path": data("depth_clips"), "focal": 285.63}} | sequence,
    }
    settings = SubjectSettings(labels=POSTURES, **keys[source])

    def subjects() -> None:
        for index in range(240):
            make_subject(settings, 0, index)

    stopwatch("`make_subject`", source, subjects, per=240, rounds=3, warm_up=subjects)
