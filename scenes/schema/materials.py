"""Materials that a scene gives to its surfaces."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from ...core.validation import Number, Section
from .instrument import Share

MAX_MATERIALS = 200  # of furniture; a triangle's material is one byte

Pattern = Literal[
    "plain", "wood", "planks", "tiles", "brick", "plaster", "concrete", "terrazzo", "marble",
    "carpet", "brushed_metal", "rust", "perforated", "slats", "cloth", "stripes", "checks",
    "flowers", "text", "label", "dead_leaves", "chessboard", "circles", "ruled",
]  # fmt: skip


def _grey(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value,) * 3


Colour = Annotated[tuple[Share, Share, Share], BeforeValidator(_grey)]


class MaterialSettings(Section):
    """A material, in glTF's terms of metalness and roughness."""

    colour: Colour | None = None
    """The diffuse reflectance, or a metal's specular one. Unset, it is as `[surface]` says."""
    texture: Pattern | None = None
    """A procedural pattern, whose mean colour is `colour`. It needs a `look`."""
    texture_m: Number | None = Field(default=None, ge=0.001, le=100)
    """The metres after which the pattern repeats. Unset, it has its natural size."""
    roughness: Share = 0.5
    """From 0, a mirror, to 1: polished is 0.1, and machined 0.3. GGX's alpha is its square."""
    metalness: Share = 0
    """1 for bare metal, which has no diffuse reflection, and 0 for anything else."""
    specular: Share = 1
    """Scales the gloss of what is not metal: 1 is that of plastic or varnish, and 0 is matt."""
    translucency: Share = 0
    """The share of the diffuse light that comes out away from where it went in, as in plastic."""
    translucency_mm: Number = Field(default=2, ge=0.01, le=50)
    """The standard deviation of that light's spread."""


class SurfaceMaterials(Section):
    """The `[surface.material]` table. A surface that has one ignores `surface.specular`."""

    wall: MaterialSettings | None = None
    floor: MaterialSettings | None = None
    things: MaterialSettings | None = None
    """That of seats, bags, objects, and furniture that has none of its own."""
    subject: MaterialSettings | None = None
    """That of a subject from a mesh file, which is otherwise skin."""
