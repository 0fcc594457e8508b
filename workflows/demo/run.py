"""The main job from end to end: simulate, train, score and report."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...core.io.display import overlaid
from ...core.io.files import check_folder, check_target
from ...core.io.notices import collecting
from ...core.io.signatures import Kind
from ...core.progress import Progress, silent
from ...recognizer.extraction.reading import read
from ...recognizer.features.thesis.stages import Stages
from ...recognizer.methods.recognizer import Recognizer
from ...recognizer.methods.thesis.method import Thesis
from ...scenes.scene import Scene
from ...sim.scanner import Scan, VirtualScanner
from ..assessment.quality import baseline
from ..dataset.generation import generate
from ..evaluation.scores import Evaluation, evaluate
from ..inputs.labelled_scans import open_data
from ..preview.figure import scene_uri
from ..reports.charts import chart_uri, new_chart
from ..reports.pages import image_uri, write_report
from .precompile import compile_ahead

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MODEL, REPORT = "model.zip", "report.html"
_SHOWN = 4
_PITCH, _TALLEST = 0.115, 8  # inches: of a line's symbol, and of a chart


@collecting()
def run_demo(
    scene: Scene,
    folder: Path,
    count: int = 2000,
    seed: int = 0,
    force: bool = False,
    progress: Progress = silent,
) -> Evaluation:
    """Train on `count` subjects of one seed and score those of the next. Writes two files."""
    if folder.exists():
        check_folder(folder)
    for name, kind in (MODEL, Kind.MODEL), (REPORT, Kind.REPORT):
        check_target(folder / name, force, kind=kind, inputs=scene.files)
    folder.mkdir(parents=True, exist_ok=True)  # so that a bad folder fails before the work
    with tempfile.TemporaryDirectory(prefix="stripescan-") as scratch:
        training, test = Path(scratch, "training"), Path(scratch, "test")
        compile_ahead(scene)
        generate(scene, count, training, seed, progress=progress)
        generate(scene, count, test, seed + 1, progress=progress)
        recognizer = Recognizer.train(open_data(training), "thesis", seed, progress)
        scores = evaluate(recognizer, open_data(test), progress)
    scanner = VirtualScanner(scene, seed + 1)
    write_report(
        "demo.html",
        folder / REPORT,
        force,
        scores=scores,
        scene_picture=scene_uri(scanner),
        trained=count,
        scene=scene,
        seed=seed,
        baseline=baseline(scanner.shot(0).rig),
        rig=recognizer.rig,
        examples=[_example(recognizer, scanner.scan(index)) for index in range(_SHOWN)],
    )
    recognizer.save(folder / MODEL, force)
    return scores


def _example(recognizer: Recognizer, scan: Scan) -> dict[str, Any]:
    assert isinstance(recognizer.method, Thesis)
    frames, reading = scan.capture.frames, read(scan.capture)
    stages = recognizer.method.stages(reading)
    line = int(np.bincount(stages.pulses.line, minlength=1).argmax())  # the one with most pulses
    return {
        "truth": scan.subject.label,
        "result": recognizer.classify(reading),
        "line": line,
        "frame": image_uri(frames[line], photograph=True),
        "overlaid": image_uri(overlaid(frames), photograph=True),
        "waveforms": chart_uri(_waveforms(stages)),
    }


def _waveforms(stages: Stages) -> "Figure":
    """Every line's filtered waveform, one below the other, with its pulses and symbol."""
    figure = new_chart(float(np.clip(0.6 + _PITCH * len(stages.filtered), 3, _TALLEST)))
    axes = figure.subplots()
    waves = stages.filtered * (0.85 / max(stages.filtered.max(), 1))
    levels = -np.arange(len(waves))
    axes.plot((waves + levels[:, None]).T, color="#59616d", linewidth=0.5)
    pulses = stages.pulses
    for line, start, stop in zip(pulses.line, pulses.start, pulses.stop, strict=True):
        columns = np.arange(start, stop)
        axes.fill_between(columns, -line, waves[line, columns] - line, color="#d62828", lw=0)
    lines = np.unique(pulses.line)
    step = int(_PITCH * len(waves) / _TALLEST) + 1
    marks = -lines[::step], list(stages.symbols[::step])
    axes.set_yticks(*marks, family="monospace", size=9, parse_math=False)
    axes.set(xlabel="column", ylabel="symbol of each line", xlim=(0, waves.shape[1]))
    axes.spines[["top", "right"]].set_visible(False)
    return figure
