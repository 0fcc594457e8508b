"""The simulator and the extractor, beside scripts on Embree."""

import runpy
from collections.abc import Callable
from functools import cache
from itertools import count, cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import pytest
import trimesh
from embree import EmbreeScanner
from inputs import DATA, Inputs, data
from timing import Job, Peer, Stopwatch

from stripescan.recognizer.extraction.reading import read
from stripescan.scenes import Scene, load_scene
from stripescan.sim import VirtualScanner
from stripescan.workflows.dataset.generation import generate
from stripescan.workflows.dataset.samples import SimulatedSamples

YARDSTICK = DATA.parent / "yardstick" / "embree_scanner.py"
BODY = "bodies/male_arms_down_legs_together.ply"
BATCH = 250
# Enough rounds for the headline to span the host's quick and slow spells, which last seconds.
LONG_ROUNDS, SHORT_ROUNDS = 30, 200
# Each job's name, the stages of the peer that do the same, and the target.
JOBS = {
    "labelled": ("labelled scan", ("trace", "expose", "extract"), 25),
    "truth": ("true stripes alone", ("trace",), 15),
    "frames": ("all frames", ("trace", "expose"), 5),
    "extraction": ("extraction", ("extract",), 4),
}
# Each scene's target, and the scans in a round. benchmarks/moving_scans.py times those that move.
SCENES = {
    "reference": (25, BATCH),
    **dict.fromkeys(["lobby", "snapshot", "thesis"], (10, 100)),
    "home": (6, 50),
    "actions": (None, 100),
    "daily_life": (None, 50),
    "workbench": (None, 4),
}
headline = pytest.mark.benchmark(group="Headline")


class Size(NamedTuple):
    lines: int = 32
    pixels: tuple[int, int] = (640, 480)
    triangles: int | None = 25_000
    """None for a measured person."""
    batch: int = 50


SIZES = {
    "3-lines": Size(3, (320, 240), batch=BATCH),
    "1000-triangles": Size(triangles=1000),
    "measured": Size(triangles=None),
    "million-triangles": Size(triangles=1_000_000, batch=10),
    "512-lines": Size(512, batch=10),
    "5-megapixels": Size(pixels=(2592, 1944), batch=10),
}


class Script(NamedTuple):
    """A scanner's three stages, each ready to run."""

    name: str
    stages: dict[str, Job]

    def peer(self, *names: str) -> Peer:
        label = self.name if len(names) == 3 else f"{self.name}: {', '.join(names)}"
        return Peer.of(label, lambda: [self.stages[name]() for name in names])


def script(name: str, mesh: Path, trace: Callable, expose: Callable, extract: Callable) -> Script:
    body = trimesh.load_mesh(mesh, process=False)
    spots = trace(body.vertices, body.faces)
    frames = expose(spots)
    assert np.isfinite(extract(frames)).mean() > 0.5, "the peer must see the stripes"
    stages = {
        "trace": lambda: trace(body.vertices, body.faces),
        "expose": lambda: expose(spots),
        "extract": lambda: extract(frames),
    }
    return Script(name, stages)


def baseline(mesh: Path, size: Size) -> Script:
    scanner = EmbreeScanner(size.lines, size.pixels)
    return script("baseline", mesh, scanner.trace, scanner.expose, scanner.extract)


@cache
def yardstick() -> Script:
    """The script that the targets were set by, or our baseline where that is absent."""
    if not YARDSTICK.exists():
        return baseline(data(BODY), Size())
    tools = runpy.run_path(str(YARDSTICK))
    return script("yardstick", data(BODY), tools["trace"], tools["expose"], tools["extract"])


def ours(job: str, scene: Scene, batch: int, folder: Path) -> tuple[Job, dict[str, Any]]:
    """A job, and how the stopwatch is to run it. No scan is made twice."""
    scanner, numbers = VirtualScanner(scene), count(1)
    first = scanner.scan(0)
    mesh = sum(each.vertices.nbytes + each.faces.nbytes for each in first.subject.meshes)
    frames, centres = first.capture.frames.nbytes, read(first.capture).stripes.centres.nbytes

    def labelled(scans: int = batch) -> None:
        generate(scene, scans, folder, next(numbers), workers=1, force=True)

    batched = {"per": batch, "rounds": 3, "warm_up": lambda: labelled(2)}
    return {
        "labelled": (labelled, batched | {"traffic": mesh + 2 * centres}),
        "truth": (lambda: scanner.shot(next(numbers)).truth.points, {"traffic": mesh + centres}),
        "frames": (scanner.capture, {"traffic": mesh + frames}),
        "extraction": (lambda: read(first.capture), {"traffic": frames + centres}),
    }[job]


