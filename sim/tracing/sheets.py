"""The sheets of light as they really are in one scan: sliced, wobbling and unevenly bright."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from ...core.arrays import BoolArray, FloatArray, IntArray
from ...core.caching import memoized
from ...core.jit.kernels import inlined
from ...core.rig import Rig
from ...core.streams import stream
from ...scenes.schema.instrument import LaserSettings
from ..vectors import Vector, row
from .view import view_of

WEDGES = 64  # a 60° cone then strays about 0.1 mm from its wedges at 4 m
POWER_STEPS = 256


class LightSheets(NamedTuple):
    """Fans of flat wedges, in the view's frame. A plane is one wedge.

    In its own axes (sideways x, normal y, forward z), a sheet spans x/z from -reach to reach. The
    wedges divide that evenly, and `lift` is y/z at their borders.
    """

    origin: FloatArray  # (S, 3)
    side: FloatArray  # (S, 3)
    normal: FloatArray  # (S, 3)
    forward: FloatArray  # (S, 3)
    reach: FloatArray  # (S,)
    lift: FloatArray  # (S, wedges + 1)
    power: FloatArray  # (S, POWER_STEPS + 1): the laser's share in each unit of x/z
    line: IntArray  # (S,)
    central: BoolArray  # (S,): whether this slice is its line's centre
    spread: float  # the standard deviation, in radians, that the slices account for

    def of_lines(self, lines: range) -> Self:
        if not lines.start and lines.stop > self.line[-1]:
            return self
        return self._of_rows(slice(*np.searchsorted(self.line, (lines.start, lines.stop))))

    def chosen(self, lines: Sequence[int]) -> Self:
        """Some lines, in rising order, which then count from 0."""
        some = self._of_rows(np.isin(self.line, lines))
        return some._replace(line=np.searchsorted(lines, some.line))

    def centres(self) -> Self:
        """Only the slice at the centre of each line."""
        return self if self.central.all() else self._of_rows(self.central)

    def _of_rows(self, rows: slice | BoolArray) -> Self:
        return type(self)(*(field[rows] for field in self[:-1]), self.spread)  # type: ignore


Frame = tuple[Vector, Vector, Vector, Vector]


@inlined
def frame_of(sheets: LightSheets, s: int) -> Frame:
    """A sheet's origin and its axes."""
    return row(sheets.origin, s), row(sheets.side, s), row(sheets.normal, s), row(sheets.forward, s)


def emit_sheets(
    rig: Rig,
    laser: LaserSettings,
    distance: float,
    key: tuple[int, int, str],
    head: Rig | None = None,
) -> LightSheets:
    """The sheets of every line, for a room `distance` metres deep. `key` seeds their faults.

    They are in the view of one `head` of the rig, or else of camera 0.
    """
    sheets = _steady(rig, laser, distance, head or rig)
    if not laser.wobble_mrad and not laser.flicker:
        return sheets
    rng = stream(*key)
    if laser.wobble_mrad:
        stray = rng.standard_normal((rig.lines, 1))
        if laser.mechanism == "mirrors":  # a swept beam also shakes along its line
            stray = (stray + _ripple(rng, rig.lines, WEDGES + 1)) / np.sqrt(2)
        lift = _raised(sheets.lift, sheets.reach, stray[sheets.line] * laser.wobble_mrad / 1000)
        sheets = sheets._replace(lift=lift)
    if laser.flicker:
        sigma = np.sqrt(np.log1p(laser.flicker**2))
        flicker = np.exp(sigma * _ripple(rng, rig.lines, POWER_STEPS + 1) - sigma**2 / 2)
        sheets = sheets._replace(power=sheets.power * flicker.astype(np.float32)[sheets.line])
    return sheets


@memoized(4)
def _steady(rig: Rig, laser: LaserSettings, distance: float, head: Rig) -> LightSheets:
    view = view_of(head)
    half = np.radians([sheet.fan / 2 for sheet in rig.sheets])
    cone = np.radians([sheet.cone for sheet in rig.sheets])
    offsets, weights = hermegauss(laser.slices)
    spread = 0.0
    if laser.slices > 1:
        # The slices take as much of the beam's variance as leaves their own blur overlapping.
        ranges = distance * np.linspace(0.05, 1, 20)
        narrowest = min(laser.thickness(each) / each for each in ranges)
        spread = narrowest / np.sqrt(1 + 3 / laser.slices)
    line = np.repeat(np.arange(rig.lines), laser.slices)
    reach = np.tan(half)[line]
    curved = cone.any() or laser.mechanism == "mirrors"
    level = np.zeros((len(line), WEDGES + 1 if curved else 2))
    offset = np.tile(offsets, rig.lines)[:, None] * spread
    lift = _raised(level, reach, cone[line, None] + offset)
    lasers = np.array([sheet.laser for sheet in rig.sheets])
    profile = _fan_profile(laser, half, np.bincount(lasers)[lasers])
    power = profile[line] * np.tile(weights / weights.sum(), rig.lines)[:, None]
    power = power.astype(np.float32)
    side, normal, forward = (rig.axes[line, k] @ view.axes.T for k in range(3))
    side *= np.where(side[:, :1] < 0, -1, 1)  # so that pieces come from left to right
    central = np.tile(np.arange(laser.slices) == laser.slices // 2, rig.lines)
    origin = view.local(rig.origins[line])
    return LightSheets(
        origin, side, normal, forward, reach, lift, power, line, central, float(spread)
    )


def _raised(lift: FloatArray, reach: FloatArray, angle: FloatArray) -> FloatArray:
    """`lift` after turning by `angle` towards the normal: each ray, or a plane as a whole."""
    slopes, turn = np.outer(reach, np.linspace(-1, 1, lift.shape[1])), np.tan(angle)
    secant = np.sqrt(1 + slopes**2) if lift.shape[1] > 2 else 1
    return (lift + secant * turn) / (1 - lift / secant * turn)


def _fan_profile(laser: LaserSettings, half: FloatArray, siblings: IntArray) -> FloatArray:
    """`siblings` is how many lines the laser of each sheet draws."""
    steps = np.linspace(-1, 1, POWER_STEPS + 1)
    slope = np.outer(np.tan(half), steps)
    half = half[:, None]
    if laser.mechanism == "mirrors":
        per_radian = 1 / (2 * np.pi)  # the beam spends the rest of each turn outside the fan
    else:
        total = half * np.trapezoid(laser.fan_edge ** (steps**2), steps)
        per_radian = laser.fan_edge ** ((np.arctan(slope) / half) ** 2) / total
    sharers = siblings[:, None] if laser.mechanism == "projector" else 1
    return per_radian / (1 + slope**2) / sharers


def _ripple(rng: np.random.Generator, lines: int, nodes: int) -> FloatArray:
    """Noise of unit variance (lines, nodes), correlated over a few nodes."""
    white = rng.standard_normal((lines, nodes + 2))
    return (white[:, :-2] + 2 * white[:, 1:-1] + white[:, 2:]) / np.sqrt(6)
