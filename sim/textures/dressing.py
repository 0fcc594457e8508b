"""Giving meshes their coats: their files' own, or procedural ones in the scene's colours."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...core.arrays import FloatArray
from ...core.streams import stream
from ...scenes.schema.materials import Pattern
from ...scenes.schema.room import Palette
from ...scenes.schema.settings import Settings
from ..assets import load_cached
from ..imaging.surface import RGB_NM, albedo, fading, first_stock, given_materials
from ..meshes.mesh import FABRICS, PAINTS, Material, Mesh
from ..rooms.plan import FloorPlan
from .appearance import Coat, Texturing, flat
from .catalogue import draw_coat, faded, weighted
from .grains import Rng
from .imported import read_appearance
from .mapping import projected

_GREY = 0.02  # a colour whose channels are closer than this leaves the hue to chance
_PLASTERED = weighted(plaster=9, brick=1, flowers=1, stripes=1)
_FLOORED = weighted(planks=4, carpet=3, tiles=2, terrazzo=1, marble=1, concrete=1)
_WOVEN = weighted(cloth=6, stripes=1, checks=1, flowers=1)
_USUAL: dict[int, tuple[Pattern, ...]] = {
    Material.WALL: _PLASTERED,
    Material.FLOOR: _FLOORED,
    Material.THING: ("wood",),
    Material.TOP: (*_WOVEN, "label"),
    Material.BOTTOM: weighted(cloth=12, checks=1),
    Material.SHOES: ("plaster",),
    Material.HAIR: ("carpet",),
    **dict.fromkeys(FABRICS, _WOVEN),
    **dict.fromkeys(PAINTS, ("plaster", "plaster", "wood")),
}
_FADING: dict[int, float] = {
    Material.WALL: 0.9,
    Material.BOTTOM: 0.8,
    **dict.fromkeys(FABRICS, 0.7),
}
_FINISHED = frozenset({Material.FLOOR, Material.THING, *PAINTS})  # others keep their own gloss
_OF_KIND: dict[str, tuple[Pattern, ...]] = {
    "picture": ("dead_leaves",),
    "carton": ("label",),
    "bag": _WOVEN,
}
_FIXED: dict[tuple[str, int], Coat] = {
    ("shell", Material.WHITE_FABRIC): Coat(flat((0.75, 0.75, 0.73)), grime=0.1),  # the ceiling
    ("shell", Material.GLASS): Coat(flat((0.004, 0.0046, 0.005)), glow=500),  # daylight
    **{
        ("plant", each): Coat(flat((0.05, 0.16, 0.03)), grime=0.8, infrared=0.7) for each in FABRICS
    },
}


class Dresser:
    """Draws coats for the materials of one `palette`. Equal names get equal coats."""

    def __init__(self, settings: Settings, palette: Palette, key: tuple[int, int]) -> None:
        self._look, self._key, self._stock = settings.look, key, first_stock(settings)
        self._given = given_materials(palette)
        self.colours = np.column_stack([albedo(palette, each) for each in RGB_NM])
        """Of each material."""
        self.fades = fading(palette)

    def dressed(self, mesh: Mesh, name: str, local: FloatArray) -> Mesh:
        """`local` is the vertices in a frame that moves with the mesh."""
        if mesh.appearance:
            return mesh
        materials = np.unique(mesh.materials).tolist()
        if mesh.source and not any(self._overrides(each) for each in materials):
            own = load_cached(read_appearance, mesh.source)
            if own and len(own.coat_of) == len(mesh.faces):
                return self._wearing(mesh, own)
        coats = {each: coat for each in materials if (coat := self.coat(each, name))}
        if not coats:
            return mesh
        numbers, tiles = np.full(256, -1, np.int32), np.ones(256, np.float32)
        numbers[list(coats)], tiles[list(coats)] = (
            range(len(coats)),
            [c.tile for c in coats.values()],
        )
        uv = projected(np.asarray(local, float), mesh.faces, 0.0)
        uv /= tiles[mesh.materials, None, None]
        return self._wearing(mesh, Texturing(tuple(coats.values()), numbers[mesh.materials], uv))

    def coat(self, material: int, name: str) -> Coat | None:
        """None leaves a material plain."""
        given, kind = self._given.get(material), name.partition(" ")[0]
        if self._look and self._look.textures and (kind, material) in _FIXED:
            return _FIXED[kind, material]
        patterns = (given.texture and (given.texture,)) if given else self._usual(material, kind)
        if not patterns:
            return None
        is_woodwork = material == Material.THING and kind not in _OF_KIND  # all of one timber
        rng = stream(*self._key, f"coat {material} {'' if is_woodwork else name}")
        coat = faded(_drawn(patterns, rng), _FADING.get(material, 0.3) * rng.random() ** 0.3)
        coat = _in_colour(coat, self.colours[material], material == Material.HAIR)
        if given and given.texture_m:
            coat = coat._replace(tile=given.texture_m)
        coat = coat._replace(infrared=float(self.fades[material]), grime=0.4 * coat.grime)
        return coat if material in _FINISHED and not given else coat._replace(roughness=None)

    def _usual(self, material: int, kind: str) -> Sequence[Pattern] | None:
        if not (self._look and self._look.textures):
            return None
        if self._look.clothes and material in (Material.TOP, Material.BOTTOM):
            return (self._look.clothes,)
        return _OF_KIND.get(kind) or _USUAL.get(material)

    def _overrides(self, material: int) -> bool:
        """Whether the scene says how a material is coloured."""
        given = self._given.get(material)
        return bool(given and (given.colour or given.texture))

    def _wearing(self, mesh: Mesh, appearance: Texturing) -> Mesh:
        """With the coats' finishes, wherever the scene gives no material."""
        stocks = [
            -1 if coat.stock is None else self._stock + coat.stock for coat in appearance.coats
        ]
        finishes, given = np.array([*stocks, -1])[appearance.coat_of], np.zeros(256, bool)
        given[list(self._given)] = True
        materials = np.where((finishes < 0) | given[mesh.materials], mesh.materials, finishes)
        return replace(mesh, materials=materials.astype(np.uint8), appearance=appearance)


