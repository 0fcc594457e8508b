"""Outlier exposure: random assemblies of a person's size, which teach what is not a person."""

from pathlib import Path

import numpy as np
import trimesh

from ...core.io.atomic import replacing
from ...core.labels import Part
from ...sim.meshes.mesh import Mesh
from ...sim.meshes.tubes import Tubes


def write_assemblies(folder: Path, count: int, seed: int) -> None:
    """Meshes in `folder/object`, as `subject.meshes` reads them."""
    (folder / "object").mkdir(parents=True, exist_ok=True)
    for number in range(count):
        mesh = assembly(np.random.default_rng([seed, number]))
        with replacing(folder / "object" / f"{number:05}.ply") as draft:
            trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).export(draft, "ply")


def assembly(rng: np.random.Generator) -> Mesh:
    """Rods, slabs, hoops and turned solids, each joined to an earlier one or to the floor."""
    tubes, height = Tubes(), rng.uniform(0.5, 2.0)
    low = np.array([-rng.uniform(0.1, 0.8), -rng.uniform(0.1, 0.45), 0.02])
    high = np.array([-low[0], -low[1], height])
    joints = [rng.uniform(low, high) * (0.3, 0.3, 0) + (0, 0, height * rng.uniform(0.3, 1))]
    for _ in range(rng.integers(1, 5)):
        tubes.rod((rng.uniform(low, high) * (1, 1, 0)).tolist(), joints[0].tolist(), _radius(rng))
    odds, paired = rng.dirichlet(np.full(4, 0.8)), rng.random() < 0.5
    for _ in range(rng.integers(1, 9)):
        start = joints[rng.integers(len(joints))]
        end = np.clip(start + rng.normal(0, (0.2, 0.12, 0.45)), low, high)
        joints.append(end)
        add, seed = (_rod, _turned, _slab, _hoop)[rng.choice(4, p=odds)], rng.integers(2**32)
        for side in (1, -1) if paired and rng.random() < 0.6 else (1,):
            add(tubes, start * (side, 1, 1), end * (side, 1, 1), np.random.default_rng(seed))
    mesh = tubes.mesh(Part.OBJECT)
    mesh.vertices[:, 2] = (mesh.vertices[:, 2] * height / mesh.vertices[:, 2].max()).clip(0)
    return mesh


def _radius(rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(0.01), np.log(0.06))))


def _rod(tubes: Tubes, start: np.ndarray, end: np.ndarray, rng: np.random.Generator) -> None:
    tubes.rod(start.tolist(), (end + 1e-3).tolist(), _radius(rng))


def _turned(tubes: Tubes, start: np.ndarray, end: np.ndarray, rng: np.random.Generator) -> None:
    """A solid of changing girth, round or square, and often flattened."""
    shares = np.linspace(0, 1, rng.integers(3, 8))
    radii = rng.uniform(0.06, 0.3) * rng.uniform(0.35, 1, len(shares))
    flat, path = rng.uniform(0.15, 1), start + shares[:, None] * (end - start + 0.05)
    rings = [(*place, r, r * flat) for place, r in zip(path.tolist(), radii.tolist(), strict=True)]
    tubes.add(rings, int(rng.choice([4, 12])))


def _slab(tubes: Tubes, start: np.ndarray, end: np.ndarray, rng: np.random.Generator) -> None:
    width, depth, tall = np.exp(rng.uniform(np.log(0.03), np.log((0.9, 0.6, 0.9)))).tolist()
    x, y, z = ((start + end) / 2).tolist()
    tubes.block(x, y, (z - tall / 2, z + tall / 2), width, depth)


def _hoop(tubes: Tubes, start: np.ndarray, end: np.ndarray, rng: np.random.Generator) -> None:
    radius, thickness = rng.uniform(0.1, 0.35), _radius(rng) / 2
    across, up = np.linalg.qr(rng.normal(size=(3, 2)))[0].T
    turns = np.linspace(0, 2 * np.pi, 13)[:, None]
    rim = (end + radius * (np.cos(turns) * across + np.sin(turns) * up)).tolist()
    for n in range(len(rim) - 1):
        tubes.rod(rim[n], rim[n + 1], thickness)
    tubes.rod(start.tolist(), rim[0], thickness)
