"""What the transformers of images share."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin

from ...core.errors import InputError


class ImageTransformer(TransformerMixin, BaseEstimator):
    """A transformer whose input is a stack of images, not a table.

    It learns nothing, unless it has a `fit` of its own.
    """

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        return self

    def __sklearn_tags__(self) -> Any:
        tags: Any = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.requires_fit = type(self).fit is not ImageTransformer.fit
        return tags


def image_stack(images: ArrayLike, colour: bool = False) -> np.ndarray:
    """`images` as finite numbers (N, height, width) or, if `colour`, also (N, height, width, 3)."""
    try:
        stack = np.asarray(images)
    except ValueError:
        raise InputError("the images must all be of one size") from None
    if not stack.size or not (stack.ndim == 3 or (colour and stack.shape[3:] == (3,))):
        kind = "grey or RGB" if colour else "grey"
        raise InputError(f"expected {kind} images as (count, height, width), not {stack.shape}")
    if stack.dtype.kind not in "buif" or (stack.dtype.kind == "f" and not np.isfinite(stack).all()):
        raise InputError("the images hold something other than finite numbers")
    return stack
