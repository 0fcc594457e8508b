"""Parts and household things, each about one unit across."""

import math
from collections.abc import Callable

import numpy as np

from ....scenes.schema.materials import Pattern
from ...textures.appearance import Coat, flat
from ...textures.catalogue import between, draw_coat, hued, neutral, weighted
from ..interior.joinery import Rng, pick
from .shapes import Solid, block, cord, extrusion, lathe, lathed, loft, turn

Maker = Callable[[Rng], list[Solid]]

UNIT = 0.2  # the metres that one unit stands for, to a texture
_MADE = weighted(
    plain=6, label=3, wood=2, brushed_metal=2, plaster=1, rust=1, concrete=1, marble=1, stripes=1,
    checks=1, flowers=1, text=1, perforated=1,
)  # fmt: skip
_MACHINED = weighted(brushed_metal=4, rust=1, plain=2, wood=1)


def coat_among(rng: Rng, patterns: tuple[Pattern, ...] = _MADE) -> Coat:
    coat = draw_coat(pick(rng, patterns), rng)
    return coat._replace(tile=coat.tile / UNIT, translucent=not coat.image and rng.random() < 0.3)


def box(rng: Rng) -> list[Solid]:
    width, depth, height = (between(rng, 0.3, 1.3) for _ in range(3))
    return [block(width, depth, height, coat_among(rng), 0.025 * rng.random())]


def stack(rng: Rng) -> list[Solid]:
    """Books, or boxes."""
    shapes, level = [], 0.0
    for _ in range(rng.integers(2, 5)):
        height = between(rng, 0.06, 0.35)
        book = block(rng.uniform(0.7, 1.1), rng.uniform(0.5, 0.8), height, coat_among(rng))
        shapes.append(book.moved((0.1 * rng.random(), 0, level), turn(0.4 * rng.random())))
        level += height
    return shapes


def cylinder(rng: Rng) -> list[Solid]:
    """A can or a pipe, upright or on its side."""
    radius, length = between(rng, 0.12, 0.45), between(rng, 0.4, 1.6)
    profile = (0, radius), (length - 0.015, radius), (length, radius - 0.015)
    can = lathe(profile, coat_among(rng), 28)
    return [
        can.moved((0, -length / 2, radius), turn(0, math.pi / 2)) if rng.random() < 0.4 else can
    ]


def roll(rng: Rng) -> list[Solid]:
    """Tape on its core."""
    hole, width = rng.uniform(0.2, 0.42), between(rng, 0.12, 0.6)
    layers = (0.5, hole + 0.02, coat_among(rng)), (hole + 0.02, hole, coat_among(rng, ("label",)))
    shapes = [
        lathe([(0, outer), (width, outer), (width, inner), (0, inner)], coat, 28, looped=True)
        for outer, inner, coat in layers
    ]
    if rng.random() < 0.5:
        return shapes
    return [each.moved((0, -width / 2, 0.5), turn(0, math.pi / 2)) for each in shapes]


def bottle(rng: Rng) -> list[Solid]:
    radius, body, neck = between(rng, 0.17, 0.35), rng.uniform(0.5, 1), rng.uniform(0.06, 0.13)
    rise = rng.uniform(0.15, 0.4)
    shoulder = [
        (body + rise * t, neck + (radius - neck) * (1 + math.cos(math.pi * t)) / 2)
        for t in (0, 0.25, 0.5, 0.75, 1)
    ]
    band = (0.2 * body, radius + 0.004), (0.85 * body, radius + 0.004)
    cap = (body + rise, neck + 0.02), (body + rise + 0.12, neck + 0.02)
    return [
        lathe([(0, radius), *shoulder], coat_among(rng, ("plain",))),
        lathe(band, coat_among(rng, ("label", "text"))),
        lathe(cap, coat_among(rng, ("plain",)), 12),
    ]


def cup(rng: Rng) -> list[Solid]:
    """A mug, a bowl or a pot, which may be ribbed."""
    height, rim, coat = between(rng, 0.3, 1), rng.uniform(0.3, 0.5), coat_among(rng)
    foot, ribs = rim * rng.uniform(0.5, 1), 0.02 * (rng.random() < 0.4)
    steps = np.linspace(0, 1, 13 if ribs else 5)
    radii = foot + (rim - foot) * np.sin(steps * rng.uniform(1.5, 2.3))
    outside = np.column_stack([height * steps, radii + ribs * (np.arange(len(steps)) % 2)])
    inside = (height, radii[-1] - 0.03), (0.05, foot - 0.04)
    shapes = [lathe(np.vstack([outside, inside]), coat)]
    if rng.random() < 0.4:
        arc = np.linspace(0, math.pi, 7)
        path = [radii[1] - 0.02 + 0.3 * np.sin(arc), 0 * arc, height * (0.5 + 0.3 * np.cos(arc))]
        shapes.append(cord(np.transpose(path), 0.035, coat))
    return shapes


