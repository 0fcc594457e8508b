"""A mesh file's own colours: UV textures, vertex and face colours, and material factors.

The faces are in the order of `load_mesh`.
"""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, cast

import cv2
import numpy as np

from ...core.arrays import FloatArray, IntArray
from ...core.errors import InputError
from ...core.io.images import decode_image
from ..meshes.gltf_document import Document, FilesBeside
from ..meshes.loading import GLTF_SUFFIXES, pieces_of
from ..meshes.sanitizing import MAX_SCENE_NODES, obj_bytes
from .appearance import Coat, Texturing, flat
from .mipmap import Mipmap

LARGEST = 2048  # texels along a side; a larger image is reduced
MAX_TEXELS = 2**27  # in all of a file's images, as they are kept
_WHITE = flat((1, 1, 1))
_OPTION = re.compile(r"-(?:[ost]|mm)(?: +[-+.\d][-+.\de]*)+ +|-\w+ +\S+ +")


class _Piece(NamedTuple):
    """Some consecutive faces. `uv` and `colours` are given for each of their corners."""

    faces: int
    coat: Coat | None
    uv: FloatArray | None = None
    colours: FloatArray | None = None


def read_appearance(path: Path) -> Texturing | None:
    """None if the file has no colours. The files that it names must be in its own folder."""
    reader = _gltf_pieces if path.suffix.lower() in GLTF_SUFFIXES else _trimesh_pieces
    return _joined(reader(path, _Images(path)))


def _joined(found: Iterable[_Piece]) -> Texturing | None:
    pieces = [
        each._replace(coat=Coat(_WHITE)) if each.colours is not None and not each.coat else each
        for each in found
    ]
    coats = {id(each.coat): each.coat for each in pieces if each.coat}
    if not coats:
        return None
    numbers, counts = {key: n for n, key in enumerate(coats)}, [each.faces for each in pieces]
    coat_of = np.repeat([numbers.get(id(each.coat), -1) for each in pieces], counts).astype(
        np.int32
    )
    uv, painted = (
        np.zeros((len(coat_of), 3, 2), np.float32),
        any(e.colours is not None for e in pieces),
    )
    colours = np.ones((len(coat_of), 3, 3), np.float32) if painted else None
    for each, stop in zip(pieces, np.cumsum(counts).tolist(), strict=True):
        if each.uv is not None:
            uv[stop - each.faces : stop] = np.nan_to_num(each.uv).clip(-1e6, 1e6)
        if colours is not None and each.colours is not None:
            colours[stop - each.faces : stop] = np.nan_to_num(each.colours).clip(0, 1)
    return Texturing(tuple(coats.values()), coat_of, uv, colours)


def _linear(levels: IntArray) -> FloatArray:
    """sRGB of 8 or 16 bits as linear values."""
    shown = np.linspace(0, 1, np.iinfo(levels.dtype).max + 1, dtype=np.float32)
    return np.where(shown <= 0.04045, shown / 12.92, ((shown + 0.055) / 1.055) ** 2.4)[levels]


class _Images:
    """A mesh's images, each decoded once."""

    def __init__(self, path: Path) -> None:
        self._path, self._texels, self._known = path, 0, dict[object, Mipmap]()
        self.beside = FilesBeside(path, "texture or material file")

    def of(self, name: object, data: bytes, is_colour: bool = True) -> Mipmap:
        if (name, is_colour) not in self._known:
            image = decode_image(data, f"{self._path}: {name}", upright=False)
            if (scale := LARGEST / max(image.shape)) < 1:
                size = [max(round(side * scale), 1) for side in image.shape[1::-1]]
                image = cast(IntArray, cv2.resize(image, size, interpolation=cv2.INTER_AREA))
            self._texels += image.shape[0] * image.shape[1]
            if self._texels > MAX_TEXELS:
                raise InputError(
                    f"{self._path}: its textures have over {MAX_TEXELS:,} texels, the limit"
                )
            image = np.dstack([image] * 3) if image.ndim == 2 else image
            values = _linear(image) if is_colour else image / np.float32(np.iinfo(image.dtype).max)
            self._known[name, is_colour] = Mipmap.of(values)
        return self._known[name, is_colour]


def _gltf_pieces(path: Path, images: _Images) -> Iterator[_Piece]:
    file, coats = Document(path, MAX_SCENE_NODES), dict[int, Coat]()
    for node in file.shown(file.hierarchy()[0]):
        with file.reading(file.describe(node)):
            for primitive, _, faces in file.surfaces(node):
                attributes, piece = primitive["attributes"], _Piece(len(faces), None)
                if (number := primitive.get("material")) is not None:
                    factors = file.item("materials", number).get("pbrMetallicRoughness", {})
                    if number not in coats:
                        coats[number] = _gltf_coat(file, factors, images)
                    piece = piece._replace(coat=coats[number])
                    if coats[number].image:
                        uv = _gltf_uv(file, attributes, factors["baseColorTexture"])
                        piece = piece._replace(uv=uv[faces])
                if (number := attributes.get("COLOR_0")) is not None:
                    kind = "VEC4" if file.item("accessors", number)["type"] == "VEC4" else "VEC3"
                    piece = piece._replace(colours=file.array(number, kind)[faces, :3])
                yield piece


