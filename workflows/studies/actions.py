"""The gesture paper: its example of overlap on Iris, and its rules, on the Weizmann actions."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np
from sklearn.datasets import load_iris
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneGroupOut,
    RepeatedStratifiedKFold,
    cross_val_score,
)
from sklearn.neighbors import KNeighborsClassifier

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError, blaming
from ...core.progress import counted
from ...recognizer.gestures.features import CELLS, convolve
from ...recognizer.gestures.history import history_volume
from ...recognizer.gestures.segmentation import Regions, segment
from ...recognizer.minmax import SimpsonMinMax, WeightedMinMax, class_rules, explain
from ..evaluation import Rate
from ..reports import new_figure
from .study import Cell, Findings, Request, Table
from .weizmann import read_clips

if TYPE_CHECKING:
    from matplotlib.figure import Figure

DRAWS = 500
SIZES = {"max_size": [0.1, 0.2, 0.3, 0.5]}
NETWORKS = {"Simpson's": SimpsonMinMax, "weighted": WeightedMinMax}
NAMES = [f"motion {cell}" for cell in CELLS]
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
    overlap, picture = _overlaps(request.seed)
    tables = [overlap, _whole_iris(request.seed), _accuracy(features, labels, groups, request)]
    tables += _rules(features[-1], labels, groups)
    figures = {"An overlap on Iris": picture, "Motion history volumes": _volumes_figure(volumes)}
    return Findings("Gestures with readable rules, reproduced", tables, figures)


def _overlaps(seed: int) -> tuple[Table, "Figure"]:
    """The paper's first experiment, on many draws, as it does not say which ten flowers it took."""
    iris: Any = load_iris()
    petals, species, rng = iris.data[50:, 2:], iris.target[50:], np.random.default_rng(seed)
    errors, shown = [], None
    for _ in range(DRAWS):
        ten = np.append(rng.choice(50, 5, replace=False), 50 + rng.choice(50, 5, replace=False))
        networks = [kind(max_size=1).fit(petals[ten], species[ten]) for kind in NETWORKS.values()]
        if np.all(networks[1].lows_.max(axis=0) < networks[1].highs_.min(axis=0)):
            wrong = np.array([network.predict(petals) != species for network in networks])
            errors.append([wrong[:, ten].mean(axis=1), np.delete(wrong, ten, 1).mean(axis=1)])
            if shown is None or (not shown[2] and wrong[0, ten].any() > wrong[1, ten].any()):
                shown = ten, networks, wrong[0, ten].any() > wrong[1, ten].any()
    assert shown
    own, others = 100 * np.mean(errors, axis=0)
    simpson, weighted = np.array(errors)[:, 0].T
    table = Table(
        "Overlap on Iris: % of flowers misclassified, with one box a class",
        ["network", "the ten", "the other ninety"],
        [list(row) for row in zip(NETWORKS, own, others, strict=True)],
        f"Five versicolor and five virginica, by petal length and width. The boxes overlapped in "
        f"{len(errors)} of {DRAWS} draws. Of those, the weights got more of the ten right in "
        f"{np.sum(weighted < simpson)}, which is the paper's example, and fewer in "
        f"{np.sum(weighted > simpson)}. The paper does not try other flowers. "
        "The figure shows the first draw like its example.",
    )
    return table, _overlap_figure(petals[shown[0]], species[shown[0]], shown[1])


def _whole_iris(seed: int) -> Table:
    iris: Any = load_iris()
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=4, random_state=seed)
    learners = {"nearest neighbour": KNeighborsClassifier(1)}
    learners |= {name: kind() for name, kind in NETWORKS.items()}
    rows: list[list[Cell]] = [
        [name, 100 * cross_val_score(learner, iris.data, iris.target, cv=folds).mean()]
        for name, learner in learners.items()
    ]
    note = "Five folds, four times over, with the default settings. The paper gives no figure."
    return Table("All of Iris: % right", ["classifier", "right"], rows, note)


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


def _overlap_figure(petals: FloatArray, species: IntArray, networks: list[Any]) -> "Figure":
    from matplotlib.patches import Rectangle

    figure = new_figure(9, 3.8)
    for axes, name, network in zip(figure.subplots(1, 2), NETWORKS, networks, strict=True):
        for box, label in enumerate(("versicolor", "virginica")):
            low, high = (
                network.offset_ + network.scale_ * e[box] for e in (network.lows_, network.highs_)
            )
            axes.add_patch(Rectangle(low, *(high - low), color=f"C{box}", alpha=0.2))
            axes.scatter(*petals[species == box + 1].T, color=f"C{box}", label=label)
        wrong = petals[network.predict(petals) != species]
        axes.scatter(*wrong.T, 150, "black", marker="x", label="misclassified")
        axes.set(title=name, xlabel="petal length (cm)", ylabel="petal width (cm)")
    figure.axes[-1].legend()
    return figure


def _volumes_figure(volumes: dict[str, FloatArray]) -> "Figure":
    """Each action's first clip, at five times."""
    shown = sorted(volumes)[:12]
    figure = new_figure(9, 5)
    for axes, action in zip(figure.subplots(1, len(shown)), shown, strict=True):
        axes.imshow(np.vstack(list(volumes[action][3::4])), cmap="magma", vmin=0, vmax=1)
        axes.set_title(action, parse_math=False)
        axes.axis("off")
    return figure
