"""Each material's reflectance: albedo, gloss, subsurface scattering and texture."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ...core.arrays import BoolArray, FloatArray
from ...core.caching import memoized
from ...core.jit.kernels import inlined
from ...scenes.schema.materials import MaterialSettings
from ...scenes.schema.room import Palette, materials_of
from ...scenes.schema.settings import Settings
from ..meshes.mesh import FURNISHINGS, PAINTS, Material

RGB_NM = (610.0, 540.0, 460.0)

# Reflectance of skin without melanin: blood absorbs below 600 nm, and water near 980 nm.
_DERMIS = (
    (400, 420, 460, 500, 545, 580, 600, 630, 700, 800, 900, 1000),
    (0.26, 0.24, 0.42, 0.48, 0.40, 0.42, 0.56, 0.62, 0.66, 0.64, 0.60, 0.48),
)
_EPIDERMIS_CM = 0.006
_UNDYED = 0.7  # the near-infrared reflectance of fibres and wood
_DYES_END_NM = (680, 800)  # over which dyes stop absorbing
_DEEP_NM = 900.0
_SKINS = [Material.SKIN, Material.MESH]
_BENEATH = 0.5  # of skin's diffuse light comes out away from where it went in
_DIELECTRIC = 0.04  # the gloss of a refractive index of 1.5
_SMOOTHEST = 1e-4  # GGX's alpha

# Reflectance of the gloss at normal incidence, and its alpha.
_GLOSS = {
    Material.WALL: (0.005, 0.6),
    Material.FLOOR: (0.04, 0.2),
    Material.THING: (0.04, 0.3),
    **dict.fromkeys(_SKINS, (0.028, 0.3)),
    Material.HAIR: (0.046, 0.35),
    Material.SHOES: (0.04, 0.25),
    Material.GLASS: (0.04, 0.05),
    **dict.fromkeys(PAINTS, (0.04, 0.3)),
}
_CLOTH = (0.01, 0.7)
_SHINE, _ALPHA = np.array([_GLOSS.get(each, _CLOTH) for each in Material], np.float32).T.copy()
_PLAIN = np.zeros((1, 1), np.float32)
_MOTTLE_SIDE = 256
_MOTTLE_PATCH = 8  # texels across the largest patches
_BLOCK = 256  # points mottled at a time


class Reflectances(NamedTuple):
    """The optics of every `Material`, and then of the furniture's own, at one wavelength."""

    albedo: FloatArray  # diffuse
    gloss: FloatArray  # at normal incidence
    alpha: FloatArray  # of the gloss's GGX lobe
    metalness: FloatArray
    given: BoolArray  # whether the scene gives the material
    translucency: FloatArray  # the share of the diffuse light that travels under the surface
    travel: FloatArray  # the standard deviation of how far, in metres
    glossy: bool  # whether any is
    translucent: bool
    mottle: float
    mottle_scale: float  # texels a metre
    texture: FloatArray


def given_materials(palette: Palette) -> dict[int, MaterialSettings]:
    """The materials that the scene gives, by their numbers."""
    own = palette.surface.material
    named = {
        Material.WALL: own.wall,
        Material.FLOOR: own.floor,
        Material.THING: own.things,
        Material.MESH: own.subject,
    }
    listed = dict(enumerate(palette.furniture, len(Material)))
    return {int(number): each for number, each in named.items() if each} | listed


def first_stock(settings: Settings) -> int:
    """The number of the first of the materials that lie under textures."""
    return len(Material) + len(materials_of(settings.room.furniture))


def has_indirect_light(settings: Settings) -> bool:
    """Whether any laser light leaves a surface far from where it fell, skin aside."""
    given = given_materials(settings.palette).values()
    return settings.surface.second_bounce or any(each.translucency for each in given)


@memoized(8)
def reflectances(palette: Palette, wavelength: float) -> Reflectances:
    surface, diffuse = palette.surface, albedo(palette, wavelength).copy()
    gloss, alpha, metalness, translucency, travel = np.zeros((5, len(diffuse)), np.float32)
    gloss[: len(Material)], alpha[: len(Material)] = _SHINE * np.float32(surface.specular), _ALPHA
    travel[_SKINS] = _at(wavelength).travel * surface.subsurface_mm / 1000
    translucency[_SKINS] = _BENEATH if surface.subsurface_mm else 0
    given = np.zeros(len(diffuse), bool)
    for number, each in given_materials(palette).items():
        coat = _DIELECTRIC * each.specular * (1 - each.metalness)
        gloss[number] = coat + each.metalness * diffuse[number]
        diffuse[number] *= 1 - each.metalness - coat
        alpha[number], given[number] = max(each.roughness**2, _SMOOTHEST), True
        metalness[number] = each.metalness
        translucency[number], travel[number] = each.translucency, each.translucency_mm / 1000
    return Reflectances(
        diffuse,
        gloss,
        alpha,
        metalness,
        given,
        translucency,
        travel,
        bool(gloss.any()),
        bool(translucency.any()),
        float(surface.mottle),
        1000 * _MOTTLE_PATCH / surface.mottle_mm,
        _texture() if surface.mottle else _PLAIN,
    )


