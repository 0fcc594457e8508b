"""A fitted polynomial RBF network. Running one needs NumPy alone."""

from dataclasses import dataclass
from typing import Literal, Self, get_args

import numpy as np

from ...core.arrays import FloatArray
from ...core.errors import InputError
from ..models.arrays import Arrays, take
from .clustering import memberships

Consequent = Literal["constant", "linear", "quadratic", "modified"]
CONSEQUENTS: tuple[Consequent, ...] = get_args(Consequent)
BATCH_VALUES = 2**16  # so that a batch stays in the cache


def terms(inputs: FloatArray, consequent: Consequent) -> FloatArray:
    """The terms (N, T) of a polynomial in `inputs` (N, D): 1, each input, then products.

    A modified quadratic has the products of different inputs, but no squares.
    """
    ones = np.ones((len(inputs), 1))
    if consequent == "constant":
        return ones
    if consequent == "linear":
        return np.hstack([ones, inputs])
    first, second = np.triu_indices(inputs.shape[1], consequent == "modified")
    return np.hstack([ones, inputs, inputs[:, first] * inputs[:, second]])


def term_count(inputs: int, consequent: Consequent) -> int:
    """The T of `terms`."""
    pairs = inputs * (inputs - 1) // 2
    more = {"constant": 0, "linear": inputs, "modified": inputs + pairs}
    return 1 + more.get(consequent, 2 * inputs + pairs)


@dataclass(frozen=True, eq=False)
class Rules:
    """If x is near centre j, then the output is polynomial j of (x − mean) / scale."""

    centres: FloatArray
    """(rules, D)"""
    fuzzifier: float
    mean: FloatArray
    scale: FloatArray
    coefficients: FloatArray
    """(rules, T, outputs)"""
    consequent: Consequent

    def outputs(self, points: FloatArray) -> FloatArray:
        """The rules' polynomials at `points` (N, D), weighted by membership: (N, outputs)."""
        rules, count, outputs = self.coefficients.shape
        batch = max(BATCH_VALUES // max(count, rules * outputs), 64)
        if len(points) > batch:
            starts = range(0, len(points), batch)
            return np.vstack([self.outputs(points[start : start + batch]) for start in starts])
        weights = self.coefficients.transpose(0, 2, 1).reshape(-1, count)
        if self.consequent == "linear":  # scaling the weights spares three passes over the points
            slopes = weights[:, 1:] / self.scale
            values = slopes @ points.T
            values += (weights[:, 0] - slopes @ self.mean)[:, None]
        else:
            values = weights @ terms((points - self.mean) / self.scale, self.consequent).T
        shares = memberships(points, self.centres, self.fuzzifier)
        return np.einsum("rn,ron->on", shares, values.reshape(rules, outputs, -1)).T

    @property
    def arrays(self) -> Arrays:
        """All but `consequent`, for a model file."""
        names = "centres", "fuzzifier", "mean", "scale", "coefficients"
        return {name: np.asarray(getattr(self, name)) for name in names}

    @classmethod
    def unpack(cls, arrays: Arrays, consequent: Consequent, inputs: int, outputs: int) -> Self:
        """The rules in a model file's `arrays`, checked."""
        centres, fuzzifier = take(arrays, "centres", None, inputs), float(take(arrays, "fuzzifier"))
        mean, scale = take(arrays, "mean", inputs), take(arrays, "scale", inputs)
        shape = len(centres), term_count(inputs, consequent), outputs
        if fuzzifier <= 1 or scale.min() <= 0:
            raise InputError("fuzzifier.npy must be above 1, and scale.npy above 0")
        coefficients = take(arrays, "coefficients", *shape)
        return cls(centres.astype(float), fuzzifier, mean, scale, coefficients, consequent)
