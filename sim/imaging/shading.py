"""From lit pieces to spots: Gaussians of light on the sensor, counted in electrons."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray, Real, Whole, record
from ...core.jit.kernels import inlined, kernel
from ...core.labels import Part
from ...scenes.schema.settings import Settings
from ..tracing.pieces import PITCH
from ..tracing.sheets import POWER_STEPS, LightSheets
from ..tracing.trace import Lit
from ..tracing.view import Projection, View
from ..vectors import Vector, at, dot, minus, moved, put, row, scaled, single
from . import optics
from .bsdf import fresnel, specular
from .surface import Reflectances, mottle, reflectances

WIDEST = 5.0  # grazing light widens the stripe at most this many times: surfaces end
CLOSE = np.float32(1)  # pieces of one column this many standard deviations apart share a spot
_SUBJECT = int(Part.SUBJECT)
_f = np.float32  # a plain number would widen the arithmetic, and halve its speed

# What is known of a block of pieces.
_WORK = record(
    [
        *((name, "f4", PITCH) for name in ("flux", "diffuse", "gloss", "rough", "wide", "tall")),
        ("beneath", "f4", PITCH),  # electrons that come back from under the surface
        ("given", "i4", PITCH),
        ("power", "f4", (2, PITCH)),  # the laser's, at the steps of slope on either side
        ("step", "u4", PITCH),
        ("ray", "f4", (3, PITCH)),  # its direction from the laser
        ("range", "f4", PITCH),
        ("material", "i4", PITCH),
        ("part", "i4", PITCH),
        ("electrons", "f4", PITCH),  # this and the rest are of its spot
        ("column", "f4", PITCH),
        ("speckle", "i4", PITCH),
        ("shown", "i4", PITCH),
    ]
)

SPOT = record(
    [
        ("u", "f4"),
        ("v", "f4"),
        ("wide", "f4"),  # the standard deviation in u; 0 keeps the spot within its column
        ("tall", "f4"),  # the standard deviation in v
        ("electrons", "f4"),
        ("frame", "i4"),
        ("speckle", "i4"),  # where its pattern starts
    ]
)


class Beam(NamedTuple):
    """Twice the beam's standard deviation is the hypotenuse of waist and slope × (r − focus)."""

    electrons: float
    waist: float
    slope: float
    focus: float


class Shader:
    """Lights pieces with a laser as bright as `optics.laser_electrons` says.

    `speckle` (lines, 2) is where each line's pattern starts, on the room and on the subject.
    """

    def __init__(self, settings: Settings, view: View, electrons: float, speckle: IntArray) -> None:
        laser, self.electrons = settings.laser, electrons
        waist, slope = laser.waist_mm / 1e3, laser.divergence_mrad / 2e3
        self.beam = beam = Beam(electrons, waist, slope, float(laser.focus))
        surfaces = reflectances(settings.palette, laser.wavelength_nm)
        self._optics = view.projection, beam, surfaces, optics.blur(settings, view.camera), speckle

    def shade(self, lit: Lit, sheets: LightSheets, frame: IntArray) -> np.ndarray:
        """Spots in order of frame. `frame` (S,) is each sheet's."""
        return _shade(lit, sheets, frame, *self._optics)


def reach(settings: Settings, view: View, nearest: float) -> int:
    """The most columns by which a spot spreads, at a depth of `nearest` or more."""
    blur, laser, wall = optics.blur(settings, view.camera), settings.laser, settings.room.wall
    lean = math.hypot(*view.projection.tilt[6:]) * max(map(abs, view.projection.bounds))
    defocus = blur.defocus * (max(blur.sharp, 1 / nearest - blur.sharp) + blur.power * lean)
    beneath = 1.3e-3 * settings.surface.subsurface_mm / nearest
    angle = math.hypot(beneath, max(laser.thickness(each) / each for each in (nearest, wall)))
    return 2 + int(4 * math.hypot(math.sqrt(blur.fixed), defocus, angle * view.projection.fx))