def _lumpy(rng: Rng, profile: np.ndarray, amount: float, sides: int) -> np.ndarray:
    """The rings of a solid of revolution, swollen and shrunk by a few waves."""
    rings = lathed(profile, sides)
    waves = rng.normal(size=(3, 6)) * (3, 3, 6, 6, 12, 18)
    swell = np.sin(rings @ waves + 6 * rng.random(6)) @ (1, 1, 0.6, 0.6, 0.4, 0.3)
    rings[..., :2] *= np.exp(amount * swell)[..., None]
    return rings


def blob(rng: Rng) -> list[Solid]:
    """A ball, a fruit, a stone or a crumpled bag."""
    arc, amount = np.linspace(0.06, math.pi - 0.06, 12), 0.2 * max(rng.random() - 0.3, 0)
    profile = np.column_stack([(0.5 - 0.5 * np.cos(arc)) * (1 - 2 * amount), 0.5 * np.sin(arc)])
    return [loft(_lumpy(rng, profile, amount, 20), coat_among(rng), math.pi)]


_BUST = np.array(
    [
        (0, 0.12, 0.16, 0.26, 0.32, 0.45, 0.6, 0.72, 0.78, 0.86, 0.92, 1, 1.1, 1.2, 1.3, 1.37, 1.4),
        (0.28, 0.26, 0.14, 0.13, 0.26, 0.4, 0.52, 0.44, 0.16, 0.12, 0.16, 0.19, 0.21, 0.22, 0.2,
         0.12, 0.02),
    ]
).T  # fmt: skip


def bust(rng: Rng) -> list[Solid]:
    rings = _lumpy(rng, _BUST, 0.05, 20)
    rings[4:8, :, 1] *= 0.5  # the chest
    rings[10:13, 15, 1] -= (0.04, 0.02, 0.07)  # the chin and the nose
    cast = Coat(flat(neutral(rng, 0.8)), roughness=0.6, translucent=True, grime=0.1)
    return [loft(rings, cast if rng.random() < 0.6 else coat_among(rng), 2.0)]


def hand(rng: Rng) -> list[Solid]:
    """It reaches in from one side."""
    tone = rng.random()
    colour = hued(rng.uniform(0.03, 0.07), 0.27 + 0.25 * tone, 0.88 - 0.5 * tone)
    skin = Coat(flat(colour), roughness=0.55, translucent=True, grime=0.25, tile=0.4)
    arm = lathed([(-3, 0.3), (-0.75, 0.17), (-0.4, 0.25), (0, 0.26), (0.07, 0.2)], 12)
    arm[2:, :, 1] *= 0.4
    shapes, curl, joints = [loft(arm, skin, 1.0)], rng.uniform(0, 0.7), np.arange(5)
    for x, z, length in (-0.2, 0, 1), (-0.07, 0, 1.1), (0.07, 0, 1), (0.2, 0, 0.8), (-0.3, -0.4, 1):
        bones = length * np.array([0, 0.22, 0.15, 0.1, 0.025])
        ahead, down = (np.cumsum(bones * f(curl * joints)) for f in (np.cos, np.sin))
        path = np.column_stack([x * (0.85 + ahead * (1 - 3 * z)), -down, z + ahead])
        shapes.append(cord(path, np.array([0.07, 0.06, 0.052, 0.045, 0.015]), skin))
    pose = turn(pick(rng, (-1, 1)) * rng.uniform(1, 2), rng.uniform(1.4, 2.2), 0)
    return [each.moved((0, 0, 0.5), pose @ turn(rng.uniform(0, 6))) for each in shapes]


def steps(rng: Rng) -> list[Solid]:
    """Gauge blocks, a stair, or an angle or channel section."""
    edges = np.sort(rng.uniform(-0.7, 0.7, rng.integers(3, 8)))
    heights = rng.uniform(0.03, 0.6, len(edges) - 1)
    heights = np.sort(heights) if rng.random() < 0.5 else heights
    profile = np.column_stack([edges.repeat(2)[1:-1], heights.repeat(2)])
    profile[:, 0] += 0.004 * np.arange(len(profile))  # no riser is quite upright
    return [extrusion(profile, between(rng, 0.5, 2.5), coat_among(rng, _MACHINED))]


