"""Kim and Oh's two experiments on Yale B, and a check against figures measured independently."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from sklearn.decomposition import KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import StratifiedKFold

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.progress import counted
from ...recognizer.estimators.images import LightingRepair, TwoWayPCA
from ...recognizer.estimators.rbf.tuned import SwarmTunedRBF
from ..evaluation.scores import Rate
from ..reports.charts import new_chart
from .study import Cell, Findings, Request, Table
from .yale import CASES, FOLDS, Split, YaleFaces, paper_splits, read_faces

PREPROCESSINGS = {
    "original": LightingRepair(mirror=False, equalise=False),
    "equalised": LightingRepair(mirror=False),
    "mirrored": LightingRepair(equalise=False),
    "both": LightingRepair(),
}
# (2D)²PCA at 7×7 with plain least squares, by another program on its own shuffle: cases 1 to 3.
REFERENCE = {
    "original": (99.6, 82.7, 69.9),
    "equalised": (99.4, 82.0, 89.0),
    "mirrored": (99.2, 88.5, 86.7),
    "both": (99.0, 89.5, 87.7),
}
REFERENCE_FACES = 1862
POOLED, BASELINE = "pooled", "PCA 100 + LDA"


class Fold(NamedTuple):
    """One fold of one experiment."""

    paper: bool
    """Whether the split is the paper's. If not, it has no validation part of its own."""
    case: int | str
    split: Split


@dataclass
class CrossValidation:
    """What the five folds of an experiment gave."""

    right: dict[str, list[BoolArray]] = field(default_factory=lambda: defaultdict(list))
    choices: list[tuple[float, int]] = field(default_factory=list)
    """The swarm's fuzzifier and number of rules."""

    def rate(self, name: str) -> Rate:
        return Rate.of(np.concatenate(self.right[name]))

    def percent(self, *names: str) -> list[float]:
        return [100 * self.rate(name).accuracy for name in names]


Tallies = dict[tuple[bool, int | str, str], CrossValidation]


def run(request: Request) -> Findings:
    """Every fold learns its own axes, and tunes without sight of its test part."""
    folder = request.folder("faces", "the cropped Yale B faces")
    faces = read_faces(folder, request.progress)
    trials, tallies = list(_trials(faces, request.seed)), defaultdict(CrossValidation)
    for name, repair in PREPROCESSINGS.items():
        images = repair.transform(faces.images)
        products = _products(images)
        for paper, case, split in counted(trials, len(trials), f"Faces, {name}", request.progress):
            shape = (5, 6) if case == POOLED else (7, 7)
            tally = tallies[paper, case, name]
            _network(images, faces.people, split, shape, request.seed, tally)
            tally.right[BASELINE].append(_fisherfaces(products, faces.people, split))
    parts = next(trial.split for trial in trials if trial.case == POOLED)
    pooled = "Experiment 2: % right with the cases pooled ({} / {} / {} faces), 5×6 features"
    tables = [
        _paper_table("Experiment 1: % right within each case, 7×7 features", [1, 2, 3], tallies),
        _paper_table(pooled.format(*map(len, parts)), [POOLED], tallies),
        _reference_table(tallies, len(faces.images) == REFERENCE_FACES),
    ]
    figures = {"Test accuracy on the paper's splits": [_chart(tallies)]}
    tests = {name: tallies[True, 3, name].rate("test") for name in PREPROCESSINGS}
    conclusion = (
        f"Under the strongest side light, mirroring and equalising together name "
        f"{100 * tests['both'].accuracy:.1f} % of faces, against "
        f"{100 * tests['original'].accuracy:.1f} % untreated. There, {_verdict(tests)}."
    )
    inputs = f"{len(faces.images)} faces in {folder}"
    return Findings("Faces under side light, reproduced", tables, conclusion, inputs, figures)


def _trials(faces: YaleFaces, seed: int) -> Iterator[Fold]:
    cases = list(range(len(CASES)))
    for case in cases:
        yield from (Fold(True, case + 1, each) for each in paper_splits(faces, [case], seed))
        own = np.flatnonzero(faces.cases == case)
        folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
        for training, test in folds.split(own, faces.people[own]):
            yield Fold(False, case + 1, Split(own[training], own[:0], own[test]))
    yield from (Fold(True, POOLED, each) for each in paper_splits(faces, cases, seed))


