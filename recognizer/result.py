"""A recognizer's answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ..core.errors import InputError
from ..core.labels import UNKNOWN


@dataclass(frozen=True)
class Result:
    """What one capture, image or clip shows."""

    label: str
    """The likeliest label, or `unknown`."""
    confidence: float
    """The probability of the likeliest label."""
    scores: dict[str, float]
    """The probability of each label that the model knows."""
    symbols: str | None = None
    """The thesis's symbol for each line that met the subject, from the top down."""
    position: tuple[float, float] | None = None
    """Where on the floor the subject is: x and y, in metres."""
    rules: tuple[str, ...] = ()
    """The if-then rules behind the answer, from a method that has any."""

    def _repr_html_(self) -> str:
        """In a notebook: the label, and bars for the likeliest ones."""
        from .card import card

        return card(self)

    @classmethod
    def of(
        cls,
        labels: Sequence[str],
        probabilities: np.ndarray | None,
        withhold: bool = False,
        **more: Any,
    ) -> Self:
        """The likeliest label, or `unknown` if that is withheld or there is nothing to judge."""
        if probabilities is None:
            return cls(UNKNOWN, 0.0, dict.fromkeys(labels, 0.0), **more)
        if not np.isfinite(probabilities).all():
            raise InputError("the model's answer is not a number; its file may be damaged")
        best = labels[int(np.argmax(probabilities))]
        scores = dict(zip(labels, probabilities.tolist(), strict=True))
        return cls(UNKNOWN if withhold else best, scores[best], scores, **more)