def joint(rng: Rng) -> list[Solid]:
    """Plates that meet in a groove, a lap or a fillet, and may be welded."""
    wide, thick, gap = rng.uniform(0.6, 1.6), between(rng, 0.05, 0.3), between(rng, 0.04, 0.25)
    groove = (-gap, thick), (-0.01, 0.01), (0.01, 0.01), (gap, thick), (wide, thick)
    lap = (0, thick), (0.002, 2 * thick), (wide, 2 * thick)
    fillet = (0, thick), (0.002, 0.9), (thick, 0.9), (thick + 0.002, thick), (wide, thick)
    length, profile = between(rng, 1.2, 3), pick(rng, (groove, groove, lap, fillet))
    shapes = [extrusion([(-wide, thick), *profile], length, coat_among(rng, _MACHINED))]
    if rng.random() < 0.5:
        along = np.linspace(-length / 2, length * rng.uniform(0, 0.5), 30)
        path = np.column_stack([0.004 * rng.normal(size=30), along, np.full(30, 0.7 * thick)])
        ripples = min(gap, thick) * (0.8 + 0.12 * (np.arange(30) % 2) + 0.1 * rng.random(30))
        shapes.append(cord(path, ripples, coat_among(rng, ("brushed_metal", "rust"))))
    return shapes


def board(rng: Rng) -> list[Solid]:
    """A calibration target or a printed sheet, leaning back or lying flat."""
    coat = coat_among(rng, ("chessboard", "chessboard", "chessboard", "circles", "text", "ruled"))
    columns, rows = rng.integers(5, 12, 2).tolist()
    pitch, margin = 1.5 / max(columns, rows), between(rng, 0.04, 0.5)
    width, height = columns * pitch, rows * pitch
    coat = coat._replace(tile=coat.tile if coat.tile > 0.7 else 2 * pitch, grime=0.2 * coat.grime)
    sheet = block(width, 0.002, height, coat)
    sheet = sheet._replace(uv=sheet.uv + np.array([width / 2 / coat.tile, 0], np.float32))
    paper = Coat(flat(0.8 * coat.palette[:, 0]), None, coat.roughness, grime=coat.grime)
    back = block(width + 2 * margin, 0.02, height + 2 * margin, paper)
    lean = math.pi / 2 if rng.random() < 0.25 else rng.uniform(0, 0.8)
    pose, offset = turn(0, lean), (0, -height / 2 * math.sin(lean), 0.012)
    return [each.moved(offset, pose) for each in (sheet.moved((0, -0.011, margin)), back)]


def screen(rng: Rng) -> list[Solid]:
    """A monitor that is on."""
    shown = coat_among(rng, ("text", "label", "dead_leaves"))
    shown = shown._replace(roughness=0.15, glow=between(rng, 0.5, 4), grime=0.0)
    case = Coat(flat((0.03, 0.03, 0.03)), roughness=0.35)
    return [
        block(2, 0.08, 1.3, case).moved((0, 0, 0.25)),
        block(1.88, 0.01, 1.16, shown).moved((0, -0.042, 0.33)),
        block(0.4, 0.3, 0.25, case),
    ]


def rack(rng: Rng) -> list[Solid]:
    """Shelves, a stool or a frame of timber or metal."""
    coat = coat_among(rng, ("wood", "wood", "wood", "plain", "brushed_metal", "perforated"))
    width, height, bar = rng.uniform(1, 2.4), rng.uniform(1.5, 3.5), between(rng, 0.04, 0.14)
    post, shelf = block(height, bar, bar, coat), block(width, 0.7, 0.6 * bar, coat)
    corners = [(x, y, height / 2) for x in (-width / 2, width / 2) for y in (-0.35, 0.35)]
    shapes = [post.moved(corner, turn(0, 0, math.pi / 2)) for corner in corners]
    shapes += [shelf.moved((0, 0, height * z)) for z in (0.25, 0.6, 0.95)[rng.integers(3) :]]
    return [*shapes, post.moved((0, 0.4, height / 2), turn(0, 0, math.atan2(height, width)))]


def turntable(rng: Rng) -> list[Solid]:
    disc = lathe([(0, 0.9), (0.07, 0.9), (0.08, 0.89)], coat_among(rng, ("plain",)), 36)
    return [disc, *(each.moved((0, 0, 0.08)) for each in pick(rng, (bust, cup, blob, box))(rng))]


SCANNED: tuple[Maker, ...] = (
    *(box, box, stack, cylinder, cylinder, roll, bottle, cup, blob, blob, bust, hand),
    *(steps, steps, joint, joint, board, board, board, turntable),
)
CLUTTER: tuple[Maker, ...] = (
    *(box, box, box, box, stack, stack, cylinder, bottle, cup, blob, steps, rack, rack, screen),
)
FACING = frozenset({bust, hand, board, screen, turntable})
"""Those that are turned towards the camera."""