@kernel
def _shade(
    lit: Lit,
    sheets: LightSheets,
    frame: IntArray,
    lens: Projection,
    beam: Beam,
    surfaces: Reflectances,
    blur: optics.Blur,
    speckle: IntArray,
) -> np.ndarray:
    spots = np.empty(len(lit.pieces) * PITCH * (2 if surfaces.translucent else 1), SPOT)
    scratch, count = np.empty(1, _WORK), np.uintp(0)
    for block, own in enumerate(lit.pieces):
        s, work = own.sheet, scratch[0]  # a record does not keep its array alive
        _look_up(own, lit, sheets.power[s], float(sheets.reach[s]), surfaces, work)
        if len(lit.tints):
            for k in range(own.count):
                work.diffuse[k] *= lit.tints[block, k]
        _reflect(own, single(row(sheets.origin, s)), _f(beam.electrons), work)
        if surfaces.glossy:
            _shine(own, surfaces, lit.tints[block : block + 1], work)
        _spread(own, single(row(sheets.normal, s)), sheets.spread, beam, blur, lens, work)
        _on_top(own, speckle[sheets.line[s]], surfaces, work)
        for layer in range(2 if surfaces.translucent else 1):
            if layer:
                _beneath(own, surfaces, lens, work)
            count = _gather(own, work, int(frame[s]), spots, count)
    return spots[:count]


@inlined
def _on_top(own: Any, speckle: IntArray, surfaces: Reflectances, work: Any) -> None:
    """The spots of the light that comes back from where it fell."""
    if surfaces.translucent:
        for k in range(own.count):
            share = surfaces.translucency[np.uint32(work.material[k])]
            work.beneath[k] = share * work.diffuse[k]
            work.diffuse[k] *= _f(1) - share
    glossy, room, subject = surfaces.glossy, np.int32(speckle[0]), np.int32(speckle[1])
    for k in range(own.count):
        work.electrons[k] = work.diffuse[k] + work.gloss[k] if glossy else work.diffuse[k]
        work.column[k], work.shown[k] = np.floor(own.u[k] + _f(0.5)), own.seen[k]
        work.speckle[k] = subject if work.part[k] >= _SUBJECT else room


@inlined
def _beneath(own: Any, surfaces: Reflectances, lens: Projection, work: Any) -> None:
    """The wider spots of the light that has travelled under skin. `bounce` draws the rest."""
    for k in range(own.count):
        material = np.uint32(work.material[k])
        depth, work.electrons[k] = surfaces.travel[material] / own.sight[2, k], work.beneath[k]
        work.wide[k] = np.sqrt(max(work.wide[k] ** 2, _f(1 / 12)) + (depth * _f(lens.fx)) ** 2)
        work.tall[k] = np.sqrt(work.tall[k] ** 2 + (depth * _f(lens.fy)) ** 2)
        skin = (surfaces.translucency[material] > 0) & ~surfaces.given[material]
        work.shown[k] &= np.int32(skin)


@inlined
def _gather(own: Any, work: Any, frame: int, spots: np.ndarray, count: Whole) -> Whole:
    """Add the spots that are shown, and return how many there then are."""
    column, speckle = _f(np.nan), np.int32(0)
    for k in range(own.count):
        if not work.shown[k]:
            continue
        spot = spots[count]
        spot.u, spot.v, spot.wide, spot.tall = own.u[k], own.v[k], work.wide[k], work.tall[k]
        spot.electrons, spot.frame, spot.speckle = work.electrons[k], frame, work.speckle[k]
        alike = (work.column[k] == column) & (work.speckle[k] == speckle)
        column, speckle = work.column[k], work.speckle[k]
        if not (alike and _merged(spots[count - np.uintp(1)], spot)):
            count += np.uintp(1)
    return count


@inlined
def _merged(spot: Any, other: Any) -> bool:
    """Add `other` to `spot`, if it is close enough, keeping their light, centre and variance."""
    gap, total = other.v - spot.v, spot.electrons + other.electrons
    if abs(gap) > CLOSE * min(spot.tall, other.tall) or not total > 0:
        return False
    share = other.electrons / total
    rest = _f(1) - share
    spot.u += share * (other.u - spot.u)
    spot.v += share * gap
    spot.wide += share * (other.wide - spot.wide)
    spot.tall = np.sqrt(rest * spot.tall**2 + share * other.tall**2 + share * rest * gap * gap)
    spot.electrons = total
    return True


@inlined
def _look_up(
    own: Any, lit: Lit, power: FloatArray, reach: float, surfaces: Reflectances, work: Any
) -> None:
    """Start with what comes from tables: each piece's share of the laser, and its reflectance."""
    scale, middle, u = _f(POWER_STEPS / 2 / reach), _f(POWER_STEPS / 2), np.uintp
    parts, materials, albedo = lit.parts, lit.materials, surfaces.albedo
    for k in range(own.count):
        place = own.slope[k] * scale + middle
        step = np.floor(place if place > _f(0) else _f(0))
        step = step if step < _f(POWER_STEPS - 1) else _f(POWER_STEPS - 1)
        work.step[k], work.flux[k] = np.int32(step), place - step
    for k in range(own.count):
        step, face = work.step[k], u(np.uint32(own.face[k]))
        work.power[0, k], work.power[1, k] = power[step], power[step + u(1)]
        work.material[k], work.part[k] = materials[face], parts[face]
        work.diffuse[k] = albedo[materials[face]]
    for k in range(own.count):
        low, high = work.power[0, k], work.power[1, k]
        work.flux[k] = own.breadth[k] * (low + (high - low) * work.flux[k])
    if surfaces.mottle:
        mottle(surfaces, own.sight[0], own.sight[1], own.sight[2], work.diffuse[: own.count])


