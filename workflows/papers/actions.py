"""The gesture paper: its example of overlap on Iris, and its rules, on the Weizmann actions."""

from collections.abc import Iterator

import cv2
import numpy as np
from matplotlib.figure import Figure
from sklearn.model_selection import GridSearchCV, LeaveOneGroupOut
from sklearn.neighbors import KNeighborsClassifier

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError, blaming
from ...core.progress import counted
from ...recognizer.estimators.minmax import WeightedMinMax, class_rules, explain
from ...recognizer.features.gestures.convolution import CELLS, convolve
from ...recognizer.features.gestures.history import history_volume
from ...recognizer.features.gestures.segmentation import Regions, segment
from ..evaluation.scores import Rate
from ..reports.charts import new_chart
from . import iris
from .iris import NETWORKS
from .study import Cell, Findings, Request, Table
from .weizmann import read_clips

SIZES = {"max_size": [0.1, 0.2, 0.3, 0.5]}
NAMES = [f"motion {cell}" for cell in CELLS]
_ACROSS = 4  # actions in a chart
_CROP = 64, 96  # pixels around the subject, for the baselines


def run(request: Request) -> Findings:
    """Both of the paper's experiments. Its own videos are not public, so Weizmann's stand in."""
    folder = request.folder("silhouettes", "the Weizmann actions")
    people, actions, rows, volumes = [], [], [], {}
    for person, action, frames in read_clips(folder):
        with blaming(f"{folder}: {person}_{action}"):
            regions = segment(frames)
        volume, fixed = (history_volume(regions, window) for window in ("following", "fixed"))
        rows.append((*_baselines(regions), convolve(fixed), convolve(volume)))
        people.append(person)
        actions.append(action)
        volumes.setdefault(action, volume)
    if len(set(people)) < 3 or len(volumes) < 2:
        raise InputError(f"{folder}: the study needs three people and two actions, or more")
    features = [np.array(each) for each in zip(*rows, strict=True)]
    labels, groups = np.array(actions), np.array(people)
    overlap, charts = iris.overlaps(request.seed)
    tables = [overlap, iris.accuracy(request.seed), _accuracy(features, labels, groups, request)]
    tables += _rules(features[-1], labels, groups)
    figures = {"An overlap on Iris": charts, "Motion history volumes": _volume_charts(volumes)}
    weighted, plain = (tables[2].cell(name, "%") for name in ("weighted", "Simpson's"))
    nearest = max(float(row[3] or 0) for row in tables[2].rows if row[0] not in NETWORKS)
    conclusion = (
        f"The paper's weighted network names {weighted:.0f} % of the actions of unseen people, "
        f"against {plain:.0f} % for Simpson's and {nearest:.0f} % for the best nearest neighbour. "
        "The paper reports no accuracy to compare with."
    )
    inputs = f"{len(labels)} clips in {folder}, and scikit-learn's Iris"
    return Findings("Gestures with readable rules, reproduced", tables, conclusion, inputs, figures)


def _accuracy(
    features: list[FloatArray], labels: np.ndarray, people: np.ndarray, request: Request
) -> Table:
    image, grid, fixed, following = features
    trials = [
        ("nearest neighbour", "centred history image", image),
        ("nearest neighbour", "its 3×3×3 grid of means", grid),
        ("nearest neighbour", "27, following window", following),
        ("weighted", "27, fixed window", fixed),
        ("Simpson's", "27, following window", following),
        ("weighted", "27, following window", following),
    ]
    rows: list[list[Cell]] = []
    for name, kind, table in counted(trials, len(trials), "Leaving one out", request.progress):
        right = np.empty(len(labels), bool)
        for train, test in _folds(people):
            if name in NETWORKS:
                learner = GridSearchCV(NETWORKS[name](), SIZES, cv=list(_folds(people[train])))
            else:
                learner = KNeighborsClassifier(1)
            learner.fit(table[train], labels[train])
            right[test] = learner.predict(table[test]) == labels[test]
        rate = Rate.of(right)
        interval = "{:.0f}–{:.0f}".format(*(100 * end for end in rate.interval))
        rows.append([name, kind, rate.right, 100 * rate.accuracy, interval])
    return Table(
        f"Weizmann: {len(labels)} clips of {len(set(people))} people, leaving one person out",
        ["classifier", "features", "clips right", "%", "95 % interval"],
        rows,
        "The paper reports no accuracy. A box's size is tuned within each fold, on the other "
        "people. The following window is ours; it and the subsampling were chosen with these clips "
        "in view. The fixed window is nearer to the paper's, whose signers stood still.",
    )


def _folds(people: np.ndarray) -> Iterator[tuple[IntArray, IntArray]]:
    return LeaveOneGroupOut().split(people, groups=people)


def _rules(features: FloatArray, labels: np.ndarray, people: np.ndarray) -> list[Table]:
    first = people == people[0]
    network = WeightedMinMax().fit(features[~first], labels[~first])
    rules: list[list[Cell]] = [
        [str(rule), "excitatory" if rule.strength > 0 else "inhibitory", rule.strength]
        for rule in class_rules(network, NAMES, 1)
    ]
    reasons: list[list[Cell]] = [
        [str(explain(network, row, NAMES, 1)), str(label)]
        for row, label in zip(features[first], labels[first], strict=True)
    ]
    return [
        Table(
            "Each action's strongest rules",
            ["rule [confidence]", "type", "relevance"],
            rules,
            "As in the paper's tables 2 and 3. Whoever travels is mirrored to go to the right.",
            decimals=2,
        ),
        Table(
            f"Why the clips of {people[0]}, who was left out, got their answers",
            ["the winning box's most telling side [membership]", "truth"],
            reasons,
        ),
    ]


def _baselines(regions: Regions) -> tuple[FloatArray, FloatArray]:
    """The motion history image of frames centred on their subject; and the same motion's grid."""
    frames = []
    for mask in regions.masks.view(np.uint8):
        middle = np.argwhere(mask).mean(axis=0)[::-1].tolist() if mask.any() else (0, 0)
        frames.append(cv2.getRectSubPix(255 * mask, _CROP, middle) > 127)
    moved = np.array(frames) if regions.moving else np.diff([frames[0], *frames], axis=0)
    image = (moved * np.linspace(0, 1, len(moved))[:, None, None]).max(axis=0)
    thirds = [part.sum(axis=0) / max(len(part), 1) for part in np.array_split(moved, 3)]
    grid = [cv2.resize(each, (3, 3), interpolation=cv2.INTER_AREA) for each in thirds]
    return cv2.resize(image, (16, 24), interpolation=cv2.INTER_AREA).ravel(), np.ravel(grid)


def _volume_charts(volumes: dict[str, FloatArray]) -> list[Figure]:
    """Each action's first clip, at five times."""
    shown, charts = sorted(volumes)[:12], []
    for first in range(0, len(shown), _ACROSS):
        charts.append(new_chart(4.6))
        for number, action in enumerate(shown[first : first + _ACROSS], 1):
            axes = charts[-1].add_subplot(1, _ACROSS, number)
            axes.imshow(np.vstack(list(volumes[action][3::4])), cmap="magma", vmin=0, vmax=1)
            axes.set_title(action, size=10, parse_math=False)
            axes.axis("off")
    return charts
