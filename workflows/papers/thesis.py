"""The stripe thesis's tables 4-11, 4-12 and 5-1, and its figures."""

import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ...core.errors import InputError
from ...core.labels import BASIC_POSTURES
from ...core.progress import counted
from ...recognizer.estimators.thesis.classifiers import PostureHMM, shape_classifier
from ...recognizer.estimators.thesis.shape_set import model_shapes, shape_set
from ...recognizer.features.thesis.settings import PUBLISHED, PulseClassifier, ThesisSettings
from ...recognizer.features.thesis.symbols import TRUNK
from ...recognizer.methods.thesis.pulse_labels import split_by_shape
from ...recognizer.methods.thesis.training import CodedScan, encode_scans, fit_shapes, spelt
from ...scenes.scene import load_scene
from ..dataset.generation import generate
from ..inputs.labelled_scans import LabelledScans, open_data
from .study import Cell, Findings, Request, Table
from .thesis_figures import cutoff_figure, shapes_figure, splitting_figure

SCANS = 2000
CHAINS = {"as published": PUBLISHED, "our defaults": ThesisSettings()}

Halves = tuple[list[CodedScan], list[CodedScan]]

# The paper's rates, trained on one pattern a class and on a hundred.
TABLE_4_11: dict[PulseClassifier, tuple[str, float, float]] = {
    "distance": ("least distance", 43.5, 52.0),
    "fourier": ("Fourier descriptors", 52.0, 61.0),
    "hmm": ("HMM", 0.0, 73.2),
    "mlp": ("MLP", 61.8, 74.5),
    "retrained": ("MLP, retrained", 61.8, 95.1),
}
TABLE_4_12 = (99.0, 100.0, 99.0, 98.0, 100.0, 97.0, 99.0)
PULSE_CLASSES = (
    *("A head or neck, lean", "B head or neck, full", "C trunk, lean", "D trunk, full"),
    *("E limb, lean", "F limb, full", "G or a, touching limbs"),
)
TABLE_5_1 = {
    100: (90.0, 93.0, 93.0, 96.0),
    300: (97.0, 98.0, 98.0, 99.0),
    500: (98.0, 99.0, 99.0, 100.0),
}


def run(request: Request) -> Findings:
    """Train on the first half of each posture's scans, and test on the rest."""
    with _scans(request) as data:
        halves = {name: _halves(data, name, request) for name in CHAINS}
        sample = next(each.reading for each in data if each.label == "arms_out")
    tables = [
        table_4_11(request),
        _table_4_12(*halves["as published"], request.seed),
        _table_5_1(halves, request),
    ]
    figures = {
        "The filter's cut-off frequency": [cutoff_figure(sample)],
        "Splitting a line into pulses": [splitting_figure(sample)],
        "Our 32 shapes, with perturbed copies": [shapes_figure(request.seed)],
    }
    postures, most = tables[-1], max(TABLE_5_1)
    published, ours = (postures.cell(name, "mean") for name in CHAINS)
    conclusion = (
        f"Trained on {postures.rows[-1][1]} scans a posture, the thesis's method names "
        f"{published:.1f} % of postures as published, and {ours:.1f} % with our defaults. "
        f"The thesis reports {np.mean(TABLE_5_1[most]):.1f} %, trained on {most}."
    )
    simulated = f"{2 * (request.count or SCANS)} simulated scans of the scene thesis"
    inputs = f"The scans in {request.data}" if request.data else simulated
    return Findings("The stripe thesis, reproduced", tables, conclusion, inputs, figures)


@contextmanager
def _scans(request: Request) -> Iterator[LabelledScans]:
    if request.data:
        yield open_data(request.data)
        return
    with tempfile.TemporaryDirectory() as folder:
        count, path = 2 * (request.count or SCANS), Path(folder) / "scans"
        options = {"workers": request.workers, "progress": request.progress}
        generate(load_scene("thesis"), count, path, request.seed, **options)
        yield open_data(path)


