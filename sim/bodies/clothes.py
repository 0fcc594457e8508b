"""Clothes, hair and shoes for the built-in body: its own skin, pushed out and given a material."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...core.arrays import FloatArray, IntArray, Real
from ...core.jit.kernels import inlined, kernel
from ...core.jit.tables import stored
from ...core.streams import stream
from ...scenes.schema.subjects.people import Clothes
from ..meshes.mesh import Material
from . import figure
from .figure import bump, ramp
from .rigged import RiggedBody
from .template import LIMBS, blurred, built_in_skin, neighbours_in, template, vertex_normals

# A garment covers bands of the body: a region, between two of the figure's heights.
_REGIONS = (*LIMBS, "scalp", "nape")
_BAND, _BANDS = 10, 180  # millimetres in one, and how many to a region
_PATTERNS = 12
# Plain numbers, which NumPy and the kernels take far quicker than an enumeration's members.
_SKIN, *_WORN = (Material[name].value for name in ("SKIN", "HAIR", "TOP", "BOTTOM", "SHOES"))
_HAIR, _TOP, _BOTTOM, _SHOES = _WORN

# How far the baggiest cloth stands off the skin at each height, in millimetres.
_SLACK = {
    "trunk": {850: 13, 950: 16, 1050: 32, 1130: 36, 1210: 27, 1300: 15, 1400: 9, 1480: 5},
    "arm": {850: 10, 900: 19, 1000: 19, 1130: 25, 1260: 21, 1400: 9},
    "leg": {0: 5, 70: 10, 115: 38, 200: 40, 360: 25, 480: 31, 640: 25, 780: 16, 900: 13},
    "head": {0: 0},
}
# The ranges of the sleeve's end, the hem and the thickness, in millimetres.
_TOPS = {
    "vest": ((1500, 1500), (900, 1010), (1, 3)),
    "t_shirt": ((1130, 1290), (850, 990), (1, 4)),
    "long_sleeves": ((850, 940), (850, 990), (2, 9)),
    "hoodie": ((840, 880), (840, 930), (6, 12)),
    "jacket": ((840, 880), (830, 960), (9, 24)),
    "coat": ((830, 870), (820, 820), (10, 22)),
}
_HEMS = {"shorts": (500, 730), "trousers": (60, 130), "skirt": (420, 660), "long_skirt": (130, 320)}
_COAT_HEM = (440, 720)
_HAIR_DEPTHS = {"short": (4, 16), "thick": (18, 42), "long": (10, 26)}
_SHOE_HEIGHTS = {"shoes": (75, 110), "boots": (160, 400)}


class Skirt(NamedTuple):
    """A skirt, or the tails of a coat, which hangs about both legs."""

    hem: float  # a height on the figure, in millimetres
    flare: float  # metres that the hem stands off the legs
    pleats: float  # their depth, as a share of the flare
    material: Material


def dress(
    body: RiggedBody, shape: dict[str, float], clothes: Clothes, rng: np.random.Generator
) -> tuple[RiggedBody, Skirt | None]:
    """A built-in body in `clothes`, and what hangs free of it. Its `points` move in place."""
    shares = iter(rng.random(10).tolist())
    covers: list[int] = []
    cloth = dict.fromkeys(_WORN, (0.0, 0.0, 0.0))  # thickness, and shares of slack and folds
    skirt = None

    def within(span: tuple[float, float]) -> float:
        return span[0] + next(shares) * (span[1] - span[0])

    def cover(material: int, regions: str, low: float, high: float) -> None:
        first, end = round(low / _BAND), round(high / _BAND)
        for region in regions.split():
            covers.extend((material, _REGIONS.index(region) * _BANDS + first, end - first))

    if clothes.shoes != "none":
        cover(_SHOES, "leg", 0, within(_SHOE_HEIGHTS[clothes.shoes]))
        cloth[_SHOES] = within((4, 9)), 0.15, 0
    if clothes.bottom != "none":
        hem, fit = within(_HEMS[clothes.bottom]), clothes.bottom_fit
        if clothes.bottom.endswith("skirt"):
            flare = 0.015 + fit * (figure.HIP - hem) / 4500
            skirt, hem, fit = Skirt(hem, flare, clothes.folds, Material.BOTTOM), hem + 60, 0
        cover(_BOTTOM, "trunk leg", hem, 1040)
        cloth[_BOTTOM] = 2, fit, clothes.folds * (0.1 + 0.25 * fit)
    if clothes.hair != "none":
        cover(_HAIR, "scalp nape" if clothes.hair == "long" else "scalp", 0, 1800)
        cloth[_HAIR] = within(_HAIR_DEPTHS[clothes.hair]), 1, 0
    if clothes.top != "none":
        cuff, hem, thickness = map(within, _TOPS[clothes.top])
        fit = max(clothes.top_fit, 0.5 if clothes.top in ("jacket", "coat") else 0)
        if clothes.top == "coat":
            hem = within(_COAT_HEM)
            if not skirt or hem < skirt.hem:
                skirt = Skirt(hem, 0.02 + 0.04 * fit, clothes.folds / 2, Material.TOP)
            hem = max(hem + 60, 720)
        elif skirt:
            hem = max(hem, 970)  # tucked in
        cover(_TOP, "trunk leg", hem, 1470 + thickness)
        cover(_TOP, "arm", cuff, 1800)
        if clothes.top == "hoodie":
            cover(_TOP, "trunk scalp nape", hem, 1800)
        cloth[_TOP] = thickness, fit, clothes.folds * (0.1 + 0.25 * fit)
    if not covers:
        return body, None

    cut, scale = _cutting(), shape["stature"] / figure.STATURE
    folds = cut.folds[rng.integers(_PATTERNS)], cut.folds[rng.integers(_PATTERNS)]
    fields = cut.directions, cut.firm, cut.slack[round(shape["sex"])], *folds
    table = np.array(covers, np.uint16)
    depths = np.array([depth for each in cloth.values() for depth in each], np.float32)
    _pad(body.points, _worn(cut.bands, table), depths, scale, *fields)
    return RiggedBody(body.skin, body.points, body.joints, _worn(cut.face_bands, table)), skirt


@kernel
def _worn(bands: IntArray, covers: IntArray) -> IntArray:
    """What is outermost on each of `bands`. A cover is a material, its first band and its count."""
    worn = np.full(len(bands), _SKIN, np.uint8)
    for cover in range(0, len(covers), 3):
        material, first, count = np.uint8(covers[cover]), covers[cover + 1], covers[cover + 2]
        for i in range(len(bands)):
            under = worn[i]
            worn[i] = material if np.uint16(bands[i] - first) < count else under
    return worn


@kernel
def _pad(
    points: FloatArray,
    worn: IntArray,
    cloth: FloatArray,
    scale: float,
    directions: FloatArray,
    firm: FloatArray,
    slack: FloatArray,
    folds: FloatArray,
    more_folds: FloatArray,
) -> None:
    """Move each point out by the depth of what is worn there. `cloth` has 3 for each `_WORN`."""
    size = np.float32(scale)
    thick, loose, creased = _each(cloth, 0, size), _each(cloth, 1, size), _each(cloth, 2, size)
    for slot in range(len(worn)):
        material = worn[slot]
        depth = _pick(thick, material) * firm[slot] + _pick(loose, material) * slack[slot]
        depth += _pick(creased, material) * (folds[slot] + more_folds[slot])
        for axis in range(3):
            points[axis, slot] += depth * directions[axis, slot]


@inlined
def _each(cloth: FloatArray, n: int, size: Real) -> tuple[Real, ...]:
    return size * cloth[n], size * cloth[n + 3], size * cloth[n + 6], size * cloth[n + 9]


@inlined
def _pick(values: tuple[Real, ...], material: int) -> Real:
    """The value for a material. Unlike looking it up, choosing is vectorised."""
    hair, top, bottom, shoes = values
    value = hair if material == _HAIR else np.float32(0)
    value = top if material == _TOP else value
    value = bottom if material == _BOTTOM else value
    return shoes if material == _SHOES else value


@dataclass(frozen=True, eq=False)
class _Cutting:
    """What all clothes need to know of the template. Lengths are in millimetres."""

    bands: IntArray  # (S,): like the others, over the skin's slots
    face_bands: IntArray  # (F,)
    directions: FloatArray  # (3, S): outward
    firm: FloatArray  # (S,): the share of a garment's thickness that shows here
    slack: FloatArray  # (2, S): for a woman and for a man
    folds: FloatArray  # (patterns, S)


@stored(_Cutting)
def _cutting() -> _Cutting:
    skin = template()
    _, y, z = skin.vertices.T
    hairline = np.interp(y, (-70, -45, 5, 35, 80), (1700, 1665, 1650, 1590, 1565))
    scalp = (skin.limb <= LIMBS.index("head")) & (z > hairline)
    behind = y - np.interp(z, (1478, 1560, 1660), (10, -20, -50))
    nape = ~scalp & (z > 1470) & (behind > 0)
    regions = np.select([scalp, nape], [_REGIONS.index("scalp"), _REGIONS.index("nape")], skin.limb)
    steps = np.clip(skin.heights // _BAND, 0, _BANDS - 1)
    bands = (regions * _BANDS + steps).astype(np.uint16)
    corners = regions[skin.faces]
    face_regions = np.where(
        (scalp | nape)[skin.faces].any(axis=1), corners.max(axis=1), corners[:, 0]
    )
    face_steps = steps[skin.faces].mean(axis=1).round()
    face_bands = (face_regions * _BANDS + face_steps).astype(np.uint16)

    slack = sum(
        skin.shares[limb] * np.interp(skin.heights, list(table), list(table.values()))
        for limb, table in _SLACK.items()
    )
    # Cloth bridges the hollows, so it follows a smoother body than the skin does.
    directions = vertex_normals(blurred(skin.vertices, neighbours_in(skin.faces), 12), skin.faces)
    belly = skin.shares["trunk"] * ramp(-directions[:, 1], 0.3, 0.9)
    slack = slack * (1 - 0.45 * belly)
    folds = [_folds(number) * np.minimum(slack, 24) for number in range(_PATTERNS)]
    # Long hair falls straight from the widest part of the head.
    fall = np.interp(z, (1470, 1510, 1550, 1630), (5, 30, 27, 0)) * ramp(behind, -10, 30)
    slack = np.where(nape | scalp, fall * nape, slack)
    bust = 22 * bump(skin.vertices, (0, -110, 1255), (42, 60, 70))
    bust += 22 * bump(skin.vertices, (60, -110, 1185), (80, 60, 42))
    inside = np.where(scalp, z - hairline, np.minimum(behind, z - 1470))
    firm = np.where(nape | scalp, 0.35 + 0.65 * ramp(inside, 0, 35), 1)
    firm *= 1 + 1.6 * ramp(skin.heights, 12, 2)  # soles
    fields = directions, firm, np.transpose([slack + bust, slack]), np.transpose(folds)
    arranged = built_in_skin().arranged
    return _Cutting(arranged(bands), face_bands, *(arranged(f.astype(np.float32)) for f in fields))


def _folds(number: int) -> FloatArray:
    """One pattern (V,) of ridges, of about unit height: down the trunk, and across the limbs."""
    skin, rng = template(), stream(0, number, "folds")
    points = skin.vertices + 12 * np.sin(skin.vertices @ rng.normal(0, 1 / 45, (3, 3)))
    waves = np.sin(points @ rng.normal(0, (1 / 22, 1 / 30, 1 / 70), (5, 3)).T + rng.random(5) * 7)
    rings = np.sin(points @ rng.normal(0, (1 / 35, 1 / 35, 1 / 24), (5, 3)).T + rng.random(5) * 7)
    trunk = skin.shares["trunk"]
    pattern = trunk * waves.sum(axis=1) + (1 - trunk) * rings.sum(axis=1)
    return 0.8 - 0.65 * blurred(np.abs(pattern), neighbours_in(skin.faces), 1)
