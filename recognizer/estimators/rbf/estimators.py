"""Fuzzy c-means and the polynomial RBF network, as scikit-learn estimators.

The network is that of Kim and Oh, "Design of Two-Dimensional Robust Face Recognition System
Realized with the Aid of Facial Symmetry with Illumination Variation", 2015.
"""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin, TransformerMixin
from sklearn.utils import check_random_state
from threadpoolctl import ThreadpoolController

from ....core.arrays import FloatArray, IntArray
from ....core.errors import InputError
from ..base import LARGEST_VALUE, ScoringClassifier, checked_examples, checked_table, is_moderate
from . import least_squares
from .clustering import cluster, first_centres, memberships
from .rules import CONSEQUENTS, Consequent, FuzzyRules, term_count, terms

MAX_VALUES = 2**27  # in any one matrix of the least squares: 1 GB
TOLERANCE, ITERATIONS = 1e-3, 100
SOLVERS = {"weighted": least_squares.weighted, "global": least_squares.joint}


class FuzzyCMeans(ClusterMixin, TransformerMixin, BaseEstimator):
    """Soft clusters. `transform` gives memberships (N, clusters), and `predict` the greatest.

    With many features of equal spread, a `fuzzifier` of 2 draws every centre to the mean, and
    `partition_coefficient_` falls to 1 / clusters. Try 1.2 then. `init` is the first centres.
    """

    def __init__(
        self,
        n_clusters: int = 3,
        fuzzifier: float = 2.0,
        tol: float = TOLERANCE,
        max_iter: int = ITERATIONS,
        init: ArrayLike | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_clusters, self.fuzzifier, self.init = n_clusters, fuzzifier, init
        self.tol, self.max_iter, self.random_state = tol, max_iter, random_state

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        points = checked_table(self, X, reset=True)
        _check_clusters(self.n_clusters, self.fuzzifier)
        if len(points) < self.n_clusters:
            raise InputError(f"n_samples={len(points)} is too few for {self.n_clusters} clusters")
        if self.init is None:
            start = first_centres(points, self.n_clusters, check_random_state(self.random_state))
        else:
            start, shape = np.asarray(self.init, float), (self.n_clusters, points.shape[1])
            if start.shape != shape or not is_moderate(start):
                raise InputError(f"init must be finite centres of the shape {shape}")
        found = cluster(points, start, self.fuzzifier, self.tol, max(int(self.max_iter), 1))
        self.cluster_centers_, shares, self.n_iter_ = found
        self.labels_ = shares.argmax(axis=0)
        self.partition_coefficient_ = float(np.vdot(shares, shares)) / len(points)
        return self

    def transform(self, X: ArrayLike) -> FloatArray:
        return memberships(checked_table(self, X), self.cluster_centers_, self.fuzzifier).T

    def predict(self, X: ArrayLike) -> IntArray:
        return self.transform(X).argmax(axis=1)


class RuleClassifier(ScoringClassifier):
    """What every polynomial RBF network does once its rules are known."""

    consequent: Consequent

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        points, self.classes_, classes = checked_examples(self, X, y)
        rules = self._learn(points, np.eye(len(self.classes_))[classes])
        self.centres_, self.fuzzifier_ = rules.centres, rules.fuzzifier
        self.mean_, self.scale_, self.coef_ = rules.mean, rules.scale, rules.coefficients
        return self

    def fitted_rules(self) -> FuzzyRules:
        """The network, in a form that runs without scikit-learn."""
        fuzzifier = float(self.fuzzifier_)
        return FuzzyRules(
            self.centres_, fuzzifier, self.mean_, self.scale_, self.coef_, self.consequent
        )

    def class_scores(self, X: ArrayLike) -> FloatArray:
        """A score (N, classes), near 1 for the true class and near 0 for the others."""
        points = checked_table(self, X)
        return self.fitted_rules().outputs(points)

    def predict(self, X: ArrayLike) -> np.ndarray:
        points = checked_table(self, X)
        return self.classes_[self.fitted_rules().greatest(points)]

    def _learn(self, points: FloatArray, targets: FloatArray) -> FuzzyRules:
        raise NotImplementedError


class PolynomialRBF(RuleClassifier):
    """Fuzzy c-means makes `rules` regions, and each has a polynomial for every class.

    `consequent` is constant, linear, quadratic or modified (quadratic with no squares). `solver`
    is weighted (each rule fitted alone) or global (all at once). The polynomials see standardised
    features, and `ridge` penalises their coefficients; the clustering sees the features as given.
    """

    def __init__(
        self,
        rules: int = 5,
        fuzzifier: float = 2.0,
        consequent: Consequent = "linear",
        solver: Literal["weighted", "global"] = "weighted",
        ridge: float = 0.001,
        random_state: Any = None,
    ) -> None:
        self.rules, self.fuzzifier, self.consequent = rules, fuzzifier, consequent
        self.solver, self.ridge, self.random_state = solver, ridge, random_state

    def _learn(self, points: FloatArray, targets: FloatArray) -> FuzzyRules:
        rng = check_random_state(self.random_state)
        options = self.rules, self.fuzzifier, self.consequent, self.solver, self.ridge
        return fit_rules(points, targets, *options, rng)


# NumPy and SciPy each have a pool of BLAS threads, which spin while the other's are at work.
@ThreadpoolController().wrap(limits=1, user_api="blas")
def fit_rules(
    points: FloatArray,
    targets: FloatArray,
    count: int,
    fuzzifier: float,
    consequent: Consequent,
    solver: str,
    ridge: float,
    rng: np.random.RandomState,
) -> FuzzyRules:
    """The rules that take `points` (N, D) nearest to `targets` (N, outputs). At most N of them."""
    _check_clusters(count, fuzzifier)
    count = min(count, len(points))
    _check_polynomials(points, count, consequent, solver, ridge)
    start = first_centres(points, count, rng)
    centres, shares, _ = cluster(points, start, fuzzifier, TOLERANCE, ITERATIONS)
    mean, spread = points.mean(axis=0), points.std(axis=0)
    scale = np.where(spread > np.maximum(1e-12 * abs(mean), 1 / LARGEST_VALUE), spread, 1.0)
    # The ridge should draw the output to each class's share of the samples, not to zero.
    usual = targets.mean(axis=0)
    inputs = terms((points - mean) / scale, consequent)
    coefficients = SOLVERS[solver](inputs, shares, targets - usual, ridge)
    coefficients[:, 0] += usual
    return FuzzyRules(centres, float(fuzzifier), mean, scale, coefficients, consequent)


def _check_clusters(count: int, fuzzifier: float) -> None:
    if not isinstance(count, int | np.integer) or count < 1:
        raise InputError(f"the number of clusters or rules must be 1 or more, not {count!r}")
    if not 1 < fuzzifier <= 100:
        raise InputError(f"fuzzifier must be above 1 and at most 100, not {fuzzifier!r}")


def _check_polynomials(
    points: FloatArray, count: int, consequent: Consequent, solver: str, ridge: float
) -> None:
    for name, value, known in ("consequent", consequent, CONSEQUENTS), ("solver", solver, SOLVERS):
        if value not in known:
            raise InputError(f"{name} must be one of {', '.join(known)}, not {value!r}")
    if not 0 <= ridge < np.inf:
        raise InputError(f"ridge must be 0 or more, not {ridge!r}")
    samples, each = len(points), term_count(points.shape[1], consequent)
    unknowns = each * (count if solver == "global" else 1)
    if samples * max(each, min(samples, unknowns)) > MAX_VALUES:
        raise InputError(
            f"{samples} samples by {unknowns} coefficients need over {MAX_VALUES >> 27} GB; "
            "use fewer features or rules, or linear consequents"
        )
