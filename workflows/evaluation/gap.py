"""The sim-to-real gap: a model's accuracy on captures, beside that on a scene's scans."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from .rates import Rate


class Difference(NamedTuple):
    """One statistic of the frames, as `fit` measures it."""

    name: str
    meaning: str
    unit: str
    real: float
    simulated: float
    share: float
    """Simulated less real, over the real value or the least that the eye would notice."""
    is_visible: bool


@dataclass(frozen=True)
class Gap:
    """Both sides have the same labels in the same proportions, as far as the scene knows them."""

    scene: str
    real: dict[str, Rate]
    simulated: dict[str, Rate]
    differences: list[Difference]
    """There are none if either side has no stripe to measure."""

    @property
    def rows(self) -> list[tuple[str, Rate, Rate | None]]:
        """Each label's accuracy, real and simulated."""
        return [(label, rate, self.simulated.get(label)) for label, rate in self.real.items()]

    @property
    def overall(self) -> tuple[Rate, Rate]:
        """Real and simulated, over the labels that both have."""
        real = [self.real[label] for label in self.simulated]
        return _pooled(real), _pooled(list(self.simulated.values()))

    @property
    def greatest(self) -> Difference | None:
        return max(self.differences, key=lambda each: abs(each.share), default=None)

    @property
    def conclusion(self) -> str:
        real, simulated = self.overall
        said = f"Accuracy is {real} on the captures, and {simulated} in simulation."
        if not (most := self.greatest):
            return f"{said} The stripes are too faint or too broken to compare."
        verb = "differ" if most.is_visible else "look like the scene, and differ"
        value = f"{most.real:.3g} {most.unit}".strip()
        return (
            f"{said} The captures {verb} most in {most.name.replace('_', ' ')}: "
            f"{value}, against {most.simulated:.3g} simulated."
        )

    def summary(self) -> dict[str, Any]:
        """The figures, as JSON."""
        real, simulated = self.overall
        return {
            "scene": self.scene,
            "real_accuracy": real.accuracy,
            "accuracy": simulated.accuracy,
            "count": simulated.count,
            "interval": list(simulated.interval),
            "per_label": {label: rate.accuracy for label, rate in self.simulated.items()},
            "differs_most": self.greatest and self.greatest.name,
            "statistics": {
                each.name: {"real": each.real, "simulated": each.simulated, "share": each.share}
                for each in self.differences
            },
        }


def _pooled(rates: list[Rate]) -> Rate:
    return Rate(sum(rate.right for rate in rates), sum(rate.count for rate in rates))
