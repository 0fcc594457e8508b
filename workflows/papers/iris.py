"""The gesture paper's experiment on Iris: what contraction does where two classes' boxes meet."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from sklearn.datasets import load_iris
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from ...core.arrays import FloatArray, IntArray
from ...recognizer.estimators.minmax import SimpsonMinMax, WeightedMinMax
from ..reports.charts import new_chart
from .study import Cell, Table

DRAWS = 500
NETWORKS = {"Simpson's": SimpsonMinMax, "weighted": WeightedMinMax}


class _Draw(NamedTuple):
    """Ten flowers, the networks that learnt them, and each one's errors on them and the rest."""

    ten: IntArray
    networks: list[Any]
    own: FloatArray
    others: FloatArray


def overlaps(seed: int) -> tuple[Table, list[Figure]]:
    """The paper's experiment, on many draws, as it does not say which ten flowers it took."""
    iris: Any = load_iris()
    petals, species, rng = iris.data[50:, 2:], iris.target[50:], np.random.default_rng(seed)
    draws: list[_Draw] = []
    for _ in range(DRAWS):
        ten = np.append(rng.choice(50, 5, replace=False), 50 + rng.choice(50, 5, replace=False))
        networks = [kind(max_size=1).fit(petals[ten], species[ten]) for kind in NETWORKS.values()]
        if np.all(networks[1].lows_.max(axis=0) < networks[1].highs_.min(axis=0)):
            wrong = np.array([network.predict(petals) != species for network in networks])
            errors = wrong[:, ten].mean(axis=1), np.delete(wrong, ten, 1).mean(axis=1)
            draws.append(_Draw(ten, networks, *errors))
    own, others = 100 * np.mean([(draw.own, draw.others) for draw in draws], axis=0)
    simpson, weighted = np.transpose([draw.own for draw in draws])
    table = Table(
        "Overlap on Iris: % of flowers misclassified, with one box a class",
        ["network", "the ten", "the other ninety"],
        [list(row) for row in zip(NETWORKS, own, others, strict=True)],
        f"Five versicolor and five virginica, by petal length and width. The boxes overlapped in "
        f"{len(draws)} of {DRAWS} draws. Of those, the weights got more of the ten right in "
        f"{np.sum(weighted < simpson)}, which is the paper's example, and fewer in "
        f"{np.sum(weighted > simpson)}. The paper does not try other flowers. "
        "The figure shows the first draw like its example.",
    )
    shown = draws[np.argmax((simpson > 0) & (weighted == 0))]
    networks = zip(NETWORKS, shown.networks, strict=True)
    return table, [_chart(petals[shown.ten], species[shown.ten], *each) for each in networks]


def accuracy(seed: int) -> Table:
    """Both networks beside the nearest neighbour, on all three species."""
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


def _chart(petals: FloatArray, species: IntArray, name: str, network: Any) -> Figure:
    figure = new_chart(3.4)
    axes = figure.subplots()
    lows, highs = network.offset_ + network.scale_ * np.array([network.lows_, network.highs_])
    for box, label in enumerate(("versicolor", "virginica")):
        axes.add_patch(Rectangle(lows[box], *(highs - lows)[box], color=f"C{box}", alpha=0.2))
        axes.scatter(*petals[species == box + 1].T, color=f"C{box}", label=label)
    wrong = petals[network.predict(petals) != species]
    axes.scatter(wrong[:, 0], wrong[:, 1], 150, "black", marker="x", label="misclassified")
    axes.set(title=name, xlabel="petal length (cm)", ylabel="petal width (cm)")
    axes.legend(fontsize=9)
    return figure
