"""From lit pieces to spots: Gaussians of light on the sensor, counted in electrons."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray, inlined, kernel
from ...core.labels import Part
from ...scenes.settings import Settings
from ..mesh import Material
from ..tracing.pieces import LANES
from ..tracing.sheets import POWER_STEPS, Sheets, thickness
from ..tracing.trace import Lit
from ..tracing.vectors import Vector, at, dot, minus, moved, put, row, scaled, single
from ..tracing.view import Projection, View
from . import optics
from .surface import Finish, finish, mottle

WIDEST = 5.0  # grazing light widens the stripe at most this many times: surfaces end
CLOSE = np.float32(1)  # pieces of one column this many standard deviations apart share a spot
BENEATH = np.float32(0.5)  # of skin's diffuse light comes out away from where it went in
_SKIN, _SUBJECT = int(Material.SKIN), int(Part.SUBJECT)
_f = np.float32  # a plain number would widen the arithmetic, and halve its speed

# What is known of a block of pieces.
_WORK = np.dtype(
    [(name, "f4", LANES) for name in ("flux", "diffuse", "gloss", "rough", "wide", "tall", "range")]
    + [("ray", "f4", (3, LANES))]  # its direction from the laser
)

SPOT = np.dtype(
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
        beam = Beam(electrons, waist, slope, float(laser.focus))
        surfaces = finish(settings.surface, laser.wavelength_nm)
        self._optics = view.projection, beam, surfaces, optics.blur(settings, view.camera), speckle

    def shade(self, lit: Lit, sheets: Sheets, frame: IntArray) -> np.ndarray:
        """Spots in order of frame. `frame` (S,) is each sheet's."""
        return _shade(lit, sheets, frame, *self._optics)


def reach(settings: Settings, view: View, nearest: float) -> int:
    """The most columns by which a spot spreads, at a depth of `nearest` or more."""
    blur, ends = optics.blur(settings, view.camera), np.array([nearest, settings.room.wall])
    defocus = blur.defocus * max(blur.sharp, 1 / nearest - blur.sharp)
    beneath = 1.3e-3 * settings.surface.subsurface_mm / nearest
    angle = math.hypot(beneath, (thickness(settings.laser, ends) / ends).max())
    return 2 + int(4 * math.hypot(math.sqrt(blur.fixed), defocus, angle * view.projection.fx))


@kernel
def _shade(
    lit: Lit,
    sheets: Sheets,
    frame: IntArray,
    lens: Projection,
    beam: Beam,
    surfaces: Finish,
    blur: optics.Blur,
    speckle: IntArray,
) -> np.ndarray:
    spots = np.empty(len(lit.pieces) * LANES * (2 if surfaces.subsurface else 1), SPOT)
    scratch, count = np.empty(1, _WORK), np.uintp(0)
    for own in lit.pieces:
        s, work = own.sheet, scratch[0]  # a record does not keep its array alive
        _look_up(own, lit.materials, sheets.power[s], sheets.reach[s], surfaces, work)
        _reflect(own, single(row(sheets.origin, s)), _f(beam.electrons), work)
        if surfaces.gloss[_SKIN] > 0:
            _shine(own, work)
        _spread(own, single(row(sheets.normal, s)), sheets.spread, beam, blur, lens, work)
        starts = speckle[sheets.line[s], 0], speckle[sheets.line[s], 1]
        for beneath in range(2 if surfaces.subsurface else 1):
            begun = count
            for k in range(own.count):
                face = np.uintp(own.face[k])
                skin = surfaces.subsurface > 0 and lit.materials[face] == _SKIN
                if not own.seen[k] or (beneath and not skin):
                    continue
                spot = spots[count]
                spot.u, spot.v, spot.frame = own.u[k], own.v[k], frame[s]
                spot.wide, spot.tall = work.wide[k], work.tall[k]
                spot.electrons = work.diffuse[k] + work.gloss[k]
                spot.speckle = starts[1] if lit.parts[face] >= _SUBJECT else starts[0]
                if beneath:
                    depth = surfaces.subsurface / own.sight[2, k]
                    spot.electrons = BENEATH * work.diffuse[k]
                    spot.wide = np.sqrt(_f(max(spot.wide**2, 1 / 12) + (depth * lens.fx) ** 2))
                    spot.tall = np.sqrt(_f(spot.tall**2 + (depth * lens.fy) ** 2))
                elif skin:
                    spot.electrons -= BENEATH * work.diffuse[k]
                if count == begun or not _merged(spots[count - np.uintp(1)], spot):
                    count += np.uintp(1)
    return spots[:count]