@memoized(32)
def albedo(palette: Palette, wavelength: float) -> FloatArray:
    """Every material's base colour: its diffuse reflectance, or a metal's specular one."""
    (red, green, blue), dermis, melanin, _, infrared = _at(wavelength)
    surface, fading = palette.surface, palette.surface.infrared
    share = 0.013 + surface.skin_tone * (0.43 - 0.013)  # of the epidermis, by volume
    colours: dict[int, tuple] = {
        Material.WALL: (surface.wall, fading.wall),
        Material.FLOOR: (surface.floor, fading.floor),
        Material.THING: (surface.things, fading.things),
        Material.TOP: (surface.top, fading.top),
        Material.BOTTOM: (surface.bottom, fading.bottom),
        Material.SHOES: (surface.shoes, fading.shoes),
    }
    for number, each in given_materials(palette).items():
        usual, fades = colours.get(number, (surface.things, fading.things))
        colours[number] = each.colour or usual, fades
    table = np.empty(len(Material) + len(palette.furniture), np.float32)
    table[list(FURNISHINGS)] = list(FURNISHINGS.values())
    table[_SKINS] = dermis * math.exp(-2 * _EPIDERMIS_CM * share * melanin)
    table[Material.HAIR] = 0.01 + 0.6 * math.exp(-0.013 * surface.hair_tone * melanin)
    for material, ((r, g, b), fades) in colours.items():
        visible = r * red + g * green + b * blue
        table[material] = visible + infrared * fades * max(_UNDYED - visible, 0)
    return table


def dyed(colours: FloatArray, fades: FloatArray, wavelength: float) -> FloatArray:
    """The reflectances (N,) of `colours` (N, 3), which fade so far in the infrared."""
    spectrum = _at(wavelength)
    visible = colours @ np.array(spectrum.weights, colours.dtype)
    return visible + spectrum.infrared * fades * np.maximum(_UNDYED - visible, 0)


def fading(palette: Palette) -> FloatArray:
    """For each material, the fade by which `dyed` gives its own reflectance in the infrared."""
    red = albedo(palette, RGB_NM[0])
    return np.clip((albedo(palette, _DEEP_NM) - red) / np.maximum(_UNDYED - red, 1e-6), 0, 1)


def band_weights(wavelength: float) -> tuple[float, ...]:
    """How much a colour's red, green and blue each count at a wavelength."""
    return _at(wavelength).weights


class _Spectrum(NamedTuple):
    """What is so at one wavelength."""

    weights: tuple[float, ...]  # of a colour's red, green and blue
    dermis: float
    melanin: float  # absorption in a melanosome, per cm (Jacques, 1998)
    travel: float  # in skin, where red light goes several times as far as green
    infrared: float  # from 0 in the visible to 1 where dyes have stopped absorbing


@memoized(64)
def _at(wavelength: float) -> _Spectrum:
    return _Spectrum(
        tuple(float(np.interp(wavelength, RGB_NM[::-1], band[::-1])) for band in np.eye(3)),
        float(np.interp(wavelength, *_DERMIS)),
        6.6e11 * wavelength**-3.33,
        float(np.interp(wavelength, (450, 580, 630, 1000), (0.2, 0.35, 1, 1.3))),
        float(np.interp(wavelength, _DYES_END_NM, (0, 1))),
    )


@memoized(1)
def _texture() -> FloatArray:
    """Noise of unit variance in three octaves that tiles, with its first row and column again."""
    side = _MOTTLE_SIDE
    white = np.random.default_rng(0).standard_normal((side, side)).astype(np.float32)
    tiled = np.tile(white, (2, 2))
    octaves = [cv2.GaussianBlur(tiled, (0, 0), _MOTTLE_PATCH / k) for k in (2, 5, 12)]
    noise = np.sum([octave / octave.std() for octave in octaves], axis=0)
    tile = noise[side // 2 :, side // 2 :][: side + 1, : side + 1]
    return (tile - tile.mean()) / tile.std()


@inlined
def mottle(
    surfaces: Reflectances, x: FloatArray, y: FloatArray, depth: FloatArray, reflectance: FloatArray
) -> None:
    """Vary each `reflectance` about its mean, by the texture at the point (x, y, 1) × depth."""
    f, u, texels = np.float32, np.uint32, surfaces.texture.reshape(-1)
    amount, scale, pitch = f(surfaces.mottle), f(surfaces.mottle_scale), _MOTTLE_SIDE + 1
    work, places = np.empty((6, _BLOCK), np.float32), np.empty(_BLOCK, np.uint32)
    for first in range(0, len(reflectance), _BLOCK):
        count = min(len(reflectance) - first, _BLOCK)
        for k in range(count):
            i = np.uintp(first + k)
            s, t = (x[i] + f(0.3)) * depth[i] * scale, (y[i] + f(0.7)) * depth[i] * scale
            work[0, k], work[1, k] = s - np.floor(s), t - np.floor(t)
            column, row = np.int32(np.floor(s)), np.int32(np.floor(t))
            places[k] = (row & (_MOTTLE_SIDE - 1)) * pitch + (column & (_MOTTLE_SIDE - 1))
        for k in range(count):
            work[2, k], work[3, k] = texels[places[k]], texels[places[k] + u(1)]
            work[4, k], work[5, k] = texels[places[k] + u(pitch)], texels[places[k] + u(pitch + 1)]
        for k in range(count):
            upper = work[2, k] + (work[3, k] - work[2, k]) * work[0, k]
            lower = work[4, k] + (work[5, k] - work[4, k]) * work[0, k]
            factor = f(1) + amount * (upper + (lower - upper) * work[1, k])
            reflectance[np.uintp(first + k)] *= factor if factor > f(0) else f(0)
