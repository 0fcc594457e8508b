"""The fixed 3-D convolutional network, and a transformer from clips to its features."""

from collections.abc import Iterable
from itertools import product
from typing import Any, Literal, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter
from sklearn.base import BaseEstimator, TransformerMixin

from ...core.arrays import FloatArray
from ...core.errors import InputError
from .history import Window, history_volume
from .segmentation import Segmentation, segment

# Feature 1 + x + 3y + 9t, as the paper numbers them.
CELLS = tuple(
    f"{y} {x}, {t}"
    for t, y, x in product(
        ("early", "midway", "late"), ("upper", "middle", "lower"), ("left", "centre", "right")
    )
)
_STRIDES = 2, 4  # from 23 a side to 11, and then to 3
_WINDOWS: dict[str, tuple[Window, ...]] = {
    "fixed": ("fixed",),
    "following": ("following",),
    "both": ("fixed", "following"),
}


def convolve(volume: FloatArray) -> FloatArray:
    """The 27 features of a history volume, from two rounds of convolution and subsampling.

    The weights are a Gaussian of 3×3×3. The sigmoid is tanh, so that no motion gives 0.
    """
    for stride in _STRIDES:
        volume = np.tanh(gaussian_filter(volume, 0.8, radius=1, mode="nearest"))
        fields = sliding_window_view(volume, (3, 3, 3))[::stride, ::stride, ::stride]
        volume = fields.mean(axis=(3, 4, 5))
    return volume.ravel()


class GestureFeatures(TransformerMixin, BaseEstimator):
    """Turns clips of any length and size into rows of features. It learns nothing.

    See `segment` for `segmentation`, and `history_volume` for `window` and `memory`. Each window
    gives 27 features: `fixed` tells where a hand went, and `following` how a body moved.
    """

    def __init__(
        self,
        segmentation: Segmentation = "auto",
        window: Literal["fixed", "following", "both"] = "both",
        memory: float = 4,
    ) -> None:
        self.segmentation: Segmentation = segmentation
        self.window, self.memory = window, memory

    def fit(self, X: Iterable[ArrayLike], y: ArrayLike | None = None) -> Self:
        return self

    def transform(self, X: Iterable[ArrayLike]) -> FloatArray:
        """A row for each clip. They are read one at a time, so `X` may be a generator."""
        windows, rows = self._windows(), []
        for clip in X:
            regions = segment(clip, self.segmentation)
            rows += [convolve(history_volume(regions, each, self.memory)) for each in windows]
        return np.array(rows, float).reshape(-1, len(windows) * len(CELLS))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Names such as "motion upper left, early", for rules."""
        kinds = ["motion" if each == "fixed" else "limb motion" for each in self._windows()]
        return np.array([f"{kind} {cell}" for kind in kinds for cell in CELLS], object)

    def _windows(self) -> tuple[Window, ...]:
        if self.window not in _WINDOWS:
            raise InputError(
                f"window must be one of {', '.join(_WINDOWS)}, not {self.window!r:.20}"
            )
        if not self.memory >= 1:
            raise InputError(f"memory must be 1 frame or more, not {self.memory}")
        return _WINDOWS[self.window]

    def __sklearn_tags__(self) -> Any:
        tags: Any = super().__sklearn_tags__()
        tags.requires_fit = tags.input_tags.two_d_array = False
        return tags
