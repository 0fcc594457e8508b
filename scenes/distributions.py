"""Values that vary from scan to scan."""

from collections.abc import Callable
from functools import partial
from statistics import NormalDist
from typing import Any, Self

from pydantic import Field, model_validator

from ..core.validation import Number, Section

KINDS = frozenset({"uniform", "log_uniform", "normal", "choice"})


def is_distribution(node: Any) -> bool:
    """Whether a value in a scene's tables is to be drawn."""
    return isinstance(node, dict) and not KINDS.isdisjoint(node)


class Distribution(Section):
    """A table that stands in place of any value of a scene."""

    uniform: tuple[Number, Number] | None = None
    """The lowest and the highest value."""
    log_uniform: tuple[Number, Number] | None = None
    """The lowest and the highest value; every doubling between them is as likely as any other."""
    normal: tuple[Number, Number] | None = None
    """The mean and the standard deviation."""
    within: tuple[Number, Number] | None = None
    """Where `normal` is cut off. The default is three standard deviations each way."""
    choice: tuple[Any, ...] | None = Field(default=None, min_length=1, max_length=1000)
    """Equally likely values, of any type."""

    @model_validator(mode="after")
    def _is_sound(self) -> Self:
        if len(self.model_fields_set & KINDS) != 1:
            raise ValueError(f"a distribution needs exactly one of {', '.join(sorted(KINDS))}")
        if self.within and not self.normal:
            raise ValueError("within goes with normal")
        if self.normal and self.normal[1] <= 0:
            raise ValueError("the standard deviation must be above 0")
        if self.log_uniform and self.log_uniform[0] <= 0:
            raise ValueError("log_uniform must start above 0")
        if not self.choice and self.extremes[0] > self.extremes[1]:
            raise ValueError(f"the lower end must come first in {list(self.extremes)}")
        return self

    @property
    def extremes(self) -> tuple[Any, ...]:
        """Values such that, if all of them are valid, every draw is."""
        if self.normal:
            mean, deviation = self.normal
            return self.within or (mean - 3 * deviation, mean + 3 * deviation)
        return self.uniform or self.log_uniform or self.choice or ()

    def quantiles(self) -> Callable[[float], Any]:
        """The function from a fraction to the value below which that fraction of the draws fall."""
        if self.choice:
            return partial(_choice, self.choice)
        low, high = self.extremes
        if self.normal:
            bell = NormalDist(*self.normal)
            return partial(_normal, bell, bell.cdf(low), bell.cdf(high), low, high)
        return partial(_log_uniform if self.log_uniform else _uniform, low, high)


def _choice(values: tuple[Any, ...], fraction: float) -> Any:
    return values[int(fraction * len(values))]


def _uniform(low: float, high: float, fraction: float) -> float:
    value = low + fraction * (high - low)
    return value if value < high else high


def _log_uniform(low: float, high: float, fraction: float) -> float:
    return min(low * (high / low) ** fraction, high)


def _normal(
    bell: NormalDist, first: float, last: float, low: float, high: float, fraction: float
) -> float:
    """`first` and `last` are the shares of the whole bell below `low` and `high`."""
    share = min(max(first + fraction * (last - first), 1e-300), 1 - 1e-16)
    return min(max(bell.inv_cdf(share), low), high)
