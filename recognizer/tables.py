"""Checking the tables that estimators are given."""

from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from ..core.arrays import FloatArray


def checked_table(estimator: Any, X: Any, reset: bool = False, single: bool = False) -> FloatArray:
    """`X` as finite floats in rows, for `fit` if `reset`. With `single`, float32 may stay so.

    scikit-learn's checks outlast a small prediction, so a plain array goes round them.
    """
    kinds: Any = [np.float64, np.float32][: 1 + single]
    plain = type(X) is np.ndarray and X.dtype in kinds and X.ndim == 2 and X.flags.c_contiguous
    if plain and X.size and not hasattr(estimator, "feature_names_in_") and np.isfinite(X).all():
        if reset:
            estimator.n_features_in_ = X.shape[1]
        if X.shape[1] == getattr(estimator, "n_features_in_", None):
            return X
    if not reset:
        check_is_fitted(estimator)
    return validate_data(estimator, X, dtype=kinds, order="C", reset=reset)  # pyright: ignore
