"""The face method's steps, as scikit-learn transformers and a classifier."""

from collections.abc import Iterator
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ..learning.image_stacks import ImageTransformer, image_stack
from ..learning.swarm import minimise
from ..rbf.estimators import RuleClassifier, fit_rules
from ..rbf.rules import Consequent, Rules
from .lighting import equalised, mirrored

BATCH_PIXELS = 2**19
Part = tuple[FloatArray, FloatArray]
"""Features (N, D), and one-hot targets (N, classes)."""


class LightingRepair(ImageTransformer):
    """Mirror repair and then histogram equalisation, of faces (N, height, width) from 0 to 255."""

    def __init__(self, mirror: bool = True, equalise: bool = True) -> None:
        self.mirror, self.equalise = mirror, equalise

    def transform(self, X: ArrayLike) -> IntArray:
        faces = image_stack(X)
        if faces.dtype != np.uint8:
            if faces.min() < 0 or faces.max() > 255:
                raise InputError("grey levels must be from 0 to 255")
            faces = np.rint(faces).astype(np.uint8)
        for wanted, step in (self.mirror, mirrored), (self.equalise, equalised):
            faces = np.array([step(face) for face in faces]) if wanted else faces
        return faces


class TwoWayPCA(ImageTransformer):
    """(2D)²PCA: images (N, height, width) become Zᵀ·image·X, flattened to (N, rows × columns).

    Z is `left_` and X is `right_`. An image with fewer rows or columns keeps those that it has.
    """

    def __init__(self, rows: int = 7, columns: int = 7) -> None:
        self.rows, self.columns = rows, columns

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        images = image_stack(X)
        if min(self.rows, self.columns) < 1:
            raise InputError(f"rows and columns must be 1 or more, not {self.rows}×{self.columns}")
        mean = images.mean(axis=0).astype(np.float32)
        height, width = mean.shape
        down, across = np.zeros((height, height)), np.zeros((width, width))
        for batch in _batches(images):
            # As (height, N, width), the batch is both the images side by side and all their rows.
            centred = np.subtract(batch.swapaxes(0, 1), mean[:, None], order="C")
            wide, tall = centred.reshape(height, -1), centred.reshape(-1, width)
            down += wide @ wide.T
            across += tall.T @ tall
        self.left_, self.right_ = _leading(down, self.rows), _leading(across, self.columns)
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        check_is_fitted(self)
        images, size = image_stack(X), (len(self.left_), len(self.right_))
        if images.shape[1:] != size:
            raise InputError(f"the images are of the shape {images.shape[1:]}, not {size}")
        features = [self.left_.T @ (batch @ self.right_) for batch in _batches(images)]
        return np.concatenate(features, dtype=float).reshape(len(images), -1)


class SwarmTunedRBF(RuleClassifier):
    """A polynomial RBF network whose fuzzifier and number of rules a particle swarm picks.

    `fit` holds out every fourth sample of each class to judge by, and then refits on them all.
    The choices are `fuzzifier_` and `len(centres_)`; the ranges are the paper's.
    """

    def __init__(
        self,
        rules: tuple[int, int] = (2, 10),
        fuzzifier: tuple[float, float] = (2.0, 3.0),
        consequent: Consequent = "linear",
        solver: Literal["weighted", "global"] = "weighted",
        ridge: float = 0.001,
        particles: int = 8,
        rounds: int = 6,
        random_state: Any = None,
    ) -> None:
        self.rules, self.fuzzifier, self.consequent = rules, fuzzifier, consequent
        self.solver, self.ridge, self.random_state = solver, ridge, random_state
        self.particles, self.rounds = particles, rounds

    def search(self, training: Part, validation: Part, final: Part | None = None) -> Rules:
        """The rules, fitted to `training`, that err least on `validation`; refitted to `final`."""
        if min(self.particles, self.rounds) < 1:
            raise InputError("particles and rounds must be 1 or more")
        seed = check_random_state(self.random_state).randint(2**31)

        def fitted(part: Part, place: FloatArray) -> Rules:
            options = round(place[0]), place[1], self.consequent, self.solver, self.ridge
            return fit_rules(*part, *options, np.random.RandomState(seed))

        def cost(place: FloatArray) -> tuple[float, ...]:
            outputs, targets = fitted(training, place).outputs(validation[0]), validation[1]
            wrong = outputs.argmax(axis=1) != targets.argmax(axis=1)
            return float(wrong.mean()), float(np.mean((outputs - targets) ** 2))  # breaks ties

        low, high = np.sort([self.rules, self.fuzzifier]).T
        swarm = np.random.default_rng(seed), self.particles, self.rounds
        best, _ = minimise(lambda places: [cost(place) for place in places], low, high, *swarm)
        return fitted(final or training, best)

    def _learn(self, points: FloatArray, targets: FloatArray) -> Rules:
        order = check_random_state(self.random_state).permutation(len(points))
        points, targets = points[order], targets[order]
        held = np.vecdot(targets.cumsum(axis=0), targets) % 4 == 2
        judged = held if held.any() else ~held
        training, validation = (points[~held], targets[~held]), (points[judged], targets[judged])
        return self.search(training, validation, (points, targets))


def _batches(images: np.ndarray) -> Iterator[FloatArray]:
    size = max(BATCH_PIXELS // images[0].size, 1)
    for start in range(0, len(images), size):
        yield images[start : start + size].astype(np.float32)


def _leading(scatter: FloatArray, count: int) -> FloatArray:
    """The first eigenvectors as columns, each signed so that its greatest entry is positive."""
    if not np.isfinite(scatter).all():
        raise InputError("the images' values are too large; scale them down")
    vectors = np.linalg.eigh(scatter)[1][:, : -count - 1 : -1]
    signs = np.sign(vectors[abs(vectors).argmax(axis=0), np.arange(vectors.shape[1])])
    return (vectors * signs).astype(np.float32)
