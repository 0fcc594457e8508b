"""The pedestrian paper's grid on INRIA, and our detector beside OpenCV's on Penn-Fudan."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC, LinearSVC

from ...core.arrays import BoolArray, FloatArray
from ...core.errors import InputError
from ...core.progress import counted
from ...recognizer.estimators.rbf.estimators import PolynomialRBF
from ...recognizer.features.hog import hog_blocks
from ...recognizer.features.pixels import checked_image
from ...recognizer.features.sliding_window import PERSON, WINDOW, cut_window
from ...recognizer.methods.pedestrians.detector import Detector
from ...recognizer.methods.pedestrians.pictures import NOBODY, Picture, crop_box
from ...recognizer.methods.pedestrians.samples import random_windows
from ..detection.photographs import find_pictures, has_boxes, is_inria
from ..detection.run import marked
from ..detection.scoring import our_finder, score_finder, stock_finder
from ..evaluation.scores import Rate
from ..reports.charts import new_chart
from .study import Cell, Findings, Request, Table

DIMENSIONS, RULES = (30, 40, 50), (2, 5, 10)
FUZZIFIER = 1.2  # at the usual 2, every membership is the same
WINDOWS_A_PHOTOGRAPH = 10
SVM = "HOG + linear SVM"
# The paper's sets: how many windows of each class, and the cell that it says beats the SVM.
SETS = {"all": (None, (50, 10)), "case 1": (500, (50, 5)), "case 2": (250, (50, 5))}
# Measured by another program: on our split of the crops; and as frames, people, found and false.
RECORDED_SVM, RECORDED_WINDOWS = 94.2, (2395, 1198)
RECORDED_STOCK = 29, 69, 38, 31


class Windows(NamedTuple):
    """The HOG of some windows, and which show people."""

    features: FloatArray
    reflections: FloatArray
    labels: BoolArray

    def balanced(self, count: int | None, rng: np.random.Generator) -> "Windows":
        """So many of each class, or as many as the rarer has. With None, all."""
        if count is None:
            return self
        groups = [rng.permutation(np.flatnonzero(self.labels == each)) for each in (True, False)]
        kept = np.sort(np.hstack([group[: min(count, *map(len, groups))] for group in groups]))
        return Windows(self.features[kept], self.reflections[kept], self.labels[kept])


def run(request: Request) -> Findings:
    """Penn-Fudan is used if it lies beside INRIA, and only ever for scoring."""
    folder, rng = request.folder("pedestrians", "INRIA Person"), np.random.default_rng(request.seed)
    if not (inria := _find(folder, is_inria)):
        raise InputError(f"{folder}: no INRIA Person here; expected 96X160H96, or an index.csv")
    pictures = find_pictures(inria, "train"), find_pictures(inria, "test")
    halves = [_windows(each, inria, rng, request) for each in pictures]
    tables = []
    for name in counted(SETS, len(SETS), "The grid", request.progress):
        training, test = (half.balanced(SETS[name][0], rng) for half in halves)
        tables.append(_grid(name, training, test, request.seed))
    figures = {}
    if streets := _find(folder, has_boxes):
        frames = find_pictures(streets)
        detector = Detector.train(pictures[0], seed=request.seed, progress=request.progress)
        tables.append(_detection_table(detector, frames))
        figures["Our boxes on the first frames, with the true ones dashed"] = _samples(
            detector, frames
        )
    else:
        note = f"Not run: there is no PennFudanPed in {folder}. Give the folder that holds both."
        tables.append(Table("Whole frames of Penn-Fudan", ["detector"], [], note))
    claimed, svm = (tables[0].cell(name, "test") for name in (_cell(*SETS["all"][1]), SVM))
    conclusion = (
        f"On all of INRIA's test windows the paper's best network is {claimed:.1f} % right, and "
        f"{SVM} is {svm:.1f} %. The paper says that the network wins."
    )
    inputs = f"The photographs in {inria}" + f" and {streets}" * bool(streets)
    return Findings("HOG-PCA pedestrian detection, reproduced", tables, conclusion, inputs, figures)


def _find(folder: Path, fits: Callable[[Path], bool]) -> Path | None:
    places = folder, *sorted(folder.glob("[!.]*/")), *sorted(folder.glob("[!.]*/[!.]*/"))
    return next(filter(fits, places), None)


def _windows(
    pictures: Sequence[Picture], source: Path, rng: np.random.Generator, request: Request
) -> Windows:
    features, labels = [], []
    for picture in counted(pictures, len(pictures), "HOG of INRIA", request.progress):
        image = checked_image(picture.read())
        if image.shape[1::-1] == WINDOW:
            windows = [image]
        elif picture.boxes is None:
            windows = [cut_window(image, crop_box(image))]
        else:
            windows = list(random_windows(image, NOBODY, WINDOWS_A_PHOTOGRAPH, rng))
        features += [[hog_blocks(each[:, ::way]).ravel() for way in (1, -1)] for each in windows]
        labels += [picture.boxes is None] * len(windows)
    if min(labels.count(True), labels.count(False)) < max(DIMENSIONS) // 2:
        raise InputError(f"{source}: each split needs 25 windows or more of each class")
    plain, reflected = np.swapaxes(features, 0, 1)
    return Windows(plain, reflected, np.array(labels))


def _grid(name: str, training: Windows, test: Windows, seed: int) -> Table:
    halves = training, test
    pca: Any = PCA(max(DIMENSIONS), svd_solver="randomized", random_state=seed)
    pca.fit(training.features)
    reduced = [pca.transform(half.features).astype(float) for half in halves]

    def rates(model: Any, size: int | None) -> list[Rate]:
        tables = [each[:, :size] for each in reduced] if size else [h.features for h in halves]
        model.fit(tables[0], training.labels)
        return [Rate.of(model.predict(t) == h.labels) for t, h in zip(tables, halves, strict=True)]

    def network(rules: int, fuzzifier: float = FUZZIFIER) -> PolynomialRBF:
        return PolynomialRBF(rules, fuzzifier, solver="global", random_state=seed)

    grid = {_cell(size, n): rates(network(n), size) for size in DIMENSIONS for n in RULES}
    others = {
        f"{_cell(50, 10)}, fuzzifier 2": rates(network(10, 2), 50),
        SVM: rates(LinearSVC(C=0.01, random_state=seed), None),
        "PCA 50 + linear SVM": rates(LinearSVC(random_state=seed), 50),
        "PCA 50 + RBF SVM": rates(SVC(), 50),
    }
    tuned, more = _with_reflections(training, test, seed)
    others |= more
    rows: list[list[Cell]] = [
        [label, *(100 * value for value in (seen.accuracy, fresh.accuracy, *fresh.interval))]
        for label, (seen, fresh) in (grid | others).items()
    ]
    counts = len(training.labels), len(test.labels)
    if counts == RECORDED_WINDOWS:
        rows.append([f"{SVM}, recorded", None, RECORDED_SVM, None, None])
    return Table(
        f"INRIA, {name}: % right of {counts[0]} training and {counts[1]} test windows",
        ["", "training", "test", "95 % from", "to"],
        rows,
        _verdict(SETS[name][1], {k: fresh for k, (_, fresh) in grid.items()}, others[SVM][1])
        + tuned,
    )


def _with_reflections(
    training: Windows, test: Windows, seed: int
) -> tuple[str, dict[str, list[Rate]]]:
    """Beyond the paper: flip augmentation, and cross-validated hyperparameters."""
    features, labels = np.vstack(training[:2]), np.tile(training.labels, 2)
    pca: Any = PCA(100, svd_solver="randomized", random_state=seed).fit(features)
    # Neighbours often come from one photograph, so they share a fold, as do their reflections.
    folds = PredefinedSplit(np.tile(np.arange(len(training.labels)) // 10 % 3, 2))
    network = PolynomialRBF(fuzzifier=FUZZIFIER, solver="global", random_state=seed)
    grid = {"rules": [2, 10], "ridge": [0.001, 10]}
    search = GridSearchCV(network, grid, cv=folds).fit(pca.transform(features), labels)
    svm = LinearSVC(C=0.01, random_state=seed).fit(features, labels)
    answers: dict[str, Any] = {
        "reflected: PCA 100, tuned": lambda table: search.predict(pca.transform(table)),
        f"reflected: {SVM}": svm.predict,
    }
    note = (
        " The reflected rows are not the paper's; cross-validation on the training windows chose "
    )
    return note + "{rules} rules and a ridge of {ridge}.".format(**search.best_params_), {
        name: [Rate.of(answer(half.features) == half.labels) for half in (training, test)]
        for name, answer in answers.items()
    }


def _cell(size: int, rules: int) -> str:
    return f"PCA {size}, {rules} rules"


def _verdict(claimed: tuple[int, int], grid: dict[str, Rate], svm: Rate) -> str:
    cell, best = _cell(*claimed), max(grid, key=lambda name: grid[name].accuracy)
    (low, high), lead = grid[cell].interval, 100 * (grid[cell].accuracy - svm.accuracy)
    way = "agree" if svm.accuracy < low else "disagree" if svm.accuracy > high else "cannot tell"
    return (
        f"The paper's table is lost. It says that {claimed[1]} rules beat {SVM} on this set. "
        f"We {way}: {cell} differs from it by {lead:+.1f} points. Our best cell is {best}."
    )


def _detection_table(detector: Detector, frames: Sequence[Picture]) -> Table:
    people = sum(len(each.boxes) for each in frames if each.boxes is not None)
    rows: list[list[Cell]] = [["ours", *score_finder(our_finder(detector), frames)]]
    note = "Ours learnt from INRIA's training split, and nothing in it was fitted to these frames."
    ours = ((1 - np.divide(PERSON, WINDOW)) / 2).tolist()
    for name, finder in ("OpenCV", stock_finder()), ("OpenCV, our box", stock_finder(ours)):
        if finder:
            rows.append([name, *score_finder(finder, frames)])
    if len(rows) == 1:
        note += " This OpenCV has no HOGDescriptor, so its detector was not run."
        if (len(frames), people) == RECORDED_STOCK[:2]:
            rows.append(["OpenCV, recorded", *RECORDED_STOCK[2:], None])
    return Table(
        f"Whole frames of Penn-Fudan: {people} people in {len(frames)} frames",
        ["detector", "found", "false", "CPU ms a frame"],
        rows,
        f"{note} Some people in the frames have no box, so finding one counts as false.",
    )


def _samples(detector: Detector, frames: Sequence[Picture]) -> list[Figure]:
    charts = [new_chart() for _ in frames[:6]]
    for chart, frame in zip(charts, frames, strict=False):
        axes, image = chart.subplots(), frame.read()
        axes.imshow(marked(image, detector.detect(image)))
        for box in NOBODY if frame.boxes is None else frame.boxes:
            axes.plot(box[[0, 2, 2, 0, 0]], box[[1, 1, 3, 3, 1]], "--", color="yellow", linewidth=1)
        axes.set_axis_off()
    return charts