def _halves(data: LabelledScans, chain: str, request: Request) -> Halves:
    scans = counted(data, len(data), f"Finding pulses, {chain}", request.progress)
    coded = encode_scans((each for each in scans if each.label in BASIC_POSTURES), CHAINS[chain])
    source = request.data or "--count"
    counts = Counter(scan.label for scan in coded)
    if min(counts[label] for label in BASIC_POSTURES) < 4:
        raise InputError(f"{source}: the study needs 4 scans or more of each basic posture")
    train = _first(coded, {label: count // 2 for label, count in counts.items()})
    seen = {scan.subject for scan in train}
    test = [scan for scan in coded if scan.subject not in seen]
    if {scan.label for scan in test} != set(BASIC_POSTURES):
        raise InputError(f"{source}: too few different subjects to test on unseen ones")
    return train, test


def _first(coded: list[CodedScan], counts: dict[str, int]) -> list[CodedScan]:
    """The first so many scans of each label."""
    groups = ([each for each in coded if each.label == label][:n] for label, n in counts.items())
    return [scan for group in groups for scan in group]


def table_4_11(request: Request) -> Table:
    """The five pulse classifiers on the 32 shapes."""
    rng, models = np.random.default_rng(request.seed), model_shapes()
    patterns, fresh = shape_set(rng), shape_set(rng)
    rows: list[list[Cell]] = []
    hundred: dict[str, float] = {}
    for kind in counted(TABLE_4_11, len(TABLE_4_11), "Table 4-11", request.progress):
        name, one, many = TABLE_4_11[kind]
        brief = shape_classifier(kind, request.seed).fit(models, np.arange(len(models)))
        full = shape_classifier(kind, request.seed).fit(*patterns)
        tests = (brief, patterns), (full, patterns), (full, fresh)
        ours = [100 * float(classifier.score(*shapes)) for classifier, shapes in tests]
        rows.append([name, one, ours[0], many, *ours[1:]])
        hundred[name] = ours[1]
    ranking = sorted(hundred, key=hundred.__getitem__)
    verdict = "is the paper's" if ranking == list(hundred) else "differs from the paper's"
    return Table(
        "Table 4-11: % of 32 × 100 shapes, trained on 1 or on 100 a class",
        ["method", "paper, 1", "ours, 1", "paper, 100", "ours, 100", "ours, 100, fresh"],
        rows,
        f"Our ranking on the training patterns {verdict}: {' < '.join(ranking)}. "
        "The shapes and their perturbation are ours, as the paper's are lost.",
    )


def _table_4_12(train: list[CodedScan], test: list[CodedScan], seed: int) -> Table:
    """Seven classes: six of single pulses, and touching limbs, whether arms or legs."""
    known = sum(len(scan.classes) for scan in train)
    parts = np.concatenate([scan.classes for scan in train + test])
    shapes = np.concatenate([scan.shapes for scan in train + test])
    classes = split_by_shape(shapes, parts, known)[known:].clip(max=TRUNK)
    right = fit_shapes(train, PUBLISHED, seed).predict(shapes[known:]).clip(max=TRUNK) == classes
    rows: list[list[Cell]] = []
    for number, (name, paper) in enumerate(zip(PULSE_CLASSES, TABLE_4_12, strict=True), 1):
        chosen = right[classes == number]
        rows.append([name, len(chosen), paper, 100 * chosen.mean() if len(chosen) else None])
    ours = [row[3] for row in rows if isinstance(row[3], float)]
    rows.append(["mean", len(right), float(np.mean(TABLE_4_12)), float(np.mean(ours))])
    return Table(
        "Table 4-12: % of pulses from bodies, by the retrained MLP",
        ["our class", "pulses", "paper", "ours"],
        rows,
        "The rows do not correspond. The paper's seven classes were groups of similar shapes, "
        "whose drawings are lost. Ours go by the part under the pulse and then by its shape, "
        "and are scored on unseen subjects.",
    )


def _table_5_1(halves: dict[str, Halves], request: Request) -> Table:
    train, test = halves["as published"]
    most = min(Counter(scan.label for scan in train).values())
    sizes = sorted({min(size, most) for size in TABLE_5_1})
    rows: list[list[Cell]] = []
    for size in counted(sizes, len(sizes), "Table 5-1", request.progress):
        rates = {"paper": list(TABLE_5_1[size])} if size in TABLE_5_1 else {}
        for name, settings in CHAINS.items():
            rates[name] = _posture_rates(*halves[name], size, settings, request.seed)
        rows += [[name, size, *each, float(np.mean(each))] for name, each in rates.items()]
    return Table(
        "Table 5-1: % of postures",
        ["", "trained on", *BASIC_POSTURES, "mean"],
        rows,
        f"Trained on so many scans a posture, and tested on {len(test)} scans of other subjects. "
        "Our defaults use sub-pixel centres, retrain the HMMs on their errors, and grade legs by "
        "their spacing, since trousers upset the thesis's gap over width.",
    )


def _posture_rates(
    train: list[CodedScan], test: list[CodedScan], size: int, settings: ThesisSettings, seed: int
) -> list[float]:
    chosen = _first(train, dict.fromkeys(BASIC_POSTURES, size))
    classifier = fit_shapes(chosen, settings, seed)
    postures = PostureHMM(settings.states, retrain=settings.retrain)
    postures.fit(spelt(chosen, classifier), [scan.label for scan in chosen])
    truth = np.array([scan.label for scan in test])
    right = postures.predict(spelt(test, classifier)) == truth
    return [100 * float(right[truth == label].mean()) for label in BASIC_POSTURES]
