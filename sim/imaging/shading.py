"""From lit pieces to spots: Gaussians of light on the sensor, counted in electrons."""

import math
from typing import Any, NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray, inlined, kernel
from ...core.labels import Part
from ...scenes.settings import Settings
from ..mesh import Material
from ..tracing.sampling import BREADTH, DEPTH, HEIGHT, SLOPE, U, V, X, Y
from ..tracing.sheets import POWER_STEPS, Sheets, thickness
from ..tracing.trace import Lit
from ..tracing.vectors import Vector, dot, minus, moved, row, scaled
from ..tracing.view import Projection, View
from . import optics
from .surface import Finish, finish, mottled

WIDEST = 5.0  # grazing light widens the stripe at most this many times: surfaces end
CLOSE = 1.0  # pieces of one column this many standard deviations apart, or less, share a spot
BENEATH = 0.5  # the share of skin's diffuse light that comes out away from where it went in
_BLOCK = 256  # pieces worked on at a time, in a table with these rows:
_NX, _NY, _NZ, _FLUX, _DIFFUSE, _GLOSS, _ROUGH, _WIDE, _TALL = range(9)
_SKIN, _SUBJECT = int(Material.SKIN), int(Part.SUBJECT)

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
    pieces, segments, seen, sheet_of, _, parts, materials = lit
    spots = np.empty(len(segments) * (2 if surfaces.subsurface else 1) + 1, SPOT)
    work = np.empty((9, _BLOCK), np.float32)
    count, stop, glossy = np.uintp(0), 0, surfaces.gloss[_SKIN] > 0
    while stop < len(segments):
        first, s = stop, int(sheet_of[segments[stop]])
        stop = _look_up(lit, first, sheets, surfaces, work)
        origin, up = row(sheets.origin, s), row(sheets.normal, s)
        _reflect(pieces, first, stop, origin, beam.electrons, glossy, work)
        _spread(pieces, first, stop, origin, up, sheets.spread, beam, blur, lens, work)
        starts, number = (speckle[sheets.line[s], 0], speckle[sheets.line[s], 1]), frame[s]
        for beneath in range(2 if surfaces.subsurface else 1):
            begun = count
            for k in range(stop - first):
                i = np.uintp(first + k)
                segment = np.uintp(segments[i])
                skin = surfaces.subsurface > 0 and materials[segment] == _SKIN
                if not seen[i] or (beneath and not skin):
                    continue
                spot = spots[count]
                spot.u, spot.v, spot.frame = pieces[U, i], pieces[V, i], number
                spot.wide, spot.tall = work[_WIDE, k], work[_TALL, k]
                spot.electrons = work[_DIFFUSE, k] + work[_GLOSS, k]
                spot.speckle = starts[1] if parts[segment] >= _SUBJECT else starts[0]
                if beneath:
                    depth = surfaces.subsurface / pieces[DEPTH, i]
                    spot.electrons = BENEATH * work[_DIFFUSE, k]
                    spot.wide = np.sqrt(max(spot.wide**2, 1 / 12) + (depth * lens.fx) ** 2)
                    spot.tall = np.sqrt(spot.tall**2 + (depth * lens.fy) ** 2)
                elif skin:
                    spot.electrons -= BENEATH * work[_DIFFUSE, k]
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
def _look_up(lit: Lit, first: int, sheets: Sheets, surfaces: Finish, work: FloatArray) -> int:
    """Start a block with what comes from tables. It ends, as returned, within one sheet."""
    pieces, segments, _, sheet_of, normals, _, materials = lit
    albedo, gloss, roughness, _, mottle, mottle_scale, texture = surfaces
    s = np.uintp(sheet_of[segments[first]])
    power, scale = sheets.power, POWER_STEPS / 2 / sheets.reach[s]
    for k in range(min(_BLOCK, len(segments) - first)):
        i = np.uintp(first + k)
        segment = np.uintp(segments[i])
        if sheet_of[segment] != s:
            return first + k
        place = pieces[SLOPE, i] * scale + POWER_STEPS / 2
        step = min(max(int(place), 0), POWER_STEPS - 1)
        low, high = power[s, np.uintp(step)], power[s, np.uintp(step + 1)]
        work[_FLUX, k] = pieces[BREADTH, i] * (low + (high - low) * (place - step))
        work[_NX, k], work[_NY, k], work[_NZ, k] = row(normals, segment)
        material = materials[segment]
        work[_DIFFUSE, k], work[_GLOSS, k] = albedo[material], gloss[material]
        work[_ROUGH, k] = roughness[material]
        if mottle:
            z = pieces[DEPTH, i]
            point = pieces[X, i] * z, pieces[Y, i] * z, z
            work[_DIFFUSE, k] *= mottled(texture, mottle, mottle_scale, *point)
    return min(first + _BLOCK, len(segments))


