"""The things that the label `object` stands for."""

import math
from dataclasses import replace

import numpy as np

from ...core.labels import Part
from ...scenes.schema.subjects.people import Thing
from ..meshes.mesh import Material, Mesh
from ..meshes.tubes import Tubes
from .animals import animal
from .seats import chair, star

_LARGEST_DOG = 0.62  # of the way from a cat to a pony: 0.7 m at the withers
_BELLY = 0.55  # of the height at the withers


def make_object(kind: Thing, rng: np.random.Generator) -> Mesh:
    """A random thing of one kind, on the floor about the origin and facing -Y."""
    if kind == "animal":
        return _animal(rng, 1.0, lying=False)
    tubes = Tubes()
    {"chair": chair, "box": _boxes, "coat_stand": _coat_stand, "plant": _plant}[kind](tubes, rng)
    return tubes.mesh(Part.OBJECT)


def make_pet(rng: np.random.Generator, lying: bool) -> Mesh:
    """A cat or a dog, on the floor about the origin and facing -Y."""
    return _animal(rng, _LARGEST_DOG, lying)


def _animal(rng: np.random.Generator, largest: float, lying: bool) -> Mesh:
    tubes = Tubes()
    height = animal(tubes, rng, largest)
    mesh = tubes.mesh(Part.OBJECT, Material.HAIR)
    if lying:  # its legs fold forward along the floor
        below = (_BELLY - mesh.vertices[:, 2]).clip(0)
        mesh.vertices[:, 1:] += np.outer(below, (-0.7, 0.9)) - (0, 0.9 * _BELLY)
    return replace(mesh, vertices=mesh.vertices * np.float32(height))


def _boxes(tubes: Tubes, rng: np.random.Generator) -> None:
    """A stack of parcels, or one crate or cabinet."""
    count = int(rng.integers(1, 5))
    width, depth = rng.uniform((0.3, 0.25), (1.0, 0.7)).tolist()
    x = z = 0.0
    for height in rng.uniform(0.2, 1.9 / count, count).tolist():
        tubes.block(x, 0, (z, z + height), width, depth)
        narrower, shallower, shift = rng.uniform((0.65, 0.7, -0.15), (1.05, 1.05, 0.15)).tolist()
        x, z, width, depth = x + shift * width, z + height, width * narrower, depth * shallower


def _coat_stand(tubes: Tubes, rng: np.random.Generator) -> None:
    """A post with hooks, and coats on some of them."""
    height, hooks, laden = rng.uniform(1.55, 1.95), int(rng.integers(4, 9)), rng.uniform(0, 0.6)
    tubes.rod((0, 0, 0.03), (0, 0, height), rng.uniform(0.014, 0.028))
    if rng.random() < 0.5:
        star(tubes, rng.uniform(0.22, 0.32), rng.uniform(0.1, 0.4), int(rng.integers(3, 5)), rng)
    else:
        tubes.add([(0, 0, 0, 0.19, 0.19), (0, 0, 0.035, 0.17, 0.17)], 14)
    for hook in range(hooks):
        x, y = 0.16 * math.cos(math.tau * hook / hooks), 0.16 * math.sin(math.tau * hook / hooks)
        z = height - 0.03 - 0.2 * (hook % 2)
        tubes.rod((0, 0, z - 0.14), (x, y, z), 0.009)
        if rng.random() < laden:
            drop, wide, deep = rng.uniform((0.6, 0.12, 0.08), (1.15, 0.24, 0.16)).tolist()
            cut = ((0, 0.15), (0.1, 0.55), (0.25, 0.9), (0.7, 1), (1, 0.9))
            tubes.add([(x, y, z - t * drop, wide * r, deep * r) for t, r in cut])


def _plant(tubes: Tubes, rng: np.random.Generator) -> None:
    """A pot, with fronds that arch from the soil or a crown of leaves on a stem."""
    pot, radius, height, spread = rng.uniform(
        (0.18, 0.11, 0.6, 0.2), (0.5, 0.24, 1.9, 0.5)
    ).tolist()
    tubes.add([(0, 0, 0, 0.72 * radius, 0.72 * radius), (0, 0, pot, radius, radius)], 14)
    height = max(height, pot + 0.35)
    fronds = rng.random() < 0.5
    crown = pot if fronds else pot + rng.uniform(0.1, 0.55) * (height - pot)
    if not fronds:
        tubes.rod((0, 0, pot), (0, 0, height - 0.1), 0.016)
    leaves = rng.random((int(rng.integers(12, 24) if fronds else rng.integers(40, 70)), 4))
    for turn, level, out, size in leaves.tolist():
        z = crown + (0.15 + 0.85 * level) * (height - crown)
        reach = spread * (0.4 + 0.6 * out) * math.sqrt(1.1 - (2 * level - 1) ** 2)
        x, y, wide = reach * math.cos(math.tau * turn), reach * math.sin(math.tau * turn), size / 25
        if fronds:
            path = (
                (0.05, pot, 0.005),
                (0.3, (pot + z) / 2, 0.008 + wide / 2),
                (0.8, z, 0.02 + wide),
            )
            path += ((1.3, z - 0.06, 0.004),)
        else:
            path = ((0.02, z - 0.08, 0.003), (0.5, z, 0.005), (0.85, z - 0.02, 0.025 + wide))
            path += ((1.2, z - 0.12, 0.004),)
        tubes.add([(t * x, t * y, up, half, half / 3) for t, up, half in path], 4)