@inlined
def _sight(own: Any, k: int) -> tuple[Vector, float]:
    """A piece's line of sight (x, y, 1), and its nearness."""
    x, y, depth = at(own.sight, k)
    return (x, y, _f(1)), _f(1) / depth  # type: ignore


@inlined
def _reflect(own: Any, origin: Vector, electrons: Real, work: Any) -> None:
    """Turn the diffuse reflectance into electrons: radiance times area in the image."""
    for k in range(own.count):
        sight, nearness = _sight(own, k)
        ray = minus(scaled(sight, own.sight[2, k]), origin)
        work.range[k] = np.sqrt(dot(ray, ray))
        put(work.ray, k, scaled(ray, _f(1) / work.range[k]))
        work.flux[k] *= -electrons * dot(sight, at(own.normal, k)) * nearness * nearness
        work.diffuse[k] *= work.flux[k] * _f(1 / np.pi)


@inlined
def _shine(own: Any, surfaces: Reflectances, tints: FloatArray, work: Any) -> None:
    """The same for the gloss. Built-in materials' lobes have Kelemen's visibility, not Smith's."""
    for k in range(own.count):
        material = np.uint32(work.material[k])
        work.gloss[k], work.rough[k] = surfaces.gloss[material], surfaces.alpha[material]
        work.given[k] = surfaces.given[material]
        if len(tints):
            tint = _f(1) + surfaces.metalness[material] * (tints[0, k] - _f(1))
            work.gloss[k] *= tint
    for k in range(own.count):
        sight, gloss, rough2 = _sight(own, k)[0], work.gloss[k], work.rough[k] * work.rough[k]
        half = moved(at(work.ray, k), sight, _f(1) / np.sqrt(dot(sight, sight)))
        length2 = dot(half, half)  # 4 cos² of the angle between the light and the half vector
        tilt = dot(half, at(own.normal, k)) ** 2 / length2 * (rough2 - _f(1)) + _f(1)
        reflected = fresnel(gloss, np.sqrt(length2) * _f(0.5))
        kelemen = work.flux[k] * reflected * rough2 / (_f(np.pi) * tilt * tilt * length2)
        looking = scaled(sight, _f(1) / np.sqrt(dot(sight, sight)))
        smith = specular(gloss, work.rough[k], at(own.normal, k), at(work.ray, k), looking)
        work.gloss[k] = work.flux[k] * smith if work.given[k] else kelemen


@inlined
def _spread(
    own: Any, up: Vector, sliced: float, beam: Beam, blur: optics.Blur, lens: Projection, work: Any
) -> None:
    """Each spot's size, from the beam's thickness where it meets the surface, and from the lens."""
    for k in range(own.count):
        (sight, nearness), ray, normal = _sight(own, k), at(work.ray, k), at(own.normal, k)
        # Across the beam's thickness, the lit point slides along the ray to stay on the surface.
        across, facing = moved(up, ray, -dot(up, ray)), dot(ray, normal)
        slide = moved(scaled(across, facing), ray, -dot(across, normal))
        norm = max(dot(across, across) * facing * facing, dot(slide, slide) * _f(WIDEST**-2))
        past, taken = _f(beam.slope) * (work.range[k] - _f(beam.focus)), _f(sliced) * work.range[k]
        thick = max((_f(beam.waist**2) + past * past) * _f(0.25) - taken * taken, _f(0))
        thick *= nearness * nearness / norm
        lean = _f(blur.power * lens.tilt[6]) * sight[0] + _f(blur.power * lens.tilt[7]) * sight[1]
        soft = _f(blur.fixed) + (_f(blur.defocus) * (nearness + lean - _f(blur.sharp))) ** 2
        wide = soft + thick * (_f(lens.fx) * (slide[0] - sight[0] * slide[2])) ** 2
        tall = soft + thick * (_f(lens.fy) * (slide[1] - sight[1] * slide[2])) ** 2
        work.wide[k] = np.sqrt(wide + _f(1 / 12)) if wide > _f(0.04) else _f(0)
        work.tall[k] = np.sqrt(tall + own.height[k] ** 2 * _f(1 / 12) + _f(1e-6))