def _drawn(patterns: Sequence[Pattern], rng: Rng) -> Coat:
    return draw_coat(patterns[int(rng.integers(len(patterns)))], rng)


def _in_colour(coat: Coat, colour: FloatArray, exactly: bool) -> Coat:
    """The coat with this mean colour. A grey one sets only its brightest channel."""
    is_grey = np.ptp(colour) < _GREY and not exactly
    factors = colour / (coat.mean.max() if is_grey else coat.mean)
    return coat._replace(palette=(coat.palette * factors[:, None]).astype(np.float32))


def unplaced(vertices: FloatArray, position: Sequence[float], yaw: float) -> FloatArray:
    """Where they were before they were turned by `yaw` degrees and moved across to `position`."""
    c, s = np.cos(np.radians(yaw)), np.sin(np.radians(yaw))
    return (vertices - (position[0], position[1], 0)) @ np.array([[c, -s, 0], [s, c, 0], [0, 0, 1]])


def dressed_plan(plan: FloorPlan, settings: Settings, key: tuple[int, int]) -> FloorPlan:
    """A room with its textures. A thing that is moved takes its own along."""
    dresser, (x, y) = Dresser(settings, settings.palette, key), plan.outline[1] - plan.outline[0]

    def dressed(mesh: Mesh, name: str, position: Sequence[float], yaw: float) -> Mesh:
        if mesh.appearance:
            return mesh
        return dresser.dressed(mesh, name, unplaced(mesh.vertices, position, yaw))

    yaw = float(np.degrees(np.arctan2(y, x)))
    items = (
        each
        if each.mesh.appearance
        else replace(
            each,
            mesh=dressed(each.mesh, f"{each.kind} {len(each.mesh.faces)}", each.position, each.yaw),
        )
        for each in plan.items
    )
    shell = (dressed(mesh, "shell", (0, 0), yaw) for mesh in plan.shell)
    return replace(plan, shell=tuple(shell), items=tuple(items))