@inlined
def _merged(spot: Any, other: Any) -> bool:
    """Add `other` to `spot`, if it is close enough, keeping their light, centre and variance."""
    half, gap, total = np.float32(0.5), other.v - spot.v, spot.electrons + other.electrons
    if np.floor(spot.u + half) != np.floor(other.u + half) or spot.speckle != other.speckle:
        return False
    if abs(gap) > CLOSE * min(spot.tall, other.tall) or not total > 0:
        return False
    share = other.electrons / total
    rest = np.float32(1) - share
    spot.u += share * (other.u - spot.u)
    spot.v += share * gap
    spot.wide += share * (other.wide - spot.wide)
    spot.tall = np.sqrt(rest * spot.tall**2 + share * other.tall**2 + share * rest * gap * gap)
    spot.electrons = total
    return True


@inlined
def _look_up(
    own: Any, materials: IntArray, power: FloatArray, reach: float, surfaces: Finish, work: Any
) -> None:
    """Start with what comes from tables: each piece's share of the laser, and its reflectance."""
    albedo, gloss, roughness = surfaces[:3]
    scale, middle, u = _f(POWER_STEPS / 2 / reach), _f(POWER_STEPS / 2), np.uintp
    for k in range(own.count):
        place, material = own.slope[k] * scale + middle, materials[u(own.face[k])]
        step = u(min(max(np.int32(place), 0), POWER_STEPS - 1))
        low, high = power[step], power[step + u(1)]
        work.flux[k] = own.breadth[k] * (low + (high - low) * (place - _f(np.int32(step))))
        work.diffuse[k], work.gloss[k] = albedo[material], gloss[material]
        work.rough[k] = roughness[material]
    if surfaces.mottle:
        mottle(surfaces, own.sight[0], own.sight[1], own.sight[2], work.diffuse[: own.count])


@inlined
def _sight(own: Any, k: int) -> tuple[Vector, float]:
    """A piece's line of sight (x, y, 1), and its nearness."""
    x, y, depth = at(own.sight, k)
    return (x, y, _f(1)), _f(1) / depth  # type: ignore


@inlined
def _reflect(own: Any, origin: Vector, electrons: float, work: Any) -> None:
    """Turn the diffuse reflectance into electrons: radiance times area in the image."""
    for k in range(own.count):
        sight, nearness = _sight(own, k)
        ray = minus(scaled(sight, own.sight[2, k]), origin)
        work.range[k] = np.sqrt(dot(ray, ray))
        put(work.ray, k, scaled(ray, _f(1) / work.range[k]))
        work.flux[k] *= -electrons * dot(sight, at(own.normal, k)) * nearness * nearness
        work.diffuse[k] *= work.flux[k] * _f(1 / np.pi)


@inlined
def _shine(own: Any, work: Any) -> None:
    """The same for the gloss: a GGX lobe with Schlick's Fresnel term and Kelemen's visibility."""
    for k in range(own.count):
        sight, gloss, rough2 = _sight(own, k)[0], work.gloss[k], work.rough[k] * work.rough[k]
        half = moved(at(work.ray, k), sight, _f(1) / np.sqrt(dot(sight, sight)))
        length2 = dot(half, half)  # 4 cos² of the angle between the light and the half vector
        tilt = dot(half, at(own.normal, k)) ** 2 / length2 * (rough2 - _f(1)) + _f(1)
        grazing = _f(1) - np.sqrt(length2) * _f(0.5)
        fresnel = gloss + min(_f(25) * gloss, _f(1) - gloss) * grazing * (grazing * grazing) ** 2
        work.gloss[k] = work.flux[k] * fresnel * rough2 / (_f(np.pi) * tilt * tilt * length2)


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
        soft = _f(blur.fixed) + (_f(blur.defocus) * (nearness - _f(blur.sharp))) ** 2
        wide = soft + thick * (_f(lens.fx) * (slide[0] - sight[0] * slide[2])) ** 2
        tall = soft + thick * (_f(lens.fy) * (slide[1] - sight[1] * slide[2])) ** 2
        work.wide[k] = np.sqrt(wide + _f(1 / 12)) if wide > _f(0.04) else _f(0)
        work.tall[k] = np.sqrt(tall + own.height[k] ** 2 * _f(1 / 12) + _f(1e-6))
