"""A scene's laser class, estimated for a point source that is stuck on and still.

The limits are from secondary sources on IEC 60825-1. An estimate certifies nothing.
"""

import math
from collections.abc import Iterator, Mapping
from functools import cache
from itertools import product
from typing import TYPE_CHECKING, Any, NamedTuple

from ..core.errors import InputError
from ..core.rig import Rig
from .apertures import PUPIL, TELESCOPE, Aperture, collected
from .distributions import Distribution
from .geometry import build_rig
from .schema.instrument import LaserSettings
from .schema.settings import Settings

if TYPE_CHECKING:
    from .scene import Place, Scene

CLASSES = ("1", "1M", "2", "2M", "3R", "3B", "4")
CLASS_2_MW, CLASS_3B_MW = 1.0, 500.0
INFRARED_NM = 700

_WORST_END = {"power_mw": max, "waist_mm": min, "divergence_mrad": min, "focus": max}
_SHAPING = {"mechanism", "wavelength_nm", "fan", "fan_edge", "lines", "tilt", "spacing"}
_MOST_CORNERS = 256
_NEARER = 1.25


class Hazard(NamedTuple):
    """What can enter an eye from one laser."""

    power_mw: float
    wavelength_nm: float
    mechanism: str
    pupil_share: float
    """Of the power, through the pupil."""
    telescope_share: float
    """Of the power, through 50 mm at 2 m."""

    @property
    def pupil_mw(self) -> float:
        return self.power_mw * self.pupil_share

    @property
    def telescope_mw(self) -> float:
        return self.power_mw * self.telescope_share

    @property
    def limit_mw(self) -> float:
        """Of Class 1, at this wavelength."""
        return class_1_limit(self.wavelength_nm)

    @property
    def laser_class(self) -> str:
        return classify(self.pupil_mw, self.telescope_mw, self.wavelength_nm)

    @property
    def most_power_mw(self) -> float:
        """The most that this laser could emit and be Class 1."""
        return self.limit_mw / max(self.pupil_share, self.telescope_share)

    @property
    def excess(self) -> float:
        """Its power over the most that is Class 1."""
        return self.power_mw / self.most_power_mw

    @property
    def is_aided(self) -> bool:
        """Whether binoculars collect more than the eye does, as they do of a wide beam."""
        return self.telescope_share > 1.001 * self.pupil_share

    def __str__(self) -> str:
        power = self.telescope_mw if self.is_aided else self.pupil_mw
        through = "binoculars" if self.is_aided else "a pupil"
        return (
            f"Class {self.laser_class} by estimate: {power:.3g} mW can enter {through}, "
            f"and Class 1 allows {self.limit_mw:.3g} mW"
        )


def class_1_limit(wavelength_nm: float) -> float:
    """The accessible emission limit of Class 1 for a steady beam, in mW."""
    c4 = 10 ** (0.002 * max(wavelength_nm - INFRARED_NM, 0))
    photochemical = 0.039 * 10 ** (0.02 * max(wavelength_nm - 450, 0))
    return min(0.39 * c4, photochemical)


def classify(pupil_mw: float, telescope_mw: float, wavelength_nm: float) -> str:
    """The lowest of `CLASSES` whose limits hold the power through both apertures."""
    first, either = class_1_limit(wavelength_nm), max(pupil_mw, telescope_mw)
    limits = {"1": first} | ({"2": CLASS_2_MW} if wavelength_nm <= INFRARED_NM else {})
    if either > CLASS_3B_MW:
        return "4"
    for name, limit in limits.items():
        if pupil_mw <= limit:
            return name if telescope_mw <= limit else f"{name}M"
    return "3R" if either <= 5 * max(limits.values()) else "3B"


def hazard(settings: Settings, pupil: Aperture = PUPIL) -> Hazard:
    """The hazard of one scan's lasers, all stuck on at once."""
    laser, rig = settings.laser, build_rig(settings)
    shares = (_together(laser, rig, aperture) for aperture in (pupil, TELESCOPE))
    return Hazard(laser.power_mw, laser.wavelength_nm, laser.mechanism, *shares)


def _together(laser: LaserSettings, rig: Rig, aperture: Aperture) -> float:
    """An upper bound, as a share of one laser's power.

    Beside the worst laser, each other one adds what it would from as near as it can then be.
    """
    if not rig.lasers[1:]:
        return collected(laser, rig, aperture)
    heads = [rig.head(0, lines) for lines in rig.lasers]

    @cache
    def share(head: Rig, distance: float) -> float:
        return collected(laser, head, aperture._replace(distance=distance))

    def nearest(one: Rig, other: Rig) -> float:
        apart = math.dist(one.sheets[0].origin, other.sheets[0].origin)
        # Rounded down to a few steps, so that a ring of many heads is quick to judge.
        steps = math.log(max(apart / aperture.distance - 1, 1), _NEARER)
        return aperture.distance * _NEARER ** math.floor(steps)

    return max(sum(share(other, nearest(one, other)) for other in heads) for one in heads)


def hazards(scene: "Scene", pupil: Aperture = PUPIL) -> list[Hazard]:
    """The hazard at each corner of a scene's distributions, the worst first."""
    corners = _corners(scene.varying, several=bool(scene.typical.heads))
    found = {hazard(scene.at(corner), pupil) for corner in corners}
    return sorted(found, key=lambda each: (-CLASSES.index(each.laser_class), -each.excess, each))


def laser_warning(scene: "Scene", name: str | None = None) -> str | None:
    """One line about a scene that is above Class 1."""
    try:
        worst = hazards(scene)[0]
    except InputError:  # its rig file is gone, which whatever needs that file will say
        return None
    if worst.laser_class == "1":
        return None
    name = " ".join((name or scene.name).splitlines())
    return f"{name}: the laser is {worst}. Do not point it at people."


def _corners(
    varying: "Mapping[Place, Distribution]", several: bool
) -> "Iterator[dict[Place, Any]]":
    """Values of the keys that bear on the class, among which are the worst."""
    tried = {at: values for at, each in varying.items() if (values := _candidates(at, each))}
    if not several:
        tried = {at: values for at, values in tried.items() if at[:2] != ("laser", "position")}
    # A projector's lines crowd most where its first and last tilt are nearest.
    ends = [at for at in tried if at[:2] == ("laser", "tilt") and len(at) == 3]
    for at, other in product(ends, ends):
        if not varying[at].choice:
            low, high = varying[at].extremes
            tried[at] += [tilt for tilt in varying[other].extremes if low < tilt < high]
    if math.prod(map(len, tried.values())) > _MOST_CORNERS:
        tried = {at: _ends_of(values) for at, values in tried.items()}
    return (dict(zip(tried, values, strict=True)) for values in product(*tried.values()))


def _candidates(place: "Place", distribution: Distribution) -> list[Any]:
    values = list(distribution.extremes)
    if place in (("laser",), ("rig",)):
        return values
    if place[0] == "heads" or place[:2] == ("laser", "position"):  # these set the lasers apart
        return values
    key = place[1] if place[0] == "laser" else None
    if key in _WORST_END:
        return [_WORST_END[key](values)]
    if key == "wavelength_nm" and not distribution.choice and values[0] <= INFRARED_NM < values[1]:
        values.append(math.nextafter(INFRARED_NM, math.inf))  # invisible, and with no allowance
    return values if key in _SHAPING else []


def _ends_of(values: list[Any]) -> list[Any]:
    are_numbers = all(isinstance(value, int | float) for value in values)
    return [min(values), max(values)] if are_numbers and len(values) > 4 else values