@headline
@pytest.mark.parametrize("name", SCENES)
def bench_labelled_scan(stopwatch: Stopwatch, tmp_path: Path, name: str) -> None:
    (title, stages, _), (target, batch) = JOBS["labelled"], SCENES[name]
    job, options = ours("labelled", load_scene(name), batch, tmp_path)
    options["rounds"] = LONG_ROUNDS if target else 5
    stopwatch(title, f"`{name}`", job, yardstick().peer(*stages), target, **options)


@headline
@pytest.mark.parametrize("name", JOBS)
def bench_the_yardsticks_mesh(stopwatch: Stopwatch, tmp_path: Path, name: str) -> None:
    title, stages, target = JOBS[name]
    job, options = ours(
        name, load_scene("reference", {"subject.mesh": data(BODY)}), BATCH, tmp_path
    )
    options["rounds"] = LONG_ROUNDS if name == "labelled" else SHORT_ROUNDS
    size = "`reference`, 26,756 triangles"
    stopwatch(title, size, job, yardstick().peer(*stages), target, **options)


@headline
def bench_scan_with_pngs(stopwatch: Stopwatch, tmp_path: Path) -> None:
    scene, seeds, theirs = load_scene("reference"), count(), yardstick()

    def stored() -> None:
        theirs.stages["trace"](), theirs.stages["extract"]()
        for number, frame in enumerate(theirs.stages["expose"]()):
            cv2.imwrite(f"{tmp_path}/{number}.png", frame)

    def job() -> None:
        generate(scene, 5, tmp_path / "data", next(seeds), frames=True, workers=1, force=True)

    peer = Peer.of(f"{theirs.name}, `cv2.imwrite`", stored)
    stopwatch("labelled scan with PNG frames", "`reference`", job, peer, per=5, rounds=3)


@headline
def bench_data_loader(stopwatch: Stopwatch, tmp_path: Path) -> None:
    loader = pytest.importorskip("torch.utils.data").DataLoader
    scene, scans, rounds = load_scene("home"), SCENES["home"][1], 10
    # Both take the same seeds, but half a cycle apart, so that neither finds the other's rooms.
    mine, theirs = (islice(cycle(range(rounds)), start, None) for start in (0, rounds // 2))

    def served() -> None:
        list(loader(SimulatedSamples(scene, scans, next(mine)), batch_size=scene.typical.group))

    def written() -> None:
        generate(scene, scans, tmp_path, next(theirs), workers=1, force=True)

    whole = Peer.of("`generate`", written)
    peer = Peer(whole.name, lambda: whole.seconds() / scans)
    job = "scans served to a `DataLoader`"
    stopwatch(job, "`home`", served, peer, 0.9, per=scans, rounds=rounds, warm_up=served)


@headline
def bench_baseline(stopwatch: Stopwatch) -> None:
    if not YARDSTICK.exists():
        pytest.skip(f"there is no {YARDSTICK}")
    stages = baseline(data(BODY), Size()).stages
    peer = yardstick().peer(*stages)
    stopwatch("our Embree baseline", "the same", lambda: [f() for f in stages.values()], peer, 1)


@pytest.fixture(scope="module", params=SIZES)
def sized(request: pytest.FixtureRequest, inputs: Inputs) -> tuple[Size, Path, Script]:
    size = SIZES[request.param]
    mesh = inputs.body(size.triangles) if size.triangles else data("people/lunging/utd_s2.ply")
    return size, mesh, baseline(mesh, size)


@pytest.mark.benchmark(group="Small and large scans")
@pytest.mark.parametrize("name", JOBS)
def bench_size(
    stopwatch: Stopwatch, tmp_path: Path, sized: tuple[Size, Path, Script], name: str
) -> None:
    (size, mesh, theirs), (title, stages, target) = sized, JOBS[name]
    keys = {"subject.mesh": mesh, "laser.lines": size.lines, "camera.size": size.pixels}
    job, options = ours(name, load_scene("reference", keys), size.batch, tmp_path)
    body = f"{size.triangles:,} triangles" if size.triangles else "a measured person"
    words = "{} lines, {}×{}, {}".format(size.lines, *size.pixels, body)
    stopwatch(title, words, job, theirs.peer(*stages), target, **options | {"rounds": 2})