def _gltf_coat(file: Document, factors: dict[str, Any], images: _Images) -> Coat:
    """A map of roughness and metalness counts by its mean."""

    def image(key: str, is_colour: bool) -> Mipmap | None:
        if key not in factors:
            return None
        texture = file.item("textures", factors[key]["index"])
        source = texture.get("extensions", {}).get("EXT_texture_webp", texture)["source"]
        return images.of(f"images[{source}]", file.image_bytes(source), is_colour)

    finish = image("metallicRoughnessTexture", False)
    _, rough, metal = finish.mean if finish else (1, 1, 1)
    return Coat(
        flat(_shares(factors.get("baseColorFactor", (1, 1, 1, 1)), 4)[:3]),
        image("baseColorTexture", True),
        float(rough * _shares([factors.get("roughnessFactor", 1)], 1)[0]),
        metal=bool(metal * _shares([factors.get("metallicFactor", 1)], 1)[0] > 0.5),
    )


def _shares(values: Any, count: int) -> FloatArray:
    shares = np.array(values, float)
    if shares.shape != (count,) or not np.isfinite(shares).all():
        raise ValueError(f"a material needs {count} finite numbers, not {values!r:.40}")
    return shares.clip(0, 1)


def _gltf_uv(file: Document, attributes: dict[str, int], texture: dict[str, Any]) -> FloatArray:
    moved = texture.get("extensions", {}).get("KHR_texture_transform", {})
    channel = moved.get("texCoord", texture.get("texCoord", 0))
    uv = file.array(attributes[f"TEXCOORD_{channel}"], "VEC2") * moved.get("scale", 1)
    c, s = (f(float(moved.get("rotation", 0))) for f in (np.cos, np.sin))
    uv = uv @ np.array([[c, -s], [s, c]]) + moved.get("offset", 0)
    return uv * (1, -1) + (0, 1)  # glTF's v runs down the image


def _trimesh_pieces(path: Path, images: _Images) -> Iterator[_Piece]:
    named, whole, source = dict[str, Coat](), None, None
    if path.suffix.lower() == ".obj":
        text = obj_bytes(path, path.read_bytes(), textured=True)
        for line in re.findall(r"\nmtllib +(.*\S)", text.decode()):
            for name in [line] if (path.parent / line).is_file() else line.split():
                named |= _mtl_coats(path, name, images)
        # trimesh says which faces have which material, given a library of just their names.
        library = "".join(f"newmtl {name}\nKd 1 1 1\n" for name in named).encode()
        source = io.BytesIO(b"mtllib names\n" + text), {"names": library}
    elif path.suffix.lower() == ".ply":
        with path.open("rb") as file:
            head = file.read(2**16).partition(b"end_header")[0].decode(errors="replace")
        for name in re.findall(r"(?i)\ncomment TextureFile +(.*\S)", head)[:1]:
            whole = Coat(_WHITE, images.of(name, images.beside[name]))
    for piece, _ in pieces_of(path, source):
        visual, faces = piece.visual, np.asarray(piece.faces)
        coat = named.get(getattr(getattr(visual, "material", None), "name", ""), whole)
        uv, colours = getattr(visual, "uv", None), None
        if visual.kind == "vertex":
            colours = _linear(visual.vertex_colors[:, :3])[faces]
        elif visual.kind == "face":
            colours = _linear(visual.face_colors[:, None, :3]).repeat(3, axis=1)
        if coat and coat.image and uv is None:
            coat = Coat(flat(coat.mean), None, *coat[2:])
        yield _Piece(len(faces), coat, None if uv is None else np.asarray(uv)[faces, :2], colours)


def _mtl_coats(path: Path, name: str, images: _Images) -> dict[str, Coat]:
    """`Kd` and `map_Kd`, with the roughness `Pr`, or else that of `Ns`, and the metalness `Pm`."""
    tables, table = dict[str, dict[str, tuple[int, str]]](), {}
    for number, line in enumerate(
        images.beside[name].decode("utf-8-sig", "replace").splitlines(), 1
    ):
        key, _, value = " ".join(line.partition("#")[0].split()).partition(" ")
        if key.lower() == "newmtl":
            table = tables[value] = {}
        table[key.lower()] = number, value
    library = path.parent / name
    return {each: _mtl_coat(library, Path(name).parent, tables[each], images) for each in tables}


def _mtl_coat(
    library: Path, folder: Path, table: dict[str, tuple[int, str]], images: _Images
) -> Coat:
    def numbers(key: str, count: int, default: float) -> FloatArray:
        line, value = table.get(key, (0, str(default)))
        try:
            found = np.broadcast_to(np.array(value.split()[:count], float), count)
        except ValueError:
            found = np.full(count, np.nan)
        if not np.isfinite(found).all():
            raise InputError(f"{library}: line {line}: {value!r:.40} is not {count} finite numbers")
        return found.clip(0, None if key == "ns" else 1)

    # A Blinn-Phong exponent's lobe is that of alpha² = 2 / (exponent + 2).
    roughness = numbers("pr", 1, (2 / (numbers("ns", 1, 10)[0] + 2)) ** 0.25)[0]
    coat = Coat(flat(numbers("kd", 3, 1)), None, float(roughness), bool(numbers("pm", 1, 0) > 0.5))
    if "map_kd" not in table:
        return coat
    name = table["map_kd"][1]
    while option := _OPTION.match(name):
        name = name[option.end() :]
    name = (folder / name.replace("\\", "/")).as_posix()
    return coat._replace(image=images.of(name, images.beside[name]))
