"""Textures: procedural patterns and a mesh's own, and the colour that they give each point."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ..meshes.mesh import Mesh
    from ..tracing.world import World
    from .lookup import Textures


def textures_of(meshes: "Sequence[Mesh]", world: "World") -> "Textures | None":
    """Those of the meshes that were gathered into a world. Without any, nothing is imported."""
    if not any(mesh.appearance for mesh in meshes):
        return None
    from .lookup import Textures

    return Textures(meshes, world)
