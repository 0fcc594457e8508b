"""The network with a control part and address memory, and plain back-propagation to compare.

Both have a sigmoid output a class, 1 / (1 + exp(−slope · sum)). They learn a pattern at a time,
until the root-mean-square error of the outputs is under `goal`, or for `passes` passes.
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import validate_data

from ...core.arrays import FloatArray
from ..tables import checked_table
from .control import codes, controlled_layer
from .delta import backward_pass, output_pass, sums


class SigmoidClassifier(ClassifierMixin, BaseEstimator):
    """What the two share. After `fit`, `errors_` has the error at the end of each pass."""

    hidden_layer_: FloatArray
    output_layer_: FloatArray

    def __init__(
        self,
        hidden: int = 8,
        rate: float = 0.5,
        slope: float = 0.5,
        goal: float = 0.1,
        passes: int = 2000,
        random_state: Any = None,
    ) -> None:
        self.hidden, self.rate, self.slope = hidden, rate, slope
        self.goal, self.passes, self.random_state = goal, passes, random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        if min(self.hidden, self.passes, self.rate, self.slope) <= 0:
            raise ValueError("hidden, passes, rate and slope must be above 0")
        checked: Any = validate_data(self, X, y, dtype=np.float64)  # pyright: ignore
        check_classification_targets(checked[1])
        self.classes_, classes = np.unique(checked[1], return_inverse=True)
        self.middle_ = checked[0].mean(axis=0)
        self.scale_ = float((checked[0] - self.middle_).std()) or 1.0
        self.errors_: list[float] = []
        targets = np.eye(len(self.classes_), dtype=np.float32)[classes]
        self._learn(self._scaled(checked[0]), targets, check_random_state(self.random_state))
        return self

    def class_scores(self, X: ArrayLike) -> FloatArray:
        """What each class's output receives (N, classes), before its sigmoid."""
        hidden = self.hidden_outputs(X)
        return self.slope * sums(self.output_layer_, hidden)

    def hidden_outputs(self, X: ArrayLike) -> FloatArray:
        """What the hidden layer passes on (N, units)."""
        rows = checked_table(self, X)
        # Scaling the weights spares two passes over the rows.
        weights = self.hidden_layer_[:-1].astype(float) / self.scale_
        offsets = self.hidden_layer_[-1] - self.middle_ @ weights
        return self._hidden(np.vstack([weights, offsets]), rows)

    def decision_function(self, X: ArrayLike) -> FloatArray:
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]

    @property
    def converged(self) -> bool:
        return self.errors_[-1] < self.goal

    def _scaled(self, rows: FloatArray) -> FloatArray:
        return (rows - self.middle_) / self.scale_

    def _descend(self, one_pass: Callable[[], FloatArray], targets: FloatArray) -> None:
        """Make passes, each of which returns the hidden outputs, until the goal is met."""
        for _ in range(self.passes):
            outputs = expit(self.slope * sums(self.output_layer_, one_pass()))
            self.errors_.append(float(np.sqrt(np.mean((outputs - targets) ** 2))))
            if self.converged:
                return

    def _hidden(self, layer: FloatArray, patterns: FloatArray) -> FloatArray:
        raise NotImplementedError

    def _learn(self, patterns: FloatArray, targets: FloatArray, rng: np.random.RandomState) -> None:
        raise NotImplementedError


class BackPropagation(SigmoidClassifier):
    """A sigmoid hidden layer, trained with the outputs from random weights."""

    def _hidden(self, layer: FloatArray, patterns: FloatArray) -> FloatArray:
        outputs = sums(layer * (self.slope / 2), patterns)
        np.tanh(outputs, out=outputs)  # vectorised, which the logistic function is not
        outputs += 1
        return np.multiply(outputs, 0.5, out=outputs)

    def _learn(self, patterns: FloatArray, targets: FloatArray, rng: np.random.RandomState) -> None:
        shapes = (patterns.shape[1] + 1, self.hidden), (self.hidden + 1, targets.shape[1])
        layers = [rng.uniform(-0.5, 0.5, shape).astype(np.float32) for shape in shapes]
        self.hidden_layer_, self.output_layer_ = first, second = layers
        patterns = np.ascontiguousarray(patterns, np.float32)

        def one_pass() -> FloatArray:
            order = rng.permutation(len(patterns))
            backward_pass(
                first, second, patterns, targets, order, float(self.rate), float(self.slope)
            )
            return self._hidden(first, patterns)

        self._descend(one_pass, targets)


class ControlledNetwork(SigmoidClassifier):
    """Hidden units that are on or off, set by the control part. Only the outputs learn.

    The address memory holds each pattern's hidden code, which is therefore computed once.
    """

    def _hidden(self, layer: FloatArray, patterns: FloatArray) -> FloatArray:
        return codes(layer, patterns)

    def _learn(self, patterns: FloatArray, targets: FloatArray, rng: np.random.RandomState) -> None:
        self.hidden_layer_ = controlled_layer(patterns, targets.argmax(axis=1), self.hidden, rng)
        memory = self._hidden(self.hidden_layer_, patterns)
        self.output_layer_ = layer = np.zeros((self.hidden + 1, targets.shape[1]), np.float32)

        def one_pass() -> FloatArray:
            order = rng.permutation(len(memory))
            output_pass(layer, memory, targets, order, float(self.rate), float(self.slope))
            return memory

        self._descend(one_pass, targets)