def _network(
    images: IntArray,
    people: IntArray,
    split: Split,
    shape: tuple[int, int],
    seed: int,
    tally: CrossValidation,
) -> None:
    classes = np.unique(people, return_inverse=True)[1]
    axes, one_hot = TwoWayPCA(*shape).fit(images[split.training]), np.eye(classes.max() + 1)
    parts = {
        name: (axes.transform(images[chosen]), one_hot[classes[chosen]])
        for name, chosen in split._asdict().items()
        if len(chosen)
    }
    tuner, (features, targets) = SwarmTunedRBF(random_state=seed), parts["training"]
    if "validation" in parts:
        rules = tuner.search(parts["training"], parts["validation"])
    else:
        rules = tuner.fit(features, classes[split.training]).fitted_rules()
    tally.choices.append((rules.fuzzifier, len(rules.centres)))
    for name, (points, truth) in parts.items():
        tally.right[name].append(rules.outputs(points).argmax(axis=1) == truth.argmax(axis=1))
    plain = LinearRegression().fit(features, targets).predict(parts["test"][0])
    tally.right["plain"].append(plain.argmax(axis=1) == classes[split.test])


def _products(images: IntArray) -> FloatArray:
    """Every pair's inner product, from which each fold's PCA follows at little cost."""
    rows = images.reshape(len(images), -1) - np.float32(128)
    return (rows @ rows.T).astype(float)


def _fisherfaces(products: FloatArray, people: IntArray, split: Split) -> BoolArray:
    """The standard baseline. With inner products for a kernel, `KernelPCA` is plain PCA."""
    known, count = split.training, min(100, len(split.training) - len(set(people)))
    pca: Any = KernelPCA(count, kernel="precomputed", eigen_solver="dense")
    features = pca.fit_transform(products[np.ix_(known, known)])
    lda: Any = LinearDiscriminantAnalysis().fit(features, people[known])
    return lda.predict(pca.transform(products[np.ix_(split.test, known)])) == people[split.test]


def _paper_table(title: str, cases: list[int | str], tallies: Tallies) -> Table:
    rows: list[list[Cell]] = []
    verdicts = []
    for case in cases:
        label, tests = case if case == POOLED else f"case {case}", {}
        for name in PREPROCESSINGS:
            tally = tallies[True, case, name]
            rates = tally.percent("training", "validation", "test", BASELINE)
            rows.append([f"{label}, {name}", *np.mean(tally.choices, axis=0), *rates])
            tests[name] = tally.rate("test")
        verdicts.append(f"{str(label).capitalize()}: {_verdict(tests)}.")
    columns = ["", "fuzzifier", "rules", "training", "validation", "test", BASELINE]
    claim = (
        "The paper's tables are lost. It says that, under side light, mirroring beats "
        "equalisation, and that both together do best."
    )
    return Table(title, columns, rows, " ".join([claim, *verdicts]), [1, 2, 1, 1, 1, 1, 1])


def _verdict(tests: dict[str, Rate]) -> str:
    rival = max(["original", "equalised", "mirrored"], key=lambda name: tests[name].accuracy)
    claims = ("mirrored", "equalised"), ("both", rival)
    words = []
    for better, worse in claims:
        (low, high), other = tests[better].interval, tests[worse].accuracy
        way = "beats" if other < low else "loses to" if other > high else "ties with"
        aside = {"beats": "as it says", "loses to": "against the paper"}.get(way, "within error")
        words.append(f"{better} {way} {worse} ({aside})")
    return "; ".join(words)


def _reference_table(tallies: Tallies, whole: bool) -> Table:
    rows: list[list[Cell]] = []
    short = []
    for case in 1, 2, 3:
        for name, references in REFERENCE.items():
            tally, label = tallies[False, case, name], f"case {case}, {name}"
            (low, high), reference = tally.rate("test").interval, references[case - 1]
            ours, *others = tally.percent("test", "plain", BASELINE)
            rows.append([label, ours, 100 * low, 100 * high, reference if whole else None, *others])
            short += [label] * (100 * high < reference)
    verdict = f"The reference lies above our interval in {'; '.join(short) or 'no row'}."
    return Table(
        "% right after training on four fifths of each case, five times over",
        ["", "ours", "95 % from", "to", "reference", "least squares", BASELINE],
        rows,
        "The swarm tunes on a quarter of the training faces. The reference is a recorded figure "
        "for plain least squares on the same 7×7 features of the whole set; the last two columns "
        f"are from this run. {verdict if whole else ''}",
    )


def _chart(tallies: Tallies) -> Figure:
    figure, cases = new_chart(3.6), [1, 2, 3, POOLED]
    axes, places = figure.subplots(), np.arange(len(cases))
    for number, name in enumerate(PREPROCESSINGS):
        ours, baseline = np.transpose(
            [tallies[True, c, name].percent("test", BASELINE) for c in cases]
        )
        axes.bar(places + 0.2 * (number - 1.5), ours, 0.19, label=name)
        label = None if number else BASELINE
        axes.plot(places + 0.2 * (number - 1.5), baseline, "k_", markersize=10, label=label)
    axes.set_xticks(places, ["case 1,\nto 30°", "case 2,\nto 50°", "case 3,\nto 85°", POOLED])
    axes.set(ylabel="% right", ylim=(0, 102))
    figure.legend(loc="outside upper center", ncols=3, frameon=False, fontsize=9)
    return figure