@inlined
def _geometry(pieces: FloatArray, i: int, origin: Vector, work: FloatArray, k: int) -> tuple:
    """A piece's line of sight (x, y, 1), nearness, ray from the laser, and normal."""
    p = np.uintp(i)
    sight, depth = (pieces[X, p] * 1.0, pieces[Y, p] * 1.0, 1.0), pieces[DEPTH, p] * 1.0
    normal = work[_NX, k] * 1.0, work[_NY, k] * 1.0, work[_NZ, k] * 1.0
    return sight, 1 / depth, minus(scaled(sight, depth), origin), normal


@inlined
def _reflect(
    pieces: FloatArray,
    first: int,
    stop: int,
    origin: Vector,
    electrons: float,
    glossy: bool,
    work: FloatArray,
) -> None:
    """Turn the reflectances in `work` into electrons: radiance times area in the image."""
    for k in range(stop - first):
        sight, nearness, _, normal = _geometry(pieces, first + k, origin, work, k)
        work[_FLUX, k] *= -electrons * dot(sight, normal) * nearness * nearness
        work[_DIFFUSE, k] *= work[_FLUX, k] * np.float32(1 / np.pi)
    for k in range(stop - first if glossy else 0):
        sight, _, ray, normal = _geometry(pieces, first + k, origin, work, k)
        shine = _specular(ray, sight, normal, work[_GLOSS, k] * 1.0, work[_ROUGH, k] * 1.0)
        work[_GLOSS, k] = work[_FLUX, k] * shine


@inlined
def _specular(ray: Vector, sight: Vector, normal: Vector, gloss: float, roughness: float) -> float:
    """A GGX lobe with Schlick's Fresnel term and Kelemen's visibility, per steradian."""
    light = scaled(ray, -1 / np.sqrt(dot(ray, ray)))
    half = moved(light, sight, -1 / np.sqrt(dot(sight, sight)))
    length2 = dot(half, half)  # 4 cos² of the angle between the light and the half vector
    tilt = dot(half, normal) ** 2 / length2 * (roughness**2 - 1) + 1
    fresnel = gloss + min(25 * gloss, 1 - gloss) * (1 - np.sqrt(length2) / 2) ** 5
    return fresnel * roughness**2 / (np.pi * tilt * tilt * length2)


@inlined
def _spread(
    pieces: FloatArray,
    first: int,
    stop: int,
    origin: Vector,
    up: Vector,
    sliced: float,
    beam: Beam,
    blur: optics.Blur,
    lens: Projection,
    work: FloatArray,
) -> None:
    """Each spot's size, from the beam's thickness where it meets the surface, and from the lens."""
    for k in range(stop - first):
        sight, nearness, ray, normal = _geometry(pieces, first + k, origin, work, k)
        range2 = dot(ray, ray)
        # Across the beam's thickness, the lit point slides along the ray to stay on the surface.
        across = moved(scaled(up, range2), ray, -dot(up, ray))
        facing = dot(ray, normal)
        slide = moved(scaled(across, facing), ray, -dot(across, normal))
        norm = max(dot(across, across) * facing * facing, dot(slide, slide) * WIDEST**-2)
        past = beam.slope * (np.sqrt(np.float32(range2)) - beam.focus)
        thick = max((beam.waist**2 + past * past) / 4 - sliced**2 * range2, 0.0)
        thick *= nearness * nearness / norm
        soft = blur.fixed + (blur.defocus * (nearness - blur.sharp)) ** 2
        wide = np.float32(soft + thick * (lens.fx * (slide[0] - sight[0] * slide[2])) ** 2)
        tall = soft + thick * (lens.fy * (slide[1] - sight[1] * slide[2])) ** 2
        tall += pieces[HEIGHT, np.uintp(first + k)] ** 2 * (1 / 12)
        work[_WIDE, k] = np.sqrt(wide + np.float32(1 / 12)) if wide > 0.04 else np.float32(0)
        work[_TALL, k] = np.sqrt(np.float32(tall + 1e-6))
